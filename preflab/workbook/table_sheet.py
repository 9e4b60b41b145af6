"""A table on a sheet of its own, laid out as in a journal, with unrounded numbers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise, zip_longest

from openpyxl.utils import get_column_letter

from preflab.core.table import Field, Table
from preflab.workbook.cells import TITLE, Look, Page

_WIDEST = 48
_NOTE_WIDTH = 70
_WIDEST_NOTE = 120  # so that a wide table's note stays on one screen, and on one page
_WIDEST_PAGE = 240  # characters, which print at about half size
_ROW_POINTS, _UPRIGHT_POINTS, _SIDEWAYS_POINTS = 15, 740, 495
_MOST_SIDEWAYS_ROWS = 60  # at that size, with room for the title and note
_MOST_ROWS = 1_048_576 - 10  # with room for the title, headings and note


def sheet_sized_parts(table: Table) -> list[Table]:
    """The table itself, or its continuations if it is longer than a sheet."""
    if table.size <= _MOST_ROWS:
        return [table]
    return [
        replace(
            table,
            title=f"{table.title} (continued)" if first else table.title,
            fields=[
                replace(
                    field,
                    values=field.values[first : first + _MOST_ROWS],
                    bold=frozenset(row - first for row in field.bold),
                )
                for field in table.fields
            ],
        )
        for first in range(0, table.size, _MOST_ROWS)
    ]


def write_table(page: Page, table: Table, caution: str) -> None:
    bands = _bands(table)
    widths = _shared_widths(bands, snug=not _fits_across([table], snug=False))
    for column, width in enumerate(widths, start=1):
        page.set_width(column, width)
    last_column = max(len(widths), page.columns_within(_NOTE_WIDTH))
    note_column = min(last_column, page.columns_within(_WIDEST_NOTE))
    page.put(1, 1, table.title, TITLE)
    if caution:
        page.paragraph(2, note_column, caution, Look(size=10, colour="9C4A00", wrap=True))
    last = 1
    for band in bands:
        header = _write_headings(page, band, last + 2)
        _write_rows(page, band, header)
        last = header + table.size
    if table.note:
        page.paragraph(last + 1, note_column, f"Note. {table.note}")
    _set_paging(page, table, header if len(bands) == 1 else 0, last_column)


def _bands(table: Table) -> list[Table]:
    """A short table of many groups of columns goes on underneath, if it then fits on one page."""
    labels, starts = table.shown[: _label_columns(table)], [first for _, first, _ in table.spans()]
    if (
        table.use == "data"
        or _fits_across([table], snug=True)
        or min(starts, default=0) < len(labels)
    ):
        return [table]
    ends = list(accumulate(_widths(table, snug=True)))
    for count in range(2, _MOST_SIDEWAYS_ROWS // (table.size + 3) + 1):
        shares = (ends[-1] * part / count for part in range(1, count))
        cuts = {min(starts, key=lambda start: abs(ends[start - 1] - share)) for share in shares}
        limits = pairwise(sorted({len(labels), *cuts, len(ends)}))
        bands = [replace(table, fields=[*labels, *table.shown[a:b]]) for a, b in limits]
        if _fits_across(bands, snug=True):
            return bands
    return [table]


def _fits_across(bands: Sequence[Table], *, snug: bool) -> bool:
    return sum(_shared_widths(bands, snug=snug)) <= _WIDEST_PAGE


def _label_columns(table: Table) -> int:
    """How many are repeated wherever the table goes on."""
    return 2 if [field.style for field in table.shown[:2]] == ["text", "text"] else 1


def _write_rows(page: Page, table: Table, header: int) -> None:
    for column, field in enumerate(table.shown, start=1):
        for row in range(table.size):
            value = field.text(row) if field.cell(row) in field.labels else field.cell(row)
            look = _look(_format(field, row), field.style == "text", row in field.bold, column > 1)
            if row == table.size - 1:
                look = replace(look, below=True)
            if isinstance(value, bool) or field.is_repeat(row):
                value = field.text(row)
            elif isinstance(value, str) and len(value) > _WIDEST:
                look = replace(look, wrap=True)
                page.fit_height(header + 1 + row, value, _WIDEST)
            page.put(header + 1 + row, column, value, look)


def _set_paging(page: Page, table: Table, header: int, last_column: int) -> None:
    """A table is shrunk to the page, but not until it cannot be read: then it goes on overleaf.

    `header` is the last row of the headings, or 0 for a table in bands, which fits one page.
    """
    sheet = page.sheet
    width = sum(map(page.width, range(1, last_column + 1)))
    height = sum(
        sheet.row_dimensions[row].height if row in sheet.row_dimensions else _ROW_POINTS
        for row in range(1, min(sheet.max_row, 200) + 1)
    )
    upright = width <= (110 if height < _SIDEWAYS_POINTS else 125)
    if not upright:
        page.landscape()
    if not header:
        sheet.page_setup.fitToHeight = 1
        return
    if height < (_UPRIGHT_POINTS if upright else _SIDEWAYS_POINTS) * 1.25:
        sheet.page_setup.fitToHeight = 1  # or the last rows and the note would stand alone
    if width > _WIDEST_PAGE:
        labels = _label_columns(table)
        repeated = sum(map(page.width, range(1, labels + 1)))
        sheet.page_setup.fitToWidth = math.ceil((width - repeated) / (_WIDEST_PAGE - repeated))
        sheet.print_title_cols = f"A:{get_column_letter(labels)}"
    sheet.freeze_panes = f"A{header + 1}"
    sheet.print_title_rows = f"3:{header}"


def _widths(table: Table, *, snug: bool) -> list[float]:
    """Snug ones are for a table that would otherwise be too wide for a page."""
    widths: list[float] = []
    for field in table.shown:
        longest = max((len(field.text(row)) for row in range(min(table.size, 300))), default=0)
        letters = max(longest, len(field.title))
        widths.append(min(_WIDEST, letters + 3 if snug else max(letters, 6) + 4))
    for title, first, last in table.spans():
        lack = max(0, len(title) + 3 - sum(widths[first : last + 1]))
        for column in range(first, last + 1):
            widths[column] += lack / (last - first + 1)
    return widths


def _shared_widths(bands: Sequence[Table], *, snug: bool) -> list[float]:
    return list(map(max, zip_longest(*(_widths(band, snug=snug) for band in bands), fillvalue=0)))


def _write_headings(page: Page, table: Table, top: int) -> int:
    """Returns their last row."""
    fields, spans = table.shown, table.spans()
    header = top + bool(spans)
    for column, field in enumerate(fields, start=1):
        align = "left" if field.style == "text" else "right"
        indent = int(field.style == "text" and column > 1)
        if spans:
            page.put(top, column, None, Look(above=True, below=bool(field.span)))
        page.put(
            header,
            column,
            field.title,
            Look(bold=True, above=not spans, below=True, align=align, indent=indent),
        )
    for title, first, last in spans:
        page.put(top, first + 1, title, Look(bold=True, above=True, below=True, align="center"))
        if last > first:
            page.sheet.merge_cells(
                start_row=top, end_row=top, start_column=first + 1, end_column=last + 1
            )
    return header


@cache
def _look(number_format: str, is_text: bool, bold: bool, inner: bool) -> Look:
    """Text is indented so that it does not touch the numbers on its left."""
    align = "left" if is_text else "right"
    return Look(format=number_format, bold=bold, align=align, indent=int(is_text and inner))


def _format(field: Field, row: int) -> str:
    value = field.cell(row)
    if field.style == "text" or not isinstance(value, int | float):
        return "General"
    if field.style == "p":
        return '[<0.001]"< .001";.000'
    decimals = field.decimals(value, row)
    sign = "%" if field.style == "percent" else ""
    digits = f"#,##0.{'0' * decimals}{sign}" if decimals else f"#,##0{sign}"
    is_zero = round(value * (100 if sign else 1), decimals) == 0
    return f"{digits};{digits}" if is_zero and value < 0 else f"{digits};\\−{digits}"
