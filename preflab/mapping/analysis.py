"""Utility mapping: predicting an EQ-5D index from another questionnaire."""

from functools import partial

from preflab.core.analysis import Analysis, Example, Slot
from preflab.core.flow import flow_table
from preflab.core.result import Result, Verdict, View
from preflab.mapping.data.guess import guess_roles, other_predictors
from preflab.mapping.data.spec import MODELS, MappingSpec
from preflab.mapping.data.target import TARGET_SLOT
from preflab.mapping.eq5d.answers import answer_roles
from preflab.mapping.estimate import MappingFit, check, fit
from preflab.mapping.example import ANSWERS, SCORES, simulated_patients
from preflab.mapping.report import coefficients, descriptives, methods
from preflab.mapping.report.accuracy import Comparison
from preflab.mapping.report.calculator import calculator
from preflab.mapping.report.calibration import MappingCalibration
from preflab.mapping.report.fit_warnings import cautions
from preflab.mapping.report.overview import overview
from preflab.mapping.saved.from_fit import portable

_SAMPLE = "Sample"


def report(fitted: MappingFit, spec: MappingSpec, view: View) -> Result:
    comparison = Comparison(fitted, view)
    opened, y_n, scale = comparison.opened, fitted.y_n, fitted.scale
    calibration = MappingCalibration(fitted, opened, view)
    notes = cautions(fitted, spec, comparison)
    return Result(
        "Utility mapping",
        Verdict.of(notes, comparison.advice(), sound=opened.converged),
        notes,
        [
            *comparison.items(),
            *calibration.items(),
            coefficients.model_table(fitted, opened),
            *coefficients.class_tables(opened),
            *overview(fitted),
            descriptives.histogram(y_n, scale, _SAMPLE),
            descriptives.descriptives(y_n, fitted.values_nv, fitted.terms, scale, _SAMPLE),
            descriptives.limits_table(y_n, scale, _SAMPLE),
            flow_table(fitted.patient_flow, _SAMPLE)
            if fitted.patient_flow
            else descriptives.rows_flow(fitted.flow, _SAMPLE, repeats=fitted.patients < len(y_n)),
            *coefficients.exports(fitted),
        ],
        methods.paragraph(fitted, spec),
        references=methods.references(fitted),
        switches=[comparison.switch, calibration.switch, comparison.measure],
        sheets=[partial(calculator, fitted)],
    )


def example() -> Example:
    settings = {
        "predictors": (*SCORES, "age"),
        "patient": "patient",
        "value_set": "3L_UK",
        "models": tuple(MODELS),
        "repeats": 200,
        "gain_repeats": 20,
        "starts": 20,
    }
    return Example(
        "Arthritis scores and EQ-5D (simulated)",
        {"data": simulated_patients()},
        MappingSpec.parse(settings | answer_roles(ANSWERS)),
    )


ANALYSIS = Analysis(
    spec_type=MappingSpec,
    fit_type=MappingFit,
    check=check,
    fit=fit,
    report=report,
    guess=lambda inputs: MappingSpec.parse(guess_roles(inputs.data)),
    alternatives=lambda inputs: other_predictors(inputs.data),
    example=example,
    slots=(
        Slot("data", "Data"),
        Slot("validation", "External sample", required=False),
        TARGET_SLOT,
    ),
    portable=portable,
)
