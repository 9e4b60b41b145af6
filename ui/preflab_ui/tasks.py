"""Work that the window hands to a worker. Heavy libraries are imported there, not here."""

from pathlib import Path

from preflab.core.dataset import Dataset
from preflab.core.progress import Progress
from preflab.data.options import ReadOptions
from preflab.study.document import Study
from preflab.study.run import Run, check
from preflab.study.running import Request


def read_file(path: Path, options: ReadOptions, _progress: Progress) -> Dataset:
    from preflab.data.reading import read_table

    return read_table(path, options)


def check_request(request: Request, _progress: Progress) -> None:
    check(request.analysis, request.inputs, request.spec)


def write_workbook(run: Run, stale: bool, path: Path, per_person: bool, progress: Progress) -> None:
    from preflab.export.excel import export_workbook

    export_workbook(run.result(stale=stale), path, per_person, progress)


def write_recipe(study: Study, run: Run, path: Path, _progress: Progress) -> None:
    from preflab.study import recipe

    recipe.write_recipe(study, run, path)
