"""Codes that stand for no answer: proposing them, and emptying those that the user confirms."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, fold, number_text, plain_number
from preflab.core.problem import counted, quoted, refuse
from preflab.core.record import Floats
from preflab.data.steps.base import BaseStep, Lookup
from preflab.data.steps.variables import cell_text, with_texts

# Signs and abbreviations that are hardly ever a level. 'None' is not among them.
_BLANK = re.compile(r"[-–—.*?_/]+|n[./ ]?a\.?|nan|null|<na>|missing|#[a-z/0!?]+[!?a]|\.[a-z]")
# Answers that are a level of a categorical variable, but no answer in a column of numbers.
_DECLINED = re.compile(
    r"x|dk|n[./]?[kdr]\.?|unknown|refused|skipped|declined|blank|no (answer|data|response)"
    r"|(don['’]?t|do not) know|not (applicable|answered|known|stated|sure)|prefer not to \w+"
)
_HIGH_CODES = (7, 8, 9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999)
_LOW_CODES = (-1, -7, -8, -9, -66, -77, -88, -95, -96, -97, -98, -99, -666, -777, -888, -999, -9999)


def means_no_answer(text: str) -> bool:
    return bool(_BLANK.fullmatch(fold(text)) or _DECLINED.fullmatch(fold(text)))


def likely_codes(column: Column) -> dict[str, int]:
    """Values that look like missing codes, each with its count. They are only ever proposed."""
    if column.kind == "identifier":
        return {}
    numeric = column.kind == "numeric" or column.values is not None
    found = _outlying_codes(column.as_floats()[0]) if numeric else {}
    if column.values is not None:  # name them by their labels
        labels = dict(zip(map(number_text, column.values), column.texts or (), strict=True))
        found = {labels[code]: count for code, count in found.items()}
    if column.texts is not None:
        counts = np.bincount(column.cells.astype(np.intp) + 1, minlength=len(column.texts) + 1)[1:]
        for text, count in zip(column.texts, counts.tolist(), strict=True):
            short = count and len(text) < 24 and not text[-1].isdigit()
            if short and (means_no_answer(text) if numeric else _BLANK.fullmatch(fold(text))):
                found[text] = count
    return {code: count for code, count in found.items() if code not in column.real_codes}


def _outlying_codes(values_r: Floats) -> dict[str, int]:
    """Nines and the like that stand well apart from a scale's other values."""
    present = values_r[~np.isnan(values_r)]
    if not len(present) or (present.max() not in _HIGH_CODES and present.min() not in _LOW_CODES):
        return {}
    distinct, counts = np.unique(present, return_counts=True)
    first, last = 0, len(distinct)
    while last - first > 2 and distinct[last - 1] in _HIGH_CODES:
        last -= 1
    while last < len(distinct) and distinct[last] - distinct[last - 1] <= 1:
        last += 1  # it only continues the scale
    while last - first > 2 and distinct[first] in _LOW_CODES:
        first += 1
    others = distinct[first:last]
    stepwise = len(others) > 1 and (others % 1 == 0).all() and np.median(np.diff(others)) == 1
    if not (stepwise or len(others) > 12):
        return {}  # a few spaced amounts, such as an attribute's levels
    found, top = {}, others[-1]
    for index in (*range(first), *range(last, len(distinct))):
        code, count = float(distinct[index]), int(counts[index])
        if code == 7:  # 'refused', in surveys whose 9 is "don't know"
            apart = stepwise and top <= (4 if 9 in distinct else 3)
        elif code in (8, 9):
            apart = stepwise and top <= code - (2 if count > 2 else 4)
        elif code == -1:
            apart = stepwise and others[0] >= 0 and len(others) > 2 and count < 0.1 * len(present)
        else:
            apart = code > 1.6 * others[-1] if code > 0 else code < min(5 * others[0], -1)
            apart |= code in (99, 999) and count > 2 and code > 1.08 * others[-1]
        # An item that most people were routed past holds mostly its code.
        if apart and (count < 0.5 * len(present) or abs(code) > max(60, 5 * abs(top))):
            found[number_text(code)] = count
        elif not apart and 0 < code < 10:
            top = code  # the scale reaches this far
    return found


class MissingCodes(BaseStep):
    step: Literal["missing"] = "missing"
    codes: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 (by column)
    real: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 (proposed, but confirmed as values)

    @property
    def description(self) -> str:
        named = [name for name, codes in self.codes.items() if codes]
        distinct = dict.fromkeys(code for codes in self.codes.values() for code in codes)
        if not named:
            return f"Stop asking about missing codes in {quoted(self.real or self.codes, 2)}"
        where = f"'{named[0]}'" if len(named) == 1 else counted(len(named), "column")
        return f"Treat {quoted(distinct, 3)} as missing in {where}"

    def corrects(self, data: Dataset, name: str, /) -> bool:
        own = (codes for other, codes in self.codes.items() if fold(other) == fold(name))
        return any(_holds(data.column(name), codes) for codes in own)

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        return self.emptied(data)

    def emptied(self, data: Dataset) -> Dataset:
        for name, codes in self.codes.items():
            data = data.with_column(_emptied(data.column(name), codes))
        for name, codes in self.real.items():
            column = data.column(name)
            data = data.with_column(column.replace(real_codes=(*column.real_codes, *codes)))
        return data

    @staticmethod
    def anywhere(data: Dataset, codes: Sequence[str], used: Sequence[str]) -> "MissingCodes":
        """For codes given without their columns. A number may be a code in one column and an
        age in the next, so it must stand apart in each `used` column that holds it."""
        found, used_names = {}, set(map(fold, used))
        for column in data.columns:
            likely = likely_codes(column)
            held = [code for code in codes if _holds(column, (code,))]
            unclear = [
                code for code in held if plain_number(code) is not None and code not in likely
            ]
            if unclear and column.kind != "identifier" and fold(column.name) in used_names:
                raise refuse(
                    f"{quoted(unclear)} could be a real value in this column.",
                    f"Column '{column.name}'",
                    "Name the columns in which it is a code (in a recipe: missing = {pain = [9]}).",
                )
            if column.kind != "identifier" and (certain := set(held) - set(unclear)):
                found[column.name] = tuple(sorted(certain))
        return MissingCodes(codes=found)


def _holds(column: Column, codes: tuple[str, ...]) -> bool:
    return bool((_emptied(column, codes).missing & ~column.missing).any())


def _emptied(column: Column, codes: tuple[str, ...]) -> Column:
    column = column.replace(missing_codes=tuple(dict.fromkeys((*column.missing_codes, *codes))))
    numbers = [number for code in codes if (number := plain_number(code.strip())) is not None]
    if column.texts is None:
        return column.replace(cells=np.where(np.isin(column.cells, numbers), np.nan, column.cells))
    wanted = {fold(cell_text(code)) for code in codes}
    behind = column.values or (None,) * len(column.texts)
    texts = [
        "" if fold(text) in wanted or value in numbers else text
        for text, value in zip(column.texts, behind, strict=True)
    ]
    if column.kind == "categorical" and column.values is None and "" in texts:
        left = [text for text in texts if text]
        if left and all(cell_text(t) == t and plain_number(t) is not None for t in left):
            column = column.replace(kind="numeric")  # only the codes made it look like text
    return with_texts(column, column.cells.astype(np.intp), texts)
