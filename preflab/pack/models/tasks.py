"""How a data set's rows make choice tasks, as `r/tasks.R` reads it."""

from collections.abc import Iterable

import numpy as np

from preflab.bestworst.answers import read_answers
from preflab.bestworst.shared_spec import MarksSpec
from preflab.choice.data.constants import level_number
from preflab.choice.data.layout import in_standard_form, require_tasks, runs
from preflab.choice.data.rankings import first_ranks
from preflab.choice.data.spec import AVAILABLE, CHECK_TASKS, ChoiceSpec
from preflab.choice.data.task_columns import own_attributes, owners
from preflab.core.dataset import Dataset, fold
from preflab.core.record import Ints
from preflab.data.column_names import squeezed
from preflab.pack.models.description import Fields, weighting

ALTERNATIVE = "(alternative)"  # the column that R adds
ADDED_OPT_OUT = "(opt-out)"  # its value on the rows that R adds


def level_called(data: Dataset, column: str, name: str) -> str:
    """As the data spell it."""
    levels = data.categories(column)[1]
    return levels[level_number(levels, name, column)]


def choice_tasks(data: Dataset, spec: ChoiceSpec, persons: Iterable[str], counts: str) -> Fields:
    # Numbered afresh, so that each row of the standard form can be traced to its own.
    as_given = spec.replace(would_take="", unmarked_is_opt_out=False)
    standard, read_as, _ = in_standard_form(data.replace(rows=np.arange(data.size)), as_given)
    one_row = read_as.yes_no or read_as.differences
    level, by_name = "", False
    if not spec.rank:
        level = spec.chosen_level and level_called(data, spec.chosen, spec.chosen_level)
        marks_r = data.column(spec.chosen).as_floats()[0][standard.rows]
        by_name = not np.array_equal(marks_r, standard.binary(spec.chosen), equal_nan=True)
    dropped = len(np.unique(standard.rows)) < data.size
    found = (name for name in data.names if dropped and fold(name) == AVAILABLE)
    sizes: tuple[int, ...] | None = None
    if one_row:
        sizes = (1,)
    elif not spec.task or spec.tasks_restart:
        sizes = _sizes(data, spec.respondent, _numbered_tasks(data, spec))
    return sample_fields(data, spec, persons, counts) | {
        "task": None if sizes else spec.task,
        "rows_per_task": sizes,
        "one_row_per_task": one_row or None,
        "differences": spec.numeric if read_as.differences else None,
        "alternative": spec.alternative or None,
        "shown_only_for": _own_attributes(data, spec) or None,
        "chosen": None if spec.rank else spec.chosen,
        **_further_answers(data, spec),
        "empty_cells": _empty_cells(data, standard, spec),
        "chosen_level": level or None,
        "chosen_names_option": (by_name and not one_row and not level) or None,
        "available": spec.available or next(found, None),
        "places_among_offered": (dropped and not read_as.alternative) or None,
    }


def _own_attributes(data: Dataset, spec: ChoiceSpec) -> list[Fields]:
    return [
        {"column": name, "alternatives": tuple(owners(data, spec.alternative, text))}
        for name, text in own_attributes(spec).items()
    ]


def _empty_cells(data: Dataset, standard: Dataset, spec: ChoiceSpec) -> Fields | None:
    """What became of options that lack an attribute which others have."""
    if not (spec.empty_is_level or spec.skip_incomplete):
        return None
    added = {
        name: level
        for name in spec.categorical
        for level in set(standard.categories(name)[1]) - set(data.categories(name)[1])
    }
    return {
        "attributes": (*spec.numeric, *spec.categorical),
        "opt_out": spec.opt_out or None,
        "as_level": [{"column": name, "level": level} for name, level in added.items()] or None,
        "leave_out": spec.skip_incomplete or None,
    }


def _further_answers(data: Dataset, spec: ChoiceSpec) -> Fields:
    level = spec.would_take and spec.would_take_level
    return {
        "ranks": spec.rank or None,
        "top_ranks": spec.top_ranks if spec.rank else None,
        "highest_rank_is_best": (spec.rank and spec.highest_rank_is_best) or None,
        "follow_up": spec.would_take or None,
        "none_against_pick": (spec.would_take and spec.none_against_pick) or None,
        "level_for_taking": level_called(data, spec.would_take, level) if level else None,
        "unmarked_is_opt_out": spec.unmarked_is_opt_out or None,
    }


def best_worst_tasks(
    data: Dataset, spec: MarksSpec, item: str, attribute: str, persons: Iterable[str], counts: str
) -> Fields:
    sizes = None
    if not spec.task:
        best_r = 1.0 * (data.numbers(spec.best) == 1)
        task_r = require_tasks(data.identifiers(spec.respondent)[0], best_r, None)[0]
        sizes = _sizes(data, spec.respondent, task_r)
    prefixed = False
    if attribute:
        names = read_answers(data, spec, item, attribute, ()).owners
        prefixed = not names.keys() <= set(data.categories(item)[1])
    return sample_fields(data, spec, persons, counts) | {
        "task": spec.task or None,
        "rows_per_task": sizes,
        "best": spec.best,
        "worst": spec.worst or None,
        "item": item or None,
        "item_prefix": attribute if prefixed else None,
        "available": spec.available or None,
        "places_among_offered": bool(spec.available) or None,
    }


def sample_fields(
    data: Dataset, spec: ChoiceSpec | MarksSpec, persons: Iterable[str], counts: str
) -> Fields:
    apart = {squeezed(role) for role in CHECK_TASKS if role not in spec.include_tasks}
    roles = data.categories(spec.task_role)[1] if spec.task_role else ()
    roles = tuple(role for role in roles if squeezed(role) in apart)
    return {
        "respondent": spec.respondent,
        "person_variables": tuple(dict.fromkeys(persons)) or None,
        **weighting(spec.weights, counts),
        "check_tasks": [{"column": spec.task_role, "levels": roles}] if roles else None,
    }


def _numbered_tasks(data: Dataset, spec: ChoiceSpec) -> Ints:
    person_r = data.identifiers(spec.respondent)[0]
    if spec.task:
        return runs(person_r, data.identifiers(spec.task)[0])
    chosen_r = data.column(spec.chosen or spec.rank).as_floats()[0]
    if not spec.chosen:
        chosen_r = first_ranks(chosen_r)
    elif spec.chosen_level:
        codes_r, levels = data.categories(spec.chosen)
        chosen_r = 1.0 * (codes_r == level_number(levels, spec.chosen_level, spec.chosen))
    alternative_r = data.categories(spec.alternative)[0] if spec.alternative else None
    return require_tasks(person_r, chosen_r, alternative_r)[0]


def _sizes(data: Dataset, respondent: str, task_r: Ints) -> tuple[int, ...]:
    """The number of rows in each task, person by person; one number if all are alike."""
    in_turn_r = np.argsort(data.identifiers(respondent)[0], kind="stable")
    sizes_t = np.bincount(runs(task_r[in_turn_r]))
    return tuple((sizes_t if np.ptp(sizes_t) else sizes_t[:1]).tolist())
