"""The step that adds a result's per-person values to the data that it was fitted to."""

from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Column, Dataset, fold
from preflab.core.problem import refuse
from preflab.core.record import Bools
from preflab.core.table import Table
from preflab.data.column_names import guess_respondent
from preflab.data.respondents import Respondents
from preflab.data.steps.editing import AddValues
from preflab.data.visits import guess_visit
from preflab.numerics.grouping import distinct_rows


def values_step(
    table: Table, data: Dataset, used: Sequence[str], origin: str, drawn_r: Bools | None = None
) -> AddValues:
    """`used` names the columns that the analysis read, and `drawn_r` its one row of each person.

    Without an identifier the table knows people by row number, which a newer export changes. They
    are then matched on the data's own identifier or, failing that, on the answers that they gave.
    """
    people, *values = table.dataset().columns
    if table.identifier and drawn_r is None:
        keys = [people.replace(name=data.column(table.identifier).name)]
    else:
        own = data if drawn_r is None else data.take(drawn_r)
        known = Respondents.of(own, table.identifier or "")
        position = {known.ids[person]: index for index, person in enumerate(known.person_r)}
        rows = [position.get(people.text(index), -1) for index in range(table.size)]
        if len(position) < own.size or -1 in rows:
            raise refuse(
                "The result does not say which row belongs to which person.",
                table.title,
                "Run it again with a column that identifies each person.",
            )
        names_of_row = _row_keys(data, table.identifier or "", used, drawn=drawn_r is not None)
        keys = list(own.select(names_of_row).take(np.array(rows)).columns)
    taken, added = set(map(fold, data.names)), list[Column]()
    for column, field in zip(values, table.fields[1:], strict=True):
        if field.hidden or fold(column.name) in map(fold, used):
            continue  # the table only repeats that column of the data
        names = (f"{column.name}_{number}" for number in range(2, len(taken) + 3))
        name = next(n for n in (column.name, *names) if fold(n) not in taken)
        taken.add(fold(name))
        added.append(column.replace(name=name, label=f"{field.span} {field.title}".strip()))
    names_of_keys = tuple(column.name for column in keys)
    return AddValues(keys=names_of_keys, table=Dataset.of([*keys, *added]), origin=origin)


def _row_keys(data: Dataset, identifier: str, used: Sequence[str], *, drawn: bool) -> list[str]:
    """The columns by which a row is found again."""
    person = identifier or guess_respondent(data)
    if person and len(data.column(person).coded()[1]) == data.size:
        return [person]
    if not (person and drawn):
        return list(used)
    keys = list(filter(None, (person, guess_visit(data, person))))
    told = len(distinct_rows(data.column(name).coded()[0] for name in keys)[1])
    return keys if told == data.size else list(dict.fromkeys((*keys, *used)))
