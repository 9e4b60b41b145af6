"""Awkward data give the flexible models a sound result or a plain refusal."""

import json
import warnings

import numpy as np
import pytest

from preflab.choice.example import EXAMPLE_ROLES, simulated_answers
from preflab.core.problem import InputError
from preflab.core.result import View
from preflab.export.json_output import result_fields
from tests.choice.longhand import IDS, dataset, simulate
from tests.support import column, run_analysis, warnings_of

MODEL = {**IDS, "numeric": ("cost",), "categorical": ("route",)}
ANALYSES = {
    "mixed-logit": {"random": {"cost": "lognormal", "route": "normal"}},
    "random-effects-logit": {"classes": [2], "starts": 3},
    "scale-adjusted-logit": {"classes": [2], "starts": 3},
    "hierarchical-bayes": {"iterations": 600},
    "subgroup-logit": {"subgroup": "region"},
}


def fitted(key, frame, **settings):
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        run = run_analysis(key, dataset(frame), **MODEL | ANALYSES[key] | settings)
        result = run.result()
    assert json.dumps(result_fields(result, {}), allow_nan=False).encode()
    return run, result


@pytest.mark.parametrize("key", ANALYSES)
def test_one_respondent_is_refused(key):
    with pytest.raises(InputError):
        fitted(key, simulate(1))


@pytest.mark.parametrize("key", ANALYSES)
def test_perfect_prediction_is_never_called_good(key):
    frame = simulate(30)
    frame["cost"] += np.arange(len(frame)) % 7 / 10
    frame["chosen"] = 1 * (
        frame.index == frame.groupby(["person", "task"]).cost.transform("idxmin")
    )
    _, result = fitted(key, frame)
    assert result.verdict.level == "unsound"


@pytest.mark.parametrize("key", ANALYSES)
def test_units_row_order_and_identifiers_change_nothing(key):
    frame = simulate(90, classes=2)
    run, result = fitted(key, frame)
    changed = frame.assign(cost=frame.cost * 1e6, person=frame.person.map("p{:03}".format))
    other, again = fitted(key, changed.sample(frac=1, random_state=1), alternative="option")
    before, after = (each.fit.population(View()).means for each in (run, other))
    units = np.tile([1e6, 1, 1], len(before.values) // 3)
    assert (np.abs(after.values * units - before.values) < 0.5 * before.se).all()
    if key != "hierarchical-bayes":
        expected = column(result, "fit", "log_likelihood")
        assert column(again, "fit", "log_likelihood") == pytest.approx(expected, abs=0.01)


def test_a_log_normal_of_the_wrong_sign_is_not_called_converged():
    _, result = fitted("mixed-logit", simulate(), random={"cost": "positive-lognormal"})
    assert result.verdict.level == "unsound"


def test_too_few_draws_are_reported():
    _, result = fitted("mixed-logit", simulate(200, classes=2), draws=16, random=["route"])
    assert column(result, "integration", "draws") == [16]
    assert "Ask for more draws" in warnings_of(result)


def test_short_chains_are_reported():
    _, result = fitted("hierarchical-bayes", simulate(), iterations=100)
    assert "more iterations" in warnings_of(result)


@pytest.mark.parametrize(
    ("key", "settings", "message"),
    [
        ("mixed-logit", {"random": {"cost": "nromal"}}, "Did you mean 'normal'"),
        ("mixed-logit", {"random": {"age": "normal"}}, "not an attribute"),
        ("random-effects-logit", {"random": ["cost"], "random_form": "two-factor"}, "at least two"),
        ("hierarchical-bayes", {"weights": "weight"}, "sampling weights"),
        ("subgroup-logit", {"subgroup": "age"}, "groups are needed"),
        ("subgroup-logit", {"subgroup": "option"}, "should describe a person"),
    ],
)
def test_refusals(key, settings, message):
    with pytest.raises(InputError, match=message):
        fitted(key, simulate(), **settings)


def test_a_scale_factor_that_runs_away_never_gives_an_impossible_likelihood():
    def distinct_classes(random, age_n, _insulin_n):
        weights_qk = random.normal(0, 1, (3, 7)) * [1.5, 0.03, 1.5, 1.5, 1.5, 1.5, 1]
        return weights_qk[random.integers(3, size=len(age_n))]

    data = simulated_answers(300, 20, seed=10, weights=distinct_classes)
    fit = run_analysis("scale-adjusted-logit", data, **EXAMPLE_ROLES, classes=(3,)).fit
    # Nobody's scale differs, so two more parameters gain little.
    assert 0 <= fit.solutions[0].highest - fit.nested[0].log_likelihood < 5
