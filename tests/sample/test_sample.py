import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.numerics import group_tests
from preflab.sample.example import simulated_patients, simulated_survey
from preflab.sample.quality.spec import guess
from preflab.study.run import execute
from tests.support import column, run_analysis, shared_table, viewed, warnings_of


def test_group_tests_agree_with_scipy_and_statsmodels():
    random = np.random.default_rng(1)
    groups = [random.normal(m, s, n).round() for m, s, n in ((0, 2, 30), (1, 4, 12), (2, 1, 20))]
    for ours, theirs in (
        (group_tests.welch(groups[:2]), stats.ttest_ind(*groups[:2], equal_var=False)),
        (group_tests.welch(groups), anova_oneway(groups, use_var="unequal")),
        (group_tests.kruskal_wallis(groups), stats.kruskal(*groups)),
    ):
        assert (ours.statistic, ours.p) == pytest.approx((theirs.statistic, theirs.pvalue))
    large, small = np.array([[20, 30], [25, 15], [9, 12]]), np.array([[7, 1], [2, 5]])
    assert group_tests.association(large, 1).p == pytest.approx(stats.chi2_contingency(large)[1])
    assert group_tests.association(small, 1).p == pytest.approx(stats.fisher_exact(small)[1])
    sparse = np.array([[5, 1], [2, 4], [0, 3]])
    margins = stats.random_table(sparse.sum(axis=1), sparse.sum(axis=0))
    tables = [[[a, 6 - a], [b, 6 - b], [7 - a - b, a + b - 4]] for a in range(7) for b in range(7)]
    chances = np.array([margins.pmf(table) for table in tables if np.min(table) >= 0])
    exact = chances[chances <= margins.pmf(sparse) * (1 + 1e-9)].sum()
    assert group_tests.association(sparse, 1).p == pytest.approx(exact, abs=0.005)
    binary = 0.3 / np.sqrt((0.2 * 0.8 + 0.25) / 2)
    assert group_tests.standardised_shares(np.array([[8, 5], [2, 5]])) == pytest.approx(binary)


def test_each_person_counts_once():
    wide = simulated_patients()
    long = wide.take(np.random.default_rng(1).permutation(np.r_[0:320, 0:320, 0:50]))
    roles = {"numeric": ["age"], "categorical": ["education"], "group": "clinic"}
    first, second = (
        run_analysis("sample-characteristics", data, respondent="patient", **roles).result()
        for data in (wide, long)
    )
    assert first.table("characteristics").records() == second.table("characteristics").records()
    age = wide.numbers("age")
    assert (
        column(first, "characteristics", "overall")[0]
        == f"{age.mean():.1f} ({age.std(ddof=1):.1f})"
    )
    assert sum(column(first, "counts", "share")[:3]) == pytest.approx(1)
    assert column(first, "characteristics", "level")[-1] == "Missing"
    with pytest.raises(InputError, match="several times"):
        run_analysis("sample-characteristics", long, **roles)


def test_degenerate_columns_are_described_without_tests():
    nothing = [np.nan] * 4
    data = Dataset.of(
        {"a": [1e9] * 4, "b": nothing, "c": ["x"] * 4, "d": nothing, "g": ["u", "u", "v", ""]}
    )
    roles = {"numeric": ["a", "b"], "categorical": ["c", "d"], "group": "g"}
    result = viewed(run_analysis("sample-characteristics", data, **roles), amounts="both")
    assert set(column(result, "characteristics", "p")) == {"", "–"}
    assert "1 person has no 'g'" in result.notes[0].text


def quality(data, **changes):
    inputs = Inputs(data=data)
    return execute("response-quality", inputs, guess(inputs).replace(**changes))


def by_check(run, key):
    result = run.result()
    return dict(zip(column(result, "checks", "check"), column(result, "checks", key), strict=True))


def test_flags_match_a_longhand_count():
    data = simulated_survey()
    pick = data.numbers("chosen").reshape(300, 12, 3).argmax(axis=2)
    cost = data.numbers("cost").reshape(300, 12, 3)[:, :, :2]
    cheapest = [
        sum(p < 2 for p in picks) >= 4
        and all(p == 2 or c[p] == min(c) for p, c in zip(picks, costs, strict=True))
        for picks, costs in zip(pick, cost, strict=True)
    ]
    times = np.median(data.numbers("seconds").reshape(300, 36), axis=1)
    expected = {
        "repeat": np.array([1, 0, 2])[pick[:, 11]] != pick[:, 2],
        "dominance": pick[:, 10] == 0,
        "position": (pick == 0).all(axis=1) | (pick == 1).all(axis=1),
        "opt_out": (pick == 2).all(axis=1),
        "always_cost": cheapest,
        "speeding": times < 0.33 * np.median(times),
    }
    shuffled = data.take(np.random.default_rng(2).permutation(data.size))
    found = {check.key: check.failed_n for check in quality(shuffled).fit.checks}
    for key, failed in expected.items():
        np.testing.assert_array_equal(found[key], failed, key)
    assert (found["opt_out"].sum(), found["position"].sum()) == (6, 6)


@pytest.mark.parametrize("kind", ["numeric", "categorical"])
def test_best_levels_allow_for_the_other_attributes(kind):
    random, row = np.random.default_rng(1), np.arange(8000)
    relief = random.integers(3, size=8000)
    cost = np.where(random.random(8000) < 0.7, relief, random.integers(3, size=8000))
    utility = (2 * relief - 0.8 * cost + random.gumbel(size=8000)).reshape(-1, 2)
    chosen = np.eye(2)[utility.argmax(axis=1)].ravel()
    assert cost[chosen == 1].mean() > cost.mean()
    data = Dataset.of({"id": row // 20, "task": row // 2, "chosen": chosen, "relief": relief})
    data = data.with_column(Column.of("cost", (cost + 2) * 1e7, kind=kind))
    titles = by_check(quality(data), "title")
    assert titles["always_cost"].endswith("(lowest)" if kind == "numeric" else "(20000000)")
    assert titles["always_relief"].endswith("(highest)")


def test_random_answers_fail_as_often_as_the_stated_chance():
    data = simulated_survey(6000)
    data = data.take(np.isin(data.numbers("task"), (1, 3, 11, 12)))
    picks = np.random.default_rng(3).integers(3, size=data.size // 3)
    data = data.with_column(Column.of("chosen", np.eye(3)[picks].ravel()))
    best = {"relief": "high", "risk": "low", "cost": "low"}
    run = quality(data, least_tasks=2, best=best, seconds="")
    failed, expected = by_check(run, "failed"), by_check(run, "expected")
    assert len(failed) == 7
    for key in failed:
        assert abs(failed[key] - expected[key]) < 3.5 * np.sqrt(expected[key]), key
    assert "joined to the right tasks" in warnings_of(run.result())


def test_unmarked_repeats_and_opt_outs_are_recognised():
    marked = by_check(quality(simulated_survey()), "failed")
    data = simulated_survey()
    bare = by_check(quality(data.take(data.numbers("task") > 0), repeats="", opt_out=""), "failed")
    assert bare["opt_out"] == marked["opt_out"]
    assert bare["repeat"] >= marked["repeat"] > 0


def test_flags_follow_the_users_choice_of_checks():
    run = quality(simulated_survey())
    only = {f"flag {kind}": "no" for kind in ("repeat", "dominance", "position", "speeding")}
    assert sum(column(viewed(run, **only), "people", "flagged")) == 6


@pytest.mark.parametrize("name", ["kenya_delivery", "nutrition", "bws_rice", "electricity"])
def test_real_surveys_are_checked_with_guessed_roles(name):
    run = quality(shared_table("choice", "data", f"{name}.csv"))
    assert by_check(run, "tested")["position"] > 80
