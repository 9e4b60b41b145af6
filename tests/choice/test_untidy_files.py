"""Long files as researchers really keep them give the plain file's result."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from preflab.bestworst.guess import propose_marks
from preflab.choice.data.guess import propose_roles
from preflab.surveys.proposal import propose_step
from preflab_ui.models.suitability import suited_analyses
from tests.choice.longhand import IDS, dataset
from tests.choice.test_understanding import (
    MODEL,
    PICK,
    PLAIN,
    ROW,
    answered,
    conclusions,
    guessed,
    logit,
    question,
    study,
)
from tests.support import column, warnings_of

RIGHT = conclusions(logit(PLAIN, **MODEL))
TASK = PLAIN.person * 8 + PLAIN.task


def after(frame, label):
    found = propose_roles(dataset(frame))
    (asked,) = found.questions
    answer = next(answer for answer in asked.answers if answer.label == label)
    return logit(frame, **answer.applied_to(found.settings))


@pytest.mark.parametrize("name", ["selection", "Chosen_Profile", "isSelected", "decision"])
def test_a_pick_that_is_listed_first_is_known_by_a_word_of_its_name(name):
    frame = PLAIN.sort_values(["person", "task", "chosen"], ascending=[True, True, False])
    frame = frame.assign(left=frame.chosen * (frame.option == 1)).drop(columns="option")
    assert conclusions(guessed(frame.rename(columns={"chosen": name}))) == approx(RIGHT)


def test_an_attribute_that_nearly_singles_out_an_option_is_not_taken_for_the_pick():
    frame = study(options=2).sort_values(["person", "task", "chosen"], ascending=False)
    row = np.arange(len(frame))
    frame["home"] = np.where(row < 20, 1, (row + row // 2 % 3) % 2)
    asked = question(frame.drop(columns="option").rename(columns={"chosen": "z"}))
    assert [answer.label for answer in asked.answers] == ["z", "home"]


def test_a_table_pasted_beside_the_data_is_left_out():
    part = PLAIN[PLAIN.person > 30].reset_index(drop=True).add_suffix("_women")
    assert conclusions(guessed(pd.concat([PLAIN, part], axis=1))) == approx(RIGHT)


def test_without_a_task_column_someone_who_lacks_a_row_is_left_out():
    run = guessed(PLAIN.drop(index=30).drop(columns=["task", "option"]))
    assert conclusions(run) == approx(conclusions(logit(PLAIN[PLAIN.person != 2], **MODEL)))
    assert "1 respondent" in warnings_of(run.result())


def test_tasks_with_no_pick_were_skipped_or_mean_neither():
    unmarked = PLAIN.assign(chosen=PLAIN.chosen * (TASK % 5 > 0))
    skipped = logit(PLAIN[TASK % 5 > 0], **MODEL)
    assert conclusions(after(unmarked, "They were not answered")) == approx(conclusions(skipped))
    neither = PLAIN.loc[PLAIN.option == 1, ["person", "task"]].assign(
        option=4, none=1, chosen=1 * (TASK % 5 == 0)
    )
    listed = logit(pd.concat([unmarked.assign(none=0), neither]), **MODEL, opt_out="none")
    assert conclusions(after(unmarked, "People picked 'neither'")) == approx(conclusions(listed))


def test_several_tasks_with_a_missing_level_are_asked_about():
    gaps = ROW % 90 == 4
    run = after(PLAIN.assign(cost=PLAIN.cost.mask(gaps)), "Leave them out")
    assert conclusions(run) == approx(conclusions(logit(PLAIN[~TASK.isin(TASK[gaps])], **MODEL)))


def test_stray_tasks_with_no_pick_are_left_out_and_counted():
    run = guessed(PLAIN.assign(chosen=PLAIN.chosen * (TASK[40] != TASK)))
    assert conclusions(run) == approx(conclusions(logit(PLAIN[TASK[40] != TASK], **MODEL)))
    assert "1 task (task not answered)" in warnings_of(run.result())


def test_stray_tasks_with_a_missing_level_are_left_out_and_counted():
    run = guessed(PLAIN.assign(cost=PLAIN.cost.mask(np.isin(ROW, (4, 100)))))
    rest = PLAIN[~TASK.isin(TASK[[4, 100]])]
    assert conclusions(run) == approx(conclusions(logit(rest, **MODEL)))
    assert "2 tasks (level missing)" in warnings_of(run.result())


def test_amounts_that_a_cyclic_design_pairs_are_both_kept():
    frame = PLAIN.assign(wait=PLAIN.cost.map({10: 7, 25: 14, 60: 2}), pence=PLAIN.cost * 100)
    assert propose_roles(dataset(frame)).settings["numeric"] == ("cost", "home", "wait")


def test_codes_of_places_are_levels_and_levels_that_cannot_be_told_apart_are_asked_about():
    district = np.random.default_rng(1).choice([2, 9, 14, 23], len(PLAIN))
    found = propose_roles(dataset(PLAIN.assign(district=district)))
    assert "district" in found.settings["categorical"] and not found.questions
    rooms, other = np.random.default_rng(2).integers(1, (4, 3), (len(PLAIN), 2)).T
    frame = answered(PLAIN.assign(rooms=rooms, baths=np.where(rooms == 3, 3, other)))
    asked = propose_roles(dataset(frame)).questions
    assert [own.place for own in asked] == ["Column 'rooms'", "Column 'baths'"]


def test_best_and_worst_are_known_by_a_word_of_their_names():
    frame = PLAIN[["person", "task", "route"]].assign(
        worst_choice=1 * (PLAIN.option == PICK % 3 + 1), best_choice=PLAIN.chosen
    )
    found = propose_marks(dataset(frame)).settings
    assert (found["best"], found["worst"], found["item"]) == (
        "best_choice",
        "worst_choice",
        "route",
    )


def test_numbered_columns_do_not_make_a_long_file_wide():
    random = np.random.default_rng(5)
    codes = {f"{n}{k}": random.integers(-1, 2, len(PLAIN)) for n in ("low", "high") for k in "123"}
    frame = pd.DataFrame({"id": PLAIN.person, "STR": TASK, "BEST": PLAIN.option, **codes})
    assert propose_step(dataset(frame.assign(RES=PLAIN.chosen))) is None


@pytest.mark.parametrize(("name", "lead"), [("Rating_profile", 1), ("v9", 4)])
def test_a_rating_of_each_option_is_asked_about(name, lead):
    rating = lead * PLAIN.chosen + np.random.default_rng(6).integers(1, 6, len(PLAIN))
    assert conclusions(after(PLAIN.assign(**{name: rating}), "Not an attribute")) == approx(RIGHT)


@pytest.mark.parametrize(
    "frame",
    [
        PLAIN.assign(income=PLAIN.person + 20, share=PLAIN.cost / (PLAIN.person + 20)),
        PLAIN.rename(columns={"option": "choice", "chosen": "y"}),
    ],
)
def test_a_quotient_and_options_numbered_under_choice_are_no_attributes(frame):
    assert conclusions(guessed(frame)) == approx(RIGHT)


def test_one_for_picked_and_two_for_not_does_not_name_options():
    assert propose_step(dataset(PLAIN.assign(chosen=2 - PLAIN.chosen))) is None


@pytest.mark.parametrize(
    ("name", "asks"), [("Wahl", False), ("choice_sp", False), ("chose_1", False), ("v7", True)]
)
def test_a_wide_file_with_answers_under_an_unusual_name(name, asks):
    wide = PLAIN.pivot(index=["person", "task"], columns="option", values=["cost", "home"])
    wide.columns = [f"p{option}{attribute}" for attribute, option in wide.columns]
    wide = wide.reset_index().assign(group=lambda own: own.person % 3 + 1)
    found = propose_step(dataset(wide.assign(**{name: PICK.to_numpy()[::3]})))
    assert (found.step.answer, found.question is not None) == (name, asks)


def test_sets_of_columns_that_describe_the_person_do_not_make_a_long_file_wide():
    own = {
        f"{a}_{b}": PLAIN.person % n
        for a in ("age", "job")
        for n, b in enumerate(("own", "partner"), 7)
    }
    frame = PLAIN.drop(columns=["task", "option"]).rename(columns={"chosen": "decision"})
    assert propose_step(dataset(frame.assign(**own))) is None


def test_a_follow_up_answer_is_proposed_or_said_to_be_unused():
    data = dataset(PLAIN.assign(would_buy=TASK % 3 % 2))
    assert propose_roles(data).settings["would_take"] == "would_buy"
    found = propose_roles(data, {"would_take": ""})
    assert "follow-up" in found.left_out["would_buy"]


def test_a_rating_under_a_code_name_is_known_by_peoples_habits():
    random = np.random.default_rng(6)
    latent = PLAIN.chosen + random.normal(size=51)[PLAIN.person] + random.normal(size=len(PLAIN))
    rated = PLAIN.assign(v9=1 + np.digitize(latent, [-0.9, 0, 0.7, 1.6]))
    assert conclusions(after(rated, "Not an attribute")) == approx(RIGHT)


def test_names_of_whole_profiles_do_not_replace_their_attributes():
    names = PLAIN.route + PLAIN.cost.astype(str) + PLAIN.home.astype(str)
    assert conclusions(guessed(PLAIN.assign(bundle=names))) == approx(RIGHT)


def test_amounts_that_each_fix_the_profile_are_no_labels():
    total = np.random.default_rng(7).permutation(len(PLAIN)) * 37 + 50_000
    frame = PLAIN.assign(total=total, monthly=total // PLAIN.cost + 3 * total)
    asked = [question.problem.cause for question in propose_roles(dataset(frame)).questions]
    assert not any("label" in cause for cause in asked)


def test_a_wide_file_whose_names_end_in_two_digits_keeps_its_people():
    wide = PLAIN.rename(columns={"cost": "x1", "home": "x2"}).pivot(
        index=["person", "task"], columns="option", values=["x1", "x2"]
    )
    wide.columns = [f"{name}{option}" for name, option in wide.columns]
    wide = wide.reset_index(drop=True).assign(
        id_cs=np.arange(400),
        id_ind=np.arange(400) // 8,
        choice=PLAIN.option[PLAIN.chosen == 1].values,
    )
    step = propose_step(dataset(wide), {}).step
    assert (step.respondent, len(step.alternatives)) == ("id_ind", 3)


def test_a_column_resp_that_holds_the_response_is_not_the_respondent():
    frame = PLAIN.rename(columns={"person": "id"}).assign(resp=PICK.map(" ABC".__getitem__))
    assert propose_roles(dataset(frame)).settings["respondent"] == "id"


def test_dummies_whose_words_are_run_together_get_a_short_name():
    far = {"distanceshort": PLAIN.home, "distancelong": 1 - PLAIN.home}
    result = guessed(PLAIN.drop(columns="home").assign(**far)).result()
    assert "distance" in column(result, "importance", "attribute")


def test_dummies_are_gathered_by_their_attribute_and_not_by_their_level():
    """No option has the better level of both, so that 'low_*' are never 1 together either."""
    random = np.random.default_rng(8)
    fee = random.integers(3, size=len(PLAIN))
    wait = (fee + random.integers(1, 3, len(PLAIN))) % 3
    dummies = {
        f"{level}_{name}": 1 * (own == number)
        for name, own in (("fee", fee), ("wait", wait))
        for number, level in enumerate(("low", "high"), start=1)
    }
    run = logit(PLAIN.assign(**dummies), **IDS, numeric=["cost", *dummies])
    assert sorted(column(run.result(), "importance", "attribute")) == ["cost", "fee", "wait"]


def test_a_panels_identifier_and_a_winner_are_found_after_the_tasks_number():
    names = {"person": "resp_mturkid", "task": "contest_no", "chosen": "win"}
    frame = PLAIN[["task", "chosen", "cost", "home", "route", "person"]].rename(columns=names)
    assert conclusions(guessed(frame)) == approx(RIGHT)


def test_numbers_in_attributes_names_are_no_health_states():
    frame = PLAIN.assign(rate_85_175=PLAIN.cost / 2, rate_375=PLAIN.cost[::-1].values)
    assert suited_analyses(dataset(frame))[0] == "conditional-logit"
