"""Variables that describe a person, read from a table with several rows per person."""

from dataclasses import dataclass

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import counted, quoted, refuse
from preflab.core.record import Floats, Ints
from preflab.numerics.grouping import distinct_rows

MOST_LEVELS = 100


def read_variable(data: Dataset, name: str, categorical: bool) -> tuple[Floats, tuple[str, ...]]:
    """Numbers, or level numbers with the levels' names; NaN where empty."""
    data.require_filled(name)
    return _values(data, name, categorical)


def _values(data: Dataset, name: str, categorical: bool) -> tuple[Floats, tuple[str, ...]]:
    if not categorical:
        return data.numbers(name), ()
    codes, levels = data.categories(name)
    if len(levels) > MOST_LEVELS:
        raise refuse(
            f"A categorical variable may have {MOST_LEVELS} levels, and this has {len(levels):,}.",
            f"Column '{name}'",
            "Use it as a number, or group its values first.",
        )
    return np.where(codes < 0, np.nan, codes), levels


def filled_by_person(data: Dataset, name: str, respondent: str) -> Dataset:
    """With a value that each person has once, as REDCap gives an arm, on all their rows."""
    column, person_r = data.column(name), data.column(respondent).coded()[0]
    known_r = ~column.missing & (person_r >= 0)
    row_n = np.full(person_r.max(initial=0) + 2, -1)
    row_n[person_r[known_r]] = np.flatnonzero(known_r)
    row_r = np.where(row_n[person_r] < 0, np.arange(data.size), row_n[person_r])
    if (column.cells[row_r] != column.cells)[known_r].any():
        return data
    return data.with_column(column.replace(cells=column.cells[row_r]))


def changes_within(column: Column, person_r: Ints) -> bool:
    """Whether someone has two different values in it."""
    given_r = ~column.missing
    owners, cells = person_r[given_r], column.cells[given_r]
    return bool(given_r.any()) and len(distinct_rows([owners, cells])[1]) > len(np.unique(owners))


def place_in_group(group_r: Ints) -> Ints:
    """Each row's position among the rows of its group."""
    order, place_r = np.argsort(group_r, kind="stable"), np.empty(len(group_r), dtype=np.intp)
    place_r[order] = np.arange(len(order)) - np.searchsorted(group_r[order], group_r[order])
    return place_r


@dataclass(frozen=True)
class Respondents:
    data: Dataset
    ids: tuple[str, ...]
    person_r: Ints  # each row's position in `ids`

    @staticmethod
    def of(data: Dataset, column: str) -> "Respondents":
        """Without an identifier column, each row is a person, known by its row number."""
        if not column:
            return Respondents(data, tuple(map(str, data.rows.tolist())), np.arange(data.size))
        person_r, ids = data.identifiers(column)
        return Respondents(data, ids, person_r)

    def variable(
        self, name: str, *, numeric: bool = False, categorical: bool = False
    ) -> tuple[Floats, tuple[str, ...]]:
        """One value per person, as `read_variable` gives them. One filled row is enough."""
        categorical |= not numeric and self.data.column(name).kind != "numeric"
        values_r, levels = _values(self.data, name, categorical)
        return self.one_each(name, values_r), levels

    def one_each(self, name: str, values_r: Floats) -> Floats:
        """Each person's value, from those of the rows of that column."""
        filled_r = ~np.isnan(values_r)
        values_n = np.full(len(self.ids), np.nan)
        values_n[self.person_r[filled_r][::-1]] = values_r[filled_r][::-1]
        differs_r = filled_r & (values_r != values_n[self.person_r])
        if differs_r.any():
            people = dict.fromkeys(self.ids[n] for n in np.unique(self.person_r[differs_r]))
            raise refuse(
                f"'{name}' should describe a person, but it changes from row to row for "
                f"{counted(len(people), 'respondent')} ({quoted(people, 3)}).",
                f"Column '{name}'",
                "Give each respondent one value, or choose another column.",
                self.data.rows[differs_r],
            )
        return values_n

    def weights(self, name: str) -> Floats:
        """Each person's weight; all 1 if no column is named."""
        if not name:
            return np.ones(len(self.ids))
        weights_n, _ = self.variable(name, numeric=True)
        if (bad_n := ~(weights_n >= 0)).any():
            raise refuse(
                f"The weight is empty or negative for {counted(int(bad_n.sum()), 'respondent')}.",
                f"Column '{name}'",
                "Give everyone a positive weight, or 0 to leave them out.",
                self.data.rows[bad_n[self.person_r]],
            )
        return weights_n
