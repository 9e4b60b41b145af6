"""Simulating the anticoagulant study as an analysis, to rehearse or plan one."""

from typing import Annotated

import numpy as np

from preflab.core.analysis import Analysis, Example, Fit, Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import counted, refuse
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.core.references import SHAOIBI
from preflab.core.result import Result, Verdict, View
from preflab.core.spec import Number, Spec
from preflab.core.table import Field, Table
from preflab.recommender.simulation import DIFFERENCES, TREATMENTS, simulate_study


class SimulationSpec(Spec):
    patients: Annotated[
        int, Number("Patients", "Shaoibi and colleagues simulated 500.", least=15, most=20_000)
    ] = 500
    held_out: Annotated[
        int,
        Number("Still to be advised", "So many of them have no outcome yet.", least=0, most=20_000),
    ] = 50
    tasks: Annotated[
        int, Number("Ratings each", "Everyone rates the same pairs.", least=7, most=30)
    ] = 10
    separation: Annotated[
        float,
        Number(
            "Separation",
            "How far apart the phenotypes are: 0 is not at all, 2 is distinct.",
            least=0,
            most=3,
        ),
    ] = 1.0
    effect: Annotated[
        float,
        Number(
            "Treatment effect (R²)",
            "The share of the variance in a phenotype's satisfaction that is due to treatment. "
            "Shaoibi and colleagues used 0.25, 0.46 and 0.71.",
            least=0,
            most=0.95,
        ),
    ] = 0.46


class SimulationFit(Fit):
    data: Dataset
    mean_kp: Floats
    satisfaction_kt: Floats
    oracle_accuracy: float


def check(_inputs: Inputs, spec: SimulationSpec) -> None:
    if spec.held_out > spec.patients:
        raise refuse(
            "More patients are to be advised than there are.", "The setting 'held_out'", "Lower it."
        )


def fit(_checked: None, spec: SimulationSpec, _progress: Progress) -> SimulationFit:
    study = simulate_study(
        spec.patients, spec.held_out, spec.separation, spec.effect, spec.tasks, spec.seed
    )
    return SimulationFit(
        data=study.data,
        mean_kp=study.mean_kp,
        satisfaction_kt=study.satisfaction_kt,
        oracle_accuracy=(study.oracle_nk.argmax(axis=1) == study.cluster_n).mean(),
    )


def report(fitted: SimulationFit, spec: SimulationSpec, _view: View) -> Result:
    rows = [
        *(f"Partworth of {name}" for name in DIFFERENCES),
        *(f"Satisfaction with {t}" for t in TREATMENTS),
    ]
    values_kr = np.hstack([fitted.mean_kp, fitted.satisfaction_kt])
    truth = [Field("parameter", "True mean", rows, "text")]
    truth += [
        Field(f"phenotype_{k}", f"Phenotype {k}", values)
        for k, values in enumerate(values_kr, start=1)
    ]
    summary = (
        f"Simulated {counted(spec.patients, 'patient')}. Knowing the true parameters, "
        f"{fitted.oracle_accuracy:.1%} could be put in the right phenotype. Click 'Open as a data "
        "set' to analyse them."
    )
    data = [Field.of(column) for column in fitted.data.columns]
    return Result(
        "Simulated anticoagulant study",
        Verdict("good", summary),
        [],
        [
            Table(
                "ratings",
                "Simulated anticoagulant ratings",
                data,
                section="Simulated data",
                use="data",
            ),
            Table("truth", "True parameters", truth, section="Truth", use="main"),
        ],
        f"We simulated {counted(spec.patients, 'patient')} in three preference phenotypes "
        f"(separation {spec.separation:g}), each rating {spec.tasks} pairs of anticoagulants with "
        "the attributes of Shaoibi et al. (2020). Treatment was given at random, and explained "
        f"{spec.effect:.0%} of the variance in satisfaction within a phenotype (seed {spec.seed}).",
        references=[SHAOIBI],
    )


ANALYSIS = Analysis(
    spec_type=SimulationSpec,
    fit_type=SimulationFit,
    check=check,
    fit=fit,
    report=report,
    guess=lambda _inputs: SimulationSpec(),
    example=lambda: Example(
        "Anticoagulant study (simulated)", {}, SimulationSpec(patients=100, held_out=10)
    ),
    slots=(),
)
