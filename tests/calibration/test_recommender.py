"""The recommender's intervals, advice and verdict over many studies. Run with -s for figures."""

import numpy as np
import pytest

from preflab.core.result import View
from tests.recommender.observational import advised, columns, fitted
from tests.support import warnings_of

pytestmark = pytest.mark.slow
RUNS = 60
SLACK = 2 * (0.05 * 0.95 / RUNS) ** 0.5
LEADS = np.array([0.8, -0.8])


@pytest.mark.parametrize(
    ("people", "steering", "unequal_noise"),
    [(300, 0, 0), (300, 1.5, 0.4), (100, 1.5, 0)],
    ids=["trial", "confounded", "small"],
)
def test_intervals_advice_and_verdict(people, steering, unequal_noise):
    seen = []
    for seed in range(RUNS):
        given = columns(people, seed, LEADS, steering, unequal_noise)
        run = fitted(given, iterations=500)
        result, draws = run.result(), run.fit.opened(View()).draws
        order = [0, 1] if draws.mean_kp[:, 0, 0].mean() > draws.mean_kp[:, 1, 0].mean() else [1, 0]
        level = 6 - 0.15 * (given["severity"].mean() - 50)
        truth = level + np.outer(LEADS[order], [0, 1]).ravel()
        rows = result.table("satisfaction").records()
        gain = result.table("validation").records()[0]
        advice = advised(run, columns(300, 10**6 + seed, unequal_noise=unequal_noise)).fit.advice
        right_n = advice.treatment_n == (LEADS[order] > 0)[advice.probability_nk.argmax(axis=1)]
        seen.append(
            [
                np.mean([r["low"] < t < r["high"] for r, t in zip(rows, truth, strict=True)]),
                gain["low"] < 0.4 < gain["high"],  # half the patients gain 0.8
                right_n.mean(),
                advice.atypical_n.mean(),
                "not to have been randomised" in warnings_of(result),
            ]
        )
    means, gains, right, declined, noticed = rates = np.mean(seen, axis=0)
    print("satisfaction, gain, right, declined, noticed:", rates.round(4))  # noqa: T201
    assert all(0.92 - SLACK < covered < 0.98 + SLACK for covered in (means, gains))
    assert right > 0.95 and declined <= 0.01
    assert noticed > 0.9 if steering else noticed < 0.08


def test_a_sound_trial_gets_a_clean_verdict():
    """With the default chains: the short ones above rightly draw warnings of their own."""
    runs = (fitted(columns(300, seed, LEADS, 0), iterations=None, chains=3) for seed in range(20))
    clean = [run.result().verdict.level == "good" for run in runs]
    print("clean:", np.mean(clean))  # noqa: T201
    assert np.mean(clean) >= 0.9
