"""The codebook: a row for each column, then one for each of its levels."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from preflab.core.dataset import Column, Dataset, number_text
from preflab.core.spec import Role
from preflab.data.reading.options import ROW_NUMBERS
from preflab.pack.contents import Contents
from preflab.pack.stata_file import StataFile

_HEADINGS = (
    *("file", "column", "stata_name", "label", "unit", "type", "used_as", "filled", "empty"),
    *("least", "most", "text", "level", "number", "stata_code", "rows"),
)


class Spelling(NamedTuple):
    text: str
    level: str  # which several texts may spell
    number: float  # NaN if it stands for none
    rows: int


def spellings_of(column: Column) -> list[Spelling]:
    (text_r, texts), (level_r, levels) = column.coded(), column.levels()
    numbers_r = column.as_floats()[0]
    codes, first, counts = np.unique(text_r, return_index=True, return_counts=True)
    return [
        Spelling(texts[code], levels[level_r[row]], float(numbers_r[row]), int(count))
        for code, row, count in zip(codes, first, counts, strict=True)
        if code >= 0
    ]


def codebook(contents: Contents, stata: Mapping[str, StataFile]) -> Dataset:
    rows = []
    for item_id, name in contents.data_names.items():
        data, file = contents.study.data(item_id), {"file": f"data/{name}.csv"}
        for column in data.columns:
            roles = _roles(contents, item_id, column.name)
            rows += [file | row for row in _rows(column, roles, stata[name])]
        if not np.array_equal(data.rows, np.arange(data.size) + 2):
            label = "A serial number that links rows in the pack, not a row of the raw data"
            rows.append(file | {"column": ROW_NUMBERS, "label": label, "type": "numeric"})
    return Dataset.of({heading: [row.get(heading, "") for row in rows] for heading in _HEADINGS})


def _roles(contents: Contents, item_id: str, column: str) -> str:
    labels = (
        control.label
        for run in (packed.run for packed in contents.results)
        for name, control in run.spec.controls().items()
        if isinstance(control, Role)
        and run.sources.get(control.input) == item_id
        and column in run.spec.columns(name)
    )
    return "; ".join(dict.fromkeys(labels))


def _rows(column: Column, roles: str, stata: StataFile) -> Iterator[dict[str, str]]:
    empty, numbers = int(column.missing.sum()), column.texts is None
    names = {"column": column.name, "stata_name": stata.names[column.name]}
    row = names | {
        "label": column.label,
        "unit": column.unit,
        "type": "serial number" if column.kind == "identifier" and numbers else column.kind,
        "used_as": roles,
        "filled": str(len(column.cells) - empty),
        "empty": str(empty),
    }
    if numbers and not column.missing.all():
        ends = np.nanmin(column.cells), np.nanmax(column.cells)
        row["least"], row["most"] = (number_text(float(end)) for end in ends)
    yield row
    if numbers:
        return
    codes = {} if stata.is_text(column.name) else stata.codes(column.name)
    for one in spellings_of(column):
        own = [code for code in codes.get(one.level, ()) if not np.isnan(code)]
        yield names | {
            "text": one.text,
            "level": one.level,
            "number": "" if np.isnan(one.number) else number_text(one.number),
            "stata_code": " ".join(map(number_text, own)),
            "rows": str(one.rows),
        }
