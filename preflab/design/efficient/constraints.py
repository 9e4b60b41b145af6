"""A plan's constraints, counted for many candidate tasks at once.

Axes: j alternatives, a attributes, f levels of all attributes end to end, p pairs of alternatives.
"""

from itertools import combinations

import numpy as np

from preflab.core.design import Design
from preflab.core.record import Bools, Floats, Ints
from preflab.design.plan import (
    ALTERNATIVE,
    Condition,
    Plan,
    can_dominate,
    free_alternatives,
    level_names,
    status_quo_levels,
)


class Limits:
    def __init__(self, design: Design, plan: Plan) -> None:
        self.design, self.plan = design, plan
        self.free = free_alternatives(design)
        self.sizes_a = np.array([len(attribute.levels) for attribute in design.attributes])
        self.attribute_f = np.repeat(np.arange(len(self.sizes_a)), self.sizes_a)
        self.level_f = np.concatenate([np.arange(size) for size in self.sizes_a])
        signs = {"first": -1, "last": 1, None: 0}
        self.direction_a = np.array([signs[a.best_level] for a in design.attributes], np.int8)
        count = len(design.alternatives)
        self._pairs_p2 = np.array([*combinations(range(count), 2)], np.intp).reshape(-1, 2)
        self._free_pairs_p2 = np.array([*combinations(self.free, 2)], np.intp).reshape(-1, 2)
        self._rules = [
            [self._table(c) for c in rule.when]
            + ([self._table(rule.then, False)] if rule.then else [])
            for rule in plan.rules
        ]
        # Odd multipliers of a hash, whose overflow is intended.
        odd = np.random.default_rng(0).integers(2**62, size=len(self.sizes_a) + count) * 2 + 1
        self._mix_a = odd[count:]
        self._mix_j = odd[:count] if design.labelled else np.full(count, odd[0])

    def _table(self, condition: Condition, wanted: bool = True) -> tuple[int, Bools]:
        names = [attribute.name for attribute in self.design.attributes]
        index = -1 if condition.attribute == ALTERNATIVE else names.index(condition.attribute)
        levels = level_names(self.design, condition.attribute)
        return index, np.array([(level in condition.levels) == wanted for level in levels])

    def random_tasks(self, shape: tuple[int, ...], random: np.random.Generator) -> Ints:
        """Levels (*shape, j, a), balanced along the last axis of `shape`. Rules are not heeded."""
        slots = shape[-1] * len(self.free)
        first_1a = random.integers(self.sizes_a, size=(*shape[:-1], 1, len(self.sizes_a)))
        drawn = random.permuted((first_1a + np.arange(slots)[:, None]) % self.sizes_a, axis=-2)
        return self.with_status_quo(drawn.reshape(*shape, len(self.free), -1))

    def with_status_quo(self, free_ja: Ints) -> Ints:
        free_ja, place = free_ja.astype(np.int8), self.design.status_quo
        if place is None:
            return free_ja
        return np.insert(free_ja, place, status_quo_levels(self.design, self.plan), axis=-2)

    def prohibited(self, levels_ja: Ints) -> Ints:
        """How many rules each alternative (..., j) breaks. The status quo is as it is."""
        broken_j = np.zeros(levels_ja.shape[:-1], dtype=np.intp)
        for conditions in self._rules:
            met_j = np.isin(np.arange(levels_ja.shape[-2]), self.free)
            for index, table in conditions:
                met_j = met_j & (table if index < 0 else table[levels_ja[..., index]])
            broken_j += met_j
        return broken_j

    def dominated(self, levels_ja: Ints) -> Ints:
        """The pairs (...) in which one is better somewhere and otherwise the same."""
        if not can_dominate(self.design):
            return np.zeros(levels_ja.shape[:-2], dtype=np.intp)
        first, second = self._free_pairs_p2.T
        gap_pa = np.sign(levels_ja[..., first, :] - levels_ja[..., second, :]).astype(np.float32)
        differing_p = np.abs(gap_pa) @ np.ones(len(self.sizes_a), np.float32)
        lead_p = np.abs(gap_pa @ self.direction_a.astype(np.float32))
        return ((lead_p == differing_p) & (lead_p > 0)).sum(axis=-1)

    def examine(self, levels_ja: Ints) -> tuple[Ints, Ints]:
        """Each task's faults (...), and a key that it shares only with its repeats."""
        profile_j = (levels_ja + 1) @ self._mix_a
        faults = np.zeros(levels_ja.shape[:-2], dtype=np.intp)
        if not self.design.labelled:
            for first, second in self._pairs_p2:
                faults += profile_j[..., first] == profile_j[..., second]
        if self._rules:
            faults += self.prohibited(levels_ja).sum(axis=-1)
        if self.plan.forbid_dominated:
            faults += self.dominated(levels_ja)
        if self.plan.overlap and len(self.free) > 1:
            faults += self._lack_of_overlap(levels_ja[..., self.free, :])
        return faults, (profile_j ^ (profile_j >> 29)) * profile_j @ self._mix_j

    def _lack_of_overlap(self, free_ja: Ints) -> Ints:
        """Roughly the cells that would have to change, so that a search can get there in steps."""
        apart_a = (free_ja[..., 1:, :] != free_ja[..., :1, :]).sum(axis=-2)
        return np.sort(apart_a, axis=-1)[..., : self.plan.overlap].sum(axis=-1)

    def counts(self, levels_tja: Ints) -> Floats:
        """How often each level (..., f) is shown, apart from in the status quo."""
        free_tja = levels_tja if self.design.status_quo is None else levels_tja[..., self.free, :]
        cells_na = free_tja.reshape(*free_tja.shape[:-3], -1, len(self.sizes_a))
        shown_nf = cells_na[..., self.attribute_f] == self.level_f.astype(cells_na.dtype)
        return np.einsum("...nf->...f", shown_nf.astype(np.float32))
