"""Answers drawn from the fitted model, with each person's raw score and missing answers kept.

Given the score, answers do not depend on the person's measure, so the draws assume nothing about
how people are distributed. Items are drawn in turn, each given the score still to be made up.

Axes: n persons, g score groups, i parts, x scores, r scores on the items to come, b samples.
"""

from collections.abc import Iterator

import numpy as np

from preflab.core.record import Floats, Ints
from preflab.rasch.model.likelihood import ScoreGroups, score_probabilities

_BLOCK_CELLS = 2**22


def draw_given_score(
    thresholds_ik: Floats,
    groups: ScoreGroups,
    theta_g: Floats,
    group_n: Ints,
    samples: int,
    random: np.random.Generator,
) -> Iterator[tuple[Ints, Ints]]:
    """Block by block, the persons' groups (n) and scores (i, b, n), with 0 for no answer.

    `theta_g` cancels out. Near each group's own measure, it keeps the sums from underflowing.
    """
    items, width = thresholds_ik.shape[0], thresholds_ik.shape[1] + 1
    per_person = items * max(samples, width * int(groups.score_g.max()))
    block = max(1, _BLOCK_CELLS // per_person)
    for start in range(0, len(group_n), block):
        own_n = group_n[start : start + block]
        g, place_n = np.unique(own_n, return_inverse=True)
        p_gix = score_probabilities(thresholds_ik, theta_g[g])[0]
        p_gix[groups.answered_gi[g] == 0] = np.arange(width) == 0
        length = int(groups.score_g[g].max()) + 1
        below_ixgr = _distributions(p_gix, length)
        cell_bn = np.tile(place_n * length + groups.score_g[own_n], (samples, 1))
        x_ibn = np.zeros((items, *cell_bn.shape), dtype=np.int8)
        for x_bn, below_xgr in zip(x_ibn, below_ixgr, strict=True):
            uniform_bn = random.random(cell_bn.shape, dtype=np.float32)
            for below_gr in below_xgr:
                x_bn += uniform_bn >= below_gr.take(cell_bn)
            cell_bn -= x_bn
        yield own_n, x_ibn


def _distributions(p_gix: Floats, length: int) -> Floats:
    """P(X_i <= x | this item and the later ones add up to r), as (i, x, g, r), below the top x."""
    size, items, width = p_gix.shape
    below_ixgr = np.empty((items, width - 1, size, length), dtype=np.float32)
    padded_gr = np.zeros((size, width - 1 + length))  # P(the later items add up to r), from r < 0
    padded_gr[:, width - 1] = 1
    joint_xgr = np.empty((width, size, length))
    for i in reversed(range(items)):
        for x in range(width):
            first = width - 1 - x
            np.multiply(p_gix[:, i, x, None], padded_gr[:, first : first + length], joint_xgr[x])
            if x:
                joint_xgr[x] += joint_xgr[x - 1]
        padded_gr[:, width - 1 :] = joint_xgr[-1]
        below_ixgr[i] = joint_xgr[:-1] / np.maximum(joint_xgr[-1], 1e-300)
    return below_ixgr
