"""Residuals from what the raw score leads one to expect. They need no person measure.

Axes: n persons, g score groups, i parts, x scores.
"""

from dataclasses import dataclass

import numpy as np

from preflab.core.progress import SILENT, Progress
from preflab.core.record import Floats, Ints
from preflab.rasch.model.likelihood import ScoreGroups, given_score


@dataclass(frozen=True)
class ConditionalResiduals:
    """Everything is zero where there is no answer."""

    x_ni: Ints  # -1 where not answered
    groups: ScoreGroups
    p_xgi: Floats  # P(X_i = x | score)
    mean_gi: Floats
    variance_gi: Floats
    products_ii: Floats  # E(X_i X_j | score) for i != j, summed over persons

    @staticmethod
    def of(
        thresholds_ik: Floats, x_ni: Ints, progress: Progress = SILENT
    ) -> "ConditionalResiduals":
        groups = ScoreGroups.of(x_ni)
        given = given_score(thresholds_ik, groups, progress)
        p_gix = given.probability_gix
        p_xgi = np.ascontiguousarray(np.moveaxis(np.where(p_gix > 1e-13, p_gix, 0), 2, 0))
        score_x = np.arange(len(p_xgi), dtype=float)
        mean_gi = np.tensordot(score_x, p_xgi, 1)
        variance_gi = (p_xgi * (score_x[:, None, None] - mean_gi) ** 2).sum(axis=0)
        upper_ii = np.zeros((len(thresholds_ik),) * 2)
        upper_ii[np.triu_indices(len(upper_ii), 1)] = given.joint_qxx @ score_x @ score_x
        products_ii = upper_ii + upper_ii.T
        return ConditionalResiduals(x_ni, groups, p_xgi, mean_gi, variance_gi, products_ii)

    @property
    def residual_ni(self) -> Floats:
        return np.maximum(self.x_ni, 0) - self.mean_gi[self.groups.group_n]
