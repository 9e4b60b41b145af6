"""Guessing the roles of a mapping from the columns. The value set is never guessed."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
from preflab.core.proposal import Question
from preflab.core.record import Floats
from preflab.data.column_names import words
from preflab.data.item_sets import Items, item_sets, which_set
from preflab.data.study_columns import is_bookkeeping, same_visit, visits
from preflab.mapping.data.collinearity import dependent_sets
from preflab.mapping.data.leakage import Leakage
from preflab.mapping.data.patients import find_patient
from preflab.mapping.data.spec import MODELS, MappingSpec
from preflab.mapping.eq5d.answer_sets import named_sets
from preflab.mapping.eq5d.answers import (
    answer_roles,
    holds_states,
    names_eq5d,
    read_answers,
)

_MOST_PREDICTORS = 30
_MOST_INDICES = 6
_RELATED = 0.25  # the least correlation with the EQ-5D that marks a column as a health measure
_A_COPY = 0.97
_TOTAL = re.compile(r"\b(total|sum|overall)\b")
_OTHER_INDEX = re.compile(r"\b(hui? ?[23]|hui\b|sf ?6 ?d|15 ?d\b|aqol|qwb|chu ?9)")
_RATING = re.compile(r"(\b|\d|eq|5d|[35]l)vas(\b|\d|score)|thermometer|visual analog")
_MADE = re.compile(r"\b(qalys?|(dis)?utility (loss|gain)|disutility|predicted|mapped|fitted)\b")


def guess_roles(data: Dataset) -> dict[str, Any]:
    roles, sources = _roles_and_sources(data)
    return roles | {"predictors": sources[0]} if sources else roles


def other_predictors(data: Dataset) -> Question | None:
    text = "The data hold several scores or sets of items. Which do you want to map from?"
    sources = _roles_and_sources(data)[1]
    return which_set(text, "predictors", sources, lambda names: {"predictors": names})


def _roles_and_sources(data: Dataset) -> tuple[dict[str, Any], list[Items]]:
    """The settings but the predictors, and each set of those, the likeliest first."""
    sets, patient = named_sets(data), find_patient(data)
    answered = {name for items in sets for name in items}
    numeric = {
        column.name: values_r
        for column in data.columns
        if column.kind == "numeric"
        and column.name not in (*answered, patient)
        and not holds_states(column)
        and (words(column.name) == "index" or not is_bookkeeping(column))
        and np.isfinite(values_r := column.as_floats()[0]).sum() > 2
    }
    indices = [
        name
        for name, values_r in numeric.items()
        if (names_eq5d(name) or re.search(r"utilit|\bindex\b", words(name)))
        and np.nanmedian(values_r) <= 1
        # A rating divided by 100 is no index, though a value set may be based on ratings.
        and not (_RATING.search(words(name)) and not re.search(r"util|ind|idx", words(name)))
    ]
    when = visits(data.names)
    indices.sort(
        key=lambda name: (
            bool(_MADE.search(words(name))),
            bool(_OTHER_INDEX.search(words(name))),
            when[name][1] or -2,
        )
    )
    if indices and len(sets) > 1:
        # The answers behind the index follow it more closely than another visit's.
        sets.sort(key=lambda own: -_strength(_level_sums(data, own), numeric[indices[0]]))
    answers = sets[0] if sets else ()
    roles: dict[str, Any] = {"outcome": next(iter(indices), ""), "patient": patient}
    roles |= answer_roles(answers)
    if answers:  # which the latent class model needs
        usual = {*MappingSpec().models, "latent-class"}
        roles["models"] = [model for model in MODELS if model in usual]
    if indices:
        health_r = numeric[indices[0]]
    elif answers:
        health_r = _level_sums(data, answers)
    else:
        return roles, []
    # Every EQ-5D in the file, such as a later visit's: a trial without one has none of them.
    leakages = {n: Leakage(data, numeric[n], patient=patient) for n in indices[:_MOST_INDICES]}
    if not indices:
        leakages = {answers[0]: Leakage(data, health_r, answers, patient)}

    def leaks(name: str) -> bool:
        """A column that names its visit cannot come from another visit's EQ-5D."""
        own = (one for n, one in leakages.items() if _may_coincide(when[name][1], when[n][1]))
        return any(one.is_certain(name) or one.is_likely(name) for one in own)

    strengths = {name: _strength(values_r, health_r) for name, values_r in numeric.items()}
    questionnaires = item_sets(data, with_scores=True)
    items = {name for own in questionnaires for name in own}
    usable = [
        name
        for name in same_visit(list(numeric), (*indices, *answers)[0], data.names)
        if name not in indices
        and not names_eq5d(name)
        and not _MADE.search(words(name))
        and (name in items or strengths[name] > _RELATED)
        and strengths[name] < _A_COPY
        and not leaks(name)
    ]
    sets = [tuple(name for name in own if name in usable) for own in questionnaires]
    sources = _sources({name: when[name][0] for name in usable}, sets, strengths)
    return roles, [
        _independent({name: numeric[name] for name in names[:_MOST_PREDICTORS]})
        for names in sources
    ]


def _level_sums(data: Dataset, answers: Sequence[str]) -> Floats:
    try:
        answers_r5 = read_answers(data, answers, None)
    except InputError:  # the analysis will say what is wrong
        return np.sum([data.column(name).as_floats()[0] for name in answers], axis=0)
    return np.where(answers_r5.all(axis=1), answers_r5.sum(axis=1), np.nan)


def _may_coincide(first: float | None, second: float | None) -> bool:
    return first is None or second is None or first == second


def _sources(
    texts: dict[str, str], sets: list[Items], strengths: dict[str, float]
) -> list[Sequence[str]]:
    """Each questionnaire's totals, its items, and the other scores.

    Totals come first, and otherwise whichever says most about the index. A questionnaire keeps its
    weaker items, since a mapping from some of them would be no mapping from the questionnaire.
    """
    sets = [items for items in sets if len(items) > 1]
    stems = {_stem(texts[items[0]]) for items in sets}
    totals: dict[str, list[str]] = {}
    loose: list[str] = []
    for name, text in texts.items():
        if strengths[name] <= _RELATED or any(name in items for items in sets):
            continue
        if _TOTAL.search(text) or (_stem(text) in stems and text.endswith("score")):
            totals.setdefault(_stem(_TOTAL.sub("", text)), []).append(name)
        elif not _OTHER_INDEX.search(text) and not re.search(r"uti(l\w*)?$", text):
            loose.append(name)

    def strongest(own: Sequence[str]) -> float:
        return max(strengths[name] for name in own)

    others = [own for own in (*sets, loose) if own and strongest(own) > _RELATED]
    kinds = (totals.values(), others)
    return [own for kind in kinds for own in sorted(kind, key=strongest, reverse=True)]


def _stem(text: str) -> str:
    return "".join(re.findall(r"[^\W\d]+", text)[:1])


def _independent(columns: dict[str, Floats]) -> Items:
    """Without those that follow from earlier ones."""
    x_nk = np.column_stack(list(columns.values()))
    x_nk = x_nk[np.isfinite(x_nk).all(axis=1)]
    spare = {found[-1] for found in dependent_sets(x_nk)} if len(x_nk) > len(columns) else set()
    return tuple(name for place, name in enumerate(columns) if place not in spare)


def _strength(first_r: Floats, second_r: Floats) -> float:
    pairs_2n = np.array([first_r, second_r])
    pairs_2n = pairs_2n[:, np.isfinite(pairs_2n).all(axis=0)]
    varies = pairs_2n.shape[1] > 2 and np.ptp(pairs_2n, axis=1).all()
    return float(abs(np.corrcoef(pairs_2n)[0, 1])) if varies else 0.0
