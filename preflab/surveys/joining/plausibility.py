"""Whether joined answers look like answers to these tasks.

Answers joined to the wrong tasks still differ from task to task, so a test on single answers would
pass them. This one takes each task's mean answer as one observation, and asks whether the levels
explain the differences between tasks: an F test in a weighted linear regression.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from preflab.core.design import Design
from preflab.core.problem import Note, warning
from preflab.core.record import Bools, Floats, Ints
from preflab.surveys.long_table import SurveyAnswers, offered
from preflab.surveys.task_cards import blocks

_LEAST_ANSWERS, _LEAST_SPARE = 200, 6
_LARGEST_CELLS = 2_000_000
_DOUBT = 0.2  # a p-value; a right join is seldom above it
_CLEAR_RATIO = 30  # of likelihoods, for each order that is tried
_MOST_PLACES, _MOST_BLOCKS = 24, 6
_ADVICE = "Check the design, the blocks and the answer codes, and look at a respondent's tasks."


def doubts(design: Design, answers: SurveyAnswers) -> Iterator[Note]:
    offered_tj = offered(design)
    score_tj, count_t = _scores(design, answers, offered_tj.shape)
    used_t = (count_t > 0) & np.array([task.role == "main" for task in design.tasks])
    levels = sum(len(attribute.levels) for attribute in design.attributes)
    if count_t[used_t].sum() < _LEAST_ANSWERS or offered_tj.size * levels > _LARGEST_CELLS:
        return
    offered_tj, score_tj, count_t = offered_tj[used_t], score_tj[used_t], count_t[used_t]

    def centred(x_tjf: Floats) -> Floats:
        x_tjf = x_tjf * offered_tj[:, :, None]
        mean_t1f = x_tjf.sum(axis=1, keepdims=True) / offered_tj.sum(axis=1)[:, None, None]
        return ((x_tjf - mean_t1f) * np.sqrt(count_t)[:, None, None])[offered_tj]

    y_r = centred((score_tj / count_t[:, None])[:, :, None])[:, 0]
    width = offered_tj.shape[1]
    positions_rf = centred(np.broadcast_to(np.eye(width), (len(count_t), width, width)))
    codes, better_kf = _codes(design)
    x_rf = np.hstack([centred(codes[used_t]), positions_rf])
    fits = [np.linalg.lstsq(x, y_r, rcond=1e-9) for x in (positions_rf, x_rf)]
    before = float(np.sum((y_r - positions_rf @ fits[0][0]) ** 2))
    after = float(np.sum((y_r - x_rf @ fits[1][0]) ** 2))
    added, spare = int(fits[1][2] - fits[0][2]), len(y_r) - len(count_t) - int(fits[1][2])
    if added < 1 or spare < 1:
        return
    from scipy.special import chdtrc, fdtrc

    chance = fdtrc(added, spare, max(before - after, 0) / added / max(after / spare, 1e-12))
    towards_k = better_kf @ fits[1][0][: better_kf.shape[1]]
    # In a small sample nothing may be explained because the tasks do not yet differ at all.
    noise = _noise(design, answers, width)
    differ = chdtrc(spare, after / noise) < 0.01
    if differ and spare >= _LEAST_SPARE and offered_tj.all():
        share_tj = score_tj / count_t[:, None]
        share_tj -= share_tj.mean(axis=1, keepdims=True)
        if other := _better_order(design, used_t, share_tj, count_t, x_rf, spare, noise):
            yield warning(
                f"The levels would explain the answers far better {other}. Check that each column "
                "of answers was matched to its own task."
            )
            return
    if differ and chance > _DOUBT and spare >= _LEAST_SPARE:
        yield warning(
            "Answers differ from task to task, but the levels explain this no better than chance, "
            f"as happens when answers are joined to the wrong tasks. {_ADVICE}"
        )
    elif chance < 0.05 and len(towards_k) > 1 and (towards_k < 0).all():
        yield warning(
            "Respondents favour the worse levels of every attribute that has a direction, as "
            f"happens when answer codes are reversed. {_ADVICE}"
        )


def _better_order(
    design: Design,
    used_t: Bools,
    share_tj: Floats,
    count_t: Floats,
    x_rf: Floats,
    spare: int,
    noise: float,
) -> str:
    """Words for another order of the tasks, if it leaves far less unexplained than this one."""
    basis_rf = np.linalg.svd(x_rf, full_matrices=False)[0][:, : np.linalg.matrix_rank(x_rf)]

    def misfit(order_t: Ints) -> float:
        y_r = (share_tj[order_t] * np.sqrt(count_t)[:, None]).ravel()
        # No order can be credited with less than the noise of the answers.
        return max(float(y_r @ y_r - np.square(y_r @ basis_rf).sum()), spare * noise)

    misfits = {words: misfit(order_t) for words, order_t in _other_orders(design, used_t)}
    if not misfits:
        return ""
    best = min(misfits, key=misfits.__getitem__)
    log_ratio = spare / 2 * np.log(misfit(np.arange(len(count_t))) / misfits[best])
    return best if log_ratio > np.log(_CLEAR_RATIO * len(misfits)) else ""


def _other_orders(design: Design, used_t: Bools) -> Iterator[tuple[str, Ints]]:
    """The usual slips: reversed, shifted by one, or two exchanged, in every block or in one."""
    row_t, by_block = np.cumsum(used_t) - 1, blocks(design)
    lists = [[t for t in tasks if used_t[t]] for tasks in by_block.values()]
    if len(set(map(len, lists))) > 1 or len(lists[0]) > _MOST_PLACES:
        return
    row_bp, place_p = row_t[np.array(lists)], np.arange(len(lists[0]))
    numbers = [next(iter(by_block.values())).index(t) + 1 for t in lists[0]]
    orders = {"in the reverse order": place_p[::-1]}
    orders["if each belonged to the next task"] = np.roll(place_p, 1)
    orders["if each belonged to the task before"] = np.roll(place_p, -1)
    for p, q in combinations(place_p.tolist(), 2):
        swapped_p = np.where(place_p == p, q, np.where(place_p == q, p, place_p))
        orders[f"with those to tasks {numbers[p]} and {numbers[q]} exchanged"] = swapped_p
    parts = {"": row_bp}
    if 1 < len(lists) <= _MOST_BLOCKS:
        parts |= {f" in block {block}": row_bp[[b]] for b, block in enumerate(by_block)}
    for (where, own_bp), (words, order_p) in product(parts.items(), orders.items()):
        order_t = np.arange(used_t.sum())
        order_t[own_bp] = own_bp[:, order_p]
        yield words + where, order_t


def _noise(design: Design, answers: SurveyAnswers, options: int) -> float:
    """The variance of a random answer's centred scores, per degree of freedom."""
    if design.kind == "rating":
        return float(np.nanvar(answers.answer_a)) / 2 or 1.0
    return 1 / options if design.kind == "choice" else 2 / (options - 1)


def _scores(
    design: Design, answers: SurveyAnswers, shape: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """Each option's total of picks less worst picks, or of ratings; and each task's answers."""
    score_tj = np.zeros(shape)
    given_a = ~np.isnan(answers.answer_a)
    if design.kind == "rating":
        np.add.at(score_tj[:, 1], answers.task_a[given_a], answers.answer_a[given_a])
    else:
        for pick_a, sign in ((answers.answer_a, 1), (answers.worst_a, -1)):
            if pick_a is not None:
                made_a = ~np.isnan(pick_a)
                np.add.at(score_tj, (answers.task_a[made_a], pick_a[made_a].astype(int)), sign)
    return score_tj, np.bincount(answers.task_a[given_a], minlength=shape[0]).astype(float)


def _codes(design: Design) -> tuple[Floats, Floats]:
    """Each option's coded levels; and, for each attribute with a direction, its best level's
    code less its worst's."""
    levels_tjk = np.array([task.levels for task in design.tasks])
    if design.kind == "best-worst-2":
        levels_tjk = np.where(np.eye(len(design.attributes), dtype=bool), levels_tjk, -1)
    missing = offered(design).shape[1] - levels_tjk.shape[1]
    levels_tjk = np.pad(levels_tjk, ((0, 0), (0, missing), (0, 0)), constant_values=-1)
    tables = []
    for attribute in design.attributes:
        table_lf = np.eye(len(attribute.levels))
        if attribute.values and design.kind not in ("best-worst-1", "best-worst-2"):
            table_lf = np.array(attribute.values)[:, None] / (np.ptp(attribute.values) or 1)
        tables.append(np.pad(table_lf, ((0, 1), (0, 0))))
    directions = [
        np.concatenate([(t[-2] - t[0]) * (k == index) for index, t in enumerate(tables)])
        * (1 if attribute.best_level == "last" else -1)
        for k, attribute in enumerate(design.attributes)
        if attribute.best_level
    ]
    codes = np.concatenate([table[levels_tjk[:, :, k]] for k, table in enumerate(tables)], axis=2)
    return codes, np.reshape(directions, (len(directions), codes.shape[2]))
