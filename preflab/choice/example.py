"""A simulated choice experiment on diabetes medicines, with three classes of patient."""

from typing import Any

import numpy as np

from preflab.core.dataset import Column, Dataset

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


def simulated_answers(people: int = 400, tasks: int = 12, seed: int = 7) -> Dataset:
    random = np.random.default_rng(seed)
    age_n = random.normal(58, 11, people).round().clip(25, 88)
    insulin_n = random.random(people) < 0.35
    odds_nq = np.column_stack(
        [np.zeros(people), -0.1 - 0.9 * insulin_n, -0.7 + 0.04 * (age_n - 58)]
    )
    class_n = (odds_nq + random.gumbel(size=odds_nq.shape)).argmax(axis=1)

    # Four versions of the questionnaire; the two medicines of a task differ on every attribute.
    first = random.integers(3, size=(4, 4, tasks))
    pairs = np.stack([first, (first + random.integers(1, 3, first.shape)) % 3, first], axis=-1)
    fall, cost, nausea, taken_as = pairs[:, np.arange(people) % 4]  # each (n, t, 3)
    fall, cost = np.array([0.5, 1.0, 1.5])[fall], np.array([10.0, 30.0, 60.0])[cost]
    neither = np.broadcast_to(np.arange(3) == 2, fall.shape)
    x_ntjk = np.stack([fall, cost, nausea == 1, nausea == 2, taken_as == 1, taken_as == 2], axis=-1)
    x_ntjk = np.concatenate([x_ntjk * ~neither[..., None], neither[..., None]], axis=-1)
    utility_ntj = np.einsum("ntjk,nk->ntj", x_ntjk, TRUE_WEIGHTS[class_n])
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
