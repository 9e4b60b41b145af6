"""Getting the rest of PrefLab ready after the first paint, a step at a time, between events."""

import gc
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from importlib import import_module

from PySide6.QtCore import QObject, QTimer

# Held by any thread that may import, as unpickling does: two threads that import one large
# library from different ends can each be handed a half-made module.
IMPORTING = threading.RLock()


def preload(modules: Iterable[str], steps: Iterable[Callable[[], object]], owner: QObject) -> None:
    """Import `modules`, which use no Qt, on a thread; then take each step on the window's."""

    def load() -> None:
        for module in modules:
            with IMPORTING:
                import_module(module)
            time.sleep(0.001)  # lets a waiting thread have the lock

    loader = threading.Thread(target=load, daemon=True)
    # Freezing spares every later collection a walk through all that was loaded.
    waiting = deque([*steps, gc.freeze])
    timer = QTimer(owner, interval=10)

    def advance() -> None:
        if not loader.is_alive() and IMPORTING.acquire(blocking=False):
            try:
                waiting.popleft()()
            finally:
                IMPORTING.release()
                if not waiting:
                    timer.stop()

    timer.timeout.connect(advance)
    loader.start()
    timer.start()
