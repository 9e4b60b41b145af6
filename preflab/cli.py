"""`preflab run`, `report` and `selfcheck`: PrefLab without the window."""

import argparse
import errno
import io
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from preflab import __version__
from preflab.core.files import replacing
from preflab.core.problem import InputError, refuse
from preflab.export.pictures import Renderer
from preflab.selfcheck.step import Runner, Step

if TYPE_CHECKING:
    from preflab.core.result import Result
    from preflab.export.paper import Paper
    from preflab.study.document import Study
    from preflab.study.run import Run

# The steps and the worker process belong to the window's package, which supplies them.
SelfCheck = Callable[[], tuple[Sequence[Step], Runner]]


def _say(*lines: object, to: TextIO | None = None) -> None:
    """A reader that stops early, as `head` does, must not stop files from being written."""
    stream = to or sys.stdout
    try:
        print(*lines, sep="\n", end="\n" if lines else "", file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows' word for it
            raise
        # Python would try again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _parser(render: Renderer, self_check: SelfCheck | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="preflab", description="PrefLab without the window.")
    parser.add_argument("--version", action="version", version=f"PrefLab {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    run = commands.add_parser("run", help="run a recipe and print its verdict and main tables")
    run.add_argument("recipe", type=Path, metavar="RECIPE.toml")
    run.add_argument(
        "--save", type=Path, metavar="FILE.json", help="save the value set or mapping, to use again"
    )
    run.set_defaults(command=partial(_run, render=render))
    report = commands.add_parser("report", help="write a saved study's manuscript or results")
    report.add_argument("study", type=Path, metavar="STUDY.preflab")
    report.add_argument(
        "--update",
        action="store_true",
        help="first refit what is out of date; the file stays as it is",
    )
    report.add_argument(
        "--everything",
        action="store_true",
        help="write every result in full to Excel and Word, in place of the manuscript",
    )
    report.set_defaults(command=partial(_report, render=render), save=None)
    for command in (run, report):
        command.add_argument("--json", type=Path, metavar="FILE", help="write every table as JSON")
        command.add_argument("--xlsx", type=Path, metavar="FILE", help="write an Excel workbook")
        command.add_argument("--docx", type=Path, metavar="FILE", help="write a Word report")
        command.add_argument(
            "--pack", type=Path, metavar="FOLDER", help="write the reviewer's pack"
        )
        command.add_argument(
            "--per-person",
            action="store_true",
            help="add tables with a row per person to the workbook",
        )
    if self_check is not None:
        check = commands.add_parser("selfcheck", help="check that this installation works")
        check.add_argument("--report", type=Path, metavar="FILE", help="write the report as text")
        check.set_defaults(command=partial(_check, self_check=self_check))
    return parser


def _run(arguments: argparse.Namespace, render: Renderer) -> int:
    # Imported here so that --help and --version answer at once.
    from preflab.export.json_output import result_fields
    from preflab.export.text import result_text
    from preflab.study.recipes.recipe import read_recipe

    recipe = read_recipe(arguments.recipe)
    _refuse_to_overwrite(recipe.files, arguments)
    started = time.perf_counter()
    run = recipe.run()
    result = run.result()
    header = _header(run, time.perf_counter() - started)
    saved = run.portable() if arguments.save else None
    _write(arguments, lambda: result_fields(result, header), [result], render)
    if saved:
        saved.write(arguments.save)
    _say(result_text(result))
    if arguments.pack:
        from preflab.pack.recipe_study import study_of

        _write_pack(study_of(recipe, run), arguments.pack)
    return 0


def _report(arguments: argparse.Namespace, render: Renderer) -> int:
    from preflab.export.json_output import result_fields
    from preflab.export.text import table_text
    from preflab.manuscript.draft import Draft
    from preflab.manuscript.proposal import own_or_proposed
    from preflab.study.run import Run
    from preflab.study.saving.file import open_study, unreadable_problems
    from preflab.study.subject import Subject
    from preflab.study.updating import update

    _refuse_to_overwrite([arguments.study], arguments)
    study = open_study(arguments.study)
    for problem in unreadable_problems(study):
        _say(problem, to=sys.stderr)
    failed = False
    if arguments.update:
        done = update(study)
        study, failed = done.applied_to(study), bool(done.failures)
        for name, problems in done.failures.items():
            _say(f"'{name}' could not be updated.", *problems, to=sys.stderr)
        for text in (*done.remarks, *([table_text(done.changes)] if done.changes else [])):
            _say(text, "")
    runs = study.all(Run)
    paper = None
    if (arguments.xlsx or arguments.docx) and not (arguments.everything or arguments.per_person):
        paper = Draft.of(study, own_or_proposed(study)).paper()
    if (arguments.xlsx or arguments.docx) and not (runs or (paper and paper.exhibits)):
        raise refuse("The study has no results.", arguments.study.name, "Run an analysis first.")
    results = [Subject.of(study, run).result() for run in runs]
    headers = [
        {"name": run.name, "out_of_date": study.is_stale(run), **_header(run, run.fit_seconds)}
        for run in runs
    ]

    def content() -> dict[str, object]:
        return {
            "results": list(map(result_fields, results, headers)),
            "unreadable": [item.name for item in study.unreadable],
        }

    _write(arguments, content, results, render, paper)
    for run, result in zip(runs, results, strict=True):
        _say(f"{run.name}: {'Out of date' if study.is_stale(run) else result.verdict.heading}")
    if arguments.pack:
        _write_pack(study, arguments.pack)
    return 2 if failed else 0


def _write_pack(study: "Study", folder: Path) -> None:
    from preflab.pack.write import write_pack

    _say(*write_pack(study, folder))


def _header(run: "Run", seconds: float) -> dict[str, object]:
    timing = {"seconds": seconds, "fit_seconds": run.fit_seconds}
    return {"analysis": run.analysis, "version": run.version, **timing}


def _refuse_to_overwrite(inputs: Iterable[Path], arguments: argparse.Namespace) -> None:
    taken = {file.resolve() for file in inputs}
    for output in filter(None, (arguments.json, arguments.xlsx, arguments.docx, arguments.save)):
        if output.resolve() in taken:
            raise refuse(
                f"Writing '{output.name}' would replace an input or another output.",
                str(output),
                "Choose another name for it.",
            )
        taken.add(output.resolve())
    if folder := arguments.pack:
        from preflab.pack.folder import require_free

        if any(file.is_relative_to(folder.resolve()) for file in taken):
            cause = "The pack's folder would also hold an input or another output."
            raise refuse(cause, str(folder), "Give the pack a folder of its own.")
        require_free(folder)


def _write(
    arguments: argparse.Namespace,
    content: Callable[[], object],
    results: Sequence["Result"],
    render: Renderer,
    paper: "Paper | None" = None,
) -> None:
    """The files are written in full before any takes the place of an old one."""
    from preflab.export.document import document_bytes, paper_bytes, usual_items, with_items

    with ExitStack() as outputs:
        if arguments.json:
            text = json.dumps(content(), allow_nan=False)
            outputs.enter_context(replacing(arguments.json)).write(text.encode())
        for suffix, path in ((".xlsx", arguments.xlsx), (".docx", arguments.docx)):
            if path and paper:
                outputs.enter_context(replacing(path)).write(
                    paper_bytes(paper, path, suffix, render)
                )
            elif path:
                everything = arguments.per_person and suffix == ".xlsx"
                chosen = [
                    with_items(
                        result, [usual or everything for usual in usual_items(result, suffix)]
                    )
                    for result in results
                ]
                document = document_bytes(chosen, path, suffix, render)
                outputs.enter_context(replacing(path)).write(document)


def _check(arguments: argparse.Namespace, self_check: SelfCheck) -> int:
    from preflab.selfcheck.report import report_text, step_text, verdict

    steps, run = self_check()
    outcomes = []
    with ExitStack() as outputs:
        # Opened first, so that a path that cannot be written is refused at once.
        report = arguments.report and outputs.enter_context(replacing(arguments.report))
        for step, outcome in zip(steps, run(steps), strict=True):
            _say(step_text(step, outcome, details=not outcome.passed))
            outcomes.append(outcome)
        if report:
            report.write(report_text(steps, outcomes).encode())
    _say(f"\n{verdict(steps, outcomes)}")
    return 0 if all(outcome.passed for outcome in outcomes) else 1


def main(
    render: Renderer, argv: Sequence[str] | None = None, *, self_check: SelfCheck | None = None
) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    try:
        arguments = _parser(render, self_check).parse_args(argv)
        return arguments.command(arguments)
    except InputError as error:
        _say(error, to=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        _say()  # whatever --help left in the buffer
