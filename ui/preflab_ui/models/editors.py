"""A widget for each kind of Control, other than a Role."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, get_args, get_origin

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QLayout, QLineEdit, QPlainTextEdit, QWidget

from preflab.core import portable
from preflab.core.dataset import NO_DATA, Dataset, number_text
from preflab.core.linked_controls import (
    ColumnFor,
    LevelGroups,
    OrderedOption,
    PrefilledGrid,
    RowForEach,
)
from preflab.core.pasted import Pasted
from preflab.core.problem import InputError, by_mouse
from preflab.core.record import Record
from preflab.core.spec import (
    Control,
    Flag,
    Grid,
    LevelOf,
    NamePerColumn,
    Number,
    Option,
    Pairs,
    PerColumn,
    Text,
)
from preflab.data.column_names import words
from preflab_ui import dialogs
from preflab_ui.models.grid_editor import RecordGrid
from preflab_ui.widgets.basics import (
    Choice,
    button,
    clear,
    frame,
    label,
    line_edit,
    row,
    stack,
    tick_box,
    tip,
)
from preflab_ui.widgets.editing import on_finished
from preflab_ui.widgets.numbers import typed_number

_MOST_LEVELS = 200


@dataclass(frozen=True)
class Context:
    """What an editor may need to know of the rest of the form."""

    values: Mapping[str, Any]
    data: Dataset | None
    inputs: Mapping[str, Record]  # earlier fits among them

    def columns(self, roles: tuple[str, ...]) -> list[str]:
        found: list[str] = []
        for role in roles:
            value = self.values[role]
            found += [value] if isinstance(value, str) else value
        return [name for name in dict.fromkeys(found) if self.data and name in self.data.names]

    def levels(self, column: str) -> dict[str, str]:
        if self.data is None:
            return {}
        own = self.data.column(column)
        if own.texts is None:  # coding every row would stall the window on a large file
            own = own.replace(cells=np.unique(own.cells)[:_MOST_LEVELS])
        return {level: level for level in own.levels()[1][:_MOST_LEVELS]}


class Editor(QWidget):
    edited = Signal(object)

    def __init__(self, control: Any, annotation: Any) -> None:
        super().__init__()
        self.control, self.annotation = control, annotation
        self.error = label("", "fault", wrap=True)  # about text that is not yet a value
        self.setToolTip(tip(control.help))
        layout = stack(self.build(), gap=4)
        if self.explains_itself and control.help:
            layout.addWidget(label(control.help, "small", wrap=True))
        layout.addWidget(self.error)
        self.setLayout(layout)
        self.error.hide()

    @property
    def explains_itself(self) -> bool:
        """The main options do, since a tooltip is found by chance and never by keyboard."""
        return not self.control.section

    def build(self) -> QLayout:
        raise NotImplementedError

    def show_value(self, value: Any, context: Context) -> None:
        raise NotImplementedError

    def labelled(self, widget: QWidget) -> QLayout:
        name = label(self.control.label, wrap=True)
        name.setFixedWidth(150)
        widget.setAccessibleName(self.control.label)
        return row(name, widget, grow=widget)


class FlagEditor(Editor):
    def build(self) -> QLayout:
        self.box = tick_box(self.control.label)
        self.box.clicked.connect(lambda: self.edited.emit(self.box.isChecked()))
        return row(self.box)

    def show_value(self, value: bool, _context: Context) -> None:
        self.box.setChecked(value)


class OptionEditor(Editor):
    def build(self) -> QLayout:
        self.choice = Choice(self.control.label)
        self.choice.activated.connect(lambda: self.edited.emit(self.choice.currentData()))
        return self.labelled(self.choice)

    def show_value(self, value: str, _context: Context) -> None:
        self.choice.offer(self.control.labels, value)


class OrderedOptionEditor(OptionEditor):
    def build(self) -> QLayout:
        self._value, self._labels = "", dict[str, str]()
        self.query = line_edit(self.control.search, self.control.search, "search")
        self.query.textChanged.connect(self._narrow)
        self.query.returnPressed.connect(self._take)
        chooser = super().build()
        return stack(chooser, row(158, self.query, gap=0, grow=self.query), gap=4)

    def _found(self) -> list[str]:
        """Each typed word begins a word of the label or the key, so that 'UK 3L' finds its sets."""
        wanted = [rf"\b{re.escape(word)}" for word in words(self.query.text()).split()]
        return [
            key
            for key, text in self._labels.items()
            if key and all(re.search(word, words(f"{text} {key}")) for word in wanted)
        ]

    def _narrow(self) -> None:
        found = self._found()
        shown = {
            key: text for key, text in self._labels.items() if key in ("", self._value, *found)
        }
        if self.query.text().strip():
            shown[""] += f" ({len(found)} found)"
        self.choice.offer(shown, self._value)

    def _take(self) -> None:
        if len(found := self._found()) == 1:
            self.edited.emit(found[0])
        else:
            self.choice.showPopup()

    def show_value(self, value: str, context: Context) -> None:
        labels, first = self.control.labels, self.control.suited(context.values, context.inputs)
        self._value, self._labels = value, {key: labels[key] for key in first} | dict(labels)
        self._narrow()


class LevelEditor(OptionEditor):
    def show_value(self, value: str, context: Context) -> None:
        columns = context.columns((self.control.role,))
        levels = {level: level for column in columns for level in context.levels(column)}
        self.choice.offer(
            {"": self.control.default, **levels, **({value: value} if value else {})}, value
        )
        self.choice.setEnabled(bool(columns or value))


class TicksEditor(Editor):
    def build(self) -> QLayout:
        self.boxes = {key: tick_box(text) for key, text in self.control.labels.items()}
        for box in self.boxes.values():
            box.clicked.connect(self._emit)
        return stack(label(self.control.label, "caption"), *self.boxes.values(), gap=6)

    def _emit(self) -> None:
        self.edited.emit(tuple(key for key, box in self.boxes.items() if box.isChecked()))

    def show_value(self, value: tuple[str, ...], _context: Context) -> None:
        for key, box in self.boxes.items():
            box.setChecked(key in value)


class TextEditor(Editor):
    def build(self) -> QLayout:
        self.line = QLineEdit()
        self.line.textEdited.connect(self._read)
        self._value: Any = self
        return self.labelled(self.line)

    def parse(self, text: str) -> Any:
        return text

    def spell(self, value: Any) -> str:
        return str(value)

    def _read(self, text: str) -> None:
        try:
            self._value = self.parse(text.strip())
            objection = self.control.objection(self._value)
        except ValueError as error:
            objection = str(error)
        self.error.setText(f"{self.control.label} {objection}." if objection else "")
        self.error.setVisible(bool(objection))
        self.edited.emit(self._value if not objection else INVALID)

    def show_value(self, value: Any, _context: Context) -> None:
        if value is not INVALID and value != self._value:
            self._value = value
            self.line.setText(self.spell(value))
            self.error.hide()


INVALID = object()  # stands for text that is not a value, so that the form cannot be run


class NumberEditor(TextEditor):
    def build(self) -> QLayout:
        layout = super().build()
        kinds = get_args(self.annotation) or (self.annotation,)
        self._whole, self._optional = int in kinds, type(None) in kinds
        self._many = get_origin(self.annotation) is tuple
        self.line.setPlaceholderText("Automatic" if self._optional else "")
        return layout

    @property
    def explains_itself(self) -> bool:
        return self._many or super().explains_itself

    def parse(self, text: str) -> Any:
        text = text.replace("−", "-")
        if not self._many:
            return None if self._optional and not text else self._number(text)
        numbers: list[float] = []
        text = re.sub(r"(?<=\d)\s*(–|to|-(?=\s)|-(?<=\d-))\s*", ":", text) if self._whole else text
        for part in filter(None, re.split(r"[,;\s]+", text)):
            first, is_range, last = part.partition(":")
            if is_range and not 0 <= self._number(last) - self._number(first) <= 1000:
                raise ValueError("needs a short range from low to high, such as 1-6")
            numbers += range(int(first), int(last) + 1) if last else [self._number(first)]
        return tuple(numbers)

    def _number(self, text: str) -> float:
        try:
            return int(text) if self._whole else typed_number(text)
        except ValueError:
            raise ValueError(f"needs a {'whole ' if self._whole else ''}number") from None

    def spell(self, value: Any) -> str:
        if not isinstance(value, tuple):
            return "" if value is None else number_text(value)
        if self._whole and len(value) > 2 and value == tuple(range(value[0], value[-1] + 1)):
            return f"{value[0]}-{value[-1]}"
        return ", ".join(map(number_text, value))


class _RowsEditor(Editor):
    """A row for each column, made anew only when what they stand for, `_shown`, changes."""

    def build(self) -> QLayout:
        self._rows = stack(gap=6)
        self._shown: object = None
        return stack(label(self.control.label, "caption"), self._rows, gap=6)


class PerColumnEditor(_RowsEditor):
    def build(self) -> QLayout:
        self._choices: dict[str, Choice] = {}
        return super().build()

    def _emit(self) -> None:
        chosen = {name: choice.currentData() for name, choice in self._choices.items()}
        self.edited.emit({name: value for name, value in chosen.items() if value})

    def show_value(self, value: Mapping[str, str], context: Context) -> None:
        columns = context.columns(self.control.roles)
        if self._shown != (columns, id(context.data)):
            self._shown = columns, id(context.data)
            clear(self._rows)
            self._choices = {}
            for name in columns:
                options = {
                    "": self.control.default,
                    **(self.control.labels or context.levels(name)),
                }
                choice = self._choices[name] = Choice(f"{self.control.label}: {name}", options)
                choice.activated.connect(self._emit)
                title = label(name, wrap=True)
                title.setFixedWidth(150)
                self._rows.addLayout(row(title, choice, grow=choice))
            if not columns:
                self._rows.addWidget(label("No column needs one yet.", "small"))
        for name, choice in self._choices.items():
            choice.setCurrentIndex(max(choice.findData(value.get(name, "")), 0))


class NamePerColumnEditor(_RowsEditor):
    def build(self) -> QLayout:
        self._lines: dict[str, QLineEdit] = {}
        return super().build()

    def _typed(self) -> dict[str, str]:
        typed = {name: line.text().strip() for name, line in self._lines.items()}
        return {name: text for name, text in typed.items() if text}

    def show_value(self, value: Mapping[str, str], context: Context) -> None:
        columns = context.columns(self.control.roles)
        if self._shown != columns:
            self._shown, self._lines = columns, {}
            clear(self._rows)
            for name in columns:
                line = line_edit(f"{self.control.label}: {name}", self.control.default)
                line.textEdited.connect(lambda: self.edited.emit(self._typed()))
                title = label(name, wrap=True)
                title.setFixedWidth(150)
                self._rows.addLayout(row(title, line, grow=line))
                self._lines[name] = line
            if not columns:
                self._rows.addWidget(label("No column needs one yet.", "small"))
        if self._typed() != value:
            for name, line in self._lines.items():
                line.setText(value.get(name, ""))


class ColumnForEditor(_RowsEditor):
    def build(self) -> QLayout:
        self._choices: dict[str, Choice] = {}
        return super().build()

    def _emit(self) -> None:
        self.edited.emit({name: choice.currentData() for name, choice in self._choices.items()})

    def show_value(self, _value: Mapping[str, str], context: Context) -> None:
        boxes = self.control.boxes(context.values, context.inputs)
        if self._shown != (wanted := [(box.name, box.holds) for box in boxes]):
            self._shown, self._choices = wanted, {}
            clear(self._rows)
            for box in boxes:
                choice = self._choices[box.name] = Choice(f"Column for {box.name}")
                choice.activated.connect(self._emit)
                title = label(box.name, wrap=True)
                title.setFixedWidth(150)
                own = frame(stack(choice, label(box.holds, "small", wrap=True), gap=2))
                self._rows.addLayout(row(stack(4, title, None, gap=0), own, grow=own))
        for box in boxes:
            names = filter(None, (*(context.data.names if context.data else ()), box.column))
            captions = (context.data or NO_DATA).captions(names)
            self._choices[box.name].offer({"": "Choose…", **captions}, box.column)


class LevelGroupsEditor(_RowsEditor):
    """A list for each level, and a box for each group's name."""

    def show_value(self, value: Mapping[str, tuple[str, ...]], context: Context) -> None:
        columns, noun = context.columns((self.control.role,)), self.control.noun
        group_of = {level: name for name, own in value.items() for level in own}
        levels = [*{**(context.levels(columns[0]) if columns else {}), **group_of}]
        self._groups = dict(value)
        if self._shown != (levels, list(value)):
            self._shown = levels, list(value)
            self._build_rows(levels, f"{columns[0]} " if columns else "")
        spare = next(name for n in count(1) if (name := f"{noun} {n}") not in value)
        outside = "On its own" if value else "Automatic"
        options = {"": outside, **{name: name for name in value}, spare: f"New {noun.lower()}"}
        for level, choice in self._choices.items():
            choice.offer(options, group_of.get(level, ""))

    def _build_rows(self, levels: list[str], column: str) -> None:
        clear(self._rows)
        self._choices = {level: Choice(f"{self.control.noun} of {level}") for level in levels}
        for level, choice in self._choices.items():
            choice.activated.connect(partial(self._move, level))
            self._add_row(f"{column}{level}" if level.isdigit() else level, choice)
        for name in self._groups:
            line = line_edit(f"Name of {name}")
            line.setText(name)
            on_finished(line, partial(self._rename, name))
            self._add_row(f"Name of {name}", line)
        if not levels:
            self._rows.addWidget(label(f"First choose the {self.control.role} column.", "small"))

    def _add_row(self, text: str, widget: QWidget) -> None:
        title = label(text, wrap=True)
        title.setFixedWidth(150)
        self._rows.addLayout(row(title, widget, grow=widget))

    def _move(self, level: str, _index: int) -> None:
        groups = {name: tuple(v for v in own if v != level) for name, own in self._groups.items()}
        if name := self._choices[level].currentData():
            groups[name] = (*groups.get(name, ()), level)
        self.edited.emit({name: own for name, own in groups.items() if own})

    def _rename(self, old: str, typed: str) -> None:
        if (new := typed.strip()) and new not in self._groups:
            self.edited.emit({new if n == old else n: own for n, own in self._groups.items()})


class PairsEditor(Editor):
    def build(self) -> QLayout:
        self._pairs: tuple[tuple[str, str], ...] = ()
        self._rows = stack(gap=2)
        self.first, self.second = Choice("First variable"), Choice("Second variable")
        self.add = button("Add", self._add, name=f"Add to {self.control.label}")
        adding = row(self.first, label("×"), self.second, self.add)
        adding.setStretch(0, 1)
        adding.setStretch(2, 1)
        return stack(label(self.control.label, "caption"), self._rows, adding, gap=6)

    def _add(self) -> None:
        pair = (self.first.currentData(), self.second.currentData())
        if all(pair):
            self.edited.emit(tuple(dict.fromkeys((*self._pairs, pair))))

    def show_value(self, value: tuple[tuple[str, str], ...], context: Context) -> None:
        self._pairs = value
        clear(self._rows)
        for pair in value:
            rest = tuple(other for other in value if other != pair)
            text = " × ".join(pair)
            remove = button("", self._setter(rest), "quiet", "close", name=f"Remove {text}")
            self._rows.addLayout(row(label(text), None, remove))
        own = [*context.columns(self.control.roles), *self.control.built_in]
        others = context.data.names if context.data else ()
        for choice, names in ((self.first, own), (self.second, (*others, *own))):
            captions = (context.data or NO_DATA).captions(names)
            choice.offer({"": "Choose…", **captions}, choice.currentData())

    def _setter(self, value: object) -> Callable[[], None]:
        return lambda: self.edited.emit(value)


class GridEditor(Editor):
    def build(self) -> QLayout:
        self.grid = RecordGrid(get_args(self.annotation)[0], self.control.label)
        self.grid.edited.connect(self._read)
        return stack(label(self.control.label, "caption"), self.grid, gap=6)

    def _read(self, records: object, objection: str) -> None:
        self.error.setText(objection)
        self.error.setVisible(bool(objection))
        self.edited.emit(INVALID if objection else records)

    def show_value(self, value: Any, _context: Context) -> None:
        if value is not INVALID:
            self.grid.show_records(value)


class PastedEditor(Editor):
    def build(self) -> QLayout:
        self.text = QPlainTextEdit()
        self.text.setAccessibleName(self.control.label)
        self.text.setTabChangesFocus(True)
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setFixedHeight(96)
        self.text.textChanged.connect(lambda: self.edited.emit(self.text.toPlainText()))
        return stack(label(self.control.label, "caption"), self.text, gap=6)

    def show_value(self, value: str, _context: Context) -> None:
        if value != self.text.toPlainText():
            with QSignalBlocker(self.text):
                self.text.setPlainText(value)


class SavedFileEditor(Editor):
    def build(self) -> QLayout:
        self._name = label("", wrap=True)
        self._close = button("Type one in instead", lambda: self.edited.emit(""), "link")
        opener = button("Open a file…", self._open, icon="import")
        return row(opener, self._name, self._close, grow=self._name)

    def _open(self) -> None:
        if path := dialogs.choose_file(self, "Open a saved file", portable.KIND, [portable.SUFFIX]):
            try:
                self.edited.emit(portable.Portable.read(path).model_dump_json())
            except InputError as error:
                self.error.setText(
                    " ".join(f"{p.cause} {by_mouse(p.remedy)}" for p in error.problems)
                )
                self.error.show()

    def show_value(self, value: str, _context: Context) -> None:
        self._name.setText(portable.Portable.parse(value, "").name if value else "")
        self._close.setVisible(bool(value))
        self.error.hide()


_EDITORS: dict[type[Control], type[Editor]] = {
    Flag: FlagEditor,
    Option: OptionEditor,
    OrderedOption: OrderedOptionEditor,
    LevelOf: LevelEditor,
    Text: TextEditor,
    Number: NumberEditor,
    PerColumn: PerColumnEditor,
    NamePerColumn: NamePerColumnEditor,
    Pairs: PairsEditor,
    Grid: GridEditor,
    PrefilledGrid: GridEditor,
    RowForEach: GridEditor,
    ColumnFor: ColumnForEditor,
    LevelGroups: LevelGroupsEditor,
    Pasted: PastedEditor,
    portable.SavedFile: SavedFileEditor,
}


def editor_for(control: Control, annotation: Any) -> Editor:
    several = isinstance(control, Option) and get_origin(annotation) is tuple
    return (TicksEditor if several else _EDITORS[type(control)])(control, annotation)
