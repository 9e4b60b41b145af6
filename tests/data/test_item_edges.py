"""Which columns at the edge of a questionnaire are proposed, and what is said of the others."""

import numpy as np
import pytest

from preflab import catalog
from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.rasch.data.answers import read_answers
from preflab_ui.models.suitability import suited_analyses
from tests.data.test_scales_and_keys import SIZE, items, numbered

CLASSES = "latent-class-analysis"
both = pytest.mark.parametrize("key", ["rasch", CLASSES])


def proposed(key, columns, **changes):
    """The items, the form's question and the notes of the result."""
    analysis, inputs = catalog.analysis(key), Inputs({"data": Dataset.of(columns)})
    spec = analysis.guess(inputs).replace(**changes)
    read = read_answers(inputs.data, spec) if key == "rasch" else analysis.check(inputs, spec)
    notes = " ".join(note.text for note in read.notes)
    return spec.items, analysis.alternatives(inputs), notes


def coins(names):
    random = np.random.default_rng(1)
    return {name: random.integers(2, size=SIZE) for name in names}


@both
def test_closing_questions_on_the_person_are_left_out_and_named(key):
    own = items(numbered("Q", 10), levels=5)
    about = coins(["Q11", "Q12", "Q13"]) | {"Q12": 18 + np.arange(SIZE) % 50}
    columns = own | about
    chosen, question, notes = proposed(key, columns)
    assert chosen == tuple(own)
    assert "'Q11' and 'Q13'" in question.text and "beside them: 'Q11' and 'Q13'" in notes
    notes = proposed(key, columns, **question.answers[-1].settings)[2]
    assert "only two are used in 'Q11' and 'Q13'" in notes and "beside them" not in notes


def test_indicators_on_another_scale_are_named_and_offered():
    own = items(numbered("coping", 3), levels=5) | items(["hope", "trust"], levels=10)
    columns = own | {"age": np.arange(SIZE) % 7} | coins(["smokes"])
    _, question, notes = proposed(CLASSES, columns)
    assert "beside them: 'hope' and 'trust'." in notes
    assert question.answers[-1].settings["items"] == tuple(own)
    assert "beside them" not in proposed(CLASSES, columns, covariates=("hope", "trust"))[2]


def test_a_scale_goes_before_the_tick_boxes_of_a_survey_that_is_numbered_through():
    scale = items([f"Q{number}" for number in range(201, 213)], levels=5)
    random = np.random.default_rng(2)
    others = {f"Q{101 + n}": random.integers(2 + n % 2 * 7, size=SIZE) for n in range(14)}
    boxes = coins(numbered("Q120.", 9))
    assert proposed(CLASSES, others | boxes | scale)[0] == tuple(scale)
    scale = {name: values + 1 for name, values in scale.items()}
    boxes |= coins(numbered("Q130.", 6))
    assert proposed("rasch", boxes | scale)[0] == tuple(scale)


def test_numbered_items_of_unequal_lengths_go_before_background_that_goes_together():
    random = np.random.default_rng(2)
    own = {name: random.integers(4 + n % 3, size=SIZE) for n, name in enumerate(numbered("q", 12))}
    about = items([f"d_{name}" for name in ("born", "speaks", "reads", "votes", "owns")], levels=2)
    assert proposed("rasch", about | own)[0] == tuple(own)


@both
def test_questions_that_follow_up_a_yes_are_no_items(key):
    sites = items(["head", "knee", "chest", "hip", "back", "neck", "foot"], levels=2)
    columns = {}
    for name, values in sites.items():
        columns[name] = values
        if name in ("knee", "hip"):
            columns[f"{name}_both_sides"] = values * coins([name])[name]
    assert proposed(key, columns)[0] == tuple(sites)


def test_an_index_without_a_questionnaire_still_suggests_a_mapping():
    random = np.random.default_rng(2)
    columns = {"age": random.normal(60, 9, SIZE), "eq5d": random.beta(5, 2, SIZE)}
    assert suited_analyses(Dataset.of(columns))[0] == "mapping"
