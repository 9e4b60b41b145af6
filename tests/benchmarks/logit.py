"""Conditional and latent class logit: python -m tests.benchmarks.logit [peers] [scale]"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import SHARED, compare, describe, run_peer, run_preflab

DATA = SHARED / "reference/choice/data"
IDS = {"respondent": "respondent", "task": "task", "chosen": "chosen"}
COLUMNS = {"electricity": "pf,cl,loc,wk,tod,seas", "unique_pairs": "benefit,risk,cost,injection"}


def same_fit(ours, peer):
    assert ours["tables"]["fit"][0]["log_likelihood"] >= peer["log_likelihood"] - 0.01


def peers():
    for name, target in (("electricity", 30), ("unique_pairs", 20)):
        file, columns = DATA / f"{name}.csv", COLUMNS[name]
        recipe = {"data": file, **IDS, "numeric": columns.split(",")}
        mixture = {"analysis": "latent-class-logit", **recipe, "classes": [3]}
        ours = run_preflab(mixture | {"starts": 50})
        peer = run_peer("choice/fit_lcl_choice.py", file, "lc", columns, "classes=3", "starts=50")
        same_fit(ours, peer)
        compare(f"3 classes, 50 starts, {name}", ours, peer["seconds"], target)
        describe("  with the default starts", run_preflab(mixture))
        if name == "electricity":
            ours = run_preflab({"analysis": "conditional-logit", **recipe})
            peer = run_peer("choice/fit_xlogit.py", file, "mnl", columns, repeats=5)
            same_fit(ours, peer)
            compare("Conditional logit, electricity", ours, peer["seconds"], 2)


def simulate(path, people, tasks, attributes, versions):
    """Three classes, and three options of attributes with four levels each."""
    random = np.random.default_rng(attributes)
    beta_qk = random.normal(0, 0.4, (3, attributes))  # first, so that every size has the same truth
    x_ntjk = random.integers(4, size=(versions, tasks, 3, attributes))[np.arange(people) % versions]
    beta_nk = beta_qk[random.integers(3, size=people)]
    utility_ntj = np.einsum("ntjk,nk->ntj", x_ntjk, beta_nk) + random.gumbel(size=x_ntjk.shape[:3])
    person, task, option = np.indices(utility_ntj.shape).reshape(3, -1)
    frame = pd.DataFrame(x_ntjk.reshape(-1, attributes)).add_prefix("x")
    chosen = (utility_ntj.argmax(axis=2)[person, task] == option) * 1
    frame.assign(respondent=person, task=task, chosen=chosen).to_csv(path, index=False)
    return {"data": path, **IDS, "numeric": list(frame.columns)}


def scale():
    with tempfile.TemporaryDirectory() as folder:
        for people, versions in ((2000, 10), (20_000, 10), (2000, 2000), (20_000, 20_000)):
            recipe = simulate(Path(folder, "data.csv"), people, 20, 10, versions)
            name = f"{people:,} people × 20 tasks, {versions:,} versions"
            describe(
                f"{name}, conditional logit",
                run_preflab({"analysis": "conditional-logit", **recipe}, 1),
            )
            mixture = {"analysis": "latent-class-logit", **recipe, "classes": [3], "starts": 50}
            describe(f"{name}, 3 classes, 50 starts", run_preflab(mixture, 1))


if __name__ == "__main__":
    for part in (peers, scale):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
