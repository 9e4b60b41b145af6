"""Recognising a survey's picks before any design is known."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.data.column_names import (
    CHOSEN,
    DESIGN_TASK,
    find_named,
    guess_respondent,
    squeezed,
    words,
)
from preflab.data.study_columns import is_bookkeeping
from preflab.numerics.grouping import distinct_rows
from preflab.surveys.joining.numbered_answers import numbered_answers
from preflab.surveys.joining.rank_columns import find_rank_grid
from preflab.surveys.joining.task_series import best_and_worst

PICKS = re.compile(
    r"(dce|cbc|conjoint)(choice|task|set|q|question)?|choice(set|task|card|q|question)?", re.I
)
# 'Option 1' or 'Train B', but not the grades of a scale.
_OPTION = re.compile(r"(?!level|grade|stage|class|type|group|answer|score)[^\W\d]{3,} ([a-f1-6])")
_FEWEST_TASKS, _MOST_ANSWERS, _MOST_OPTIONS = 4, 60, 4
_NEARLY_ALL = 0.95
_PICKED = ("chosen", "choice", "selected", "picked")
_FEWEST_WORDS, _RECURRENCE = 3, 5  # in a profile's description; and the uses of each word


def seems_answers(data: Dataset) -> bool:
    """Whether there is a series of picks or rankings: by their names, as with choice1, choice2 …
    or b1, w1, b2, w2 …; by their wording; or because people answered them in blocks."""
    if numbered_answers(data):
        return True
    series: dict[str, list[str]] = {}
    alike: dict[frozenset[str], list[str]] = {}
    for column in data.columns:
        series.setdefault(re.sub(r"\d+", "#", squeezed(column.name)), []).append(column.name)
        if 2 <= len(own := column.coded()[1]) <= _MOST_OPTIONS and not column.is_binary:
            alike.setdefault(frozenset(own), []).append(column.name)
    picks = [names for form, names in series.items() if PICKS.fullmatch(form.replace("#", ""))]
    for names in (*picks, *(best for best, _ in best_and_worst(data.names))):
        texts = {text for name in names for text in data.column(name).coded()[1]}
        if len(names) >= _FEWEST_TASKS and 2 <= len(texts - {"0"}) <= _MOST_ANSWERS:
            return True
    for names in series.values():
        if len(names) >= _FEWEST_TASKS and _hold_picks([data.column(name) for name in names]):
            return True
    for answers, names in alike.items():
        if len(names) >= _FEWEST_TASKS and (name_options(answers) or _are_blocked(data, names)):
            return True
    # The order in which a grid's questions were shown looks like a ranking too.
    shown = [n for n in data.names if re.search(r"(?i)^(?!.*rank).*(^|_)(order|do)_", n)]
    return len(find_rank_grid(data, taken=shown)) >= _FEWEST_TASKS


def _hold_picks(series: Sequence[Column]) -> bool:
    """By the end of their names, as in oTree's 'app.1.player.selected'; or because each task has
    answers of its own, which describe its profiles in the same few words."""
    answers = [column.coded()[1] for column in series]
    if not all(2 <= len(own) <= _MOST_OPTIONS + 1 for own in answers):
        return False
    if _ends_in(series[0].name, _PICKED):
        return not any(column.is_binary for column in series)
    distinct = {text for own in answers for text in own}
    used = [word for text in distinct for word in words(text).split()]
    are_own = len(distinct) > sum(map(len, answers)) / 2
    return are_own and len(used) >= max(_FEWEST_WORDS * len(distinct), _RECURRENCE * len(set(used)))


def seems_answers_by_task(data: Dataset) -> bool:
    """Whether each row has a task's number and its pick, and nothing else changes in a person."""
    tasks = [c for c in data.columns if _ends_in(c.name, DESIGN_TASK)]
    picks = [c for c in data.columns if _ends_in(c.name, CHOSEN)]
    if not (len(tasks) == len(picks) == 1 and (respondent := guess_respondent(data))):
        return False
    person_r = data.column(respondent).coded()[0]

    def changes(column: Column) -> bool:
        code_r = column.coded()[0]
        own_r = person_r[code_r >= 0]
        pairs = distinct_rows([own_r, code_r[code_r >= 0]])[1] if len(own_r) else ()
        return len(pairs) > len(np.unique(own_r))

    others = (c for c in data.columns if c.name not in (tasks[0].name, picks[0].name))
    return (
        len(distinct_rows([person_r, tasks[0].coded()[0]])[1]) > _NEARLY_ALL * data.size
        and changes(picks[0])
        and not any(changes(column) for column in others if not is_bookkeeping(column))
    )


def _ends_in(name: str, endings: Sequence[str]) -> bool:
    return squeezed(name.rsplit(".")[-1]) in endings


def name_options(answers: frozenset[str]) -> bool:
    """One of them may be an opt-out."""
    marks = {found[1] for text in answers if (found := _OPTION.fullmatch(words(text)))}
    return len(marks) >= len(answers) - 1 and (marks >= {"a", "b"} or marks >= {"1", "2"})


def _are_blocked(data: Dataset, names: Sequence[str]) -> bool:
    """A column names each person's block, or everyone answered just one of several equal runs."""
    forms = Counter(re.sub(r"\d+", "#", name) for name in names)
    if find_named(data.names, ("block", "blocknumber", "blockid")):
        return max(forms.values()) >= _FEWEST_TASKS and not find_named(data.names, DESIGN_TASK)
    given_nc = np.column_stack([~data.column(name).missing for name in names])
    patterns_bc, count_b = np.unique(given_nc[given_nc.any(axis=1)], axis=0, return_counts=True)
    usual_b = count_b >= (1 - _NEARLY_ALL) * count_b.sum()
    sizes_b = patterns_bc[usual_b].sum(axis=1)
    if len(sizes_b) < 2 or np.ptp(sizes_b) or sizes_b[0] < _FEWEST_TASKS:
        return False
    return bool(patterns_bc[usual_b].sum(axis=0).max() == 1)
