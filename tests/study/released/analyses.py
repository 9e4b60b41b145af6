"""Every analysis's example, made smaller."""

from dataclasses import replace

import numpy as np

from preflab import catalog
from preflab.core.analysis import Example
from preflab.core.progress import SILENT
from preflab.study.run import Run
from preflab.study.running import with_example

TWO_CLASSES = {"classes": (1, 2), "starts": 4}
SETTINGS = {
    "latent-class-logit": TWO_CLASSES,
    "scale-adjusted-logit": {"classes": (2,), "starts": 4},
    "random-effects-logit": {"classes": (2,), "starts": 2},
    "hierarchical-bayes": {"iterations": 400, "chains": 2},
    "rated-profiles": TWO_CLASSES,
    "best-worst": TWO_CLASSES,
    "best-worst-classes": TWO_CLASSES,
    "latent-class-analysis": {"classes": (2, 3)},
    "dirichlet": {"bootstrap": 200},
    "weights-comparison": {"experiments": 100, "respondents": 100},
    "simulated-choices": {"experiments": 100, "respondents": 100},
    "weights-sample-size": {"runs": 100, "step": 160},
    "mapping": {"repeats": 20, "bootstrap": 50, "starts": 4},
    "recommender": {"iterations": 100, "chains": 2},
}
PEOPLE = 100
FEWER_PEOPLE = ("preflab.choice", "preflab.bestworst", "preflab.ratings", "preflab.sample")


def with_every_analysis(study):
    examples = {key: catalog.analysis(key).example() for key in catalog.entries()}
    # Those that rest on another come first, so that it need not be stored again by itself.
    for key in sorted(examples, key=lambda key: not _earlier(examples[key])):
        if all(run.analysis != key for run in study.all(Run)):
            study = with_example(study, _smaller(examples[key]), SILENT)[0]
    return study


def run_of(study, analysis):
    return [run for run in study.all(Run) if run.analysis == analysis][-1]


def _earlier(example):
    return {slot: own for slot, own in example.inputs.items() if isinstance(own, Example)}


def _smaller(example):
    kind = type(example.spec)
    key = next(key for key in catalog.entries() if catalog.analysis(key).spec_type is kind)
    inputs = {**example.inputs, **{slot: _smaller(own) for slot, own in _earlier(example).items()}}
    if catalog.entry(key).module.startswith(FEWER_PEOPLE):
        cells = inputs["data"].column(example.spec.respondent).cells
        people = np.unique(cells)
        inputs["data"] = inputs["data"].take(np.isin(cells, people[:: len(people) // PEOPLE]))
    if key == "mapping":
        inputs["data"] = inputs["data"].take(np.arange(3 * PEOPLE))
    return replace(example, inputs=inputs, spec=example.spec.replace(**SETTINGS.get(key, {})))
