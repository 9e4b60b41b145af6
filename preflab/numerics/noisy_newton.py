"""Newton's method where the slope is accurate, the value noisy and the information only near."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.numerics.optimise import FLAT, Likelihood, Optimum

L = TypeVar("L", bound=Likelihood)

_FIRM = 0.5  # less information than this is lost in single precision's differences
_FIRST_RADIUS, _SHORT = 0.3, 0.01
_MOST_ITERATIONS, _SADDLES = 60, 3
_DIFFERENCE = 1e-3
_UPWARD = 0.1  # of the median curvature: one this far below zero is no noise, and shows a saddle


def noisy_newton(
    near: Callable[[Floats, bool], L],
    theta_p: Floats,
    enough: float,
    noise: float,
    progress: Progress,
    *,
    to_the_end: bool = True,
) -> tuple[Optimum, L]:
    """`near` gives the likelihood for a point, in double precision if that is asked.

    It ends when the squared step, in standard errors, is below `enough`, and takes back a step that
    loses more than `noise`. With `to_the_end`, a parameter with no finite best value runs until
    it is flat.
    """
    likelihood, radius, exact, reach = near(theta_p, False), _FIRST_RADIUS, False, 1.0
    value, gradient_p, information_pp = likelihood.curvature(theta_p)
    saddles = 0
    for iteration in range(_MOST_ITERATIONS):
        progress.update(iteration / (iteration + 5))
        if not (np.isfinite(value) and np.isfinite(information_pp).all()) or radius < 1e-6:
            break
        curvatures_p, axes_pp = np.linalg.eigh(information_pp)
        slopes_p, sizes_p = gradient_p @ axes_pp, np.maximum(np.abs(curvatures_p), 1e-9)
        loose_p = to_the_end & (sizes_p < _FIRM)
        running = (loose_p & (sizes_p > FLAT / 10) & (np.abs(slopes_p) > 0.01 * sizes_p)).any()
        if (slopes_p**2 / sizes_p).sum() < enough and not running and (exact or not loose_p.any()):
            # The information may show a saddle that is not there, so few are tried.
            if curvatures_p[0] > -_FIRM or not to_the_end or (saddles := saddles + 1) > _SADDLES:
                return Optimum(theta_p, value, information_pp, True, iteration), likelihood
            slopes_p[0] = np.copysign(sizes_p[0] * radius / 3, slopes_p[0])  # a saddle
        exact, damping = exact or bool(loose_p.any()), 0.0
        while np.abs(step_p := axes_pp @ (reach * slopes_p / (sizes_p + damping))).max() > radius:
            damping = max(2 * damping, sizes_p.min() / 2)
        trial = near(theta_p + step_p, exact)
        found = trial.curvature(theta_p + step_p)
        # After a very short step, a loss can only be noise.
        if not found[0] > (value - noise if np.abs(step_p).max() > _SHORT else -np.inf):
            radius, reach = np.abs(step_p).max() / 4, 1.0
            continue
        # The slope that is left shows by how much the information overstates the curvature.
        left = (found[1] @ step_p) / (gradient_p @ step_p + 1e-300)
        radius *= (2 if left > 0 else 1) if damping else 1
        radius = np.abs(step_p).max() / 2 if left < -0.8 else radius
        reach = 1.0 if damping else float(np.clip(reach / max(1 - left, 0.1), 0.5, 1.6))
        likelihood, theta_p = trial, theta_p + step_p
        value, gradient_p, information_pp = found
    return Optimum(theta_p, value, information_pp, False, iteration), likelihood


def information_by_differences(
    evaluate: Callable[[Floats], tuple[Floats, Floats]], optimum: Optimum, progress: Progress
) -> Optimum:
    """With the information made exact by differences of the slope, along its firm directions."""
    if not optimum.converged:
        return optimum
    curvatures_p, axes_pp = np.linalg.eigh(optimum.information_pp)
    curvatures_p = np.abs(curvatures_p)
    if not (firm_p := curvatures_p > _FIRM).any():
        return optimum
    firm_pf, slopes = axes_pp[:, firm_p], []
    for number, step_p in enumerate([0, *(_DIFFERENCE * firm_pf.T)]):
        progress.update(number / len(firm_p))
        slopes.append(evaluate((optimum.theta_p + step_p)[None])[1][0] @ firm_pf)
    found_ff = (slopes[0] - np.array(slopes[1:])) / _DIFFERENCE
    # Rounding and noise may cancel a weak direction, which the near information shows to be firm.
    root_f = np.sqrt(curvatures_p[firm_p])
    ratios_f, turn_ff = np.linalg.eigh((found_ff + found_ff.T) / 2 / np.outer(root_f, root_f))
    factor_pf = firm_pf * root_f @ turn_ff * np.sqrt(np.maximum(np.abs(ratios_f), 0.1))
    loose_pf = axes_pp[:, ~firm_p]
    rest_pp = loose_pf * curvatures_p[~firm_p] @ loose_pf.T
    least = np.linalg.eigvalsh((found_ff + found_ff.T) / 2).min(initial=0)
    at_peak = bool(least >= -_UPWARD * np.median(curvatures_p))
    return replace(optimum, information_pp=factor_pf @ factor_pf.T + rest_pp, converged=at_peak)
