"""Opt-outs and constants that nobody marked, as people really code them."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from preflab.simulator.scenario import first_simulation
from tests.choice.longhand import IDS, dataset
from tests.support import column, run_analysis, warnings_of

AMOUNTS = ["price", "wait", "home"]


def pairs_with_opt_out():
    random, size = np.random.default_rng(1), 60 * 8 * 3
    row = np.arange(size)
    real = row % 3 < 2
    frame = pd.DataFrame(
        {
            "person": row // 24,
            "task": row // 3 % 8,
            "option": row % 3,
            "price": real * random.choice([10, 25, 60], size),
            "wait": real * random.choice([2, 6, 12], size),
            "home": real * ((row % 3 + random.integers(2, size=size // 3).repeat(3)) % 2),
            "route": np.where(real, random.choice(["drip", "patch", "pill"], size), "none"),
            "out": 1 - real,
            "noise": random.gumbel(size=size),
        }
    )
    return frame.astype({"route": object})


def answered(frame):
    utility = frame.eval("noise - 0.03 * price - 0.06 * wait + 0.8 * home - 1.2 * out")
    best = utility.groupby([frame.person, frame.task]).transform("max")
    return frame.assign(chosen=1 * (utility == best))


FRAME = answered(pairs_with_opt_out())
PAIRS = answered(FRAME[FRAME.out == 0])


def fitted(frame, *more, **settings):
    settings = {"numeric": [*AMOUNTS, *more], "categorical": ["route"]} | settings
    return run_analysis("conditional-logit", dataset(frame), **IDS, **settings)


def conclusions(run):
    result = run.result()
    shares = {r["attribute"]: r["importance"] for r in result.table("importance").records()}
    return shares | {"fit": column(result, "fit", "log_likelihood")[0]}


def shuffled(frame):
    return frame.sample(frac=1, random_state=1)


@pytest.mark.parametrize("names", [("ascA", "ASC_2"), ("treated",), ("treated", "ascA")])
def test_constants_stay_out_of_importance_in_any_row_order(names):
    frame = FRAME.assign(
        ascA=1 * (FRAME.option == 0), ASC_2=1 * (FRAME.option == 1), treated=1 - FRAME.out
    )
    found = conclusions(fitted(shuffled(frame), *names))
    assert found == approx(conclusions(fitted(frame, *names)))
    assert found.keys() == {*AMOUNTS, "route", "fit"}


def test_sorting_by_an_attribute_does_not_make_it_a_constant():
    assert conclusions(fitted(PAIRS.sort_values("home"))) == approx(conclusions(fitted(PAIRS)))


@pytest.mark.parametrize(
    ("frame", "categorical"),
    [
        (FRAME.replace({"route": {"none": "No vaccine"}}), ["route"]),
        (answered(FRAME[(FRAME.out == 0) | (FRAME.task > 2)]), ["route"]),
        (answered(FRAME[(FRAME.out == 0) | (FRAME.task > 2)]), []),
        (FRAME.assign(**{name: FRAME[name] * (FRAME.index > 0) for name in AMOUNTS}), []),
    ],
)
def test_an_unmarked_opt_out_gives_the_same_as_a_marked_one(frame, categorical):
    marked = conclusions(fitted(frame, categorical=categorical, opt_out="out"))
    assert conclusions(fitted(frame, categorical=categorical)) == approx(marked)


def test_an_opt_out_that_cannot_be_told_from_a_real_option_is_reported():
    frame = FRAME.assign(**{name: FRAME[name] * (FRAME.index > 0) for name in AMOUNTS})
    assert "Opt-out rows" in warnings_of(fitted(shuffled(frame), categorical=[]).result())


def test_differences_from_the_first_option_get_no_constant():
    first = PAIRS.groupby(["person", "task"])[AMOUNTS].transform("first")
    differences = PAIRS.assign(**(PAIRS[AMOUNTS] - first))
    own, usual = (fitted(frame, categorical=[]).result() for frame in (differences, PAIRS))
    assert column(own, "estimates", "estimate") == approx(column(usual, "estimates", "estimate"))


def test_no_treatment_with_a_baseline_and_a_blank_level():
    frame = FRAME.assign(wait=FRAME.wait + 24 * FRAME.out).replace({"route": {"none": ""}})
    assert conclusions(fitted(shuffled(frame), "out")) == approx(conclusions(fitted(frame, "out")))
    assert "has no constant" in warnings_of(fitted(frame).result())
    assert "has no constant" not in warnings_of(fitted(frame, "out").result())


def test_every_simulated_treatment_has_the_constant_that_every_treatment_had():
    frame = FRAME.assign(asc=1 - FRAME.out, left=1 * (FRAME.option == 0))
    scenario = first_simulation(fitted(frame, "asc", "left").fit.sample.coding).scenario
    assert [one.settings["asc"] for one in scenario.treatments] == ["Yes", "Yes"]
