"""A person's score and information in the terms that are normal, where they were in beta.

The terms t are each eta_k, and then the logarithm of a random scale, whose location is 0.
Axes: n respondents, m classes, k coefficients, d dimensions, r nodes, p a class's parameters.
"""

from dataclasses import dataclass

import numpy as np

from preflab.choice.logit.individual_likelihood import PersonalBlock
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.core.record import Floats, Ints


@dataclass(frozen=True)
class NormalTerms:
    """They are `locations + loadings @ z`."""

    distribution: MixingDistribution
    theta_mp: Floats
    rows: Ints  # the term of each free cell
    locations_mt: Floats
    loadings_mtd: Floats

    @staticmethod
    def of(distribution: MixingDistribution, theta_mp: Floats) -> "NormalTerms":
        size, count = distribution.size, distribution.size + (distribution.scale_from is not None)
        rows = np.where(distribution.rows == distribution.scale_from, size, distribution.rows)
        locations_mt = np.zeros((len(theta_mp), count), theta_mp.dtype)
        loadings_mtd = np.zeros((*locations_mt.shape, distribution.dimensions), theta_mp.dtype)
        locations_mt[:, :size] = theta_mp[:, :size]
        loadings_mtd[:, rows, distribution.columns] = theta_mp[:, size:]
        return NormalTerms(distribution, theta_mp, rows, locations_mt, loadings_mtd)

    def derivatives(
        self,
        block: PersonalBlock,
        working: tuple[Floats, Floats],
        weights_nmr: Floats,
        beta_nmkr: Floats,
        z_nmdr: Floats,
    ) -> tuple[Floats, Floats]:
        """The scores (n, m, t, r), and the mean of J' I J (n, m, t, t), with J beta's Jacobian."""
        distribution, scores_nmkr, chances_nmjtr = (
            self.distribution,
            block.scores(working),
            working[0],
        )
        if not len(distribution.logged):
            return scores_nmkr, block.mean_information(chances_nmjtr, weights_nmr)
        slopes_nmkr = distribution.slopes(self.theta_mp, beta_nmkr, z_nmdr)
        moves = {
            k: beta_nmkr * (np.arange(distribution.size) == k)[:, None] for k in distribution.logged
        }
        plain_nmr = weights_nmr
        if distribution.scale_from is not None:
            moves[distribution.size] = beta_nmkr
            plain_nmr = weights_nmr * distribution.scale(self.theta_mp, z_nmdr)[:, :, 0] ** 2

        def in_terms(values_nmkr: Floats) -> Floats:
            parts = [values_nmkr * slopes_nmkr]
            if distribution.scale_from is not None:
                parts.append((values_nmkr * beta_nmkr).sum(axis=2, keepdims=True))
            return np.concatenate(parts, axis=2)

        more = (0, int(distribution.scale_from is not None))
        information_nmtt = np.pad(
            block.mean_information(chances_nmjtr, plain_nmr), [(0, 0), (0, 0), more, more]
        )
        # The normal coefficients share one slope. The other terms each have a row of their own.
        for t, move_nmkr in moves.items():
            row_nmtr = in_terms(block.information_times(chances_nmjtr, move_nmkr))
            information_nmtt[:, :, t] = information_nmtt[..., t] = np.matvec(row_nmtr, weights_nmr)
        return in_terms(scores_nmkr), information_nmtt

    def bent(self, information_nmtt: Floats, score_nmt: Floats) -> Floats:
        """With the part that beta's own curve adds: an exponential's is its slope."""
        bent_nmtt, size = information_nmtt.copy(), self.distribution.size
        logged = self.distribution.logged
        bent_nmtt[..., logged, logged] -= score_nmt[..., logged]
        if self.distribution.scale_from is not None:
            bent_nmtt[..., size, :] -= score_nmt
            bent_nmtt[..., :size, size] -= score_nmt[..., :size]
        return bent_nmtt
