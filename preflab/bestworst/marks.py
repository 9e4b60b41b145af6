"""The ways in which a column says which option was the best or the worst. Axes: r rows."""

import numpy as np

from preflab.core.dataset import Column, Dataset, fold
from preflab.core.record import Bools, Floats
from preflab.data.column_names import mark_sign


def as_marks(column: Column) -> tuple[Floats, Bools]:
    """Its numbers and the cells that are none. 'Best' or 'Most …' is 1, and 'Worst' is −1."""
    code_r, texts = column.levels() if column.texts else (np.zeros(0, dtype=int), ())
    signs = list(map(mark_sign, texts))
    if sorted(signs) not in ([-1, 1], [-1, 0, 1]):
        return column.as_floats()
    return np.array([*signs, np.nan])[code_r], np.zeros(len(code_r), dtype=bool)


def holds_marks(column: Column) -> bool:
    numbers_r, stray_r = as_marks(column)
    return not stray_r.any() and bool(np.isin(np.nan_to_num(numbers_r), (-1, 0, 1)).all())


def holds_both_marks(column: Column) -> bool:
    """About as many cells of 1, for the best, as of −1, for the worst."""
    numbers_r = as_marks(column)[0]
    bests, worsts = (numbers_r == 1).sum(), (numbers_r == -1).sum()
    return bool(bests and abs(bests - worsts) <= max(1, 0.02 * bests)) and holds_marks(column)


def naming(data: Dataset, name: str, item: str) -> Bools | None:
    """The rows whose item the column names, if it holds nothing but the names of items."""
    (answer_r, answers), (item_r, items) = (data.column(own).levels() for own in (name, item))
    known = {fold(text): code for code, text in enumerate(items)}
    worded = data.column(item).texts is not None  # a number might be a place in the set
    if not worded or holds_marks(data.column(name)) or not set(map(fold, answers)) <= set(known):
        return None
    named_r: Bools = np.array([*(known[fold(text)] for text in answers), -2])[answer_r] == item_r
    return named_r
