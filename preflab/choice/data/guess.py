"""Guessing the roles of a choice file's columns from their names and their patterns."""

from typing import Any

import numpy as np

from preflab.choice.data.spec import TASK_ROLE
from preflab.core.dataset import Column, Dataset
from preflab.core.record import Floats, Ints
from preflab.data.column_names import (
    ALTERNATIVE,
    ANY_TASK,
    CHOSEN,
    OPT_OUT,
    STATUS_QUO,
    find_named,
    guess_respondent,
    squeezed,
)
from preflab.numerics.grouping import distinct_rows
from preflab.numerics.inference import dependent_sets

_NOT_ATTRIBUTES = {"worst", "block", "version", "row", "rownumber", "index", "rank", "seconds"}
_SAMPLE_ROWS = 6000
_MOST_COLUMNS = 150


def guess_roles(data: Dataset) -> dict[str, Any]:
    """Settings for a ChoiceSpec. A role that nothing fits is left out."""
    data = Dataset(columns=data.columns[:_MOST_COLUMNS], rows=data.rows)
    respondent = guess_respondent(data)
    if data.size > _SAMPLE_ROWS:
        data = data.take(_sample_rows(data, respondent))
    binary = [column.name for column in data.columns if column.is_binary]
    codes = {column.name: column.coded()[0] for column in data.columns}
    filled = (name for name in data.names if name not in binary and (codes[name] >= 0).mean() > 0.9)
    respondent = respondent or next(filled, "")
    roles: dict[str, Any] = {
        "respondent": respondent,
        "chosen": find_named(binary, (*CHOSEN, "res", "y")),
    }
    roles["task"] = find_named(set(data.names) - {respondent}, ANY_TASK)
    if role := find_named(data.names, (squeezed(TASK_ROLE),)):
        roles["task_role"] = role
    if respondent and not (roles["task"] and roles["chosen"]):
        roles |= _by_pattern(data, codes, roles, binary)
    if not (respondent and roles["task"]):
        return roles
    return _with_option_roles(data, codes, roles, binary)


def _with_option_roles(
    data: Dataset, codes: dict[str, Ints], roles: dict[str, Any], binary: list[str]
) -> dict[str, Any]:
    """The roles of the columns that vary between the options of a task."""
    respondent = roles["respondent"]
    task_r, member_t = distinct_rows([codes[respondent], codes[roles["task"]]])
    if len(member_t) == data.size:
        # These may be yes/no tasks, whose attributes vary within a person. Only the user can say.
        task_r, member_t = distinct_rows([codes[respondent]])
    varying = [
        name
        for name, codes_r in codes.items()
        if (codes_r != codes_r[member_t][task_r]).any() and name not in roles.values()
    ]
    alternative = find_named(varying, ALTERNATIVE)
    if alternative and len(distinct_rows([task_r, codes[alternative]])[1]) == data.size:
        roles["alternative"] = alternative
    marks = [name for name in varying if name in binary]
    roles["opt_out"] = find_named(marks, OPT_OUT)
    roles["status_quo"] = find_named(marks, STATUS_QUO)
    attributes = [
        column
        for column in map(data.column, varying)
        if column.name not in roles.values()
        and squeezed(column.name) not in _NOT_ATTRIBUTES
        and column.kind != "identifier"
        and not _numbers_the_rows(column)
    ]
    roles["categorical"] = tuple(c.name for c in attributes if c.kind == "categorical")
    numeric = {c.name: c.as_floats()[0] for c in attributes if c.kind == "numeric"}
    roles["numeric"] = _without_copies(numeric, task_r, member_t)
    return roles


def guess_random(roles: dict[str, Any]) -> dict[str, Any]:
    """The roles, with every attribute and marked constant as a normal random coefficient."""
    names = [*roles.get("numeric", ()), *roles.get("categorical", ())]
    names += [roles[role] for role in ("opt_out", "status_quo") if roles.get(role)]
    return roles | {"random": dict.fromkeys(names, "normal")}


def _sample_rows(data: Dataset, respondent: str) -> Ints:
    """All the rows of some respondents, wherever in the file they lie."""
    if not respondent:
        return np.arange(_SAMPLE_ROWS)
    cells_r = data.column(respondent).cells
    wanted = np.unique(cells_r[:: max(1, data.size // 100)])
    rows = np.flatnonzero(wanted[np.searchsorted(wanted[:-1], cells_r)] == cells_r)
    return rows[: 10 * _SAMPLE_ROWS] if len(rows) else np.arange(_SAMPLE_ROWS)


def _by_pattern(
    data: Dataset, codes: dict[str, Ints], roles: dict[str, Any], binary: list[str]
) -> dict[str, str]:
    """A task and a chosen column such that nearly every task has exactly one 1."""
    tasks = [roles["task"]] if roles["task"] else [n for n in data.names if n not in binary][:12]
    marks = [roles["chosen"]] if roles["chosen"] else binary
    marks = [name for name in marks if squeezed(name) not in OPT_OUT + STATUS_QUO]
    for task in tasks:
        task_r, member_t = distinct_rows([codes[roles["respondent"]], codes[task]])
        if task == roles["respondent"] or len(member_t) > data.size / 1.5:
            continue
        for chosen in marks:
            picked_r = data.column(chosen).as_floats()[0] == 1
            gaps = np.diff(np.flatnonzero(picked_r))
            # A constant also has one 1 per task, but always in the same place.
            if (np.bincount(task_r, picked_r) == 1).mean() > 0.9 and len(set(gaps)) > 1:
                return {"task": task, "chosen": chosen}
    return {}


def _numbers_the_rows(column: Column) -> bool:
    return (
        column.texts is None and len(column.cells) > 20 and bool((np.diff(column.cells) > 0).all())
    )


def _without_copies(numeric: dict[str, Floats], task_r: Ints, member_t: Ints) -> tuple[str, ...]:
    """Leave out columns that repeat others, such as a cost given again in thousands."""
    if not numeric:
        return ()
    x_rk = np.nan_to_num(np.column_stack(list(numeric.values())))
    x_rk -= x_rk[member_t][task_r]
    names, dropped = list(numeric), set()
    for group in dependent_sets(x_rk.T @ x_rk):
        # Of two scalings, the smaller numbers give the more readable coefficient.
        sizes = np.abs(x_rk[:, group]).max(axis=0)
        dropped.add(group[0] if len(group) == 2 and sizes[0] > sizes[1] else group[-1])
    return tuple(name for index, name in enumerate(names) if index not in dropped)
