"""Simulated patients in three groups, by what keeps them from taking their medicines."""

import numpy as np

from preflab.core.dataset import Column, Dataset

BARRIERS = {
    "forgets": "Forgets doses",
    "routine": "No daily routine",
    "side_effects": "Fears side effects",
    "doubts_need": "Doubts the need",
    "cost": "Cannot afford it",
    "pharmacy": "Pharmacy too far",
}
RATINGS = {
    "rate_benefit": "Importance of benefit",
    "rate_safety": "Importance of safety",
    "rate_ease": "Importance of ease",
    "rate_price": "Importance of price",
}
_ANSWERS = ("Never", "Sometimes", "Often")
# By class: the leaning to each barrier, and the mean rating from 0 to 10.
_LEANINGS = np.array(
    [[2, 1.5, -2, -2, -1.5, -2], [-1.5, -2, 2, 1.5, -1, -2], [-1, -1, -1, -2, 2, 2]]
)
_MEAN_RATINGS = np.array([[7, 4, 8, 3], [4, 8.5, 4, 3], [7, 4, 4, 8.5]])


def simulated_barriers(people: int = 600, seed: int = 3) -> Dataset:
    random = np.random.default_rng(seed)
    age_n = random.normal(60, 12, people).round().clip(25, 90)
    insured_n = random.random(people) < 0.7
    odds_nq = np.column_stack([np.zeros(people), -0.3 + 0.04 * (age_n - 60), 0.2 - 1.5 * insured_n])
    class_n = (odds_nq + random.gumbel(size=odds_nq.shape)).argmax(axis=1)
    answers_ni = np.digitize(_LEANINGS[class_n] + random.logistic(size=(people, 6)), (-1, 1))
    answers_ni[random.random(answers_ni.shape) < 0.02] = -1
    ratings_nv = (_MEAN_RATINGS[class_n] + random.normal(0, 1.3, (people, 4))).round().clip(0, 10)
    sex_n = np.where(random.random(people) < 0.52, "Female", "Male")
    missed_n = random.poisson(np.array([3.0, 6.0, 5.0])[class_n])
    return Dataset.of(
        [
            Column.of("patient", np.arange(people) + 1, kind="identifier"),
            *(
                Column(name=name, kind="categorical", cells=cells, texts=_ANSWERS, label=label)
                for (name, label), cells in zip(
                    BARRIERS.items(), answers_ni.T.astype(np.int32, order="C"), strict=True
                )
            ),
            Column.of("age", age_n, label="Age", unit="years"),
            Column.of("sex", sex_n, label="Sex"),
            Column.of("insured", np.where(insured_n, "Yes", "No"), label="Insured"),
            Column.of("missed_doses", missed_n, label="Doses missed last month"),
            *(
                Column.of(name, values, label=label)
                for (name, label), values in zip(RATINGS.items(), ratings_nv.T, strict=True)
            ),
        ]
    )
