"""Describing people who have a row for each visit by their values at the first."""

from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Dataset
from preflab.data.recorded_once import visit_candidates
from preflab.data.respondents import Respondents
from preflab.data.visit_names import in_time_order
from preflab.numerics.grouping import distinct_rows


def guess_visit(data: Dataset, respondent: str) -> str:
    """A column of visits that tells each person's rows apart."""
    if not respondent:
        return ""
    person_r, ids = data.column(respondent).coded()
    for name in visit_candidates(data) if len(ids) < data.size else ():
        if len(distinct_rows([person_r, data.column(name).coded()[0]])[1]) == data.size:
            return name
    return ""


def at_first_visit(people: Respondents, visit: str, names: Sequence[str]) -> Dataset:
    """Of those columns, any that changes within a person keeps only its first visit's values."""
    data = people.data
    visit_r, visits = data.categories(visit)
    if not visits:
        return data
    first = in_time_order(visits)[0]
    when = f"{visit} {visits[first]}" if data.column(visit).texts is None else visits[first]
    for column in data.select(names).columns:
        given_r = ~column.missing
        owners, cells = people.person_r[given_r], column.cells[given_r]
        if given_r.any() and len(distinct_rows([owners, cells])[1]) > len(np.unique(owners)):
            empty = np.nan if column.texts is None else -1
            kept = np.where(visit_r == first, column.cells, empty)
            data = data.with_column(column.replace(cells=kept, label=f"{column.title} at {when}"))
    return data
