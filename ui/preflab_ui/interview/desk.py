"""The interviewer's screen: the interviews on this computer, and how to start and return them."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from preflab.core.problem import InputError, counted
from preflab.surveys.questionnaire.interview import columns
from preflab.surveys.questionnaire.interview.store import Interview, Store
from preflab_ui import dialogs
from preflab_ui.interview import asking
from preflab_ui.places import preferences
from preflab_ui.widgets.basics import button, frame, label, line_edit, row, stack
from preflab_ui.widgets.notices import Notice
from preflab_ui.workers.jobs import wait_for

_HEADINGS = ("Started", "Participant", "Interviewer", "Status", "Minutes")


class Desk(QWidget):
    starting = Signal()  # somebody is about to be asked

    def __init__(self, store: Store | None = None) -> None:
        super().__init__()
        self.store = store
        self.may_start: Callable[[], bool] = lambda: True
        self.notice = Notice(closable=True)
        self.interviewer = line_edit("Interviewer", "Your name or initials")
        self.interviewer.setText(str(preferences().value("interviewer", "")))
        self.participant = line_edit("Participant number", "If your study has one")
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setAccessibleName("Interviews on this computer")
        self.list.setHeaderLabels(_HEADINGS)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.list.itemSelectionChanged.connect(self._enable)
        self._interviews: list[Interview] = []
        self._count, self._reminder = label("", "muted"), label("", "muted")
        self._resume = button("Resume", lambda: self._start(self._selected()), icon="run")
        self._erase = button("Erase…", self._erase_selected, icon="delete")
        self.returning = row(button("Save the answers…", self._save_answers, icon="export"))
        self._returning = frame(self.returning)
        start = button("Start interviewing", self._start_new, "primary", "run")
        self.participant.returnPressed.connect(start.click)
        fields = (label("Interviewer"), self.interviewer, 8, label("Participant number"))
        card = frame(row(*fields, self.participant, 8, start, margins=12), "card")
        heading = row(label("Interviews on this computer", "heading"), self._count, None, gap=12)
        below = row(self._resume, self._erase, None, self._reminder, self._returning)
        self.setLayout(stack(self.notice, card, heading, self.list, below, gap=10, grow=self.list))

    @contextmanager
    def reporting(self, heading: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.notice.show_problems(heading, error.problems)

    def refresh(self) -> None:
        self._interviews, only_here = [], 0
        if self.store:
            with self.reporting("The interviews could not be read"):
                self._interviews, only_here = self.store.interviews()[::-1], self.store.only_here()
        self._reminder.setText(f"{only_here:,} only on this computer" if only_here else "")
        self.list.clear()
        self.list.addTopLevelItems([QTreeWidgetItem(_line(own)) for own in self._interviews])
        counts = Counter(interview.status for interview in self._interviews)
        told = " · ".join(f"{count:,} {status}" for status, count in counts.most_common())
        self._count.setText(told or "None yet")
        self._enable()

    def _selected(self) -> Interview | None:
        places = map(self.list.indexOfTopLevelItem, self.list.selectedItems())
        return next((self._interviews[place] for place in places), None)

    def _enable(self) -> None:
        selected = self._selected()
        self._resume.setEnabled(selected is not None and selected.can_resume)
        self._erase.setEnabled(selected is not None)
        self._returning.setEnabled(bool(self._interviews))

    def _start_new(self) -> None:
        number = self.participant.text().strip()
        with self.reporting("The interviews could not be read"):
            if self.store is None or (earlier := self.store.latest_of(number)) is None:
                self._start(None)
                return
            question = (
                f"Participant {number} already has an interview here, of {_line(earlier)[0]} "
                f"({earlier.status})."
            )
            offered = ["Resume it"] * earlier.can_resume + ["Start another"]
            if answer := dialogs.ask(self, question, *offered):
                self._start(earlier if answer == "Resume it" else None)

    def _start(self, resumed: Interview | None) -> None:
        if self.store is None or not self.may_start():
            return
        name, number = self.interviewer.text().strip(), self.participant.text()
        preferences().setValue("interviewer", name)
        self.notice.hide()
        with self.reporting("Answers could not be stored, so the interview was not started"):
            asking.interview(self, self.store, name, number, resumed, self._on_start)
        self.refresh()

    def _on_start(self) -> None:
        self.participant.clear()
        self.starting.emit()

    def _erase_selected(self) -> None:
        if self.store is None or (selected := self._selected()) is None:
            return
        question = (
            f"Erase the interview of {_line(selected)[0]} from this computer? It cannot be brought "
            "back. Files and studies that already hold it are not changed."
        )
        if dialogs.ask(self, question, "Erase"):
            with self.reporting("The interview was not erased"):
                self.store.erase(selected)
            self.refresh()

    def _save_answers(self) -> None:
        if (store := self.store) is None:
            return
        words = (store.copy.questionnaire.title, "answers", self.interviewer.text(), date.today())
        name = " ".join(" ".join(map(str, words)).split())
        if path := dialogs.choose_target(self, "Save the answers", name, "CSV file", ".csv"):
            with self.reporting("The answers were not saved"):
                wait_for(lambda: store.write_answers(path))
                self.notice.say(
                    "good",
                    f"Saved {counted(len(self._interviews), 'interview')} in {path.name}",
                    "Send it to the researcher by a route that is approved for patient data.",
                )
            self.refresh()


def _line(interview: Interview) -> list[str]:
    row = interview.row
    return [
        str(row.get(columns.STARTED, ""))[:16].replace("T", " "),
        str(row.get(columns.PARTICIPANT, "")),
        str(row.get(columns.INTERVIEWER, "")),
        interview.status.capitalize(),
        f"{float(row.get(columns.SECONDS, 0)) / 60:.0f}",
    ]
