"""Columns that change from task to task, but are repeated on all of a task's rows.

Such a column cancels out of a logit, unless it is read as belonging to some alternatives only.
Axes: r rows, t tasks, n respondents, l levels.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from preflab.choice.data.constants import level_number
from preflab.choice.data.spec import ChoiceSpec
from preflab.core.dataset import Column, Dataset, fold
from preflab.core.problem import Note, info, listing, quoted, refuse, warning
from preflab.core.record import Bools, Ints
from preflab.data.column_names import ANY_TASK, BLOCK, PICK_WORDS, WORST, all_worded, squeezed
from preflab.data.respondents import place_in_group
from preflab.numerics.grouping import distinct_rows
from preflab.surveys.further_answers import follow_up_names

_MOST_PEOPLE, _FEWEST_TASKS = 300, 30
_MOST_LEVELS, _MOST_PLACES = 12, 6
_RAREST = 0.2  # of the commonest level: a design shows its levels about equally often
_MOST_DISPERSION = 1.4  # χ² per degree of freedom between people, which is 1 for random levels
_RECORDS = (*ANY_TASK, *BLOCK, *PICK_WORDS, *WORST, "order", "position", "page", "round", "trial")
_ANSWERS = re.compile(r"certain|sure|confiden|difficult|avail|^av[\W_]|[\W_]av$", re.IGNORECASE)


def named_owners(text: str, labels: Sequence[str]) -> list[str]:
    """The alternatives that a value of `belongs_to` names."""
    return [text] if fold(text) in map(fold, labels) else [own.strip() for own in text.split(";")]


def owners(data: Dataset, alternative: str, text: str) -> list[str]:
    """As the data spell them."""
    labels = data.categories(alternative)[1]
    return [labels[level_number(labels, own, alternative)] for own in named_owners(text, labels)]


def own_attributes(spec: ChoiceSpec) -> dict[str, str]:
    listed = (*spec.numeric, *spec.categorical)
    return {name: text for name, text in spec.belongs_to.items() if text and name in listed}


def emptied_elsewhere(data: Dataset, alternative: str, belongs_to: Mapping[str, str]) -> Dataset:
    """With each of these columns empty on the rows of the alternatives that do not have it."""
    option_r, labels = data.categories(alternative)
    for name, text in belongs_to.items():
        codes = [labels.index(label) for label in owners(data, alternative, text)]
        column = data.column(name)
        cells = np.where(np.isin(option_r, codes), column.cells, -1 if column.texts else np.nan)
        data = data.with_column(column.replace(cells=cells.astype(column.cells.dtype)))
    return data


def with_own_attributes(data: Dataset, spec: ChoiceSpec) -> tuple[Dataset, list[Note]]:
    if not (own := own_attributes(spec)):
        return data, []
    if not spec.alternative:
        raise refuse(
            f"{quoted(own)} cannot be given to an alternative, since no column names those.",
            "The setting 'belongs_to'",
            "Give the column that names the options the role Alternative.",
        )
    pairs = [f"'{name}' ({text})" for name, text in own.items()]
    note = info(f"Read as shown for some alternatives only: {listing(pairs, 12)}.")
    return emptied_elsewhere(data, spec.alternative, own), [note]


def _share_varying(code_r: Ints, group_r: Ints) -> float:
    values_g = np.bincount(group_r[distinct_rows([group_r, code_r])[1]])
    return float((values_g[values_g > 0] > 1).mean())


def changes_by_task(column: Column, person_r: Ints, task_r: Ints) -> bool:
    """Within most people, and never within a task."""
    code_r = column.levels()[0]
    return not _share_varying(code_r, task_r) and _share_varying(code_r, person_r) > 0.5


def match(first_r: Ints, second_r: Ints) -> bool:
    """Whether each value of one goes with just one value of the other."""
    pairs = len(distinct_rows([first_r, second_r])[1])
    return pairs == len(np.unique(first_r)) == len(np.unique(second_r))


def is_named_as_a_record(name: str) -> bool:
    if squeezed(name) in _RECORDS or all_worded([name], _RECORDS) or follow_up_names([name]):
        return True
    return bool(_ANSWERS.search(name))


def designed_columns(
    data: Dataset, names: Sequence[str], person_r: Ints, task_r: Ints, picked_r: Bools
) -> list[str]:
    """Those that change by task as a design's levels do. Records have many values, answers differ
    between people, and copies match something on the row of one option or of the pick."""
    rows = np.flatnonzero(person_r < _MOST_PEOPLE)
    person_r, picked_r, task_r = person_r[rows], picked_r[rows], task_r[rows]
    if not names or not _FEWEST_TASKS <= len(np.unique(task_r)) < len(task_r):
        return []
    data, member_t = data.take(rows), distinct_rows([task_r])[1]
    found = [
        column
        for column in map(data.column, names)
        if _is_balanced(column.levels()[0][member_t], person_r[member_t])
        and changes_by_task(column, person_r, task_r)
        and not is_named_as_a_record(column.name)
    ]
    if not found:
        return []
    place_r = place_in_group(task_r)
    codes = (column.levels()[0] for column in data.columns)
    varying = [place_r, *(code_r for code_r in codes if _share_varying(code_r, task_r))]
    marks = [picked_r, *(place_r == j for j in range(min(place_r.max() + 1, _MOST_PLACES)))]

    def is_a_copy(own_r: Ints) -> bool:
        return any(match(own_r[at_r], other_r[at_r]) for at_r in marks for other_r in varying)

    return [column.name for column in found if not is_a_copy(column.levels()[0])]


def _is_balanced(code_t: Ints, person_t: Ints) -> bool:
    """Whether everyone meets a few levels about equally often, and some of them twice."""
    level_t, person_t = distinct_rows([code_t])[0], distinct_rows([person_t])[0]
    if code_t.min() < 0 or not 0 < level_t.max() < _MOST_LEVELS:
        return False
    count_nl = np.zeros((person_t.max() + 1, level_t.max() + 1))
    np.add.at(count_nl, (person_t, level_t), 1)
    count_l = count_nl.sum(axis=0)
    if count_nl.max() < 2 or count_l.min() < _RAREST * count_l.max():
        return False
    expected_nl = count_nl.sum(axis=1, keepdims=True) * count_l / len(code_t)
    freedom = (len(count_nl) - 1) * (len(count_l) - 1)
    most = max(_MOST_DISPERSION * freedom, freedom + 3 * np.sqrt(2 * freedom))
    return bool((np.square(count_nl - expected_nl) / expected_nl).sum() <= most)


def unused_design(data: Dataset, spec: ChoiceSpec, task_r: Ints) -> Iterator[Note]:
    used, person_r = spec.used_columns(), data.identifiers(spec.respondent)[0]
    free = [name for name in data.names if name not in used]
    if found := designed_columns(data, free, person_r, task_r, data.binary(spec.chosen) == 1):
        yield warning(
            f"The model leaves out {quoted(found, 8)}, whose values change from task to task as a "
            "design's levels do. If people were shown one, list it as an attribute and name its "
            "alternative under 'Shown for one alternative' (belongs_to). Otherwise list it under "
            "'Left out on purpose' (set_aside)."
        )
    if spec.set_aside:
        yield info(f"Left out on purpose: {quoted(spec.set_aside, 12)}.")
