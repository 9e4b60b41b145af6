"""Rasch analysis: python -m tests.benchmarks.rasch [peers] [workbench] [scale]"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from preflab.rasch.example import draw_answers
from tests.benchmarks.harness import SHARED, compare, describe, run_peer, run_preflab

DATA = SHARED / "reference/rasch/data"
EQUAL_WORK = {"andersen": False}
UNFINISHED_SECONDS = 155  # psychotools on the large file, as recorded in ../shared/peers/rasch


def recipe(file, prefix, analysis="rasch"):
    items = [name for name in pd.read_csv(file, nrows=0) if name.startswith(prefix)]
    return {"analysis": analysis, "data": file, "items": items}


def peers():
    """PrefLab's time includes the person measures and the item diagnostics; the peer's does not."""
    for name, prefix in (("promis_anxiety", "R"), ("simulated_600x20", "item")):
        file = DATA / f"{name}.csv"
        ours = run_preflab(recipe(file, prefix) | EQUAL_WORK)
        peer = run_peer("rasch/pcm_psychotools.R", file, prefix, repeats=3)
        assert ours["tables"]["fit"][0]["log_likelihood"] >= peer["log_likelihood"] - 0.01
        compare(f"Partial credit with standard errors, {name}", ours, peer["seconds"], 3)
        describe("  with Andersen's test, the default", run_preflab(recipe(file, prefix)))
    large = recipe(DATA / "simulated_5000x40_missing.csv", "item")
    ours = run_preflab(large | EQUAL_WORK, 3)
    compare("5,000 × 40, against the peer's recorded unfinished run", ours, UNFINISHED_SECONDS, 50)
    describe("  with Andersen's test, the default", run_preflab(large, 3))
    four = {"items": ["pf_stand_up", "pf_eat_drink", "pf_ten_steps", "pf_stoop"]}
    states = recipe(DATA / "nhanes_arthritis.csv", "pf_", "health-states") | four
    describe("Health states, 3 to 5 clusters", run_preflab(states | {"resamples": 0}, 3))
    describe("  with the default resamples", run_preflab(states, 3))


def workbench():
    """From the click to the painted window, for each guided step on 600 × 20."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from preflab.study.running import example_study
    from preflab_ui import theme
    from preflab_ui.panels.rasch.workbench import Workbench
    from preflab_ui.shell.window import MainWindow

    with tempfile.TemporaryDirectory() as folder:
        os.environ["PREFLAB_HOME"] = folder
        application = QApplication([])
        theme.apply(theme.LIGHT)
        window, study = MainWindow(), example_study("rasch")
        window.resize(1366, 730)
        window.show()
        window.session.start_afresh(study, None)
        window.session.item_wanted.emit(list(study.items)[-1])
        window.workspace("results").page.open_section("Workbench")

        def settle():
            while window.session.quick.jobs:
                time.sleep(0.001)
                application.processEvents()
            application.processEvents()

        settle()
        bench, seconds, own = window.findChild(Workbench).bench, [], []
        while bench.fit.advice.step:
            started, used = time.perf_counter(), time.thread_time()
            bench.take(bench.fit.advice.step)
            settle()
            seconds.append(time.perf_counter() - started)
            own.append(time.thread_time() - used)
        window.session.history.setClean()
        window.close()
    print(
        f"Workbench, {len(seconds)} steps on 600 × 20: median {statistics.median(seconds):.3f} s, "
        f"slowest {max(seconds):.3f} s (at most {max(own):.3f} s on the window's thread), target "
        f"0.3: {'met' if max(seconds) <= 0.3 else 'MISSED'}"
    )


def scale():
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data.csv")
        for people, items in ((2000, 20), (20_000, 20), (20_000, 40), (2000, 100)):
            thresholds = random.normal(size=(items, 1)) + np.array([-1.2, 0, 1.2])
            x = draw_answers(thresholds, random.normal(0, 1.5, people), random)
            frame = pd.DataFrame(x).add_prefix("q").mask(random.random(x.shape) < 0.05)
            frame.to_csv(file, index=False)
            describe(f"{people:,} × {items}, 5% missing", run_preflab(recipe(file, "q"), 1))


if __name__ == "__main__":
    for part in (peers, workbench, scale):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
