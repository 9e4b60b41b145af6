"""A class whose coefficients are random: L_n = integral of L_n(beta(z)) phi(z) dz.

Both blocks stand in a Mixture where a ChoiceBlock does. The search for maxima uses nodes that
everyone shares, which are cheap. Estimates use nodes placed where each respondent's own choices
put z, which need far fewer for the same accuracy (adaptive quadrature or importance
sampling: Pinheiro and Bates 1995, J. Comput. Graph. Stat. 4, 12-35).

Axes: n respondents, m classes, p a class's parameters, k coefficients, d dimensions, r nodes.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from preflab.choice.logit.individual_likelihood import PersonalBlock
from preflab.choice.logit.likelihood import ChoiceBlock
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.quadrature import Rule
from preflab.core.record import Floats, Ints
from preflab.mixture.membership import softmax_in_place


@dataclass(frozen=True)
class FixedQuadrature:
    block: ChoiceBlock
    distribution: MixingDistribution
    z_dr: Floats
    log_weights_r: Floats

    @property
    def people(self) -> Ints:
        return self.block.people

    def log_likelihood(self, beta_km: Floats) -> tuple[Floats, Any]:
        beta_mkr = self.distribution.coefficients(beta_km.T, self.z_dr)
        points = beta_mkr.transpose(1, 2, 0).reshape(self.distribution.size, -1)
        logs, working = self.block.log_likelihood(points)
        posterior_nrm = logs.reshape(len(logs), -1, len(beta_mkr))
        posterior_nrm += self.log_weights_r[:, None].astype(logs.dtype)
        return softmax_in_place(posterior_nrm), (working, posterior_nrm, beta_mkr)

    def gradient(self, working: Any, weights_nm: Floats) -> Floats:
        inner, posterior_nrm, beta_mkr = working
        posterior_nrm *= weights_nm[:, None]
        scores = self.block.gradient(inner, posterior_nrm.reshape(len(weights_nm), -1))
        scores_mkr = scores.reshape(len(scores), -1, len(beta_mkr)).transpose(2, 0, 1)
        return self.distribution.chain(scores_mkr, beta_mkr, self.z_dr).T

    def derivatives(self, working: Any, weights_nm: Floats) -> tuple[Floats, Floats]:
        raise NotImplementedError("Shared nodes are too rough for standard errors")


class NodeTransform(NamedTuple):
    """Where each respondent's z lies in each class: z = centre + root e."""

    centre_nmd: Floats
    root_nmdd: Floats  # triangular

    def of(self, people: Ints) -> "NodeTransform":
        return NodeTransform(self.centre_nmd[people], self.root_nmdd[people])


@dataclass(frozen=True)
class AdaptiveQuadrature:
    block: PersonalBlock
    distribution: MixingDistribution
    rule: Rule
    transform: NodeTransform  # of this block's people

    @property
    def people(self) -> Ints:
        return self.block.people

    def _nodes(self) -> tuple[Floats, Floats]:
        """z (n, m, d, r) and log weights (n, m, r), made afresh because they would fill memory."""
        rule, root_nmdd = self.rule, self.transform.root_nmdd
        sets, dimensions = rule.e_bdr.shape[:2]
        # Those who share a set see it with different axes reversed.
        reversed_nd = (self.people[:, None] // sets * 0x9E3779B1 >> np.arange(dimensions) % 31) & 1
        signs_n11d = (1 - 2 * reversed_nd)[:, None, None]
        z_nmdr = (root_nmdd * signs_n11d) @ rule.e_bdr[self.people % sets, None]
        z_nmdr += self.transform.centre_nmd[..., None]
        logs_nmr = np.einsum("nmdr,nmdr->nmr", z_nmdr, z_nmdr)
        logs_nmr *= -0.5
        logs_nmr += rule.log_weights_br[self.people % sets, None]
        volume_nmd = np.diagonal(root_nmdd, axis1=2, axis2=3) / np.sqrt(2 * np.pi)
        logs_nmr += np.log(volume_nmd).sum(axis=2, keepdims=True)
        return z_nmdr, logs_nmr

    def log_likelihood(self, beta_km: Floats) -> tuple[Floats, Any]:
        z_nmdr, posterior_nmr = self._nodes()
        beta_nmkr = self.distribution.coefficients(beta_km.T, z_nmdr)
        logs_nmr, working = self.block.log_likelihood(beta_nmkr)
        posterior_nmr += logs_nmr
        logs = softmax_in_place(posterior_nmr.reshape(-1, self.rule.count, 1))
        return logs.reshape(logs_nmr.shape[:2]), (working, posterior_nmr, beta_nmkr, z_nmdr)

    def gradient(self, working: Any, weights_nm: Floats) -> Floats:
        inner, posterior_nmr, beta_nmkr, z_nmdr = working
        scores_nmkr = self.block.scores(inner)
        scores_nmkr *= posterior_nmr[:, :, None]
        scores_nmp = self.distribution.chain(scores_nmkr, beta_nmkr, z_nmdr)
        return np.einsum("nmp,nm->pm", scores_nmp, weights_nm)

    def derivatives(self, working: Any, weights_nm: Floats) -> tuple[Floats, Floats]:
        """Each person's score (n, m, p) and the information (m, p, p), by Louis (1982, JRSS B 44).

        With s and I the score and information for known z, and E over the posterior of z:

            score_n = E[s],    information = sum_n w_n (E[s] E[s]' + E[I - s s'])
        """
        inner, posterior_nmr, beta_nmkr, z_nmdr = working
        scores_nmkr, information_nmrkk = self.block.derivatives(inner)
        expected_nmkr = scores_nmkr * posterior_nmr[:, :, None]
        scores_nmp = self.distribution.chain(expected_nmkr, beta_nmkr, z_nmdr)
        weighted_mpn = (scores_nmp * weights_nm[:, :, None]).transpose(1, 2, 0)
        information_mpp = weighted_mpn @ scores_nmp.swapaxes(0, 1)
        weights_nmr = posterior_nmr * weights_nm[:, :, None]
        information_mpp += self._given_z(
            scores_nmkr, information_nmrkk, beta_nmkr, z_nmdr, weights_nmr
        )
        return scores_nmp, information_mpp

    def _given_z(
        self,
        scores_nmkr: Floats,
        information_nmrkk: Floats,
        beta_nmkr: Floats,
        z_nmdr: Floats,
        weights_nmr: Floats,
    ) -> Floats:
        """The weighted sum of I - s s' (m, p, p), from its value for the coefficients beta.

        Parameter p moves one normal term, eta_k(p), by a factor: 1 for a mean, z_d for a loading.
        beta_k is eta_k, or +-exp(eta_k) if log-normal. Then its slope and its second derivative
        are both beta_k, so row and column k gain that factor, and the diagonal loses s_k beta_k.
        The axis i runs over people and nodes. One row k is held at a time, to spare memory.
        """
        distribution = self.distribution

        def flat(values_nmkr: Floats) -> Floats:
            n, m, k, r = values_nmkr.shape
            return values_nmkr.transpose(1, 2, 0, 3).reshape(m, k, n * r)

        scores_mki, slopes_mki = flat(scores_nmkr), flat(beta_nmkr[:, :, distribution.logged])
        weights_m1i, k_p = flat(weights_nmr[:, :, None]), distribution.owners
        factors_mpi = np.ones((len(scores_mki), len(k_p), scores_mki.shape[2]))
        factors_mpi[:, distribution.size :] = flat(z_nmdr)[:, distribution.columns]
        total_mpp = np.empty((len(scores_mki), len(k_p), len(k_p)))
        for k in range(distribution.size):
            row_mki = flat(information_nmrkk[:, :, :, k].swapaxes(2, 3))
            row_mki = row_mki - scores_mki[:, k, None] * scores_mki
            row_mki[:, distribution.logged] *= slopes_mki
            if distribution.multipliers_k[k]:
                row_mki[:, k] -= scores_mki[:, k]
                row_mki *= slopes_mki[:, distribution.logged == k]
            own = k_p == k
            right_mpi = row_mki[:, k_p]
            right_mpi *= factors_mpi
            total_mpp[:, own] = (factors_mpi[:, own] * weights_m1i) @ right_mpi.swapaxes(1, 2)
        return total_mpp

    def conditional_means(self, theta_pm: Floats) -> tuple[Floats, Floats]:
        """log L_n (n, m), and the posterior mean of beta (n, m, k)."""
        logs_nm, (_, posterior_nmr, beta_nmkr, _) = self.log_likelihood(theta_pm)
        return logs_nm, (beta_nmkr @ posterior_nmr[..., None])[..., 0]

    def matched(self, theta_pm: Floats) -> NodeTransform:
        """Moved towards the posterior's own mean and covariance, as far as the nodes show them."""
        _, (_, posterior_nmr, _, z_nmdr) = self.log_likelihood(theta_pm)
        centre_nmd, root_nmdd = self.transform.centre_nmd, self.transform.root_nmdd
        effective_nm1 = 1 / (posterior_nmr**2).sum(axis=2, keepdims=True)
        # A covariance takes many more nodes to estimate than a mean does.
        trust_nm1 = effective_nm1 / (effective_nm1 + centre_nmd.shape[2] ** 2 / 2)
        mean_nmd = (z_nmdr @ posterior_nmr[..., None])[..., 0]
        z_nmdr -= mean_nmd[..., None]
        covariance_nmdd = (z_nmdr * (trust_nm1 * posterior_nmr)[:, :, None]) @ z_nmdr.swapaxes(2, 3)
        covariance_nmdd += (1 - trust_nm1[..., None]) * root_nmdd @ root_nmdd.swapaxes(2, 3)
        shift_nm1 = effective_nm1 / (effective_nm1 + 2)
        return NodeTransform(
            centre_nmd + shift_nm1 * (mean_nmd - centre_nmd), np.linalg.cholesky(covariance_nmdd)
        )


def at_modes(
    block: PersonalBlock, distribution: MixingDistribution, theta_pm: Floats, z_nmd: Floats
) -> NodeTransform:
    """The Laplace approximation to each posterior of z, by Newton's method from `z_nmd`."""
    loadings_mkd, identity_dd = distribution.loadings(theta_pm.T), np.eye(distribution.dimensions)

    def look(z_nmd: Floats) -> list[Floats]:
        beta_nmk1 = distribution.coefficients(theta_pm.T, z_nmd[..., None])
        logs_nm1, working = block.log_likelihood(beta_nmk1)
        scores_nmk1, information_nm1kk = block.derivatives(working)
        slopes_nmkd = (
            np.where(distribution.multipliers_k[:, None] != 0, beta_nmk1, 1.0) * loadings_mkd
        )
        slopes_nmdk = slopes_nmkd.swapaxes(2, 3)
        precision_nmdd = slopes_nmdk @ information_nm1kk[:, :, 0] @ slopes_nmkd
        # The relative ridge outweighs rounding where a start has wandered to huge weights.
        precision_nmdd += (
            identity_dd * (1 + 1e-9 * np.abs(precision_nmdd).max(axis=(2, 3)))[..., None, None]
        )
        value_nm = logs_nm1[..., 0] - (z_nmd**2).sum(axis=2) / 2
        return [z_nmd, value_nm, (slopes_nmdk @ scores_nmk1)[..., 0] - z_nmd, precision_nmdd]

    state = look(z_nmd.copy())
    reach_nm = np.ones(z_nmd.shape[:2])
    for _ in range(30):
        z_nmd, value_nm, gradient_nmd, precision_nmdd = state
        step_nmd = np.linalg.solve(precision_nmdd, gradient_nmd[..., None])[..., 0]
        if (reach_nm * (step_nmd * gradient_nmd).sum(axis=2)).max() < 0.01:
            break
        trial = look(z_nmd + reach_nm[..., None] * step_nmd)
        better_nm = trial[1] >= value_nm
        for kept, tried in zip(state, trial, strict=True):
            kept[better_nm] = tried[better_nm]
        reach_nm = np.where(better_nm, np.minimum(2 * reach_nm, 1), reach_nm / 4)
    # Reversed, the factor of the precision inverts to a lower triangle.
    factor_nmdd = np.linalg.cholesky(state[3][..., ::-1, ::-1])
    return NodeTransform(state[0], np.linalg.inv(factor_nmdd).swapaxes(2, 3)[..., ::-1, ::-1])
