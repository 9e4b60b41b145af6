"""Finding the column of blocks by its values, where its name does not give it away.

A column of sex may count 1 and 2 as the blocks do, so the answers themselves must bear it out.
Axes: n respondents, p places in a block, b blocks, t tasks, j options, k attributes.
"""

from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.design import Design
from preflab.core.record import Floats, Ints
from preflab.surveys.joining.explained import CLEAR, explained
from preflab.surveys.task_cards import blocks

_ROWS = 500
_NEARLY_ALL = 0.98
_SHUFFLES = 20


def block_by_values(data: Dataset, design: Design, answers: Sequence[str]) -> str:
    """The one column under which the answers suit their tasks. `answers` go by place in a block."""
    by_block = blocks(design)
    if design.kind not in ("choice", "best-worst-1") or len(by_block) < 2:
        return ""
    places = min(len(answers), *map(len, by_block.values()))
    task_bp, number_b = np.array([own[:places] for own in by_block.values()]), list(by_block)
    pick_np = np.column_stack([data.column(name).as_floats()[0] for name in answers[:places]])
    row_n = np.flatnonzero(np.isfinite(pick_np).any(axis=1))[:_ROWS]
    pick_np, level_tjk = pick_np[row_n] - 1, np.array([task.levels for task in design.tasks])
    shown: dict[str, Ints] = {}
    for column in (column for column in data.columns if column.name not in answers):
        block_n = column.as_floats()[0][row_n]
        if np.isin(block_n, number_b).all() and len(np.unique(block_n)) > 1:
            shown[column.name] = task_bp[np.searchsorted(number_b, block_n)]
    if design.kind == "best-worst-1":
        found = [n for n, task_np in shown.items() if _were_offered(level_tjk[task_np], pick_np)]
        return found[0] if len(found) == 1 else ""
    if not shown:
        return ""
    scores = {n: _explained(level_tjk[task_np], pick_np) for n, task_np in shown.items()}
    best = max(scores, key=scores.__getitem__)
    # Any column is right for some people by chance, so it must beat its own values shuffled.
    random = np.random.default_rng(1)
    shuffled = (random.permutation(shown[best]) for _ in range(_SHUFFLES))
    rivals = [_explained(level_tjk[task_np], pick_np) for task_np in shuffled]
    rivals += [score for name, score in scores.items() if name != best]
    return best if scores[best] - max(rivals) >= CLEAR else ""


def _were_offered(level_npjk: Ints, item_np: Floats) -> bool:
    offered_np = (level_npjk[..., 0] == item_np[..., None]).any(axis=2)
    return bool(offered_np[np.isfinite(item_np)].mean() >= _NEARLY_ALL)


def _explained(level_npjk: Ints, pick_np: Floats) -> float:
    level_kr = level_npjk.reshape(-1, level_npjk.shape[3]).T
    attributes = (Column.of("level", level_r) for level_r in level_kr)
    return explained(attributes, pick_np.ravel(), level_npjk.shape[2])
