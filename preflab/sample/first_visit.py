"""Describing people who have a row for each visit by their values at the first."""

from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Dataset
from preflab.data.respondents import Respondents, changes_within
from preflab.data.visit_names import in_time_order


def at_first_visit(people: Respondents, visit: str, names: Sequence[str]) -> Dataset:
    """Of those columns, any that changes within a person keeps only its first visit's values."""
    data = people.data
    visit_r, visits = data.categories(visit)
    if not visits:
        return data
    first = in_time_order(visits)[0]
    when = f"{visit} {visits[first]}" if data.column(visit).texts is None else visits[first]
    for column in data.select(names).columns:
        if changes_within(column, people.person_r):
            empty = np.nan if column.texts is None else -1
            kept = np.where(visit_r == first, column.cells, empty)
            data = data.with_column(column.replace(cells=kept, label=f"{column.title} at {when}"))
    return data
