"""What a paper says of the survey: its attributes, an example task, its design and sample size."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.data.understanding import understand_choices
from preflab.choice.population import ChoiceFit
from preflab.core import references
from preflab.core.analysis import Fit
from preflab.core.dataset import Dataset
from preflab.core.design import Design
from preflab.core.figure import Figure
from preflab.core.problem import InputError, warning
from preflab.core.result import Result, Verdict
from preflab.core.spec import Spec
from preflab.core.table import Field, Table
from preflab.core.units import amount_text, span_text, with_unit
from preflab.design.diagnostics import Diagnostics, filter_tables
from preflab.design.methods import methods_text
from preflab.design.power.report import cited, paragraph, simulation_table
from preflab.design.record_tables import own_level_tables
from preflab.design.sample_size import SampleSize
from preflab.manuscript.asked_task import AskedTask, first_main_task
from preflab.ratings.fitted import RatingsFit
from preflab.recommender.scenarios.fitted import ScenariosFit
from preflab.study.items import DesignItem
from preflab.surveys.task_cards import REST_IS_EQUAL, Card, card
from preflab.surveys.wording import has_opt_out, level_text

_MOST_LEVELS_LISTED = 8
_ROWS_FOR_A_TASK = 2400
_CITED = {
    "Huber and Zwerina": references.HUBER_ZWERINA,
    "Meyer and Nachtsheim": references.MEYER_NACHTSHEIM,
    "Bliemer and Rose": references.BLIEMER_ROSE,
    "Scarpa and Rose": references.SCARPA_ROSE,
}


def design_result(item: DesignItem, asked: AskedTask | None = None) -> Result:
    """A design, in the form in which the manuscript takes any result."""
    design, items = item.design, list[Table | Figure](survey_tables(item.design, asked))
    if not design.tasks:
        unbuilt = "The design has no tasks yet."
        return Result(item.name, Verdict("caution", unbuilt), [warning(unbuilt)], items, "")
    items.append(_tasks_table(design))
    methods = methods_text(design, item.provenance)
    try:
        found = Diagnostics(design, item.plan)
    except InputError:  # an imported design need not suit PrefLab's own model
        return Result(item.name, Verdict("good", ""), [], items, methods)
    notes = [warning(finding.text) for finding in found.findings if finding.status != "good"]
    sound = all(finding.status != "unsound" for finding in found.findings)
    items += [
        *own_level_tables(design, item.plan),
        *found.tables(),
        *filter_tables(design, item.provenance),
    ]
    if sound:
        size = SampleSize(design, item.plan)
        items += [size.table(), size.rules_of_thumb(), size.figure()]
        items += [simulation_table(*pair) for pair in size.simulations]
        methods = f"{methods} {paragraph(size)}".strip()
    own = [reference for name, reference in _CITED.items() if name in methods]
    return Result(
        item.name,
        Verdict.of(notes, "", sound=sound),
        notes,
        items,
        methods,
        references=[*dict.fromkeys((*own, *cited(methods)))],
    )


def survey_tables(design: Design, asked: AskedTask | None = None) -> list[Table]:
    """Its attributes and an example task, as far as it has them."""
    levels = {a.name: [level_text(a, n) for n in range(len(a.levels))] for a in design.attributes}
    tables = [attributes_table(levels)] if levels else []
    if asked:
        table = example_task(asked.card, asked.opt_out)
        tables.append(replace(table, note=" ".join([table.note, *asked.remarks]).strip()))
    elif design.tasks:
        opt_out = design.opt_out if has_opt_out(design) else ""
        tables.append(example_task(card(design, first_main_task(design)), opt_out))
    return tables


def design_of_fit(fit: Fit) -> Design | None:
    """A simulation may have used a design that is no item of the study."""
    return fit.design if isinstance(fit, ScenariosFit) else None


def has_sizes(item: DesignItem) -> bool:
    """There is no sample size until the smallest difference that matters has been stated."""
    settings = item.plan.power
    return bool(settings.difference or settings.share or settings.points)


def attributes_table(levels: Mapping[str, Sequence[str]]) -> Table:
    if len(levels) == 1:
        name, items = next(iter(levels.items()))
        return Table("attributes", "Items", [Field("item", name, list(items), "text")])
    fields = [
        Field("attribute", "Attribute", list(levels), "text"),
        Field("levels", "Levels", ["; ".join(own) for own in levels.values()], "text"),
    ]
    return Table("attributes", "Attributes and levels", fields)


def attributes_of_fit(fit: Fit) -> Table | None:
    """For a study that has the answers, but not their design."""
    if not isinstance(fit, ChoiceFit | RatingsFit):
        return None
    coding, levels = fit.sample.coding, {}
    for factor in (coding.factors[index] for index in coding.attributes):
        own = [with_unit(level, factor.unit) for level in factor.levels]
        if len(factor.values) > _MOST_LEVELS_LISTED:
            own = [span_text(min(factor.values), max(factor.values), factor.unit)]
        levels[factor.title] = own or [amount_text(value, factor.unit) for value in factor.values]
    return attributes_table(levels) if levels else None


def first_people(data: Dataset, spec: Spec) -> Dataset | None:
    """Enough of a choice file to show a task from."""
    if not isinstance(spec, ChoiceSpec) or not set(spec.used_columns()) <= set(data.names):
        return None
    used = data.select(spec.used_columns())
    if not spec.respondent:
        return used.take(np.arange(min(used.size, _ROWS_FOR_A_TASK)))
    cells_r = used.column(spec.respondent).cells
    return used.take(np.isin(cells_r, cells_r[:_ROWS_FOR_A_TASK]))


def task_of_answers(data: Dataset, spec: Spec) -> Table | None:
    """For a study that has the answers, but not their design. It does not say who saw it."""
    if not isinstance(spec, ChoiceSpec) or spec.yes_no or spec.differences:
        return None
    try:
        understood = understand_choices(data, spec)
    except InputError:
        return None
    options = understood.tasks[0].options
    shown = [option for option in options if any(option.cells)]
    rows = tuple(
        (attribute.title, tuple(option.cells[k] or "–" for option in shown))
        for k, attribute in enumerate(understood.attributes)
    )
    table = example_task(Card("", tuple(option.name for option in shown), rows, ()))
    opt_out = " Respondents could also choose none of these." if len(shown) < len(options) else ""
    if spec.rank:
        opt_out += " Respondents ranked the options."
    if spec.would_take:
        opt_out += " Respondents picked one, and then said whether they would really take it."
    return replace(table, note=f"As recorded in the data; the wording may have differed.{opt_out}")


def example_task(shown: Card, opt_out: str = "") -> Table:
    fields = [Field("attribute", "", [label for label, _ in shown.rows], "text")]
    fields += [
        Field(f"option_{n}", heading, [cells[n] for _, cells in shown.rows], "text")
        for n, heading in enumerate(shown.headings)
    ]
    if not shown.headings:  # best-worst cases 1 and 2, whose options are the rows
        boxes = ["○"] * len(shown.rows)
        fields += [Field(q.name, q.text, boxes, "text") for q in shown.questions]
    # A survey that was fielded from another program may not have had that sentence.
    question = shown.question.removesuffix(REST_IS_EQUAL).strip()
    asked = [f"Respondents were asked: '{question}'"] if question else []
    other = [f"They could also choose '{opt_out}'."] if opt_out else []
    return Table("example_task", "An example task", fields, note=" ".join([*asked, *other]))


def _tasks_table(design: Design) -> Table:
    places = [(t, j) for t, task in enumerate(design.tasks) for j in range(len(task.levels))]
    fields = [
        Field(
            "block", "Block", [str(design.tasks[t].block) for t, _ in places], "text", grouping=True
        ),
        Field("task", "Task", [str(t + 1) for t, _ in places], "text", grouping=True),
        Field("option", "Option", [design.alternatives[j] for _, j in places], "text"),
    ]
    for k, attribute in enumerate(design.attributes):
        texts = [level_text(attribute, design.tasks[t].levels[j][k]) for t, j in places]
        fields.append(Field(f"attribute_{k}", attribute.name, texts, "text"))
    return Table("tasks", "Every task of the design", fields)
