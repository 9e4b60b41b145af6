"""The hierarchical Bayes logit under a prior that lets a standard deviation be near zero.

    beta_n = mu + xi * eta_n,  eta_n ~ N(0, Q),  Q ~ inverse Wishart(nu + k - 1, nu I),
    xi_k ~ N(0, A_k^2),  mu_k ~ N(0, (4 A_k)^2)

Each standard deviation is then half-t(nu, A_k) (Huang and Wand 2013, Bayesian Anal. 8, 439-452).
Draws of the population given every beta_n stick where people hardly vary, and the `joint_moves`
stick where they vary much, so each sweep makes both (Yu and Meng 2011, J. Comput. Graph. Stat. 20,
531-570). A move that the warm-up shows to add little is made less often.

Axes: c chains, k coefficients (scaled), n respondents, h = 2k for mu and xi together.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from preflab.choice.bayes.joint_moves import (
    DEGREES,
    Hyperparameters,
    Move,
    ResidualStretch,
    Shear,
    Standing,
    Stretch,
)
from preflab.choice.bayes.langevin import Langevin, accepted, tuned, whitener
from preflab.choice.bayes.sampler import SINGLE, People, Sampler
from preflab.choice.logit.individual_likelihood import PersonalBlock
from preflab.choice.logit.likelihood import Choices
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats
from preflab.numerics.parallel import map_blocks

SCALE = 2.5  # A, for an attribute's range
MEAN_SCALES = 4  # the prior standard deviation of a mean, in units of A
_TUNING_SWEEPS = 10
_CURVATURE_SWEEPS = 50
_WELL_KNOWN = 0.5  # the share of a weight's variance that a person's choices leave unknown
_SELDOM = 4  # sweeps to each move that adds little


class Point(NamedTuple):
    beta_ckn: Floats
    eta_ckn: Floats
    logs_cn: Floats
    scores_ckn: Floats


class HalfTPeople(People):
    def __init__(self, block: PersonalBlock, chains: int, random: np.random.Generator) -> None:
        super().__init__(block, chains, random)
        self.eta_ckn = np.asarray(random.standard_normal(self.beta_ckn.shape, SINGLE))
        self.scores_ckn = np.zeros_like(self.eta_ckn)
        self.length_n: Floats = np.full(len(block.people), 0.7, SINGLE)

    def of_columns(self, beta_ckn: Floats) -> Floats:
        """The coefficients of the block's columns."""
        return beta_ckn

    def of_coefficients(self, slopes_ckn: Floats) -> Floats:
        """From slopes in those to slopes in beta."""
        return slopes_ckn

    def with_weights(self, beta_ckn: Floats, eta_ckn: Floats) -> Point:
        beta_n1kc = np.ascontiguousarray(self.of_columns(beta_ckn).T)[:, None]
        logs_n1c, working = self.block.log_likelihood(beta_n1kc)
        scores_ckn = np.ascontiguousarray(self.block.scores(working)[:, 0].T)
        return Point(beta_ckn, eta_ckn, logs_n1c[:, 0].T, self.of_coefficients(scores_ckn))

    def at(self, mu_ck1: Floats, xi_ck1: Floats, eta_ckn: Floats) -> Point:
        beta_ckn = xi_ck1.astype(SINGLE) * eta_ckn
        beta_ckn += mu_ck1.astype(SINGLE)
        return self.with_weights(beta_ckn, eta_ckn)

    def take(self, point: Point, taken_cn: Bools) -> None:
        """The point's arrays become this block's. Most are taken, so the rest are put back."""
        chain, person = np.nonzero(~taken_cn)
        people = person if taken_cn.shape[1] > 1 else slice(None)
        for new, old in zip(point, self._point, strict=True):
            new[chain, ..., people] = old[chain, ..., people]
        self.beta_ckn, self.eta_ckn, self.logs_cn, self.scores_ckn = point

    @property
    def _point(self) -> Point:
        return Point(self.beta_ckn, self.eta_ckn, self.logs_cn, self.scores_ckn)

    def information(self) -> Floats:
        """(k, k), summed over the people of the first chain."""
        beta_nk = self.of_columns(self.beta_ckn)[0].T.astype(float)
        working = self.exact.log_likelihood(beta_nk[:, None, :, None])[1]
        information_1kk = self.exact.derivatives(working)[1].sum(axis=(0, 1))
        return self.of_coefficients(self.of_coefficients(information_1kk).mT)[0]

    def step(
        self, mu_ck1: Floats, xi_ck1: Floats, precision_ckk: Floats, whitener_ckk: Floats
    ) -> Floats:
        """Move each eta_n, whose prior has this precision. Returns the products of (eta, 1)."""
        old_ckn, pull_ckn = self.eta_ckn, precision_ckk @ self.eta_ckn
        slope_ckn = whitener_ckk @ (xi_ck1 * self.scores_ckn - pull_ckn)
        proposal = Langevin.of(slope_ckn, self.length_n, self.random)
        new_ckn = old_ckn + whitener_ckk.mT @ proposal.move_ckn
        point, new_pull_ckn = self.at(mu_ck1, xi_ck1, new_ckn), precision_ckk @ new_ckn
        prior_cn = np.einsum("ckn,ckn->cn", old_ckn - new_ckn, pull_ckn + new_pull_ckn) / 2
        slope_ckn = whitener_ckk @ (xi_ck1 * point.scores_ckn - new_pull_ckn)
        gain_cn = point.logs_cn - self.logs_cn + prior_cn
        taken_cn = accepted(gain_cn + proposal.log_odds(slope_ckn), self.random)
        self.accepted_n += taken_cn.sum(axis=0)
        self.take(point, taken_cn)
        rows = np.ones((len(old_ckn), old_ckn.shape[1] + 1, old_ckn.shape[2]))
        rows[:, :-1] = self.eta_ckn
        return rows @ rows.mT

    def slopes(self, scores_ckn: Floats) -> Floats:
        """As in `Standing`."""
        of_mu_ck1 = scores_ckn @ np.ones((scores_ckn.shape[2], 1), SINGLE)
        return np.concatenate([scores_ckn @ self.eta_ckn.mT, of_mu_ck1], axis=2, dtype=float)

    def moved(self, move: Move) -> tuple[Point, Floats, Floats]:
        """With the rise in the log-likelihood (c, 1), and the slopes there."""
        eta_ckn, to = self.eta_ckn, move.proposed
        if move.added_ckk is not None:
            eta_ckn = eta_ckn + move.added_ckk.astype(SINGLE) @ eta_ckn
        point = self.at(to.mu_ck1, to.xi_ck1, eta_ckn)
        gain_c1 = (point.logs_cn - self.logs_cn).sum(axis=1, dtype=float, keepdims=True)
        return point, gain_c1, self.slopes(point.scores_ckn)


@dataclass
class _Scheduled:
    kind: type[Move]
    length_1: Floats
    interval: int = 1  # in sweeps
    rate: float = 0.0  # of acceptance, summed since the last tuning


class HalfTSampler(Sampler[HalfTPeople]):
    people_type = HalfTPeople

    def __init__(
        self, choices: Choices, range_k: Floats, pooled_k: Floats, chains: int, seed: int
    ) -> None:
        super().__init__(choices, self.people_type, chains, seed)
        size = len(range_k)
        self._prior_h1 = (np.append(range_k / MEAN_SCALES, range_k)[:, None] / SCALE) ** 2
        # The chains start far apart, so that their agreement means something.
        self.mu_ck1: Floats = (pooled_k * self.random.uniform(0.7, 2, (chains, 1)))[..., None]
        spread_ck1 = np.exp(self.random.uniform(-2, 0.7, self.mu_ck1.shape))
        self.xi_ck1: Floats = spread_ck1 / range_k[:, None]
        self.precision_ckk: Floats = np.tile(np.eye(size), (chains, 1, 1))  # of eta
        kinds: list[type[Move]] = [Stretch, Shear, ResidualStretch] if size > 1 else [Stretch]
        self.moves = [_Scheduled(kind, np.full(1, 0.5, SINGLE)) for kind in kinds]
        self.start()

    def start(self) -> None:
        """From the present mu, xi and eta."""
        for block in self.blocks:
            point = block.at(self.mu_ck1, self.xi_ck1, block.eta_ckn)
            block.take(point, np.ones(block.logs_cn.shape, dtype=bool))
        self._measure_curvature()

    def _measure_curvature(self) -> None:
        """A typical person's information, which only shapes the proposals."""
        total_kk = np.sum(list(map_blocks(HalfTPeople.information, self.blocks)), axis=0)
        self._information_kk: Floats = total_kk / self.people

    def _population(self) -> tuple[Floats, Floats]:
        root_ckk = np.linalg.cholesky(np.linalg.inv(self.precision_ckk))
        return self.mu_ck1[:, :, 0], self.xi_ck1 * root_ckk * np.sign(self.xi_ck1.mT)

    @property
    def _own_precision_ckk(self) -> Floats:
        """Of a typical person's eta, given their choices."""
        return self.precision_ckk + self.xi_ck1 * self._information_kk * self.xi_ck1.mT

    def _sweep(self) -> None:
        parts = self.mu_ck1, self.xi_ck1, self.precision_ckk, whitener(self._own_precision_ckk)
        given = [part.astype(SINGLE) for part in parts]
        products = np.sum(list(map_blocks(lambda b: b.step(*given), self.blocks)), axis=0)
        sum_ck1, products_ckk = products[:, :-1, -1:], products[:, :-1, :-1]
        sum_ck1[:], products_ckk[:] = self._draw_given_beta(sum_ck1, products_ckk)
        products[:, -1:, :-1] = sum_ck1.mT
        for move in self.moves:
            if self.sweeps % move.interval == 0:
                self.make(move, products)

    def _draw_given_beta(self, sum_ck1: Floats, products_ckk: Floats) -> tuple[Floats, Floats]:
        """Gibbs draws of mu, Sigma and xi. Takes and returns the sums of eta and of its products.

        All is in eta's units, which stay near 1 however small xi is.
        """
        random, people, (chains, size, _) = self.random, self.people, sum_ck1.shape
        mu_ck1, xi_ck1, identity_kk = self.mu_ck1, self.xi_ck1, np.eye(size)
        of_mu_k1, of_xi_k1 = np.split(self._prior_h1, 2)
        normal_ckk = random.standard_normal((chains, size, size + 1))

        whitener_ckk = whitener(people * self.precision_ckk + identity_kk * xi_ck1**2 * of_mu_k1)
        pull_ck1 = self.precision_ckk @ sum_ck1 - xi_ck1 * mu_ck1 * of_mu_k1
        shift_ck1 = whitener_ckk.mT @ (whitener_ckk @ pull_ck1 + normal_ckk[:, :, size:])
        new_sum_ck1 = sum_ck1 - people * shift_ck1
        products_ckk = products_ckk - shift_ck1 * sum_ck1.mT - new_sum_ck1 * shift_ck1.mT

        # The Wishart precision, by Bartlett's decomposition.
        degrees = DEGREES + size - 1
        diagonal_c1k = random.chisquare(degrees + people - np.arange(size), (chains, 1, size))
        bartlett_ckk = normal_ckk[:, :, :size] * np.tri(size, k=-1)
        bartlett_ckk += identity_kk * np.sqrt(diagonal_c1k)
        root_ckk = whitener(DEGREES * identity_kk + products_ckk).mT @ bartlett_ckk
        precision_ckk = root_ckk @ root_ckk.mT

        # (new xi / old xi)^2 is gamma distributed.
        rate_ck1 = xi_ck1**2 * of_xi_k1 + DEGREES * (root_ckk**2).sum(axis=2, keepdims=True)
        growth_ck1 = np.sqrt(random.chisquare(degrees + 1, rate_ck1.shape) / rate_ck1)

        self.mu_ck1, self.xi_ck1 = mu_ck1 + xi_ck1 * shift_ck1, xi_ck1 * growth_ck1
        self.precision_ckk = growth_ck1 * precision_ckk * growth_ck1.mT
        for block in self.blocks:
            block.eta_ckn -= shift_ck1.astype(SINGLE)
            block.eta_ckn /= growth_ck1.astype(SINGLE)
        return new_sum_ck1 / growth_ck1, products_ckk / growth_ck1 / growth_ck1.mT

    def make(self, scheduled: _Scheduled, products_ckk: Floats) -> None:
        """Try one joint move, keeping `products_ckk` (see `Standing`) up to date."""
        now = Hyperparameters(self.mu_ck1, self.xi_ck1, self.precision_ckk)
        slopes_ckk = np.sum([block.slopes(block.scores_ckn) for block in self.blocks], axis=0)
        at = Standing(now, products_ckk, slopes_ckk, self._information_kk, self._prior_h1)
        move = scheduled.kind(at, scheduled.length_1, self.random)
        points, gains, slopes = zip(*map_blocks(lambda b: b.moved(move), self.blocks), strict=True)
        gain_c1 = sum(gains, move.proposed.log_prior(at.prior_h1) - now.log_prior(at.prior_h1))
        taken_c1 = accepted(gain_c1 + move.log_odds(np.sum(slopes, axis=0)), self.random)
        scheduled.rate += float(taken_c1.mean())
        now = now.where(taken_c1, move.proposed)
        self.mu_ck1, self.xi_ck1, self.precision_ckk = now.mu_ck1, now.xi_ck1, now.precision_ckk
        for block, point in zip(self.blocks, points, strict=True):
            block.take(point, taken_c1)
        if move.added_ckk is not None:
            added_ckk = move.added_ckk * taken_c1[:, None]
            products_ckk[:, :-1] += added_ckk @ products_ckk[:, :-1]
            products_ckk[:, :, :-1] += products_ckk[:, :, :-1] @ added_ckk.mT

    def warm(self, sweeps: int, progress: Progress) -> None:
        self.warm_up, steps = sweeps, _TUNING_SWEEPS * self.chains
        for sweep in range(1, sweeps + 1):
            progress.update(sweep / sweeps)
            self._sweep()
            if sweep % _CURVATURE_SWEEPS == 0 and sweep < sweeps:
                self._measure_curvature()
            if sweep % _TUNING_SWEEPS == 0:
                for move in self.moves:
                    move.length_1 = tuned(move.length_1, np.array(move.rate / _TUNING_SWEEPS))
                    move.rate = 0
                for block in self.blocks:
                    block.length_n = tuned(block.length_n, block.accepted_n / steps)
                    block.accepted_n[:] = 0
        for block in self.blocks:
            block.accepted_n[:] = 0
        self._schedule()

    def _schedule(self) -> None:
        """By the share of the variance that a person's choices leave unknown."""
        own_ckk, everyone_ckk = np.linalg.inv([self._own_precision_ckk, self.precision_ckk])
        by_weight_k = np.einsum("ckk->k", own_ckk) / np.einsum("ckk->k", everyone_ckk)
        by_axis_ck = np.linalg.eigvals(own_ckk @ self.precision_ckk).real
        weights_known = (by_weight_k < _WELL_KNOWN).all()
        intervals: dict[type[Move], int] = {Stretch: 1, Shear: 1, ResidualStretch: _SELDOM}
        if (by_axis_ck.mean(axis=1) < _WELL_KNOWN).all():
            intervals = {Stretch: _SELDOM, Shear: _SELDOM, ResidualStretch: _SELDOM**2}
        elif weights_known:  # only because they go together
            intervals = {Stretch: _SELDOM, Shear: 1, ResidualStretch: 1}
        for move in self.moves:
            move.interval = intervals[move.kind]
