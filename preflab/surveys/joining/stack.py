"""The step that gives each option a row, from an export with a row per person that also holds the
levels shown. Axes: n people, t tasks, j options."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, plain_number
from preflab.core.problem import counted, listing, quoted, refuse, warning
from preflab.data.steps.base import BaseStep, Lookup
from preflab.data.steps.variables import with_texts
from preflab.surveys.further_answers import RANK
from preflab.surveys.joining import respondent_rows as people
from preflab.surveys.joining.answer_codes import NO_ANSWER, Cells
from preflab.surveys.joining.follow_ups import with_follow_ups
from preflab.surveys.joining.level_wording import without_markup
from preflab.surveys.joining.packed_design import unpacked
from preflab.surveys.joining.rank_columns import (
    hold_marks,
    ranks_note,
    with_first_places,
    with_ranks,
)
from preflab.surveys.joining.reshape import ReshapeTasks, by_item, option_numbers
from preflab.surveys.joining.shown_levels import Grid, ShownLevels, find_shown
from preflab.surveys.long_table import beside, check_size
from preflab.surveys.platform_columns import find_respondent
from preflab.surveys.pooling import stacked

_MOST_ATTRIBUTES = 60
_PLACE = "The columns of levels"


class StackTasks(BaseStep):
    """Unless `attributes` are given, they and their `headings` are found by their names in each
    export anew. Both are as in ShownLevels."""

    step: Literal["stack-tasks"] = "stack-tasks"
    answers: tuple[str, ...]  # a column for each task, or "" for a task to leave out
    respondent: str | None = None  # found unless given; "" for row numbers
    attributes: dict[str, Grid] = {}  # noqa: RUF012 (pydantic copies it)
    headings: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    opt_out: str = ""
    codes: dict[str, int] = {}  # noqa: RUF012 (a cell's option, 0 for none)
    keep_previews: bool = False
    would_take: tuple[str, ...] | None = (
        None  # like `answers`, for dual response; found unless given
    )
    ranks: Grid = ()  # by task, each option's column of ranks or marks; `answers` has the first
    worst: tuple[str, ...] = ()  # like `answers`, which then hold the best
    alternatives: tuple[str, ...] = ()  # their names; without any, they are numbered

    @property
    def description(self) -> str:
        answers = quoted(filter(None, self.answers), 3)
        return f"Give each task's options their own rows, with the answers in {answers}"

    def stacks(self, name: str, /) -> tuple[str, ...]:
        return tuple(own for row in self.attributes.get(name, ()) for own in row if own)

    def shown(self, data: Dataset) -> ShownLevels:
        found = (
            [ShownLevels(self.attributes, self.headings)]
            if self.attributes
            else find_shown(unpacked(data))
        )
        count = len(self.answers)
        fitting = [
            shown for shown in found if all(len(g) == count for g in shown.attributes.values())
        ]
        if len(fitting) != 1 or not any(self.answers):
            cause = f"The columns of levels for {counted(count, 'task')} cannot be told by name."
            remedy = "Give a column of answers for each task, and the columns of the attributes."
            raise refuse(cause, _PLACE, remedy)
        shown = fitting[0].without({name for names in self.ranks for name in names})
        widths = {len(row) for grid in shown.attributes.values() for row in grid}
        if len(widths) > 1 or any(len(own) != count for own in shown.headings.values()):
            cause = "The lists of columns differ in length."
            raise refuse(cause, _PLACE, "Give each attribute an entry for every task and option.")
        if self.alternatives and {len(self.alternatives)} != widths:
            cause = f"The tasks have {counted(max(widths), 'option')}."
            raise refuse(cause, _PLACE, "Give one name for each (alternatives).")
        if self.worst and (self.ranks or [*map(bool, self.worst)] != [*map(bool, self.answers)]):
            cause = "The columns of worst picks do not pair up with those of the best."
            raise refuse(cause, "The columns of answers", "Give both for every task (worst).")
        picks = [*self.worst, *(n for own in self.ranks for n in own[1:]), *self.answers]
        twice = {name for name in picks if name and picks.count(name) > 1}
        if twice := twice | shown.columns.intersection(self.would_take or ()):
            raise refuse(f"{quoted(sorted(twice))} is used twice.", _PLACE, "Use each column once.")
        return shown

    def options(self, count: int) -> tuple[str, ...]:
        return (
            *(self.alternatives or map(str, range(1, count + 1))),
            *filter(None, [self.opt_out]),
        )

    def cells(self, data: Dataset, count: int) -> Cells:
        """The answers and then any worst picks, with an item's place instead of its name."""
        cells, tasks = self._written(data, count), len(self.answers)
        if len(self.attributes) != 1:
            return cells
        (grid,) = self.attributes.values()
        items = Cells.of(data, [name for row in grid for name in row])
        text_tc = cells.text_nc.reshape(data.size, -1, tasks).swapaxes(1, 2)
        placed = by_item(
            replace(cells, text_nc=text_tc.reshape(data.size * tasks, -1)),
            replace(items, text_nc=items.text_nc.reshape(-1, count)),
            self.options(count)[:count],
        )
        text_nct = placed.text_nc.reshape(text_tc.shape).swapaxes(1, 2)
        return replace(placed, text_nc=text_nct.reshape(cells.text_nc.shape))

    def _written(self, data: Dataset, count: int, blank: Sequence[str] = ()) -> Cells:
        def meaning(label: str) -> int | None:
            return option_numbers([label], self.options(count), bool(self.opt_out), {})[0]

        if self.ranks and self.answers != tuple(next(iter(names), "") for names in self.ranks):
            cause = "The columns of answers do not match those of the ranks."
            raise refuse(cause, "The columns of ranks", "List each task's first under answers.")
        picked = with_first_places(data, self.ranks, len(self.options(count)))
        return Cells.of(picked, (*self.answers, *self.worst), meaning, blank)

    def apply(self, data: Dataset, lookup: Lookup, /) -> Dataset:
        data = unpacked(data)
        shown = self.shown(data)
        if shown.alternatives and not self.alternatives:
            return self.replace(alternatives=shown.alternatives).apply(data, lookup)
        tasks, count = shown.shape
        check_size(data.size * tasks * count)
        blank = [text for text, code in self.codes.items() if code == NO_ANSWER]
        answered_n = self._written(data, count, blank).text_nc.max(axis=1) >= 0
        data = people.respondents(data, answered_n, self.keep_previews)
        respondent = find_respondent(data) if self.respondent is None else self.respondent
        cells, attributes = self._written(data, count, blank), attribute_columns(data, shown)
        text_ct = [own.ravel() for own in np.hsplit(cells.text_nc, 2 if self.worst else 1)]
        filled_ktj = np.array([~column.missing for column in attributes]).reshape(
            len(attributes), -1, count
        )
        seen_t = filled_ktj.sum(axis=(0, 2)) > 0
        notes = list(data.notes)
        if lost := int((~seen_t & (text_ct[0] >= 0)).sum()):
            text = f"Left out, since the file lacks the levels shown: {counted(lost, 'answer')}."
            notes.append(warning(text))
        if not (kept_t := seen_t & np.tile([bool(name) for name in self.answers], data.size)).any():
            raise refuse(
                "They are all empty.", _PLACE, "Export the embedded data with the answers."
            )
        person_t, task_t = np.divmod(np.flatnonzero(kept_t), tasks)

        # A table with a row per task, which is then reshaped like any other.
        picks = [listing([*filter(None, own)], 2) for own in (self.answers, self.worst) if own]
        by_option = {
            c.name: tuple(f"\0{k}.{j}" for j in range(count)) for k, c in enumerate(attributes)
        }
        columns = [
            *beside([], [people.identifier(data, respondent)], person_t),
            Column.of("task", task_t + 1),
            *(
                Column(name=name, kind="categorical", cells=text_t[kept_t], texts=cells.texts)
                for name, text_t in zip(picks, text_ct, strict=True)
            ),
            *(
                column.replace(name=name, cells=column.cells[j::count][kept_t])
                for column in attributes
                for j, name in enumerate(by_option[column.name])
            ),
        ]
        if not (self.ranks or self.worst):
            taken, told = with_follow_ups(
                shown.others(data), self.answers, self.would_take, bool(self.opt_out)
            )
            columns = beside(columns, [taken] if taken else [], np.flatnonzero(kept_t))
            notes += told
        used = [respondent, *self.answers, *self.worst, *shown.columns]
        used += [name for names in self.ranks for name in names]
        others = people.other_columns(data, used)
        wide = Dataset(columns=tuple(beside(columns, others, person_t)), rows=data.rows[person_t])
        reshape = ReshapeTasks(
            respondent="respondent",
            task="task",
            answer=picks[0],
            worst=picks[1] if self.worst else "",
            alternatives=self.options(count)[:count],
            attributes=by_option,
            opt_out=self.opt_out,
            codes={str(j): j for j in range(1, count + 2)} if self.ranks else self.codes,
            available=(),
        )
        table = reshape.apply(wide, lookup)
        if self.ranks:
            marked = all(hold_marks(data, names) for names in self.ranks)
            table = with_ranks(
                table, data, self.ranks, person_t, task_t, "chosen" if marked else RANK
            )
            notes.append(ranks_note(self.ranks, "marks" if marked else "ranks"))
        return table.replace(removed=data.removed, notes=(*notes, *table.notes))


def attribute_columns(data: Dataset, shown: ShownLevels) -> list[Column]:
    """Each with a cell for every person, task and option in turn."""
    slots = {
        name: stacked(data, name, [own for row in grid for own in row])
        for name, grid in shown.attributes.items()
    }
    headed = [name for name in slots if name in shown.headings]
    fixed = [column for name, column in slots.items() if name not in headed]
    named = _by_heading(data, shown, [slots[name] for name in headed]) if headed else []
    return [without_markup(column) if column.texts else column for column in (*fixed, *named)]


def _by_heading(data: Dataset, shown: ShownLevels, slots: Sequence[Column]) -> list[Column]:
    """Gathers each attribute from whichever row (s) of the table it stood in."""
    (tasks, count), own = shown.shape, Dataset.of(slots)
    levels = stacked(own, "", own.names)
    level_tjs = levels.cells.reshape(-1, count, len(slots))
    titles = [shown.headings[slot.name][t] for t in range(tasks) for slot in slots]
    title_ts, names = stacked(data, "", titles).levels()
    title_ts = title_ts.reshape(-1, len(slots))
    nameless_t = ((title_ts < 0) & ~levels.missing.reshape(level_tjs.shape).all(axis=1)).any(axis=1)
    ordered_ts = np.sort(title_ts, axis=1)
    twice_t = ((np.diff(ordered_ts) == 0) & (ordered_ts[:, 1:] >= 0)).any(axis=1)
    if (bad_t := nameless_t | twice_t).any() or not 0 < len(names) <= _MOST_ATTRIBUTES:
        raise refuse(
            "Each row of a task needs the name of its attribute, and no name may come twice.",
            f"Columns {quoted(dict.fromkeys(titles), 3)}",
            "Correct these cells, or leave these respondents out.",
            np.unique(data.rows[np.flatnonzero(bad_t) // tasks]),
        )
    columns = []
    for index, name in enumerate(names):
        has_ts = title_ts == index
        cell_tj = level_tjs[np.arange(len(has_ts)), :, has_ts.argmax(axis=1)]
        cells = np.where(
            has_ts.any(axis=1)[:, None], cell_tj, np.nan if levels.texts is None else -1
        )
        columns.append(_typed(levels.replace(name=name.strip(), cells=cells.ravel(), unit="")))
    return columns


def _typed(column: Column) -> Column:
    """With its own levels only, and as numbers if they all are."""
    code_r, texts = column.coded()
    kind = "categorical" if None in map(plain_number, texts) else "numeric"
    return with_texts(column.replace(kind=kind), code_r, texts)
