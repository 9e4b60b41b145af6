"""The entry point of the `preflab` command."""

import sys

from preflab import cli


def main() -> None:
    sys.exit(cli.main())
