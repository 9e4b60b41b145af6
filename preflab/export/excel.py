"""A Result as a workbook that is fit to send to a co-author."""

import io
from dataclasses import replace
from pathlib import Path

from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from preflab.core.files import cannot_write, replacing
from preflab.core.problem import counted
from preflab.core.progress import SILENT, Progress
from preflab.core.result import Result
from preflab.core.sheet import Sheet
from preflab.core.table import Table
from preflab.workbook.cells import ACCENT, HEADING, MUTED, PLAIN, TITLE, Book, Look, Page
from preflab.workbook.chart_sheet import write_chart
from preflab.workbook.table_sheet import write_table

_VERDICT_FILLS = {"good": "E3F3E8", "caution": "FFF3D6", "unsound": "FBE3E1"}
_WRAPPED = Look(wrap=True)
_SHEET_LOOKS = {
    "plain": PLAIN,
    "title": TITLE,
    "heading": HEADING,
    "input": Look(fill="FFF9E5"),
    "output": Look(bold=True, fill="E8F0FA"),
    "note": Look(size=10, colour=MUTED),
}


def export_workbook(
    result: Result, path: Path, per_person: bool = False, progress: Progress = SILENT
) -> None:
    try:
        content = workbook_bytes(result, per_person, progress)
    except OSError as error:  # openpyxl builds each sheet in a temporary file
        raise cannot_write(path, error) from None
    with replacing(path) as stream:
        stream.write(content)


def workbook_bytes(result: Result, per_person: bool = False, progress: Progress = SILENT) -> bytes:
    """Tables with a row per person are left out unless asked for, since workbooks get passed on."""
    book = Book()
    contents = book.page("Contents")
    listed: list[tuple[str, str, Page]] = []
    withheld = []
    warnings = sum(note.level == "warning" for note in result.notes)
    caution = "" if result.verdict.level == "good" else f"{result.verdict.heading}: see "
    caution += f"{counted(warnings, 'warning')} on the Contents sheet." if caution else ""
    for index, item in enumerate(result.items):
        progress.update(0.6 * index / len(result.items), "Writing the workbook")
        if not isinstance(item, Table):
            page = book.page(f"Chart {item.title.split(',')[0]}")
            write_chart(page, item)
            listed.append((item.section, f"Chart: {item.title}", page))
        elif item.identifier is None or per_person:
            page = book.page(item.title)
            own = (
                n.text for n in result.section_notes.get(item.section, ()) if n.level == "warning"
            )
            write_table(page, item, " ".join([caution, *own]).strip())
            listed.append((item.section, item.title, page))
        else:
            withheld.append(item.title)
    for build in result.sheets:
        sheet = build()
        listed.append(("Live formulas", sheet.title, _write_formulas(book, sheet)))
    listed.append(("Record", "Methods and references", _write_methods(book, result)))
    listed.append(("Record", "Settings, seed and version", _write_settings(book, result)))
    _write_contents(contents, result, listed, withheld)
    book.workbook.properties.creator = "PrefLab"
    stream = io.BytesIO()
    book.workbook.save(stream)
    return stream.getvalue()


def _write_contents(
    page: Page, result: Result, listed: list[tuple[str, str, Page]], withheld: list[str]
) -> None:
    page.set_width(1, 22)
    page.set_width(2, 78)
    page.put(1, 1, result.title, Look(size=16, bold=True, colour=ACCENT))
    fill = _VERDICT_FILLS[result.verdict.level]
    page.paragraph(3, 2, result.verdict.heading, Look(bold=True, fill=fill))
    page.paragraph(4, 2, result.verdict.text, Look(fill=fill, wrap=True))
    row = 5
    for row, note in enumerate(result.all_notes, start=6):
        warned = note.level == "warning"
        _write_pair(page, row, "Warning" if warned else "Note", note.text, bold=warned)
    row += 1 + bool(result.all_notes)
    page.put(row, 1, "Section", HEADING)
    page.put(row, 2, "Sheet", HEADING)
    previous = ""
    for section, title, target in listed:
        row += 1
        page.put(row, 1, section if section != previous else "")
        page.link(row, 2, title, target)
        previous = section
    for number, title in enumerate(withheld):
        text = f"Not included, as it has a row per person: {title}. It can be added when exporting."
        page.paragraph(row + 2 + number, 2, text)


def _write_pair(page: Page, row: int, label: str, text: str, *, bold: bool = False) -> None:
    page.put(row, 1, label, Look(bold=bold, wrap=True))
    page.put(row, 2, text, _WRAPPED)
    page.fit_height(row, label, page.width(1))
    page.fit_height(row, text, page.width(2))


def _write_methods(book: Book, result: Result) -> Page:
    page = book.page("Methods")
    page.set_width(1, 100)
    page.put(1, 1, "Methods", TITLE)
    page.paragraph(3, 1, result.methods, _WRAPPED)
    if result.references:
        page.put(5, 1, "References", HEADING)
    for row, reference in enumerate(result.references, start=6):
        page.paragraph(row, 1, reference, _WRAPPED)
    return page


def _write_settings(book: Book, result: Result) -> Page:
    page = book.page("Settings")
    page.set_width(1, 34)
    page.set_width(2, 66)
    page.put(1, 1, "Settings", TITLE)
    for row, (label, value) in enumerate(result.settings, start=3):
        _write_pair(page, row, label, value)
    return page


def _write_formulas(book: Book, sheet: Sheet) -> Page:
    page = book.page(sheet.title)
    page.landscape()
    lists: dict[str, DataValidation] = {}
    for (row, column), cell in sheet.cells.items():
        look = replace(_SHEET_LOOKS[cell.style], format=cell.format or "General")
        written = page.put(row, column, cell.value, look)
        if cell.choices:
            if cell.choices not in lists:
                lists[cell.choices] = DataValidation("list", cell.choices, showErrorMessage=True)
                page.sheet.add_data_validation(lists[cell.choices])
            lists[cell.choices].add(written.coordinate)
    for column, width in sheet.widths.items():
        page.set_width(column, width)
    for column in sheet.hidden_columns:
        page.sheet.column_dimensions[get_column_letter(column)].hidden = True
    return page
