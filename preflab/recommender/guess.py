"""Guessing the roles of a file of ratings."""

from typing import Any

import numpy as np

from preflab.core.dataset import Dataset
from preflab.data.column_names import find_named, guess_respondent, squeezed

_NAMES = {
    "rating": ("rating", "preference", "slider", "response", "score", "y"),
    "treatment": ("treatment", "therapy", "drug", "arm", "treatmentreceived"),
    "satisfaction": ("satisfaction", "outcome", "z"),
    "true_cluster": ("truephenotype", "truecluster", "trueclass"),
    "true_treatment": ("truebest", "truerecommendation", "truetreatment"),
}
_NOT_ATTRIBUTES = {"task", "block", "repeats", "seconds"}


def guess_roles(data: Dataset) -> dict[str, Any]:
    roles: dict[str, Any] = {role: find_named(data.names, usual) for role, usual in _NAMES.items()}
    roles["respondent"] = guess_respondent(data)
    if not roles["respondent"]:
        return roles
    person_r = data.column(roles["respondent"]).cells[:20_000]
    order_r = np.argsort(person_r, kind="stable")
    same_r = np.diff(person_r[order_r]) == 0
    # A difference changes from task to task, and goes both ways.
    differences = []
    for column in data.columns[:200]:
        if (
            column.texts is None
            and column.name not in roles.values()
            and squeezed(column.name) not in _NOT_ATTRIBUTES
        ):
            x_r = np.nan_to_num(column.cells[:20_000][order_r])
            if np.diff(x_r)[same_r].any() and x_r.min() <= 0 <= x_r.max():
                differences.append(column.name)
    return roles | {"differences": tuple(differences)}
