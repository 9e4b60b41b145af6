"""A Result is the report of a Fit. Screen, workbook and JSON all render this one record."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from preflab.core.figure import Figure
from preflab.core.problem import Note
from preflab.core.record import Record
from preflab.core.sheet import Sheet
from preflab.core.table import Table


class View(Record):
    """The user's choices that need no refit, by the key of the Switch that offers each."""

    choices: Mapping[str, str] = {}

    def changed(self, changes: Mapping[str, str]) -> "View":
        return View(choices={**self.choices, **changes})

    def switch(
        self,
        key: str,
        label: str,
        options: Mapping[str, str],
        default: str = "",
        *,
        group: str = "",
    ) -> "Switch":
        """A choice among `options`, set as the user left it, else to `default` or the first."""
        value = self.choices.get(key, "")
        value = value if value in options else default or next(iter(options))
        return Switch(key, label, value, options, group)

    def name(self, key: str, label: str, *, group: str = "Names") -> "Switch":
        """A name that the user may type in place of `label`."""
        return Switch(key, label, self.choices.get(key, "").strip() or label, {}, group)


@dataclass(frozen=True)
class Switch:
    key: str
    label: str
    value: str
    options: Mapping[str, str] = field(default_factory=dict)  # none for free text
    group: str = ""  # a heading under "Display"; empty for a switch that is always in view


@dataclass(frozen=True)
class Verdict:
    """Can this result be trusted, and if not, what to do."""

    level: Literal["good", "caution", "unsound"]
    text: str

    @property
    def heading(self) -> str:
        return {
            "good": "No problems found",
            "caution": "Use with care",
            "unsound": "Do not report as it stands",
        }[self.level]

    @staticmethod
    def of(notes: Sequence[Note], text: str, *, sound: bool = True) -> "Verdict":
        """Any warning among the notes calls for caution."""
        warned = any(note.level == "warning" for note in notes)
        return Verdict(("caution" if warned else "good") if sound else "unsound", text)


@dataclass(frozen=True)
class Result:
    title: str
    verdict: Verdict
    notes: Sequence[Note]
    items: Sequence[Table | Figure]  # in reading order; their sections become tabs
    methods: str  # a paragraph for the manuscript, from what was really run
    _: KW_ONLY
    references: Sequence[str] = ()
    switches: Sequence[Switch] = ()
    sheets: Sequence[Callable[[], Sheet]] = ()  # built only when a workbook is written
    settings: Sequence[tuple[str, str]] = ()  # filled in by the Run

    @property
    def tables(self) -> list[Table]:
        return [item for item in self.items if isinstance(item, Table)]

    @property
    def figures(self) -> list[Figure]:
        return [item for item in self.items if isinstance(item, Figure)]

    def table(self, key: str) -> Table:
        return {table.key: table for table in self.tables}[key]
