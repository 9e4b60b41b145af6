"""Columns that repeat other items: copies, sums, and scores that were worked out from them.

Axes: n persons, i items.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import Note, listing, quoted, warning
from preflab.core.record import Floats
from preflab.data.item_sets import Items
from preflab.data.study_columns import first_visit
from preflab.numerics.grouping import distinct_rows

_FEWEST_ROWS = 20  # in fewer, one item can follow from another by chance
_FEWEST_ITEMS = 3
_ROWS = 2000
_PREFIXED = re.compile(r"([^\W_]+)[\W_](.*\d.*)")


def _values(data: Dataset, names: Sequence[str]) -> Floats:
    """Of people who answered every item. Words have no values."""
    x_ni = np.column_stack([data.column(name).as_floats()[0][:_ROWS] for name in names])
    complete_ni: Floats = x_ni[np.isfinite(x_ni).all(axis=1)]
    return complete_ni


def identical(data: Dataset, names: Sequence[str]) -> list[list[str]]:
    """The groups of items that vary, and that everyone answered alike."""
    groups = defaultdict(list)
    for name in names:
        code_n, texts = data.column(name).coded()
        if len(texts) > 1 and (code_n >= 0).sum() >= _FEWEST_ROWS:
            groups[texts, code_n.astype(np.int32).tobytes()].append(name)
    return [group for group in groups.values() if len(group) > 1]


def sums(data: Dataset, names: Sequence[str]) -> list[str]:
    """The columns that add up two or more of the others."""
    if len(names) < _FEWEST_ITEMS or len(x_ni := _values(data, names)) < _FEWEST_ROWS:
        return []
    found, top_i = [], x_ni.max(axis=0)
    for name, x_n in zip(names, x_ni.T, strict=True):
        part_i = (top_i < x_n.max()) & (x_ni <= x_n[:, None]).all(axis=0)
        if 1 < part_i.sum() < len(x_n) / 2:
            weight_p = np.linalg.lstsq(x_ni[:, part_i], x_n)[0]
            if weight_p.sum() > 1.5 and np.allclose(x_ni[:, part_i] @ weight_p, x_n):
                found.append(name)
    return found


def repetition_notes(data: Dataset, names: Sequence[str]) -> list[Note]:
    notes, harm = [], "which makes the scale look more reliable than it is"
    if groups := identical(data, names):
        same = listing([" = ".join(f"'{name}'" for name in group) for group in groups], 8)
        text = f"Some items have identical answers, {harm}: {same}. If they are copies, keep one."
        notes.append(warning(text))
    if totals := sums(data, names):
        text = f"Some items are sums of others, {harm}: {quoted(totals, 8)}. Remove them."
        notes.append(warning(text))
    return notes


def _form(name: str) -> str:
    return re.sub(r"\d+", "#", name.casefold())


def without_repeats(data: Dataset, items: Items) -> Items:
    """Items that are named alike stay, since two hard questions can agree by chance."""
    groups = identical(data, items)
    spare = {name for first, *rest in groups for name in rest if _form(name) != _form(first)}
    spare |= set(sums(data, items))
    return tuple(name for name in items if name not in spare)


def scorings(data: Dataset, items: Items) -> list[Items]:
    """If the items mix answers ('T1_2.1') with scores made from them ('T1_Q2'), each kind by
    itself, under every prefix that has it, in the order of the file. Otherwise none."""
    kinds = defaultdict(list)
    for name in items:
        kinds[_form(name)].append(name)
    several = {form: own for form, own in kinds.items() if len(own) >= _FEWEST_ITEMS}
    if not any(_follow_from(data, *pair) for pair in permutations(several.values(), 2)):
        return []
    varied = [column.name for column in data.columns if len(column.coded()[1]) > 1]
    return [tuple(first_visit([n for n in varied if _form(n) == form])) for form in several]


def _question(name: str) -> str:
    """The first number after any prefix."""
    found = _PREFIXED.fullmatch(name)
    return "".join(re.findall(r"\d+", found[2] if found else name)[:1])


def _follow_from(data: Dataset, scores: Sequence[str], answers: Sequence[str]) -> bool:
    """Whether most scores are fixed by the answers to the question of the same number."""

    def patterns(names: Sequence[str]) -> int:
        return len(distinct_rows(data.column(name).coded()[0] for name in names)[1])

    fixed = 0
    for score in scores:
        if own := [name for name in answers if _question(name) == _question(score)]:
            fixed += patterns([*own, score]) == patterns(own) <= data.size / 4
    return data.size >= _FEWEST_ROWS and fixed > len(scores) / 2
