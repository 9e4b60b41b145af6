"""A study as a researcher lays it out: pairs in words, and a row of ratings for each patient."""

from functools import cache

import numpy as np
import pytest

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.design import Attribute, Design, Task
from preflab.core.problem import InputError
from preflab.core.progress import SILENT
from preflab.core.result import View
from preflab.data.steps.variables import RenameColumn
from preflab.recommender.analysis import ANALYSIS
from preflab.recommender.consulting.pairs import pairs_for
from preflab.recommender.simulation_analysis import ANALYSIS as SIMULATION
from preflab.surveys.joining.step import JoinDesign

ROUTES = ("Daily tablet", "Injection every 2 weeks", "Injection every 12 weeks")
LEVELS = np.random.default_rng(1).integers(3, size=(10, 2, 2))
IMPORTED = Design(
    kind="rating",
    attributes=(
        Attribute(name="Clearance", levels=("50", "70", "90"), values=(50, 70, 90), unit="%"),
        Attribute(name="Route", levels=ROUTES),
    ),
    alternatives=("Option A", "Option B"),
    tasks=tuple(Task(levels=levels) for levels in LEVELS.tolist()),
)
FIELDED = IMPORTED.replace(rating_scale=(1, 9))
COLUMNS = ("Clearance", f"Route: {ROUTES[1]}", f"Route: {ROUTES[2]}")


@cache
def joined():
    random, people = np.random.default_rng(2), 60
    utility_tj = LEVELS[..., 0] + np.array([0, -1.5, -0.5])[LEVELS[..., 1]]
    ratings_nt = (5 + np.diff(utility_tj).T + random.normal(size=(people, 10))).round().clip(1, 9)
    pairs = {f"Pair{t + 1}": own for t, own in enumerate(ratings_nt.T)}
    about = {
        "Previous treatment": random.choice(["None", "Cream"], people),
        "Treatment satisfaction at baseline": random.normal(50, 9, people),
        "Drug received": random.choice(["Apremilast", "Methotrexate"], people),
        "Treatment satisfaction at 6 months": random.normal(60, 9, people),
    }
    step = JoinDesign(design="d", answers=tuple(pairs), respondent="")
    return step.apply(Dataset.of(pairs | about), lambda _: FIELDED)


@pytest.mark.parametrize("given", [{}, {"design": FIELDED}])
def test_every_level_and_the_outcome_are_guessed(given):
    spec = ANALYSIS.guess(Inputs(data=joined(), **given))
    assert spec.differences == COLUMNS
    assert spec.treatment == "Drug received"
    assert spec.satisfaction == "Treatment satisfaction at 6 months"


def fitted(design, data=None, **settings):
    inputs = Inputs(data=data or joined(), design=design)
    quick = {"clusters": (1,), "iterations": 100, "chains": 1, "folds": 0}
    spec = ANALYSIS.guess(inputs).replace(**quick, **settings)
    return ANALYSIS.fit(ANALYSIS.check(inputs, spec), spec, SILENT)


def test_the_design_gives_the_middle_of_the_scale():
    assert fitted(FIELDED).units.midpoint == 5
    with pytest.raises(InputError, match="cannot be the middle"):
        fitted(IMPORTED)


def test_a_new_patient_rates_on_the_scale_of_the_data_if_the_designs_was_never_set():
    fit = fitted(IMPORTED, midpoint=5)
    page = pairs_for(fit, []).pages[0]
    assert (page.prompts[0].least, page.prompts[0].most) == (1, 9)
    assert page.grids[0].rows[1].cells[0].text == ROUTES[LEVELS[0, 0, 1]]
    assert any("−100 to 100" in note.text for note in fit.notes)


def renamed(*names):
    data = joined()
    for old, new in zip(COLUMNS, names, strict=True):
        data = RenameColumn(column=old, name=new).apply(data, None)
    return data


@pytest.mark.parametrize("names", [("Skin", *COLUMNS[1:]), ("Skin", "Often", "Seldom")])
def test_renamed_attributes_are_known_by_their_differences(names):
    fit = fitted(FIELDED, renamed(*names), differences=names[::-1])
    pairs = pairs_for(fit, [])
    assert pairs.source == FIELDED.title
    assert pairs.x_tp[:, 2] == pytest.approx(20 * np.diff(LEVELS[..., 0])[:, 0])
    assert pairs.x_tp[:, 0] == pytest.approx(np.diff(1 * (LEVELS[..., 1] == 2))[:, 0])
    assert any("'Skin' was taken for the design's 'Clearance'" in n.text for n in fit.notes)


def test_another_design_is_not_taken_for_a_renamed_one():
    other = FIELDED.replace(tasks=tuple(t.replace(levels=t.levels[::-1]) for t in FIELDED.tasks))
    names = ("Skin", *COLUMNS[1:])
    with pytest.raises(InputError, match="no attribute 'Skin'"):
        fitted(other, renamed(*names), differences=names)


def test_pairs_imported_as_choices_are_refused_with_the_remedy():
    with pytest.raises(InputError) as refusal:
        fitted(FIELDED.replace(kind="choice"), midpoint=5)
    assert "Kind of task" in refusal.value.problems[0].remedy


def test_a_simulation_says_which_directions_it_assumed():
    clearance, route = FIELDED.attributes
    design = FIELDED.replace(attributes=(clearance, route.replace(best_level="first")))
    spec = SIMULATION.spec_type(patients=60)
    fit = SIMULATION.fit(SIMULATION.check(Inputs(design=design), spec), spec, SILENT)
    (note,) = SIMULATION.report(fit, spec, View()).notes
    assert "first level of 'Clearance'." in note.text
    assert (fit.mean_kp[:, 0] < 0).all()
