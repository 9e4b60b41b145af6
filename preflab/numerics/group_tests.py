"""Tests of whether groups differ. Each gives NaN where the data cannot support it."""

import numpy as np
from scipy import stats

from preflab.core.record import Floats, Ints, Record

_TABLES = 20_000


class GroupTest(Record):
    name: str = ""
    statistic: float = np.nan
    df: float = np.nan
    df_within: float = np.nan
    p: float = np.nan


def welch(groups: list[Floats]) -> GroupTest:
    """Welch (1951), Biometrika 38, 330-336. For two groups F is the square of Welch's t."""
    if len(groups) < 2 or min(map(len, groups)) < 2:
        return GroupTest()
    n_g = np.array([len(group) for group in groups])
    sd_g = np.array([group.std(ddof=1) if np.ptp(group) else 0.0 for group in groups])
    # SciPy does not return these degrees of freedom, which are reported.
    error_g = sd_g**2 / n_g
    if len(groups) == 2 and sd_g.any():
        first, second = zip((group.mean() for group in groups), sd_g, n_g, strict=True)
        t, p = stats.ttest_ind_from_stats(*first, *second, equal_var=False)
        df = 1 / float(((error_g / error_g.sum()) ** 2 / (n_g - 1)).sum())
        return GroupTest(name="Welch's t test", statistic=t, df=df, p=p)
    if not sd_g.all():
        return GroupTest()
    f, p = stats.f_oneway(*groups, equal_var=False)
    share_g = (1 / error_g) / (1 / error_g).sum()
    within = (len(groups) ** 2 - 1) / (3 * ((1 - share_g) ** 2 / (n_g - 1)).sum())
    return GroupTest(name="Welch's ANOVA", statistic=f, df=len(groups) - 1, df_within=within, p=p)


def kruskal_wallis(groups: list[Floats]) -> GroupTest:
    """Corrected for ties. For two groups it is the Mann-Whitney test's normal approximation."""
    if len(groups) < 2 or not np.ptp(np.concatenate(groups)):
        return GroupTest()
    h, p = stats.kruskal(*groups)
    name = "Mann–Whitney test" if len(groups) == 2 else "Kruskal–Wallis test"
    return GroupTest(name=name, statistic=h, df=len(groups) - 1, p=p)


def association(counts_lg: Ints, seed: int) -> GroupTest:
    """Pearson's test, or Fisher's where an expected count is under 5."""
    counts_lg = counts_lg[counts_lg.any(axis=1)][:, counts_lg.any(axis=0)]
    if min(counts_lg.shape) < 2:
        return GroupTest()
    chi, p, df, expected_lg = stats.chi2_contingency(counts_lg, correction=False)
    if expected_lg.min() >= 5:
        return GroupTest(name="Chi-squared test", statistic=chi, df=df, p=p)
    if counts_lg.shape == (2, 2):
        return GroupTest(name="Fisher's exact test", p=stats.fisher_exact(counts_lg).pvalue)
    method = stats.MonteCarloMethod(n_resamples=_TABLES, rng=np.random.default_rng(seed))
    p = stats.fisher_exact(counts_lg, method=method).pvalue
    return GroupTest(name="Fisher's test (simulated)", p=p)


def standardised_difference(first: Floats, second: Floats) -> float:
    """Between two groups' means, over the root of their mean variance."""
    if min(len(first), len(second)) < 2 or not (np.ptp(first) or np.ptp(second)):
        return np.nan
    spread = np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)
    return float(abs(first.mean() - second.mean()) / spread)


def standardised_shares(counts_lg: Ints) -> float:
    """The same for shares of several levels: their Mahalanobis distance (Yang and Dalton 2012)."""
    shares_gl = (counts_lg / counts_lg.sum(axis=0))[counts_lg.any(axis=1)][1:].T
    covariance = sum(np.diag(shares) - np.outer(shares, shares) for shares in shares_gl) / 2
    if not shares_gl.size or np.linalg.matrix_rank(covariance, 1e-12) < shares_gl.shape[1]:
        return np.nan
    gap = shares_gl[0] - shares_gl[1]
    return float(np.sqrt(gap @ np.linalg.solve(covariance, gap)))
