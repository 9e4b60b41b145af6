"""EQ-5D value sets, and the index of a state or of a distribution over states."""

import itertools
import math
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from preflab.core.record import Floats, Ints, Record
from preflab_resources import resource

CODES = ("MO", "SC", "UA", "PD", "AD")
DIMENSIONS = ("Mobility", "Self-care", "Usual activities", "Pain/discomfort", "Anxiety/depression")

# Terms in the number N of dimensions that stand at certain levels: "any" is 1 if N > 0, "further"
# is max(N - 1, 0), and "squared" is the square of that.
_COUNTS = {
    "any_problem": ("any", (2, 3, 4, 5)),
    "N3": ("any", (3, 4, 5)),
    "N4": ("any", (4, 5)),
    "N5": ("any", (5,)),
    "D1": ("further", (2, 3, 4, 5)),
    "I2": ("further", (2,)),
    "I2_squared": ("squared", (2,)),
    "I3": ("further", (3,)),
    "I3_squared": ("squared", (3,)),
    "N45_squared": ("squared", (4, 5)),
}


def term_names(levels: int) -> list[str]:
    """The terms that a value set with 3 or 5 levels may have."""
    own = [*map(str, range(1, levels + 1)), *(["45"] if levels == 5 else [])]
    counts = [name for name, (_, counted) in _COUNTS.items() if counted[0] <= levels]
    return ["start", *(code + level for code in CODES for level in own), *counts]


class ValueSet(Record):
    """The index is the sum of each term times its coefficient."""

    name: str
    levels: int
    coefficients: Mapping[str, float]
    method: str = ""
    citation: str = ""
    caution: str = ""

    @property
    def description(self) -> str:
        return f"{self.name} ({self.method})" if self.method else self.name

    def expected(self, chances: Sequence[Mapping[int, Any]]) -> Any:
        """The mean index over all states, given each dimension's chances by level.

        Dimensions are independent, so each term's mean has a closed form and no state is listed.
        The chances may be arrays, or anything else with arithmetic.
        """
        total = 0.0
        for term, coefficient in self.coefficients.items():
            if coefficient:
                total = total + coefficient * _mean_of_term(term, chances)
        return total

    def score(self, answers_n5: Ints) -> Floats:
        levels = range(1, self.levels + 1)
        certain = [{level: 1.0 * (column == level) for level in levels} for column in answers_n5.T]
        # Rounding removes the noise of the sums, so that equal indices compare as equal.
        return np.round(self.expected(certain) + np.zeros(len(answers_n5)), 10)

    def attainable(self) -> Floats:
        """Every index that some state has, rising."""
        states_n5 = np.array(list(itertools.product(range(1, self.levels + 1), repeat=5)))
        return np.unique(self.score(states_n5))


def _mean_of_term(term: str, chances: Sequence[Mapping[int, Any]]) -> Any:
    if term == "start":
        return 1.0
    if term not in _COUNTS:
        return sum(chances[CODES.index(term[:2])].get(int(level), 0.0) for level in term[2:])
    shape, levels = _COUNTS[term]
    hits = [sum(dimension.get(level, 0.0) for level in levels) for dimension in chances]
    none = math.prod(1 - hit for hit in hits)
    if shape == "any":
        return 1 - none
    excess = sum(hits) - 1
    if shape == "further":
        return excess + none
    return sum(hit * (1 - hit) for hit in hits) + excess * excess - none


@cache
def published() -> dict[str, ValueSet]:
    found = {}
    for key, entry in tomllib.loads(resource("value_sets.toml").read_text("utf-8")).items():
        losses = {
            f"{code}{level}": -loss
            for code in CODES
            for level, loss in enumerate(entry["loss"][code], start=1)
            if loss
        }
        levels = len(entry["loss"]["MO"])
        found[key] = ValueSet(
            name=f"EQ-5D-{levels}L, {entry['country']}",
            levels=levels,
            coefficients={"start": entry["start"], **losses, **entry.get("further", {})},
            method=entry["method"],
            citation=entry["citation"],
            caution=entry.get("caution", ""),
        )
    return found
