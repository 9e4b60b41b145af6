"""The step that adds a result's per-person values to the data that it was fitted to."""

from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Column, Dataset, fold
from preflab.core.problem import refuse
from preflab.core.table import Table
from preflab.data.column_names import guess_respondent
from preflab.data.steps.editing import AddValues


def values_step(table: Table, data: Dataset, used: Sequence[str], origin: str) -> AddValues:
    """`used` names the columns that the analysis read.

    Without an identifier the table knows people by row number, which a newer export changes. They
    are then matched on the data's own identifier or, failing that, on the answers that they gave.
    """
    people, *values = table.dataset().columns
    if table.identifier:
        keys = [people.replace(name=data.column(table.identifier).name)]
    else:
        position = {str(number): index for index, number in enumerate(data.rows.tolist())}
        rows = [position.get(people.text(index), -1) for index in range(table.size)]
        if len(position) < data.size or -1 in rows:
            raise refuse(
                "The result does not say which row belongs to which person.",
                table.title,
                "Run it again with a column that identifies each person.",
            )
        respondent = guess_respondent(data)
        unique = respondent and len(data.column(respondent).coded()[1]) == data.size
        keys = list(data.select([respondent] if unique else used).take(np.array(rows)).columns)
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
