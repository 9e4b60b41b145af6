"""The lowest BIC opens and can be reported, whatever a class always or never picks."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special

from preflab.choice.analyses.latent_class_logit import LatentClassLogitSpec
from preflab.choice.data.prepare import prepare
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.model import LogitModel
from preflab.core.progress import SILENT
from preflab.core.result import View
from preflab.simulator.report import uptake_table
from preflab.simulator.scenario import first_simulation
from preflab.simulator.uptake import UptakeSimulator
from tests.choice.class_studies import AWKWARD, CLEAN, KINDS, columns, fitted, study
from tests.choice.longhand import dataset, simulate
from tests.support import (
    column,
    numerical_jacobian,
    run_analysis,
    shared_path,
    shared_table,
    viewed,
    warnings_of,
)


def opened(result):
    return result.table("fit").records()[result.table("fit").current or 0]


def assert_lowest_bic_is_open_and_sound(result):
    assert opened(result)["bic"] == min(column(result, "fit", "bic"))
    assert result.verdict.level != "unsound"


@pytest.mark.parametrize("words", AWKWARD)
def test_an_extreme_class_is_opened_and_described(words):
    shares = AWKWARD[words]
    run = fitted(study(shares), classes=[1, 2, 3, 4], starts=30)
    result = run.result()
    assert_lowest_bic_is_open_and_sound(result)
    assert opened(result)["classes"] == len(shares)
    assert opened(result)["weak_prior"]
    assert result.verdict.level == "good"
    assert words in result.verdict.text
    assert "posterior mode" in result.methods
    assert "which had the lowest BIC" in result.methods
    for row, share in zip(
        result.table("shares").records(), sorted(shares.values())[::-1], strict=True
    ):
        assert row["low"] < share < row["high"]
    assert None not in column(result, "importance", "low")
    market = UptakeSimulator(run.fit, View())
    uptake = market.uptake([first_simulation(market.coding).scenario])
    assert (uptake.low < uptake.high).all()


def longhand_posterior(frame):
    """The log-likelihood and log prior of two classes, in the user's units."""
    x_ntjk = columns(frame).reshape(frame.person.nunique(), -1, 3, 5)
    chosen_ntj = frame.chosen.to_numpy().reshape(x_ntjk.shape[:3])

    def parts(theta):
        logs_ntjq = special.log_softmax(x_ntjk @ theta[:10].reshape(2, 5).T, axis=2)
        log_shares = special.log_softmax([0, theta[10]])
        own_nq = np.einsum("ntjq,ntj->nq", logs_ntjq, chosen_ntj) + log_shares
        return special.logsumexp(own_nq, axis=1).sum(), logs_ntjq.mean() + log_shares.mean()

    return parts


def test_the_mode_and_its_errors_equal_a_longhand_posterior():
    frame = study(AWKWARD["never opted out"], 120)
    result = fitted(frame, classes=[2], starts=10, standard_errors="hessian").result()
    parts, units = longhand_posterior(frame), np.array([0.02, 0.2, 1, 1, 1] * 2 + [1])
    start = np.array([*KINDS["thrifty"], *KINDS["careful"][:4], -6, 0]) / units
    mode = optimize.minimize(lambda t: -sum(parts(t * units)), start, jac="3-point", tol=1e-7).x

    def slopes(theta):
        return numerical_jacobian(lambda t: np.array([sum(parts(t * units))]), theta, 1e-4)[0]

    se = np.sqrt(np.diag(np.linalg.inv(-numerical_jacobian(slopes, mode, 1e-3)))) * units
    assert opened(result)["log_likelihood"] == pytest.approx(parts(mode * units)[0], abs=1e-3)
    assert column(result, "estimates", "estimate") == pytest.approx((mode * units)[:10], abs=2e-3)
    assert column(result, "estimates", "se") == pytest.approx(se[:10], rel=5e-3)
    assert [bool(mark) for mark in column(result, "estimates", "prior")] == [False] * 9 + [True]


def test_clustering_does_not_shrink_an_error_that_rests_on_the_prior():
    frame = study(AWKWARD["never opted out"], 120)
    clustered, hessian = (
        column(fitted(frame, classes=[2], standard_errors=kind).result(), "estimates", "se")[-1]
        for kind in ("clustered", "hessian")
    )
    assert hessian > 2
    assert clustered == pytest.approx(hessian, rel=0.05)


@pytest.mark.parametrize("form", ["none", "independent", "correlated"])
@pytest.mark.parametrize("scale_classes", [1, 2])
def test_the_priors_derivatives(form, scale_classes):
    roles = {"respondent": "person", "task": "task", "chosen": "chosen", "numeric": ["cost"]}
    spec = LatentClassLogitSpec.parse(roles | {"categorical": ["route"]})
    data = prepare(dataset(simulate(20)), spec, ["age"], ["region"] * (scale_classes > 1))
    distribution = (
        MixingDistribution.none(3)
        if form == "none"
        else MixingDistribution.of(np.array([-2.0, 0, 0]), [0, 2], form)
    )
    model = LogitModel(data, data.choices.blocks(), distribution, 3, scale_classes, SILENT)
    theta = np.random.default_rng(0).normal(0, 0.5, model.parameters)
    for term in replace(model, weak_prior=True).likelihood(model.class_mixture).terms:
        found = term.derivatives_at(theta)
        slopes = numerical_jacobian(lambda t, term=term: term.evaluate(t[None])[0], theta)[0]
        bends = numerical_jacobian(lambda t, term=term: term.evaluate(t[None])[1][0], theta)
        assert found.gradient_p == pytest.approx(slopes, abs=1e-7)
        assert found.information_pp == pytest.approx(-bends, abs=1e-7)


def test_the_prior_can_be_used_always_or_never():
    automatic, always = (
        opened(fitted(study(CLEAN), classes=[2], starts=10, prior=use).result())
        for use in ("automatic", "always")
    )
    assert (automatic["weak_prior"], always["weak_prior"]) == (False, True)
    assert 0 < automatic["log_likelihood"] - always["log_likelihood"] < 0.05
    never = fitted(study(AWKWARD["never opted out"]), classes=[2], starts=10, prior="never")
    assert opened(never.result())["status"] == "Infinite estimates"
    assert never.result().verdict.level == "unsound"


def test_a_class_that_never_trades_has_no_importance_or_trade_offs():
    result = fitted(study(AWKWARD["always opted out"]), classes=[3], starts=20).result()
    for table in ("importance", "trade_offs", "normalised_weights"):
        assert set(column(result, table, "group")) == {"Class 1", "Class 2"}
    assert "Class 3" in result.table("importance").note
    assert column(result, "shares", "share")[2] == pytest.approx(0.12, abs=0.005)


@pytest.mark.parametrize(
    ("analysis", "settings"),
    [
        ("scale-adjusted-logit", {}),
        ("random-effects-logit", {"random": {"risk": "normal"}}),
    ],
)
def test_every_mixture_of_logits_takes_the_prior(analysis, settings):
    frame = study({"thrifty": 0.85, "always opts out": 0.15}, 120, spread=0.4)
    result = fitted(frame, analysis, classes=[2], starts=10, **settings).result()
    assert opened(result)["status"] == "Converged, weak prior"
    assert column(result, "shares", "share")[1] == pytest.approx(0.15, abs=0.02)


def test_best_worst_takes_the_prior():
    frame = study({"thrifty": 1.0}, 150).assign(item=lambda f: f.cost.astype(int).astype(str))
    random = np.random.default_rng(1)
    worth = frame.cost / 40 + random.gumbel(size=len(frame))
    worth += 100 * ((frame.person < 45) & (frame.neither == 1))
    rank = worth.groupby([frame.person, frame.task]).rank()
    frame = frame.assign(
        best=1 * (rank == 3), worst=1 * (rank == 1), item=frame.item.astype(object)
    )
    roles = {"respondent": "person", "task": "task", "item": "item"}
    result = run_analysis(
        "best-worst", dataset(frame), **roles, best="best", worst="worst", classes=[1, 2], starts=20
    ).result()
    assert opened(result)["status"] == "Converged, weak prior"
    assert "Class 2 always took 'item: 0' as best" in result.verdict.text
    assert column(result, "shares", "share") == pytest.approx([0.7, 0.3], abs=0.005)


def test_the_verdict_judges_the_open_solution_alone():
    run = fitted(study(CLEAN, 150), classes=[1, 2, 3, 4, 5], starts=30)
    assert run.result().verdict.level == "good"
    assert "class" in column(run.result(), "fit", "remarks")[-1]
    other = viewed(run, solution="5")
    assert other.verdict.level != "good"
    assert "chosen on other grounds than BIC" in other.methods


def test_a_tiny_class_of_straight_liners_is_named():
    frame = study({"thrifty": 0.58, "careful": 0.38, "straight-liner": 0.04}, 300, tasks=16)
    result = fitted(frame, classes=[3]).result()
    assert "Class 3 is made of straight-liners" in warnings_of(result)
    assert result.verdict.level == "caution"
    assert "response-quality" in result.follow_up


def test_one_continuous_population_is_pointed_out():
    frame = study({"thrifty": 1.0}, 300, spread=1.0)
    result = fitted(frame, classes=[1, 2, 3], starts=20).result()
    classes, mixed = result.table("mixed_logit").records()
    own = opened(fitted(frame, "mixed-logit", pairs_as_levels=True).result())
    assert mixed["parameters"] == own["parameters"]
    assert mixed["log_likelihood"] == pytest.approx(own["log_likelihood"], abs=1)
    assert mixed["bic"] < classes["bic"] == opened(result)["bic"]
    assert "mixed logit has a lower BIC" in result.verdict.text
    assert result.verdict.level == "good"
    assert result.follow_up == ["random-effects-logit"]
    assert "Mixed logit" not in column(result, "fit", "model")


def test_real_classes_beat_the_mixed_logit():
    result = fitted(study(CLEAN), classes=[1, 2], starts=10).result()
    assert "mixed logit" not in result.verdict.text
    assert "above that of 2 classes" in result.methods


def test_weights_do_not_make_classes():
    frame = study({"thrifty": 1.0})
    result = fitted(frame, classes=[1, 2, 3], starts=30, weights="weight").result()
    weights = frame.groupby("person").weight.first()
    size, row = weights.sum() ** 2 / (weights**2).sum(), opened(result)
    assert row["classes"] == 1
    assert row["bic"] == pytest.approx(-2 * row["log_likelihood"] * size / 200 + 5 * np.log(size))
    assert "design effect" in result.methods


@pytest.mark.parametrize(
    ("case", "classes", "bic"),
    [
        ("class-never-opts-out", 2, 3116.2),
        ("lc-opens-one-class", 3, 6226.7),
        ("lc-needless-caution", 2, None),
        ("lc-weights-bic", 1, None),
    ],
)
def test_reported_cases(case, classes, bic):
    from preflab.study.recipes.recipe import read_recipe

    result = read_recipe(shared_path("cases", "classes", case, "recipe.toml")).run().result()
    assert opened(result)["classes"] == classes
    assert result.verdict.level == "good"
    assert bic is None or opened(result)["bic"] == pytest.approx(bic, abs=0.1)


def test_the_nutrition_study_opens_four_classes():
    roles = {"respondent": "respondent", "task": "task", "chosen": "chosen"}
    data = shared_table("choice", "data/nutrition.csv")
    settings = roles | {"categorical": ("pers", "form", "rut", "prec")}
    result = run_analysis("latent-class-logit", data, **settings).result()
    assert_lowest_bic_is_open_and_sound(result)
    assert opened(result)["classes"] == 4


def test_a_class_that_always_opted_out_is_not_simulated_as_anything_else():
    run = fitted(study(AWKWARD["always opted out"]), classes=[3], starts=30)
    market = UptakeSimulator(run.fit, View())
    scenario = first_simulation(market.coding).scenario
    uptake = market.uptake([scenario])
    assert uptake.low[0, 3, -1] > 0.95
    rows = uptake_table(market, [scenario], [uptake]).records()
    assert {row["group"] for row in rows if row["prior"]} == {"Class 3"}


def test_a_few_who_always_opt_out_are_no_small_class_to_be_warned_of():
    frame = study({"thrifty": 0.5, "careful": 0.43, "always opts out": 0.07}, 100)
    assert fitted(frame, classes=[3], starts=10).result().verdict.level == "good"
