"""A file's cells before any of them is interpreted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preflab.core.dataset import MOST_CELLS, MOST_COLUMNS, MOST_ROWS, number_text
from preflab.core.numbers import Decimal
from preflab.core.problem import InputError, Note, refuse
from preflab.core.record import Bools, Floats, Ints

TOP_ROWS = 200
MOST_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Raw:
    """A column. Each cell is a text, a number that the file stores as one, or empty."""

    codes_r: Ints  # position in `texts`, or -1
    texts: Sequence[str]  # none is empty
    numbers_r: Floats | None = None
    signs_r: NDArray[np.object_] | None = None  # what a workbook shows beside each number

    @staticmethod
    def of_numbers(numbers_r: Floats) -> "Raw":
        return Raw(np.full(len(numbers_r), -1, dtype=np.int8), (), numbers_r)

    @staticmethod
    def of_texts(codes_r: Ints, texts: Sequence[str]) -> "Raw":
        return Raw(codes_r, texts).only(np.array([*map(bool, map(str.strip, texts)), False]))

    @staticmethod
    def of_objects(cells_r: NDArray[Any]) -> "Raw":
        """From a mixture of texts, numbers, truth values and dates."""
        import pandas as pd

        codes_r, distinct = pd.factorize(cells_r)
        values = distinct.tolist()
        if not {float, int} & set(map(type, values)):
            return Raw.of_texts(codes_r, [v if type(v) is str else shown(v) for v in values])
        numbers = np.array([*(v if isinstance(v, float | int) else np.nan for v in values), np.nan])
        texts = ["" if isinstance(v, float | int) else shown(v) for v in values]
        raw = Raw.of_texts(codes_r, texts)
        return Raw(raw.codes_r, raw.texts, numbers.astype(float)[codes_r])

    def only(self, wanted: Bools) -> "Raw":
        """With just the wanted texts. `wanted` has a last, false entry that stands for -1."""
        if wanted[:-1].all():
            return self
        codes_r = np.where(wanted, np.cumsum(wanted) - 1, -1).astype(np.int32)[self.codes_r]
        texts = [self.texts[i] for i in np.flatnonzero(wanted).tolist()]
        return replace(self, codes_r=codes_r, texts=texts)

    @property
    def filled(self) -> Bools:
        texts_r = self.codes_r >= 0
        return texts_r if self.numbers_r is None else texts_r | ~np.isnan(self.numbers_r)

    def take(self, rows: Bools) -> "Raw":
        codes_r = self.codes_r[rows].astype(np.intp)
        occurs = np.bincount(codes_r + 1, minlength=len(self.texts) + 1)[1:] > 0
        numbers_r = None if self.numbers_r is None else self.numbers_r[rows]
        signs_r = None if self.signs_r is None else self.signs_r[rows]
        return Raw(codes_r, self.texts, numbers_r, signs_r).only(np.append(occurs, False))

    def text(self, row: int) -> str:
        if self.codes_r[row] >= 0:
            return self.texts[int(self.codes_r[row])].strip()
        number = np.nan if self.numbers_r is None else float(self.numbers_r[row])
        return "" if np.isnan(number) else number_text(number)


@dataclass(frozen=True)
class Grid:
    """A sheet or a text file. Rows count from 0."""

    top: Sequence[Sequence[str]]  # the first rows
    # The columns from a row on, given the number of cells in the row of names.
    body: Callable[[int, int], list[Raw]]
    separator: str = ""
    notes: list[Note] = field(default_factory=list)
    labels: Mapping[str, str] = field(default_factory=dict)  # from a codebook, by folded name

    @property
    def usual_decimal(self) -> Decimal:
        return "," if self.separator == ";" else "."


def shown(value: object) -> str:
    """A stored value as text."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, str):
        return value
    return str(getattr(value, "value", value)).removesuffix(" 00:00:00")  # an error has a value


def check_size(rows: int, columns: int, place: str) -> None:
    rows_of_data = rows - 30  # allowing for titles and headings
    if rows_of_data > MOST_ROWS or columns > MOST_COLUMNS or rows_of_data * columns > MOST_CELLS:
        raise refuse(
            f"The table has {rows:,} rows and {columns:,} columns. The limits are {MOST_ROWS:,} "
            f"rows, {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells.",
            place,
            "Keep only the rows and columns that you need.",
        )


def no_table(place: str) -> InputError:
    return refuse(
        "There is no table of data.",
        place,
        "It needs a row of column names, with the data below it.",
    )
