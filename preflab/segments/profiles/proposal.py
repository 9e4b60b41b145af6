"""The columns that say again what another says, and so are not proposed to describe classes."""

import re
from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Column
from preflab.core.record import Floats
from preflab.data.questionnaires import questionnaires

# The labels that "Add to the data" gives to a person's Rasch measure, and to its other forms.
_MEASURE = re.compile(r"(WLE |Final set )?Measure")
_OTHER_FORM = re.compile(r"(Final set )?Raw score|ML Measure")
_FEWEST_PEOPLE = 20  # fewer may agree by chance
_ITEM_CORRELATION = 0.4


def _both_known(a: Column, b: Column) -> Floats | None:
    """The two columns (2, n), unless too few people have both, or one of them is constant."""
    pair_2n = np.array([a.cells, b.cells], dtype=float)[:, ~(a.missing | b.missing)]
    enough = pair_2n.shape[1] >= _FEWEST_PEOPLE and np.ptp(pair_2n, axis=1).all()
    return pair_2n if enough else None


def _follows(source_n: Floats, made_n: Floats) -> bool:
    """Where values hardly repeat, anything is a function of them, so their order must hold too."""
    source_k, made_k = np.unique([source_n, made_n], axis=1)
    if not np.diff(source_k).all():
        return False
    steps = np.diff(made_k)
    return bool(5 * len(source_k) <= len(source_n) or (steps >= 0).all() or (steps <= 0).all())


def without_recodings(columns: Sequence[Column]) -> list[Column]:
    """Of a column and its recoding, the one that more people have, or else the one made later."""
    kept: list[Column] = []
    latest_first = columns[::-1]
    for column in sorted(latest_first, key=lambda own: int(own.missing.sum())):
        pairs = (pair for other in kept if (pair := _both_known(column, other)) is not None)
        if not any(_follows(a, b) or _follows(b, a) for a, b in pairs):
            kept.append(column)
    names = {column.name for column in kept}
    return [column for column in columns if column.name in names]


def behind_a_measure(columns: Sequence[Column]) -> set[str]:
    """The raw scores and single items that an added Rasch measure sums up."""
    measures = [column for column in columns if _MEASURE.fullmatch(column.label)]
    if not measures:
        return set()
    related = {
        column.name
        for column in columns
        for measure in measures
        if (pair := _both_known(column, measure)) is not None
        and abs(np.corrcoef(pair[0], pair[1])[0, 1]) > _ITEM_CORRELATION
    }
    found = {column.name for column in columns if _OTHER_FORM.fullmatch(column.label)}
    for items in questionnaires([column.name for column in columns]):
        if 2 * len(related.intersection(items)) > len(items):
            found.update(items)
    return found - {column.name for column in measures}
