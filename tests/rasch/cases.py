"""The reference data, and small simulated questionnaires."""

from functools import cache

import numpy as np

from preflab.core.dataset import Dataset
from preflab.rasch.example import draw_answers
from tests.support import answer_key, run_analysis, shared_table

PREFIXES = {
    "amts": "amts_",
    "desc2": "DESC_",
    "nhanes_arthritis": "pf_",
    "promis_anxiety": "R",
    "simulated_600x20": "item",
    "simulated_5000x40_missing": "item",
}
FOUR = ("pf_stand_up", "pf_eat_drink", "pf_ten_steps", "pf_stoop")


def reference(name):
    data = shared_table("rasch", "data", f"{name}.csv")
    return data, [column for column in data.names if column.startswith(PREFIXES[name])]


@cache
def fitted(name, **settings):
    data, items = reference(name)
    return run_analysis("rasch", data, **({"items": items} | settings))


def key(case):
    found = answer_key("rasch", case)
    return found["values"], found["tolerance"]


def by_item(result, table):
    return {row["item"]: row for row in result.table(table).records()}


def sound_answers(persons=400, items=6, seed=0, steps=(-1.5, 0, 1.5)):
    """Columns q1, q2, ... that fit the model exactly."""
    random = np.random.default_rng(seed)
    thresholds = np.linspace(-1, 1, items)[:, None] + np.array(steps)
    x = draw_answers(thresholds, random.normal(0, 1.5, persons), random)
    return {f"q{i + 1}": x[:, i].astype(float) for i in range(items)}


def analyse(columns, analysis="rasch", **settings):
    data = columns if isinstance(columns, Dataset) else Dataset.of(columns)
    items = [name for name in data.names if name.startswith("q")]
    return run_analysis(analysis, data, **({"items": items} | settings))
