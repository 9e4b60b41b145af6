"""The panel that describes one column, and lets the user correct its type and label."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from preflab.core.dataset import Column, number_text
from preflab.core.problem import counted, listing
from preflab.data.steps import SetVariable
from preflab_ui.widgets.basics import Choice, label, line_edit, stack
from preflab_ui.widgets.column_icons import KIND_LABELS


class VariablePanel(QFrame):
    step_made = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.setFixedWidth(250)
        self._column: Column | None = None
        self._name = label("", "heading", wrap=True)
        self._summary = label("", "muted", wrap=True)
        self.kind = Choice("Type", KIND_LABELS)
        self.kind.activated.connect(lambda: self._change("kind", self.kind.currentData()))
        self.title = line_edit("Label", "As shown in results")
        self.title.editingFinished.connect(lambda: self._change("label", self.title.text().strip()))
        self.unit = line_edit("Unit", "Such as months")
        self.unit.editingFinished.connect(lambda: self._change("unit", self.unit.text().strip()))
        fields = (
            stack(label(widget.accessibleName(), "caption"), widget, gap=4)
            for widget in (self.kind, self.title, self.unit)
        )
        self.setLayout(stack(self._name, *fields, self._summary, None, gap=12, margins=16))

    def show_column(self, column: Column) -> None:
        self._column = column
        self._name.setText(column.name)
        self.kind.offer(KIND_LABELS, column.kind)
        self.title.setText(column.label)
        self.unit.setText(column.unit)
        empty = int(column.missing.sum())
        lines = [f"{counted(len(column.cells) - empty, 'value')}, {empty:,} empty"]
        if column.texts is not None:
            lines.append(f"{len(column.texts):,} different: {listing(column.texts, 12)}")
        elif empty < len(column.cells):
            least, most = (number_text(float(f(column.cells))) for f in (np.nanmin, np.nanmax))
            lines.append(f"From {least} to {most}")
        self._summary.setText("\n".join(lines))

    def _change(self, field: str, value: str) -> None:
        if self._column is not None and getattr(self._column, field) != value:
            step = SetVariable.model_validate({"column": self._column.name, field: value})
            self.step_made.emit(step)
