"""A simulated choice experiment on diabetes medicines, with patients who differ in several ways."""

from collections.abc import Callable
from typing import Any

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.record import Bools, Floats

EXAMPLE_ROLES: dict[str, Any] = {
    "respondent": "respondent",
    "task": "task",
    "alternative": "alternative",
    "chosen": "chosen",
    "numeric": ("hba1c_fall", "cost"),
    "categorical": ("nausea", "taken_as"),
    "opt_out": "neither",
}

_NAUSEA = ("None", "Mild", "Severe")
_TAKEN_AS = ("Daily tablet", "Weekly injection", "Daily injection")
# By class: HbA1c fall, cost, mild and severe nausea, weekly and daily injection, opt-out.
TRUE_WEIGHTS = np.array(
    [
        [1.8, -0.010, -0.2, -0.7, -0.1, -0.3, -0.5],
        [0.6, -0.012, -0.9, -2.2, -0.7, -1.6, -2.0],
        [0.5, -0.055, -0.2, -0.6, -0.2, -0.4, -1.8],
    ]
)
TRUE_SDS = np.array([0.7, 0.5, 0.0, 0.0, 0.7, 1.0, 1.5])  # the cost's is that of its logarithm
TRUE_MEANS = np.array([1.2, np.log(0.025), -0.4, -1.2, -0.3, -0.8, -1.5])
TRUE_LOADINGS = np.array(
    [[0.9, 0.0, 0.0, 0.0, 0.1, 0.2, -1.2], [0.0, 0.008, -0.2, -0.5, 0.7, 1.1, -0.6]]
)
TRUE_SCALE = 0.3

# Each person's weights (n, k), from a generator, their ages and whether they use insulin.
Weights = Callable[[np.random.Generator, Floats, Bools], Floats]


def three_classes(random: np.random.Generator, age_n: Floats, insulin_n: Bools) -> Floats:
    odds_nq = np.column_stack([0 * age_n, -0.1 - 0.9 * insulin_n, -0.7 + 0.04 * (age_n - 58)])
    return TRUE_WEIGHTS[(odds_nq + random.gumbel(size=odds_nq.shape)).argmax(axis=1)]


def continuous_weights(random: np.random.Generator, age_n: Floats, _insulin_n: Bools) -> Floats:
    beta_nk = random.normal(TRUE_MEANS, TRUE_SDS, (len(age_n), len(TRUE_MEANS)))
    beta_nk[:, 1] = -np.exp(beta_nk[:, 1])
    return beta_nk


def individual_weights(random: np.random.Generator, age_n: Floats, _insulin_n: Bools) -> Floats:
    means_k, sds_k = TRUE_WEIGHTS.mean(axis=0), np.array([1.0, 0.02, 0.9, 1.3, 1.0, 1.3, 1.6])
    return random.normal(means_k, sds_k, (len(age_n), len(sds_k)))


def scaled_weights(random: np.random.Generator, age_n: Floats, _insulin_n: Bools) -> Floats:
    """Two classes, with older people likelier to answer less consistently."""
    class_n = (random.random(len(age_n)) < 0.4).astype(int)
    noisy_n = random.logistic(size=len(age_n)) < -0.4 + 0.06 * (age_n - 58)
    return 2 * TRUE_WEIGHTS[class_n] * np.where(noisy_n, TRUE_SCALE, 1.0)[:, None]


def two_varied_classes(random: np.random.Generator, age_n: Floats, insulin_n: Bools) -> Floats:
    class_n = (random.logistic(size=len(age_n)) < -0.1 - 0.9 * insulin_n).astype(int)
    return TRUE_WEIGHTS[class_n] + random.normal(size=(len(age_n), 1)) * TRUE_LOADINGS[class_n]


def simulated_answers(
    people: int = 400, tasks: int = 12, seed: int = 7, weights: Weights = three_classes
) -> Dataset:
    random = np.random.default_rng(seed)
    age_n = random.normal(58, 11, people).round().clip(25, 88)
    insulin_n = random.random(people) < 0.35
    beta_nk = weights(random, age_n, insulin_n)

    # Four versions of the questionnaire; the two medicines of a task differ on every attribute.
    first = random.integers(3, size=(4, 4, tasks))
    pairs = np.stack([first, (first + random.integers(1, 3, first.shape)) % 3, first], axis=-1)
    fall, cost, nausea, taken_as = pairs[:, np.arange(people) % 4]  # each (n, t, 3)
    fall, cost = np.array([0.5, 1.0, 1.5])[fall], np.array([10.0, 30.0, 60.0])[cost]
    neither = np.broadcast_to(np.arange(3) == 2, fall.shape)
    x_ntjk = np.stack([fall, cost, nausea == 1, nausea == 2, taken_as == 1, taken_as == 2], axis=-1)
    x_ntjk = np.concatenate([x_ntjk * ~neither[..., None], neither[..., None]], axis=-1)
    utility_ntj = np.einsum("ntjk,nk->ntj", x_ntjk, beta_nk)
    picked_nt = (utility_ntj + random.gumbel(size=fall.shape)).argmax(axis=2)

    person, task, option = np.indices(fall.shape).reshape(3, -1)
    blank = neither.ravel()

    def amounts(name: str, values: np.ndarray, label: str, unit: str) -> Column:
        return Column.of(name, np.where(blank, np.nan, values.ravel()), label=label, unit=unit)

    def levels(name: str, codes: np.ndarray, label: str, texts: tuple[str, ...]) -> Column:
        cells = np.where(blank, -1, codes.ravel()).astype(np.int32)
        return Column(name=name, kind="categorical", cells=cells, texts=texts, label=label)

    return Dataset.of(
        [
            Column.of("respondent", person + 1, kind="identifier"),
            Column.of("task", task + 1),
            Column.of("alternative", option + 1),
            Column.of("chosen", picked_nt[person, task] == option),
            amounts("hba1c_fall", fall, "Fall in HbA1c", "% point"),
            levels("nausea", nausea, "Nausea", _NAUSEA),
            levels("taken_as", taken_as, "Taken as", _TAKEN_AS),
            amounts("cost", cost, "Monthly cost", "USD"),
            Column.of("neither", blank),
            Column.of("age", age_n[person]),
            Column.of("uses_insulin", insulin_n[person]),
        ]
    )
