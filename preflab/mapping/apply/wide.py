"""Answers with a set of columns for each visit, such as 'MO_0m' to 'AD_12m', scored at once.

They are read visit by visit and stacked. Axes: v visits, n rows of the file, r = v × n.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import Note, info, listing, refuse
from preflab.core.record import Record
from preflab.core.spec import Flag
from preflab.core.table import Field, Table
from preflab.data.column_names import guess_respondent, unused_name
from preflab.data.visit_names import in_time_order
from preflab.mapping.apply.groups import People

EVERY_VISIT = Flag(
    "Score every visit",
    "If each visit has its own columns, such as pain_0m and pain_6m. Choose those of one visit: "
    "the others are found by their names.",
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_VISIT_WORD = re.compile(
    r"days?|weeks?|wks?|months?|mths?|mos?|years?|yrs?|[dwmytvb]|visit|wave|time(point)?|fu"
    r"|follow(up)?|up|base(line)?|bl|before|after|final|end|(pre|post)?(op|test|treatment)?"
    r"|screening|randomi[sz]ation|discharge"
)

Tokens = tuple[str, ...]
_Change = tuple[int, Tokens, Tokens]  # its place from the start or (below 0) the end; old; new


class VisitColumns(NamedTuple):
    mark: str  # as the names spell it, such as '6m'; empty for names with none
    columns: tuple[str, ...]


def _tokens(name: str) -> Tokens:
    return tuple(token.casefold() for token in _TOKEN.findall(name))


def _is_visit(tokens: Tokens) -> bool:
    return all(token.isdigit() or _VISIT_WORD.fullmatch(token) for token in tokens)


def _shared_ends(names: Sequence[Tokens]) -> tuple[int, int]:
    """How many tokens all of them begin with, and how many of the rest they end with."""

    def shared(parts: Sequence[Tokens]) -> int:
        alike = (len(set(tokens)) == 1 for tokens in zip(*parts, strict=False))
        return [*alike, False].index(False)

    start = shared(names)
    return start, shared([own[start:][::-1] for own in names])


def _counterparts(data: Dataset, name: str) -> dict[_Change, str]:
    """The columns whose names differ from this one in a visit alone, by that difference."""
    own, found = _tokens(name), dict[_Change, str]()
    for other in data.names:
        pair = own, _tokens(other)
        start, end = _shared_ends(pair)
        old, new = (tokens[start : len(tokens) - end] for tokens in pair)
        is_version = end and own[-end] == "l"  # the 3 and 5 of '3L' and '5L'
        if old != new and start + end and _is_visit((*old, *new)) and not is_version:
            # The place tells the visit in 'q1_t2' from the item in 'q2_t1'.
            found |= {(start, old, new): other, (-1 - end, old, new): other}
    return found


def _marks(sets: Sequence[tuple[str, ...]]) -> list[str]:
    """What differs between the visits, with a neighbour such as 'month' that every name has."""
    ends = [_shared_ends([_tokens(own[d]) for own in sets]) for d in range(len(sets[0]))]

    def shared_word(places: Sequence[int]) -> bool:
        names = map(_tokens, sets[0])
        found = {own[place] for own, place in zip(names, places, strict=True)}
        return len(found) == 1 and bool(_VISIT_WORD.fullmatch(found.pop()))

    starts, lasts = zip(*ends, strict=True)
    start, end = ends[0]
    numbers_next = _tokens(sets[0][0])[-end:][:1] == ("d",) and end > 1  # 'D1' is a dimension
    if all(lasts) and not numbers_next and shared_word([-last for last in lasts]):
        end -= 1
    elif all(starts) and shared_word([first - 1 for first in starts]):
        start -= 1
    marks = []
    for name, *_ in sets:
        found = list(_TOKEN.finditer(name))
        own = found[start : len(found) - end]
        marks.append(name[own[0].start() : own[-1].end()] if own else "")
    return marks


def visit_columns(data: Dataset, columns: Sequence[str]) -> list[VisitColumns]:
    """These columns and their like at the other visits, earliest first; none if there is one."""
    if not columns or not set(columns) <= set(data.names):
        return []
    others = [_counterparts(data, name) for name in columns]
    whole = (change for change in others[0] if all(change in own for own in others))
    later = dict.fromkeys(tuple(own[change] for own in others) for change in whole)
    sets = [tuple(columns), *(own for own in later if not set(own) & set(columns))]
    if len(sets) < 2:
        return []
    sets.sort(key=lambda own: data.names.index(own[0]))
    found = list(map(VisitColumns, _marks(sets), sets))
    if all(visit.mark.isdigit() for visit in found):
        return sorted(found, key=lambda visit: int(visit.mark))
    return [found[v] for v in in_time_order([visit.mark or "baseline" for visit in found])]


def columns_of_visits(data: Dataset, columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for visit in visit_columns(data, columns) for name in visit.columns)


def visit_mark(data: Dataset, columns: Sequence[str]) -> str:
    """That of these columns, if the data have other visits too."""
    return next((v.mark for v in visit_columns(data, columns) if v.columns == tuple(columns)), "")


def at_one_visit(data: Dataset, items: Sequence[str]) -> tuple[str, ...]:
    """The columns that add one and the same visit to the items' names, if there are such."""
    found: list[dict[Tokens, str]] = [{} for _ in items]
    for own, wanted in zip(found, map(_tokens, items), strict=True):
        for name in data.names if wanted else ():
            tokens, size = _tokens(name), len(wanted)
            for stem, rest in ((tokens[:size], tokens[size:]), (tokens[-size:], tokens[:-size])):
                if stem == wanted and _is_visit(rest):
                    own.setdefault(rest, name)
    whole = (rest for rest in found[0] if all(rest in own for own in found))
    return next((tuple(own[rest] for own in found) for rest in whole), ())


class Stacked(NamedTuple):
    """Who each stacked row is, and when: the data and the names of two of its columns."""

    data: Dataset
    patient: str
    visit: str


class Wide(Record):
    marks: tuple[str, ...]
    columns: tuple[tuple[str, ...], ...]  # by visit
    people: People  # of the file's own rows

    @classmethod
    def of(cls, data: Dataset, columns: Sequence[str], group: str, patient: str) -> Self:
        if not (found := visit_columns(data, columns)):
            raise refuse(
                f"No other visit has columns named like {listing([repr(c) for c in columns], 2)}.",
                "The setting 'every_visit'",
                "Untick 'Score every visit', or name each visit's columns alike, such as pain_0m "
                "and pain_6m.",
            )
        marks, sets = zip(*found, strict=True)
        return cls(marks=marks, columns=sets, people=People.of(data, group, patient))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"Visit {m}" if m.isdigit() else m or "Baseline" for m in self.marks)

    @property
    def note(self) -> Note:
        firsts = (f"{v} ('{own[0]}')" for v, own in zip(self.names, self.columns, strict=True))
        return info(f"Visits were found by their columns' names: {listing(list(firsts), 30)}.")

    @property
    def method(self) -> str:
        return f"Each visit ({listing(self.names, 30)}) was scored from its own columns."

    def stacked(self, data: Dataset, group: str, patient: str) -> Stacked:
        patient, visit = patient or guess_respondent(data), unused_name("visit", data.names)
        if not patient:
            patient = unused_name("patient", data.names)
            data = data.with_column(Column.of(patient, np.arange(data.size)))
        rows_r = np.tile(np.arange(data.size), len(self.marks))
        kept = data.select(dict.fromkeys(filter(None, (patient, group)))).take(rows_r)
        when = Column.of(visit, np.repeat(self.names, data.size), texts=self.names)
        return Stacked(kept.with_column(when), patient, visit)

    def table(
        self, key: str, title: str, fields: Sequence[Field], section: str, note: str
    ) -> Table:
        """As `People.table`, with the stacked rows side by side again."""
        side_by_side = [
            replace(
                field,
                key=f"{field.key}_{mark}" if mark else field.key,
                title=f"{field.title}, {mark}" if mark else field.title,
                values=values_n,
            )
            for field in fields
            for mark, values_n in zip(
                self.marks, np.split(np.asarray(field.values), len(self.marks)), strict=True
            )
        ]
        return self.people.table(key, title, side_by_side, section, note)
