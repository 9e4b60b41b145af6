"""Metropolis proposals that follow the slope of the target, and the tuning of their length.

Axes: c chains, k coordinates, n points that each make a proposal of their own.
"""

from dataclasses import dataclass

import numpy as np

from preflab.choice.bayes.sampler import SINGLE, normals, squares
from preflab.core.record import Bools, Floats

_ACCEPTANCE = 0.6  # near the best for a Langevin step


@dataclass(frozen=True)
class Langevin:
    """A proposal, in coordinates (c, k, n) in which the target is roughly standard normal.

    Were it exactly so, every step would be accepted (Cotter et al. 2013, Stat. Sci. 28, 424-446).
    """

    length_n: Floats  # at most 1, which gives an independent draw
    noise_ckn: Floats
    move_ckn: Floats

    @staticmethod
    def of(slope_ckn: Floats, length_n: Floats, random: np.random.Generator) -> "Langevin":
        noise_ckn = normals(slope_ckn.shape, random)
        return Langevin(length_n, noise_ckn, drift(length_n) * slope_ckn + length_n * noise_ckn)

    def log_odds(self, slope_ckn: Floats) -> Floats:
        """(c, n): of the way back against the way there, given the slope at the proposed point."""
        back_ckn = self.move_ckn + drift(self.length_n) * slope_ckn
        return (squares(self.noise_ckn) - squares(back_ckn) / self.length_n**2) / 2


def accepted(log_odds_cn: Floats, random: np.random.Generator) -> Bools:
    return log_odds_cn > -random.standard_exponential(log_odds_cn.shape, SINGLE)


def drift(length_n: Floats) -> Floats:
    return 1 - np.sqrt(1 - length_n**2)


def tuned(length_n: Floats, rate_n: Floats) -> Floats:
    return np.clip(length_n * np.exp(rate_n - _ACCEPTANCE), 0.02, 0.98).astype(SINGLE)


def whitener(precision_ckk: Floats) -> Floats:
    """W, such that W' W is the covariance."""
    return np.linalg.inv(np.linalg.cholesky(precision_ckk))
