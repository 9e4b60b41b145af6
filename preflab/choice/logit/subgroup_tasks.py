"""Whether known groups saw systematically different tasks.

Where people differ, a logit's weights are a compromise that depends on the tasks. Groups from one
population then get different weights from different tasks, and no clustering corrects for that.

Axes: d distinct tasks, j options, t tasks as answered, r probes, n people, g groups.
"""

import numpy as np

from preflab.choice.logit.likelihood import Choices
from preflab.core.record import Floats, Ints

_PROBES = 24
_SHUFFLES = 999
# Tasks dealt at random give a gap of 1. One far above chance can still be too small to matter, as
# when one group skipped a few more tasks.
_LEAST_GAP = 5


def tasks_differ(choices: Choices, group_n: Ints) -> bool:
    """If the gap between the groups' tasks is wide, and wider than in every shuffle of people."""
    random = np.random.default_rng(0)
    first_t = np.arange(len(choices.task_t))
    if choices.answer_t is not None:  # what is left for later ranks depends on the answers
        first_t = np.unique(choices.answer_t, return_index=True)[1]
    marks_tr = _marks(choices, random)[choices.task_t[first_t]]
    marks_tr = (marks_tr - marks_tr.mean(axis=0)) / np.maximum(marks_tr.std(axis=0), 1e-6)
    tasks_n = np.bincount(choices.person_t[first_t])
    sums_nr = np.add.reduceat(marks_tr, np.cumsum(tasks_n) - tasks_n)
    member_ng = np.eye(group_n.max() + 1)[group_n]

    def gap(own_ng: Floats) -> float:
        squares_g = ((own_ng.T @ sums_nr) ** 2).mean(axis=1) / (tasks_n @ own_ng)
        return float(squares_g.sum() / (len(squares_g) - 1))

    found = gap(member_ng)
    shuffled = (member_ng[random.permutation(len(group_n))] for _ in range(_SHUFFLES))
    return found > _LEAST_GAP and all(gap(own_ng) < found for own_ng in shuffled)


def _marks(choices: Choices, random: np.random.Generator) -> Floats:
    """How uneven each task is to people of assorted tastes, in any order of its options (d, r).

    Unlike the tasks' identities, this also compares tasks that only one person saw.
    """
    size = choices.x_djk.shape[2]
    probes_rk = random.normal(0, size**-0.5, (_PROBES, size))
    return np.column_stack([(choices.probabilities(k) ** 2).sum(axis=1) for k in probes_rk])
