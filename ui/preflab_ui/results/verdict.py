"""The verdict above every tab: its gist and conclusion, which open on the warnings and notes."""

import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy

from preflab import catalog
from preflab.core.problem import Note, by_mouse, counted
from preflab.core.result import Result
from preflab_ui import theme
from preflab_ui.widgets.basics import (
    ElidedLabel,
    Icon,
    button,
    clear,
    frame,
    label,
    row,
    scrolling,
    set_role,
    stack,
)
from preflab_ui.widgets.overrides import called_by_qt

_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z'])")
_LINE_HEIGHT = 34
_MARGINS = (40, 0, 12, 10)  # of the details
_MOST_OF_WINDOW = 0.33  # longer details scroll


def gist(result: Result) -> tuple[str, str]:
    """What is wrong and what was concluded, with the reason for the heading first.

    Of several faults, the first sentence of each.
    """
    faults = [by_mouse(note.text) for note in result.notes if note.level == "warning"]
    if len(faults) > 1:
        faults = [_SENTENCE_END.split(text)[0].removesuffix(".") for text in faults]
    wrong, concluded = "  ·  ".join(faults), result.verdict.text
    if wrong in concluded:
        return concluded, ""
    return (concluded, wrong) if result.verdict.level == "unsound" else (wrong, concluded)


def _tally(notes: Sequence[Note]) -> str:
    warnings = sum(note.level == "warning" for note in notes)
    kinds = ((warnings, "warning"), (len(notes) - warnings, "note"))
    return ", ".join(counted(count, kind) for count, kind in kinds if count) or "Details"


def _note_line(note: Note) -> QHBoxLayout:
    icon = Icon("caution", "caution", 16) if note.level == "warning" else Icon("info", size=16)
    text = label(by_mouse(note.text), wrap=True, select=True)
    return row(stack(icon, None, margins=(0, 1, 0, 0)), text, grow=text)


@called_by_qt
class VerdictStrip(QFrame):
    analysis_wanted = Signal(str)  # by key
    refit_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._icon, self.heading = Icon("info", size=18), label("", "strong")
        self.gist, self.sequel = ElidedLabel(lines=2), ElidedLabel(lines=2)
        self._refit = button("Run again", self.refit_wanted.emit, "link", "run")
        self.opener = button("", self._toggle, "link", name="Open or close the verdict")
        self.opener.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # the arrow comes last
        words = stack(None, self.gist, self.sequel, None, gap=3, margins=(0, 6, 0, 6))
        lead = frame(row(self._icon, self.heading, gap=10))
        lead.setMinimumHeight(_LINE_HEIGHT)
        parts = (lead, words, self._refit, self.opener)
        self._line = frame(row(*parts, gap=10, margins=(12, 0, 6, 0), grow=words))
        self._line.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._line.setCursor(Qt.CursorShape.PointingHandCursor)
        self._body = stack(gap=6, margins=_MARGINS)
        self.details = scrolling(frame(self._body))
        self.setLayout(stack(self._line, self.details, gap=0))
        self._is_open = False
        self.details.hide()

    def show_result(self, result: Result, *, stale: bool = False) -> None:
        self._result, level = result, result.verdict.level
        if self.property("role") != level:
            set_role(self, level)
        self._icon.show_icon(level, level)
        self.heading.setText(result.verdict.heading)
        self.setAccessibleName(result.verdict.heading)
        self.setAccessibleDescription(" ".join(gist(result)).strip())
        self.opener.setText(f"{_tally(result.notes)} ")
        self._refit.setVisible(stale)
        self._show_details()

    def _toggle(self) -> None:
        self._is_open = not self._is_open
        self._show_details()

    def _show_details(self) -> None:
        result = self._result
        first, second = ("", "") if self._is_open else gist(result)
        self.gist.setText(first)
        self.sequel.setText(second)
        self.sequel.setVisible(bool(second))
        self.opener.setIcon(theme.icon("up" if self._is_open else "down", "link"))
        clear(self._body)
        self.details.hide()
        if not self._is_open:
            return
        lines = stack(label(result.verdict.text, wrap=True, select=True), gap=6)
        for note in sorted(result.notes, key=lambda note: note.level != "warning"):
            lines.addLayout(_note_line(note))
        for key in result.follow_up:
            wanted = partial(self.analysis_wanted.emit, key)
            lines.addLayout(row(button(f"Open {catalog.entry(key).name}", wanted, "link"), None))
        self._text = frame(lines)
        self._body.addWidget(self._text)
        self._fit_details()
        self.details.show()

    def _fit_details(self) -> None:
        left, top, right, bottom = _MARGINS
        self._text.ensurePolished()
        needed = self._text.heightForWidth(self.width() - left - right) + top + bottom
        self.details.setFixedHeight(min(needed, round(_MOST_OF_WINDOW * self.window().height())))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if not self.details.isHidden():
            self._fit_details()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        on_line = self._line.geometry().contains(event.position().toPoint())
        if on_line and event.button() == Qt.MouseButton.LeftButton:
            self.opener.click()
