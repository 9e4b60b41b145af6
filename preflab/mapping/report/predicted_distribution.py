"""Drawing indices from a fitted model, to set its distribution beside the observed one."""

import numpy as np
from scipy import special

from preflab.core.record import Floats, Ints
from preflab.mapping.data.index_limits import IndexScale
from preflab.mapping.models.prediction import Equation

DRAWS = 20_000


def simulate(
    equation: Equation,
    theta_p: Floats,
    x_nk: Floats,
    scale: IndexScale,
    random: np.random.Generator,
) -> Floats | None:
    """An index for each row. CLAD describes only a median, so it gives None."""
    form, eta, size = equation.form, equation.linear(theta_p, x_nk), len(x_nk)
    noise_n = random.standard_normal(size)

    def pick(chances: list[Floats]) -> Ints:
        bounds_qn = np.cumsum([chance + np.zeros(size) for chance in chances], axis=0)
        return (random.random(size) > bounds_qn[:-1]).sum(axis=0)

    def normal(place: int) -> Floats:
        return eta[place] + np.exp(eta[place + 1].clip(-50, 50)) * noise_n

    if form == "clad":
        return None
    if form in ("ols", "tobit"):
        return normal(0) if form == "ols" else np.minimum(normal(0), scale.ceiling)
    if form in ("ordered", "multinomial"):
        assert scale.value_set is not None
        answers = [np.array([*own])[pick([*own.values()])] for own in equation.level_chances(eta)]
        return scale.snapped(scale.value_set.score(np.column_stack(answers)))
    if form in ("aldvmm", "latent-class"):
        shares = equation.class_shares(eta)
        y_n = np.choose(pick(shares), [normal(2 * q) for q in range(len(shares))])
        limited_n = np.where(y_n > scale.gap, scale.ceiling, np.maximum(y_n, scale.floor))
        return limited_n if form == "aldvmm" else y_n
    below_n = normal(1)
    if form == "two-part-log":
        below_n = scale.ceiling - np.exp(np.minimum(below_n, 50))
    elif form == "beta":
        shapes = (special.expit(sign * eta[1]) * np.exp(eta[2].clip(-50, 50)) for sign in (1, -1))
        a_n, b_n = (np.maximum(shape, 1e-9) for shape in shapes)
        below_n = scale.floor + (scale.ceiling - scale.floor) * random.beta(a_n, b_n)
    return np.where(random.random(size) < special.expit(eta[0]), scale.ceiling, below_n)


def grid(scale: IndexScale) -> Floats:
    """Where the distributions are compared: across the scale, and on each side of the ceiling."""
    width = scale.ceiling - scale.floor
    inside_g = np.linspace(scale.floor, scale.ceiling - 1e-7 * width, 140)
    return np.append(inside_g, scale.ceiling + np.linspace(0, 0.1 * width, 11))


def cumulative(y_n: Floats, scale: IndexScale) -> Floats:
    return np.searchsorted(np.sort(y_n), grid(scale), side="right") / len(y_n)
