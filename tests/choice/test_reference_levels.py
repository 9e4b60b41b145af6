"""Which level is the reference by default, and that a mixed logit does not depend on it."""

from functools import cache

import numpy as np
import pytest

from preflab import catalog
from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset
from tests.choice.varying_studies import ROLES, answers, normal_weights
from tests.support import column, run_analysis


@cache
def only_route_c_varies():
    return answers(normal_weights([0, 0, 0, 1.5], 3, 120), 3, opt_out_n=np.full(120, -1.0))


@pytest.mark.parametrize("space", ["preference", pytest.param("wtp", marks=pytest.mark.slow)])
def test_a_mixed_logit_beside_an_opt_out_is_the_same_from_any_reference(space):
    settings = ROLES | {"random": {"route": "normal"}, "space": space}
    results = [
        run_analysis("mixed-logit", only_route_c_varies(), **settings, **coding).result()
        for coding in ({}, {"reference": {"route": "C"}}, {"coding": "effects"})
    ]
    fits = [column(result, "fit", "log_likelihood")[0] for result in results]
    assert np.ptp(fits) < 0.3
    c_against_a, a_against_c = (
        column(results[0], "variation", "sd")[1],
        column(results[1], "variation", "sd")[0],
    )
    assert a_against_c == pytest.approx(c_against_a, rel=0.03)
    truth = 1.5 if space == "preference" else 1.5 / 0.03
    assert abs(c_against_a - truth) < 3 * column(results[0], "variation", "sd_se")[1] < truth / 1.5
    assert "between the constant for Opt-out and each weight of route" in results[0].methods


def test_a_fixed_opt_out_is_said_to_tie_the_fit_to_the_reference():
    random = {"route": "normal", "opt_out": "fixed"}
    result = run_analysis("mixed-logit", only_route_c_varies(), **ROLES, random=random).result()
    assert any("depends on the reference level of route" in note.text for note in result.notes)


@pytest.mark.parametrize("words", [("No", "Moderate", "Severe"), ("Low", "Medium", "High")])
def test_ordered_words_keep_their_order(words):
    data = answers(normal_weights(0, 1, 40), 1)
    data = data.with_column(Column.of("route", np.array(words)[data.categories("route")[0]]))
    run = run_analysis("conditional-logit", data, **ROLES)
    assert column(run.result(), "weights", "level")[-3:] == [f"{words[0]} (reference)", *words[1:]]
    assert f"reference: {words[0]}" in run.result().methods


@pytest.mark.parametrize("level", ["0 absent", "Z"])  # first, and last
def test_a_level_that_fills_whole_tasks_counts_as_not_shown(level):
    data = answers(normal_weights(0, 1, 40), 1)
    route, absent = np.array(list("ABC"))[data.categories("route")[0]], data.numbers("task") < 3
    named, empty = (
        run_analysis(
            "conditional-logit",
            data.with_column(Column.of("route", np.where(absent, text, route))),
            **ROLES,
        ).result()
        for text in (level, "")
    )
    expected = column(empty, "estimates", "estimate")
    assert column(named, "estimates", "estimate") == pytest.approx(expected)
    assert any(f"'{level}' only ever fills whole tasks" in note.text for note in named.notes)


def beside_an_opt_out(people=120):
    """Two named options with an injection or not, about which people differ widely."""
    random, shape = np.random.default_rng(5), (people, 10, 3)
    person, task, option = np.indices(shape)
    injected, cost = random.integers(2, size=shape), random.integers(3, size=shape)
    own_n11 = random.normal(0, 1.5, (2, people, 1, 1))
    utility = np.where(option < 2, own_n11[0] * injected + own_n11[1] * option - 0.5 * cost, -1)
    picked = (utility + random.gumbel(size=shape)).argmax(axis=2)[..., None] == option
    shown = {"injected": injected, "oral": 1 - injected, "cost": cost}
    columns = {name: np.where(option < 2, cells, np.nan) for name, cells in shown.items()}
    columns |= {"id": person, "task": task, "chosen": picked}
    columns |= {"option": np.array(["clinic", "home", "neither"])[option]}
    return Dataset.of({name: cells.ravel() for name, cells in columns.items()})


def mixed_log_likelihood(**settings):
    roles = {"respondent": "id", "task": "task", "chosen": "chosen"}
    result = run_analysis("mixed-logit", beside_an_opt_out(), **roles, **settings).result()
    return column(result, "fit", "log_likelihood")[0]


def test_a_column_of_0_and_1_gives_the_same_mixed_logit_either_way_round():
    fits = [
        mixed_log_likelihood(numeric=["cost", name], random={name: "normal"}, pairs_as_levels=True)
        for name in ("injected", "oral")
    ]
    fits.append(
        mixed_log_likelihood(numeric=["cost"], categorical=["oral"], random={"oral": "normal"})
    )
    assert np.ptp(fits) < 0.1


@pytest.mark.parametrize(
    "key", ["mixed-logit", "latent-class-logit", "random-effects-logit", "subgroup-logit"]
)
def test_the_window_counts_0_and_1_as_levels(key):
    assert catalog.analysis(key).guess(Inputs(data=beside_an_opt_out())).pairs_as_levels


def test_a_recipe_that_takes_0_and_1_for_an_amount_is_told_what_follows():
    settings = {"respondent": "id", "task": "task", "chosen": "chosen", "numeric": ["oral"]}
    notes = run_analysis("mixed-logit", beside_an_opt_out(), **settings).result().notes
    assert any("depends on which value is 0 in oral" in note.text for note in notes)


def test_random_constants_give_the_same_mixed_logit_from_either_alternative():
    settings = {"numeric": ["cost"], "alternative": "option", "constants": True}
    settings |= {"random_constants": True}
    fits = [mixed_log_likelihood(**settings, reference={"option": o}) for o in ("clinic", "home")]
    assert np.ptp(fits) < 0.1


def test_the_mixed_logit_beside_a_class_search_is_the_same_from_any_reference():
    settings = ROLES | {"classes": [1, 2], "starts": 3}
    fits = [
        run_analysis("latent-class-logit", only_route_c_varies(), **settings, **coding).fit.mixed
        for coding in ({}, {"reference": {"route": "C"}})
    ]
    assert fits[0].log_likelihood == pytest.approx(fits[1].log_likelihood, abs=1.5)


def test_log_normal_levels_are_said_to_share_a_side_of_the_reference():
    random = {"route": "lognormal"}
    result = run_analysis("mixed-logit", only_route_c_varies(), **ROLES, random=random).result()
    assert any("same side of the reference level" in note.text for note in result.notes)


def test_no_correlation_is_given_for_a_weight_that_may_not_vary():
    data = answers(normal_weights(0, 4, 120), 4, opt_out_n=np.full(120, -1.0))
    result = run_analysis("mixed-logit", data, **ROLES).result()
    flat = {row["weight"] for row in result.table("variation").records() if not row["sd_low"]}
    rows = result.table("correlations").records()
    assert flat
    assert [r["correlation"] is None for r in rows] == [
        bool({r["first"], r["second"]} & flat) for r in rows
    ]
