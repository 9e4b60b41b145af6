"""A Result as plain text, for the terminal."""

import textwrap

from preflab.core.result import Result
from preflab.core.table import Table

_WIDTH = 100
_MOST_ROWS = 200


def result_text(result: Result) -> str:
    parts = [result.title, _wrap(f"{result.verdict.heading}. {result.verdict.text}")]
    parts += [
        _wrap(f"{'Warning' if note.level == 'warning' else 'Note'}: {note.text}")
        for note in result.all_notes
    ]
    parts += [table_text(table) for table in result.tables if table.use == "main"]
    return "\n\n".join(parts)


def _wrap(text: str) -> str:
    return textwrap.fill(text, _WIDTH)


def table_text(table: Table) -> str:
    rows = range(min(table.size, _MOST_ROWS))
    columns = [[field.title, *map(field.text, rows)] for field in table.shown]
    widths = [max(map(len, column)) for column in columns]
    spans = ""
    for title, first, last in table.spans():
        widths[first] += max(0, len(title) - sum(widths[first : last + 1]) - 2 * (last - first))
        spans = spans.ljust(sum(widths[: last + 1]) + 2 * last - len(title)) + title
    lines = [
        "  ".join(
            cell.ljust(width) if field.style == "text" else cell.rjust(width)
            for cell, width, field in zip(cells, widths, table.shown, strict=True)
        ).rstrip()
        for cells in zip(*columns, strict=True)
    ]
    rule = "-" * (sum(widths) + 2 * len(widths) - 2)
    more = f"({table.size - _MOST_ROWS:,} more rows)" if table.size > _MOST_ROWS else ""
    note = _wrap(f"Note. {table.note}") if table.note else ""
    parts = [table.title, rule, spans, lines[0], rule, *lines[1:], rule, more, note]
    return "\n".join(filter(None, parts))
