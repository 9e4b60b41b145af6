"""Models without an answer key: simulated truth, and the simpler models that they contain."""

import numpy as np
import pytest
from scipy import special

from preflab.choice import example
from preflab.choice.example import EXAMPLE_ROLES, TRUE_LOADINGS, TRUE_WEIGHTS, simulated_answers
from preflab.core.dataset import Column
from preflab.study.run import Run
from tests.support import cached_example, column, run_analysis, warnings_of

TERMS = ["hba1c_fall", "cost", "nausea_Mild", "nausea_Severe"]
TERMS += ["taken_as_Weekly injection", "taken_as_Daily injection", "neither"]
RANDOM = [k for k in range(7) if example.TRUE_SDS[k]]
TWO_LOADINGS = np.array([[0.9, 0, -0.3, -0.6, 0.1, 0.2, -1.2], [0, 0.015, 0, 0.3, 0.6, 0.9, -0.5]])


def named(group, values, prefix=""):
    return {(group, prefix + term): value for term, value in zip(TERMS, values, strict=True)}


def two_factors(random, age_n, _insulin_n):
    return TRUE_WEIGHTS[1] + random.normal(size=(len(age_n), 2)) @ TWO_LOADINGS


# The weights, the analysis, its settings, and the truth by group and term.
CASES = {
    "mixed": (
        example.continuous_weights,
        "mixed-logit",
        {
            "random": dict.fromkeys(["hba1c_fall", "taken_as", "neither"], "normal")
            | {"cost": "lognormal"}
        },
        named("", example.TRUE_MEANS)
        | {("", f"sd.{TERMS[k]}"): example.TRUE_SDS[k] for k in RANDOM},
    ),
    "scale covariates": (
        example.scaled_weights,
        "scale-adjusted-logit",
        {"classes": [2], "scale_covariates": ["age"], "starts": 6},
        named("Class 1", 2 * TRUE_WEIGHTS[0])
        | named("Class 2", 2 * TRUE_WEIGHTS[1])
        | {
            ("Scale class 2", "log_scale"): np.log(example.TRUE_SCALE),
            ("Scale class 2 membership", "constant"): -0.4 - 0.06 * 58,
            ("Scale class 2 membership", "age"): 0.06,
        },
    ),
    "one factor": (
        example.two_varied_classes,
        "random-effects-logit",
        {"classes": [2], "covariates": ["uses_insulin"], "starts": 6},
        named("Class 1", TRUE_WEIGHTS[0])
        | named("Class 2", TRUE_WEIGHTS[1])
        | named("Class 1", TRUE_LOADINGS[0], "factor1.")
        | named("Class 2", TRUE_LOADINGS[1], "factor1.")
        | {("Class 2 membership", "constant"): -0.1, ("Class 2 membership", "uses_insulin"): -0.9},
    ),
    "two factors": (
        two_factors,
        "random-effects-logit",
        {"classes": [1], "random_form": "two-factor", "starts": 3},
        named("Class 1", TRUE_WEIGHTS[1])
        | named("Class 1", TWO_LOADINGS[0], "factor1.")
        | dict(list(named("Class 1", TWO_LOADINGS[1], "factor2.").items())[1:]),
    ),
}


def errors_in_se(case, people, seed):
    weights, key, settings, truth = CASES[case]
    data = simulated_answers(people, seed=seed, weights=weights)
    rows = (
        run_analysis(key, data, **EXAMPLE_ROLES, **settings).result().table("estimates").records()
    )
    found = {(row["group"], row["term"]): row for row in rows}
    expected = np.array(list(truth.values()))
    estimates, se = (
        np.array([found[name][k] for name in truth], float) for k in ("estimate", "se")
    )
    # A factor's sign is arbitrary.
    factors = np.array([group + term[:7] * term.startswith("factor") for group, term in truth])
    for factor in {name for name in factors if "factor" in name}:
        own = factors == factor
        estimates[own] *= np.sign(estimates[own] @ expected[own])
    return (estimates - expected) / se


@pytest.mark.parametrize("case", CASES)
def test_recovers_simulated_parameters(case):
    z_p = errors_in_se(case, 600, seed=1)
    assert np.abs(z_p).max() < 3.5
    assert 0.4 < np.sqrt((z_p**2).mean()) < 1.6


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_intervals_cover_the_truth(case, record_property):
    covered_sp = np.abs([errors_in_se(case, 600, seed) for seed in range(100, 140)]) < 1.96
    record_property("coverage", float(covered_sp.mean()))
    assert 0.92 < covered_sp.mean() < 0.975
    assert covered_sp.mean(axis=0).min() >= 0.8


def test_the_plain_model_asks_for_more_classes_than_there_are():
    result = cached_example("random-effects-logit").all(Run)[-1].result()
    assert np.argmin(column(result, "nested", "bic")) + 1 == 2
    assert np.argmin(column(result, "nested", "plain_bic")) + 1 > 2
    assert "without them it is lowest with 3 classes" in result.verdict.text


def test_nothing_varying_is_the_plain_model():
    data = simulated_answers(100)
    plain = run_analysis("conditional-logit", data, **EXAMPLE_ROLES).result()
    for key, settings in (
        ("mixed-logit", {"random": {"cost": "fixed"}}),
        ("scale-adjusted-logit", {"classes": [1], "scale_classes": [1]}),
    ):
        result = run_analysis(key, data, **EXAMPLE_ROLES, **settings).result()
        for name in ("estimate", "se"):
            assert column(result, "estimates", name) == column(plain, "estimates", name)


def test_one_class_with_random_effects_is_the_mixed_logit():
    data = simulated_answers(150, weights=example.continuous_weights)
    settings = EXAMPLE_ROLES | {"random": ["neither"], "standard_errors": "hessian"}
    mixed = run_analysis("mixed-logit", data, **settings).result()
    factor = run_analysis("random-effects-logit", data, **settings, classes=[1]).result()
    for name in ("estimate", "se"):
        expected = column(mixed, "estimates", name)
        assert column(factor, "estimates", name) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("key", ["mixed-logit", "random-effects-logit", "scale-adjusted-logit"])
def test_alike_people_give_back_the_conditional_logit(key):
    data = simulated_answers(300, weights=lambda _, age_n, __: TRUE_WEIGHTS[[1] * len(age_n)])
    settings = {} if key == "mixed-logit" else {"classes": [1], "starts": 5}
    result = run_analysis(key, data, **EXAMPLE_ROLES, **settings).result()
    (row,) = result.table("nested").records()
    gain = 2 * (row["log_likelihood"] - row["plain_log_likelihood"])
    assert -0.2 < gain < special.chdtri(row["parameters"] - row["plain_parameters"], 0.01)
    assert "prefers the model without" in result.verdict.text or "scale" in warnings_of(result)


def subgroup_tests(data):
    run = run_analysis("subgroup-logit", data, **EXAMPLE_ROLES, subgroup="uses_insulin")
    return run.result(), run.fit.tests


def test_subgroups_equal_separate_fits_and_find_a_scale_factor():
    data = simulated_answers(
        weights=lambda _, __, insulin_n: np.where(insulin_n, 0.5, 1)[:, None] * TRUE_WEIGHTS[1]
    )
    result, (every, mixing, scale) = subgroup_tests(data)
    insulin_r = data.numbers("uses_insulin") == 1
    *own, pooled = (
        run_analysis("conditional-logit", part, **EXAMPLE_ROLES).result()
        for part in (data.take(~insulin_r), data.take(insulin_r), data)
    )
    for name in ("estimate", "se"):
        expected = [value for part in own for value in column(part, "estimates", name)]
        assert column(result, "estimates", name) == pytest.approx(expected, rel=1e-5)
    first, second, both = (column(part, "fit", "log_likelihood")[0] for part in (*own, pooled))
    assert every.statistic == pytest.approx(2 * (first + second - both))
    assert (every.df, mixing.df, scale.df) == (7, 6, 1)
    assert mixing.adjusted_p > 0.05 > 1e-6 > scale.adjusted_p
    row = result.table("subgroups").records()[1]
    assert row["low"] < 0.5 < row["high"]
    # The middle model is the pooled one, once the second group's columns are rescaled.
    factor_r = np.where(insulin_r, row["scale"], 1)
    columns = {
        "hba1c_fall": None,
        "cost": None,
        "neither": None,
        "nausea": (1, 2),
        "taken_as": (1, 2),
    }
    names = []
    for name, levels in columns.items():
        cells_r = np.nan_to_num(data.column(name).cells)
        for values_r in [cells_r == level for level in levels] if levels else [cells_r]:
            names.append(f"x{len(names)}")
            data = data.with_column(Column.of(names[-1], values_r * factor_r))
    roles = {role: role for role in ("respondent", "task", "chosen")}
    rescaled = run_analysis("conditional-logit", data, **roles, numeric=names).result()
    expected = column(rescaled, "fit", "log_likelihood")[0]
    assert column(result, "fit", "log_likelihood")[1] == pytest.approx(expected)


@pytest.mark.slow
def test_corrected_subgroup_tests_keep_their_level_when_people_differ(record_property):
    tests = [
        subgroup_tests(simulated_answers(seed=seed, weights=example.individual_weights))[1]
        for seed in range(400)
    ]
    plain, adjusted = (
        np.mean([[getattr(test, p) < 0.05 for test in three] for three in tests], axis=0)
        for p in ("p", "adjusted_p")
    )
    record_property("rejections", (plain.tolist(), adjusted.tolist()))
    assert plain[0] > 0.15
    assert ((adjusted > 0.02) & (adjusted < 0.085)).all()
