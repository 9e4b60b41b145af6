"""Reading a table from a CSV or Excel file, as people really save them."""

import csv
import io
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from preflab.core.dataset import MOST_CELLS, MOST_COLUMNS, MOST_ROWS, Dataset, number_text
from preflab.core.files import cannot_read
from preflab.core.problem import refuse
from preflab.core.record import Ints
from preflab.data.cells import Decimal, find_decimal_mark, parse_number, tidy, typed_column
from preflab.data.options import WORKBOOK_SUFFIXES, ReadOptions
from preflab.data.writing import read_copy

_MOST_BYTES = 2_000_000_000
_TOP_ROWS = 30
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]

RawColumn = tuple[Ints, list[str]]  # each row's position among the distinct texts, and those


def read_table(path: Path, options: ReadOptions = ReadOptions()) -> Dataset:  # noqa: B008 (frozen)
    try:
        if options.exact:
            return read_copy(path, options.text_columns)
        if path.stat().st_size > _MOST_BYTES:
            raise refuse("The file is larger than 2 GB.", path.name, "Split it, or drop columns.")
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            raw, usual = _read_workbook(path, options.sheet), "."
        else:
            raw, usual = _read_text(path)
    except OSError as error:
        raise cannot_read(path, error) from None
    return _dataset(raw, options.decimal, "," if usual == "," else ".", path.name)


def _check_size(rows: int, columns: int, place: str) -> None:
    if rows > MOST_ROWS + _TOP_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS * 1.01:
        raise refuse(
            f"The table has {rows:,} rows and {columns:,} columns. The limits are {MOST_ROWS:,} "
            f"rows, {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells.",
            place,
            "Keep only the rows and columns that you need.",
        )


def _read_text(path: Path) -> tuple[list[RawColumn], str]:
    decoded = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise refuse(
            "This is not a text table that PrefLab can read.",
            path.name,
            "Save it as 'CSV UTF-8' or as an Excel workbook.",
        )
    top = text[:200_000].splitlines()[:200]
    tables = {mark: list(csv.reader(top, delimiter=mark)) for mark in ",;\t|"}
    separator = max(tables, key=lambda mark: _regularity(tables[mark]))
    width = max(map(len, tables[separator]), default=1)
    _check_size(text.count("\n"), width, path.name)
    try:
        frame = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            header=None,
            names=range(max(width, 1)),
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise refuse(
            "A row has more cells than the header, or a quotation mark is not closed.",
            f"{path.name} ({str(error).split('error: ')[-1].strip()})",
            "Correct that row, or save the table again from Excel.",
        ) from None
    columns = [
        (frame[c].cat.codes.to_numpy(), list(map(str, frame[c].cat.categories))) for c in frame
    ]
    return columns, "," if separator == ";" else "."


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _read_workbook(path: Path, sheet: str) -> list[RawColumn]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(part.file_size for part in archive.infolist()) > _MOST_BYTES:
                    raise refuse("The workbook unpacks to over 2 GB.", path.name, "Split it.")
        with CalamineWorkbook.from_path(path) as workbook:
            names = [sheet] if sheet else workbook.sheet_names
            sheets = [workbook.get_sheet_by_name(name) for name in names]
            largest = max(sheets, key=lambda found: found.height * found.width)
            _check_size(largest.total_height, largest.total_width, path.name)
            rows = largest.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise refuse(
            f"The workbook cannot be read ({error}).",
            path.name,
            "If it has a password, remove it. Otherwise open it in Excel and save it again.",
        ) from None
    columns: list[RawColumn] = []
    for cells in zip(*rows, strict=True):
        codes, values = pd.factorize(np.array(cells, dtype=object))
        columns.append((codes, [number_text(v) if type(v) is float else str(v) for v in values]))
    return columns


def _dataset(raw: list[RawColumn], decimal: Decimal | None, usual: Decimal, place: str) -> Dataset:
    filled = [np.array([*(bool(t.strip()) for t in texts), False])[codes] for codes, texts in raw]
    counts_r = np.sum(filled, axis=0)
    used = np.flatnonzero(counts_r)
    if len(used) < 2:
        raise refuse(
            "The file holds no table of data.",
            place,
            "It needs a row of column names, with the data below it.",
        )
    # A title or a note above the table fills few cells; the header fills most.
    top = used[:_TOP_ROWS]
    header = int(top[np.argmax(counts_r[top] > 0.6 * counts_r[top].max())])
    body = used[used > header]
    named: dict[str, RawColumn] = {}
    for number, ((codes, texts), filled_r) in enumerate(zip(raw, filled, strict=True), start=1):
        if filled_r[header] or filled_r[body].any():
            name = tidy(texts[codes[header]]) if filled_r[header] else f"Column {number}"
            if name in named:
                raise refuse(
                    f"Two columns are called '{name}'.", place, "Rename one.", [header + 1]
                )
            kept, codes_r = np.unique(codes[body], return_inverse=True)
            named[name] = (codes_r, [texts[code] if code >= 0 else "" for code in kept.tolist()])
    if not len(body) or all(parse_number(name, usual) is not None for name in named):
        raise refuse(
            "The table has no row of column names with data below it.",
            place,
            "Put each column's name in the first row.",
            [header + 1],
        )
    decimal = decimal or find_decimal_mark({name: c[1] for name, c in named.items()}, usual)
    columns = tuple(typed_column(name, *column, decimal) for name, column in named.items())
    return Dataset(columns=columns, rows=body + 1)
