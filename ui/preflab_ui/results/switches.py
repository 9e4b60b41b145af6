"""Widgets for a result's switches: the choices that need no refit."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLayout, QLineEdit, QSizePolicy, QVBoxLayout

from preflab.core.result import Switch
from preflab_ui.widgets.basics import Choice, clear, frame, label, line_edit, row, stack
from preflab_ui.widgets.editing import on_finished, show_unless_typing
from preflab_ui.widgets.flow import Flow


class Switches(QFrame):
    """In a row, or in a column under their groups' headings."""

    switched = Signal(object)  # changes to the View

    def __init__(self, *, vertical: bool) -> None:
        super().__init__()
        self._vertical = vertical
        self._layout: QLayout = stack(gap=6, margins=16) if vertical else Flow()
        self.setLayout(self._layout)
        if not vertical:
            self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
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
                show_unless_typing(widget, "" if switch.value == switch.label else switch.value)

    def _build(self, switches: Sequence[Switch]) -> None:
        clear(self._layout)
        self.widgets = {switch.key: self._widget(switch) for switch in switches}
        if not isinstance(self._layout, QVBoxLayout):
            for switch in switches:
                pair = row(label(switch.label, "muted"), self.widgets[switch.key])
                self._layout.addWidget(frame(pair))
            return
        for group, members in groupby(switches, lambda switch: switch.group):
            self._layout.addWidget(label(group.upper(), "caption"))
            for switch in members:
                if switch.options and switch.label != group:
                    self._layout.addWidget(label(switch.label, wrap=True))
                self._layout.addWidget(self.widgets[switch.key])
            self._layout.addSpacing(8)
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
        on_finished(line, lambda text: self.switched.emit({switch.key: text}))
        return line
