"""Giving each item a column, where a file has a row for each answer.

Axes: r rows of the file, n people (or people's visits), i items.
"""

from typing import Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, fold, number_text, plain_number
from preflab.core.problem import counted, info, quoted, refuse
from preflab.core.record import Ints
from preflab.data.column_names import TASK, find_named, guess_respondent, unused_name
from preflab.data.steps.base import BaseStep, Lookup
from preflab.data.visit_names import VISIT
from preflab.numerics.grouping import distinct_rows

FINDING = "Each row holds one answer. A questionnaire is analysed with a column for each item."
_ITEM = ("item", "itemid", "itemname", "question", "questionid", "variable", "dimension")
_ANSWER = ("resp", "response", "answer", "value", "score", "rating", "level")
_FEWEST_ITEMS, _MOST_ITEMS = 3, 500
_MOST_LEVELS = 30


class SpreadAnswers(BaseStep):
    step: Literal["spread"] = "spread"
    by: tuple[str, ...]  # the person, and any visit
    item: str
    answer: str

    @property
    def description(self) -> str:
        return f"Give each item in '{self.item}' a column"

    @property
    def sources(self) -> tuple[str, ...]:
        return self.item, self.answer

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        if not self.by:
            raise refuse("No column says whose answer a row is.", "", "Name it under 'by'.")
        person_r, first_n = distinct_rows([data.identifiers(name)[0] for name in self.by])
        item_r, items = data.identifiers(self.item)
        if len(items) > _MOST_ITEMS:
            cause = f"There may be {_MOST_ITEMS} items, not {len(items):,}."
            raise refuse(cause, f"Column '{self.item}'", "Keep one questionnaire's rows first.")
        row_ni = np.full((len(first_n), len(items)), -1)
        row_ni[person_r, item_r] = np.arange(data.size)
        if (twice_r := row_ni[person_r, item_r] != np.arange(data.size)).any():
            cause = "Someone has several answers to"
            raise data.bad_cells(self.item, twice_r, cause, "Keep one answer to each item.")
        others = [c for c in data.columns if fold(c.name) not in map(fold, self.sources)]
        kept = [c for c in others if _is_constant(c, first_n[person_r])]
        columns = [column.replace(cells=column.cells[first_n]) for column in kept]
        answers = data.column(self.answer)
        if answers.kind == "identifier":  # as a column called 'resp' is imported
            answers = answers.replace(kind="numeric" if answers.texts is None else "categorical")
        cells = np.append(answers.cells, np.nan if answers.texts is None else -1)
        for text, row_n in zip(items, row_ni.T, strict=True):
            number = plain_number(text)
            name = text if number is None else f"{self.item} {number_text(number)}"
            name = unused_name(name, (column.name for column in columns))
            own = answers.replace(name=name, label="", cells=cells[row_n])
            columns.append(own.without_unused_levels())
        text = f"{counted(data.size, 'answer')} now stand in {counted(len(items), 'column')}."
        if lost := [c.name for c in others if all(c is not own for own in kept)]:
            text += f" Left out, as they change from item to item: {quoted(lost)}."
        return Dataset(columns=tuple(columns), rows=data.rows[first_n], notes=(info(text),))

    @staticmethod
    def proposed(data: Dataset) -> "SpreadAnswers | None":
        item = find_named(data.names, _ITEM)
        answer = find_named(data.names, _ANSWER)
        if not (item and answer) or find_named(set(data.names) - {item}, TASK):
            return None
        person = guess_respondent(data.select(n for n in data.names if n != answer))
        if not person or len(data.column(answer).coded()[1]) > _MOST_LEVELS:
            return None
        for by in ((person,), (person, find_named(data.names, VISIT) or person)):
            codes = [data.column(name).coded()[0] for name in (*by, item)]
            if min(own.min(initial=0) for own in codes) < 0:
                return None
            person_r, first_n = distinct_rows(codes[:-1])
            few = (
                _FEWEST_ITEMS * len(first_n) <= data.size and codes[-1].max(initial=0) < _MOST_ITEMS
            )
            if data.size and few and len(distinct_rows(codes)[1]) == data.size:
                # Beyond a subscale or a timing, columns that vary are a task's attributes.
                varying = sum(not _is_constant(own, first_n[person_r]) for own in data.columns)
                return SpreadAnswers(by=by, item=item, answer=answer) if varying <= 4 else None
        return None


def _is_constant(column: Column, first_r: Ints) -> bool:
    return np.array_equal(column.cells, column.cells[first_r], equal_nan=True)
