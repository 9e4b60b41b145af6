"""Utility mapping: python -m tests.benchmarks.mapping [peers] [scale]"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from preflab.data.csv_copy import write_csv
from preflab.mapping.example import SCORES, simulated_patients
from tests.benchmarks.harness import SHARED, compare, describe, run_preflab

DATA = SHARED / "reference/mapping/data"
FIVE = ["ols", "tobit", "clad", "two-part", "two-part-log"]


def peers():
    file = DATA / "knee_postop.csv"
    items = file.read_text().splitlines()[0].split(",")[-12:]
    recipe = {"analysis": "mapping", "data": file, "outcome": "eq5d_us", "predictors": items}
    ours = run_preflab(recipe | {"models": FIVE, "bootstrap": 0, "gain_repeats": 0})
    # This peer runs on one thread, and gives a time for each model.
    script = SHARED / "peers/mapping/compare_mapping.R"
    peer = json.loads(
        subprocess.check_output(["Rscript", script, file, "eq5d_us", ",".join(items)])
    )
    for row in ours["tables"]["accuracy"]:
        assert abs(row["split_r2"] - peer["accuracy"][row["model"].replace("-", "_")]["R2"]) < 0.015
    compare("Five models, 1,000 splits, knee", ours, sum(peer["seconds"].values()), 8)
    describe("  with CLAD's bootstrap and the R² gains", run_preflab(recipe | {"models": FIVE}))
    describe("  with the default models", run_preflab(recipe, 1))

    recipe |= {"data": DATA / "hip_postop.csv", "outcome": "eq5d", "value_set": "3L_UK"}
    recipe |= {"predictors": ["ohs_total", "female"], "membership": ["ohs_total"], "repeats": 0}
    ours = run_preflab(recipe | {"models": ["aldvmm"], "components": [3], "starts": 200}, 3)
    assert abs(ours["tables"]["fit"][0]["log_likelihood"] - 200.98) < 0.01
    compare("ALDVMM, 3 components, 200 starts, against a limit of 5 s", ours, 5.0, 1)


def scale():
    with tempfile.TemporaryDirectory() as folder:
        for size in (2000, 20_000):
            write_csv(simulated_patients(size), file := Path(folder, "data.csv"))
            recipe = {"analysis": "mapping", "data": file, "predictors": [*SCORES, "age", "sex"]}
            ours = run_preflab(recipe | {"value_set": "3L_UK"}, 1)
            describe(f"{size:,} patients, the default models and settings", ours)


if __name__ == "__main__":
    for part in (peers, scale):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
