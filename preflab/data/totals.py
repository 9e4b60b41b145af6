"""Columns that add up or average their neighbours, and so show which items make a scale.

Axes: n persons, i items, t possible totals.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.record import Floats

_ROWS, _COLUMNS = 500, 600
_FEWEST_ROWS = 20  # in fewer, one column can follow from others by chance
_MOST_LEVELS = 15
_MOST_ITEMS = 150
_EXACT = 0.9995  # a correlation that leaves room for rounding, and for nothing else


def totals(data: Dataset) -> dict[str, tuple[str, ...]]:
    """The items of each total, on whatever scale the total is given."""
    if data.size < _FEWEST_ROWS:
        return {}
    head = Dataset(columns=data.columns[:_COLUMNS], rows=data.rows)
    head = head.take(np.arange(min(data.size, _ROWS)))
    levels = {column.name: _levels(column) for column in head.columns}
    parts = [column for column in head.columns if 1 < levels[column.name] <= _MOST_LEVELS]
    fewest = min((levels[column.name] for column in parts), default=0)
    sums = [column for column in head.columns if levels[column.name] > fewest]
    found = dict(_runs_added(parts, sums))
    if any(column.name in found for column in parts):  # subscales' scores, between their items
        found |= _runs_added([column for column in parts if column.name not in found], sums)
    return found


def _levels(column: Column) -> int:
    values_n = column.as_floats()[0]
    return len(np.unique(values_n[np.isfinite(values_n)]))


def _runs_added(
    parts: Sequence[Column], sums: Sequence[Column]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Running sums of the covariances find the run that goes best with each total."""
    if len(parts) < 2 or not sums:
        return
    x_ni, y_nt = (np.column_stack([c.as_floats()[0] for c in own]) for own in (parts, sums))
    before_ni = np.pad(np.nan_to_num(x_ni - np.nanmean(x_ni, axis=0)).cumsum(1), ((0, 0), (1, 0)))
    z_nt = np.nan_to_num(y_nt - np.nanmean(y_nt, axis=0))
    gram_ii, cross_it = before_ni.T @ before_ni, before_ni.T @ z_nt
    names = [column.name for column in parts]
    own_t = np.array([names.index(c.name) if c.name in names else -1 for c in sums])
    best_t, first_t, size_t = np.zeros(len(sums)), np.zeros_like(own_t), np.zeros_like(own_t)
    for size in range(2, min(len(parts), _MOST_ITEMS) + 1):
        square_i = gram_ii.diagonal()[size:] + gram_ii.diagonal()[:-size]
        spread_i = np.sqrt(np.maximum(square_i - 2 * gram_ii.diagonal(size), 1e-6))
        fit_it = np.abs(cross_it[size:] - cross_it[:-size]) / spread_i[:, None]
        offset_it = own_t - np.arange(len(fit_it))[:, None]
        fit_it[(offset_it >= 0) & (offset_it < size)] = 0  # no column is a part of itself
        better_t = fit_it.max(axis=0) > best_t
        best_t[better_t], size_t[better_t] = fit_it.max(axis=0)[better_t], size
        first_t[better_t] = fit_it.argmax(axis=0)[better_t]
    for column, y_n, first, size in zip(sums, y_nt.T, first_t, size_t, strict=True):
        run = slice(first, first + size)
        if (
            size
            and _is_total(y_n, x_ni[:, run])
            and _levels(column) > max(map(_levels, parts[run]))
        ):
            yield column.name, tuple(names[run])


def _is_total(y_n: Floats, x_ni: Floats) -> bool:
    pairs_2n = np.array([y_n, x_ni.sum(axis=1)])
    pairs_2n = pairs_2n[:, np.isfinite(pairs_2n).all(axis=0)]
    varies = pairs_2n.shape[1] >= _FEWEST_ROWS and np.ptp(pairs_2n, axis=1).all()
    return bool(varies and abs(np.corrcoef(pairs_2n)[0, 1]) > _EXACT)
