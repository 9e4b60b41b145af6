"""A Sheet of live formulas as a worksheet."""

from dataclasses import replace
from functools import cache

from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from preflab.core.sheet import Sheet
from preflab.workbook.cells import HEADING, MUTED, PLAIN, TITLE, Look, Page

_LOOKS = {
    "plain": PLAIN,
    "title": TITLE,
    "heading": HEADING,
    "input": Look(fill="FFF9E5", align="right"),
    "output": Look(bold=True, fill="E8F0FA"),
    "note": Look(size=10, colour=MUTED),
}


@cache
def _look(style: str, number_format: str, first_column: bool) -> Look:
    look = replace(_LOOKS[style], format=number_format or "General")
    return replace(look, align="right") if style == "heading" and not first_column else look


def write_formulas(page: Page, sheet: Sheet) -> None:
    page.landscape()
    lists: dict[str, DataValidation] = {}
    for (row, column), cell in sheet.cells.items():
        written = page.put(row, column, cell.value, _look(cell.style, cell.format, column == 1))
        if cell.choices:
            if cell.choices not in lists:
                lists[cell.choices] = DataValidation("list", cell.choices, showErrorMessage=True)
                page.sheet.add_data_validation(lists[cell.choices])
            lists[cell.choices].add(written.coordinate)
    for column, width in sheet.widths.items():
        page.set_width(column, width)
    for column in sheet.hidden_columns:
        page.sheet.column_dimensions[get_column_letter(column)].hidden = True
    if sheet.print_area:
        page.sheet.print_area = sheet.print_area
