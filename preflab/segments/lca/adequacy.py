"""How well a latent class solution reproduces the table of answers, and each pair of items.

Axes: n people, u distinct patterns, i items, c categories, q classes.
"""

import math

import numpy as np

from preflab.core.record import Floats, Record
from preflab.mixture.solution import Solution
from preflab.numerics.grouping import distinct_rows
from preflab.segments.lca.indicators import Layout
from preflab.segments.lca.prepare import AnswerData


class Adequacy(Record):
    # Against the full table of patterns; None unless everyone answered every item.
    g_squared: float | None
    chi_squared: float | None
    residuals_ii: Floats  # Pearson's χ² of each pair's two-way table, over its degrees of freedom


def possible_patterns(layout: Layout) -> int:
    return math.prod(layout.sizes_i.tolist())


class AdequacyChecks:
    def __init__(self, layout: Layout, data: AnswerData) -> None:
        self._layout, self._complete = layout, bool((data.codes_ni >= 0).all())
        pattern_n, member_u = distinct_rows(data.codes_ni.T)
        self._counts_u = np.bincount(pattern_n, data.weights_n)
        self._picked_uc = layout.dummies(data.codes_ni[member_u])
        self._pairs_cc = (self._picked_uc.T * self._counts_u) @ self._picked_uc

    def of(self, solution: Solution) -> Adequacy:
        layout, shares_q = self._layout, solution.shares.point_p
        chance_qc = solution.coefficients.point_p.reshape(solution.classes, -1)
        both_cc = layout.totals(layout.totals(self._pairs_cc), axis=1)
        expected_cc = both_cc * ((chance_qc.T * shares_q) @ chance_qc)
        cells_cc = (self._pairs_cc - expected_cc) ** 2 / np.maximum(expected_cc, 1e-9)
        pearson_ii = np.add.reduceat(np.add.reduceat(cells_cc, layout.first_i), layout.first_i, 1)
        free_ii = np.maximum(np.outer(layout.sizes_i - 1, layout.sizes_i - 1), 1)
        g_squared = chi_squared = None
        if self._complete:
            within_uq = np.exp(self._picked_uc @ np.log(np.maximum(chance_qc.T, 1e-300)))
            counts_u, people = self._counts_u, self._counts_u.sum()
            expected_u = np.maximum(people * within_uq @ shares_q, 1e-280)
            g_squared = max(float(2 * counts_u @ np.log(counts_u / expected_u)), 0.0)
            chi_squared = max(float((counts_u**2 / expected_u).sum() - people), 0.0)
        residuals_ii = np.triu(pearson_ii / free_ii, 1)
        return Adequacy(g_squared=g_squared, chi_squared=chi_squared, residuals_ii=residuals_ii)
