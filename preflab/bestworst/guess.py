"""Guessing the roles of a best-worst file's columns."""

from typing import Any

import numpy as np

from preflab.choice.data.guess import guess_roles
from preflab.core.dataset import Dataset
from preflab.data.column_names import find_named
from preflab.numerics.grouping import distinct_rows

_BEST = ("best", "most", "isbest", "b", "mostimportant", "chosen", "choice", "value", "bw")
_WORST = ("worst", "least", "isworst", "w", "leastimportant")
_ITEM = ("item", "object", "statement", "issue", "factor", "level", "label", "itemid")


def guess_marks(data: Dataset) -> dict[str, Any]:
    """Roles for cases 1 and 2 if some column lists items, and otherwise for case 3."""
    best, worst = find_named(data.names, _BEST), find_named(data.names, _WORST)
    found = guess_roles(data)
    roles: dict[str, Any] = {key: found.get(key, "") for key in ("respondent", "task")}
    roles |= {"best": best or found.get("chosen", ""), "worst": worst}
    free = [name for name in data.names if name not in roles.values()]
    numeric, categorical = (
        tuple(name for name in found.get(kind, ()) if name in free)
        for kind in ("numeric", "categorical")
    )
    item, attribute = find_named(free, _ITEM), find_named(free, ("attribute",))
    if not item and len(numeric + categorical) == 1:
        item = (numeric + categorical)[0]
    if not item and attribute:
        item, attribute = attribute, ""
    if item and attribute and _several_items_each(data, attribute, item):
        return roles | {"case": "levels", "item": item, "attribute": attribute}
    if item or not numeric + categorical:
        return roles | {"case": "objects", "item": item}
    return roles | {"case": "profiles", "numeric": numeric, "categorical": categorical}


def _several_items_each(data: Dataset, attribute: str, item: str) -> bool:
    codes = [data.column(name).coded()[0] for name in (attribute, item)]
    return len(distinct_rows(codes)[1]) > len(np.unique(codes[0]))
