"""False alarms and detection in the Rasch verdict, by simulation. `pytest -s` prints the rates."""

# ruff: noqa: T201

import numpy as np
import pytest

from preflab.rasch.report.dimensions import residual_pairs, second_dimension
from preflab.rasch.report.fit_warnings import notes
from tests.rasch.cases import analyse, questionnaire

pytestmark = pytest.mark.slow

SOUND = {
    "usual": {},
    "small": {"persons": 150},
    "short, groups apart": {"persons": 1000, "items": 5, "impact": 1.5},
    "dichotomous": {"items": 20, "steps": (0,)},
    "sparse": {"items": 20, "missing": 0.6},
    "skewed, narrow levels": {"persons": 250, "steps": (-1, -0.35, 0.35, 1), "skewed": True},
}


def runs(count, design, **settings):
    for seed in range(1000, 1000 + count):
        yield analyse(questionnaire(seed, **design), groups=["g"], **settings)


def is_clean(run):
    return all(note.level != "warning" for note in notes(run.fit, run.spec))


def has_dif(fit):
    return any(fault.kind == "dif" and fault.part == "q3" for fault in fit.faults)


def has_pair(fit):
    return any(p.dependent and (p.first, p.second) == ("q3", "q4") for p in residual_pairs(fit)[1])


def assert_five_percent(name, p):
    """3 to 8%, allowing two standard errors of simulation."""
    rate, error = np.mean(np.array(p) <= 0.05), 2 * np.sqrt(0.05 * 0.95 / len(p))
    print(f"  {name} rejects {rate:.1%}")
    assert 0.03 - error <= rate <= 0.08 + error


@pytest.mark.parametrize("name", SOUND)
def test_sound_data(name):
    found = list(runs(300, SOUND[name]))
    fits, clean = [run.fit for run in found], np.mean([is_clean(run) for run in found])
    dimension = np.mean([bool(second_dimension(fit)) for fit in fits])
    pair = np.mean([any(p.dependent for p in residual_pairs(fit)[1]) for fit in fits])
    dif = np.mean([any(fault.kind == "dif" for fault in fit.faults) for fit in fits])
    print(f"\n{name}: clean {clean:.1%}, dimension {dimension:.1%}, pair {pair:.1%}, DIF {dif:.1%}")
    assert clean >= 0.9
    assert max(dimension, pair, dif) <= 0.04
    assert_five_percent("dimension", [fit.dimensionality.test.p for fit in fits])
    for term in ("uniform", "non_uniform"):
        p = [fit.current.groups[0].conditional[f"{term}_p"] for fit in fits]
        assert_five_percent(f"{term} DIF", np.concatenate(p))


@pytest.mark.parametrize(
    ("design", "found", "least"),
    [
        ({"second": 5, "correlation": 0.3, "persons": 150}, second_dimension, 0.95),
        ({"second": 5, "correlation": 0.7}, second_dimension, 0.95),
        ({"second": 5, "correlation": 0.8}, second_dimension, 0.8),
        ({"second": 5, "correlation": 0.5, "steps": (0,)}, second_dimension, 0.8),
        ({"second": 10, "correlation": 0.5, "items": 20, "missing": 0.6}, second_dimension, 0.9),
        ({"copied": 0.4}, has_pair, 0.95),
        ({"copied": 0.7, "items": 20, "missing": 0.6}, has_pair, 0.6),
        ({"dif": 0.5}, has_dif, 0.4),
        ({"dif": 0.8, "impact": 1}, has_dif, 0.9),
        ({"slope": 0.5}, has_dif, 0.65),
    ],
)
def test_faults_are_found(design, found, least):
    rate = np.mean([bool(found(run.fit)) for run in runs(100, design, andersen=False)])
    print(f"\n{design}: {rate:.0%}")
    assert rate >= least


@pytest.mark.parametrize("persons", [150, 400])
@pytest.mark.parametrize(
    ("correlation", "expected"), [(0, []), (-0.3, []), (-1, ["q2", "q4", "q6", "q8"])]
)
def test_reversal(persons, correlation, expected):
    design = {"persons": persons, "second": 4, "correlation": correlation}
    found = runs(100, design, andersen=False)
    right = np.mean([[i.name for i in run.fit.items if i.reversed] == expected for run in found])
    print(f"\n{design}: {right:.0%} right")
    assert right >= 0.95
