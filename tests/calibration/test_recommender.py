"""The recommender's intervals, advice and verdict over many studies. Run with -s for figures."""

import numpy as np
import pytest

from preflab.core.result import View
from tests.recommender.observational import advised, columns, fitted

pytestmark = pytest.mark.slow
RUNS = 100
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
                result.verdict.level == "good",
            ]
        )
    means, gains, right, declined, clean = rates = np.mean(seen, axis=0)
    print("satisfaction, gain, right, declined, clean:", rates.round(4))  # noqa: T201
    assert all(0.92 - SLACK < covered < 0.98 + SLACK for covered in (means, gains))
    assert right > 0.95 and declined <= 0.01
    assert clean < 0.05 if steering else clean > 0.9 - SLACK
