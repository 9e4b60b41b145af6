"""Items that were worded for men and for women, or in two languages, and stand in two columns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, fold
from preflab.core.problem import counted, info, quoted, refuse
from preflab.data.column_names import unused_name
from preflab.data.steps.base import BaseStep, Lookup, require_free_name

_MARK = r"(?P<mark>(fe)?male|(wo)?men|boys?|girls?|[mfw])"
_VERSIONS = (
    re.compile(rf"(?P<item>.*?)([\W_]+|(?<=\d)){_MARK}\)?", re.IGNORECASE),
    re.compile(r"(?P<item>eq5d\w*[35]l)_(?P<mark>[a-z]{2,3}_[a-z]{3})"),  # from REDCap's library
    re.compile(rf"{_MARK}[\W_]+(?P<item>.+)", re.IGNORECASE),
    re.compile(rf"(?P<item>.+?)[\W_]*{_MARK}(?P<number>[\W_]*\d+)", re.IGNORECASE),
)
_MOST_LEVELS = 15
_FEWEST_ANSWERS = 5


class JoinVersions(BaseStep):
    step: Literal["join-versions"] = "join-versions"
    items: dict[str, tuple[str, str]]  # by the name of the column that takes their place

    @property
    def description(self) -> str:
        return f"Join the two versions of {counted(len(self.items), 'item')}"

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(name for pair in self.items.values() for name in pair)

    @property
    def made(self) -> tuple[str, ...]:
        return tuple(self.items)

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        columns = {column.name: column for column in data.columns}
        for name, pair in self.items.items():
            require_free_name(data.names, name)
            first, second = map(data.column, pair)
            if (both_r := ~first.missing & ~second.missing).any():
                cause = f"Both {quoted(pair)} are answered."
                raise refuse(cause, "", "Empty one of the two answers.", data.rows[both_r])
            if _coding(first) != _coding(second):
                raise refuse(f"{quoted(pair)} are coded differently.", "", "Recode one of them.")
            columns[first.name] = _joined(first, second).replace(name=name)
            columns.pop(second.name, None)
        notes = [
            info(
                f"Nobody answered both versions of {counted(len(self.items), 'item')}, such as "
                f"{quoted(pair)}, so each pair was joined, as in '{name}'."
            )
            for name, pair in list(self.items.items())[:1]
        ]
        return Dataset(columns=tuple(columns.values()), rows=data.rows, notes=tuple(notes))

    @staticmethod
    def proposed(data: Dataset) -> "JoinVersions | None":
        items: dict[str, tuple[str, str]] = {}
        for item, first, second in _pairs(data):
            items[unused_name(item, (*data.names, *items))] = first, second
        return JoinVersions(items=items) if items else None


def _pairs(data: Dataset) -> Iterator[tuple[str, str, str]]:
    """By their names; then, as one of the two may be misspelt, by their numbers."""
    paired: set[str] = set()
    for pattern in _VERSIONS:
        marks = [found for name in data.names if (found := pattern.fullmatch(name))]
        for by_number in (False, True):
            alike = defaultdict(list)
            for mark in (mark for mark in marks if mark.string not in paired):
                item = mark["item"] + mark.groupdict().get("number", "")
                key = " ".join(re.findall(r"\d+", item)) if by_number else fold(item)
                alike[key].append((item, mark.string, fold(mark["mark"])))
            for key, own in alike.items():
                items, names, sexes = zip(*own, strict=True)
                is_pair = key and len(own) == len(set(sexes)) == 2 and (paired or not by_number)
                if is_pair and _are_versions([data.column(name) for name in names]):
                    paired |= set(names)
                    yield items[0], names[0], names[1]


def _are_versions(columns: Sequence[Column]) -> bool:
    first, second = columns
    if (~first.missing & ~second.missing).any() or _coding(first) != _coding(second):
        return False
    one, other = (set(_answers(column)) for column in columns)
    answered = all((~column.missing).sum() >= _FEWEST_ANSWERS for column in columns)
    return answered and len(one | other) <= min(_MOST_LEVELS, 2 * len(one & other))


def _coding(column: Column) -> tuple[bool, bool]:
    return column.texts is None, column.values is None


def _answers(column: Column) -> Sequence[object]:
    """Codes where there are any, since labels too may be worded for each sex."""
    return column.values or column.coded()[1]


def _joined(first: Column, second: Column) -> Column:
    if first.texts is None or second.texts is None:
        return first.replace(cells=np.where(first.missing, second.cells, first.cells))
    keys: list[Sequence[Any]] = [own.values or own.texts or () for own in (first, second)]
    labels = dict(zip(keys[1], second.texts, strict=True)) | dict(
        zip(keys[0], first.texts, strict=True)
    )
    fuller = max(keys, key=len)
    order = sorted(labels) if first.values else list(dict.fromkeys((*fuller, *labels)))
    first_r, second_r = (
        np.array([*map(order.index, own), -1])[column.cells.astype(np.intp)]
        for own, column in zip(keys, (first, second), strict=True)
    )
    return first.replace(
        cells=np.maximum(first_r, second_r).astype(np.int32),
        texts=tuple(labels[key] for key in order),
        values=tuple(order) if first.values else None,
        non_answers=tuple(dict.fromkeys((*first.non_answers, *second.non_answers))),
    )
