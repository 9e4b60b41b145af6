"""Guessing the roles of a file of ratings."""

from typing import Any

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.record import Floats
from preflab.data.column_names import all_worded, find_named, guess_respondent
from preflab.data.person_variables import person_columns
from preflab.data.study_columns import is_bookkeeping

_NAMES = {
    "rating": ("rating", "preference", "slider", "response", "score", "y"),
    "treatment": ("treatment", "therapy", "drug", "arm", "treatmentreceived"),
    "satisfaction": ("satisfaction", "outcome", "z"),
    "true_cluster": ("truephenotype", "truecluster", "trueclass"),
    "true_treatment": ("truebest", "truerecommendation", "truetreatment"),
}
_TREATMENT_WORDS = ("treatment", "therapy", "drug", "arm", "medication")
_NOT_THE_OUTCOME = (
    *("previous", "prior", "past", "baseline", "bl", "pre", "before"),
    *("preferred", "true", "number", "line"),
)
_SATISFACTION_WORDS = ("satisfaction", "tsqm")
_MOST_ARMS = 8
_A_COPY = 0.97  # a correlation with the rating


def guess_roles(data: Dataset) -> dict[str, Any]:
    roles: dict[str, Any] = {role: find_named(data.names, usual) for role, usual in _NAMES.items()}
    roles["respondent"] = guess_respondent(data)
    if not roles["respondent"]:
        return roles
    roles |= _worded_outcome(data, roles)
    person_r = data.column(roles["respondent"]).cells[:20_000]
    order_r = np.argsort(person_r, kind="stable")
    same_r = np.diff(person_r[order_r]) == 0
    # A difference changes from task to task, and goes both ways.
    rating_r = data.column(roles["rating"]).as_floats()[0] if roles["rating"] else np.zeros(0)
    rating_r = np.nan_to_num(rating_r[:20_000][order_r]) if rating_r.size else rating_r
    differences = []
    for column in data.columns[:200]:
        if (
            column.texts is None
            and column.name not in roles.values()
            and not is_bookkeeping(column)
        ):
            x_r = np.nan_to_num(column.as_floats()[0][:20_000][order_r])
            changes = np.diff(x_r)[same_r].any() and x_r.min() <= 0 <= x_r.max()
            if changes and not _follows(x_r, rating_r):
                differences.append(column.name)
    return roles | {"differences": tuple(differences)}


def _worded_outcome(data: Dataset, roles: dict[str, Any]) -> dict[str, str]:
    """Longer names, such as 'Drug received', where only one column about the patient fits."""
    if roles["treatment"] and roles["satisfaction"]:
        return {}
    own = [c for c in person_columns(data, roles["respondent"]) if c.name not in roles.values()]
    # Among all the columns, since those about the patient leave out later visits.
    amounts = [c.name for c in data.columns if c.kind == "numeric" and c.name not in roles.values()]
    satisfied = _named_as(amounts, _SATISFACTION_WORDS)
    groups = [c.name for c in own if 1 < len(c.coded()[1]) <= _MOST_ARMS]
    treatments = _named_as([name for name in groups if name not in satisfied], _TREATMENT_WORDS)
    found = {"treatment": treatments, "satisfaction": satisfied}
    return {role: own[0] for role, own in found.items() if len(own) == 1 and not roles[role]}


def _named_as(names: list[str], usual: tuple[str, ...]) -> list[str]:
    return [name for name in all_worded(names, usual) if not all_worded([name], _NOT_THE_OUTCOME)]


def _follows(x_r: Floats, rating_r: Floats) -> bool:
    """Whether it is the rating again: rescaled, or as the side that was preferred."""
    if len(np.unique(rating_r)) < 3:
        return False
    ranked_r = x_r[np.lexsort([x_r, rating_r])], x_r[np.lexsort([-x_r, rating_r])]
    in_step = (np.diff(ranked_r[0]) >= 0).all() or (np.diff(ranked_r[1]) <= 0).all()
    return bool(in_step or abs(np.corrcoef(x_r, rating_r)[0, 1]) > _A_COPY)
