"""Recognising a survey's picks in a row per person, before any design is known."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Dataset
from preflab.data.column_names import DESIGN_TASK, find_named, squeezed, words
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
    for answers, names in alike.items():
        if len(names) >= _FEWEST_TASKS and (_name_options(answers) or _are_blocked(data, names)):
            return True
    # The order in which a grid's questions were shown looks like a ranking too.
    shown = [n for n in data.names if re.search(r"(?i)^(?!.*rank).*(^|_)(order|do)_", n)]
    return len(find_rank_grid(data, taken=shown)) >= _FEWEST_TASKS


def _name_options(answers: frozenset[str]) -> bool:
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
