"""Making Tab follow the layout. Qt's own order is that in which the widgets were added."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget


def tab_in_reading_order(page: QWidget) -> None:
    stops = (w for w in _within(page) if w.focusPolicy() & Qt.FocusPolicy.TabFocus)
    for first, second in pairwise(stops):
        QWidget.setTabOrder(first, second)


def _within(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(part, QWidget):
        yield part
        yield from _within(part.widget() if isinstance(part, QScrollArea) else part.layout())
    elif part is not None and (owner := part.parentWidget()) is not None:
        # Not by itemAt: PySide keeps its items' wrappers after Qt deletes them, and later crashes.
        placed: dict[int, QWidget | QLayout] = {}
        for child in (*owner.children(), *part.children()):
            if isinstance(child, QWidget | QLayout):
                placed[part.indexOf(child)] = child
        for place in sorted(placed.keys() - {-1}):
            yield from _within(placed[place])


def focus_within(page: QWidget) -> None:
    """Where the keyboard last was on this page, or else on the first thing that takes it."""
    stops = (w for w in _within(page) if w.focusPolicy() & Qt.FocusPolicy.TabFocus)
    for widget in (page.focusWidget(), *(w for w in stops if not isinstance(w, QScrollArea))):
        if widget and widget.isVisible() and widget.isEnabled():
            widget.setFocus(Qt.FocusReason.TabFocusReason)
            return
