"""Writing a data set as CSV, such that reading it again gives the same data."""

import csv
import io
from pathlib import Path

from preflab.core.dataset import Column, Dataset
from preflab.core.files import replacing
from preflab.data.steps import SetVariable


def write_csv(data: Dataset, path: Path) -> list[SetVariable]:
    """Returns the steps that restore what CSV cannot hold: types, labels and level order."""
    with replacing(path) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
        writer = csv.writer(text)
        writer.writerow(data.names)
        writer.writerows(zip(*map(_texts, data.columns), strict=True))
        text.detach()
    return [
        SetVariable(
            column=column.name,
            kind=column.kind,
            label=column.label or None,
            unit=column.unit or None,
            levels=column.texts if column.kind == "categorical" else None,
        )
        for column in data.columns
    ]


def _texts(column: Column) -> list[str]:
    if column.texts is None:
        return ["" if v != v else repr(v).removesuffix(".0") for v in column.cells.tolist()]
    texts = [*column.texts, ""]
    return [texts[code] for code in column.cells.astype(int).tolist()]
