"""Simulating one study as an analysis, to rehearse the recommender on its data."""

from typing import Annotated

import numpy as np

from preflab.core.analysis import Analysis, Example, Fit, Inputs, Slot
from preflab.core.dataset import Dataset
from preflab.core.design import Design
from preflab.core.problem import counted, refuse
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.core.references import SHAOIBI
from preflab.core.result import Result, Verdict, View
from preflab.core.spec import Number, Spec
from preflab.core.table import Field, Table
from preflab.recommender.simulation import ANTICOAGULANTS, simulate_study
from preflab.recommender.true_preferences import DIFFERENCES, assumed_directions, preferences_for

DESIGN_SLOT = Slot("design", "Your design, or none for the paper's", "design", required=False)
Tasks = Annotated[
    int,
    Number(
        "Ratings each",
        "In the paper's anticoagulant survey. A design of your own has its own tasks.",
        least=7,
        most=30,
    ),
]
Treatments = Annotated[
    int, Number("Treatments", "Each patient gets one of them at random.", least=2, most=8)
]


class SimulationSpec(Spec):
    patients: Annotated[
        int, Number("Patients", "Shaoibi and colleagues simulated 500.", least=15, most=20_000)
    ] = 500
    held_out: Annotated[
        int,
        Number("Still to be advised", "So many of them have no outcome yet.", least=0, most=20_000),
    ] = 50
    tasks: Tasks = 10
    treatments: Treatments = 3
    separation: Annotated[
        float,
        Number(
            "Separation",
            "How far apart the phenotypes are: 0 is not at all, 2 is distinct.",
            least=0,
            most=3,
        ),
    ] = 1.0
    spread: Annotated[
        float,
        Number(
            "Spread",
            "How much patients of one phenotype differ: 1 is about half of a usual partworth.",
            least=0.1,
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
    differences: tuple[str, ...] = DIFFERENCES
    treatments: tuple[str, ...] = ANTICOAGULANTS
    design: Design | None = None
    is_own_design: bool = False


def own_design(inputs: Inputs) -> Design | None:
    """It refuses one that cannot be simulated."""
    if "design" not in inputs:
        return None
    return preferences_for(inputs.one("design", Design)).pairs.design


def survey_words(own: Design | None, tasks: int) -> str:
    if own is None:
        return f"{tasks} pairs of anticoagulants with the attributes of Shaoibi et al. (2020)"
    blocks = len({task.block for task in own.tasks})
    return f"{'the' if blocks == 1 else f'one of {blocks} blocks of the'} survey's pairs"


def check(inputs: Inputs, spec: SimulationSpec) -> Design | None:
    if spec.held_out > spec.patients:
        raise refuse(
            "More patients are to be advised than there are.", "The setting 'held_out'", "Lower it."
        )
    return own_design(inputs)


def fit(design: Design | None, spec: SimulationSpec, _progress: Progress) -> SimulationFit:
    study = simulate_study(
        spec.patients,
        spec.held_out,
        spec.separation,
        spec.effect,
        spec.tasks,
        spec.seed,
        spread=spec.spread,
        treatments=spec.treatments,
        design=design,
    )
    return SimulationFit(
        data=study.data,
        mean_kp=study.mean_kp,
        satisfaction_kt=study.satisfaction_kt,
        oracle_accuracy=(study.oracle_nk.argmax(axis=1) == study.cluster_n).mean(),
        differences=study.differences,
        treatments=study.treatments,
        design=study.design,
        is_own_design=design is not None,
    )


def report(fitted: SimulationFit, spec: SimulationSpec, _view: View) -> Result:
    own = fitted.design if fitted.is_own_design else None
    kind = "" if own else "anticoagulant "
    rows = [
        *(f"Partworth of {name}" for name in fitted.differences),
        *(f"Satisfaction with {t}" for t in fitted.treatments),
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
        f"Simulated {kind}study",
        Verdict("good", summary),
        assumed_directions(own),
        [
            Table(
                "ratings",
                f"Simulated {kind}ratings",
                data,
                section="Simulated data",
                use="data",
            ),
            Table("truth", "True parameters", truth, section="Truth", use="main"),
        ],
        f"We simulated {counted(spec.patients, 'patient')} in three preference phenotypes "
        f"(separation {spec.separation:g}, spread {spec.spread:g}), each rating "
        f"{survey_words(own, spec.tasks)}. Treatment was given at random, and explained "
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
    slots=(DESIGN_SLOT,),
)
