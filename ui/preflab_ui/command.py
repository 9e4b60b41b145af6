"""The entry point of the `preflab` command."""

import sys

from preflab import cli
from preflab_ui.pictures import render


def main() -> None:
    sys.exit(cli.main(render))
