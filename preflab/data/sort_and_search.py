"""Sorting, searching and copying for the spreadsheet view. None of it changes the data."""

import csv
import io
from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Column, Dataset, fold, plain_number
from preflab.core.record import Bools, Ints


def sorted_rows(column: Column, rows: Ints, descending: bool) -> Ints:
    """Levels sort in their own order. Empty cells come last, and ties stay as they were."""
    keys = np.where(column.missing, np.nan, column.cells)[rows]
    return rows[np.argsort(-keys if descending else keys, kind="stable")]


def matches(data: Dataset, query: str) -> list[Bools]:
    """For each column, the cells whose text contains the query, or whose number equals it."""
    wanted, number = fold(query), plain_number(query.strip())
    found = []
    for column in data.columns:
        if column.texts is None:
            found.append(np.isclose(column.cells, np.nan if number is None else number, 1e-14, 0))
        else:
            hits = [wanted in text.casefold() for text in column.texts]
            found.append(np.array([*hits, False])[column.cells.astype(np.intp)])
    return found


def as_text(columns: Sequence[Column], rows: Ints, decimal: str = ".", *, names: bool) -> str:
    """Separated by tabs, as spreadsheets paste it."""

    def cell(column: Column, row: int) -> str:
        text = column.text(row)
        is_number = column.texts is None or (column.kind == "numeric" and plain_number(text))
        return text.replace(".", decimal) if is_number else text

    stream = io.StringIO()
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    if names:
        writer.writerow([column.name for column in columns])
    writer.writerows([cell(column, row) for column in columns] for row in rows.tolist())
    return stream.getvalue()


def from_text(text: str) -> list[list[str]]:
    return [row or [""] for row in csv.reader(io.StringIO(text, newline=""), delimiter="\t")]
