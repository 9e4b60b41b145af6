"""Exports with a row per person in which each task sets one profile against a fixed option, so
that the levels of only that profile are recorded."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from preflab.core.dataset import Dataset
from preflab.data.column_names import PICK_WORDS, all_worded
from preflab.data.item_sets import cohesion
from preflab.data.study_columns import is_bookkeeping
from preflab.numerics.grouping import distinct_rows
from preflab.surveys.further_answers import follow_up_names
from preflab.surveys.joining.picks_without_tasks import PICKS, name_options
from preflab.surveys.joining.shown_levels import Grid, ShownLevels
from preflab.surveys.pooling import pooled

_FEWEST_TASKS, _MOST_LEVELS = 3, 15
_NEARLY = 1.2  # a level may have been mistyped for a while
_Series = Mapping[str, Sequence[str]]  # columns by task, under their name without its number


def find_one_profile(data: Dataset) -> tuple[ShownLevels, tuple[str, ...]] | None:
    """The levels, set down for the first of two options, and each task's column of answers."""
    for series in _series(data.names):
        answers = [own for own in series.values() if _are_picks(data, own)]
        if len(answers) != 1:
            continue
        others = {stem: own for stem, own in series.items() if own is not answers[0]}
        levels = {stem: own for stem, own in others.items() if _are_levels(data, own)}
        levels = {s: own for s, own in levels.items() if not _numbers_cards(data, s, levels)}
        if len(levels) > 1:
            grids: dict[str, Grid] = {
                stem: tuple((name, "") for name in own) for stem, own in levels.items()
            }
            return ShownLevels(grids, {}, has_one_profile=True), tuple(answers[0])
    return None


def _series(names: Sequence[str]) -> Iterator[_Series]:
    """The answers may be numbered along with the survey's other questions."""
    forms: dict[tuple[str, str], dict[int, str]] = {}
    for name in names:
        if found := re.fullmatch(r"(\D*)(\d{1,4})(\D.*)?", name):
            forms.setdefault((found[1], found[3] or ""), {})[int(found[2])] = name
    shapes = [tuple(sorted(own)) for own in forms.values() if len(own) >= _FEWEST_TASKS]
    for tasks in dict.fromkeys(shape for shape in shapes if shapes.count(shape) > 1):
        whole = {form: own for form, own in forms.items() if own.keys() >= set(tasks)}
        starts = {start for start, _ in whole}
        yield {
            (end.strip("_. ") if end and len(starts) == 1 else f"{start}{end}".strip("_. ")): [
                own[task] for task in tasks
            ]
            for (start, end), own in whole.items()
        }


def _texts(data: Dataset, names: Sequence[str]) -> frozenset[str]:
    return frozenset(text for name in names for text in data.column(name).coded()[1])


def _are_picks(data: Dataset, names: Sequence[str]) -> bool:
    texts = _texts(data, names)
    named = PICKS.fullmatch(re.sub(r"[\W\d_]", "", names[0])) or all_worded(names, PICK_WORDS)
    return len(texts) == 2 and bool(named or name_options(texts))


def _are_levels(data: Dataset, names: Sequence[str]) -> bool:
    """A person's further answers go together from task to task. Levels do so only in blocks."""
    columns = [data.column(name) for name in names]
    if follow_up_names(names) or any(map(is_bookkeeping, columns)):
        return False
    if not 1 < len(_texts(data, names)) <= _MOST_LEVELS:
        return False
    alike = len({column.coded()[1] for column in columns}) == 1
    return not alike or cohesion(data, names) <= 0.1 + 1.5 / np.sqrt(data.size)


def _numbers_cards(data: Dataset, stem: str, levels: _Series) -> bool:
    """Whether it counts a task's versions, each of which fixes all the levels."""
    codes = {s: pooled(s, [*map(data.column, own)]).coded() for s, own in levels.items()}
    code_r, texts = codes[stem]
    if len(levels) < 3 or texts != tuple(str(n + 1) for n in range(len(texts))):
        return False
    cards = [np.repeat(np.arange(len(levels[stem])), data.size), code_r]
    every = [*cards, *(own_r for own_r, _ in codes.values())]
    return len(distinct_rows(every)[1]) <= _NEARLY * len(distinct_rows(cards)[1])
