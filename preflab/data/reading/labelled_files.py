"""SPSS, Stata and SAS files, with their labels and missing codes."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from preflab.core.dataset import Column, Dataset, level_key
from preflab.core.problem import refuse
from preflab.data.reading.column_types import tidy, typed_column
from preflab.data.reading.options import ReadOptions
from preflab.data.reading.raw import Raw, check_size, no_table, shown
from preflab.data.steps.variables import with_texts

_READERS = {".zsav": "sav", ".xpt": "xport"}
_MOST_LABELLED = 200


def read_labelled(path: Path, options: ReadOptions) -> Dataset:
    kind = _READERS.get(path.suffix.lower(), path.suffix.lower()[1:])
    read = getattr(pyreadstat, f"read_{kind}")
    extras = {"encoding": options.encoding} if options.encoding and kind != "por" else {}
    try:
        declared = {"user_missing": True} if kind == "sav" else {}
        _, about = read(str(path), metadataonly=True, **declared, **extras)
        check_size(about.number_rows or 0, about.number_columns, path.name)
        frame, _ = read(str(path), **extras)  # with the declared missing values empty
        labels = about.variable_value_labels or _catalogued(path, about.variable_to_label)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        raise refuse(
            "The file is damaged, has a password, or is not the kind that its name says.",
            path.name,
            "Open it in the program that made it, and save it again without a password.",
        ) from None
    check_size(len(frame), len(frame.columns), path.name)
    if frame.empty:
        raise no_table(path.name)
    columns = []
    for name in frame:
        cells = frame[name].to_numpy()
        numeric = cells.dtype.kind in "biuf"
        raw = Raw.of_numbers(cells.astype(float)) if numeric else Raw.of_objects(cells.astype("O"))
        column = typed_column(name, raw, ".", as_text=name in options.text_columns)
        codes = tuple(map(_range_text, about.missing_ranges.get(name, ())))
        label = tidy(about.column_names_to_labels.get(name) or "")
        column = _with_labels(column, labels.get(name, {}))
        columns.append(column.replace(label=label, missing_codes=codes))
    return Dataset(columns=tuple(columns), rows=np.arange(len(frame)) + 1)


def _catalogued(path: Path, formats: Mapping[str, str]) -> dict[str, Any]:
    """SAS keeps value labels in a catalogue beside the data."""
    for file in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if path.suffix.lower() == ".sas7bdat" and file.is_file():
            known = pyreadstat.read_sas7bcat(str(file))[1].value_labels
            return {name: known[key] for name, key in formats.items() if key in known}
    return {}


def _range_text(ends: Mapping[str, Any]) -> str:
    return " to ".join(dict.fromkeys(shown(ends[end]) for end in ("lo", "hi")))


def _with_labels(column: Column, labels: Mapping[Any, str]) -> Column:
    if not labels or column.kind == "identifier":
        return column
    known = {shown(code): tidy(text) for code, text in labels.items() if tidy(text)}
    codes_r, codes = column.coded()
    if len(codes) > _MOST_LABELLED or not known.keys() & set(codes):
        return column
    uses = Counter(level_key(known.get(code, code)) for code in codes)
    texts = [known.get(code, code) for code in codes]
    texts = [
        f"{t} ({c})" if uses[level_key(t)] > 1 else t for t, c in zip(texts, codes, strict=True)
    ]
    if column.texts is not None:
        return with_texts(column.replace(kind="categorical"), codes_r, texts)
    return column.replace(
        kind="categorical" if known.keys() >= set(codes) else "numeric",
        cells=codes_r.astype(np.int32),
        texts=tuple(texts),
        values=tuple(np.unique(column.cells[codes_r >= 0]).tolist()),
    )
