"""Columns that the survey recorded and did not show: bookkeeping, and copies of the pick.

Axes: r rows of options that were offered, t tasks, k columns.
"""

import re

import numpy as np

from preflab.choice.data.guess_candidates import FEW_TASKS, MANY_VALUES, SELDOM, Candidates
from preflab.choice.data.guess_second_answers import ask_if_judged, ask_if_rated
from preflab.choice.data.layout import is_in_runs
from preflab.core.record import Bools, Floats, Ints
from preflab.data.column_names import (
    ALTERNATIVE,
    BLOCK,
    WORST,
    squeezed,
    words,
)
from preflab.data.respondents import MOST_LEVELS, place_in_group
from preflab.numerics.grouping import distinct_rows

_BOOKKEEPING = {*WORST, *BLOCK, "best", "pair", "pos", "row", "rownumber", "index", "rank", "order"}
_RECORDED = re.compile(
    r"(.* )?(seconds|ms|msec|timestamp|latency|dwell|rt|id|pred|predicted|fitted|phat|utility"
    r"|(response|reaction|decision|page|task|answer|viewing) ?time|time ?(spent|taken|stamp))"
)


def drop_records(found: Candidates) -> None:
    """Leave out what the survey recorded, as opposed to what it showed."""
    for name in list(found.names):
        column = found.column(name)
        if _copies_the_outcome(found, name):
            found.drop(name, "it follows from the answer")
        elif squeezed(name) in ALTERNATIVE:
            found.drop(name, "it only tells the options apart")
        elif squeezed(name) in _BOOKKEEPING or _is_named_as_a_record(name):
            found.drop(name, "its name says that it is a record, not an attribute")
        elif column.kind == "identifier" or (
            column.kind == "categorical" and len(found.table.levels[name]) > MOST_LEVELS
        ):
            found.drop(name, "it has too many different values")
        elif column.texts is None and _numbers_the_rows(found, column.as_floats()[0]):
            found.drop(name, "it numbers the rows")
        elif _tags_each_person(found, name):
            found.drop(name, "it marks one row of each person")
        elif _labels_the_rows(found, name):
            found.drop(name, "it names each row's task and option")
        elif _describes_people(found, name):
            found.drop(name, "it differs between people, and hardly ever between options")
        elif column.kind == "categorical":
            ask_if_judged(found, name)


def _tags_each_person(found: Candidates, name: str) -> bool:
    """As Stata's tag() does, to count people. In a fixed design, a level's dummy may do so too."""
    if name not in found.table.binary or not re.search("tag|first|flag|pickone", squeezed(name)):
        return False
    return bool(np.array_equal(found.values(name) == 1, place_in_group(found.person_r) == 0))


def _labels_the_rows(found: Candidates, name: str) -> bool:
    """Such as '1x1', '1x2', '2x1' and so on, of which nobody meets one twice."""
    levels = found.table.levels[name]
    numbered = all(re.fullmatch(r"\D*\d+\D+\d+", level) for level in levels)
    several_tasks = len(levels) > 2 * np.bincount(found.task_r).max()
    is_text = found.column(name).texts is not None
    return bool(is_text and numbered and several_tasks) and found.table.is_distinct_within(
        name, found.person_r
    )


def _describes_people(found: Candidates, name: str) -> bool:
    """With a few slips, as when a spreadsheet was filled down from the wrong row."""
    codes_r, task_r = found.table.codes[name], found.task_r
    member_t = distinct_rows([task_r])[1]
    varies_t = np.bincount(task_r, codes_r != codes_r[member_t][task_r]) > 0
    if not 0 < varies_t.mean() < SELDOM:
        return False
    # A rare level's dummy seldom varies either, but then it is 0 in all the other tasks.
    steady = member_t[~varies_t]
    counts = np.unique(codes_r[steady], return_counts=True)[1]
    # An attribute that overlaps in most tasks still changes from one task to the next.
    pairs = distinct_rows([found.person_r[steady], codes_r[steady]])[1]
    own = len(pairs) < (1 + SELDOM) * len(np.unique(found.person_r[steady]))
    return bool(own and counts.sum() - counts.max() > 2 * varies_t.sum())


def _is_named_as_a_record(name: str) -> bool:
    return bool(_RECORDED.fullmatch(words(name)) or re.search(r"[a-z]I[Dd]$", name))


def _copies_the_outcome(found: Candidates, name: str) -> bool:
    picked_r, task_r = found.picked_r, found.task_r
    if picked_r is None or picked_r.all() or not picked_r.any():
        return False
    codes_r = found.table.codes[name]
    kinds = len(np.unique(codes_r))
    if picked_r.sum() < FEW_TASKS:
        return kinds == 2 and len(distinct_rows([codes_r, picked_r])[1]) == 2
    answered_r = (np.bincount(task_r, picked_r) > 0)[task_r] | (task_r.max() + 1 == len(task_r))
    on, off = np.unique(codes_r[picked_r]), np.unique(codes_r[answered_r & ~picked_r])
    if (kinds <= MANY_VALUES or len(off) == 1) and not np.isin(on, off).any():
        return True
    if task_r.max() + 1 == len(task_r) or found.column(name).kind != "numeric":
        return False
    values_r = np.nan_to_num(found.values(name))
    if len(off) == 1 and not values_r[~picked_r].any() and len(on) > 2:
        return True  # recorded only for the option picked
    if len(off) == 1 and (codes_r[picked_r] != off[0]).sum() > max(
        3 * FEW_TASKS, picked_r.sum() / 5
    ):
        return True  # marks some of the picks, such as those on the left, and nothing else
    if name in found.table.binary and _recodes_the_picks(task_r, picked_r, values_r == 1):
        return True
    own_t = np.bincount(task_r, values_r * picked_r)
    gap_r = (own_t[task_r] - values_r)[answered_r & ~picked_r]
    if gap_r.size and max((gap_r > 0).mean(), (gap_r < 0).mean()) > 0.995:
        return True
    if name in found.table.binary and not own_t.any() and np.bincount(task_r, values_r).max() == 1:
        return bool(values_r.sum() > 0.9 * picked_r.sum()) and not _is_one_place(found, values_r)
    ask_if_rated(found, name, gap_r[gap_r != 0])
    return False


def _recodes_the_picks(task_r: Ints, picked_r: Bools, marked_r: Bools) -> bool:
    """The picks, with some moved to one option, as unsure ones often are to the status quo."""
    place_r, moved_r = place_in_group(task_r), marked_r & ~picked_r
    if np.bincount(task_r, marked_r).max() > 1 or moved_r.sum() < FEW_TASKS:
        return False
    there_r = place_r == place_r[moved_r][0]
    # Both must be common: a file may list the pick first in every task.
    kept_r, elsewhere_r = picked_r & there_r, marked_r & ~there_r
    common = min(kept_r.sum(), elsewhere_r.sum()) >= FEW_TASKS
    return bool(common and marked_r[kept_r].all() and picked_r[elsewhere_r].all())


def _is_one_place(found: Candidates, values_r: Floats) -> bool:
    return is_in_runs(found.task_r) and len(set(np.diff(np.flatnonzero(values_r)))) == 1


def _numbers_the_rows(found: Candidates, cells_r: Floats) -> bool:
    if len(cells_r) <= 20 or np.isnan(cells_r).any():
        return False
    if (np.diff(cells_r) > 0).all():
        return True
    if (cells_r % 1).any():
        return False
    if len(np.unique(cells_r)) == len(cells_r) and (np.median(np.diff(np.sort(cells_r))) == 1):
        return True
    order = np.argsort(found.person_r, kind="stable")
    steps = np.diff(cells_r[order])[np.diff(found.person_r[order]) == 0]
    several_tasks = found.task_r.max() + 1 >= 3 * len(np.unique(found.person_r))
    return bool(several_tasks and (steps > 0).all())
