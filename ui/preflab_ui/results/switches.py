"""Widgets for a result's switches: the choices that need no refit."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QFrame, QLineEdit

from preflab.core.result import Switch
from preflab_ui.widgets.basics import Choice, clear, label, line_edit, row, stack


class Switches(QFrame):
    """In a row, or in a column under their groups' headings."""

    switched = Signal(object)  # changes to the View

    def __init__(self, *, vertical: bool) -> None:
        super().__init__()
        self._vertical = vertical
        self._layout: QBoxLayout = stack(gap=6, margins=16) if vertical else row()
        self.setLayout(self._layout)
        self.widgets: dict[str, Choice | QLineEdit] = {}

    def show_switches(self, switches: Sequence[Switch]) -> None:
        # The widgets stay while the same switches do, so that the keyboard keeps its place.
        if list(self.widgets) != [switch.key for switch in switches]:
            self._build(switches)
        for switch in switches:
            widget = self.widgets[switch.key]
            if isinstance(widget, Choice):
                widget.offer(switch.options, switch.value)
            else:
                widget.setText("" if switch.value == switch.label else switch.value)

    def _build(self, switches: Sequence[Switch]) -> None:
        clear(self._layout)
        self.widgets = {}
        group = ""
        for switch in switches:
            if self._vertical and switch.group != group:
                self._layout.addSpacing(8 * bool(group))
                self._layout.addWidget(label(switch.group.upper(), "caption"))
                group = switch.group
            if not self._vertical or (switch.options and switch.label != switch.group):
                self._layout.addWidget(
                    label(switch.label, "" if self._vertical else "muted", wrap=self._vertical)
                )
            self.widgets[switch.key] = self._widget(switch)
            self._layout.addWidget(self.widgets[switch.key])
        if self._vertical:
            self._layout.addStretch(1)

    def _widget(self, switch: Switch) -> Choice | QLineEdit:
        if switch.options:
            choice = Choice(switch.label)
            if not self._vertical:
                choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
                choice.setMaximumWidth(260)
            choice.activated.connect(lambda: self.switched.emit({switch.key: choice.currentData()}))
            return choice
        line = line_edit(switch.label, switch.label if self._vertical else "")
        line.setMaximumWidth(260 if self._vertical else 110)

        def finish() -> None:
            if line.isModified():
                line.setModified(False)
                self.switched.emit({switch.key: line.text()})

        line.editingFinished.connect(finish)
        return line
