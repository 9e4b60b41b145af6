"""How the variables that an analysis used were made, in sentences for the methods."""

from preflab.core.dataset import fold, number_text
from preflab.core.problem import counted, listing
from preflab.data.steps import registry as steps
from preflab.data.steps.base import BaseStep
from preflab.data.steps.mentions import mentions
from preflab.study import graph
from preflab.study.document import Study
from preflab.study.identifiers import identifier_columns
from preflab.study.items import DataItem
from preflab.study.run import Run

_MOST_NAMED = 12


def derived_variables(study: Study, run: Run) -> list[str]:
    """In the order of the steps, including those that the used columns rest on."""
    lineage = [item for item in graph.ancestors(study, run.id) if isinstance(item, DataItem)]
    wanted, found = set(map(fold, run.spec.used_columns())), []
    for step in (step for item in lineage for step in reversed(item.steps)):
        if isinstance(step, steps.RenameColumn) and fold(step.name) in wanted:
            wanted.add(fold(step.column))
        elif wanted & set(map(fold, (*step.made, *step.overwrites))):
            wanted |= set(map(fold, step.sources))
            found.append(_sentence(step, study, run))
    return list(filter(None, reversed(found)))


def _sentence(step: BaseStep, study: Study, run: Run) -> str:
    if isinstance(step, steps.ScoreScale):
        return _score(step)
    if isinstance(step, steps.Compute):
        if mentions(step.formula, identifier_columns(study, run, step.formula)):
            return f"The variable {step.into} was set for individual respondents."
        return f"The variable {step.into} was computed as {step.formula}."
    if isinstance(step, steps.FillRows):
        names = listing(step.columns, _MOST_NAMED)
        return f"The value recorded once for {names} was used at all of a person's visits."
    if isinstance(step, steps.Bin):
        cuts = listing(list(map(number_text, step.cuts)), _MOST_NAMED)
        return f"The variable {step.into} grouped {step.column}, with new groups from {cuts}."
    if isinstance(step, steps.ReverseScore):
        return f"Scores of {listing(step.columns, _MOST_NAMED)} were reversed."
    if isinstance(step, steps.JoinVersions):
        return "Where an item was worded in two versions, for different people, they were joined."
    if isinstance(step, steps.MarkByKey):
        return (
            "Answers were marked right or wrong by the test's key, and omitted ones were missing."
        )
    if isinstance(step, steps.Recode) and step.into:
        return f"The variable {step.into} was recoded from {step.column}."
    return ""


def _score(step: steps.ScoreScale) -> str:
    if step.method == "domains":
        domains = counted(len(step.domains), "domain")
        return f"The score {step.into} was the mean, over {domains}, of each one's highest item."
    text = f"The score {step.into} was the {step.method} of {listing(step.items, _MOST_NAMED)}"
    if step.least_answered in (None, len(step.items)):
        return f"{text}, for those who answered them all."
    prorated = ", prorated," if step.method == "sum" else ","
    return f"{text}{prorated} for those who answered at least {step.least_answered}."
