"""A table as a journal prints it, with an estimate and its interval in one cell."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from preflab.core.table import Field, Table
from preflab.export.intervals import Estimate, estimates, interval_name, is_lower_limit

MARK = "mark"  # a text field with such a key holds footnote signs for the column before it
_LONGEST_STUB = 30  # letters
_UNBROKEN = "\N{NO-BREAK SPACE}"


@dataclass(frozen=True)
class PrintColumn:
    title: str
    span: str
    cells: list[str]
    align: Literal["left", "center", "right"]
    bold: frozenset[int] = frozenset()
    spanned: int = 1  # how many columns share its span
    heads_rows: bool = False  # its cells are subheadings across the table


def print_columns(table: Table, *, in_full: bool = False) -> list[PrintColumn]:
    """A standard error beside an interval is printed only `in_full`."""
    fields, found = table.shown, {estimate.value: estimate for estimate in estimates(table)}
    merged = {place for estimate in found.values() for place in estimate.places}
    if in_full:
        merged -= {estimate.error for estimate in found.values() if estimate.low is not None}
    columns: list[PrintColumn] = []
    for place, field in enumerate(fields):
        if place in found:
            columns.append(_estimate_column(table, found[place]))
        elif place in merged:
            continue
        elif is_lower_limit(fields, place):
            merged.add(place + 1)
            cells = [_limits(field, fields[place + 1], row) or "–" for row in range(table.size)]
            columns.append(PrintColumn(field.span or "95% CI", "", cells, "center"))
        elif field.key.partition("_")[0] == MARK:
            for row in range(table.size):
                columns[-1].cells[row] += field.text(row)
        else:
            columns.append(_plain_column(field))
    counts = Counter(column.span for column in columns)
    columns = [replace(column, spanned=counts[column.span]) for column in columns]
    longest = max(map(len, columns[0].cells), default=0)
    if fields[0].grouping and longest > _LONGEST_STUB and columns[1].align == "left":
        columns[0] = replace(columns[0], heads_rows=True)
    return columns


def _plain_column(field: Field) -> PrintColumn:
    cells = [field.text(row) for row in range(len(field.values))]
    figures = all(re.fullmatch(r"[-−–<\d.,%() to]*", cell) for cell in cells)
    if field.style == "text" and not (
        figures and any("(" in cell or "." in cell for cell in cells)
    ):
        return PrintColumn(field.title, field.span, cells, "left", field.bold)
    cells = [cell.replace(" ", _UNBROKEN) for cell in cells]
    return PrintColumn(field.title, field.span, cells, "right", field.bold)


def _limits(low: Field, high: Field, row: int) -> str:
    if low.cell(row) is None and high.cell(row) is None:
        return ""
    return f"{low.text(row).removesuffix('%')} to {high.text(row)}".replace(" ", _UNBROKEN)


def _estimate_column(table: Table, estimate: Estimate) -> PrintColumn:
    fields, rows = table.shown, range(table.size)
    value = fields[estimate.value]
    if estimate.low is not None:
        low, high = fields[estimate.low : estimate.low + 2]
        name, inner = interval_name(low, table.note), [_limits(low, high, row) for row in rows]
    else:
        error = fields[estimate.error or 0]
        name, inner = error.title, ["" if error.cell(r) is None else error.text(r) for r in rows]
    cells = [f"{value.text(row)} ({inner[row]})" if inner[row] else value.text(row) for row in rows]
    title = f"{value.title} ({name.replace(' ', _UNBROKEN)})"
    span = re.sub(r",? with \d+% \w+$", "", value.span)
    return PrintColumn(title, span, cells, "center", value.bold)


def spans(columns: list[PrintColumn]) -> list[tuple[str, int]]:
    """The upper row of headings, each with the number of columns under it; or none."""
    found: list[tuple[str, int]] = []
    for column in columns:
        if column.span and found and found[-1][0] == column.span:
            found[-1] = (column.span, found[-1][1] + 1)
        else:
            found.append((column.span, 1))
    return found if any(title for title, _ in found) else []


def sentences(text: str) -> list[str]:
    return [part for part in re.split(r"(?<=[\w)%'²¹][.?])(?<!et al\.) (?=[A-Z†χ'])", text) if part]


def without_screen_hints(note: str) -> str:
    """Paper has nothing to click."""
    hint = re.compile(r"\b([Cc]lick|[Dd]rag|[Hh]over|[Tt]ick)\b")
    return " ".join(sentence for sentence in sentences(note) if not hint.search(sentence))
