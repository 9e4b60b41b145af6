"""Differential item functioning given the raw score: score tests, and sizes in logits.

Given the score, the trait drops out, however the groups differ in it. The alternative multiplies
the probability of scoring x on one item by exp(x c'b), where c holds a person's group (uniform
DIF) and its product with their measure (non-uniform). The item's own thresholds are partialled
out, as in Neyman's C(alpha) test, and b is one Newton step from zero.

Axes: n persons, g score groups, i parts, x scores above the lowest, h groups compared,
c covariates, p parameters (x, then c).
"""

import numpy as np
from scipy import special

from preflab.core.record import Floats, Ints
from preflab.rasch.data.answers import Grouping
from preflab.rasch.fit_statistics.conditional_residuals import ConditionalResiduals

# A group whose total on an item has less variance than this is too far from normal to test.
_LEAST_VARIANCE = 2.0


def conditional_dif(
    residuals: ConditionalResiduals, theta_n: Floats, grouping: Grouping
) -> dict[str, Floats]:
    """By part, each term's chi-square, df, p and size.

    The uniform size is the widest gap between two groups' locations. The non-uniform size is how
    much such a gap changes over one standard deviation of `theta_n`, which is NaN for a person
    with an extreme score.
    """
    group_n, size = grouping.group_n, len(grouping.labels)
    known_n = np.isfinite(theta_n)
    slope_n = np.where(known_n, theta_n - theta_n[known_n].mean(), 0)
    slope_n /= max(theta_n[known_n].std(), 1e-9)
    steps, items = len(residuals.p_xgi) - 1, residuals.x_ni.shape[1]
    score_ip = np.zeros((items, steps + 2 * size))
    information_ipp = np.zeros((items, steps + 2 * size, steps + 2 * size))
    tested_ih = np.zeros((items, size), dtype=bool)
    for h in range(size):
        own_ip, own_ipp = _score(residuals, np.flatnonzero(known_n & (group_n == h)), slope_n)
        tested_ih[:, h] = tested_i = own_ipp[:, steps, steps] >= _LEAST_VARIANCE
        places = np.array([*range(steps), steps + h, steps + size + h])
        score_ip[:, places] += own_ip * tested_i[:, None]
        information_ipp[:, places[:, None], places] += own_ipp * tested_i[:, None, None]

    def freeing(design_pq: Floats) -> tuple[Floats, Ints, Floats]:
        """The score statistic for these combinations of parameters, its df, and the step."""
        values_iq, axes_iqq = np.linalg.eigh(design_pq.T @ information_ipp @ design_pq)
        firm_iq = values_iq > 1e-6
        along_iq = np.einsum("iq,iqr->ir", score_ip @ design_pq, axes_iqq)
        step_iq = along_iq / np.where(firm_iq, values_iq, np.inf)
        step_ip = np.einsum("iqr,ir->iq", axes_iqq, step_iq) @ design_pq.T
        return (along_iq * step_iq).sum(axis=1), firm_iq.sum(axis=1), step_ip

    every_pp, slopes = np.eye(steps + 2 * size), steps + size
    one_slope_pq = np.column_stack([every_pp[:, :slopes], every_pp[:, slopes:].sum(axis=1)])
    found: dict[str, Floats] = {}
    for term, null_pq, free_pq in (
        ("uniform", every_pp[:, :steps], every_pp[:, :slopes]),
        ("non_uniform", one_slope_pq, every_pp),
    ):
        (null_i, null_df_i, _), (free_i, free_df_i, step_ip) = freeing(null_pq), freeing(free_pq)
        df_i, shift_ih = free_df_i - null_df_i, step_ip[:, : free_pq.shape[1]][:, -size:]
        chi_square_i = np.where(df_i > 0, np.maximum(free_i - null_i, 0), np.nan)
        highest_i = shift_ih.max(axis=1, where=tested_ih, initial=-np.inf)
        lowest_i = shift_ih.min(axis=1, where=tested_ih, initial=np.inf)
        found |= {
            f"{term}_chi_square": chi_square_i,
            f"{term}_df": df_i * 1.0,
            f"{term}_p": special.chdtrc(np.maximum(df_i, 1), chi_square_i),
            f"{term}_size": np.where(df_i > 0, highest_i - lowest_i, np.nan),
        }
    return found


def _score(residuals: ConditionalResiduals, rows: Ints, slope_n: Floats) -> tuple[Floats, Floats]:
    """These persons' score (i, p) and information (i, p, p), for c = (1, measure)."""
    g = residuals.groups.group_n[rows]
    covariate_nc = np.column_stack([np.ones(len(rows)), slope_n[rows]])
    p_ixn = residuals.p_xgi[1:, g].transpose(2, 0, 1)
    score_x, x_ni = np.arange(1, p_ixn.shape[1] + 1), residuals.x_ni[rows]
    expected_ix = p_ixn.sum(axis=2)
    counts_ix = (x_ni[:, :, None] == score_x).sum(axis=0)
    score_ic = (np.maximum(x_ni, 0) - residuals.mean_gi[g]).T @ covariate_nc
    levels_ixx = expected_ix[:, :, None] * np.eye(len(score_x)) - p_ixn @ p_ixn.transpose(0, 2, 1)
    cross_ixc = (p_ixn * (score_x[:, None] - residuals.mean_gi[g].T[:, None])) @ covariate_nc
    covariates_icc = (residuals.variance_gi[g].T[:, None] * covariate_nc.T) @ covariate_nc
    return (
        np.hstack([counts_ix - expected_ix, score_ic]),
        np.block([[levels_ixx, cross_ixc], [cross_ixc.transpose(0, 2, 1), covariates_icc]]),
    )
