"""The conditional logit and what is derived from it, subgroups, and yes/no tasks."""

import numpy as np
import pytest
from scipy import special

from preflab.core.dataset import Dataset
from preflab.study.nesting import likelihood_ratio
from tests.calibration.choice_rates import Tally, holds, is_small, rows, uptake_holds
from tests.calibration.rates import Simulation
from tests.choice.test_subgroup_tasks import compared, mostly_own_block, one_population
from tests.support import run_analysis, viewed

pytestmark = pytest.mark.slow

IDS = {"respondent": "id", "task": "task", "chosen": "chosen"}
ROLES = IDS | {"numeric": ["cost"], "categorical": ["risk", "route", "place"]}
COST, RISK, ROUTE = -0.03, np.array([0, -0.9, -1.8]), np.array([0, 0.5, 1.2])
STUDIES = 400


def survey(people, seed, spread=0.0, weighted=False, first_group=0.5):
    """Ten pairs. Place has no effect on average; `spread` makes every level's weight vary."""
    random, shape = np.random.default_rng([seed, people]), (people, 10, 2)
    cost, risk, route = random.integers(3, size=(3, *shape))
    place, (person, task, option) = random.integers(4, size=shape), np.indices(shape)
    utility = COST * 30 * cost + RISK[risk] + ROUTE[route] + random.gumbel(size=shape)
    for level in (cost, risk, route, place):
        utility += spread * random.normal(size=(people, 4))[person, level]
    columns = {
        "id": person,
        "task": task,
        "chosen": utility.argmax(axis=2)[..., None] == option,
        "cost": 30.0 * cost,
        "risk": np.array(["0%", "5%", "20%"])[risk],
        "route": np.array(list("ABC"))[route],
        "place": np.array(list("PQRS"))[place],
        "weight": random.lognormal(0, 0.7 * weighted, people)[person],
        "group": np.where(person < first_group * people, "one", "other"),
    }
    return Dataset.of({name: values.ravel() for name, values in columns.items()})


@pytest.mark.parametrize(("people", "weighted"), [(20, 0), (40, 0), (300, 0), (100, 1)])
def test_conditional_logit(people, weighted):
    tally, settings = Tally(), ROLES | ({"weights": "weight"} if weighted else {})
    first = {"cost": 30.0, "risk": "0%", "route": "C", "place": "P"}
    second = first | {"cost": 15.0, "route": "A"}
    for seed in range(STUDIES):
        run = run_analysis("conditional-logit", survey(people, seed, 0, weighted), **settings)
        result, covered = run.result(), tally.covered
        terms = ["cost", "risk_5%", "risk_20%", "route_B", "route_C"]
        found = [rows(result, "estimates", term=[term])[0] for term in terms]
        covered["Weights"].append(holds(found, [COST, *RISK[1:], *ROUTE[1:]]))
        tally.rejected["Wald test of four levels"].append(
            is_small(rows(result, "tests")[3]["zero_p"])
        )
        tally.clean.append(result.verdict.level == "good")
        if people == 20:
            continue
        ranges = np.array([1.8, 1.8, 1.2, 0])
        found = holds(rows(result, "importance"), ranges / ranges.sum())
        covered["Importance beside a useless attribute"].append(found[:3])
        tally.at_boundary["Importance of zero"].append(found[3])
        found = holds(rows(result, "normalised_weights"), ranges / ranges.sum(), "simulated_")
        covered["Normalised weights beside a useless attribute, simulated"].append(found[:3])
        pay = rows(result, "trade_offs", term=["route_B", "route_C"])
        accept = rows(viewed(run, yardstick="risk"), "trade_offs", term=["route_B", "route_C"])
        for prefix, how in (("", "delta method"), ("simulated_", "simulated")):
            covered[f"Willingness to pay, {how}"].append(holds(pay, ROUTE[1:] / -COST, prefix))
        truth = np.interp(ROUTE[1:], -RISK, [0, 5, 20])
        for prefix, how in (("", "Fieller"), ("simulated_", "simulated")):
            found = holds(accept, truth, prefix, open_ended=True)
            covered[f"Acceptable piecewise risk, {how}"].append(found)
        covered["Uptake"].append(uptake_holds(run, first, second, special.expit(1.2 + 15 * COST)))
    data = f"{people} people{', with sampling weights' if weighted else ''}"
    tally.judge(Simulation("Conditional logit", data))


@pytest.mark.parametrize("people", [40, 300])
def test_conditional_logit_where_people_differ(people):
    """The truth is what the model tends to, from one very large survey."""
    limit = run_analysis("conditional-logit", survey(60_000, 0, 0.7), **ROLES).result()
    truth, tally = [row["estimate"] for row in rows(limit, "estimates")], Tally()
    for seed in range(STUDIES):
        result = run_analysis("conditional-logit", survey(people, seed, 0.7), **ROLES).result()
        tally.covered["Weights"].append(holds(rows(result, "estimates"), truth))
        tally.rejected["Wald test of four levels"].append(
            is_small(rows(result, "tests")[3]["zero_p"])
        )
    tally.judge(Simulation("Conditional logit", f"{people} people who differ"))


@pytest.mark.parametrize(("people", "spread"), [(40, 0), (300, 0), (40, 0.7), (300, 0.7)])
def test_comparison_of_nested_logits(people, spread):
    rejected = []
    for seed in range(STUDIES):
        data = survey(people, seed, spread)
        runs = (
            run_analysis("conditional-logit", data, **ROLES | {"categorical": names})
            for names in (["risk", "route"], ROLES["categorical"])
        )
        fits = [rows(run.result(), "fit")[0] for run in runs]
        rejected.append(is_small(likelihood_ratio(*fits)[2]))
    data = f"{people} people{' who differ' if spread else ''}"
    Simulation("Comparison of conditional logits", data).rejects("Likelihood ratio", rejected)


@pytest.mark.parametrize(
    ("people", "first", "spread"), [(40, 20, 0), (300, 150, 0), (40, 20, 0.7), (300, 20, 0.7)]
)
def test_subgroups(people, first, spread):
    tally = Tally()
    for seed in range(STUDIES):
        data = survey(people, seed, spread, first_group=first / people)
        result = run_analysis("subgroup-logit", data, **ROLES, subgroup="group").result()
        for test in rows(result, "subgroup_tests"):
            tally.rejected[test["test"]].append(is_small(test["adjusted_p"]))
        equal = [is_small(row["equal_p"]) for row in rows(result, "tests")]
        tally.rejected["Equal across groups"].append(equal)
        tally.clean.append(result.verdict.level == "good")
    data = f"{first} and {people - first} people{' who differ' if spread else ''}"
    tally.judge(Simulation("Subgroup comparison", data))


@pytest.mark.parametrize("crossing", [0.15, 0.3, 0.4])
def test_subgroups_with_unevenly_dealt_blocks(crossing):
    """Two kinds of people, in both groups alike, and each group has more of one block."""
    rejected = []
    for seed in range(STUDIES):
        result = compared(mostly_own_block(seed, crossing), one_population(seed), seed)
        if np.isfinite(p := np.array(rows(result, "subgroup_tests")[0]["adjusted_p"], dtype=float)):
            rejected.append(p < 0.05)
    data = f"300 people who differ, {1 - crossing:.0%} in their own group's block"
    Simulation("Subgroup comparison", data).rejects("Any difference", rejected)


@pytest.mark.parametrize("people", [40, 300])
def test_yes_no_tasks(people):
    tally, (person, task) = Tally(), np.indices((people, 8)).reshape(2, -1)
    for seed in range(STUDIES):
        random = np.random.default_rng([seed, people])
        cost, route, place = random.integers(3, size=(3, len(person)))
        utility = 0.4 + COST * 30 * cost + ROUTE[route] + random.logistic(size=len(person))
        columns = {"id": person, "task": task, "chosen": utility > 0, "cost": 30.0 * cost}
        columns |= {"route": np.array(list("ABC"))[route], "place": np.array(list("PQR"))[place]}
        roles = ROLES | {"categorical": ["route", "place"], "yes_no": True}
        result = run_analysis("conditional-logit", Dataset.of(columns), **roles).result()
        truth = [COST, *ROUTE[1:], 0, 0, -0.4]
        tally.covered["Weights"].append(holds(rows(result, "estimates"), truth))
        place_test = rows(result, "tests", attribute=["place"])[0]
        tally.rejected["Wald test of three levels"].append(is_small(place_test["zero_p"]))
        tally.clean.append(result.verdict.level == "good")
    tally.judge(Simulation("Conditional logit of yes/no tasks", f"{people} people"))
