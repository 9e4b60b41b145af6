"""Proposing which columns to score, and by what to summarise them."""

import re
from collections.abc import Sequence
from typing import Any

from preflab.core.dataset import Dataset
from preflab.core.problem import Note, info, listing
from preflab.core.proposal import Answer, Question
from preflab.data.column_names import (
    TASK,
    all_named,
    find_named,
    guess_identifier,
    guess_respondent,
    words,
)
from preflab.data.item_sets import Items, set_label
from preflab.data.recorded_once import recorded_once
from preflab.data.visit_names import ARM, VISIT
from preflab.mapping.apply.wide import visit_columns
from preflab.mapping.eq5d.answer_sets import likely_sets, named_sets, possible_sets
from preflab.mapping.eq5d.answers import DIMENSION_ROLES, answer_roles
from preflab.numerics.grouping import distinct_rows

_MOST_GROUPS = 12
_OCCASION = re.compile(
    r"visit|time|wave|survey|round|occasion|follow|event|stage|session|month|week"
)


def guess_scoring(data: Dataset) -> dict[str, Any]:
    if not (sets := likely_sets(data)):
        return {}
    # Beside choice tasks, such a column describes the task.
    once = recorded_once(data, data.names)[1]  # such as a wave of recruitment
    names = [] if find_named(data.names, TASK) else [n for n in data.names if n not in once]
    visit, arm = (
        next(
            (
                n
                for n in all_named(names, usual)
                if 1 < len(data.column(n).levels()[1]) <= _MOST_GROUPS
            ),
            "",
        )
        for usual in (VISIT, ARM)
    )
    if visits := _visits_among(data, sets):
        return answer_roles(visits[0]) | {"every_visit": True, "group": arm}
    visit = visit or _tells_visits_apart(data, names, arm)
    person = guess_identifier(data) if visit else ""
    return answer_roles(sets[0]) | {
        "respondent": person,
        "group": arm or visit,
        "visit": arm and visit,
    }


def _tells_visits_apart(data: Dataset, names: Sequence[str], arm: str) -> str:
    """A column that is named like an occasion, and in which no person has a value twice."""
    if not (person := guess_respondent(data)) or not names:
        return ""
    person_r, people = data.column(person).coded()
    for name in names if len(people) < 0.9 * data.size else ():
        if name not in (person, arm) and _OCCASION.search(words(name)):
            code_r, levels = data.column(name).coded()
            once = len(distinct_rows([person_r, code_r])[1]) == data.size
            if once and 1 < len(levels) <= _MOST_GROUPS:
                return name
    return ""


def _visits_among(data: Dataset, sets: list[Items]) -> list[Items]:
    """The first set at each of its visits, if every one of those is an EQ-5D's by itself."""
    found = [visit.columns for visit in visit_columns(data, sets[0])] if sets else []
    unused = (own for own in found if all(data.column(name).missing.all() for name in own))
    return found if set(found) <= {*sets, *unused} else []


def guess_age_and_sex(data: Dataset) -> dict[str, str]:
    return {
        "age": find_named(data.names, ("age", "ageyears", "ageinyears", "ageatbaseline")),
        "sex": find_named(data.names, ("sex", "gender", "female", "male")),
    }


def other_answers(data: Dataset) -> Question | None:
    """Where there are several, or none that is sure enough to propose."""
    sets = possible_sets(data)
    if not sets or len(sets) == len(likely_sets(data)) == 1:
        return None
    none = dict.fromkeys((*DIMENSION_ROLES, "state"), "") | {"every_visit": False}
    offered = [Answer(set_label(items), none | answer_roles(items)) for items in sets]
    if visits := _visits_among(data, likely_sets(data)):
        settings = none | answer_roles(visits[0]) | {"every_visit": True}
        offered.insert(0, Answer(f"All {len(visits)} visits", settings))
    return Question(
        "Which columns hold the EQ-5D answers to score, from mobility to anxiety/depression?",
        "The EQ-5D answers",
        tuple(offered),
        "Name the five dimensions, or the column of states.",
    )


def about_the_columns(data: Dataset, scored: Sequence[Items]) -> list[Note]:
    columns = scored[0]
    notes, sets = [], likely_sets(data)
    if columns in sets and not named_sets(data):
        order = "mobility, self-care, usual activities, pain/discomfort and anxiety/depression"
        notes.append(info(f"{set_label(columns)} were read as {order}, in that order."))
    if others := [set_label(items) for items in sets if set(items) not in map(set, scored)]:
        notes.append(
            info(f"The data hold other EQ-5D answers, not scored here: {listing(others)}.")
        )
    return notes
