"""Columns that a table of visits fills only on each person's first row, as REDCap's exports do."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import counted
from preflab.data.column_names import all_named, guess_identifier, words
from preflab.data.visit_names import VISIT

FILL_COMMAND = "Fill in each person's rows"
_FEWEST_PEOPLE = 3  # with a value and a later row, before the pattern means anything
# What stays true of a person. A score that was taken only once says nothing of a later visit.
_LASTING = re.compile(
    r"\b(age|sex|gender|female|male|ethnic\w*|race|educ\w*|arm|allocation|site|cent(re|er))\b"
)


def recorded_once(data: Dataset, names: Iterable[str]) -> tuple[str, tuple[str, ...]]:
    """The column of people, and those of `names` that are empty on all but their first rows."""
    if not (person := guess_identifier(data)):
        return "", ()
    _, first_n, rows_n = np.unique(data.column(person).cells, return_index=True, return_counts=True)
    later_r = np.ones(data.size, dtype=bool)
    later_r[first_n] = False

    def is_once(name: str) -> bool:
        filled_r = ~data.column(name).missing
        return not filled_r[later_r].any() and filled_r[first_n[rows_n > 1]].sum() >= _FEWEST_PEOPLE

    return person, tuple(filter(is_once, names))


def visit_candidates(data: Dataset) -> list[str]:
    """The columns with a visit's name, without such as a wave of recruitment."""
    named = all_named(data.names, VISIT)
    once = recorded_once(data, named)[1]
    return [name for name in named if name not in once]


def lasting_characteristics(data: Dataset) -> tuple[str, tuple[str, ...]]:
    """As `recorded_once`, for those that surely hold at the later visits too."""
    names = [name for name in data.names if _LASTING.search(words(name))]
    return recorded_once(data, names if visit_candidates(data) else ())


def emptiest(data: Dataset, names: Sequence[str]) -> str:
    """A further sentence about incomplete rows: the column that costs most, and any remedy."""
    empty = {name: int(data.column(name).missing.sum()) for name in names}
    if not empty or not empty[worst := max(empty, key=empty.__getitem__)]:
        return ""
    text = f" '{worst}' is empty in {counted(empty[worst], 'row')}"
    if not recorded_once(data, [worst])[1]:
        return f"{text}."
    return (
        f"{text}, since only each person's first row has it. If it holds at later visits too, "
        f"choose Columns > {FILL_COMMAND} in the Data workspace."
    )
