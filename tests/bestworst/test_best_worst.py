from itertools import permutations

import numpy as np
import pytest
from scipy import special

from preflab import catalog
from preflab.bestworst.example import ITEMS, ROLES, simulated_best_worst
from preflab.core.analysis import Inputs
from preflab.core.problem import InputError
from tests.bestworst.surveys import IDS, LEVELS, best_worst, case_three, case_two, dataset, objects
from tests.support import answer_key, column, run_analysis, shared_table, viewed, warnings_of

MODELS = ["sequential", "marginal", "maxdiff"]


def from_key(case, **settings):
    key = answer_key("choice", case)
    roles = ROLES | {
        "best": "chosen",
        "reference": {"item": "washfree" if "rice" in case else "biasmedia"},
    }
    return key, run_analysis("best-worst", shared_table("choice", key["data"]), **roles | settings)


def by_term(result, key, group=None):
    rows = [r for r in result.table("estimates").records() if group in (None, r["group"])]
    return {row["term"].removeprefix("item_"): row[key] for row in rows}


@pytest.mark.parametrize("case", ["bws_rice_counts", "bws_issues_counts"])
def test_counts_key(case):
    key, run = from_key(case)
    found = {row["item"]: row for row in run.result().table("scores").records()}
    for item, expected in key["values"].items():
        assert {name: found[item][name] for name in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "case", [*(f"bws_rice_{m}" for m in MODELS), "bws_issues_maxdiff", "bws_issues_sequential"]
)
def test_logit_key(case):
    model = case.split("_")[2]
    key, run = from_key(case, model=model, standard_errors="clustered")
    values, result = key["values"], run.result()
    fit = result.table("fit").records()[0]
    for name in ("log_likelihood", "null_log_likelihood", "aic", "mcfadden_r2"):
        assert fit[name] == pytest.approx(values[name], abs=0.001)
    assert fit["bic"] == pytest.approx(values["bic_n_respondents"], abs=0.002)
    assert run.fit.sample.tasks == values["n_choice_sets"]
    assert by_term(result, "estimate") == pytest.approx(values["estimates"], abs=1e-4)
    assert by_term(result, "se") == pytest.approx(values["clustered_standard_errors"], rel=0.005)
    plain = from_key(case, model=model, standard_errors="hessian")[1].result()
    assert by_term(plain, "se") == pytest.approx(values["standard_errors"], rel=0.005)
    shares = {row["item"]: row["share"] for row in result.table("preference_shares").records()}
    assert shares == pytest.approx(values["share_of_preference"], abs=1e-5)


@pytest.mark.parametrize("case", ["bws_rice_lc2", "bws_issues_lc3"])
def test_classes_key(case):
    key, run = from_key(case, model="maxdiff", classes=[int(case[-1])], standard_errors="hessian")
    result, values = run.result(), key["values"]
    assert column(result, "fit", "log_likelihood") == pytest.approx(
        [values["log_likelihood"]], abs=0.01
    )
    for q, expected in enumerate(values["classes"]):
        group = f"Class {q + 1}"
        assert column(result, "shares", "share")[q] == pytest.approx(expected["share"], abs=0.002)
        assert by_term(result, "estimate", group) == pytest.approx(expected["estimates"], abs=0.002)
        assert by_term(result, "se", group) == pytest.approx(expected["standard_errors"], rel=0.02)


@pytest.mark.parametrize("model", MODELS)
def test_unequal_tasks_and_half_answers_match_longhand(model):
    frame, random = objects(), np.random.default_rng(1)
    frame = frame[(frame.best + frame.worst > 0) | (random.random(len(frame)) < 0.6)].copy()
    frame.loc[frame.task == 0, "best"] = frame.loc[frame.task == 1, "worst"] = 0
    result = best_worst(frame.sample(frac=1, random_state=0), model=model).result()
    weights, total = np.array([0, *column(result, "estimates", "estimate")]), 0
    for _, task in frame.groupby(["respondent", "task"]):
        u, best, worst = weights[task.item], task.best.to_numpy() == 1, task.worst.to_numpy() == 1
        if model == "maxdiff" and best.any() and worst.any():
            total += (
                u @ best - u @ worst - special.logsumexp([a - b for a, b in permutations(u, 2)])
            )
            continue
        offered = ~best if model == "sequential" else np.ones(len(u), bool)
        total += special.log_softmax(u) @ best + special.log_softmax(-u[offered]) @ worst[offered]
    assert column(result, "fit", "log_likelihood") == pytest.approx([total])


def test_profiles_in_pairs_are_the_conditional_logit():
    frame = case_three(80, "sequential", 0)
    frame, settings = (
        frame[frame.best + frame.worst > 0],
        {"numeric": ["cost"], "categorical": ["route"]},
    )
    frame = frame.assign(best=np.where(frame.task % 3, frame.best, frame.worst))
    frame = frame.assign(worst=1 - frame.best)
    choices = {"respondent": "respondent", "task": "task", "chosen": "best"}
    plain = run_analysis("conditional-logit", dataset(frame), **choices, **settings).result()
    result = best_worst(frame, **settings).result()
    for table, key in (("estimates", "estimate"), ("estimates", "se"), ("fit", "log_likelihood")):
        assert column(result, table, key) == pytest.approx(column(plain, table, key))
    counts = frame.groupby("route").best.sum().tolist()
    assert column(result, "scores", "best")[3:] == counts


def test_case_two_is_case_one_on_the_levels_and_recovers_the_impacts():
    frame = case_two(1500, "maxdiff", 0)
    result = best_worst(
        frame, attribute="attribute", model="maxdiff", reference={"item": "1"}
    ).result()
    items = frame.assign(item=frame.attribute * 3 + frame.item)
    flat = best_worst(items, model="maxdiff", worst_scale="estimated").result()
    assert column(result, "fit", "log_likelihood") == pytest.approx(
        column(flat, "fit", "log_likelihood")
    )
    impacts = LEVELS.mean(axis=1) - LEVELS.mean()
    assert column(result, "impact", "estimate") == pytest.approx(impacts, abs=0.04)
    scales = (LEVELS - LEVELS.mean(axis=1, keepdims=True)).ravel()
    assert column(result, "level_values", "estimate") == pytest.approx(scales, abs=0.08)


def test_random_weights_do_not_depend_on_the_reference():
    frame = objects(200, spread=1.0, weights=(0, 1, -1, 0.5))
    runs = [best_worst(frame, random={"item": "normal"}, reference={"item": r}) for r in "02"]
    first, second = (run.result() for run in runs)
    assert column(first, "variation", "sd") == pytest.approx([np.sqrt(2)] * 3, abs=0.3)
    for table, key, margin in (
        ("fit", "log_likelihood", 0.3),
        ("preference_shares", "share", 0.01),
    ):
        assert column(first, table, key) == pytest.approx(column(second, table, key), abs=margin)
    np.testing.assert_allclose(*(run.fit.person_values().values_nv for run in runs), atol=0.05)


def test_hold_outs_stay_out_of_scores_and_give_the_hit_rate():
    frame = objects().assign(task_role=lambda f: np.where(f.task == 7, "hold-out", "main"))
    result, without = best_worst(frame).result(), best_worst(frame[frame.task < 7]).result()
    for table, key in (("estimates", "estimate"), ("scores", "shown")):
        assert column(result, table, key) == pytest.approx(column(without, table, key))
    held = frame[frame.task == 7]
    utility = np.array([0, *column(result, "estimates", "estimate")])[held.item].reshape(-1, 4)
    best, worst = (
        held[name].to_numpy().reshape(-1, 4).argmax(axis=1) for name in ("best", "worst")
    )
    hits = np.mean([utility.argmax(axis=1) == best, utility.argmin(axis=1) == worst])
    assert column(result, "fit", "holdout_hit_rate") == pytest.approx([hits])


def test_one_column_may_hold_both_marks_and_only_like_models_are_ranked():
    frame = objects()
    both = frame.assign(best=frame.best - frame.worst).drop(columns="worst").iloc[::-1]
    digests = [best_worst(frame, model=model).fit.sample_digest() for model in MODELS]
    assert best_worst(both, worst="").fit.sample_digest() == digests[0] == digests[2] != digests[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"best": 1}, "more than one option marked as best"),
        ({"worst": lambda f: f.best}, "both best and worst"),
        ({"worst": 0}, "Nothing is marked as worst"),
        ({"best": lambda f: f.item}, "only 1 and 0"),
        ({"item": lambda f: f.item // 2}, "same item on two rows"),
        ({"item": lambda f: f.item.where(f.index > 0)}, "does not say what was shown"),
        ({"item": lambda f: f.item + 10 * (f.task % 2)}, "cannot be told apart"),
    ],
)
def test_bad_data_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        best_worst(objects().assign(**change))


def test_a_repeated_item_is_named_and_each_row_of_the_file_is_listed_once():
    frame = objects()
    frame["item"] = [f"item {item}" for item in frame["item"]]
    frame.loc[:1, "item"] = "filler"
    data = dataset(frame)
    task_r = frame.groupby(["respondent", "task"], sort=False).ngroup().to_numpy()
    data = data.replace(rows=(task_r + 2).astype(data.rows.dtype))
    analysis, inputs = catalog.analysis("best-worst"), Inputs(data=data)
    spec = analysis.guess(Inputs(data=dataset(objects())))
    with pytest.raises(InputError, match="two rows: 'filler'") as refusal:
        analysis.check(inputs, spec)
    assert refusal.value.problems[0].rows == (2,)


def test_an_item_that_is_always_best_has_no_finite_weight():
    result = best_worst(objects(weights=(0, 0.5, 50, 1, -1))).result()
    assert result.verdict.level == "unsound"
    assert "Perfect prediction" in warnings_of(result)


def test_roles_are_guessed_for_each_case():
    guess = catalog.analysis("best-worst").guess
    tables = [objects(), case_two(20, "maxdiff", 0), case_three(20, "maxdiff", 0)]
    specs = [guess(Inputs(data=dataset(frame))) for frame in tables]
    assert [spec.case for spec in specs] == ["objects", "levels", "profiles"]
    assert not any(spec.missing_roles() for spec in specs)


def test_scores_can_be_clustered_and_classes_profiled():
    data = simulated_best_worst()
    run = run_analysis("best-worst", data, **ROLES, classes=[3], starts=10)
    inputs = {"data": data, "coefficients": run.fit}
    clusters = run_analysis("k-means", inputs, respondent="respondent", clusters=[3])
    assert column(clusters.result(), "centres", "variable") == list(ITEMS)
    both = run_analysis("compare-segmentations", {"first": run.fit, "second": clusters.fit})
    assert column(both.result(), "agreement", "adjusted_rand")[0] > 0.85
    inputs = {"data": data, "classes": run.fit}
    profiles = run_analysis(
        "class-profiles", inputs, respondent="respondent", categorical=["low_income"]
    )
    assert column(profiles.result(), "tests", "p")[0] < 0.001
    assert (
        viewed(run, person_scores="standardised").table("person_scores").identifier == "respondent"
    )


@pytest.mark.parametrize("analysis", ["best-worst", "best-worst-classes"])
def test_most_of_the_sample_lost_is_never_green(analysis):
    frame = objects(150)
    frame.loc[frame.respondent >= 60, ["best", "worst"]] = 0
    result = run_analysis(analysis, dataset(frame), **IDS, item="item", classes=[1]).result()
    assert result.verdict.level == "caution"
    assert "90 respondents" in warnings_of(result)
