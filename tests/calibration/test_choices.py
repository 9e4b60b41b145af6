"""Coverage of the choice models' default intervals: pytest -m slow -s tests/calibration"""

import numpy as np
import pytest
from scipy import stats

from tests.choice.varying_studies import MEANS, ROLES, answers, log_normal_cost, normal_weights
from tests.support import column, run_analysis

pytestmark = pytest.mark.slow


def assert_covers(name, covered, least=0.92, most=0.98):
    """Allowing for the error of the simulation."""
    hits, trials = int(np.sum(covered)), np.size(covered)
    print(f"{name}: {hits} of {trials}")  # noqa: T201
    low, high = stats.binomtest(hits, trials).proportion_ci()
    assert high >= least and low <= most


@pytest.mark.parametrize("sds", [[0, 0, 0, 0], [0.015, 0.08, 0.9, 1.2]])
def test_hierarchical_bayes(sds):
    means, spreads = [], []
    for seed in range(25):
        data = answers(normal_weights(np.array(sds), seed), seed)
        summary = run_analysis("hierarchical-bayes", data, **ROLES, iterations=4000).fit.summary
        means.append((summary.mean_4k[2] < MEANS) & (summary.mean_4k[3] > MEANS))
        near_zero = summary.sd_4k[2] < 0.1 / np.array([60, 10, 1, 1])
        spreads.append(
            (summary.sd_4k[2] < sds) & (summary.sd_4k[3] > sds) if any(sds) else near_zero
        )
    assert_covers("Means", means)
    assert_covers("Standard deviations", spreads, most=0.98 if any(sds) else 1)


def test_willingness_to_pay_with_a_log_normal_cost():
    rows = [
        run_analysis("mixed-logit", log_normal_cost(seed), **ROLES, random={"cost": "lognormal"})
        .result()
        .table("trade_offs")
        .records()[-1]
        for seed in range(60)
    ]
    assert_covers("Median", [r["simulated_low"] < 1 / 0.03 < r["simulated_high"] for r in rows])
    assert_covers("Mean", [r["mean_low"] < np.exp(0.32) / 0.03 < r["mean_high"] for r in rows])


def test_an_importance_of_zero():
    studies = (answers(normal_weights(0, seed) * [1, 1, 0, 0], seed) for seed in range(200))
    results = (run_analysis("conditional-logit", data, **ROLES).result() for data in studies)
    lows = [column(result, "normalised_weights", "simulated_low")[2] for result in results]
    assert_covers("Zero importance", np.array(lows) == 0, most=1)


@pytest.mark.parametrize("size", [0.0, 1.0])
def test_mixed_logit_with_levels_that_vary_together(size):
    covered, clean = [], []
    for seed in range(25):
        beta_nk = normal_weights(np.array([0.015, 0.06, 0, 0]), seed)
        beta_nk[:, 2:] += size * np.random.default_rng([seed, 3]).normal(size=(200, 1)) * [0.6, 1.2]
        run = run_analysis("mixed-logit", answers(beta_nk, seed), **ROLES)
        low_k, high_k = run.fit.mixing[0].means.interval()
        covered.append((low_k < MEANS) & (high_k > MEANS))
        clean.append(run.result().verdict.level == "good")
    assert_covers("Means", covered)
    assert_covers("Clean verdicts", clean, least=0.9, most=1)
