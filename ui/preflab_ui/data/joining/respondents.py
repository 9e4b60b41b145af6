"""Going through respondents, and seeing each one's tasks."""

import numpy as np
from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from preflab.core.dataset import NO_DATA, Dataset
from preflab.core.design import Design
from preflab.core.problem import counted
from preflab.core.record import Ints
from preflab.surveys.joining.task_preview import Roles, seen_tasks
from preflab_ui.widgets.basics import button, frame, label, row, stack
from preflab_ui.widgets.overrides import called_by_qt
from preflab_ui.widgets.task_card import TaskCard

_MOST_ROWS = 1500  # of one respondent; more means that the column is not the respondent


@called_by_qt
class RespondentView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._data, self._roles = NO_DATA, Roles()
        self._design: Design | None = None
        self._person_r: Ints = np.zeros(0, dtype=np.intp)
        self._ids = QStringListModel(self)
        self.who = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.who.setModel(self._ids)
        self.who.setAccessibleName("Respondent shown")
        self.who.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.who.setMinimumContentsLength(18)
        self.who.currentIndexChanged.connect(self._show)
        self._count = label("", "muted")
        self.tasks = TaskCard()
        back = button("", lambda: self._move(-1), "quiet", "left", name="Previous respondent")
        onward = button("", lambda: self._move(1), "quiet", "right", name="Next respondent")
        top = row(label("As seen by"), self.who, back, onward, None, self._count)
        self.setLayout(stack(top, frame(row(self.tasks, margins=2), "card")))

    def show_data(
        self, data: Dataset, roles: Roles, design: Design | None, wanted: str = ""
    ) -> None:
        wanted = wanted or self.who.currentText()
        self._data, self._roles, self._design = data, roles, design
        self._person_r, ids = data.column(roles.respondent).coded()
        self.who.blockSignals(True)
        self._ids.setStringList(list(ids))
        self.who.setCurrentIndex(ids.index(wanted) if wanted in ids else 0)
        self.who.blockSignals(False)
        self._show()

    def present(self, data: Dataset, roles: Roles, design: Design | None = None) -> list[str]:
        """As a step dialog's preview: shows the data, and returns a line about them."""
        self.show_data(data, roles, design)
        people = counted(self.who.count(), "respondent")
        return [f"{people}, in {counted(data.size, 'row')}. Check a few against the survey."]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter goes to the respondent typed, and must not also confirm the dialog.
        event.setAccepted(event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter))

    def _move(self, step: int) -> None:
        self.who.setCurrentIndex((self.who.currentIndex() + step) % max(self.who.count(), 1))

    def _show(self) -> None:
        index = self.who.currentIndex()
        rows = np.flatnonzero(self._person_r == index)
        tasks = seen_tasks(self._data, rows[:_MOST_ROWS], self._roles, self._design)
        self.tasks.show_seen(tasks, self._design)
        shown = f"{'the first ' * (len(rows) > _MOST_ROWS)}{counted(len(tasks), 'task')}"
        self._count.setText(f"{index + 1:,} of {self.who.count():,} · {shown}")


class RespondentDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("A respondent's tasks")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.view = RespondentView()
        close = row(None, button("Close", self.accept))
        title = label("A respondent's tasks", "title")
        self.setLayout(stack(title, self.view, close, gap=12, margins=20, grow=self.view))
        self.resize(760, 640)
