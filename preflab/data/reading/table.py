"""From the cells of a sheet or a text file to a table of typed columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from preflab.core.dataset import Column, Dataset, fold, number_text
from preflab.core.numbers import Decimal
from preflab.core.problem import Note, Problem, counted, info, quoted, raise_any, warning
from preflab.core.record import Ints
from preflab.data.reading.column_types import tidy, typed_column
from preflab.data.reading.decimal_marks import decimal_marks
from preflab.data.reading.find_table import Layout, find_layout
from preflab.data.reading.formats.cell_formats import HUNDREDTHS, NOT_CALCULATED
from preflab.data.reading.headings import column_names, distinct_names
from preflab.data.reading.options import ROW_NAMES, ReadOptions
from preflab.data.reading.other_rows import rows_of_data
from preflab.data.reading.preview import Preview
from preflab.data.reading.raw import Grid, Raw, no_table


def table_of(grid: Grid, options: ReadOptions, preview: Preview, place: str) -> Dataset:
    preview.top, preview.separator = grid.top, grid.separator
    preview.layout = layout = find_layout(grid.top, options, place)
    headings, levels = ([], 0) if layout.header is None else column_names(grid.top, layout.header)
    body = grid.body(layout.first, len(headings) or max(map(len, grid.top)))
    if not body:
        raise no_table(place)
    own_row = [] if layout.header is None else list(map(tidy, grid.top[layout.header]))
    kept_r, skipped = rows_of_data(body, own_row, layout.first, options.last_row)
    if not kept_r.any():
        raise no_table(place)
    if not kept_r.all():
        body = [raw.take(kept_r) for raw in body]
    rows = np.flatnonzero(kept_r) + layout.first + 1
    headings += [""] * (len(body) - len(headings))
    used = [index for index, raw in enumerate(body) if headings[index] or raw.filled.any()]
    if "row_names" in preview.relevant and headings[0] == ROW_NAMES and _counts_rows(body[0]):
        used = used[1:]
    names = distinct_names([headings[index] or f"Column {index + 1}" for index in used])
    raws = {name: body[index] for name, index in zip(names, used, strict=True)}
    raise_any(_not_calculated(raws, rows, options))
    raws, units, percents = _as_shown(raws, options, preview)

    as_text = set(map(fold, options.text_columns))
    marks: dict[str, Decimal] = {}
    # Qualtrics writes a point, and joins the codes of several answers with commas.
    if options.decimal or not (layout.qualtrics and grid.separator == ","):
        texts = {name: _written(raw) for name, raw in raws.items() if fold(name) not in as_text}
        marks = decimal_marks(
            texts, grid.usual_decimal, comma_separated=grid.separator == ",", given=options.decimal
        )
    columns = []
    for index, (name, raw) in zip(used, raws.items(), strict=True):
        column = typed_column(name, raw, marks.get(name), as_text=fold(name) in as_text)
        columns.append(_described(column, index, grid, layout, units.get(name, "")))
    renamed = [name for name, i in zip(names, used, strict=True) if headings[i] not in ("", name)]
    notes = (*grid.notes, *_notes_on(grid, layout, levels, renamed), *skipped, *percents)
    return Dataset(columns=tuple(columns), rows=rows, notes=notes)


def _counts_rows(raw: Raw) -> bool:
    return all(raw.text(row) == str(row + 1) for row in (0, len(raw.codes_r) - 1))


def _written(raw: Raw) -> Sequence[str]:
    """Excel stores a typed 500 as a number, but may leave '1.500' beside it as text."""
    if raw.numbers_r is None or not raw.texts:
        return raw.texts
    hundreds = raw.numbers_r[np.isin(raw.numbers_r, np.arange(100, 1000))]
    return [*raw.texts, *map(number_text, hundreds[:1].tolist())]


def _not_calculated(raws: Mapping[str, Raw], rows: Ints, options: ReadOptions) -> Iterator[Problem]:
    remedy = (
        "Open the workbook in Excel or LibreOffice and save it, which stores the results. In a "
        "recipe, a column that is not needed can be named under leave_out."
    )
    unwanted = set(map(fold, options.leave_out))
    for name, raw in raws.items():
        if name.startswith(NOT_CALCULATED):
            yield Problem("A heading is a formula that was never calculated.", "", remedy)
        elif NOT_CALCULATED in raw.texts and fold(name) not in unwanted:
            own = rows[raw.codes_r == raw.texts.index(NOT_CALCULATED)].tolist()
            cells = counted(len(own), "cell holds a formula", "cells hold formulas")
            cause = f"{cells} that no spreadsheet program has calculated, so the file has no value."
            yield Problem(cause, f"Column '{name}'", remedy, tuple(own))


def _as_shown(
    raws: Mapping[str, Raw], options: ReadOptions, preview: Preview
) -> tuple[dict[str, Raw], dict[str, str], list[Note]]:
    """A workbook's numbers with the signs that it shows, as the sheet saved as CSV has them."""
    shown, units, scaled, mixed = dict(raws), {}, [], []
    for name, raw in raws.items():
        if raw.signs_r is None or raw.numbers_r is None:
            continue
        stored_r = ~np.isnan(raw.numbers_r)
        signs = set(raw.signs_r[stored_r].tolist()) - {""}
        if HUNDREDTHS not in signs:
            units[name] = signs.pop() if len(signs) == 1 else ""
            continue
        preview.relevant.add("percent_cells")
        if options.percent_cells == "stored":
            continue
        percent_r = raw.signs_r == HUNDREDTHS
        bare = np.abs(raw.numbers_r[stored_r & ~percent_r])
        if bare.any():
            mixed.append(name)
        if bare.any() and (bare <= 1).all():
            continue  # fractions, of which only some were given the format
        hundreds_r = np.round(raw.numbers_r * 100, 12)  # 0.07 × 100 is not quite 7
        shown[name] = replace(raw, numbers_r=np.where(percent_r, hundreds_r, raw.numbers_r))
        units[name] = "%"
        scaled.append(name)
    notes = [info(f"Read as shown, so that 5% is 5: {quoted(scaled)}.")] if scaled else []
    if mixed:
        text = f"Only some cells of {quoted(mixed)} are formatted as percentages."
        notes.append(warning(f"{text} Check that the values are on one scale."))
    return shown, units, notes


def _described(column: Column, index: int, grid: Grid, layout: Layout, sign: str) -> Column:
    def cell(row: int | None) -> str:
        cells = () if row is None else grid.top[row]
        return tidy(cells[index]) if index < len(cells) else ""

    label, unit = cell(layout.labels), cell(layout.units).strip("()[]-–— ")
    label = label or grid.labels.get(fold(column.name), "")
    unit = column.unit or (sign if column.kind == "numeric" else "") or unit
    return column.replace(label="" if label == column.name else label, unit=unit)


def _notes_on(grid: Grid, layout: Layout, levels: int, renamed: Sequence[str]) -> Iterator[Note]:
    header = layout.header or 0
    if levels:
        yield info(
            f"The column names were put together from rows {header + 1 - levels} to {header + 1}."
        )
    if above := sum(any(map(str.strip, row)) for row in grid.top[: header - levels]):
        where = f"The column names are in row {header + 1}"
        yield info(f"{where}; {counted(above, 'row above was', 'rows above were')} skipped.")
    for row, what in ((layout.labels, "labels"), (layout.units, "units")):
        if row is not None:
            yield info(f"Row {row + 1} was read as the columns' {what}, not as data.")
    if renamed:
        yield info(f"Columns that shared a name were numbered: {quoted(renamed)}.")
