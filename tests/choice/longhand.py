"""Small irregular choice data, and their likelihood written out one task at a time."""

import numpy as np
import pandas as pd
from scipy.special import log_softmax, logsumexp

from preflab.core.dataset import Dataset

IDS = {"respondent": "person", "task": "task", "chosen": "chosen"}
ROUTES = np.array(["injection", "patch", "tablet"])


def simulate(people=60, seed=0, classes=1):
    """Unequal numbers of tasks and options, with weights and respondent variables."""
    random = np.random.default_rng(seed)
    rows = []
    for person in range(people):
        age, weight, sign = (
            random.integers(20, 80),
            random.uniform(0.5, 2),
            (-1) ** (person % classes),
        )
        region = random.choice(["north", "south", "west"])
        for task in range(random.integers(5, 10)):
            size = random.integers(2, 5)
            cost, route = random.integers(1, 6, size) * 10.0, random.integers(3, size=size)
            utility = -0.04 * cost + sign * np.array([0, 0.6, 1.4])[route]
            picked = (utility + random.gumbel(size=size)).argmax()
            rows += [
                (
                    person,
                    task,
                    j + 1,
                    int(j == picked),
                    cost[j],
                    ROUTES[route[j]],
                    age,
                    region,
                    weight,
                )
                for j in range(size)
            ]
    names = ["person", "task", "option", "chosen", "cost", "route", "age", "region", "weight"]
    return pd.DataFrame(rows, columns=names)


def dataset(frame):
    text = {name: frame[name].fillna("") for name in frame if frame[name].dtype.kind == "O"}
    return Dataset.of({name: text.get(name, frame[name]).to_numpy() for name in frame})


def point_log_likelihoods(frame, x_rk, beta_qk):
    logs_nq = np.zeros((frame.person.nunique(), len(beta_qk)))
    chosen_r = frame.chosen.to_numpy()
    for (person, _), rows in frame.groupby(["person", "task"]).indices.items():
        logs_nq[person] += chosen_r[rows] @ log_softmax(x_rk[rows] @ beta_qk.T, axis=0)
    return logs_nq


def person_log_likelihoods(frame, x_rk, beta_qk, log_prior_nq=0.0):
    return logsumexp(point_log_likelihoods(frame, x_rk, beta_qk) + log_prior_nq, axis=1)


def dummy_columns(frame):
    return np.column_stack([frame.cost, frame.route == "patch", frame.route == "tablet"]).astype(
        float
    )
