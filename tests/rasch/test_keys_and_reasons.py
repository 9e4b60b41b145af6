"""What is printed about the steps must be true of the data as they now stand."""

import re

import numpy as np
import pytest

from preflab.rasch.example import draw_answers
from tests.rasch.cases import analyse, questionnaire, sound_answers
from tests.support import column, warnings_of

QUICK = {"simulations": 0, "andersen": False}


def scored_by_key(note, columns):
    """Each person's total, by a reader who has only the printed note."""

    def scores(pairs, answers):
        key = dict(re.findall(r"'(\d+)' scores (\d+)", pairs))
        return np.array([int(key[f"{answer:.0f}"]) for answer in answers])

    found = {}
    for names, pairs in re.findall(r"(?:For|Reversed for) (.+?): (.+?)\.", note):
        found |= {name: scores(pairs, columns[name]) for name in re.findall(r"q\d", names)}
    for names, pairs in re.findall(r"The subtest (.+?) counts once.*?: (.+?)\.", note):
        found[names] = scores(pairs, sum(found.pop(name) for name in names.split(" + ")))
    return sum(found.values()).tolist()


def test_people_scored_from_the_printed_keys_get_their_raw_scores():
    columns = {name: x + 1 for name, x in sound_answers(items=7).items()}
    columns |= {name: 5 - columns[name] for name in ("q2", "q3", "q6")}
    steps = [
        {"action": "merge", "item": "q2", "levels": [1, 2]},
        {"action": "override", "item": "q2"},
        {"action": "subtest", "item": "q6", "others": ["q7"]},
        {"action": "merge", "item": "q6 + q7", "levels": [0, 1]},
    ]
    run = analyse(columns, steps=steps, reverse=["q2", "q3", "q6"], keep=5, least_gap=0, **QUICK)
    result = run.result()
    for table, score in (("final_score_table", "final_score"), ("score_table", "score")):
        assert scored_by_key(result.table(table).note, columns) == column(result, "persons", score)
    assert "Reversed for q3: '1' scores 3" in result.table("final_score_table").note
    assert result.table("final_set_items").note.endswith("Scored in reverse: q2 and q3.")


def test_a_state_card_gives_a_reversed_answer_as_it_stands():
    columns = sound_answers(items=4)
    columns["q2"] = 3 - columns["q2"]
    result = analyse(columns, "health-states", reverse=["q2"], clusters=[3], resamples=0).result()
    cluster_n = np.array(column(result, "persons", "class"))
    cards = [row for row in result.table("cards").records() if row["dimension"] == "q2"]
    assert len(cards) > 1
    for card in cards:
        commonest = np.bincount(columns["q2"][cluster_n == card["state"]].astype(int)).argmax()
        assert card["description"].endswith(f"level {commonest}.")


def with_noise(seed, persons=500):
    """q1 to q8 are sound, with thresholds 0.8 apart. q9 measures nothing that they do."""
    random = np.random.default_rng(seed)
    thresholds = np.linspace(-0.6, 0.6, 9)[:, None] + np.array([-1.2, -0.4, 0.4, 1.2])
    x = draw_answers(thresholds, random.normal(0, 1.3, persons), random)
    x[:, 8] = draw_answers(thresholds[4:5], random.normal(0, 1, persons), random)[:, 0]
    return {f"q{i + 1}": x[:, i].astype(float) for i in range(9)}


@pytest.fixture(scope="module")
def noisy():
    return analyse(with_noise(1), guided=True, **QUICK)


def test_a_noise_item_costs_no_sound_item_its_levels(noisy):
    start = analyse(with_noise(1), **QUICK).fit
    assert {f.part for f in start.faults if f.kind == "narrow"} - {"q9"}
    without = analyse(with_noise(1), items=[f"q{i}" for i in range(1, 9)], guided=True, **QUICK)
    first, *rest = noisy.fit.steps
    assert (first.action, first.item) == ("drop", "q9")
    assert tuple(rest) == without.fit.steps


def test_reasons_take_their_figures_from_the_present_data(noisy):
    fewer = {name: x[:400] for name, x in with_noise(1).items()}
    result = analyse(fewer, steps=noisy.fit.steps, **QUICK).result()
    infit = column(analyse(fewer, **QUICK).result(), "items", "conditional_infit")[-1]
    reasons = column(result, "iterations", "reason")[1:]
    assert f"conditional infit {infit:.2f}," in reasons[0]
    assert not set(reasons) & {step.reason for step in noisy.fit.steps}
    before = analyse(fewer, steps=noisy.fit.steps[:-1], **QUICK).result()
    place = dict(zip(*(column(before, "items", key) for key in ("item", "location")), strict=True))
    gap, twin = re.match(r"It lies (\S+) logits from (q\d)", reasons[-1]).groups()
    assert gap == f"{abs(place[noisy.fit.steps[-1].item] - place[twin]):.2f}"


def test_a_reason_lapses_with_its_fault_and_returns_with_it():
    faulty, sound = questionnaire(1, items=6, dif=1.2), questionnaire(1, items=6)
    settings = {"groups": ["g"], **QUICK}
    split = analyse(faulty, **settings).fit.advice.step.replace(guided=False)
    assert split.action == "split"
    typed = {"action": "drop", "item": "q1", "reason": "Misfit of 2.29 in the pilot."}
    later = analyse(sound, steps=[split, typed], **settings)
    lapsed, kept = column(later.result(), "iterations", "reason")[1:]
    assert lapsed.startswith("No longer holds") and not re.search(r"\d", lapsed)
    assert kept == typed["reason"]
    assert "no longer holds for step 1 (Split q3 by g)." in warnings_of(later.result())
    assert analyse(faulty, steps=later.fit.steps, **settings).fit.steps[0] == split


def test_on_the_same_data_every_reason_stands():
    columns = questionnaire(2, items=8, steps=(-1, -0.4, 1), copied=0.4)
    steps = analyse(columns, guided=True, keep=3, **QUICK).fit.steps
    assert {"merge", "trim"} <= {step.action for step in steps}
    assert analyse(columns, steps=steps, keep=3, **QUICK).fit.steps == steps
