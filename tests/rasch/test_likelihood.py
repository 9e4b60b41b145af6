"""The likelihood and the statistics, against longhand sums and other libraries."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import special, stats

from preflab.rasch.example import draw_answers
from preflab.rasch.model.likelihood import (
    ConditionalLikelihood,
    ScoreGroups,
    given_score,
    log_weights,
)
from preflab.rasch.model.persons import measure
from tests.rasch.cases import analyse, by_item, sound_answers
from tests.support import column, numerical_jacobian


def enumerated(thresholds, x):
    """The conditional log-likelihood, by listing every way to reach each score."""
    weights, total = log_weights(thresholds), 0.0
    for row in x:
        own = np.flatnonzero(row >= 0)
        ways = product(*(np.flatnonzero(np.isfinite(weights[i])) for i in own))
        logs = [weights[own, list(way)].sum() for way in ways if sum(way) == row[own].sum()]
        total += weights[own, row[own]].sum() - special.logsumexp(logs) if len(own) else 0
    return total


@given(st.lists(st.integers(1, 4), min_size=2, max_size=4), st.integers(0, 10**6))
def test_value_gradient_and_information(tops, seed):
    random, top = np.random.default_rng(seed), np.array(tops)
    x = np.where(
        random.random((25, len(top))) < 0.15, -1, random.integers(top + 1, size=(25, len(top)))
    )
    x[0] = np.arange(len(top)) == 0
    likelihood = ConditionalLikelihood(x, top, np.eye(top.sum()))
    theta = random.normal(0, 1.5, top.sum())
    value, gradient, information = likelihood.curvature(theta)
    assert value == approx(enumerated(likelihood.thresholds(theta), x), abs=1e-8)
    slopes = numerical_jacobian(lambda t: np.hstack(likelihood.curvature(t)[:2]), theta, 1e-4)
    np.testing.assert_allclose(gradient, slopes[0], atol=1e-5)
    np.testing.assert_allclose(information, -slopes[1:], atol=1e-5)


@pytest.mark.parametrize("spread", [0, 4])
def test_a_long_scale_keeps_its_precision_at_every_score(spread):
    # With no spread, the characteristic functions have roots on the unit circle.
    thresholds = np.random.default_rng(1).normal(0, spread / 2, (100, 1)) + np.zeros(4)
    logs = np.zeros(1)
    for weights in log_weights(thresholds):
        shifted = [
            np.pad(logs + w, (x, 4 - x), constant_values=-np.inf) for x, w in enumerate(weights)
        ]
        logs = special.logsumexp(shifted, axis=0)
    x = np.clip(np.arange(401)[:, None] - 4 * np.arange(100), 0, 4)
    found = given_score(thresholds, ScoreGroups.of(x))
    np.testing.assert_allclose(found.log_gamma_g, logs, atol=1e-8)
    np.testing.assert_allclose(
        (found.probability_gix @ np.arange(5)).sum(axis=1), range(401), atol=1e-7
    )


def test_wle_finds_the_highest_of_several_peaks():
    thresholds = np.array([[-4.0, -3.5], [3.0, 4.5], [4.0, np.nan]])
    grid = np.linspace(-9, 9, 180_001)
    p = special.softmax(log_weights(thresholds) + np.arange(3) * grid[:, None, None], axis=2)
    information = (p @ np.arange(3) ** 2 - (p @ np.arange(3)) ** 2).sum(axis=1)
    base = np.log(p[:, :, 0]).sum(axis=1) + np.log(information) / 2
    best = [grid[(score * grid + base).argmax()] for score in range(6)]
    assert measure(thresholds, np.ones((6, 3)), np.arange(6)).wle == approx(best, abs=2e-4)


def test_rating_scale_recovers_its_parameters_with_answers_missing():
    random = np.random.default_rng(3)
    truth = np.linspace(-1, 1, 7)[:, None] + np.array([-1.0, 0.2, 0.8])
    x = draw_answers(truth, random.normal(0, 1.3, 3000), random) * 1.0
    x[random.random(x.shape) < 0.3] = np.nan
    result = analyse({f"q{i}": x[:, i] for i in range(7)}, model="rating-scale").result()
    errors = np.array(column(result, "thresholds", "estimate")) - truth.ravel()
    assert np.abs(errors / column(result, "thresholds", "se")).max() < 3.5


def test_classical_checks_and_domains():
    columns = sound_answers()
    columns["q1"][:40] = np.nan
    domains = {"q1": "A", "q2": "A", "q3": "A", "q4": "Alone"}
    result, frame = analyse(columns, domains=domains).result(), pd.DataFrame(columns)
    table = by_item(result, "classical")
    own, rest = frame[["q1", "q2", "q3"]].mean(axis=1), frame[["q2", "q3"]].mean(axis=1)
    assert table["q1"]["rho"] == approx(stats.spearmanr(frame.q1[40:], own[40:]).statistic)
    assert table["q1"]["rho_rest"] == approx(stats.spearmanr(frame.q1[40:], rest[40:]).statistic)
    assert table["q5"]["rho"] == approx(stats.spearmanr(frame.q5, frame.mean(axis=1)).statistic)
    assert table["q4"]["rho"] is None
    shares = [table["q1"][what] for what in ("missing", "floor", "ceiling")]
    assert shares == approx([0.1, (frame.q1[40:] == 0).mean(), (frame.q1[40:] == 3).mean()])
    others = frame.dropna().drop(columns="q2")
    expected = 5 / 4 * (1 - others.var().sum() / others.sum(axis=1).var())
    assert table["q2"]["alpha_without"] == approx(expected)
    alone = analyse(columns, items=["q1", "q2", "q3"]).result()
    assert column(result, "domains_items", "location") == approx(column(alone, "items", "location"))
    assert column(result, "domains", "psi") == [approx(column(alone, "fit", "psi")[0]), None]
