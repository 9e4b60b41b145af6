"""A mixture's posterior under a weak prior, for solutions whose estimates would be infinite.

The prior is a few imaginary observations that favour nothing, as in Latent GOLD's Bayes constants
(Vermunt and Magidson 2005, Technical Guide for Latent GOLD Choice 4.0).
Axes: s starts, p parameters, n people, q classes, c membership columns, f directions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy import linalg

from preflab.core.record import Floats
from preflab.mixture.likelihood import Derivatives
from preflab.mixture.membership import priors
from preflab.mixture.tied_parameters import Differentiable
from preflab.numerics.optimise import FLAT, Optimum

_FADING = 3.0  # the prior's weight is cut by exp(-3), to see what then loses its information
_INFORMATION_LEFT = 0.25  # a direction that keeps less than this share rests on the prior
_REACHES = (1.0, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12)
_REACH_PAIRS = 16


class LogPrior(Protocol):
    def evaluate(self, theta_sp: Floats) -> tuple[Floats, Floats]: ...

    def derivatives_at(self, theta_p: Floats) -> Derivatives: ...


def prior_terms(value: float, gradient_p: Floats, information_pp: Floats) -> Derivatives:
    """A prior has no respondents, and so no scores and no class probabilities."""
    nobody = np.zeros((0, 0))
    return Derivatives(value, gradient_p, information_pp, np.zeros_like(information_pp), nobody)


@dataclass(frozen=True)
class EvenOdds:
    """One imaginary respondent, shared evenly between the classes and the rows of covariates.

    log prior = mean_n mean_q log pi_nq
    """

    part: slice  # where the log odds of classes 2 onwards lie
    z_nc: Floats

    def _probabilities(self, theta_sp: Floats) -> tuple[Floats, Floats, Floats]:
        z_nc = self.z_nc if self.z_nc.shape[1] > 1 else self.z_nc[:1]
        gamma_sqc = theta_sp[:, self.part].reshape(len(theta_sp), -1, z_nc.shape[1])
        return z_nc, *priors(z_nc, np.pad(gamma_sqc, ((0, 0), (1, 0), (0, 0))).T)

    def evaluate(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        z_nc, prior_nqs, logs_nqs = self._probabilities(theta_sp)
        gaps_nqs = 1 / prior_nqs.shape[1] - prior_nqs[:, 1:]
        gradient_sp = np.zeros_like(theta_sp)
        slopes_sqc = np.einsum("nqs,nc->sqc", gaps_nqs, z_nc) / len(z_nc)
        gradient_sp[:, self.part] = slopes_sqc.reshape(len(theta_sp), -1)
        return logs_nqs.mean(axis=(0, 1)), gradient_sp

    def derivatives_at(self, theta_p: Floats) -> Derivatives:
        z_nc, prior_nq1, _ = self._probabilities(theta_p[None])
        weighted_nqc = prior_nq1[:, 1:] * z_nc[:, None]
        weighted_ng = weighted_nqc.reshape(len(z_nc), -1)
        own_gg = linalg.block_diag(*(weighted_nqc.transpose(1, 2, 0) @ z_nc))
        information_pp = np.zeros((len(theta_p), len(theta_p)))
        information_pp[self.part, self.part] = (own_gg - weighted_ng.T @ weighted_ng) / len(z_nc)
        value_1, gradient_1p = self.evaluate(theta_p[None])
        return prior_terms(float(value_1[0]), gradient_1p[0], information_pp)


@dataclass(frozen=True)
class Posterior:
    """Stands wherever a likelihood does. Its `log_likelihood` includes the log prior."""

    likelihood: Differentiable
    terms: Sequence[LogPrior]

    def evaluate(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        parts = [part.evaluate(theta_sp) for part in (self.likelihood, *self.terms)]
        value_s, gradient_sp = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        return value_s, gradient_sp

    def curvature(self, theta_p: Floats) -> tuple[float, Floats, Floats]:
        found = self.derivatives_at(theta_p)
        allowed = np.isfinite(self.likelihood.curvature(theta_p)[0])
        return found.log_likelihood if allowed else -np.inf, found.gradient_p, found.information_pp

    def derivatives_at(self, theta_p: Floats) -> Derivatives:
        found = self.likelihood.derivatives_at(theta_p)
        for term in self.terms:
            prior = term.derivatives_at(theta_p)
            found = replace(
                found,
                log_likelihood=found.log_likelihood + prior.log_likelihood,
                gradient_p=found.gradient_p + prior.gradient_p,
                information_pp=found.information_pp + prior.information_pp,
            )
        return found

    def resting_directions(self, mode: Optimum) -> Floats:
        """The directions (p, f) that only the prior holds, each one standard error long.

        As the prior fades, the mode moves by -H^-1 (the prior's gradient) per unit of its log
        weight. The data's information then vanishes along these directions, and stays along others.
        """
        information_pp = mode.information_pp
        if not np.linalg.eigvalsh(information_pp)[0] > FLAT:
            return np.zeros((len(information_pp), 0))
        pull_p = np.sum([term.evaluate(mode.theta_p[None])[1][0] for term in self.terms], axis=0)
        faded_p = mode.theta_p - _FADING * np.linalg.solve(information_pp, pull_p)
        faded_pp = self.likelihood.derivatives_at(faded_p).information_pp
        left_p, directions_pp = linalg.eigh(faded_pp, information_pp)
        return directions_pp[:, left_p < _INFORMATION_LEFT]

    def reach(self, mode: Optimum, resting_pf: Floats) -> float:
        """The share of their standard errors by which draws may move along these directions.

        The posterior there is a gentle slope on one side and a cliff on the other, so normal
        draws would land where the data rule them out. They are narrowed until the log posterior
        falls, on average, by the 1/2 per direction that it would if it were normal.
        """
        if not (directions := resting_pf.shape[1]):
            return 1.0
        z_bf = np.random.default_rng(0).standard_normal((_REACH_PAIRS, directions))
        steps_bp = np.vstack([z_bf, -z_bf]) @ resting_pf.T / np.sqrt((z_bf**2).mean())
        top = self.evaluate(mode.theta_p[None])[0][0]
        for share in _REACHES:
            values = [self.evaluate(mode.theta_p + share * step[None])[0] for step in steps_bp]
            if top - np.mean(values) <= directions / 2:
                break
        return share
