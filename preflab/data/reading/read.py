"""Reading a table from a file or the clipboard, as people really save it."""

from pathlib import Path

from preflab.core.dataset import Dataset, fold
from preflab.core.files import cannot_read
from preflab.core.problem import InputError, info, quoted, refuse
from preflab.data.csv_copy import read_copy
from preflab.data.reading.formats.archives import unzipped
from preflab.data.reading.formats.text_files import file_text, text_grid
from preflab.data.reading.formats.workbooks import XLS_START, ZIP_START, workbook_grid
from preflab.data.reading.options import (
    LABELLED_SUFFIXES,
    R_SUFFIXES,
    WORKBOOK_SUFFIXES,
    ZIP_SUFFIX,
    ReadOptions,
)
from preflab.data.reading.preview import Preview
from preflab.data.reading.raw import MOST_BYTES
from preflab.data.reading.screening.identifying_columns import identifying, serial_numbers
from preflab.data.reading.screening.records import Screening
from preflab.data.reading.screening.suspect_values import SuspectValues
from preflab.data.reading.table import table_of
from preflab.data.steps.answer_key import MarkByKey

Source = Path | str  # a file, or pasted text


def read_table(source: Source, options: ReadOptions = ReadOptions()) -> Dataset:  # noqa: B008 (frozen)
    return _read(source, options, Preview())


def preview_table(source: Source, options: ReadOptions) -> Preview:
    preview = Preview()
    try:
        preview.data = data = _read(source, options, preview)
    except InputError as error:
        preview.problems = error.problems
    else:
        preview.suspects = SuspectValues.of(data)
    return preview


def _read(source: Source, options: ReadOptions, preview: Preview) -> Dataset:
    if isinstance(source, str):
        place = "The pasted text"
        data = table_of(text_grid(source, options, place, preview), options, preview, place)
    else:
        try:
            if options.exact:
                return read_copy(source, options.text_columns)
            data = _read_file(source, options, preview)
        except OSError as error:
            raise cannot_read(source, error) from None
    return Screening.of(data, options, preview).applied_to(_wanted_columns(data, options, preview))


def _wanted_columns(data: Dataset, options: ReadOptions, preview: Preview) -> Dataset:
    unwanted = set(map(fold, options.leave_out))
    if columns := tuple(column for column in data.columns if fold(column.name) not in unwanted):
        data = data.replace(columns=columns)
    preview.personal = identifying(data)
    wanted = set(map(fold, options.keep))
    dropped = [name for name in preview.personal if not {"*", fold(name)} & wanted]
    if not dropped or len(dropped) == len(data.columns):
        return data
    kept = data.replace(columns=tuple(c for c in data.columns if c.name not in dropped))
    text = f"Not imported, since they can identify people: {quoted(dropped, 12)}."
    if (marking := MarkByKey.proposed(data)) and marking.column in dropped:
        kept = kept.replace(columns=(marking.without_names(data), *kept.columns))
        text += f" '{marking.column}' numbers the rows instead, and marks the key."
    elif serial := serial_numbers(data.select(dropped), kept):
        kept = kept.replace(columns=(serial, *kept.columns))
        text += f" '{serial.name}' numbers the people instead."
    return kept.replace(notes=(*data.notes, info(text)))


def _read_file(path: Path, options: ReadOptions, preview: Preview) -> Dataset:
    if path.stat().st_size > MOST_BYTES:
        raise refuse("The file is larger than 2 GB.", path.name, "Split it, or drop columns.")
    with path.open("rb") as stream:
        start = stream.read(512)
    if not start:
        raise refuse("The file is empty.", path.name, "Export or download it again.")
    if path.suffix.lower() in LABELLED_SUFFIXES:
        from preflab.data.reading.formats.labelled_files import read_labelled  # slow to import

        return read_labelled(path, options, preview)
    if path.suffix.lower() in R_SUFFIXES:
        from preflab.data.reading.formats.r_files import read_r  # slow to import

        return read_r(path, options, preview)
    if path.suffix.lower() == ZIP_SUFFIX:
        with unzipped(path) as inner:
            return _read_file(inner, options, preview)
    if start.startswith((ZIP_START, XLS_START)) or (
        path.suffix.lower() in WORKBOOK_SUFFIXES and path.suffix.lower() != ".xls"
    ):
        return table_of(workbook_grid(path, options.sheet, preview), options, preview, path.name)
    if (
        start.lstrip(b"\xef\xbb\xbf \r\n")
        .lower()
        .startswith((b"<html", b"<!doc", b"<?xml", b"%pdf"))
    ):
        remedy = "If it shows a table, open it in Excel and save it as a workbook."
        raise refuse("This is a web page or a document, not a table.", path.name, remedy)
    text, notes = file_text(path.read_bytes(), options.encoding, path.name, preview)
    data = table_of(text_grid(text, options, path.name, preview), options, preview, path.name)
    return data.replace(notes=(*notes, *data.notes))
