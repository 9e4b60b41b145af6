"""The values at which a covariate's effect is shown.

Axes: g groups of people with the same covariates, c columns (a constant, then the terms).
"""

from collections.abc import Sequence

import numpy as np

from preflab.core.record import Floats
from preflab.core.units import amount_text
from preflab.mixture.membership import CovariateTerm

_MOST_VALUES = 5
HOW_SHOWN = "A number with many values is shown at its quartiles, or its extremes."


def covariate_columns(terms: Sequence[CovariateTerm]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for column, term in enumerate(terms, start=1):
        found.setdefault(term.variable, []).append(column)
    return found


def shown_values(
    terms: Sequence[CovariateTerm], columns: list[int], z_gc: Floats, counts_g: Floats
) -> dict[str, Floats]:
    """By name, what to put in the columns of one covariate."""
    own = [terms[column - 1] for column in columns]
    if own[0].level:
        names = [own[0].reference, *(term.level for term in own)]
        return dict(zip(names, np.eye(len(names))[:, 1:], strict=True))
    values_g = z_gc[:, columns[0]]
    values_g = np.where(np.abs(values_g) < 1e-9 * np.ptp(values_g), 0, values_g)
    quartiles = np.quantile(values_g, [0.25, 0.5, 0.75], weights=counts_g, method="inverted_cdf")
    shown = _named(np.unique(values_g))
    if len(shown) > _MOST_VALUES and len(shown := _named(quartiles)) < 3:
        return _named(np.array([values_g.min(), quartiles[1], values_g.max()]))
    return shown


def _named(values: Floats) -> dict[str, Floats]:
    return {amount_text(value): np.array([value]) for value in values}
