"""Marking a test's answers by the row that holds its key."""

import re
from typing import Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, fold
from preflab.core.problem import counted, info, refuse
from preflab.data.column_names import words
from preflab.data.steps.base import BaseStep, Lookup
from preflab.data.study_columns import is_background

_KEY = re.compile(
    r"((answer|scoring|test) ?)?keys?|(correct|right) ?(answer|response|option)s?|solutions?"
    r"|claves?|gabarito|kunci( jawaban)?|lösung(en)?|corrigé|sleutel|facit"
    r"|ключ|(正确|标准)?答案|정답"
)
_FIRST_COLUMNS = 5
_MOST_OPTIONS = 15
_FEWEST_ITEMS = 3
_FEWEST_ROWS = 6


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

    @staticmethod
    def proposed(data: Dataset) -> "MarkByKey | None":
        """Several rows marked as keys are proposed too, so that the step can refuse them."""
        for column in data.columns[:_FIRST_COLUMNS] if data.size >= _FEWEST_ROWS else ():
            texts = column.texts or ()
            for code in (x for x, text in enumerate(texts) if _KEY.fullmatch(words(text[:40]))):
                rows = np.flatnonzero(column.cells == code)
                if not 0 < len(rows) <= max(1, data.size // 20):
                    continue
                others = (own for own in data.columns if own is not column)
                items = tuple(own.name for own in others if _is_keyed(own, int(rows[0])))
                if len(items) >= _FEWEST_ITEMS:
                    return MarkByKey(column=column.name, key=texts[code], items=items)
        return None


def _is_keyed(column: Column, row: int) -> bool:
    if column.missing[row] or is_background(column.name) or _KEY.fullmatch(words(column.text(row))):
        return False
    return len(column.levels()[1]) <= _MOST_OPTIONS


def _marked(column: Column, row: int) -> Column:
    level_r = column.levels()[0]
    right_r = np.where(level_r < 0, np.nan, level_r == level_r[row])
    return Column.of(column.name, right_r, label=column.label)
