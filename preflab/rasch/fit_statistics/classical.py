"""Checks that need no model: missing answers, floor, ceiling, correlations and alpha.

Axes: n persons, i items. NaN is a missing answer.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preflab.core.record import Floats, Ints, Record
from preflab.numerics.grouping import spearman


def ratio(top: Any, bottom: Any) -> NDArray[np.float64]:
    """NaN where the divisor is not positive."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def correlations(x_ni: Floats) -> Floats:
    """Pearson's, each from the persons who have both values."""
    known_ni = np.isfinite(x_ni).astype(float)
    x_ni = np.where(known_ni > 0, x_ni, 0.0)
    count_ii, sum_ii = known_ni.T @ known_ni, x_ni.T @ known_ni
    spread_ii = (x_ni**2).T @ known_ni - ratio(sum_ii**2, count_ii)
    spread_ii = np.where((spread_ii > 1e-9) & (count_ii > 2), spread_ii, np.nan)
    products_ii = x_ni.T @ x_ni - ratio(sum_ii * sum_ii.T, count_ii)
    return products_ii / np.sqrt(spread_ii * spread_ii.T)


def alpha(x_ni: Floats) -> tuple[float, Floats, int]:
    """Cronbach's alpha, the same without each item, and the complete rows that both rest on."""
    x_ni = x_ni[~np.isnan(x_ni).any(axis=1)]
    persons, items = x_ni.shape
    if persons < 3 or items < 2:
        return np.nan, np.full(items, np.nan), persons
    covariance_ii = np.cov(x_ni, rowvar=False)
    own_i, total = np.diag(covariance_ii), covariance_ii.sum()
    rest_i = total - 2 * covariance_ii.sum(axis=1) + own_i
    without_i = ratio(items - 1, items - 2) * (1 - ratio(own_i.sum() - own_i, rest_i.round(12)))
    return float(items / (items - 1) * (1 - ratio(own_i.sum(), total))), without_i, persons


class Classical(Record):
    """Of the items as they were answered, before any step."""

    counts_ix: Ints
    domain_i: tuple[str, ...]
    with_domain_i: Floats  # Spearman's rho with the mean of the domain's answered items
    with_rest_i: Floats  # the same without the item itself
    alpha: float
    alpha_without_i: Floats
    complete: int
    answering: int = 0  # people with any answer; 0 in older fits, whose shares are of everyone


def classical(level_ni: Ints, most_levels: int, domain_i: Sequence[str]) -> Classical:
    x_ni = np.where(level_ni < 0, np.nan, level_ni.astype(float))
    with_domain_i, with_rest_i = np.full((2, len(domain_i)), np.nan)
    for domain in dict.fromkeys(domain_i):
        members = [i for i, own in enumerate(domain_i) if own == domain]
        # Items without a domain are compared with the whole questionnaire.
        pool_ni = x_ni[:, members] if domain else x_ni
        sum_n, count_n = np.nansum(pool_ni, axis=1), (~np.isnan(pool_ni)).sum(axis=1)
        for i in members if pool_ni.shape[1] > 1 else ():
            with_domain_i[i] = spearman(x_ni[:, i], ratio(sum_n, count_n))
            with_rest_i[i] = spearman(x_ni[:, i], ratio(sum_n - x_ni[:, i], count_n - 1))
    whole, without_i, complete = alpha(x_ni)
    return Classical(
        counts_ix=level_counts(level_ni, most_levels),
        domain_i=tuple(domain_i),
        with_domain_i=with_domain_i,
        with_rest_i=with_rest_i,
        alpha=whole,
        alpha_without_i=without_i,
        complete=complete,
        answering=int((level_ni >= 0).any(axis=1).sum()),
    )


def level_counts(level_ni: Ints, width: int) -> Ints:
    """How many chose each level (i, width), where -1 is no answer."""
    items = level_ni.shape[1]
    cells = level_ni + (1 + (width + 1) * np.arange(items))
    return np.bincount(cells.ravel(), minlength=items * (width + 1)).reshape(items, -1)[:, 1:]
