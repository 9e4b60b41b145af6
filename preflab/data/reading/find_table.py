"""Finding the table among titles, extra headings, totals and footnotes. Rows count from 0."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from preflab.core.dataset import fold, plain_number
from preflab.core.numbers import is_number
from preflab.core.problem import Note, info, refuse
from preflab.core.record import Bools
from preflab.data.reading.options import ReadOptions
from preflab.data.reading.raw import Raw, no_table
from preflab.data.steps.missing import means_no_answer

Row = Sequence[str]

_CANDIDATES = 40
_SAMPLE_ROWS = 40
_LAST_ROWS = 12
_UNIT = re.compile(
    r"[-–—%$€£]|[(\[].*[)\]]|[kmµc]?[glm]|kg/m[2²]|mmhg|(mmol|mg|g)/d?l|usd|eur|gbp|yrs?|mins?|n"
    r"|(year|month|week|day|hour|minute|second|point|unit|score|count)s?|[01]/[01]"
)
_SUMMARY = re.compile(r"((grand|sub) ?)?totals?|sum|summe|gesamt|totaal|mean|average|median|sd|n")
_FOOTNOTE = re.compile(r"```|[#*†]|(notes?|source|key|legend|exported|generated|end of)\b")


@dataclass(frozen=True)
class Layout:
    header: int | None  # the row of names
    first: int  # of the data
    labels: int | None = None  # a row of questions or descriptions
    units: int | None = None
    qualtrics: bool = False


def find_layout(top: Sequence[Row], options: ReadOptions, place: str) -> Layout:
    rows = [[cell.strip() for cell in row] for row in top]
    used = [index for index, row in enumerate(rows) if any(row)]
    if not used:
        raise no_table(place)
    if options.header_row == 0:
        return Layout(None, used[0] if options.first_row is None else max(options.first_row - 1, 0))
    header = _header(rows, used, place) if options.header_row is None else options.header_row - 1
    if header not in used or (options.first_row or header + 2) <= header + 1:
        raise refuse(
            f"Row {header + 1} cannot hold the column names.",
            place,
            f"Choose a filled row among the first {len(rows)}, above the first row of data.",
        )
    if options.first_row is not None:
        return Layout(header, options.first_row - 1)
    below = [index for index in used if index > header]
    for count, index in enumerate(below[:2]):
        if _import_ids(rows[index]):
            return Layout(header, index + 1, labels=below[0] if count else None, qualtrics=True)
    if len(below) > 1:
        second, data = rows[below[0]], [rows[index] for index in below[1:_SAMPLE_ROWS]]
        if _holds_units(second, data):
            return Layout(header, below[0] + 1, units=below[0])
        if _holds_labels(rows[header], second, data):
            qualtrics = "responseid" in map(fold, (*rows[header], *second))
            return Layout(header, below[0] + 1, labels=below[0], qualtrics=qualtrics)
    return Layout(header, header + 1)


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def _import_ids(row: Row) -> bool:
    return sum(cell.startswith("{") and "ImportId" in cell for cell in row) > len(_filled(row)) / 2


def _numeric_columns(data: Sequence[Row]) -> list[int]:
    found = []
    for index in range(max(map(len, data), default=0)):
        cells = [row[index] for row in data if index < len(row) and row[index]]
        numbers = sum(map(is_number, cells))
        if numbers and numbers >= 0.6 * sum(not means_no_answer(cell) for cell in cells):
            found.append(index)
    return found


def _at(row: Row, columns: Sequence[int]) -> list[str]:
    return [row[index] if index < len(row) else "" for index in columns]


def _header(rows: Sequence[Row], used: list[int], place: str) -> int:
    """A title fills few cells. The names fill most, with words that differ from each other."""
    candidates = used[:_CANDIDATES]
    widest = max(len(_filled(rows[index])) for index in candidates)
    at = next(n for n, index in enumerate(candidates) if len(_filled(rows[index])) > 0.6 * widest)
    at = _below_details(rows, candidates, at)
    while at + 2 < len(used):
        row, following = rows[used[at]], rows[used[at + 1]]
        data = [rows[index] for index in used[at + 2 : at + _SAMPLE_ROWS]]
        if not _names_better(row, following, data):
            break
        at += 1
    data = [rows[index] for index in used[at + 1 : at + _SAMPLE_ROWS]]
    if _is_data(rows[used[at]], data):
        # Names may be few, if the data have many columns that are left unnamed.
        above = _filled(rows[used[at - 1]]) if at else []
        if len(above) > 1 and not any(map(is_number, above)):
            return used[at - 1]
        raise refuse(
            "The table has no row of column names: its first row looks like data.",
            place,
            "Put each column's name in the first row, or say which row has the names (header_row; "
            "0 for none).",
            [used[at] + 1],
        )
    return used[at]


def _below_details(rows: Sequence[Row], candidates: list[int], at: int) -> int:
    """Lines such as 'Exported by, Ann' are nearly as wide as a narrow table."""
    for place in range(at + 1, len(candidates) - 1):
        above, names, first = (_filled(rows[index]) for index in candidates[place - 1 : place + 2])
        if len(above) > 2:
            break
        apart = (
            candidates[place] - candidates[place - 1] > candidates[place + 1] - candidates[place]
        )
        wordy = not any(is_number(cell) or means_no_answer(cell) for cell in names)
        if (
            wordy
            and len(set(names)) == len(names) > (1 if apart else 2)
            and any(map(is_number, first))
        ):
            return place
    return at


def _names_better(row: Row, following: Row, data: Sequence[Row]) -> bool:
    """Whether `row` only groups the columns, or describes the export, and the names follow."""
    own, theirs = _filled(row), _filled(following)
    if len(set(theirs)) < len(theirs) or len(set(theirs)) < len(set(own)) or _import_ids(following):
        return False
    if any(is_number(cell) or means_no_answer(cell) for cell in theirs) or _recurs(following, data):
        return False
    # A column that is in no group may have its name in the upper row alone.
    names = [lower or upper for upper, lower in zip_longest(row, following, fillvalue="")]
    numeric = _numeric_columns(data)
    words, lacking = _at(names, numeric), len(_filled(names)) - len(set(own))
    if not any(_at(following, numeric)) or not all(words):
        return False
    if not lacking:
        return len(words) > 1 and any(map(is_number, own))
    return len(words) > 1 or lacking > 1 or len(own) < 3


def _is_data(row: Row, data: Sequence[Row]) -> bool:
    cells = _filled(row)
    if all(map(is_number, cells)):
        return True
    above_numbers = _filled(_at(row, _numeric_columns(data)))
    if not above_numbers or not all(map(is_number, above_numbers)):
        return False
    # Items may be named 1, 2, 3, and waves by their years.
    numbers = [plain_number(cell) or 0 for cell in above_numbers]
    return _recurs(row, data) or len(numbers) < 2 or not (np.diff(numbers) > 0).all()


def _recurs(row: Row, data: Sequence[Row]) -> bool:
    """Whether one of the row's words is also a value further down its column."""
    return any(
        cell and not is_number(cell) and any(other[index : index + 1] == [cell] for other in data)
        for index, cell in enumerate(row)
    )


def _holds_units(row: Row, data: Sequence[Row]) -> bool:
    cells = _filled(row)
    units = all(_UNIT.fullmatch(fold(cell)) and not is_number(cell) for cell in cells)
    return units and any(_at(row, _numeric_columns(data))) and not _recurs(row, data)


def _holds_labels(names: Row, row: Row, data: Sequence[Row]) -> bool:
    if any(map(is_number, _filled(row))) or _recurs(row, data):
        return False
    if sum(bool(a) and fold(a) == fold(b) for a, b in zip(names, row, strict=False)) > 1:
        return True
    cells = _at(row, _numeric_columns(data))
    words = {cell for cell in cells if cell and not means_no_answer(cell)}
    return len(words) > 1 and len(words) >= 0.6 * len(cells)


def rows_of_data(
    columns: Sequence[Raw], names: Row, first: int, last_row: int | None
) -> tuple[Bools, list[Note]]:
    """Which of the body's rows are data, and what the others were."""
    counts_r = np.sum([column.filled for column in columns], axis=0)
    kept_r, notes = counts_r > 0, []
    if (repeated_r := _repeated_names(columns, names)).any():
        kept_r &= ~repeated_r
        row = int(repeated_r.argmax()) + first + 1
        notes.append(info(f"The column names recur among the data, first in row {row}: skipped."))
    if last_row is not None:
        kept_r[max(last_row - first, 0) :] = False
        return kept_r, notes
    for row in np.flatnonzero(kept_r)[:0:-1][:_LAST_ROWS].tolist():
        cells = [(column, text) for column in columns if (text := column.text(row))]
        kept_r[row] = False
        if _is_summary(cells, row, kept_r):
            notes.append(info(f"Row {row + first + 1} sums up the others, and was left out."))
        elif len(columns) > 1 and _is_footnote(cells, row, apart=not counts_r[row - 1]):
            notes.append(
                info(f"Row {row + first + 1} is a note below the table, and was left out.")
            )
        else:
            kept_r[row] = True
            break
    return kept_r, notes


def _repeated_names(columns: Sequence[Raw], names: Row) -> Bools:
    """As when two exports are pasted one below the other."""
    named = [(c, name.strip()) for c, name in zip(columns, names, strict=False) if name.strip()]
    same_r = np.full(len(columns[0].codes_r), len(named) > 1)
    for column, name in sorted(named, key=lambda pair: len(pair[0].texts)):
        if same_r.any():
            codes = [code for code, text in enumerate(column.texts) if text.strip() == name]
            same_r &= np.isin(column.codes_r, codes)
    return same_r


def _numbers(column: Raw, rows: Bools) -> np.ndarray:
    read = [plain_number(text.strip().replace(",", ".")) for text in column.texts]
    values = np.array([*read, None], dtype=float)[column.codes_r[rows]]
    return values if column.numbers_r is None else np.fmax(values, column.numbers_r[rows])


def _is_summary(cells: list[tuple[Raw, str]], row: int, others_r: Bools) -> bool:
    words = [(column, text) for column, text in cells if not is_number(text)]
    if words and _SUMMARY.fullmatch(fold(words[0][1]).rstrip(":")) and words[0][1] != "N":
        column = words[0][0]
        once = (column.codes_r == column.codes_r[row]).sum() == 1
        return once and column is cells[0][0] and all(w.startswith("#") for _, w in words[1:])
    if len(words) > 1 or len(cells) - len(words) < 2 or not 4 < others_r.sum() < 50_000:
        return False
    # An unlabelled row of totals.
    beyond = 0
    for column, text in cells:
        if (total := plain_number(text.replace(",", "."))) is not None:
            values = np.nan_to_num(_numbers(column, others_r))
            if not np.isclose(values.sum(), total, rtol=1e-6):
                return False
            beyond += abs(total) > np.abs(values).max()
    return beyond > 1


def _is_footnote(cells: list[tuple[Raw, str]], row: int, *, apart: bool) -> bool:
    (column, text), *others = cells
    if others or is_number(text) or (column.codes_r == column.codes_r[row]).sum() > 1:
        return False
    spaced = sum(" " in other.strip() for other in column.texts[:1000])
    unlike = column.numbers_r is not None or spaced <= min(3, max(len(column.texts) // 2, 1))
    return bool(_FOOTNOTE.match(fold(text))) or (" " in text and (apart or unlike))
