"""Columns that vary between a task's options, though nobody was shown them."""

import numpy as np

from preflab.choice.data.guess import propose_roles
from preflab.core.dataset import Dataset

PEOPLE, TASKS, OPTIONS = 80, 8, 3
ROW = np.arange(PEOPLE * TASKS * OPTIONS)
PERSON, TASK = ROW // (TASKS * OPTIONS), ROW // OPTIONS


def choices():
    random = np.random.default_rng(4)
    cost, route = random.choice([10, 20, 40], len(ROW)), random.choice(["Pill", "Jab"], len(ROW))
    utility = (route == "Pill") - cost / 20 + random.gumbel(size=len(ROW))
    chosen = (utility.reshape(-1, OPTIONS).argmax(axis=1)[TASK] == ROW % OPTIONS).astype(int)
    layout = {"id": PERSON + 1, "task": TASK % TASKS + 1, "alt": ROW % OPTIONS + 1}
    return layout | {"chosen": chosen, "cost": cost, "route": route}


def test_a_verdict_in_words_is_asked_about_and_a_strong_attribute_is_not():
    own = choices()
    liked = np.random.default_rng(5).random(len(ROW)) < np.where(own["chosen"], 0.9, 0.25)
    found = propose_roles(Dataset.of(own | {"view": np.where(liked, "Fine", "Poor")}))
    (question,) = found.questions
    assert "follow 'view'" in question.text
    assert question.answers[0].applied_to(found.settings)["categorical"] == ("route",)


def test_a_persons_column_filled_down_one_row_late_is_no_attribute():
    found = propose_roles(Dataset.of(choices() | {"pets": np.roll(PERSON // 2 % 2, 1)}))
    assert (found.settings["numeric"], found.settings["categorical"]) == (("cost",), ("route",))
    assert "between people" in found.left_out["pets"]


def test_a_rare_feature_and_one_that_mostly_overlaps_stay_attributes():
    random = np.random.default_rng(6)
    rare = (random.random(len(ROW)) < 0.02).astype(int)
    shared = random.choice([5, 15, 30], PEOPLE * TASKS)[TASK]
    months = np.where(TASK % 13 == 0, random.choice([5, 15, 30], len(ROW)), shared)
    found = propose_roles(Dataset.of(choices() | {"gift": rare, "months": months}))
    assert set(found.settings["numeric"]) == {"cost", "gift", "months"}


def test_a_level_that_only_the_status_quo_has_stands_for_its_constant():
    own, now = choices(), ROW % OPTIONS == 2
    care = np.where(now, 0, np.random.default_rng(7).integers(1, 4, len(ROW)))
    found = propose_roles(Dataset.of(own | {"sq": now.astype(int), "care": care}))
    assert not found.questions
    assert (found.settings["status_quo"], found.settings["categorical"]) == (
        "sq",
        ("route", "care"),
    )


def test_dummies_beside_their_two_level_attribute_are_left_out():
    own = choices()
    dummies = {f"route_{level}": (own["route"] == level).astype(int) for level in ("Pill", "Jab")}
    found = propose_roles(Dataset.of(own | dummies))
    assert (found.settings["numeric"], found.settings["categorical"]) == (("cost",), ("route",))
