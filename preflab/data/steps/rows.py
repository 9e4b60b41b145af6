"""Steps that choose rows. Those left out are entered in every analysis's account of its sample."""

from typing import ClassVar, Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, level_key
from preflab.core.problem import quoted, refuse, warning
from preflab.core.record import Ints
from preflab.data.reading.screening.identifying_columns import identifiers_among
from preflab.data.recorded_once import recorded_once
from preflab.data.respondents import Respondents
from preflab.data.steps.base import BaseStep, Lookup, with_new_column
from preflab.data.steps.filling import filled
from preflab.data.steps.formula_grammar import parse
from preflab.data.steps.formula_values import condition
from preflab.data.steps.variables import cell_text
from preflab.numerics.grouping import distinct_rows

INDIVIDUALLY = "Excluded individually"  # in place of a rule that would quote identifiers


class FilterRows(BaseStep):
    """A row stays only if the condition is true, so not if it depends on an empty cell."""

    step: Literal["filter"] = "filter"
    keep: str  # a formula
    reason: str = ""  # for the account of who was left out
    # A row that is empty in these columns is judged by the value on its respondent's other rows.
    recorded_once: tuple[str, ...] = ()
    respondent: str = ""

    @property
    def description(self) -> str:
        return f"Keep rows where {self.keep}"

    def for_whole_people(self, data: Dataset) -> "FilterRows":
        """Set up for any of its columns that only each person's first row has."""
        person, once = recorded_once(data, data.select(self.selects_by).names)
        return self.replace(respondent=person, recorded_once=once) if once else self

    @property
    def selects_by(self) -> tuple[str, ...]:
        return tuple(parse(self.keep).texts_of("column"))

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        truth_r = condition(self.keep, data)
        if self.recorded_once:
            whole = filled(data, self.respondent, self.recorded_once)
            truth_r = np.where(np.isnan(truth_r), condition(self.keep, whole), truth_r)
        elif np.isnan(truth_r).any() and (once := self.for_whole_people(data).recorded_once):
            text = (
                f"Only each person's first row has {quoted(once)}, so a filter on it left out "
                "their later rows. To keep those, set the filter up again (in a recipe, put a "
                "'fill' step before it)."
            )
            data = data.replace(notes=(warning(text),))
        if identifiers_among(data, self.selects_by):
            return data.without(truth_r != 1, self.reason or INDIVIDUALLY)
        data = data.without(truth_r == 0, self.reason or f"Did not meet {self.keep}")
        return data.without(np.isnan(truth_r[truth_r != 0]), f"No value to judge {self.keep}")


class ExcludeValues(BaseStep):
    """Leaves out the rows that hold any of the values, such as some people's identifiers."""

    step: Literal["exclude"] = "exclude"
    column: str
    values: tuple[str, ...]  # '' stands for an empty cell
    exact: bool = False  # whether letter case counts, as it always does in an identifier
    reason: str = ""
    # The id of the result that named them, which goes on reading them.
    flagged_by: str | None = None
    flagged_for: tuple[str, ...] = ()  # its kinds of check, by which the list is renewed

    @property
    def description(self) -> str:
        return f"Leave out: {self.reason}" if self.reason else f"Leave out rows where {self._rule}"

    @property
    def selects_by(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def _rule(self) -> str:
        shown = [f"'{value or '(empty)'}'" for value in self.values[:3]]
        if len(self.values) > 3:
            shown.append(f"{len(self.values) - 3:,} more")
        return f"'{self.column}' is {' or '.join(shown)}"

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        column = data.column(self.column)
        codes_r, texts = column.coded()
        key = str if column.kind == "identifier" or self.exact else _loose
        wanted = set(map(key, self.values))
        listed = np.array([key(text) in wanted for text in (*texts, "")])
        rule = INDIVIDUALLY if identifiers_among(data, self.selects_by) else self._rule
        return data.without(listed[codes_r], self.reason or rule)


def _loose(text: str) -> str:
    return level_key(cell_text(text))


class Subsample(BaseStep):
    """A random sample of whole people, with each stratum in proportion to its size."""

    step: Literal["subsample"] = "subsample"
    size: int
    respondent: str = ""  # without it, each row is a person
    strata: tuple[str, ...] = ()
    equal: bool = False  # the same number from every stratum, as far as it has them
    seed: int = 1
    into: str = ""  # if given, everyone stays, and this new column marks the sample with 1

    @property
    def description(self) -> str:
        strata = f", stratified by {quoted(self.strata, 3)}" if self.strata else ""
        return f"{'Mark' if self.into else 'Keep'} a random sample of {self.size:,}{strata}"

    @property
    def selects_by(self) -> tuple[str, ...]:
        return self.strata

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        people = Respondents.of(data, self.respondent)
        count = len(people.ids)
        if not 1 <= self.size <= count or self.seed < 0:
            raise refuse(
                f"A sample of {self.size:,} cannot be drawn from {count:,} people.",
                "",
                "Choose a size from 1 to the number of people, and a seed that is not negative.",
            )
        variables = [np.nan_to_num(people.variable(name)[0], nan=-1e300) for name in self.strata]
        stratum_n, _ = distinct_rows(variables or [np.zeros(count)])
        sizes_s = np.bincount(stratum_n)
        order = np.lexsort([np.random.default_rng(self.seed).random(count), stratum_n])
        rank_n = np.empty(count, dtype=np.intp)
        rank_n[order] = np.arange(count) - (np.cumsum(sizes_s) - sizes_s)[stratum_n[order]]
        if self.equal:  # take from the strata in turn
            drawn_n = np.zeros(count, dtype=bool)
            drawn_n[np.lexsort([stratum_n, rank_n])[: self.size]] = True
        else:
            drawn_n = rank_n < _largest_remainders(sizes_s, self.size)[stratum_n]
        if self.into:
            return with_new_column(data, Column.of(self.into, drawn_n[people.person_r]))
        return data.without(~drawn_n[people.person_r], "Not drawn for the random subsample")


def _largest_remainders(sizes_s: Ints, total: int) -> Ints:
    quota_s, remainder_s = np.divmod(sizes_s * total, sizes_s.sum())
    quota_s[np.argsort(-remainder_s, kind="stable")[: total - quota_s.sum()]] += 1
    return quota_s


class StartFrom(BaseStep):
    """The first step of a data set that follows another one."""

    input_fields: ClassVar[tuple[str, ...]] = ("input",)
    step: Literal["start-from"] = "start-from"
    input: str

    @property
    def description(self) -> str:
        return "Start from another data set"

    def apply(self, _data: Dataset, lookup: Lookup) -> Dataset:
        other = lookup(self.input)
        if not isinstance(other, Dataset):
            raise refuse(f"'{self.input}' is not a data set.", "", "Name a data set.")
        return other
