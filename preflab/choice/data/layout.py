"""The ways in which a file marks its tasks and choices, brought to one form.

That form has a row for each option offered, a column of task numbers, and 1 for the option picked.
Axes: r rows, t tasks, n respondents.
"""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from preflab.choice.data.constants import marked_by_level
from preflab.choice.data.dual_response import follow_up_columns, with_follow_up
from preflab.choice.data.empty_levels import with_empty_levels
from preflab.choice.data.rankings import are_rankings, with_checked_ranks, with_first_ranks
from preflab.choice.data.spec import AVAILABLE, ChoiceSpec
from preflab.choice.data.task_columns import unused_design, with_own_attributes
from preflab.choice.data.terms import with_terms_spelled_out
from preflab.choice.data.yes_no_tasks import (
    are_named_differences,
    as_pairs,
    with_opt_out_rows,
    with_refusals,
)
from preflab.core.dataset import Column, Dataset, fold
from preflab.core.problem import InputError, Note, counted, info, quoted, refuse, warning
from preflab.core.record import Bools, Floats, Ints
from preflab.data.column_names import WORST, unused_name, words
from preflab.data.respondents import place_in_group
from preflab.numerics.grouping import distinct_rows
from preflab.sample.numbered_tasks import doubt_of_people, with_people, with_task_numbers
from preflab.surveys.further_answers import follow_up_names, rank_names

S = TypeVar("S", bound=ChoiceSpec)


def in_standard_form(data: Dataset, spec: S) -> tuple[Dataset, S, list[Note]]:
    """The data in that form, the settings that read them so, and what was done to get there."""
    _check_kind_of_answer(spec)
    has_own_picks = bool(spec.chosen)
    if spec.rank and not has_own_picks:
        data, spec = with_first_ranks(data, spec)
    data, spec, notes = with_people(data, spec)
    given = data, spec
    data, told = with_own_attributes(data, spec)
    notes += told
    data, spec, told = _with_marked_options(data, spec)
    notes += [*told, *unused_design(data, spec, _task_numbers(data, spec))]
    if spec.respondent_is == "unstated" and _has_one_task_each(data, spec):
        notes += doubt_of_people(*given)
    if spec.empty_is_level:
        data, told = with_empty_levels(data, spec, _task_numbers(data, spec))
        notes += told
    if spec.rank:
        data, told = with_checked_ranks(data, spec, _task_numbers(data, spec), has_own_picks)
    elif spec.would_take:
        data, spec, told = with_follow_up(data, spec, _task_numbers(data, spec))
    elif spec.unmarked_is_opt_out:
        text = "An opt-out was added to every task, as the pick wherever no other option is marked."
        (data, spec), told = with_opt_out_rows(data, spec), [info(text)]
    else:
        told = list(_unused_answers(data, spec))
    return data, spec, [*notes, *told]


def _has_one_task_each(data: Dataset, spec: ChoiceSpec) -> bool:
    return bool(_task_numbers(data, spec).max() == data.identifiers(spec.respondent)[0].max())


def _check_kind_of_answer(spec: ChoiceSpec) -> None:
    kinds = ("rank", "would_take", "yes_no", "differences", "unmarked_is_opt_out")
    given = [name for name in kinds if getattr(spec, name)]
    if (spec.rank or spec.would_take) and len(given) > 1:
        labels = quoted(spec.controls()[name].label for name in given)
        raise refuse(f"{labels} cannot be combined.", f"The settings {quoted(given)}", "Keep one.")


def _task_numbers(data: Dataset, spec: ChoiceSpec) -> Ints:
    return distinct_rows([data.identifiers(name)[0] for name in (spec.respondent, spec.task)])[0]


def _unused_answers(data: Dataset, spec: ChoiceSpec) -> Iterator[Note]:
    used = spec.used_columns()
    free = [name for name in data.names if name not in used]
    ranks, follow_ups = rank_names(free), follow_up_names(free)
    worsts = [name for name in free if set(words(name).split()) & set(WORST)]
    if not (ranks or follow_ups or worsts):
        return
    person_r, task_r = data.identifiers(spec.respondent)[0], _task_numbers(data, spec)
    if worst := next((name for name in worsts if _marks_worst(data, spec, name, task_r)), None):
        yield warning(
            f"This model uses only the best picks, and leaves out the worst picks in '{worst}'. "
            "To use both, run Best-worst scaling, where 'Fit by' offers maximum likelihood and "
            "hierarchical Bayes."
        )
    for name in follow_up_columns(data, free, person_r, task_r, data.binary(spec.chosen) == 1):
        yield info(
            f"'{name}' looks like a follow-up to each choice, and was not used. If it says whether "
            "people would take their pick, give it the role 'Would take it' (would_take)."
        )
    for name in ranks:
        if are_rankings(data.column(name).as_floats()[0], task_r):
            yield info(f"'{name}' seems to hold rankings. To use them, give it the role Rank.")


def _marks_worst(data: Dataset, spec: ChoiceSpec, name: str, task_r: Ints) -> bool:
    """Whether it picks one option of most tasks, and hardly ever the best."""
    try:
        marks_r = picks_by_name(data, name, spec.alternative, task_r)
    except InputError:
        return False
    worst_r = (data.column(name).as_floats()[0] if marks_r is None else marks_r) == 1
    both = (worst_r & (data.binary(spec.chosen) == 1)).sum()
    return bool((np.bincount(task_r, worst_r) == 1).mean() > 0.5 and both <= 0.05 * worst_r.sum())


def _with_marked_options(data: Dataset, spec: S) -> tuple[Dataset, S, list[Note]]:
    notes: list[Note] = []
    if spec.yes_no and not spec.task and are_named_differences(data, spec.numeric):
        spec = spec.replace(yes_no=bool(spec.categorical), differences=not spec.categorical)
    if spec.chosen_level:
        data = data.with_column(
            Column.of(spec.chosen, marked_by_level(data, spec.chosen, spec.chosen_level))
        )
    if not spec.task or spec.tasks_restart:
        task_r, how = _tasks(data, spec)
        notes.append(info(how))
        data, name = with_task_numbers(data, spec.respondent, task_r)
        spec = spec.replace(task=name, tasks_restart=False)
    spec, told = with_terms_spelled_out(data, spec)
    notes += told
    if spec.differences:
        text = "Each row was read as a pair: the first option's attributes less the second's."
        if not spec.constants:
            text += " There is no constant; to add one, tick 'A constant for each alternative'."
        return *as_pairs(data, spec), [*notes, info(text)]
    if spec.yes_no:
        data, spec = with_refusals(data, spec)
    offers = spec.available or AVAILABLE in map(fold, data.names)
    if not offers and not _may_name_options(data, spec.chosen, spec.alternative):
        return data, spec, notes
    task_r = _task_numbers(data, spec)
    if task_r.max() + 1 == data.size and not data.column(spec.chosen).is_binary:
        raise refuse(
            "Each row seems to hold a whole task, but the model needs a row for each option.",
            f"Columns '{spec.respondent}' and '{spec.task}'",
            "Go to Data and press Reshape (in a recipe, add a reshape step or guess = true). If "
            "each row is one option, check those two columns. If the answers are ratings, use "
            "Rated profiles (in a recipe: rated-profiles).",
        )
    if (picked_r := picks_by_name(data, spec.chosen, spec.alternative, task_r)) is not None:
        data = data.with_column(Column.of(spec.chosen, picked_r))
        notes.append(info(f"'{spec.chosen}' was read as naming the option that was picked."))
    picked_r = data.binary(spec.chosen)
    if available := spec.available or _unassigned_availability(data, spec, picked_r == 1):
        if not spec.alternative and is_in_runs(task_r):  # an option keeps its place among all
            spec = spec.replace(alternative=unused_name("alternative", data.names))
            data = data.with_column(Column.of(spec.alternative, place_in_group(task_r) + 1))
        data, told = offered_rows(data, available, picked_r == 1)
        spec = spec.replace(available=available if told else "")
        notes += told
    return data, spec, notes


def is_in_runs(group_r: Ints) -> bool:
    """Whether each group's rows lie together."""
    return np.count_nonzero(np.diff(group_r)) + 1 == len(np.unique(group_r))


def runs(*columns: Ints) -> Ints:
    """Numbers the rows from 0, stepping up wherever one of the columns changes."""
    return np.append(0, np.cumsum(np.logical_or.reduce([np.diff(c) != 0 for c in columns])))


def _tasks(data: Dataset, spec: ChoiceSpec) -> tuple[Ints, str]:
    person_r = data.identifiers(spec.respondent)[0]
    if spec.yes_no or spec.differences:
        return np.arange(data.size), "Each row was numbered as a task."
    if spec.task:
        how = f"'{spec.task}' starts again within a respondent: each run of rows is a task."
        return runs(person_r, data.identifiers(spec.task)[0]), how
    alternative_r = data.categories(spec.alternative)[0] if spec.alternative else None
    return require_tasks(person_r, data.column(spec.chosen).as_floats()[0], alternative_r)


def require_tasks(person_r: Ints, chosen_r: Floats, alternative_r: Ints | None) -> tuple[Ints, str]:
    """Each row's task, and a sentence on how they were found."""
    if (task_r := tasks_from_order(person_r, chosen_r, alternative_r)) is None:
        raise refuse(
            "No column has the role 'Task', and the order of the rows does not show which "
            "options were offered together.",
            "The setting 'task'",
            "Choose the column that numbers each person's tasks. If each row is a whole task, "
            "tick 'Yes/no tasks' (yes_no) or 'Pairs given as differences' (differences), or "
            "reshape the data.",
        )
    if task_r.max() == person_r.max():
        return task_r, "No column numbers the tasks: each respondent made one choice."
    return task_r, "No column numbers the tasks, so they were numbered from the order of the rows."


def tasks_from_order(person_r: Ints, chosen_r: Floats, alternative_r: Ints | None) -> Ints | None:
    """Each row's task, if a person's rows fall into groups that have one pick each.

    `chosen_r` is 1 for a pick, or the picked option's number, or NaN throughout for its name.
    """
    order = np.argsort(person_r, kind="stable")
    chosen = np.nan_to_num(chosen_r[order])
    picked = chosen == 1 if chosen.any() and (chosen > 1).mean() < 0.02 else None
    alternative = None if alternative_r is None else alternative_r[order]
    options = int(chosen.max())
    if picked is None and alternative is None and options > 1:
        whole = not (np.bincount(person_r) % options).any()
        if whole and not np.ptp(chosen.reshape(-1, options), axis=1).any():
            return (np.arange(len(order)) // options)[np.argsort(order)]
    for sorted_r in _possible_tasks(person_r[order], picked, alternative):
        sizes_t = np.bincount(sorted_r)
        picks_t = np.ones(len(sizes_t)) if picked is None else np.bincount(sorted_r, picked)
        # The few tasks with several picks are reported later, with their rows.
        if (sizes_t > 1).mean() > 0.9 and (picks_t > 1).mean() < 0.02 and picks_t.mean() > 0.5:
            return sorted_r[np.argsort(order)]
    return None


def _possible_tasks(
    person_r: Ints, picked_r: Bools | None, alternative_r: Ints | None
) -> Iterator[Ints]:
    """For rows in order of person."""
    if alternative_r is not None:
        if len(distinct_rows([person_r, alternative_r])[1]) == len(person_r):
            yield runs(person_r)
        # Options shown in random order: each run of so many rows holds them all.
        options = len(np.unique(alternative_r))
        by_count_r = runs(person_r, place_in_group(person_r) // options)
        whole = not (np.bincount(person_r) % options).any()
        if whole and len(distinct_rows([by_count_r, alternative_r])[1]) == len(person_r):
            yield by_count_r
        # A task begins where the alternatives start over.
        usual_r = _usual_order(person_r, alternative_r)
        yield runs(person_r, np.append(0, np.cumsum(np.diff(usual_r) <= 0)))
    if picked_r is not None and picked_r.any():
        yield runs(person_r)
        rows_n, picks_n = np.bincount(person_r), np.bincount(person_r, picked_r)
        size = int(np.median(rows_n[picks_n > 0] / picks_n[picks_n > 0]))
        for options in range(size, max(1, size - 3), -1):  # skipped tasks make `size` too large
            # Someone who lacks a row cannot be divided into tasks, and is left out row by row.
            if (odd_n := rows_n % options > 0).sum() <= 0.05 * np.count_nonzero(rows_n):
                place_r = place_in_group(person_r)
                yield runs(person_r, np.where(odd_n[person_r], place_r, place_r // options))


def _usual_order(person_r: Ints, alternative_r: Ints) -> Ints:
    """Labels need not come alphabetically. Their order is the one that starts over least often."""
    _, first, code_r = np.unique(alternative_r, return_index=True, return_inverse=True)
    as_met_r = np.argsort(np.argsort(first))[code_r]
    same_person = np.diff(person_r) == 0
    return min((code_r, as_met_r), key=lambda r: int(((np.diff(r) <= 0) & same_person).sum()))


def _may_name_options(data: Dataset, chosen: str, alternative: str) -> bool:
    """A column of 0 and 1 names options only if they too are numbered 0 and 1."""
    numbered_so = bool(alternative) and data.column(alternative).is_binary
    return numbered_so or not data.column(chosen).is_binary


def picks_by_name(data: Dataset, chosen: str, alternative: str, task_r: Ints) -> Floats | None:
    """1 and 0 from a column that holds the picked option's number or name; None if it does not.

    The number may stand on every row of the task, on its first, or on the picked option's own.
    """
    if not _may_name_options(data, chosen, alternative):
        return None
    column = data.column(chosen)
    codes_r, answers = column.levels()
    place_r = place_in_group(task_r)
    if alternative:
        option_r, options = data.column(alternative).levels()
    elif is_in_runs(task_r):
        option_r, options = place_r, tuple(str(n + 1) for n in range(place_r.max() + 1))
    else:
        return None
    known = {fold(option): number for number, option in enumerate(options)}
    named_r = np.array([*(known.get(fold(answer), -2) for answer in answers), -1])[codes_r]
    sizes_t = np.bincount(task_r)
    code_t = np.full(len(sizes_t), -1)
    np.maximum.at(code_t, task_r, codes_r)
    agreed_t = np.bincount(task_r, codes_r != code_t[task_r]) == 0
    if (judged_t := (code_t >= 0) & (sizes_t > 1)).sum() == 0 or (named_r >= 0).sum() == 0:
        return None
    if agreed_t[judged_t].mean() > 0.9:
        given_r = codes_r >= 0
    else:
        given_r = (codes_r >= 0) & (column.as_floats()[0] != 0)
        placed = max((place_r == 0)[given_r].mean(), (named_r == option_r)[given_r].mean())
        if column.is_binary or placed < 1 or np.bincount(task_r, given_r).max() > 1:
            return None
    named_t = np.full(len(sizes_t), -3)
    np.maximum.at(named_t, task_r[given_r], named_r[given_r])
    picked_r = (option_r == named_t[task_r]) & (option_r >= 0)
    unmatched_r = given_r & (np.bincount(task_r, picked_r) == 0)[task_r]
    if (bad_r := unmatched_r | (given_r & (named_r != named_t[task_r]))).any():
        raise data.bad_cells(
            chosen,
            bad_r,
            "This column names the option picked, but in some tasks it does not name just one of "
            "the options:",
            "Correct these cells. If they stand for no answer, make them missing codes; if for "
            "'neither', add a row for that option.",
        )
    return np.where(named_t[task_r] < 0, np.nan, picked_r)


def _unassigned_availability(data: Dataset, spec: ChoiceSpec, picked_r: Bools) -> str:
    """The column that Reshape makes needs no role. One that contradicts the choices is another."""
    for column in data.columns:
        unused = fold(column.name) == AVAILABLE and column.name not in spec.used_columns()
        if unused and column.is_binary:
            absent_r = column.as_floats()[0] == 0
            if (absent_r & picked_r).sum() <= 0.02 * absent_r.sum() or not absent_r.any():
                return column.name
    return ""


def offered_rows(data: Dataset, available: str, picked_r: Bools) -> tuple[Dataset, list[Note]]:
    offered_r, place = data.binary(available), f"Column '{available}'"
    if np.isnan(offered_r).any():
        raise refuse(
            "Some rows do not say whether the option was offered.",
            place,
            "Enter 1 if it was offered and 0 if not.",
            data.rows[np.isnan(offered_r)],
        )
    if (impossible_r := picked_r & (offered_r == 0)).any():
        raise refuse(
            "An option was picked although it is marked as not offered.",
            place,
            "Correct the choice or the mark. The column should be 1 for the options offered.",
            data.rows[impossible_r],
        )
    if not offered_r.any():
        raise refuse("No option is marked as offered.", place, "Choose another column.")
    if offered_r.all():
        return data, []
    absent = counted(int((offered_r == 0).sum()), "option was", "options were")
    text = f"{absent} not offered ('{available}' is 0), and left out of the task."
    return data.take(offered_r == 1), [info(text)]
