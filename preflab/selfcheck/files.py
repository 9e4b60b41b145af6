"""Files are written to a temporary folder and read back. Slow libraries load in the worker."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from preflab.core.progress import Progress
from preflab.core.result import Result
from preflab.data.reading.read import read_table
from preflab.export.document import document_bytes, write_bytes
from preflab.export.pictures import Renderer
from preflab.selfcheck.samples import NAMES, ROWS, WRITERS
from preflab.selfcheck.step import Outcome
from preflab.study.run import Run
from preflab.study.running import example_study
from preflab.study.saving.file import open_study, save_study

EXAMPLE = "conditional-logit"
_DECIMAL = re.compile(r"-?\d+\.\d+")


@contextmanager
def _scratch(suffix: str) -> Iterator[Path]:
    with TemporaryDirectory(prefix="preflab-", ignore_cleanup_errors=True) as folder:
        yield Path(folder, f"Étude 数据{suffix}")


def example_result(progress: Progress) -> Result:
    return example_study(EXAMPLE, progress).all(Run)[-1].result()


def check_import(kind: str, progress: Progress) -> Outcome:
    wrong = []
    for suffix, write in WRITERS[kind].items():
        progress.check()
        with _scratch(suffix) as path:
            write(path)
            data = read_table(path)
        age, score, arm = NAMES
        rows = (
            (data.numbers(age)[row], data.numbers(score)[row], data.column(arm).text(row))
            for row in range(data.size)
        )
        if (data.names, tuple(rows)) != (NAMES, ROWS):
            wrong.append(suffix)
    if wrong:
        return Outcome(False, f"A known table was read wrongly from {', '.join(wrong)}.")
    return Outcome(True, f"A known table was read exactly from {', '.join(WRITERS[kind])}.")


def check_study(progress: Progress) -> Outcome:
    study = example_study(EXAMPLE, progress)
    with _scratch(".preflab") as path:
        save_study(study, path)
        opened = open_study(path)
    before, after = ([t.records() for t in s.all(Run)[-1].result().tables] for s in (study, opened))
    if before != after:
        return Outcome(False, "A study's results changed when it was saved and opened.")
    return Outcome(True, f"Saved and opened again with its {len(after)} tables unchanged.")


def check_workbook(render: Renderer, progress: Progress) -> Outcome:
    from python_calamine import CalamineWorkbook  # not the library that writes it

    result = example_result(progress)
    with _scratch(".xlsx") as path:
        write_bytes(document_bytes([result], path, ".xlsx", render, None, progress), path)
        with CalamineWorkbook.from_path(path) as book:
            rows = [
                row
                for n in book.sheet_names
                for row in book.get_sheet_by_name(n, load_merged_cells=False).to_python()
            ]
    found = {f"{cell:.9g}" for row in rows for cell in row if isinstance(cell, float)}
    wanted = [row["estimate"] for row in result.table("weights").records()]
    return _holds({f"{value:.9g}" for value in wanted if isinstance(value, float)}, found)


def check_report(render: Renderer, progress: Progress) -> Outcome:
    import docx

    result = example_result(progress)
    with _scratch(".docx") as path:
        write_bytes(document_bytes([result], path, ".docx", render, None, progress), path)
        document = docx.Document(str(path))
    if len(document.inline_shapes) != len(result.figures):
        return Outcome(False, "The report lacks some of its figures.")
    cells = (cell.text for table in document.tables for row in table.rows for cell in row.cells)
    printed = {found[0] for text in cells if (found := _DECIMAL.match(text.replace("−", "-")))}
    wanted = [row["estimate"] for row in result.table("weights").records()]
    return _holds({_as_printed(v, printed) for v in wanted if isinstance(v, float)}, printed)


def _as_printed(value: float, printed: set[str]) -> str:
    """A report gives each row as many decimals as its standard error calls for."""
    roundings = [f"{value:.{decimals}f}" for decimals in range(2, 7)]
    return next((text for text in roundings if text in printed), roundings[-1])


def _holds(wanted: set[str], found: set[str]) -> Outcome:
    if missing := sorted(wanted - found):
        return Outcome(False, "Some of the example's estimates are not in the file.", missing)
    return Outcome(True, "Written and read back with all of the example's estimates.")


def check_surveys(progress: Progress) -> Outcome:
    from preflab.design.analysis import ANALYSIS
    from preflab.surveys.formats import export_design, formats_for

    fit = example_study("choice-design", progress).all(Run)[-1].fit
    assert isinstance(fit, ANALYSIS.fit_type)
    design = fit.design
    formats = formats_for(design)
    for kind in formats:
        progress.check()
        with _scratch(kind.suffix) as path:
            if not export_design(design, kind.key, path)[0].stat().st_size:
                return Outcome(False, f"The survey file of the kind '{kind.key}' is empty.")
    return Outcome(
        True, f"A design was written in {len(formats)} formats, which are not read back."
    )
