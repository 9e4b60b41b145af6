"""How each model turns its linear predictors into an expected utility.

The formulas are written once, for any `Maths`: arrays in PrefLab, and cells in the calculator.
They see the predictors alone, never a patient's EQ-5D answers.
Axes: s sets of coefficients, p coefficients, k terms, j parts, n rows.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, Literal

import numpy as np
from scipy import special

from preflab.core.record import Floats, Record
from preflab.mapping.data.index_limits import IndexScale
from preflab.mapping.eq5d.value_sets import DIMENSIONS


class Part(Record):
    """One linear predictor. A parameter such as a spread is a part with only the intercept."""

    group: str
    columns: tuple[int, ...] = (0,)
    kind: Literal["plain", "log odds", "log"] = "plain"
    term: str = ""  # the name of such a lone parameter
    label: str = ""


def spread_part(group: str) -> Part:
    return Part(group=group, kind="log", term="log_sigma", label="Residual SD")


class Maths:
    """The functions that the formulas need, for arrays."""

    def exp(self, value: Any) -> Any:
        return np.exp(np.minimum(value, 700))

    def normal(self, value: Any) -> Any:
        return special.ndtr(value)

    def least(self, *values: Any) -> Any:
        return reduce(np.minimum, values)

    def most(self, *values: Any) -> Any:
        return reduce(np.maximum, values)

    def named(self, _name: str, value: Any) -> Any:
        """Marks a step that the calculator shows in a column of its own."""
        return value

    def logistic(self, value: Any) -> Any:
        return 1 / (1 + self.exp(0 - value))

    def density(self, value: Any) -> Any:
        return self.exp(-0.5 * value * value) / math.sqrt(2 * math.pi)

    def shares(self, names: Sequence[str], logits: Sequence[Any]) -> list[Any]:
        top = self.named("Largest log odds", self.most(*logits))
        odds = [self.exp(logit - top) for logit in logits]
        total = self.named("Sum of odds", sum(odds))
        return [self.named(f"P({n})", one / total) for n, one in zip(names, odds, strict=True)]


ARRAYS = Maths()


class Equation(Record):
    """The order of the parts, by `form`:

    ols, tobit: mean, log SD.  clad: median.  two-part, two-part-log: ceiling, mean, log SD.
    beta: ceiling, mean, log precision.
    aldvmm, latent-class: mean and log SD of each; then the log odds of all but the last.
    ordered: for each dimension with several levels, its slopes and then its cut points.
    multinomial: for each dimension, the log odds of every level but its first.
    """

    form: str
    parts: tuple[Part, ...]
    levels: tuple[tuple[int, ...], ...] = ()  # response mapping: those seen in each dimension

    def coefficients(self, theta_sp: Floats, terms: int) -> Floats:
        """The coefficients laid out as (s, j, k)."""
        rows = [j for j, part in enumerate(self.parts) for _ in part.columns]
        columns = [k for part in self.parts for k in part.columns]
        beta_sjk = np.zeros((len(theta_sp), len(self.parts), terms))
        beta_sjk[:, rows, columns] = theta_sp
        return beta_sjk

    def linear(self, theta_p: Floats, x_nk: Floats) -> list[Floats]:
        return list(self.coefficients(theta_p[None], x_nk.shape[1])[0] @ x_nk.T)

    def predict(self, theta_p: Floats, x_nk: Floats, scale: IndexScale) -> Floats:
        """Not yet capped at the ceiling."""
        return self.utility(self.linear(theta_p, x_nk), scale) + np.zeros(len(x_nk))

    def utility(self, eta: Sequence[Any], scale: IndexScale, maths: Maths = ARRAYS) -> Any:
        ceiling = scale.ceiling
        if self.form == "ols":
            return eta[0]
        if self.form == "clad":
            return maths.least(eta[0], ceiling)
        if self.form == "tobit":
            return _limited_mean(eta[0], eta[1], ceiling, ceiling, None, maths)
        if self.form in ("ordered", "multinomial"):
            assert scale.value_set is not None
            return scale.value_set.expected(self.level_chances(eta, maths))
        if self.form in ("aldvmm", "latent-class"):
            shares = self.class_shares(eta, maths)
            means = eta[: 2 * len(shares) : 2]
            if self.form == "aldvmm":
                means = [
                    _limited_mean(mean, eta[2 * q + 1], ceiling, scale.gap, scale.floor, maths)
                    for q, mean in enumerate(means)
                ]
            return sum(share * mean for share, mean in zip(shares, means, strict=True))
        full = maths.named("P(ceiling)", maths.logistic(eta[0]))
        below = eta[1]
        if self.form == "two-part-log":  # the mean of a log-normal shortfall: Huang's (3b)
            below = ceiling - maths.exp(eta[1] + maths.exp(2 * eta[2]) / 2)
        elif self.form == "beta":
            below = scale.floor + (ceiling - scale.floor) * maths.logistic(eta[1])
        return full * ceiling + (1 - full) * maths.named("Mean below the ceiling", below)

    def class_shares(self, eta: Sequence[Any], maths: Maths = ARRAYS) -> list[Any]:
        count = (len(eta) + 1) // 3
        names = [part.group for part in self.parts[: 2 * count : 2]]
        return maths.shares(names, [*eta[2 * count :], 0.0]) if count > 1 else [1.0]

    def level_chances(self, eta: Sequence[Any], maths: Maths = ARRAYS) -> list[dict[int, Any]]:
        found, rest = [], iter(eta)
        for dimension, levels in zip(DIMENSIONS, self.levels, strict=True):
            names = [f"{dimension} {level}" for level in levels]
            if len(levels) == 1:
                chances = [1.0]
            elif self.form == "multinomial":
                chances = maths.shares(names, [0.0, *(next(rest) for _ in levels[1:])])
            else:
                severity = next(rest)
                up_to = [0.0, *(maths.logistic(next(rest) - severity) for _ in levels[1:]), 1.0]
                chances = [
                    maths.named(f"P({name})", up_to[place + 1] - up_to[place])
                    for place, name in enumerate(names)
                ]
            found.append(dict(zip(levels, chances, strict=True)))
        return found


def _limited_mean(
    mean: Any, log_sd: Any, ceiling: float, gap: float, floor: float | None, maths: Maths
) -> Any:
    """The mean of a normal variable that becomes `ceiling` above `gap`, and `floor` below that.

    Hernández Alava and Wailoo (2015), Stata Journal 15, 737-750.
    """
    sd = maths.exp(log_sd)
    upper = maths.named("Upper limit, in SDs", (gap - mean) / sd)
    inside = maths.normal(upper)
    total = ceiling * (1 - inside) + inside * mean - sd * maths.density(upper)
    if floor is None:
        return total
    lower = maths.named("Lower limit, in SDs", (floor - mean) / sd)
    total = total + maths.normal(lower) * (floor - mean) + sd * maths.density(lower)
    return maths.named("Component's mean", total)
