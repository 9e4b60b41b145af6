"""Data and short cuts that the mapping tests share."""

from functools import cache

import numpy as np

from preflab.core.dataset import Column
from preflab.mapping.eq5d.answers import answer_roles
from preflab.mapping.eq5d.value_sets import published
from preflab.mapping.example import ANSWERS, SCORES, simulated_patients
from tests.support import run_analysis, shared_table

FIVE = ("ols", "tobit", "clad", "two-part", "two-part-log")
EVERY = (*FIVE, "latent-class", "aldvmm", "beta", "response")
SCORED = answer_roles(ANSWERS) | {"value_set": "3L_UK"}
QUICK = {"repeats": 0, "bootstrap": 0, "gain_repeats": 0, "starts": 10}


def nhs(name):
    return shared_table("mapping", "data", f"{name}.csv")


def mapped(data, **settings):
    return run_analysis("mapping", data, **(QUICK | settings))


def changed(data, **columns):
    for name, values in columns.items():
        data = data.with_column(Column.of(name, values))
    return data


@cache
def patients(size=400, seed=3):
    """Simulated patients, with the UK index in 'eq5d'."""
    data = simulated_patients(size, seed)
    answers = np.column_stack([data.numbers(name) for name in ANSWERS]).astype(int)
    return changed(data, eq5d=published()["3L_UK"].score(answers))


@cache
def every_model(response_model="ordered"):
    return mapped(
        patients(),
        predictors=[*SCORES, "sex"],
        squared=["pain_score"],
        interactions=[["sex", "mood_score"]],
        membership=["age"],
        models=EVERY,
        components=[1, 2],
        response_model=response_model,
        bootstrap=30,
        **SCORED,
    )


def model(run, key):
    return next(one for one in run.fit.models if one.key == key)


def row(result, table, key):
    return next(one for one in result.table(table).records() if one["model"] == key)


def estimates(result, key, group="", field="estimate"):
    rows = result.table("estimates").records()
    return {r["term"]: r[field] for r in rows if (r["model"], r["group"]) == (key, group)}
