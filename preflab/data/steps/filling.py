"""Giving all of a person's rows a value that was recorded on only one of them."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import quoted
from preflab.data.respondents import Respondents
from preflab.data.steps.base import BaseStep, Lookup


class FillRows(BaseStep):
    step: Literal["fill"] = "fill"
    respondent: str
    columns: tuple[str, ...]

    @property
    def description(self) -> str:
        return f"Copy {quoted(self.columns, 3)} to each person's other rows"

    @property
    def overwrites(self) -> tuple[str, ...]:
        return self.columns

    @property
    def matches_by(self) -> tuple[str, ...]:
        return (self.respondent,)

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        return filled(data, self.respondent, self.columns)


def filled(data: Dataset, respondent: str, names: Sequence[str]) -> Dataset:
    """Refuses a column in which someone has two different values."""
    people = Respondents.of(data, respondent)
    for column in data.select(names).columns:
        given_r = ~column.missing
        people.one_each(column.name, np.where(given_r, column.cells, np.nan))
        source_n = np.unique(people.person_r, return_index=True)[1]
        source_n[people.person_r[given_r]] = np.flatnonzero(given_r)
        data = data.with_column(column.replace(cells=column.cells[source_n[people.person_r]]))
    return data
