"""Keeping new data matched to an earlier result after a column of either has been renamed."""

from collections.abc import Iterable, Mapping
from typing import Annotated

from preflab.core.dataset import Dataset, fold
from preflab.core.spec import Hidden

Renames = Annotated[
    tuple[tuple[str, str], ...],
    Hidden("Renamed columns", "Pairs of names that mean one column. Updating a result sets them."),
]


def with_renames(known: Renames, names: Mapping[str, str]) -> Renames:
    return tuple(dict.fromkeys((*known, *names.items())))


def names_of(name: str, renames: Renames) -> list[str]:
    """The name itself, and then all that renaming links it to."""
    found = [name]
    for own in found:
        linked = (pair for pair in renames if fold(own) in map(fold, pair))
        found += [other for pair in linked for other in pair if other not in found]
    return found


def with_columns_as(data: Dataset, wanted: Iterable[str], renames: Renames) -> Dataset:
    """With a copy under each wanted name that the data have only under a linked one."""
    present = set(map(fold, data.names))
    for name in wanted:
        own = next((one for one in names_of(name, renames) if fold(one) in present), name)
        if own != name:
            data = data.with_column(data.column(own).replace(name=name))
    return data
