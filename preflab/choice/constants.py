"""Finding the opt-out and status quo rows, and the columns that are constants, not attributes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from preflab.choice.spec import ChoiceSpec
from preflab.choice.tasks import Tasks, Variable
from preflab.core.dataset import fold
from preflab.core.problem import Note, info, refuse, suggestion
from preflab.core.record import Bools, Floats

_NOTHING = {"0", "-", ".", "na", "n/a", "no", "none", "neither", "no treatment"}
_NOTHING |= {"opt out", "opt-out", "optout", "opt_out", "not applicable"}


@dataclass
class Constants:
    opt_out_r: Bools
    # The 0/1 columns that enter as constants, by name: their titles and rows.
    marks: dict[str, tuple[str, Bools]] = field(default_factory=dict)
    unasked: str = ""  # the name of a constant that PrefLab added on its own
    notes: list[Note] = field(default_factory=list)


def find_constants(tasks: Tasks, spec: ChoiceSpec, attributes: Mapping[str, Variable]) -> Constants:
    found = Constants(np.zeros(tasks.data.size, dtype=bool))
    flags = {
        name: attributes[name][0] == 1 for name in spec.numeric if _is_flag(attributes[name][0])
    }
    status_quo_r = _declared(tasks, spec, spec.status_quo, spec.status_quo_alternative)
    if status_quo_r is not None:
        found.marks[spec.status_quo or "status_quo"] = ("Status quo", status_quo_r)
    opt_out_r = _declared(tasks, spec, spec.opt_out, spec.opt_out_alternative)
    if opt_out_r is not None:
        found.opt_out_r = opt_out_r
        found.marks[spec.opt_out or "opt_out"] = ("Opt-out", opt_out_r)
    else:
        _recognise_marker(tasks, attributes, flags, found)
    for name, flag_r in flags.items():
        if name not in found.marks and len(attributes) > 1 and _follows_position(tasks, flag_r):
            found.marks[name] = (tasks.data.column(name).title, flag_r)
            found.notes.append(
                info(f"'{name}' always marks the same alternatives, so it is read as a constant.")
            )
    if spec.find_opt_out and not found.opt_out_r.any():
        others = {name: v for name, v in attributes.items() if name not in found.marks}
        _recognise_empty_rows(tasks, others, status_quo_r, found)
    return found


def _declared(tasks: Tasks, spec: ChoiceSpec, column: str, alternative: str) -> Bools | None:
    if column:
        marked_r = tasks.data.binary(column) == 1
    elif alternative:
        if not spec.alternative:
            raise refuse(
                f"Alternative '{alternative}' is named, but no column has the Alternative role.",
                "The setting 'alternative'",
                "Choose the column that names or numbers the options.",
            )
        codes_r, levels = tasks.data.categories(spec.alternative)
        marked_r = codes_r == level_number(levels, alternative, spec.alternative)
    else:
        return None
    if not marked_r.any() or (twice_t := tasks.per_task(marked_r) > 1).any():
        raise refuse(
            "An opt-out or status quo is one option of a task, but this column marks "
            f"{'several options of one task' if marked_r.any() else 'no row'}.",
            f"Column '{column or spec.alternative}'",
            "It should be 1 on that option's row and 0 on the others.",
            tasks.data.rows[marked_r & twice_t[tasks.task_r]] if marked_r.any() else (),
        )
    return marked_r


def level_number(levels: tuple[str, ...], level: str, column: str) -> int:
    folded = [fold(name) for name in levels]
    if fold(level) not in folded:
        raise refuse(
            f"There is no level '{level}'.", f"Column '{column}'", suggestion(level, levels)
        )
    return folded.index(fold(level))


def _is_flag(values_r: Floats) -> bool:
    return bool(((values_r == 0) | (values_r == 1)).all() and 0 < values_r.sum() < len(values_r))


def _follows_position(tasks: Tasks, flag_r: Bools) -> bool:
    share_j = np.bincount(tasks.position_r, flag_r) / np.bincount(tasks.position_r)
    return bool(((share_j == 0) | (share_j == 1)).all())


def _says_nothing(variable: Variable) -> Bools:
    """Rows that are empty, zero, or a word such as 'none'."""
    values_r, levels = variable
    nothing = [n for n, level in enumerate(levels) if fold(level) in _NOTHING] if levels else [0]
    return np.isnan(values_r) | np.isin(values_r, nothing)


def _recognise_marker(
    tasks: Tasks, attributes: Mapping[str, Variable], flags: Mapping[str, Bools], found: Constants
) -> None:
    """Take a 0/1 attribute as the opt-out's own column if its rows have no other attribute."""
    for name, flag_r in flags.items():
        per_task_t = tasks.per_task(flag_r)
        others = [variable for other, variable in attributes.items() if other != name]
        if not others or per_task_t.max() > 1 or per_task_t.mean() < 0.2:
            continue
        if all(_is_absent(variable, flag_r) for variable in others):
            found.opt_out_r = flag_r
            found.marks[name] = ("Opt-out", flag_r)
            found.notes.append(
                info(f"'{name}' marks options with no attributes: it is the opt-out's constant.")
            )
            return


def _is_absent(variable: Variable, marked_r: Bools) -> bool:
    values_r, levels = variable
    inside = values_r[marked_r]
    own_level = (
        bool(levels) and (inside == inside[0]).all() and inside[0] not in values_r[~marked_r]
    )
    return bool(own_level or _says_nothing((inside, levels)).all())


def _recognise_empty_rows(
    tasks: Tasks, attributes: Mapping[str, Variable], status_quo_r: Bools | None, found: Constants
) -> None:
    if not attributes:
        return
    empty_r = np.logical_and.reduce([_says_nothing(v) for v in attributes.values()])
    if status_quo_r is not None:
        empty_r &= ~status_quo_r
    if not empty_r.any():
        return
    if len(attributes) < 2 or (tasks.per_task(empty_r) != 1).any():
        # Zeros here and there are real levels. Wholly empty rows are an opt-out that only some
        # tasks offer, unless they are so rare that they look like lost data.
        empty_r &= np.logical_and.reduce([np.isnan(v[0]) for v in attributes.values()])
        per_task_t = tasks.per_task(empty_r)
        if per_task_t.max() > 1 or per_task_t.mean() < 0.2:
            return
    found.opt_out_r = empty_r
    found.unasked = "opt_out" if "opt_out" not in attributes.keys() | found.marks else "opt-out"
    found.marks[found.unasked] = ("Opt-out", empty_r)
