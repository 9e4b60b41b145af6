"""Simulated data for the examples of this family."""

import numpy as np

from preflab.core.dataset import Column, Dataset


def simulated_patients(people: int = 320) -> Dataset:
    random = np.random.default_rng(4)
    hospital_n = random.random(people) < 0.45
    schooling = ("School", "College", "University")
    education_n = random.choice([*schooling, ""], people, p=[0.42, 0.3, 0.25, 0.03])
    years_n = random.lognormal(1.6 + 0.4 * hospital_n, 0.7).round()
    eq5d_n = np.minimum(random.normal(0.76 - 0.08 * hospital_n, 0.2), 1).round(3)
    return Dataset.of(
        [
            Column.of("patient", np.arange(people) + 1, kind="identifier"),
            Column.of("clinic", np.where(hospital_n, "Hospital", "Community")),
            Column.of("age", random.normal(61, 12, people).round(), label="Age", unit="years"),
            Column.of("sex", random.choice(["Female", "Male"], people), label="Sex"),
            Column.of("education", education_n, texts=schooling, label="Education"),
            Column.of("years_ill", years_n, label="Years since diagnosis"),
            Column.of("eq5d", eq5d_n, label="EQ-5D index"),
        ]
    )


def simulated_survey(people: int = 300) -> Dataset:
    """Ten tasks, a dominance test and a repeat. Of every 50 people, the first three answer at
    random and fast, the fourth always picks the left, and the fifth always opts out."""
    random = np.random.default_rng(5)
    first_tk = random.integers(3, size=(12, 3))
    levels_tjk = np.stack([first_tk, (first_tk + random.integers(1, 3, (12, 3))) % 3], axis=1)
    levels_tjk[10], levels_tjk[11] = [[0, 2, 2], [2, 0, 0]], levels_tjk[2, ::-1]
    utility_tj = np.pad(levels_tjk @ [2.2, -1.6, -1.0] + 3.2, ((0, 0), (0, 1)))
    pick_nt = (utility_tj + random.gumbel(size=(people, 12, 3))).argmax(axis=2)
    seconds_nt = random.lognormal(random.normal(2.8, 0.3, (people, 1)), 0.4, (people, 12))
    habit_n = np.arange(people) % 50
    pick_nt[habit_n < 3] = random.integers(2, size=((habit_n < 3).sum(), 12))
    seconds_nt[habit_n < 3] /= 7
    pick_nt[habit_n == 3], pick_nt[habit_n == 4] = 0, 2

    person, task, option = np.indices((people, 12, 3)).reshape(3, -1)
    levels_rk = np.where(option[:, None] == 2, np.nan, levels_tjk[task, option % 2])
    return Dataset.of(
        [
            Column.of("respondent", person + 1, kind="identifier"),
            Column.of("task", task + 1),
            Column.of("alternative", option + 1),
            Column.of("task_role", np.array([*["main"] * 10, "dominance", "repeat"])[task]),
            Column.of("repeats", np.where(task == 11, 3, np.nan)),
            Column.of("chosen", pick_nt[person, task] == option),
            Column.of("relief", 40 + 20 * levels_rk[:, 0], label="Chance of relief", unit="%"),
            Column.of("risk", 1 + 4 * levels_rk[:, 1], label="Risk of infection", unit="%"),
            Column.of("cost", 20 + 30 * levels_rk[:, 2], label="Monthly cost", unit="USD"),
            Column.of("opt_out", option == 2),
            Column.of("seconds", seconds_nt[person, task].round(1)),
        ]
    )
