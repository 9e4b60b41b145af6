"""Tests of whether groups differ. Each gives NaN where the data cannot support it."""

import numpy as np
from scipy.special import chdtrc, fdtrc, gammaln

from preflab.core.record import Floats, Ints, Record
from preflab.numerics.grouping import mid_ranks

_TABLES = 20_000


class GroupTest(Record):
    name: str = ""
    statistic: float = np.nan
    df: float = np.nan
    df_within: float = np.nan
    p: float = np.nan


def welch(groups: list[Floats]) -> GroupTest:
    """Welch (1951), Biometrika 38, 330-336. For two groups F is the square of Welch's t."""
    count = len(groups)
    if count < 2 or min(map(len, groups)) < 2:
        return GroupTest()
    n_g = np.array([len(group) for group in groups])
    mean_g = np.array([group.mean() for group in groups])
    error_g = np.array([group.var(ddof=1) * (np.ptp(group) > 0) for group in groups]) / n_g
    if count == 2 and error_g.any():
        t = float((mean_g[0] - mean_g[1]) / np.sqrt(error_g.sum()))
        df = 1 / float(((error_g / error_g.sum()) ** 2 / (n_g - 1)).sum())
        return GroupTest(name="Welch's t test", statistic=t, df=df, p=fdtrc(1, df, t * t))
    if not error_g.all():
        return GroupTest()
    share_g = (1 / error_g) / (1 / error_g).sum()
    unevenness = ((1 - share_g) ** 2 / (n_g - 1)).sum() / (count**2 - 1)
    between = ((mean_g - share_g @ mean_g) ** 2 / error_g).sum() / (count - 1)
    f, within = between / (1 + 2 * (count - 2) * unevenness), 1 / (3 * unevenness)
    p = fdtrc(count - 1, within, f)
    return GroupTest(name="Welch's ANOVA", statistic=f, df=count - 1, df_within=within, p=p)


def kruskal_wallis(groups: list[Floats]) -> GroupTest:
    """Corrected for ties. For two groups it is the Mann-Whitney test's normal approximation."""
    if len(groups) < 2:
        return GroupTest()
    rank = mid_ranks(np.concatenate(groups))
    if not rank.any():
        return GroupTest()
    parts = np.split(rank, np.cumsum([len(group) for group in groups])[:-1])
    h = (len(rank) - 1) * sum(len(part) * part.mean() ** 2 for part in parts) / (rank @ rank)
    name, df = "Mann–Whitney test" if len(groups) == 2 else "Kruskal–Wallis test", len(groups) - 1
    return GroupTest(name=name, statistic=float(h), df=df, p=chdtrc(df, h))


def association(counts_lg: Ints, seed: int) -> GroupTest:
    """Pearson's test, or Fisher's where an expected count is under 5."""
    counts_lg = counts_lg[counts_lg.any(axis=1)][:, counts_lg.any(axis=0)]
    if min(counts_lg.shape) < 2:
        return GroupTest()
    rows_l, columns_g = counts_lg.sum(axis=1), counts_lg.sum(axis=0)
    expected_lg = np.outer(rows_l, columns_g) / rows_l.sum()
    if expected_lg.min() >= 5:
        chi = ((counts_lg - expected_lg) ** 2 / expected_lg).sum()
        df = (len(rows_l) - 1) * (len(columns_g) - 1)
        return GroupTest(name="Chi-squared test", statistic=chi, df=df, p=chdtrc(df, chi))
    # Given the margins, a table's probability is proportional to 1 / the product of its factorials.
    observed = gammaln(counts_lg + 1).sum() - 1e-7
    if counts_lg.shape == (2, 2):
        a = np.arange(max(0, rows_l[0] - columns_g[1]), min(rows_l[0], columns_g[0]) + 1)
        cells = np.array([a, rows_l[0] - a, columns_g[0] - a, columns_g[1] - rows_l[0] + a])
        rarity = gammaln(cells + 1).sum(axis=0)
        weight = np.exp(rarity.min() - rarity)
        return GroupTest(
            name="Fisher's exact test", p=weight[rarity >= observed].sum() / weight.sum()
        )
    as_rare = (_random_rarities(rows_l, columns_g, seed) >= observed).sum()
    return GroupTest(name="Fisher's test (simulated)", p=(as_rare + 1) / (_TABLES + 1))


def _random_rarities(rows_l: Ints, columns_g: Ints, seed: int) -> Floats:
    """The log product of the cells' factorials, in random tables with these margins."""
    random, rarity = np.random.default_rng(seed), np.zeros(_TABLES)
    log_factorial = gammaln(np.arange(rows_l.max() + 1) + 1)
    left_gs = np.repeat(np.sort(columns_g)[:, None], _TABLES, axis=1)
    for total in np.sort(rows_l):
        wanted_s, beyond_s = np.full(_TABLES, total), left_gs.sum(axis=0)
        for left_s in left_gs:
            beyond_s -= left_s
            drawn_s = random.hypergeometric(left_s, beyond_s, wanted_s)
            rarity += log_factorial[drawn_s]
            left_s -= drawn_s
            wanted_s -= drawn_s
    return rarity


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
