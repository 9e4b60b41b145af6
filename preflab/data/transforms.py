"""Steps that recode a column or work out a new one."""

import math
from itertools import pairwise
from typing import Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, level_key, number_text, plain_number
from preflab.core.problem import Note, counted, quoted, refuse, warning
from preflab.core.record import Floats
from preflab.data.evaluation import evaluate
from preflab.data.missing import likely_codes
from preflab.data.step import BaseStep, Lookup, with_new_column
from preflab.data.variables import cell_text, with_texts


class Recode(BaseStep):
    step: Literal["recode"] = "recode"
    column: str
    changes: dict[str, str]  # from old values to new; '' empties a cell; others stay as they are
    into: str = ""  # a new column; by default the column itself changes

    @property
    def description(self) -> str:
        return f"Recode '{self.column}'" + (f" into '{self.into}'" if self.into else "")

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        old = data.column(self.column)
        key = str if old.kind == "identifier" else level_key
        changes = {key(cell_text(was)): cell_text(new) for was, new in self.changes.items()}
        codes_r, texts = old.coded()
        texts = tuple(changes.get(key(text), text) for text in texts)
        numbers = [plain_number(text) is not None for text in texts if text]
        worded = any(new and plain_number(new) is None for new in changes.values())
        kind = old.kind
        if kind != "identifier" and (worded or all(numbers)):
            kind = "categorical" if worded else "numeric"
        column = with_texts(old.replace(kind=kind), codes_r, texts)
        if old.texts is None and worded and len(set(texts) - {""}) == len(texts):
            # Codes that were only given names keep their numbers, as value labels do.
            column = column.replace(values=tuple(np.unique(old.cells[~old.missing]).tolist()))
        if not self.into:
            return data.with_column(column)
        return with_new_column(data, column.replace(name=self.into, label="", missing_codes=()))


class Bin(BaseStep):
    step: Literal["bin"] = "bin"
    column: str
    into: str
    cuts: tuple[float, ...]  # each is the lowest value of a group
    labels: tuple[str, ...] = ()  # one more than the cuts; by default the ranges

    @property
    def description(self) -> str:
        return f"Group '{self.column}' into '{self.into}'"

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        values_r = data.numbers(self.column)
        if not self.cuts or not all(a < b for a, b in pairwise((-np.inf, *self.cuts, np.inf))):
            raise refuse("The cut points do not rise.", "", "List them from the lowest, once each.")
        labels = self.labels or self._ranges(values_r)
        if len(set(labels) - {""}) != len(labels) or len(labels) != len(self.cuts) + 1:
            cause = f"The groups need {len(self.cuts) + 1} different names."
            raise refuse(cause, "", "Give one more name than there are cut points, or none.")
        cells = np.where(np.isnan(values_r), -1, np.searchsorted(self.cuts, values_r, "right"))
        column = Column(name=self.into, kind="categorical", cells=cells, texts=labels)
        return with_new_column(data, column)

    def _ranges(self, values_r: Floats) -> tuple[str, ...]:
        whole = not (np.nan_to_num(np.append(values_r, self.cuts)) % 1).any()

        def between(low: float, high: float) -> str:
            if whole and high - low == 1:
                return number_text(low)
            top = number_text(high - 1) if whole else f"under {number_text(high)}"
            return f"{number_text(low)} to {top}"

        first, last = number_text(self.cuts[0]), number_text(self.cuts[-1])
        return (f"Under {first}", *(between(*p) for p in pairwise(self.cuts)), f"{last} and over")


class ReverseScore(BaseStep):
    step: Literal["reverse"] = "reverse"
    columns: tuple[str, ...]
    least: float  # the ends of the scale, which nobody in the sample need have used
    most: float
    suffix: str = "_r"  # of the new columns' names; without one the columns themselves change

    @property
    def description(self) -> str:
        return f"Reverse-score {quoted(self.columns, 3)}"

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        scale = f"{number_text(self.least)} to {number_text(self.most)}"
        if not self.columns or not self.least < self.most:
            raise refuse(
                "Reversing needs items and the ends of their scale.",
                "",
                "Choose the items, and give a lowest score that is below the highest.",
            )
        for name in dict.fromkeys(self.columns):
            old, values_r = data.column(name), data.numbers(name)
            if (outside_r := (values_r < self.least) | (values_r > self.most)).any():
                remedy = "Correct the ends of the scale, or make these values missing codes first."
                raise data.bad_cells(name, outside_r, f"An item scored {scale} holds", remedy)
            label = f"{old.label} (reversed)" if old.label else ""
            new = Column.of(old.name + self.suffix, self.least + self.most - values_r, label=label)
            data = with_new_column(data, new) if self.suffix else data.with_column(new)
        return data


class ScoreScale(BaseStep):
    """A sum with answers missing is prorated: the mean of the answers times the number of items.

    "domains" is the HAQ's rule: the mean, over domains, of each domain's highest item.
    """

    step: Literal["score"] = "score"
    into: str
    method: Literal["sum", "mean", "domains"] = "sum"
    items: tuple[str, ...] = ()
    domains: tuple[tuple[str, ...], ...] = ()
    least_answered: int | None = None  # by default all items, or three quarters of the domains

    @property
    def description(self) -> str:
        parts = counted(len(self._parts), "domain" if self.method == "domains" else "item")
        return f"Score '{self.into}': {'sum' if self.method == 'sum' else 'mean'} of {parts}"

    @property
    def _parts(self) -> tuple[tuple[str, ...], ...]:
        return self.domains if self.method == "domains" else tuple((n,) for n in self.items)

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        parts = self._parts
        names = [data.column(name).name for part in parts for name in part]
        if not parts or not all(parts) or len(set(names)) < len(names):
            raise refuse("The scale has no items, or has one twice.", "", "Choose each item once.")
        usual = math.ceil(0.75 * len(parts)) if self.method == "domains" else len(parts)
        least = usual if self.least_answered is None else self.least_answered
        if not 1 <= least <= len(parts):
            cause = f"The number that must be answered lies between 1 and {len(parts)}."
            raise refuse(cause, "", "Change it.")
        total_r, answered_r = np.zeros(data.size), np.zeros(data.size)
        for part in parts:
            highest_r = np.fmax.reduce([data.numbers(name) for name in part])
            total_r += np.nan_to_num(highest_r)
            answered_r += ~np.isnan(highest_r)
        score_r = total_r * (len(parts) if self.method == "sum" else 1) / np.maximum(answered_r, 1)
        column = Column.of(self.into, np.where(answered_r >= least, score_r, np.nan))
        return with_new_column(data, column).replace(notes=_doubts(data, names, self.into))


def _doubts(data: Dataset, names: list[str], score: str) -> tuple[Note, ...]:
    """A missing code that is added up can no longer be seen in the score."""
    found = {name: codes for name in names if (codes := likely_codes(data.column(name)))}
    if not found:
        return ()
    codes_found = dict.fromkeys(code for codes in found.values() for code in codes)
    text = (
        f"The score '{score}' counts {quoted(codes_found)} in {quoted(found, 3)} as answers. If "
        "they stand for no answer, make them missing codes."
    )
    return (warning(text),)


class Compute(BaseStep):
    step: Literal["compute"] = "compute"
    into: str
    formula: str

    @property
    def description(self) -> str:
        return f"Compute '{self.into}' = {self.formula}"

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        column = evaluate(self.formula, data)
        return with_new_column(data, column.replace(name=self.into, label=""))
