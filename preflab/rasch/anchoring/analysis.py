"""Scoring follow-up data with the thresholds of a Rasch analysis."""

from preflab.core.analysis import Analysis, Example, Inputs, Slot
from preflab.core.dataset import fold
from preflab.data.column_names import guess_identifier
from preflab.data.visits import guess_visit
from preflab.rasch import analysis as rasch
from preflab.rasch.anchoring.answers import item_of
from preflab.rasch.anchoring.estimate import CALIBRATION, AnchoredFit, AnchoringSpec, fit, prepare
from preflab.rasch.anchoring.report import report
from preflab.rasch.data.guess import guess_items
from preflab.rasch.estimate import RaschFit
from preflab.rasch.example import ACTIVITIES, simulated_questionnaire


def guess(inputs: Inputs) -> AnchoringSpec:
    """Of several columns named after an item, the last is the latest visit's."""
    if "data" not in inputs:
        return AnchoringSpec()
    usual, earlier = guess_items(inputs.data), inputs.get(CALIBRATION)
    items = [item.name for item in earlier.items] if isinstance(earlier, RaschFit) else []
    names = sorted(inputs.data.names, key=lambda name: fold(name) not in map(fold, items))
    named = {item_of(name, items): name for name in names}
    columns = [named[item] for item in items if item in named] or usual.get("items", ())
    person = guess_identifier(inputs.data)
    visit = guess_visit(inputs.data, person)
    respondent = person if visit else usual.get("respondent", "")
    return AnchoringSpec.parse({"items": columns, "respondent": respondent, "visit": visit})


def example() -> Example:
    return Example(
        "Daily activities after treatment (simulated)",
        {CALIBRATION: rasch.example(), "data": simulated_questionnaire(improvement=0.6)},
        AnchoringSpec(items=tuple(name for name, _, _ in ACTIVITIES), respondent="patient"),
    )


ANALYSIS = Analysis(
    spec_type=AnchoringSpec,
    fit_type=AnchoredFit,
    check=prepare,
    fit=fit,
    report=report,
    guess=guess,
    example=example,
    slots=(
        Slot(CALIBRATION, "Rasch analysis", "fit", analyses=("rasch",)),
        Slot("data", "Data to score"),
    ),
)
