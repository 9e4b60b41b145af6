"""A Result is the report of a Fit. Screen, workbook and JSON all render this one record."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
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
    # The section that shows it, or else its heading under "Display"; empty if always in view.
    group: str = ""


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
class Addition:
    """Sections that one family adds to other analyses' results, such as trade-offs.

    Its notes concern only those sections, and stand there. Its cautions concern the model itself.
    """

    items: Sequence[Table | Figure] = ()
    _: KW_ONLY
    notes: Sequence[Note] = ()
    cautions: Sequence[Note] = ()
    methods: str = ""
    references: Sequence[str] = ()
    switches: Sequence[Switch] = ()
    sheets: Sequence[Callable[[], Sheet]] = ()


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
    withheld: Sequence[str] = ()  # titles of the per-person tables that an export leaves out
    section_notes: Mapping[str, Sequence[Note]] = field(default_factory=dict)
    follow_up: Sequence[str] = ()  # the keys of analyses that the verdict points to
    # By name, what to say of a class whose values would not describe it.
    class_remarks: Mapping[str, str] = field(default_factory=dict)

    def extended(self, addition: Addition) -> "Result":
        """The added sections go before the checks and flat tables that close a result."""
        closing = [
            index
            for index, item in enumerate(self.items)
            if item.section == "Checks" or (isinstance(item, Table) and item.use == "data")
        ]
        place = closing[0] if closing and closing[0] else len(self.items)
        sections = dict.fromkeys((item.section for item in addition.items[:1]), addition.notes)
        verdict = self.verdict
        if addition.cautions and verdict.level == "good":
            verdict = Verdict.of(addition.cautions, verdict.text)
        return replace(
            self,
            verdict=verdict,
            notes=[*addition.cautions, *self.notes, *(() if addition.items else addition.notes)],
            items=[*self.items[:place], *addition.items, *self.items[place:]],
            methods=f"{self.methods} {addition.methods}".strip(),
            references=sorted({*self.references, *addition.references}),
            switches=[*self.switches, *addition.switches],
            sheets=[*self.sheets, *addition.sheets],
            section_notes={**self.section_notes, **sections},
        )

    @property
    def all_notes(self) -> list[Note]:
        """With those of single sections, each under its section's name."""
        own = [
            note.replace(text=f"{section}: {note.text}")
            for section, notes in self.section_notes.items()
            for note in notes
        ]
        return [*self.notes, *own]

    @property
    def tables(self) -> list[Table]:
        return [item for item in self.items if isinstance(item, Table)]

    @property
    def figures(self) -> list[Figure]:
        return [item for item in self.items if isinstance(item, Figure)]

    def table(self, key: str) -> Table:
        return {table.key: table for table in self.tables}[key]
