"""One imaginary choice in all, spread evenly over the classes, the tasks and their options.

    log prior = mean_m mean_r mean_t mean_j log P_tj(beta_mr)

Axes: s starts, m classes, r nodes over a class's random coefficients (one if it has none),
t answered tasks, d distinct ones, j options, k coefficients, p a class's parameters, v = s * m * r.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from preflab.choice.logit.likelihood import ChoiceBlock
from preflab.choice.logit.mixing.distribution import MixingDistribution, balanced_normals
from preflab.core.record import Floats
from preflab.mixture.likelihood import Derivatives
from preflab.mixture.prior import prior_terms
from preflab.numerics.parallel import map_blocks


def _indifferent(block: ChoiceBlock, all_tasks: float) -> ChoiceBlock:
    """A single respondent who picks each option of the block's tasks equally often."""
    width, distinct, _ = block.x_jdk.shape
    share_d = block.counts_dn @ np.ones(len(block.people)) / all_tasks
    options_d = 1 + width - np.bincount(block.closed % distinct, minlength=distinct)
    return replace(
        block,
        people=block.people[:1],
        counts_nd=share_d[None],
        counts_dn=share_d[:, None],
        chosen_nk=((share_d / options_d) @ block.x_jdk.sum(axis=0))[None],
    )


@dataclass(frozen=True)
class PseudoChoices:
    """A function of a Mixture's parameters, of which it uses only the classes' own."""

    blocks: Sequence[ChoiceBlock]
    distribution: MixingDistribution
    classes: int
    z_dr: Floats

    @staticmethod
    def of(
        blocks: Sequence[ChoiceBlock], distribution: MixingDistribution, classes: int
    ) -> "PseudoChoices":
        tasks = sum(float(block.counts_nd.sum()) for block in blocks)
        z_dr = balanced_normals(distribution.dimensions, 4, 0)
        return PseudoChoices([_indifferent(b, tasks) for b in blocks], distribution, classes, z_dr)

    def _coefficients(self, theta_sp: Floats) -> tuple[Floats, Floats, Floats]:
        """beta (s, m, k, r), the same as (k, v), and each vector's weight (1, v)."""
        own_smp = theta_sp[:, : self.classes * self.distribution.parameters].reshape(
            len(theta_sp), self.classes, -1
        )
        beta_smkr = self.distribution.coefficients(own_smp, self.z_dr)
        beta_kv = beta_smkr.transpose(2, 0, 1, 3).reshape(self.distribution.size, -1)
        return beta_smkr, beta_kv, np.full((1, beta_kv.shape[1]), len(theta_sp) / beta_kv.shape[1])

    def evaluate(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        beta_smkr, beta_kv, weights_1v = self._coefficients(theta_sp)

        def one(block: ChoiceBlock) -> tuple[Floats, Floats]:
            logs_1v, working = block.log_likelihood(beta_kv)
            return logs_1v[0], block.gradient(working, weights_1v)

        parts = zip(*map_blocks(one, self.blocks), strict=True)
        logs_v, scores_kv = (np.sum(part, axis=0) for part in parts)
        starts = len(theta_sp)
        scores_smkr = scores_kv.reshape(len(beta_kv), starts, self.classes, -1).transpose(
            1, 2, 0, 3
        )
        own_sp = self.distribution.chain(scores_smkr, beta_smkr, self.z_dr).reshape(starts, -1)
        gradient_sp = np.pad(own_sp, ((0, 0), (0, theta_sp.shape[1] - own_sp.shape[1])))
        return logs_v.reshape(starts, -1).mean(axis=1), gradient_sp

    def curvature(self, theta_p: Floats) -> tuple[float, Floats, Floats]:
        found = self.derivatives_at(theta_p)
        return found.log_likelihood, found.gradient_p, found.information_pp

    def derivatives_at(self, theta_p: Floats) -> Derivatives:
        distribution, (_, beta_kv, weights_1v) = (
            self.distribution,
            self._coefficients(theta_p[None]),
        )

        def one(block: ChoiceBlock) -> tuple[Floats, Floats]:
            return block.derivatives(block.log_likelihood(beta_kv)[1], weights_1v)

        parts = zip(*map_blocks(one, self.blocks), strict=True)
        scores_1vk, information_vkk = (np.sum(part, axis=0) for part in parts)
        # From beta to eta, which is its logarithm where a coefficient is log-normal.
        logged_k = distribution.multipliers_k != 0
        slopes_vk = np.where(logged_k, beta_kv.T, 1.0)
        information_vkk *= slopes_vk[:, :, None] * slopes_vk[:, None]
        bend_vk = weights_1v.T * scores_1vk[0] * slopes_vk * logged_k
        information_vkk -= bend_vk[:, :, None] * np.eye(distribution.size)
        # Parameter p moves the eta of its own coefficient by factor_p.
        nodes, k_p = self.z_dr.shape[1], distribution.owners
        factors_pr = np.vstack(
            [np.ones((distribution.size, nodes)), self.z_dr[distribution.columns]]
        )
        information_mrkk = information_vkk.reshape(
            self.classes, nodes, distribution.size, distribution.size
        )
        own = [
            np.einsum("rab,ar,br->ab", one_rkk[:, k_p][:, :, k_p], factors_pr, factors_pr)
            for one_rkk in information_mrkk
        ]
        rest = len(theta_p) - self.classes * distribution.parameters
        value_1, gradient_1p = self.evaluate(theta_p[None])
        information_pp = np.pad(linalg.block_diag(*own), (0, rest))
        return prior_terms(float(value_1[0]), gradient_1p[0], information_pp)
