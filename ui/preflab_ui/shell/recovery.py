"""The offer, at the top of the window, of what a PrefLab that crashed left behind."""

from functools import partial

from PySide6.QtWidgets import QWidget

from preflab.core.problem import InputError
from preflab.export.document import write_bytes
from preflab_ui import dialogs
from preflab_ui.session import Session
from preflab_ui.shell.autosave import Leftover, leftovers
from preflab_ui.shell.study_files import StudyFiles
from preflab_ui.widgets.basics import button, stack
from preflab_ui.widgets.notices import Notice


class RecoveryOffers(QWidget):
    def __init__(self, session: Session, files: StudyFiles) -> None:
        super().__init__()
        self._session, self._files = session, files
        self._list = stack(gap=0)
        self.setLayout(self._list)
        for leftover in leftovers():
            self._offer(leftover)

    def _offer(self, leftover: Leftover) -> None:
        notice = Notice()
        self._list.addWidget(notice)
        notice.say("caution", "PrefLab did not close properly", leftover.description)
        save = partial(self._save_report, leftover.report())
        notice.buttons.addWidget(button("Save a report…", save, "link"))
        discard = partial(self._discard, leftover, notice)
        notice.buttons.addWidget(button("Discard" if leftover.has_work else "Dismiss", discard))
        if leftover.has_work:
            recover = partial(self._recover, leftover, notice)
            notice.buttons.addWidget(button("Recover", recover, "primary"))

    def _recover(self, leftover: Leftover, notice: Notice) -> None:
        notice.setHidden(self._files.recover(leftover))

    def _discard(self, leftover: Leftover, notice: Notice) -> None:
        question = f"{leftover.description}\n\nDiscard it? It cannot be brought back."
        if not leftover.has_work or dialogs.ask(self, question, "Discard"):
            leftover.discard()
            notice.hide()

    def _save_report(self, report: str) -> None:
        title = "Save a report for the developers (it holds none of your data)"
        if path := dialogs.choose_target(self, title, "PrefLab crash report", "Text", ".txt"):
            try:
                write_bytes(report.encode(), path)
                self._session.announced.emit(f"Saved {path}")
            except InputError as error:
                self._session.report("The report was not saved", error.problems)
