"""Dummy or effects columns that together stand for one attribute.

Gathering them leaves the likelihood and every coefficient as they are. It changes what counts as
an attribute, and so the importance, the trade-offs and the simulator.
Axes: r rows that show attributes, k columns.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np

from preflab.core.problem import quoted, refuse
from preflab.core.record import Bools, Floats, Ints
from preflab.data.column_names import shared_start, unused_name
from preflab.numerics.grouping import distinct_rows

Scheme = Literal["dummy", "effects"]

_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")
# Levels of different attributes share these, as 'low_fee' and 'low_interest' do.
_LEVEL_WORDS = {
    *("low", "lo", "med", "medium", "mid", "high", "hi", "short", "long", "small", "large"),
    *("mild", "moderate", "severe", "good", "poor", "bad", "no", "none", "yes", "min", "max"),
}
_SHORTEST_STEM = 6
_MARKS = " _.:-=()[]"
# Independent columns would have been 1 together in this many distinct profiles.
_LEAST_EXPECTED_OVERLAP = 3
_SURE_OVERLAP = 20
_MOST_LEVELS = 30
_MOST_MISCODED = 0.05  # of the rows
_SLIPS = 1 / 6  # at most, of the overlap that independent columns would have


@dataclass(frozen=True)
class Gathered:
    name: str
    levels: tuple[str, ...]  # the first has no coefficient
    columns: tuple[str, ...]  # by level; empty for a level that has none
    scheme: Scheme
    label: str = ""  # what the columns' variable labels call it

    @property
    def own_columns(self) -> tuple[str, ...]:
        return tuple(filter(None, self.columns))

    def level_numbers(self, values: Mapping[str, Floats]) -> Floats:
        """Each row's level: NaN if a cell is empty, and −1 for effects codes that are all 0."""
        x_rk = np.column_stack([values[name] for name in self.own_columns])
        level_r = np.where((x_rk == 1).any(axis=1), x_rk.argmax(axis=1) + (not self.columns[0]), 0)
        if self.scheme == "effects":
            level_r[(x_rk == 0).all(axis=1)] = -1
        return np.where(np.isnan(x_rk).any(axis=1), np.nan, level_r)


class CodedColumns:
    """The columns that hold only 1, 0 and −1, in the order given."""

    def __init__(
        self,
        values: Mapping[str, Floats],
        alternative_r: Ints | None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self._all = values
        self._labels = labels or {}
        self._values = {
            name: np.nan_to_num(values_r)
            for name, values_r in values.items()
            if (values_r == 1).any() and np.isin(np.nan_to_num(values_r), (-1, 0, 1)).all()
        }
        self._alternative_r = alternative_r
        self._dummies = [name for name, x_r in self._values.items() if x_r.min() >= 0]

    @cached_property
    def _exclusive(self) -> set[frozenset[str]]:
        """Pairs that are never 1 together, although they describe the same alternative."""
        if len(self._dummies) < 2:
            return set()
        x_rk = np.column_stack([self._values[name] for name in self._dummies])
        apart_kk = x_rk.T @ x_rk == 0
        if self._alternative_r is not None:
            used_jk = np.column_stack([np.bincount(self._alternative_r, x_r) for x_r in x_rk.T])
            apart_kk &= used_jk.T @ used_jk > 0
        return {frozenset((self._dummies[a], self._dummies[b])) for a, b in np.argwhere(apart_kk)}

    def _are_exclusive(self, names: Iterable[str]) -> bool:
        return all(frozenset(pair) in self._exclusive for pair in combinations(names, 2))

    def _scheme(self, names: Sequence[str]) -> Scheme | None:
        if not set(names) <= self._values.keys():
            return None
        x_rk = np.column_stack([self._values[name] for name in names])
        omitted_r = (x_rk == -1).all(axis=1)
        if (x_rk[~omitted_r] < 0).any() or (x_rk.sum(axis=1) > 1).any():
            return None
        return "effects" if omitted_r.any() else "dummy"

    def gathered(self, names: Sequence[str], title: str = "") -> Gathered:
        if (scheme := self._scheme(names)) is None:
            raise refuse(
                f"{quoted(names)} cannot be the levels of '{title}': they are not dummy or effects "
                "codes of which at most one is 1 on a row.",
                "The setting 'attribute_of'",
                "Give each of them its own name there, or none.",
            )
        stem, levels = split_names(names)
        labels, label = [self._labels.get(name, "") for name in names], ""
        if all(labels) and len(set(labels)) == len(labels):
            label, levels = _split_labels(labels)
            label = label if title in ("", stem, " / ".join(names)) else ""
        others = [name for name in self._all if name not in names]
        title = unused_name(title or stem or " / ".join(names), others)
        total_r = np.sum([self._values[name] for name in names], axis=0)
        filled_r = ~np.isnan(self._all[names[0]])
        if scheme == "dummy" and (total_r[filled_r] == 1).all():
            return Gathered(title, levels, tuple(names), scheme, label)
        levels = (unused_name("Other", levels), *levels)
        return Gathered(title, levels, ("", *names), scheme, label)

    def groups(self, stated: Mapping[str, str]) -> list[Gathered]:
        """Those that the user has stated, and those that the data leave in no doubt."""
        titles: dict[str, list[str]] = {}
        for name in self._all:
            if name in stated:
                titles.setdefault(stated[name], []).append(name)
        found = [self.gathered(own, title) for title, own in titles.items() if len(own) > 1]
        free = [name for name in self._values if name not in stated]
        for search in (self._by_omitted_level, self._by_name, self._by_values):
            for names in list(search(free)):
                found.append(self.gathered(names))
                free = [name for name in free if name not in names]
        names = [group.name for group in found]
        labels = [group.label for group in found]
        found = [replace(g, label="") if labels.count(g.label) > 1 else g for g in found]
        return [_told_apart(group) if names.count(group.name) > 1 else group for group in found]

    def _by_omitted_level(self, free: Sequence[str]) -> Iterator[list[str]]:
        """Effects codes of one attribute are −1 on the same rows."""
        patterns: dict[bytes, list[str]] = {}
        for name in free:
            if name not in self._dummies:
                patterns.setdefault((self._values[name] < 0).tobytes(), []).append(name)
        return (own for own in patterns.values() if len(own) > 1 and self._scheme(own))

    def _by_name(self, free: Sequence[str]) -> list[list[str]]:
        """In a sparse design 'Top_cost' may exclude 'Top_wait' by chance, as well as 'Mid_cost'.
        The attribute is at that end of the names which explains more with fewer attributes."""
        readings = [list(self._by_stems(free, ends_first)) for ends_first in (False, True)]
        return max(readings, key=lambda groups: sum(len(own) - 1 for own in groups))

    def _by_stems(self, free: Sequence[str], ends_first: bool) -> Iterator[list[str]]:
        stems: dict[tuple[bool, str], list[str]] = {}
        for name in free:
            if name in self._dummies:
                starts = (stem for stem in _stems(self._labels.get(name, "")) if not stem[0])
                for stem in dict.fromkeys((*_stems(name), *starts)):
                    stems.setdefault(stem, []).append(name)
        taken: set[str] = set()
        for stem in sorted(stems, key=lambda stem: (stem[0] != ends_first, -len(stems[stem]))):
            own = [name for name in stems[stem] if name not in taken]
            if len(own) > 1 and self._are_exclusive(own):
                # 'mild' belongs with 'very_mild' and 'very_severe' if nothing else excludes them.
                wider = self._closed_set(own[0])
                if not self._beyond_chance(wider) or len(wider) != len(own) + 1:
                    wider = own
                own = wider if set(wider) <= set(free) - taken else own
                taken.update(own)
                yield own

    def _closed_set(self, name: str) -> list[str]:
        """The columns that exclude this one, if they all exclude each other and nothing else."""
        own = [n for n in self._dummies if n == name or frozenset((n, name)) in self._exclusive]
        closed = not any(len(pair & set(own)) == 1 for pair in self._exclusive)
        return own if closed and self._are_exclusive(own) else []

    def _beyond_chance(self, names: Sequence[str], least: float = _LEAST_EXPECTED_OVERLAP) -> bool:
        if len(names) < 2:
            return False
        _, member_d = distinct_rows(self._all.values())
        counts = [self._values[name][member_d].sum() for name in names]
        expected = sum(a * b for a, b in combinations(counts, 2)) / len(member_d)
        return bool(expected >= least)

    def _by_values(self, free: Sequence[str], least: int = 3) -> Iterator[list[str]]:
        for name in free:
            own = self._closed_set(name) if name in self._dummies else []
            fits = len(own) >= least and own[0] == name and set(own) <= set(free)
            if fits and self._beyond_chance(own):
                yield own

    def likely_pairs(self, groups: Sequence[Gathered]) -> list[list[str]]:
        """Two unrelated names that exclude only each other: usually a three-level attribute."""
        taken = {name for group in groups for name in group.columns}
        return list(self._by_values([name for name in self._dummies if name not in taken], 2))

    def are_surely_one(self, names: Sequence[str]) -> bool:
        """For columns that exclude each other: whether they do so in a great many profiles."""
        return len(names) > 2 and self._beyond_chance(names, _SURE_OVERLAP)

    def miscoded(self) -> Iterator[tuple[list[str], Bools]]:
        """Neighbouring columns that would code one attribute but for a few rows, and those rows."""
        names = list(self._values)
        while names:
            run = self._longest_run(names)
            alike = len(run) > 1 and split_names(run)[0]
            likely = alike or (len(run) > 2 and self._beyond_chance(run))
            if likely and (bad_r := self._slips(run)).any():
                yield run, bad_r
            names = names[len(run) :]

    def _longest_run(self, names: list[str]) -> list[str]:
        """The first columns, as far as they nearly code one attribute."""
        run = names[:1]
        for count in range(2, min(len(names), _MOST_LEVELS) + 1):
            x_rk = np.column_stack([self._values[name] for name in names[:count]])
            if self._clashes(x_rk).mean() > _MOST_MISCODED or np.ptp(x_rk.min(axis=0)):
                break
            ones_rk = x_rk == 1
            rest_rk = ones_rk.sum(axis=1, keepdims=True) > ones_rk
            expected_k = ones_rk.sum(axis=0) * rest_rk.mean(axis=0)
            if ((ones_rk & rest_rk).sum(axis=0) <= _SLIPS * expected_k).all():
                run = names[:count]
        return run

    @staticmethod
    def _clashes(x_rk: Floats) -> Bools:
        omitted_rk = x_rk == -1
        return np.asarray(
            ((x_rk == 1).sum(axis=1) > 1) | (omitted_rk.any(axis=1) & ~omitted_rk.all(axis=1))
        )

    def _slips(self, names: Sequence[str]) -> Bools:
        """Where every level has a column, a few rows of zeros would pass for one more level."""
        x_rk = np.column_stack([self._values[name] for name in names])
        blank_r = ~x_rk.any(axis=1) & ~np.isnan(self._all[names[0]])
        rarest = (x_rk == 1).sum(axis=0).min()
        return self._clashes(x_rk) | (blank_r & (blank_r.sum() < _MOST_MISCODED * rarest))

    def doubtful(self, settled: Sequence[Sequence[str]]) -> Iterator[list[str]]:
        """Neighbouring columns that exclude each other, but may belong to several attributes."""
        units: list[list[str]] = []
        for name in self._dummies:
            if not any(name in unit for unit in units):
                own = next((list(group) for group in settled if name in group), [name])
                units.append(own)
        run: list[list[str]] = []
        for unit in [*units, []]:
            names = [name for part in run for name in part]
            if not unit or not self._are_exclusive([*names, *unit]):
                # Names that go together, such as par1 and par2, make up for a small design.
                alike = len(run) > 1 and split_names(names)[0]
                least = 0 if alike else _LEAST_EXPECTED_OVERLAP
                if len(run) > 1 and self._beyond_chance(names, least):
                    yield names
                run = []
            run.append(unit)


def _told_apart(group: Gathered) -> Gathered:
    """Var12 and Var13 are levels of Var1, if Var22 and Var23 are another attribute's."""
    own = group.own_columns
    stem = shared_start(own)
    if stem in own or stem.strip(_MARKS) in ("", group.name):
        return replace(group, name=" / ".join(own))
    levels = (*group.levels[: -len(own)], *(name.removeprefix(stem) for name in own))
    return replace(group, name=stem.strip(_MARKS), levels=group.levels if group.label else levels)


def _stems(name: str) -> Iterator[tuple[bool, str]]:
    """How a name begins, and (marked True) how it ends, in whole words."""
    found = list(_WORD.finditer(name))
    for word in found[:-1]:
        if (start := name[: word.end()].casefold()) not in _LEVEL_WORDS:
            yield False, start
    if len(name) > 2 and (name[-2:].isdigit() or name[-1].isupper()):  # Var12 and Var13
        yield False, name[:-1].casefold() + "…"
    for word in found[1:]:
        if not word[0].isdigit() and name[word.start() :].casefold() not in _LEVEL_WORDS:
            yield True, name[word.start() :].casefold()


def split_names(names: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """What the names share, in whole words, and what is left of each."""
    ends = [{word.end() for word in _WORD.finditer(name)} for name in names]
    shared = len(shared_start([name.casefold() for name in names]))
    cut = max((end for end in set.intersection(*ends) if end <= shared), default=0)
    stem, levels = names[0][:cut], [name[cut:] for name in names]
    if not cut:
        tails = [{name[word.start() :] for word in _WORD.finditer(name)} for name in names]
        stem = max(set.intersection(*tails), key=len, default="")
        levels = [name.removesuffix(stem) for name in names]
    if not stem and all(name.isalpha() and name.islower() for name in names):
        stem, levels = _split_letters(names)
    levels = [level.strip(_MARKS) for level in levels]
    if not all(levels) or len(set(levels)) < len(levels):
        return "", tuple(names)
    return stem.strip(_MARKS), tuple(levels)


def _split_labels(labels: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """'Route: by mouth' and 'Route: by drip' divide at their mark, and others as names do."""
    if found := re.match(r"(.+?)(:|==?| [-–] )", shared_start(labels)):
        levels = tuple(label[found.end() :].strip() for label in labels)
        if all(levels):
            return found[1].strip(), levels
    stem, levels = split_names(labels)
    start = re.sub(r"\S*$", "", shared_start(labels))
    if not (stem and start):
        return stem, levels
    return start.strip(" ("), tuple(_unbracketed(label, len(start)) for label in labels)


def _unbracketed(label: str, start: int) -> str:
    rest = label[start:]
    return rest[1:-1] if re.fullmatch(r"\([^()]+\)", rest) else rest


def _split_letters(names: Sequence[str]) -> tuple[str, list[str]]:
    """Stata runs a heading's words together, as in 'distanceshort' and 'distancelong'."""
    start, end = shared_start(names), shared_start([name[::-1] for name in names])[::-1]
    if max(len(start), len(end)) < _SHORTEST_STEM:
        return "", list(names)

    def cut(spared: int) -> tuple[str, list[str]]:
        if len(start) < _SHORTEST_STEM:
            return end[spared:], [name.removesuffix(end[spared:]) for name in names]
        stem = start[: len(start) - spared]
        return stem, [name.removeprefix(stem) for name in names]

    # The levels may share letters too, as 'good' and 'bad' do.
    return next((own for own in map(cut, range(3)) if set(own[1]) <= _LEVEL_WORDS), cut(0))
