"""A table with a row for each person and visit. Axes: r rows, n people, v visits, p pairs."""

from typing import Self

import numpy as np

from preflab.core.dataset import Column, Dataset, plain_number
from preflab.core.problem import Note, counted, quoted, warning
from preflab.core.record import Bools, Ints, Record
from preflab.data.column_names import guess_respondent
from preflab.data.recorded_once import visit_candidates
from preflab.data.respondents import read_variable
from preflab.data.visit_names import in_time_order
from preflab.numerics.grouping import distinct_rows

_MOSTLY = 0.95  # of rows; the rest may be a visit that was entered twice


def guess_visit(data: Dataset, respondent: str) -> str:
    """A column of visits that tells each person's rows apart, or failing that nearly all."""
    if not respondent:
        return ""
    person_r, ids = data.column(respondent).coded()
    names = visit_candidates(data) if len(ids) < data.size else []
    told = {n: len(distinct_rows([person_r, data.column(n).coded()[0]])[1]) for n in names}
    best = max(told, key=told.__getitem__, default="")
    return best if best and told[best] - len(ids) >= _MOSTLY * (data.size - len(ids)) else ""


def visitors(data: Dataset) -> str:
    """The column of people, if they have several rows and a column of visits shows why."""
    person = guess_respondent(data)
    return person if guess_visit(data, person) else ""


def read_groups(data: Dataset, name: str) -> tuple[Ints, tuple[str, ...]]:
    """Each row's group (-1 if it has none), and their names. Visits come in order of time."""
    code_r, levels = read_variable(data, name, True)
    order = in_time_order(levels)
    place = np.append(np.argsort(order), -1)
    return place[np.nan_to_num(code_r, nan=-1).astype(int)], tuple(levels[k] for k in order)


def level_labels(column: Column | None) -> dict[str, str]:
    """Bare numbers with their column's name, as in 'arm 1'."""
    levels = column.levels()[1] if column else ()
    if column is None or any(plain_number(level) is None for level in levels):
        return {}
    return {level: f"{column.name} {level}" for level in levels}


class VisitRows(Record):
    names: tuple[str, ...]  # in order of time
    row_nv: Ints  # -1 where a person has no such visit

    @classmethod
    def arranged(
        cls, data: Dataset, visit: str, patient: str, counted_r: Bools | None
    ) -> tuple[Self, Ints]:
        """Also gives the rows that repeat a visit, which is then left out.

        Without a `patient`, each row is another person.
        """
        visit_r, names = read_groups(data, visit)
        patient_r = data.column(patient).coded()[0] if patient else np.arange(data.size)
        rows = np.flatnonzero(
            (visit_r >= 0) & (patient_r >= 0) & (True if counted_r is None else counted_r)
        )
        row_nv = np.full((patient_r.max() + 1, len(names)), -1)
        row_nv[patient_r[rows], visit_r[rows]] = rows
        twice = rows[row_nv[patient_r[rows], visit_r[rows]] != rows]
        row_nv[patient_r[twice], visit_r[twice]] = -1
        return cls(names=names, row_nv=row_nv), twice

    @property
    def has_pairs(self) -> bool:
        return bool(((self.row_nv[:, :1] >= 0) & (self.row_nv[:, 1:] >= 0)).any())

    def paired(self, visit: int) -> Ints:
        """(2, p): the rows of the first visit and of this one, for those who have both."""
        row_n2 = self.row_nv[:, [0, visit]]
        return np.asarray(row_n2[(row_n2 >= 0).all(axis=1)].T)


def repeated_visit_notes(data: Dataset, patient: str, twice: Ints) -> list[Note]:
    if not twice.size:
        return []
    patient_r, ids = data.column(patient).coded()
    who = [ids[n] for n in np.unique(patient_r[twice])]
    text = (
        f"A visit appears twice for {counted(len(who), 'patient')} ('{patient}': "
        f"{quoted(who, 3)}), and was left out of the change. Keep one row for each visit."
    )
    return [warning(text)]
