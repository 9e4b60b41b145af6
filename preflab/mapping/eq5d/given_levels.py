"""The levels that the user gives to answers whose words PrefLab cannot read."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from preflab.core.dataset import Dataset, level_key
from preflab.core.linked_controls import RowForEach
from preflab.core.problem import Note, info, quoted, refuse
from preflab.core.record import Record
from preflab.data.steps.variables import with_texts
from preflab.mapping.apply.wide import columns_of_visits
from preflab.mapping.eq5d.answers import DIMENSION_ROLES, NOT_ANSWERED
from preflab.mapping.eq5d.worded_answers import unread_answers

_LABEL = "Levels of answers in words"


class GivenLevel(Record):
    answer: str
    level: int | None = None  # until it is typed


def _unread(settings: Mapping[str, Any], data: Dataset) -> list[str]:
    names = [name for role in DIMENSION_ROLES if (name := settings.get(role)) in data.names]
    if settings.get("every_visit") is True and len(names) == len(DIMENSION_ROLES):
        names = list(columns_of_visits(data, names))
    texts = (text for name in names for text in unread_answers(data.column(name)))
    return list({level_key(text): text for text in texts}.values())


GIVEN_LEVELS = RowForEach(
    _LABEL,
    "For answers that PrefLab cannot read, as in some languages. Type each one's level: 1 for the "
    "best, or 9 if it is no answer.",
    names=_unread,
    blank=lambda answer: GivenLevel(answer=answer),
    section="Answers in other words",
)


def rows_to_fill(settings: Mapping[str, Any], data: Dataset) -> tuple[Record, ...]:
    return GIVEN_LEVELS.listing(_unread(settings, data), ())


def with_given_levels(
    data: Dataset, names: Iterable[str], given: Sequence[GivenLevel]
) -> tuple[Dataset, list[Note]]:
    """With those answers replaced by their levels."""
    columns = [column for column in map(data.column, names) if column.texts is not None]
    occurring = {level_key(text) for column in columns for text in column.coded()[1]}
    given = [row for row in given if level_key(row.answer) in occurring]
    if open_ := [row.answer for row in given if row.level not in (*range(1, 6), NOT_ANSWERED)]:
        raise refuse(
            f"PrefLab cannot tell the EQ-5D level of {quoted(open_, 4)}.",
            "The setting 'given_levels'",
            f"Under '{_LABEL}', give each its level from 1 for the best, or 9 for no answer (in a "
            'recipe: given_levels = [{answer = "…", level = 1}]).',
        )
    levels = {level_key(row.answer): str(row.level) for row in given}
    for column in columns:
        texts = [levels.get(level_key(text), text) for text in column.texts or ()]
        if tuple(texts) != column.texts:
            data = data.with_column(with_texts(column, column.cells.astype(np.intp), texts))
    told = (
        f"{level} for {quoted([row.answer for row in given if row.level == level], 5)}"
        for level in sorted({row.level or 0 for row in given})
    )
    return data, [info(f"Answers were given levels as set: {'; '.join(told)}.")] if given else []
