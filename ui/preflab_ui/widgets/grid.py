"""A sheet of cells to type in or choose from, which shows whatever a function gives for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from preflab_ui import theme
from preflab_ui.widgets.basics import Choice, tip
from preflab_ui.widgets.fitting import broken
from preflab_ui.widgets.overrides import called_by_qt

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_ROLE = Qt.ItemDataRole
BESIDE_ARROW = 26  # the arrow of a cell with options, and the left margin
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


@dataclass(frozen=True)
class Cell:
    text: str = ""
    editable: bool = True
    options: Mapping[Any, str] = field(default_factory=dict)  # chosen from, instead of typed
    value: Any = None  # the option that is chosen
    hint: str = ""  # shown faintly while there is no text
    ink: str = "text"  # colours are named as in the theme
    ground: str = ""
    note: str = ""
    right: bool = False


@called_by_qt
class _Source(QAbstractTableModel):
    edited = Signal(int, int, object)

    def __init__(self, cell: Callable[[int, int], Cell]) -> None:
        super().__init__()
        self.cell, self.rows, self.columns = cell, 0, 0
        self.headings: Sequence[str] = ()
        self.sides: Sequence[str] = ()
        self.stale = True  # the function may be of no use until the next reshape

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.columns

    def at(self, index: Index) -> Cell:
        return (
            Cell() if self.stale or not index.isValid() else self.cell(index.row(), index.column())
        )

    def reshape(self, headings: Sequence[str], rows: int) -> None:
        """Without a reset, which would lose the user's place."""
        self.stale = True
        for name, wanted in (("Rows", rows), ("Columns", len(headings))):
            now = getattr(self, name.lower())
            if wanted != now:
                verb = "Insert" if wanted > now else "Remove"
                getattr(self, f"begin{verb}{name}")(_ROOT, min(now, wanted), max(now, wanted) - 1)
                setattr(self, name.lower(), wanted)
                getattr(self, f"end{verb}{name}")()
        self.headings, self.stale = headings, False
        self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(headings) - 1)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole
    ) -> Any:
        headings = self.headings if orientation == Qt.Orientation.Horizontal else self.sides
        if section >= len(headings):
            return None
        heading = headings[section]
        return {_ROLE.DisplayRole: heading, _ROLE.ToolTipRole: tip(heading)}.get(_ROLE(role))

    def flags(self, index: Index) -> Qt.ItemFlag:
        usual = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return usual | Qt.ItemFlag.ItemIsEditable if self.at(index).editable else usual

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        if role not in _SHOWN:
            return None
        return _SHOWN[role](self.at(index))

    def setData(self, index: Index, value: Any, role: int = _ROLE.EditRole) -> bool:
        cell = self.at(index)
        if value != (cell.value if cell.options else cell.text):
            self.edited.emit(index.row(), index.column(), value)
        return True


_SHOWN: dict[int, Callable[[Cell], Any]] = {
    _ROLE.DisplayRole: lambda cell: cell.text or cell.hint,
    _ROLE.EditRole: lambda cell: cell.text,
    _ROLE.ToolTipRole: lambda cell: tip(cell.note or cell.text * (len(cell.text) > 14)),
    _ROLE.ForegroundRole: lambda cell: theme.colour(cell.ink if cell.text else "faint"),
    _ROLE.BackgroundRole: lambda cell: theme.colour(cell.ground) if cell.ground else None,
    _ROLE.TextAlignmentRole: lambda cell: (
        Qt.AlignmentFlag.AlignVCenter
        | (Qt.AlignmentFlag.AlignRight if cell.right else Qt.AlignmentFlag.AlignLeft)
    ),
}


@called_by_qt
class _Delegate(QStyledItemDelegate):
    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self._grid = grid

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        cell = self._grid.source.at(index)
        if not cell.options:
            return super().createEditor(parent, option, index)
        box = Choice(self._grid.source.headings[index.column()], cell.options, cell.value)
        box.setParent(parent)
        box.activated.connect(lambda: self.commitData.emit(box))
        box.activated.connect(lambda: self.closeEditor.emit(box))
        return box

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        """Enter is the grid's to handle. Qt would queue a second commit, for a closed editor."""
        if isinstance(editor, QLineEdit) and isinstance(event, QKeyEvent) and event.key() in _ENTER:
            return False
        return super().eventFilter(editor, event)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if not isinstance(editor, QComboBox):
            super().setEditorData(editor, index)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QComboBox):
            model.setData(index, editor.currentData())
        else:
            super().setModelData(editor, model, index)

    def _has_arrow(self, index: Index) -> bool:
        return self._grid.opens_on_click(index) and bool(self._grid.source.at(index).options)

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if self._has_arrow(index):
            grid, metrics = self._grid, option.fontMetrics
            room = grid.columnWidth(index.column()) - BESIDE_ARROW
            most = grid.rowHeight(index.row()) // metrics.height()
            lines = broken(metrics, option.text, room, most, Qt.TextElideMode.ElideMiddle)
            option.text = "\u2028".join(lines)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if self._has_arrow(index):
            area = self._grid.visualRect(index)
            theme.paint_icon(
                painter, QRect(area.right() - 17, area.center().y() - 6, 13, 13), "down", "muted"
            )


@called_by_qt
class Grid(QTableView):
    """`arrows` marks every cell that has options; otherwise only the current one is."""

    cleared = Signal(object)  # the rows and columns of the cells in which Delete was pressed
    pasted = Signal(str)

    def __init__(self, name: str, cell: Callable[[int, int], Cell], *, arrows: bool = True) -> None:
        super().__init__()
        self.source, self._arrows = _Source(cell), arrows
        self.cell_edited = self.source.edited
        self._pressed_current = False
        self.setModel(self.source)
        self.setAccessibleName(name)
        self.setItemDelegate(_Delegate(self))
        self.setWordWrap(False)
        self.setStyleSheet("QTableView::item { padding: 0 4px; }")
        self.after_enter: Callable[[int, int], tuple[int, int]] = lambda r, c: (r + 1, c)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 14)
        self.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.pressed.connect(self._note_press)
        self.clicked.connect(self._open_options)
        self._last = (-1, -1)

    def show_cells(self, headings: Sequence[str], rows: int) -> None:
        self.source.reshape(headings, rows)
        self.viewport().update()

    def fit_columns(self, least: int = 60, most: int = 240) -> None:
        """To the headings and the first rows."""
        measure, source = self.fontMetrics().horizontalAdvance, self.source
        for column, heading in enumerate(source.headings):
            cells = [source.cell(row, column) for row in range(min(source.rows, 40))]
            widest = max(
                [
                    measure(heading),
                    *(
                        measure(c.text or c.hint) + 14 * bool(c.options and self._arrows)
                        for c in cells
                    ),
                ]
            )
            self.setColumnWidth(column, min(max(widest + 20, least), most))

    def go_to(self, row: int, column: int) -> None:
        self.setCurrentIndex(self.source.index(row, column))

    def opens_on_click(self, index: Index) -> bool:
        return self._arrows or index == self.currentIndex()

    def _note_press(self, index: QModelIndex) -> None:
        place = (index.row(), index.column())
        self._pressed_current, self._last = place == self._last, place

    def _open_options(self, index: QModelIndex) -> None:
        if self._arrows or self._pressed_current:
            self._open(index, only_options=True)

    def _open(self, index: QModelIndex, *, only_options: bool = False) -> None:
        cell = self.source.at(index)
        if cell.editable and (cell.options or not only_options):
            if self.indexWidget(index) is None:
                self.edit(index)
            if isinstance(box := self.indexWidget(index), QComboBox):
                box.showPopup()

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab moves from cell to cell, and leaves from the last row, so that it is no trap."""
        index = self.currentIndex()
        leaving = (
            index.row() == self.source.rows - 1 if forward else index.row() + index.column() < 1
        )
        self.setTabKeyNavigation(self._arrows and not leaving)
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        editing = self.state() == QTableView.State.EditingState
        if event.matches(QKeySequence.StandardKey.Paste):
            self.pasted.emit(QApplication.clipboard().text())
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and not editing:
            self.cleared.emit([(index.row(), index.column()) for index in self.selectedIndexes()])
        elif event.key() == Qt.Key.Key_Space and not editing:
            self._open(self.currentIndex())
        elif event.key() in _ENTER:
            row, column = self.after_enter(self.currentIndex().row(), self.currentIndex().column())
            self.go_to(min(row, self.source.rows - 1), column)
            if isinstance(editor := self.indexWidget(self.currentIndex()), QLineEdit):
                self.commitData(editor)  # there was no other cell to move to
                self.closeEditor(editor, QStyledItemDelegate.EndEditHint.NoHint)
                self.go_to(min(row, self.source.rows - 1), column)  # the entry may have added one
        else:
            super().keyPressEvent(event)
