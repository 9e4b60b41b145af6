"""A choice experiment simulated from individual weights, as data for any choice model."""

import numpy as np

from preflab.core import references
from preflab.core.analysis import Analysis, Example, Fit
from preflab.core.design import Design
from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.dirichlet.batched_logit import fit_logits
from preflab.dirichlet.example import weights_example
from preflab.dirichlet.versus_choices.experiment import DESIGN_SLOT
from preflab.dirichlet.versus_choices.simulation import (
    WEIGHTS_SLOT,
    Setting,
    Simulation,
    SimulationSpec,
    calibration_items,
    read_setting,
    simulate,
)
from preflab.numerics.shares import normalised
from preflab.surveys.long_table import SurveyAnswers, attribute_columns, long_table

_SECTION = "Simulated choices"


class SimulatedChoicesFit(Fit):
    design: Design
    numbers_t: Ints  # the main tasks' positions in the design
    titles: tuple[str, ...]
    simulation: Simulation
    recovered_k: Floats  # the normalised weights of a conditional logit fitted to these choices


def fit(setting: Setting, spec: SimulationSpec, progress: Progress) -> SimulatedChoicesFit:
    simulation, experiment = simulate(setting, spec, progress), setting.experiment
    picks_tj = np.zeros(experiment.amounts_tjk.shape[:2])
    np.add.at(picks_tj, (simulation.task_a, simulation.pick_a), 1)
    return SimulatedChoicesFit(
        notes=simulation.notes,
        design=experiment.design,
        numbers_t=experiment.numbers_t,
        titles=tuple(setting.fit.titles),
        simulation=simulation,
        recovered_k=normalised(np.abs(fit_logits(experiment.values_tjk, picks_tj[None])[0][0])),
    )


def choices_table(fit: SimulatedChoicesFit) -> Table:
    simulation = fit.simulation
    tasks_a = fit.numbers_t[simulation.task_a]
    data = long_table(
        fit.design, SurveyAnswers(simulation.ids, simulation.person_a, tasks_a, simulation.pick_a)
    )
    names = ("respondent", "task", "alternative", "chosen", *attribute_columns(fit.design))
    return Table(
        "choices",
        "Simulated choices",
        [Field.of(column) for column in data.select(names).columns],
        note="A row for each option of each task. Open it as a data set to fit any choice model.",
        section=_SECTION,
        use="data",
        identifier="respondent",
    )


def report(fit: SimulatedChoicesFit, _spec: SimulationSpec, _view: View) -> Result:
    simulation = fit.simulation
    summary = (
        f"{len(simulation.pick_a):,} choices by {len(simulation.ids):,} people were simulated with "
        f"an error scale of {simulation.error_scale:g}. In {simulation.best_share:.0%} of them the "
        "person picked the option that their weights favour."
    )
    recovery = Table(
        "recovery",
        "What a conditional logit makes of these choices",
        [
            Field("attribute", "Attribute", fit.titles, "text"),
            Field("mean", "People's mean weight", simulation.means_k),
            Field("recovered", "Logit's normalised weight", fit.recovered_k),
        ],
        note=f"Each person answered {simulation.description}.",
        section=_SECTION,
        use="main",
    )
    return Result(
        "Choices simulated from weights",
        Verdict.of(fit.notes, summary),
        fit.notes,
        [recovery, choices_table(fit), *calibration_items(simulation, "Calibration")],
        simulation.methods,
        references=[references.TERVONEN],
    )


ANALYSIS = Analysis(
    spec_type=SimulationSpec,
    fit_type=SimulatedChoicesFit,
    check=read_setting,
    fit=fit,
    report=report,
    guess=lambda _inputs: SimulationSpec(),
    example=lambda: Example(
        "Choices from cancer treatment weights (simulated)",
        {"weights": weights_example()},
        SimulationSpec(tasks_each=6),
    ),
    slots=(WEIGHTS_SLOT, DESIGN_SLOT),
)
