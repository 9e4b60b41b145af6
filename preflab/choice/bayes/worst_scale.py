"""The half-t sampler where worst picks follow each person's weights times one factor, lambda.

    p(log lambda) is N(0, 1) times (1 + lambda^2)^k

The smaller lambda is, the more means and standard deviations fit the picks, which would pull it
down. The second factor is Jeffreys's, the root of the determinant of their information, and cancels
that pull (Cox and Reid 1987, J. R. Stat. Soc. B 49, 1-39).

The columns are doubled as in `logit.worst_scale`, and each sweep ends with a random-walk Metropolis
step in log lambda, given everyone's weights. Axes: c chains, k coefficients, n respondents.
"""

import numpy as np

from preflab.choice.bayes.half_t import HalfTPeople, HalfTSampler
from preflab.choice.bayes.sampler import SINGLE
from preflab.choice.logit.likelihood import Choices
from preflab.choice.logit.worst_scale import worst_apart
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.numerics.parallel import map_blocks

PRIOR_SD = 1.0
_ACCEPTANCE = 0.44  # the best for a random walk in one dimension
_TUNING = 0.1


class _People(HalfTPeople):
    copies = 2
    factor_c11: Floats = np.ones((1, 1, 1), SINGLE)

    def of_columns(self, beta_ckn: Floats) -> Floats:
        return np.concatenate([beta_ckn, self.factor_c11 * beta_ckn], axis=1)

    def of_coefficients(self, slopes_ckn: Floats) -> Floats:
        best_ckn, worst_ckn = np.split(slopes_ckn, 2, axis=1)
        return best_ckn + self.factor_c11[: len(slopes_ckn)] * worst_ckn


class WorstScaleSampler(HalfTSampler):
    people_type = _People

    def __init__(
        self, choices: Choices, range_k: Floats, pooled_k: Floats, chains: int, seed: int
    ) -> None:
        super().__init__(worst_apart(choices), range_k, pooled_k, chains, seed)
        self._step, self._tuning = 4 / np.sqrt(len(choices.person_t)), False
        self._rank = np.linalg.matrix_rank(
            np.tensordot(choices.x_djk, choices.x_djk, ((0, 1),) * 2)
        )
        self.log_scale_c: Floats = self.random.uniform(-0.7, 0.4, chains)
        self._take_scale(self.log_scale_c)
        self.start()

    def _take_scale(self, log_scale_c: Floats) -> None:
        for block in self.blocks:
            assert isinstance(block, _People)
            block.factor_c11 = np.exp(log_scale_c).astype(SINGLE)[:, None, None]

    def _sweep(self) -> None:
        super()._sweep()
        old_c = self.log_scale_c
        new_c = old_c + self._step * self.random.standard_normal(self.chains)
        self._take_scale(new_c)
        points = list(map_blocks(lambda b: b.with_weights(b.beta_ckn, b.eta_ckn), self.blocks))
        gain_c = (old_c**2 - new_c**2) / (2 * PRIOR_SD**2)
        gain_c += self._rank * (np.logaddexp(0, 2 * new_c) - np.logaddexp(0, 2 * old_c))
        for block, point in zip(self.blocks, points, strict=True):
            gain_c += (point.logs_cn - block.logs_cn).sum(axis=1, dtype=float)
        taken_c = gain_c > -self.random.standard_exponential(self.chains)
        self.log_scale_c = np.where(taken_c, new_c, old_c)
        self._take_scale(self.log_scale_c)
        for block, point in zip(self.blocks, points, strict=True):
            block.take(point, taken_c[:, None])
        if self._tuning:
            self._step *= np.exp(_TUNING * (taken_c.mean() - _ACCEPTANCE))

    def warm(self, sweeps: int, progress: Progress) -> None:
        self._tuning = True
        super().warm(sweeps, progress)
        self._tuning = False

    def draw(self) -> Floats:
        """With log lambda last."""
        return np.column_stack([super().draw(), self.log_scale_c])
