import numpy as np
import pytest
from scipy import stats

from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.mixture.likelihood import Mixture
from preflab.mixture.membership import Membership
from preflab.segments.examples import BARRIERS, simulated_barriers
from preflab.segments.lca.analysis import ANALYSIS
from preflab.segments.lca.indicators import Layout
from tests.support import (
    answer_key,
    column,
    numerical_jacobian,
    run_analysis,
    shared_table,
    viewed,
    warnings_of,
)

CHEATING = ["LIEEXAM", "LIEPAPER", "FRAUD", "COPYEXAM"]
CASES = {
    **dict.fromkeys(["lca2_carcinoma", "lca3_carcinoma", "lca4_carcinoma", "lca2_cheating"], ()),
    **dict.fromkeys(["lca2_gss82", "lca3_gss82", "lca3_election_missing"], ()),
    "lca2_cheating_covariates": ("GPA",),
    "lca3_election_covariates": ("PARTY",),
}
TRUTH = np.array([[0.85, 0.8, 0.75, 0.3, 0.8, 0.2], [0.2, 0.25, 0.15, 0.8, 0.3, 0.7]])
NAMES = list("abcdef")


def lca(data, items=NAMES, **settings):
    return run_analysis("latent-class-analysis", data, items=items, **settings)


def simulate(people=400, seed=0, missing=0.1):
    random = np.random.default_rng(seed)
    z = random.normal(size=people)
    second = random.logistic(size=people) < -0.8 + 0.7 * z
    answers = (random.random((people, 6)) < TRUTH[second * 1]) * 1.0
    answers[random.random(answers.shape) < missing] = np.nan
    return {**dict(zip(NAMES, answers.T, strict=True)), "z": z}


@pytest.mark.parametrize("case", CASES)
def test_answer_key(case):
    key = answer_key("choice", case)
    values, tolerance = key["values"], key["tolerance"]
    data, items = shared_table("choice", key["data"]), list(values["item_probabilities"])
    if case == "lca3_election_covariates":
        data = data.take(~np.any([data.column(name).missing for name in items], axis=0))
    classes = len(values["shares"])
    result = lca(
        data, items, classes=[classes], covariates=CASES[case], standard_errors="outer-product"
    ).result()
    fit = result.table("fit").records()[0]
    assert fit["converged"]
    assert fit["log_likelihood"] == pytest.approx(values["log_likelihood"], abs=0.01)
    assert fit["parameters"] == values["n_parameters"]
    assert fit["bic"] == pytest.approx(values["bic_n_respondents"], abs=0.02)
    assert fit["entropy"] == pytest.approx(values["relative_entropy"], abs=1e-3)
    assert column(result, "shares", "share") == pytest.approx(values["shares"], abs=0.002)
    expected, errors = (
        np.hstack(list(values[name].values())).ravel()
        for name in ("item_probabilities", "item_probability_standard_errors")
    )
    assert column(result, "probabilities", "probability") == pytest.approx(expected, abs=0.002)
    if "g_squared" in values:
        goodness = result.table("goodness").records()[0]
        assert goodness["g_squared"] == pytest.approx(values["g_squared"], abs=0.02)
        assert goodness["chi_squared"] == pytest.approx(values["chi_squared"], rel=0.002)
    if any("do not compare standard errors" in note for note in key.get("notes", ())):
        return
    within = {"rel": tolerance["standard_errors_rel"]}
    inside = (expected > 0) & (expected < 1)
    found = np.array(column(result, "probabilities", "se"), float)
    assert found[inside] == pytest.approx(errors[inside], **within)
    assert np.isnan(found[~inside]).all()
    assert column(result, "shares", "se") == pytest.approx(
        values["share_standard_errors"], **within
    )
    if CASES[case]:
        odds, errors = (
            np.array([v for group in values[name].values() for v in group.values()])
            for name in ("membership", "membership_standard_errors")
        )
        assert (np.abs(column(result, "membership", "estimate") - odds) < 0.05 * errors).all()
        assert column(result, "membership", "se") == pytest.approx(errors, **within)


def test_derivatives_agree_with_numerical_ones():
    random, layout = np.random.default_rng(1), Layout(np.array([2, 3, 4]))
    codes = random.integers(-1, layout.sizes_i, (40, 3))
    membership = Membership.of(40, {"z": (random.normal(size=40), ())})
    mixture = Mixture(layout.blocks(codes), 9, 2, membership, random.uniform(0.5, 2, 40))
    theta = random.uniform(0.2, 0.9, 20)
    _, gradient, information = mixture.curvature(theta)
    slopes = numerical_jacobian(lambda t: mixture.evaluate(t[None])[0][0], theta)
    np.testing.assert_allclose(gradient, slopes, atol=1e-5)
    curves = numerical_jacobian(lambda t: mixture.evaluate(t[None])[1][0], theta)
    np.testing.assert_allclose(information, -curves, atol=1e-4)


def test_hessian_errors_are_those_of_the_plain_likelihood():
    table = simulate()
    answers = np.column_stack([table[name] for name in NAMES])
    result = lca(Dataset.of(table), classes=[2]).result()

    def longhand(point):
        chance = point[1:].reshape(2, 1, 6)
        each = np.where(answers == 1, chance, np.where(answers == 0, 1 - chance, 1)).prod(axis=2)
        return np.log(point[0] * each[0] + (1 - point[0]) * each[1]).sum()

    def both(shares, probabilities):
        return np.array([column(result, "shares", shares)[0], *probabilities[1::2]])

    point = both("share", column(result, "probabilities", "probability"))
    assert column(result, "fit", "log_likelihood")[0] == pytest.approx(longhand(point))
    hessian = numerical_jacobian(lambda p: numerical_jacobian(longhand, p, 1e-4), point, 1e-4)
    expected = np.sqrt(np.diag(np.linalg.inv(-hessian)))
    assert both("se", column(result, "probabilities", "se")) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_three_classes_on_four_binary_items_are_not_identified(seed):
    data = shared_table("choice", "data/lca_cheating.csv")
    result = lca(data, CHEATING, classes=[3], seed=seed, starts=20).result()
    assert result.verdict.level == "unsound"
    assert "Not identified" in warnings_of(result)


def test_row_order_and_labels_change_nothing():
    table, order = simulate(), np.random.default_rng(0).permutation(400)
    words = {n: np.where(np.isnan(v), "", np.where(v, "yes", "no")) for n, v in table.items()}
    other = Dataset.of({n: v[order] for n, v in (words | {"z": table["z"] * 1e6}).items()})
    first, second = (
        lca(data, classes=[2], covariates=["z"], hold_out=1) for data in (Dataset.of(table), other)
    )
    assert first.fit.sample_digest() == second.fit.sample_digest()
    for name, key in (("probabilities", "se"), ("fit", "holdout_hit_rate"), ("membership", "p")):
        expected = column(first.result(), name, key)
        assert column(second.result(), name, key) == pytest.approx(expected, abs=1e-5)


def test_whole_weights_are_repeated_people():
    table, times = simulate(200), np.arange(200) % 3
    weighted = lca(Dataset.of(table | {"w": times}), classes=[2], weights="w").result()
    repeated = lca(Dataset.of({n: v.repeat(times) for n, v in table.items()}), classes=[2]).result()
    expected = column(repeated, "probabilities", "probability")
    assert column(weighted, "probabilities", "probability") == pytest.approx(expected, abs=1e-5)
    assert "sandwich" in weighted.methods


def test_hit_rate_rises_with_real_classes_and_not_with_noise():
    real = lca(Dataset.of(simulate(1500)), classes=[1, 2], hold_out=1, starts=5).result()
    one, two = column(real, "fit", "holdout_hit_rate")
    assert two > one + 0.08
    noise = Dataset.of(
        dict(zip(NAMES, np.random.default_rng(0).random((6, 1500)) < 0.5, strict=True))
    )
    rates = column(
        lca(noise, classes=[3], hold_out=1, starts=5).result(), "fit", "holdout_hit_rate"
    )
    assert rates[0] == pytest.approx(0.5, abs=0.04)


def test_awkward_columns_are_named():
    table = simulate(missing=0)
    table["a"][:3] = table["b"][:3] = np.nan
    data = Dataset.of(
        table | {"same": np.ones(400), "copy": table["c"], "none": np.full(400, np.nan)}
    )
    assert "'same'" in warnings_of(lca(data, [*NAMES, "same"], classes=[2]).result())
    assert "3 respondents (no item answered)" in warnings_of(
        lca(data, ["a", "b"], classes=[1]).result()
    )
    assert lca(data, [*NAMES, "copy"], classes=[2]).result().verdict.level != "good"
    for items, message in ((["a", "z"], "30 categories"), (["none"], "Nobody"), (["same"], "same")):
        with pytest.raises(InputError, match=message):
            lca(data, items)
    assert "chance patterns" in warnings_of(lca(data.take(np.arange(20)), classes=[2]).result())
    with pytest.raises(InputError, match="cannot fill"):
        lca(data.take(np.arange(4, 8)), classes=[5])


def test_a_covariate_that_predicts_class_perfectly_is_flagged():
    group = np.arange(300) % 2
    answers = np.random.default_rng(2).random((300, 6)) < np.array([0.95, 0.05])[group, None]
    data = Dataset.of(dict(zip(NAMES, answers.T, strict=True)) | {"group": group})
    result = lca(data, classes=[2], covariates=["group"], starts=5).result()
    assert result.verdict.level == "unsound"
    assert "membership effects" in warnings_of(result)


def test_names_reach_the_table_of_people_and_the_items_are_guessed():
    data = simulated_barriers().with_column(Column.of("note", ["x"] * 600))
    spec = ANALYSIS.guess(Inputs(data=data))
    assert (spec.ordinal, spec.respondent) == (tuple(BARRIERS), "patient")
    result = viewed(
        lca(data, spec.ordinal, respondent="patient", classes=[3]), **{"name:3:1": "Busy"}
    )
    assert result.table("posteriors").identifier == "patient"
    assert "Busy" in column(result, "posteriors", "class")


def test_an_item_is_tested_against_the_classes_that_the_others_give():
    """Where the others leave no doubt of the class, that is Pearson's test."""
    random = np.random.default_rng(1)
    group = random.integers(2, size=300)
    weak = np.digitize(0.4 * group + random.normal(size=300), [-0.5, 0.5])
    data = Dataset.of({"a": group, "b": group, "c": group, "d": weak})
    run = run_analysis("latent-class-analysis", data, items=data.names, classes=[2], starts=4)
    pearson = stats.chi2_contingency(stats.contingency.crosstab(group, weak).count)
    row = run.result().table("tests").records()[3]
    assert [row[f"equal_{key}"] for key in ("wald", "df", "p")] == pytest.approx(
        [pearson.statistic, 2, pearson.pvalue]
    )
