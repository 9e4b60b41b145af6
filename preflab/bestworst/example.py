"""A simulated best-worst survey on what helps people to manage diabetes, with three classes."""

import numpy as np

from preflab.core.dataset import Column, Dataset

TITLE = "What helps to manage diabetes (simulated)"
ROLES = {
    "respondent": "respondent",
    "task": "task",
    "best": "best",
    "worst": "worst",
    "item": "item",
}
ITEMS = (
    "Family support",
    "Time with a nurse",
    "Cheaper medicines",
    "Knowing more",
    "Places to exercise",
    "Healthy food nearby",
    "Phone reminders",
)
# A balanced incomplete block design: every item is in four sets, and every pair in two.
SETS = (np.array([0, 3, 5, 6]) + np.arange(7)[:, None]) % 7
TRUE_WEIGHTS = np.array(
    [
        [0.2, 1.8, 0.0, 1.5, -1.2, -0.8, -1.5],
        [0.0, -0.5, 2.4, -0.6, -0.6, 1.0, -1.7],
        [2.2, -0.6, -1.4, -0.4, 0.9, 0.3, -1.0],
    ]
)


def simulated_best_worst(people: int = 300, seed: int = 2) -> Dataset:
    random = np.random.default_rng(seed)
    income_n = random.random(people) < 0.4
    odds_nq = np.column_stack([np.zeros(people), -0.9 + 1.4 * income_n, np.full(people, -0.6)])
    class_n = (odds_nq + random.gumbel(size=odds_nq.shape)).argmax(axis=1)
    utility_ntj = TRUE_WEIGHTS[class_n][:, SETS]
    best_nt = (utility_ntj + random.gumbel(size=utility_ntj.shape)).argmax(axis=2)
    rest_ntj = np.where(np.arange(4) == best_nt[..., None], -np.inf, -utility_ntj)
    worst_nt = (rest_ntj + random.gumbel(size=utility_ntj.shape)).argmax(axis=2)
    person, task, option = np.indices(utility_ntj.shape).reshape(3, -1)
    cells = SETS[task, option].astype(np.int32)
    return Dataset.of(
        [
            Column.of("respondent", person + 1, kind="identifier"),
            Column.of("task", task + 1),
            Column(name="item", kind="categorical", cells=cells, texts=ITEMS, label="Item"),
            Column.of("best", best_nt[person, task] == option),
            Column.of("worst", worst_nt[person, task] == option),
            Column.of("age", random.normal(58, 11, people).round()[person]),
            Column.of("low_income", income_n[person]),
        ]
    )
