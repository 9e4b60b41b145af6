"""Whose utility each row is, and the group in which it is summarised."""

from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.record import Floats, Ints, Record
from preflab.core.table import Field, Table
from preflab.data.column_names import guess_respondent
from preflab.data.respondents import read_variable


class People(Record):
    identifier: str  # empty where rows are known by their number, as a patient's visits must be
    ids: tuple[str, ...]
    rows_r: Ints
    groups: tuple[str, ...]
    group_r: Floats

    @staticmethod
    def of(data: Dataset, group: str, identifier: str) -> "People":
        identifier, ids = identifier or guess_respondent(data), tuple[str, ...]()
        if identifier:
            codes_r, texts = data.column(identifier).coded()
            ids = tuple(texts[code] for code in codes_r.tolist()) if len(texts) == data.size else ()
        group_r, groups = read_variable(data, group, True) if group else (np.zeros(0), ())
        return People(
            identifier=identifier if ids else "",
            ids=ids,
            rows_r=data.rows,
            groups=groups,
            group_r=group_r,
        )

    def members(self) -> list[Ints]:
        """The rows of everyone, and then of each group."""
        own = (np.flatnonzero(self.group_r == code) for code in range(len(self.groups)))
        return [np.arange(len(self.rows_r)), *own]

    def by_group(self, values_r: Floats) -> list[Floats]:
        return [own[~np.isnan(own)] for own in (values_r[rows] for rows in self.members())]

    def group_field(self) -> Field:
        return Field("group", "Group", ["Everyone", *self.groups], "text")

    def table(
        self, key: str, title: str, fields: Sequence[Field], section: str, note: str
    ) -> Table:
        who = Field("row", "Row", self.rows_r, "integer")
        if self.identifier:
            who = Field("patient", self.identifier, self.ids, "text")
        return Table(
            key, title, [who, *fields], note=note, section=section, identifier=self.identifier
        )
