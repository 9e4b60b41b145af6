"""The form of any Spec: columns on the left, role boxes in the middle, options on the right."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QLayout, QMenu, QStackedWidget, QWidget

from preflab.core.dataset import Dataset
from preflab.core.linked_controls import ColumnFor, ListedColumns, PrefilledGrid, RowForEach
from preflab.core.record import Record
from preflab.core.spec import Hidden, LevelOf, Pairs, PerColumn, Role, Spec
from preflab_ui.models.editors import INVALID, Context, Editor, PerColumnEditor, editor_for
from preflab_ui.models.roles import ColumnList, RoleBox, refusal
from preflab_ui.widgets.basics import (
    Choice,
    Fold,
    button,
    frame,
    label,
    line_edit,
    row,
    scrolling,
    stack,
    tab_bar,
    tip,
)
from preflab_ui.widgets.editing import action
from preflab_ui.widgets.stages import Stages


class SpecForm(QWidget):
    changed = Signal()
    completed = Signal()  # the sections have gained widgets

    def __init__(
        self,
        spec: Spec,
        input_labels: Mapping[str, str] | None = None,
        parent: QWidget | None = None,
        summary: QWidget | None = None,
    ) -> None:
        """A `summary` shares the place of the columns and roles, on a tab before theirs."""
        super().__init__(parent)
        self.spec_type = type(spec)
        self._controls = {
            k: c for k, c in spec.controls().items() if not isinstance(c, Hidden | ListedColumns)
        }
        self._values: dict[str, Any] = dict(spec)
        self._data: Mapping[str, Dataset] = {}
        self.inputs: Mapping[str, Record] = {}
        self._parts: dict[str, QWidget] = {}
        self._refusals: dict[str, QLabel] = {}
        self._listed: dict[str, Sequence[str]] = {}
        self._removers: dict[str, QWidget] = {}
        self.boxes: dict[str, RoleBox] = {}
        self.editors: dict[str, Editor] = {}
        self.folds: dict[str, Fold] = {}
        self.columns = ColumnList()
        self.columns.role_wanted.connect(self._offer_roles)
        self.columns.dropped.connect(self._release)

        roles, options, folds = stack(gap=8), stack(gap=12), stack(gap=0)
        inputs = dict.fromkeys(c.input for c in self._controls.values() if isinstance(c, Role))
        self._input = Choice("Columns of", {i: (input_labels or {}).get(i, i) for i in inputs})
        self._input.activated.connect(self._list_columns)
        self._query = line_edit("Find a column", "Find a column", "search")
        self._query.textChanged.connect(self.columns.filter)
        self._query.returnPressed.connect(self.columns.enter_from_search)
        hint = label("Drag a column to a role, or press Enter.", "small", wrap=True)
        left = frame(
            stack(
                label("Columns", "heading"),
                self._input,
                self._query,
                self.columns,
                hint,
                margins=16,
            ),
            "sidebar",
            260,
        )
        middle = scrolling(frame(stack(label("Roles", "heading"), roles, None, margins=16)))
        settings = frame(stack(label("Options", "heading"), options, 4, folds, None, margins=16))
        settings.setMaximumWidth(720)
        right = frame(
            row(scrolling(settings), margins=(1, 0, 0, 0)), "panel" if inputs else "clear"
        )
        self.tabs = tab_bar("Views of the roles")
        if summary is None:
            layout = row(left, middle, right, gap=0)
            layout.setStretch(1, 1)
            layout.setStretch(2, 1)
        else:
            layout = row(self._on_tabs(summary, frame(row(left, middle, gap=0))), right, gap=0)
            layout.setStretch(0, 5)
            layout.setStretch(1, 3)
        self.setLayout(layout)
        right.setVisible(not all(isinstance(c, Role | ColumnFor) for c in self._controls.values()))
        self._input.setVisible(len(inputs) > 1)
        left.setVisible(bool(inputs))
        middle.setVisible(bool(inputs))
        # The frames come first, since Qt restyles a widget whenever an ancestor gains a parent.
        for name, control in self._controls.items():
            if not control.section:
                self._add_part(name, roles if isinstance(control, Role | ColumnFor) else options)
            elif control.section not in self.folds:
                self.folds[control.section] = Fold(control.section)
                self.folds[control.section].opening.connect(self._complete)
                folds.addWidget(self.folds[control.section])
        self._stages = Stages(self)
        self._stages.begin(self._fill_folds())

    def _add_part(self, name: str, home: QLayout) -> None:
        control = self._controls[name]
        part = self._role_part(name, control) if isinstance(control, Role) else self._editor(name)
        self._parts[name] = part
        home.addWidget(part)

    def _fill_folds(self) -> Iterator[None]:
        """Most of a form is in closed sections, which need not hold up its opening."""
        for name, control in self._controls.items():
            if control.section:
                self._add_part(name, self.folds[control.section].body)
                yield
        self._complete()

    def _complete(self) -> None:
        self._show_values()
        self.completed.emit()

    def _on_tabs(self, summary: QWidget, roles: QWidget) -> QWidget:
        pages = QStackedWidget()
        for title, page in (("What was understood", summary), ("Columns and roles", roles)):
            self.tabs.addTab(title)
            pages.addWidget(page)
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        bar = frame(row(self.tabs, None, margins=(8, 0, 8, 0)), "bar")
        return frame(stack(bar, pages, gap=0, grow=pages))

    def _role_part(self, name: str, role: Role) -> QWidget:
        box = self.boxes[name] = RoleBox(role, many=isinstance(self._values[name], tuple))
        box.dropped.connect(partial(self.assign, name))
        box.removed.connect(partial(self._unassign, name))
        self._refusals[name] = label("", "fault", wrap=True)
        title = label(role.label, wrap=True)
        title.setFixedWidth(150)
        title.setToolTip(box.toolTip())
        add = button(
            "",
            partial(self._assign_selected, name),
            "quiet",
            "arrow",
            name=f"Use the selected columns as {role.label}",
        )
        remove = self._removers[name] = button(
            "",
            partial(self._remove_from, name),
            "quiet",
            "close",
            name=f"Remove from {role.label}",
        )
        if box.many:
            remove.setToolTip(tip("Remove the selected columns, or all if none is selected"))
        lead = stack(row(title, add, gap=0), None)
        middle = stack(box, self._refusals[name], gap=2)
        part = frame(row(lead, middle, stack(remove, None), gap=2, grow=middle))
        self._refusals[name].hide()
        return part

    def _editor(self, name: str) -> Editor:
        editor = editor_for(self._controls[name], self.spec_type.model_fields[name].annotation)
        editor.edited.connect(partial(self._set, name))
        self.editors[name] = editor
        return editor

    @property
    def spec(self) -> Spec | None:
        """None while some text is not a value."""
        unready = [name for name, value in self._values.items() if value is INVALID]
        if any(not self._parts[name].isHidden() for name in unready):
            return None
        return self.lenient_spec()

    def lenient_spec(self) -> Spec:
        return self.spec_type.parse({k: v for k, v in self._values.items() if v is not INVALID})

    def show_spec(self, spec: Spec, inputs: Mapping[str, Record]) -> None:
        self._values, self._listed = dict(spec), {}
        self.show_data(inputs)

    def change(self, values: Mapping[str, Any]) -> None:
        """As if the user had set these. Text that is not yet a value stays as it was typed."""
        known = (name for name in values if self._values.get(name, INVALID) is not INVALID)
        self._values |= {name: values[name] for name in known}
        self._after_edit()

    def show_data(self, inputs: Mapping[str, Record]) -> None:
        self.inputs = inputs
        self._data = {name: one for name, one in inputs.items() if isinstance(one, Dataset)}
        places = [place for name in self._data if (place := self._input.findData(name)) >= 0]
        if places and self._input.currentIndex() not in places:
            self._input.setCurrentIndex(places[0])
        self._list_columns()
        self.changed.emit()

    def _list_columns(self) -> None:
        data = self._data.get(self._input.currentData())
        self.columns.show_columns(data.names if data else (), data)
        self.columns.filter(self._query.text())
        self._show_values()

    def _held(self, name: str) -> list[str]:
        value = self._values[name]
        return list(value) if isinstance(value, tuple) else [value] if value else []

    def _hold(self, name: str, columns: Sequence[str]) -> None:
        single = next(iter(columns), "")
        for other, control in self._controls.items():
            if (
                isinstance(control, LevelOf)
                and control.role == name
                and self._held(name) != [*columns]
            ):
                self._values[other] = ""  # it was a level of the column that leaves
        self._values[name] = tuple(dict.fromkeys(columns)) if self.boxes[name].many else single

    def assign(self, name: str, columns: Sequence[str]) -> None:
        """Give columns a role, taking them from any other, or say why not."""
        self._stages.finish()
        box, data = self.boxes[name], self._data.get(self.boxes[name].role.input)
        if not columns or data is None:
            why = "Select a column in the list first."
        elif len(columns) > 1 and not box.many:
            why = "This role takes one column."
        elif not set(columns) <= set(data.names):
            why = "That column is in another data set."
        else:
            why = next(filter(None, (refusal(box.role, data.column(c)) for c in columns)), "")
        for other, message in self._refusals.items():
            message.setText(why)
            message.setVisible(bool(why) and other == name)
        if box.role.section:
            self.folds[box.role.section].set_open(True)
        if why:
            return
        for other, rival in self.boxes.items():
            if rival.role.input == box.role.input and not (rival.role.shared or box.role.shared):
                self._hold(other, [column for column in self._held(other) if column not in columns])
        self._hold(name, [*self._held(name), *columns] if box.many else columns)
        self._after_edit()

    def _assign_selected(self, name: str) -> None:
        """A role among the options stays in view on a tab that has no list, so a menu stands in."""
        box = self.boxes[name]
        data = self._data.get(box.role.input)
        if data is None or self.columns.isVisibleTo(self):
            self.assign(name, self.columns.selected())
            return
        self.role_menu = QMenu(self)
        self.role_menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        for column in data.names:
            action(self.role_menu, column.replace("&", "&&"), partial(self.assign, name, [column]))
        self.role_menu.popup(box.mapToGlobal(box.rect().topLeft()))

    def _remove_from(self, name: str) -> None:
        if self._removers[name].hasFocus():  # it may be about to be disabled
            self.boxes[name].setFocus()
        self._unassign(name, self.boxes[name].selected() or self._held(name))

    def _unassign(self, name: str, columns: Sequence[str]) -> None:
        self._hold(name, [column for column in self._held(name) if column not in columns])
        self._after_edit()

    def _release(self, columns: Sequence[str]) -> None:
        self._stages.finish()
        for name in self.boxes:
            self._hold(name, [column for column in self._held(name) if column not in columns])
        self._after_edit()

    def _offer_roles(self) -> None:
        self._stages.finish()
        if columns := self.columns.selected():
            self.role_menu = QMenu(self)
            for name, box in self.boxes.items():
                if not self._parts[name].isHidden() and box.role.input == self._input.currentData():
                    action(self.role_menu, box.role.label, partial(self.assign, name, columns))
            self.role_menu.addSeparator()
            action(self.role_menu, "No role", partial(self._release, columns))
            corner = self.columns.visualItemRect(self.columns.currentItem()).bottomLeft()
            self.role_menu.popup(self.columns.viewport().mapToGlobal(corner))

    def _set(self, name: str, value: object) -> None:
        self._values[name] = tuple(value) if isinstance(value, list) else value
        for other, control in self.spec_type.controls().items():
            if isinstance(control, ListedColumns) and isinstance(self._controls[name], ColumnFor):
                self._values[other] = ()
            follows = control.when is not None and control.when[0] == name
            if (
                isinstance(control, PrefilledGrid)
                and follows
                and self._values[other] is not INVALID
            ):
                self._values[other] = control.rows(self._values)
        self._after_edit()

    def _context(self) -> Context:
        return Context(self._values, self._data.get("data"), self.inputs)

    def _after_edit(self) -> None:
        """Drop the settings of columns that have left their role, and show the rest."""
        context = self._context()
        for name, control in self._controls.items():
            if isinstance(control, PerColumn | Pairs):
                kept, value = context.columns(control.roles), self._values[name]
                self._values[name] = (
                    tuple(pair for pair in value if {*kept, *control.built_in} & set(pair))
                    if isinstance(control, Pairs)
                    else {column: value[column] for column in value if column in kept}
                )
            if isinstance(control, RowForEach) and context.data is not None:
                self._list_rows(name, control, control.names(self._values, context.data))
        self._show_values()
        self.changed.emit()

    def _list_rows(self, name: str, grid: RowForEach, wanted: Sequence[str]) -> None:
        """Only when the names change, so that the rows can still be edited."""
        if wanted != self._listed.get(name) and self._values[name] is not INVALID:
            self._listed[name] = wanted
            self._values[name] = grid.listing(wanted, self._values[name])

    def _lacks_input(self, name: str) -> bool:
        """An empty role in a data set that was left out, while another was chosen."""
        role = self._controls[name]
        absent = isinstance(role, Role) and not role.required and role.input not in self._data
        return absent and bool(self._data) and not self._values[name]

    def _show_values(self) -> None:
        spec, context = self.lenient_spec(), self._context()
        shown = {k for k in self._controls if spec.is_shown(k) and not self._lacks_input(k)}
        shown -= spec.unused_settings(self.inputs)
        for name, part in self._parts.items():
            part.setVisible(name in shown)
        for section, fold in self.folds.items():
            fold.setVisible(any(self._controls[name].section == section for name in shown))
        for name, editor in self.editors.items():
            home = self.folds.get(editor.control.section)
            # A list for each column is slow to make, so it waits for its section to open.
            if home is None or home.is_open or not isinstance(editor, PerColumnEditor):
                editor.show_value(self._values[name], context)
        used: dict[str, str] = {}
        for name, box in self.boxes.items():
            box.show_columns(self._held(name), self._data.get(box.role.input))
            self._removers[name].setEnabled(bool(self._held(name)))
            if box.role.input == self._input.currentData() and spec.is_shown(name):
                used |= dict.fromkeys(self._held(name), name)
        self.columns.dim(used)
