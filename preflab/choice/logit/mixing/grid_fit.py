"""Maximising a likelihood with one or two random dimensions, on a grid placed for each person.

Its error is tiny and smooth, so the nodes stay put while BFGS and Newton's method run on them.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from preflab.choice.logit.mixing.funnel import Funnel
from preflab.choice.logit.mixing.integrator import RECHECK, IntegratedOptimum, Integrator, Near
from preflab.choice.logit.mixing.likelihood import AdaptiveQuadrature, NodeTransform
from preflab.core.progress import SILENT, Progress
from preflab.core.record import Floats
from preflab.mixture.tied_parameters import Differentiable
from preflab.numerics.optimise import Optimum, bfgs, newton

T = TypeVar("T")

# A fit ends when the squared step, in standard errors, is less than this.
_COARSE_STEP, _FINAL_STEP = 0.02, 1e-4
_MOST_ROUNDS = 15  # of a coarse fit, each on freshly placed nodes
_LEAST_GAIN = 2e-3  # in log-likelihood, for BFGS to go on
_MOST_PLACINGS = 4  # of a final fit
_LEAST_CURVATURE = 0.05  # keeps the first step along a flat direction short


class _Placing(NamedTuple):
    transform: NodeTransform
    theta_pm: Floats  # where they were placed


class GridIntegrator(Integrator):
    def _nodes(self, placing: _Placing, count: int) -> list[AdaptiveQuadrature]:
        distribution, rule, nodes = self.model.cell_distribution, self._rule(count, 0), []
        for block in self._personal(count):
            own = placing.transform.of(block.people)
            funnel = Funnel.of(distribution, placing.theta_pm, own.root_nmdd)
            nodes.append(AdaptiveQuadrature(block, distribution, rule, own, funnel))
        return nodes

    def _place(self, theta_p: Floats, count: int) -> _Placing:
        theta_pm = self.model.of_cells(theta_p)
        nodes = self._nodes(_Placing(self._at_modes(theta_pm), theta_pm), count)
        matched = self._gather(lambda own: own.matched(theta_pm), nodes)
        return _Placing(NodeTransform(*matched), theta_pm)

    def _fresh_nodes(self, theta_p: Floats, count: int, stream: int) -> list[AdaptiveQuadrature]:
        return self._nodes(self._place(theta_p, max(self.few, count // RECHECK)), count)

    def _nodes_near(self, theta_p: Floats, count: int) -> list[AdaptiveQuadrature]:
        return self._nodes(self._place(theta_p, max(self.few, count // 2)), count)

    def _likelihood(self, nodes: list[AdaptiveQuadrature]) -> Differentiable:
        return self.model.likelihood(self.model.mixture(nodes))

    def near(self, theta_p: Floats, count: int, *, exact: bool = False) -> Differentiable:
        return self._likelihood(self._nodes_near(theta_p, count))

    def fit_coarse(self, theta_p: Floats, progress: Progress) -> Optimum:
        theta_p = self._restarted(theta_p, 0)
        best: Optimum | None = None
        for round_ in range(_MOST_ROUNDS):
            progress.update(round_ / (round_ + 3))
            likelihood = self.near(theta_p, self.few)
            value, gradient_p, information_pp = likelihood.curvature(theta_p)
            # Only values on freshly placed nodes count: BFGS also gains by fitting their error.
            if best and not value > best.log_likelihood:
                return replace(best, converged=True)
            inverse_pp = _uphill_inverse(information_pp)
            arrived = gradient_p @ inverse_pp @ gradient_p < _COARSE_STEP
            best = Optimum(theta_p, value, information_pp, bool(arrived), round_)
            if arrived:
                break
            theta_p = bfgs(
                likelihood.evaluate, theta_p[None], inverse_pp, SILENT, self.tolerance / 5, 8, 1
            )[0][0]
        assert best is not None
        return best

    def _climb(
        self, start: Optimum, count: int, progress: Progress
    ) -> tuple[Floats, list[AdaptiveQuadrature]]:
        def placed(near_p: Floats) -> tuple[Differentiable, list[AdaptiveQuadrature]]:
            nodes = self._nodes_near(near_p, count)
            return self._likelihood(nodes), nodes

        return _bfgs_on_fresh_nodes(placed, start, progress)

    def highest_value(self, near: Optimum, progress: Progress) -> float:
        theta_p, _ = self._climb(near, self.first_count, progress)
        return self.rechecked(theta_p, self.first_count)[0]

    def maximise(
        self, near: Near, start: Optimum, count: int, progress: Progress
    ) -> tuple[Optimum, Differentiable]:
        theta_p, _ = _bfgs_on_fresh_nodes(
            lambda near_p: (near(near_p, count, exact=True), None), start, progress.part(0, 0.6)
        )
        likelihood = near(theta_p, count, exact=True)
        return newton(likelihood, theta_p, progress.part(0.6, 1), 40, _FINAL_STEP), likelihood

    def _fit_on(
        self, start: Optimum, count: int, last: bool, progress: Progress
    ) -> IntegratedOptimum:
        theta_p, nodes = self._climb(start, count, progress.part(0, 0.6))
        optimum, likelihood = replace(start, theta_p=theta_p), self._likelihood(nodes)
        found = self._checked(optimum, likelihood, nodes, count)
        if not (last or found.integration.suffices):
            return found
        finished = newton(likelihood, theta_p, progress.part(0.7, 1), 40, _FINAL_STEP)
        if not finished.iterations:
            return replace(found, optimum=finished)
        # Newton's steps may have fitted the error of these nodes. More nodes then start afresh.
        found = self._checked(finished, likelihood, nodes, count)
        return found if last or found.integration.suffices else replace(found, optimum=optimum)


def _bfgs_on_fresh_nodes(
    placed: Callable[[Floats], tuple[Differentiable, T]], start: Optimum, progress: Progress
) -> tuple[Floats, T]:
    """Again while the maximum lies far from where the nodes were placed.

    `placed` gives the likelihood on nodes that suit a point, and whatever is to be kept of them.
    """
    theta_p, information_pp = start.theta_p, start.information_pp
    inverse_pp = _uphill_inverse(information_pp)
    for _ in range(_MOST_PLACINGS):
        (likelihood, kept), from_p = placed(theta_p), theta_p
        theta_p = bfgs(likelihood.evaluate, from_p[None], inverse_pp, progress, _LEAST_GAIN, 30, 1)[
            0
        ][0]
        moved = abs((theta_p - from_p) @ information_pp @ (theta_p - from_p))
        # In squared standard errors: two in all, and half of one in each parameter.
        if moved < 2**2 + len(theta_p) * 0.5**2:
            break
    return theta_p, kept


def _uphill_inverse(information_pp: Floats) -> Floats:
    curvatures_p, axes_pp = np.linalg.eigh(np.nan_to_num(information_pp))
    return (axes_pp / np.maximum(np.abs(curvatures_p), _LEAST_CURVATURE)) @ axes_pp.T
