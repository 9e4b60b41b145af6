"""`preflab run` and `preflab selfcheck`: PrefLab without the window."""

import argparse
import io
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from preflab import __version__
from preflab.core.files import replacing
from preflab.core.problem import InputError
from preflab.export.pictures import Renderer
from preflab.selfcheck.step import Runner, Step

# The steps and the worker process belong to the window's package, which supplies them.
SelfCheck = Callable[[], tuple[Sequence[Step], Runner]]


def _parser(render: Renderer, self_check: SelfCheck | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="preflab", description="PrefLab without the window.")
    parser.add_argument("--version", action="version", version=f"PrefLab {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    run = commands.add_parser("run", help="run a recipe and print its verdict and main tables")
    run.add_argument("recipe", type=Path, metavar="RECIPE.toml")
    run.add_argument("--json", type=Path, metavar="FILE", help="write every table as JSON")
    run.add_argument("--xlsx", type=Path, metavar="FILE", help="write an Excel workbook")
    run.add_argument("--docx", type=Path, metavar="FILE", help="write a Word report")
    run.add_argument(
        "--per-person", action="store_true", help="add tables with a row per person to the workbook"
    )
    run.set_defaults(command=partial(_run, render=render))
    if self_check is not None:
        check = commands.add_parser("selfcheck", help="check that this installation works")
        check.add_argument("--report", type=Path, metavar="FILE", help="write the report as text")
        check.set_defaults(command=partial(_check, self_check=self_check))
    return parser


def _run(arguments: argparse.Namespace, render: Renderer) -> int:
    # Imported here so that --help and --version answer at once.
    from preflab.export.document import document_bytes, usual_items, with_items
    from preflab.export.json_output import result_json
    from preflab.export.text import result_text
    from preflab.study.recipe import read_recipe

    recipe = read_recipe(arguments.recipe)
    documents = {".xlsx": arguments.xlsx, ".docx": arguments.docx}
    recipe.refuse_to_overwrite(filter(None, (arguments.json, *documents.values())))
    started = time.perf_counter()
    run = recipe.run()
    result = run.result()
    header = {
        "analysis": run.analysis,
        "version": run.version,
        "seconds": time.perf_counter() - started,
        "fit_seconds": run.fit_seconds,
    }
    # The files are written in full before any takes the place of an old one.
    with ExitStack() as outputs:
        if arguments.json:
            outputs.enter_context(replacing(arguments.json)).write(result_json(result, header))
        for suffix, path in documents.items():
            if path:
                everything = arguments.per_person and suffix == ".xlsx"
                wanted = [usual or everything for usual in usual_items(result, suffix)]
                content = document_bytes([with_items(result, wanted)], path, suffix, render)
                outputs.enter_context(replacing(path)).write(content)
    print(result_text(result))
    return 0


def _check(arguments: argparse.Namespace, self_check: SelfCheck) -> int:
    from preflab.selfcheck.report import report_text, step_text, verdict

    steps, run = self_check()
    outcomes = []
    with ExitStack() as outputs:
        # Opened first, so that a path that cannot be written is refused at once.
        report = arguments.report and outputs.enter_context(replacing(arguments.report))
        for step, outcome in zip(steps, run(steps), strict=True):
            print(step_text(step, outcome, details=not outcome.passed), flush=True)
            outcomes.append(outcome)
        if report:
            report.write(report_text(steps, outcomes).encode())
    print(f"\n{verdict(steps, outcomes)}")
    return 0 if all(outcome.passed for outcome in outcomes) else 1


def main(
    render: Renderer, argv: Sequence[str] | None = None, *, self_check: SelfCheck | None = None
) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    arguments = _parser(render, self_check).parse_args(argv)
    try:
        return arguments.command(arguments)
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
