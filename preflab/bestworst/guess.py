"""Guessing the roles of a best-worst file's columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from preflab.bestworst.marks import as_marks, holds_both_marks, holds_marks, naming
from preflab.bestworst.spec import BestWorstSpec
from preflab.choice.data.guess import people_behind_tasks, propose_roles
from preflab.core.dataset import Column, Dataset
from preflab.core.proposal import Proposal
from preflab.data.column_names import all_named, all_worded, find_named
from preflab.numerics.grouping import distinct_rows

_BEST = (
    *("best", "most", "isbest", "b", "mostimportant", "chosen", "choice", "value", "bw"),
    *("beste", "meilleur", "mejor", "migliore", "melhor", "response"),
)
_WORST = (
    *("worst", "least", "isworst", "w", "leastimportant"),
    *("slechtste", "schlechteste", "pire", "peor", "peggiore", "pior"),
)
_ITEM = ("item", "object", "statement", "issue", "factor", "level", "label", "itemid")
_AS_FOR_CHOICES = ("respondent", "task", "available", "task_role")
# The model has no place for alternatives' constants, and always leaves out unanswered tasks.
_NOT_ASKED: dict[str, Any] = {"constants": False, "skip_unanswered": True, "skip_incomplete": False}
_NOT_ASKED |= {"rank": "", "would_take": "", "respondent_is": "person", "belongs_to": {}}
_OF_PROFILES = ("numeric", "categorical", "opt_out", "attribute_of")


def guess_marks(data: Dataset) -> dict[str, Any]:
    return dict(propose_marks(data).settings)


def propose_marks(data: Dataset, given: Mapping[str, Any] | None = None) -> Proposal:
    """Roles for cases 1 and 2 if some column lists items, and otherwise for case 3."""
    found = _roles(data, dict(given or {}))
    settings = dict(found.settings)
    if "respondent_is" in settings or not _has_one_task_each(data, settings):
        return found
    own = {key: v for key, v in settings.items() if key in BestWorstSpec.model_fields}
    asked = people_behind_tasks(data, BestWorstSpec.parse(own), settings)
    return Proposal(settings, (*found.questions, *asked), found.left_out)


def _has_one_task_each(data: Dataset, roles: Mapping[str, Any]) -> bool:
    if not (data.size and roles.get("respondent") and roles["best"]):
        return False
    person_r = data.column(roles["respondent"]).coded()[0] + 1
    if roles.get("task"):
        pairs = distinct_rows([person_r, data.column(roles["task"]).coded()[0]])[1]
        return len(pairs) == len(np.unique(person_r))
    return bool(np.bincount(person_r, as_marks(data.column(roles["best"]))[0] == 1).max() == 1)


def _roles(data: Dataset, given: dict[str, Any]) -> Proposal:
    worst = given.get("worst", _worded_marks(data, _WORST) or _named_marks(data, _WORST))
    best = given.get("best") or (worst and _worded_marks(data, _BEST))
    best = best or _named_marks(data, _BEST) or _both_marks(data)
    known = {key: given[key] for key in (*_AS_FOR_CHOICES, *_OF_PROFILES) if key in given}
    marked = data
    if best:
        listing = given.get("item") or find_named(data.names, _ITEM)
        best_r = naming(data, best, listing) if listing else None
        best_r = as_marks(data.column(best))[0] == 1 if best_r is None else best_r
        marked = data.with_column(Column.of(best, best_r))
        known["chosen"] = best
    others = (given.get("weights", ""), *given.get("covariates", ()))
    found = propose_roles(marked, known | _NOT_ASKED, (worst, *others))
    choice = found.settings
    roles = {key: choice[key] for key in _AS_FOR_CHOICES if key in choice}
    roles["best"] = best or choice.get("chosen", "")
    roles["worst"] = worst or _unnamed_worst(data, roles["best"], found)
    free = [name for name in data.names if name not in roles.values()]
    attributes = [*choice.get("numeric", ()), *choice.get("categorical", ())]
    item = given.get("item") or find_named(free, _ITEM)
    attribute = given.get("attribute", find_named(free, ("attribute",)))
    listed_as = choice.get("alternative", "")
    if (
        not item
        and listed_as
        and not _numbers_places(data, listed_as, choice)
        and all(_numbers_places(data, name, choice) for name in attributes)
    ):
        item = listed_as
    if not item and len(attributes) == 1:
        item = attributes[0]
    if not item and attribute:
        item, attribute = attribute, ""
    if not item and not attributes:  # items that always come in one order look like alternatives
        item = choice.get("alternative", "")
    listed = given.get("numeric") or given.get("categorical")
    if (
        given.get("case") == "profiles"
        or (listed and "case" not in given)
        or (attributes and not item)
    ):
        roles |= {key: choice[key] for key in _OF_PROFILES if key in choice}
        asked = tuple(question for question in found.questions if not question.is_basic)
        left_out = {name: why for name, why in found.left_out.items() if name in free}
        return Proposal(roles | {"case": "profiles"} | given, asked, left_out)
    if item and attribute and _several_items_each(data, attribute, item):
        return Proposal(roles | {"case": "levels", "item": item, "attribute": attribute} | given)
    return Proposal(roles | {"case": "objects", "item": item} | given)


def _named_marks(data: Dataset, usual: tuple[str, ...]) -> str:
    names = all_named(data.names, usual)
    return next((n for n in names if holds_marks(data.column(n))), next(iter(names), ""))


def _worded_marks(data: Dataset, usual: tuple[str, ...]) -> str:
    """Marks named by one of the two plainest words, alone or as in 'best_choice'."""
    names = (*all_named(data.names, usual[:2]), *all_worded(data.names, usual[:2]))
    return next((name for name in names if holds_marks(data.column(name))), "")


def _both_marks(data: Dataset) -> str:
    found = [column.name for column in data.columns if holds_both_marks(column)]
    return found[0] if len(found) == 1 else ""


def _numbers_places(data: Dataset, name: str, choice: Mapping[str, Any]) -> bool:
    """Whether every task has each of its values once, as no list of items in a design does."""
    if not (choice.get("respondent") and choice.get("task")):
        return False
    keys = [data.column(own).coded()[0] for own in (choice["respondent"], choice["task"], name)]
    task_r, size = distinct_rows(keys[:2])[0], len(np.unique(keys[2]))
    return bool(np.bincount(task_r).max() == size and len(distinct_rows(keys)[1]) == data.size)


def _unnamed_worst(data: Dataset, best: str, found: Proposal) -> str:
    """A column that was left out for marking options that are never the best."""
    best_r = data.column(best).as_floats()[0] == 1 if best else np.zeros(data.size, dtype=bool)
    for column in map(data.column, found.left_out):
        if column.is_binary:
            marked_r = column.as_floats()[0] == 1
            if (
                not (marked_r & best_r).any()
                and abs(marked_r.sum() - best_r.sum()) < 0.1 * best_r.sum()
            ):
                return column.name
    return ""


def _several_items_each(data: Dataset, attribute: str, item: str) -> bool:
    codes = [data.column(name).coded()[0] for name in (attribute, item)]
    return len(distinct_rows(codes)[1]) > len(np.unique(codes[0]))
