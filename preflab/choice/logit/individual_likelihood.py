"""The conditional logit likelihood where each respondent has coefficients of their own.

It is the formula of `likelihood`, which can share work only where coefficients are shared.
Axes: n respondents, j options after the first, t tasks, k coefficients, m classes or chains,
r coefficient vectors of each. People with fewer tasks are padded with tasks that offer nothing.
"""

from dataclasses import dataclass

import numpy as np

from preflab.choice.logit.likelihood import Choices, odds_in_place
from preflab.core.record import Floats, Ints

_BLOCK_CELLS = 160_000

Working = tuple[Floats, Floats]


@dataclass(frozen=True)
class PersonalBlock:
    people: Ints
    x_njtk: Floats
    closed: tuple[Ints, ...]  # the (n, j, t) places that hold no option
    chosen_nk: Floats

    @property
    def _x_n1ik(self) -> Floats:
        return self.x_njtk.reshape(len(self.people), 1, -1, self.x_njtk.shape[3])

    def log_likelihood(self, beta_nmkr: Floats) -> tuple[Floats, Working]:
        """log L_n (n, m, r), and the odds (n, m, j, t, r) with their totals (n, m, t, r)."""
        people, count, _, nodes = beta_nmkr.shape
        tasks = self.x_njtk.shape[2]
        odds_nmjtr = (self._x_n1ik @ beta_nmkr).reshape(people, count, -1, tasks, nodes)
        person, option, task = self.closed
        odds_nmjtr[person, :, option, task] = -np.inf
        total_nmtr, log_total_nmtr = odds_in_place(odds_nmjtr.transpose(2, 0, 1, 3, 4))
        logs_nmr = (self.chosen_nk[:, None, None] @ beta_nmkr)[:, :, 0]
        logs_nmr -= np.ones(tasks, logs_nmr.dtype) @ log_total_nmtr
        return logs_nmr, (odds_nmjtr, total_nmtr)

    def scores(self, working: Working) -> Floats:
        """(n, m, k, r). The working odds become probabilities."""
        odds_nmjtr, total_nmtr = working
        odds_nmjtr *= np.reciprocal(total_nmtr, out=total_nmtr)[:, :, None]
        chances_nmir = odds_nmjtr.reshape(*odds_nmjtr.shape[:2], -1, odds_nmjtr.shape[4])
        return self.chosen_nk[:, None, :, None] - self._x_n1ik.swapaxes(2, 3) @ chances_nmir

    def derivatives(self, working: Working) -> tuple[Floats, Floats]:
        """The scores (n, m, k, r) and the information (n, m, r, k, k)."""
        scores_nmkr, chances_nmjtr = self.scores(working), working[0]
        people, count, size, nodes = scores_nmkr.shape
        x_n1ik = self._x_n1ik
        chances_nmri = chances_nmjtr.reshape(people, count, -1, nodes).swapaxes(2, 3)
        if nodes == 1:
            squares = (x_n1ik.swapaxes(2, 3) * chances_nmri) @ x_n1ik
        else:
            squares = chances_nmri @ (x_n1ik[..., None] * x_n1ik[..., None, :]).reshape(
                people, 1, -1, size * size
            )
        mean_nmtrk = chances_nmjtr.transpose(0, 1, 3, 4, 2) @ self.x_njtk.swapaxes(1, 2)[:, None]
        mean_nmrtk = mean_nmtrk.swapaxes(2, 3)
        # A copy, because NumPy's routine for a matrix times itself is slow on small ones.
        information_nmrkk = (-mean_nmrtk).swapaxes(3, 4) @ mean_nmrtk
        information_nmrkk += squares.reshape(information_nmrkk.shape)
        return scores_nmkr, information_nmrkk

    def mean_information(self, chances_nmjtr: Floats, weights_nmr: Floats) -> Floats:
        """Over the nodes (n, m, k, k). A task's is X'(diag p - pp')X: only its middle varies."""
        people, count, options, _, nodes = chances_nmjtr.shape
        weighted_nmjtr = chances_nmjtr * weights_nmr[:, :, None, None]
        middle_nmjjt = -np.vecdot(weighted_nmjtr[:, :, :, None], chances_nmjtr[:, :, None])
        mean_nmi1 = chances_nmjtr.reshape(people, count, -1, nodes) @ weights_nmr[..., None]
        own = range(options)
        middle_nmjjt[:, :, own, own] += mean_nmi1.reshape(people, count, options, -1)
        right_nmjtk = np.einsum("nmjit,nitk->nmjtk", middle_nmjjt, self.x_njtk)
        return self._x_n1ik.mT @ right_nmjtk.reshape(people, count, -1, self.x_njtk.shape[3])

    def information_times(self, chances_nmjtr: Floats, move_nmkr: Floats) -> Floats:
        """Each node's information, times a vector of its own (n, m, k, r)."""
        change_nmjtr = (self._x_n1ik @ move_nmkr).reshape(chances_nmjtr.shape)
        change_nmjtr -= (chances_nmjtr * change_nmjtr).sum(axis=2, keepdims=True)
        change_nmjtr *= chances_nmjtr
        return self._x_n1ik.mT @ change_nmjtr.reshape(*move_nmkr.shape[:2], -1, move_nmkr.shape[3])


def personal_blocks(choices: Choices, width: int) -> list[PersonalBlock]:
    """Blocks that stay in cache with `width` coefficient vectors for each person."""
    first_n = np.searchsorted(choices.person_t, np.arange(choices.people))
    tasks_n = np.bincount(choices.person_t)
    chosen_nk = np.add.reduceat(choices.chosen_x(), first_n)
    order_n = np.argsort(tasks_n, kind="stable")  # so that little is padding
    options, size = choices.x_djk.shape[1:]
    load_n = np.cumsum(np.maximum(tasks_n[order_n] * options, 2 * size) * width)
    count = max(1, round(load_n[-1] / _BLOCK_CELLS))
    cuts = np.unique(np.searchsorted(load_n, load_n[-1] * np.arange(1, count) / count))
    blocks = []
    for people in np.split(order_n, cuts[cuts > 0]):
        places_t = np.arange(tasks_n[people].max())
        answered_nt = places_t < tasks_n[people, None]
        task_nt = choices.task_t[np.where(answered_nt, first_n[people, None] + places_t, 0)]
        open_njt = (choices.offered_dj[task_nt] & answered_nt[:, :, None]).swapaxes(1, 2)
        x_njtk = np.ascontiguousarray(choices.x_djk[task_nt].swapaxes(1, 2))
        blocks.append(PersonalBlock(people, x_njtk, np.nonzero(~open_njt), chosen_nk[people]))
    return blocks
