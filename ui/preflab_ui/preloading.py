"""Importing the rest of PrefLab after the first paint, a module at a time, while it is idle."""

import threading
from collections import deque
from collections.abc import Iterable
from importlib import import_module

from PySide6.QtCore import QObject, QTimer

# Held by any thread that may import, as unpickling does: two threads that import one large
# library from different ends can each be handed a half-made module.
IMPORTING = threading.RLock()

# Loaded in pieces, so that no single pause is long.
_LIBRARIES = ("scipy", "scipy.special", "scipy.sparse", "pyqtgraph")


def preload(modules: Iterable[str], owner: QObject) -> QTimer:
    waiting = deque([*_LIBRARIES, *modules])
    timer = QTimer(owner, interval=5)

    def step() -> None:
        if IMPORTING.acquire(blocking=False):
            try:
                import_module(waiting.popleft())
            finally:
                IMPORTING.release()
                if not waiting:
                    timer.stop()

    timer.timeout.connect(step)
    timer.start()
    return timer
