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

from preflab.core.dataset import Dataset
from preflab.core.flow import FlowStep
from preflab.core.problem import Note, info, warning
from preflab.core.record import Bools, Ints, Record
from preflab.core.spec import Flag
from preflab.data.column_names import names_people
from preflab.data.respondents import place_in_group

_FEWEST_PEOPLE = 10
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

    column: str = ""  # that names the people
    kept_r: Bools | None = None

    def of(self, data: Dataset) -> Dataset:
        return data if self.kept_r is None else data.take(np.flatnonzero(self.kept_r))

    def before(self, flow: Sequence[FlowStep]) -> tuple[FlowStep, ...]:
        """The flow of the rows that were drawn, begun from all of them."""
        if self.kept_r is None:
            return tuple(flow)
        rows, others = len(self.kept_r), int((~self.kept_r).sum())
        return (
            FlowStep(label="Rows in the data", respondents=rows),
            FlowStep(label="Other occasions of the same people", respondents=-others),
            *flow[1:],
        )

    def sentences(self) -> list[str]:
        text = "Where a person answered on several occasions, one of them was drawn at random."
        return [] if self.kept_r is None else [text]


def draw_occasions(
    data: Dataset, items: Sequence[str], respondent: str, *, wanted: bool
) -> tuple[Occasions, list[Note]]:
    """A named `respondent` has been given a meaning already, so nothing is then drawn."""
    named = (column for column in data.columns if names_people(column))
    if respondent or not items or (column := next(named, None)) is None:
        return Occasions(), []
    code_r, ids = column.coded()
    answered_r = ~np.logical_and.reduce([data.column(name).missing for name in items])
    rows = np.flatnonzero(answered_r & (code_r >= 0))
    codes_n, person_r, count_n = np.unique(code_r[rows], return_inverse=True, return_counts=True)
    if not _FEWEST_PEOPLE <= len(count_n) < len(rows):
        return Occasions(), []
    text = f"{len(rows):,} rows of answers come from {len(count_n):,} people ('{column.name}')"
    if len(count_n) > _HARMLESS * len(rows):
        return Occasions(), [info(f"{text}, but each row counts as another person.")]
    if not _are_alike(data.select(items).take(rows), person_r):
        text = (
            f"'{column.name}' repeats, but rows that share a value are no more alike than others, "
            "so each row counts as a person."
        )
        return Occasions(), [info(text)]
    if not wanted:
        doubt = "but each row counts as another person, as set. Errors and tests are then too sure."
        return Occasions(), [warning(f"{text}, {doubt}")]
    # By the identifier, so that sorting the file by person or by visit draws the same rows.
    drawn_n = np.array([zlib.crc32(ids[code].encode()) for code in codes_n]) % 65521 % count_n
    kept_r = code_r < 0
    kept_r[rows] = place_in_group(person_r) == drawn_n[person_r]
    silent_r = ~np.isin(code_r, codes_n) & (place_in_group(code_r) == 0)  # still to be counted
    text += (
        ". One occasion was drawn at random for each, since a person's answers are not "
        "independent. To use a certain visit, filter the data first. To use every row, untick "
        "'One occasion for each person' (one_occasion)."
    )
    return Occasions(column=column.name, kept_r=kept_r | silent_r), [info(text)]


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
