"""Tests whose files hold scores beside the answers that they were made from."""

import numpy as np
import pytest

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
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
    notes = read_answers(data, RaschSpec(items=(*items, "q9"))).notes
    (total,) = (note.text for note in notes if note.level == "warning")
    assert "sums of others" in total and "'q9'" in total
    assert all(n.level != "warning" for n in read_answers(data, RaschSpec(items=(*items,))).notes)


@pytest.mark.parametrize(
    ("copied", "how"),
    [
        (lambda x: x, "repeats"),
        (lambda x: np.where(np.arange(150) % 7, x, np.nan), "repeats"),
        (lambda x: np.array(["No", "Yes"])[x], "repeats"),
        (lambda x: 1 - x, "is the reverse of"),
    ],
)
def test_a_copy_is_refused_in_any_coding(copied, how):
    items = {f"q{number}": solved() for number in range(1, 6)}
    data = Dataset.of(items | {"q6": copied(items["q2"])})
    with pytest.raises(InputError, match=f"'q6' {how} 'q2'"):
        read_answers(data, RaschSpec(items=data.names))


def test_two_hard_items_that_agree_draw_only_a_warning():
    hard = (np.argsort(np.argsort(-ABILITY)) < 3).astype(int)
    data = Dataset.of({f"q{number}": solved() for number in range(1, 6)} | {"q6": hard, "q7": hard})
    notes = read_answers(data, RaschSpec(items=data.names)).notes
    assert any("'q6' = 'q7'" in note.text for note in notes if note.level == "warning")


def test_a_hard_item_among_right_and_wrong_ones_has_two_levels():
    items = {f"q{number}": solved() for number in range(1, 7)}
    hard = (np.argsort(np.argsort(-ABILITY)) < 4).astype(int)
    data = Dataset.of(items | {"hard": hard, "essay": solved(-1) + solved() + solved(1)})
    read = read_answers(data, RaschSpec(items=data.names)).items
    assert [len(item.levels) for item in read] == [2] * 7 + [4]
