"""Finding and reading EQ-5D answers, and the value set that the user chose for them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.linked_controls import OrderedOption, PrefilledGrid
from preflab.core.problem import InputError, Note, counted, info, quoted, refuse, warning
from preflab.core.record import Floats, Ints, Record
from preflab.core.spec import Option, Role, Text
from preflab.data.column_names import words
from preflab.mapping.eq5d.own_value_set import (
    OWN,
    Coefficient,
    doubts,
    own_value_set,
    starting_rows,
)
from preflab.mapping.eq5d.value_sets import DIMENSIONS, ValueSet, published
from preflab.mapping.eq5d.worded_answers import (
    column_levels,
    is_read_by_words,
    read_levels,
    version_of,
    worded_sets,
)

NOT_ANSWERED = 9
_MANY = 20  # answers
_FEWEST_ROWS = 5
_RARE = 0.05
_GLANCE = 2000  # rows, which is quick enough for each edit of a form
DIMENSION_ROLES = ("mobility", "self_care", "usual_activities", "pain", "anxiety")
SPELLINGS = (
    "mo|mb|mob|mobil|mobility",
    "sc|self ?care|care|self",
    "ua|(usual ?|daily ?)?act(iv|ivity|ivities)?|usual",
    "pd|pain|(pain ?)?dis(c|comfort)",
    "ad|anx|anxiety|anxious|(anx(iety)? ?)?dep(r|ress|ressed|ression)?",
)
_BACKWARDS = (
    "Most people are at the worst level of self-care. If your highest code means no problems, the "
    "indices are wrong: reverse-score the five columns, so that 1 is the best."
)
_EQ5D = r"eq ?(5 ?d)? ?([35] ?l)?"


def dimension_role(index: int) -> Role:
    name = DIMENSIONS[index]
    text = f"The EQ-5D's {name.lower()} answer, in words or as a level from 1. "
    return Role(f"EQ-5D {name.lower()}", f"{text}An empty cell or a 9 is a missing answer.")


def state_role() -> Role:
    text = "One column of five-digit states, such as 11223, in place of the five columns."
    return Role("Or a five-digit state", text)


def value_set_option(unset: str, text: str) -> Option:
    labels = {key: value_set.name for key, value_set in published().items()}
    own = {key: f"My own coefficients, EQ-5D-{levels}L" for key, levels in OWN.items()}
    labels = {"": unset, **labels, **own}
    return OrderedOption("Value set", text, labels=labels, suited=_suited, search="Find a country")


def _suited(settings: Mapping[str, Any], inputs: Mapping[str, Record]) -> list[str]:
    """The 5L sets, where only those can score the answers. A crosswalk wants the other version."""
    data = inputs.get("data")
    if not isinstance(data, Dataset) or settings.get("crosswalk"):
        return []
    named = [settings.get(role) for role in (*DIMENSION_ROLES, "state")]
    columns = [name for name in named if name and name in data.names]
    if len(columns) != (1 if settings.get("state") else 5):
        return []
    with suppress(InputError):
        if (
            read_answers(data.take(np.arange(min(data.size, _GLANCE))), columns, 5).max(initial=0)
            > 3
        ):
            return ["", *(key for key, own in published().items() if own.levels == 5)]
    return []


OWN_COEFFICIENTS = PrefilledGrid(
    "Own coefficients",
    "The index is 1 plus the sum of coefficient × term, so losses are negative: MO2 −0.069. Add "
    "rows for other terms, such as N3, or paste two columns from a spreadsheet.",
    rows=starting_rows,
    when=("value_set", tuple(OWN)),
)
OWN_SOURCE = Text(
    "Their source",
    "The citation of your coefficients, for the report.",
    when=("value_set", tuple(OWN)),
)


def chosen_value_set(key: str, own: Sequence[Coefficient], source: str) -> ValueSet | None:
    return own_value_set(OWN[key], own, source) if key in OWN else published().get(key)


def answer_columns(dimensions: Sequence[str], state: str) -> tuple[str, ...]:
    """The five columns, the one column of states, or none."""
    if state and any(dimensions):
        raise refuse(
            "The EQ-5D answers are given twice: as dimensions and as a five-digit state.",
            "The setting 'state'",
            "Keep one of the two.",
        )
    if any(dimensions) and not all(dimensions):
        absent = [name for name, column in zip(DIMENSIONS, dimensions, strict=True) if not column]
        cause = f"No column is given for {quoted(absent)}."
        raise refuse(cause, "The EQ-5D answers", "Choose a column for each of the five.")
    return tuple(filter(None, (state, *dimensions)))


def state_digits(states_n: Floats) -> Floats:
    return states_n[:, None] // 10 ** np.arange(4, -1, -1) % 10


def holds_states(column: Column) -> bool:
    """Whether nearly all its values are five digits that could be EQ-5D levels."""
    values_n = column.as_floats()[0]
    values_n = values_n[~np.isnan(values_n) & (values_n != NOT_ANSWERED)]
    coded_n = values_n[(values_n >= 11111) & (values_n <= 99999) & (values_n == values_n.round())]
    valid_n = np.isin(state_digits(coded_n), (1, 2, 3, 4, 5, NOT_ANSWERED)).all(axis=1)
    return bool(valid_n.sum() > 0.9 * len(values_n))


def counts_from_zero(data: Dataset, columns: Sequence[str]) -> bool:
    """Whether 0 is the best level. A 0 for no answer is rare in a row that has other answers."""
    own = [data.column(name) for name in columns]
    if len(own) == 1 or any(map(is_read_by_words, own)):
        return False
    cells_n5 = np.column_stack([column_levels(column) for column in own])
    some_n5 = cells_n5[np.isin(cells_n5, (1, 2, 3, 4)).any(axis=1)]
    zero_n5 = some_n5 == 0
    mostly = len(some_n5) >= _FEWEST_ROWS and zero_n5.any(axis=1).mean() > 0.5
    return bool(mostly and zero_n5.any(axis=0).sum() > 3 and not (cells_n5 == 5).any())


def zero_is_no_answer(data: Dataset, columns: Sequence[str]) -> bool:
    """Whether some rows are 0 throughout, while those with answers hardly ever have a 0."""
    own = [data.column(name) for name in columns]
    if len(own) == 1 or any(map(is_read_by_words, own)):
        return False
    cells_n5 = np.column_stack([column_levels(column) for column in own])
    some_n5 = cells_n5[np.isin(cells_n5, (1, 2, 3, 4, 5)).any(axis=1)]
    rare = len(some_n5) >= _MANY and (some_n5 == 0).any(axis=1).mean() < _RARE
    return bool(rare and (cells_n5 == 0).all(axis=1).any())


def read_answers(
    data: Dataset, columns: Sequence[str], levels: int | None, *, youth: bool = False
) -> Ints:
    """Levels (n, 5), with 0 for a missing answer. Without `levels`, any words tell the version."""
    levels = levels or version_of([data.column(name) for name in columns])
    if len(columns) == 1:
        states_n = data.numbers(columns[0])
        empty_n = np.isnan(states_n) | (states_n == NOT_ANSWERED)
        whole_n = (states_n >= 10_000) & (states_n < 100_000) & (states_n == np.round(states_n))
        cells_n5 = state_digits(np.where(whole_n, states_n, 0))
        cells_n5[empty_n] = np.nan
    else:
        cells_n5 = np.column_stack(
            [read_levels(data, n, d, levels, youth) for d, n in enumerate(columns)]
        )
        cells_n5 += counts_from_zero(data, columns) * (cells_n5 != NOT_ANSWERED)
        if zero_is_no_answer(data, columns):
            cells_n5[cells_n5 == 0] = np.nan
    valid_n5 = np.isin(cells_n5, np.arange(1, levels + 1))
    bad_n5 = ~valid_n5 & ~np.isnan(cells_n5) & (cells_n5 != NOT_ANSWERED)
    for index in np.flatnonzero(bad_n5.any(axis=0)).tolist():
        if len(columns) == 1:
            name, bad_n = columns[0], bad_n5.any(axis=1)
            cause = f"A state is five digits from 1 to {levels}, but the column holds"
        else:
            name, bad_n = columns[index], bad_n5[:, index]
            cause = f"A level is a whole number from 1 to {levels}, but the column holds"
        remedy = "Code the best level as 1, and a missing answer as 9 or an empty cell."
        if len(columns) > 1 and (cells_n5[bad_n, index] == 0).any():
            remedy += " If 0 stands for no answer, make it a missing code in the Data workspace."
        hint = (
            " If these are EQ-5D-5L answers, choose a 5L value set or a crosswalk."
            if levels == 3
            else ""
        )
        raise data.bad_cells(name, bad_n, cause, remedy + hint)
    return np.where(valid_n5, cells_n5, 0).astype(np.intp)


def value_set_notes(value_set: ValueSet, answers_n5: Ints | None) -> list[Note]:
    notes = [info(f"{value_set.name}: {value_set.caution}")] if value_set.caution else []
    if value_set not in published().values():
        notes += doubts(value_set)
    return notes if answers_n5 is None else [*notes, *version_notes(value_set.levels, answers_n5)]


def version_notes(levels: int, answers_n5: Ints) -> Iterator[Note]:
    if levels == 5 and answers_n5.max() <= 3:
        yield warning(
            f"No answer in {counted(len(answers_n5), 'row')} is above level 3. If they come "
            "from the EQ-5D-3L, scoring them as 5L makes the utilities too high: choose a 3L set."
        )
    elif _runs_backwards(answers_n5, levels):
        yield warning(_BACKWARDS)
    elif (answers_n5 > 2).sum() >= _MANY and not (answers_n5 == 2).any():
        yield warning(
            "No answer is at level 2, though many are worse. Check the answers' version and coding."
        )


def _runs_backwards(answers_n5: Ints, levels: int) -> bool:
    """In any real sample, self-care is among the best dimensions, and seldom at its worst."""
    worst_5 = (answers_n5 == levels).mean(axis=0)
    return bool(len(answers_n5) >= _MANY and worst_5[1] > 0.5 and worst_5[1] > worst_5[3])


def names_eq5d(name: str) -> bool:
    index = r"(?<![a-z])eq ?(tot|ind|idx|util|score|tto)"
    return bool(re.search(rf"eq ?5 ?d|euroqol|^eq\b|{index}", words(name)))


def find_answers(data: Dataset) -> tuple[str, ...]:
    """The columns whose names or words mark them as the EQ-5D's dimensions or state, if any do."""
    for prefix, suffix in ((_EQ5D + " ?", ""), ("", " ?" + _EQ5D), ("", "")):
        for spellings in (
            SPELLINGS,
            [f"q?{number}" for number in range(1, 6)][: 5 * bool(prefix)],
        ):
            patterns = [re.compile(f"{prefix}({spelling}){suffix}") for spelling in spellings]
            found = [[n for n in data.names if p.fullmatch(words(n))] for p in patterns]
            if found and all(len(names) == 1 for names in found):
                return tuple(names[0] for names in found)
    if len(worded := worded_sets(data)) == 1:
        return worded[0]
    for column in data.columns:
        if re.search("state|profile", words(column.name)) or names_eq5d(column.name):
            values = column.as_floats()[0]
            values = values[~np.isnan(values)]
            if values.size and 11111 <= np.median(values) <= 55555:
                return (column.name,)
    return ()


def wording_notes(data: Dataset, columns: Sequence[str], answers_r5: Ints) -> list[Note]:
    """How answers in words were read, for the user to check."""
    texts: dict[int, dict[str, None]] = {}
    for name, levels_r in zip(columns, answers_r5.T, strict=False):
        column = data.column(name)
        for row in np.unique(column.cells, return_index=True)[1] if column.texts else ():
            if levels_r[row] and re.search(r"[^\W\d]", column.text(row)):
                texts.setdefault(int(levels_r[row]), {})[column.text(row)] = None
    read = "; ".join(f"{level} for {quoted(texts[level], 2)}" for level in sorted(texts))
    notes = [info(f"Answers in words were read as levels: {read}.")] if texts else []
    if counts_from_zero(data, columns):
        notes.append(info("The answers are coded from 0, so 0 was read as level 1, and so on."))
    if zero_is_no_answer(data, columns):
        text = "0 was read as no answer, since it fills whole rows and the others count from 1."
        notes.append(info(text))
    return notes


def found_note(columns: Sequence[str]) -> Note:
    return info(f"The EQ-5D answers were found in {quoted(columns)}.")


def answer_roles(columns: Sequence[str]) -> dict[str, Any]:
    """The settings that give these columns their roles."""
    roles = DIMENSION_ROLES if len(columns) > 1 else ("state",)
    return dict(zip(roles, columns, strict=False))
