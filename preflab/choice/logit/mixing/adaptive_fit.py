"""Maximising a likelihood with random coefficients, on as many nodes as that needs.

With one or two random dimensions the nodes are a grid, whose error is tiny and smooth. With more
they are draws, whose error is noise. Most limits below therefore come in pairs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from preflab.choice.logit.individual_likelihood import PersonalBlock, personal_blocks
from preflab.choice.logit.mixing.fitted import Integration, IntegrationStep
from preflab.choice.logit.mixing.funnel import Funnel
from preflab.choice.logit.mixing.likelihood import AdaptiveQuadrature, NodeTransform, at_modes
from preflab.choice.logit.mixing.quadrature import MOST_GRID_DIMENSIONS, Rule
from preflab.choice.logit.model import LogitModel
from preflab.choice.logit.worst_scale import with_worst_apart
from preflab.core.progress import SILENT, Progress
from preflab.core.record import Floats
from preflab.mixture.likelihood import Mixture
from preflab.mixture.membership import priors, softmax_in_place
from preflab.mixture.tied_parameters import Differentiable
from preflab.numerics.multistart import MultiStart
from preflab.numerics.optimise import Optimum, bfgs, newton
from preflab.numerics.parallel import map_blocks

T = TypeVar("T")
B = TypeVar("B", PersonalBlock, AdaptiveQuadrature)


class _Limits(NamedTuple):
    least_sd: float  # of a start; the likelihood is level where a standard deviation is 0
    coarse_step: float  # a coarse fit ends when the squared step, in standard errors, is less
    final_step: float  # the same, for the last Newton steps
    followed_starts: int  # how many distinct ends of the search are refined


_GRID = _Limits(least_sd=0, coarse_step=0.02, final_step=1e-4, followed_starts=4)
# Steps smaller than these would only fit the noise of the draws.
_DRAWS = _Limits(least_sd=0.3, coarse_step=1, final_step=5e-3, followed_starts=6)

# By the number of random dimensions, the last standing for any more.
_COARSE_NODES = (32, 144, 64)
_TOLERANCES = (0.003, 0.03, 0.5)  # the error allowed in the log-likelihood, up to this sample:
_USUAL_SAMPLE = 400

_FIRST_DRAWS = 256
_RECHECK = 4  # times as many nodes as the fit used
_MOST_NODES = 4096
_MOST_UTILITIES = 400_000_000  # in one evaluation; the nodes are not raised past this
_FAR_TOO_FEW = 2.5  # an error of this many tolerances will not be cured by doubling the nodes
_MOST_ROUNDS = 15  # of a coarse fit, each on freshly placed nodes
_LEAST_GAIN = 2e-3  # in log-likelihood, for BFGS to go on
_MOST_PLACINGS = 4  # of a final fit
_LEAST_FUNNEL = 1e-3  # the standard deviation of a log scale that is worth allowing for
_LEAST_CURVATURE = 0.05  # keeps the first step along a flat direction short

# When two ends of the search are one optimum.
_SAME_ON_GRID = 0.05  # in coarse log-likelihood
_SAME_REFINED_ON_GRID = 0.3  # wider, since each is then on nodes of its own
_SAME_REFINED_IN_TOLERANCES = 6
_SAME_MEMBERS = 0.02  # relative squared distance between the matrices of co-membership
_HOPELESS = 15  # a grid's coarse log-likelihood does not err by this much


class Near(Protocol):
    def __call__(self, theta_p: Floats, count: int, *, exact: bool) -> Differentiable:
        """A likelihood on so many nodes, which suit parameters near these."""


class _Placing(NamedTuple):
    transform: NodeTransform
    log_scale_d: Floats | None  # the slope in z of a random log scale, where they were placed


@dataclass(frozen=True)
class IntegratedOptimum:
    optimum: Optimum
    likelihood: Differentiable
    integration: Integration
    posterior_nm: Floats
    conditional_nk: Floats
    count: int  # the nodes that were asked for


class Integrator:
    def __init__(self, model: LogitModel, seed: int) -> None:
        self.model, self.seed = model, seed
        dimensions = model.distribution.dimensions
        self.on_grid = dimensions <= MOST_GRID_DIMENSIONS
        self.limits = _GRID if self.on_grid else _DRAWS
        size = min(dimensions, len(_TOLERANCES)) - 1
        self.few = _COARSE_NODES[size]
        self.first_count = 2 * self.few if self.on_grid else _FIRST_DRAWS
        people = len(model.data.weights_n)
        # Sampling error grows with the root of the sample, and so may this error.
        self.tolerance = _TOLERANCES[size] * max(1, people / _USUAL_SAMPLE) ** 0.5
        # Rounding is far below the noise of draws, and single precision takes half the time.
        self._rough = not self.on_grid
        self._blocks: dict[tuple[int, bool], list[PersonalBlock]] = {}
        self._rules: dict[tuple[int, int], Rule] = {}
        self._modes_nmd: Floats = np.zeros((people, model.cells, dimensions))

    def _personal(self, width: int, single: bool = False) -> list[PersonalBlock]:
        if (width, single) not in self._blocks:
            if width > self.few:  # each set of blocks is a copy of the data
                self._blocks = {k: b for k, b in self._blocks.items() if k[0] <= self.few}
            cells = width * self.model.cells // (2 if single else 1)
            blocks = personal_blocks(with_worst_apart(self.model.data), cells)
            self._blocks[width, single] = list(map(_in_single, blocks)) if single else blocks
        return self._blocks[width, single]

    def _rule(self, count: int, stream: int, exact: bool) -> Rule:
        if (count, stream) not in self._rules:
            dimensions = self.model.cell_distribution.dimensions
            self._rules[count, stream] = Rule.of(dimensions, count, (self.seed, count, stream))
        rule = self._rules[count, stream]
        return rule.in_single_precision() if self._rough and not exact else rule

    def _nodes(
        self, placing: _Placing, count: int, stream: int, *, exact: bool = False
    ) -> list[AdaptiveQuadrature]:
        distribution, single = self.model.cell_distribution, self._rough and not exact
        rule = self._rule(count, stream, exact)
        nodes = []
        for block in self._personal(count, single):
            own, log_scale_d = placing.transform.of(block.people), placing.log_scale_d
            funnel = None if log_scale_d is None else Funnel.of(log_scale_d, own.root_nmdd)
            nodes.append(AdaptiveQuadrature(block, distribution, rule, own, funnel))
        return nodes

    def _gather(self, work: Callable[[B], Sequence[Floats]], blocks: Sequence[B]) -> list[Floats]:
        """What `work` gives for each block's people, in the order of the sample."""

        def one(block: B) -> Sequence[Floats]:
            self.model.progress.check()
            return work(block)

        back_n = np.argsort(np.concatenate([block.people for block in blocks]))
        return [np.concatenate(part)[back_n] for part in zip(*map_blocks(one, blocks), strict=True)]

    def _place(self, theta_p: Floats, count: int = 0) -> _Placing:
        distribution, theta_pm = self.model.cell_distribution, self.model.of_cells(theta_p)
        self._modes_nmd, root_nmdd = self._gather(
            lambda block: at_modes(block, distribution, theta_pm, self._modes_nmd[block.people]),
            self._personal(4 * distribution.size),
        )
        log_scale_d = None
        if distribution.scale_from is not None and distribution.dimensions > 1:
            log_scale_d = distribution.loadings(theta_pm[:, 0])[distribution.scale_from]
            log_scale_d = log_scale_d if np.abs(log_scale_d).max() > _LEAST_FUNNEL else None
        placing = _Placing(NodeTransform(self._modes_nmd, root_nmdd), log_scale_d)
        if not count:
            return placing
        matched = self._gather(lambda own: own.matched(theta_pm), self._nodes(placing, count, 0))
        return _Placing(NodeTransform(*matched), log_scale_d)

    def _likelihood(self, placing: _Placing, count: int, *, exact: bool = False) -> Differentiable:
        """Only an `exact` one can show that a direction is flat."""
        nodes = self._nodes(placing, count, 1, exact=exact)
        return self.model.likelihood(self.model.mixture(nodes))

    def _widened(self, theta_p: Floats) -> Floats:
        model, theta_p = self.model, theta_p.copy()
        for own_p in theta_p[model.parts[0]].reshape(model.classes, -1):
            own_p[:] = model.distribution.widened(own_p, self.limits.least_sd)
        return theta_p

    def fit_coarse(self, theta_p: Floats, progress: Progress) -> Optimum:
        """Close to the optimum, on few nodes. They suit only one point, so they move with it."""
        model, theta_p = self.model, self._widened(theta_p)
        self._modes_nmd = np.zeros_like(self._modes_nmd)
        best: Optimum | None = None
        for round_ in range(_MOST_ROUNDS):
            progress.update(round_ / (round_ + 3))
            placing = self._place(theta_p, self.few)
            likelihood = self._likelihood(placing, self.few, exact=model.scale_classes > 1)
            value, gradient_p, information_pp = likelihood.curvature(theta_p)
            # Only values on freshly placed nodes count: BFGS also gains by fitting their noise.
            if best and not value > best.log_likelihood:
                return replace(best, converged=True)
            inverse_pp = _uphill_inverse(information_pp)
            arrived = gradient_p @ inverse_pp @ gradient_p < self.limits.coarse_step
            best = Optimum(theta_p, value, information_pp, bool(arrived), round_)
            if arrived:
                break
            theta_p = bfgs(
                likelihood.evaluate, theta_p[None], inverse_pp, SILENT, self.tolerance / 5, 8, 1
            )[0][0]
        assert best is not None
        return best

    def _people(
        self, theta_p: Floats, nodes: list[AdaptiveQuadrature]
    ) -> tuple[Floats, Floats, Floats]:
        """Each person's log-likelihood, posterior over the cells and conditional coefficients."""
        model, theta_pm = self.model, self.model.of_cells(theta_p)
        logs_nm, means_nmk = self._gather(lambda own: own.conditional_means(theta_pm), nodes)
        mixture = model.mixture(nodes)
        gamma_cm1 = mixture.unpack(model.full(theta_p)[None])[1]
        posterior_nm1 = logs_nm[:, :, None] + priors(mixture.membership.scaled_nc, gamma_cm1)[1]
        logs_n = softmax_in_place(posterior_nm1)[:, 0]
        return logs_n, posterior_nm1[:, :, 0], (posterior_nm1 * means_nmk).sum(axis=1)

    def _checked(
        self,
        optimum: Optimum,
        likelihood: Differentiable,
        nodes: list[AdaptiveQuadrature],
        count: int,
    ) -> IntegratedOptimum:
        """The log-likelihood again, on fresh and more numerous nodes placed at this point."""
        theta_p = optimum.theta_p
        logs_n, weights_n = self._people(theta_p, nodes)[0], self.model.data.weights_n
        more = self._fresh_nodes(theta_p, _RECHECK * count, 2)
        better_n, posterior_nm, conditional_nk = self._people(theta_p, more)
        step = IntegrationStep(
            nodes=nodes[0].rule.count,
            log_likelihood=float(weights_n @ logs_n),
            recheck_nodes=more[0].rule.count,
            rechecked=float(weights_n @ better_n),
            noise=float(np.linalg.norm(weights_n * (logs_n - better_n))),
        )
        integration = Integration(on_grid=self.on_grid, steps=(step,), tolerance=self.tolerance)
        return IntegratedOptimum(
            optimum, likelihood, integration, posterior_nm, conditional_nk, count
        )

    def _bfgs_on_fresh_nodes(
        self,
        theta_p: Floats,
        information_pp: Floats,
        count: int,
        progress: Progress,
        gain: float = _LEAST_GAIN,
    ) -> tuple[Floats, _Placing]:
        def placed(near_p: Floats) -> tuple[Differentiable, _Placing]:
            placing = self._place_for(near_p, count)
            return self._likelihood(placing, count), placing

        return _bfgs_on_fresh_nodes(placed, theta_p, information_pp, progress, gain)

    def _place_for(self, theta_p: Floats, count: int) -> _Placing:
        return self._place(theta_p, max(self.few, count // 2))

    def near(self, theta_p: Floats, count: int, *, exact: bool = False) -> Differentiable:
        """The likelihood, on nodes that suit parameters near these."""
        return self._likelihood(self._place_for(theta_p, count), count, exact=exact)

    def _fresh_nodes(self, theta_p: Floats, count: int, stream: int) -> list[AdaptiveQuadrature]:
        return self._nodes(self._place(theta_p, count // _RECHECK), count, stream)

    def rechecked(self, theta_p: Floats, count: int) -> tuple[float, Floats]:
        """The log-likelihood as it is reported, and people's conditional coefficients."""
        logs_n, _, conditional_nk = self._people(
            theta_p, self._fresh_nodes(theta_p, _RECHECK * count, 2)
        )
        return float(self.model.data.weights_n @ logs_n), conditional_nk

    def highest_value(self, near: Optimum, count: int, progress: Progress) -> float:
        """The maximum's log-likelihood alone, with no Hessian and no search for enough nodes."""
        theta_p, placing = self._bfgs_on_fresh_nodes(
            near.theta_p, near.information_pp, count, progress, self.tolerance / 10
        )
        nodes = self._nodes(placing, _RECHECK * count, 2)
        return float(self.model.data.weights_n @ self._people(theta_p, nodes)[0])

    def conditional_ratios(self, theta_p: Floats, count: int, price: int) -> Floats:
        """Each person's expected beta over the price's (n, k), for a model of one class."""
        theta_pm = self.model.of_cells(theta_p)
        nodes = self._nodes(self._place(theta_p, count), count, 2)
        return self._gather(lambda own: own.conditional_ratios(theta_pm, price), nodes)[0][:, 0]

    def maximise(
        self, near: Near, start: Optimum, count: int, progress: Progress
    ) -> tuple[Optimum, Differentiable]:
        """Of a likelihood that is made of this one and others like it, on a set number of nodes."""
        theta_p, _ = _bfgs_on_fresh_nodes(
            lambda near_p: (near(near_p, count, exact=False), None),
            start.theta_p,
            start.information_pp,
            progress.part(0, 0.6),
        )
        likelihood, enough = near(theta_p, count, exact=True), self.limits.final_step
        return newton(likelihood, theta_p, progress.part(0.6, 1), 40, enough), likelihood

    def _fit_on(
        self, start: Optimum, count: int, last: bool, progress: Progress
    ) -> IntegratedOptimum:
        """It is finished, and given its Hessian, only if these nodes suffice or are the `last`."""
        theta_p, placing = self._bfgs_on_fresh_nodes(
            start.theta_p, start.information_pp, count, progress.part(0, 0.6)
        )
        optimum, likelihood = (
            replace(start, theta_p=theta_p),
            self._likelihood(placing, count, exact=True),
        )
        nodes = self._nodes(placing, count, 1)
        found = self._checked(optimum, likelihood, nodes, count)
        if not (last or found.integration.suffices):
            return found
        finished = newton(likelihood, theta_p, progress.part(0.7, 1), 40, self.limits.final_step)
        if not finished.iterations:
            return replace(found, optimum=finished)
        # Newton's steps may have fitted the noise of these draws. More draws then start afresh.
        found = self._checked(finished, likelihood, nodes, count)
        return found if last or found.integration.suffices else replace(found, optimum=optimum)

    def fit_to_tolerance(
        self, near: Optimum, draws: int | None, progress: Progress
    ) -> IntegratedOptimum:
        choices = self.model.data.choices
        utilities = len(choices.person_t) * choices.x_djk.shape[1] * self.model.cells
        most = min(_MOST_NODES, _MOST_UTILITIES // utilities)
        count, steps = draws or self.first_count, list[IntegrationStep]()
        while True:
            stage = progress.part(1 - 0.4 ** len(steps), 1 - 0.4 ** (len(steps) + 1))
            stage.update(0, f"{progress.text}: {count:,} {'nodes' if self.on_grid else 'draws'}")
            last = bool(draws) or 2 * count > most
            found = self._fit_on(near, count, last, stage)
            steps += found.integration.steps
            if last or found.integration.suffices:
                return replace(found, integration=found.integration.replace(steps=steps))
            far_too_few = steps[-1].error > _FAR_TOO_FEW * self.tolerance and 4 * count <= most
            near, count = found.optimum, count * (4 if far_too_few else 2)


def _bfgs_on_fresh_nodes(
    placed: Callable[[Floats], tuple[Differentiable, T]],
    theta_p: Floats,
    information_pp: Floats,
    progress: Progress,
    gain: float = _LEAST_GAIN,
) -> tuple[Floats, T]:
    """Again while the maximum lies far from where the nodes were placed.

    `placed` gives the likelihood on nodes that suit a point, and whatever is to be kept of them.
    """
    inverse_pp = _uphill_inverse(information_pp)
    for _ in range(_MOST_PLACINGS):
        (likelihood, kept), from_p = placed(theta_p), theta_p
        theta_p = bfgs(likelihood.evaluate, from_p[None], inverse_pp, progress, gain, 30, 1)[0][0]
        moved = abs((theta_p - from_p) @ information_pp @ (theta_p - from_p))
        # In squared standard errors: two in all, and half of one in each parameter.
        if moved < 2**2 + len(theta_p) * 0.5**2:
            break
    return theta_p, kept


def _in_single(block: PersonalBlock) -> PersonalBlock:
    x_njtk, chosen_nk = (values.astype(np.float32) for values in (block.x_njtk, block.chosen_nk))
    return replace(block, x_njtk=x_njtk, chosen_nk=chosen_nk)


def _uphill_inverse(information_pp: Floats) -> Floats:
    curvatures_p, axes_pp = np.linalg.eigh(np.nan_to_num(information_pp))
    return (axes_pp / np.maximum(np.abs(curvatures_p), _LEAST_CURVATURE)) @ axes_pp.T


@dataclass(frozen=True)
class _End:
    log_likelihood: float
    posterior_nm: Floats


@dataclass(frozen=True, kw_only=True)
class CoarseMultiStart(MultiStart):
    """Starts on a coarsely integrated likelihood. The leading ends are then followed up.

    One that ended low, and unlike any that was followed, keeps no log-likelihood: its coarse one
    could not be set beside the others.
    """

    coarse: Mixture
    integrator: Integrator
    # Each end that was followed up: as it was, as it became, and its maximum.
    followed: list[tuple[_End, _End, Optimum]] = field(default_factory=list, init=False)

    def _end(self, theta_p: Floats, value: float) -> _End:
        return _End(value, self.coarse.posterior(self.integrator.model.full(theta_p)))

    def _alike(self, one: _End, other: _End) -> bool:
        """Draws give one optimum many values, so ask whether the same people are put together."""
        if self.integrator.on_grid:
            return abs(one.log_likelihood - other.log_likelihood) < _SAME_ON_GRID
        a, b = one.posterior_nm, other.posterior_nm
        own, cross, others = (((x.T @ y) ** 2).sum() for x, y in ((a, a), (a, b), (b, b)))
        return bool(own + others - 2 * cross < _SAME_MEMBERS * own)

    def finish(
        self, ends_sp: Floats, values_s: Floats, optima: list[Optimum], progress: Progress
    ) -> None:
        finished, most = 0, self.integrator.limits.followed_starts
        for start in np.argsort(-values_s):
            value, values_s[start] = values_s[start], np.nan
            if optima and not np.isfinite(value):
                continue
            end = self._end(ends_sp[start], value)
            optimum = next((p for coarse, _, p in self.followed if self._alike(end, coarse)), None)
            best = [coarse.log_likelihood for coarse, _, p in self.followed if self.reportable(p)]
            hopeless = bool(best) and self.integrator.on_grid and value < max(best) - _HOPELESS
            if optimum is None and finished < (most if best else 2 * most) and not hopeless:
                part = progress.part(finished / (finished + 2), (finished + 1) / (finished + 3))
                optimum, finished = self._follow(end, ends_sp[start], optima, part), finished + 1
            if optimum is not None:
                values_s[start], ends_sp[start] = optimum.log_likelihood, optimum.theta_p

    def _follow(
        self, end: _End, theta_p: Floats, optima: list[Optimum], progress: Progress
    ) -> Optimum:
        optimum = self.integrator.fit_coarse(theta_p, progress)
        refined = self._end(optimum.theta_p, optimum.log_likelihood)
        margin = _SAME_REFINED_IN_TOLERANCES * self.integrator.tolerance
        if self.integrator.on_grid:
            margin = _SAME_REFINED_ON_GRID
        for _, other, known in self.followed:
            close = abs(other.log_likelihood - optimum.log_likelihood) < margin
            if close and self._alike(replace(refined, log_likelihood=other.log_likelihood), other):
                optimum = known
                break
        else:
            optima.append(optimum)
        self.followed.append((end, refined, optimum))
        return optimum
