"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree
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

from preflab.core.dataset import MOST_CELLS
from preflab.core.problem import InputError, Note, info, quoted, refuse, warning
from preflab.data.reading.codebooks import codebooks, labels_in
from preflab.data.reading.formats import ods_cells, xlsx_cells
from preflab.data.reading.formats.cell_formats import (
    NOT_CALCULATED,
    CellFormats,
    Place,
    far_note,
    format_sign,
)
from preflab.data.reading.preview import Preview
from preflab.data.reading.raw import MOST_BYTES, TOP_ROWS, Grid, Raw, check_size, no_table, shown
from preflab.data.reading.sheets import choose_sheet, find_sheet

ZIP_START, XLS_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MOST_COMPARED = 12  # sheets
_CODEBOOK_ROWS, _CODEBOOK_COLUMNS, _HEADING_ROWS = 3000, 30, 5
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


@dataclass
class _Inspection:
    """What was learnt of a workbook before the library sets memory aside for its sheets."""

    formats: Callable[[str], CellFormats] = lambda _sheet: CellFormats()
    strays: dict[str, list[Place]] = field(default_factory=dict)  # by sheet
    too_large: dict[str, InputError] = field(default_factory=dict)
    trimmed: bytes = b""  # the workbook without its stray cells, if it has any


def workbook_grid(path: Path, wanted: str, preview: Preview) -> Grid:
    try:
        return _grid(path, wanted, preview)
    except PasswordError:
        raise _locked(path) from None
    except (*_DAMAGE, etree.XMLSyntaxError):
        raise (_locked(path) if _is_encrypted(path) else _damaged(path)) from None
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # how the library meets some damage
            raise _damaged(path) from None
        raise


def _grid(path: Path, wanted: str, preview: Preview) -> Grid:
    found = _inspect(path)
    # From a stream, the library goes by the content, so a wrong ending does no harm.
    with (
        io.BytesIO(found.trimmed) if found.trimmed else path.open("rb") as stream,
        CalamineWorkbook.from_filelike(stream) as workbook,
    ):
        tables = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        preview.sheets = [sheet.name for sheet in tables]
        names = [s.name for s in tables if s.visible == SheetVisibleEnum.Visible]
        beside = [name for name in names if name not in found.too_large]
        if wanted:
            names = [find_sheet(wanted, preview.sheets, path.name)]
        merges = path.suffix.lower() != ".ods"
        large = [name for name in names if name in found.too_large]
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=merges)
            for name in names
            if name not in large
        }
        shapes = {name: (s.height - 1, s.width) for name, s in sheets.items() if s.height}
        if not shapes:
            raise found.too_large[large[0]] if large else no_table(path.name)
        tops = {
            name: _top(
                sheets.get(name) or workbook.get_sheet_by_name(name, load_merged_cells=False)
            )
            for name in (dict.fromkeys((*shapes, *beside[:_MOST_COMPARED])) if beside[1:] else ())
        }
        describing = codebooks(dict(list(tops.items())[:_MOST_COMPARED]))
        data_shapes = {name: shape for name, shape in shapes.items() if name not in describing}
        name, notes = choose_sheet(data_shapes or shapes, "sheet", preview)
        sheet = sheets[name]
        check_size(sheet.total_height + 1, sheet.total_width + 1, path.name)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        merged = (sheet.merged_cell_ranges or []) if merges else []
    formats = found.formats(name)
    _mark(rows, formats.not_calculated, path.name)
    notes += _notes(found.strays.get(name, []), large)
    top = [[shown(cell) for cell in row] for row in rows[:TOP_ROWS]]
    offered = ((own, labels_in(tops[own], top)) for own in tops if own in describing - {name})
    codebook, labels = max(offered, key=lambda pair: len(pair[1]), default=("", {}))
    if labels:
        notes.append(info(f"The columns' labels were taken from the sheet '{codebook}'."))
    return Grid(top, partial(_body, rows, merged, formats.signs), notes=notes, labels=labels)


def _top(sheet: CalamineSheet) -> list[list[str]]:
    """Enough of a sheet to tell whether it is a codebook, and to read it if so."""
    rows = _CODEBOOK_ROWS if sheet.width <= _CODEBOOK_COLUMNS else _HEADING_ROWS
    return [[shown(cell) for cell in row] for row in sheet.to_python(nrows=rows)]


def _notes(strays: list[Place], large: list[str]) -> list[Note]:
    notes = [far_note(strays)] if strays else []
    if large:
        notes.append(warning(f"{quoted(large)} is too large to read, and could be the data."))
    return notes


def _mark(rows: list[list[Any]], not_calculated: list[Place], place: str) -> None:
    """The library takes these cells for empty, so they may lie beyond what it read."""
    if not not_calculated:
        return
    height, width = np.max([*not_calculated, (len(rows) - 1, len(rows[0]) - 1)], axis=0) + 1
    check_size(height, width, place)
    rows += ([] for _ in range(height - len(rows)))
    for cells in rows:
        cells += [""] * (width - len(cells))
    for row, column in not_calculated:
        rows[row][column] = NOT_CALCULATED


def _body(
    rows: list[list[Any]],
    merged: list[tuple[Place, Place]],
    signs: Mapping[str, list[Place]],
    first: int,
    _width: int,
) -> list[Raw]:
    if first >= len(rows):
        return []
    cells = np.array(rows[first:], dtype=object)
    signs_rc = np.zeros(cells.shape, dtype=np.int8)
    for code, places in enumerate(signs.values(), start=1):
        places_c2 = np.array(places) - (first, 0)
        inside_c = ((places_c2 >= 0) & (places_c2 < cells.shape)).all(axis=1)
        signs_rc[tuple(places_c2[inside_c].T)] = code
    for (top, left), (bottom, right) in merged:
        if top >= first and left == right and top < len(rows) and left < cells.shape[1]:
            for table in (cells, signs_rc):
                table[top - first : bottom - first + 1, left] = table[top - first, left]
    known = np.array(["", *signs], dtype=object)
    return [
        replace(_raw(cells_r), signs_r=known[signs_r] if signs_r.any() else None)
        for cells_r, signs_r in zip(cells.T, signs_rc.T, strict=True)
    ]


def _raw(cells_r: NDArray[Any]) -> Raw:
    types = set(map(type, cells_r.tolist()))
    if types <= {float, int}:
        return Raw.of_numbers(cells_r.astype(float))
    if CellError in types:
        cells_r = np.array([c.value if type(c) is CellError else c for c in cells_r], dtype=object)
    return Raw.of_objects(cells_r)


def _inspect(path: Path) -> _Inspection:
    with path.open("rb") as stream:
        start = stream.read(4)
    # The first bytes decide: Excel embeds a zipped theme in an .xls file, which is no archive.
    if start == XLS_START:
        return _Inspection(partial(_xls_formats, path))
    with zipfile.ZipFile(path) as archive:
        _check_archive(archive, path)
        if "content.xml" in archive.namelist():
            formats, strays, content = ods_cells.inspect(archive.read("content.xml"))
            trimmed = _repacked(archive, {"content.xml": content}) if strays else b""
            return _Inspection(lambda name: formats.get(name, CellFormats()), strays, {}, trimmed)
        parts, changed = xlsx_cells.sheet_parts(archive), {}
        found = _Inspection(partial(_xlsx_formats, path, parts))
        for name, part in parts.items():
            rows, columns, far = xlsx_cells.extent(archive, part, MOST_CELLS)
            try:
                check_size(rows, columns, f"{path.name}, sheet '{name}'")
            except InputError as error:
                found.too_large[name] = error
            if far and name not in found.too_large:
                found.strays[name] = far
                changed[part] = xlsx_cells.without_cells(archive.read(part), far)
        found.trimmed = _repacked(archive, changed) if changed else b""
        return found


def _check_archive(archive: zipfile.ZipFile, path: Path) -> None:
    parts = archive.infolist()
    if any(part.flag_bits & 1 for part in parts):
        raise _locked(path)
    if sum(part.file_size for part in parts) > MOST_BYTES:
        raise refuse("The workbook unpacks to over 2 GB.", path.name, "Split it.")
    if not any(p.filename.startswith(("xl/", "xl\\", "content.xml")) for p in parts):
        remedy = "If it is a zipped export, unzip it and import the file inside."
        raise refuse("This is not a workbook.", path.name, remedy)


def _repacked(archive: zipfile.ZipFile, changed: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, changed.get(name) or archive.read(name))
    return stream.getvalue()


def _xlsx_formats(path: Path, parts: Mapping[str, str], name: str) -> CellFormats:
    if name not in parts:  # as in an .xlsb file, whose formats no maintained library reads
        return CellFormats()
    with zipfile.ZipFile(path) as archive:
        return xlsx_cells.cell_formats(archive, parts[name])


def _xls_formats(path: Path, name: str) -> CellFormats:
    import xlrd

    formats = CellFormats()
    how = {"formatting_info": True, "on_demand": True, "ragged_rows": True}
    try:
        with xlrd.open_workbook(
            path, logfile=io.StringIO(), ignore_workbook_corruption=True, **how
        ) as book:
            codes = {key: found.format_str or "" for key, found in book.format_map.items()}
            signs = [format_sign(codes.get(style.format_key, "")) for style in book.xf_list]
            rows = book.sheet_by_name(name).get_rows() if any(signs) else ()
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if cell.ctype == xlrd.XL_CELL_NUMBER and signs[cell.xf_index]:
                        formats.signs[signs[cell.xf_index]].append((row, column))
    except Exception:  # xlrd has no one error for a file that it cannot follow
        return CellFormats()  # the values have been read, and stand as they are stored
    return formats


def _is_encrypted(path: Path) -> bool:
    with path.open("rb") as stream:
        return "EncryptedPackage".encode("utf-16-le") in stream.read(5_000_000)


def _locked(path: Path) -> InputError:
    remedy = "Open it in Excel, remove the password, and save a copy."
    return refuse("The workbook is protected by a password.", path.name, remedy)


def _damaged(path: Path) -> InputError:
    remedy = "Download it again, or open it in Excel and save it as a new workbook."
    return refuse("The workbook is damaged or incomplete.", path.name, remedy)
