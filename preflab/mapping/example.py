"""Simulated patients who answered the EQ-5D-3L and an invented arthritis questionnaire."""

import numpy as np

from preflab.core.dataset import Column, Dataset

SCORES = ("function_score", "pain_score", "mood_score")
ANSWERS = ("eq5d_mo", "eq5d_sc", "eq5d_ua", "eq5d_pd", "eq5d_ad")


def simulated_patients(size: int = 600, seed: int = 11, *, trial: bool = False) -> Dataset:
    """Three kinds of ill health drive both questionnaires. A trial has arms, and no EQ-5D."""
    random = np.random.default_rng(seed)
    age_n, treated_n = random.integers(40, 86, size), np.arange(size) % 2
    overall_n = random.normal(size=size) + (age_n - 62) / 60 - 0.4 * treated_n * trial
    ill_n3 = 0.8 * overall_n[:, None] + 0.55 * random.normal(size=(size, 3))
    scores_n3 = np.clip(np.round(68 - 19 * ill_n3 + random.normal(0, 6, (size, 3))), 0, 100)
    problems_n5 = ill_n3[:, [0, 0, 0, 1, 2]] + random.normal(0, 0.5, (size, 5))
    some_5, extreme_5 = [0.3, 1.0, 0.2, -0.1, 0.6], [2.4, 2.4, 1.9, 1.6, 2.0]
    answers_n5 = 1 + (problems_n5 > some_5) + (problems_n5 > extreme_5)
    columns = {
        **({"arm": np.array(["Placebo", "Treatment"])[treated_n]} if trial else {}),
        "age": age_n,
        "sex": random.choice(["Female", "Male"], size),
        **dict(zip(SCORES, scores_n3.T, strict=True)),
        **({} if trial else dict(zip(ANSWERS, answers_n5.T, strict=True))),
    }
    patient = Column.of("patient", np.arange(size) + 1, kind="identifier")
    return Dataset.of([patient, *(Column.of(*pair) for pair in columns.items())])
