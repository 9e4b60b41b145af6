"""A grid whose columns give way, and wrap, so that the last ones stay in view."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from preflab_ui.widgets.fitting import give_way, longest_word, wrapped_height
from preflab_ui.widgets.grid import BESIDE_ARROW, Cell, Grid
from preflab_ui.widgets.overrides import called_by_qt

_NARROWEST = 64  # past this it scrolls instead
_PADDING = 18  # around a heading, as in the style sheet
_MOST_LINES = 5
_EASY_LINES = 3  # of a heading, before the cells under it wrap too
_MEASURED_ROWS = 120  # in a longer grid every row is as tall as the tallest of these


@called_by_qt
class FittedGrid(Grid):
    wanted: tuple[int, ...] = ()  # each column's width, given room
    firm: Mapping[int, int] = {}  # the columns that keep theirs, and the least that it is

    def __init__(self, name: str, cell: Callable[[int, int], Cell], *, arrows: bool = True) -> None:
        super().__init__(name, cell, arrows=arrows)
        self.setWordWrap(True)
        self._line = self.verticalHeader().defaultSectionSize()
        self._texts: list[list[str]] = []  # by column
        self._margins: list[int] = []
        self._easy: list[int] = []  # widths at which only the headings wrap
        self._least: list[int] = []  # and at which words are still whole

    def fit_columns(self, least: int = 60, most: int = 240) -> None:
        super().fit_columns(least, most)
        source, metrics = self.source, self.fontMetrics()
        columns, rows = range(source.columns), range(min(source.rows, _MEASURED_ROWS))
        self.wanted = tuple(max(self.columnWidth(n), self.firm.get(n, 0)) for n in columns)
        self._texts, self._margins, self._easy, self._least = [], [], [], []
        for column, heading in enumerate(source.headings):
            cells = [source.cell(row, column) for row in rows]
            texts = [cell.text for cell in cells]
            has_arrows = self._arrows and any(cell.options for cell in cells)
            margin = BESIDE_ARROW + 2 if has_arrows else _PADDING - 2
            words = max(
                longest_word(metrics, [heading]) + _PADDING,
                longest_word(metrics, texts) + margin + 2,
                self.wanted[column] if column in self.firm else _NARROWEST,
            )
            whole = max(map(metrics.horizontalAdvance, set(texts)), default=0) + margin + 2
            self._texts.append(texts)
            self._margins.append(margin)
            self._least.append(min(words, self.wanted[column]))
            easy = max(words, whole, metrics.horizontalAdvance(heading) // _EASY_LINES + _PADDING)
            self._easy.append(min(easy, self.wanted[column]))
        self.squeeze()

    def squeeze(self) -> None:
        """Headings wrap first, and then cells."""
        room = self.viewport().width()
        fitted = give_way(give_way(self.wanted, self._easy, room), self._least, room)
        for column, width in enumerate(fitted):
            self.setColumnWidth(column, width)
        self._wrap_headings(fitted)
        self._wrap_rows(fitted)

    def _wrap_rows(self, widths: Sequence[int]) -> None:
        metrics, heights = self.fontMetrics(), [self._line] * _MEASURED_ROWS
        for texts, width, margin in zip(self._texts, widths, self._margins, strict=True):
            if width > 0:
                needs = {t: wrapped_height(metrics, t, width - margin) + 8 for t in set(texts)}
                for row, text in enumerate(texts):
                    heights[row] = max(heights[row], needs[text])
        if self.source.rows > _MEASURED_ROWS:
            self.verticalHeader().setDefaultSectionSize(max(heights))
        else:
            for row in range(self.source.rows):
                self.setRowHeight(row, heights[row])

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
