"""Maximising a likelihood with random coefficients, on as many nodes as that needs.

The nodes are a grid (`grid_fit`) or draws (`following_fit`). This is what the two share.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from preflab.choice.logit.individual_likelihood import PersonalBlock, personal_blocks
from preflab.choice.logit.mixing.fitted import Integration, IntegrationStep
from preflab.choice.logit.mixing.likelihood import AdaptiveQuadrature, NodeTransform, at_modes
from preflab.choice.logit.mixing.quadrature import MOST_GRID_DIMENSIONS, Rule
from preflab.choice.logit.model import LogitModel
from preflab.choice.logit.worst_scale import with_worst_apart
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.mixture.membership import priors, softmax_in_place
from preflab.mixture.tied_parameters import Differentiable
from preflab.numerics.optimise import Optimum
from preflab.numerics.parallel import map_blocks

B = TypeVar("B", PersonalBlock, AdaptiveQuadrature)

# By the number of random dimensions, the last standing for any more.
_COARSE_NODES = (32, 144, 32)
_FIRST_NODES = (64, 288, 256)
_TOLERANCES = (0.003, 0.03, 0.5)  # the error allowed in the log-likelihood, up to this sample:
_USUAL_SAMPLE = 400

RECHECK = 4  # times as many nodes as the fit used
_MOST_NODES = 4096
_MOST_UTILITIES = 400_000_000  # in one evaluation; the nodes are not raised past this
_FAR_TOO_FEW = 2.5  # an error of this many tolerances will not be cured by doubling the nodes


class Near(Protocol):
    def __call__(self, theta_p: Floats, count: int, *, exact: bool) -> Differentiable:
        """A likelihood on so many nodes, which suit parameters near these."""


@dataclass(frozen=True)
class IntegratedOptimum:
    optimum: Optimum
    likelihood: Differentiable
    integration: Integration
    posterior_nm: Floats
    conditional_nk: Floats
    count: int  # the nodes that were asked for


class Integrator(ABC):
    def __init__(self, model: LogitModel, seed: int) -> None:
        self.model, self.seed = model, seed
        dimensions, people = model.distribution.dimensions, len(model.data.weights_n)
        self.on_grid = dimensions <= MOST_GRID_DIMENSIONS
        size = min(dimensions, len(_TOLERANCES)) - 1
        self.few, self.first_count = _COARSE_NODES[size], _FIRST_NODES[size]
        # Sampling error grows with the root of the sample, and so may this error.
        self.tolerance = _TOLERANCES[size] * max(1, people / _USUAL_SAMPLE) ** 0.5
        self._blocks: dict[tuple[int, bool], list[PersonalBlock]] = {}
        self._rules: dict[tuple[int, int], Rule] = {}
        self._modes_nmd: Floats = np.zeros((people, model.cells, dimensions))

    @abstractmethod
    def near(self, theta_p: Floats, count: int, *, exact: bool = False) -> Differentiable:
        """See `Near`. Only an `exact` one can show that a direction is flat."""

    @abstractmethod
    def fit_coarse(self, theta_p: Floats, progress: Progress) -> Optimum:
        """Close to the optimum, on few nodes."""

    @abstractmethod
    def highest_value(self, near: Optimum, progress: Progress) -> float:
        """The maximum's log-likelihood alone, with no Hessian and no search for enough nodes."""

    @abstractmethod
    def maximise(
        self, near: Near, start: Optimum, count: int, progress: Progress
    ) -> tuple[Optimum, Differentiable]:
        """Of a likelihood that is made of this one and others like it, on a set number of nodes."""

    @abstractmethod
    def _fit_on(
        self, start: Optimum, count: int, last: bool, progress: Progress
    ) -> IntegratedOptimum:
        """It is finished, and given its Hessian, only if these nodes suffice or are the `last`."""

    @abstractmethod
    def _fresh_nodes(self, theta_p: Floats, count: int, stream: int) -> list[AdaptiveQuadrature]:
        """Placed at this point. Draws of different streams are independent."""

    def _personal(self, width: int, single: bool = False) -> list[PersonalBlock]:
        if (width, single) not in self._blocks:
            # Each set of blocks is a copy of the data, so only the narrowest are kept.
            self._blocks = {k: b for k, b in self._blocks.items() if k[0] <= self.few}
            cells = width * self.model.cells // (2 if single else 1)
            blocks = personal_blocks(with_worst_apart(self.model.data), cells)
            self._blocks[width, single] = list(map(_in_single, blocks)) if single else blocks
        return self._blocks[width, single]

    def _rule(self, count: int, stream: int) -> Rule:
        if (count, stream) not in self._rules:
            dimensions = self.model.cell_distribution.dimensions
            self._rules[count, stream] = Rule.of(dimensions, count, (self.seed, count, stream))
        return self._rules[count, stream]

    def _gather(self, work: Callable[[B], Sequence[Floats]], blocks: Sequence[B]) -> list[Floats]:
        """What `work` gives for each block's people, in the order of the sample."""

        def one(block: B) -> Sequence[Floats]:
            self.model.progress.check()
            return work(block)

        back_n = np.argsort(np.concatenate([block.people for block in blocks]))
        return [np.concatenate(part)[back_n] for part in zip(*map_blocks(one, blocks), strict=True)]

    def _at_modes(self, theta_pm: Floats) -> NodeTransform:
        distribution = self.model.cell_distribution
        self._modes_nmd, root_nmdd = self._gather(
            lambda block: at_modes(block, distribution, theta_pm, self._modes_nmd[block.people]),
            self._personal(4 * distribution.size),
        )
        return NodeTransform(self._modes_nmd, root_nmdd)

    def _restarted(self, theta_p: Floats, least_sd: float) -> Floats:
        """The likelihood is level where a standard deviation is 0, so none starts below this."""
        self._modes_nmd = np.zeros_like(self._modes_nmd)
        model, theta_p = self.model, theta_p.copy()
        for own_p in theta_p[model.parts[0]].reshape(model.classes, -1):
            own_p[:] = model.distribution.widened(own_p, least_sd)
        return theta_p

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
        more = self._fresh_nodes(theta_p, RECHECK * count, 2)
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

    def rechecked(self, theta_p: Floats, count: int) -> tuple[float, Floats]:
        """The log-likelihood as it is reported, and people's conditional coefficients."""
        logs_n, _, conditional_nk = self._people(
            theta_p, self._fresh_nodes(theta_p, RECHECK * count, 2)
        )
        return float(self.model.data.weights_n @ logs_n), conditional_nk

    def conditional_ratios(self, theta_p: Floats, count: int, price: int) -> Floats:
        """Each person's expected beta over the price's (n, k), for a model of one class."""
        theta_pm = self.model.of_cells(theta_p)
        nodes = self._fresh_nodes(theta_p, count, 2)
        return self._gather(lambda own: own.conditional_ratios(theta_pm, price), nodes)[0][:, 0]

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
            # The noise of the first draws can hide a peak.
            lost = not (self.on_grid or found.optimum.converged) and count == self.first_count
            if last or (found.integration.suffices and not lost):
                return replace(found, integration=found.integration.replace(steps=steps))
            far_too_few = lost or steps[-1].error > _FAR_TOO_FEW * self.tolerance
            near, count = found.optimum, count * (4 if far_too_few and 4 * count <= most else 2)


def _in_single(block: PersonalBlock) -> PersonalBlock:
    x_njtk, chosen_nk = (values.astype(np.float32) for values in (block.x_njtk, block.chosen_nk))
    return replace(block, x_njtk=x_njtk, chosen_nk=chosen_nk)
