"""The eighteen reference cases, read from the reported tables wherever those hold the value."""

import numpy as np
import pytest
from pytest import approx

from preflab.rasch.fit_statistics.classical import correlations
from preflab.rasch.fit_statistics.residuals import Residuals
from preflab.rasch.report.dimensions import residual_pairs
from tests.rasch.cases import FOUR, by_item, fitted, key, reference
from tests.support import column, run_analysis, warnings_of

PSI = ("wle_all_persons", "wle_without_extremes", "ml_without_extremes")


def check_calibration(run, values, tolerance):
    result = run.result()
    (fit,), items = result.table("fit").records(), by_item(result, "items")
    assert fit["log_likelihood"] == approx(values["conditional_log_likelihood"], abs=0.001)
    assert fit["converged"] is True
    if "persons" in values:
        # The keys count someone with no answers among the extreme.
        blank = values["persons"] - fit["persons"]
        assert blank == (run.fit.current.persons.top == 0).sum()
        assert fit["extreme_persons"] + blank == values["extreme_persons"]
        assert fit["parameters"] == values["free_parameters"]
        shares = column(result, "classical", "missing")  # among those who answered any item
        missing = sum(shares) * fit["persons"] + blank * len(shares)
        assert round(missing) == values["missing_answers"]
    thresholds = result.table("thresholds").records()
    for name, expected in values["items"].items():
        own = [row for row in thresholds if row["item"] == name]
        assert [row["step"] for row in own] == list(range(1, len(own) + 1))
        found = items[name] | {
            "thresholds": [row["estimate"] for row in own],
            "threshold_se": [row["se"] for row in own],
        }
        for what, value in expected.items():
            assert found[what] == approx(value, abs=tolerance[what]), (name, what)
    if "disordered_items" in values:
        assert {n for n, row in items.items() if row["disordered"]} == {*values["disordered_items"]}
    if "psi" in values:
        expected = [values["psi"][version] for version in PSI]
        assert column(result, "reliability", "value")[:3] == approx(expected, abs=tolerance["psi"])
    return result


def check_score_table(result, rows):
    for found, expected in zip(result.table("score_table").records(), rows, strict=True):
        for what, value in expected.items():
            assert found[what] == (None if value is None else approx(value, abs=0.002))


@pytest.mark.parametrize(
    ("case", "data", "settings"),
    [
        ("desc2-partial-credit", "desc2", {}),
        ("anxiety-partial-credit", "promis_anxiety", {}),
        ("arthritis-missing-answers", "nhanes_arthritis", {}),
        ("arthritis-four-items", "nhanes_arthritis", {"items": FOUR}),
        ("simulated-600x20", "simulated_600x20", {}),
        ("simulated-5000x40-missing", "simulated_5000x40_missing", {}),
    ],
)
def test_partial_credit(case, data, settings):
    check_calibration(fitted(data, **settings), *key(case))


@pytest.mark.parametrize("model", ["dichotomous", "partial-credit", "rating-scale"])
def test_dichotomous(model):
    values, tolerance = key("amts-dichotomous")
    result = check_calibration(fitted("amts", model=model), values, tolerance)
    check_score_table(result, values["score_table"])


def test_rating_scale():
    values, tolerance = key("desc2-rating-scale")
    result = check_calibration(fitted("desc2", model="rating-scale"), values, tolerance)
    assert column(result, "rating_steps", "estimate") == approx(values["steps"], abs=0.001)
    assert column(result, "rating_steps", "se") == approx(values["step_se"], abs=0.001)
    test, expected = result.table("tests").records()[-1], values["against_partial_credit"]
    assert (test["statistic"], test["df"]) == (approx(expected["lr"], abs=0.005), expected["df"])
    assert test["p"] == approx(expected["p"], rel=0.01, abs=0)


def test_unused_category():
    values, tolerance = key("desc2-unused-category")
    data, items = reference("desc2")
    codes, groups = data.categories("group")
    run = run_analysis("rasch", data.take(codes == groups.index("cardiology")), items=items)
    result = check_calibration(run, values["rescored"], tolerance)
    counts = np.reshape(column(result, "levels", "count"), (10, 5))
    assert counts.tolist() == list(values["category_counts"].values())
    assert "DESC_2_5 (3 + 4), DESC_2_6 (3 + 4) and DESC_2_10 (2 + 3)" in warnings_of(result)


def test_merged_levels():
    values, tolerance = key("desc2-merged-levels")
    data, items = reference("desc2")
    merges = [("DESC_2_5", 1, 2), ("DESC_2_10", 1, 2), ("DESC_2_10", 3, 4)]
    steps = [{"action": "merge", "item": item, "levels": levels} for item, *levels in merges]
    for stage, taken in (("before", 0), ("first_merge", 2), ("after", 3)):
        run = run_analysis("rasch", data, items=items, steps=steps[:taken])
        check_calibration(run, values[stage], tolerance)


def test_person_estimates():
    values, _ = key("desc2-person-estimates")
    result = fitted("desc2").result()
    check_score_table(result, values["score_table"])
    *psi, alpha = column(result, "reliability", "value")
    assert psi == approx([values["psi"][version] for version in PSI], abs=0.001)
    assert alpha == approx(values["cronbach_alpha"], abs=1e-5)


def test_item_fit():
    values, _ = key("desc2-item-fit")
    result = fitted("desc2").result()
    assert column(result, "sample", "respondents")[-1] == values["non_extreme_persons"]
    for name, expected in values["items"].items():
        found = by_item(result, "conditional_fit")[name] | by_item(result, "mean_squares")[name]
        for what, value in expected.items():
            limit = 0.02 if what.endswith("_t") else 0.002 if what.endswith("fit") else 0.001
            assert found[what] == approx(value, abs=limit), (name, what)


def test_class_interval_fit():
    values, _ = key("desc2-class-interval-fit")
    result = fitted("desc2").result()
    sizes = [interval["persons"] for interval in values["class_intervals"]]
    assert column(result, "class_intervals", "persons") == sizes
    for name, expected in values["items"].items():
        found = by_item(result, "interval_fit")[name]
        assert found["p"] == approx(expected["p"], rel=0.05)
        for what in expected.keys() - {"p"}:
            assert found[what] == approx(expected[what], abs=0.05 if what == "chi_square" else 0.01)
    (plain, adjusted, *_), total = result.table("tests").records(), values["total"]
    assert (plain["statistic"], plain["df"]) == (approx(total["chi_square"], abs=0.2), total["df"])
    assert plain["p"] == approx(total["p"], rel=0.05)
    assert adjusted["statistic"] == approx(total["chi_square_adjusted_to_500"], abs=0.2)
    for found, of in zip(result.table("fit_residuals").records(), ("item", "person"), strict=True):
        expected = values[f"{of}_fit_residual"]
        assert (found["mean"], found["sd"]) == approx((expected["mean"], expected["sd"]), abs=0.01)


def test_andersen():
    values, _ = key("andersen-lr")
    data, items = reference("amts")
    complete = data.take(~data.column("amts_time").missing)
    amts = run_analysis("rasch", complete, items=items, groups=["sex"], score_cut=6).fit.tests
    desc2 = fitted("desc2", groups=("gender",)).fit.tests
    for test, case in zip(
        (desc2[1], *amts), ("desc2_by_gender", "amts_by_score_up_to_6", "amts_by_sex"), strict=True
    ):
        expected = values[case]
        assert sorted(test.sizes.values()) == sorted(expected["group_sizes"].values())
        *groups, pooled = test.log_likelihoods
        assert sorted(groups) == approx(
            sorted(expected["group_log_likelihoods"].values()), abs=1e-3
        )
        assert pooled == approx(expected["pooled_log_likelihood"], abs=0.001)
        assert (test.statistic, test.df) == (approx(expected["lr"], abs=0.005), expected["df"])
        assert test.p == approx(expected["p"], rel=0.01)
    lacking = values["desc2_by_median_score"]["items_lacking_a_category_in_the_low_group"]
    note = fitted("desc2").result().table("tests").note
    assert "full test cannot be run" in note
    assert all(f"'{item}'" in note for item in lacking)
    assert list(desc2[0].sizes) == ["up to 6", "over 6"]


@pytest.mark.parametrize(
    ("case", "data", "groups", "slack", "absolute", "relative"),
    [
        ("desc2-dif-anova", "desc2", ("gender", "agegroup", "group"), 0, 0.01, 0.002),
        (
            "arthritis-dif-anova",
            "nhanes_arthritis",
            ("sex", "age_group", "duration_group"),
            3,
            0.05,
            0.02,
        ),
    ],
)
def test_dif(case, data, groups, slack, absolute, relative):
    values, _ = key(case)
    run = fitted(data, groups=groups, class_intervals=5)
    result = run.result()
    sizes = [interval["persons"] for interval in values["class_intervals"]]
    assert column(result, "class_intervals", "persons") == approx(sizes, abs=slack)
    for test in run.fit.current.groups:
        expected, table = values[test.name], by_item(result, f"dif_{test.name}")
        assert test.persons == expected["persons"]
        flagged = [name for name, row in table.items() if row["uniform_p"] < 0.05 / len(table)]
        assert flagged == expected["uniform_p_below_0.05_over_items"]
        for name, statistics in expected["items"].items():
            for what, value in statistics.items():
                if what.endswith("_f"):
                    assert table[name][what] == approx(value, abs=absolute, rel=relative)
                elif what.endswith("_df"):
                    assert table[name][what] == value
                elif value > 1e-6 and not slack:
                    assert table[name][what] == approx(value, rel=0.05)
    if "residual_correlations" in values:
        check_pairs(run, values["residual_correlations"])


def check_pairs(run, expected):
    mean, pairs = residual_pairs(run.fit)
    assert mean == approx(expected["mean_off_diagonal"], abs=0.001)
    assert sum(p.r > mean + 0.2 for p in pairs) == expected["pairs_more_than_0.2_above_mean"]
    for own, pair in zip(
        sorted(pairs, key=lambda p: -p.r), expected["largest_pairs"], strict=False
    ):
        assert (own.first, own.second) == (pair["a"], pair["b"])
        assert own.r == approx(pair["r"], abs=0.001)


def test_residual_correlations():
    values, _ = key("desc2-residual-correlations")
    run = fitted("desc2")
    result, current = run.result(), run.fit.current
    check_pairs(run, values["wle"])
    matrix = [column(result, "residual_correlations", f"r_{i + 1}") for i in range(10)]
    np.testing.assert_allclose(matrix, values["wle"]["matrix"], atol=0.001)
    eigenvalues = column(result, "residual_components", "eigenvalue")
    assert eigenvalues == approx(values["wle"]["eigenvalues"], abs=0.002)
    data, items = reference("desc2")
    inner = current.persons.inner
    x = np.column_stack([data.numbers(item) for item in items]).astype(int)[inner]
    at_ml = Residuals.at(current.model.thresholds_ik, current.persons.ml[inner], x)
    np.testing.assert_allclose(correlations(at_ml.z), values["ml"]["matrix"], atol=0.001)


@pytest.mark.parametrize(
    ("case", "data", "items"),
    [
        ("arthritis", "nhanes_arthritis", FOUR),
        ("desc2", "desc2", ("DESC_2_2", "DESC_2_3", "DESC_2_6", "DESC_2_9")),
    ],
)
def test_health_states(case, data, items):
    values = key("health-states-kmeans")[0][case]
    run = run_analysis("health-states", reference(data)[0], items=items, resamples=0)
    result = run.result()
    assert run.fit.used_n.sum() == values["persons"]
    for row, solution in zip(result.table("fit").records(), run.fit.solutions, strict=True):
        expected = values[f"k{row['clusters']}"]
        assert row["within_ss"] == approx(expected["within_ss"], abs=0.001)
        assert row["total_ss"] == approx(values["total_ss"], abs=0.001)
        np.testing.assert_allclose(solution.partition.centres_kv, expected["centres"], atol=0.001)
        own = [r for r in result.table("clusters").records() if r["model"] == row["model"]]
        assert [r["persons"] for r in own] == expected["sizes"]
        assert [[int(r[f"mode_{i}"]) for i in items] for r in own] == expected["modal_levels"]
