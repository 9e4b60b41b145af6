"""Building a page a little at a time, so that the window goes on answering meanwhile."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

_TURN_SECONDS = 0.015


class Stages(QTimer):
    """Runs a generator, and returns to the event loop at a `yield` once its turn is used up."""

    def __init__(self, owner: QWidget) -> None:
        super().__init__(owner, interval=0)
        self._work: Iterator[None] = iter(())
        self.timeout.connect(self._take_turn)

    def begin(self, work: Iterator[None]) -> None:
        """In place of any that is unfinished. It starts once the present event is dealt with."""
        self._work = work
        self.start()

    def finish(self) -> None:
        """Do the rest now, for something that cannot wait for it."""
        while self.isActive():
            self._take_turn()

    def _take_turn(self) -> None:
        work, end = self._work, time.perf_counter() + _TURN_SECONDS
        for _ in work:
            if time.perf_counter() > end:
                return
        if self._work is work:  # it may have begun another
            self.stop()
