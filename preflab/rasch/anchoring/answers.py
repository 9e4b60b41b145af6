"""Reading new answers as an earlier Rasch model scores them. Axes: n persons, i items or parts."""

import re
from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Dataset, fold, number_text
from preflab.core.problem import counted, quoted, refuse
from preflab.core.record import Bools, Ints
from preflab.core.renames import Renames, names_of
from preflab.rasch.data.answers import Item
from preflab.rasch.data.levels import answer_key, split_words
from preflab.rasch.estimate import RaschFit
from preflab.rasch.model.calibration import ItemCalibration
from preflab.rasch.model.scored_items import with_subtests

_THIRD = re.compile(r"(\S+) to (\S+)")


def needed_items(fit: RaschFit, model: ItemCalibration) -> list[str]:
    used = {name for part in model.parts for name in part.members or [part.item]}
    return [item.name for item in fit.items if item.name in used]


def item_of(column: str, items: Sequence[str]) -> str:
    """The item whose name the column has, alone or with a visit's mark such as '_6m'; or none."""
    held = [
        item
        for item in items
        if re.search(rf"(?<![^\W_]){re.escape(fold(item))}(?![^\W_])", fold(column))
    ]
    return max(held, key=len, default="")


def holds_items(data: Dataset, fit: RaschFit) -> bool:
    """Whether a column is named after each item of the final set, or else of the model."""
    model = (fit.short_form.assessment if fit.short_form else fit.current).model
    every = [item.name for item in fit.items]
    return set(needed_items(fit, model)) <= {item_of(name, every) for name in data.names}


def matched_columns(
    columns: Sequence[str], fit: RaschFit, needed: Sequence[str], renames: Renames
) -> dict[str, str]:
    """Each item's column: by name, or in order if no name matches."""
    every = [item.name for item in fit.items]
    item_called = {name: item for item in every for name in names_of(item, renames)}
    item_called |= {item: item for item in every}

    def owner(column: str) -> str:
        found = (item_of(name, list(item_called)) for name in names_of(column, renames))
        return item_called.get(next(filter(None, found), ""), "")

    owners = list(map(owner, columns))
    place = "The setting 'items'"
    if not any(owners):
        for items in (needed, every):
            if len(items) == len(columns):
                return {i: c for i, c in zip(items, columns, strict=True) if i in needed}
        raise refuse(
            f"No column is named as an item, and {counted(len(columns), 'column')} cannot be "
            f"paired with {counted(len(needed), 'item')}.",
            place,
            f"Choose one column for each of {quoted(needed, 30)}, in that order.",
        )
    if strays := [column for column, own in zip(columns, owners, strict=True) if not own]:
        cause = f"No item of the Rasch analysis is named like {quoted(strays)}."
        raise refuse(cause, place, "Rename the column as its item, or leave it out.")
    if twice := [c for c, own in zip(columns, owners, strict=True) if owners.count(own) > 1]:
        cause = f"Several columns are named after the same item: {quoted(twice)}."
        raise refuse(cause, place, "Choose the columns of one visit.")
    if not set(owners) & set(needed):
        cause = "None of these columns is an item of the model."
        raise refuse(cause, place, f"Choose the columns of {quoted(needed, 30)}.")
    return {item: column for item, column in zip(owners, columns, strict=True) if item in needed}


def _levels(data: Dataset, name: str, item: Item, missing: str) -> Ints:
    column, skipped = data.column(name), set(map(answer_key, split_words(missing)))
    code_n, labels = column.levels()
    numbers = dict(zip(column.texts or (), map(number_text, column.values or ()), strict=False))
    place = {answer_key(level): x for x, level in enumerate(item.levels)}
    level_c = []
    for label in labels:
        keys = [answer_key(label), numbers.get(label, "")]
        known = (place[key] for key in keys if key in place)
        level_c.append(-1 if skipped & set(keys) else next(known, -2))
    level_n = np.array([*level_c, -1])[code_n]
    if (level_n == -2).any():
        raise data.bad_cells(
            name,
            level_n == -2,
            f"The levels of {item.name} are {quoted(item.levels, 15)}, and not",
            "Code the answers as in the Rasch analysis, or add this one to 'Not answers' (the "
            "key 'missing').",
        )
    return level_n


def _members(data: Dataset, fit: RaschFit, name: str, label: str) -> Bools:
    """Those in one group of a split item. A number is cut where the earlier analysis cut it."""
    if name not in data.names:
        cause = f"An item is split by '{name}', which these data lack."
        raise refuse(cause, "The data", "Add that column, under the same name.")
    labels = next(test.labels for test in fit.current.groups if test.name == name)
    thirds = [found for own in labels if (found := _THIRD.fullmatch(own))]
    if data.column(name).texts is None and len(thirds) == len(labels):
        values_n = data.numbers(name)
        cuts = [float(third[2]) for third in thirds[:-1]]
        rounded_n = [float(f"{value:.6g}") for value in values_n]  # as the labels are
        return (np.searchsorted(cuts, rounded_n) == labels.index(label)) & ~np.isnan(values_n)
    group_n, own = data.categories(name)
    known = list(map(fold, labels))
    group_n = np.array([*(known.index(fold(t)) if fold(t) in known else -2 for t in own), -1])[
        group_n
    ]
    if (group_n == -2).any():
        cause = f"An item is split into {quoted(labels, 12)}, and has no thresholds for"
        raise data.bad_cells(
            name, group_n == -2, cause, "Code the groups as in the Rasch analysis."
        )
    return np.asarray(group_n == labels.index(label))


def scored_answers(
    data: Dataset, fit: RaschFit, model: ItemCalibration, columns: dict[str, str], missing: str
) -> Ints:
    """Scores (n, i) on the model's parts, with -1 for no answer."""
    level_ni = np.full((data.size, len(fit.items)), -1)
    for i, item in enumerate(fit.items):
        if item.name in columns:
            level_ni[:, i] = _levels(data, columns[item.name], item, missing)
    levels = {item.name: own_n for item, own_n in with_subtests(fit.items, level_ni, fit.plan)}
    x_ni = np.column_stack([np.array([*p.scores, -1])[levels[p.item]] for p in model.parts])
    for i, part in enumerate(model.parts):
        for name, label in part.only.items():
            x_ni[~_members(data, fit, name, label), i] = -1
    return x_ni
