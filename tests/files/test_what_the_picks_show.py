"""Columns whose meaning the picks, the labels or a few slips give away."""

import numpy as np
import pytest

from preflab.choice.data.guess import propose_roles
from preflab.choice.data.layout import in_standard_form
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.data.tasks import read_tasks
from preflab.choice.data.understanding import understand_choices
from preflab.choice.data.utility import read_utility
from preflab.core.dataset import Column, Dataset
from preflab.data.reading.screening.platform_records import unfinished_rows

PEOPLE, TASKS = 200, 12
ROW = np.arange(PEOPLE * TASKS * 2)
TASK = ROW // 2
LAYOUT = {"id": TASK // TASKS + 1, "task": TASK % TASKS + 1, "alt": ROW % 2 + 1}


def picks(utility, random):
    noisy = (utility + random.gumbel(size=len(ROW))).reshape(-1, 2)
    return (noisy.argmax(axis=1)[TASK] == ROW % 2).astype(int)


def study(seed=1, fixed=False):
    """The columns, the utility and the generator. In a fixed design everyone has the same tasks."""
    random = np.random.default_rng(seed)
    drawn = random.integers(3, size=(4, len(ROW)))
    cost, wait, route, risk = drawn[:, ROW % (2 * TASKS)] if fixed else drawn
    utility = -0.6 * cost - 0.5 * wait + np.array([0, 0.9, 0.3])[route] - 0.5 * risk
    columns = {
        "chosen": picks(utility, random),
        "cost": 10 + 20 * cost,
        "wait": 2 + 5 * wait,
        "route": np.array(["Drip", "Pill", "Jab"])[route],
        "risk": 5 + 5 * risk,
    }
    return LAYOUT | columns, utility, random


def dummies(own, labels=("", "", ""), names=("route_a", "route_b", "route_c")):
    columns = [
        Column.of(name, own["route"] == level, label=label)
        for name, level, label in zip(names, ("Drip", "Pill", "Jab"), labels, strict=True)
    ]
    rest = {name: values for name, values in own.items() if name != "route"}
    return Dataset.of([*Dataset.of(rest).columns, *columns])


def warnings(data):
    found = propose_roles(data)
    assert not found.questions
    data, spec, _ = in_standard_form(data, ChoiceSpec.parse(found.settings))
    notes = read_utility(read_tasks(data, spec), spec).notes
    return [note.text for note in notes if note.level == "warning"]


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("kind", ["rating", "words", "second pick"])
def test_an_answer_is_asked_about_under_any_name_and_left_out_under_its_own(kind, fixed):
    own, utility, random = study(fixed=fixed)
    points = np.clip(np.round(utility + random.normal(4, 1.2, len(ROW))), 1, 5).astype(int)
    answer = {
        "rating": points,
        "words": np.array(["", "Awful", "Poor", "Fair", "Good", "Great"])[points],
        "second pick": picks(utility, random),
    }[kind]
    (question,) = propose_roles(Dataset.of(own | {"v7": answer})).questions
    assert question.place == "Column 'v7'"
    named = propose_roles(Dataset.of(own | {"rated_again": answer}))
    assert not named.questions
    assert list(named.left_out) == ["rated_again"]


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_a_strong_attribute_on_a_scale_is_no_answer(seed, fixed):
    own, utility, random = study(seed, fixed)
    stars = random.integers(1, 6, len(ROW))[ROW % (2 * TASKS) if fixed else ROW]
    own |= {"stars": stars, "chosen": picks(utility + 0.5 * stars, random)}
    found = propose_roles(Dataset.of(own))
    assert not found.left_out
    assert not [question for question in found.questions if "answer" in question.text]
    assert {"cost", "wait", "risk"} <= set(found.settings["numeric"])


@pytest.mark.parametrize(
    ("codes", "use"),
    [((2, 5, 7), "categorical"), ((2, 7, 5), "numeric"), ((21, 23, 22), "categorical")],
)
def test_numbers_are_levels_if_liking_turns_or_they_have_the_form_of_codes(codes, use):
    own = study()[0]
    route = own.pop("route")
    numbers = np.select([route == level for level in ("Drip", "Pill", "Jab")], codes)
    found = propose_roles(Dataset.of(own | {"x3": numbers}))
    assert "x3" in found.settings[use] and not found.questions


def test_a_count_that_tails_off_is_an_amount():
    own, _, random = study()
    found = propose_roles(Dataset.of(own | {"changes": random.poisson(0.6, len(ROW)).clip(0, 4)}))
    assert "changes" in found.settings["numeric"] and not found.questions


@pytest.mark.parametrize("names", [("route_a", "route_b", "route_c"), ("drip", "pill", "jab")])
@pytest.mark.parametrize("slip", [0, 1])
def test_miscoded_dummies_are_pointed_out_with_their_rows(names, slip):
    own = study()[0]
    data = dummies(own, names=names)
    assert not warnings(data)
    rows = np.flatnonzero((own["route"] == "Drip") != slip)[[3, 50]]
    cells = data.numbers(names[0]).copy()
    cells[rows] = slip
    (text,) = warnings(data.with_column(Column.of(names[0], cells)))
    assert f"2 rows ({rows[0] + 2} and {rows[1] + 2})" in text
    assert all(name in text for name in names)


def test_a_miscoded_effects_code_is_pointed_out():
    own = study()[0]
    route = own.pop("route")
    pill, jab = (1 * (route == level) - (route == "Drip") for level in ("Pill", "Jab"))
    jab[(row := np.flatnonzero(route == "Drip")[9])] = 0
    (text,) = warnings(Dataset.of(own | {"route1": pill, "route2": jab}))
    assert f"1 row ({row + 2})" in text


@pytest.mark.parametrize(
    "form", ["How given: {}", "How given=={}", "How given ({})", "How given - {}", "How given {}"]
)
def test_variable_labels_name_a_gathered_attribute_and_its_levels(form):
    labels = [form.format(level) for level in ("drip", "pill", "jab")]
    data = dummies(study()[0], labels, ("d4", "k2", "z9"))
    spec = ChoiceSpec.parse(propose_roles(data).settings)
    last = understand_choices(data, spec).attributes[-1]
    assert (last.title, last.summary) == ("How given", "3 levels: drip, pill and jab")


@pytest.mark.parametrize("again", [3, 9])
def test_a_task_that_one_person_drew_twice_is_two_tasks(again):
    own = study()[0]
    own["task"] = np.where((own["id"] == 7) & (own["task"] == again), 2, own["task"])
    found = propose_roles(Dataset.of(own))
    headline = understand_choices(Dataset.of(own), ChoiceSpec.parse(found.settings)).headline
    assert headline.startswith("200 people answered 12 tasks each") and not found.questions


@pytest.mark.parametrize("texts", [("True", "False"), ("Finished", "Not finished")])
def test_the_labels_of_a_finished_column_count_before_its_codes(texts):
    done = Column.of("Finished", [texts[0], texts[1], texts[0]], texts=texts)
    done = done.replace(values=(0.0, 1.0))
    data = Dataset.of([Column.of("ResponseId", list("abc")), done])
    assert unfinished_rows(data).tolist() == [False, True, False]


def test_parts_of_a_survey_are_neither_people_nor_tasks():
    own = study()[0]
    person, task = own.pop("id"), own.pop("task") - 1
    found = propose_roles(Dataset.of({"key": person, "scenario": task // 6, "n": task % 6} | own))
    spec = ChoiceSpec.parse(found.settings)
    data = Dataset.of({"key": person, "scenario": task // 6} | own)
    assert understand_choices(data, spec).headline.startswith("200 people answered 12 tasks")


def test_numbered_alternatives_get_constants_if_one_lacks_an_amount():
    own = study()[0]
    assert "constants" not in propose_roles(Dataset.of(own)).settings
    own["wait"] = own["wait"] * (own["alt"] == 1)
    assert propose_roles(Dataset.of(own)).settings["constants"]


def test_an_attribute_by_which_the_options_are_sorted_does_not_name_them():
    own, _, random = study()
    pairs = np.array([("Drip", "Jab"), ("Drip", "Pill"), ("Jab", "Pill")])
    own["route"] = pairs[random.integers(3, size=PEOPLE * TASKS)].ravel()
    found = propose_roles(Dataset.of(own)).settings
    assert (found["alternative"], found["categorical"]) == ("alt", ("route",))


def test_corners_of_the_screen_get_no_constants():
    own = study()[0]
    own["alt"] = np.where(own["alt"] == 1, "Top-Left", "Bottom-Right")
    assert "constants" not in propose_roles(Dataset.of(own)).settings


def test_an_age_is_not_taken_for_the_respondent():
    own, _, random = study()
    age = random.binomial(60, 0.6, PEOPLE)[own.pop("id") - 1]
    del own["task"]
    found = propose_roles(Dataset.of({"age": age, "key": TASK} | own)).settings
    assert (found["respondent"], found["task"]) == ("key", "")


def test_somebody_who_has_every_task_twice_running_is_asked_about():
    own = study()[0]
    own["id"] = np.where(own["id"] == 2, 1, own["id"])
    data = Dataset.of(own).take(np.lexsort([own["task"], own["id"]]))
    (question,) = propose_roles(data).questions
    found = propose_roles(data, question.answers[0].settings)
    headline = understand_choices(data, ChoiceSpec.parse(found.settings)).headline
    assert headline.startswith("199 people answered 12 to 24 tasks") and not found.questions


def test_a_scale_on_which_people_differ_is_asked_about_though_the_picks_ignore_it():
    own, _, random = study()
    index = random.integers(5, size=PEOPLE)[own["id"] - 1] + random.integers(5, size=len(ROW))
    (question,) = propose_roles(Dataset.of(own | {"v7": index})).questions
    assert "high values of 'v7'" in question.text


def test_one_miscoded_card_is_pointed_out_and_not_asked_about():
    own = study()[0]
    data = dummies(own, names=("drip", "pill", "jab"))
    rows = np.flatnonzero(own["route"] == "Pill")[: len(ROW) // 36]
    (text,) = warnings(
        data.with_column(Column.of("drip", data.numbers("drip") + np.isin(ROW, rows)))
    )
    assert "'drip', 'pill' and 'jab'" in text and f"{len(rows)} rows" in text
