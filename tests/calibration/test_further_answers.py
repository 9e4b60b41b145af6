"""Rankings, dual response, and a duration model's ratios."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from preflab.core.result import View
from preflab.simulator.scenario import Scenario, Treatment
from preflab.simulator.uptake import UptakeSimulator
from tests.calibration.choice_rates import Tally, holds, is_small, rows
from tests.calibration.rates import Simulation
from tests.choice.answer_studies import DUAL, NONE, RANKED, WEIGHTS, dual_responses, rankings
from tests.choice.longhand import IDS, dataset
from tests.support import run_analysis

pytestmark = pytest.mark.slow

STUDIES = 300


@pytest.mark.parametrize("people", [40, 200])
def test_rankings(people):
    tally = Tally()
    for seed in range(STUDIES):
        data = dataset(rankings(people=people, seed=seed))
        result = run_analysis("conditional-logit", data, **RANKED).result()
        tally.covered["Weights"].append(holds(rows(result, "estimates"), WEIGHTS))
        tally.rejected["Scale of later ranks"].append(is_small(rows(result, "rank_scale")[0]["p"]))
        tally.clean.append(result.verdict.level == "good")
    tally.judge(Simulation("Conditional logit", f"{people} people rank 4 options, 5 times"))


def test_noisier_later_ranks():
    tally, warned = Tally(), []
    for seed in range(STUDIES // 2):
        data = dataset(rankings(people=200, seed=seed, later_scale=0.5))
        result = run_analysis("conditional-logit", data, **RANKED).result()
        tally.covered["Scale of later ranks"].append(holds(rows(result, "rank_scale"), 0.5))
        warned.append(result.verdict.level != "good")
    simulation = Simulation("Conditional logit", "200 people, later ranks at half the scale")
    tally.judge(simulation)
    simulation.rate("Warning given", warned, 0.9, 1)


def test_dual_response():
    tally, offer = Tally(), Treatment(name="A", settings={"cost": 20, "wait": 6})
    uptake = softmax([WEIGHTS @ [20, 6], NONE])[0]
    for seed in range(STUDIES):
        data = dataset(dual_responses(people=100, seed=seed))
        run = run_analysis("conditional-logit", data, **DUAL)
        found = UptakeSimulator(run.fit, View()).uptake([Scenario(name="", treatments=(offer,))])
        result = run.result()
        tally.covered["Weights"].append(holds(rows(result, "estimates"), [*WEIGHTS, NONE]))
        tally.covered["Uptake"].append(found.low[0, 0, 0] < uptake < found.high[0, 0, 0])
        tally.clean.append(result.verdict.level == "good")
    tally.judge(Simulation("Conditional logit", "100 people, 5 dual responses"))


def test_dual_response_against_the_pick():
    tally, offer = Tally(), Treatment(name="A", settings={"cost": 20, "wait": 6})
    uptake = softmax([WEIGHTS @ [20, 6], NONE])[0]
    for seed in range(STUDIES):
        frame = dual_responses(people=100, seed=seed)
        picked = frame[frame.chosen == 1]
        noise = np.random.default_rng(seed).logistic(size=len(picked))
        frame["would_take"] = 1.0 * (picked[["cost", "wait"]] @ WEIGHTS + noise > NONE)
        run = run_analysis("conditional-logit", dataset(frame), **DUAL, none_against_pick=True)
        found = UptakeSimulator(run.fit, View()).uptake([Scenario(name="", treatments=(offer,))])
        tally.covered["Weights"].append(holds(rows(run.result(), "estimates"), [*WEIGHTS, NONE]))
        tally.covered["Uptake"].append(found.low[0, 0, 0] < uptake < found.high[0, 0, 0])
    tally.judge(Simulation("Conditional logit", "100 people, the opt-out against the pick"))


def test_rankings_with_a_random_weight():
    tally = Tally()
    for seed in range(60):
        data = dataset(rankings(people=100, seed=seed, sd=0.15))
        result = run_analysis("mixed-logit", data, **RANKED, random={"wait": "normal"}).result()
        tally.covered["Means and SD"].append(holds(rows(result, "estimates"), [*WEIGHTS, 0.15]))
        tally.clean.append(result.verdict.level == "good")
    tally.judge(Simulation("Mixed logit", "100 people rank 4 options, 5 times"))


def test_duration_ratios():
    tally, decrements, shape = Tally(), np.array([0, -0.1, -0.3]), (150, 10, 2)
    for seed in range(STUDIES):
        random, (person, task, option) = np.random.default_rng(seed), np.indices(shape)
        years, pain = random.choice([1.0, 4, 7, 10], shape), random.integers(3, size=shape)
        utility = 0.5 * years * (1 + decrements[pain]) + random.gumbel(size=shape)
        columns = {"person": person, "task": task, "years": years, "pain": np.array([*"abc"])[pain]}
        columns["chosen"] = 1 * (utility.argmax(axis=2)[..., None] == option)
        data = dataset(pd.DataFrame({name: values.ravel() for name, values in columns.items()}))
        settings = IDS | {"numeric": ["years"], "interactions": [["years", "pain"]]}
        result = run_analysis("conditional-logit", data, **settings).result()
        tally.covered["Ratios"].append(holds(rows(result, "duration_ratios"), decrements[1:]))
    tally.judge(Simulation("Conditional logit", "150 people, 10 pairs with durations"))
