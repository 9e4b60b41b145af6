"""Applying a fitted mapping to patients who did not answer the EQ-5D."""

from preflab.core.analysis import Analysis, Example, Slot
from preflab.mapping import analysis
from preflab.mapping.apply.predict import AppliedFit, ApplyingSpec, check, fit, guess
from preflab.mapping.apply.report import report
from preflab.mapping.example import SCORES, simulated_patients

ANALYSIS = Analysis(
    spec_type=ApplyingSpec,
    fit_type=AppliedFit,
    check=check,
    fit=fit,
    report=report,
    guess=guess,
    example=lambda: Example(
        "An arthritis trial without the EQ-5D (simulated)",
        {"mapping": analysis.example(), "data": simulated_patients(300, 12, trial=True)},
        ApplyingSpec(predictors=(*SCORES, "age"), group="arm"),
    ),
    slots=(Slot("data", "New data"), Slot("mapping", "Mapping", "fit", analyses=("mapping",))),
    instant=True,
)
