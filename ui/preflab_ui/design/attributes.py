"""The first step: the attributes and their levels, or the items to be compared."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QStackedWidget

from preflab.core.dataset import fold, number_text
from preflab.core.design import Attribute
from preflab.core.problem import counted, quoted
from preflab.design import parse_attributes
from preflab.design.edits import with_attributes
from preflab.design.feasibility import attribute_problems
from preflab.design.plan import MOST_LEVELS
from preflab.design.recoding import with_coding
from preflab.design.settings import MOST_ATTRIBUTES
from preflab.surveys.wording import level_text
from preflab_ui.design.editor import Editor
from preflab_ui.design.fitted_grid import FittedGrid
from preflab_ui.design.levels_dialog import LevelsDialog, unit_without_amounts
from preflab_ui.design.step import Step
from preflab_ui.widgets.basics import button, frame, label, row, stack, tip
from preflab_ui.widgets.grid import Cell
from preflab_ui.widgets.notices import Notice

_DETAILS = ("Unit", "Type", "Better end")
_TYPES = {"categorical": "Categorical", "effects": "Effects coded", "numeric": "Numeric"}
_TYPE_NOTE = (
    "Numeric: one effect per unit. Categorical: an effect for each level, against the first. "
    "Effects coded: against the mean of the levels."
)
_BEST_NOTE = "Say so if everyone would agree. It is how tasks with an obvious answer are found."
_Entries = list[tuple[int | None, Attribute]]


class AttributesStep(Step):
    title = "Attributes"

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._attributes: Sequence[Attribute] = ()
        self._levels = 0  # columns
        self.grid = FittedGrid("Attributes and levels", self._cell)
        self.grid.cell_edited.connect(self._edit)
        self.grid.after_enter = self._after_enter
        self.grid.horizontalHeader().setStretchLastSection(True)
        self.grid.cleared.connect(self._clear)
        self.grid.pasted.connect(self._paste_here)
        self.items = QPlainTextEdit(placeholderText="Pain relief\nFew side effects\nLow cost\n…")
        self.items.setAccessibleName("Items")
        self.items.setTabChangesFocus(True)
        self.items.setUndoRedoEnabled(False)
        self.items.textChanged.connect(self._edit_items)
        self.notice = Notice()
        tools = row(
            label(
                "Type a name, then press Tab for each level. Or copy a table in Excel and paste "
                "it.",
                "muted",
                wrap=True,
            ),
            button("Paste from Excel", self.paste, icon="copy"),
        )
        # Tab leaves the grid only from its ends, so a row in between needs keys of its own.
        for text, act, icon, name, keys in (
            ("Levels…", self._open_levels, "design", "Insert, move or sort levels", "Ctrl+L"),
            ("", lambda: self._move(-1), "up", "Move the attribute up", "Alt+Up"),
            ("", lambda: self._move(1), "down", "Move the attribute down", "Alt+Down"),
            ("", self._delete, "delete", "Delete the attribute", "Ctrl+Del"),
        ):
            tool = button(text, act, "" if text else "quiet", icon, name=name)
            tool.setShortcut(keys)
            shown = tool.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            tool.setToolTip(tip(f"{name} ({shown})"))
            tools.addWidget(tool)
        tools.setStretch(0, 1)
        self._ways = QStackedWidget()
        self._ways.addWidget(frame(stack(tools, frame(row(self.grid, margins=4), "card"))))
        self._ways.addWidget(
            frame(
                stack(
                    label("Type or paste the items to be compared, one to a line.", "muted"),
                    self.items,
                )
            )
        )
        self.addWidget(frame(stack(self._ways, self.notice, gap=12, margins=16, grow=self._ways)))
        self.setCurrentIndex(1)

    def refresh(self) -> None:
        design = self.editor.design
        listed = design.kind == "best-worst-1"
        # The grid asks for its cells whenever the keyboard moves, so it keeps none that are gone.
        self.grid.show_cells(
            self.grid.source.headings, min(self.grid.source.rows, len(design.attributes) + 1)
        )
        self._attributes = design.attributes
        if listed and self._typed_items() != design.attributes[0].levels:
            with QSignalBlocker(self.items):
                self.items.setPlainText("\n".join(design.attributes[0].levels))
        elif not listed:
            self._levels = max([3, *(len(a.levels) for a in design.attributes)]) + 1
            levels = (f"Level {number + 1}" for number in range(self._levels))
            self.grid.show_cells(("Attribute", *levels, *_DETAILS), len(design.attributes) + 1)
            self.grid.firm = {self._levels + 2: 136}
            self.grid.fit_columns(least=104)
            if not self.grid.currentIndex().isValid():
                self.grid.go_to(0, 0)
        self._ways.setCurrentIndex(listed)
        self.setFocusProxy(self.items if listed else self.grid)
        self._show_state()

    def _show_state(self) -> None:
        design = self.editor.design
        sizes = [len(attribute.levels) for attribute in design.attributes]
        if not any(sizes):
            text = (
                "Most studies compare 8 to 25 items."
                if design.kind == "best-worst-1"
                else (
                    "An attribute is a feature, such as Nausea; its levels are the forms that "
                    "it takes, such as None, Mild and Severe. Most studies have four to seven "
                    "attributes of two to five levels. The first level is the reference for the "
                    "others."
                )
            )
            self.notice.say("info", "Start here", text)
        elif problem := next(attribute_problems(design), None):
            where = f"{problem.place}: " if problem.place != "Attributes" else ""
            self.notice.say(
                "caution", "Not finished yet", f"{where}{problem.cause} {problem.remedy}"
            )
        elif design.kind == "best-worst-1":
            self.notice.say("good", counted(sizes[0], "item"))
        else:
            lines = []
            if not any(a.best_level for a in design.attributes) and design.kind != "best-worst-2":
                lines.append(
                    "Set 'Better end' wherever everyone would agree, so that tasks with an "
                    "obvious answer can be left out."
                )
            if len(sizes) > 7 and design.kind != "best-worst-2":
                lines.append(
                    "That is a lot to weigh at once. Under Build, you can keep some the same in "
                    "each task."
                )
            heading = (
                f"{counted(len(sizes), 'attribute')}, making "
                f"{counted(math.prod(sizes), 'possible profile')}"
            )
            self.notice.say("info" if lines else "good", heading, *lines)

    def _cell(self, place: int, column: int) -> Cell:
        if place == len(self._attributes):
            return Cell(hint="Add an attribute…" if column == 0 else "", editable=column == 0)
        attribute, level = self._attributes[place], column - 1
        if column == 0:
            return Cell(attribute.name)
        if level < len(attribute.levels):
            read = f"Read as {number_text(attribute.values[level])}" if attribute.values else ""
            return Cell(attribute.levels[level], note=read)
        if level < self._levels:
            return Cell(hint="Add a level…" if level == len(attribute.levels) else "")
        if level == self._levels:
            return Cell(attribute.unit, ground="hover", note="Such as %, days or £ a month.")
        if level == self._levels + 1:
            coded = "effects" if attribute.name in self.editor.plan.effects else "categorical"
            kind = coded if attribute.values is None else "numeric"
            return Cell(_TYPES[kind], options=_TYPES, value=kind, ground="hover", note=_TYPE_NOTE)
        ends = {"": "Neither"}
        for end, index in (("first", 0), ("last", len(attribute.levels) - 1)):
            named = len(attribute.levels) > 1
            ends[end] = f"{level_text(attribute, index) if named else end.capitalize()} is best"
        best = attribute.best_level or ""
        return Cell(
            ends[best],
            options=ends,
            value=best,
            ground="hover",
            note=_BEST_NOTE,
            ink="text" if best else "muted",
        )

    def _edit(self, place: int, column: int, value: str) -> None:
        text, level = " ".join(value.split()), column - 1
        if place == len(self._attributes):
            self._commit(
                "Add an attribute", [*self._entries(), (None, Attribute(name=text, levels=()))]
            )
            return
        old = self._attributes[place]
        if column == 0:
            new = old.replace(name=text or old.name)
        elif level < self._levels:
            self._edit_levels(place, [*old.levels[:level], text, *old.levels[level + 1 :]])
            return
        elif level == self._levels:
            new = old.replace(unit=text)
        elif level > self._levels + 1:
            new = old.replace(best_level=text or None)
        else:
            self._set_type(place, text)
            return
        self._replace(f"Edit {old.name}", {place: new})

    def _edit_levels(self, place: int, levels: Sequence[str]) -> None:
        old = self._attributes[place]
        new = _with_levels(old, levels)
        self._replace(f"Edit {old.name}", {place: new})
        if (
            old.values is not None
            and self._attributes[place].values is None
            and len(new.levels) > 1
        ):
            self.notice.say(
                "caution",
                f"'{old.name}' is now categorical, since a level is not a plain amount.",
                "To keep it numeric, say what amount each level stands for.",
                button("Give the amounts…", lambda: self._open_levels(place, numeric=True), "link"),
            )

    def _set_type(self, place: int, kind: str) -> None:
        editor, old = self.editor, self._attributes[place]
        if kind == "numeric":
            if (plain := parse_attributes.as_numeric(old)) is None:
                self._open_levels(place, numeric=True)
            else:
                self._replace(f"Edit {old.name}", {place: plain})
            return
        new = old.replace(values=None, unit=unit_without_amounts(old))
        entries = [(n, new if n == place else a) for n, a in self._entries()]
        design, plan = with_attributes(editor.design, editor.plan, entries)
        effects = [name for name in plan.effects if name != old.name]
        coded = plan.replace(effects=[*effects, old.name] if kind == "effects" else effects)
        editor.commit(f"Edit {old.name}", design, with_coding(design, plan, coded), reworded=True)

    def _open_levels(self, place: int | None = None, *, numeric: bool = False) -> None:
        if not self._attributes:
            return
        if place is None:
            place = min(max(self.grid.currentIndex().row(), 0), len(self._attributes) - 1)
        editor, old = self.editor, self._attributes[place]
        dialog = LevelsDialog(old, self, numeric=numeric or old.values is not None)

        def save() -> None:
            entries = [(n, dialog.attribute if n == place else a) for n, a in self._entries()]
            edited = with_attributes(editor.design, editor.plan, entries, {place: dialog.renaming})
            editor.commit(f"Edit the levels of {old.name}", *edited, reworded=True)

        dialog.ask(save)

    def _after_enter(self, place: int, column: int) -> tuple[int, int]:
        """From a name to its levels, and from a level to the next name."""
        return (place, 1) if column == 0 else (place + 1, column * (column > self._levels))

    def _entries(self) -> _Entries:
        return list(enumerate(self._attributes))

    def _replace(self, description: str, changed: dict[int, Attribute]) -> None:
        self._commit(description, [(n, changed.get(n, a)) for n, a in enumerate(self._attributes)])

    def _commit(self, description: str, entries: _Entries, merge: str = "") -> bool:
        """Priors and rules go by name, so no two may be alike even for a moment."""
        attributes = [attribute for _, attribute in entries]
        for names in ([a.name for a in attributes], *(a.levels for a in attributes)):
            folded = [fold(name) for name in names]
            if len(set(folded)) < len(folded):
                twice = next(name for n, name in enumerate(names) if fold(name) in folded[:n])
                return self._object(
                    f"{quoted([twice])} is there twice.", "Give each its own wording."
                )
        if all(attribute.name for attribute in attributes):
            self.editor.commit(
                description,
                *with_attributes(self.editor.design, self.editor.plan, entries),
                merge,
                reworded=True,
            )
        return True

    def _object(self, heading: str, remedy: str) -> bool:
        self.notice.say("caution", heading, remedy)
        return False

    def _clear(self, cells: Sequence[tuple[int, int]]) -> None:
        entries: _Entries = []
        for place, attribute in enumerate(self._attributes):
            levels = [x for n, x in enumerate(attribute.levels) if (place, n + 1) not in cells]
            unit = "" if (place, self._levels + 1) in cells else attribute.unit
            if (place, 0) not in cells:
                entries.append((place, _with_levels(attribute.replace(unit=unit), levels)))
        self._commit("Delete from the attributes", entries)

    def _delete(self) -> None:
        self._clear([(index.row(), 0) for index in self.grid.selectedIndexes()])

    def _move(self, by: int) -> None:
        entries, place = self._entries(), self.grid.currentIndex().row()
        if min(place, place + by) >= 0 and max(place, place + by) < len(entries):
            entries[place], entries[place + by] = entries[place + by], entries[place]
            self._commit("Move an attribute", entries)
            self.grid.go_to(place + by, self.grid.currentIndex().column())

    def _paste_here(self, text: str) -> None:
        """One cell, or one line of levels, goes where the cursor is. A table adds attributes."""
        cells, index = parse_attributes.clipboard_grid(text), self.grid.currentIndex()
        words, place, level = [w for line in cells for w in line], index.row(), index.column() - 1
        cell = self.grid.source.at(index)
        if len(words) == 1 and cell.editable and not cell.options:
            self._edit(place, index.column(), words[0])
        elif (
            words
            and 1 in (len(cells), len(cells[0]))
            and 0 <= level < self._levels
            and cell.editable
        ):
            old = self._attributes[place]
            levels = [*old.levels[:level], *words, *old.levels[level + len(words) :]]
            if len(levels) > MOST_LEVELS:
                self._object(
                    f"That makes {len(levels):,} levels.",
                    f"An attribute has at most {MOST_LEVELS}.",
                )
            else:
                self._edit_levels(place, levels)
        else:
            self.paste()

    def paste(self) -> None:
        self._add_table(
            parse_attributes.clipboard_grid(QApplication.clipboard().text()),
            self._entries(),
            turned=False,
        )

    def _add_table(self, cells: parse_attributes.Grid, before: _Entries, *, turned: bool) -> None:
        found = parse_attributes.pasted_attributes(cells, turned=turned)
        if not any(attribute.levels for attribute in found):
            self._object(
                "The clipboard holds no table of attributes.",
                "In Excel, select the names with their levels and copy them. Then paste again.",
            )
            return
        if len(found) > MOST_ATTRIBUTES or max(len(a.levels) for a in found) > MOST_LEVELS:
            self._object(
                "That table is too large to be a list of attributes.",
                f"A design has at most {MOST_ATTRIBUTES} attributes of {MOST_LEVELS} levels.",
            )
            return
        # An attribute that is already there is brought up to date.
        fresh = {fold(attribute.name): attribute for attribute in found}
        entries: _Entries = []
        for place, old in before:
            new = fresh.pop(fold(old.name), old)
            ends_kept = new.levels[:1] == old.levels[:1] or new.levels[-1:] == old.levels[-1:]
            entries.append((place, new.replace(best_level=old.best_level if ends_kept else None)))
        history = self.editor.session.history
        earlier = history.index()
        if not self._commit("Paste attributes", entries + [(None, a) for a in fresh.values()]):
            return

        def turn() -> None:
            if history.index() == earlier + 1:  # a fit that has finished since must stay
                history.undo()
            self._add_table(cells, before, turned=not turned)

        self.notice.buttons.addLayout(
            stack(button("Read rows as columns instead", turn, "link"), None)
        )

    def _typed_items(self) -> tuple[str, ...]:
        lines = self.items.toPlainText().replace("\t", "\n").splitlines()
        return tuple(" ".join(line.split()) for line in lines if line.strip())

    def _edit_items(self) -> None:
        if self.editor.design.kind == "best-worst-1":
            items = self._attributes[0].replace(levels=self._typed_items())
            if self._commit("Edit the items", [(0, items)], "items"):
                self._show_state()


def _with_levels(old: Attribute, levels: Sequence[str]) -> Attribute:
    """The type is guessed until there are two levels, and after that kept if it can be."""
    new = old.replace(levels=tuple(filter(None, levels)), values=None)
    if new.levels == old.levels:
        return old
    if old.values is not None:
        return parse_attributes.with_amounts(old, new) or new.replace(
            unit=unit_without_amounts(old)
        )
    return parse_attributes.guessed(new) if len(old.levels) < 2 or old.levels == ("1", "2") else new
