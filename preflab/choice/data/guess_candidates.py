"""The columns of a choice file that may be attributes, and the questions about them.

Axes: r rows of options that were offered, t tasks, k columns.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from preflab.choice.data.guess_evidence import Evidence
from preflab.choice.data.guess_layout import Table
from preflab.core.dataset import Column
from preflab.core.proposal import Answer, Question, Use
from preflab.core.record import Bools, Floats, Ints
from preflab.data.respondents import place_in_group

AMOUNT_WORDS = re.compile(
    r"cost|price|fee|pay|tax|wait|travel|dist(?!rict|rib)|risk|preis|prijs|prix|precio|kost"
)
SELDOM = 0.1
MOST_LEVEL_NUMBERS = 7
MANY_VALUES = 30
FEW_TASKS = 30  # with fewer, a real attribute may go with every pick by chance
LIST_THEM = "List the attributes under numeric and categorical."
_USES: dict[Use, str] = {
    "numeric": "An amount",
    "categorical": "Levels",
    "unused": "Not an attribute",
}


@dataclass
class Candidates:
    """The columns that are still taken for attributes."""

    table: Table
    person_r: Ints
    task_r: Ints
    picked_r: Bools | None
    names: list[str]
    real_r: Bools  # the rows that are no opt-out
    left_out: dict[str, str] = field(default_factory=dict)
    questions: list[tuple[str, Question]] = field(default_factory=list)  # with their columns

    alternative: str = ""

    def column(self, name: str) -> Column:
        return self.table.columns[name]

    def values(self, name: str) -> Floats:
        """Numbers, or the positions of words; NaN where empty."""
        if self.column(name).kind == "numeric":
            return self.column(name).as_floats()[0]
        return np.where(self.table.codes[name] < 0, np.nan, self.table.codes[name])

    def shown(self, name: str) -> Floats:
        values_r = self.values(name)[self.real_r]
        return np.unique(values_r[~np.isnan(values_r)])

    def drop(self, name: str, reason: str) -> None:
        self.names.remove(name)
        self.left_out[name] = reason

    def ask(self, name: str, text: str, uses: Sequence[Use]) -> None:
        answers = tuple(Answer(_USES[use], uses={name: use}) for use in uses)
        self.questions.append((name, Question(text, f"Column '{name}'", answers, LIST_THEM)))

    def evidence(self) -> Evidence:
        terms = {}
        for name in self.names:
            values_r = self.values(name)[:, None]
            is_amount = self.column(name).kind == "numeric" and not _count_levels(self.shown(name))
            terms[name] = (
                np.nan_to_num(values_r) if is_amount else 1.0 * (values_r == self.shown(name))
            )
        picked_r = np.zeros_like(self.real_r) if self.picked_r is None else self.picked_r
        option_r = self.table.codes.get(self.alternative, place_in_group(self.task_r))
        return Evidence(terms, self.task_r, option_r, picked_r, self.real_r)

    def varies(self, name: str, rows_r: Bools) -> bool:
        """Between the options of a task; or, if each task has one such row, between tasks."""
        for group_r in (self.task_r, self.person_r):
            if np.bincount(group_r[rows_r]).max(initial=0) > 1:
                return self.table.varies_within(name, group_r, rows_r)
        return self.table.varies_within(name, np.zeros_like(self.task_r), rows_r)


def counts_from(shown: Floats) -> float | None:
    """The first value, if the others follow in steps of 1."""
    return float(shown[0]) if len(shown) > 1 and (np.diff(shown) == 1).all() else None


def _count_levels(shown: Floats) -> bool:
    return counts_from(shown) in (0, 1) and 2 < len(shown) <= MANY_VALUES


def is_a_count(found: Candidates, name: str) -> bool:
    """From 0, with ever fewer of the highest numbers."""
    counts = value_counts(found, name)
    if len(counts) < 3 or counts_from(found.shown(name)) != 0:
        return False
    return bool(counts[-1] < SELDOM * counts.max() and (counts[-2:] < 0.7 * counts[-3:-1]).all())


def value_counts(found: Candidates, name: str) -> Ints:
    return np.asarray((found.values(name)[found.real_r, None] == found.shown(name)).sum(axis=0))
