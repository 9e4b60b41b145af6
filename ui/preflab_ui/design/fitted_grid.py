"""A grid whose columns give way, so that the last ones stay in view."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from preflab_ui.widgets.grid import Grid
from preflab_ui.widgets.overrides import called_by_qt

_NARROWEST = 64  # past this it scrolls instead
_PADDING = 18  # around a heading, as in the style sheet
_MOST_LINES = 5


@called_by_qt
class FittedGrid(Grid):
    wanted: tuple[int, ...] = ()  # each column's width, given room
    firm: Mapping[int, int] = {}  # the columns that keep theirs, and the least that it is

    def fit_columns(self, least: int = 60, most: int = 240) -> None:
        super().fit_columns(least, most)
        columns = range(self.source.columns)
        self.wanted = tuple(max(self.columnWidth(n), self.firm.get(n, 0)) for n in columns)
        self.squeeze()

    def squeeze(self) -> None:
        """The widest give way first, but no further than their heading's longest word."""
        measure = self.fontMetrics().horizontalAdvance
        words = {
            column: max(map(measure, heading.split()), default=0) + _PADDING
            for column, heading in enumerate(self.source.headings)
        }

        def widths(cap: int) -> list[int]:
            return [
                wanted if n in self.firm else min(wanted, max(cap, words.get(n, 0)))
                for n, wanted in enumerate(self.wanted)
            ]

        caps = range(max(self.wanted, default=0), _NARROWEST, -1)
        fitted = widths(
            next((c for c in caps if sum(widths(c)) <= self.viewport().width()), _NARROWEST)
        )
        for column, width in enumerate(fitted):
            self.setColumnWidth(column, width)
        self._wrap_headings(fitted)

    def _wrap_headings(self, widths: Sequence[int]) -> None:
        """One that is too long even so shows its beginning, and the rest in its tooltip."""
        metrics, header, wrap = (
            self.fontMetrics(),
            self.horizontalHeader(),
            Qt.TextFlag.TextWordWrap,
        )
        heights = (
            metrics.boundingRect(0, 0, width - _PADDING, 0, wrap, text).height()
            for text, width in zip(self.source.headings, widths, strict=False)
            if width > 0
        )
        needed, most = max([metrics.height(), *heights]), _MOST_LINES * metrics.lineSpacing()
        side = Qt.AlignmentFlag.AlignTop if needed > most else Qt.AlignmentFlag.AlignVCenter
        align = Qt.AlignmentFlag.AlignLeft | side
        header.setDefaultAlignment(Qt.AlignmentFlag(align.value | wrap.value))
        header.setTextElideMode(Qt.TextElideMode.ElideNone)
        header.setFixedHeight(min(needed, most) + 12)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.squeeze()
