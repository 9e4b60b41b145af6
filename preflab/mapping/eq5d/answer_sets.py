"""Every EQ-5D in a file, such as one for each visit, by its columns' names and levels."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.data.column_names import words
from preflab.data.item_sets import Items
from preflab.data.study_columns import visits
from preflab.mapping.eq5d.answers import (
    SPELLINGS,
    counts_from_zero,
    find_answers,
    holds_states,
    names_eq5d,
    zero_is_no_answer,
)
from preflab.mapping.eq5d.worded_answers import (
    column_levels,
    has_worded_levels,
    hints_at,
    is_read_by_words,
    topic_of,
    worded_sets,
)

_FIVE = [0, 1, 2, 3, 4]
_DIMENSION_STEM = re.compile(r"(^|[\d ])(d|dim|dimension) ?$")


def named_sets(data: Dataset) -> list[Items]:
    """Those that their names, labels or words mark as an EQ-5D, the earliest visit first."""
    columns = [column if _holds_levels(column) else None for column in data.columns]
    numbered = (items for items, _ in _numbered(data) if _is_named(data.column(items[0])))
    states = ((c.name,) for c in data.columns if _names_states(c.name) and holds_states(c))
    found = [find_answers(data), *_by_dimension(columns), *_by_topic(columns), *numbered]
    found += _by_family(columns)
    sets = list(dict.fromkeys(filter(None, (*found, *worded_sets(data)))))
    when = visits(data.names)
    sets = [items for items in sets if len(items) > 1] or list(dict.fromkeys((*sets, *states)))
    return sorted(sets, key=lambda items: when[items[0]][1] or -2)


def likely_sets(data: Dataset) -> list[Items]:
    """For someone who has come to score an EQ-5D, 'D1' to 'D5' are its dimensions too."""
    numbered = [items for items, stem in _numbered(data) if _DIMENSION_STEM.search(stem)]
    return named_sets(data) or numbered or _with_zeros(data)


def _with_zeros(data: Dataset) -> list[Items]:
    columns = [column if _is_short_scale(column) else None for column in data.columns]
    found = dict.fromkeys((*_by_dimension(columns), *_by_topic(columns)))
    return [
        items for items in found if counts_from_zero(data, items) or zero_is_no_answer(data, items)
    ]


def _is_short_scale(column: Column) -> bool:
    values_r = column_levels(column)
    return bool(np.isin(values_r, range(7)).sum() >= 0.7 * np.isfinite(values_r).sum() > 0)


def possible_sets(data: Dataset) -> list[Items]:
    """Failing those, any five numbered columns of such levels, and any column of states."""
    states = [(column.name,) for column in data.columns if holds_states(column)]
    return likely_sets(data) or [*(items for items, _ in _numbered(data)), *states]


def _is_named(column: Column) -> bool:
    short = re.search(r"\beq( ?q)? ?\d|\deql\b", words(column.name))
    return bool(short or names_eq5d(column.name) or re.search(r"eq ?5 ?d", words(column.label)))


def _names_states(name: str) -> bool:
    return names_eq5d(name) or bool(re.search("state|profile", words(name)))


def _holds_levels(column: Column) -> bool:
    """Mostly 1 to 5, since the rest may be codes for no answer."""
    if column.kind == "identifier":
        return False
    if has_worded_levels(column) and np.isnan(column_levels(column)).all():
        return True
    values_r = column_levels(column)
    values_r = values_r[~np.isnan(values_r)]
    in_range = np.isin(values_r, (1, 2, 3, 4, 5)).sum() > 0.7 * len(values_r)
    # Under the EQ-5D's name, levels may be counted from 0, or be words.
    if _is_named(column):
        return _is_short_scale(column) or is_read_by_words(column)
    return bool(in_range and not np.isin(values_r, (0, 6)).any())


def _by_dimension(columns: list[Column | None]) -> Iterator[Items]:
    """Names that differ only in the dimension, as in 'mo_6m' and 'sc_6m', or 'eqmo1'."""
    sets: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for column in filter(None, columns):
        text = _spaced(column.name)
        for dimension, spelling in enumerate(SPELLINGS):
            whole = rf"({spelling})( discomfort| depression)?"
            if mark := re.search(rf"(?<![a-z]){whole}(?![a-z])", text):
                sets[text[: mark.start()], text[mark.end() :]].setdefault(dimension, column.name)
    filled = (_with_the_fifth(own, columns, affixes) for affixes, own in sets.items())
    return (tuple(own[d] for d in _FIVE) for own in filled if len(own) == len(_FIVE))


def _with_the_fifth(
    named: dict[int, str], columns: list[Column | None], affixes: tuple[str, str]
) -> dict[int, str]:
    """Where four dimensions are named in order, a column of like name and levels that stands in
    the place of the other is that one, as 'PA' is in MO, SC, UA, PA, AD."""
    if len(named) != len(_FIVE) - 1:
        return named
    places = {column.name: place for place, column in enumerate(columns) if column}
    (lacking,) = set(_FIVE) - set(named)
    first, *others = {places[name] - dimension for dimension, name in named.items()}
    if others or not 0 <= first + lacking < len(columns) or not (fifth := columns[first + lacking]):
        return named
    text, (before, after) = _spaced(fifth.name), affixes
    four = filter(None, (columns[places[name]] for name in named.values()))
    levels = _levels(fifth)
    top = max(max(_levels(column), default=0) for column in four)
    alike = max(levels, default=0) <= (3 if top <= 3 else 5)
    # At either end, a column such as sex may stand beside a set that lacks a dimension.
    if lacking in (_FIVE[0], _FIVE[-1]):
        alike = alike and len(levels) > 2
    if alike and text.startswith(before) and text.endswith(after):
        return named | {lacking: fifth.name}
    return named


def _levels(column: Column) -> list[int]:
    values_r = column_levels(column)
    return [level for level in range(1, 6) if (values_r == level).any()]


def _spaced(name: str) -> str:
    return re.sub(r"(eq5d[35]l|eq5d|^eq)(?=[a-z])", r"\1 ", words(name))


def _by_topic(columns: list[Column | None]) -> Iterator[Items]:
    """Five neighbours whose names or labels speak of the dimensions, in the EQ-5D's order."""
    for first in range(len(columns) - 4):
        five = list(filter(None, columns[first : first + 5]))
        if len(five) == len(_FIVE) and (
            all(map(hints_at, five, _FIVE)) or list(map(topic_of, five)) == _FIVE
        ):
            yield tuple(column.name for column in five)


def _by_family(columns: list[Column | None]) -> Iterator[Items]:
    """Just five neighbours that bear the EQ-5D's name, lettered or mostly named in order."""
    for named, run in groupby(columns, lambda own: bool(own and _is_named(own))):
        five = list(filter(None, run))
        if not named or len(five) != len(_FIVE):
            continue
        if sum(map(hints_at, five, _FIVE)) > 3 or _in_sequence([own.name for own in five]):
            yield tuple(column.name for column in five)


def _in_sequence(names: list[str]) -> bool:
    """Whether they differ in one character alone, which runs from a to e."""
    differing = ["".join(own) for own in zip(*names, strict=False) if len(set(own)) > 1]
    return [own.lower() for own in differing] == ["abcde"]


def _numbered(data: Dataset) -> Iterator[tuple[Items, str]]:
    """Neighbours numbered 1 to 5, with what stands before the number. A sixth may be the VAS."""
    columns, texts = data.columns, [words(name) for name in data.names]
    for first, text in enumerate(texts):
        for mark in re.finditer(r"(?<!\d)0*(1)(?!\d)", text):
            before, after = text[: mark.start(1)], text[mark.end() :]
            wanted = [f"{before}{number}{after}" for number in range(1, 7)]
            five = columns[first : first + 5]
            if texts[first : first + 5] != wanted[:5] or not all(map(_holds_levels, five)):
                continue
            if texts[first + 5 : first + 6] != wanted[5:] or not _holds_levels(columns[first + 5]):
                yield tuple(column.name for column in five), text[: mark.start()]
