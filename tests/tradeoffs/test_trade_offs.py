from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from preflab.core.dataset import Dataset
from preflab.dirichlet.example import weights_example
from preflab.tradeoffs.attribute_scales import level_amounts, typed_numbers
from preflab.tradeoffs.marginal_rates import solve
from tests.choice.class_studies import fitted, study
from tests.choice.varying_studies import ROLES, answers, normal_weights
from tests.dirichlet import paper
from tests.dirichlet.paper import in_order
from tests.support import answer_key, column, run_analysis, shared_table, viewed

IDS = {"respondent": "respondent", "task": "task", "chosen": "chosen"}
RISKS = ("None", "2%", "5%", "10%")


def rows_of(result, table="trade_offs"):
    return {row["term"].replace(" ", "_"): row for row in result.table(table).records()}


def cautions(result):
    return " ".join(n.text for n in result.section_notes["Trade-offs"] if n.level == "warning")


@cache
def simulated(cost=-0.02, risks=(0, -0.6, -0.9, -1.9), seed=4):
    random, shape = np.random.default_rng(seed), (400, 10, 2)
    risk, gain, price, rash = random.integers(4, size=(4, *shape))
    utility = np.array(risks)[risk] + 0.4 * gain + cost * 20 * price - 0.5 * rash
    person, task, option = np.indices(shape).reshape(3, -1)
    picked = (utility + random.gumbel(size=shape)).argmax(axis=2)[person, task] == option
    columns = {"respondent": person, "task": task, "chosen": picked, "months": 2 * gain.ravel()}
    columns |= {"stroke_risk": np.array(RISKS)[risk.ravel()], "cost": 20 * price.ravel()}
    data = Dataset.of(columns | {"rash_risk": 10 * rash.ravel()})
    roles = {"numeric": ("months", "cost", "rash_risk"), "categorical": ("stroke_risk",), **IDS}
    return run_analysis("conditional-logit", data, **roles, reference={"stroke_risk": "None"})


@pytest.mark.parametrize("errors", ["hessian", "clustered"])
@pytest.mark.parametrize(
    ("case", "price", "roles"),
    [
        ("electricity", "pf", {"numeric": ("pf", "cl", "loc", "wk", "tod", "seas")}),
        (
            "drug_synthetic",
            "price",
            {
                "numeric": ("side_effects", "price"),
                "categorical": ("brand", "country", "feature"),
                "reference": {"brand": "Artemis", "country": "USA", "feature": "standard"},
            },
        ),
    ],
)
def test_willingness_to_pay_keys(case, price, roles, errors):
    data = shared_table("choice", "data", f"{case}.csv")
    run = run_analysis("conditional-logit", data, **IDS, **roles, standard_errors=errors)
    for coding in ("dummy", "effects"):
        rows = rows_of(viewed(run, yardstick=price, measure="pay", coding=coding))
        for term, key in answer_key("choice", f"mnl_{case}")["values"]["wtp"].items():
            assert rows[term]["estimate"] == approx(key["estimate"], rel=1e-3)
            se = key["standard_error" if errors == "hessian" else "clustered_standard_error"]
            assert rows[term]["se"] == approx(se, rel=5e-3)
            width = rows[term]["simulated_high"] - rows[term]["simulated_low"]
            assert width == approx(3.92 * se, rel=0.1)


def test_acceptable_risk_and_weight_keys():
    logit = answer_key("weights", "dce_mnl")["values"]
    dirichlet = answer_key("weights", "dirichlet")["values"]["dirichlet"]
    for risk in ("mod", "sev"):
        row = rows_of(viewed(paper.logit(), yardstick=risk, measure="risk"))["pfs"]
        assert row["estimate"] == approx(logit["mar"][risk], abs=1e-4)
        assert row["se"] == approx(logit["mar_se"][risk], rel=1e-3)
        result = viewed(paper.dirichlet(), yardstick=risk)
        assert result.table("trade_offs").title.startswith("Maximum acceptable risk")
        assert rows_of(result)["pfs"]["estimate"] == approx(dirichlet["mar"][risk], abs=1e-4)
        assert rows_of(result)["pfs"]["se"] == approx(
            dirichlet["bootstrap"]["mar_se"][risk], rel=0.1
        )
    result = paper.logit().result()
    assert column(result, "normalised_weights", "weight") == approx(
        in_order(logit["weights"]), abs=1e-4
    )
    assert column(result, "normalised_weights", "se") == approx(
        in_order(logit["weights_se"]), rel=1e-3
    )


def test_acceptable_benefit_is_the_inverse_of_acceptable_risk():
    risk = rows_of(viewed(paper.dirichlet(), yardstick="sev"))
    benefit = rows_of(viewed(paper.dirichlet(), measure="benefit"))
    assert benefit["sev"]["change"] == "1 point more"
    assert benefit["sev"]["estimate"] == approx(1 / risk["pfs"]["estimate"])
    fall = rows_of(viewed(paper.dirichlet(), yardstick="sev", measure="fall"))["pfs"]
    assert (fall["change"], fall["estimate"]) == ("1 point less", approx(risk["pfs"]["estimate"]))
    assert fall["simulated_low"] < fall["estimate"] < fall["simulated_high"]


def test_a_measure_that_does_not_suit_a_cost_is_not_blamed_on_the_people():
    run = run_analysis("conditional-logit", answers(normal_weights(0, 1, 60), 1), **ROLES)
    said = cautions(viewed(run, yardstick="cost", measure="accept"))
    assert "does not suit cost" in said and "wrong sign" not in said


def test_kenyas_cost_is_flagged():
    numeric = ("good_care", "short_distance", "kind_staff", "equipment", "referral", "cost")
    data = shared_table("choice", "data", "kenya_delivery.csv")
    result = run_analysis("conditional-logit", data, **IDS, numeric=numeric).result()
    assert "cost has the wrong sign" in cautions(result)
    assert all(text.startswith("Wrong sign") for text in column(result, "trade_offs", "caution"))


def test_a_cost_that_nobody_minds_is_flagged():
    assert "near zero" in cautions(simulated(cost=0.0).result())
    assert "near zero" not in cautions(simulated().result())


def test_piecewise_risk_by_hand():
    run = simulated()
    beta = run.fit.population(run.view).means
    names = column(run.result(), "estimates", "term")

    def by_hand(b, start):
        of = dict(zip(names, b, strict=True))
        loss = np.array([0, *(-of[f"stroke_risk_{level}"] for level in RISKS[1:])])
        wanted = loss[start] + np.array([1, 2]) * of["months"]
        return np.interp(wanted, loss, [0, 2, 5, 10]) - [0, 2, 5][start]

    for start, amount in enumerate(("0", "2", "5")):
        result = viewed(run, yardstick="stroke_risk", start=amount, **{"range:months": "2 to 4"})
        expected, row = (
            beta.apply(lambda b, s=start: by_hand(b, s)),
            rows_of(result)["months_range"],
        )
        assert (row["estimate"], row["se"]) == approx(
            (expected.values[1], expected.se[1]), rel=1e-4
        )
        assert not row["caution"]
    whole = viewed(run, yardstick="stroke_risk", start="5")
    assert rows_of(whole)["months_range"]["caution"] == "Beyond the levels"
    assert "beyond the levels" in cautions(whole)


def test_disordered_levels_are_flagged():
    result = viewed(simulated(risks=(0, -0.8, -0.3, -1.9)), yardstick="stroke_risk")
    assert "out of order" in cautions(result)


@given(st.lists(st.floats(-2, 1), min_size=1, max_size=5), st.floats(-3, 3), st.integers(0, 5))
def test_solution_offsets_the_gain_at_the_first_crossing(steps, gain, start):
    utility = np.cumsum([0, *np.round(steps, 2) - 0.003])
    amounts, start = np.arange(len(utility)) ** 2.0, start % len(utility)
    move = solve(amounts, utility[:, None], start, np.array([[gain]]))[0][0, 0]
    end = np.clip(amounts[start] + move, amounts[0], amounts[-1])
    path = np.interp(np.linspace(amounts[start], end, 200), amounts, utility) - utility[start]
    assert (np.sign(gain) * (path + gain) > -1e-9).all()
    if end == amounts[start] + move:
        assert path[-1] == approx(-gain, abs=1e-9)


def test_stated_range_and_typed_amounts():
    run = simulated()
    plain = column(run.result(), "normalised_weights", "weight")
    assert plain == approx(column(run.result(), "importance", "importance"))
    halved = np.array(plain) * [1, 0.5, 1, 1]
    result = viewed(run, **{"range:cost": "10-40"})
    assert column(result, "normalised_weights", "weight") == approx(halved / halved.sum())
    assert "extrapolation" in cautions(viewed(run, **{"range:cost": "0 to 500"}))
    assert "is not used" in cautions(viewed(run, **{"range:cost": "cheap"}))
    typed = viewed(run, yardstick="stroke_risk", **{"amounts:stroke_risk": "20; 50; 100; 0"})
    read = viewed(run, yardstick="stroke_risk")
    assert rows_of(typed)["months"]["estimate"] == approx(10 * rows_of(read)["months"]["estimate"])


def test_joint_threshold_leaves_people_indifferent():
    run = simulated()
    result = viewed(run, yardstick="rash_risk", benefit="months_range")
    of = {term: row["estimate"] for term, row in rows_of(result, "estimates").items()}
    curve = next(f for f in result.figures if f.key == "joint_threshold").series[0]
    stroke = [0, *(of[f"stroke_risk_{level}"] for level in RISKS[1:])]
    total = 6 * of["months"] + curve.x * of["rash_risk"] + np.interp(curve.y, [0, 2, 5, 10], stroke)
    assert total == approx(0, abs=1e-9)
    assert (curve.x[0], curve.y[-1]) == (0, 0)
    assert ((curve.low <= curve.y) & (curve.y <= curve.high)).all()


def test_each_class_has_its_own_trade_offs():
    data = shared_table("choice", "data", "electricity.csv")
    numeric = ("pf", "cl", "loc", "wk", "tod", "seas")
    run = run_analysis("latent-class-logit", data, **IDS, numeric=numeric, classes=(2,), starts=5)
    result = viewed(run, yardstick="pf", **{"name:2:1": "Thrifty"})
    beta = np.reshape(column(result, "estimates", "estimate"), (2, 6))
    rows = [row for row in result.table("trade_offs").records() if row["term"] == "loc"]
    assert [row["group"] for row in rows] == ["Thrifty", "Class 2"]
    assert [row["estimate"] for row in rows] == approx(-beta[:, 2] / beta[:, 0])


def test_spread_between_people_follows_the_beta_prime_distribution():
    from scipy import stats

    alpha = paper.dirichlet().fit.alpha_gk[0]
    row = rows_of(viewed(paper.dirichlet(), yardstick="sev"), "trade_off_spread")["pfs"]
    expected = 1.5 * stats.betaprime(alpha[0], alpha[2]).ppf([0.25, 0.5, 0.75])
    assert [row["p25"], row["median"], row["p75"]] == approx(expected, rel=0.05)


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (["None", "0.5%", "10 %"], ([0, 0.5, 10], "%")),
        (["Free", "$1,500", "$20"], ([0, 1500, 20], "$")),
        (["1 week", "4 weeks"], ([1, 4], "weeks")),
        (["1 in 1,000", "5 in 1,000"], ([1, 5], "in 1,000")),
        (["0,5 mg", "1,5 mg"], ([0.5, 1.5], "mg")),
        (["2 weeks", "1 month"], None),
        (["1 in 100", "5 in 1000"], None),
        (["1", "2", "3"], None),
        (["Level 1", "Level 2", "Level 3"], None),
        (["Clinic 3", "Clinic 7"], None),
        (["USD 5", "USD 20"], ([5, 20], "USD")),
        (["Within 2 weeks", "Within 6 weeks"], ([2, 6], "weeks")),
        (["Up to $5/month", "Up to $20/month"], ([5, 20], "$/month")),
        (["Every 2 weeks", "After 6 weeks"], None),
        (["Mild", "Severe"], None),
    ],
)
def test_levels_are_read_as_amounts_only_when_that_is_safe(levels, expected):
    assert level_amounts(levels) == expected


def test_typed_numbers():
    assert (
        typed_numbers("10-50") == typed_numbers("10, 50") == typed_numbers("10% to 50%") == [10, 50]
    )
    assert typed_numbers("-5 to 2,5") == [-5, 2.5]


def test_perfect_prediction_gives_no_number():
    random = np.random.default_rng(1)
    cost, gain = random.integers(4, size=(2, 600))
    value = (gain - 0.9 * cost + 0.01 * np.arange(600)).reshape(-1, 2)
    chosen = (value == value.max(axis=1, keepdims=True)).ravel()
    ids = {"respondent": np.arange(600) // 12, "task": np.arange(600) // 2, "chosen": chosen}
    data = Dataset.of(ids | {"cost": cost, "gain": gain, "second": np.arange(600) % 2})
    run = run_analysis("conditional-logit", data, **IDS, numeric=("cost", "gain", "second"))
    for row in run.result().table("trade_offs").records():
        assert (row["estimate"], row["se"], row["simulated_low"]) == (None, None, None)


@pytest.mark.slow
def test_intervals_of_a_piecewise_risk_cover_the_truth():
    covered = []
    for seed in range(300):
        row = rows_of(viewed(simulated.__wrapped__(seed=seed), yardstick="stroke_risk"))[
            "months_range"
        ]
        # Six months are worth 1.2, which 5% (0.9) and three tenths of the next step offset.
        covered.append([row[f"{k}low"] < 6.5 < row[f"{k}high"] for k in ("", "simulated_")])
    assert np.mean(covered, axis=0) == approx([0.95, 0.95], abs=0.035)


@pytest.mark.parametrize(
    ("unit", "one", "whole"),
    [
        ("$", "$1 less", "$60 to $0"),
        ("£ a month", "£1 a month less", "£60 to £0 a month"),
        ("days", "1 day less", "60 to 0 days"),
    ],
)
def test_a_currency_sign_goes_before_the_number(unit, one, whole):
    ranges = [
        {"column": "survival", "worst": 50, "best": 90, "unit": "%"},
        {"column": "moderate", "worst": 60, "best": 0, "unit": unit},
    ]
    data = weights_example().inputs["data"]
    run = run_analysis("dirichlet", data, weights=["survival", "moderate"], ranges=ranges)
    result = viewed(run, yardstick="survival", measure="risk")
    assert column(result, "trade_offs", "change") == [one, whole]
    assert column(result, "means", "range") == ["50 to 90%", whole]


def test_a_piecewise_risks_limits_are_where_the_equation_is_just_rejected():
    frame = study({"careful": 1.0}, 60).assign(
        risk=lambda f: f.risk.map({0: "", 1: "0%", 4: "2%", 7: "20%"}).astype(object)
    )
    roles = {"numeric": ["cost"], "categorical": ["risk", "route"]}
    run = fitted(frame, "conditional-logit", **roles, standard_errors="hessian")
    result, weights = viewed(run, yardstick="risk"), run.fit.solutions[0].coefficients
    row = result.table("trade_offs").records()[-2]
    assert row["low"] < 2 < row["high"]  # the interval spans the bend
    for risk in (row["low"], row["high"]):
        at_levels = [np.interp(risk, [0, 2, 20], own) for own in ([0, 1, 0], [0, 0, 1])]
        side = np.array([0, *at_levels, 1, 0, 0])
        z = side @ weights.point_p / np.sqrt(side @ weights.covariance_pp @ side)
        assert abs(z) == pytest.approx(1.959964)
    assert "Fieller" in result.methods
