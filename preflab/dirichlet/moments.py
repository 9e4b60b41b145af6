"""The Dirichlet fitted by its moments, which needs no logarithm and so takes weights of zero.

    alpha_nk = exp(z_n' theta_k)       mu_nk = alpha_nk / A_n       A_n = sum_k alpha_nk
    sum_n z_n (w_nk - mu_nk) = 0
    sum_n z_n (|w_n - mu_n|^2 - (1 - |mu_n|^2) / (A_n + 1)) = 0

The first equations are the fractional multinomial logit's (Mullahy 2015, J. Econom. Methods 4,
71-100). They hold whatever the weights' distribution, and make the mean of mu the sample's mean.
The second match the total variance.
Axes: n people, c columns of z, k attributes, p = k * c parameters.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from preflab.core.record import Floats
from preflab.dirichlet.likelihood import MOST_CONCENTRATION
from preflab.numerics.inference import Estimates
from preflab.numerics.optimise import newton

# If everyone gives all to one attribute, the variance is at its limit and the concentration 0.
_MOST_VARIANCE = 0.99
_LEAST_MEAN = 1e-7  # below this, some group gives an attribute nothing


@dataclass(frozen=True)
class _FractionalLogit:
    """The quasi-likelihood sum_nk y_nk log softmax(offset_n + z_n' b)_k, with b_1 = 0."""

    y_nk: Floats
    z_nc: Floats
    offset_nk: Floats | float = 0.0

    def predictor(self, b_p: Floats) -> Floats:
        free_nk = self.z_nc @ b_p.reshape(-1, self.z_nc.shape[1]).T
        return np.column_stack([np.zeros(len(free_nk)), free_nk]) + self.offset_nk

    def _at(self, b_p: Floats) -> tuple[float, Floats, Floats]:
        logs_nk = special.log_softmax(self.predictor(b_p), axis=1)
        expected_nk = self.y_nk.sum(axis=1, keepdims=True) * np.exp(logs_nk)
        gradient_p = ((self.y_nk - expected_nk)[:, 1:].T @ self.z_nc).ravel()
        return float((self.y_nk * logs_nk).sum()), gradient_p, np.exp(logs_nk)

    def evaluate(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        values, gradients, _ = zip(*map(self._at, theta_sp), strict=True)
        return np.array(values), np.array(gradients)

    def curvature(self, theta_p: Floats) -> tuple[float, Floats, Floats]:
        value, gradient_p, mu_nk = self._at(theta_p)
        z_nc = self.z_nc * np.sqrt(self.y_nk.sum(axis=1, keepdims=True))
        return value, gradient_p, _logit_information(mu_nk[:, 1:], z_nc)


def _by_column(values_nk: Floats, z_nc: Floats) -> Floats:
    """(n, k * c)."""
    return (values_nk[:, :, None] * z_nc[:, None]).reshape(len(z_nc), -1)


def _logit_information(mu_nk: Floats, z_nc: Floats) -> Floats:
    moves_np, (size, columns) = _by_column(mu_nk, z_nc), (mu_nk.shape[1], z_nc.shape[1])
    own_pp = np.tile(moves_np.T @ z_nc, size) * np.kron(np.eye(size), np.ones((columns, columns)))
    return own_pp - moves_np.T @ moves_np


def fit_moments(weights_nk: Floats, z_nc: Floats) -> tuple[Estimates, bool]:
    """Theta with its sandwich covariance, and whether it is finite."""
    size, columns = weights_nk.shape[1], z_nc.shape[1]
    means = _FractionalLogit(weights_nk, z_nc)
    ratios = newton(means, np.zeros((size - 1) * columns))
    logits_nk = means.predictor(ratios.theta_p)
    mu_nk = special.softmax(logits_nk, axis=1)

    # 1 / (A + 1) is the logistic function of -log A, so the variance is a fractional logit too.
    squares_n, limit_n = ((weights_nk - mu_nk) ** 2).sum(axis=1), 1 - (mu_nk**2).sum(axis=1)
    squares_n *= min(1.0, _MOST_VARIANCE * limit_n.sum() / max(squares_n.sum(), 1e-300))
    offset_n2 = np.outer(special.logsumexp(logits_nk, axis=1), [0, 1])
    variance = _FractionalLogit(np.column_stack([squares_n, limit_n - squares_n]), z_nc, offset_n2)
    common = newton(variance, np.zeros(columns))
    theta_p = np.append(np.zeros(columns), ratios.theta_p) + np.tile(common.theta_p, size)
    log_total_n = variance.predictor(common.theta_p)[:, 1]
    finite = (
        ratios.converged
        and common.converged
        and mu_nk.min() > _LEAST_MEAN
        and np.abs(log_total_n).max() < np.log(MOST_CONCENTRATION)
    )
    covariance_pp = _sandwich(weights_nk, z_nc, mu_nk, special.expit(-log_total_n))
    return Estimates.of(theta_p, covariance_pp * (1.0 if finite else np.nan)), bool(finite)


def _sandwich(weights_nk: Floats, z_nc: Floats, mu_nk: Floats, share_n: Floats) -> Floats:
    """`share_n` is 1 / (A + 1). Residuals are raised by their leverage, as in HC3."""
    gap_nk, norm_n1 = weights_nk - mu_nk, (mu_nk**2).sum(axis=1, keepdims=True)
    share_n1 = share_n[:, None]
    excess_n1 = (gap_nk**2).sum(axis=1, keepdims=True) - (1 - norm_n1) * share_n1
    # Minus the derivative of the excess in log alpha, (n, k).
    slopes_nk = mu_nk * (
        2 * (gap_nk - (gap_nk * mu_nk).sum(axis=1, keepdims=True))
        - 2 * share_n1 * (mu_nk - norm_n1)
        - (1 - norm_n1) * share_n1 * (1 - share_n1)
    )
    bread_pp = np.vstack(
        [z_nc.T @ _by_column(slopes_nk, z_nc), _logit_information(mu_nk, z_nc)[z_nc.shape[1] :]]
    )
    leverage_n1 = (np.linalg.qr(z_nc)[0] ** 2).sum(axis=1, keepdims=True)
    residuals_nk = np.hstack([excess_n1, gap_nk[:, 1:]]) / np.maximum(1 - leverage_n1, 0.1)
    influence_np = _by_column(residuals_nk, z_nc) @ np.linalg.pinv(bread_pp).T
    return influence_np.T @ influence_np
