"""How well levels explain the picks, to tell a right reading of a file from a wrong one."""

from collections.abc import Iterable, Sequence

import numpy as np

from preflab.core.dataset import Column
from preflab.core.problem import Problem
from preflab.core.record import Bools, Floats

CLEAR = 3.5  # of `explained`, or of its lead over another reading's
_CLEAR_CODES = 16.0  # a lead in χ², which stands for a likelihood ratio of about 3,000
_AGREES = 1.645  # a one-sided test at 5%
_MOST_LEVELS = 12
_MOST_TERMS = 120


def explained(attributes: Iterable[Column], pick_t: Floats, count: int) -> float:
    """The conditional logit's score statistic at zero, as a standard normal deviate by Fisher's
    approximation, √(2χ²) − √(2 df − 1), so that readings with more terms gain nothing.

    Axes: t tasks, j the `count` options, k terms. Each column has a cell for every task and
    option. Tasks with any other pick are left out, and a liking for one position is set aside.
    """
    picked_t = (pick_t >= 0) & (pick_t < count)
    x_tjk = _centred(attributes, picked_t, count)
    statistic, rank = _score_test(x_tjk, pick_t[picked_t], np.full(count, 1 / count))
    return float(np.sqrt(2 * statistic) - np.sqrt(max(2 * rank - 1, 0)))


def each_task_agrees(attributes: Iterable[Column], pick_t: Floats, count: int, tasks: int) -> bool:
    """Whether the picks in each of a person's `tasks` lean towards the levels that are liked in
    the other tasks. One task with the right answers can make `explained` clear by itself."""
    picked_t = (pick_t >= 0) & (pick_t < count)
    x_tjk, task_t = _centred(attributes, picked_t, count), np.flatnonzero(picked_t) % tasks
    x_tjk = x_tjk - x_tjk.mean(axis=1, keepdims=True)
    score_tk = x_tjk[np.arange(len(x_tjk)), pick_t[picked_t].astype(int)]
    x_rk = x_tjk.reshape(-1, x_tjk.shape[2])
    inverse_kk = np.linalg.pinv(x_rk.T @ x_rk, rcond=1e-9)
    for task in range(tasks):
        own_t = task_t == task
        liking_k = inverse_kk @ score_tk[~own_t].sum(axis=0)
        spread = np.sqrt(np.square(x_tjk[own_t] @ liking_k).sum() / count)
        if (score_tk[own_t] @ liking_k).sum() <= _AGREES * spread:
            return False
    return True


def opt_out_doubt(
    attributes: Sequence[Column], pick_t: Floats, count: int, place: str
) -> Problem | None:
    """For answers numbered 1 to `count` + 1. None if the levels explain them clearly better with
    the opt-out last than with it first. Both readings are judged on the same tasks."""
    if not attributes:  # a cell of theirs is at fault, and must be mended first
        return None
    picked_t = (pick_t >= 0) & (pick_t <= count)
    x_tjk, pick_t = _centred(attributes, picked_t, count), pick_t[picked_t]
    share_j = np.bincount(pick_t.astype(int), minlength=count + 1) / max(len(pick_t), 1)
    last, first = (
        _score_test(np.insert(x_tjk, j, 0, axis=1), pick_t, share_j)[0] for j in (count, 0)
    )
    if last - first >= _CLEAR_CODES:
        return None
    cause = "The choices do not show whether the opt-out has the last number or the first."
    return Problem(cause, place, "Look up the codes in the survey, and give them (codes).")


def _centred(attributes: Iterable[Column], kept_t: Bools, count: int) -> Floats:
    """The terms (t, j, k), less their mean in each position."""
    terms = [term for column in attributes for term in _terms(column)][:_MOST_TERMS]
    if kept_t.sum() < 2 or not terms:
        return np.zeros((kept_t.sum(), count, 1))
    x_tjk = np.stack(terms, axis=1).reshape(len(kept_t), count, -1)[kept_t]
    centred_tjk: Floats = x_tjk - x_tjk.mean(axis=0)
    return centred_tjk


def _score_test(x_tjk: Floats, pick_t: Floats, share_j: Floats) -> tuple[float, int]:
    """χ² and its degrees of freedom, against picks that fall by `share_j` whatever the levels."""
    if not x_tjk.any():
        return 0.0, 0
    x_rk = (x_tjk - (share_j @ x_tjk)[:, None]).reshape(-1, x_tjk.shape[2])
    score_k = x_rk.T @ (pick_t[:, None] == np.arange(len(share_j))).ravel()
    information_kk = (x_rk.T * np.tile(share_j, len(pick_t))) @ x_rk
    solved_k, _, rank, _ = np.linalg.lstsq(information_kk, score_k, rcond=1e-9)
    return max(float(score_k @ solved_k), 0.0), int(rank)


def _terms(column: Column) -> list[Floats]:
    level_r, levels = column.levels()
    if len(levels) <= _MOST_LEVELS or column.texts is not None:
        return [(level_r == level).astype(float) for level in range(min(len(levels), _MOST_LEVELS))]
    return [np.nan_to_num(column.cells / np.nanstd(column.cells))]
