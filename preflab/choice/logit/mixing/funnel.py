"""Nodes for a random scale, under which a person's posterior is a funnel.

The lower someone's scale, the less their choices say about their other terms. Nodes of one width
then miss the wide end, and many thousands are needed. Given the log scale t, measured from the
nodes' centre, the choices' part of the precision is taken to grow by rho = exp(t): less than the
scale's square, because choices also grow certain. An axis whose variance is v at the centre,
against the prior's 1, then has the variance

    v / (v + (1 - v) rho)

Any such map is valid once the weights hold its Jacobian: a poor one only costs draws.
Axes: n respondents, m classes, d dimensions, a principal axes, r nodes.
"""

from dataclasses import dataclass

import numpy as np

from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.core.record import Floats

_LEAST_SPREAD = 1e-3  # the standard deviation of a log scale that is worth allowing for


@dataclass(frozen=True)
class Funnel:
    log_scale_d: Floats  # its slope in z
    along_nmd1: Floats  # how z moves with the log scale, on average
    axes_nmda: Floats  # of z given the log scale
    variances_nma1: Floats

    @staticmethod
    def of(
        distribution: MixingDistribution, theta_pm: Floats, root_nmdd: Floats
    ) -> "Funnel | None":
        """Of a model with one class, if its scale varies and something else does too."""
        if distribution.scale_from is None or distribution.dimensions < 2:
            return None
        log_scale_d = distribution.loadings(theta_pm[:, 0])[distribution.scale_from]
        if np.abs(log_scale_d).max() < _LEAST_SPREAD:
            return None
        covariance_nmdd = root_nmdd @ root_nmdd.mT
        cross_nmd1 = covariance_nmdd @ log_scale_d[:, None]
        along_nmd1 = cross_nmd1 / (log_scale_d @ cross_nmd1)[..., None]
        variances_nma, axes_nmda = np.linalg.eigh(covariance_nmdd - along_nmd1 @ cross_nmd1.mT)
        # The first axis is the log scale's own, and has no variance left.
        variances_nma1 = np.clip(variances_nma[..., 1:, None], 1e-6, 1)
        return Funnel(log_scale_d, along_nmd1, axes_nmda[..., 1:], variances_nma1)

    def widen(self, offsets_nmdr: Floats) -> Floats:
        """Move nodes, given as offsets from their centre, in place. Gives the log Jacobian."""
        log_scale_d, along_nmd1, axes_nmda, variances_nma1 = (
            part.astype(offsets_nmdr.dtype)
            for part in (self.log_scale_d, self.along_nmd1, self.axes_nmda, self.variances_nma1)
        )
        log_scale_nm1r = log_scale_d[None] @ offsets_nmdr
        across_nmar = axes_nmda.mT @ (offsets_nmdr - along_nmd1 * log_scale_nm1r)
        growth_nm1r = np.exp(np.minimum(log_scale_nm1r, 30))
        stretch_nmar = 1 / np.sqrt(variances_nma1 + (1 - variances_nma1) * growth_nm1r)
        offsets_nmdr += axes_nmda @ (across_nmar * (stretch_nmar - 1))
        return np.log(stretch_nmar).sum(axis=2)
