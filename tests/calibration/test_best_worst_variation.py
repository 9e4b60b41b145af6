"""Best-worst scaling where people differ in scale or in their weights."""

import numpy as np
import pytest
from scipy import special

from tests.bestworst.surveys import (
    LEVELS,
    OBJECTS,
    PROFILE,
    best_worst,
    case_three,
    case_two,
    objects,
    scaled,
)
from tests.calibration.choice_rates import Tally, holds, rows
from tests.calibration.rates import Simulation
from tests.calibration.test_best_worst import count_scale_and_verdict

pytestmark = pytest.mark.slow

BAYES = {"estimation": "hierarchical-bayes", "iterations": 3000}
SAMPLED = "hierarchical Bayes, 3,000 iterations"
IMPACTS = LEVELS.mean(axis=1) - LEVELS.mean()


def shares_of(result):
    return sorted(rows(result, "preference_shares"), key=lambda row: row["item"])


def has_every_level(frame):
    return frame.groupby(["attribute", "item"]).ngroups == LEVELS.size


def count_items(tally, result, weights, spread):
    """Each item's weight is independently normal, so a difference's SD is root 2 times as wide."""
    size = len(weights) - 1
    people = weights + spread * np.random.default_rng(0).normal(size=(200_000, size + 1))
    found = rows(result, "estimates")
    tally.covered["Mean weights"].append(holds(found[:size], weights[1:]))
    sds = [row for row in found if row["term"].startswith("sd.")]
    tally.covered["Standard deviations"].append(holds(sds, spread * np.sqrt(2)))
    truth = special.softmax(people, axis=1).mean(axis=0)
    tally.covered["Shares of preference"].append(holds(shares_of(result), truth))


def test_best_worst_scale_classes_of_objects():
    tally = Tally()
    truth = [0.6, 0.4] @ special.softmax(np.outer([2.5, 0.75], OBJECTS), axis=1)
    for seed in range(100):
        frame = objects(200, seed, weights=scaled(200, seed)[:, None] * OBJECTS)
        result = best_worst(frame, scale_classes=2, starts=10).result()
        weights = 2.5 * np.array(OBJECTS[1:])
        tally.covered["Weights"].append(holds(rows(result, "estimates")[:5], weights))
        tally.covered["Scale factor"].append(holds(rows(result, "scales")[1:], 0.3, "scale_"))
        tally.covered["Shares of preference"].append(holds(shares_of(result), truth))
        count_scale_and_verdict(tally, result, 1)
    tally.judge(Simulation("Best-worst, case 1, 2 scale classes, 10 starts", "200 people"))


def test_best_worst_scale_classes_of_levels():
    tally = Tally()
    for seed in range(100):
        if has_every_level(frame := case_two(200, "sequential", seed, 0.5, scaled(200, seed))):
            result = best_worst(frame, attribute="attribute", scale_classes=2, starts=10).result()
            tally.covered["Impacts"].append(holds(rows(result, "impact"), 2.5 * IMPACTS))
            tally.covered["Scale factor"].append(holds(rows(result, "scales")[1:], 0.3, "scale_"))
            count_scale_and_verdict(tally, result, 0.5)
    name = "Best-worst, case 2, 2 scale classes, 10 starts"
    tally.judge(Simulation(name, "200 people, noisier worst picks"))


def test_best_worst_random_weights():
    tally, weights = Tally(), np.array([0, 0.5, -0.5, 1])
    for seed in range(50):
        frame = objects(120, seed, spread=0.8, weights=weights)
        result = best_worst(frame, random={"item": "normal"}).result()
        count_items(tally, result, weights, 0.8)
        count_scale_and_verdict(tally, result, 1)
    tally.judge(Simulation("Best-worst, case 1, random weights", "120 people, 4 items"))


def test_best_worst_bayes_of_objects():
    tally = Tally()
    for seed in range(25):
        result = best_worst(objects(100, seed, spread=1), estimation="hierarchical-bayes").result()
        count_items(tally, result, np.array(OBJECTS), 1)
        count_scale_and_verdict(tally, result, 1)
    tally.judge(Simulation("Best-worst, case 1, hierarchical Bayes", "100 people"))


def test_best_worst_bayes_of_levels():
    tally = Tally()
    for seed in range(60):
        if has_every_level(frame := case_two(80, "sequential", seed, 0.5, spread=0.7)):
            result = best_worst(frame, attribute="attribute", **BAYES).result()
            tally.covered["Impacts"].append(holds(rows(result, "impact"), IMPACTS))
            values = (LEVELS - LEVELS.mean(axis=1, keepdims=True)).ravel()
            tally.covered["Level values"].append(holds(rows(result, "level_values"), values))
            tally.covered["Scale of worst picks"].append(holds(rows(result, "worst_scale"), 0.5))
    tally.judge(Simulation(f"Best-worst, case 2, {SAMPLED}", "80 people, noisier worst picks"))


def test_best_worst_bayes_of_profiles():
    tally = Tally()
    for seed in range(100):
        cost = np.random.default_rng([seed, 5]).normal(PROFILE[0], 0.02, (100, 1, 1))
        frame = case_three(100, "sequential", seed, cost_weight=cost)
        result = best_worst(frame, numeric=["cost"], categorical=["route"], **BAYES).result()
        tally.covered["Mean weights"].append(holds(rows(result, "estimates")[:3], PROFILE))
    tally.judge(Simulation(f"Best-worst, case 3, {SAMPLED}", "100 people"))
