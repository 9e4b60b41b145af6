"""Values in a data set that the user should look at before analysing it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from preflab.core.dataset import Column, Dataset, number_text
from preflab.core.problem import Problem
from preflab.data.column_names import RESPONDENT, find_named
from preflab.data.reading.screening.proposed_codes import proposed_codes
from preflab.data.steps.answer_key import MarkByKey
from preflab.data.steps.spreading import SpreadAnswers

_FAR = 100  # times the range of the other values


@dataclass(frozen=True)
class SuspectValues:
    codes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # proposed, by column
    strays: tuple[Problem, ...] = ()  # words among numbers that look like no missing code
    spread: SpreadAnswers | None = None  # if each row is one answer to a questionnaire

    @staticmethod
    def of(data: Dataset) -> "SuspectValues":
        codes = proposed_codes(data)
        strays = [p for c in data.columns for p in _stray_words(data, c, codes.get(c.name, ()))]
        if respondent := find_named(data.names, RESPONDENT):
            strays += odd_identifiers(data, respondent)
        if marking := MarkByKey.proposed(data):  # the word that marks its key is no slip
            strays = [p for p in strays if p.place != f"Column '{marking.column}'"]
        return SuspectValues(codes, tuple(strays), SpreadAnswers.proposed(data))


def _stray_words(data: Dataset, column: Column, codes: Collection[str]) -> Iterator[Problem]:
    if column.kind == "numeric" and column.texts is not None:
        known = [index for index, text in enumerate(column.texts) if text in codes]
        if (stray_r := column.as_floats()[1] & ~np.isin(column.cells, known)).any():
            remedy = "Correct these cells, make them missing codes, or change the column's type."
            cause = "A column of numbers holds"
            yield from data.bad_cells(column.name, stray_r, cause, remedy).problems


def odd_identifiers(data: Dataset, name: str) -> Iterator[Problem]:
    """A slip in a column of respondent numbers would otherwise make a new person unseen."""
    column = data.column(name)
    words = [
        i for i, t in enumerate(column.texts or ()) if not (t[0].isdigit() and t[-1].isdigit())
    ]
    if 0 < len(words) <= 3:
        odd_r = np.isin(column.cells, words)
        if 0 < odd_r.sum() <= max(1, 0.02 * data.size) < data.size / 2:
            cause = "Among the numbers that identify people stands"
            yield from data.bad_cells(name, odd_r, cause, "Correct it if it is a slip.").problems


def far_values(data: Dataset, name: str) -> Iterator[Problem]:
    """A few values typed in another unit would decide a weight, a mean or a range on their own."""
    column = data.column(name)
    if column.kind != "numeric":
        return
    values_r = column.as_floats()[0]
    ordered = np.sort(values_r[~np.isnan(values_r)])
    if len(ordered) < 10:
        return
    few = max(1, len(ordered) // 100)
    low, high = ordered[few], ordered[-1 - few]
    reach = _FAR * (high - low)
    far_r = (values_r < low - reach) | (values_r > high + reach)
    if not reach or not far_r.any():
        return
    # Confirmed as real, or reported as codes.
    known = {*column.real_codes, *proposed_codes(data, [column.name]).get(column.name, ())}
    far_r[far_r] = [column.text(int(row)) not in known for row in np.flatnonzero(far_r)]
    if far_r.any():
        cause = f"Most values lie between {number_text(low)} and {number_text(high)}, but not"
        yield from data.bad_cells(name, far_r, cause, "Correct any slip.").problems
