"""What the user can say about how to read a file."""

from typing import Literal

from preflab.core.numbers import Decimal
from preflab.core.record import Record

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LABELLED_SUFFIXES = (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt")
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", *WORKBOOK_SUFFIXES, *LABELLED_SUFFIXES)
ROW_NUMBERS = "Row in the original file"  # a column of a copy that PrefLab wrote


class ReadOptions(Record):
    """Whatever is not given is found from the file."""

    sheet: str = ""
    decimal: Decimal | None = None
    separator: Literal[",", ";", "\t", "|", " "] | None = None
    encoding: str = ""  # by default UTF-8, UTF-16 or Western Windows
    header_row: int | None = None  # rows count from 1; 0 says that the columns have no names
    first_row: int | None = None  # of the data
    last_row: int | None = None
    keep: tuple[str, ...] = ()  # columns to read although they identify people; "*" for all
    leave_out: tuple[str, ...] = ()  # columns not to read
    text_columns: tuple[str, ...] = ()  # columns to keep as they are spelled
    exact: bool = False  # a copy that PrefLab wrote: nothing is skipped, tidied or guessed
