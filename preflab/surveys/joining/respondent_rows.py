"""Which rows of an export count as respondents."""

from collections.abc import Iterable

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import counted, info, quoted, refuse, warning
from preflab.core.record import Bools, Floats
from preflab.data.reading.screening.platform_records import PREVIEWS, trial_rows
from preflab.numerics.grouping import distinct_rows


def respondents(data: Dataset, answered_n: Bools, keep_previews: bool) -> Dataset:
    """Leaves out, with an account, those with no answer and Qualtrics's previews and tests."""
    if not answered_n.any():
        raise refuse(
            "Nobody has answered any task.",
            "The columns of answers",
            "Check that these are the right columns, and the right export.",
        )
    trial_n = trial_rows(data)
    notes = []
    if keep_previews or not (answered_n & ~trial_n).any():
        if count := int((trial_n & answered_n).sum()):
            notes.append(
                warning(
                    f"The answers include {counted(count, 'preview or test', 'previews or tests')}."
                )
            )
        trial_n = np.zeros(data.size, dtype=bool)
    elif trial_n.any():
        notes.append(info(f"Left out as a preview or test: {counted(int(trial_n.sum()), 'row')}."))
    if count := int((~answered_n & ~trial_n).sum()):
        notes.append(info(f"Left out for holding no answer: {counted(count, 'row')}."))
    kept = data.without(trial_n, PREVIEWS)
    return kept.without(~answered_n[~trial_n], "No answer given").replace(notes=tuple(notes))


def identifier(data: Dataset, respondent: str, *within: str) -> Column:
    """The column of identifiers, or row numbers. With the columns `within`, it tells all rows
    apart."""
    if not respondent:
        return Column.of("respondent", data.rows, kind="identifier")
    column = data.column(respondent)
    keys = [data.identifiers(name)[0] for name in (respondent, *within) if name]
    key_n, _ = distinct_rows(keys)
    if (again_n := np.bincount(key_n)[key_n] > 1).any():
        people = dict.fromkeys(column.text(int(n)) for n in np.flatnonzero(again_n))
        raise refuse(
            f"More than one row holds the answers of {quoted(people, 3)}"
            f"{' to the same task' if any(within) else ''}.",
            f"Column '{column.name}'",
            "Keep one row of each, or choose a column that tells them apart.",
            data.rows[again_n],
        )
    return column.replace(name="respondent", kind="identifier")


def other_columns(data: Dataset, used: Iterable[str]) -> list[Column]:
    """What else the file says about each row."""
    taken = {data.column(name).name for name in used if name}
    return [column for column in data.columns if column.name not in taken]


def without_ties(best_a: Floats, worst_a: Floats) -> tuple[Floats, Floats, int]:
    """Empties tasks with the same best and worst, since nothing says which was the slip."""
    tied_a = best_a == worst_a
    return np.where(tied_a, np.nan, best_a), np.where(tied_a, np.nan, worst_a), int(tied_a.sum())


def tie_warning(count: int) -> str:
    return (
        f"In {counted(count, 'task')} the same option was picked as best and as worst. "
        "Both picks count as unanswered."
    )
