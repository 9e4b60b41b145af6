"""Default settings give right answers where people vary little, or in a skewed way."""

import numpy as np
import pytest
from pytest import approx

from preflab.core.dataset import Column
from tests.choice.varying_studies import ROLES, answers, log_normal_cost, normal_weights
from tests.support import column, run_analysis, viewed, warnings_of


def test_hierarchical_bayes_finds_that_people_hardly_vary():
    data = answers(normal_weights(0, 1), 1)
    run = run_analysis("hierarchical-bayes", data, **ROLES, iterations=2400)
    exact = run_analysis("conditional-logit", data, **ROLES).fit.solutions[0].coefficients
    assert (np.abs(run.fit.summary.mean_4k[0] - exact.values) < exact.se).all()
    assert (run.fit.summary.sd_4k[2, 2:] < 0.05).all()
    assert "half-t" in run.result().methods


@pytest.mark.parametrize("settings", [{"prior": "inverse-wishart"}, {"prior_units": "own"}])
def test_the_inverse_wishart_is_there_for_the_asking(settings):
    data = answers(normal_weights(0, 1, 30), 1)
    run = run_analysis("hierarchical-bayes", data, **ROLES, **settings, iterations=200)
    assert "inverse Wishart" in run.result().methods


def test_a_recognised_opt_out_varies_unless_it_is_fixed():
    opt_out_n = np.random.default_rng(0).normal(-1, 2, 150)
    data = answers(normal_weights(0, 2, 150), 2, opt_out_n=opt_out_n)
    varying, fixed = (
        run_analysis("mixed-logit", data, **ROLES, random={"risk": "normal"} | own).fit.mixing[0]
        for own in ({}, {"opt_out": "fixed"})
    )
    assert varying.sds(0).values[-1] == approx(2, abs=0.4)
    assert fixed.distribution.dimensions == 1


def test_a_log_normal_cost_gives_the_median_and_mean_of_peoples_own_ratios():
    run = run_analysis("mixed-logit", log_normal_cost(3), **ROLES, random={"cost": "lognormal"})
    (mixing,) = run.fit.mixing
    location, _, _, route, sd = mixing.of_class(0).point_p
    row = run.result().table("trade_offs").records()[-1]
    assert row["estimate"] == approx(route / np.exp(location), rel=1e-3)
    assert row["mean"] == approx(route / np.exp(location - sd**2 / 2), rel=5e-3)
    assert row["simulated_low"] < 1 / 0.03 < row["simulated_high"]
    assert row["mean_low"] < np.exp(0.32) / 0.03 < row["mean_high"]


def test_the_importance_of_a_useless_attribute_may_be_zero():
    data = answers(normal_weights(0, 4) * [1, 1, 0, 0], 4)
    result = run_analysis("conditional-logit", data, **ROLES).result()
    for table, key in (("importance", "low"), ("normalised_weights", "simulated_low")):
        cost, risk, route = column(result, table, key)
        assert route == 0 < min(cost, risk)


def test_a_cost_that_people_clearly_seek_is_never_green():
    run = run_analysis(
        "conditional-logit", answers(normal_weights(0, 5) * [-1, 1, 1, 1], 5), **ROLES
    )
    for result in (run.result(), viewed(run, yardstick="risk")):
        assert result.verdict.level == "caution"
        assert "clearly preferred more of cost" in warnings_of(result)
    assert "Willingness to pay" not in run.result().methods


def test_a_measure_that_does_not_suit_concerns_its_table_alone():
    run = run_analysis("conditional-logit", answers(normal_weights(0, 5), 5), **ROLES)
    result = viewed(run, yardstick="cost", measure="benefit")
    assert result.verdict.level == "good" and result.section_notes["Trade-offs"]


def test_the_mixed_logit_does_not_depend_on_the_reference_level():
    beta_nk = normal_weights(0, 6)
    shared_n1, own_n2 = np.split(np.random.default_rng(6).standard_normal((200, 3)), [1], axis=1)
    beta_nk[:, 2:] += shared_n1 * [1.0, 2.0] + 0.5 * own_n2
    data, settings = answers(beta_nk, 6), ROLES | {"random": {"route": "normal"}}
    first, second = (
        run_analysis("mixed-logit", data, **settings, reference={"route": level}) for level in "AB"
    )
    heights = [run.fit.solutions[0].log_likelihood for run in (first, second)]
    assert heights[0] == approx(heights[1], abs=0.05)
    assert first.fit.mixing[0].sds(0).values == approx([1.12, 2.06], abs=0.4)
    assert column(first.result(), "correlations", "correlation") == approx([0.87], abs=0.15)


def test_subgroups_are_said_to_differ_only_if_the_overall_test_says_so():
    data = answers(normal_weights(0, 7), 7)
    data = data.with_column(Column.of("arm", data.numbers("id") % 2))
    run = run_analysis("subgroup-logit", data, **ROLES, subgroup="arm")
    tests = [t.replace(adjusted_p=p) for t, p in zip(run.fit.tests, (0.07, 0.04, 0.9), strict=True)]
    assert "do not differ" in run.replace(fit=run.fit.replace(tests=tests)).result().verdict.text


def test_random_effects_inside_classes_do_not_depend_on_the_reference():
    beta_nk = normal_weights(0, 0)
    beta_nk[:, 2:] += np.random.default_rng(3).normal(size=(200, 2)) @ [[1, 1.2], [0, 1]]
    settings = ROLES | {"classes": [1], "random": ["route"]}
    first, second = (
        run_analysis("latent-class-logit", answers(beta_nk, 0), **settings, reference={"route": r})
        .fit.solutions[0]
        .log_likelihood
        for r in "AC"
    )
    assert first == pytest.approx(second, abs=0.05)


def test_a_mean_beyond_the_costs_shown_is_marked_though_the_median_is_within_them():
    beta_nk = normal_weights(0, 3, 300)
    beta_nk[:, 0] *= np.exp(1.7 * np.random.default_rng(0).standard_normal(300))
    data = answers(beta_nk, 3)
    result = run_analysis("mixed-logit", data, **ROLES, random={"cost": "lognormal"}).result()
    row = result.table("trade_offs").records()[-1]
    assert row["estimate"] < np.ptp(data.numbers("cost")) < row["mean"]
    assert row["caution"] == "Mean beyond the levels"
