"""Tests whose files hold scores beside the answers that they were made from."""

import numpy as np

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.rasch.data.answers import read_answers
from preflab.rasch.data.guess import guess_items, other_items
from preflab.rasch.spec import RaschSpec

RANDOM = np.random.default_rng(8)
ABILITY = RANDOM.normal(size=150)


def solved(difficulty=0.0):
    return (ABILITY - difficulty + RANDOM.logistic(size=150) > 0).astype(int)


def test_answers_and_their_scores_are_offered_apart_under_every_prefix():
    columns = {}
    for prefix in ("K410", "K520"):
        raw = {f"{prefix}_{q}.{part}": solved() for q in "123" for part in "12"}
        both = {q: raw[f"{prefix}_{q}.1"] & raw[f"{prefix}_{q}.2"] for q in "123"}
        columns |= raw | {f"{prefix}_{kind}{q}": both[q] for q in "123" for kind in ("Q", "QS")}
    data = Dataset.of(columns)
    raw, scores, copies = (tuple(n for n in columns if mark in n) for mark in (".", "_Q", "_QS"))
    assert guess_items(data)["items"] == raw
    offered = [answer.settings["items"] for answer in other_items(Inputs(data=data)).answers]
    assert offered == [raw, tuple(n for n in scores if n not in copies), copies]


def test_copies_and_sums_are_not_proposed_and_are_named_if_chosen():
    items = {f"q{number}": solved() for number in range(1, 9)}
    data = Dataset.of(items | {"q9": items["q1"] + items["q2"], "q_first": items["q1"]})
    assert guess_items(data)["items"] == tuple(items)
    notes = read_answers(data, RaschSpec(items=data.names)).notes
    same, total = (note.text for note in notes if note.level == "warning")
    assert "'q1' = 'q_first'" in same
    assert "sums of others" in total and "'q9'" in total
    assert all(n.level != "warning" for n in read_answers(data, RaschSpec(items=(*items,))).notes)


def test_a_hard_item_among_right_and_wrong_ones_has_two_levels():
    items = {f"q{number}": solved() for number in range(1, 7)}
    hard = (np.argsort(np.argsort(-ABILITY)) < 4).astype(int)
    data = Dataset.of(items | {"hard": hard, "essay": solved(-1) + solved() + solved(1)})
    read = read_answers(data, RaschSpec(items=data.names)).items
    assert [len(item.levels) for item in read] == [2] * 7 + [4]
