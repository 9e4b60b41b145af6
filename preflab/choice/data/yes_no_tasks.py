"""Yes/no tasks, which have one row each, as choices between the offer and an opt-out."""

from typing import TypeVar

import numpy as np

from preflab.choice.data.spec import ChoiceSpec
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import refuse
from preflab.numerics.grouping import distinct_rows

S = TypeVar("S", bound=ChoiceSpec)

_OTHER_CONSTANTS = ("opt_out", "opt_out_alternative", "status_quo", "status_quo_alternative")


def with_refusals(data: Dataset, spec: S) -> tuple[Dataset, S]:
    """Each row twice, the second as the opt-out, and the settings that read them so."""
    place = "The setting 'yes_no'"
    if any(getattr(spec, name) for name in _OTHER_CONSTANTS) or spec.constants:
        raise refuse(
            "Yes/no tasks have one constant, for saying no, which PrefLab adds itself.",
            place,
            "Remove the opt-out, the status quo and the constants for alternatives.",
        )
    task_r, _ = distinct_rows([data.identifiers(name)[0] for name in (spec.respondent, spec.task)])
    if (shared_r := np.bincount(task_r)[task_r] > 1).any():
        raise refuse(
            "A yes/no task has one row, but some of these tasks have several.",
            place,
            "Untick it if each row is one option of a task, or else number every offer separately.",
            data.rows[shared_r],
        )
    yes_r = data.binary(spec.chosen)
    for column in map(data.column, (*spec.numeric, *spec.categorical)):
        if (empty_r := column.missing & ~np.isnan(yes_r)).any():
            raise refuse(
                f"The attribute '{column.name}' is empty for some offers.",
                f"Column '{column.name}'",
                "Fill in the level that was shown, or leave these rows out.",
                data.rows[empty_r],
            )
    both = data.select(spec.used_columns()).take(np.repeat(np.arange(data.size), 2))
    refusal_r = np.arange(both.size) % 2 == 1
    for column in map(both.column, (*spec.numeric, *spec.categorical)):
        cells = np.where(refusal_r, np.nan if column.texts is None else -1, column.cells)
        both = both.with_column(column.replace(cells=cells))
    name = "opt_out" if "opt_out" not in both.names else "opt-out"
    both = both.with_column(Column.of(spec.chosen, np.column_stack([yes_r, 1 - yes_r]).ravel()))
    both = both.with_column(Column.of(name, refusal_r))
    return both, spec.replace(opt_out=name, alternative="")
