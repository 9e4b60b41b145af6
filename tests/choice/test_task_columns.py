"""Columns that are repeated on all of a task's rows, and other ways to end with too few."""

import numpy as np
import pytest
from pytest import approx

from preflab.choice.data.guess import propose_roles
from tests.choice.longhand import IDS, dataset
from tests.choice.test_understanding import (
    MODEL,
    PICK,
    PLAIN,
    RIGHT,
    answered,
    conclusions,
    guessed,
    logit,
    question,
    study,
)
from tests.support import warnings_of

RANDOM = np.random.default_rng(8)
TASK = (PLAIN.person * 8 + PLAIN.task - 9).to_numpy()
KIND = np.array(["clinic", "homeVisit", "video"])[(PLAIN.option + TASK) % 3]
WAIT, STAFF = RANDOM.choice([2, 5, 12], 400)[TASK], RANDOM.choice(["nurse", "GP"], 400)[TASK]
REPEATED = answered(PLAIN, -0.1 * WAIT * (KIND == "clinic")).assign(
    kind=KIND, timing_clinic=WAIT, staff_homeVisit=STAFF
)
APART = REPEATED.assign(
    timing_clinic=np.where(KIND == "clinic", WAIT, np.nan),
    staff_homeVisit=1 * ((STAFF == "nurse") & (KIND == "homeVisit")),
)
LABELLED = MODEL | {"alternative": "kind", "constants": True}
OWN = LABELLED | {"numeric": ["cost", "home", "timing_clinic", "staff_homeVisit"]}


def test_a_column_that_names_an_alternative_belongs_to_it():
    run = guessed(REPEATED)
    assert conclusions(run) == approx(conclusions(logit(APART, **OWN)))
    assert not warnings_of(run.result())


def test_a_column_may_name_the_alternative_that_lacks_it():
    frame = REPEATED.drop(columns=["home", "route"]).rename(columns={"cost": "cost_nonClinic"})
    apart = APART.assign(cost=APART.cost * (KIND != "clinic"))
    own = OWN | {"numeric": ["cost", "timing_clinic", "staff_homeVisit"], "categorical": []}
    assert conclusions(guessed(frame))[0] == approx(conclusions(logit(apart, **own))[0])


def test_a_number_in_a_name_is_no_label():
    frame = PLAIN.assign(cost=np.array([0.5, 1, 2.5])[(PLAIN.option + TASK) % 3], column_1=TASK)
    assert "belongs_to" not in propose_roles(dataset(frame)).settings


def test_one_that_names_none_is_asked_about_and_keeps_the_verdict_from_being_green():
    frame = REPEATED.drop(columns=["option", "staff_homeVisit"])
    data = dataset(frame := frame.rename(columns={"timing_clinic": "wait", "kind": "alternative"}))
    found = propose_roles(data)
    assert "wait" in found.left_out
    assert "'wait'" in warnings_of(logit(frame, **found.settings).result())
    leave, clinic, *_ = found.questions[0].answers
    assert logit(frame, **leave.applied_to(found.settings)).result().verdict.level == "good"
    again = propose_roles(data, clinic.settings)
    right = logit(APART, **LABELLED | {"numeric": ["cost", "home", "timing_clinic"]})
    assert not again.questions
    assert conclusions(logit(frame, **again.settings)) == approx(conclusions(right))


def test_answers_and_copies_that_change_by_task_are_only_named():
    first = PLAIN.groupby(TASK).cost.transform("first")
    ease = PLAIN.person % 3 + RANDOM.integers(2, size=400)[TASK]
    frame = PLAIN.assign(cost1=first, ease=ease, which=PICK)
    found = propose_roles(dataset(frame))
    assert {"cost1", "ease", "which"} <= found.left_out.keys()
    assert not warnings_of(guessed(frame).result())


def test_a_second_identifier_parts_people_who_drew_the_same_number():
    frame = PLAIN.assign(respondentID=(PLAIN.person - 1) % 46)
    assert conclusions(guessed(frame.rename(columns={"person": "id"}))) == approx(RIGHT)
    asked = question(frame.rename(columns={"person": "cookie"}))
    assert asked.answers[1].settings == {"respondent": "cookie"}


@pytest.mark.parametrize("items", [12, 35])
def test_of_several_columns_that_name_the_same_items_one_is_kept(items):
    pairs = study(2, people=100)[["person", "task", "chosen"]]
    item = RANDOM.integers(items, size=len(pairs))
    texts = [f"Symptom {chr(65 + n // 9)}{chr(97 + n % 9)}" for n in item]
    frame = pairs.assign(item=item + 1, code=[text[-2:] for text in texts], wording=texts)
    found = propose_roles(dataset(frame)).settings
    assert (found["numeric"], found["categorical"]) == ((), ("wording",))


def test_a_model_without_attributes_does_not_pass_quietly():
    assert "no attribute" in warnings_of(logit(PLAIN, **IDS, constants=True).result())
