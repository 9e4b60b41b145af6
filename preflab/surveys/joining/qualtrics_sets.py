"""Best-worst sets from Qualtrics: a column of marks per item, or per place in MaxDiff."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, fold
from preflab.core.problem import refuse
from preflab.core.record import Floats
from preflab.data.column_names import mark_sign, shared_start
from preflab.data.steps.base import BaseStep, Lookup
from preflab.surveys.joining import respondent_rows as people
from preflab.surveys.joining.answer_codes import Cells
from preflab.surveys.long_table import beside, check_size, levelled
from preflab.surveys.platform_columns import find_respondent

_ITEM = re.compile(r"(.+)_(\d+)")


@dataclass(frozen=True)
class SetQuestion:
    name: str
    numbers: tuple[str, ...]  # Qualtrics's number for each item
    columns: tuple[str, ...]
    items: tuple[str, ...]
    order: tuple[str, ...]  # one column that lists the items shown, or one per item with its place
    shown: tuple[str, ...] = ()  # if `columns` are places: the columns that name their items


def find_sets(data: Dataset) -> list[SetQuestion]:
    """The questions that have two kinds of mark, and whose items on screen are known."""
    grouped: dict[str, dict[str, Column]] = {}
    for column in data.columns:
        if match := _ITEM.fullmatch(column.name):
            grouped.setdefault(match[1], {})[match[2]] = column
    names, spelt, found = set(data.names), {fold(name): name for name in data.names}, []
    for name, columns in grouped.items():
        if len(columns) < 3 or any(len(column.coded()[1]) > 2 for column in columns.values()):
            continue
        order = tuple(n for n in (f"DO-Q-{name}", f"{name}_DO") if n in names)[:1]
        split = tuple(f"{name}_DO_{number}" for number in columns)
        order = order or (split if names.issuperset(split) else ())
        cells = Cells.of(data, [column.name for column in columns.values()])
        if len(cells.texts) != 2 or ((cells.text_nc >= 0).sum(axis=1) <= 2).mean() <= 0.9:
            continue
        question = SetQuestion(
            name, tuple(columns), tuple(cells.names), _item_names(columns), order
        )
        shown = tuple(spelt.get(f"{name[1:]}.{number}_maxdiff", "") for number in columns)
        if name[0] in "Cc" and all(shown):
            question = replace(question, items=tuple(Cells.of(data, shown).texts), shown=shown)
        found.append(question)
    known = [question for question in found if question.order or question.shown]
    return known or (found if _are_fixed_sets(found) else [])


def _are_fixed_sets(sets: Sequence[SetQuestion]) -> bool:
    """Each question lists only its own few items, which come again in others."""
    listed = [item for question in sets for item in question.items]
    sizes = {len(question.items) for question in sets}
    return len(sets) > 2 and len(sizes) == 1 and max(sizes) < len(set(listed)) < len(listed)


def with_worded_marks(data: Dataset, sets: Sequence[SetQuestion]) -> "BestWorstSets | None":
    """The step, if the marks say which is the best and the sets make up one exercise."""
    texts = Cells.of(data, [name for question in sets for name in question.columns]).texts
    marks = {mark_sign(text): text for text in texts}
    if len(texts) != 2 or marks.keys() != {1, -1} or len(exercises(sets)) > 1:
        return None
    return BestWorstSets(best=marks[1], worst=marks[-1])


def exercises(sets: Sequence[SetQuestion]) -> list[list[SetQuestion]]:
    """Two exercises in one survey have different items, and must not be pooled."""
    found: list[list[SetQuestion]] = []
    for question in sets:
        linked = [own for own in found if any({*q.items} & {*question.items} for q in own)]
        joined = [q for q in sets if q == question or any(q in own for own in linked)]
        found = [*(own for own in found if own not in linked), joined]
    return sorted(found, key=lambda own: sets.index(own[0]))


def marks_by_item(data: Dataset, question: SetQuestion) -> Cells:
    cells = Cells.of(data, question.columns)
    if not question.shown:
        return cells
    place_ni = _places(data, question).astype(int)
    text_ni = np.take_along_axis(
        np.pad(cells.text_nc, ((0, 0), (1, 0)), constant_values=-1), place_ni, 1
    )
    return replace(cells, text_nc=text_ni)


def _item_names(columns: dict[str, Column]) -> tuple[str, ...]:
    """Each label is the question, a dash and the item."""
    labels = [column.label for column in columns.values()]
    shared = shared_start(labels)
    dash = " - " if " - " in shared else "?-" if "?-" in shared else "-"
    start = shared.rfind(dash) + len(dash) if dash in shared else 0
    if re.search(r"([^\w\s])-\1$", shared[: start + 1]):  # a dash between marks, as in '%-%'
        start += 1
    items = tuple(label[start:].strip() for label in labels)
    distinct = all(items) and len(set(map(fold, items))) == len(items)
    return items if distinct else tuple(f"Item {number}" for number in columns)


class BestWorstSets(BaseStep):
    """Numbered marks do not say which is the best, so there is no default."""

    step: Literal["best-worst-sets"] = "best-worst-sets"
    best: str
    worst: str
    questions: tuple[str, ...] = ()  # all that are found, unless given
    respondent: str | None = None
    keep_previews: bool = False

    @property
    def description(self) -> str:
        return f"Make best-worst tasks, with '{self.best}' as the best"

    def apply(self, data: Dataset, _lookup: Lookup, /) -> Dataset:
        sets = [q for q in find_sets(data) if q.name in self.questions or not self.questions]
        if not sets or len(sets) < len(self.questions):
            raise refuse(
                "The best-worst questions were not found: each needs a column for every item, "
                "marked in two ways, and its display order.",
                "The data's column names",
                "Export from Qualtrics again, with the viewing order of randomised questions.",
            )
        if fold(self.best) == fold(self.worst):
            raise refuse("Best and worst have the same mark.", "The marks", "Choose both.")
        marks = [name for question in sets for name in question.columns]
        answered_n = np.any([~data.column(name).missing for name in marks], axis=0)
        data = people.respondents(data, answered_n, self.keep_previews)
        respondent = find_respondent(data) if self.respondent is None else self.respondent
        items = list(dict.fromkeys(item for question in sets for item in question.items))
        parts = [self._rows(data, question, task, items) for task, question in enumerate(sets, 1)]
        table_kr = np.hstack(parts)
        check_size(table_kr.shape[1])
        person_r, task_r, place_r, item_r, best_r, worst_r = table_kr[
            :, np.lexsort(table_kr[2::-1])
        ]
        source_r = person_r.astype(int)
        columns = [
            *beside([], [people.identifier(data, respondent)], source_r),
            Column.of("task", task_r),
            Column.of("alternative", place_r),
            Column.of("best", best_r),
            Column.of("worst", worst_r),
            levelled("item", item_r.astype(int), items),
        ]
        used = [respondent, *marks, *(name for question in sets for name in question.order)]
        used += [name for question in sets for name in question.shown]
        columns = beside(columns, people.other_columns(data, used), source_r)
        return data.replace(columns=tuple(columns), rows=data.rows[source_r])

    def _rows(self, data: Dataset, question: SetQuestion, task: int, items: list[str]) -> Floats:
        place_ni = _places(data, question)
        cells = marks_by_item(data, question)
        kinds = {fold(self.best): 1, fold(self.worst): 2}
        mark_ni = np.array([*(kinds.get(fold(text), 3) for text in cells.texts), 0])[cells.text_nc]
        problems = {
            f"A mark is neither '{self.best}' nor '{self.worst}'.": (mark_ni == 3).any(axis=1),
            "An item is marked that was not displayed.": ((mark_ni > 0) & (place_ni == 0)).any(
                axis=1
            ),
            "Two items have the same mark.": np.any(
                [(mark_ni == k).sum(axis=1) > 1 for k in (1, 2)], axis=0
            ),
        }
        for cause, bad_n in problems.items():
            if bad_n.any():
                remedy = "Check the marks, or correct these rows."
                raise refuse(cause, f"Question '{question.name}'", remedy, data.rows[bad_n])
        person_r, item_r = np.nonzero(place_ni)
        picks = [
            np.where((mark_ni == k).any(axis=1)[person_r], mark_ni[person_r, item_r] == k, np.nan)
            for k in (1, 2)
        ]
        item_i = np.array([items.index(item) for item in question.items])
        keys = (person_r, np.full(len(person_r), task), place_ni[person_r, item_r], item_i[item_r])
        return np.array([*keys, *picks])


def _places(data: Dataset, question: SetQuestion) -> Floats:
    """Each item's place on each respondent's screen, from 1; 0 if it was not displayed."""
    if question.shown:
        cells = Cells.of(data, question.shown)
        item_o = np.array([*map(question.items.index, cells.texts), -1])
        there_nji = item_o[cells.text_nc][..., None] == np.arange(len(question.items))
        return np.where(there_nji.any(axis=1), there_nji.argmax(axis=1) + 1.0, 0.0)
    if not question.order:
        answered_n = (Cells.of(data, question.columns).text_nc >= 0).any(axis=1)
        return np.outer(answered_n, np.arange(len(question.items)) + 1.0)
    if len(question.order) > 1:
        return np.nan_to_num(np.column_stack([data.numbers(name) for name in question.order]))
    codes_n, orders = data.column(question.order[0]).coded()
    place_oi = np.zeros((len(orders) + 1, len(question.items)))
    by_number = {number: index for index, number in enumerate(question.numbers)}
    by_name = {fold(item): index for index, item in enumerate(question.items)}
    for row, order in enumerate(orders):
        listed = [fold(part) for part in order.split("|")]
        known = next((keys for keys in (by_name, by_number) if keys.keys() >= set(listed)), None)
        if known is None:
            raise data.bad_cells(
                question.order[0],
                codes_n == row,
                "The display order names an item that has no column:",
                "Export from Qualtrics again, with every item's column.",
            )
        place_oi[row, [known[part] for part in listed]] = range(1, len(listed) + 1)
    return place_oi[codes_n]
