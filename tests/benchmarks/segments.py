"""Latent class analysis and best-worst: python -m tests.benchmarks.segments [peers] [scale]

The peer, polca, needs Python 3.12: name that interpreter in PEER_PYTHON.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import SHARED, compare, describe, run_peer, run_preflab

DATA = SHARED / "reference/choice/data"


def peers():
    file = DATA / "lca_election.csv"
    items = list(pd.read_csv(file, nrows=0).columns[1:13])
    recipe = {"analysis": "latent-class-analysis", "data": file, "items": items, "classes": [3]}
    ours = run_preflab(recipe | {"starts": 10})
    settings = (",".join(items), "classes=3", "starts=10")
    peer = run_peer("choice/fit_pypolca.py", file, "lca", *settings, repeats=3)
    assert ours["tables"]["fit"][0]["log_likelihood"] >= peer["log_likelihood"] - 0.01
    compare("Latent class analysis, election, 10 starts", ours, peer["seconds"], 5)
    describe("  with the default starts", run_preflab(recipe, 1))


def scale():
    roles = {"respondent": "respondent", "task": "task", "item": "item", "worst": "worst"}
    recipe = {"analysis": "best-worst", "data": DATA / "bws_issues.csv", "best": "chosen", **roles}
    describe("Maxdiff, 3 classes", run_preflab(recipe | {"model": "maxdiff", "classes": [3]}, 1))
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for people, items in ((2000, 12), (20_000, 12)):
            steps_qic = random.dirichlet(np.full(5, 2.0), (4, items)).cumsum(axis=2)
            below = random.random((people, items, 1)) > steps_qic[random.integers(4, size=people)]
            frame, path = pd.DataFrame(below.sum(axis=2)).add_prefix("x"), Path(folder, "data.csv")
            frame.to_csv(path, index=False)
            name, columns = f"{people:,} people × {items} items", list(frame.columns)
            classes = {"analysis": "latent-class-analysis", "items": columns, "classes": [4]}
            describe(f"{name}, 4 classes", run_preflab(classes | {"data": path}, 1))
            clusters = {"analysis": "k-means", "variables": columns, "data": path}
            describe(f"{name}, 1 to 6 clusters", run_preflab(clusters, 1))


if __name__ == "__main__":
    for part in (peers, scale):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
