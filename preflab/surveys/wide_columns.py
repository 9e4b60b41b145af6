"""Tables with a column per attribute and alternative: cost_A and cost_B, or car.time, bus.time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from preflab.core.dataset import Dataset, fold, natural_key
from preflab.data.column_names import squeezed

_WORD = r"(?:alt(?:ernative)?|opt(?:ion)?|concept|profile)[\W_]?"
_MARKER = rf"(?:{_WORD})?(?:[a-z]|\d\d?)|left|right"
_BREAK = r"[\s_.:\-]+"
# Each finds the attribute and the alternative. Those with no break are for "costA" and "cost1".
_PATTERNS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?P<attribute>.+?){_BREAK}\(?(?P<alternative>(?i:{_MARKER}))\)?",
        rf"(?P<alternative>(?i:{_MARKER})){_BREAK}(?P<attribute>.+)",
        rf"(?P<attribute>.+){_BREAK}\(?(?P<alternative>[^\W_]+)\)?",
        rf"(?P<alternative>[^\W_]+){_BREAK}(?P<attribute>.+)",
        rf"(?P<attribute>.+?){_BREAK}(?P<alternative>(?i:{_MARKER}))(?P<rest>{_BREAK}.+)",
        rf"(?P<alternative>(?i:{_WORD})(?:\d\d?|[A-Z]))(?P<attribute>[^\W\d_].*)",
        r"(?P<alternative>[A-Za-z]\d)(?P<attribute>[^\W\d_]{2}.*)",
        r"(?P<attribute>.*[a-z])(?P<alternative>[A-Z]|\d\d?)",
        r"(?P<attribute>.*[a-z])[ _.]?(?P<alternative>[A-Z]|\d\d?)",  # costA beside wait_A
        r"(?P<attribute>.*[^\d\W_])(?P<alternative>\d\d?|[A-Za-z])",
        r"(?P<attribute>.*\d)(?P<alternative>[A-Za-z])",
        r"(?P<attribute>[xX].*[^\W_])(?P<alternative>\d)",
        r"(?P<alternative>[A-Z]|[A-Za-z][a-z]+(?=[A-Z]))(?P<attribute>[A-Z][a-z].*|\d\d?)",
    )
)
_UNNAMED = re.compile(r"Column \d+")  # as an empty heading is read
_AGAIN = re.compile(r"(.+)(?:[._]| \()(\d)\)?")
_FEWEST_RECURRING = 3
_ENDING = re.compile(r"(.*?)[\W_]*(\d\d?|(?<![^\W_])[A-Za-z]|(?<=[a-z])[A-Z])")


@dataclass(frozen=True)
class WideNames:
    alternatives: tuple[str, ...]
    attributes: dict[str, tuple[str, ...]]  # a column for each alternative, or "" if it has none

    @property
    def columns(self) -> set[str]:
        return {name for row in self.attributes.values() for name in row if name}

    @property
    def sets(self) -> frozenset[frozenset[str]]:
        """What two readings share if they differ only in their wording."""
        return frozenset(frozenset(filter(None, row)) for row in self.attributes.values())

    def swapped(self) -> "WideNames":
        """With the attributes taken for the alternatives, and the reverse."""
        rows = zip(*self.attributes.values(), strict=True)
        return WideNames(tuple(self.attributes), dict(zip(self.alternatives, rows, strict=True)))

    def only(self, attributes: Iterable[str]) -> "WideNames":
        """These attributes, and the alternatives that have any of them."""
        rows = {name: self.attributes[name] for name in attributes}
        kept = [j for j in range(len(self.alternatives)) if any(row[j] for row in rows.values())]
        return WideNames(
            tuple(self.alternatives[j] for j in kept),
            {name: tuple(row[j] for j in kept) for name, row in rows.items()},
        )


def is_marker(text: str) -> bool:
    """Whether an alternative's name only numbers it, as 'B' and 'alt2' do."""
    return bool(re.fullmatch(_MARKER, text, re.IGNORECASE))


def ending_number(text: str) -> int | None:
    """2 for 'B', 'a2', 'Treatment B' and 'right'."""
    if (word := text.casefold()) in ("left", "right"):
        return 1 + (word == "right")
    if not (found := _ENDING.fullmatch(text)):
        return ord(word[-1]) - ord("a") + 1 if is_marker(text) else None
    return int(found[2]) if found[2].isdigit() else ord(word[-1]) - ord("a") + 1


def count_up(names: Sequence[str]) -> bool:
    """Whether the names number the alternatives in order: A, B or drug1, drug2."""
    stems = {squeezed(found[1]) if (found := _ENDING.fullmatch(name)) else "" for name in names}
    return len(stems) == 1 and list(map(ending_number, names)) == list(range(1, len(names) + 1))


def readings(names: Sequence[str], known: Sequence[str] = ()) -> list[WideNames]:
    """Every way in which the names make sets of columns. `known` are alternatives' names, by which
    'wait_time_home_visit' can be divided too."""
    names = [name for name in names if not _UNNAMED.fullmatch(name)]
    divided = [_divided_by(known, names), *(_matched(pattern, names) for pattern in _PATTERNS)]
    divided.append(_recurring(names))
    return [found for parts in divided for found in _connected(parts)]


def group_names(parts: Iterable[tuple[str, str, str]]) -> WideNames:
    """From each column's name, attribute and alternative."""
    attributes: dict[str, str] = {}
    alternatives: dict[str, str] = {}
    columns = {}
    for name, attribute, alternative in parts:
        attributes.setdefault(fold(attribute), attribute)
        alternatives.setdefault(fold(alternative), alternative)
        columns[fold(attribute), fold(alternative)] = name
    order = list(alternatives)
    numbered = sorted(order, key=natural_key)
    if all(map(is_marker, order)) or count_up([alternatives[key] for key in numbered]):
        order = numbered
    return WideNames(
        tuple(alternatives[key] for key in order),
        {name: tuple(columns.get((a, j), "") for j in order) for a, name in attributes.items()},
    )


def _matched(pattern: re.Pattern[str], names: Sequence[str]) -> list[tuple[str, str, str]]:
    return [
        (found[0], found["attribute"] + found.groupdict().get("rest", ""), found["alternative"])
        for found in filter(None, map(pattern.fullmatch, names))
    ]


def _recurring(names: Sequence[str]) -> list[tuple[str, str, str]]:
    """The first alternative's columns have no number: cost and cost_2, or pandas's cost.1."""
    known = set(names)
    later = [found for found in map(_AGAIN.fullmatch, names) if found and found[1] in known]
    firsts = dict.fromkeys(found[1] for found in later)
    if len(firsts) < _FEWEST_RECURRING:
        return []
    shift = 2 - min(int(found[2]) for found in later)
    others = ((found[0], found[1], str(int(found[2]) + shift)) for found in later)
    return [*((name, name, "1") for name in firsts), *others]


def _divided_by(known: Sequence[str], names: Sequence[str]) -> list[tuple[str, str, str]]:
    parts: dict[str, tuple[str, str, str]] = {}
    for label in sorted(known, key=len, reverse=True):  # 'carpool' before 'car'
        if len(squeezed(label)) < 2 or squeezed(label).isdigit():
            continue
        # A letter case or a break must mark the division, or 'care' would belong to 'car'.
        spelt = "(?i:" + r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", label))) + ")"
        apart = r"(?:[\W_]+|(?<=[a-z])(?=[A-Z]))"
        pattern = re.compile(rf"({spelt}){apart}(.+)|(.+?){apart}({spelt})\)?")
        for found in filter(None, map(pattern.fullmatch, names)):
            parts.setdefault(found[0], (found[0], found[2] or found[3], found[1] or found[4]))
    chosen = {part[2] for part in parts.values()}
    # An alternative that nobody chose is known by the attributes that it shares with the others.
    for attribute in sorted({part[1] for part in parts.values()}, key=len, reverse=True):
        spelt = re.escape(attribute)
        pattern = re.compile(rf"{spelt}{_BREAK}(.+)|(.+?){_BREAK}{spelt}")
        for found in filter(None, map(pattern.fullmatch, names)):
            parts.setdefault(found[0], (found[0], attribute, found[1] or found[2]))
    counts = Counter(part[2] for part in parts.values())
    kept = {name: part for name, part in parts.items() if part[2] in chosen or counts[part[2]] > 1}
    return [kept[name] for name in names if name in kept]


def _connected(parts: Sequence[tuple[str, str, str]]) -> Iterator[WideNames]:
    """A reading for each group of alternatives that share attributes, so that 'cost_car' and
    'cost_bus' are kept apart from 'attitude_risk' and 'attitude_price'."""
    having: dict[str, set[str]] = {}
    for _, attribute, alternative in parts:
        having.setdefault(fold(attribute), set()).add(fold(alternative))
    groups: list[set[str]] = []
    for shared in (own for own in having.values() if len(own) > 1):
        touching = [group for group in groups if group & shared]
        groups = [*(group for group in groups if not group & shared), shared.union(*touching)]
    for group in groups:
        yield group_names(part for part in parts if fold(part[2]) in group)


def overlap(data: Dataset, found: WideNames) -> float:
    """From 0 to 1. Names alone cannot tell 'car_cost' from 'cost_car', but an attribute's columns
    share their values, or at least their range, and an alternative's do not."""
    shares = []
    for names in found.attributes.values():
        columns = [data.column(name) for name in names if name][:8]
        firsts = [np.unique(column.cells[:200], return_index=True)[1] for column in columns]
        values = [set(map(c.text, rows)) - {""} for c, rows in zip(columns, firsts, strict=True)]
        for j, k in combinations(range(len(columns)), 2):
            share = len(values[j] & values[k]) / max(len(values[j] | values[k]), 1)
            if min(len(values[j]), len(values[k])) > 12 and not (
                columns[j].texts or columns[k].texts
            ):
                (low, high), (other_low, other_high) = (
                    np.nanquantile(columns[n].cells, (0.1, 0.9)) for n in (j, k)
                )
                whole = max(high, other_high) - min(low, other_low)
                share = max(share, (min(high, other_high) - max(low, other_low)) / (whole or 1))
            shares.append(share)
    return float(np.mean(shares)) if shares else 0.0


def holds_only_codes(data: Dataset, found: WideNames) -> bool:
    """As the dummy or effects columns of a long table do, such as route1 and route2."""
    return all({*data.column(name).coded()[1]} <= {"-1", "0", "1"} for name in found.columns)


def names_say_so(found: WideNames) -> bool:
    """Whether the names tell which part is which, as 'alt2' and 'x1' do."""
    return all(re.fullmatch(rf"(?i:{_WORD})\w+", name) for name in found.alternatives) or all(
        re.fullmatch(r"(x|att(r|ribute)?|var)\d+", squeezed(name)) for name in found.attributes
    )


def merit(data: Dataset, found: WideNames) -> float:
    """Higher for a reading that takes in more columns, in sets that look alike."""
    in_sets = sum(len(columns) for columns in found.sets if len(columns) > 1)
    numbered = 2 if count_up(found.alternatives) else 1
    worded = 1.5 if names_say_so(found) else 1
    return (in_sets + len(found.columns) / 100) * (0.2 + overlap(data, found)) * numbered * worded


def find_wide_names(data: Dataset, names: Iterable[str]) -> WideNames | None:
    """The likeliest reading, for a table that has no answers to go by."""
    return max(readings(list(names)), key=lambda found: merit(data, found), default=None)
