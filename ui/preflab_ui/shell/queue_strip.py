"""The strip at the foot of the window that shows running and waiting work."""

import time

from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from preflab_ui.session import Session
from preflab_ui.widgets.basics import button, label, row, stack
from preflab_ui.widgets.double_click import ignore_second_click
from preflab_ui.workers.jobs import Job

_MOST_ROWS = 4


def time_left(elapsed: float, fraction: float) -> str:
    if elapsed < 0.5 or fraction < 0.02:
        return ""
    seconds = elapsed * (1 - fraction) / fraction
    if seconds < 55:
        return f"about {max(1, round(seconds)) if seconds < 10 else 5 * round(seconds / 5)} s left"
    return f"about {round(seconds / 60)} min left"


class JobRow(QWidget):
    def __init__(self, job: Job, waiting: bool) -> None:
        super().__init__()
        self._job = job
        title = label(job.title, "strong")
        title.setMinimumWidth(200)
        self.status = label("Waiting its turn" if waiting else "Working", "muted")
        self.status.setFixedWidth(320)
        self.bar = QProgressBar(textVisible=False, maximum=1000 if waiting else 0)
        self.bar.setAccessibleName(f"Progress of {job.title}")
        self.cancel = button("Cancel", job.cancel)
        ignore_second_click(self.cancel)  # it appears where Run was
        self.setLayout(row(title, self.bar, self.status, self.cancel, gap=16, grow=self.bar))
        job.progressed.connect(self._show_progress)

    def _show_progress(self, fraction: float, text: str, _partial: object) -> None:
        self.bar.setMaximum(1000)
        self.bar.setValue(max(self.bar.value(), round(1000 * fraction)))
        elapsed = time.monotonic() - (self._job.started or time.monotonic())
        left = time_left(elapsed, self.bar.value() / 1000)
        self.status.setText(" · ".join(filter(None, (text, left))))


class QueueStrip(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "footer")
        self.setAccessibleName("Queue")
        self.rows: dict[Job, JobRow] = {}
        self._session = session
        self._list = stack(gap=4)
        self._more = label("", "muted")
        self.setLayout(stack(self._list, self._more, gap=4, margins=(16, 8, 16, 8)))
        session.job_added.connect(self._add)
        self.hide()

    def _add(self, job: Job) -> None:
        self.rows[job] = JobRow(job, waiting=job in self._session.fits.jobs[1:])
        self._list.addWidget(self.rows[job])
        job.ended.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for job in [job for job in self.rows if job.over]:
            widget = self.rows.pop(job)
            widget.hide()
            widget.deleteLater()
        for index, widget in enumerate(self.rows.values()):
            widget.setVisible(index < _MOST_ROWS)
        self._more.setText(f"{len(self.rows) - _MOST_ROWS} more waiting")
        self._more.setVisible(len(self.rows) > _MOST_ROWS)
        self.setVisible(bool(self.rows))
