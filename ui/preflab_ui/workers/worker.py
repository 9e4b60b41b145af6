"""The worker process: it runs one task at a time for the window."""

import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from preflab.core.problem import InputError, Problem
from preflab.core.progress import Cancelled, Progress
from preflab_ui.workers.messages import receive, send

Task = Callable[[Progress], Any]  # must pickle: a module's function, a partial or a bound method

_REPORT_SECONDS = 0.05


def fault(error: BaseException) -> Problem:
    """An unexpected error. Its message may quote data, so only its kind and place are shown."""
    if isinstance(error, MemoryError):
        return Problem(
            "The computer ran out of memory.", "", "Close other programs, or try a smaller model."
        )
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "preflab" in frame.filename] or frames
    trail = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in own[-3:])
    return Problem(
        "Something went wrong. The fault is PrefLab's, not yours, and the study is unchanged.",
        f"{type(error).__name__} at {trail}",
        "Try other settings, and send this message to the developers. It holds none of your data.",
    )


def serve(connection: Any, stop: Any, preload: tuple[str, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    for module in preload:
        if not connection.poll():
            import_module(module)
    while True:
        try:
            outcome = _attempt(connection, stop)
            send(connection, outcome)
        except (EOFError, ConnectionError):
            return


def _attempt(connection: Any, stop: Any) -> tuple[str, Any]:
    task: Task = receive(connection)
    last_report = 0.0

    def listener(fraction: float, text: str, partial: object) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > _REPORT_SECONDS:
            last_report = time.monotonic()
            send(connection, ("progress", (fraction, text, partial)))

    try:
        return "done", task(Progress(listener, lambda: bool(stop.value)))
    except Cancelled:
        return "cancelled", None
    except InputError as error:
        return "failed", error.problems
    except Exception as error:
        return "failed", (fault(error),)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(0)
