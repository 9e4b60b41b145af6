"""What the ALDVMM and the latent class model share: a search on the rows that have weight.

Axes: d distinct rows, q classes, k coefficients per class, c membership terms, p parameters.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints
from preflab.mapping.models.distinct_rows import Basis, Rows, Unfit
from preflab.mapping.models.prediction import Part, spread_part
from preflab.mixture.likelihood import Block, Mixture
from preflab.mixture.membership import Membership, priors
from preflab.numerics.multistart import Search
from preflab.numerics.optimise import Optimum

_BLOCK_ROWS = 512
_MOST_PARAMETERS = 400


def usual_starts(classes: int) -> int:
    return 50 if classes <= 2 else 200


def usual_split_starts(classes: int) -> int:
    return 8 if classes <= 2 else 30


def row_blocks(rows_d: Ints) -> list[Ints]:
    return np.array_split(rows_d, -(-len(rows_d) // _BLOCK_ROWS)) if len(rows_d) else []


class MixturePiece(ABC):
    def __init__(
        self,
        rows: Rows,
        names: Sequence[str],
        membership: Basis,
        starts: int | None,
        split_starts: int | None,
        seed: int,
    ) -> None:
        self.rows, self.classes, self.membership = rows, len(names), membership
        self.starts, self.seed = starts, seed
        self._split_starts = split_starts or usual_split_starts(len(names))
        means = [Part(group=name, columns=rows.basis.columns) for name in names]
        odds = [
            Part(group=f"{name} membership", columns=membership.columns, kind="log odds")
            for name in names[:-1]
        ]
        self.parts = (*(part for mean in means for part in (mean, spread_part(mean.group))), *odds)
        size = sum(len(part.columns) for part in self.parts)
        if size > min(len(rows.group_n) / 3, _MOST_PARAMETERS):
            raise Unfit(
                f"{size} coefficients are too many for {len(rows.group_n):,} rows (at most one for "
                f"every three rows, and {_MOST_PARAMETERS} in all). Use fewer terms."
            )

    @abstractmethod
    def search(
        self, weights_d: Floats, starts: int | None, progress: Progress
    ) -> tuple[Mixture, Optimum, Search]:
        """Raises Unfit if no maximum may be reported."""

    @abstractmethod
    def natural(self, mixture: Mixture, theta_p: Floats) -> Floats:
        """The coefficients of `parts`."""

    def refit(self, weights_sd: Floats, progress: Progress) -> Floats:
        """Every split is searched afresh: the full sample's choice of maximum would be a leak."""
        theta_sp = np.full((len(weights_sd), sum(len(p.columns) for p in self.parts)), np.nan)
        for split, weights_d in enumerate(weights_sd):
            try:
                mixture, optimum, _ = self.search(weights_d, self._split_starts, progress)
            except Unfit:
                continue
            theta_sp[split] = self.natural(mixture, optimum.theta_p)
        return theta_sp

    def mixture(
        self, blocks: Sequence[Block], size: int, weights_d: Floats, progress: Progress
    ) -> Mixture:
        membership = Membership((), self.membership.z_dk, self.membership.to_natural_kk)
        return Mixture(blocks, size, self.classes, membership, weights_d, progress)

    def reordered_membership(self, order_q: Ints) -> Floats:
        """Turns a Mixture's gamma (first class as reference) into log odds against the last."""
        picks_qq = np.eye(self.classes)[order_q]
        return np.kron((picks_qq[:-1] - picks_qq[-1])[:, 1:], self.membership.to_natural_kk)


def prior(mixture: Mixture, theta_p: Floats) -> Floats:
    """Class probabilities (d, q) from the predictors alone."""
    z_dc = mixture.membership.scaled_nc
    prior_dq = priors(z_dc, mixture.unpack(theta_p[None])[1])[0][:, :, 0]
    return np.broadcast_to(prior_dq, (len(z_dc), mixture.classes))


def scores(mixture: Mixture, theta_p: Floats, within_dqk: Floats, class_dq: Floats) -> Floats:
    """Each row's score (d, p), given its class: as posterior probabilities, or as 1 and 0."""
    z_dc, rows = mixture.membership.scaled_nc, len(class_dq)
    surprise_dq = (class_dq - prior(mixture, theta_p))[:, 1:]
    gamma_dg = (surprise_dq[:, :, None] * z_dc[:, None]).reshape(rows, -1)
    return np.hstack([(class_dq[:, :, None] * within_dqk).reshape(rows, -1), gamma_dg])


def within_scores(mixture: Mixture, theta_p: Floats) -> Floats:
    """Each row's score inside each class (d, q, k)."""
    beta_kq = mixture.unpack(theta_p[None])[0][:, :, 0]
    within_dqk = np.zeros((len(mixture.weights_n), *beta_kq.T.shape))
    for block in mixture.blocks:
        logs_nq, working = block.log_likelihood(beta_kq)
        within_dqk[block.people] = block.derivatives(working, np.ones_like(logs_nq))[0]
    return within_dqk


def posterior(mixture: Mixture, theta_p: Floats) -> Floats:
    """Class probabilities (d, q) given the EQ-5D as well; 0 for rows without weight."""
    return np.where(mixture.weights_n[:, None] > 0, mixture.derivatives_at(theta_p).posterior_nq, 0)
