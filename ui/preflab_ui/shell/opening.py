"""Files that the system asks PrefLab to open: on the command line, or by an event from Finder."""

from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from preflab_ui.widgets.overrides import called_by_qt


class Opener(QObject):
    """Opens one file at a time, and none while a dialog is at work on the open study."""

    def __init__(self, open_path: Callable[[Path], None], names: Iterable[str] = ()) -> None:
        super().__init__()
        self._open_path = open_path
        self._waiting = deque(map(Path, names))
        self._busy = False
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._open_next)
        self._timer.start()

    def hear(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent) or not event.file():
            return False
        self._waiting.append(Path(event.file()))
        self._timer.start()
        return True

    def _open_next(self) -> None:
        if not self._waiting:
            self._timer.stop()
        elif not self._busy and QApplication.activeModalWidget() is None:
            self._busy = True
            try:
                self._open_path(self._waiting.popleft())
            finally:
                self._busy = False


@called_by_qt
class Application(QApplication):
    """Finder's events go to the application itself. A filter would slow every other event."""

    opener: Opener | None = None

    def event(self, event: QEvent) -> bool:
        return (self.opener is not None and self.opener.hear(event)) or super().event(event)
