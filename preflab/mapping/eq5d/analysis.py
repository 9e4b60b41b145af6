"""EQ-5D scoring: each row's index under a value set that the user names."""

from preflab.core.analysis import Analysis, Example, Inputs, Slot
from preflab.core.progress import Progress
from preflab.mapping.eq5d.answers import answer_roles
from preflab.mapping.eq5d.given_levels import rows_to_fill
from preflab.mapping.eq5d.guess import guess_age_and_sex, guess_scoring, other_answers
from preflab.mapping.eq5d.report import report
from preflab.mapping.eq5d.scoring import ScoringFit, check
from preflab.mapping.eq5d.spec import TABLE, ScoringSpec
from preflab.mapping.example import ANSWERS, simulated_patients


def fit(scored: ScoringFit, _spec: ScoringSpec, progress: Progress) -> ScoringFit:
    progress.update(1)
    return scored


def guess(inputs: Inputs) -> ScoringSpec:
    """Age and sex wait, unseen, for a look-up table to be chosen."""
    settings = guess_scoring(inputs.data)
    if settings or TABLE in inputs:
        settings |= guess_age_and_sex(inputs.data)
    settings["given_levels"] = rows_to_fill(settings, inputs.data)
    return ScoringSpec.parse(settings | {"crosswalk": TABLE if TABLE in inputs else ""})


ANALYSIS = Analysis(
    spec_type=ScoringSpec,
    fit_type=ScoringFit,
    check=check,
    fit=fit,
    report=report,
    guess=guess,
    alternatives=lambda inputs: other_answers(inputs.data),
    example=lambda: Example(
        "EQ-5D-3L answers of arthritis patients (simulated)",
        {"data": simulated_patients()},
        ScoringSpec.parse(answer_roles(ANSWERS) | {"value_set": "3L_UK", "group": "sex"}),
    ),
    slots=(Slot("data", "Data"), Slot(TABLE, "Look-up table", required=False)),
    instant=True,
)
