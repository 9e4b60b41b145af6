"""The one form in which every choice model describes its population."""

import numpy as np
import pytest

from preflab.core.result import View
from tests.choice.longhand import IDS, dataset, simulate
from tests.support import run_analysis

MODEL = {**IDS, "numeric": ["cost"], "categorical": ["route"]}


def test_replicates_have_the_errors_of_the_estimates():
    data = dataset(simulate(200, classes=2))
    run = run_analysis("latent-class-logit", data, **MODEL, classes=[2], starts=5)
    population = run.fit.population(View(choices={"reference:route": "tablet", "name:2:1": "A"}))
    assert population.names == ["A", "Class 2"]
    assert population.coding.reference["route"] == "tablet"
    points, replicates = population.points(), population.replicates(4000)
    assert points.beta_mk.ravel() == pytest.approx(population.means.values)
    assert points.weights_m == pytest.approx(population.shares.values)
    assert replicates.beta_mk.std(axis=0).ravel() == pytest.approx(population.means.se, rel=0.06)
    assert replicates.weights_m.std(axis=0) == pytest.approx(population.shares.se, rel=0.06)
    overall_k = points.weights_m @ points.beta_mk
    assert population.conditional_nk.mean(axis=0) == pytest.approx(overall_k, abs=1e-5)


def test_digest_follows_the_choices_and_not_the_model():
    def digest(frame, **settings):
        return run_analysis("conditional-logit", dataset(frame), **settings).fit.sample.digest

    frame = simulate().assign(option=lambda rows: -rows.option)
    first = digest(frame, **MODEL)
    assert digest(frame, **IDS, numeric=["cost"], alternative="option") == first
    assert digest(frame[frame.task > 0], **MODEL) != first
    own = (frame.person == 0) & (frame.task == 0)
    frame.loc[own, "chosen"] = np.roll(frame.chosen[own], 1)
    assert digest(frame, **MODEL) != first
