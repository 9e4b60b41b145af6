"""A table as a journal prints it: three rules, spanning headings and aligned decimals."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QMimeData,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QHeaderView, QScrollBar, QSizePolicy, QTableView

from preflab.core.table import Field, Table
from preflab.export.clipboard import table_html, table_tabbed
from preflab_ui import theme
from preflab_ui.widgets.basics import tip
from preflab_ui.widgets.fitting import broken, give_way, longest_word, wrapped_height
from preflab_ui.widgets.numbers import decimal_mark
from preflab_ui.widgets.overrides import called_by_qt

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_NO_PARENT = QModelIndex()
_PAD = 8
_AROUND = 2 * _PAD + 6  # what a column needs besides its text
_WIDEST = 340
_EASY = 200  # text is wrapped no tighter in a table that must scroll in any case
_BAR = 12
_MOST_LINES = 6  # of a heading
_SHORT = 8  # rows; under more, a scroll bar may be out of sight
_MOST_ROWS = 60  # a longer table scrolls by itself
_MEASURED_ROWS = 200


def _side(field: Field) -> Qt.AlignmentFlag:
    return Qt.AlignmentFlag.AlignLeft if field.style == "text" else Qt.AlignmentFlag.AlignRight


def _bold(font: QFont) -> QFont:
    bold = QFont(font)
    bold.setWeight(QFont.Weight.DemiBold)
    return bold


@called_by_qt
class _Model(QAbstractTableModel):
    def __init__(self, table: Table, font: QFont) -> None:
        super().__init__()
        self.table, self.fields, self._bold = table, table.shown, _bold(font)
        rows = range(min(table.size, _MEASURED_ROWS))
        self._decimals = [
            max((len(field.text(row).partition(".")[2]) for row in rows), default=0)
            for field in self.fields
        ]

    def rowCount(self, _parent: Index = _NO_PARENT) -> int:
        return self.table.size

    def columnCount(self, _parent: Index = _NO_PARENT) -> int:
        return len(self.fields)

    def text(self, row: int, column: int) -> str:
        text = self.fields[column].text(row)
        if self.fields[column].style == "number" and "." in text:
            # Figure spaces are as wide as digits, so the decimal points line up.
            text += "\u2007" * (self._decimals[column] - len(text.partition(".")[2]))
        return text

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        field, row = self.fields[index.column()], index.row()
        if role == _Role.DisplayRole:
            return self.text(row, index.column())
        if role == _Role.TextAlignmentRole:
            return _side(field) | Qt.AlignmentFlag.AlignVCenter
        if role == _Role.FontRole and row in field.bold:
            return self._bold
        if role == _Role.BackgroundRole and row == self.table.current:
            return theme.colour("tint")
        if role == _Role.ForegroundRole and index.column() == 0 and row in self.table.links:
            return theme.colour("link")
        if role == _Role.ToolTipRole and (value := field.cell(row)) is not None:
            return tip(
                "Click to open" if row in self.table.links and not index.column() else str(value)
            )
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return f"{self.fields[section].span} {self.fields[section].title}".strip()
        return None


@called_by_qt
class _Header(QHeaderView):
    def __init__(self, table: Table, line: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._table, self._line = table, line
        self._top, self._upper, self._lower = 0, 0, line  # a gap, the spans and the titles
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def fit(self, top: int) -> None:
        """Be as tall as the headings are at the columns' present widths, under a gap."""
        step = QFontMetrics(_bold(self.font())).lineSpacing()

        def height(title: str, first: int, last: int) -> int:
            return self._line + step * (len(self.lines_of(title, first, last)) - 1)

        titles = (height(field.title, n, n) for n, field in enumerate(self._table.shown))
        self._top, self._lower = top, max(titles, default=self._line)
        self._upper = max((height(*span) for span in self._table.spans()), default=0)

    def lines_of(self, title: str, first: int, last: int) -> list[str]:
        """A heading as it is drawn over those columns."""
        room = self._area(first, last, 0, 0).width()
        return broken(QFontMetrics(_bold(self.font())), title, room, _MOST_LINES)

    def sizeHint(self) -> QSize:
        return QSize(self.length(), self._top + self._upper + self._lower + 4)

    def _area(self, first: int, last: int, top: int, height: int) -> QRect:
        left = self.sectionViewportPosition(first)
        right = self.sectionViewportPosition(last) + self.sectionSize(last)
        return QRect(left + _PAD, top, right - left - 2 * _PAD, height)

    def paintEvent(self, _event: QPaintEvent) -> None:
        whole = self.viewport().rect()
        foot = Qt.AlignmentFlag.AlignBottom
        with QPainter(self.viewport()) as painter:
            painter.fillRect(whole, theme.colour("surface"))
            painter.setFont(_bold(self.font()))
            painter.setPen(theme.colour("text"))
            for column, field in enumerate(self._table.shown):
                area = self._area(column, column, whole.bottom() - self._lower, self._lower - 5)
                lines = self.lines_of(field.title, column, column)
                painter.drawText(area, _side(field) | foot, "\n".join(lines))
            for title, first, last in self._table.spans():
                area = self._area(first, last, self._top + 2, self._upper - 5)
                lines = self.lines_of(title, first, last)
                painter.drawText(area, Qt.AlignmentFlag.AlignHCenter | foot, "\n".join(lines))
                rule = QRect(area.left(), area.bottom() + 5, area.width(), 1)
                painter.fillRect(rule, theme.colour("edge"))
            painter.fillRect(0, self._top, whole.width(), 1, theme.colour("text"))
            painter.fillRect(0, whole.bottom(), whole.width(), 1, theme.colour("muted"))


@called_by_qt
class TableView(QTableView):
    followed = Signal(object)  # a row's changes to the View

    def __init__(self, table: Table, most_rows: int = _MOST_ROWS) -> None:
        """A longer table scrolls under its headings."""
        super().__init__()
        self.table = table
        font = self.font()
        font.setFeature(QFont.Tag("tnum"), 1)
        self.setFont(font)
        self._source = _Model(table, font)
        line = self.fontMetrics().height() + 10
        self._header = _Header(table, line)
        self.setHorizontalHeader(self._header)
        self.setModel(self._source)
        self.setAccessibleName(table.title)
        self.setStyleSheet(f"QTableView::item {{ padding: 0 {_PAD - 3}px; }}")
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(line)
        self.setShowGrid(False)
        self._wraps = table.size <= _MEASURED_ROWS
        self.setWordWrap(self._wraps)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._scrolls = table.size > most_rows
        self._body = line * min(most_rows, 14)  # of one that scrolls
        if not self._scrolls:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.upper_bar = self._second_bar()
        self._measure()
        self._fitted: tuple[Sequence[int], bool] = ((), False)
        self.setMaximumWidth(sum(self._wanted) + _BAR * self._scrolls)
        self._fit(self.maximumWidth())
        if table.links:
            self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
            self.clicked.connect(self._follow)
            self.activated.connect(self._follow)

    def _second_bar(self) -> QScrollBar:
        """Above the headings, for a long table that is too wide even when it is wrapped."""
        own, bar = self.horizontalScrollBar(), QScrollBar(Qt.Orientation.Horizontal, self)
        bar.setAccessibleName("Scroll the columns")
        own.rangeChanged.connect(bar.setRange)
        own.valueChanged.connect(bar.setValue)
        bar.valueChanged.connect(own.setValue)
        return bar

    def _metrics(self, field: Field) -> QFontMetrics:
        return QFontMetrics(_bold(self.font())) if field.bold else self.fontMetrics()

    def _measure(self) -> None:
        bold, fields = QFontMetrics(_bold(self.font())), self.table.shown
        rows = range(min(self.table.size, _MEASURED_ROWS))
        self._texts = [[self._source.text(row, c) for row in rows] for c in range(len(fields))]
        self._cells = [
            max([24, *map(self._metrics(field).horizontalAdvance, set(texts))])
            for field, texts in zip(fields, self._texts, strict=True)
        ]
        self._wanted = self._under_spans(
            [
                max(bold.horizontalAdvance(f.title), w)
                for f, w in zip(fields, self._cells, strict=True)
            ],
            [bold.horizontalAdvance(title) for title, _, _ in self.table.spans()],
        )

    @cached_property
    def _least(self) -> list[int]:
        """Words and numbers stay whole."""
        bold, widths = QFontMetrics(_bold(self.font())), []
        for field, texts, cells in zip(self.table.shown, self._texts, self._cells, strict=True):
            wraps = self._wraps and field.style == "text"
            own = longest_word(self._metrics(field), texts) if wraps else cells
            widths.append(max(own, longest_word(bold, [field.title]), 24))
        spans = [longest_word(bold, [title]) for title, _, _ in self.table.spans()]
        return self._under_spans(widths, spans)

    def _under_spans(self, texts: Sequence[int], spans: Sequence[int]) -> list[int]:
        """The widths of columns with texts so wide, under spanning headings so wide."""
        widths = [min(width, _WIDEST) + _AROUND for width in texts]
        for span, (_, first, last) in zip(spans, self.table.spans(), strict=True):
            lack = span + _AROUND - sum(widths[first : last + 1])
            for column in range(first, last + 1):
                widths[column] += max(0, -(-lack // (last - first + 1)))
        return widths

    def _fit(self, width: int) -> None:
        """Wrap the text and the headings as far as it takes for every column to be in view."""
        room, widths = width - _BAR * self._scrolls, self._wanted
        if sum(widths) > room:
            widths = give_way(widths, self._least, room)
        if too_wide := sum(widths) > room:
            widths = give_way(self._wanted, [max(least, _EASY) for least in self._least], room)
        self.upper_bar.setGeometry(0, 0, room, _BAR)
        self.upper_bar.setPageStep(room)
        if (widths, too_wide) == self._fitted:
            return
        self._fitted = widths, too_wide
        for column, own in enumerate(widths):
            self.setColumnWidth(column, own)
        if self._wraps:
            self._wrap_rows(widths)
        second_bar = too_wide and self.table.size > _SHORT
        self.upper_bar.setVisible(second_bar)
        self._header.fit(_BAR * second_bar)
        body = self._body if self._scrolls else self.verticalHeader().length()
        self.setFixedHeight(self._header.sizeHint().height() + body + 2 + _BAR * too_wide)
        self.updateGeometries()

    def _wrap_rows(self, widths: Sequence[int]) -> None:
        heights = [self.verticalHeader().defaultSectionSize()] * self.table.size
        for column, field in enumerate(self.table.shown):
            metrics, room = self._metrics(field), widths[column] - 2 * _PAD - 1
            if self._cells[column] > room:
                texts = self._texts[column]
                needs = {text: wrapped_height(metrics, text, room) + 10 for text in set(texts)}
                heights = [max(h, needs[text]) for h, text in zip(heights, texts, strict=True)]
        for row, height in enumerate(heights):
            self.setRowHeight(row, height)

    def _follow(self, index: QModelIndex) -> None:
        if index.row() in self.table.links:
            self.followed.emit(self.table.links[index.row()])

    def copy(self) -> None:
        """Copy the whole table, with its formatting for Word and Excel."""
        content = QMimeData()
        content.setHtml(table_html(self.table, decimal_mark()))
        content.setText(table_tabbed(self.table, decimal_mark()))
        QApplication.clipboard().setMimeData(content)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit(self.width())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        area = self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(0, area.bottom(), area.width(), 1, theme.colour("text"))
