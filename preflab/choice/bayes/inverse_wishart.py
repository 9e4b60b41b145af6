"""The hierarchical Bayes logit under the inverse Wishart prior of Sawtooth and bayesm.

    beta_n ~ N(mu, Sigma),  mu | Sigma ~ N(0, 100 Sigma),  Sigma ~ inverse Wishart

mu and Sigma are Gibbs draws (Rossi, Allenby and McCulloch 2005, Bayesian Statistics and Marketing,
chapter 5). Each beta_n takes a Metropolis step that is autoregressive around a t approximation to
its posterior, so that long steps are accepted; the approximation is tuned in the warm-up only.

Axes: c chains, k coefficients (scaled), n respondents, b kept draws, p parameters (as in
`MixingDistribution`).
"""

from dataclasses import dataclass

import numpy as np

from preflab.choice.bayes.sampler import SINGLE, People, Sampler, normals, squares
from preflab.choice.logit.individual_likelihood import PersonalBlock
from preflab.choice.logit.likelihood import Choices
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.likelihood import at_modes
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.numerics.parallel import map_blocks

_MEAN_PRECISION = 0.01
_TAILS = 10.0  # degrees of freedom of the approximation
_ACCEPTANCE = 0.4


@dataclass(frozen=True)
class Prior:
    degrees: int
    scale_kk: Floats


class _People(People):
    def __init__(self, block: PersonalBlock, chains: int, random: np.random.Generator) -> None:
        super().__init__(block, chains, random)
        people = len(block.people)
        self.step_n: Floats = np.full(people, 0.5, SINGLE)

    def _logs(self, beta_ckn: Floats) -> Floats:
        return self.block.log_likelihood(np.ascontiguousarray(beta_ckn.T)[:, None])[0][:, 0].T

    def move_to(self, beta_ckn: Floats) -> None:
        self.beta_ckn = beta_ckn.astype(SINGLE)
        self.logs_cn = self._logs(self.beta_ckn).copy()

    def _aim(self, centre_nk: Floats, root_nkk: Floats) -> None:
        """Express the coefficients as centre + root u."""
        self.centre_kn = centre_nk.T.astype(SINGLE, order="C")
        self.root_kkn = root_nkk.transpose(1, 2, 0).astype(SINGLE, order="C")
        u_nkc = np.linalg.solve(root_nkk, (self.beta_ckn - self.centre_kn).T)
        self.u_ckn = u_nkc.T.astype(SINGLE, order="C")
        self.radius_cn: Floats = _TAILS + squares(self.u_ckn)

    def aim_at_modes(self, distribution: MixingDistribution, theta_p: Floats) -> None:
        mu_k, root_kk = theta_p[: distribution.size], distribution.loadings(theta_p)
        from_nk = np.linalg.solve(root_kk, self.beta_ckn.mean(axis=0) - mu_k[:, None]).T
        z_n1k, root_n1kk = at_modes(self.exact, distribution, theta_p[:, None], from_nk[:, None])
        self._aim(mu_k + z_n1k[:, 0] @ root_kk.T, root_kk @ root_n1kk[:, 0])

    def aim_at_history(self) -> None:
        mean_nk, covariance_nkk = self.moments()
        root_nkk = self.root_kkn.transpose(2, 0, 1).astype(float)
        trust = self.count / (self.count + 30 * len(self.centre_kn))
        blend_nkk = trust * covariance_nkk + (1 - trust) * root_nkk @ root_nkk.swapaxes(1, 2)
        self._aim(mean_nk, np.linalg.cholesky(blend_nkk * (1 - 1 / _TAILS)))

    def tune(self, sweeps: int) -> None:
        rate_n = self.accepted_n / (sweeps * len(self.beta_ckn))
        step_n = np.clip(self.step_n * np.exp(1.5 * (rate_n - _ACCEPTANCE)), 0.02, 1)
        self.step_n, self.accepted_n = step_n.astype(SINGLE), np.zeros(len(rate_n))

    def step(self, mu_ck1: Floats, whitener_ckk: Floats) -> tuple[Floats, Floats]:
        """One Metropolis step; then the sums of beta - mu and of its products."""
        random, shape, power = self.random, self.radius_cn.shape, (_TAILS + len(self.centre_kn)) / 2
        width_cn = np.sqrt(self.radius_cn / (2 * random.standard_gamma(power, shape, SINGLE)))
        u_ckn = normals(self.u_ckn.shape, random)
        u_ckn *= (width_cn * self.step_n)[:, None]
        u_ckn += np.sqrt(1 - self.step_n**2) * self.u_ckn
        beta_ckn = np.einsum("kdn,cdn->ckn", self.root_kkn, u_ckn)
        beta_ckn += self.centre_kn
        logs_cn, radius_cn = self._logs(beta_ckn), _TAILS + squares(u_ckn)
        gain_cn = squares(whitener_ckk @ (self.beta_ckn - mu_ck1))
        gain_cn -= squares(whitener_ckk @ (beta_ckn - mu_ck1))
        gain_cn = gain_cn / 2 + logs_cn - self.logs_cn + power * np.log(radius_cn / self.radius_cn)
        taken_cn = gain_cn > -random.standard_exponential(shape, SINGLE)
        self.accepted_n += taken_cn.sum(axis=0)
        # Multiplying by 0 or 1 is exact, and several times quicker than a masked copy.
        new_cn = taken_cn.astype(SINGLE)
        old_cn = 1 - new_cn
        self.logs_cn = old_cn * self.logs_cn + new_cn * logs_cn
        self.radius_cn = old_cn * self.radius_cn + new_cn * radius_cn
        self.u_ckn = old_cn[:, None] * self.u_ckn + new_cn[:, None] * u_ckn
        self.beta_ckn = old_cn[:, None] * self.beta_ckn + new_cn[:, None] * beta_ckn
        exact_ckn = self.beta_ckn.astype(float)
        return exact_ckn.sum(axis=2), exact_ckn @ exact_ckn.swapaxes(1, 2)


class InverseWishartSampler(Sampler[_People]):
    def __init__(
        self, choices: Choices, prior: Prior, pooled_k: Floats, chains: int, seed: int
    ) -> None:
        super().__init__(choices, _People, chains, seed)
        self.prior = prior
        # The chains start far apart, so that their agreement means something.
        centre_ck1 = (pooled_k * self.random.uniform(0.7, 2, (chains, 1)))[..., None]
        centre_ck1 += self.random.normal(0, 0.2, centre_ck1.shape)
        sd_ck1 = np.exp(self.random.uniform(-1, 0.3, centre_ck1.shape))
        for block in self.blocks:
            block.move_to(centre_ck1 + sd_ck1 * block.random.standard_normal(block.beta_ckn.shape))
        beta_ckn = np.concatenate([block.beta_ckn for block in self.blocks], axis=2, dtype=float)
        self._draw_population(beta_ckn.sum(axis=2), beta_ckn @ beta_ckn.swapaxes(1, 2))

    def _draw_population(self, sum_ck: Floats, products_ckk: Floats) -> None:
        """Sigma by Bartlett's decomposition, as a matrix whose square is its inverse; then mu."""
        weight, size = self.people + _MEAN_PRECISION, sum_ck.shape[1]
        scale_ckk = (
            self.prior.scale_kk + products_ckk - sum_ck[:, :, None] * sum_ck[:, None] / weight
        )
        # With the degrees of freedom reversed, the root of Sigma comes out as its Cholesky factor.
        normal_ckk = self.random.standard_normal((self.chains, size, size + 1))
        bartlett_ckk = normal_ckk[:, :, :size] * np.tri(size, k=-1)
        degrees_k = self.prior.degrees + self.people - np.arange(size)[::-1]
        diagonal_ck = np.sqrt(self.random.chisquare(degrees_k, (self.chains, size)))
        bartlett_ckk.reshape(self.chains, -1)[:, :: size + 1] = diagonal_ck
        self.whitener_ckk = bartlett_ckk @ np.linalg.inv(np.linalg.cholesky(scale_ckk))
        self.root_ckk = np.linalg.inv(self.whitener_ckk)
        noise_ck1 = self.root_ckk @ normal_ckk[:, :, size:]
        self.mu_ck1 = sum_ck[:, :, None] / weight + noise_ck1 / np.sqrt(weight)

    def _population(self) -> tuple[Floats, Floats]:
        return self.mu_ck1[:, :, 0], self.root_ckk

    def _sweep(self) -> None:
        mu_ck1, whitener_ckk = self.mu_ck1.astype(SINGLE), self.whitener_ckk.astype(SINGLE)
        sums, products = zip(
            *map_blocks(lambda b: b.step(mu_ck1, whitener_ckk), self.blocks), strict=True
        )
        self._draw_population(sum(sums[1:], sums[0]), sum(products[1:], products[0]))

    def warm(self, sweeps: int, progress: Progress) -> None:
        """Follow the modes while the chains travel, then fit the steps to where they have been."""
        self.warm_up, window = sweeps, max(sweeps // 25, 1)
        travelling, settled = 12 * window, 20 * window
        for sweep in range(sweeps):
            progress.update(sweep / sweeps)
            if sweep % window == 0:
                sigma_kk = (self.root_ckk @ self.root_ckk.swapaxes(1, 2)).mean(axis=0)
                theta_p = self._theta(self.mu_ck1.mean(axis=0)[:, 0], np.linalg.cholesky(sigma_kk))
                for block in self.blocks:
                    progress.check()
                    if sweep:
                        block.tune(window)
                    if sweep <= travelling:
                        block.aim_at_modes(self.distribution, theta_p)
                        block.forget()
                    elif sweep == settled:
                        block.aim_at_history()
            self._sweep()
            if travelling <= sweep < settled and sweep % 3 == 0:
                for block in self.blocks:
                    block.remember()
        for block in self.blocks:
            block.forget()
            block.accepted_n[:] = 0
