"""The mixed logit in willingness-to-pay space."""

from functools import cache

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.funnel import Funnel
from preflab.core.problem import InputError
from preflab.manuscript.journal_tables import for_journal
from preflab.simulator.scenario import VIEW_KEY, Scenario, Simulation, Treatment
from preflab.study.recipes.recipe import read_recipe
from preflab.workbook.cells import Book
from preflab.workbook.formula_sheet import write_formulas
from tests.choice.longhand import IDS, dataset, dummy_columns, point_log_likelihoods, simulate
from tests.choice.test_answer_keys import ELECTRICITY, KENYA, assert_matches, by_term
from tests.choice.test_answer_keys import IDS as KEY_IDS
from tests.choice.varying_studies import ROLES, SCALE, WTP, WTP_SDS, wtp_answers
from tests.simulator.test_simulator import uptake_cells
from tests.support import (
    answer_key,
    column,
    numerical_jacobian,
    recalculated,
    run_analysis,
    shared_table,
    viewed,
    warnings_of,
)

MODEL = {**IDS, "numeric": ("cost",), "categorical": ("route",), "space": "wtp", "price": "cost"}
NORMAL = dict.fromkeys(ELECTRICITY["numeric"][1:], "normal")
KEYS = {
    "wtp_electricity": {"pf": "fixed"},
    "wtp_mixed_fixed_scale": NORMAL,
    "wtp_mixed_lognormal_scale": NORMAL | {"pf": "lognormal"},
}


def flat(result):
    return {term: row["estimate"] for term, row in by_term(result).items()}


@pytest.mark.parametrize(
    ("case", "errors"), [*((case, "hessian") for case in KEYS), ("wtp_electricity", "clustered")]
)
def test_answer_key(case, errors):
    key, data = answer_key("more-choice", case), shared_table("choice", "data/electricity.csv")
    values, tolerance = key["values"], key["tolerance"]
    settings = {"space": "wtp", "price": "pf", "random": KEYS[case], "standard_errors": errors}
    result = run_analysis("mixed-logit", data, **KEY_IDS, **ELECTRICITY, **settings).result()
    (fit,) = result.table("fit").records()
    assert fit["parameters"] == values["n_parameters"]
    assert fit["log_likelihood"] == approx(
        values["log_likelihood"], abs=tolerance["log_likelihood_abs"]
    )
    expected = values["clustered_standard_errors" if errors == "clustered" else "standard_errors"]
    assert_matches(by_term(result), values["estimates"], expected, tolerance)
    assert result.verdict.level == "good"


def test_a_price_that_people_sought_is_refused():
    data = shared_table("choice", "data/kenya_delivery.csv")
    with pytest.raises(InputError, match="did not avoid 'cost_1000'"):
        run_analysis("mixed-logit", data, **KEY_IDS, **KENYA, space="wtp", price="cost_1000")


@cache
def random_scale():
    """Correlated with a log-normal value, which leaves two dimensions for a longhand grid."""
    random = np.random.default_rng(4)
    frame = simulate(150)
    frame["tablet"] = (frame.route == "tablet") * 1.0
    frame["patch"] = (frame.route == "patch") * 1.0
    z_n2 = random.standard_normal((150, 2))[frame.person]
    value = 15 * frame.patch + np.exp(3.4 + 0.6 * z_n2[:, 1]) * frame.tablet - frame.cost
    frame["utility"] = 0.06 * np.exp(0.7 * z_n2[:, 0]) * value + random.gumbel(size=len(frame))
    frame["chosen"] = 1 * (
        frame.utility == frame.groupby(["person", "task"]).utility.transform("max")
    )
    settings = MODEL | {"numeric": ("cost", "patch", "tablet"), "categorical": ()}
    settings |= {"random": {"cost": "lognormal", "tablet": "lognormal"}, "correlated": True}
    settings |= {"attribute_of": {"patch": "patch", "tablet": "tablet"}}
    run = run_analysis("mixed-logit", dataset(frame), **settings)
    found, z_i = flat(run.result()), np.linspace(-6, 6, 81)
    first_r, second_r = np.reshape(np.meshgrid(z_i, z_i), (2, -1))
    scale_r = np.exp(found["ln_scale"] + found["chol.ln_scale:ln_scale"] * first_r)
    tablet_r = np.exp(
        found["tablet"]
        + found["chol.ln_scale:tablet"] * first_r
        + found["chol.tablet:tablet"] * second_r
    )
    values_rk = np.column_stack([0 * scale_r - 1, 0 * scale_r + found["patch"], tablet_r])
    weights_r = special.softmax(-(first_r**2 + second_r**2) / 2)
    return frame, run, scale_r, values_rk, weights_r


def test_likelihood_and_individual_values_equal_the_longhand_integral():
    frame, run, scale_r, values_rk, weights_r = random_scale()
    logs_nr = point_log_likelihoods(frame, dummy_columns(frame), scale_r[:, None] * values_rk)
    joint_nr, result = np.exp(logs_nr) * weights_r, run.result()
    expected = np.log(joint_nr.sum(axis=1)).sum()
    assert column(result, "fit", "log_likelihood") == approx([expected], abs=0.02)
    joint_nr /= joint_nr.sum(axis=1, keepdims=True)
    for name, own_r in (("tablet", values_rk[:, 2]), ("scale", scale_r)):
        assert column(result, "individual", f"weight_{name}") == approx(joint_nr @ own_r, rel=0.01)


def test_trade_offs_and_importance_are_those_of_the_values():
    _, run, _, values_rk, weights_r = random_scale()
    result, mean_k = run.result(), weights_r @ values_rk
    rows = {row["term"]: row for row in result.table("trade_offs").records()}
    assert rows["tablet"]["estimate"] == approx(np.exp(flat(result)["tablet"]), rel=1e-3)
    assert rows["tablet"]["mean"] == approx(mean_k[2], rel=1e-4)
    assert rows["tablet"]["mean_low"] < mean_k[2] < rows["tablet"]["mean_high"]
    assert rows["patch"]["estimate"] == approx(mean_k[1]) == rows["patch"]["mean"]
    assert column(result, "weights", "estimate")[:2] == approx(mean_k[1:], rel=1e-4)
    ranges_k = np.abs(mean_k) * [40, 1, 1]
    assert column(result, "importance", "importance") == approx(ranges_k / ranges_k.sum(), rel=1e-4)


def test_uptake_and_its_worksheet_equal_the_longhand_sum(tmp_path):
    _, run, scale_r, values_rk, weights_r = random_scale()
    treatments = (
        Treatment(name="Tablet", settings={"cost": 50.0, "patch": "No", "tablet": "Yes"}),
        Treatment(name="Patch", settings={"cost": 20.0, "patch": "Yes", "tablet": "No"}),
    )
    saved = Simulation(scenarios=(Scenario(name="One", treatments=treatments),))
    result = viewed(run, **{VIEW_KEY: saved.model_dump_json()})
    expected = weights_r @ special.expit(scale_r * (values_rk @ [30, -1, 1]))
    first = result.table("uptake").records()[0]
    assert first["uptake"] == approx(expected, abs=0.003)
    assert first["low"] < expected < first["high"]
    (sheet,) = [s for s in (build() for build in result.sheets) if s.title == "Simulator"]
    write_formulas((book := Book()).page("Simulator"), sheet)
    book.workbook.save(tmp_path / "a.xlsx")
    found = uptake_cells(recalculated(tmp_path / "a.xlsx")["Simulator"])
    assert found[0][0] == approx(first["uptake"], abs=1e-9)


def test_moments_under_a_random_scale_equal_a_longhand_sum():
    plain = MixingDistribution.of(np.array([0, -1.0, 1.0, 0]), [0, 1, 2], "correlated")
    distribution = plain.replace(scale_from=1)
    theta_p = np.random.default_rng(2).normal(0, 0.4, distribution.parameters)
    z_i, weights_i = np.polynomial.hermite_e.hermegauss(30)
    z_dr = np.reshape(np.meshgrid(z_i, z_i, z_i), (3, -1))
    weights_r = np.reshape(np.meshgrid(weights_i, weights_i, weights_i), (3, -1)).prod(axis=0)
    beta_kr = distribution.coefficients(theta_p, z_dr)
    mean_k, covariance_kk = distribution.moments(theta_p)
    assert mean_k == approx(np.average(beta_kr, axis=1, weights=weights_r))
    assert covariance_kk == approx(np.cov(beta_kr, aweights=weights_r, ddof=0))
    slopes_kd = numerical_jacobian(
        lambda z_d: distribution.coefficients(theta_p, z_d[:, None])[:, 0], z_d := z_i[13:16]
    )
    beta_k1 = distribution.coefficients(theta_p, z_d[:, None])
    assert distribution.slopes_in_z(theta_p, beta_k1, z_d[:, None]) == approx(slopes_kd, abs=1e-6)


def test_the_funnel_gives_its_own_jacobian():
    random = np.random.default_rng(3)
    distribution = MixingDistribution.of(np.array([0, 0, -1.0]), range(3), "correlated")
    funnel = Funnel.of(
        distribution.replace(scale_from=2),
        random.normal(size=(9, 1)),
        np.tril(random.uniform(0.1, 0.6, (1, 1, 3, 3))),
    )

    def moved(offset_d):
        offsets = offset_d.reshape(1, 1, 3, 1).copy()
        return funnel.widen(offsets).item(), offsets.ravel()

    offset_d = random.normal(size=3)
    slopes_dd = numerical_jacobian(lambda own_d: moved(own_d)[1], offset_d)
    assert abs(moved(offset_d)[0]) > 0.01
    assert moved(offset_d)[0] == approx(np.log(np.linalg.det(slopes_dd)), abs=1e-6)


def test_a_fixed_scale_is_preference_space_in_other_units():
    data, random = wtp_answers(1, 150), {"risk": "lognormal", "route": "normal"}
    usual, own = (
        run_analysis("mixed-logit", data, **ROLES, random=random, space=space).result()
        for space in ("preference", "wtp")
    )
    assert "'cost' was taken as the price" in " ".join(note.text for note in own.notes)
    for table, key in (("fit", "bic"), ("importance", "high"), ("trade_offs", "mean_low")):
        assert column(own, table, key) == approx(column(usual, table, key))
    b, w = flat(usual), flat(own)
    assert [w["scale"], w["sd.risk"]] == approx([-b["cost"], b["sd.risk"]])
    assert w["risk"] == approx(b["risk"] - np.log(-b["cost"]))
    assert w["sd.route_C"] == approx(b["sd.route_C"] / -b["cost"])
    assert column(own, "trade_offs", "estimate")[0] == approx(-np.exp(w["risk"]), rel=1e-3)


def test_a_risk_as_the_price_gives_maximum_acceptable_risk():
    settings = ROLES | {"numeric": ["cost"], "space": "wtp", "price": "Risk", "random": ["route"]}
    result = run_analysis("mixed-logit", wtp_answers(2, 150), **settings).result()
    table = for_journal(result.table("weights"), result)
    assert table.title == result.table("trade_offs").title == "Maximum acceptable risk"
    assert "willingness-to-pay space" in result.methods
    own, ratio = by_term(result)["route_C"], result.table("trade_offs").records()[-1]
    assert [ratio["estimate"], ratio["mean"], ratio["se"]] == approx(
        [own["estimate"], own["estimate"], own["se"]]
    )
    assert table.records()[3]["sd"] == approx(flat(result)["sd.route_C"])


def test_known_values_are_recovered_when_every_attribute_is_marked_normal():
    random = dict.fromkeys(("cost", "risk", "route"), "normal")
    settings = ROLES | {"space": "wtp", "price": "cost", "random": random}
    result = run_analysis("mixed-logit", wtp_answers(3, 400, 0.6), **settings).result()
    assert "makes the scale log-normal" in " ".join(note.text for note in result.notes)
    assert result.verdict.level == "good"
    names = ["risk", "route_B", "route_C"]
    terms = ["ln_scale", "sd.ln_scale", *names, *(f"sd.{name}" for name in names)]
    for term, truth in zip(terms, [np.log(SCALE), 0.6, *WTP, *WTP_SDS], strict=True):
        row = by_term(result)[term]
        assert abs(row["estimate"] - truth) < stats.norm.ppf(0.999) * row["se"], term


def test_with_nothing_random_the_reference_can_be_changed():
    run = run_analysis("mixed-logit", dataset(simulate()), **MODEL, random={"cost": "fixed"})
    first, second = flat(run.result()), flat(viewed(run, **{"reference:route": "tablet"}))
    assert second["route_patch"] == approx(first["route_patch"] - first["route_tablet"])
    assert second["scale"] == approx(first["scale"])


def test_a_price_of_no_clear_effect_spoils_the_verdict():
    frame = simulate()
    frame["wait"] = np.random.default_rng(0).integers(5, size=len(frame)) - 0.1 * frame.chosen
    settings = MODEL | {"price": "wait", "random": {"wait": "fixed"}}
    result = run_analysis("mixed-logit", dataset(frame), **settings).result()
    assert result.verdict.level == "caution"
    assert "cannot be told from zero" in warnings_of(result)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"price": "gain"}, "did not avoid 'gain'"),
        ({"price": "option", "categorical": ("route", "option")}, "not a numeric attribute"),
        ({"interactions": [["cost", "age"]]}, "with no interactions"),
        ({"price": "", "numeric": ("gain",)}, "which attribute is the price"),
    ],
)
def test_refusals(changes, message):
    frame = simulate()
    frame["gain"] = np.random.default_rng(0).integers(5, size=len(frame)) + frame.chosen
    with pytest.raises(InputError, match=message):
        run_analysis("mixed-logit", dataset(frame), **MODEL | changes)


def test_naming_the_price_leaves_the_other_attributes_to_be_guessed(tmp_path):
    frame = simulate()
    frame["risk"] = 5 * np.random.default_rng(0).integers(4, size=len(frame))
    frame.to_csv(tmp_path / "a.csv", index=False)
    lines = ['analysis = "mixed-logit"', 'data = "a.csv"', "guess = true", 'space = "wtp"']
    (tmp_path / "a.toml").write_text("\n".join([*lines, 'price = "risk"']))
    assert set(read_recipe(tmp_path / "a.toml").request.spec.numeric) == {"cost", "risk"}
