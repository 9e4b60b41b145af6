"""The entry point of the `preflab` command. Workers import it too, so Qt loads only on demand."""

import multiprocessing
import sys

from preflab import cli
from preflab.selfcheck.step import Runner, Step
from preflab_ui.pictures import render


def _self_check() -> tuple[list[Step], Runner]:
    from preflab_ui.selfcheck.steps import all_steps, run_in_worker

    return all_steps(), run_in_worker


def main() -> None:
    multiprocessing.freeze_support()
    sys.exit(cli.main(render, self_check=_self_check))
