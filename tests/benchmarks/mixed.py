"""Mixed and Bayesian logits: python -m tests.benchmarks.mixed [mixed|ordinary|wtp|bayes|scale]"""

import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from preflab.data.csv_copy import write_csv
from preflab.numerics.mcmc_diagnostics import effective_sample_size
from tests.benchmarks.harness import SHARED, compare, describe, run_peer, run_preflab
from tests.benchmarks.logit import COLUMNS, DATA, IDS, simulate
from tests.choice.varying_studies import ordinary_study

# The peer's script prints no draws, so this goes on from where it ends.
_PEER_DRAWS = """
commandArgs <- function(trailingOnly = FALSE) c(if (!trailingOnly) "--file={script}", {arguments})
invisible(capture.output(source("{script}")))
write.table(cbind(means, spreads), row.names = FALSE, col.names = FALSE)
"""


def recipe_for(name):
    return {"data": DATA / f"{name}.csv", **IDS, "numeric": COLUMNS[name].split(",")}


def mixed():
    """Against logitr 1.2 or later, with 1,000 draws, on one thread and on every core."""
    key = json.loads((DATA.parent / "mixed_electricity_normal/expected.json").read_text())
    for name, target in (("electricity", 30), ("unique_pairs", 15)):
        recipe = recipe_for(name)
        random = dict.fromkeys(recipe["numeric"], "normal")
        ours = run_preflab({"analysis": "mixed-logit", **recipe, "random": random})
        arguments = (recipe["data"], "mixed", COLUMNS[name], "draws=1000", "threads={threads}")
        peer = run_peer("choice/fit_logitr.R", *arguments)
        found = ours["tables"]["fit"][0]["log_likelihood"]
        expected = key["values"] if name == "electricity" else peer
        assert abs(found - expected["log_likelihood"]) < key["tolerance"]["log_likelihood_abs"]
        compare(f"Mixed logit, {name}", ours, peer["seconds"], target)
        print(f"  log-likelihood: PrefLab {found:.2f}, peer {peer['log_likelihood']:.2f}")


def ordinary():
    """The default model of six categorical attributes and an opt-out, with 50 parameters."""
    with tempfile.TemporaryDirectory() as folder:
        for people in (400, 4000):
            data, roles, *_ = ordinary_study(0, people, (3, 4, 3, 2, 4, 3))
            write_csv(data, path := Path(folder, "data.csv"))
            recipe = {"analysis": "mixed-logit", "data": path, **roles}
            describe(f"{people:,} people, 19 levels and an opt-out", run_preflab(recipe, 1))


def wtp():
    key = json.loads(
        (SHARED / "reference/more-choice/wtp_mixed_fixed_scale/expected.json").read_text()
    )
    recipe = {"analysis": "mixed-logit", **recipe_for("electricity"), "space": "wtp", "price": "pf"}
    random = dict.fromkeys(set(recipe["numeric"]) - {"pf"}, "normal")
    ours = run_preflab(recipe | {"random": random})
    arguments = (recipe["data"], "mixed", COLUMNS["electricity"], "price=pf", "draws=1000")
    peer = run_peer("choice/fit_logitr.R", *arguments, "threads={threads}")
    found = ours["tables"]["fit"][0]["log_likelihood"]
    assert abs(found - key["values"]["log_likelihood"]) < key["tolerance"]["log_likelihood_abs"]
    compare("Willingness-to-pay space, fixed scale", ours, peer["seconds"], 20)
    print(f"  log-likelihood: PrefLab {found:.2f}, peer {peer['log_likelihood']:.2f}")
    describe(
        "  with a log-normal scale",
        run_preflab(recipe | {"random": random | {"pf": "lognormal"}}, 1),
    )


def bayes():
    recipe = {"analysis": "hierarchical-bayes", **recipe_for("electricity")}
    ours = run_preflab(recipe | {"iterations": 20_000, "prior_units": "own"}, 3)
    arguments = (recipe["data"], "hb", COLUMNS["electricity"])
    compare("Hierarchical Bayes", ours, run_peer("choice/fit_bayesm.R", *arguments)["seconds"], 5)
    quoted = ", ".join(f'"{argument}"' for argument in arguments)
    program = _PEER_DRAWS.format(script=SHARED / "peers/choice/fit_bayesm.R", arguments=quoted)
    printed = subprocess.check_output(["Rscript", "-"], input=program, text=True)
    theirs_m = effective_sample_size(np.loadtxt(io.StringIO(printed))[None])
    ours_m = np.array([row["effective"] for row in ours["tables"]["convergence"]])
    print(
        f"  effective draws, least and median: PrefLab {ours_m.min():.0f} and "
        f"{np.median(ours_m):.0f}, peer {theirs_m.min():.0f} and {np.median(theirs_m):.0f}"
    )
    assert ours_m.min() >= theirs_m.min()
    describe("  with the default prior and length", run_preflab(recipe, 1))


def scale():
    with tempfile.TemporaryDirectory() as folder:
        for people in (2000, 20_000):
            recipe = simulate(Path(folder, "data.csv"), people, 20, 10, people)
            name = f"{people:,} people × 20 tasks, 10 random coefficients"
            describe(f"{name}, mixed logit", run_preflab({"analysis": "mixed-logit", **recipe}, 1))
            bayesian = {"analysis": "hierarchical-bayes", **recipe, "iterations": 2000}
            describe(f"{name}, 2,000 sweeps", run_preflab(bayesian, 1))


if __name__ == "__main__":
    for part in (mixed, ordinary, wtp, bayes, scale):
        if part.__name__ in sys.argv or (len(sys.argv) == 1 and part is not scale):
            part()
