"""Fit statistics from residuals at the person measures, by the conventions of RUMM.

Axes: n persons without an extreme score, i parts, c class intervals, g groups.
Andrich and Marais (2019), A Course in Rasch Measurement Theory.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from preflab.core.record import Floats, Ints, Record
from preflab.rasch.fit_statistics.classical import ratio
from preflab.rasch.model.persons import Moments


@dataclass(frozen=True)
class Residuals:
    """All are (n, i), and zero where there is no answer."""

    answered: Floats
    x: Floats
    raw: Floats
    variance: Floats
    z: Floats
    z2_variance: Floats

    @staticmethod
    def at(thresholds_ik: Floats, theta_n: Floats, x_ni: Ints) -> "Residuals":
        distinct, place_n = np.unique(theta_n, return_inverse=True)
        at, answered = Moments.at(thresholds_ik, distinct), (x_ni >= 0).astype(float)
        raw, variance = (x_ni - at.mean[place_n]) * answered, at.variance[place_n]
        z2_variance = np.maximum(at.fourth / at.variance**2 - 1, 0)[place_n] * answered
        z = raw / np.sqrt(variance)
        return Residuals(answered, x_ni * answered, raw, variance * answered, z, z2_variance)

    def fit_residuals(self, parameters: int, axis: int) -> tuple[Floats, Floats]:
        """Each item's (axis 0) or person's (axis 1), and its degrees of freedom."""
        answers = self.answered.sum()
        df = self.answered.sum(axis=axis) * (answers - len(self.z) - parameters) / answers
        mean_square = ratio((self.z**2).sum(axis=axis), df)
        log = np.log(np.where(mean_square > 1e-12, mean_square, np.nan))
        return ratio(df * log, np.sqrt(self.z2_variance.sum(axis=axis))), df

    def mean_squares(self) -> dict[str, Floats]:
        """Infit and outfit, with their Wilson-Hilferty t values."""
        count_i, weight_i = self.answered.sum(axis=0), self.variance.sum(axis=0)
        found: dict[str, Floats] = {}
        for name, total_i, spread_i, size_i in (
            ("outfit", self.z**2, self.z2_variance, count_i),
            ("infit", self.raw**2, self.z2_variance * self.variance**2, weight_i),
        ):
            value_i = ratio(total_i.sum(axis=0), size_i)
            q_i = ratio(np.sqrt(spread_i.sum(axis=0)), size_i)
            found |= {name: value_i, f"{name}_t": ratio(3 * (np.cbrt(value_i) - 1), q_i) + q_i / 3}
        return found


def class_intervals(theta_n: Floats, wanted: int | None) -> Ints:
    """Groups of about equal size, which keep equal measures together."""
    _, place_n, counts = np.unique(theta_n.round(8), return_inverse=True, return_counts=True)
    number = min(wanted or max(2, min(10, len(theta_n) // 50)), len(counts))
    below, ends = counts.cumsum(), [-1]
    for interval in range(1, number):
        first, last = ends[-1] + 1, len(counts) - (number - interval)
        distances = np.abs(below[first:last] * number - interval * len(theta_n))
        ends.append(first + int(distances.argmin()))
    return np.searchsorted(ends[1:], place_n)


def _indicators(code_n: Ints, size: int) -> Floats:
    return (np.arange(size)[:, None] == code_n).astype(float)


def _f_test(gain_i: Floats, df_i: Ints, rest_i: Floats, rest_df_i: Floats) -> tuple[Floats, Floats]:
    f_i = ratio(ratio(np.maximum(gain_i, 0), df_i), ratio(rest_i.round(10), rest_df_i))
    return f_i, special.fdtrc(np.maximum(df_i, 1), np.maximum(rest_df_i, 1), f_i)


class Observed(Record):
    """Means in each class interval, as (c, i), to draw against an item's curve."""

    count: Floats
    theta: Floats
    score: Floats

    @staticmethod
    def of(residuals: Residuals, theta_n: Floats, member_cn: Floats) -> "Observed":
        count = member_cn @ residuals.answered
        theta = ratio((member_cn * theta_n) @ residuals.answered, count)
        return Observed(count=count, theta=theta, score=ratio(member_cn @ residuals.x, count))


def interval_fit(
    residuals: Residuals, theta_n: Floats, interval_n: Ints
) -> tuple[dict[str, Floats], Observed]:
    """The item-trait chi-square, and the one-way F of the residuals across the intervals."""
    member_cn = _indicators(interval_n, int(interval_n.max()) + 1)
    observed = Observed.of(residuals, theta_n, member_cn)
    count_ci, sum_ci = observed.count, member_cn @ residuals.z
    terms_ci = ratio((member_cn @ residuals.raw) ** 2, member_cn @ residuals.variance)
    df_i = (count_ci > 0).sum(axis=0) - 1
    explained_i = np.nansum(ratio(sum_ci**2, count_ci), axis=0)
    count_i = count_ci.sum(axis=0)
    f_i, p_i = _f_test(
        explained_i - ratio(sum_ci.sum(axis=0) ** 2, count_i),
        df_i,
        (residuals.z**2).sum(axis=0) - explained_i,
        count_i - df_i - 1,
    )
    chi_square_i = np.where(df_i > 0, np.nansum(terms_ci, axis=0), np.nan)
    found = {"chi_square": chi_square_i, "df": df_i * 1.0, "anova_f": f_i, "anova_p": p_i}
    return found, observed


class GroupTest(Record):
    """Differential item functioning for one grouping."""

    name: str
    labels: tuple[str, ...]
    persons: int
    statistics: dict[str, Floats]  # by part
    observed: tuple[Observed, ...]  # by group
    conditional: dict[str, Floats] | None = None  # by part; none if the ANOVA alone was run


def group_anova(
    residuals: Residuals,
    theta_n: Floats,
    interval_n: Ints,
    name: str,
    labels: tuple[str, ...],
    group_n: Ints,
) -> GroupTest:
    """Two-way analysis of variance, with terms in the order interval, group, interaction."""
    member_cn = _indicators(interval_n, int(interval_n.max()) + 1)
    observed, sums = [], []
    for group in range(len(labels)):
        own_cn = member_cn * (group_n == group)
        observed.append(Observed.of(residuals, theta_n, own_cn))
        sums.append(own_cn @ residuals.z)
    count_icg, sum_icg = np.array([one.count for one in observed]).T, np.array(sums).T
    count_ic, sum_ic = count_icg.sum(axis=2), sum_icg.sum(axis=2)
    share_icg = count_icg / np.maximum(count_ic, 1)[:, :, None]
    # The normal equations of the groups' effects, once the intervals are absorbed.
    adjusted_ig = (sum_icg - share_icg * sum_ic[:, :, None]).sum(axis=1)
    normal_igg = count_icg.sum(axis=1)[:, :, None] * np.eye(len(labels))
    weights_ig, axes_igg = np.linalg.eigh(normal_igg - count_icg.transpose(0, 2, 1) @ share_icg)
    firm_ig = weights_ig > 1e-6
    along_ig = np.einsum("ig,igh->ih", adjusted_ig, axes_igg)
    group_i = (along_ig**2 / np.where(firm_ig, weights_ig, np.inf)).sum(axis=1)
    interval_i = (sum_ic**2 / np.maximum(count_ic, 1)).sum(axis=1)
    cells_i = (sum_icg**2 / np.maximum(count_icg, 1)).sum(axis=(1, 2))
    filled_i, group_df_i = (count_icg > 0).sum(axis=(1, 2)), firm_ig.sum(axis=1)
    rest_i = (group_n >= 0) @ residuals.z**2 - cells_i
    rest_df_i = count_ic.sum(axis=1) - filled_i
    statistics = {"residual_df": rest_df_i}
    for term, gain_i, df_i in (
        ("uniform", group_i, group_df_i),
        (
            "non_uniform",
            cells_i - interval_i - group_i,
            filled_i - (count_ic > 0).sum(axis=1) - group_df_i,
        ),
    ):
        f_i, p_i = _f_test(gain_i, df_i, rest_i, rest_df_i)
        statistics |= {f"{term}_f": f_i, f"{term}_df": df_i * 1.0, f"{term}_p": p_i}
    return GroupTest(
        name=name,
        labels=labels,
        persons=int((group_n >= 0).sum()),
        statistics=statistics,
        observed=tuple(observed),
    )
