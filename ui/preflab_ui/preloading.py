"""Getting the rest of PrefLab ready after the first paint, a step at a time, between events."""

import gc
import threading
from collections import deque
from collections.abc import Callable, Iterable
from importlib import import_module

from PySide6.QtCore import QObject, QTimer

# Held by any thread that may import, as unpickling does: two threads that import one large
# library from different ends can each be handed a half-made module.
IMPORTING = threading.RLock()

# Loaded first, so that no single pause is long.
_LIBRARIES = ("scipy", "scipy.special", "scipy.sparse", "pyqtgraph")


def preload(steps: Iterable[str | Callable[[], object]], owner: QObject) -> None:
    """Each step is a module to import, or something to call."""
    # Freezing spares every later collection a walk through all that was loaded.
    waiting = deque([*_LIBRARIES, *steps, gc.freeze])
    timer = QTimer(owner, interval=5)

    def advance() -> None:
        if IMPORTING.acquire(blocking=False):
            try:
                step = waiting.popleft()
                import_module(step) if isinstance(step, str) else step()
            finally:
                IMPORTING.release()
                if not waiting:
                    timer.stop()

    timer.timeout.connect(advance)
    timer.start()
