"""Queues of work, each with a thread that supervises one worker process."""

import multiprocessing
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, QMetaObject, QObject, Qt, Signal

from preflab.core.problem import Problem
from preflab_ui.workers.messages import receive, send
from preflab_ui.workers.preloading import IMPORTING
from preflab_ui.workers.worker import Task, fault, serve

T = TypeVar("T")
# Called with a job's value on the supervising thread, to spare the window's own thread some work.
Warm = Callable[[Any], object]

_CANCEL_SECONDS = 0.2  # how long a worker has to hear Cancel before it is killed
_STOPPED = Problem(
    "The calculation stopped unexpectedly, perhaps for lack of memory. The study is unchanged.",
    "PrefLab's background process",
    "Try again. If it keeps happening, close other programs or check your security software.",
)


class Job(QObject):
    """Exactly one of succeeded and failed is emitted, unless it is cancelled; then ended."""

    progressed = Signal(float, str, object)  # fraction, text, partial result
    succeeded = Signal(object)
    failed = Signal(object)  # a tuple of Problems
    ended = Signal()

    def __init__(self, title: str, task: Task, tag: str, warm: Warm | None) -> None:
        super().__init__()
        self.title, self.task, self.tag, self.warm = title, task, tag, warm
        self.started: float | None = None
        self.cancelled: float | None = None
        self.stopping = False
        self.over = False

    def cancel(self) -> None:
        """Drop the job and whatever it might still return."""
        if not self.over:
            self.cancelled = time.monotonic()
            self.settle("cancelled", None)

    def stop(self) -> None:
        """Ask a search to finish now with its best so far."""
        self.stopping = True

    def settle(self, outcome: str, value: Any) -> None:
        if self.over:
            return
        if outcome == "progress":
            self.progressed.emit(*value)
            return
        self.over = True
        if outcome != "cancelled":
            (self.succeeded if outcome == "done" else self.failed).emit(value)
        self.ended.emit()


class Lane(QObject):
    """Runs its jobs in turn. A job with a tag replaces any earlier one with that tag."""

    _message = Signal(object, str, object)

    def __init__(self, preload: tuple[str, ...] = ()) -> None:
        super().__init__()
        self.jobs: list[Job] = []
        self._preload = preload
        self._waiting: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._closing = False
        self.process: Any = None
        self._message.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(self) -> None:
        """Start the worker early, so that its imports are done before it is needed."""
        if self._thread.ident is None and not self._closing:
            self._thread.start()

    def submit(self, title: str, task: Task, tag: str = "", warm: Warm | None = None) -> Job:
        for earlier in [job for job in self.jobs if tag and job.tag == tag]:
            earlier.cancel()
        job = Job(title, task, tag, warm)
        job.ended.connect(self._forget_ended)
        self.jobs.append(job)
        self._waiting.put(job)
        self.start()
        return job

    def cancel_all(self) -> None:
        for job in self.jobs[::-1]:
            job.cancel()

    def close(self) -> None:
        self._closing = True
        self.cancel_all()
        self._waiting.put(None)
        if (process := self.process) is not None:
            process.kill()
        if self._thread.is_alive():
            self._thread.join(5)

    def _forget_ended(self) -> None:
        self.jobs = [job for job in self.jobs if not job.over]

    def _deliver(self, job: Job, outcome: str, value: object) -> None:
        job.settle(outcome, value)

    # The rest runs on the supervising thread.

    def _supervise(self) -> None:
        while not self._closing:
            self._ensure_worker()
            job = self._waiting.get()
            if job is not None and not job.over:
                self._message.emit(job, *self._carry_out(job))
        self._kill()

    def _ensure_worker(self) -> bool:
        if self.process is not None and self.process.is_alive():
            return True
        self._kill()
        context = multiprocessing.get_context("spawn")
        try:
            self._stop: Any = context.RawValue("b", 0)
            self._connection, far_end = context.Pipe()
            process = context.Process(
                target=serve, args=(far_end, self._stop, self._preload), daemon=True
            )
            process.start()
        except OSError:
            return False
        far_end.close()
        self.process = process
        return True

    def _kill(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            process.kill()
            process.join()
            self._connection.close()

    def _carry_out(self, job: Job) -> tuple[str, object]:
        if not self._ensure_worker():
            return "failed", (_STOPPED,)
        self._stop.value = 0
        # Restarting costs a second, so a merely superseded request gets longer to notice.
        patience = 2.0 if job.tag else _CANCEL_SECONDS
        try:
            send(self._connection, job.task)
            job.started = time.monotonic()
            while job.cancelled is None or time.monotonic() - job.cancelled < patience:
                self._stop.value = job.stopping or job.cancelled is not None
                if self._connection.poll(0.02):
                    with IMPORTING:
                        outcome, value = receive(self._connection)
                        if outcome == "done" and job.warm:
                            job.warm(value)
                    if outcome != "progress":
                        return outcome, value
                    self._message.emit(job, outcome, value)
            problem = _STOPPED
        except (EOFError, OSError):
            problem = _STOPPED
        except Exception as error:
            problem = fault(error)
        self._kill()
        return "failed", (problem,)


def wait_for(work: Callable[[], T]) -> T:
    """Do short work, such as a save, on a thread while the window keeps painting."""

    def guarded() -> T:
        with IMPORTING:
            return work()

    loop = QEventLoop()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(guarded)
        queued = Qt.ConnectionType.QueuedConnection
        future.add_done_callback(lambda _: QMetaObject.invokeMethod(loop, "quit", queued))
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        return future.result()
