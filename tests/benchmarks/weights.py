"""The Dirichlet and the sample-size study: python -m tests.benchmarks.weights [part]

The parts are peers, study and scale. The peer needs R with DirichletReg and jsonlite;
WEIGHTS_RSCRIPT names its Rscript.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

from tests.benchmarks.harness import SHARED, compare, describe, run_preflab
from tests.dirichlet import paper

DATA = SHARED / "reference/weights/data"
DIRICHLET = {"analysis": "dirichlet", "data": str(DATA / "weights.csv"), "weights": paper.COLUMNS}


def peers():
    """Only the faster of the script's two methods is run: the other takes two minutes."""
    source = (SHARED / "peers/mapping/dirichlet_bootstrap.R").read_text()
    assert "lapply(fitters," in source
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "newton.R")
        script.write_text(source.replace("lapply(fitters,", 'lapply(fitters["newton"],'))
        program = os.environ.get("WEIGHTS_RSCRIPT", "Rscript")
        command = [program, script, DIRICHLET["data"], "pfs,mod,sev", "1000"]
        runs = [json.loads(subprocess.check_output(command, text=True)) for _ in range(3)]
    ours = run_preflab(DIRICHLET | {"bootstrap": 1000})
    alpha = [row["estimate"] for row in ours["tables"]["estimates"]]
    np.testing.assert_allclose(alpha, runs[0]["estimates"]["newton"]["alpha"], atol=1e-4)
    seconds = statistics.median(run["seconds"]["newton"] for run in runs)
    compare("Dirichlet, 1,000 bootstraps", ours, seconds, 2)


def study():
    logit = {"analysis": "conditional-logit", "data": str(DATA / "dce_simulated.csv")}
    recipes = {
        "weights": DIRICHLET | {"ranges": paper.RANGES},
        "logit": logit | paper.CHOICE_ROLES | {"numeric": paper.COLUMNS},
    }
    with tempfile.TemporaryDirectory() as folder:
        inputs = {"design": {"design": str(Path(folder, "design.json"))}}
        Path(folder, "design.json").write_text(paper.design().model_dump_json())
        for name, recipe in recipes.items():
            Path(folder, f"{name}.toml").write_text(tomli_w.dumps(recipe))
            inputs[name] = {"recipe": str(Path(folder, f"{name}.toml"))}
        recipe = {"analysis": "weights-sample-size", "tasks_each": 6, "inputs": inputs}
        ours = run_preflab(recipe | {"runs": 100}, 3)
        verdict = "met" if ours["seconds"] <= 5 else "MISSED"
        describe(f"25 sizes × 100 runs × 2 models (target 5 s: {verdict})", ours)
        describe("  with the default 1,000 runs", run_preflab(recipe, 1))
        del inputs["logit"]
        comparison = {"analysis": "weights-comparison", "inputs": inputs}
        describe(
            "Table 1, with calibration over 10 × 1,000 experiments", run_preflab(comparison, 1)
        )


def scale():
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        for people, size in ((560, 3), (2000, 10), (20_000, 10)):
            frame = pd.DataFrame(random.dirichlet(np.arange(size) + 1, people)).add_prefix("w")
            recipe = {
                "analysis": "dirichlet",
                "data": Path(folder, "w.csv"),
                "weights": list(frame),
            }
            frame.assign(
                age=random.integers(20, 90, people), bmi=random.normal(26, 4, people)
            ).to_csv(recipe["data"], index=False)
            for covariates in ([], ["age"], ["age", "bmi"])[: 2 if people > 2000 else 3]:
                name = f"{people:,} people × {size} weights, covariates {covariates}"
                describe(name, run_preflab(recipe | {"covariates": covariates}, 1))


if __name__ == "__main__":
    for part in (peers, study, scale):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
