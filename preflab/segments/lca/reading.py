"""A person's indicators, from the columns that have each role."""

import numpy as np

from preflab.core.dataset import Column, level_key
from preflab.core.problem import quoted, refuse
from preflab.core.record import Floats
from preflab.data.ordered_scales import (
    in_scale_order,
    means_no_answer,
    order_is_unknown,
    stated_number,
    word_order,
)
from preflab.data.person_variables import person_variable
from preflab.data.respondents import Respondents
from preflab.segments.lca.indicators import Item
from preflab.segments.lca.measurements import Measurement

_MOST_CATEGORIES = 30
_FEWEST_VALUES = 5


def read_item(people: Respondents, name: str, *, ordinal: bool) -> tuple[Item, Floats]:
    column, place = people.data.column(name), f"Column '{name}'"
    count = len(people.data.categories(name)[1])
    if not count:
        raise refuse("Nobody answered this item.", place, "Remove it from the items.")
    if count > _MOST_CATEGORIES:
        raise refuse(
            f"An item may have {_MOST_CATEGORIES} categories, and this has {count:,}.",
            place,
            "Move it to Measurements, or group its values first.",
        )
    codes_n, categories = person_variable(people, name, categorical=True)
    keys = list(map(level_key, categories))
    if ordinal and (outside := [c for c in categories if means_no_answer(level_key(c))]):
        raise refuse(
            f"{quoted(outside)} has no place on an ordered scale.",
            place,
            "Mark it as missing under Data, or move the column to Items.",
        )
    if ordinal and order_is_unknown(column):
        raise refuse(
            f"The order of the answers {quoted(categories)} is not known.",
            place,
            "Under Data, click the column and put its levels in order with the arrows, or choose "
            "'This order is right' (in a recipe: a 'variable' step with 'levels'). If the answers "
            "have no order, move the column to Items.",
        )
    ordered = ordinal or column.texts is None or word_order(keys) in (keys, keys[::-1])
    item = Item(
        name=name, title=column.title, categories=categories, ordered=ordered, ordinal=ordinal
    )
    return item, codes_n


def describe_measurement(name: str, title: str, values_n: Floats, weights_n: Floats) -> Measurement:
    known_n = ~np.isnan(values_n)
    values_n, weights_n = values_n[known_n], weights_n[known_n]
    if (distinct := len(np.unique(values_n))) < _FEWEST_VALUES:
        raise refuse(
            f"A measurement needs at least {_FEWEST_VALUES} different values, and this has "
            f"{distinct}.",
            f"Column '{name}'",
            "Move it to Ordered items.",
        )
    mean = float(np.average(values_n, weights=weights_n))
    return Measurement(
        name=name,
        title=title,
        mean=mean,
        sd=float(np.sqrt(np.average((values_n - mean) ** 2, weights=weights_n))),
        least=float(values_n.min()),
        most=float(values_n.max()),
        answered=len(values_n),
    )


def is_worded_scale(column: Column) -> bool:
    """Whether its words put three or more answers in order. Codes may stand for anything."""
    keys = list(map(level_key, in_scale_order(column).coded()[1]))
    if len(keys) < 3 or any(stated_number(k) is not None or means_no_answer(k) for k in keys):
        return False
    return word_order(keys) in (keys, keys[::-1])
