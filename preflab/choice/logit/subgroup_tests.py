"""Three nested models of known groups, and the tests between them.

They are separate parameters, the same ones up to a scale factor (Swait and Louviere 1993, J. Mark.
Res. 30, 305-314), and the same ones. Axes: g groups, p one group's parameters, f every group's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.core.record import Floats, Ints, Record
from preflab.mixture.likelihood import Derivatives
from preflab.mixture.tied_parameters import Differentiable, ParameterMap
from preflab.numerics.optimise import FLAT, Optimum


class Test(Record):
    statistic: float  # twice the gain in log-likelihood
    df: int
    p: float | None
    design_effect: float | None
    adjusted_p: float | None


@dataclass(frozen=True)
class Restrictions:
    scale_gs: Floats  # from the log scales that are estimated to every group's
    scaled: ParameterMap
    same: ParameterMap

    @staticmethod
    def of(distribution: MixingDistribution, people_g: Ints) -> "Restrictions":
        """A group's scale multiplies the spread of its weights as well as their means."""
        common_fp = np.tile(np.eye(distribution.parameters), (len(people_g), 1))
        scale_gs = np.delete(np.eye(len(people_g)), people_g.argmax(), axis=1)
        shifted_fs, scaled_fs = (
            np.kron(scale_gs, kind_p[:, None]) for kind_p in distribution.response_to_scale
        )
        return Restrictions(
            scale_gs,
            ParameterMap(np.hstack([common_fp, shifted_fs]), np.hstack([0 * common_fp, scaled_fs])),
            ParameterMap(common_fp, 0 * common_fp),
        )


@dataclass(frozen=True)
class NestedFits:
    restrictions: Restrictions
    free: Optimum
    proportional: Optimum
    pooled: Optimum
    at_free: Derivatives
    at_proportional: Derivatives
    group_log_likelihoods: tuple[float, ...]
    has_spreads: bool = False

    @property
    def optima(self) -> tuple[Optimum, ...]:
        return self.free, self.proportional, self.pooled

    @property
    def every_group_3f(self) -> Floats:
        """Each model's parameters, group by group."""
        scaled, same = self.restrictions.scaled, self.restrictions.same
        return np.array(
            [
                self.free.theta_p,
                scaled.full(self.proportional.theta_p),
                same.full(self.pooled.theta_p),
            ]
        )

    def tests(self, people_g: Ints | None) -> tuple[Test, ...]:
        """Of any difference, of differences beyond scale, and of those in scale."""
        (free, proportional, pooled), ties = self.optima, self.restrictions
        scaled_fr = ties.scaled.jacobian(proportional.theta_p)
        unscaled_pr = np.eye(len(proportional.theta_p), len(pooled.theta_p))
        found = (
            _test(free, pooled, self.at_free, ties.same.linear_fp, people_g),
            _test(free, proportional, self.at_free, scaled_fr, people_g),
            _test(proportional, pooled, self.at_proportional, unscaled_pr, people_g),
        )
        # Nobody's score varies at a spread of zero, which would pass for a design effect below 1.
        return tuple(map(_never_lowered, found)) if self.has_spreads else found


def _never_lowered(test: Test) -> Test:
    if test.p is None or test.adjusted_p is None or test.design_effect is None:
        return test
    if test.design_effect < 1:
        return test.replace(design_effect=1.0, adjusted_p=test.p)
    return test


@dataclass(frozen=True)
class Separate:
    """Each group's own likelihood, with the parameters end to end."""

    groups: Sequence[Differentiable]

    def evaluate(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        own = zip(self.groups, np.split(theta_sp, len(self.groups), axis=1), strict=True)
        values, gradients = zip(*(group.evaluate(part) for group, part in own), strict=True)
        return np.sum(values, axis=0), np.hstack(gradients)

    def each(self, theta_p: Floats) -> list[Derivatives]:
        own = zip(self.groups, np.split(theta_p, len(self.groups)), strict=True)
        return [group.derivatives_at(part) for group, part in own]

    def curvature(self, theta_p: Floats) -> tuple[float, Floats, Floats]:
        found = self.derivatives_at(theta_p)
        return found.log_likelihood, found.gradient_p, found.information_pp

    def derivatives_at(self, theta_p: Floats) -> Derivatives:
        each = self.each(theta_p)

        return Derivatives(
            sum(found.log_likelihood for found in each),
            np.concatenate([found.gradient_p for found in each]),
            linalg.block_diag(*(found.information_pp for found in each)),
            linalg.block_diag(*(found.score_products_pp for found in each)),
            np.empty((0, 0)),
            linalg.block_diag(*(found.scores_np for found in each)),
        )


def _test(
    larger: Optimum,
    smaller: Optimum,
    found: Derivatives,
    jacobian_pr: Floats,
    people_g: Ints | None,
) -> Test:
    """A likelihood ratio, also corrected for each person's answers not being independent.

    The statistic is then a weighted sum of chi-squares, approximated by matching two moments
    (Rao and Scott 1984, Ann. Stat. 12, 46-60). `found` is at the larger model's maximum, and
    `jacobian_pr` embeds the smaller. Given the groups' sizes, F takes the place of the chi-square:
    the design effect is an estimate too.
    """
    statistic = max(2 * (larger.log_likelihood - smaller.log_likelihood), 0)
    df = jacobian_pr.shape[0] - jacobian_pr.shape[1]
    p = special.chdtrc(df, statistic) if df else None
    test = Test(statistic=statistic, df=df, p=p, design_effect=None, adjusted_p=None)
    if not df:
        return test
    curvatures_p, axes_pp = np.linalg.eigh(found.information_pp)
    firm_p = curvatures_p > FLAT
    axes_pf, roots_f = axes_pp[:, firm_p], np.sqrt(curvatures_p[firm_p])
    kept_fr = (axes_pf * roots_f).T @ jacobian_pr
    tested_pf = (axes_pf / roots_f) @ (np.eye(len(roots_f)) - kept_fr @ np.linalg.pinv(kept_fr))
    effects_ff = tested_pf.T @ found.score_products_pp @ tested_pf
    total, squares = np.trace(effects_ff), (effects_ff**2).sum()
    if not total > 1e-6:
        return test
    shape = total**2 / squares
    adjusted_p = special.chdtrc(shape, statistic * shape / total)
    if people_g is not None:
        assert found.scores_np is not None
        parts_n = ((found.scores_np @ tested_pf) ** 2).sum(axis=1)
        variance = sum(len(own) * own.var() for own in np.split(parts_n, np.cumsum(people_g)[:-1]))
        denominator = 2 * total**2 / max(variance, 1e-9)
        adjusted_p = special.fdtrc(shape, denominator, statistic / total)
    return test.replace(design_effect=total / df, adjusted_p=adjusted_p)
