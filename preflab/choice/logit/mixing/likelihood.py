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

from preflab.choice.logit.individual_likelihood import PersonalBlock, Working
from preflab.choice.logit.likelihood import ChoiceBlock
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.funnel import Funnel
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
        return softmax_in_place(posterior_nrm), (working, posterior_nrm, beta_mkr, beta_km.T)

    def gradient(self, working: Any, weights_nm: Floats) -> Floats:
        inner, posterior_nrm, beta_mkr, theta_mp = working
        posterior_nrm *= weights_nm[:, None]
        scores = self.block.gradient(inner, posterior_nrm.reshape(len(weights_nm), -1))
        scores_mkr = scores.reshape(len(scores), -1, len(beta_mkr)).transpose(2, 0, 1)
        return self.distribution.chain(scores_mkr, beta_mkr, self.z_dr, theta_mp).T

    def derivatives(self, working: Any, weights_nm: Floats) -> tuple[Floats, Floats]:
        raise NotImplementedError("Shared nodes are too rough for standard errors")


class NodeTransform(NamedTuple):
    """Where each respondent's z lies in each class: z = centre + root e."""

    centre_nmd: Floats
    root_nmdd: Floats  # triangular

    @staticmethod
    def of_precision(pull_nmd: Floats, added_nmdd: Floats) -> "NodeTransform":
        """The normal whose log density is pull'z - z'(1 + added) z / 2."""
        root_nmdd = _root_of_inverse(_with_prior(added_nmdd))
        return NodeTransform(np.matvec(root_nmdd, np.vecmat(pull_nmd, root_nmdd)), root_nmdd)

    def of(self, people: Ints) -> "NodeTransform":
        return NodeTransform(self.centre_nmd[people], self.root_nmdd[people])


class AtNodes(NamedTuple):
    of_block: Working
    posterior_nmr: Floats
    beta_nmkr: Floats
    z_nmdr: Floats
    theta_mp: Floats


@dataclass(frozen=True)
class AdaptiveQuadrature:
    """It works in the precision of its block, which its rule shares."""

    block: PersonalBlock
    distribution: MixingDistribution
    rule: Rule
    transform: NodeTransform  # of this block's people
    funnel: Funnel | None = None  # under a random scale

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
        precision = rule.e_bdr.dtype
        z_nmdr = (root_nmdd * signs_n11d).astype(precision) @ rule.e_bdr[self.people % sets, None]
        log_jacobian_nmr = self.funnel.widen(z_nmdr) if self.funnel else None
        z_nmdr += self.transform.centre_nmd[..., None].astype(precision)
        logs_nmr = np.einsum("nmdr,nmdr->nmr", z_nmdr, z_nmdr)
        logs_nmr *= -0.5
        if log_jacobian_nmr is not None:
            logs_nmr += log_jacobian_nmr
        logs_nmr += rule.log_weights_br[self.people % sets, None]
        volume_nmd = np.diagonal(root_nmdd, axis1=2, axis2=3) / np.sqrt(2 * np.pi)
        logs_nmr += np.log(volume_nmd).sum(axis=2, keepdims=True).astype(precision)
        return z_nmdr, logs_nmr

    def log_likelihood(self, beta_km: Floats) -> tuple[Floats, AtNodes]:
        z_nmdr, posterior_nmr = self._nodes()
        theta_mp = beta_km.T.astype(z_nmdr.dtype)
        beta_nmkr = self.distribution.coefficients(theta_mp, z_nmdr)
        logs_nmr, of_block = self.block.log_likelihood(beta_nmkr)
        posterior_nmr += logs_nmr
        logs = softmax_in_place(posterior_nmr.reshape(-1, self.rule.count, 1)).astype(float)
        working = AtNodes(of_block, posterior_nmr, beta_nmkr, z_nmdr, theta_mp)
        return logs.reshape(logs_nmr.shape[:2]), working

    def _expected(self, scores_nmkr: Floats, working: AtNodes) -> Floats:
        """Each person's score (n, m, p), from those in beta at the nodes."""
        _, posterior_nmr, beta_nmkr, z_nmdr, theta_mp = working
        expected_nmkr = scores_nmkr * posterior_nmr[:, :, None]
        return self.distribution.chain(expected_nmkr, beta_nmkr, z_nmdr, theta_mp)

    def scores(self, working: AtNodes) -> Floats:
        return self._expected(self.block.scores(working.of_block), working)

    def each_person(self, theta_pm: Floats) -> tuple[Floats, Floats]:
        """log L_n (n, m) and its score (n, m, p)."""
        logs_nm, working = self.log_likelihood(theta_pm)
        return logs_nm, self.scores(working)

    def gradient(self, working: AtNodes, weights_nm: Floats) -> Floats:
        return np.einsum("nmp,nm->pm", self.scores(working), weights_nm)

    def derivatives(self, working: AtNodes, weights_nm: Floats) -> tuple[Floats, Floats]:
        """Each person's score (n, m, p) and the information (m, p, p), by Louis (1982, JRSS B 44).

        With s and I the score and information for known z, and E over the posterior of z:

            score_n = E[s],    information = sum_n w_n (E[s] E[s]' + E[I - s s'])
        """
        scores_nmkr, information_nmrkk = self.block.derivatives(working.of_block)
        scores_nmp = self._expected(scores_nmkr, working)
        weighted_mpn = (scores_nmp * weights_nm[:, :, None]).transpose(1, 2, 0)
        information_mpp = weighted_mpn @ scores_nmp.swapaxes(0, 1)
        curvature_nmrtt = self._in_terms(scores_nmkr, information_nmrkk, working)
        weights_nmr = working.posterior_nmr * weights_nm[:, :, None].astype(scores_nmkr.dtype)
        information_mpp += self._summed(curvature_nmrtt, working.z_nmdr, weights_nmr)
        return scores_nmp, information_mpp

    def _in_terms(self, scores_nmkr: Floats, information_nmrkk: Floats, working: AtNodes) -> Floats:
        """I - s s' in the normal terms t: each eta_k, and then the log of a random scale.

        A log-normal beta_k has both derivatives equal to beta_k, so row and column k gain that
        factor, and the diagonal loses s_k beta_k. The log scale acts so on every beta_k at once.
        """
        distribution, (_, _, beta_nmkr, z_nmdr, theta_mp) = self.distribution, working
        scores_nmrk, beta_nmrk = scores_nmkr.swapaxes(2, 3).copy(), beta_nmkr.swapaxes(2, 3)
        curvature_nmrkk, logged = information_nmrkk, distribution.logged
        curvature_nmrkk -= np.einsum("nmrk,nmrl->nmrkl", scores_nmrk, scores_nmrk)
        if not len(logged):
            return curvature_nmrkk
        size, is_scaled = distribution.size, distribution.scale_from is not None
        slopes_nmrk = distribution.slopes(theta_mp, beta_nmkr, z_nmdr).swapaxes(2, 3)
        terms = size + is_scaled
        curvature_nmrtt = np.empty((*scores_nmrk.shape[:3], terms, terms), scores_nmrk.dtype)
        if is_scaled:
            along_nmrk = np.einsum("nmrkl,nmrl->nmrk", curvature_nmrkk, beta_nmrk) - scores_nmrk
            curvature_nmrtt[..., size, size] = np.einsum("nmrk,nmrk->nmr", along_nmrk, beta_nmrk)
            along_nmrk *= slopes_nmrk
            curvature_nmrtt[..., size, :size] = curvature_nmrtt[..., :size, size] = along_nmrk
        curvature_nmrkk *= np.einsum("nmrk,nmrl->nmrkl", slopes_nmrk, slopes_nmrk)
        curvature_nmrtt[..., :size, :size] = curvature_nmrkk
        curvature_nmrtt[..., logged, logged] -= scores_nmrk[..., logged] * beta_nmrk[..., logged]
        return curvature_nmrtt

    def _summed(self, curvature_nmrtt: Floats, z_nmdr: Floats, weights_nmr: Floats) -> Floats:
        """The weighted sum (m, p, p). The axis i runs over people and nodes.

        Parameter p moves one term, t(p), by a factor: 1 for a location, z_d for a loading. One
        row t is held at a time, to spare memory.
        """
        distribution, (people, classes, nodes, terms, _) = self.distribution, curvature_nmrtt.shape
        size, t_p = distribution.size, distribution.owners
        t_p[size:][distribution.rows == distribution.scale_from] = size
        factors_mpnr = np.ones((classes, len(t_p), people, nodes), z_nmdr.dtype)
        factors_mpnr[:, size:] = z_nmdr.transpose(1, 2, 0, 3)[:, distribution.columns]
        factors_mpi = factors_mpnr.reshape(classes, len(t_p), -1)
        weights_m1i = weights_nmr.swapaxes(0, 1).reshape(classes, 1, -1)
        curvature_mtti = curvature_nmrtt.transpose(1, 3, 4, 0, 2).reshape(classes, terms, terms, -1)
        total_mpp = np.empty((classes, len(t_p), len(t_p)))
        for t in range(terms):
            own = t_p == t
            right_mpi = curvature_mtti[:, t, t_p]
            right_mpi *= factors_mpi
            total_mpp[:, own] = (factors_mpi[:, own] * weights_m1i) @ right_mpi.swapaxes(1, 2)
        return total_mpp

    def conditional_means(self, theta_pm: Floats) -> tuple[Floats, Floats]:
        """log L_n (n, m), and the posterior mean of beta (n, m, k)."""
        logs_nm, (_, posterior_nmr, beta_nmkr, _, _) = self.log_likelihood(theta_pm)
        return logs_nm, (beta_nmkr @ posterior_nmr[..., None])[..., 0]

    def conditional_ratios(self, theta_pm: Floats, price: int) -> tuple[Floats]:
        """The posterior mean of beta over the price's (n, m, k)."""
        _, (_, posterior_nmr, beta_nmkr, _, _) = self.log_likelihood(theta_pm)
        ratios_nmkr = beta_nmkr / beta_nmkr[:, :, [price]]
        return ((ratios_nmkr @ posterior_nmr[..., None])[..., 0],)

    def matched(self, theta_pm: Floats) -> NodeTransform:
        """Moved towards the posterior's own mean and covariance, as far as the nodes show them."""
        working = self.log_likelihood(theta_pm)[1]
        # In double precision, or a narrow posterior's covariance might have no Cholesky factor.
        posterior_nmr, z_nmdr = working.posterior_nmr.astype(float), working.z_nmdr.astype(float)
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

    def look(z_nmd: Floats) -> list[Floats]:
        beta_nmk1 = distribution.coefficients(theta_pm.T, z_nmd[..., None])
        logs_nm1, working = block.log_likelihood(beta_nmk1)
        scores_nmk1, information_nm1kk = block.derivatives(working)
        slopes_nmkd = distribution.slopes_in_z(theta_pm.T, beta_nmk1, z_nmd[..., None])
        slopes_nmdk = slopes_nmkd.swapaxes(2, 3)
        precision_nmdd = _with_prior(slopes_nmdk @ information_nm1kk[:, :, 0] @ slopes_nmkd)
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
    return NodeTransform(state[0], _root_of_inverse(state[3]))


def _with_prior(added_nmdd: Floats) -> Floats:
    """The precision of z. The ridge outweighs rounding where a start has huge weights."""
    diagonal_nmd = np.einsum("nmdd->nmd", added_nmdd)
    diagonal_nmd += 1 + 1e-5 * np.abs(diagonal_nmd).max(axis=2, keepdims=True)
    return added_nmdd


def _root_of_inverse(precision_nmdd: Floats) -> Floats:
    """A lower triangle. Substitution, for everyone at once, is four times as fast as `inv`."""
    factor_nmdd = np.linalg.cholesky(precision_nmdd[..., ::-1, ::-1])
    inverse_nmdd = np.zeros_like(factor_nmdd)
    for d in range(factor_nmdd.shape[2]):
        inverse_nmdd[..., d, :d] = -(factor_nmdd[..., d, None, :d] @ inverse_nmdd[..., :d, :d])[
            ..., 0, :
        ]
        inverse_nmdd[..., d, d] = 1
        inverse_nmdd[..., d, : d + 1] /= factor_nmdd[..., d, d, None]
    return np.ascontiguousarray(inverse_nmdd.mT[..., ::-1, ::-1])
