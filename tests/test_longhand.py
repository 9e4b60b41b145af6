"""Estimators against textbook likelihoods that SciPy maximises, on small simulated data.

These need no reference folder, so they guard a fresh clone. The logits have theirs in
choice/test_likelihood.py and choice/test_random_likelihood.py, and CLAD in mapping/test_models.py.
"""

from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

from preflab.core.dataset import Dataset
from tests.support import column, run_analysis, viewed


def maximum(log_likelihood, start):
    """The estimates, their standard errors by central differences, and the log-likelihood."""
    found = optimize.minimize(lambda p: -log_likelihood(p), start, method="BFGS", jac="3-point")
    steps, signs = 1e-4 * np.eye(len(found.x)), list(product((1, -1), repeat=2))
    hessian = [
        [sum(s * t * log_likelihood(found.x + s * a + t * b) for s, t in signs) for a in steps]
        for b in steps
    ]
    return found.x, np.sqrt(np.diag(np.linalg.inv(-np.array(hessian) / 4e-8))), -found.fun


def patients(size=40):
    random = np.random.default_rng(2)
    score = random.normal(size=size)
    index = np.minimum(np.round(0.78 + 0.12 * score + random.normal(0, 0.12, size), 3), 1)
    return np.column_stack([np.ones(size), score]), index


def mapped(model):
    x, y = patients()
    settings = {"models": [model], "standard_errors": "model", "repeats": 2, "gain_repeats": 2}
    data = Dataset.of({"score": x[:, 1], "index": y})
    result = run_analysis(
        "mapping", data, outcome="index", predictors=["score"], **settings
    ).result()
    estimates, errors = (column(result, "estimates", key)[:2] for key in ("estimate", "se"))
    return estimates, errors, column(result, "fit", "log_likelihood")[0]


def test_least_squares():
    x, y = patients()
    line = stats.linregress(x[:, 1], y)
    estimates, errors, _ = mapped("ols")
    assert estimates == approx([line.intercept, line.slope])
    assert errors == approx([line.intercept_stderr, line.stderr])


def test_tobit():
    x, y = patients()
    assert (y == 1).any()

    def log_likelihood(p):
        normal = stats.norm(x @ p[:2], np.exp(p[2]))
        return np.where(y < 1, normal.logpdf(y), normal.logsf(1)).sum()

    best, errors, height = maximum(log_likelihood, [0.8, 0, -2])
    assert np.hstack(mapped("tobit")) == approx([*best[:2], *errors[:2], height], rel=1e-4)


def test_dirichlet():
    weights = np.random.default_rng(3).dirichlet([4, 2, 1.5], 50)
    data = Dataset.of(dict(zip("abc", weights.T, strict=True)))
    result = run_analysis("dirichlet", data, weights=list("abc")).result()
    best, errors, height = maximum(
        lambda p: stats.dirichlet(np.exp(p)).logpdf(weights.T).sum(), np.zeros(3)
    )
    assert column(result, "alpha", "alpha")[:3] == approx(np.exp(best), rel=1e-4)
    assert column(result, "alpha", "se_log")[:3] == approx(errors, rel=1e-4)
    assert column(result, "fit", "log_likelihood") == approx([height])


def test_latent_class_analysis_with_its_entropy_and_criteria():
    random, people = np.random.default_rng(4), 150
    chances = np.where(random.random((people, 1)) < 0.6, 0.8, 0.25)
    yes = (random.random((people, 5)) < chances).astype(int)

    def joint(p):
        shares, own = special.softmax([0, p[0]]), special.expit(p[1:].reshape(2, 5))
        return shares * stats.bernoulli(own).pmf(yes[:, None]).prod(axis=2)

    best, _, height = maximum(
        lambda p: np.log(joint(p).sum(axis=1)).sum(), [0] + [1] * 5 + [-1] * 5
    )
    posterior = joint(best) / joint(best).sum(axis=1, keepdims=True)
    data = Dataset.of(dict(zip("abcde", yes.T, strict=True)))
    result = run_analysis("latent-class-analysis", data, items=list("abcde"), classes=[2]).result()
    (fit,) = result.table("fit").records()
    assert fit["log_likelihood"] == approx(height)
    assert fit["entropy"] == approx(1 - stats.entropy(posterior, axis=1, base=2).mean(), abs=1e-4)
    assert fit["bic"] == approx(-2 * height + 11 * np.log(people))
    # Sclove (1987), Psychometrika 52, 333-343.
    assert fit["adjusted_bic"] == approx(-2 * height + 11 * np.log((people + 2) / 24))


def test_rasch_by_listing_every_pattern_and_its_separation_index():
    random, people, names = np.random.default_rng(5), 120, list("abcdef")
    abilities = random.normal(0, 1.5, (people, 1))
    yes = (random.logistic(size=(people, 6)) < abilities - np.linspace(-1, 1, 6)).astype(int)
    patterns = np.array(list(product((0, 1), repeat=6)))
    alike = yes.sum(axis=1)[:, None] == patterns.sum(axis=1)

    def log_likelihood(p):
        difficulty = np.append(p, -p.sum())
        return (-yes @ difficulty - np.log(alike @ np.exp(-patterns @ difficulty))).sum()

    best, errors, height = maximum(log_likelihood, np.zeros(5))
    data = Dataset.of(dict(zip(names, yes.T, strict=True)))
    result = run_analysis("rasch", data, items=names).result()
    rows = {row["item"]: row for row in result.table("items").records()}
    assert [rows[name]["location"] for name in names[:5]] == approx(best, abs=1e-4)
    assert [rows[name]["location_se"] for name in names[:5]] == approx(errors, rel=1e-4)
    assert column(result, "fit", "log_likelihood") == approx([height])

    def information(theta):
        chance = special.expit(theta - np.append(best, -best.sum()))
        return chance, (chance * (1 - chance)).sum()

    def weighted(theta, answers):  # Warm (1989), Psychometrika 54, 427-450
        chance, known = information(theta)
        return -stats.bernoulli(chance).logpmf(answers).sum() - np.log(known) / 2

    by_score = [
        optimize.minimize_scalar(weighted, (-1, 1), args=(np.arange(6) < score,)).x
        for score in range(7)
    ]
    wle = np.array(by_score)[yes.sum(axis=1)]
    error_variance = np.mean([1 / information(theta)[1] for theta in wle])
    assert column(result, "fit", "psi") == approx([1 - error_variance / wle.var(ddof=1)], abs=1e-3)


@pytest.mark.parametrize("side", [0, 1])
def test_a_simulated_trade_off_interval_is_fiellers(side):
    random, shape = np.random.default_rng(6), (150, 8, 2)
    gain, cost = random.integers(4, size=(2, *shape))
    picked = (0.5 * gain - 0.4 * cost + random.gumbel(size=shape)).argmax(axis=2)
    person, task, option = np.indices(shape).reshape(3, -1)
    columns = {"id": person, "task": task, "chosen": picked[person, task] == option}
    data = Dataset.of(columns | {"gain": gain.ravel(), "cost": cost.ravel()})
    roles = {"respondent": "id", "task": "task", "chosen": "chosen", "numeric": ["gain", "cost"]}
    run = run_analysis("conditional-logit", data, **roles)
    row = viewed(run, yardstick="cost", measure="pay").table("trade_offs").records()[0]
    weights = run.fit.solutions[0].coefficients

    def excess(price):
        net = np.array([1, price])
        return (net @ weights.point_p) ** 2 - 1.96**2 * net @ weights.covariance_pp @ net

    limit = optimize.brentq(excess, row["estimate"], (0, 10)[side])
    assert row[("simulated_low", "simulated_high")[side]] == approx(limit, abs=0.15 * row["se"])
