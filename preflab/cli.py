"""`preflab run`: any analysis without the window."""

import argparse
import io
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from preflab import __version__
from preflab.core.files import replacing
from preflab.core.problem import InputError
from preflab.export.pictures import Renderer


def _parser() -> argparse.ArgumentParser:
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
    run.set_defaults(command=_run)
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


def main(render: Renderer, argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    arguments = _parser().parse_args(argv)
    try:
        return arguments.command(arguments, render)
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
