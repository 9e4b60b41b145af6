"""Telling a respondent's further visits from copies of one questionnaire, as in joined data."""

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import Note, counted, info, warning
from preflab.core.record import Bools, Floats, Ints
from preflab.data.column_names import TASK, find_named, guess_respondent, names_people
from preflab.numerics.grouping import distinct_rows

_MOSTLY = 0.8  # of those with several rows. Few patients give the same five answers at every visit


def questionnaires(
    data: Dataset, respondent: str, answers_r5: Ints, group_r: Floats
) -> tuple[Bools | None, list[Note]]:
    """The rows to count, or None if each is a questionnaire of its own."""
    if not (name := respondent or guess_respondent(data)):
        return None, []
    code_r, ids = data.column(name).coded()
    person_r = np.where(code_r < 0, len(ids) + np.arange(data.size), code_r)
    unit_r, first_u = distinct_rows([person_r, *([group_r] if group_r.size else [])])
    several_u = np.bincount(unit_r) > 1
    if not several_u.any():
        return None, []
    member_d = distinct_rows([unit_r, *answers_r5.T])[1]
    filled_d = member_d[answers_r5[member_d].any(axis=1)]
    states_u = np.bincount(unit_r[filled_d], minlength=len(first_u))
    # The healthy do repeat themselves, so they are judged only if there is nobody else.
    ill_u = several_u & (np.bincount(unit_r, (answers_r5 > 1).any(axis=1)) > 0)
    if np.mean(states_u[ill_u if ill_u.any() else several_u] <= 1) < _MOSTLY:
        return None, _about_visits(data, name) if respondent or names_people(
            data.column(name)
        ) else []
    counted_r = np.zeros(data.size, dtype=bool)
    counted_r[filled_d] = counted_r[first_u[states_u == 0]] = True
    people = counted(len(np.unique(person_r)), "respondent")
    text = f"The {data.size:,} rows repeat the answers of {people} ('{name}'), which count once."
    notes = [info(text)]
    if (states_u > 1).any():
        text = (
            f"The answers of {counted(int((states_u > 1).sum()), 'respondent')} change from row to "
            "row, and each different state was counted. Check these rows."
        )
        notes.append(warning(text))
    return counted_r, notes


def _about_visits(data: Dataset, name: str) -> list[Note]:
    text = (
        f"Some respondents ('{name}') have several rows with different answers, so each row counts "
        "as a questionnaire. Summarise by visit to count each person once."
    )
    return [warning(text) if find_named(data.names, TASK) else info(text)]
