"""Guessing the roles of a mapping from the columns. The value set is never guessed."""

import re
from typing import Any

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.record import Floats
from preflab.data.column_names import words
from preflab.mapping.data.collinearity import dependent_sets
from preflab.mapping.data.leakage import Leakage
from preflab.mapping.data.patients import find_patient
from preflab.mapping.data.spec import MODELS, MappingSpec
from preflab.mapping.eq5d.answers import answer_roles, find_answers, holds_states, names_eq5d

_MOST_PREDICTORS = 30
_MOST_INDICES = 6
_RELATED = 0.25  # the least correlation with the EQ-5D that marks a column as a health measure


def guess_roles(data: Dataset) -> dict[str, Any]:
    answers, patient = find_answers(data), find_patient(data)
    numeric = {
        column.name: values_r
        for column in data.columns
        if column.kind == "numeric"
        and column.name not in (*answers, patient)
        and not holds_states(column)
        and np.isfinite(values_r := column.as_floats()[0]).sum() > 2
    }
    indices = [
        name
        for name, values_r in numeric.items()
        if (names_eq5d(name) or re.search(r"utilit|\bindex\b", words(name)))
        and np.nanmedian(values_r) <= 1
    ]
    roles: dict[str, Any] = {"outcome": next(iter(indices), ""), "patient": patient}
    roles |= answer_roles(answers)
    if answers:  # which the latent class model needs
        usual = {*MappingSpec().models, "latent-class"}
        roles["models"] = [model for model in MODELS if model in usual]
    if indices:
        health_r = numeric[indices[0]]
    elif answers:
        health_r = np.sum([data.column(name).as_floats()[0] for name in answers], axis=0)
    else:
        return roles
    # Every EQ-5D in the file, such as a later visit's: a trial without one has none of them.
    leakages = [Leakage(data, numeric[name], patient=patient) for name in indices[:_MOST_INDICES]]
    if not indices:
        leakages = [Leakage(data, health_r, answers, patient)]
    related = [
        name
        for name, values_r in numeric.items()
        if name not in indices
        and not names_eq5d(name)
        and _related(values_r, health_r)
        and not any(one.is_certain(name) or one.is_likely(name) for one in leakages)
    ]
    # A total and its items would overlap completely.
    totals = [name for name in related if re.search(r"\b(total|sum|overall)\b", words(name))]
    names = (totals or related)[:_MOST_PREDICTORS]
    return roles | {"predictors": _independent({name: numeric[name] for name in names})}


def _independent(columns: dict[str, Floats]) -> list[str]:
    """Without those that follow from earlier ones."""
    if not columns:
        return []
    x_nk = np.column_stack(list(columns.values()))
    x_nk = x_nk[np.isfinite(x_nk).all(axis=1)]
    spare = {found[-1] for found in dependent_sets(x_nk)} if len(x_nk) > len(columns) else set()
    return [name for place, name in enumerate(columns) if place not in spare]


def _related(first_r: Floats, second_r: Floats) -> bool:
    pairs_2n = np.array([first_r, second_r])
    pairs_2n = pairs_2n[:, np.isfinite(pairs_2n).all(axis=0)]
    varies = pairs_2n.shape[1] > 2 and np.ptp(pairs_2n, axis=1).all()
    return bool(varies and _RELATED < abs(np.corrcoef(pairs_2n)[0, 1]) < 0.97)
