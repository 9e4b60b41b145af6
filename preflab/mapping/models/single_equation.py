"""The single-peaked regressions from which most models are put together."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special
from scipy.linalg import block_diag as block_diag

from preflab.core.problem import counted
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats
from preflab.mapping.eq5d.value_sets import DIMENSIONS
from preflab.mapping.models import likelihoods
from preflab.mapping.models.distinct_rows import Rows, SubModel, Unfit
from preflab.mapping.models.prediction import Part, spread_part
from preflab.mapping.models.regression import LeastSquares, MaximumLikelihood, Predictor

BELOW = "Below the ceiling"
_ONE = np.ones((1, 1))


def enough_below(rows: Rows) -> Callable[[Floats], Bools]:
    """Refuses a sample with too few rows below the ceiling, and gives the same test for splits."""
    below, needed = int(rows.count_d[: rows.below].sum()), rows.basis.size + 2
    if below < needed:
        raise Unfit(f"it needs {needed} rows below the ceiling, and the data have {below}.")
    return lambda weights_sd: weights_sd[:, : rows.below].sum(axis=1) >= needed


def varying_below(rows: Rows) -> Callable[[Floats], Bools]:
    usable = enough_below(rows)
    if rows.y_d[0] == rows.y_d[rows.below - 1]:
        raise Unfit("the index has only one value below the ceiling.")
    return usable


def ols(rows: Rows, _progress: Progress) -> SubModel:
    return LeastSquares(rows, "", rows.y_d)


def linear_below(rows: Rows, _progress: Progress) -> SubModel:
    varying_below(rows)
    return LeastSquares(rows, BELOW, rows.y_d[: rows.below])


def log_below(rows: Rows, _progress: Progress) -> SubModel:
    varying_below(rows)
    shortfall_d = np.log(rows.scale.ceiling - rows.y_d[: rows.below])
    return LeastSquares(rows, "Log shortfall", shortfall_d, -shortfall_d)


def ceiling(rows: Rows, progress: Progress) -> SubModel:
    if rows.below == len(rows.y_d):
        raise Unfit("no patient is at the ceiling, so there is no ceiling to model.")
    basis, below = rows.basis, rows.below
    return MaximumLikelihood(
        rows,
        [Part(group="Ceiling", columns=basis.columns, kind="log odds")],
        partial(likelihoods.logit, sign_d=np.where(np.arange(len(rows.y_d)) < below, -1.0, 1.0)),
        [Predictor(basis.z_dk, 0)],
        np.zeros(basis.size),
        basis.to_natural_kk,
        lambda weights_sd: np.add.reduceat(weights_sd, [0, below], axis=1).min(axis=1) > 0,
        progress,
    )


def tobit(rows: Rows, progress: Progress) -> SubModel:
    usable, basis, scale = enough_below(rows), rows.basis, rows.scale
    start_p = np.zeros(basis.size + 1)
    start_p[[0, -1]] = scale.gap / scale.unit, np.log((scale.ceiling - scale.floor) / 4)
    return MaximumLikelihood(
        rows,
        [Part(group="", columns=basis.columns), spread_part("")],
        partial(likelihoods.tobit, y_d=rows.y_d, below=rows.below),
        [Predictor(scale.unit * basis.z_dk, 0), Predictor(_ONE, basis.size)],
        start_p,
        block_diag(scale.unit * basis.to_natural_kk, _ONE),
        usable,
        progress,
    )


def beta_below(rows: Rows, progress: Progress) -> SubModel:
    usable, basis, scale = varying_below(rows), rows.basis, rows.scale
    width = scale.ceiling - scale.floor
    u_d = (rows.y_d[: rows.below] - scale.floor) / width
    # A beta variable cannot be 0, so rows at the floor move just inside it.
    u_d = np.where(u_d > 0, u_d, 0.5 / len(rows.group_n))
    start_p = np.zeros(basis.size + 1)
    start_p[-1] = 1.0
    return MaximumLikelihood(
        rows,
        [
            Part(group=BELOW, columns=basis.columns),
            Part(group=BELOW, kind="log", term="log_precision", label="Precision"),
        ],
        partial(likelihoods.beta, u_d=u_d, width=width),
        [Predictor(basis.z_dk[: rows.below], 0), Predictor(_ONE, basis.size)],
        start_p,
        block_diag(basis.to_natural_kk, _ONE),
        usable,
        progress,
    )


def levels_seen(rows: Rows) -> tuple[tuple[int, ...], ...]:
    if rows.answers_d5 is None:
        raise Unfit("it needs the five EQ-5D answers. Give their columns those roles.")
    return tuple(tuple(np.unique(column).tolist()) for column in rows.answers_d5.T)


def _marks(rows: Rows, dimension: int, parameters: int) -> tuple[tuple[int, ...], Floats]:
    """A dimension's levels, and which of them each row has (d, levels)."""
    levels = levels_seen(rows)[dimension]
    if len(rows.group_n) < 2 * parameters:
        raise Unfit(f"{counted(len(rows.group_n), 'row')} are too few for so many coefficients.")
    assert rows.answers_d5 is not None
    return levels, 1.0 * (rows.answers_d5[:, [dimension]] == levels)


def ordered(rows: Rows, progress: Progress, dimension: int) -> SubModel:
    """logit P(level <= j) = cut point j - x'b. The parameters are the slopes, then the cuts."""
    basis, name = rows.basis, DIMENSIONS[dimension]
    levels, marks_dl = _marks(rows, dimension, basis.size)
    slopes, cuts = basis.size - 1, len(levels) - 1
    to_natural_pp = block_diag(basis.to_natural_kk[1:, 1:], np.eye(cuts))
    to_natural_pp[slopes:, :slopes] = -basis.to_natural_kk[0, 1:]
    return MaximumLikelihood(
        rows,
        [
            Part(group=name, columns=basis.columns[1:], kind="log odds"),
            *(
                Part(group=name, term=f"cut_{level}", label=f"Cut point above level {level}")
                for level in levels[:-1]
            ),
        ],
        partial(
            likelihoods.ordered, has_upper_d=1 - marks_dl[:, -1], has_lower_d=1 - marks_dl[:, 0]
        ),
        [
            Predictor(np.hstack([-basis.z_dk[:, 1:], marks_dl[:, :-1]]), 0),
            Predictor(np.hstack([-basis.z_dk[:, 1:], marks_dl[:, 1:]]), 0),
        ],
        np.append(np.zeros(slopes), special.logit(np.arange(1, cuts + 1) / (cuts + 1))),
        to_natural_pp,
        # Without an inner level, its two cut points would cross.
        lambda weights_sd: (weights_sd @ marks_dl[:, 1:-1]).min(axis=1, initial=1) > 0,
        progress,
    )


def multinomial(rows: Rows, progress: Progress, dimension: int) -> SubModel:
    basis, name = rows.basis, DIMENSIONS[dimension]
    others = len(levels_seen(rows)[dimension]) - 1
    levels, marks_dl = _marks(rows, dimension, others * basis.size)
    return MaximumLikelihood(
        rows,
        [
            Part(
                group=f"{name} {level} against {levels[0]}", columns=basis.columns, kind="log odds"
            )
            for level in levels[1:]
        ],
        partial(likelihoods.multinomial, chosen_jd=marks_dl.T[1:].copy()),
        [Predictor(basis.z_dk, place * basis.size) for place in range(others)],
        np.zeros(others * basis.size),
        block_diag(*[basis.to_natural_kk] * others),
        lambda weights_sd: np.ones(len(weights_sd), dtype=bool),
        progress,
    )
