"""The sidebar list of a study's data sets, designs or runs, with rename and delete."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu

from preflab_ui.session import Session
from preflab_ui.widgets.basics import tip

_ID = Qt.ItemDataRole.UserRole


class ItemList(QListWidget):
    chosen = Signal()

    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "items")
        self.setAccessibleName(name)
        self.setIconSize(QSize(16, 16))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._menu)
        self.currentRowChanged.connect(lambda _row: self.chosen.emit())
        self.itemChanged.connect(self._rename, Qt.ConnectionType.QueuedConnection)
        for text, keys, slot in (
            ("Rename", QKeySequence("F2"), lambda: self.edit(self.currentIndex())),
            ("Delete", QKeySequence(QKeySequence.StandardKey.Delete), self._delete),
        ):
            action = QAction(text, self)
            action.setShortcut(keys)
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            action.triggered.connect(slot)
            self.addAction(action)

    @property
    def current_id(self) -> str:
        return str(self.currentItem().data(_ID)) if self.currentRow() >= 0 else ""

    def show_items(self, items: Sequence[tuple[str, str, QIcon]]) -> None:
        """Each is an id, a name and an icon. The current one stays, or else the last is."""
        ids, current = [item[0] for item in items], self.current_id
        with QSignalBlocker(self):
            self.clear()
            for item_id, name, icon in items:
                entry = QListWidgetItem(icon, name, self)
                entry.setData(_ID, item_id)
                entry.setToolTip(tip(name))
                entry.setFlags(entry.flags() | Qt.ItemFlag.ItemIsEditable)
            self.setCurrentRow(ids.index(current) if current in ids else len(ids) - 1)

    def select(self, item_id: str) -> None:
        for index in range(self.count()):
            if self.item(index).data(_ID) == item_id:
                self.setCurrentRow(index)

    def _menu(self, place: QPoint) -> None:
        if self.currentRow() >= 0:
            menu = QMenu(self)
            menu.addActions(self.actions())
            menu.popup(self.mapToGlobal(place))

    def _rename(self) -> None:
        study = self._session.study
        item, name = study.items[self.current_id], self.currentItem().text().strip()
        if name and name != item.name:
            self._session.edit(f"Rename {item.name}", study.put(item.replace(name=name)))
        elif not name:
            self.currentItem().setText(item.name)

    def _delete(self) -> None:
        if item := self._session.study.items.get(self.current_id):
            self._session.edit(f"Delete {item.name}", self._session.study.remove(item.id))
