"""Coverage of a mapping's intervals. Add -s to see the figures.

Patients are drawn from a population with EQ-5D-3L answers, so no fitted model is the true one.
"""

from functools import cache

import numpy as np
import pytest

from tests.mapping.cases import SCORED, changed, mapped, patients
from tests.support import run_analysis

pytestmark = pytest.mark.slow

POPULATION = 100_000
PREDICTORS = ("function_score", "pain_score", "age")


@cache
def population():
    data = patients(POPULATION, 1)
    x_nk = np.column_stack([np.ones(POPULATION), *map(data.numbers, PREDICTORS)])
    return data, x_nk, data.numbers("eq5d")


@cache
def by_health():
    return np.argsort(population()[2] + np.random.default_rng(0).normal(0, 0.15, POPULATION))


def drawn(random, size, visits=1):
    """A patient's visits are neighbours in health."""
    place = random.integers(POPULATION, size=(size, 1)) + random.integers(300, size=(size, visits))
    data = population()[0].take(by_health()[place.ravel() % POPULATION])
    return changed(data, patient=np.repeat(np.arange(size), visits))


def judge(setting, hits, green):
    """92 to 98%, and a clean verdict 9 times in 10, each within two simulation errors."""
    rates = {name: np.mean(values) for name, values in hits.items()}
    print(setting, {k: f"{v:.1%}" for k, v in (rates | {"green": np.mean(green)}).items()})  # noqa: T201
    slack = 2 * np.sqrt(0.05 * 0.95 / len(green))
    assert all(0.92 - slack <= rate <= 0.98 + slack for rate in rates.values()), rates
    assert np.mean(green) >= 0.9 - 2 * np.sqrt(0.09 / len(green))


@pytest.mark.parametrize(("size", "visits"), [(60, 1), (400, 1), (100, 3)])
def test_coefficients_and_cross_validated_accuracy(size, visits):
    random, (_, x_nk, y_n) = np.random.default_rng(size), population()
    slopes = np.linalg.lstsq(x_nk, y_n)[0][1:]
    hits, green = {"slopes": [], "r1": [], "r2": [], "mae": []}, []
    for _ in range(300):
        data = drawn(random, size, visits)
        run = mapped(data, predictors=PREDICTORS, models=["ols"], repeats=100, **SCORED)
        (model,) = run.fit.models
        low, high = (limit[1:4] for limit in model.estimates.interval())
        hits["slopes"].append((low < slopes) & (slopes < high))
        errors = np.minimum(x_nk @ model.estimates.values[:4], 1) - y_n
        mae = np.abs(errors).mean()
        truth = [1 - mae / np.abs(y_n - y_n.mean()).mean(), 1 - np.mean(errors**2) / y_n.var(), mae]
        low, high = model.crossed.interval()
        assert high[1] < 1
        for place, name in enumerate(("r1", "r2", "mae")):
            hits[name].append(low[place] < truth[place] < high[place])
        green.append(run.result().verdict.level == "good")
    judge((size, visits), hits, green)


@pytest.mark.parametrize(
    ("kind", "fitted", "trial", "visits", "repeats"),
    [
        ("ols", 100, 30, 1, 300),
        ("ols", 500, 100, 1, 300),
        ("ols", 500, 100, 3, 300),
        ("two-part", 300, 300, 1, 300),
        ("aldvmm", 500, 100, 1, 100),
    ],
)
def test_applied_means_and_patients(kind, fitted, trial, visits, repeats):
    random, y_n = np.random.default_rng([fitted, visits]), population()[2]
    hits, green, sds = {"mean": [], "patient": []}, [], []
    for _ in range(repeats):
        run = mapped(
            drawn(random, fitted), predictors=PREDICTORS, models=[kind], starts=4, **SCORED
        )
        data = drawn(random, trial, visits)
        result = run_analysis("apply-mapping", {"data": data, "mapping": run.fit}).result()
        (found,), own = result.table("summary").records(), data.numbers("eq5d")
        limits = {field.key: field.values for field in result.table("predictions").fields}
        hits["mean"].append(found["low"] < y_n.mean() < found["high"])
        hits["patient"].append((limits["mapped_low"] <= own) & (own <= limits["mapped_high"]))
        sds.append(found["sd"])
        green.append(result.verdict.level == "good")
    judge((kind, fitted, trial, visits), hits, green)
    assert np.mean(sds) == pytest.approx(y_n.std(), rel=0.05)
