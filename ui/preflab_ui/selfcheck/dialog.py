"""Help > Check this installation."""

from datetime import date

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QProgressBar,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from preflab.core.problem import InputError
from preflab.export.document import write_bytes
from preflab.selfcheck.report import report_text
from preflab.selfcheck.step import Outcome
from preflab_ui import dialogs, theme
from preflab_ui.selfcheck.steps import all_steps, submit
from preflab_ui.widgets.basics import button, row, stack
from preflab_ui.widgets.notices import Notice
from preflab_ui.workers.jobs import Lane, wait_for


class SelfCheckDialog(QDialog):
    """It has a worker of its own, so that the user's fits neither wait nor are disturbed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Check this installation")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(940, 580)
        self.steps = all_steps()
        self.outcomes: list[Outcome] = []
        self.notice = Notice()
        self.bar = QProgressBar(maximum=len(self.steps), value=0, textVisible=False)
        self.bar.setAccessibleName("Checks done")
        self.table = self._table()
        self.save = button("Save the report…", self._save, "primary")
        self.save.setEnabled(False)
        self.leave = button("Cancel", self.reject)
        parts = (self.notice, self.bar, self.table, row(None, self.save, self.leave))
        self.setLayout(stack(*parts, gap=12, margins=16, grow=self.table))
        self.notice.say(
            "info",
            "Checking…",
            "PrefLab is running every analysis on simulated data and comparing the numbers with "
            "stored ones. This takes a minute or two, and does not touch your study.",
        )
        self.lane = Lane()
        self.finished.connect(self.lane.close)
        for step in self.steps:
            submit(self.lane, step, self._receive)
        self._say(0, "Running…")
        self.leave.setFocus()

    def _table(self) -> QTableWidget:
        table = QTableWidget(len(self.steps), 2)
        table.setAccessibleName("Checks")
        table.setHorizontalHeaderLabels(["Check", "Result"])
        table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        table.setTabKeyNavigation(False)
        table.setShowGrid(False)
        table.verticalHeader().hide()
        table.verticalHeader().setMinimumSectionSize(28)
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.horizontalHeader().setStretchLastSection(True)
        table.setColumnWidth(0, 300)
        for index, step in enumerate(self.steps):
            name = step.name if step.group == "Analyses" else f"{step.group}: {step.name}"
            table.setItem(index, 0, QTableWidgetItem(name))
        return table

    def _say(self, index: int, text: str) -> QTableWidgetItem:
        item = QTableWidgetItem(text)
        self.table.setItem(index, 1, item)
        self.table.scrollToItem(item)
        return item

    def _receive(self, outcome: Outcome) -> None:
        lines = [outcome.text] if outcome.passed else [f"Failed. {outcome.text}", *outcome.details]
        look = "good" if outcome.passed else "unsound"
        self._say(len(self.outcomes), "\n".join(lines)).setIcon(theme.icon(look, look))
        self.outcomes.append(outcome)
        self.bar.setValue(len(self.outcomes))
        if len(self.outcomes) < len(self.steps):
            self._say(len(self.outcomes), "Running…")
        else:
            self._conclude()

    def _conclude(self) -> None:
        self.lane.close()
        self.bar.hide()
        self.leave.setText("Close")
        self.save.setEnabled(True)
        self.save.setFocus()
        failed = [index for index, outcome in enumerate(self.outcomes) if not outcome.passed]
        self.table.scrollTo(self.table.model().index(failed[0] if failed else 0, 0))
        if failed:
            self.notice.say(
                "unsound",
                f"{len(failed)} of {len(self.steps)} checks failed",
                "Do not rely on the parts that failed. Install PrefLab again; if they still fail, "
                "save the report and send it to the developers. It holds none of your data.",
            )
        else:
            self.notice.say(
                "good",
                f"All {len(self.steps)} checks passed",
                "Save the report to keep with your study's records. It names the source of each "
                "independent value.",
            )

    def _save(self) -> None:
        name = f"PrefLab installation check {date.today()}"
        if path := dialogs.choose_target(self, "Save the report", name, "Text file", ".txt"):
            try:
                wait_for(lambda: write_bytes(report_text(self.steps, self.outcomes).encode(), path))
            except InputError as error:
                self.notice.show_problems("The report was not saved", error.problems)
            else:
                self._conclude()
                self.save.setText("Saved. Save again…")
