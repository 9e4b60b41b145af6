"""Whose utility each row is, and the group in which it is summarised."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from preflab.core.dataset import Column, Dataset, fold
from preflab.core.flow import flow_of_rows, flow_table
from preflab.core.record import Bools, Floats, Ints, Record
from preflab.core.table import Field, Table
from preflab.data.column_names import guess_respondent
from preflab.data.visits import level_labels, read_groups


def _crossed(data: Dataset, group: str, visit: str) -> tuple[Floats, tuple[str, ...]]:
    if not (group or visit):
        return np.zeros(0), ()
    code_r, names = read_groups(data, group or visit)
    if group and visit:
        visit_r, visits = read_groups(data, visit)
        if data.column(visit).texts is None:
            visits = tuple(f"{visit} {number}" for number in visits)
        code_r = np.where((code_r < 0) | (visit_r < 0), -1, code_r * len(visits) + visit_r)
        names = tuple(f"{name}, {when}" for name in names for when in visits)
    return np.where(code_r < 0, np.nan, code_r), names


class People(Record):
    identifier: str  # empty where rows are known by their number, as a patient's visits must be
    ids: tuple[str, ...]
    rows_r: Ints
    groups: tuple[str, ...]
    group_r: Floats
    repeated: str = ""  # the column of patients, if it cannot be the identifier
    patient_r: Ints | None = None  # then each row's place in `ids`, or -1
    carried: dict[str, Column] = {}  # noqa: RUF012 (the visit and the group, by those words)

    @staticmethod
    def of(
        data: Dataset, group: str, identifier: str, visit: str = "", *, by_visit: bool = True
    ) -> "People":
        """With `by_visit`, each group is split by visit."""
        identifier = identifier or guess_respondent(data)
        group_r, groups = _crossed(data, group, visit if by_visit else "")
        roles = {"visit": visit, "group": "" if group == visit else group}
        people = People(
            identifier="",
            ids=(),
            rows_r=data.rows,
            groups=groups,
            group_r=group_r,
            carried={
                role: data.column(name)
                for role, name in roles.items()
                if name not in ("", identifier)
            },
        )
        if not identifier:
            return people
        codes_r, texts = data.column(identifier).coded()
        if len(texts) < data.size:
            return people.replace(ids=texts, repeated=identifier, patient_r=codes_r)
        return people.replace(identifier=identifier, ids=[texts[code] for code in codes_r.tolist()])

    def members(self) -> list[Ints]:
        """The rows of everyone, and then of each group."""
        own = (np.flatnonzero(self.group_r == code) for code in range(len(self.groups)))
        return [np.arange(len(self.rows_r)), *own]

    def by_group(self, values_r: Floats) -> list[Floats]:
        return [own[~np.isnan(own)] for own in (values_r[rows] for rows in self.members())]

    def flow(self, lacking: Mapping[str, Bools], last: str, section: str) -> Table:
        """The account of the rows, and of the patients where any has several."""
        if self.patient_r is not None:
            return flow_table(flow_of_rows(self.patient_r, lacking, last), section)
        steps = flow_of_rows(np.arange(len(self.rows_r)), lacking, last)
        return flow_table([step.replace(rows=None) for step in steps], section)

    def group_field(self) -> Field:
        named = level_labels(self.carried.get("group") or self.carried.get("visit"))
        parts = {group: group.partition(", ") for group in self.groups}
        labels = {g: named[p[0]] + "".join(p[1:]) for g, p in parts.items() if p[0] in named}
        return Field("group", "Group", ["Everyone", *self.groups], "text", labels=labels)

    def table(
        self, key: str, title: str, fields: Sequence[Field], section: str, note: str
    ) -> Table:
        who = Field("row", "Row", self.rows_r, "integer")
        if self.identifier:
            who = Field("patient", self.identifier, self.ids, "text")
        own = {field.key: field for field in (who, *fields)}
        carried = {field.key: field for field in self._carried() if field.key not in own}
        return Table(
            key,
            title,
            [who, *carried.values(), *fields],
            note=note,
            section=section,
            identifier=self.identifier,
        )

    def _carried(self) -> Iterator[Field]:
        """Under its column's name, by which it is not added to the data again; and by its role."""
        fields = {role: Field.of(column) for role, column in self.carried.items()}
        if self.patient_r is not None:
            ids_r = np.array([*self.ids, ""], dtype=object)[self.patient_r]
            fields = {"patient": Field(self.repeated, self.repeated, ids_r, "text"), **fields}
        for role, field in fields.items():
            if named_otherwise := fold(field.key) != role:
                yield field
            yield replace(field, key=role, hidden=named_otherwise)
