"""How many tasks and blocks a design has, unless its plan says."""

import math

import numpy as np

from preflab.core.design import Design
from preflab.design.curvature import sought_curves
from preflab.design.efficient.constraints import Limits
from preflab.design.information import DesignModel
from preflab.design.orthogonal.arrays import full_factorial
from preflab.design.plan import Plan, is_partial
from preflab.design.settings import MOST_TASKS

_LISTED_TASKS = 20_000
_USUAL_LOAD = 12  # tasks per person
_LIGHTEST_LOAD = 8
_HEAVIEST_LOAD = 16


def least_tasks(model: DesignModel) -> int:
    return math.ceil(model.size / (model.options - 1))


def usual_tasks(model: DesignModel, plan: Plan) -> int:
    """At least twice the least, in equal blocks of about 12, at a size that balances the levels."""
    design, limits = model.design, Limits(model.design, plan)
    count = len(design.attributes)
    varied = max(count - plan.overlap, 1) / count
    # For each attribute, the cells that a task has for it and the levels that share them.
    cells = [(len(g), len(own)) for g in limits.groups for own in limits.available[g[0]]]
    shown = varied if is_partial(design, plan) else 1
    curved = model.size + sum(curve.size for curve in sought_curves(model, plan))
    # An opt-out tells of its own constant, and sets no more levels against each other.
    idle = int(design.kind == "choice" and bool(design.opt_out) and len(design.alternatives) > 1)
    contrasts = model.options - 1 - idle
    low = max(
        _LIGHTEST_LOAD,
        math.ceil(2 * math.ceil((model.size - idle) / contrasts) / varied),
        math.ceil(1.25 * (curved - idle) / contrasts / varied),
        *(math.ceil(2 * levels / each / shown) for each, levels in cells),
    )

    def drawbacks(tasks: int) -> tuple[float, ...]:
        blocks = plan.blocks or usual_blocks(tasks)
        gap = abs(tasks / blocks - _USUAL_LOAD)
        unbalanced = sum(tasks * each % levels > 0 for each, levels in cells)
        return tasks % blocks > 0, max(gap, 2), unbalanced, gap

    high = max(low, _USUAL_LOAD * (plan.blocks or 1)) + max(_USUAL_LOAD, plan.blocks or 1)
    wanted = min(range(low, high if low > _HEAVIEST_LOAD else high - 4), key=drawbacks)
    if not plan.allow_repeats:
        wanted = min(wanted, max(distinct_tasks(design, plan), least_tasks(model)))
    return min(wanted, MOST_TASKS)


def distinct_tasks(design: Design, plan: Plan) -> int:
    """How many different tasks are allowed, if they are few enough to list; or else the limit."""
    limits = Limits(design, plan)
    cells = [levels for own in limits.available for levels in own]
    if math.prod(map(len, cells)) > _LISTED_TASKS:
        return MOST_TASKS
    varying = [place for place, levels in enumerate(cells) if len(levels) > 1]
    picks_tv = full_factorial([len(cells[place]) for place in varying] or [1])
    every_tc = np.tile(np.array([levels[0] for levels in cells], np.int8), (len(picks_tv), 1))
    for place, pick_t in zip(varying, picks_tv.T, strict=False):
        every_tc[:, place] = np.array(cells[place])[pick_t]
    faults_t, keys_t = limits.examine(every_tc.reshape(len(every_tc), len(limits.available), -1))
    return len(np.unique(keys_t[faults_t == 0]))


def usual_blocks(tasks: int) -> int:
    """Equal blocks if they can be of a usual length, and otherwise nearly equal ones."""
    if tasks <= _HEAVIEST_LOAD:
        return 1
    loads = [n for n in range(_LIGHTEST_LOAD, _HEAVIEST_LOAD + 1) if tasks % n == 0]
    if loads:
        return tasks // min(loads, key=lambda load: abs(load - _USUAL_LOAD))
    return max(round(tasks / _USUAL_LOAD), 2)
