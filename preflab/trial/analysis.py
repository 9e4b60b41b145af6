"""QALYs in a trial: utilities over time, the area under them, and the difference between arms."""

from preflab.core.analysis import Analysis, Example, Inputs, Slot
from preflab.core.result import Result, View
from preflab.core.spec import Spec
from preflab.mapping.apply.predict import AppliedFit
from preflab.trial.data.guess import guess
from preflab.trial.data.prepare import check
from preflab.trial.estimate import QalyFit, fit
from preflab.trial.example import simulated_trial
from preflab.trial.report import differences, methods, utilities
from preflab.trial.report.verdict import cautions, verdict
from preflab.trial.spec import QalySpec


def report(fitted: QalyFit, spec: QalySpec, view: View) -> Result:
    notes, plotted = [*cautions(fitted), *fitted.notes], utilities.plot_switch(view)
    return Result(
        "QALYs in a trial",
        verdict(fitted, notes),
        notes,
        [
            *differences.difference_tables(fitted, spec),
            differences.arms_table(fitted),
            *differences.difference_figure(fitted),
            *utilities.visit_items(fitted, plotted.value),
            *utilities.state_tables(fitted),
            utilities.patients_table(fitted, spec),
            *utilities.missing_tables(fitted),
            *differences.checks(fitted),
        ],
        methods.paragraph(fitted, spec),
        references=methods.references(fitted),
        switches=[plotted],
    )


def _model_used(inputs: Inputs, spec: Spec) -> str | None:
    """The one that is open, unless the utilities are columns of the data."""
    applied = inputs["mapping"]
    if spec.columns("utility") or not isinstance(applied, AppliedFit):
        return None
    return applied.opened(inputs.view("mapping")).key


def example() -> Example:
    roles = {"time": "visit", "death": "death_month", "covariates": ["age"]}
    roles |= {name: name for name in ("patient", "arm", "utility", "health_state")}
    title = "A one-year trial with the EQ-5D (simulated)"
    return Example(title, {"data": simulated_trial()}, QalySpec.parse(roles))


ANALYSIS = Analysis(
    spec_type=QalySpec,
    fit_type=QalyFit,
    check=check,
    fit=fit,
    report=report,
    guess=guess,
    example=example,
    slots=(
        Slot("data", "Data"),
        Slot(
            "mapping",
            "Mapped by",
            "fit",
            required=False,
            analyses=("apply-mapping",),
            made_columns=True,
            takes=_model_used,
        ),
    ),
)
