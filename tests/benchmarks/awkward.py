"""Awkward shapes with default settings: python -m tests.benchmarks.awkward [WORD ...]

Only the jobs whose name holds one of the words are run. Each is a whole `preflab run` that also
writes a workbook, on simulated people who all differ.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from preflab.data.csv_copy import write_csv
from preflab.mapping.example import SCORES, simulated_patients
from preflab.rasch.example import draw_answers
from tests.benchmarks.harness import describe, run_preflab
from tests.benchmarks.logit import simulate

PEOPLE = 1000


def choices(path, analysis, attributes=15, unanswered=0.0, **settings):
    recipe = simulate(path, PEOPLE, 16, attributes, PEOPLE)
    frame = pd.read_csv(path)
    skipped_t = np.random.default_rng(0).random(len(frame) // 3) < unanswered
    frame.assign(chosen=frame["chosen"].mask(skipped_t.repeat(3))).to_csv(path, index=False)
    if settings.pop("levels", False):
        recipe["categorical"] = recipe.pop("numeric")
    return recipe | {"analysis": analysis, **settings}


def best_worst(path, analysis, **settings):
    """Thirty items, of which each person meets 18 sets of five."""
    random = np.random.default_rng(1)
    item_ntj = random.random((PEOPLE, 18, 30)).argsort(axis=2)[:, :, :5]
    worth_ni = random.normal(size=(3, 30))[random.integers(3, size=PEOPLE)]
    person, task, place = np.indices(item_ntj.shape)
    utility_ntj = worth_ni[person, item_ntj] + random.gumbel(size=item_ntj.shape)
    picks = {"best": utility_ntj.argmax(axis=2), "worst": utility_ntj.argmin(axis=2)}
    columns = {"respondent": person, "task": task, "item": item_ntj}
    columns |= {name: 1 * (place == pick_nt[..., None]) for name, pick_nt in picks.items()}
    pd.DataFrame({name: c.ravel() for name, c in columns.items()}).to_csv(path, index=False)
    return {"analysis": analysis, "data": path, **{name: name for name in columns}, **settings}


def questionnaire(path, analysis, role, items, missing=0.0, **settings):
    random = np.random.default_rng(2)
    thresholds = random.normal(size=(items, 1)) + np.array([-1.5, -0.5, 0.5, 1.5])
    frame = pd.DataFrame(draw_answers(thresholds, random.normal(0, 1.5, PEOPLE), random))
    frame = frame.add_prefix("q").mask(random.random(frame.shape) < missing)
    frame.to_csv(path, index=False)
    return {"analysis": analysis, "data": path, role: list(frame), **settings}


def weights(path):
    frame = pd.DataFrame(np.random.default_rng(3).dirichlet(np.arange(15) / 4 + 1, PEOPLE))
    frame.add_prefix("w").to_csv(path, index=False)
    return {"analysis": "dirichlet", "data": path, "weights": [f"w{n}" for n in frame]}


def mapping(path):
    write_csv(simulated_patients(PEOPLE), path)
    frame, random = pd.read_csv(path), np.random.default_rng(4)
    noisy = {
        f"item{n}": (frame[SCORES[n % len(SCORES)]] + random.normal(0, 10, PEOPLE)).round(-1)
        for n in range(30)
    }
    frame.assign(**noisy).to_csv(path, index=False)
    return {"analysis": "mapping", "data": path, "predictors": list(noisy), "value_set": "3L_UK"}


def design(_path):
    levels = [{"name": f"x{n}", "levels": list("abcd"), "best_level": "last"} for n in range(15)]
    return {"analysis": "choice-design", "attributes": levels, "alternatives": 3, "tasks": 60}


LATENT = partial(choices, analysis="latent-class-logit")
ITEMS = partial(questionnaire, role="items")
JOBS = {
    "Conditional logit, 15 attributes of 4 levels": partial(
        choices, analysis="conditional-logit", levels=True
    ),
    "Latent class logit, 1 to 5 classes, 15 numeric attributes": LATENT,
    "Latent class logit, 3 classes, 15 attributes of 4 levels": partial(
        LATENT, levels=True, classes=[3]
    ),
    "Latent class logit, 10 classes, 15 numeric attributes": partial(LATENT, classes=[10]),
    "Latent class logit, 3 classes, half the tasks unanswered": partial(
        LATENT, unanswered=0.5, classes=[3]
    ),
    "Scale-adjusted logit, 15 numeric attributes": partial(
        choices, analysis="scale-adjusted-logit"
    ),
    "Random-effects logit, 6 numeric attributes": partial(
        choices, analysis="random-effects-logit", attributes=6
    ),
    "Mixed logit, 15 random coefficients": partial(choices, analysis="mixed-logit"),
    "Hierarchical Bayes, 15 numeric attributes": partial(choices, analysis="hierarchical-bayes"),
    "Best-worst, 30 items, 3 classes": partial(best_worst, analysis="best-worst", classes=[3]),
    "Latent class analysis, 10 classes, 30 items, 30% missing": partial(
        ITEMS, analysis="latent-class-analysis", items=30, missing=0.3, classes=[10]
    ),
    "k-means, 30 variables": partial(questionnaire, analysis="k-means", role="variables", items=30),
    "Rasch, 60 items, 40% missing": partial(ITEMS, analysis="rasch", items=60, missing=0.4),
    "Health states, 8 items": partial(ITEMS, analysis="health-states", items=8),
    "Dirichlet, 15 weights": weights,
    "Mapping, 30 predictors": mapping,
    "Design, 15 attributes of 4 levels, 60 triples": design,
}

if __name__ == "__main__":
    for name, make in JOBS.items():
        if any(word in name for word in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as folder:
                workbook = ("--xlsx", Path(folder, "results.xlsx"))
                describe(name, run_preflab(make(Path(folder, "data.csv")), 1, workbook))
