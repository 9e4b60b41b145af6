"""Points and weights for integrating over random coefficients. Axes: d dimensions, r nodes."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from preflab.choice.logit.mixing.distribution import balanced_normals
from preflab.core.record import Floats

MOST_GRID_DIMENSIONS = 2
_SETS = 32
_MOST_STORED = 4_000_000


@dataclass(frozen=True)
class Rule:
    """The sum of exp(log weight) f(e) is the integral of f, for f near the standard normal.

    Respondents take turns over the sets b, so that their errors cancel and do not add up.
    """

    e_bdr: Floats
    log_weights_br: Floats

    @property
    def count(self) -> int:
        return self.e_bdr.shape[2]

    def in_single_precision(self) -> "Rule":
        return Rule(self.e_bdr.astype(np.float32), self.log_weights_br.astype(np.float32))

    @staticmethod
    def of(dimensions: int, count: int, seed: tuple[int, ...]) -> "Rule":
        if dimensions <= MOST_GRID_DIMENSIONS:
            return _grid(dimensions, count)
        return _sobol(dimensions, count, seed)


def _grid(dimensions: int, count: int) -> Rule:
    """The trapezoid rule after a sinh map, which converges geometrically for smooth integrands.

    Unlike Gauss-Hermite, doubling its nodes halves their spacing, so it resolves the steep edge
    in the posterior of someone who never picks an option. Trefethen and Weideman (2014),
    SIAM Review 56, 385-458.
    """
    side = max(2, round(count ** (1 / dimensions)))
    t_i, step = np.linspace(-4.2, 4.2, side, retstep=True)
    t_dr = np.array(np.meshgrid(*[t_i] * dimensions)).reshape(dimensions, -1)
    log_weights_r = np.log(step * np.cosh(t_dr / 2)).sum(axis=0)
    return Rule(2 * np.sinh(t_dr / 2)[None], log_weights_r[None])


def _sobol(dimensions: int, count: int, seed: tuple[int, ...]) -> Rule:
    from scipy.stats import qmc  # slow to import, and most models never need it

    power = (count - 1).bit_length()
    sets = min(_SETS, max(1, _MOST_STORED // (dimensions << power))).bit_length() - 1
    engine = qmc.Sobol(dimensions, rng=np.random.default_rng(seed))
    u_brd = engine.random_base2(power + sets).reshape(1 << sets, -1, dimensions)[:, :count]
    u_bdr = np.ascontiguousarray(u_brd.swapaxes(1, 2)) + 2.0**-31
    # A sinh of the normal: its tails outlast any posterior's, so no weight is unbounded. Their cost
    # multiplies over the dimensions, so more dimensions get lighter ones.
    z_bdr, bend = special.ndtri(u_bdr), dimensions**-0.5
    e_bdr = np.sinh(bend * z_bdr) / bend
    logs_br = (z_bdr**2 + np.log1p((bend * e_bdr) ** 2)).sum(axis=1) / 2
    return Rule(e_bdr, logs_br + dimensions * np.log(2 * np.pi) / 2 - np.log(count))


def coarse_nodes(dimensions: int, seed: int) -> tuple[Floats, Floats]:
    """A few values of z (d, r) for everyone, with log weights: enough to tell maxima apart."""
    if dimensions <= MOST_GRID_DIMENSIONS:
        z_i = np.arange(-9, 10) * 0.4 if dimensions == 1 else np.arange(-4, 5) * 0.7
        z_dr = np.array(np.meshgrid(*[z_i] * dimensions)).reshape(dimensions, -1)
        z_dr = z_dr[:, (z_dr**2).sum(axis=0) < 1.15 * z_i[-1] ** 2]
        return z_dr, special.log_softmax(-(z_dr**2).sum(axis=0) / 2)
    z_dr = balanced_normals(dimensions, 64 if dimensions <= 4 else 128, seed)
    return z_dr, np.full(z_dr.shape[1], -np.log(z_dr.shape[1]))
