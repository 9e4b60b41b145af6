"""Rows of a data set as answered choice tasks, with an account of those left out."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from preflab.choice.data.spec import CHECK_TASKS, ChoiceSpec
from preflab.core.dataset import Column, Dataset
from preflab.core.flow import FlowStep
from preflab.core.problem import Note, Problem, counted, info, listing, raise_any, refuse, warning
from preflab.core.record import Bools, Floats, Ints, Record
from preflab.data.column_names import squeezed
from preflab.data.counted_rows import counts_in, with_everyone
from preflab.data.respondents import Respondents, place_in_group
from preflab.numerics.grouping import distinct_rows

Variable = tuple[Floats, tuple[str, ...]]

MOST_OPTIONS = 100
_UNANSWERED = "Task not answered"
_USUAL_SHARE_BLANK = 0.05  # nearly every survey has people who skip a task or stop part-way


@dataclass(frozen=True)
class Tasks:
    """Axes: r rows, in order of respondent, task and alternative; t tasks; n respondents."""

    data: Dataset  # the rows that are analysed, in that order
    task_r: Ints
    position_r: Ints
    chosen_t: Ints  # the position of the option picked
    person_t: Ints
    ids: tuple[str, ...]
    weights_n: Floats  # averaging 1
    variables: Mapping[str, Variable]  # of the respondents, with no value missing
    flow: tuple[FlowStep, ...]
    notes: tuple[Note, ...]
    chosen_in_file_t: Ints | None = None  # its position before sorting by alternative
    held_t: Bools | None = None  # the hold-out tasks, if they were asked for and there are any
    rank_r: Ints | None = None  # from 1, and 0 for an option that was not ranked
    taken_t: Floats | None = None  # in dual response: 1, 0, or NaN if that was not answered
    none_against_pick: bool = False
    in_file_r: Ints | None = None  # with ranks: numbers that put the rows in the file's order

    @property
    def count(self) -> int:
        return len(self.person_t)

    @property
    def picked_r(self) -> Bools:
        return np.asarray(self.position_r == self.chosen_t[self.task_r])

    def per_task(self, flags_r: Bools) -> Ints:
        return np.bincount(self.task_r[flags_r], minlength=self.count)

    def take(self, kept_t: Bools) -> "Tasks":
        """Some of the tasks, with the same list of respondents."""
        kept_r, in_file_t = kept_t[self.task_r], self.chosen_in_file_t
        return replace(
            self,
            data=self.data.take(kept_r),
            task_r=(np.cumsum(kept_t) - 1)[self.task_r[kept_r]],
            position_r=self.position_r[kept_r],
            chosen_t=self.chosen_t[kept_t],
            person_t=self.person_t[kept_t],
            chosen_in_file_t=None if in_file_t is None else in_file_t[kept_t],
            held_t=None,
            rank_r=None if self.rank_r is None else self.rank_r[kept_r],
            taken_t=None if self.taken_t is None else self.taken_t[kept_t],
            in_file_r=None if self.in_file_r is None else self.in_file_r[kept_r],
        )

    def digest(self) -> str:
        chosen_t = self.chosen_t if self.chosen_in_file_t is None else self.chosen_in_file_t
        found = hashlib.sha256("\0".join(self.ids).encode())
        sizes_t = np.bincount(self.task_r)
        answers = [self.person_t, sizes_t, chosen_t, self.weights_n * 1e6]
        if self.taken_t is not None:
            answers.append(np.nan_to_num(self.taken_t, nan=-1))
        if self.rank_r is not None and self.in_file_r is not None:
            rank_r = np.where(
                self.rank_r < sizes_t[self.task_r], self.rank_r, 0
            )  # the last follows
            if (rank_r > 1).any():
                answers.append(rank_r[np.lexsort([self.in_file_r, self.task_r])])
        for values in answers:
            found.update(np.rint(values).astype("<i8").data)
        return found.hexdigest()[:24]


class PersonVariable(Record):
    values_n: Floats  # numbers, or positions in `levels`
    levels: tuple[str, ...]  # those that somebody in the sample has

    @staticmethod
    def of(tasks: Tasks, name: str) -> "PersonVariable":
        values_n, levels = tasks.variables[name]
        if levels:
            shown, codes_n = np.unique(values_n, return_inverse=True)
            values_n, levels = codes_n.astype(float), tuple(levels[int(code)] for code in shown)
        return PersonVariable(values_n=values_n, levels=levels)


def read_tasks(
    data: Dataset, spec: ChoiceSpec, person_variables: Sequence[str] = (), hold_out: bool = False
) -> Tasks:
    """With `hold_out`, those tasks are kept and marked, for `encode` to set aside."""
    people = Respondents.of(data, spec.respondent)
    task_code_r, task_names = data.identifiers(spec.task)
    task_r, member_t = distinct_rows([people.person_r, task_code_r])
    person_t, chosen_r = people.person_r[member_t], data.binary(spec.chosen)
    sizes_t = np.bincount(task_r)
    picks_t = np.bincount(task_r[chosen_r == 1], minlength=len(sizes_t))
    empty_t = np.bincount(task_r[np.isnan(chosen_r)], minlength=len(sizes_t)) == sizes_t
    unanswered_t = (picks_t == 0) & (empty_t | spec.skip_unanswered)
    alternative_r = data.categories(spec.alternative)[0] if spec.alternative else None

    def problem(bad_t: Bools, cause: str, remedy: str) -> Iterator[Problem]:
        if bad_t.any():
            first = member_t[bad_t.argmax()]
            place = (
                f"Column '{spec.rank or spec.chosen}', first at respondent "
                f"{people.ids[people.person_r[first]]}, task {task_names[task_code_r[first]]}"
            )
            tasks = counted(int(bad_t.sum()), "task has", "tasks have")
            yield Problem(
                f"{tasks} {cause}", place, remedy, tuple(data.rows[bad_t[task_r]].tolist())
            )

    check_roles = "Check that the Respondent and Task columns together identify one task"
    raise_any(
        [
            *problem(
                (picks_t == 0) & ~unanswered_t & (sizes_t > 1),
                "no option marked as chosen.",
                "Mark the option picked with 1. If 'neither' was picked, add a row for it. If the "
                "task was skipped, tick 'Leave out tasks with no choice' (skip_unanswered).",
            ),
            *problem(
                picks_t > 1,
                "more than one option marked as chosen.",
                f"{check_roles} and that no row is repeated, and keep a single 1 in each task. "
                "If a person's task numbers start again, tick 'Task numbers start again' "
                "(tasks_restart).",
            ),
            *problem(
                sizes_t > MOST_OPTIONS, f"more than {MOST_OPTIONS} options.", f"{check_roles}."
            ),
            *problem(
                (sizes_t == 1) & ((sizes_t == 1).mean() > 0.5),
                "only one row, but a choice needs a row for each option.",
                f"{check_roles}. If each row is an offer to accept or refuse, tick 'Yes/no tasks' "
                "(yes_no); if it is a pair, 'Pairs given as differences' (differences).",
            ),
            *problem(
                _repeats_alternative(task_r, alternative_r) & (picks_t == 1),
                f"the same '{spec.alternative}' on two rows.",
                "Delete the repeated rows, or take that column out of the Alternative role.",
            ),
        ]
    )

    counting = counts_in(data, spec, spec.used_columns())
    if counting.column:
        data, told = with_everyone(data, spec.respondent, counting.column)
        once = spec.replace(counts="", find_counts=False)
        everyone = read_tasks(data, once, person_variables, hold_out)
        return replace(everyone, notes=(told, *everyone.notes))
    weights_n = people.weights(spec.weights)
    variables = {name: people.variable(name) for name in person_variables}
    reasons = {
        _UNANSWERED: unanswered_t,
        "Task with a single option": sizes_t == 1,
        "Level missing": _incomplete(data, spec, task_r, alternative_r),
        "Weight of zero": weights_n[person_t] == 0,
        **{f"No value of '{name}'": np.isnan(v[0])[person_t] for name, v in variables.items()},
    }
    checks = _check_tasks(data, spec, task_r, member_t)
    few_blank = empty_t[unanswered_t].all() and unanswered_t.mean() <= _USUAL_SHARE_BLANK
    done = {label: check_t & ~unanswered_t for label, check_t in checks.items()}
    kept_t, flow, notes = _account(person_t, done, reasons, (_UNANSWERED,) if few_blank else ())
    held_t = checks.get(CHECK_TASKS["hold-out"]) if hold_out else None
    if held_t is not None:
        held_t = held_t & ~np.logical_or.reduce(list(reasons.values()))
        held_t &= np.isin(person_t, person_t[kept_t])
        kept_t = kept_t | held_t
    rows = np.flatnonzero(kept_t[task_r])
    keys = [task_r[rows]] if alternative_r is None else [alternative_r[rows], task_r[rows]]
    rows = rows[np.lexsort(keys)]
    kept_n, person_t = np.unique(person_t[kept_t], return_inverse=True)
    sizes_t = sizes_t[kept_t]
    task_r = np.repeat(np.arange(len(sizes_t)), sizes_t)
    position_r = np.arange(len(rows)) - (np.cumsum(sizes_t) - sizes_t)[task_r]
    picked_r, used = chosen_r[rows] == 1, data.select(spec.used_columns())
    return Tasks(
        data=used if np.array_equal(rows, np.arange(data.size)) else used.take(rows),
        task_r=task_r,
        position_r=position_r,
        chosen_t=position_r[picked_r],
        person_t=person_t,
        ids=tuple(np.array(people.ids, dtype=object)[kept_n]),
        weights_n=weights_n[kept_n] / weights_n[kept_n].mean(),
        variables={name: (values[kept_n], levels) for name, (values, levels) in variables.items()},
        flow=flow,
        notes=(*counting.notes, *notes),
        chosen_in_file_t=np.bincount(task_r, rows < rows[picked_r][task_r]).astype(np.intp),
        held_t=held_t[kept_t] if held_t is not None and held_t.any() else None,
        rank_r=np.nan_to_num(data.numbers(spec.rank)[rows]).astype(np.intp) if spec.rank else None,
        taken_t=data.numbers(spec.would_take)[rows[picked_r]] if spec.would_take else None,
        none_against_pick=spec.none_against_pick and bool(spec.would_take),
        in_file_r=rows if spec.rank else None,
    )


def lack_a_level(
    attributes: Sequence[Column], task_r: Ints, option_r: Ints, real_r: Bools
) -> Bools:
    """The tasks with an empty cell that is not empty across the task, nor down its option."""
    described_r = np.logical_or.reduce([np.zeros_like(real_r), *(~c.missing for c in attributes)])
    strays = (stray_cells(column, task_r, option_r, real_r) for column in attributes)
    stray_r = np.logical_or.reduce([np.zeros_like(real_r), *strays])
    return np.bincount(task_r, stray_r & described_r) > 0


def stray_cells(column: Column, task_r: Ints, option_r: Ints, real_r: Bools) -> Bools:
    filled_r = ~column.missing & real_r
    in_task_r, in_option_r = (np.bincount(g_r, filled_r)[g_r] > 0 for g_r in (task_r, option_r))
    return np.asarray(column.missing & real_r & in_task_r & in_option_r)


def _incomplete(data: Dataset, spec: ChoiceSpec, task_r: Ints, alternative_r: Ints | None) -> Bools:
    if not spec.skip_incomplete:
        return np.zeros(task_r.max() + 1, dtype=bool)
    attributes = [data.column(name) for name in (*spec.numeric, *spec.categorical)]
    option_r = place_in_group(task_r) if alternative_r is None else alternative_r + 1
    real_r = data.binary(spec.opt_out) != 1 if spec.opt_out else np.ones(data.size, dtype=bool)
    return lack_a_level(attributes, task_r, option_r, real_r)


def _check_tasks(data: Dataset, spec: ChoiceSpec, task_r: Ints, member_t: Ints) -> dict[str, Bools]:
    """The tasks of each kind that stays out of estimation, by the kind's label."""
    if not (name := spec.task_role):
        return {}
    codes_r, levels = data.categories(name)
    known = [squeezed(role) for role in ("main", *CHECK_TASKS)]
    numbers = [known.index(squeezed(level)) if squeezed(level) in known else -2 for level in levels]
    role_r = np.array([*numbers, -1])[codes_r]
    remedy = "Give each task one of main, repeat, dominance and hold-out. An empty cell means main."
    if (role_r == -2).any():
        raise data.bad_cells(name, role_r == -2, "These are not task roles:", remedy)
    role_t = np.full(len(member_t), -1)
    np.maximum.at(role_t, task_r, role_r)
    if (mixed_r := (role_r >= 0) & (role_r != role_t[task_r])).any():
        cause = "The options of one task have different roles."
        raise refuse(cause, f"Column '{name}'", remedy, data.rows[mixed_r])
    return {
        label: role_t == number
        for number, (role, label) in enumerate(CHECK_TASKS.items(), start=1)
        if role not in spec.include_tasks
    }


def _repeats_alternative(task_r: Ints, alternative_r: Ints | None) -> Bools:
    if alternative_r is None:
        return np.zeros(task_r.max() + 1, dtype=bool)
    _, member = distinct_rows([task_r, alternative_r])
    return np.bincount(task_r[member]) < np.bincount(task_r)


def _account(
    person_t: Ints, planned: Mapping[str, Bools], reasons: Mapping[str, Bools], usual: Sequence[str]
) -> tuple[Bools, tuple[FlowStep, ...], tuple[Note, ...]]:
    """Apply each reason for leaving tasks out in turn. Planned and usual ones need no warning."""

    def size(kept_t: Bools) -> tuple[int, int]:
        return int(np.count_nonzero(np.bincount(person_t[kept_t]))), int(kept_t.sum())

    kept_t = np.ones(len(person_t), dtype=bool)
    people, tasks = size(kept_t)
    flow = [FlowStep(label="In the data", respondents=people, tasks=tasks)]
    checks: list[str] = []
    losses: list[str] = []
    for label, dropped_t in {**planned, **reasons}.items():
        if (kept_t & dropped_t).any():
            kept_t &= ~dropped_t
            people_left, tasks_left = size(kept_t)
            lost_people, lost_tasks = people - people_left, tasks - tasks_left
            flow.append(FlowStep(label=label, respondents=-lost_people, tasks=-lost_tasks))
            who = f"{counted(lost_people, 'respondent')} and " if lost_people else ""
            kind = checks if label in planned and not lost_people else losses
            kind.append(f"{who}{counted(lost_tasks, 'task')} ({label[0].lower()}{label[1:]})")
            people, tasks = people_left, tasks_left
    if not tasks:
        raise refuse(
            f"Nothing is left to analyse after leaving out {listing(checks + losses)}.",
            "The data",
            "Check the columns' roles, and remove variables that are mostly empty.",
        )
    flow.append(FlowStep(label="Analysed", respondents=people, tasks=tasks))
    say = info if all(step.label in usual for step in flow[1 + len(checks) : -1]) else warning
    notes = [say(f"Left out: {'; '.join(losses)}.")] if losses else []
    if checks:
        notes.append(info(f"Check tasks kept out of estimation: {'; '.join(checks)}."))
    return kept_t, tuple(flow), tuple(notes)
