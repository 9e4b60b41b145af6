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


def questionnaire(
    seed,
    persons=400,
    items=10,
    steps=(-1.2, 0, 1.2),
    *,
    missing=0.0,
    second=0,
    correlation=1.0,
    impact=0.0,
    dif=0.0,
    slope=1.0,
    copied=0.0,
    skewed=False,
):
    """Columns q1, q2, ... and a group g, from the model unless a fault is planted.

    `second` items (q2, q4, ...) measure another trait. Group 1 is higher by `impact`, and for it
    q3 is harder by `dif` and has this `slope`. A share `copied` of people repeat q3 as q4.
    """
    random = np.random.default_rng(seed)
    group = np.arange(persons) % 2
    z = (random.gamma(2, size=persons) - 2) / 2**0.5 if skewed else random.normal(size=persons)
    other = correlation * z + np.sqrt(1 - correlation**2) * random.normal(size=persons)
    theta, other = (1.5 * own + impact * (group - 0.5) for own in (z, other))
    thresholds = np.linspace(-1, 1, items)[:, None] + np.array(steps)
    x = draw_answers(thresholds, theta, random).astype(float)
    x[:, 1 : 2 * second : 2] = draw_answers(thresholds, other, random)[:, 1 : 2 * second : 2]
    x[:, 2] = draw_answers(thresholds, np.where(group, slope * theta - dif, theta), random)[:, 2]
    x[:, 3] = np.where(random.random(persons) < copied, x[:, 2], x[:, 3])
    x[random.random(x.shape) < missing] = np.nan
    return {f"q{i + 1}": x[:, i] for i in range(items)} | {"g": group}
