"""Collecting garbage on the window's thread alone.

Python collects on whichever thread happens to be running, and a widget destroyed on another
thread crashes Qt.
"""

import gc

from PySide6.QtCore import QObject, QTimer

_FULL_EVERY = 30  # seconds


class Collector(QObject):
    def __init__(self, owner: QObject) -> None:
        super().__init__(owner)
        self._seconds = 0
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        gc.disable()

    def _collect(self) -> None:
        self._seconds += 1
        gc.collect(1 if self._seconds % _FULL_EVERY else 2)

    def close(self) -> None:
        """Call once the other threads have ended."""
        self._timer.stop()
        gc.collect(1)
        gc.enable()
