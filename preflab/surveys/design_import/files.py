"""Importing a design: PrefLab's workbook, Ngene, Sawtooth, or any table of tasks."""

import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from preflab.core.dataset import Column, Dataset, fold, plain_number
from preflab.core.design import Design
from preflab.core.files import cannot_read
from preflab.core.problem import InputError, Note, info, refuse, warning
from preflab.data.column_names import PICK_WORDS, RESPONDENT, all_worded, find_named
from preflab.data.reading.options import ReadOptions
from preflab.data.steps.variables import with_texts
from preflab.surveys import design_workbook
from preflab.surveys.design_import.columns import (
    ANSWERS,
    DesignColumns,
    guess_columns,
    with_blocks_named,
    with_row_names_split,
)
from preflab.surveys.design_import.from_table import design_from_table

DESIGN_SUFFIXES = (
    *(".xlsx", ".xls", ".ods", ".csv", ".tsv", ".txt", ".ngd"),
    *(".rda", ".rdata", ".rds", ".sav", ".dta"),
)
_MOST_BYTES = 50_000_000
_MOST_CELLS = 500_000


@dataclass(frozen=True)
class ImportedDesign:
    design: Design
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class DesignTable:
    """A file's table of tasks, whose columns have yet to be confirmed."""

    title: str
    table: Dataset
    guess: DesignColumns
    syntax: str | None = None  # of an Ngene file
    notes: tuple[Note, ...] = ()

    def read(self, columns: DesignColumns) -> ImportedDesign:
        notes = list(self.notes)
        design = design_from_table(self.table, columns, self.title, notes)
        if self.syntax is not None:
            design = _with_opt_out(design, self.table, self.syntax, notes)
        return ImportedDesign(design, tuple(notes))


def read_design(path: Path) -> ImportedDesign:
    """With the columns as PrefLab would propose them."""
    found = open_design(path)
    return found.read(found.guess) if isinstance(found, DesignTable) else found


def open_design(path: Path) -> ImportedDesign | DesignTable:
    """Only PrefLab's own workbook says what its columns are."""
    from preflab.data.reading.read import read_table

    syntax = None
    try:
        if _unpacked_size(path) > _MOST_BYTES:
            raise refuse(
                "The file holds more than 50 MB, which is too much for a design.",
                path.name,
                "Import answers under Data.",
            )
        if own := _own_design(path):
            return ImportedDesign(own)
        if path.suffix.lower() == ".ngd":
            table, syntax = _read_ngene(path)
        else:
            table = read_table(path, ReadOptions(keep=("*",)))
    except OSError as error:
        raise cannot_read(path, error) from None
    return design_table(path.stem, table, syntax)


def design_table(title: str, table: Dataset, syntax: str | None = None) -> DesignTable:
    table = table.replace(columns=tuple(map(_without_na, table.columns)))
    notes = [note for note in table.notes if note.level == "warning"]
    table = with_blocks_named(with_row_names_split(_first_design(table, notes)))
    return DesignTable(title, table, guess_columns(table), syntax, tuple(notes))


def as_design(title: str, data: Dataset) -> Design | None:
    """The design in a table that was imported as data, if it numbers tasks and holds no answers."""
    if data.unfinished or not data.size or data.size * len(data.columns) > _MOST_CELLS:
        return None
    if find_named(data.names, ANSWERS):
        return None
    person = find_named(data.names, RESPONDENT)
    with suppress(InputError):
        found = design_table(title, data)
        # A design may have a block for each respondent.
        if found.guess.task and (not person or _is_for_each(data, person, found.guess)):
            return found.read(found.guess).design
    return None


def _is_for_each(data: Dataset, person: str, columns: DesignColumns) -> bool:
    """As R's cbcTools lays one out, and with nothing that could be a rating."""
    numbered = columns.block == person and columns.alternative
    return bool(numbered) and not all_worded(data.names, ("rating", "rank", "score", *PICK_WORDS))


def _without_na(column: Column) -> Column:
    """R writes NA where an option has no level."""
    if "NA" not in (column.texts or ()):
        return column
    code_r, texts = column.coded()
    texts = tuple("" if text == "NA" else text for text in texts)
    numbers = all(plain_number(text) is not None for text in texts if text)
    return with_texts(column.replace(kind="numeric" if numbers else column.kind), code_r, texts)


def _first_design(table: Dataset, notes: list[Note]) -> Dataset:
    """Ngene can list several designs in one file."""
    name = find_named(table.names, ("design",))
    if not name or not find_named(table.names, ("choicesituation",)):
        return table
    design_r, labels = table.identifiers(name)
    if len(labels) > 1:
        notes.append(warning(f"The file holds {len(labels)} designs. The first was imported."))
    return table.take(design_r == design_r[0])


def _unpacked_size(path: Path) -> int:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return sum(part.file_size for part in archive.infolist())
    return path.stat().st_size


def _own_design(path: Path) -> Design | None:
    from python_calamine import CalamineError, CalamineWorkbook

    if path.suffix.lower() not in (".xlsx", ".xls", ".ods"):
        return None
    names = (design_workbook.ABOUT, design_workbook.ATTRIBUTES, design_workbook.DESIGN)
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in names
            }
    except CalamineError:
        return None  # another kind of workbook, or a damaged one that the table reader explains
    if not any(design_workbook.MARK in row for row in sheets[design_workbook.ABOUT][:1]):
        return None
    return design_workbook.read(sheets, path.name)


def _read_ngene(path: Path) -> tuple[Dataset, str]:
    """A line of bars ends the table, and the syntax that made the design may follow."""
    from preflab.data.reading.formats.text_files import decode

    text = decode(path.read_bytes(), "", path.name)
    table, *syntax = re.split(r"^\W?\|{3,}.*$", text, maxsplit=1, flags=re.MULTILINE)
    lines = enumerate(table.splitlines(), start=1)
    rows = {n: [cell.strip(' "') for cell in line.strip().split("\t")] for n, line in lines}
    start = next((n for n, cells in rows.items() if "choice situation" in map(fold, cells)), 0)
    numbers = {
        n: [c.replace(",", ".") for c in row] for n, row in rows.items() if n > start and any(row)
    }
    names = rows.get(start, [])
    bad = [
        n for n, row in numbers.items() if len(row) != len(names) or None in map(plain_number, row)
    ]
    if bad or not numbers:
        raise refuse(
            "This is not an Ngene design: under 'Choice situation' and the other headings, each "
            "row needs a number for every column, with tabs between them.",
            path.name,
            "Save it again from Ngene.",
            bad,
        )
    cells_kr = np.array(list(numbers.values()), dtype=float).T
    columns = tuple(map(Column.of, names, cells_kr))
    return Dataset(columns=columns, rows=np.array(list(numbers))), "".join(syntax)


def _with_opt_out(design: Design, table: Dataset, syntax: str, notes: list[Note]) -> Design:
    """An alternative with no attributes has no columns, so only the syntax tells of it."""
    listed = re.search(r";\s*alts(?:\(\w+\))?\s*=([^;$]*)", re.sub(r"\?.*", "", syntax), re.I)
    if not listed:
        notes.append(info("An Ngene table does not show an opt-out. Add one if the survey has it."))
        return design
    present = {fold(name).partition(".")[0] for name in table.names}
    names = [name.strip(" *\t\r\n") for name in listed[1].split(",")]
    bare = [name for name in names if fold(name) not in present]
    if not bare:
        return design
    notes.append(info(f"'{bare[-1]}' has no attributes, so it was taken to be the opt-out."))
    if bare != names[-1:]:
        notes.append(
            warning(
                "PrefLab offers one opt-out and numbers it last, unlike this file. If the survey "
                "was already fielded, check the answer codes when you join its answers."
            )
        )
    return design.replace(kind="choice", opt_out=bare[-1])  # a lone profile is then yes or no
