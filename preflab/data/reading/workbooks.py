"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from preflab.core.dataset import MOST_CELLS, fold
from preflab.core.problem import InputError, Note, info, quoted, refuse, suggestion, warning
from preflab.data.reading.raw import MOST_BYTES, TOP_ROWS, Grid, Raw, check_size, no_table, shown

_DATA_SHEETS = ("responses", "answers", "data")
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>\s*<(?!/)')


def workbook_grid(path: Path, wanted: str) -> Grid:
    try:
        if zipfile.is_zipfile(path):
            _check_archive(path)
        # From a stream, the library goes by the content, so a wrong ending does no harm.
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            tables = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            visible = [s.name for s in tables if s.visible == SheetVisibleEnum.Visible]
            names = [sheet.name for sheet in tables]
            if wanted and not (visible := [name for name in names if fold(name) == fold(wanted)]):
                raise refuse(f"There is no sheet '{wanted}'.", path.name, suggestion(wanted, names))
            merges = path.suffix.lower() != ".ods"
            sheets = [workbook.get_sheet_by_name(n, load_merged_cells=merges) for n in visible]
            if not (sheets := [sheet for sheet in sheets if sheet.height]):
                raise no_table(path.name)
            sheet, notes = _choose(sheets)
            check_size(sheet.total_height + 1, sheet.total_width + 1, path.name)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            merged = (sheet.merged_cell_ranges or []) if merges else []
    except PasswordError:
        raise _locked(path) from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise (_locked(path) if _is_encrypted(path) else _damaged(path)) from None
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # how the library meets some damage
            raise _damaged(path) from None
        raise
    top = [[shown(cell) for cell in row] for row in rows[:TOP_ROWS]]
    return Grid(top, partial(_body, rows, merged), sheet=sheet.name, sheets=names, notes=notes)


def _choose(sheets: list[CalamineSheet]) -> tuple[CalamineSheet, list[Note]]:
    sizes = {sheet.name: (sheet.height - 1) * sheet.width for sheet in sheets}
    named = [sheet for sheet in sheets if fold(sheet.name) in _DATA_SHEETS and sizes[sheet.name]]
    best = max(named or sheets, key=lambda sheet: sizes[sheet.name])
    if len(sheets) == 1:
        return best, []
    others = [sheet for sheet in sheets if sheet is not best]
    rivals = [s.name for s in others if s.width > 1 and sizes[s.name] >= 0.25 * sizes[best.name]]
    if rivals and len(named) != 1:
        text = f"The sheet '{best.name}' was read, but {quoted(rivals)} could also be the data."
        return best, [warning(f"{text} Choose the sheet to be sure.")]
    return best, [info(f"The sheet '{best.name}' was read, not {quoted(s.name for s in others)}.")]


def _body(
    rows: list[list[Any]],
    merged: list[tuple[tuple[int, int], tuple[int, int]]],
    first: int,
    _width: int,
) -> list[Raw]:
    if first >= len(rows):
        return []
    cells = np.array(rows[first:], dtype=object)
    for (top, left), (bottom, right) in merged:
        if top >= first and left == right and top < len(rows) and left < cells.shape[1]:
            cells[top - first : bottom - first + 1, left] = cells[top - first, left]
    return [_raw(column) for column in cells.T]


def _raw(cells_r: NDArray[Any]) -> Raw:
    types = set(map(type, cells_r.tolist()))
    if types <= {float, int}:
        return Raw.of_numbers(cells_r.astype(float))
    if CellError in types:
        cells_r = np.array([c.value if type(c) is CellError else c for c in cells_r], dtype=object)
    return Raw.of_objects(cells_r)


def _check_archive(path: Path) -> None:
    """Refuse what is too large before the library sets memory aside for it."""
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        if any(part.flag_bits & 1 for part in parts):
            raise _locked(path)
        if sum(part.file_size for part in parts) > MOST_BYTES:
            raise refuse("The workbook unpacks to over 2 GB.", path.name, "Split it.")
        if not any(p.filename.startswith(("xl/", "xl\\", "content.xml")) for p in parts):
            remedy = "If it is a zipped export, unzip it and import the file inside."
            raise refuse("This is not a workbook.", path.name, remedy)
        for part in parts:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                with archive.open(part) as stream:
                    stated = _DIMENSION.search(chunk := stream.read(4096))
                    if stated and _column_number(stated[1]) * int(stated[2]) <= MOST_CELLS:
                        continue
                    if not stated and part.file_size > 5_000_000:
                        continue  # written by a program, and so without far-flung cells
                    # Formatting alone can stretch the stated size, so look at the filled cells.
                    width = 0
                    while chunk:
                        if found := _FILLED_CELL.findall(chunk):
                            letters = {column for column, _ in found}
                            width = max(width, *map(_column_number, letters))
                            check_size(int(found[-1][1]), width, path.name)
                        chunk = stream.read(4_000_000)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _is_encrypted(path: Path) -> bool:
    with path.open("rb") as stream:
        return "EncryptedPackage".encode("utf-16-le") in stream.read(5_000_000)


def _locked(path: Path) -> InputError:
    remedy = "Open it in Excel, remove the password, and save a copy."
    return refuse("The workbook is protected by a password.", path.name, remedy)


def _damaged(path: Path) -> InputError:
    remedy = "Download it again, or open it in Excel and save it as a new workbook."
    return refuse("The workbook is damaged or incomplete.", path.name, remedy)
