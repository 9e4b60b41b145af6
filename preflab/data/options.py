"""What the user can say about how to read a file."""

from typing import Literal

from preflab.core.record import Record

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)


class ReadOptions(Record):
    sheet: str = ""  # the largest unless named
    decimal: Literal[".", ","] | None = None  # found from the values unless given
