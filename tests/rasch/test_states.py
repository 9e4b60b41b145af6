"""Health states: the clusters' descriptions, their stability and the cards."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from preflab.core.problem import InputError
from preflab.core.result import View
from preflab.numerics.contingency import adjusted_rand
from preflab.rasch.states.analysis import from_rasch
from preflab.rasch.states.cards import Deck
from preflab.rasch.states.wording import sentence
from preflab.valuation.design.instrument import clustered_system
from tests.rasch.cases import FOUR, analyse, reference, sound_answers
from tests.support import column, run_analysis, viewed, warnings_of

PROFILES = np.array([[0, 0, 0, 0], [2, 0, 1, 0], [1, 3, 2, 1], [3, 3, 3, 3]])


def planted():
    random = np.random.default_rng(0)
    kind = np.arange(400) % 4
    x = np.clip(PROFILES[kind] + random.choice([-1, 0, 1], (400, 4), p=[0.05, 0.9, 0.05]), 0, 3)
    return {f"q{i + 1}": x[:, i] for i in range(4)} | {
        "pain": np.array(["aching", "aching", "burning", "stabbing"])[kind],
        "age": np.where(np.arange(400) < 9, np.nan, random.normal(50 + kind, 8)),
        "sex": random.choice(["F", "M"], 400),
    }


def states(columns, **settings):
    return analyse(columns, "health-states", **({"resamples": 0, "clusters": [4]} | settings))


def test_planted_states_return_without_full_health():
    run = states(planted(), added=["pain"], clusters=[3, 4, 5], resamples=20)
    deck, result = Deck(run.fit, View(choices={"clusters": "4"})), viewed(run, clusters="4")
    assert [card.scores[:4] for card in deck.states] == [tuple(row) for row in PROFILES[1:]]
    assert column(result, "shares", "included") == [False, True, True, True]
    assert column(result, "cards", "description")[4::5] == [
        f"Pain: {word}." for word in ("aching", "burning", "stabbing")
    ]
    assert min(column(result, "shares", "jaccard")) > 0.95
    assert min(column(result, "shares", "recurrence")) == 1
    assert column(result, "sample", "respondents")[-1] == sum(card.people for card in deck.states)


def test_clusters_in_noise_are_called_unstable():
    noise = np.random.default_rng(0).integers(4, size=(6, 150))
    result = states({f"q{i}": x for i, x in enumerate(noise)}, resamples=20).result()
    assert "Unstable" in warnings_of(result)


def test_comparisons_match_scipy():
    columns = planted()
    result = states(columns, compare=["age", "sex"], added=["pain"]).result()
    frame = pd.DataFrame(columns).assign(state=column(result, "persons", "class"))
    frame = frame[frame.state != "Full health"]
    ages = [own.dropna() for _, own in frame.groupby("state").age]
    tests = stats.f_oneway(*ages), stats.chi2_contingency(pd.crosstab(frame.state, frame.sex))
    assert column(result, "comparison", "statistic") == approx([test.statistic for test in tests])
    assert column(result, "comparison", "p") == approx([test.pvalue for test in tests])
    assert column(result, "characteristics", "sd")[:3] == approx([own.std() for own in ages])
    assert column(result, "added", "n_4") == list(pd.crosstab(frame.pain, frame.state)["State 3"])


def test_adjusted_rand_by_counting_pairs():
    first, second = np.random.default_rng(0).integers(3, size=(2, 40))
    a, b = ((own[:, None] == own)[np.triu_indices(40, 1)] for own in (first, second))
    chance = a.sum() * b.mean()
    expected = ((a & b).sum() - chance) / ((a.sum() + b.sum()) / 2 - chance)
    assert adjusted_rand(pd.crosstab(first, second).to_numpy()) == approx(expected)


def test_direction_and_row_order_change_no_state():
    columns = {name: x for name, x in planted().items() if name.startswith("q")}
    expected = states(columns, resamples=5).result().table("shares").records()
    turned = {name: 3 - x[::-1] for name, x in columns.items()}
    result = states(turned, best_level="highest", resamples=5).result()
    assert result.table("shares").records() == expected
    assert column(result, "cards", "description")[0] == "Q1: level 1."


def test_the_rasch_scale_keeps_people_with_missing_answers():
    data, _ = reference("nhanes_arthritis")
    raw, scaled = (
        run_analysis("health-states", data, items=FOUR, scale=scale, resamples=0)
        for scale in ("levels", "rasch")
    )
    assert "738 people of 2,189" in warnings_of(raw.result())
    assert column(raw.result(), "shares", "included") == [False, True, True, True]
    assert scaled.fit.used_n.sum() > 2100
    wle = run_analysis("rasch", data, items=FOUR).fit.current.persons.wle[scaled.fit.used_n]
    partition = scaled.fit.solutions[1].partition
    parts = [wle[partition.cluster_n == k] for k in range(4)]
    assert all(parts[k].max() < parts[k + 1].min() for k in range(3))
    assert partition.within_ss == approx(sum(len(own) * own.var() for own in parts))


def test_the_users_choices_reach_the_tables_and_the_design():
    merge = {"action": "merge", "item": "q4", "levels": [2, 3]}
    choices = {
        "wording: q1": "Climbing stairs",
        "levels: q1": "no difficulty; some difficulty; much difficulty; unable",
        "sentence 3: q2": "You stay in bed.",
        "cluster 2 of 4 name": "Mild",
        "cluster 2 of 4 level: q1": "1",
        "cluster 2 of 4 reason": "Too severe beside the rest",
        "cluster 3 of 4 use": "no",
    }
    run = states(planted(), steps=[merge])
    result = viewed(run, **choices)
    cards = result.table("cards").records()
    assert (cards[0]["state"], cards[0]["changed"]) == ("Mild", True)
    assert cards[0]["description"] == "You have some difficulty climbing stairs."
    assert [row["description"] for row in cards[5::2]] == ["You stay in bed.", "Q4: level 2 or 3."]
    assert column(result, "shares", "reason")[1] == "Too severe beside the rest"
    first = clustered_system(Deck(run.fit, View(choices=choices)), "")[0].dimensions[0]
    assert (first.name, first.levels[-1]) == (
        "Climbing stairs",
        "You cannot manage climbing stairs.",
    )


@pytest.mark.parametrize(
    ("wording", "levels", "expected"),
    [
        (
            "Are you able to climb five steps?",
            ["Without any difficulty"],
            "You can climb five steps with no difficulty.",
        ),
        ("Are you able to dress?", ["Unable to do"], "You are unable to dress."),
        (
            "Dressing",
            ["Much difficulty", "Unable"],
            "You have much difficulty dressing, or cannot manage it.",
        ),
        ("Self-care", ["Some problems"], "You have some problems with self-care."),
        (
            "Climb up five steps",
            ["Some difficulty"],
            "You can climb up five steps with some difficulty.",
        ),
        ("Walk outdoors", ["Unable"], "You are unable to walk outdoors."),
        (
            "Shop",
            ["Much difficulty", "Unable"],
            "You can shop with much difficulty, or not at all.",
        ),
        ("Ability to knit", ["Unable"], "You are unable to knit."),
        ("Walk outdoors", ["Mild"], "Walk outdoors: mild."),
        ("Use of the toilet", ["Some problems"], "You have some problems with use of the toilet."),
        ("Sleep quality", ["Some problems"], "You have some problems with sleep quality."),
        ("Pain", ["None"], "You have no pain."),
        ("Mobility", ["I am unable to wash myself"], "You are unable to wash yourself."),
        ("Feeling low", ["Often"], "Feeling low: often."),
    ],
)
def test_draft_sentences(wording, levels, expected):
    assert sentence(wording, levels) == expected


def test_more_clusters_than_people_or_patterns():
    with pytest.raises(InputError, match="too few for 4 clusters"):
        states(sound_answers(3))
    with pytest.raises(InputError, match="cannot be formed"):
        states({"q1": [0] * 35 + [1] * 5, "q2": [0] * 35 + [1] * 5})


def test_a_merge_with_an_unused_level_survives_the_hand_over():
    columns = {name: np.minimum(x, 2) for name, x in sound_answers(600).items()}
    columns["q1"] = np.where(np.arange(600) < 4, 2, np.minimum(columns["q1"], 1))
    columns["q6"] = sound_answers(600)["q6"]  # the only item with a level 3
    steps = [
        {"action": "merge", "item": "q1", "levels": [1, 2, 3]},
        {"action": "override", "item": "q1"},
        {"action": "trim", "item": "q6"},
    ]
    run = analyse(columns, steps=steps, keep=5)
    result = states(columns, **from_rasch(run.fit, run.spec).model_dump()).result()
    assert column(result, "frequencies", "level")[:3] == ["0", "1 or 2", "0"]
    assert "skipped" not in warnings_of(result)


@pytest.mark.parametrize(("share", "levels"), [(0.26, ["warning"]), (0.4, ["info"]), (0.5, [])])
def test_levels_that_seldom_recur_are_named(share, levels):
    run = states(sound_answers(), resamples=5)
    (solution,) = run.fit.solutions
    stability = solution.stability.replace(recurrence_k=np.array([1, 1, 1, share]))
    fit = run.fit.replace(solutions=(solution.replace(stability=stability),))
    notes = [note for note in run.replace(fit=fit).result().notes if "recur" in note.text]
    assert [note.level for note in notes] == levels
    assert all(f"({share:.0%})" in note.text for note in notes)
