"""The list of columns, and the boxes into which they are dragged to take a role."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QItemSelectionModel, QMimeData, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from preflab.core.dataset import Column, Dataset
from preflab.core.spec import Role
from preflab_ui import theme
from preflab_ui.widgets.basics import tip
from preflab_ui.widgets.column_icons import column_icon
from preflab_ui.widgets.column_labels import CaptionDelegate, caption, describe
from preflab_ui.widgets.overrides import called_by_qt

_MIME = "application/x-preflab-columns"
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def refusal(role: Role, column: Column) -> str:
    """Why the column cannot take the role. Stray cells are for the checks, which name the rows."""
    if role.accepts == "any":
        return ""
    numbers, stray = column.as_floats()
    if role.accepts == "binary":
        stray = stray | (numbers > 1) | (numbers < 0) | ((numbers > 0) & (numbers < 1))
    if stray.sum() <= 0.1 * (~column.missing).sum():
        return ""
    wanted = "numbers" if role.accepts == "numeric" else "1 and 0, or yes and no"
    return (
        f"This role needs {wanted}, but '{column.name}' holds '{column.text(int(stray.argmax()))}'."
    )


@called_by_qt
class _Columns(QListWidget):
    dropped = Signal(object)  # column names

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QListWidget.DragDropMode.DragDrop)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setDropIndicatorShown(False)
        self.setUniformItemSizes(True)
        self.setItemDelegate(CaptionDelegate(self))
        self.setIconSize(QSize(16, 16))
        self.setGridSize(QSize(1, max(self.fontMetrics().height(), 16) + 8))

    def show_columns(self, names: Sequence[str], data: Dataset | None) -> None:
        self.clear()
        columns = {column.name: column for column in data.columns} if data else {}
        for name in names:
            item = QListWidgetItem(name, self)
            if name not in columns:
                item.setIcon(theme.icon("caution", "unsound"))
                item.setToolTip(tip("The data have no such column."))
            else:
                item.setIcon(column_icon(columns[name]))
                describe(item, columns[name])

    def selected(self) -> list[str]:
        items = (self.item(index) for index in range(self.count()))
        return [item.text() for item in items if item.isSelected() and not item.isHidden()]

    def mimeData(self, items: Sequence[QListWidgetItem]) -> QMimeData:
        content = QMimeData()
        content.setData(_MIME, "\0".join(item.text() for item in items).encode())
        return content

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(_MIME) and event.source() is not self)

    def dropEvent(self, event: QDropEvent) -> None:
        # As a copy, since Qt would otherwise remove the rows behind the form's back.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.dropped.emit(bytes(event.mimeData().data(_MIME).data()).decode().split("\0"))


@called_by_qt
class ColumnList(_Columns):
    role_wanted = Signal()  # Enter or a double click: the user wants to pick a role from a menu

    def __init__(self) -> None:
        super().__init__("Columns")
        self.itemDoubleClicked.connect(self.role_wanted)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self.role_wanted)

    def filter(self, query: str) -> None:
        for index in range(self.count()):
            self.setRowHidden(index, query.casefold() not in caption(self.item(index)).casefold())

    def enter_from_search(self) -> None:
        """To the first match, and on to its roles if it is the only one."""
        if matches := [index for index in range(self.count()) if not self.isRowHidden(index)]:
            self.setCurrentRow(matches[0], QItemSelectionModel.SelectionFlag.ClearAndSelect)
            self.setFocus()
            if len(matches) == 1:
                self.role_wanted.emit()

    def dim(self, roles: Mapping[str, str]) -> None:
        """Fade the columns that already have a role."""
        for index in range(self.count()):
            item = self.item(index)
            faded = theme.colour("faint") if item.text() in roles else None
            item.setData(Qt.ItemDataRole.ForegroundRole, faded)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER and self.selected():
            self.role_wanted.emit()
        elif event.key() in _ENTER:
            self.enter_from_search()
        else:
            super().keyPressEvent(event)


@called_by_qt
class RoleBox(_Columns):
    removed = Signal(object)  # column names

    def __init__(self, role: Role, many: bool) -> None:
        super().__init__(role.label)
        self.role, self.many = role, many
        self.setToolTip(tip(role.help))
        self.itemDoubleClicked.connect(lambda item: self.removed.emit([item.text()]))
        if not many:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_columns(self, names: Sequence[str], data: Dataset | None) -> None:
        super().show_columns(names, data)
        rows = min(max(len(names), 2), 12) if self.many else 1
        self.setFixedHeight(rows * self.gridSize().height() + 8)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self.count():
            self.removed.emit(self.selected() or [self.item(max(self.currentRow(), 0)).text()])
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        area = self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            if self.role.accepts != "any":
                corner = QRect(area.right() - 20, area.bottom() - 19, 16, 16)
                theme.paint_icon(painter, corner, self.role.accepts, "edge")
            if not self.count():
                painter.setPen(theme.colour("faint"))
                text = "Drop a column here" if self.role.required else "Optional"
                text = "Drop columns here" if self.many else text
                painter.drawText(area.adjusted(6, 4, 0, 0), text)
