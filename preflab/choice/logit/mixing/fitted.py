"""One maximum-likelihood model's distribution of coefficients, as plain data.

Axes: q classes, s scale classes, p a class's parameters (see `distribution`), k coefficients,
r nodes.
"""

import numpy as np
from scipy import special

from preflab.choice.data.habits import Habit
from preflab.choice.logit.mixing.distribution import MixingDistribution, balanced_normals
from preflab.choice.logit.mixing.moments import MixingMoments
from preflab.choice.population import Points
from preflab.core.record import Floats, Record
from preflab.numerics.inference import Estimates, symmetric_root


class IntegrationStep(Record):
    nodes: int
    log_likelihood: float
    recheck_nodes: int
    rechecked: float
    noise: float  # the root of the sum of squares of each person's change in the recheck

    @property
    def error(self) -> float:
        """The totals alone could agree by luck."""
        return max(abs(self.rechecked - self.log_likelihood), self.noise)


class Integration(Record):
    on_grid: bool  # by quadrature, not by draws
    steps: tuple[IntegrationStep, ...]
    tolerance: float

    @property
    def log_likelihood(self) -> float:
        return self.steps[-1].rechecked

    @property
    def suffices(self) -> bool:
        return self.steps[-1].error < self.tolerance

    @property
    def unit(self) -> str:
        return "quadrature nodes" if self.on_grid else "draws"


class Scales(Record):
    log_factors: Estimates  # (s), falling from zero
    shares: Estimates  # (s)
    membership: Estimates  # ((s - 1) * c), log odds against the first
    posterior_ns: Floats


class FittedMixing(Record):
    distribution: MixingDistribution  # in the user's units
    classes: int
    # Every class's parameters (q * p), the log scale factors (s), the log shares (q * s), and
    # each class's log odds (q * c) in the membership columns.
    joint: Estimates
    membership_nc: Floats  # a single row where there are no covariates
    conditional_nk: Floats
    summaries: tuple[MixingMoments, ...] = ()  # by class, where coefficients are random
    scales: Scales | None = None
    integration: Integration | None = None
    habits: tuple[Habit, ...] = ()
    prior_reach: float = 1.0  # see Posterior.reach
    log_worst_scale: Estimates | None = None  # (1), in a best-worst model that has one

    @property
    def non_traders(self) -> frozenset[int]:
        """The classes whose choices did not depend on the attributes."""
        return frozenset(habit.group for habit in self.habits if habit.kind != "other")

    @property
    def scale_classes(self) -> int:
        return self.scales.posterior_ns.shape[1] if self.scales else 1

    @property
    def _split(self) -> int:
        return self.classes * self.distribution.parameters

    def of_class(self, q: int) -> Estimates:
        size = self.distribution.parameters
        return self.joint.pick(slice(q * size, q * size + size))

    def sds(self, q: int) -> Estimates:
        """Of the random coefficients, or of their logarithms."""
        distribution, own = self.distribution, self.of_class(q)
        sd_k = np.linalg.norm(distribution.loadings(own.point_p), axis=1)[distribution.random]
        slopes_kp = (distribution.owners == distribution.random[:, None]) * own.point_p
        slopes_kp[:, : distribution.size] = 0
        return own.derive(sd_k, slopes_kp / np.maximum(sd_k, 1e-150)[:, None])

    @property
    def means(self) -> Estimates:
        """(q * k)."""
        distribution, own = self.distribution, self.joint.pick(slice(self._split))
        if not len(distribution.logged):
            return own.pick(
                np.tile(np.arange(distribution.parameters) < distribution.size, self.classes)
            )
        return own.apply(self._means_at)

    def _means_at(self, theta_p: Floats) -> Floats:
        own_qp = theta_p[: self._split].reshape(self.classes, -1)
        return self.distribution.moments(own_qp)[0].ravel()

    def means_and_log_shares(self) -> Estimates:
        """(q * k + q)."""
        first, cells = self._split + self.scale_classes, self.classes * self.scale_classes

        def both(theta_p: Floats) -> Floats:
            logs_qs = theta_p[first:].reshape(self.classes, -1)
            return np.append(self._means_at(theta_p), np.logaddexp.reduce(logs_qs, axis=1))

        return self.joint.pick(slice(first + cells)).apply(both)

    def _drawn(self, count: int | None, seed: int) -> list[Floats]:
        """The four parts of `joint`, each with a leading axis of draws."""
        theta_bp = self.joint.point_p[None]
        if count is not None:
            covariance_pp, resting_pf = self.joint.widened_covariance, self.joint.prior_pf
            if resting_pf is not None:
                excess_pp = (1 - self.prior_reach**2) * resting_pf @ resting_pf.T
                covariance_pp = covariance_pp - excess_pp
            z_bp = np.random.default_rng([seed, 1]).standard_normal((count, len(covariance_pp)))
            theta_bp = theta_bp + z_bp @ symmetric_root(covariance_pp)
        sizes = [self._split, self.scale_classes, self.classes * self.scale_classes]
        return np.split(theta_bp, np.cumsum(sizes), axis=1)

    def class_weights(self, groups_gn: Floats, count: int | None, seed: int) -> Floats:
        z_nc = self.membership_nc
        groups_gn = groups_gn if len(z_nc) > 1 else np.ones((len(groups_gn), 1))
        weights_bgq = np.array(
            [
                groups_gn @ special.softmax(gamma.reshape(self.classes, -1) @ z_nc.T, axis=0).T
                for gamma in self._drawn(count, seed)[3]
            ]
        )
        return weights_bgq[0] if count is None else weights_bgq

    def points(self, count: int | None, per_class: int, seed: int) -> Points:
        own_b, log_scale_bs, log_share_b, _ = self._drawn(count, seed)
        z_dr = balanced_normals(self.distribution.dimensions, per_class, seed)
        own_bqp = own_b.reshape(len(own_b), self.classes, -1)
        if count is not None:
            fitted_qp = self.joint.point_p[: self._split].reshape(self.classes, -1)
            own_bqp = self.distribution.without_drift(own_bqp, fitted_qp)
        beta_bqkr = self.distribution.coefficients(own_bqp, z_dr)
        scale_bs = np.exp(np.minimum(log_scale_bs, 30))
        beta_bqsrk = beta_bqkr.swapaxes(2, 3)[:, :, None] * scale_bs[:, None, :, None, None]
        beta_bmk, nodes = beta_bqsrk.reshape(len(own_b), -1, self.distribution.size), z_dr.shape[1]
        shares_b = np.maximum(special.softmax(log_share_b, axis=1), 1e-200)
        weights_bm = np.repeat(shares_b / nodes, nodes, axis=1)
        class_m = np.repeat(np.arange(self.classes), self.scale_classes * nodes)
        if count is None:
            return Points(beta_bmk[0], weights_bm[0], class_m)
        return Points(beta_bmk, weights_bm, class_m)
