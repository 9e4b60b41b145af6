"""Exports with a row per person that hold the levels shown, in a column for each task (t), option
(j) and attribute."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from preflab.core.dataset import Dataset, fold
from preflab.data.column_names import ALTERNATIVE, squeezed
from preflab.surveys.joining.task_series import best_and_worst, worded_options
from preflab.surveys.pooling import pooled
from preflab.surveys.wide_columns import count_up

Grid = tuple[tuple[str, ...], ...]  # a column's name, or "", by task and option
_Places = dict[str, dict[tuple[int, int], str]]  # by attribute, then by task and option

# Qualtrics's conjoint module. SPSS's names are cut short, and its labels then hold the whole name.
_MODULE = re.compile(r"(.+)[._](\d+)[._](\d+)_CBCONJOINT", re.IGNORECASE)
# The Conjoint Survey Design Tool, as read by R's cjoint: F-task-option-row, and F-task-row for
# the name of the attribute in that row, since their order is drawn for each respondent.
_TOOL = re.compile(r"([A-Za-z]+)[-._](\d+)[-._](\d+)(?:[-._](\d+))?")
_COUNTER = re.compile(r"\d+|(?<![A-Za-z])[A-Ha-h](?![A-Za-z\d])|(?<=[a-z])[A-H](?![A-Za-z\d])")
_COUNTED = re.compile(
    r"(?<![a-z])(task|choice|set|cs|card|scenario|round|alt(ernative)?|opt(ion)?|profile|concept"
    r"|[tqcapo])?[\W_]?\0",
    re.IGNORECASE,
)
_BEFORE_TASK = re.compile(r"(?<![a-z])(t|task|set|cs|card|scenario|round)[\W_]?$", re.IGNORECASE)
_BEFORE_OPTION = re.compile(r"(?<![a-z])(alt(ernative)?|opt(ion)?|profile)[\W_]?$", re.IGNORECASE)
_RUNNING = re.compile(r"(\D*[^\W\d_])[\W_]*(\d{1,3})\)?")
_RANDOM_ID = re.compile(r"[\da-f]{8}([-_.][\da-f]{4}){3}[-_.][\da-f]{12}", re.IGNORECASE)
_MOST_OPTIONS = 12
_FEWEST_TASKS = 3
_MOST_ROWS = 200


@dataclass(frozen=True)
class ShownLevels:
    attributes: dict[str, Grid]
    # For a row of the table whose attribute differs between respondents: by task, the column that
    # names it.
    headings: dict[str, tuple[str, ...]]
    certain: bool = True  # whether the names say which number is the task
    alternatives: tuple[str, ...] = ()  # if they are named in words
    has_one_profile: bool = False  # against a fixed option; the file does not say which is which

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of tasks and of options."""
        grid = next(iter(self.attributes.values()))
        return len(grid), len(grid[0])

    @property
    def columns(self) -> set[str]:
        rows = (
            *(row for grid in self.attributes.values() for row in grid),
            *self.headings.values(),
        )
        return {name for row in rows for name in row if name}

    def without(self, columns: Collection[str]) -> "ShownLevels":
        """Without any attribute that these columns make up, since they hold answers."""
        kept = {n: grid for n, grid in self.attributes.items() if grid[0][0] not in columns}
        return replace(self, attributes=kept or self.attributes)

    def mirrored(self) -> "ShownLevels":
        grids = {name: tuple(row[::-1] for row in grid) for name, grid in self.attributes.items()}
        return replace(self, attributes=grids)

    def others(self, data: Dataset) -> Dataset:
        """The data without the levels shown."""
        own = self.columns
        return data.select(name for name in data.names if name not in own)


def find_shown(data: Dataset) -> list[ShownLevels]:
    """The possible readings, those that take in the most columns first."""
    if not (found := [*_module(data), *_tool(data.names)]):
        worded = list(_worded(data))
        found = [shown for shown in worded if shown.certain and shown.alternatives]
        found = found or list(_two_counters(data.names)) or list(_items(data)) or worded
        found = found or list(_one_counter(data.names))
    return sorted(found, key=lambda shown: -len(shown.columns))


def _grids(places: _Places) -> dict[str, Grid]:
    tasks = sorted({t for own in places.values() for t, _ in own})
    options = sorted({j for own in places.values() for _, j in own})
    if not 1 < len(options) <= _MOST_OPTIONS:
        return {}
    return {
        attribute: tuple(tuple(own.get((t, j), "") for j in options) for t in tasks)
        for attribute, own in places.items()
    }


def _module(data: Dataset) -> Iterator[ShownLevels]:
    places: _Places = {}
    for column in data.columns:
        if found := _MODULE.fullmatch(column.label) or _MODULE.fullmatch(column.name):
            places.setdefault(found[1], {})[int(found[2]), int(found[3])] = column.name
    if grids := _grids(places):
        named = {fold(text): c.name for c in data.columns for text in (c.label, c.name)}
        headings = {
            attribute: (named[key],) * len(grid)
            for attribute, grid in grids.items()
            for key in (fold(f"{attribute}{mark}DISPLAY_NAME") for mark in "._")
            if key in named
        }
        grids = {
            f"Attribute {k}" if _RANDOM_ID.fullmatch(name) and name not in headings else name: grid
            for k, (name, grid) in enumerate(grids.items(), start=1)
        }
        yield ShownLevels(grids, headings)


def _tool(names: Sequence[str]) -> Iterator[ShownLevels]:
    matches = list(filter(None, map(_TOOL.fullmatch, names)))
    for letter in dict.fromkeys(found[1] for found in matches if found[4]):
        own = [found for found in matches if found[1] == letter]
        titles = {(int(found[2]), int(found[3])): found[0] for found in own if not found[4]}
        places: _Places = {}
        for found in own:
            if found[4]:
                places.setdefault(found[4], {})[int(found[2]), int(found[3])] = found[0]
        tasks = sorted({int(found[2]) for found in own if found[4]})
        headings = {row: tuple(titles.get((t, int(row)), "") for t in tasks) for row in places}
        if all(map(all, headings.values())) and (grids := _grids(places)):
            yield ShownLevels(grids, headings)


def counted_grids(names: Sequence[str]) -> Iterator[dict[str, Grid]]:
    """Names such as cost_t3_B or task3_alt2_cost. Either counter may be the task."""
    counters = {name: list(_COUNTER.finditer(name)) for name in names}
    seen = []
    for first, second in ((-2, -1), (0, 1), (0, -1)):
        for task, option in ((first, second), (second, first)):
            grids = _grids(_complete(counters, task, option))
            if grids and list(grids.values()) not in seen:
                seen.append(list(grids.values()))
                yield grids


def _two_counters(names: Sequence[str]) -> Iterator[ShownLevels]:
    return (
        ShownLevels(grids, {}, certain=False) for grids in counted_grids(names) if len(grids) > 1
    )


def _items(data: Dataset) -> Iterator[ShownLevels]:
    """Set1_item1, Set1_item2 … beside Set1_best and Set1_worst."""
    for best, worst in best_and_worst(data.names):
        for grids in counted_grids([name for name in data.names if name not in (*best, *worst)]):
            for grid in grids.values():
                if len(grid) == len(best) and _lists_items(data, grid):
                    yield ShownLevels({"item": grid}, {})


def _lists_items(data: Dataset, grid: Grid) -> bool:
    """Whether each task draws from a longer list, and holds nothing twice."""
    head = data.take(np.arange(min(data.size, _MOST_ROWS)))
    item_r, items = pooled("", [head.column(name) for row in grid for name in row]).coded()
    item_tjn = np.sort(item_r.reshape(len(grid), len(grid[0]), -1), axis=1)
    twice_tn = ((np.diff(item_tjn, axis=1) == 0) & (item_tjn[:, 1:] >= 0)).any(axis=1)
    return len(items) > len(grid[0]) and bool(twice_tn.mean() < 0.05)


def _worded(data: Dataset) -> Iterator[ShownLevels]:
    for found in worded_options(data):
        names = found.names
        places = {
            attribute: {
                (t, j): name
                for j, stem in enumerate(stems)
                for t, name in enumerate(found.series.get(stem, ()))
            }
            for attribute, stems in names.attributes.items()
        }
        if grids := _grids(places):
            labels = () if count_up(names.alternatives) else names.alternatives
            yield ShownLevels(grids, {}, found.is_named, labels)


def _one_counter(names: Sequence[str]) -> Iterator[ShownLevels]:
    """cost1 to cost24 beside choice1 to choice8: the levels are numbered on through the tasks."""
    series: dict[str, dict[int, str]] = {}
    for found in filter(None, map(_RUNNING.fullmatch, names)):
        series.setdefault(found[1], {})[int(found[2])] = found[0]
    whole = {
        stem: [own[number] for number in sorted(own)]
        for stem, own in series.items()
        if sorted(own) == list(range(1, len(own) + 1)) and squeezed(stem) not in ALTERNATIVE
    }
    lengths = Counter(map(len, whole.values()))
    answers = set(Counter(re.sub(r"\d+", "#", name) for name in names).values())
    for length, tasks in product(lengths, sorted(answers)):
        count, rest = divmod(length, tasks)
        if lengths[length] < 2 or tasks < _FEWEST_TASKS or rest or not 1 < count <= _MOST_OPTIONS:
            continue
        own = {stem: run for stem, run in whole.items() if len(run) == length}
        for by_task, by_option in ((count, 1), (1, tasks)):
            places = {
                (t, j): t * by_task + j * by_option for t in range(tasks) for j in range(count)
            }
            grids = _grids({s: {at: run[n] for at, n in places.items()} for s, run in own.items()})
            yield ShownLevels(grids, {}, certain=False)


def _complete(counters: Mapping[str, Sequence[re.Match[str]]], task: int, option: int) -> _Places:
    """The attributes that have a column for each of the tasks and options that most have."""
    places: _Places = {}
    for name, found in counters.items():
        if len(found) > 1 and not _says_otherwise(name, found[task], found[option]):
            rest = name
            for own in sorted((found[task], found[option]), key=lambda own: -own.start()):
                rest = f"{rest[: own.start()]}\0{rest[own.end() :]}"
            places.setdefault(rest, {})[_number(found[task][0]), _number(found[option][0])] = name
    shapes = Counter(frozenset(own) for own in places.values() if len(own) > 3)
    usual = max(shapes, key=lambda shape: shapes[shape] * len(shape), default=frozenset())
    tasks, options = {t for t, _ in usual}, {j for _, j in usual}
    if len(tasks) < 2 or len(usual) < len(tasks) * len(options):
        return {}
    # An attribute may belong to some of the options only, but then in every task.
    kept = {
        rest: own
        for rest, own in places.items()
        if own.keys() <= usual and len(own) == len(tasks) * len({j for _, j in own})
    }
    plain = [_COUNTED.sub("_", rest).replace("\0", "_") for rest in kept]
    plain = [re.sub(r"[\s_.\-]*_[\s_.\-]*", "_", name).strip("_") for name in plain]
    if not all(plain) or len(set(map(fold, plain))) < len(plain):
        plain = [rest.replace("\0", "#") for rest in kept]
    return dict(zip(plain, kept.values(), strict=True))


def _says_otherwise(name: str, task: re.Match[str], option: re.Match[str]) -> bool:
    before_task, before_option = name[: task.start()], name[: option.start()]
    return bool(_BEFORE_OPTION.search(before_task) or _BEFORE_TASK.search(before_option))


def _number(text: str) -> int:
    return int(text[:9]) if text.isdigit() else ord(text.lower()) - ord("a") + 1
