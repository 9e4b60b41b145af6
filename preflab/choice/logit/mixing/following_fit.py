"""Maximising a likelihood on draws that follow the parameters. See `following`."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.following import FollowingQuadrature, StandIns
from preflab.choice.logit.mixing.grid_fit import GridIntegrator
from preflab.choice.logit.mixing.integrator import IntegratedOptimum, Integrator, Near
from preflab.choice.logit.mixing.likelihood import AdaptiveQuadrature
from preflab.choice.logit.mixing.normal_terms import NormalTerms
from preflab.choice.logit.mixing.quadrature import MOST_GRID_DIMENSIONS
from preflab.choice.logit.model import LogitModel
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.mixture.likelihood import Derivatives, Mixture
from preflab.mixture.tied_parameters import Differentiable
from preflab.numerics.noisy_newton import information_by_differences, noisy_newton
from preflab.numerics.optimise import Optimum

_LEAST_SD = 0.3  # of a start
_FOR_HESSIAN, _FOR_COMPARISON = 64, 128  # draws
# A fit ends when the squared step, in standard errors, is less than this.
_COARSE_STEP, _FINAL_STEP = 0.3, 0.02
_SHORTEST_ROW = 0.1


def integrator_of(model: LogitModel, seed: int) -> Integrator:
    on_grid = model.distribution.dimensions <= MOST_GRID_DIMENSIONS
    return GridIntegrator(model, seed) if on_grid else FollowingIntegrator(model, seed)


class FollowingIntegrator(Integrator):
    """Each use of the likelihood starts from the stand-ins that the last one left."""

    _stand_ins: StandIns | None = None

    def _start_afresh(self, theta_p: Floats) -> StandIns:
        terms = NormalTerms.of(self.model.cell_distribution, self.model.of_cells(theta_p).T)
        modes_nmd = self._at_modes(terms.theta_mp.T).centre_nmd
        found = self._gather(
            lambda own: StandIns.at(own, terms, modes_nmd[own.people]),
            self._personal(4 * terms.distribution.size),
        )
        self._stand_ins = StandIns(*found)
        return self._stand_ins

    def _following(
        self, theta_p: Floats, count: int, stream: int, *, exact: bool = False
    ) -> list[FollowingQuadrature]:
        now, rule = self._stand_ins or self._start_afresh(theta_p), self._rule(count, stream)
        # Rounding is far below the noise of draws, and single precision takes half the time.
        rule = rule if exact else rule.in_single_precision()
        self._stand_ins = renewed = StandIns(*(values.copy() for values in now))
        return [
            FollowingQuadrature(block, self.model.cell_distribution, rule, now, renewed)
            for block in self._personal(count, not exact)
        ]

    def _fresh_nodes(self, theta_p: Floats, count: int, stream: int) -> list[AdaptiveQuadrature]:
        theta_pm = self.model.of_cells(theta_p)
        return [own.at(theta_pm) for own in self._following(theta_p, count, stream)]

    def near(self, theta_p: Floats, count: int, *, exact: bool = False) -> Differentiable:
        model = self.model
        cells = model.mixture(self._following(theta_p, count, 1, exact=exact))
        turning = [_turning(model.cell_distribution, own_p) for own_p in model.of_cells(theta_p).T]
        full_f = model.full(theta_p)
        ridge_ff = linalg.block_diag(*turning)
        ridge_ff = np.pad(ridge_ff, (0, len(full_f) - len(ridge_ff)))
        return model.likelihood(
            _Held(cells, full_f, ridge_ff, bool(len(model.distribution.logged)))
        )

    def _climb(
        self,
        near: Near,
        theta_p: Floats,
        count: int,
        enough: float,
        progress: Progress,
        *,
        far: bool = False,
    ) -> tuple[Optimum, Differentiable]:
        noise = 2 * self.tolerance * (self.first_count / count) ** 0.5
        return noisy_newton(
            lambda at_p, exact: near(at_p, count, exact=exact),
            theta_p,
            enough,
            noise,
            progress,
            to_the_end=not far,
        )

    def fit_coarse(self, theta_p: Floats, progress: Progress) -> Optimum:
        theta_p = self._restarted(theta_p, _LEAST_SD)
        self._start_afresh(theta_p)
        optimum, _ = self._climb(self.near, theta_p, self.few, _COARSE_STEP, progress, far=True)
        if self.model.cells == 1:
            return optimum
        # Rival maxima are ranked by this value, so it should not rest on so few draws.
        likelihood = self.near(optimum.theta_p, self.first_count)
        return replace(optimum, log_likelihood=likelihood.curvature(optimum.theta_p)[0])

    def highest_value(self, near: Optimum, progress: Progress) -> float:
        enough = self.tolerance / 2
        optimum, _ = self._climb(
            self.near, near.theta_p, _FOR_COMPARISON, enough, progress, far=True
        )
        return optimum.log_likelihood

    def maximise(
        self, near: Near, start: Optimum, count: int, progress: Progress
    ) -> tuple[Optimum, Differentiable]:
        found = self._climb(near, start.theta_p, count, _FINAL_STEP, progress.part(0, 0.5))
        return self._with_hessian(near, found[0], count, progress.part(0.5, 1)), found[1]

    def _with_hessian(
        self, near: Near, optimum: Optimum, count: int, progress: Progress
    ) -> Optimum:
        likelihood = near(optimum.theta_p, min(count, max(_FOR_HESSIAN, count // 4)), exact=False)
        return information_by_differences(likelihood.evaluate, optimum, progress)

    def _fit_on(
        self, start: Optimum, count: int, last: bool, progress: Progress
    ) -> IntegratedOptimum:
        optimum, likelihood = self._climb(
            self.near, start.theta_p, count, _FINAL_STEP, progress.part(0, 0.4)
        )
        found = self._checked(
            optimum, likelihood, self._fresh_nodes(optimum.theta_p, count, 1), count
        )
        if not (last or found.integration.suffices):
            return found
        return replace(
            found, optimum=self._with_hessian(self.near, optimum, count, progress.part(0.5, 1))
        )


def _turning(distribution: MixingDistribution, theta_p: Floats) -> Floats:
    """The information (p, p) that a row of A, which holds correlations, turns by about a radian.

    A singular covariance leaves some turns free. This holds them, and no standard deviation.
    """
    own_c, same_cc = theta_p[distribution.size :], distribution.rows[:, None] == distribution.rows
    squares_c = same_cc @ own_c**2 + 1e-300
    across_cc = np.eye(len(own_c)) - same_cc * np.outer(own_c, own_c) / squares_c
    return np.pad(across_cc / np.maximum(squares_c, _SHORTEST_ROW**2), (distribution.size, 0))


@dataclass(frozen=True)
class _Held:
    """A likelihood with more curvature around one point, and the same value and slope there."""

    inner: Mixture
    at_p: Floats
    ridge_pp: Floats
    is_skewed: bool  # in a logarithm, the likelihood is far from normal

    def evaluate(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        value_s, gradient_sp = self.inner.evaluate(theta_sp)
        pull_sp = (theta_sp - self.at_p) @ self.ridge_pp
        return value_s - np.vecdot(pull_sp, theta_sp - self.at_p) / 2, gradient_sp - pull_sp

    def curvature(self, theta_p: Floats) -> tuple[float, Floats, Floats]:
        found = self.derivatives_at(theta_p)
        return found.log_likelihood, found.gradient_p, found.information_pp

    def derivatives_at(self, theta_p: Floats) -> Derivatives:
        found = self.inner.derivatives_at(theta_p)
        information_pp = _at_least_scores(found) if self.is_skewed else found.information_pp
        pull_p = (theta_p - self.at_p) @ self.ridge_pp
        return replace(
            found,
            log_likelihood=found.log_likelihood - float(pull_p @ (theta_p - self.at_p)) / 2,
            gradient_p=found.gradient_p - pull_p,
            information_pp=information_pp + self.ridge_pp,
        )


def _at_least_scores(found: Derivatives) -> Floats:
    """The information, with no axis below the scores' outer product, which also estimates it.

    A saddle at a spread of zero has no scores, and stays.
    """
    curvatures_p, axes_pp = np.linalg.eigh(np.nan_to_num(found.information_pp))
    squares_p = (axes_pp * (found.score_products_pp @ axes_pp)).sum(axis=0)
    is_saddle_p = squares_p < -curvatures_p / 10
    curvatures_p = np.where(is_saddle_p, curvatures_p, np.maximum(np.abs(curvatures_p), squares_p))
    return (axes_pp * curvatures_p) @ axes_pp.T
