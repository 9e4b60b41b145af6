"""One model of the family: taste classes, scale classes and random coefficients in any mix.

Each pair of a taste class and a scale class is one cell of an ordinary Mixture, with its
coefficients tied to lambda_s beta_q and its log odds to gamma_q' z + delta_s' z.

Axes: q taste classes, s scale classes, m = q * s cells, c membership columns. The parameters are
those of the Mixture of taste classes, then log lambda and delta for scale classes 2 onwards.
A best-worst model may end with the log scale of its worst picks, which every cell shares.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preflab.choice.data.prepare import ChoiceData
from preflab.choice.logit.likelihood import ChoiceBlock
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.likelihood import FixedQuadrature
from preflab.choice.logit.mixing.quadrature import coarse_nodes
from preflab.choice.logit.weak_prior import PseudoChoices
from preflab.choice.logit.worst_scale import doubled, with_worst_apart, worst_ties
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.mixture.likelihood import Block, Mixture
from preflab.mixture.membership import Membership
from preflab.mixture.prior import EvenOdds, LogPrior, Posterior
from preflab.mixture.tied_parameters import Differentiable, ParameterMap, TiedMixture

_VECTORS_AT_ONCE = 400
_UTILITIES_AT_ONCE = 700_000  # of one block; beyond it the time goes to memory


@dataclass(frozen=True)
class LogitModel:
    data: ChoiceData
    blocks: Sequence[ChoiceBlock]
    distribution: MixingDistribution  # in the units of the scaled columns
    classes: int
    scale_classes: int
    progress: Progress
    weak_prior: bool = False  # whether `likelihood` is the posterior under it

    @staticmethod
    def of(data: ChoiceData, distribution: MixingDistribution, progress: Progress) -> "LogitModel":
        """Of one class."""
        return LogitModel(data, with_worst_apart(data).blocks(), distribution, 1, 1, progress)

    @property
    def has_worst_scale(self) -> bool:
        return self.data.choices.worst_djk is not None

    @property
    def _is_tied(self) -> bool:
        return self.scale_classes > 1 or self.has_worst_scale

    @cached_property
    def cell_distribution(self) -> MixingDistribution:
        """Of the coefficients of the blocks' columns."""
        return doubled(self.distribution) if self.has_worst_scale else self.distribution

    @property
    def cells(self) -> int:
        return self.classes * self.scale_classes

    @cached_property
    def class_mixture(self) -> Mixture:
        """The mixture of taste classes alone: the whole model if nothing else varies."""
        data, size = self.data, self.distribution.parameters
        people = data.membership, data.weights_n
        return Mixture(self.blocks, size, self.classes, *people, self.progress, keeps_scores=True)

    @cached_property
    def pooled(self) -> Mixture:
        """The conditional logit, in which nothing differs between people or between picks."""
        if not self._is_tied and self.parameters == self.distribution.size:
            return self.class_mixture
        blocks = self.data.choices.blocks() if self.has_worst_scale else self.blocks
        size = self.distribution.size
        return replace(self.class_mixture, blocks=blocks, classes=1, coefficients=size)

    @property
    def exact(self) -> Differentiable:
        """The likelihood of a model without random coefficients."""
        return self.likelihood(self.mixture(self.blocks) if self._is_tied else self.class_mixture)

    @cached_property
    def scale_membership(self) -> Membership:
        return self.data.scale_membership or Membership.of(len(self.data.weights_n), {})

    @cached_property
    def parts(self) -> list[slice]:
        """Where the classes' own parameters, gamma, log lambda and delta lie."""
        sizes = [
            self.classes * self.distribution.parameters,
            (self.classes - 1) * self.data.membership.scaled_nc.shape[1],
            self.scale_classes - 1,
            (self.scale_classes - 1) * self.scale_membership.scaled_nc.shape[1],
        ]
        ends = np.cumsum(sizes).tolist()
        return [slice(end - size, end) for end, size in zip(ends, sizes, strict=True)]

    @property
    def worst_part(self) -> slice:
        """Where the log scale of worst picks lies: nowhere if there is none."""
        return slice(self.parts[-1].stop, self.parameters)

    @property
    def parameters(self) -> int:
        return int(self.parts[-1].stop) + int(self.has_worst_scale)

    @cached_property
    def _cell_membership(self) -> Membership:
        if self.scale_classes == 1:
            return self.data.membership
        z_nc = np.hstack([self.data.membership.scaled_nc, self.scale_membership.scaled_nc[:, 1:]])
        return Membership((), z_nc, np.eye(z_nc.shape[1]))

    @cached_property
    def ties(self) -> ParameterMap:
        """To each cell's parameters for best picks, and the log odds of the cells."""
        classes, scales, distribution = self.classes, self.scale_classes, self.distribution
        own, gamma, log_scale, delta = self.parts
        class_mq = np.repeat(np.eye(classes), scales, axis=0)
        scale_ms = np.tile(np.eye(scales), (classes, 1))[:, 1:]
        columns_cc = np.eye(self._cell_membership.scaled_nc.shape[1])
        taste_columns = self.data.membership.scaled_nc.shape[1]
        split = self.cells * distribution.parameters
        size = split + (self.cells - 1) * len(columns_cc)
        linear_fp, exponent_fp = np.zeros((2, size, self.parameters))
        linear_fp[:split, own] = np.kron(class_mq, np.eye(distribution.parameters))
        linear_fp[split:, gamma] = np.kron(class_mq[1:, 1:], columns_cc[:, :taste_columns])
        if scales > 1:
            scale_cc = np.delete(columns_cc, np.s_[1:taste_columns], axis=1)
            linear_fp[split:, delta] = np.kron(scale_ms[1:], scale_cc)
            shifted_p, scaled_p = distribution.response_to_scale
            linear_fp[:split, log_scale] = np.kron(scale_ms, shifted_p[:, None])
            exponent_fp[:split, log_scale] = np.kron(scale_ms, scaled_p[:, None])
        return ParameterMap(linear_fp, exponent_fp)

    @cached_property
    def _all_ties(self) -> ParameterMap:
        if self.has_worst_scale:
            return worst_ties(self.ties, self.distribution, self.cells)
        return self.ties

    def in_scale_class(self, theta_p: Floats, scale_class: int) -> Floats:
        """Every taste class's own parameters, at that scale."""
        own_f = self.ties.full(theta_p)[: self.cells * self.distribution.parameters]
        return own_f.reshape(self.classes, self.scale_classes, -1)[:, scale_class].ravel()

    def full(self, theta_p: Floats) -> Floats:
        """The parameters of the Mixture of cells."""
        return self._all_ties.full(theta_p) if self._is_tied else theta_p

    def of_cells(self, theta_p: Floats) -> Floats:
        """Each cell's own parameters (p, m)."""
        size = self.cell_distribution.parameters
        return self.full(theta_p)[: self.cells * size].reshape(self.cells, size).T

    def mixture(self, blocks: Sequence[Block], batch: int = 0) -> Mixture:
        membership = self._cell_membership
        return replace(
            self.class_mixture,
            blocks=blocks,
            coefficients=self.cell_distribution.parameters,
            classes=self.cells,
            membership=membership,
            batch=batch,
        )

    def _tied(self, of_cells: Differentiable) -> Differentiable:
        return TiedMixture(of_cells, self._all_ties) if self._is_tied else of_cells

    @cached_property
    def _prior(self) -> list[LogPrior]:
        _, gamma, log_scale, delta = self.parts
        # Treating the scale factors as odds keeps their ratios off zero.
        odds = (
            EvenOdds(gamma, self.data.membership.scaled_nc),
            EvenOdds(log_scale, np.ones((1, 1))),
            EvenOdds(delta, self.scale_membership.scaled_nc),
            EvenOdds(self.worst_part, np.ones((1, 1))),
        )
        choices = self._tied(PseudoChoices.of(self.blocks, self.cell_distribution, self.cells))
        return [choices, *(term for term in odds if term.part.stop > term.part.start)]

    def likelihood(self, mixture: Differentiable) -> Differentiable:
        plain = self._tied(mixture)
        return Posterior(plain, self._prior) if self.weak_prior else plain

    def in_single_precision(self) -> "LogitModel":
        return replace(self, blocks=[block.in_single_precision() for block in self.blocks])

    def searched(self, seed: int) -> Mixture:
        """The cells for the starts: exact, or coarsely integrated over `distribution`."""
        if not self.distribution.dimensions:
            return self.mixture(self.blocks)
        z_dr, log_weights_r = coarse_nodes(self.distribution.dimensions, seed)
        blocks = [
            FixedQuadrature(block, self.cell_distribution, z_dr, log_weights_r)
            for block in self.blocks
        ]
        rows = max(block.x_jdk[..., 0].size for block in self.blocks)
        vectors = min(_VECTORS_AT_ONCE, _UTILITIES_AT_ONCE // rows)
        return self.mixture(blocks, max(1, vectors // (self.cells * len(log_weights_r))))

    def largest_scale_first(self, theta_p: Floats) -> Floats:
        """The same model, with the scale classes in falling order and the first's lambda 1."""
        if self.scale_classes == 1:
            return theta_p
        own, _, log_scale, delta = self.parts
        log_scale_s = np.append(0, theta_p[log_scale])
        delta_sc = np.pad(theta_p[delta].reshape(self.scale_classes - 1, -1), ((1, 0), (0, 0)))
        first, *rest = np.argsort(-log_scale_s, kind="stable")
        ordered_p = theta_p.copy()
        ordered_p[own] = self.in_scale_class(theta_p, first)
        ordered_p[log_scale] = log_scale_s[rest] - log_scale_s[first]
        ordered_p[delta] = (delta_sc[rest] - delta_sc[first]).ravel()
        return ordered_p
