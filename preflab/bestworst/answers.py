"""Rows of a data set as best-worst tasks. Axes: r rows, t tasks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from preflab.bestworst.marks import as_marks, naming
from preflab.bestworst.shared_spec import MarksSpec
from preflab.choice.data.layout import offered_rows, require_tasks
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.data.tasks import Tasks, read_tasks
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import Note, Problem, counted, info, quoted, raise_any, refuse, warning
from preflab.core.record import Bools, Floats, Ints
from preflab.core.spec import Role
from preflab.data.respondents import MOST_LEVELS
from preflab.numerics.grouping import distinct_rows
from preflab.sample.numbered_tasks import doubt_of_people, with_people, with_task_numbers


class _Reading(ChoiceSpec):
    """Reads the tasks as choices, and takes both marks along through the sorting."""

    marks: Annotated[str, Role("Marks", "1 for best and −1 for worst.")] = ""


@dataclass(frozen=True)
class BestWorstAnswers:
    tasks: Tasks  # its `chosen_t` is only a stand-in where no best was given
    spec: ChoiceSpec
    best_t: Ints  # positions in the task, or -1 for no answer
    worst_t: Ints
    owners: Mapping[str, str]  # case 2: each item's attribute

    @property
    def main_t(self) -> Bools:
        held_t = self.tasks.held_t
        return np.ones(self.tasks.count, dtype=bool) if held_t is None else ~held_t


def _marks(data: Dataset, spec: MarksSpec) -> tuple[Bools, Bools]:
    def read(name: str, allowed: Sequence[int], what: str) -> Floats:
        numbers_r, stray_r = as_marks(data.column(name))
        if (bad_r := stray_r | ~(np.isin(numbers_r, allowed) | np.isnan(numbers_r))).any():
            raise data.bad_cells(
                name,
                bad_r,
                f"A column that should hold only {what} holds",
                "Give each option shown its own row, and mark the one picked with 1. If the column "
                "holds the number or name of the one picked, reshape the data first under Data.",
            )
        return numbers_r

    if spec.worst:
        best_r = read(spec.best, (0, 1), "1 and 0 (or yes and no)")
        worst_r = read(spec.worst, (-1, 0, 1), "1 and 0 (or yes and no)")
        marks = best_r == 1, np.abs(worst_r) == 1
    else:
        both_r = read(spec.best, (-1, 0, 1), "1 for best, −1 for worst and 0")
        marks = both_r == 1, both_r == -1
    for word, name, marked_r in zip(("best", "worst"), (spec.best, spec.worst), marks, strict=True):
        if not marked_r.any():
            raise refuse(
                f"Nothing is marked as {word}.",
                f"Column '{name}'" if name else "The setting 'worst'",
                f"Choose the column that is 1 for the {word}. If people picked only one option, "
                "use the conditional logit.",
            )
    return marks


def _items(data: Dataset, item: str, attribute: str) -> tuple[Column, dict[str, str]]:
    """The items as text. A level that two attributes share, such as 'Low', is two items."""
    for name in filter(None, (item, attribute)):
        if (empty_r := data.column(name).missing).any():
            raise refuse(
                "A row does not say what was shown.",
                f"Column '{name}'",
                "Fill it in, or delete the rows of options that were not shown.",
                data.rows[empty_r],
            )
    codes_r, names = data.categories(item)
    if len(names) > MOST_LEVELS:
        raise refuse(
            f"There are {len(names):,} different items, and PrefLab scores up to {MOST_LEVELS}.",
            f"Column '{item}'",
            "Check that this column names the items. If it does, analyse the tasks of one list of "
            "items at a time, or group the items.",
        )
    owners = {}
    if attribute:
        owner_r, attributes = data.categories(attribute)
        pair_r, member_i = distinct_rows([owner_r, codes_r])
        pairs = [(attributes[owner_r[r]], names[codes_r[r]]) for r in member_i.tolist()]
        plain = all(level.startswith(owner) for owner, level in pairs) and len(pairs) == len(names)
        owners = {level if plain else f"{owner}: {level}": owner for owner, level in pairs}
        codes_r, names = pair_r, tuple(owners)
    label = data.column(item).label
    cells = codes_r.astype(np.int32)
    return Column(name=item, kind="categorical", cells=cells, texts=names, label=label), owners


def _problems(
    data: Dataset, spec: MarksSpec, task_r: Ints, marks: tuple[Bools, Bools], items: Column | None
) -> Iterator[Problem]:
    best_r, worst_r = marks
    roles = "Check that the Respondent and Task columns together identify one task"

    def problem(bad_t: Bools, column: str, cause: str, remedy: str) -> Iterator[Problem]:
        if bad_t.any():
            rows = np.flatnonzero(bad_t[task_r])
            who, which = (data.column(n).text(int(rows[0])) for n in (spec.respondent, spec.task))
            yield Problem(
                f"{counted(int(bad_t.sum()), 'task has', 'tasks have')} {cause}",
                f"Column '{column}', first at respondent {who}, task {which}",
                remedy,
                tuple(data.rows[rows].tolist()),
            )

    worst = spec.worst or spec.best
    for word, column, marked_r in (("best", spec.best, best_r), ("worst", worst, worst_r)):
        yield from problem(
            np.bincount(task_r, marked_r) > 1,
            column,
            f"more than one option marked as {word}.",
            f"{roles}, and keep one mark of each kind in a task.",
        )
    yield from problem(
        np.bincount(task_r, best_r & worst_r) > 0,
        worst,
        "the same option marked as both best and worst.",
        "Empty both marks, or whichever is wrong. A task with only one of them is still used.",
    )
    if items is not None:
        pair_r, _ = distinct_rows([task_r, items.cells])
        twice_r = np.bincount(pair_r)[pair_r] > 1
        repeated = dict.fromkeys(items.text(row) for row in np.flatnonzero(twice_r).tolist())
        yield from problem(
            np.bincount(task_r, twice_r) > 0,
            items.name,
            f"the same item on two rows: {quoted(repeated, 3)}.",
            f"{roles}. If the items are levels of several attributes (case 2), give the column "
            "that names the attribute its role. If one name stands for several items, give each "
            "its own name, or leave those tasks out.",
        )


def _task_numbers(data: Dataset, spec: MarksSpec) -> Ints:
    return distinct_rows([data.identifiers(name)[0] for name in (spec.respondent, spec.task)])[0]


def _in_standard_form(data: Dataset, spec: MarksSpec) -> tuple[Dataset, MarksSpec, list[Note]]:
    """With numbered tasks, and only the options that were offered."""
    data, spec, notes = with_people(data, spec)
    given = data, spec
    if not spec.task:
        person_r = data.identifiers(spec.respondent)[0]
        task_r, how = require_tasks(person_r, 1.0 * _marks(data, spec)[0], None)
        data, name = with_task_numbers(data, spec.respondent, task_r)
        spec, notes = spec.replace(task=name), [info(how)]
    if _task_numbers(data, spec).max() == data.identifiers(spec.respondent)[0].max():
        notes += doubt_of_people(*given)
    if spec.available:
        data, told = offered_rows(data, spec.available, np.logical_or(*_marks(data, spec)))
        notes += told
    return data, spec, notes


def read_answers(
    data: Dataset,
    spec: MarksSpec,
    item: str,
    attribute: str,
    variables: Sequence[str],
    *,
    hold_out: bool = False,
    **utility: Any,
) -> BestWorstAnswers:
    """`utility` holds settings of a ChoiceSpec. Without an item, the rows are whole profiles."""
    for name in filter(None, (spec.best, spec.worst)) if item else ():
        if (named_r := naming(data, name, item)) is not None:
            data = data.with_column(Column.of(name, named_r))
    data, spec, notes = _in_standard_form(data, spec)
    best_r, worst_r = _marks(data, spec)
    task_r = _task_numbers(data, spec)
    items, owners = _items(data, item, attribute) if item else (None, {})
    raise_any(_problems(data, spec, task_r, (best_r, worst_r), items))
    if items is not None:
        data = data.with_column(items)
        utility |= {"categorical": (item,), "alternative": item, "find_opt_out": False}
    marks = spec.worst or "\0".join(data.names[:2])  # a name that no column has
    picked_r = np.where(np.bincount(task_r, best_r)[task_r] > 0, best_r, worst_r)
    data = data.with_column(Column.of(spec.best, picked_r))
    data = data.with_column(Column.of(marks, best_r * 1.0 - worst_r))
    shared = spec.model_dump(
        include={"respondent", "task", "task_role", "include_tasks"}
        | {"weights", "counts", "find_counts"}
    )
    reading = _Reading(chosen=spec.best, marks=marks, skip_unanswered=True, **shared, **utility)
    tasks = read_tasks(data, reading, variables, hold_out)
    tasks = replace(tasks, notes=(*notes, *tasks.notes))

    best_t, worst_t = np.full((2, tasks.count), -1)
    for sign, position_t in ((1, best_t), (-1, worst_t)):
        marked_r = tasks.data.numbers(marks) == sign
        position_t[tasks.task_r[marked_r]] = tasks.position_r[marked_r]
    if partial := int(((best_t < 0) | (worst_t < 0)).sum()):
        text = f"{counted(partial, 'task has', 'tasks have')} only a best or only a worst."
        note = info(f"{text} That one answer is used.")
        if partial > tasks.count / 4:
            note = warning(f"{note.text} With so many, check that both columns were read whole.")
        tasks = replace(tasks, notes=(*tasks.notes, note))
    return BestWorstAnswers(tasks, reading, best_t, worst_t, owners)
