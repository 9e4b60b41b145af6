import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
from preflab.dirichlet.analysis import guess
from preflab.dirichlet.likelihood import Samples, draw_log_weights
from preflab.export.json_output import result_fields
from preflab.numerics.optimise import newton
from tests.dirichlet import paper
from tests.dirichlet.paper import drawn, fit_weights, in_order
from tests.support import answer_key, column, numerical_jacobian, run_analysis, viewed, warnings_of


def alpha_of(run):
    return column(run.result(), "alpha", "alpha")[:-1]


def test_key_through_a_recipe_with_only_the_public_keys(command, shared):
    key = answer_key("weights", "dirichlet")["values"]
    file = shared("reference/weights/data/weights.csv")
    status, output, _ = command(analysis="dirichlet", data=file, weights=["PFS", "mod", "sev"])
    tables, own = output["tables"], key["dirichlet"]
    assert status == 0
    assert tables["fit"][0]["log_likelihood"] == approx(own["loglik"], abs=1e-4)
    assert (tables["fit"][0]["parameters"], tables["fit"][0]["converged"]) == (3, True)
    for row, alpha, means in zip(
        tables["estimates"], tables["alpha"], tables["means"], strict=False
    ):
        name = row["term"]
        assert (row["group"], row["estimate"]) == ("alpha", approx(own["alpha"][name], abs=1e-4))
        assert row["se"] / row["estimate"] == approx(own["se_log_alpha"][name], abs=1e-4)
        limits = own["alpha_lower"][name], own["alpha_upper"][name]
        assert (alpha["low"], alpha["high"]) == approx(limits, abs=1e-4)
        for prefix, part in (("fitted", own), ("sample", key["sample"])):
            assert means[f"{prefix}_mean"] == approx(part["mean"][name], abs=1e-4)
            limits = [part["bootstrap"][f"weight_{end}"][name] for end in ("lower", "upper")]
            assert [means[f"{prefix}_low"], means[f"{prefix}_high"]] == approx(limits, abs=0.004)
    assert [round(row["estimate"], 3) for row in tables["estimates"]] == key["published"]["alpha"]
    assert tables["alpha"][-1]["alpha"] == approx(own["precision"], abs=1e-4)
    assert any("mod (0.169 against 0.142)" in note["text"] for note in output["notes"])


def test_key_with_covariates():
    key = answer_key("weights", "dirichlet_covariates")["values"]
    settings = {"covariates": ("sex", "working"), "reference": {"sex": "male"}}
    run = run_analysis("dirichlet", paper.table("weights"), weights=paper.COLUMNS, **settings)
    result = run.result()
    estimates, se = (
        [v for k in in_order(key[n]) for v in k.values()] for n in ("coefficients", "se")
    )
    assert column(result, "coefficients", "estimate") == approx(estimates, abs=1e-4)
    assert column(result, "coefficients", "se") == approx(se, rel=1e-3)
    assert run.fit.log_likelihood == approx(key["loglik"], abs=1e-4)
    assert run.fit.plain_log_likelihood == approx(key["loglik_without_covariates"], abs=1e-4)
    assert column(result, "sample", "respondents")[-1] == key["n"]
    assert column(result, "means_by_covariate", "level") == ["Male", "Female", "No", "Yes"]


def random_samples(count, people=40):
    random = np.random.default_rng(3)
    z = np.column_stack([np.ones(people), random.normal(size=people)])
    weights = random.dirichlet([3, 1, 2], (count, people))
    return Samples(z, np.ones((count, people)), np.log(weights)), weights


def test_likelihood_and_its_derivatives():
    samples, weights = random_samples(1)
    theta = np.array([1.0, 0.2, 0.1, -0.3, 0.5, 0.1])
    alpha = np.exp(samples.z_gc @ theta.reshape(3, 2).T)
    value, gradient, information = samples.curvature(theta)
    assert value == approx(sum(map(stats.dirichlet.logpdf, weights[0], alpha)))
    assert gradient == approx(numerical_jacobian(lambda t: samples.curvature(t)[0], theta))
    assert -information == approx(numerical_jacobian(lambda t: samples.curvature(t)[1], theta))


def test_refitting_many_samples_equals_fitting_each():
    samples, _ = random_samples(20)
    each = [newton(samples.pick(np.arange(20) == b), np.zeros(6)).theta_p for b in range(20)]
    assert samples.refit(np.zeros(6)) == approx(np.array(each), abs=1e-3)


def test_draws_have_the_right_means_even_for_tiny_alphas():
    alpha = np.array([0.002, 0.5, 3])
    logs = draw_log_weights(np.tile(alpha, (40_000, 1)), np.random.default_rng(1))
    assert np.isfinite(logs).all()
    assert np.exp(logs).mean(axis=0) == approx(alpha / alpha.sum(), abs=0.003)


def test_form_of_the_weights_and_row_order_change_nothing():
    weights = drawn()
    plain = fit_weights(weights).result().table("means").records()
    for other in (100 * weights, 100 * weights / weights.max(1)[:, None], 1e7 * weights[::-1]):
        assert fit_weights(other).result().table("means").records() == list(map(approx, plain))


def test_units_of_a_covariate_change_no_conclusion():
    age = np.random.default_rng(2).normal(60, 10, 200)
    small, large = (
        fit_weights(drawn(), {"age": x}, covariates=("age",), bootstrap=100).result()
        for x in (age, 1e6 * age + 1e9)
    )
    for table, key in (("covariate_tests", "means_p"), ("means", "fitted_low"), ("alpha", "se")):
        assert column(large, table, key) == approx(column(small, table, key), rel=1e-5)


def test_delta_method_for_the_means_agrees_with_the_bootstrap():
    others = {"x": np.linspace(-1, 1, 600)}
    weights = np.random.default_rng(5).gamma(np.exp(1 + np.outer(others["x"], [1, 0, -1])))
    delta, resampled = (
        column(
            fit_weights(weights, others, covariates=("x",), bootstrap=b).result(),
            "means",
            "fitted_se",
        )
        for b in (0, 400)
    )
    assert delta == approx(resampled, rel=0.12)


def test_zeros_are_adjusted_as_stated_and_the_effect_is_shown():
    weights = np.round(20 * drawn()) * 5
    shares = weights / weights.sum(axis=1, keepdims=True)
    zeros, clean = shares == 0, shares.all(axis=1)
    by_hand = {
        "replace": np.where(zeros, 0.005, shares * (1 - 0.005 * zeros.sum(1)[:, None])),
        "shrink": (shares * 199 + 1 / 3) / 200,
        "exclude": shares[clean],
    }
    result = fit_weights(weights, zeros="replace").result()
    shown = column(result, "zeros", "concentration")
    for (rule, adjusted), row in zip(by_hand.items(), (1, 3, 4), strict=True):
        expected = alpha_of(fit_weights(adjusted, bootstrap=0))
        assert alpha_of(fit_weights(weights, zeros=rule, bootstrap=0)) == approx(expected)
        assert shown[row] == approx(sum(expected))
    assert column(result, "means", "sample_mean") == approx(shares.mean(axis=0))
    assert any(f"{(~clean).sum()} people gave a weight of zero" in n.text for n in result.notes)
    assert "replaced with 0.005" in result.methods


def test_missing_weights_and_odd_totals_are_reported_by_row():
    weights = 100 * drawn()
    weights[3, 1], weights[7], weights[10] = np.nan, 0, [50, 20, 10]
    result = fit_weights(weights).result()
    for words in ("missing: row 5.", "zero: row 9.", "100 in row 12."):
        assert words in warnings_of(result)
    assert column(result, "sample", "respondents") == [200, -1, -1, 198]


@pytest.mark.parametrize("value", [-5, 999, np.inf])
def test_impossible_weights_are_refused_by_row(value):
    weights = 100 * drawn()
    weights[[4, 9], 2] = value
    with pytest.raises(InputError) as error:
        fit_weights(weights)
    assert error.value.problems[0].rows == (6, 11)


@pytest.mark.parametrize(
    ("weights", "others", "settings", "words"),
    [
        (drawn(people=1), {}, {}, "at least 3"),
        (drawn()[:, :1], {}, {}, "2 to 30"),
        (np.full((9, 3), np.nan), {}, {}, "0 people"),
        (np.ones((9, 3)), {}, {}, "same weights"),
        (drawn() * [1, 0, 1], {}, {}, "Nobody gives"),
        (drawn(), {"x": np.ones(200)}, {"covariates": ("x",)}, "same for everyone"),
        (drawn(), {"x": ["u"] + ["v"] * 199}, {"covariates": ("x",)}, "Fewer than 3"),
        (drawn(), {"x": range(200), "y": range(200)}, {"covariates": ("x", "y")}, "overlap"),
        (drawn(), {"id": np.arange(200) // 2}, {"respondent": "id"}, "one row"),
        (drawn(), {}, {"ranges": [{"column": "a", "worst": 1}]}, "worst and a best"),
        (drawn(), {}, {"ranges": [{"column": "z"}]}, "not a column"),
    ],
)
def test_unusable_input_is_refused(weights, others, settings, words):
    with pytest.raises(InputError, match=words):
        fit_weights(weights, others, **settings)


@pytest.mark.parametrize(
    "weights",
    [
        drawn(people=3),
        drawn((1, 4)),
        drawn((0.03, 0.05, 0.02)),
        drawn((3e4, 1e4, 2e4)),
        drawn()[:, [0, 1, 1]],
        np.eye(3)[np.arange(30) % 3],
        np.column_stack([0.8 * drawn((2, 2)), np.full(200, 0.2)]),
        drawn(np.ones(12)),
    ],
)
def test_extreme_data_converge_and_report(weights):
    run = fit_weights(weights, bootstrap=200)
    assert run.fit.converged
    assert sum(column(run.result(), "means", "fitted_mean")) == approx(1)
    assert json.dumps(result_fields(run.result(), {}), allow_nan=False).encode()


def test_a_level_without_spread_is_not_passed_off_as_a_result():
    weights = drawn()
    weights[:5] = [0.5, 0.2, 0.3]
    result = fit_weights(weights, {"x": np.arange(200) < 5}, covariates=("x",)).result()
    assert result.verdict.level == "unsound"


def test_check_of_fit_passes_a_dirichlet_and_fails_two_groups():
    assert fit_weights(drawn(people=500)).result().verdict.level == "good"
    mixed = np.vstack([drawn((30, 2, 10)), drawn((2, 30, 10))])
    result = fit_weights(mixed).result()
    assert "how much people differ" in warnings_of(result)
    fit = fit_weights(mixed).fit
    alpha = fit.alpha_gk[0]
    beta = stats.beta(alpha[2], alpha[:2].sum())
    assert fit.distances_k[2] == approx(stats.kstest(mixed[:, 2], beta.cdf).statistic)
    assert column(result, "agreement", "fitted_sd")[2] == approx(beta.std())


def test_ternary_plot_places_any_three_attributes():
    weights = drawn((1, 2, 3, 4, 5))
    result = viewed(fit_weights(weights), **{"corner:top": "e", "corner:right": "d"})
    figure = next(figure for figure in result.figures if figure.key == "ternary_sample")
    part = weights[:, [4, 0, 3]] / weights[:, [4, 0, 3]].sum(axis=1, keepdims=True)
    assert figure.series[-1].labels == ["e", "a", "d"]
    assert np.sort(figure.series[0].y) == approx(np.sort(part[:, 0]) * 0.75**0.5)
    assert np.sort(figure.series[0].x) == approx(np.sort(part[:, 0] / 2 + part[:, 2]))
    for series in next(figure for figure in result.figures if figure.key == "density").series:
        assert series.y.sum() * np.diff(series.x)[0] == approx(1, abs=1e-3)


@pytest.mark.parametrize("scale", [lambda w: w, lambda w: np.round(100 * w / w.max(1)[:, None])])
def test_guess_finds_the_weights_among_other_numbers(scale):
    a, b, c = scale(drawn()).T
    age = np.random.default_rng(1).integers(20, 90, 200)
    data = Dataset.of({"id": range(200), "age": age, "a": a, "b": b, "c": c, "score": age / 3})
    assert guess(Inputs(data=data)).weights == ("a", "b", "c")


@pytest.mark.slow
def test_intervals_cover_and_the_check_of_fit_seldom_cries_wolf():
    truth, covered, alarms = np.array([3, 1, 2]) / 6, [], []
    for seed in range(400):
        run = fit_weights(drawn(people=150, seed=seed), bootstrap=400)
        low, high = run.fit.fitted.interval()
        covered.append((low < truth) & (truth < high))
        alarms.append(run.result().verdict.level != "good")
    assert 0.92 < np.mean(covered) < 0.97
    assert np.mean(alarms) < 0.07
