"""Latent class analysis, class profiles, k-means and the comparison of two segmentations."""

import numpy as np
import pytest
from scipy.special import expit

from preflab.choice.example import EXAMPLE_ROLES, TRUE_WEIGHTS, simulated_answers
from preflab.core.dataset import Column, Dataset
from tests.calibration.outcomes import Outcomes, holds, is_green
from tests.calibration.rates import Simulation
from tests.segments.test_mixed_indicators import CHANCES, MEANS, ROLES, mixed
from tests.support import column, run_analysis

pytestmark = pytest.mark.slow

# The chance of a yes in each class. The last item does not tell them apart.
APART = np.array([[0.85, 0.8, 0.75, 0.2, 0.3, 0.15, 0.4], [0.2, 0.25, 0.15, 0.75, 0.8, 0.7, 0.4]])
OVERLAPPING = 0.5 + 0.7 * (APART - 0.5)
ITEMS = [f"q{i}" for i in range(7)]
LOG_ODDS = np.array([-0.6, 0.7])  # of the second class: a constant, and the slope in z
SECOND_SHARE = expit(
    LOG_ODDS @ [np.ones(10**6), np.random.default_rng(0).normal(size=10**6)]
).mean()


def people(random, size, chances=APART, missing=0.0):
    z = random.normal(size=size)
    second = random.random(size) < expit(LOG_ODDS[0] + LOG_ODDS[1] * z)
    answers = 1.0 * (random.random((size, 7)) < chances[second * 1])
    answers[random.random(answers.shape) < missing] = np.nan
    described = {"y": second + random.normal(size=size), "z": z}
    described["ill"] = np.where(random.random(size) < 0.2 + 0.3 * second, "Yes", "No")
    described |= {f"noise{v}": random.gamma(2, size=size) for v in range(3)}
    described |= {f"sex{v}": random.choice(["F", "M"], size) for v in range(3)}
    return Dataset.of(dict(zip(ITEMS, answers.T, strict=True)) | described)


def two_classes(data, **settings):
    """The run, and the true class of each of its classes."""
    run = run_analysis(
        "latent-class-analysis", data, items=ITEMS, classes=[2], starts=4, **settings
    )
    chances = run.fit.solutions[0].coefficients.point_p.reshape(2, 7, 2)[:, :3, 1].sum(axis=1)
    return run, np.argsort(-chances)


@pytest.mark.parametrize(("size", "missing"), [(100, 0), (500, 0), (300, 0.2)])
def test_latent_class_analysis(size, missing):
    random, seen, found = np.random.default_rng(size), Outcomes(), []
    for study in range(300):
        data = people(random, size, missing=missing)
        run, order = two_classes(data, covariates=["z"])
        result, odds = run.result(), np.exp(LOG_ODDS * (order[1] - order[0]))
        yes = holds(result, "probabilities", APART[order].ravel(), rows=slice(1, None, 2))
        seen.covered["Probabilities"].append(yes)
        share = SECOND_SHARE if order[1] else 1 - SECOND_SHARE
        seen.covered["Share"].append(holds(result, "shares", share, rows=1))
        seen.covered["Odds ratio"].append(holds(result, "membership", odds[1], rows=1))
        seen.p_values["Equal across classes"].append(column(result, "tests", "equal_p")[-1])
        if study < 30:
            usual = run_analysis("latent-class-analysis", data, items=ITEMS, classes=[1, 2, 3])
            seen.clean.append(is_green(result := usual.result()))
            found.append(result.table("shares").size == 2)
    gaps = f", {missing:.0%} missing" if missing else ""
    simulation = Simulation("Latent class analysis", f"Two classes, {size} people, 7 items{gaps}")
    seen.judge(simulation)
    simulation.rate("Two classes opened, of 1 to 3", found, 0.9, 1)


@pytest.mark.parametrize("size", [150, 600])
def test_items_that_do_not_separate_three_classes(size):
    """Six yes-or-no items define the classes, and three with four answers are unrelated."""
    random, seen = np.random.default_rng(size), Outcomes()
    leanings = 1.8 * np.array(
        [[1, 1, 1, -1, -1, -1], [-1, -1, -1, 1, 1, -1], [1, -1, -1, -1, 1, 1]]
    )
    for _ in range(150):
        telling = leanings[random.integers(3, size=size)] + random.logistic(size=(size, 6)) > 0
        idle = np.digitize(random.logistic(size=(size, 3)), [-0.7, 0.5, 1.7])
        data = Dataset.of({f"q{i}": own for i, own in enumerate([*telling.T, *idle.T])})
        run = run_analysis("latent-class-analysis", data, items=data.names, classes=[3], starts=4)
        seen.p_values["Equal across classes"].append(column(run.result(), "tests", "equal_p")[6:])
    seen.judge(Simulation("Latent class analysis", f"Three classes, {size} people, 9 items"))


def test_counted_patterns():
    random, seen = np.random.default_rng(1), Outcomes()
    for _ in range(150):
        data = people(random, 2000)
        answers = np.column_stack([data.numbers(name) for name in ITEMS])
        patterns, counts = np.unique(answers, axis=0, return_counts=True)
        table = Dataset.of(dict(zip(ITEMS, patterns.T, strict=True)) | {"count": counts})
        run, order = two_classes(table, counts="count")
        yes = holds(run.result(), "probabilities", APART[order].ravel(), rows=slice(1, None, 2))
        seen.covered["Probabilities"].append(yes)
    seen.judge(Simulation("Latent class analysis", "Two classes, 2,000 people as counted patterns"))


@pytest.mark.parametrize(
    ("size", "chances", "name"),
    [(100, APART, "Distinct"), (500, APART, "Distinct"), (500, OVERLAPPING, "Overlapping")],
    ids=["small", "usual", "overlapping"],
)
def test_class_profiles(size, chances, name):
    random, seen = np.random.default_rng([size, 1]), Outcomes()
    noise, sexes = ([f"{stem}{v}" for v in range(3)] for stem in ("noise", "sex"))
    for _ in range(300):
        data = people(random, size, chances)
        run, order = two_classes(data)
        inputs = {"classes": run.fit, "data": data}
        roles = {"numeric": ["y", *noise], "categorical": ["ill", *sexes], "logit": False}
        result = run_analysis("class-profiles", inputs, **roles).result()
        each = result.table("intervals").size // 2
        seen.covered["Means"].append(holds(result, "intervals", order, rows=[0, each]))
        shares = holds(result, "intervals", 20 + 30 * order, rows=[5, each + 5])
        seen.covered["Percentages"].append(shares)
        p = column(result, "tests", "p")
        seen.p_values["ANOVA and Kruskal–Wallis"].append(p[2:8])
        seen.p_values["Chi-square"].append(p[9:])
        seen.clean.append(is_green(result))
        result = run_analysis("class-profiles", inputs, numeric=["z", "noise0"]).result()
        odds = np.exp(LOG_ODDS[1] * (order[1] - order[0]))
        seen.covered["Odds ratio"].append(holds(result, "membership", odds, rows=1))
        seen.p_values["No effect on membership"].append(
            column(result, "membership_tests", "effect_p")[1]
        )
    seen.judge(Simulation("Class profiles", f"{name} classes, {size} people"))


def ratings(random, size, apart):
    centres = apart * np.array([[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0]])
    values = centres[random.integers(3, size=size)] + random.normal(size=(size, 4))
    return Dataset.of({f"v{v}": values[:, v] for v in range(4)})


def clustered(data, **settings):
    return run_analysis("k-means", data, variables=data.names, **settings)


@pytest.mark.parametrize("size", [60, 300])
def test_k_means(size):
    random, settings = np.random.default_rng(size), {"clusters": [1, 2, 3, 4], "starts": 50}
    real, none = (
        [clustered(ratings(random, size, apart), **settings).result() for _ in range(40)]
        for apart in (4, 0)
    )
    simulation = Simulation("k-means", f"Three clusters, {size} people, 50 starts")
    simulation.is_clean([is_green(result) for result in real])
    simulation.rate("Three opened, of 1 to 4", [r.table("shares").size == 3 for r in real], 0.9, 1)
    simulation = Simulation("k-means", f"No clusters, {size} people, 50 starts")
    simulation.rate("Warned", [not is_green(result) for result in none], 0.9, 1)


@pytest.mark.parametrize("size", [60, 300])
def test_unrelated_segmentations(size):
    random, seen = np.random.default_rng(size), Outcomes()
    fits = [clustered(ratings(random, size, 4), clusters=[3], starts=5).fit for _ in range(25)]
    for place, first in enumerate(fits):
        for second in fits[:place]:  # under independence, pairs that share one are independent
            result = run_analysis(
                "compare-segmentations", {"first": first, "second": second}
            ).result()
            seen.p_values["Chi-square"].append(column(result, "agreement", "p"))
            seen.clean.append(is_green(result))
    seen.judge(Simulation("Compare two segmentations", f"Unrelated clusters, {size} people"))


@pytest.mark.parametrize(("size", "variances"), [(150, "equal"), (500, "equal"), (500, "by-class")])
def test_ordinal_and_continuous_indicators(size, variances):
    random, seen = np.random.default_rng(size), Outcomes()
    for _ in range(300):
        data = mixed(random, size)
        data = data.with_column(Column.of("coin", random.integers(3, size=size)))
        roles = ROLES | {"items": ["yes", "coin"], "variances": variances}
        result = run_analysis(
            "latent-class-analysis", data, **roles, classes=[2], starts=4
        ).result()
        order = np.argsort(column(result, "means", "mean")[::3])
        rows = [*range(5, 13), *range(18, 26)]
        seen.covered["Ordinal probabilities"].append(
            holds(result, "probabilities", CHANCES[order].ravel(), rows=rows)
        )
        seen.covered["Means"].append(holds(result, "means", MEANS[order].ravel()))
        seen.covered["Share"].append(holds(result, "shares", [0.65, 0.35][order[1]], rows=1))
        seen.p_values["Equal means"].append(column(result, "mean_tests", "equal_p")[2])
        seen.p_values["Equal across classes"].append(column(result, "tests", "equal_p")[1])
        seen.clean.append(is_green(result))
    name = f"Mixed indicators, {size} people, variances {variances.replace('-', ' ')}"
    seen.judge(Simulation("Latent class analysis", name))


@pytest.mark.parametrize("analysis", ["latent-class-analysis", "latent-class-logit"])
@pytest.mark.parametrize("true_classes", [1, 2])
def test_bootstrap_test_of_classes(analysis, true_classes):
    """With 19 samples the test rejects only if none is as large, which should be 1 time in 20."""
    random, seen = np.random.default_rng(true_classes), Outcomes()
    share, classes = 0.35 * (true_classes - 1), [true_classes, true_classes + 1]

    def weights(random, age, _insulin):
        return TRUE_WEIGHTS[1 * (random.random(len(age)) < share)]

    for seed in range(200):
        if analysis == "latent-class-logit":
            data = simulated_answers(people=120, tasks=8, seed=seed, weights=weights)
            roles = EXAMPLE_ROLES | {"compare_mixed": False}
        else:
            data, roles = mixed(random, 150, second_share=share), ROLES
        settings = {"classes": classes, "bootstrap_test": True, "bootstrap_samples": 19}
        run = run_analysis(analysis, data, **roles, **settings, seed=seed)
        seen.p_values["Bootstrap test"].append(run.fit.tests[0].p - 1e-9)
    name = analysis.replace("-", " ").capitalize()
    seen.judge(Simulation(name, f"Bootstrap test of a true {classes[0]} against {classes[1]}"))


def test_people_who_answered_three_times():
    random, seen = np.random.default_rng(3), Outcomes()
    for _ in range(300):
        second_r = np.repeat(random.random(200) < 0.35, 3)
        answers = 1.0 * (random.random((600, 7)) < APART[second_r * 1])
        data = Dataset.of({"id": np.arange(600) // 3} | dict(zip(ITEMS, answers.T, strict=True)))
        run, order = two_classes(data)
        share = 0.35 if order[1] else 0.65
        seen.covered["Share"].append(holds(run.result(), "shares", share, rows=1))
    seen.judge(Simulation("Latent class analysis", "200 people at three visits"))
