"""Columns that repeat other items: copies, sums, and scores that were worked out from them.

Axes: n persons, i items.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import Note, listing, quoted, refuse, warning
from preflab.core.record import Floats, Ints
from preflab.data.item_sets import Items
from preflab.data.study_columns import first_visit
from preflab.numerics.grouping import distinct_rows

_FEWEST_ROWS = 20  # in fewer, one item can follow from another by chance
_FEWEST_ITEMS = 3
_ROWS = 2000
_FEWEST_UNUSUAL = (
    10  # people outside the commonest answer; with fewer, two items can agree by chance
)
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


def refuse_copies(names: Sequence[str], level_ni: Ints) -> None:
    """Of two items that everyone who answered both answered alike, or just the other way round."""
    level_ni = level_ni[:_ROWS]
    known_ni = (level_ni >= 0).astype(float)
    x_ni = level_ni * known_ni
    both_ii = known_ni.T @ known_ni
    sum_ii = x_ni.T @ known_ni
    spread_ii = both_ii * ((x_ni**2).T @ known_ni) - sum_ii**2
    cross_ii = both_ii * (x_ni.T @ x_ni) - sum_ii * sum_ii.T
    exact_ii = (spread_ii == spread_ii.T) & (np.abs(cross_ii) == spread_ii)
    pairs = []
    for first, second in np.argwhere(np.triu(exact_ii & (both_ii >= _FEWEST_ROWS), 1)):
        counts_x = np.bincount(level_ni[level_ni[:, [first, second]].min(axis=1) >= 0, first])
        if counts_x.sum() - counts_x.max() >= _FEWEST_UNUSUAL:
            how = "repeats" if cross_ii[first, second] > 0 else "is the reverse of"
            pairs.append(f"'{names[second]}' {how} '{names[first]}'")
    if pairs:
        raise refuse(
            f"Some items are copies, which would count one question twice: {listing(pairs, 8)}.",
            "The setting 'items'",
            "Keep one of each pair. If they should differ, check the file for a pasted column.",
        )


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
