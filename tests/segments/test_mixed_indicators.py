"""Ordinal and continuous indicators, the profile plot and the bootstrap test."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from preflab.choice.example import EXAMPLE_ROLES, TRUE_WEIGHTS, simulated_answers
from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
from preflab.core.progress import SILENT
from preflab.data.steps.registry import SetVariable
from preflab.segments.examples import BARRIERS, RATINGS, simulated_barriers
from preflab.segments.lca.analysis import ANALYSIS
from preflab.segments.lca.model import ClassModel
from preflab.segments.lca.search import Patterns
from preflab.study.recipes.proposals import propose
from tests.support import column, numerical_jacobian, run_analysis, viewed, warnings_of

ROLES = {"items": ["yes"], "ordinal": ["o0", "o1"], "continuous": ["y0", "y1", "idle"]}
INTERCEPTS, LEANINGS = np.array([0, 0.5, 0.2, -0.4]), np.array([[-0.8, 0.7], [0.6, -0.5]])
CHANCES = special.softmax(INTERCEPTS + LEANINGS[:, :, None] * np.arange(4), axis=2)  # class, item
MEANS, SDS = np.array([[50, 2, 0], [65, 0.5, 0]]), np.array([10, 1, 1])


def mixed(random, size=400, missing=0.05, second_share=0.35):
    second = 1 * (random.random(size) < second_share)
    ordinal = (random.random((size, 2, 1)) > CHANCES.cumsum(axis=2)[second]).sum(axis=2)
    yes = random.random(size) < 0.25 + 0.5 * second
    every = np.column_stack([yes, ordinal, random.normal(MEANS[second], SDS)])
    every[random.random(every.shape) < missing] = np.nan
    names = [name for own in ROLES.values() for name in own]
    return Dataset.of(dict(zip(names, every.T, strict=True)) | {"z": random.normal(size=size)})


def lca(data, **settings):
    return run_analysis("latent-class-analysis", data, **settings)


def longhand(data, theta):
    """Two classes in the usual parameters, and the class's chances of each ordinal answer."""
    odds, yes, intercepts, leanings, means, log_sds = np.split(theta, [1, 3, 9, 11, 17])
    logs = np.log(special.expit([-odds[0], odds[0]]))
    logs = logs + np.nan_to_num(
        stats.bernoulli.logpmf(data.numbers("yes")[:, None], special.expit(yes))
    )
    for i, name in enumerate(ROLES["ordinal"]):
        linear = np.append(0, intercepts[3 * i : 3 * i + 3]) + np.outer([0, leanings[i]], range(4))
        own = np.vstack([special.log_softmax(linear, axis=1).T, [0, 0]])
        logs = logs + own[np.nan_to_num(data.numbers(name), nan=-1).astype(int)]
    for v, name in enumerate(ROLES["continuous"]):
        density = stats.norm(means[[v, v + 3]], np.exp(log_sds[v]))
        logs = logs + np.nan_to_num(density.logpdf(data.numbers(name)[:, None]))
    return special.logsumexp(logs, axis=1).sum()


def test_the_fit_is_the_longhand_maximum_with_its_errors():
    data = mixed(np.random.default_rng(0))
    start = [-0.6, -1, 1, *[0] * 6, 1, -1, *MEANS.ravel(), *np.log(SDS)]
    best = optimize.minimize(lambda theta: -longhand(data, theta), start, method="BFGS")
    result = lca(data, **ROLES, classes=[2], starts=10).result()
    fit = result.table("fit").records()[0]
    assert fit["log_likelihood"] == pytest.approx(-best.fun, abs=1e-4)
    assert fit["parameters"] == len(start)
    assert result.verdict.level == "good"
    assert column(result, "means", "mean") == pytest.approx(best.x[11:17], abs=2e-3)
    assert column(result, "means", "sd")[:3] == pytest.approx(np.exp(best.x[17:]), rel=1e-3)

    def slopes(theta):
        return numerical_jacobian(lambda t: np.array([longhand(data, t)]), theta, 1e-4)[0]

    errors = np.sqrt(np.diag(np.linalg.inv(-numerical_jacobian(slopes, best.x, 1e-3))))
    assert column(result, "means", "se") == pytest.approx(errors[11:17], rel=2e-3)
    first_item = special.softmax(np.append(0, best.x[3:6]))
    assert column(result, "probabilities", "probability")[2:6] == pytest.approx(
        first_item, abs=1e-3
    )


@pytest.mark.parametrize("variances", ["equal", "by-class"])
def test_derivatives(variances):
    random = np.random.default_rng(1)
    spec = ANALYSIS.spec_type.parse(ROLES | {"variances": variances, "covariates": ["z"]})
    data = ANALYSIS.check(Inputs({"data": mixed(random, 80)}), spec)
    model = ClassModel.of(data)
    mixture = Patterns.of(model, data, SILENT).mixture(3)
    likelihood = model.likelihood(mixture)
    theta = random.uniform(0.6, 1.1, model.sources(mixture).max() + 1)
    _, gradient, information = likelihood.curvature(theta)
    values, slopes = (lambda t, k=k: likelihood.evaluate(t[None])[k].ravel() for k in (0, 1))
    assert gradient == pytest.approx(numerical_jacobian(values, theta)[0], abs=1e-5)
    assert -information == pytest.approx(numerical_jacobian(slopes, theta), abs=1e-4)


def test_a_class_that_always_gives_the_lowest_answer_is_no_fault():
    random = np.random.default_rng(2)
    answers = random.binomial(3, 0.55, (300, 4)) * (random.random((300, 1)) < 0.4)
    data = Dataset.of({f"q{i}": own for i, own in enumerate(answers.T)})
    result = lca(data, ordinal=data.names, classes=[2], starts=10).result()
    assert result.verdict.level == "good"
    assert column(result, "probabilities", "probability")[:4] == pytest.approx([1, 0, 0, 0])


def test_variances_by_class_are_recovered_and_a_spike_is_not_reported_as_sound():
    random = np.random.default_rng(3)
    second = random.random((600, 1)) < 0.4
    values = random.normal(3 * second, 1 + second, (600, 3))
    settings = {"continuous": ["a", "b", "c"], "variances": "by-class", "classes": [2]}
    result = lca(Dataset.of(dict(zip("abc", values.T, strict=True))), **settings).result()
    assert column(result, "means", "sd") == pytest.approx([1] * 3 + [2] * 3, rel=0.12)
    values[~second[:, 0]] = 0
    result = lca(Dataset.of(dict(zip("abc", values.T, strict=True))), **settings).result()
    assert result.verdict.level == "unsound"
    assert "single value" in warnings_of(result)


def test_measurements_that_go_together_inside_a_class_are_named():
    data = mixed(np.random.default_rng(4))
    copy = data.numbers("idle") + np.random.default_rng(5).normal(size=data.size)
    data = Dataset.of({name: data.numbers(name) for name in data.names} | {"copy": copy})
    roles = ROLES | {"continuous": [*ROLES["continuous"], "copy"]}
    assert "idle with copy" in warnings_of(lca(data, **roles, classes=[2], starts=6).result())


def test_the_profile_has_a_line_for_each_class_and_a_point_for_each_indicator():
    data = simulated_barriers()
    run = lca(data, items=list(BARRIERS), continuous=list(RATINGS), classes=[1, 3], starts=6)
    figure = next(own for own in run.result().figures if own.key == "profiles")
    assert [(own.kind, len(own.y)) for own in figure.series] == [("linked", 10)] * 3
    chances = column(run.result(), "probabilities", "probability")[:3]
    assert figure.series[0].y[0] == pytest.approx(chances[1] / 2 + chances[2])
    assert figure.series[0].y[6] == pytest.approx(
        column(run.result(), "means", "mean")[0] / 10, abs=0.06
    )
    everyone = viewed(run, solution="1")
    assert column(everyone, "means", "mean")[0] == pytest.approx(
        data.numbers("rate_benefit").mean()
    )


def test_answers_with_no_order_are_not_averaged_or_taken_as_a_scale_in_silence():
    random = np.random.default_rng(6)
    data = Dataset.of({name: random.choice(["red", "green", "blue"], 90) for name in "abc"})
    figure = lca(data, items=data.names, classes=[1]).result().figures[0]
    assert list(figure.x.categories[:3]) == ["a: blue", "a: green", "a: red"]
    with pytest.raises(InputError, match=r"order of the answers .* is not known"):
        lca(data, ordinal=data.names, classes=[1])
    for order in (("red", "blue", "green"), ("blue", "green", "red")):
        ordered = SetVariable(column="a", levels=order).apply(data, None)
        assert lca(ordered, ordinal=["a"], classes=[1]).fit.sample.items[0].categories == order
    unsure = Dataset.of({"a": random.choice(["Never", "Often", "Don't know"], 90)})
    with pytest.raises(InputError, match="no place on an ordered scale"):
        lca(unsure, ordinal=["a"])


def test_a_file_of_scores_is_proposed_as_measurements():
    values = np.random.default_rng(7).normal(size=(4, 100))
    data = Dataset.of(dict(zip(["anxiety", "sleep", "pain", "mood"], values, strict=True)))
    assert ANALYSIS.guess(Inputs({"data": data})).continuous == data.names


def test_the_bootstrap_finds_two_classes_of_answers():
    data = mixed(np.random.default_rng(8), 200)
    settings = {"classes": [1, 2, 3], "starts": 20, "bootstrap_test": True, "bootstrap_samples": 24}
    result = lca(data, **ROLES, **settings).result()
    first, second = result.table("bootstrap_test").records()
    heights = column(result, "fit", "log_likelihood")
    assert first["statistic"] == pytest.approx(2 * (heights[1] - heights[0]))
    assert (first["p"], first["samples"]) == (1 / 25, 24)
    assert second["p"] > 0.05
    assert "finds 2 classes enough" in result.verdict.text


def test_the_bootstrap_finds_two_classes_of_choices():
    def two(random, age, _insulin):
        return TRUE_WEIGHTS[1 * (random.random(len(age)) < 0.4)]

    data = simulated_answers(people=120, tasks=8, weights=two)
    settings = {"classes": [1, 2, 3], "starts": 20, "bootstrap_test": True, "bootstrap_samples": 24}
    result = run_analysis("latent-class-logit", data, **EXAMPLE_ROLES, **settings).result()
    assert [p <= 0.05 for p in column(result, "bootstrap_test", "p")] == [True, False]
    with pytest.raises(InputError, match="no scale classes"):
        run_analysis("latent-class-logit", data, **EXAMPLE_ROLES, **settings, scale_classes=2)


def test_items_in_the_words_of_a_scale_are_proposed_as_ordered():
    random, words = np.random.default_rng(1), ["Never", "Rarely", "Sometimes", "Often", "Always"]
    names = ("Fatigue", "Pain", "Worry", "Insomnia")
    inputs = Inputs(data=Dataset.of({n: random.choice(words, 90).tolist() for n in names}))
    assert (ANALYSIS.guess(inputs).items, ANALYSIS.guess(inputs).ordinal) == ((), names)
    listed = propose("latent-class-analysis", inputs, {"items": names[:3]}).settings
    assert listed["items"] == names[:3] and not listed.get("ordinal")
    coded = Inputs(data=Dataset.of({n: random.integers(1, 6, 90) for n in names}))
    assert (ANALYSIS.guess(coded).items, ANALYSIS.guess(coded).ordinal) == (names, ())
