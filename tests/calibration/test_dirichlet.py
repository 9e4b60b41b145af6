"""Coverage of the Dirichlet analysis when people give weights of zero. Run with -s for figures."""

import numpy as np
import pytest

from tests.dirichlet.paper import fit_weights
from tests.dirichlet.test_treatments import compared
from tests.dirichlet.test_zeros import with_zeros
from tests.support import column

pytestmark = pytest.mark.slow
RUNS = 400
SLACK = 2 * (0.05 * 0.95 / RUNS) ** 0.5


def rounded(people, seed):
    """Zeros that come from answering in steps of 5 points."""
    points = np.round(20 * np.random.default_rng(seed).dirichlet([4, 2, 0.8, 1], people))
    return points / points.sum(axis=1, keepdims=True)


def covers(result, table, truth, prefix=""):
    low, high = (np.array(column(result, table, prefix + end)) for end in ("low", "high"))
    return (low <= truth) & (truth <= high)


@pytest.mark.parametrize("people", [40, 300])
@pytest.mark.parametrize("draw", [with_zeros, rounded])
def test_what_is_derived_covers(draw, people):
    everyone = draw(1_000_000, 10**6)
    means, share = everyone.mean(axis=0), np.mean(everyone[:, 2] > 0.43 * everyone[:, 3])
    share += np.mean(everyone[:, 2:].sum(axis=1) == 0) / 2
    seen = []
    for seed in range(RUNS):
        run = fit_weights(draw(people, seed), {"x": np.arange(people) % 2}, covariates=("x",))
        result = compared(run, A=(50, 50, 100, 0), B=(50, 50, 0, 43))
        assert any((s.key, s.value) == ("yardstick", "a") for s in result.switches)
        trade = result.table("trade_offs").records()[0]
        ends = sorted(np.sign(trade["estimate"]) * trade[end] for end in ("low", "high"))
        seen.append(
            [
                covers(result, "means", means, "fitted_").mean(),
                covers(result, "means", means, "fitted_")[2],
                ends[0] < means[1] / means[0] < ends[1],
                covers(result, "treatments", share)[0],
                column(result, "covariate_tests", "means_p")[0] > 0.05,
                column(result, "covariate_tests", "zero_p")[0] > 0.05,
                result.verdict.level == "good",
            ]
        )
    rates = np.mean(seen, axis=0)
    print("means, third, trade-off, share, tests, clean:", rates.round(3))  # noqa: T201
    assert ((rates[:-1] > 0.92 - SLACK) & (rates[:-1] < 0.98 + SLACK)).all()
    assert rates[-1] > 0.9
