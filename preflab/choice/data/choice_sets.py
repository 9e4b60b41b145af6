"""The choices that a task's answers amount to.

A ranking is a choice of the first from all, then of the second from the rest, and so on. Options
that were not ranked stay in every set (Beggs, Cardell and Hausman 1981). Dual response is a partial
ranking that includes the opt-out (Brazell et al. 2006):

    taken:     P(j | all and none)             = P(j | all) logistic(log sum exp V - V_none)
    declined:  P(none | all and none) P(j | all)

Where the opt-out is set against the pick alone, it is P(j | all) logistic(V_j - V_none) if taken.

Axes: r rows, t tasks, e choices, s options of those choices.
"""

from dataclasses import dataclass

import numpy as np

from preflab.choice.data.tasks import Tasks
from preflab.core.problem import refuse
from preflab.core.record import Bools, Floats, Ints
from preflab.data.respondents import place_in_group

_MOST_OPTIONS_IN_ALL = 10_000_000


@dataclass(frozen=True)
class ChoiceSets:
    row_s: Ints | slice  # among the rows of the tasks
    set_s: Ints
    position_s: Ints
    chosen_e: Ints  # a position
    task_e: Ints

    @staticmethod
    def of_rows(tasks: Tasks, row_s: Ints, set_s: Ints, picked_s: Bools) -> "ChoiceSets":
        position_s = place_in_group(set_s)
        task_e = tasks.task_r[row_s[picked_s]]
        return ChoiceSets(row_s, set_s, position_s, position_s[picked_s], task_e)


def first_choices(tasks: Tasks, opt_out_r: Bools) -> ChoiceSets:
    """One for each task: the pick, the first rank, or the forced choice."""
    if tasks.taken_t is None:
        every_t = np.arange(tasks.count)
        return ChoiceSets(slice(None), tasks.task_r, tasks.position_r, tasks.chosen_t, every_t)
    row_s = np.flatnonzero(~opt_out_r)
    return ChoiceSets.of_rows(tasks, row_s, tasks.task_r[row_s], tasks.picked_r[row_s])


def _forced_then_pair(tasks: Tasks, opt_out_r: Bools, taken_t: Floats) -> ChoiceSets:
    """The forced choice, and then the one between its pick and the opt-out."""
    asked_t = ~np.isnan(taken_t)
    forced = np.flatnonzero(~opt_out_r)
    paired = np.flatnonzero((opt_out_r | tasks.picked_r) & asked_t[tasks.task_r])
    row_s = np.append(forced, paired)
    first_t = np.cumsum(1 + asked_t) - (1 + asked_t)
    set_s = np.append(first_t[tasks.task_r[forced]], first_t[tasks.task_r[paired]] + 1)
    kept = opt_out_r[paired] == (taken_t[tasks.task_r[paired]] == 0)
    picked_s, order = np.append(tasks.picked_r[forced], kept), np.argsort(set_s, kind="stable")
    return ChoiceSets.of_rows(tasks, row_s[order], set_s[order], picked_s[order])


def every_choice(tasks: Tasks, opt_out_r: Bools) -> ChoiceSets:
    if tasks.taken_t is not None and tasks.none_against_pick:
        return _forced_then_pair(tasks, opt_out_r, tasks.taken_t)
    if tasks.taken_t is not None:
        declined_r = (tasks.taken_t == 0)[tasks.task_r]
        rank_r = np.where(opt_out_r, declined_r, np.where(tasks.picked_r, 1 + declined_r, 0))
    elif tasks.rank_r is not None:
        rank_r = tasks.rank_r
    else:
        return first_choices(tasks, opt_out_r)
    # The last option left is no choice.
    choices_t = np.minimum(tasks.per_task(rank_r > 0), np.bincount(tasks.task_r) - 1)
    stays_r = np.minimum(np.where(rank_r > 0, rank_r, len(rank_r)), choices_t[tasks.task_r])
    if stays_r.sum() > _MOST_OPTIONS_IN_ALL:
        raise refuse(
            f"As successive choices, these answers have {stays_r.sum():,} options in all. The "
            f"limit is {_MOST_OPTIONS_IN_ALL:,}.",
            "The rankings",
            "Use only the top ranks (top_ranks).",
        )
    row_s = np.repeat(np.arange(len(rank_r)), stays_r)
    turn_s = place_in_group(row_s)
    set_s = (np.cumsum(choices_t) - choices_t)[tasks.task_r[row_s]] + turn_s
    order = np.argsort(set_s, kind="stable")
    picked_s = rank_r[row_s] == turn_s + 1
    return ChoiceSets.of_rows(tasks, row_s[order], set_s[order], picked_s[order])
