"""Maximising a log-likelihood: many starts at once by BFGS, then Newton's method to finish.

Axes: s starts, p parameters. Parameters should be scaled so that a step of 1 is a large one.
Nocedal and Wright (2006), Numerical Optimization, 2nd ed., sections 3.4 and 6.1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from preflab.core.progress import SILENT, Progress
from preflab.core.record import Bools, Floats, Ints


class Likelihood(Protocol):
    def evaluate(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        """Log-likelihoods (s) and gradients (s, p). A point that is not allowed gives -inf."""

    def curvature(self, theta_p: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, gradient (p) and observed information (p, p) at one point."""


# At each point (s, p): every standard error there, as a multiple of its first guess.
Units = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Optimum:
    theta_p: Floats
    log_likelihood: float
    information_pp: Floats
    converged: bool  # the slope is zero and no direction curves upwards
    iterations: int


# Information below this is none: the standard error would exceed 1,000 scaled units.
FLAT = 1e-6
_ROUNDING = 3e-7  # the relative error of a log-likelihood summed in single precision


def newton(
    likelihood: Likelihood,
    theta_p: Floats,
    progress: Progress = SILENT,
    most_iterations: int = 200,
    enough: float = 0.0,
) -> Optimum:
    """Maximise to full precision. A parameter with no finite best value runs until it is flat.

    A firm maximum is also accepted once the squared step, in standard errors, is below `enough`.
    """
    value, gradient_p, information_pp = likelihood.curvature(theta_p)
    radius = 5.0
    for iteration in range(most_iterations):
        progress.update(iteration / (iteration + 5))
        if not (np.isfinite(value) and np.isfinite(information_pp).all()):
            break
        curvatures_p, axes_pp = np.linalg.eigh(information_pp)
        # Absolute curvatures keep the step uphill away from a maximum.
        step_p = axes_pp @ (gradient_p @ axes_pp / np.maximum(np.abs(curvatures_p), 1e-9))
        close = max(1e-10, enough if curvatures_p[0] > 0.1 else 0)
        if step_p @ gradient_p < close or np.abs(gradient_p).max() < 1e-8:
            if curvatures_p[0] > -FLAT:
                return Optimum(theta_p, value, information_pp, True, iteration)
            step_p = axes_pp[:, 0]  # a saddle: leave it along the upward curve
        length = np.abs(step_p).max()
        step_p = step_p * min(1.0, radius / length)
        rounding = 1e-13 * (abs(value) + 1e3)
        for halvings in range(40):
            trial = likelihood.curvature(theta_p + step_p)
            if trial[0] >= value - rounding:
                radius = max(5.0, 2 * np.abs(step_p).max()) if halvings == 0 else 5.0
                break
            step_p = step_p / 2
        else:
            break
        theta_p = theta_p + step_p
        value, gradient_p, information_pp = trial
    return Optimum(theta_p, value, information_pp, False, iteration)


def bfgs(
    evaluate: Callable[[Floats], tuple[Floats, Floats]],
    theta_sp: Floats,
    inverse_information_spp: Floats,
    progress: Progress = SILENT,
    tolerance: float = 1e-4,
    most_evaluations: int = 1000,
    quiet_rounds: int = 3,
    units: Units | None = None,
) -> tuple[Floats, Floats]:
    """End points (s, p) and their log-likelihoods (s), each within about `tolerance` of a maximum.

    Every round evaluates one trial point per unfinished start, so a start that must shorten its
    step does not hold up the others. `inverse_information_spp` is a rough guess, (p, p) or per
    start, which BFGS refines. Given only a diagonal (p), it keeps a few steps in place of a matrix.
    BFGS is slow to learn that a curvature has fallen a hundredfold; `units` tells it.
    """
    limits = tolerance, most_evaluations, quiet_rounds, units
    return bfgs_each(
        lambda points_sp, _: evaluate(points_sp),
        theta_sp,
        inverse_information_spp,
        progress,
        *limits,
    )


def bfgs_each(
    evaluate: Callable[[Floats, Ints], tuple[Floats, Floats]],
    theta_sp: Floats,
    inverse_information_spp: Floats,
    progress: Progress = SILENT,
    tolerance: float = 1e-4,
    most_evaluations: int = 1000,
    quiet_rounds: int = 3,
    units: Units | None = None,
) -> tuple[Floats, Floats]:
    """The same where each start has its own data: `evaluate` is also told the starts' numbers."""
    count, size = theta_sp.shape
    theta_sp = theta_sp.copy()
    value_s, gradient_sp = evaluate(theta_sp, np.arange(count))
    ends_sp, end_values_s = theta_sp.copy(), np.nan_to_num(value_s, nan=-np.inf, neginf=-np.inf)
    live_s = np.flatnonzero(np.isfinite(value_s))
    theta_sp, value_s, gradient_sp = theta_sp[live_s], value_s[live_s], gradient_sp[live_s]
    inverse: _Matrices | _History
    if inverse_information_spp.ndim == 1:
        inverse = _History(inverse_information_spp, len(live_s))
    else:
        inverse = _Matrices(np.broadcast_to(inverse_information_spp, (count, size, size))[live_s])
    reach_s, quiet_s = np.ones(len(live_s)), np.zeros(len(live_s), dtype=int)
    work = 0.0
    for _ in range(most_evaluations):
        if not len(live_s):
            break
        work += len(live_s) / count
        progress.update(max(1 - len(live_s) / count, work / (work + 25)))
        unit_sp = units(theta_sp) if units else 1.0
        direction_sp = unit_sp * inverse.times(unit_sp * gradient_sp)
        longest_s = np.abs(direction_sp).max(axis=1)
        step_sp = direction_sp * (reach_s / np.maximum(longest_s / 2, 1))[:, None]
        slope_s = (step_sp * gradient_sp).sum(axis=1)
        trial_s, trial_gradient_sp = evaluate(theta_sp + step_sp, live_s)
        gain_s = np.where(np.isfinite(trial_s), trial_s - value_s, -np.inf)
        # Rounding blurs a small gain, but not the slopes at the step's two ends, which also give it
        # (Hager and Zhang 2005, SIAM J. Optim. 16, 170-192).
        by_slopes_s = np.nan_to_num(slope_s + (step_sp * trial_gradient_sp).sum(axis=1)) / 2
        blur_s = _ROUNDING * np.abs(value_s)
        gain_s = np.clip(by_slopes_s, gain_s - blur_s, gain_s + blur_s)
        accepted_s = gain_s >= 1e-4 * slope_s
        change_sp = np.where(accepted_s[:, None], gradient_sp - trial_gradient_sp, 0.0)
        inverse.update(step_sp / unit_sp, change_sp * unit_sp)
        theta_sp[accepted_s] += step_sp[accepted_s]
        value_s[accepted_s] = trial_s[accepted_s]
        gradient_sp[accepted_s] = trial_gradient_sp[accepted_s]
        # A step that gained nearly all that its slope promised was too short.
        timid_s = gain_s > 0.8 * slope_s
        reach_s = np.where(
            accepted_s, np.where(timid_s, np.clip(2 * reach_s, 1, 8), 1.0), 0.3 * reach_s
        )
        quiet_s = np.where(slope_s < tolerance, quiet_s + 1, 0)
        ends_sp[live_s], end_values_s[live_s] = theta_sp, value_s
        if not (going_s := quiet_s < quiet_rounds).all():
            live_s, theta_sp, value_s = live_s[going_s], theta_sp[going_s], value_s[going_s]
            gradient_sp = gradient_sp[going_s]
            inverse.keep(going_s)
            reach_s, quiet_s = reach_s[going_s], quiet_s[going_s]
    return ends_sp, end_values_s


@dataclass
class _Matrices:
    inverse_spp: Floats

    def times(self, gradient_sp: Floats) -> Floats:
        return (self.inverse_spp @ gradient_sp[:, :, None])[:, :, 0]

    def update(self, step_sp: Floats, change_sp: Floats) -> None:
        _update_inverse(self.inverse_spp, step_sp, change_sp)

    def keep(self, going_s: Bools) -> None:
        self.inverse_spp = self.inverse_spp[going_s]


class _History:
    """Limited-memory BFGS (Nocedal and Wright, section 7.2), for hundreds of parameters."""

    def __init__(self, diagonal_p: Floats, count: int, length: int = 12) -> None:
        self._diagonal_p, self._length, self._scale_s = diagonal_p, length, np.ones(count)
        self._pairs: list[tuple[Floats, ...]] = []  # step, change of gradient, 1 / their product

    def times(self, gradient_sp: Floats) -> Floats:
        rest_sp, along = gradient_sp.copy(), []
        for step_sp, change_sp, rho_s in reversed(self._pairs):
            along.append(rho_s * np.einsum("sp,sp->s", step_sp, rest_sp))
            rest_sp -= along[-1][:, None] * change_sp
        rest_sp *= self._scale_s[:, None] * self._diagonal_p
        for (step_sp, change_sp, rho_s), along_s in zip(self._pairs, along[::-1], strict=True):
            back_s = rho_s * np.einsum("sp,sp->s", change_sp, rest_sp)
            rest_sp += (along_s - back_s)[:, None] * step_sp
        return rest_sp

    def update(self, step_sp: Floats, change_sp: Floats) -> None:
        curve_s = np.einsum("sp,sp->s", step_sp, change_sp)
        usable_s = curve_s > 1e-12
        rho_s = np.divide(1, curve_s, out=np.zeros(len(curve_s)), where=usable_s)
        np.divide(curve_s, change_sp**2 @ self._diagonal_p, out=self._scale_s, where=usable_s)
        self._pairs = [*self._pairs[1 - self._length :], (step_sp, change_sp, rho_s)]

    def keep(self, going_s: Bools) -> None:
        self._scale_s = self._scale_s[going_s]
        self._pairs = [tuple(part[going_s] for part in pair) for pair in self._pairs]


def _update_inverse(inverse_spp: Floats, step_sp: Floats, change_sp: Floats) -> None:
    """The BFGS update in place, skipped for a start whose step met no downward curve."""
    curve_s = (step_sp * change_sp).sum(axis=1)
    usable_s = curve_s > 1e-12
    rho_s = np.where(usable_s, 1 / np.where(usable_s, curve_s, 1), 0)[:, None]
    mapped_sp = (inverse_spp @ change_sp[:, :, None])[:, :, 0]
    stretch_s = 1 + rho_s * (change_sp * mapped_sp).sum(axis=1, keepdims=True)
    other_sp = rho_s * (stretch_s * step_sp / 2 - mapped_sp)
    inverse_spp += np.stack([step_sp, other_sp], axis=2) @ np.stack([other_sp, step_sp], axis=1)
