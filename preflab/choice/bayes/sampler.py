"""What the hierarchical Bayes samplers share: chains that run in step, and the draws they keep.

Axes: c chains, k coefficients (scaled), n respondents, p parameters (as in `MixingDistribution`).
"""

import math
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from preflab.choice.logit.individual_likelihood import PersonalBlock, personal_blocks
from preflab.choice.logit.likelihood import Choices
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.core.progress import Progress
from preflab.core.record import Floats

_MOST_KEPT = 1000  # in each chain
# Single precision halves the time, and its error in a log-likelihood is about 1e-5.
SINGLE = np.float32
_FEW_NORMALS = 1000


class People:
    """One block's coefficients in every chain, and their running moments."""

    copies = 1  # of each coefficient among the block's columns

    def __init__(self, block: PersonalBlock, chains: int, random: np.random.Generator) -> None:
        self.exact, self.random = block, random
        x_njtk, chosen_nk = block.x_njtk.astype(SINGLE), block.chosen_nk.astype(SINGLE)
        self.block = replace(block, x_njtk=x_njtk, chosen_nk=chosen_nk)
        people, size = len(chosen_nk), chosen_nk.shape[1] // self.copies
        self.beta_ckn: Floats = np.zeros((chains, size, people), SINGLE)
        self.logs_cn: Floats = np.zeros((chains, people), SINGLE)
        self.accepted_n = np.zeros(people)
        self.forget()

    def forget(self) -> None:
        size, people = self.beta_ckn.shape[1:]
        self.count, self.logs_n = 0, np.zeros(people)
        self.sum_nk, self.products_nkk = np.zeros((people, size)), np.zeros((people, size, size))

    def remember(self) -> None:
        beta_nkc = self.beta_ckn.T.astype(float, order="C")
        self.count += beta_nkc.shape[2]
        self.sum_nk += beta_nkc.sum(axis=2)
        self.products_nkk += beta_nkc @ self.beta_ckn.transpose(2, 0, 1).astype(float, order="C")
        self.logs_n += self.logs_cn.sum(axis=0)

    def moments(self) -> tuple[Floats, Floats]:
        mean_nk = self.sum_nk / self.count
        return mean_nk, self.products_nkk / self.count - mean_nk[:, :, None] * mean_nk[:, None]


def squares(values_ckn: Floats) -> Floats:
    return np.einsum("ckn,ckn->cn", values_ckn, values_ckn)


def normals(shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    """By Box and Muller's (1958) map, which vectorises: NumPy's own took a fifth of each sweep."""
    size = math.prod(shape)
    if size < _FEW_NORMALS:
        return random.standard_normal(shape, SINGLE)
    pairs_2i = random.random((2, (size + 1) // 2), SINGLE)
    radius_i, angle_i = np.sqrt(-2 * np.log(1 - pairs_2i[0])), 2 * np.pi * pairs_2i[1]
    np.sin(angle_i, out=pairs_2i[0])
    np.cos(angle_i, out=pairs_2i[1])
    pairs_2i *= radius_i
    return pairs_2i.ravel()[:size].reshape(shape)


P = TypeVar("P", bound=People)


class Sampler(Generic[P]):
    def __init__(self, choices: Choices, kind: type[P], chains: int, seed: int) -> None:
        size = choices.x_djk.shape[2] // kind.copies
        self.people, self.chains = choices.people, chains
        self.distribution = MixingDistribution.of(np.zeros(size), range(size), "correlated")
        self.random = np.random.default_rng([seed, 0])
        self.blocks = [
            kind(block, chains, np.random.default_rng([seed, number]))
            for number, block in enumerate(personal_blocks(choices, chains), start=1)
        ]
        self.kept: list[Floats] = []
        self.thinning, self.warm_up, self.sweeps = 1, 0, 0

    def warm(self, sweeps: int, progress: Progress) -> None:
        """Run and tune the chains, keeping nothing."""
        raise NotImplementedError

    def _sweep(self) -> None:
        raise NotImplementedError

    def _population(self) -> tuple[Floats, Floats]:
        """The present mu (c, k), and the Cholesky factor of Sigma (c, k, k)."""
        raise NotImplementedError

    def _theta(self, mu_k: Floats, root_kk: Floats) -> Floats:
        return np.concatenate(
            [mu_k, root_kk[..., self.distribution.rows, self.distribution.columns]], axis=-1
        )

    def draw(self) -> Floats:
        """The present parameters (c, p)."""
        return self._theta(*self._population())

    def run(self, sweeps: int, progress: Progress) -> None:
        """Sample on from where the chains stand."""
        while (self.sweeps + sweeps) // self.thinning > _MOST_KEPT:
            self.kept, self.thinning = self.kept[1::2], 2 * self.thinning
        for sweep in range(sweeps):
            progress.update(sweep / sweeps)
            self._sweep()
            self.sweeps += 1
            if self.sweeps % self.thinning == 0:
                self.kept.append(self.draw())
                for block in self.blocks:
                    block.remember()

    def individuals(self, map_kk: Floats) -> tuple[Floats, Floats, Floats]:
        """Each person's posterior mean and SD of `map_kk` times beta, and mean log-likelihood."""
        back_n = np.argsort(np.concatenate([block.block.people for block in self.blocks]))
        parts = []
        for block in self.blocks:
            mean_nk, covariance_nkk = block.moments()
            sd_nk = np.sqrt(np.maximum(np.vecdot(map_kk @ covariance_nkk, map_kk), 0))
            parts.append((mean_nk @ map_kk.T, sd_nk, block.logs_n / block.count))
        mean_nk, sd_nk, logs_n = (np.concatenate(p)[back_n] for p in zip(*parts, strict=True))
        return mean_nk, sd_nk, logs_n

    @property
    def acceptance(self) -> float:
        accepted = sum(block.accepted_n.sum() for block in self.blocks)
        return float(accepted / (self.sweeps * self.chains * self.people))
