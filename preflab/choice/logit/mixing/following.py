"""Draws that follow the parameters, with derivatives that are nearly free of their noise.

Draws that stay put in z can be fitted: a singular covariance has many factors A, and a search
gains by turning among them. Here each person's likelihood has a normal stand-in in eta,
exp(h'eta - eta'H eta / 2), which places the draws anew at every value of the parameters.

With s and I a person's score and information in eta, and E over their posterior of z, the slope
and information in the location are m = E[s] and M = E[I] - Cov(s). The slope in A is (mm' - M) A,
by Stein's lemma. The posterior's own score g = A's - z has mean zero, so it is a control variate
(Assaraf and Caffarel 1999, Phys. Rev. Lett. 83, 4682-4685). With P = 1 + A' E[I] A and any K,

    m = E[s - K g],    M = E[I] - Cov(s - K g) - (E[I] A K' + K A' E[I] - K P K')

and K = H A (1 + A'H A)^-1 leaves no noise at all where the stand-in is exact.

Axes: n respondents, m classes, k and l coefficients, d dimensions, r nodes, p a class's parameters,
c the free cells of A.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from preflab.choice.logit.individual_likelihood import PersonalBlock
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.likelihood import AdaptiveQuadrature, AtNodes, NodeTransform
from preflab.choice.logit.mixing.quadrature import Rule
from preflab.core.record import Floats, Ints


class StandIns(NamedTuple):
    precision_nmkk: Floats  # H
    pull_nmk: Floats  # h

    @staticmethod
    def around(eta_nmk: Floats, slope_nmk: Floats, information_nmkk: Floats) -> "StandIns":
        return StandIns(information_nmkk, slope_nmk + np.matvec(information_nmkk, eta_nmk))

    @staticmethod
    def at(
        block: PersonalBlock, distribution: MixingDistribution, theta_pm: Floats, z_nmd: Floats
    ) -> "StandIns":
        """By Taylor's expansion at one point for each person."""
        beta_nmk1 = distribution.coefficients(theta_pm.T, z_nmd[..., None])
        scores_nmk1, information_nm1kk = block.derivatives(block.log_likelihood(beta_nmk1)[1])
        slopes_nmk1 = distribution.slopes(theta_pm.T, beta_nmk1, z_nmd[..., None])
        eta_nmk = theta_pm.T[:, : distribution.size] + np.matvec(
            distribution.loadings(theta_pm.T), z_nmd
        )
        information_nmkk = information_nm1kk[:, :, 0] * slopes_nmk1 * slopes_nmk1.mT
        return StandIns.around(eta_nmk, (scores_nmk1 * slopes_nmk1)[..., 0], information_nmkk)


class _Working(NamedTuple):
    at_nodes: AtNodes
    gain_nmkd: Floats  # K


class _Moments(NamedTuple):
    slope_nmk: Floats  # m
    information_nmkk: Floats  # M
    known_nmkk: Floats  # E[I], the information if z were known


@dataclass(frozen=True)
class FollowingQuadrature:
    """`derivatives` gives only the stand-ins' information, and writes better ones to `renewed`."""

    block: PersonalBlock
    distribution: MixingDistribution
    rule: Rule
    stand_ins: StandIns  # of the whole sample, as is `renewed`
    renewed: StandIns

    @property
    def people(self) -> Ints:
        return self.block.people

    def _placed(self, theta_pm: Floats) -> tuple[AdaptiveQuadrature, Floats]:
        distribution = self.distribution
        precision_nmkk, pull_nmk = (values[self.people] for values in self.stand_ins)
        loadings_mkd = distribution.loadings(theta_pm.T)
        loaded_nmkd = precision_nmkk @ loadings_mkd
        transform = NodeTransform.of_precision(
            np.vecmat(pull_nmk, loadings_mkd)
            - np.vecmat(theta_pm.T[:, : distribution.size], loaded_nmkd),
            loadings_mkd.mT @ loaded_nmkd,
        )
        gain_nmkd = loaded_nmkd @ transform.root_nmdd @ transform.root_nmdd.mT
        return AdaptiveQuadrature(self.block, distribution, self.rule, transform), gain_nmkd

    def at(self, theta_pm: Floats) -> AdaptiveQuadrature:
        return self._placed(theta_pm)[0]

    def log_likelihood(self, beta_km: Floats) -> tuple[Floats, _Working]:
        nodes, gain_nmkd = self._placed(beta_km)
        logs_nm, at_nodes = nodes.log_likelihood(beta_km)
        return logs_nm, _Working(at_nodes, gain_nmkd.astype(at_nodes.z_nmdr.dtype))

    def _moments(self, working: _Working) -> _Moments:
        (of_block, posterior_nmr, beta_nmkr, z_nmdr, theta_mp), gain_nmkd = working
        loadings_mkd, logged = self.distribution.loadings(theta_mp), self.distribution.logged
        scores_nmkr = self.block.scores(of_block)
        scores_nmkr[:, :, logged] *= beta_nmkr[:, :, logged]
        known_nmkk = self.block.mean_information(of_block[0], posterior_nmr, beta_nmkr, logged)
        scores_nmkr -= gain_nmkd @ (loadings_mkd.mT @ scores_nmkr - z_nmdr)
        slope_nmk = (scores_nmkr @ posterior_nmr[..., None])[..., 0]
        scores_nmkr -= slope_nmk[..., None]
        # A log-normal coefficient also bends in eta, by its own slope.
        bent_nmkk = known_nmkk.copy()
        bent_nmkk[..., logged, logged] -= slope_nmk[..., logged]
        loaded_nmkd = bent_nmkk @ loadings_mkd
        loaded_nmkd -= (gain_nmkd + gain_nmkd @ (loadings_mkd.mT @ loaded_nmkd)) / 2
        half_nmkk = loaded_nmkd @ np.ascontiguousarray(gain_nmkd.mT)
        bent_nmkk -= half_nmkk + half_nmkk.mT
        bent_nmkk -= (scores_nmkr * posterior_nmr[:, :, None]) @ scores_nmkr.mT
        return _Moments(slope_nmk, bent_nmkk, known_nmkk)

    def gradient(self, working: _Working, weights_nm: Floats) -> Floats:
        moments, distribution = self._moments(working), self.distribution
        by_cell_mkd = _in_covariance(moments, weights_nm) @ distribution.loadings(
            working.at_nodes.theta_mp
        )
        by_location_km = np.einsum("nmk,nm->km", moments.slope_nmk, weights_nm)
        return np.vstack(
            [by_location_km, by_cell_mkd[:, distribution.rows, distribution.columns].T]
        )

    def derivatives(self, working: _Working, weights_nm: Floats) -> tuple[Floats, Floats]:
        moments, theta_mp = self._moments(working), working.at_nodes.theta_mp
        size, rows, columns = (
            self.distribution.size,
            self.distribution.rows,
            self.distribution.columns,
        )
        slope_nmk, information_nmkk, known_nmkk = moments
        loadings_mkd = self.distribution.loadings(theta_mp)
        z_nmd, loaded_nmkd = slope_nmk[:, :, None] @ loadings_mkd, information_nmkk @ loadings_mkd
        eta_nmk = theta_mp[:, :size] + (z_nmd @ loadings_mkd.mT)[:, :, 0]
        for whole, own in zip(
            self.renewed, StandIns.around(eta_nmk, slope_nmk, known_nmkk), strict=True
        ):
            whole[self.people] = own
        z_nmc, slope_nmc = z_nmd[:, :, 0, columns], slope_nmk[..., rows]
        scores_nmc = slope_nmc * z_nmc - loaded_nmkd[..., rows, columns]

        # How each parameter would move the posterior mean of eta, were m to stay as it is.
        moves_nmkp = np.zeros((*slope_nmk.shape, theta_mp.shape[1]), slope_nmk.dtype)
        moves_nmkp[..., :size] = np.eye(size)
        moves_nmkp[..., size:] = loadings_mkd[..., columns] * slope_nmc[:, :, None]
        moves_nmkp[..., rows, size + np.arange(len(rows))] += z_nmc
        weights_nm11 = weights_nm[..., None, None].astype(slope_nmk.dtype)
        weighted_nmkk = weights_nm11 * information_nmkk
        information_mpp = (_stacked(moves_nmkp).mT @ _stacked(weighted_nmkk @ moves_nmkp)).astype(
            float
        )
        # The log determinant's part, and that of the covariance's own curve in A.
        k_c1, d_c1 = rows[:, None], columns[:, None]
        for left, right in (
            (
                _cells(weighted_nmkk, k_c1, rows),
                _cells(loadings_mkd.mT @ loaded_nmkd, d_c1, columns),
            ),
            (_cells(weights_nm11 * loaded_nmkd, k_c1, columns), _cells(loaded_nmkd, rows, d_c1)),
        ):
            information_mpp[:, size:, size:] -= np.einsum("mcen,mcen->mce", left, right)
        curve_mcc = _in_covariance(moments, weights_nm)[:, k_c1, rows] * (d_c1 == columns)
        information_mpp[:, size:, size:] -= curve_mcc
        return np.concatenate([slope_nmk, scores_nmc], axis=2).astype(float), information_mpp


def _in_covariance(moments: _Moments, weights_nm: Floats) -> Floats:
    """The weighted sum of mm' - M (m, k, k), which is twice the slope in the covariance."""
    slope_mkn, weights_m1n = moments.slope_nmk.transpose(1, 2, 0), weights_nm.T[:, None]
    summed_mkk = np.einsum("nmkl,nm->mkl", moments.information_nmkk, weights_nm)
    return (slope_mkn * weights_m1n) @ slope_mkn.mT - summed_mkk


def _stacked(values_nmkp: Floats) -> Floats:
    """(m, n * k, p)."""
    return values_nmkp.swapaxes(0, 1).reshape(values_nmkp.shape[1], -1, values_nmkp.shape[3])


def _cells(values_nmkl: Floats, rows: Ints, columns: Ints) -> Floats:
    """With people on the last axis, where they can be copied in runs."""
    return np.ascontiguousarray(np.moveaxis(values_nmkl, 0, -1))[:, rows, columns]
