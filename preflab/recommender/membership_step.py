"""The Metropolis step for the membership logit, which has no conjugate update.

The proposal is Crank-Nicolson Langevin (Cotter, Roberts, Stuart and White 2013, Stat. Sci. 28,
424-446): it is exact for a normal posterior with the given information, so most are accepted.
Axes: c chains, k phenotypes, v covariate columns, i = k * v, n patients.
"""

import numpy as np

from preflab.core.record import Floats

# Each phenotype's coefficients, so that a difference between two has the SD 2.5. The same prior for
# all keeps the labels exchangeable.
PRIOR_VARIANCE = 2.5**2 / 2


def log_priors(gamma_ckv: Floats, z_vn: Floats) -> tuple[Floats, Floats]:
    """The logs of the prior phenotype probabilities, and those probabilities, (c, k, n)."""
    logs_ckn = gamma_ckv @ z_vn
    logs_ckn -= logs_ckn.max(axis=1, keepdims=True)
    odds_ckn = np.exp(logs_ckn)
    total_c1n = odds_ckn.sum(axis=1, keepdims=True)
    logs_ckn -= np.log(total_c1n)
    odds_ckn /= total_c1n
    return logs_ckn, odds_ckn


class MembershipStep:
    def __init__(self, z_nv: Floats, gamma_ckv: Floats) -> None:
        self._z_nv, self._z_vn = z_nv, np.ascontiguousarray(z_nv.T)
        self.gamma_ckv = gamma_ckv
        self.logs_ckn, self._prior_ckn = log_priors(gamma_ckv, self._z_vn)
        self.adapt()

    def adapt(self) -> None:
        """Take the information at the present point. Only during burn-in."""
        chains, clusters, columns = self.gamma_ckv.shape
        weighted_ckvn = self._prior_ckn[:, :, None] * self._z_vn
        weighted_cin = weighted_ckvn.reshape(chains, clusters * columns, -1)
        own_ckvlw = np.eye(clusters)[:, None, :, None] * (weighted_ckvn @ self._z_nv)[:, :, :, None]
        information_cii = (
            own_ckvlw.reshape(chains, clusters * columns, -1) - weighted_cin @ weighted_cin.mT
        )
        information_cii += np.eye(clusters * columns) / PRIOR_VARIANCE
        self._root_cii = np.linalg.inv(np.linalg.cholesky(information_cii))

    def update(self, member_ckn: Floats, random: np.random.Generator) -> None:
        chains = len(member_ckn)

        def examine(
            gamma_ckv: Floats, logs_ckn: Floats, prior_ckn: Floats
        ) -> tuple[Floats, Floats]:
            """The log posterior (c), and its slope on the whitened scale (c, i, 1)."""
            pull_ckv = gamma_ckv / PRIOR_VARIANCE
            value_c = np.vecdot(member_ckn, logs_ckn) - np.vecdot(pull_ckv, gamma_ckv) / 2
            slope_ckv = (member_ckn - prior_ckn) @ self._z_nv - pull_ckv
            return value_c.sum(axis=1), self._root_cii @ slope_ckv.reshape(chains, -1, 1)

        # Short steps now and then, for posteriors that are far from normal.
        reach = min(1.0, 0.05 + 1.5 * random.random())
        drift = 1 - (1 - reach**2) ** 0.5
        value_c, slope_ci1 = examine(self.gamma_ckv, self.logs_ckn, self._prior_ckn)
        normals_ci1 = random.standard_normal(slope_ci1.shape)
        step_ci1 = drift * slope_ci1 + reach * normals_ci1
        gamma_ckv = self.gamma_ckv + (self._root_cii.mT @ step_ci1).reshape(self.gamma_ckv.shape)
        logs_ckn, prior_ckn = log_priors(gamma_ckv, self._z_vn)
        trial_c, trial_slope_ci1 = examine(gamma_ckv, logs_ckn, prior_ckn)
        back_ci1 = (step_ci1 + drift * trial_slope_ci1) / reach
        ratio_c = trial_c - value_c + (normals_ci1**2 - back_ci1**2).sum(axis=(1, 2)) / 2
        for c in np.flatnonzero(ratio_c > -random.standard_exponential(chains)):
            self.gamma_ckv[c], self.logs_ckn[c], self._prior_ckn[c] = (
                gamma_ckv[c],
                logs_ckn[c],
                prior_ckn[c],
            )
