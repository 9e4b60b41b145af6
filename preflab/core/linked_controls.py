"""Controls whose content follows the rest of the form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from preflab.core.dataset import Dataset
from preflab.core.record import Record
from preflab.core.spec import Control, Grid, Option, Role


class Box(NamedTuple):
    name: str
    holds: str  # what its column should hold
    column: str  # empty if none is chosen


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnFor(Control):
    """A `dict[str, str]` from each variable of an earlier fit to a column of the data."""

    boxes: Callable[[Mapping[str, Any], Mapping[str, Record]], Sequence[Box]]  # settings, inputs


@dataclass(frozen=True, eq=False, kw_only=True)
class LevelGroups(Control):
    """A `dict[str, tuple[str, ...]]` of named groups of levels, of the column with role `role`."""

    role: str
    noun: str  # what a group is called


@dataclass(frozen=True, eq=False, kw_only=True)
class OrderedOption(Option):
    """An Option that lists first what suits the data, and can be searched."""

    search: str  # what to search by
    suited: Callable[[Mapping[str, Any], Mapping[str, Record]], Sequence[str]]  # settings, inputs


@dataclass(frozen=True, eq=False)
class ListedColumns(Role):
    """A recipe's short way to fill a ColumnFor. An edit to that in the form empties it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PrefilledGrid(Grid):
    """A Grid that starts with rows for the user to complete."""

    rows: Callable[[Mapping[str, Any]], tuple[Record, ...]]  # to show, given the form's settings


@dataclass(frozen=True, eq=False, kw_only=True)
class RowForEach(Grid):
    """A Grid with a row for each of some names, which its first field holds."""

    names: Callable[[Mapping[str, Any], Dataset], Sequence[str]]  # given the form's settings
    blank: Callable[[str], Record]

    def listing(self, names: Sequence[str], rows: Sequence[Record]) -> tuple[Record, ...]:
        """The rows in which something was typed stay, whatever their name."""
        by_name = {next(iter(row))[1]: row for row in rows}
        kept = {n: row for n, row in by_name.items() if n in names or row != self.blank(n)}
        return (*kept.values(), *(self.blank(name) for name in names if name not in kept))
