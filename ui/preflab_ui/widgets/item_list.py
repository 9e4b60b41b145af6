"""The sidebar list of a study's data sets, designs or runs, with rename and delete."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QModelIndex, QPoint, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem, QMenu

from preflab_ui.deleting import delete_items
from preflab_ui.session import Session
from preflab_ui.widgets.basics import tip
from preflab_ui.widgets.editing import action, after_editor_closes, finish_editing
from preflab_ui.widgets.overrides import called_by_qt

_ID = Qt.ItemDataRole.UserRole


def offer_on_right_click(view: QAbstractItemView, is_item: Callable[[QModelIndex], bool]) -> None:
    """The view's commands act on the item under the pointer, and are not offered off an item."""

    def offer(place: QPoint) -> None:
        finish_editing()
        index = view.indexAt(place)
        if index.isValid() and is_item(index):
            if not view.selectionModel().isSelected(index):
                view.setCurrentIndex(index)
            menu = QMenu(view)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addActions(view.actions())
            menu.popup(view.viewport().mapToGlobal(place))

    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    view.customContextMenuRequested.connect(offer)


@called_by_qt
class ItemList(QListWidget):
    chosen = Signal()

    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "items")
        self.setAccessibleName(name)
        self.setIconSize(QSize(16, 16))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        offer_on_right_click(self, lambda _index: True)
        self.currentRowChanged.connect(lambda _row: self.chosen.emit())
        self.itemChanged.connect(
            lambda entry: after_editor_closes(partial(self._rename, entry.data(_ID), entry.text()))
        )
        for command in (
            action(self, "Rename", lambda: self.edit(self.currentIndex()), "F2"),
            action(self, "Delete", self._delete, QKeySequence.StandardKey.Delete),
        ):
            command.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    @property
    def current_id(self) -> str:
        return str(self.currentItem().data(_ID)) if self.currentRow() >= 0 else ""

    def show_items(self, items: Sequence[tuple[str, str, QIcon]]) -> None:
        """Each is an id, a name and an icon. The current one stays, or else the last is."""
        ids, current = [item[0] for item in items], self.current_id
        with QSignalBlocker(self):
            # The entries stay while their items do, and so does an editor that is open on one.
            for index in reversed(range(self.count())):
                if self.item(index).data(_ID) not in ids:
                    self.takeItem(index)
            for index, (item_id, name, icon) in enumerate(items):
                if index == self.count() or self.item(index).data(_ID) != item_id:
                    entry = QListWidgetItem()
                    entry.setData(_ID, item_id)
                    entry.setFlags(entry.flags() | Qt.ItemFlag.ItemIsEditable)
                    self.insertItem(index, entry)
                if item_id != current or self.state() != QListWidget.State.EditingState:
                    entry = self.item(index)
                    entry.setText(name)
                    entry.setIcon(icon)
                    entry.setToolTip(tip(name))
            while self.count() > len(ids):
                self.takeItem(len(ids))
            self.setCurrentRow(ids.index(current) if current in ids else len(ids) - 1)

    def select(self, item_id: str) -> None:
        for index in range(self.count()):
            if self.item(index).data(_ID) == item_id:
                self.setCurrentRow(index)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        finish_editing()
        super().mousePressEvent(event)

    def _rename(self, item_id: str, typed: str) -> None:
        study, name = self._session.study, typed.strip()
        if (item := study.items.get(item_id)) and name and name != item.name:
            self._session.edit(f"Rename {item.name}", study.put(item.replace(name=name)))
        else:
            self._session.changed.emit()  # which shows its name again

    def _delete(self) -> None:
        if self.current_id in self._session.study.items:
            delete_items(self._session, self, [self.current_id])
