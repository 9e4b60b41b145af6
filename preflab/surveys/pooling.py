"""Making one column of several that hold the same variable."""

import re
from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Column, Dataset, level_key
from preflab.core.problem import listing, quoted, refuse
from preflab.data.column_names import shared_start

# Words that go with the number of a task or option, and not with the attribute.
_COUNTING = (
    r"(?:[\s:,;(\-–]|\b(?:of|for|in|task|set|screen|round|card|scenario|choice|question|option"
    r"|alt|alternative|profile|concept|person|candidate)\b)+"
)
_COUNTED_AFTER = re.compile(f"{_COUNTING}$", re.IGNORECASE)
_COUNTED_BEFORE = re.compile(f"^{_COUNTING}", re.IGNORECASE)


def pooled(name: str, parts: Sequence[Column]) -> Column:
    """Their cells, one part after another. Levels that differ in letter case become one."""
    filled = [part for part in parts if not part.missing.all()] or parts[:1]
    kinds = {part.kind for part in filled}
    column = Column(
        name=name,
        kind="identifier" if "identifier" in kinds else min(kinds),  # numeric only if all are
        cells=np.concatenate([np.where(part.missing, np.nan, part.cells) for part in parts]),
        label=next((part.label for part in parts if part.label), ""),
        unit=next((part.unit for part in filled if part.unit), ""),
        missing_codes=tuple(dict.fromkeys(code for p in parts for code in p.missing_codes)),
        real_codes=tuple(dict.fromkeys(code for p in parts for code in p.real_codes)),
    )
    if all(part.texts is None for part in filled):
        return column
    exact = column.kind == "identifier"
    key = str if exact else level_key
    read = [part.coded() if exact else part.levels() for part in parts]
    # The fullest list goes first, since it holds the order of the levels.
    spellings: dict[str, str] = {}
    for _, texts in read if exact else sorted(read, key=lambda pair: -len(pair[1])):
        for text in texts:
            spellings.setdefault(key(text), text)
    position = {level: index for index, level in enumerate(spellings)}
    cells = [np.array([*(position[key(t)] for t in texts), -1])[codes] for codes, texts in read]
    return column.replace(
        cells=np.concatenate(cells).astype(np.int32),
        texts=tuple(spellings.values()),
        values=None if exact else _shared_values(filled, list(spellings)),
    )


def _shared_values(parts: Sequence[Column], keys: Sequence[str]) -> tuple[float, ...] | None:
    """The number behind each label, unless the parts lack them or disagree."""
    behind: dict[str, float] = {}
    for part in parts:
        if part.texts is None or part.values is None:
            return None
        for text, value in zip(part.texts, part.values, strict=True):
            if not np.array_equal(behind.setdefault(level_key(text), value), value, equal_nan=True):
                return None
    return tuple(behind[key] for key in keys)


def stacked(data: Dataset, name: str, sources: Sequence[str]) -> Column:
    """Each row's cells in turn, and an empty cell for a source of ""."""
    empty = Column.of("", np.full(data.size, np.nan))
    parts = [data.column(source) if source else empty for source in sources]
    if all(part.kind == "numeric" or part.missing.all() for part in parts):
        for part in parts:
            if part.texts is not None:
                data.numbers(part.name)  # refuses a stray word, in the column where it stands
    if "%" in (units := {part.unit: part.name for part in parts if part.unit}) and len(units) > 1:
        raise refuse(
            f"One attribute cannot be measured in {listing(list(units))}.",
            f"Columns {quoted(units.values())}",
            "Check that these columns hold the same attribute.",
        )
    # The reader takes a column with many different texts for identifiers.
    parts = [
        p.replace(kind="categorical") if p.kind == "identifier" and p.texts else p for p in parts
    ]
    column = pooled(name, parts)
    return column.replace(
        cells=column.cells.reshape(len(sources), -1).T.ravel(),
        kind="numeric" if column.texts is None else column.kind,
        label=_shared_label(data, [part for part in parts if part.name]),
    )


def _shared_label(data: Dataset, parts: Sequence[Column]) -> str:
    """'Cost' for 'Cost of A' and 'Cost of B', unless other columns are labelled so too."""
    labels = sorted({part.label for part in parts})
    if len(labels) < 2 or not all(labels):
        return labels[0] if len(labels) == 1 else ""
    start = re.sub(r"\S*$", "", shared_start(labels))
    end = re.sub(r"^\S*", "", shared_start([label[::-1] for label in labels])[::-1])
    own = {part.name for part in parts}
    others = (column.label for column in data.columns if column.name not in own)
    if any(label.startswith(start) and label.endswith(end) for label in others):
        return ""
    found = (_COUNTED_AFTER.sub("", start), _COUNTED_BEFORE.sub("", end))
    return max(found, key=len)
