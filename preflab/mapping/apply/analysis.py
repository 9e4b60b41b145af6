"""Applying a fitted mapping to patients who did not answer the EQ-5D."""

from preflab.core.analysis import Analysis, Example, Inputs, Slot
from preflab.core.spec import Spec
from preflab.data.recorded_once import visit_candidates
from preflab.mapping import analysis
from preflab.mapping.apply.matching import check
from preflab.mapping.apply.predict import AppliedFit, fit
from preflab.mapping.apply.report import report
from preflab.mapping.apply.spec import ApplyingSpec
from preflab.mapping.data.patients import find_patient
from preflab.mapping.example import SCORES, simulated_patients
from preflab.mapping.saved.from_fit import AnyMapping, chosen_model


def guess(inputs: Inputs) -> ApplyingSpec:
    spec, mapping = ApplyingSpec(patient=find_patient(inputs.data)), inputs.get("mapping")
    spec = spec.replace(visit=next(iter(visit_candidates(inputs.data)), ""))
    if not isinstance(mapping, AnyMapping):
        return spec
    return spec.replace(predictor_columns=spec.pairs(inputs.data, mapping.terms)[0])


def _model_used(inputs: Inputs, _spec: Spec) -> str | None:
    return chosen_model(inputs["mapping"], inputs.view("mapping")) or None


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
    slots=(
        Slot("data", "New data"),
        Slot("mapping", "Mapping", "fit", analyses=("mapping", "saved-mapping"), takes=_model_used),
    ),
    instant=True,
)
