"""Efficient designs: python -m tests.benchmarks.design [peers] [defaults] [scale]

idefix cannot be installed here, so the peer's times are those recorded with the reference problems.
"""

import json
import sys

from tests.benchmarks.harness import SHARED, compare, describe, run_preflab
from tests.design.cases import reference_recipe

FOLDERS = sorted((SHARED / "reference/design").glob("0*"))


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def d_error(run):
    return run["tables"]["summary"][0]["d_error"]


def peers():
    total = {"fit_seconds": 0.0, "wall": 0.0}
    for folder in FOLDERS:
        bar = expected(folder)["d_error"] * (1 + 1e-6)
        runs = [
            run_preflab(reference_recipe(folder) | {"good_enough": bar, "seed": seed}, 1)
            for seed in (1, 2, 3)
        ]
        assert all(d_error(run) <= bar for run in runs)
        median = sorted(runs, key=lambda run: run["fit_seconds"])[1]
        describe(f"{folder.name}, to the best peer's D-error, median of 3 seeds", median)
        total = {key: total[key] + median[key] for key in total}
    compare("All eight", total, sum(expected(folder)["cpu_seconds"] for folder in FOLDERS), 5)


def defaults():
    for folder in FOLDERS:
        run = run_preflab(reference_recipe(folder), 1)
        gap = d_error(run) / expected(folder)["d_error"] - 1
        describe(f"{folder.name}, default effort, D-error {gap:+.2%} on the best peer's", run)


def scale():
    attributes = [
        {"name": f"x{n}", "levels": list("abcde"), "best_level": "last"} for n in range(15)
    ]
    recipe = {"analysis": "choice-design", "attributes": attributes, "alternatives": 3}
    describe("15 attributes of 5 levels, 300 triples", run_preflab(recipe | {"tasks": 300}, 1))


if __name__ == "__main__":
    for part in (peers, defaults, scale):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
