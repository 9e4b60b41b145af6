"""One row for each person, where an analysis takes its rows to be independent.

Several visits of one person are not, so errors and tests from all of them would be too sure. One
occasion drawn at random keeps the range of every visit (Mallinson 2011, Rasch Meas. Trans. 25,
1317). Axes: r rows, n people.
"""

import zlib
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from scipy import special

from preflab.core.dataset import Column, Dataset, natural_key
from preflab.core.flow import FlowStep
from preflab.core.problem import Note, counted, info, quoted, refuse, warning
from preflab.core.record import Bools, Floats, Ints, Record
from preflab.core.spec import Flag
from preflab.data.column_names import names_people
from preflab.data.respondents import changes_within, place_in_group
from preflab.data.visits import guess_visit

_FEWEST_PEOPLE = 10
_PRIME, _GOLDEN = 65521, (5**0.5 - 1) / 2
_HARMLESS = 0.95  # people per row

OneOccasion = Annotated[
    bool,
    Flag(
        "One occasion for each person",
        "Where people answered on several rows, one is drawn for each. Untick it to count every "
        "row as another person, which makes errors and tests too sure.",
        section="Several rows for one person",
    ),
]


class Occasions(Record):
    """Which rows were drawn. Where none needed to be, all are used."""

    column: str = ""  # that names the people, if any has several rows
    kept_r: Bools | None = None
    at_random: bool = True  # or else nobody answered on more than one of their rows
    people: int = 0  # behind the rows, if each of these counts as another person

    def of(self, data: Dataset) -> Dataset:
        return data if self.kept_r is None else data.take(np.flatnonzero(self.kept_r))

    def before(self, flow: Sequence[FlowStep]) -> tuple[FlowStep, ...]:
        """The flow of the rows that were drawn, begun from all of them."""
        if self.kept_r is None:
            return tuple(step.replace(unit="row") if self.people else step for step in flow)
        rows, others = len(self.kept_r), int((~self.kept_r).sum())
        return (
            flow[0].replace(rows=rows),
            FlowStep(label="Other occasions of the same people", respondents=0, rows=-others),
            *(step.replace(rows=step.respondents) for step in flow[1:]),
        )

    @property
    def mixes_visits(self) -> bool:
        return self.kept_r is not None and self.at_random

    def counted(self, count: int, singular: str = "person", plural: str = "people") -> str:
        """Of the cases that were analysed, which are rows if people count more than once."""
        return counted(count, "row") if self.people else counted(count, singular, plural)

    def sentences(self) -> list[str]:
        if self.people:
            return [f"The rows came from {self.people:,} people, but were treated as independent."]
        text = "Where a person answered on several occasions, one of them was drawn at random."
        return [text] if self.mixes_visits else []


def repeating_identifier(data: Record) -> tuple[str, ...]:
    """The column that a draw reads unasked, if there is one."""
    assert isinstance(data, Dataset)
    column = next((column for column in data.columns if names_people(column)), None)
    repeats = column is not None and len(column.coded()[1]) < (~column.missing).sum()
    return (column.name,) if column is not None and repeats else ()


def draw_occasions(
    data: Dataset, items: Sequence[str], respondent: str, *, wanted: bool
) -> tuple[Occasions, list[Note]]:
    """A named `respondent` is believed. Any other identifier must be borne out by the answers."""
    if not items or not (name := respondent or "".join(repeating_identifier(data))):
        return Occasions(), []
    column = data.column(name)
    code_r, ids = column.coded()
    answered_r = ~np.logical_and.reduce([data.column(name).missing for name in items])
    rows = np.flatnonzero(answered_r & (code_r >= 0))
    codes_n, person_r, count_n = np.unique(code_r[rows], return_inverse=True, return_counts=True)
    if len(ids) == (code_r >= 0).sum() or len(count_n) < (1 if respondent else _FEWEST_PEOPLE):
        return Occasions(), []
    text = f"{len(rows):,} rows of answers come from {len(count_n):,} people ('{column.name}')"
    if repeats := len(count_n) < len(rows):
        every_row = Occasions(column=column.name, people=len(count_n))
        if respondent and not wanted:
            raise refuse(
                f"{counted(int((count_n > 1).sum()), 'person has', 'people have')} answers on "
                f"several rows ({quoted((ids[code] for code in codes_n[count_n > 1]), 3)}).",
                f"Column '{column.name}'",
                "Tick 'One occasion for each person' (the key 'one_occasion'). To count every row "
                "as another person, leave Respondent empty.",
                data.rows[rows[count_n[person_r] > 1]],
            )
        if not respondent and len(count_n) > _HARMLESS * len(rows):
            known = every_row if guess_visit(data, column.name) else Occasions()
            return known, [info(f"{text}, but each row counts as another person.")]
        if not (respondent or _are_alike(data.select(items).take(rows), person_r)):
            text = (
                f"'{column.name}' repeats, but rows that share a value are no more alike than "
                "others, so each row counts as a person."
            )
            return Occasions(), [info(text)]
        if not wanted:
            text += ", but each row counts as another person, as set."
            return every_row, [warning(f"{text} Errors and tests are then too sure.")]
    chances_n = _chances(data.take(rows), items, person_r, [ids[code] for code in codes_n])
    drawn_n = (chances_n * count_n).astype(int)
    kept_r = code_r < 0
    kept_r[rows] = place_in_group(person_r) == drawn_n[person_r]
    silent_r = ~np.isin(code_r, codes_n) & (place_in_group(code_r) == 0)  # still to be counted
    text += (
        ". One occasion was drawn at random for each, since a person's answers are not "
        "independent. To use a certain visit, filter the data first."
    )
    if not respondent:
        text += " To use every row, untick 'One occasion for each person' (one_occasion)."
    drawn = Occasions(column=column.name, kept_r=kept_r | silent_r, at_random=repeats)
    return drawn, [info(text)] if repeats else []


def draw_if_they_differ(
    data: Dataset, items: Sequence[str], respondent: str, *, wanted: bool
) -> tuple[Occasions, list[Note]]:
    """For an analysis that reads a respondent's rows as one, where the answers on them agree."""
    if respondent:
        person_r = data.column(respondent).coded()[0]
        if not any(changes_within(data.column(name), person_r) for name in items):
            return Occasions(), []
    return draw_occasions(data, items, respondent, wanted=wanted)


def _chances(data: Dataset, items: Sequence[str], person_r: Ints, ids: Sequence[str]) -> Floats:
    """A number in [0, 1) for each person, scrambled from their own answers.

    Their draw then survives sorting the file, leaving others out and an anonymous copy's new
    numbers. People whose answers are the same throughout take turns.
    """
    texts_r = zip(*(_texts(data.column(name)) for name in sorted(items)), strict=True)
    hashes_r = [zlib.crc32("\t".join(texts).encode()) for texts in texts_r]
    hashes_n = np.bincount(person_r, hashes_r).astype(np.int64)
    order_n = np.array(sorted(range(len(ids)), key=lambda n: natural_key(ids[n])))
    turn_n = place_in_group(np.unique(hashes_n, return_inverse=True)[1][order_n])
    return np.asarray((hashes_n % _PRIME / _PRIME + _GOLDEN * turn_n[np.argsort(order_n)]) % 1)


def _texts(column: Column) -> list[str]:
    code_r, texts = column.coded()
    return np.array([*texts, ""], dtype=object)[code_r].tolist()


def _are_alike(answers: Dataset, person_r: Ints) -> bool:
    """A one-way analysis of variance, averaged over the items.

    It tells visits from a number that merely starts again at each site.
    """
    shares, people = [], person_r.max() + 1
    for column in answers.columns:
        known_r = ~column.missing
        rank_r = np.unique(column.cells[known_r], return_inverse=True)[1]
        own_r = np.unique(person_r[known_r], return_inverse=True)[1]
        if rank_r.any() and (spare := len(own_r) - own_r.max() - 1):
            means_n = np.bincount(own_r, rank_r) / np.bincount(own_r)
            shares.append(((rank_r - means_n[own_r]) ** 2).sum() / spare / rank_r.var(ddof=1))
    if not shares:
        return False
    rows, within = len(person_r), max(float(np.mean(shares)), 1e-9)
    between = (rows - 1 - (rows - people) * within) / (people - 1)
    return bool(special.fdtrc(people - 1, rows - people, max(between, 0) / within) < 0.1)
