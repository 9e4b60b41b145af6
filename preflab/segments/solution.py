"""A fitted mixture as plain data, with its classes in order of size."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import special

from preflab.core.record import Floats, Record
from preflab.numerics.inference import Estimates
from preflab.numerics.multistart import Search
from preflab.numerics.optimise import Peak
from preflab.segments.membership import priors
from preflab.segments.mixture import Examined, Mixture


class Solution(Record):
    """Axes: n people, q classes, k coefficients per class, c membership columns."""

    log_likelihood: float
    parameters: int
    coefficients: Estimates  # (q * k), in the user's units
    plain_coefficients: Estimates  # the same with the inverse information, to spot weak ones
    membership: Estimates  # (q * c), zero for the first class
    shares: Estimates  # (q), the mean prior probabilities
    posterior_nq: Floats
    joint: Estimates | None = None  # the coefficients and then the log shares, with covariances
    entropy: float | None
    classification_error: float | None
    search: Search
    at_peak: bool
    runaway: bool  # some estimate has no finite best value
    singular: bool  # the likelihood is flat in some direction, whatever the cause

    @property
    def classes(self) -> int:
        return self.posterior_nq.shape[1]

    @property
    def name(self) -> str:
        return "1 class" if self.classes == 1 else f"{self.classes} classes"

    @property
    def converged(self) -> bool:
        return self.at_peak and not self.singular

    @property
    def status(self) -> str:
        if not self.at_peak:
            return "Not converged"
        if self.singular:
            return "Infinite estimates" if self.runaway else "Not identified"
        return "Converged"


def solution_at(
    mixture: Mixture,
    peak: Peak,
    search: Search,
    to_natural_kk: Floats,
    score_products: Callable[[Floats, Examined], Floats | None],
) -> Solution:
    """`score_products` gives the filling of the sandwich at a point, or None for plain errors."""
    weights_n, z_nc = mixture.weights_n / mixture.weights_n.sum(), mixture.membership.scaled_nc
    classes, columns = mixture.classes, z_nc.shape[1]
    beta_kq1, gamma_cq1 = mixture.unpack(peak.theta_p[None])
    prior_nq = np.broadcast_to(priors(z_nc, gamma_cq1)[0][:, :, 0], (len(z_nc), classes))
    order_q = np.argsort(-(weights_n @ prior_nq), kind="stable")
    prior_nq, gamma_cq1 = prior_nq[:, order_q], gamma_cq1[:, order_q]
    theta_p = mixture.pack(beta_kq1[:, order_q], gamma_cq1 - gamma_cq1[:, :1])[0]
    found = mixture.examine(theta_p)
    peak = replace(peak, theta_p=theta_p, information_pp=found.information_pp)
    scaled = Estimates.at(peak, score_products(theta_p, found))

    split = classes * mixture.coefficients
    beta, gamma = slice(split), slice(split, None)
    to_natural_bb = np.kron(np.eye(classes), to_natural_kk)
    free_qq = np.eye(classes)[:, 1:]
    # d share_q / d gamma_rc = mean_n pi_nq (1[q = r] - pi_nr) z_nc
    weighted_nq = weights_n[:, None] * prior_nq
    slopes_qrc = np.eye(classes)[:, :, None] * (weighted_nq.T @ z_nc)[:, None] - (
        weighted_nq.T @ (prior_nq[:, :, None] * z_nc[:, None]).reshape(len(z_nc), -1)
    ).reshape(classes, classes, columns)
    shares_q = weighted_nq.sum(axis=0)
    slopes_qg = slopes_qrc[:, 1:].reshape(classes, -1)
    jacobian = np.zeros((len(to_natural_bb) + classes, len(theta_p)))
    jacobian[:-classes, beta], jacobian[-classes:, gamma] = (
        to_natural_bb,
        slopes_qg / shares_q[:, None],
    )
    joint = scaled.derive(np.append(to_natural_bb @ theta_p[beta], np.log(shares_q)), jacobian)
    entropy, error = classification_quality(found.posterior_nq, weights_n)
    return Solution(
        log_likelihood=found.log_likelihood,
        parameters=len(theta_p),
        coefficients=scaled.pick(beta).linear(to_natural_bb),
        plain_coefficients=Estimates.at(peak).pick(beta).linear(to_natural_bb),
        membership=scaled.pick(gamma).linear(np.kron(free_qq, mixture.membership.to_natural_cc)),
        shares=scaled.pick(gamma).derive(shares_q, slopes_qg),
        joint=joint,
        posterior_nq=found.posterior_nq,
        entropy=entropy,
        classification_error=error,
        search=search,
        at_peak=peak.converged,
        runaway=has_run_away(mixture.evaluate, peak, scaled.flat_pf),
        singular=bool(scaled.flat_pf.size),
    )


def classification_quality(
    posterior_nq: Floats, weights_n: Floats
) -> tuple[float | None, float | None]:
    """Relative entropy and the expected share misclassified. The weights sum to 1."""
    classes = posterior_nq.shape[1]
    if classes == 1:
        return None, None
    entropy = 1 - weights_n @ special.entr(posterior_nq).sum(axis=1) / np.log(classes)
    return float(entropy), float(1 - weights_n @ posterior_nq.max(axis=1))


def has_run_away(
    evaluate: Callable[[Floats], tuple[Floats, Floats]], peak: Peak, flat_pf: Floats
) -> bool:
    """Flat far out but not nearer zero, unlike a ridge, which is flat all along."""
    if not flat_pf.size:
        return False
    drawn_back_p = peak.theta_p - flat_pf @ (peak.theta_p @ flat_pf)
    return bool(evaluate(drawn_back_p[None])[0][0] < peak.log_likelihood - 0.01)
