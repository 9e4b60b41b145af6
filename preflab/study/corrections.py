"""Entering edited cells among a data set's steps, before whatever was worked out from them."""

from collections.abc import Mapping, Sequence

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.data.steps.base import BaseStep
from preflab.data.steps.editing import BY_HAND
from preflab.data.steps.placing import earliest_place, reads_any
from preflab.data.steps.registry import EditCells
from preflab.data.steps.replay import prepare
from preflab.study.document import Study
from preflab.study.items import DataItem

Cells = Mapping[tuple[int, str], str]  # new texts, by position in the prepared data and column

_POSITION = "\0position"  # no column can be called this


def with_edits(study: Study, item: DataItem, cells: Cells) -> Study:
    """Edits gather in one step, so that opening a study does not replay them one by one."""
    columns = {name for _, name in cells}
    early = study.put(_edited(study, item, cells, earliest_place(item.steps, columns)[0]))
    before, after = study.data(item.id), early.data(item.id)
    if not after.unfinished and _removed_by_hand(after) == _removed_by_hand(before):
        return early
    # A later step knew a row by the very cell that was edited.
    return study.put(_edited(study, item, cells, len(item.steps)))


def _removed_by_hand(data: Dataset) -> list[list[int]]:
    return [removal.data.rows.tolist() for removal in data.removed if removal.reason == BY_HAND]


def _edited(study: Study, item: DataItem, cells: Cells, place: int) -> DataItem:
    steps, columns = item.steps, {name for _, name in cells}
    earlier = _edits_to_join(steps, place, columns)
    place = place if earlier is None else earlier
    start = study.data_before(item.id, place)
    position_r = _positions(study, start, steps[place:], study.data(item.id))
    names = earliest_place(steps[place:], columns, past_edits=True)[1]
    step = EditCells.of(
        start,
        {(int(position_r[row]), names[name]): text for (row, name), text in cells.items()},
    )
    rest = steps[place:]
    if earlier is not None and isinstance(first := rest[0], EditCells):
        step, rest = first.with_later(start, step), rest[1:]
    return item.replace(steps=(*steps[:place], *([step] if step.edits else []), *rest))


def _edits_to_join(steps: Sequence[BaseStep], place: int, columns: set[str]) -> int | None:
    """The first step of edits from just before `place` on, unless the columns are read by then."""
    for index in range(max(place - 1, 0), len(steps)):
        if isinstance(steps[index], EditCells):
            return index
        if index >= place and reads_any(steps, index, columns):
            break
    return None


def _positions(study: Study, start: Dataset, steps: Sequence[BaseStep], end: Dataset) -> np.ndarray:
    """Where each row of `end` stood in `start`, before steps that may have left rows out."""
    if start.size == end.size:
        return np.arange(end.size)
    numbered = start.with_column(Column.of(_POSITION, np.arange(start.size)))
    return prepare(numbered, steps, study.value).data.numbers(_POSITION).astype(np.intp)
