"""Whether known groups saw systematically different tasks, and how to compare them if so.

Where people differ, a logit's weights are a compromise that depends on the tasks. Groups from one
population then get different weights from different tasks, and no clustering corrects for that.
Nor does a mixed or latent class model, unless its distribution happens to be the true one.

Axes: d distinct tasks, j options, k coefficients, t answered tasks, r probes, n people, g groups.
"""

import numpy as np
from scipy import sparse, special

from preflab.choice.logit.likelihood import Choices
from preflab.core.record import Floats, Ints, Record

_PROBES = 24
_SHUFFLES = 999
# Tasks dealt at random give a gap of 1. One far above chance can still be too small to matter, as
# when one group skipped a few more tasks.
_LEAST_GAP = 5
_FEWEST_SHARING = 20  # people in each group


class SharedTasksTest(Record):
    statistic: float
    df: int
    p: float
    share: float  # of all choices, that were made in tasks which several groups saw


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


def on_shared_tasks(choices: Choices, group_n: Ints, weights_n: Floats) -> SharedTasksTest | None:
    """Whether the groups chose other levels in the very same tasks, which needs no model.

        u_n = w_n sum_t (member_n - mean member of task t) x (x_chosen - mean x_chosen of task t)

    This is the generalised Mantel-Haenszel test (Landis, Heyman and Koch 1978, Int. Stat. Rev. 46,
    237-254), with tasks as strata and the variance clustered by respondent.
    """
    person_t, task_t, count = choices.person_t, choices.task_t, len(choices.task_t)
    member_tg, weights_t = np.eye(group_n.max() + 1)[group_n[person_t]], weights_n[person_t]
    weights_dt = sparse.csr_array((weights_t, (task_t, np.arange(count))))
    shared_t = (((weights_dt @ member_tg) > 0).sum(axis=1) > 1)[task_t]
    sharing_g = np.bincount(group_n[np.unique(person_t[shared_t])], minlength=member_tg.shape[1])
    if sharing_g.min() < _FEWEST_SHARING:
        return None
    totals_t1 = np.maximum(weights_dt.sum(axis=1), 1e-300)[task_t, None]
    member_tg, chosen_tk = (
        values - (weights_dt @ values)[task_t] / totals_t1
        for values in (member_tg[:, 1:], choices.chosen_x())
    )
    first_n = np.searchsorted(person_t, np.arange(choices.people))

    def by_person(factors_t: Floats) -> Floats:
        parts = (chosen_tk * (factors_t * own_t)[:, None] for own_t in member_tg.T)
        return np.hstack([np.add.reduceat(part_tk, first_n) for part_tk in parts])

    # A residual from its own task's mean is too small, most of all in a task that two people saw.
    answers_t = np.bincount(task_t)[task_t]
    scores_nf = by_person(weights_t * np.sqrt(answers_t / np.maximum(answers_t - 1, 1)))
    variances_f, axes_ff = np.linalg.eigh(scores_nf.T @ scores_nf)
    if not (firm_f := variances_f > 1e-9 * max(variances_f[-1], 1e-9)).any():
        return None
    gaps_f = by_person(weights_t).sum(axis=0) @ axes_ff[:, firm_f]
    statistic, df = float(gaps_f**2 @ (1 / variances_f[firm_f])), int(firm_f.sum())
    p = float(special.chdtrc(df, statistic))
    return SharedTasksTest(statistic=statistic, df=df, p=p, share=float(shared_t.mean()))


def _marks(choices: Choices, random: np.random.Generator) -> Floats:
    """How uneven each task is to people of assorted tastes, in any order of its options (d, r).

    Unlike the tasks' identities, this also compares tasks that only one person saw.
    """
    size = choices.x_djk.shape[2]
    probes_rk = random.normal(0, size**-0.5, (_PROBES, size))
    return np.column_stack([(choices.probabilities(k) ** 2).sum(axis=1) for k in probes_rk])
