"""The list of a data set's steps, from its source to the table on the screen."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from preflab.core.problem import counted
from preflab.data.steps.registry import StartFrom
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab_ui import theme
from preflab_ui.widgets.basics import button, label, row, stack, tip
from preflab_ui.widgets.editing import action
from preflab_ui.widgets.item_list import offer_on_right_click


class StepList(QWidget):
    change_wanted = Signal(int)  # a step's place; -1 for the source
    removal_wanted = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.list = steps = QListWidget()
        steps.setProperty("role", "items")
        steps.setAccessibleName("Steps")
        steps.setIconSize(QSize(16, 16))
        steps.setWordWrap(True)
        steps.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        offer_on_right_click(steps, lambda index: index.row() > 0)
        self._changeable: list[bool] = []
        self._change = button("Change", self._ask_change, "link")
        self._remove = button("Remove", self._ask_removal, "link")
        remove = action(
            steps, "Remove this step", self._ask_removal, QKeySequence.StandardKey.Delete
        )
        remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        steps.itemActivated.connect(self._ask_change)
        steps.currentRowChanged.connect(self._enable)
        heading = row(label("STEPS", "caption"), None, self._change, self._remove, gap=0)
        heading.addStrut(self._change.sizeHint().height())
        self.setLayout(stack(heading, steps, gap=4))

    def show_steps(self, study: Study, item: DataItem, changeable: tuple[type, ...]) -> None:
        done = study.preparation(item.id)
        source = f"Import {Path(item.file).name}" if item.file else "The data as they came"
        if item.merged_steps and not item.file:
            source = f"The data after {counted(item.merged_steps, 'earlier step')}"
        entries = [(source, "import", "muted")]
        for place, step in enumerate(item.steps):
            failed = place == done.count and bool(done.problems)
            look = ("unsound", "unsound") if failed else ("tick", "good")
            text = step.description
            if isinstance(step, StartFrom) and step.input in study.items:
                text = f"Start from {study.items[step.input].name}"
            look = look if place <= done.count else ("more", "faint")
            entries.append((f"{place + 1}. {text}", *look))
        self._changeable = [bool(item.file)]
        self._changeable += [
            isinstance(step, changeable) and place <= done.count
            for place, step in enumerate(item.steps)
        ]
        with QSignalBlocker(self.list):
            self.list.clear()
            for text, icon, ink in entries:
                short = text if len(text) <= 70 else f"{text[:69]}…"
                entry = QListWidgetItem(theme.icon(icon, ink), short, self.list)
                entry.setToolTip(tip(text))
            self.list.item(0).setHidden(not item.source.columns)
            self.list.setCurrentRow(min(done.count + 1, len(item.steps)))
        self._enable()

    def _enable(self) -> None:
        line = self.list.currentRow()
        self._change.setVisible(line >= 0 and self._changeable[line])
        self._remove.setVisible(line > 0)

    def _ask_change(self) -> None:
        if (line := self.list.currentRow()) >= 0 and self._changeable[line]:
            self.change_wanted.emit(line - 1)

    def _ask_removal(self) -> None:
        if self.list.currentRow() > 0:
            self.removal_wanted.emit(self.list.currentRow() - 1)
