"""Which columns of a design's table are the block, the task, the alternative and the attributes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, natural_key
from preflab.core.record import Ints
from preflab.data.column_names import (
    ALTERNATIVE,
    ANY_TASK,
    BLOCK,
    DESIGN_TASK,
    OPT_OUT,
    RESPONDENT,
    find_named,
    squeezed,
    words,
)
from preflab.numerics.grouping import distinct_rows
from preflab.surveys.wide_columns import (
    WideNames,
    count_up,
    find_wide_names,
    group_names,
    holds_only_codes,
)

Rows = Literal["option", "task", "profile"]  # what one row holds; a profile is a case 2 task

MOST_OPTIONS = 30
OPT_OUT_MARK = ("optout", "nochoice", "nochoicecte", "ascoptout", "ascnone")
STRUCTURE = ("taskrole", "repeats", *OPT_OUT_MARK, "statusquo", "design")  # found by name alone
ANSWERS = ("chosen", "choice", "best", "worst")
_TASK = (*DESIGN_TASK, *(name for name in ANY_TASK if name != "group"), "pair", "pairid")
_LEADING = 6  # columns that number things stand before the attributes
_ROW_NAME = re.compile(r"(?:block(\d+)\W?)?set(\d+)\W?alt(\d+)", re.IGNORECASE)
_BOOKKEEPING = re.compile(r"\b(id|cte|asc\d*|const(ant)?)\b")
_PICTURE = re.compile(r".+\.(png|jpe?g|gif|svg)", re.IGNORECASE)


@dataclass(frozen=True)
class DesignColumns:
    rows: Rows
    attributes: tuple[str, ...]
    block: str = ""
    task: str = ""
    alternative: str = ""
    options: int = 2  # the rows of a task, if no column numbers the tasks or the alternatives
    gather: bool = True  # whether an attribute's 0/1 columns become its levels
    swapped: bool = False  # with a row per task: the names are the other way round than they seem


def with_row_names_split(table: Dataset) -> Dataset:
    """R's idefix names each row as 'set1.alt2', and that of an opt-out 'no.choice'."""
    for column in (column for column in table.columns if column.texts):
        code_r, texts = column.coded()
        found = [_ROW_NAME.fullmatch(text) for text in texts]
        odd = (text for text, own in zip(texts, found, strict=True) if not own)
        if not any(found) or (code_r < 0).any() or not found[code_r[0]]:
            continue
        if not all(squeezed(text).rstrip("0123456789") in OPT_OUT for text in odd):
            continue
        number_o3 = np.array(
            [[int(n[:9]) for n in f.groups("1")] if f else [-1] * 3 for f in found]
        )
        number_r3, opt_out_r = number_o3[code_r], number_o3[code_r, 0] < 0
        above_r = np.maximum.accumulate(np.where(opt_out_r, 0, np.arange(table.size)))
        number_r3 = number_r3[above_r]
        number_r3[opt_out_r, 2] = number_r3[:, 2].max() + 1
        made = list(map(Column.of, ("block", "set", "alt"), number_r3.T))
        made = made if np.ptp(number_r3[:, 0]) else made[1:]
        taken = {column.name.casefold(), *(own.name for own in made)}
        others = (own for own in table.columns if own.name.casefold() not in taken)
        return Dataset(columns=(*made, *others), rows=table.rows)
    return table


def with_blocks_named(table: Dataset) -> Dataset:
    """Tasks called A1 to A12, then B1 to B12, are in blocks."""
    task = find_named(table.names, _TASK)
    if not task or find_named(table.names, BLOCK) or table.column(task).missing.any():
        return table
    code_r, texts = table.column(task).coded()
    found = [own for text in texts if (own := re.fullmatch(r"(.*\D)(\d+)", text))]
    stems = sorted({own[1] for own in found}, key=natural_key)
    numbers = {own[2] for own in found}
    if min(len(stems), len(numbers)) < 2 or not len(texts) == len(found) == len(stems) * len(
        numbers
    ):
        return table
    block_r = np.array([stems.index(own[1]) + 1 for own in found])[code_r]
    return Dataset(columns=(Column.of("block", block_r), *table.columns), rows=table.rows)


def guess_columns(table: Dataset) -> DesignColumns:
    """By their names where those are usual, and else by the way their values count and repeat."""
    names = [
        c.name for c in table.columns if not c.missing.all() and squeezed(c.name) not in STRUCTURE
    ]
    block = find_named(names, (*BLOCK, "blockid", "questionset"))
    block = block or next((name for name in names if squeezed(name).startswith("version")), "")
    task, alternative = find_named(names, _TASK), find_named(names, ALTERNATIVE)
    if alternative and len(table.column(alternative).coded()[1]) == table.size > 3:
        task, alternative = task or alternative, ""  # it numbers the profiles

    def leading() -> list[str]:
        free = (name for name in names[:_LEADING] if name not in (block, task, alternative))
        return [name for name in free if not table.column(name).missing.any()]

    def attributes() -> tuple[str, ...]:
        free = (name for name in names if name not in (block, task, alternative))
        kept = (name for name in free if not _is_bookkeeping(table.column(name)))
        return tuple(name for name in kept if not numbers_tasks_too(name))

    def numbers_tasks_too(name: str) -> bool:
        """Tasks may be numbered both through the design and within blocks."""
        if not task or squeezed(name) not in _TASK:
            return False
        return len(_groups(table, block, task, name)[1]) == len(_groups(table, block, task)[1])

    if task:
        block = _block(table, leading(), block, task, alternative)
    repeated = bool(task) and len(_groups(table, block, task)[1]) < table.size
    if not task and not alternative and (options := _rows_per_opt_out(table)):
        return DesignColumns("option", attributes(), block, options=options)
    if not alternative and not repeated and _is_wide(table, attributes(), bool(task)):
        return DesignColumns("task", attributes(), block, task)
    if not alternative and (repeated or not task):
        alternative = _cycling(table, leading(), block, task)
    if not task and (task := _counting_runs(table, leading(), alternative)):
        block, repeated = _block(table, leading(), block, task, alternative), True
    if alternative or repeated:
        return DesignColumns("option", attributes(), block, task, alternative)
    return DesignColumns("profile" if len(attributes()) > 2 else "task", attributes(), block, task)


def wide_names(table: Dataset, names: Sequence[str]) -> WideNames | None:
    """For a table with a row per task. A best-worst set has the one attribute 'Item'."""
    places = [name for name in names if re.fullmatch(r"(item|position|pos)\d+", squeezed(name))]
    if (
        len(places) < 3
        and find_named(table.names, ("choicesituation",))
        and any("." in n for n in names)
    ):
        parts = [(name, *name.split(".", 1)) for name in names if "." in name]
        return group_names((name, attribute, j) for name, j, attribute in parts)
    found = None if len(places) > 2 else find_wide_names(table, names)
    if found and len(found.attributes) == 1 and len(found.alternatives) > 2:
        (row,) = found.attributes.values()
        sets = ([table.column(name).text(r) for name in row] for r in range(min(table.size, 50)))
        if found.alternatives[0].isdigit() and all(len(set(own)) == len(row) for own in sets):
            places = list(row)
    if len(places) > 2:
        return WideNames(tuple(str(j + 1) for j in range(len(places))), {"Item": (*places,)})
    return found


def _is_wide(table: Dataset, names: Sequence[str], tasks_differ: bool) -> bool:
    """Dummy columns such as route1 and route2 come in sets too, and so do V1 to V4."""
    if not (found := wide_names(table, names)) or 2 * len(found.columns) < len(names):
        return False
    if len(found.attributes) == 1:
        return "Item" in found.attributes or not found.alternatives[0].isdigit()
    return tasks_differ or not holds_only_codes(table, found)


def _rows_per_opt_out(table: Dataset) -> int:
    """If a column marks every so many rows as the opt-out, each of those ends a task."""
    if not (name := find_named(table.names, OPT_OUT_MARK)):
        return 0
    marked = np.flatnonzero(table.column(name).as_floats()[0] == 1)
    gaps = set(np.diff(marked, prepend=-1).tolist())
    return gaps.pop() if len(gaps) == 1 and 1 < min(gaps) <= MOST_OPTIONS else 0


def _groups(table: Dataset, *names: str) -> tuple[Ints, Ints]:
    return distinct_rows(table.column(name).coded()[0] for name in names if name)


def _in_runs(table: Dataset, *names: str) -> bool:
    """Whether the rows that share these columns' values stand together."""
    group_r, first_g = _groups(table, *names)
    return bool(np.count_nonzero(np.diff(group_r)) + 1 == len(first_g))


def _block(table: Dataset, names: list[str], block: str, task: str, alternative: str) -> str:
    """Under any name, it is the column within whose runs the tasks' numbers begin again."""
    if alternative:
        needed = len(_groups(table, block, task, alternative)[1]) < table.size
    else:
        needed = not _in_runs(table, block, task)
    for name in names:
        values = table.column(name).coded()[1]
        before = not block and table.names.index(name) < table.names.index(task)
        tasks = len(_groups(table, name, task)[1])
        numbered = count_up(values[:99])  # as far as the names of alternatives go
        useful = needed or (before and numbered and tasks == len(_groups(table, task)[1]))
        together = _in_runs(table, name) and _in_runs(table, name, task)
        if useful and together and 1 < len(values) < tasks:
            return name
    return block


def _cycling(table: Dataset, names: list[str], block: str, task: str) -> str:
    """The first column that counts 1, 2, 1, 2 or A, B, C, A, B, C all the way down."""
    for name in names:
        code_r, values = table.column(name).coded()
        count = len(values)
        if not 1 < count <= min(MOST_OPTIONS, table.size / 2) or not count_up(values):
            continue
        if table.size % count or (code_r != np.arange(table.size) % count).any():
            continue
        # An attribute of a factorial design cycles too, but nothing then counts the cycles.
        if task:
            if len(_groups(table, block, task)[1]) * count == table.size:
                return name
        elif re.match("alt|opt|choice", squeezed(name)) or _counting_runs(
            table, names[: names.index(name)], name
        ):
            return name
    return ""


def _counting_runs(table: Dataset, names: list[str], alternative: str) -> str:
    """The first column that counts 1, 1, 2, 2, 3, 3 in runs as long as a task, perhaps anew in each
    block. With no alternatives to go by, it must count further than an attribute's levels do."""
    for name in names:
        code_r, values = table.column(name).coded()
        start_t = np.flatnonzero(np.diff(code_r, prepend=-1))
        lengths, step_t = (
            set(np.diff(start_t, append=table.size).tolist()),
            np.diff(code_r[start_t]),
        )
        counts = bool(((step_t == 1) | (code_r[start_t][1:] == 0)).all()) and "1" in values[0]
        if alternative:
            if (
                counts
                and lengths == {len(table.column(alternative).coded()[1])}
                and len(values) > 1
            ):
                return name
        elif counts and len(lengths) == 1 and 1 < min(lengths) <= 6 <= len(values):
            return name
    return ""


def _is_bookkeeping(column: Column) -> bool:
    """Answers, identifiers, row numbers, constants of alternatives and pictures' file names."""
    name = words(re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", column.name))
    if squeezed(name) in (*ANSWERS, *RESPONDENT) or (
        _BOOKKEEPING.search(name) and column.texts is None
    ):
        return True
    if column.texts is not None:
        return all(map(_PICTURE.fullmatch, column.texts))
    return len(column.cells) > 7 and bool((np.diff(column.cells) == 1).all())
