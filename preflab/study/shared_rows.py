"""New row numbers for a study that is passed on, since the old ones point into the raw file."""

from collections.abc import Collection
from typing import Any

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.record import Ints, Record
from preflab.data.counted_rows import original_id
from preflab.study import graph
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.run import Run

_FIRST = 2  # under the headings


def with_new_rows(study: Study, by_row: Collection[str]) -> Study:
    """`by_row` holds the ids of the runs that know people only by their rows.

    The data of those runs keep which rows are the same person's, within and between data sets.
    """
    old = {item.id: item.source for item in study.all(DataItem)}
    read = {run.id: _data_behind(study, run) for run in study.all(Run)}
    known: dict[str, Ints] = {}
    for family in _joined([read[run_id] for run_id in by_row]):
        known |= dict.fromkeys(family, np.unique(np.hstack([old[key].rows for key in family])))
    new = {key: _renumbered(data, known.get(key)) for key, data in old.items()}
    for item in study.all(DataItem):
        study = study.put(item.replace(source=new[item.id]))
    for run in study.all(Run):
        pairs = [(old[key].rows, new[key].rows) for key in read[run.id]]
        study = study.put(run.replace(fit=_following(run.fit, pairs, by_row=run.id in by_row)))
    return study


def _data_behind(study: Study, run: Run) -> set[str]:
    return {item.id for item in graph.ancestors(study, run.id) if isinstance(item, DataItem)}


def _joined(sets: list[set[str]]) -> list[set[str]]:
    families: list[set[str]] = []
    for own in filter(None, sets):
        apart = [family for family in families if not family & own]
        families = [*apart, own.union(*(family for family in families if family & own))]
    return families


def _renumbered(data: Dataset, known: Ints | None) -> Dataset:
    """Rows that were left out come last, so that no gap shows where they stood."""
    place = np.arange(data.size) if known is None else np.searchsorted(known, data.rows)
    removed, start = [], _FIRST + (data.size if known is None else len(known))
    for removal in data.removed:
        rows = start + np.unique(removal.data.rows, return_inverse=True)[1]
        removed.append(removal.replace(data=removal.data.replace(rows=rows)))
        start += len(rows)
    return data.replace(rows=_FIRST + place, removed=tuple(removed))


def _following(fit: Any, pairs: list[tuple[Ints, Ints]], *, by_row: bool) -> Any:
    """A fit holds row numbers in `rows_r`, and in `ids` where it has no identifiers."""
    numbers = {str(a): str(b) for pair in pairs if by_row for a, b in zip(*pair, strict=True)}

    def renewed(value: Any, field: str = "") -> Any:
        if isinstance(value, Record):
            return value.model_copy(update={name: renewed(own, name) for name, own in value})
        if field == "rows_r":
            return next((new for old, new in pairs if np.array_equal(old, value)), value)
        if field == "ids" and numbers.keys() >= set(map(original_id, value)):
            return tuple(numbers[own := original_id(who)] + who.removeprefix(own) for who in value)
        return tuple(map(renewed, value)) if isinstance(value, tuple) else value

    return renewed(fit)
