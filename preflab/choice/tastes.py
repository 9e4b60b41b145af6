"""One maximum-likelihood model's distribution of coefficients, as plain data.

Axes: q classes, s scale classes, p a class's parameters (see `spread`), k coefficients, r nodes.
"""

import numpy as np
from scipy import special

from preflab.choice.population import Points
from preflab.choice.spread import Spread, balanced_normals
from preflab.core.record import Floats, Record
from preflab.numerics.inference import Estimates


class Tastes(Record):
    spread: Spread  # in the user's units
    classes: int
    scale_classes: int = 1
    # Every class's parameters (q * p), the log scale factors (s) and the log shares (q * s).
    joint: Estimates
    conditional_nk: Floats

    @property
    def _split(self) -> int:
        return self.classes * self.spread.parameters

    def of_class(self, q: int) -> Estimates:
        size = self.spread.parameters
        return self.joint.pick(slice(q * size, q * size + size))

    @property
    def means(self) -> Estimates:
        """(q * k)."""
        spread, own = self.spread, self.joint.pick(slice(self._split))
        if not len(spread.logged):
            return own.pick(np.tile(np.arange(spread.parameters) < spread.size, self.classes))
        return own.apply(
            lambda theta: np.hstack([spread.moments(t)[0] for t in np.split(theta, self.classes)])
        )

    def points(self, count: int | None, per_class: int, seed: int) -> Points:
        theta_bp = self.joint.point_p[None]
        if count is not None:
            theta_bp = theta_bp + _normal_errors(self.joint.covariance_pp, count, seed)
        own_b, log_scale_bs, log_share_b = np.split(
            theta_bp, [self._split, self._split + self.scale_classes], axis=1
        )
        z_dr = balanced_normals(self.spread.dimensions, per_class, seed)
        beta_bqkr = self.spread.coefficients(own_b.reshape(len(own_b), self.classes, -1), z_dr)
        scale_bs = np.exp(np.minimum(log_scale_bs, 30))
        beta_bqsrk = beta_bqkr.swapaxes(2, 3)[:, :, None] * scale_bs[:, None, :, None, None]
        beta_bmk, nodes = beta_bqsrk.reshape(len(own_b), -1, self.spread.size), z_dr.shape[1]
        shares_b = np.maximum(special.softmax(log_share_b, axis=1), 1e-200)
        weights_bm = np.repeat(shares_b / nodes, nodes, axis=1)
        class_m = np.repeat(np.arange(self.classes), self.scale_classes * nodes)
        if count is None:
            return Points(beta_bmk[0], weights_bm[0], class_m)
        return Points(beta_bmk, weights_bm, class_m)


def _normal_errors(covariance_pp: Floats, count: int, seed: int) -> Floats:
    """(count, p), worked out on the correlations so that units do not matter."""
    se_p = np.sqrt(np.maximum(np.diag(covariance_pp), 0))
    unit_p = np.where(se_p > 0, se_p, 1.0)
    spread_p, axes_pp = np.linalg.eigh(covariance_pp / np.outer(unit_p, unit_p))
    root_pp = (axes_pp * np.sqrt(np.maximum(spread_p, 0))) @ axes_pp.T
    return np.random.default_rng([seed, 1]).standard_normal((count, len(se_p))) @ root_pp * se_p
