"""Best-worst scaling with scale classes, and by hierarchical Bayes."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import special

from preflab.bestworst.analysis import check
from preflab.bestworst.spec import BestWorstSpec
from preflab.choice.bayes.half_t import HalfTSampler
from preflab.choice.bayes.worst_scale import WorstScaleSampler
from preflab.choice.logit.model import LogitModel
from preflab.core.analysis import Inputs
from preflab.core.problem import InputError
from preflab.core.progress import SILENT
from preflab.study.run import Run
from preflab.study.saving.file import open_study, save_study
from tests.bestworst.surveys import (
    IDS,
    LEVELS,
    OBJECTS,
    PROFILE,
    best_worst,
    case_three,
    case_two,
    dataset,
    objects,
    scaled,
)
from tests.pack.test_pack import assert_r_agrees, needs_r, study_with
from tests.support import column, numerical_jacobian, warnings_of

BAYES = {"estimation": "hierarchical-bayes", "iterations": 1600}
PROFILES = {"numeric": ["cost"], "categorical": ["route"]}


def checked(frame, **settings):
    return check(Inputs(data=dataset(frame)), BestWorstSpec.parse(IDS | settings))


def person_logs(frame, weights, worst_scale):
    """Each person's sequential log-likelihood, for item weights (people, items)."""
    person, item = frame.respondent.to_numpy(), frame.item.to_numpy()
    utility = weights[person, item].reshape(-1, 4)
    best, worst = (frame[name].to_numpy().reshape(-1, 4) == 1 for name in ("best", "worst"))
    rest = np.where(best, -np.inf, -worst_scale * utility)
    logs = special.log_softmax(utility, 1)[best] + special.log_softmax(rest, 1)[worst]
    return np.bincount(person[::4], logs)


def test_scale_classes_with_a_scale_of_worst_picks_are_longhand_and_recovered():
    frame = objects(300, weights=scaled(300)[:, None] * OBJECTS, worst_scale=0.5)
    result = best_worst(frame, scale_classes=2, worst_scale="estimated", starts=10).result()
    weights = np.array(column(result, "weights", "estimate"))
    factors, shares = (np.array(column(result, "scales", key)) for key in ("scale", "share"))
    worst = column(result, "worst_scale", "scale")[0]
    logs = [person_logs(frame, np.tile(factor * weights, (300, 1)), worst) for factor in factors]
    expected = special.logsumexp(logs, axis=0, b=shares[:, None]).sum()
    assert column(result, "fit", "log_likelihood") == pytest.approx([expected])
    assert [factors[1], shares[1], worst] == pytest.approx([0.3, 0.4, 0.5], abs=0.1)
    found = sorted(result.table("preference_shares").records(), key=lambda row: row["item"])
    everyone = shares @ special.softmax(np.outer(factors, weights), axis=1)
    assert [row["share"] for row in found] == pytest.approx(everyone)
    assert result.verdict.level == "good" and "2 scale classes" in result.methods
    assert result.table("person_item_weights").size == 300


@pytest.mark.parametrize("random", [{}, {"cost": "lognormal", "route": "normal"}])
def test_derivatives_with_both_scales_element_by_element(random):
    frame = case_three(20, "sequential", 1).assign(old=lambda own: own.respondent % 2)
    settings = {"scale_classes": 2, "scale_covariates": ["old"], "covariates": ["old"]}
    own = checked(frame, **PROFILES, **settings, worst_scale="estimated", random=random)
    data = own.data.on_own_axes()
    distribution = own.heterogeneity.distribution(-np.ones(3), np.diag(data.to_natural_kk))
    model = replace(LogitModel.of(data, distribution, SILENT), classes=2, scale_classes=2)
    theta = np.random.default_rng(0).normal(0, 0.3, model.parameters)
    theta[: model.parts[0].stop : distribution.parameters] -= 3 * bool(random)
    likelihood = model.likelihood(model.searched(1))
    slopes = numerical_jacobian(lambda at: likelihood.evaluate(at[None])[0], theta)[0]
    np.testing.assert_allclose(likelihood.evaluate(theta[None])[1][0], slopes, 1e-5, 1e-6)
    if not random:  # the search's own nodes give no information
        bends = numerical_jacobian(lambda at: likelihood.evaluate(at[None])[1][0], theta)
        np.testing.assert_allclose(likelihood.curvature(theta)[2], -bends, 1e-5, 1e-5)
    moved = theta + np.eye(len(theta))[model.parts[2].start]
    ordered = model.largest_scale_first(moved)
    assert ordered[model.parts[2]] < 0
    assert likelihood.evaluate(ordered[None])[0] == pytest.approx(
        likelihood.evaluate(moved[None])[0]
    )


@needs_r
def test_r_agrees_on_scale_classes_and_passes_over_bayes(tmp_path):
    frame = case_two(60, "sequential", 0, 0.6, scaled(60)).assign(old=lambda f: f.respondent % 2)
    roles = IDS | {"item": "item", "attribute": "attribute"}
    classes = roles | {"scale_classes": 2, "scale_covariates": ["old"], "starts": 6}
    runs = ("best-worst", classes), ("best-worst", roles | BAYES | {"iterations": 200})
    assert_r_agrees(study_with(dataset(frame), *runs), tmp_path, 1)
    assert "Bayesian model has no maximised" in (tmp_path / "check.R").read_text()


def sampler_of(frame, chains, **settings):
    own = checked(frame, item="item", worst_scale="estimated", **BAYES, **settings)
    return WorstScaleSampler(own.basis.choices(own.data), np.ones(6), np.zeros(6), chains, 1)


@pytest.mark.parametrize("settings", [{}, {"reference": {"item": "3"}, "coding": "effects"}])
def test_the_sampler_sees_each_items_own_weight_whatever_the_reference(settings):
    sampler = sampler_of(frame := objects(12), 2, **settings)
    (block,) = sampler.blocks
    for chain, scale in enumerate(np.exp(sampler.log_scale_c)):
        weights = block.beta_ckn[chain].T.astype(float)
        np.testing.assert_allclose(block.logs_cn[chain], person_logs(frame, weights, scale), 1e-4)
        scores = numerical_jacobian(
            lambda step, at=weights, scale=scale: person_logs(frame, at + step, scale), np.zeros(6)
        )
        np.testing.assert_allclose(block.scores_ckn[chain].T, scores, 1e-3, 1e-4)


def test_the_step_in_the_scale_of_worst_picks_samples_its_exact_posterior(monkeypatch):
    frame = objects(6, worst_scale=0.5)
    sampler, weights = sampler_of(frame, 16), np.tile(OBJECTS, (6, 1))
    (block,) = sampler.blocks
    beta_ckn = np.tile(weights.T, (16, 1, 1)).astype("f")
    block.take(block.with_weights(beta_ckn, block.eta_ckn), np.ones((16, 6), bool))
    monkeypatch.setattr(HalfTSampler, "_sweep", lambda _: None)
    sampler.run(900, SILENT)
    draws, grid = np.array(sampler.kept)[100:, :, -1], np.linspace(-5, 3, 400)
    prior = (len(OBJECTS) - 1) * np.log1p(np.exp(2 * grid)) - grid**2 / 2
    density = special.softmax([person_logs(frame, weights, np.exp(g)).sum() for g in grid] + prior)
    mean = density @ grid
    expected = [mean, np.sqrt(density @ (grid - mean) ** 2)]
    assert [draws.mean(), draws.std()] == pytest.approx(expected, abs=0.04)


@cache
def sampled_objects():
    own = OBJECTS + np.random.default_rng(5).normal(size=(100, 6))
    settings = IDS | BAYES | {"item": "item", "worst_scale": "estimated", "iterations": 4000}
    frame = objects(100, weights=own, worst_scale=0.5)
    return own, study_with(dataset(frame), ("best-worst", settings))


def is_near(result, table, truth, key="estimate"):
    found, sd = (np.array(column(result, table, name), float) for name in (key, "se"))
    return (np.abs(found[: len(truth)] - truth) < 3.5 * sd[: len(truth)]).all()


def test_bayes_recovers_the_items_and_each_persons_weights():
    own, study = sampled_objects()
    result = (run := study.all(Run)[0]).result()
    assert is_near(result, "estimates", OBJECTS[1:])
    assert is_near(
        result, "preference_shares", np.sort(special.softmax(own, 1).mean(0))[::-1], "share"
    )
    assert (
        column(result, "worst_scale", "low")[0] < 0.5 < column(result, "worst_scale", "high")[0] < 1
    )
    weights = np.array(
        [list(row.values())[1:] for row in result.table("person_item_weights").records()]
    )
    np.testing.assert_allclose(weights, run.fit.person_values().values_nv)
    assert np.corrcoef(weights.ravel(), (own - own.mean(1, keepdims=True)).ravel())[0, 1] > 0.7
    assert "hierarchical Bayes" in result.methods and "case 1" in result.methods


def test_a_bayesian_fit_reopens_and_every_tab_shows(tmp_path, driver):
    study = sampled_objects()[1]
    save_study(study, tmp_path / "study.preflab")
    opened = open_study(tmp_path / "study.preflab")
    before, after = (own.all(Run)[0].result() for own in (study, opened))
    assert [t.records() for t in after.tables] == [t.records() for t in before.tables]
    driver.show_study(opened)
    tabs = driver.window.workspace("results").page.tabs
    for index in range(tabs.count()):
        tabs.setCurrentIndex(index)
        driver.wait_for_pages()
    assert tabs.count() > 5 and driver.window.notice.isHidden()


def test_bayes_in_cases_two_and_three():
    result = best_worst(case_two(60, "sequential", 0, 0.5), attribute="attribute", **BAYES).result()
    assert is_near(result, "impact", LEVELS.mean(axis=1) - LEVELS.mean())
    assert column(result, "worst_scale", "high")[0] < 1
    result = best_worst(case_three(80, "maxdiff", 0), model="maxdiff", **PROFILES, **BAYES).result()
    assert is_near(result, "estimates", PROFILE)
    assert column(result, "importance", "importance") == pytest.approx([0.625, 0.375], abs=0.1)


def test_bayes_warns_of_worst_picks_made_at_random():
    frame = objects(60, weights=2 * np.array(OBJECTS), worst_scale=0)
    result = best_worst(frame, worst_scale="estimated", **BAYES).result()
    assert "scale of worst picks is not determined" in warnings_of(result)


@pytest.mark.parametrize("settings", [{"classes": [1, 2]}, {"scale_classes": 2}, {"weights": "w"}])
def test_bayes_refuses_what_it_cannot_use(settings):
    with pytest.raises(InputError, match=f"The setting '{next(iter(settings))}'"):
        best_worst(objects(20).assign(w=2), **BAYES, **settings)
