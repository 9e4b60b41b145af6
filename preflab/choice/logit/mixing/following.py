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

Here eta stands for all the normal terms of `normal_terms`, on the axes t and u. Other axes:
n respondents, m classes, d dimensions, r nodes, p a class's parameters, c the free cells of A.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from preflab.choice.logit.individual_likelihood import PersonalBlock
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.funnel import Funnel
from preflab.choice.logit.mixing.likelihood import AdaptiveQuadrature, AtNodes, NodeTransform
from preflab.choice.logit.mixing.normal_terms import NormalTerms
from preflab.choice.logit.mixing.quadrature import Rule
from preflab.core.record import Floats, Ints


class StandIns(NamedTuple):
    precision_nmtt: Floats  # H
    pull_nmt: Floats  # h

    @staticmethod
    def around(
        terms: NormalTerms, z_nmd: Floats, slope_nmt: Floats, information_nmtt: Floats
    ) -> "StandIns":
        if len(logged := terms.distribution.logged):
            # Towards zero, a likelihood levels off in a logarithm, and the draws must reach there.
            root_t = np.full(slope_nmt.shape[2], 0.85)
            root_t[logged] = root_t[terms.distribution.size :] = 0.7
            information_nmtt = information_nmtt * np.outer(root_t, root_t)
        eta_nmt = terms.locations_mt + np.matvec(terms.loadings_mtd, z_nmd)
        return StandIns(information_nmtt, slope_nmt + np.matvec(information_nmtt, eta_nmt))

    @staticmethod
    def at(block: PersonalBlock, terms: NormalTerms, z_nmd: Floats) -> "StandIns":
        """By Taylor's expansion at one point for each person."""
        z_nmd1 = z_nmd[..., None]
        beta_nmk1 = terms.distribution.coefficients(terms.theta_mp, z_nmd1)
        logs_nm1, working = block.log_likelihood(beta_nmk1)
        scores_nmt1, information_nmtt = terms.derivatives(
            block, working, np.ones_like(logs_nm1), beta_nmk1, z_nmd1
        )
        return StandIns.around(terms, z_nmd, scores_nmt1[..., 0], information_nmtt)


class _Working(NamedTuple):
    at_nodes: AtNodes
    gain_nmtd: Floats  # K


class _Moments(NamedTuple):
    terms: NormalTerms
    slope_nmt: Floats  # m
    information_nmtt: Floats  # M
    known_nmtt: Floats  # the part of E[I] that cannot be negative

    def in_covariance(self, weights_nm: Floats) -> Floats:
        """The weighted sum of mm' - M (m, t, t), which is twice the slope in the covariance."""
        slope_mtn, weights_m1n = self.slope_nmt.transpose(1, 2, 0), weights_nm.T[:, None]
        summed_mtt = np.einsum("nmtu,nm->mtu", self.information_nmtt, weights_nm)
        return (slope_mtn * weights_m1n) @ slope_mtn.mT - summed_mtt


@dataclass(frozen=True)
class FollowingQuadrature:
    """`derivatives` gives only a normal likelihood's information, and renews the stand-ins."""

    block: PersonalBlock
    distribution: MixingDistribution
    rule: Rule
    stand_ins: StandIns  # of the whole sample
    renewed: StandIns  # where the better ones are written

    @property
    def people(self) -> Ints:
        return self.block.people

    def _placed(self, theta_pm: Floats) -> tuple[AdaptiveQuadrature, Floats]:
        distribution, terms = self.distribution, NormalTerms.of(self.distribution, theta_pm.T)
        precision_nmtt, pull_nmt = (values[self.people] for values in self.stand_ins)
        loaded_nmtd = precision_nmtt @ terms.loadings_mtd
        transform = NodeTransform.of_precision(
            np.vecmat(pull_nmt, terms.loadings_mtd) - np.vecmat(terms.locations_mt, loaded_nmtd),
            terms.loadings_mtd.mT @ loaded_nmtd,
        )
        funnel = Funnel.of(distribution, theta_pm, transform.root_nmdd)
        gain_nmtd = loaded_nmtd @ transform.root_nmdd @ transform.root_nmdd.mT
        return AdaptiveQuadrature(self.block, distribution, self.rule, transform, funnel), gain_nmtd

    def at(self, theta_pm: Floats) -> AdaptiveQuadrature:
        return self._placed(theta_pm)[0]

    def log_likelihood(self, beta_km: Floats) -> tuple[Floats, _Working]:
        nodes, gain_nmtd = self._placed(beta_km)
        logs_nm, at_nodes = nodes.log_likelihood(beta_km)
        return logs_nm, _Working(at_nodes, gain_nmtd.astype(at_nodes.z_nmdr.dtype))

    def _moments(self, working: _Working) -> _Moments:
        (of_block, posterior_nmr, beta_nmkr, z_nmdr, theta_mp), gain_nmtd = working
        terms = NormalTerms.of(self.distribution, theta_mp)
        loadings_mtd = terms.loadings_mtd
        scores_nmtr, known_nmtt = terms.derivatives(
            self.block, of_block, posterior_nmr, beta_nmkr, z_nmdr
        )
        scores_nmtr -= gain_nmtd @ (loadings_mtd.mT @ scores_nmtr - z_nmdr)
        slope_nmt1 = scores_nmtr @ posterior_nmr[..., None]
        scores_nmtr -= slope_nmt1
        information_nmtt = terms.bent(known_nmtt, slope_nmt1[..., 0])
        loaded_nmtd = information_nmtt @ loadings_mtd
        loaded_nmtd -= (gain_nmtd + gain_nmtd @ (loadings_mtd.mT @ loaded_nmtd)) / 2
        half_nmtt = loaded_nmtd @ np.ascontiguousarray(gain_nmtd.mT)
        information_nmtt -= half_nmtt + half_nmtt.mT
        information_nmtt -= (scores_nmtr * posterior_nmr[:, :, None]) @ scores_nmtr.mT
        return _Moments(terms, slope_nmt1[..., 0], information_nmtt, known_nmtt)

    def gradient(self, working: _Working, weights_nm: Floats) -> Floats:
        moments, size = self._moments(working), self.distribution.size
        by_location_tm = np.einsum("nmt,nm->tm", moments.slope_nmt, weights_nm)
        by_cell_mtd = moments.in_covariance(weights_nm) @ moments.terms.loadings_mtd
        by_cell_mc = by_cell_mtd[:, moments.terms.rows, self.distribution.columns]
        return np.vstack([by_location_tm[:size], by_cell_mc.T])

    def derivatives(self, working: _Working, weights_nm: Floats) -> tuple[Floats, Floats]:
        terms, slope_nmt, information_nmtt, known_nmtt = moments = self._moments(working)
        z_nmd = np.vecmat(slope_nmt, terms.loadings_mtd)  # the posterior mean
        better = StandIns.around(terms, z_nmd, slope_nmt, known_nmtt)
        # Under a logarithm, a few far draws decide much, and a full step would swing to and fro.
        kept = 0.6 if len(self.distribution.logged) else 0
        for whole, old, new in zip(self.renewed, self.stand_ins, better, strict=True):
            whole[self.people] = kept * old[self.people] + (1 - kept) * new
        size, rows, columns = self.distribution.size, terms.rows, self.distribution.columns
        loaded_nmtd = information_nmtt @ terms.loadings_mtd
        by_cell_nmc = slope_nmt[..., rows] * z_nmd[..., columns] - loaded_nmtd[..., rows, columns]
        scores_nmp = np.concatenate([slope_nmt[..., :size], by_cell_nmc], axis=2)
        information_mpp = _as_if_normal(moments, z_nmd, loaded_nmtd, weights_nm)
        curve_mcc = moments.in_covariance(weights_nm)[:, rows[:, None], rows]
        information_mpp[:, size:, size:] -= curve_mcc * (columns[:, None] == columns)
        return scores_nmp.astype(float), information_mpp


def _as_if_normal(
    moments: _Moments, z_nmd: Floats, loaded_nmtd: Floats, weights_nm: Floats
) -> Floats:
    """The information (m, p, p), were the log-likelihood quadratic in the location.

    With S the covariance AA' and v = dmu + dS m, it is v'Mv - tr(M dS M dS) / 2, apart from
    the curve of S in A.
    """
    terms, slope_nmt, information_nmtt, _ = moments
    size, rows, columns = terms.distribution.size, terms.rows, terms.distribution.columns
    v_nmtp = np.zeros((*slope_nmt.shape, terms.theta_mp.shape[1]), slope_nmt.dtype)
    v_nmtp[:, :, :size, :size] = np.eye(size)
    v_nmtp[..., size:] = terms.loadings_mtd[..., columns] * slope_nmt[:, :, None, rows]
    v_nmtp[..., rows, size + np.arange(len(rows))] += z_nmd[..., columns]
    weights_nm11 = weights_nm[..., None, None].astype(slope_nmt.dtype)
    weighted_nmtt = weights_nm11 * information_nmtt
    total_mpp = (_stacked(v_nmtp).mT @ _stacked(weighted_nmtt @ v_nmtp)).astype(float)
    t_c1, d_c1, inner_nmdd = rows[:, None], columns[:, None], terms.loadings_mtd.mT @ loaded_nmtd
    for left, right in (
        (_cells(weighted_nmtt, t_c1, rows), _cells(inner_nmdd, d_c1, columns)),
        (_cells(weights_nm11 * loaded_nmtd, t_c1, columns), _cells(loaded_nmtd, rows, d_c1)),
    ):
        total_mpp[:, size:, size:] -= np.einsum("mcen,mcen->mce", left, right)
    return total_mpp


def _stacked(values_nmtp: Floats) -> Floats:
    """(m, n * t, p)."""
    return values_nmtp.swapaxes(0, 1).reshape(values_nmtp.shape[1], -1, values_nmtp.shape[3])


def _cells(values_nmtu: Floats, rows: Ints, columns: Ints) -> Floats:
    """With people on the last axis, where they can be copied in runs."""
    return np.ascontiguousarray(np.moveaxis(values_nmtu, 0, -1))[:, rows, columns]
