"""The partial credit model's likelihood, conditional on each person's raw score.

Axes: n persons, g groups (the same items answered and the same score), u patterns of answered
items, i items, x scores on an item, k thresholds, q pairs of items, l frequencies, t tilts,
p parameters.
Andersen (1972), JRSS B 34:42-54; Masters (1982), Psychometrika 47:149-174.

The elementary symmetric function gamma_r equals P(score = r | theta) times known factors, at any
theta. That probability is the inverse discrete Fourier transform of the product of the items'
characteristic functions, exactly, and it is well conditioned at a theta (a "tilt") under which r
is likely. Leaving an item out is then a division, so every pattern of missing answers and the
whole information matrix take a few matrix products.
"""

from dataclasses import dataclass

import numpy as np

from preflab.core.progress import SILENT, Progress
from preflab.core.record import Bools, Floats, Ints
from preflab.numerics.grouping import distinct_rows
from preflab.rasch.fit_statistics.classical import level_counts

_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class ScoreGroups:
    """Persons whom the model cannot tell apart, in the order of their patterns."""

    group_n: Ints
    answered_gi: Floats
    pattern_g: Ints
    score_g: Ints
    count_g: Ints

    @staticmethod
    def of(x_ni: Ints) -> "ScoreGroups":
        answered_ni, score_n = x_ni >= 0, np.maximum(x_ni, 0).sum(axis=1)
        pattern_n, _ = distinct_rows(np.packbits(answered_ni, axis=1).T)
        group_n, member_g = distinct_rows([pattern_n, score_n])
        answered_gi = answered_ni[member_g].astype(float)
        return ScoreGroups(
            group_n, answered_gi, pattern_n[member_g], score_n[member_g], np.bincount(group_n)
        )


def informative(x_ni: Ints, top_i: Ints) -> Bools:
    """Persons whose score could have come about in more than one way."""
    answered_ni, score_n = x_ni >= 0, np.maximum(x_ni, 0).sum(axis=1)
    return (answered_ni.sum(axis=1) > 1) & (score_n > 0) & (score_n < answered_ni @ top_i)


def log_weights(thresholds_ik: Floats) -> Floats:
    """Minus the summed thresholds (i, x). NaN pads a short item, and gives -inf."""
    summed_ik = np.where(np.isnan(thresholds_ik), np.inf, thresholds_ik).cumsum(axis=1)
    return -np.column_stack([np.zeros(len(summed_ik)), summed_ik])


def score_probabilities(thresholds_ik: Floats, theta_t: Floats) -> tuple[Floats, Floats]:
    """P(X = x | theta) as (t, i, x), and the logs of its denominators (t, i)."""
    weights_ix = log_weights(thresholds_ik)
    log_xti = weights_ix.T[:, None] + np.outer(np.arange(weights_ix.shape[1]), theta_t)[..., None]
    peak_ti = log_xti.max(axis=0)
    odds_xti = np.exp(log_xti - peak_ti)
    total_ti = odds_xti.sum(axis=0)
    return np.moveaxis(odds_xti / total_ti, 0, 2), peak_ti + np.log(total_ti)


@dataclass(frozen=True)
class GivenScore:
    log_gamma_g: Floats
    probability_gix: Floats  # P(X_i = x | score), and 0 for an item not answered
    joint_qxx: Floats  # P(X_i = x, X_j = y | score) for i < j, summed over persons


def given_score(
    thresholds_ik: Floats, groups: ScoreGroups, progress: Progress = SILENT
) -> GivenScore:
    items, width = thresholds_ik.shape[0], thresholds_ik.shape[1] + 1
    top_i = (~np.isnan(thresholds_ik)).sum(axis=1)
    # So spaced, every score lies within four standard deviations of its nearest tilt's mean.
    spacing, margin = min(2.0, 16 / np.sqrt(top_i @ top_i)), np.log(items) + 2
    theta_t = np.arange(
        np.nanmin(thresholds_ik) - margin, np.nanmax(thresholds_ik) + margin, spacing
    )
    p_tix, log_total_ti = score_probabilities(thresholds_ik, theta_t)
    log_factor_gt = groups.answered_gi @ log_total_ti.T - np.outer(groups.score_g, theta_t)
    tilt_g = log_factor_gt.argmin(axis=1)
    log_gamma_g = log_factor_gt.min(axis=1)

    length = int(top_i.sum() + 1) | 1
    frequency_l = np.arange(length // 2 + 1)  # the others are these ones' conjugates
    fold_l = np.where(frequency_l > 0, 2.0, 1.0) / length
    roots = np.exp(2j * np.pi * np.arange(length) / length)
    wave_sl = roots[np.outer(np.arange(2 * width - 1), frequency_l) % length]  # s = x + y
    first_q, second_q = np.triu_indices(items, 1)
    sum_xx = np.add.outer(np.arange(width), np.arange(width))
    probability_gix = np.empty((len(tilt_g), items, width))
    joint_qxx = np.zeros((len(first_q), width, width))
    block = max(64, _BLOCK_CELLS // max(len(first_q), length))
    for tilt in np.unique(tilt_g):
        p_ix, members = p_tix[tilt], np.flatnonzero(tilt_g == tilt)
        phi_il = p_ix @ wave_sl[:width]
        phi_il[phi_il == 0] = 1e-17
        log_phi_il, inverse_il = np.log(phi_il), 1 / phi_il
        swap_ixl = p_ix[:, :, None] * wave_sl[:width] * inverse_il[:, None]
        both_ql = np.zeros((len(first_q), len(fold_l)), dtype=complex)
        for start in range(0, len(members), block):
            progress.check()
            g = members[start : start + block]
            _, head_u, own_g = np.unique(
                groups.pattern_g[g], return_index=True, return_inverse=True
            )
            answered_ui = groups.answered_gi[g[head_u]]
            product_ul = np.exp(_times(answered_ui, log_phi_il)) * fold_l
            term_gl = product_ul[own_g] * roots[np.outer(-groups.score_g[g], frequency_l) % length]
            chance_g = term_gl.real.sum(axis=1)
            chance_g = np.where(chance_g > 1e-13, chance_g, np.nan)  # lost in rounding
            log_gamma_g[g] += np.log(chance_g)
            term_gl *= (1 / chance_g)[:, None]
            probability_gix[g] = _real_part(term_gl, swap_ixl.reshape(items * width, -1)).reshape(
                len(g), items, width
            )
            weight_ul = np.add.reduceat(term_gl * groups.count_g[g, None], head_u)
            answered_iu = np.ascontiguousarray(answered_ui.T, dtype=bool)
            both_ql += _times((answered_iu[first_q] & answered_iu[second_q]) * 1.0, weight_ul)
        both_ql *= inverse_il[first_q]
        both_ql *= inverse_il[second_q]
        by_sum_qs = _real_part(both_ql, wave_sl)
        joint_qxx += by_sum_qs[:, sum_xx] * p_ix[first_q, :, None] * p_ix[second_q, None, :]
    probability_gix *= groups.answered_gi[:, :, None]
    return GivenScore(log_gamma_g, probability_gix, joint_qxx)


def _times(real_ab: Floats, complex_bc: Floats) -> Floats:
    """A real matrix times a complex one, without making the first complex."""
    return (real_ab @ np.ascontiguousarray(complex_bc).view(float)).view(complex)


def _real_part(left_al: Floats, right_bl: Floats) -> Floats:
    """The real part of left @ right.T."""
    left, right = np.ascontiguousarray(left_al), np.ascontiguousarray(right_bl.conj())
    return left.view(float) @ right.view(float).T


class ConditionalLikelihood:
    """`design_kp` gives the thresholds that exist, item after item, from the parameters."""

    def __init__(
        self, x_ni: Ints, top_i: Ints, design_kp: Floats, progress: Progress = SILENT
    ) -> None:
        x_ni = x_ni[informative(x_ni, top_i)]
        self.groups, self.design_kp, self.progress = ScoreGroups.of(x_ni), design_kp, progress
        self.exists_ik = np.arange(top_i.max()) < top_i[:, None]
        self.counts_k = level_counts(x_ni, int(top_i.max()) + 1)[:, 1:][self.exists_ik]
        padded_ikp = np.zeros((*self.exists_ik.shape, design_kp.shape[1]))
        padded_ikp[self.exists_ik] = design_kp
        self._summed_kp = padded_ikp.cumsum(axis=1)[self.exists_ik]

    def thresholds(self, theta_p: Floats) -> Floats:
        thresholds_ik = np.full(self.exists_ik.shape, np.nan)
        thresholds_ik[self.exists_ik] = self.design_kp @ theta_p
        return thresholds_ik

    def evaluate(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        values, gradients, _ = zip(*map(self.curvature, theta_sp), strict=True)
        return np.array(values), np.array(gradients)

    def curvature(self, theta_p: Floats) -> tuple[float, Floats, Floats]:
        """The information is the covariance of the answers' indicators, given the score."""
        given = given_score(self.thresholds(theta_p), self.groups, self.progress)
        count_g, summed_kp = self.groups.count_g, self._summed_kp
        value = -self.counts_k @ (summed_kp @ theta_p) - count_g @ given.log_gamma_g
        items, steps = self.exists_ik.shape
        kept = np.flatnonzero(self.exists_ik)
        p_gk = given.probability_gix[:, :, 1:].reshape(len(count_g), -1).take(kept, axis=1)
        expected_k = count_g @ p_gk
        joint_ikik = np.zeros((items, steps, items, steps))
        first_q, second_q = np.triu_indices(items, 1)
        joint_ikik[first_q, :, second_q] = given.joint_qxx[:, 1:, 1:]
        upper_kk = joint_ikik.reshape(items * steps, -1)[np.ix_(kept, kept)]
        p_gk *= np.sqrt(count_g)[:, None]
        covariance_kk = upper_kk + upper_kk.T + np.diag(expected_k) - p_gk.T @ p_gk
        return (
            float(value) if np.isfinite(value) else -np.inf,
            (expected_k - self.counts_k) @ summed_kp,
            summed_kp.T @ covariance_kk @ summed_kp,
        )
