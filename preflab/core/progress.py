"""How long work reports its progress and learns that it should stop."""

from collections.abc import Callable
from dataclasses import dataclass, replace


class Cancelled(Exception):
    """The user cancelled the work."""


@dataclass(frozen=True)
class Progress:
    """The default reports to nobody and is never cancelled."""

    listener: Callable[[float, str, object], None] = lambda _fraction, _text, _partial: None
    stop_requested: Callable[[], bool] = lambda: False
    start: float = 0.0
    width: float = 1.0
    text: str = ""

    def update(self, fraction: float, text: str = "", partial: object = None) -> None:
        """Report, and raise Cancelled if asked to stop. Call it at least every 0.1 s or so."""
        self.report(fraction, text, partial)
        self.check()

    def check(self) -> None:
        if self.stop_requested():
            raise Cancelled

    def report(self, fraction: float, text: str = "", partial: object = None) -> None:
        """Report only: for a search that polls `stop_requested` and keeps its best so far."""
        self.listener(self.start + self.width * min(fraction, 1.0), text or self.text, partial)

    def part(self, start: float, end: float, text: str = "") -> "Progress":
        """The progress of one stage, which runs from `start` to `end` of this one."""
        return replace(
            self,
            start=self.start + self.width * start,
            width=self.width * (end - start),
            text=text or self.text,
        )


SILENT = Progress()
