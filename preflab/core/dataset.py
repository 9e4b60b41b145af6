"""A table of the user's data, and the only ways in which an analysis reads its columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from preflab.core.problem import InputError, Note, quoted, refuse, suggestion
from preflab.core.record import Bools, Floats, Ints, Record

Kind = Literal["numeric", "categorical", "identifier"]

MOST_ROWS = 2_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 50_000_000

YES_NO = {
    **dict.fromkeys(("1", "yes", "y", "true", "t", "chosen", "selected", "checked"), 1.0),
    **dict.fromkeys(("0", "no", "n", "false", "f", "not chosen", "not selected", "unchecked"), 0.0),
    # As Excel and survey tools write them in other languages.
    **dict.fromkeys(("wahr", "vrai", "waar", "verdadero", "vero", "ja", "oui", "sí", "sì"), 1.0),
    **dict.fromkeys(("falsch", "faux", "onwaar", "falso", "nein", "nee", "nej", "non"), 0.0),
}
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE]([-+]?\d{1,2}|-\d{3}))?", re.ASCII)
_MISSING_REMEDY = (
    "Correct these cells. If they stand for no answer, make them missing codes (in a recipe: "
    'data = {file = "…", missing = ["NA"]}). If they are levels, make the column categorical.'
)


def fold(text: str) -> str:
    """The form in which names and levels are compared: no letter case, no stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def level_key(text: str) -> str:
    """Spellings with one key are one level: 'Male', 'male' and 'male.'."""
    return fold(text).removesuffix(".") or text


def plain_number(text: str) -> float | None:
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else None


def number_text(value: float) -> str:
    return f"{value + 0.0:.15g}" if abs(value) < 1e15 else f"{value:.0f}"


def natural_key(text: str) -> tuple[Any, ...]:
    """Sorts 'level 2' before 'level 10'."""
    if _PLAIN_NUMBER.fullmatch(text):
        return ("", float(text))
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", fold(text))
    return tuple(float(part) if index % 2 else part for index, part in enumerate(parts))


class Column(Record):
    """Numbers (`cells` are floats, NaN if empty) or text (`cells` index `texts`, -1 if empty)."""

    name: str
    kind: Kind
    cells: Floats | Ints
    texts: tuple[str, ...] | None = None  # in the order of the levels
    label: str = ""
    unit: str = ""
    values: tuple[float, ...] | None = None  # the number behind each text, as in SPSS's labels
    missing_codes: tuple[str, ...] = ()  # those that have been made empty
    real_codes: tuple[str, ...] = ()  # values that look like missing codes, but are confirmed real
    non_answers: tuple[str, ...] = ()  # labels such as 'Refused': levels, but with no amount
    order_given: bool = False  # the user set the levels' order, even if it is the alphabet's

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def caption(self) -> str:
        """For lists in which a column is picked."""
        return f"{self.name} · {self.label}" if self.title != self.name else self.name

    @property
    def missing(self) -> Bools:
        return np.isnan(self.cells) if self.texts is None else self.cells < 0

    def text(self, index: int) -> str:
        cell = self.cells[index]
        if self.texts is None:
            return "" if np.isnan(cell) else number_text(float(cell))
        return "" if cell < 0 else self.texts[int(cell)]

    def coded(self) -> tuple[Ints, tuple[str, ...]]:
        """Each row's position among the distinct values that occur (-1 if empty), and those."""
        if self.texts is not None:
            cells = self.cells.astype(np.intp)
            occurs = np.bincount(cells + 1, minlength=len(self.texts) + 1)[1:] > 0
            texts = tuple(self.texts[index] for index in np.flatnonzero(occurs).tolist())
            return np.append(np.cumsum(occurs) - 1, -1)[cells], texts
        present = ~self.missing
        distinct, positions = np.unique(self.cells[present], return_inverse=True)
        codes = np.full(len(present), -1, dtype=np.intp)
        codes[present] = positions
        return codes, tuple(map(number_text, distinct.tolist()))

    def without_unused_levels(self) -> "Column":
        if self.texts is None:
            return self
        codes_r, texts = self.coded()
        behind = dict(zip(self.texts, self.values or (), strict=False))
        values = tuple(behind[text] for text in texts) if behind else None
        return self.replace(cells=codes_r, texts=texts, values=values)

    def levels(self) -> tuple[Ints, tuple[str, ...]]:
        """As `coded`, with the spellings of one level merged under the commonest."""
        codes, texts = self.coded()
        if self.texts is None:
            return codes, texts
        counts = np.bincount(codes[codes >= 0], minlength=len(texts))
        keys = [level_key(text) for text in texts]
        spellings: dict[str, Counter[str]] = {}
        for key, text, count in zip(keys, texts, counts.tolist(), strict=True):
            spellings.setdefault(key, Counter())[text] = count
        position = {key: index for index, key in enumerate(spellings)}
        merged = np.array([*(position[key] for key in keys), -1])
        return merged[codes], tuple(found.most_common(1)[0][0] for found in spellings.values())

    def as_floats(self) -> tuple[Floats, Bools]:
        """The values as numbers, yes and no as 1 and 0; and which rows hold other text."""
        if self.texts is None:
            return np.asarray(self.cells, dtype=float), np.zeros(len(self.cells), dtype=bool)
        values = [float(t) if _PLAIN_NUMBER.fullmatch(t) else np.nan for t in self.texts]
        if self.values is not None:
            values = list(self.values)
        elif all(value in (0, 1) or value != value for value in values):
            values = [YES_NO.get(level_key(t), v) for t, v in zip(self.texts, values, strict=True)]
        numbers, cells = np.array([*values, np.nan]), self.cells.astype(np.intp)
        stray = np.append(np.isnan(numbers[:-1]), False)
        if self.non_answers:
            silent = np.array([*(text in self.non_answers for text in self.texts), False])
            numbers[silent], stray[silent] = np.nan, False
        return numbers[cells], stray[cells]

    @property
    def is_binary(self) -> bool:
        numbers, stray = self.as_floats()
        present = numbers[~np.isnan(numbers)]
        return bool(present.size and not stray.any() and ((present == 0) | (present == 1)).all())

    @staticmethod
    def of(name: str, values: ArrayLike | Sequence[Any], **details: Any) -> "Column":
        """A column from numbers (NaN is empty) or from text ('' and None are empty)."""
        array = np.asarray(values)
        if array.dtype.kind in "biuf":
            return Column(name=name, cells=array.astype(float), **{"kind": "numeric", **details})
        words = ["" if value is None else str(value) for value in array.tolist()]
        texts = details.pop("texts", None) or sorted(set(words) - {""}, key=natural_key)
        position = {text: index for index, text in enumerate(texts)} | {"": -1}
        cells = np.array([position[word] for word in words], dtype=np.int32)
        return Column(
            name=name, cells=cells, texts=tuple(texts), **{"kind": "categorical", **details}
        )


class Dataset(Record):
    columns: tuple[Column, ...]
    rows: Ints  # each row's number in the user's file, for messages
    # What reading and preparation did, for the reports. Tables derived in an analysis lack it.
    removed: tuple["Removal", ...] = ()
    notes: tuple[Note, ...] = ()
    unfinished: str = ""  # why preparation stopped early; such data must not be analysed

    @staticmethod
    def of(columns: Mapping[str, Any] | Iterable[Column]) -> "Dataset":
        """A data set built in code, from columns or from a mapping of names to values."""
        if isinstance(columns, Mapping):
            columns = [Column.of(name, values) for name, values in columns.items()]
        built = tuple(columns)
        return Dataset(columns=built, rows=np.arange(len(built[0].cells)) + 2)

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def captions(self, names: Iterable[str]) -> dict[str, str]:
        """By name, for a choice of columns. A name that is no column's stands for itself."""
        known = {column.name: column.caption[:80] for column in self.columns}
        return {name: known.get(name, name) for name in names}

    def column(self, name: str) -> Column:
        """The column of that name, whatever its letter case unless that is ambiguous."""
        matches: list[Column] = []
        for form in (str, fold, _as_words):
            wanted = form(name)
            if matches := [column for column in self.columns if form(column.name) == wanted]:
                break
        if len(matches) > 1:
            raise refuse(
                f"'{name}' could mean {quoted(column.name for column in matches)}.",
                "The data's column names",
                "Write the name exactly as it stands in the data.",
            )
        if not matches:
            raise refuse(
                f"The data have no column called '{name}'.",
                "The data's column names",
                suggestion(name, self.names),
            )
        return matches[0]

    def numbers(self, name: str) -> Floats:
        """The column as numbers, NaN where empty. A stray word is an error, with its rows."""
        numbers, stray = self.column(name).as_floats()
        if stray.any():
            cause = "A column that should hold numbers holds"
            raise self.bad_cells(name, stray, cause, _MISSING_REMEDY)
        return numbers

    def binary(self, name: str) -> Floats:
        """The column as 1, 0 and NaN."""
        self.require_filled(name)
        numbers, stray = self.column(name).as_floats()
        bad = stray | ((numbers != 0) & (numbers != 1) & ~np.isnan(numbers))
        if bad.any():
            raise self.bad_cells(
                name,
                bad,
                "A column that should hold only 1 and 0 (or yes and no) holds",
                "Recode these cells as 1 or 0, or choose another column.",
            )
        return numbers

    def categories(self, name: str) -> tuple[Ints, tuple[str, ...]]:
        """Level numbers (-1 where empty) and level names. Letter case makes no new level."""
        column = self.column(name)
        if column.kind == "numeric" and column.texts is not None:
            self.numbers(name)  # a stray word among numbers must not become a level
        return column.levels()

    def identifiers(self, name: str) -> tuple[Ints, tuple[str, ...]]:
        """Each row's position among the distinct identifiers, and those. None may be empty."""
        self.require_filled(name)
        codes, texts = self.column(name).coded()
        if (codes < 0).any():
            raise refuse(
                "An identifier is empty.",
                f"Column '{name}'",
                "Fill in the identifier on every row, or delete these rows.",
                self.rows[codes < 0],
            )
        return codes, texts

    def require_filled(self, name: str) -> None:
        if self.size and self.column(name).missing.all():
            raise refuse(
                f"'{name}' is empty in {self.size:,} rows, which is all of them.",
                f"Column '{name}'",
                "Choose another column, or check that the export includes its values.",
            )

    def bad_cells(self, name: str, bad: Bools, cause: str, remedy: str) -> InputError:
        """An error that quotes the offending values after `cause`, and lists their rows."""
        column = self.column(name)
        rows = np.flatnonzero(bad)
        firsts = rows[np.sort(np.unique(column.cells[rows], return_index=True)[1])]
        values = [column.text(int(i))[:40] for i in firsts]
        return refuse(f"{cause} {quoted(values, 4)}.", f"Column '{name}'", remedy, self.rows[bad])

    def take(self, rows: Bools | Ints) -> "Dataset":
        columns = tuple(c.model_copy(update={"cells": c.cells[rows]}) for c in self.columns)
        return Dataset(columns=columns, rows=self.rows[rows])

    def without(self, rows: Bools, reason: str) -> "Dataset":
        """The other rows, with these entered in the account of who was left out."""
        if not rows.any():
            return self
        removal = Removal(reason=reason, data=self.take(rows))
        return self.take(~rows).replace(removed=(*self.removed, removal), notes=self.notes)

    def select(self, names: Iterable[str]) -> "Dataset":
        return Dataset(columns=tuple(map(self.column, dict.fromkeys(names))), rows=self.rows)

    def with_column(self, column: Column) -> "Dataset":
        """Replace the column of the same name, or add it at the end."""
        columns = {existing.name: existing for existing in self.columns} | {column.name: column}
        return Dataset(columns=tuple(columns.values()), rows=self.rows)


class Removal(Record):
    reason: str
    data: Dataset  # the rows that were taken out


def _as_words(name: str) -> str:
    return fold(name.replace("_", " "))


NO_DATA = Dataset(columns=(), rows=np.zeros(0, dtype=int))
