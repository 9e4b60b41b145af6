"""Finding a choice file's respondents, tasks, alternatives and picks.

A name is taken as a hint, and the values decide. Axes: r rows, t tasks.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from preflab.choice.data.layout import is_in_runs, picks_by_name, runs, tasks_from_order
from preflab.choice.data.tasks import MOST_OPTIONS
from preflab.core.dataset import Column, Dataset, fold
from preflab.core.problem import InputError, quoted
from preflab.core.proposal import Answer, Question
from preflab.core.record import Bools, Ints
from preflab.data.column_names import (
    ALTERNATIVE,
    ANY_CHOSEN,
    ANY_TASK,
    OPT_OUT,
    PICK_WORDS,
    STATUS_QUO,
    WORST,
    all_named,
    all_worded,
    find_named,
    guess_respondent,
    names_people,
    squeezed,
)
from preflab.data.questionnaires import is_numbered, questionnaires
from preflab.data.respondents import place_in_group
from preflab.numerics.grouping import distinct_rows
from preflab.surveys.wide_columns import count_up

_NEGATIONS = ("no", "not", "non", "asc", "av", "avail", "available", *WORST)
_MOST_TRIED = 12  # columns, as the task; half as many as the respondent
_FEWEST_PEOPLE = 10  # an unnamed column with fewer values is more likely a block or a site


@dataclass
class Layout:
    settings: dict[str, Any]
    questions: list[Question] = field(default_factory=list)
    task_r: Ints | None = None  # if the rows could be sorted into tasks
    picked_r: Bools | None = None


@dataclass(frozen=True)
class _Picks:
    column: str
    picked_r: Bools
    level: str = ""
    alternative: str = ""  # the column whose values it holds, if it names the option


class Table:
    """A data set with each column's values numbered."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.columns = {column.name: column for column in data.columns}
        levels = {column.name: column.levels() for column in data.columns}
        self.codes = {name: codes_r for name, (codes_r, _) in levels.items()}
        self.levels = {name: texts for name, (_, texts) in levels.items()}
        self.binary = [column.name for column in data.columns if column.is_binary]

    def varies_within(self, name: str, group_r: Ints, rows_r: Bools | None = None) -> bool:
        codes_r = self.codes[name]
        if rows_r is not None:
            codes_r, group_r = codes_r[rows_r], group_r[rows_r]
        last_g = np.zeros(group_r.max(initial=0) + 1, dtype=codes_r.dtype)
        last_g[group_r] = codes_r
        return bool((codes_r != last_g[group_r]).any())

    def is_distinct_within(self, name: str, group_r: Ints) -> bool:
        return len(distinct_rows([group_r, self.codes[name]])[1]) == len(group_r)


class LayoutFinder:
    def __init__(self, table: Table, given: Mapping[str, Any], taken: set[str]) -> None:
        """`given` settings hold, and the `taken` columns have roles already."""
        self._table, self._given = table, given
        self._free = [name for name in table.data.names if name not in taken]

    def find(self) -> Layout:
        given, named = self._given, self._named_chosen
        if not self._people:
            return Layout({"chosen": next(iter(named), "")})
        if not (given.get("yes_no") or given.get("differences")):
            if found := self._search(named, named=True):
                return found
            if "chosen" not in given and (found := self._search(self._worded_chosen, named=True)):
                return found
            sure = "chosen" in given or set(named) & set(self._table.binary)
            if not sure and (found := self._search(self._unnamed_chosen, named=False)):
                return found
            if not sure and (found := self._search(self._worded_numbers, named=True)):
                return found
        return self._by_names_alone()

    def _options(self, role: str, usual: Sequence[str]) -> list[str]:
        return [self._given[role]] if role in self._given else all_named(self._free, usual)

    @cached_property
    def _named_chosen(self) -> list[str]:
        found = [name for name in self._options("chosen", ANY_CHOSEN) if name]
        few = [name for name in found if len(self._table.levels[name]) <= MOST_OPTIONS]
        few += [name for name in self._table.binary if squeezed(name) == "resp"]
        # A column of 0 and 1 goes before one that may only number the options.
        few.sort(key=lambda name: name not in self._table.binary)
        return found if "chosen" in self._given else few

    @cached_property
    def _worded_chosen(self) -> list[str]:
        marks = [name for name in self._free if name in self._table.binary]
        others = (*self._named_chosen, *all_worded(marks, _NEGATIONS))
        return [name for name in all_worded(marks, PICK_WORDS) if name not in others]

    @cached_property
    def _worded_numbers(self) -> list[str]:
        """Columns such as 'Preference' that may hold the number of the option picked."""
        few = [name for name in self._unnamed_chosen if name not in self._table.binary]
        return [name for name in all_worded(few, PICK_WORDS) if not all_worded([name], _NEGATIONS)]

    @cached_property
    def _unnamed_chosen(self) -> list[str]:
        others = (*OPT_OUT, *STATUS_QUO, *WORST, *ANY_TASK, *ALTERNATIVE)
        few = (name for name in self._free if 0 < len(self._table.levels[name]) <= _MOST_TRIED)
        return [name for name in few if squeezed(name) not in others]

    @cached_property
    def _labels(self) -> list[str]:
        """Columns that could number something: nearly full, and without fractions."""
        table = self._table
        return [
            column.name
            for column in map(table.data.column, self._free)
            if column.name not in (*table.binary, *self._named_chosen)
            and (table.codes[column.name] >= 0).mean() > 0.9
            and not np.nan_to_num(column.cells % 1).any()
        ]

    @cached_property
    def _named_person(self) -> str:
        if "respondent" in self._given:
            return str(self._given["respondent"])
        # 'resp' may be short for the response.
        marks = self._table.binary if self._table.data.size > _FEWEST_PEOPLE else []
        return guess_respondent(self._table.data.select(n for n in self._free if n not in marks))

    @cached_property
    def _people(self) -> list[str]:
        named = [self._named_person] if self._named_person else []
        numbers_rows = named and len(self._table.levels[named[0]]) == self._table.data.size
        if "respondent" in self._given or (named and not numbers_rows):
            return named
        tried = self._labels[: _MOST_TRIED // 2]
        many = [name for name in tried if len(self._table.levels[name]) >= _FEWEST_PEOPLE]
        return list(dict.fromkeys([*named, *(many or tried)]))

    def _search(self, candidates: Sequence[str], *, named: bool) -> Layout | None:
        for person in self._people if candidates else ():
            for task, task_r in self._groupings(person, candidates):
                if not 1.5 <= len(task_r) / (task_r.max() + 1) <= MOST_OPTIONS:
                    continue
                others = [name for name in candidates if name not in (person, task)]
                lenient = named and task in self._options("task", ANY_TASK)
                found = [
                    picks
                    for name in others
                    for picks in self._picks(name, person, task_r, named, lenient)
                ]
                if named and candidates is self._named_chosen:
                    found = [picks for picks in found if picks.column == found[0].column]
                elif found and not named:
                    found = [*self._better_marks(found, others, task_r), *found]
                if found:
                    return self._layout(person, task, task_r, found)
        return None

    def _better_marks(self, found: list[_Picks], names: list[str], task_r: Ints) -> list[_Picks]:
        """An attribute may single out an option in most tasks. If each task lists its pick first,
        the true mark looks like a constant, but it alone does so in all of them."""
        if any(np.bincount(task_r, picks.picked_r).max() == 1 for picks in found):
            return []
        binary = (name for name in names if name in self._table.binary)
        marks = (_Picks(n, self._table.data.column(n).as_floats()[0] == 1) for n in binary)
        return [own for own in marks if (np.bincount(task_r, own.picked_r) == 1).all()]

    def _groupings(self, person: str, chosen: Sequence[str]) -> Iterator[tuple[str, Ints]]:
        table, person_r = self._table, self._table.codes[person]
        tasks = self._options("task", ANY_TASK)
        named_task = bool(tasks)
        if "task" not in self._given:
            tasks += self._labels[:_MOST_TRIED]
        for task in dict.fromkeys(tasks):
            if task and task != person:
                if self._given.get("tasks_restart"):
                    yield task, runs(person_r, table.codes[task])
                # With one task each, any column that describes the person would pass for the task.
                elif table.varies_within(task, person_r + 1) or task in tasks[:named_task]:
                    yield task, distinct_rows([person_r, table.codes[task]])[0]
        if named_task and tasks[0] and tasks[0] != person:
            return
        alternative = next(iter(self._options("alternative", ALTERNATIVE)), "")
        alternative_r = table.codes.get(alternative)
        for name in chosen[:_MOST_TRIED]:
            chosen_r = table.data.column(name).as_floats()[0]
            if (task_r := tasks_from_order(person_r + 1, chosen_r, alternative_r)) is not None:
                yield "", task_r

    def _picks(
        self, name: str, person: str, task_r: Ints, named: bool, lenient: bool
    ) -> Iterator[_Picks]:
        """Each way in which the column could say what was picked."""
        table, column = self._table, self._table.columns[name]

        def fits(picked_r: Bools) -> bool:
            picks_t = np.bincount(task_r, picked_r)
            if (picks_t > 1).mean() > 0.1 or (picks_t == 1).mean() < (0.3 if lenient else 0.85):
                return False
            # A constant also has one 1 per task, but always in the same place.
            return named or bool(np.ptp(place_in_group(task_r)[picked_r]))

        if name in table.binary and fits(picked_r := column.as_floats()[0] == 1):
            yield _Picks(name, picked_r)
            return
        if len(table.levels[name]) <= 2 and table.varies_within(name, task_r):
            stated = fold(self._given.get("chosen_level", ""))
            for code, level in enumerate(table.levels[name]):
                if (named or code == len(table.levels[name]) - 1 == 0) and (
                    stated in ("", fold(level)) and fits(picked_r := table.codes[name] == code)
                ):
                    yield _Picks(name, picked_r, level)
            return
        one_each = task_r.max() + 1 == len(table.levels[person])
        if not (named or one_each or table.varies_within(name, table.codes[person] + 1)):
            return
        if not (named or _could_name_picks(table.codes[name], column, task_r)):
            return
        for alternative in [n for n in self._alternatives(task_r) if n != name] or [""]:
            try:
                marks_r = picks_by_name(table.data, name, alternative, task_r)
            except InputError:
                continue
            if marks_r is not None and fits(marks_r == 1):
                yield _Picks(name, marks_r == 1, alternative=alternative)
                return

    def _alternatives(self, task_r: Ints) -> list[str]:
        """Columns that tell a task's options apart: so named, or always in the same order."""
        if "alternative" in self._given:
            return [self._given["alternative"]] if self._given["alternative"] else []
        table, most = self._table, 2 * np.bincount(task_r).max()
        named = all_named(self._free, ALTERNATIVE)
        found = [n for n in named if len(table.levels[n]) <= max(most, _MOST_TRIED)]
        # 'Package A' and 'Package B' name places, wherever their rows stand.
        worded = (n for n in self._free if table.columns[n].texts and len(table.levels[n]) <= most)
        found += [n for n in worded if _name_places(table.levels[n])]
        if is_in_runs(task_r):
            numbered = (n for n in self._named_chosen if n not in table.binary)
            few = (n for n in (*self._labels, *numbered) if len(table.levels[n]) <= most)
            found += [name for name in few if _keeps_its_order(table.codes[name], task_r)]
        return [name for name in dict.fromkeys(found) if table.is_distinct_within(name, task_r)]

    def _layout(self, person: str, task: str, task_r: Ints, found: list[_Picks]) -> Layout:
        picks = found[0]
        if person != self._named_person:
            person, task = self._person_and_task(person, task, task_r)
        settings: dict[str, Any] = {"respondent": person, "task": task, "chosen": picks.column}
        own = [n for n in self._alternatives(task_r) if n not in (person, task, picks.column)]
        if alternative := picks.alternative or self._best_alternative(own):
            settings["alternative"] = alternative
        if picks.level:
            settings["chosen_level"] = picks.level
        layout = Layout(settings, [], task_r, picks.picked_r)
        self._regroup(layout)
        if layout.questions and (finer := self._finer_people(person, task, picks.picked_r)):
            if names_people(self._table.columns[finer[0]]) and "respondent" not in self._given:
                codes = self._table.codes
                layout.task_r = distinct_rows([codes[finer[0]], codes[task]])[0]
                layout.settings["respondent"], layout.questions = finer[0], []
            else:
                layout.questions = [_or_other_people(layout.questions[0], finer)]
        distinct = {other.picked_r.tobytes(): other for other in reversed(found)}
        if len(distinct) > 1:
            layout.questions.append(_which_picks(list(distinct.values())[::-1]))
        return layout

    def _finer_people(self, person: str, task: str, picked_r: Bools) -> list[str]:
        """Columns that split just those identifiers that have their tasks twice. The number of a
        survey's version may be called 'respondentID', and be drawn for two people."""
        table = self._table

        def parts_them(name: str) -> bool:
            own_r, count = table.codes[name], len(table.levels[name])
            if own_r.min() < 0 or not 1 < count / len(table.levels[person]) <= 2:
                return False
            picks_t = np.bincount(distinct_rows([own_r, table.codes[task]])[0], picked_r)
            return bool(picks_t.max() == 1) and not table.varies_within(person, own_r)

        found = [name for name in self._free if name != task and parts_them(name)]
        return sorted(found, key=lambda name: not names_people(table.columns[name]))

    def _best_alternative(self, names: Sequence[str]) -> str:
        """Names say more than the numbers that stand for them. Words that move between the
        numbered places are an attribute, by which the options were sorted."""
        table, numbers = self._table, find_named(names, ALTERNATIVE)
        worded = (
            name
            for name in names
            if table.data.column(name).kind == "categorical"
            and not (numbers and table.varies_within(name, table.codes[numbers] + 1))
        )
        return next(worded, next(iter(names), ""))

    def _person_and_task(self, first: str, second: str, task_r: Ints) -> tuple[str, str]:
        """For unnamed columns: a person's rows lie together, and hold several tasks."""
        table, tasks = self._table, task_r.max() + 1
        people = [
            name
            for name in self._labels
            if _FEWEST_PEOPLE <= len(table.levels[name]) < tasks
            and not table.varies_within(name, task_r)
            and is_in_runs(table.codes[name])
        ]
        person = max(people, key=lambda name: len(table.levels[name]), default=first)
        if "task" in self._given:
            return person, second
        # Somebody's age tells tasks apart no better than their own numbers do.
        alike = np.bincount(np.bincount(table.codes[first] + 1))[1:].max()
        irregular = 2 * alike < len(table.levels[first]) and not is_in_runs(table.codes[first])
        if not people and irregular and second and len(table.levels[second]) == tasks:
            return second, ""
        for task in (second, first):
            if task and task != person:
                same = len(distinct_rows([table.codes[person], table.codes[task]])[1]) == tasks
                if same:
                    return person, task
        return first, second

    def _by_names_alone(self) -> Layout:
        """No grouping has one pick in each task: rows are whole tasks, or something is amiss."""
        table, person = self._table, self._people[0]
        task = next((name for name in self._options("task", ANY_TASK) if name != person), "")
        marks = [name for name in self._unnamed_chosen if name in table.binary]
        if 2 * len(table.levels[person]) < table.data.size:
            marks = [name for name in marks if table.varies_within(name, table.codes[person] + 1)]
        elif len(table.levels[person]) == table.data.size and any(
            map(is_numbered, questionnaires(self._unnamed_chosen))
        ):
            marks = []  # the picks are more likely in that series, and a yes or no is background
        named = sorted(self._named_chosen, key=lambda name: name not in table.binary)
        marks = self._worded_chosen or marks
        chosen = next(iter(named), marks[0] if len(marks) == 1 else "")
        layout = Layout({"respondent": person, "task": task, "chosen": chosen})
        if chosen in table.binary:
            layout.picked_r = table.data.column(chosen).as_floats()[0] == 1
        person_r, rows_r = table.codes[person], np.arange(table.data.size)
        layout.task_r = distinct_rows([person_r, table.codes[task]])[0] if task else rows_r
        named_alternative = next(iter(self._options("alternative", ALTERNATIVE)), "")
        if named_alternative and not task and chosen and layout.picked_r is None:
            # A stray cell has spoilt the match, and with these roles the checks will name it.
            task_r = tasks_from_order(
                person_r + 1, np.zeros(len(rows_r)), table.codes[named_alternative]
            )
            if task_r is not None:
                layout.task_r, layout.settings["alternative"] = task_r, named_alternative
                return layout
        if layout.task_r.max() == rows_r[-1]:
            return layout
        self._regroup(layout)
        if alternative := find_named(self._alternatives(layout.task_r), ALTERNATIVE):
            layout.settings["alternative"] = alternative
        return layout

    def _regroup(self, layout: Layout) -> None:
        """Where the task column leaves several picks in a task, the order of the rows may not."""
        table, task, picked_r = self._table, layout.settings["task"], layout.picked_r
        if not task or picked_r is None or layout.task_r is None:
            return
        person_r = table.codes[layout.settings["respondent"]] + 1
        several_t = np.bincount(layout.task_r, picked_r) > 1
        if self._restarts(layout, person_r):
            layout.task_r = runs(person_r, table.codes[task])
            return
        if not several_t.any() or {"task", "tasks_restart"} & self._given.keys():
            return
        several_r = several_t[layout.task_r]
        rows = distinct_rows(codes_r[several_r] for codes_r in table.codes.values())[1]
        alternative = next(iter(self._options("alternative", ALTERNATIVE)), "")
        numbers_parts = several_t.mean() > 0.9  # of the survey, as 'scenario' may
        if len(rows) < 0.75 * several_r.sum() or (numbers_parts and not alternative):
            return
        task_r = tasks_from_order(person_r, 1.0 * picked_r, table.codes.get(alternative))
        if task_r is None or np.bincount(task_r, picked_r).max() > 1:
            return
        if table.varies_within(task, task_r):
            return
        layout.task_r = task_r
        if numbers_parts or _have_usual_rows(person_r, several_r):
            layout.settings["task"] = ""
        else:
            layout.questions.append(_who_restarts(layout.settings["respondent"], task, True))

    def _restarts(self, layout: Layout, person_r: Ints) -> bool:
        table, task = self._table, layout.settings["task"]
        assert layout.task_r is not None
        twice_r = (np.bincount(layout.task_r, layout.picked_r) > 1)[layout.task_r]
        each_t = np.bincount(runs(person_r, table.codes[task]), layout.picked_r)
        if "tasks_restart" in self._given or not twice_r.any() or each_t.max() > 1:
            return False
        copies = table.data.size - len(distinct_rows(table.codes.values())[1])
        if each_t.mean() < 0.5 or copies > 0.45 * twice_r.sum():
            return False
        everyone = len(np.unique(person_r[twice_r])) > 0.9 * len(np.unique(person_r))
        if (everyone or _have_usual_rows(person_r, twice_r)) and is_in_runs(person_r):
            layout.settings["tasks_restart"] = True
        else:
            layout.questions.append(_who_restarts(layout.settings["respondent"], task))
        return True


def _name_places(levels: Sequence[str]) -> bool:
    first = levels[0] if len(levels) > 1 else ""
    return count_up(levels) and bool(all_worded([first], (*ALTERNATIVE, "package", "scenario")))


def _could_name_picks(codes_r: Ints, column: Column, task_r: Ints) -> bool:
    """A quick test: most tasks have one value throughout, or a value on one row only."""
    last_t = np.zeros(task_r.max() + 1, dtype=codes_r.dtype)
    last_t[task_r] = codes_r
    several_t = np.bincount(task_r, (codes_r >= 0) & (column.as_floats()[0] != 0)) > 1
    return bool((several_t & (np.bincount(task_r, codes_r != last_t[task_r]) > 0)).mean() <= 0.1)


def _have_usual_rows(person_r: Ints, rows_r: Bools) -> bool:
    """Two people under one identifier, or copied rows, would be more than others have."""
    rows_n = np.bincount(person_r)
    return bool(rows_n[person_r[rows_r]].max() <= np.median(rows_n[rows_n > 0]))


def _keeps_its_order(codes_r: Ints, task_r: Ints) -> bool:
    """Whether no two values ever change places within a task."""
    count, same_r = codes_r.max() + 1, np.diff(task_r) == 0
    if same_r.sum() < 20 or codes_r.min() < 0:
        return False
    follows = np.zeros((count, count), dtype=bool)
    follows[codes_r[:-1][same_r], codes_r[1:][same_r]] = True
    return not (follows & follows.T).any()


def _which_picks(found: Sequence[_Picks]) -> Question:
    columns = list(dict.fromkeys(picks.column for picks in found))
    if len(columns) == 1:
        return which_level(columns[0], [picks.level for picks in found], "the option picked")
    return Question(
        f"Which column says what was picked? {quoted(columns)} each single out one option a task.",
        "The setting 'chosen'",
        tuple(Answer(name, {"chosen": name}) for name in columns[:6]),
        f'Name it, as in chosen = "{columns[0]}".',
        is_basic=True,
    )


def which_level(column: str, levels: Sequence[str], meaning: str) -> Question:
    return Question(
        f"Which value of '{column}' stands for {meaning}?",
        f"Column '{column}'",
        tuple(Answer(level, {"chosen": column, "chosen_level": level}) for level in levels),
        f'Give it, as in chosen_level = "{levels[0]}".',
        is_basic=True,
    )


def _or_other_people(question: Question, columns: Sequence[str]) -> Question:
    others = (
        Answer(f"No, '{name}' tells them apart", {"respondent": name}) for name in columns[:3]
    )
    how = f'{question.in_a_recipe} If not, write respondent = "{columns[0]}".'
    return replace(question, answers=(*question.answers, *others), in_a_recipe=how, otherwise="")


def _who_restarts(respondent: str, task: str, in_a_row: bool = False) -> Question:
    return Question(
        f"Some values of '{respondent}' have the same '{task}' twice. Did the same person answer "
        "further tasks?",
        f"Columns '{respondent}' and '{task}'",
        (Answer("Yes, the same person", {"task": ""} if in_a_row else {"tasks_restart": True}),),
        'If so, write task = "".' if in_a_row else "If so, write tasks_restart = true.",
        "If they are different people, as from two sites, give each their own identifier.",
        is_basic=True,
    )
