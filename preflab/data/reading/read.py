"""Reading a table from a file or the clipboard, as people really save it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from preflab.core.dataset import Column, Dataset, fold
from preflab.core.files import cannot_read
from preflab.core.numbers import Decimal
from preflab.core.problem import InputError, Note, counted, info, quoted, refuse
from preflab.data.csv_copy import read_copy
from preflab.data.reading.column_types import tidy, typed_column
from preflab.data.reading.decimal_marks import decimal_marks
from preflab.data.reading.find_table import Layout, find_layout, rows_of_data
from preflab.data.reading.identifying_columns import identifying, serial_numbers
from preflab.data.reading.options import LABELLED_SUFFIXES, WORKBOOK_SUFFIXES, ReadOptions
from preflab.data.reading.preview import Preview
from preflab.data.reading.raw import MOST_BYTES, Grid, no_table
from preflab.data.reading.suspect_values import SuspectValues
from preflab.data.reading.text_files import decode, text_grid
from preflab.data.reading.workbooks import workbook_grid

Source = Path | str  # a file, or pasted text

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(source: Source, options: ReadOptions = ReadOptions()) -> Dataset:  # noqa: B008 (frozen)
    return _read(source, options, Preview())


def preview_table(source: Source, options: ReadOptions) -> Preview:
    preview = Preview()
    try:
        preview.data = data = _read(source, options, preview)
    except InputError as error:
        preview.problems = error.problems
    else:
        preview.suspects = SuspectValues.of(data)
    return preview


def _read(source: Source, options: ReadOptions, preview: Preview) -> Dataset:
    if isinstance(source, str):
        place = "The pasted text"
        data = _table(text_grid(source, options, place), options, preview, place)
    else:
        try:
            if options.exact:
                return read_copy(source, options.text_columns)
            data = _read_file(source, options, preview)
        except OSError as error:
            raise cannot_read(source, error) from None
    unwanted = set(map(fold, options.leave_out))
    if columns := tuple(column for column in data.columns if fold(column.name) not in unwanted):
        data = data.replace(columns=columns)
    preview.personal = identifying(data)
    wanted = set(map(fold, options.keep))
    dropped = [name for name in preview.personal if not {"*", fold(name)} & wanted]
    if not dropped or len(dropped) == len(data.columns):
        return data
    kept = data.replace(columns=tuple(c for c in data.columns if c.name not in dropped))
    text = f"Not imported, since they can identify people: {quoted(dropped, 12)}."
    if serial := serial_numbers(data.select(dropped), kept):
        kept = kept.replace(columns=(serial, *kept.columns))
        text += f" '{serial.name}' numbers the people instead."
    return kept.replace(notes=(*data.notes, info(text)))


def _read_file(path: Path, options: ReadOptions, preview: Preview) -> Dataset:
    if path.stat().st_size > MOST_BYTES:
        raise refuse("The file is larger than 2 GB.", path.name, "Split it, or drop columns.")
    with path.open("rb") as stream:
        start = stream.read(512)
    if not start:
        raise refuse("The file is empty.", path.name, "Export or download it again.")
    if path.suffix.lower() in LABELLED_SUFFIXES:
        from preflab.data.reading.labelled_files import (
            read_labelled,  # slow to import, and seldom needed
        )

        return read_labelled(path, options)
    if start.startswith(_WORKBOOK_STARTS) or (
        path.suffix.lower() in WORKBOOK_SUFFIXES and path.suffix.lower() != ".xls"
    ):
        return _table(workbook_grid(path, options.sheet), options, preview, path.name)
    if (
        start.lstrip(b"\xef\xbb\xbf \r\n")
        .lower()
        .startswith((b"<html", b"<!doc", b"<?xml", b"%pdf"))
    ):
        remedy = "If it shows a table, open it in Excel and save it as a workbook."
        raise refuse("This is a web page or a document, not a table.", path.name, remedy)
    text = decode(path.read_bytes(), options.encoding, path.name)
    return _table(text_grid(text, options, path.name), options, preview, path.name)


def _table(grid: Grid, options: ReadOptions, preview: Preview, place: str) -> Dataset:
    preview.top, preview.separator = grid.top, grid.separator
    preview.sheets, preview.sheet = grid.sheets, grid.sheet
    preview.layout = layout = find_layout(grid.top, options, place)
    headings = _headings(grid, layout)
    body = grid.body(layout.first, len(headings) or max(map(len, grid.top)))
    if not body:
        raise no_table(place)
    kept_r, skipped = rows_of_data(body, headings, layout.first, options.last_row)
    if not kept_r.any():
        raise no_table(place)
    if not kept_r.all():
        body = [raw.take(kept_r) for raw in body]
    headings += [""] * (len(body) - len(headings))
    used = [index for index, raw in enumerate(body) if headings[index] or raw.filled.any()]
    names = _distinct([headings[index] or f"Column {index + 1}" for index in used])
    raws = {name: body[index] for name, index in zip(names, used, strict=True)}

    as_text = set(map(fold, options.text_columns))
    marks: dict[str, Decimal | None] = {}
    if options.decimal or (layout.qualtrics and grid.separator == ","):
        # Qualtrics writes a point, and joins the codes of several answers with commas.
        marks |= dict.fromkeys(names, options.decimal)
    else:
        texts = {name: raw.texts for name, raw in raws.items() if fold(name) not in as_text}
        marks |= decimal_marks(texts, grid.usual_decimal, comma_separated=grid.separator == ",")
    columns = (
        typed_column(name, raw, marks.get(name), as_text=fold(name) in as_text)
        for name, raw in raws.items()
    )
    renamed = [name for name, i in zip(names, used, strict=True) if headings[i] not in ("", name)]
    return Dataset(
        columns=tuple(_described(c, i, grid, layout) for c, i in zip(columns, used, strict=True)),
        rows=np.flatnonzero(kept_r) + layout.first + 1,
        notes=(*grid.notes, *_notes_on(grid, layout, renamed), *skipped),
    )


def _headings(grid: Grid, layout: Layout) -> list[str]:
    """Under a row of group names, a column that is in no group has its name in that row."""
    if layout.header is None:
        return []
    own = list(map(tidy, grid.top[layout.header]))
    above = list(map(tidy, grid.top[layout.header - 1])) if layout.header else []
    if len(above) != len(own) or sum(map(bool, above)) < 2:
        return own
    return [name or group for name, group in zip(own, above, strict=True)]


def _distinct(names: list[str]) -> list[str]:
    """Every column of a repeated name is numbered, so that the bare name picks none of them."""
    counts, taken, found = Counter(names), set(names), []
    for name in names:
        if counts[name] > 1:
            numbered = (f"{name} ({number})" for number in range(1, 2 * len(names) + 1))
            taken.add(name := next(other for other in numbered if other not in taken))
        found.append(name)
    return found


def _described(column: Column, index: int, grid: Grid, layout: Layout) -> Column:
    def cell(row: int | None) -> str:
        cells = () if row is None else grid.top[row]
        return tidy(cells[index]) if index < len(cells) else ""

    label, unit = cell(layout.labels), cell(layout.units).strip("()[]-–— ")
    return column.replace(label="" if label == column.name else label, unit=column.unit or unit)


def _notes_on(grid: Grid, layout: Layout, renamed: Sequence[str]) -> Iterator[Note]:
    if above := sum(any(map(str.strip, row)) for row in grid.top[: layout.header or 0]):
        where = f"The column names are in row {(layout.header or 0) + 1}"
        yield info(f"{where}; {counted(above, 'row above was', 'rows above were')} skipped.")
    for row, what in ((layout.labels, "labels"), (layout.units, "units")):
        if row is not None:
            yield info(f"Row {row + 1} was read as the columns' {what}, not as data.")
    if renamed:
        yield info(f"Columns that shared a name were numbered: {quoted(renamed)}.")
