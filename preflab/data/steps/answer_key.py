"""Marking a test's answers by the row that holds its key."""

import re
from itertools import product
from typing import Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, fold
from preflab.core.problem import counted, info, refuse
from preflab.data.column_names import words
from preflab.data.questionnaires import is_summary
from preflab.data.steps.base import BaseStep, Lookup
from preflab.data.study_columns import is_background

_KEY = re.compile(
    r"((answer|scoring|test) ?)?keys?|(correct|right) ?(answer|response|option)s?|solutions?"
    r"|claves?|gabarito|kunci( jawaban)?|lösung(en)?|corrigé|sleutel|facit"
    r"|ключ|(正确|标准)?答案|정답"
)
_END_ROWS = 3
_MOST_OPTIONS = 15
_FEWEST_ITEMS = 3


class MarkByKey(BaseStep):
    step: Literal["answer-key"] = "answer-key"
    column: str
    key: str  # what that column holds in the key's row
    items: tuple[str, ...]

    @property
    def description(self) -> str:
        return f"Mark {counted(len(self.items), 'item')} by the row '{self.key}'"

    @property
    def overwrites(self) -> tuple[str, ...]:
        return self.items

    @property
    def sources(self) -> tuple[str, ...]:
        return self.items

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        code_r, texts = data.column(self.column).coded()
        key_r = np.isin(code_r, [x for x, text in enumerate(texts) if fold(text) == fold(self.key)])
        if key_r.sum() != 1:
            cause = f"The key must be one row, but {counted(int(key_r.sum()), 'row')} can be it."
            remedy = f"Write '{self.key}' in that row alone, and import each form of a test apart."
            raise refuse(cause, f"Column '{self.column}'", remedy, data.rows[key_r])
        row = int(key_r.argmax())
        for column in map(data.column, self.items):
            if column.missing[row]:
                remedy = "Give the right answer there, or leave the item out of this step."
                raise refuse(
                    "The key is empty.", f"Column '{column.name}'", remedy, data.rows[key_r]
                )
            data = data.with_column(_marked(column, row))
        text = (
            f"Row {data.rows[row]} is the key to {counted(len(self.items), 'item')}. "
            "Answers that match it score 1, others 0, and empty cells stay missing."
        )
        people = data.take(~key_r)
        people = people.with_column(people.column(self.column).without_unused_levels())
        return people.replace(notes=(info(text),))

    def without_names(self, data: Dataset) -> Column:
        """The key's column, with numbers in place of the people's names."""
        column = data.column(self.column)
        texts = (column.text(row) for row in range(data.size))
        kept = [t if fold(t) == fold(self.key) else str(n) for n, t in enumerate(texts, start=1)]
        return Column.of(column.name, kept, kind="identifier")

    @staticmethod
    def proposed(data: Dataset) -> "MarkByKey | None":
        """Several rows marked as keys are proposed too, so that the step can refuse them."""
        ends = (*range(_END_ROWS), *range(data.size - _END_ROWS, data.size))
        worded = (c for c in data.columns if c.texts and data.size >= 2 * _END_ROWS)
        for column, row in product(worded, ends):
            if not _KEY.fullmatch(words(key := column.text(row)[:40])):
                continue
            if (column.cells == column.cells[row]).sum() <= max(1, data.size // 20):
                items = tuple(own.name for own in data.columns if _is_keyed(own, row))
                # Only a column that names the people can name the key: elsewhere it is an answer.
                if (
                    len(items) >= _FEWEST_ITEMS
                    and 2 * len(column.coded()[1]) > (~column.missing).sum()
                ):
                    return MarkByKey(column=column.name, key=key, items=items)
        return None


def _is_keyed(column: Column, row: int) -> bool:
    right, options = column.text(row), len(column.levels()[1])
    if not right or is_background(column.name) or is_summary(column.name):
        return False
    is_remark = _KEY.fullmatch(words(right)) or (options == 1 and len(right) > 1)
    return options <= _MOST_OPTIONS and not is_remark


def _marked(column: Column, row: int) -> Column:
    level_r = column.levels()[0]
    right_r = np.where(level_r < 0, np.nan, level_r == level_r[row])
    return Column.of(column.name, right_r, label=column.label)
