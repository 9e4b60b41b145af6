"""Simulated swing weights for the benefit and the two risks of a cancer treatment."""

import numpy as np

from preflab.core.analysis import Example
from preflab.core.dataset import Column, Dataset
from preflab.dirichlet.prepare import DirichletSpec
from preflab.dirichlet.swings import Swing

# The attributes and ranges of Tervonen, Pignatti and Postmus (2019).
SWINGS = (
    Swing(column="survival", name="Progression-free at 1 year", worst=50, best=90, unit="%"),
    Swing(column="moderate", name="Moderate toxicity", worst=85, best=45, unit="%"),
    Swing(column="severe", name="Severe toxicity", worst=80, best=20, unit="%"),
)


def weights_example(people: int = 300) -> Example:
    random = np.random.default_rng(11)
    working_n = random.random(people) < 0.4
    alpha_nk = np.where(working_n[:, None], [4.2, 1.4, 1.7], [3.0, 1.3, 2.4])
    amounts_nk = random.gamma(alpha_nk)
    points_nk = np.ceil(100 * (amounts_nk / amounts_nk.max(axis=1, keepdims=True)))
    data = Dataset.of(
        [
            Column.of("patient", np.arange(people) + 1, kind="identifier"),
            *(Column.of(s.column, points_nk[:, k], label=s.name) for k, s in enumerate(SWINGS)),
            Column.of("working", np.where(working_n, "Yes", "No")),
            Column.of("age", random.normal(68 - 9 * working_n, 7).round()),
        ]
    )
    spec = DirichletSpec(
        weights=tuple(swing.column for swing in SWINGS),
        covariates=("working",),
        respondent="patient",
        ranges=SWINGS,
    )
    return Example("Cancer treatment swing weights (simulated)", {"data": data}, spec)
