"""Whether a step, or a sentence, names a column."""

import re
from collections.abc import Collection, Iterable

from preflab.core.dataset import Dataset, fold
from preflab.core.record import Record
from preflab.data.steps.base import BaseStep


def mentions(text: str, names: Collection[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(fold(name))}(?!\w)", fold(text)) for name in names)


def step_mentions(step: BaseStep, names: Collection[str]) -> bool:
    return mentions("\0".join(_texts(step)), names)


def _texts(value: object) -> Iterable[str]:
    """Every text in a step's fields, but not the names of those fields."""
    if isinstance(value, Dataset):
        yield from value.names
    elif isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts((*value, *value.values()))
    elif isinstance(value, tuple):
        for part in value:
            yield from _texts(part)
    elif isinstance(value, Record):
        yield from _texts(tuple(own for field, own in value if field != "step"))
