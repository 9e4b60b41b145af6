"""Each person's design as JSON in one cell, with a record for each option, as formr surveys of
cbcTools designs keep it."""

import json
import re
from typing import Any

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import refuse
from preflab.data.column_names import ALTERNATIVE, ANY_TASK, find_named

_Records = list[dict[str, Any]]
_IDENTIFIER = re.compile(r"[a-z]I[Dd]$|(^|[\W_])(id|ID)$")
_PICTURE = re.compile(r"^https?://|\.(png|jpe?g|gif|svg)$", re.IGNORECASE)
_MOST_PLACES, _MOST_TRIED = 600, 5


def unpacked(data: Dataset, *, strictly: bool = True) -> Dataset:
    """With a column for each task, option and attribute in place of the JSON, if there is any."""
    for column in data.columns:
        if column.texts and any(_places(_records(text)) for text in column.texts[:_MOST_TRIED]):
            others = [own for own in data.columns if own is not column]
            return data.replace(columns=(*others, *_levels(data, column, strictly)))
    return data


def _records(text: str) -> _Records:
    try:
        found = json.loads(text) if text.lstrip().startswith("[") else []
    except ValueError:
        return []
    return found if all(isinstance(own, dict) for own in found) else []


def _places(records: _Records) -> dict[tuple[int, int], dict[str, Any]]:
    """Each option's levels, by the numbers of its task and its place; none if those are unclear."""
    keys = list(records[0]) if records else []
    task, option = find_named(keys, ANY_TASK), find_named(keys, ALTERNATIVE)
    found = {
        (own[task], own[option]): {k: v for k, v in own.items() if k not in (task, option)}
        for own in records
        if isinstance(own.get(task), int) and isinstance(own.get(option), int)
    }
    return found if len(found) == len(records) <= _MOST_PLACES else {}


def _levels(data: Dataset, column: Column, strictly: bool) -> list[Column]:
    code_n, texts = column.coded()
    designs = [_places(_records(text)) for text in texts]
    bad_n = np.isin(code_n, [k for k, own in enumerate(designs) if not own and texts[k] != "[]"])
    if strictly and bad_n.any():
        raise refuse(
            "Some people's designs are cut short or damaged.",
            f"Column '{column.name}'",
            "Export the file again, or leave these rows out.",
            data.rows[bad_n],
        )
    places = sorted({place for own in designs for place in own})
    keys = dict.fromkeys(key for own in designs for levels in own.values() for key in levels)
    columns = []
    for key in (key for key in keys if not _IDENTIFIER.search(key)):
        cells = [[own.get(place, {}).get(key) for own in (*designs, {})] for place in places]
        given = [cell for own in cells for cell in own if cell is not None]
        if any(_PICTURE.search(text) for text in set(map(str, given))):
            continue
        are_numbers = all(isinstance(cell, int | float) for cell in given)
        for (task, option), own in zip(places, cells, strict=True):
            name = f"{key}_task{task}_alt{option}"
            if are_numbers:
                columns.append(Column.of(name, np.array(own, dtype=float)[code_n]))
            else:
                columns.append(_worded(name, [own[code] for code in code_n]))
    return columns


def _worded(name: str, cells: list[Any]) -> Column:
    texts = tuple(sorted({str(cell) for cell in cells if cell is not None}))
    code_n = [-1 if cell is None else texts.index(str(cell)) for cell in cells]
    return Column(name=name, kind="categorical", cells=np.array(code_n, np.int32), texts=texts)
