"""The recommender beside the two-stage baseline: python -m tests.benchmarks.recommender"""

import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import SHARED, compare, describe, run_peer, run_preflab
from tests.recommender.scenarios import read_scenario

if __name__ == "__main__":
    study, _, roles, _, _ = read_scenario(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ratings.csv")
        study.to_csv(path, index=False)
        recipe = {"analysis": "recommender", "data": path, **roles, "clusters": [3]}
        recipe |= {"treatment": "treatment", "satisfaction": "satisfaction"}
        alone = recipe | {"chains": 1, "folds": 0}
        peer = run_peer(
            "recommender/two_stage.R", SHARED / "reference/recommender/data/scenario-1", repeats=2
        )
        together = run_preflab(alone | {"chains": 3}, 7)
        each = together | {"fit_seconds": together["fit_seconds"] / 3}
        compare("Each of three chains of 2,500 sweeps, run together", each, peer["seconds"], 4)
        describe("  one chain alone", run_preflab(alone, 7))
        describe("  with three chains and validation", run_preflab(recipe, 1))
        random = np.random.default_rng(1)
        for copies in (1, 10):
            own = study.loc[np.tile(study.index, copies)].copy()
            own["patient"] += np.repeat(np.arange(copies), len(study)) * 1000
            own[roles["differences"]] += random.normal(0, 0.05, (len(own), 6)).round(2)
            own.to_csv(path, index=False)
            describe(
                f"{500 * copies:,} patients, each with their own tasks, one chain",
                run_preflab(alone, 1),
            )
