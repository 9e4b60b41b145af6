"""The tree of a study's runs, each under the data set or earlier run that it came from."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeySequence, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import (
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from preflab.study.run import Run
from preflab_ui import theme
from preflab_ui.deleting import delete_items
from preflab_ui.session import Session
from preflab_ui.widgets.basics import tip
from preflab_ui.widgets.editing import action, after_editor_closes, finish_editing
from preflab_ui.widgets.item_list import offer_on_right_click
from preflab_ui.widgets.overrides import called_by_qt

_ID = Qt.ItemDataRole.UserRole
_HEADING = QColor("#78828F")  # readable in either theme, as items outlive a change of theme
_PADDING = 14  # the style sheet's, which Qt leaves out when it measures wrapped text


@called_by_qt
class _WholeNames(QStyledItemDelegate):
    """Rows as tall as their wrapped names. By itself, a tree measures each as one line."""

    def __init__(self, tree: QTreeWidget) -> None:
        super().__init__(tree)
        self._tree = tree

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        room, above = self._tree.viewport().width() - _PADDING, index.parent()
        while above.isValid():
            room, above = room - self._tree.indentation(), above.parent()
        narrow = QStyleOptionViewItem(option)
        narrow.rect = QRect(0, 0, room, 1)
        return QSize(room, super().sizeHint(narrow, index).height())


@called_by_qt
class RunTree(QTreeWidget):
    chosen = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._entries: dict[str, QTreeWidgetItem] = {}
        self._shape: object = None
        self.setProperty("role", "items")
        self.setAccessibleName("Results")
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setIndentation(10)
        self.setWordWrap(True)
        self.setItemDelegate(_WholeNames(self))
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # for a word too long to wrap
        self.setIconSize(QSize(16, 16))
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        offer_on_right_click(self, lambda index: bool(index.data(_ID)))
        self.itemSelectionChanged.connect(self._take_selection)
        self.itemChanged.connect(
            lambda entry: after_editor_closes(
                partial(self._rename, entry.data(0, _ID), entry.text(0))
            )
        )
        self.itemDelegate().closeEditor.connect(lambda: after_editor_closes(self.refresh))
        self.add_action("Rename", self.start_renaming, "F2")
        self.add_action("Delete", self.delete, QKeySequence.StandardKey.Delete)

    def add_action(
        self, text: str, slot: Callable[[], object], keys: str | QKeySequence.StandardKey = ""
    ) -> None:
        action(self, text, slot, keys).setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    @property
    def runs(self) -> list[Run]:
        """The selected runs, oldest first."""
        selected = {entry.data(0, _ID) for entry in self.selectedItems()}
        return [run for run in self._session.study.all(Run) if run.id in selected]

    def _take_selection(self) -> None:
        self._session.prepare_reports(*self.runs)
        self.chosen.emit()

    def select(self, ids: Sequence[str]) -> None:
        with QSignalBlocker(self):
            self.setCurrentItem(self._entries[ids[-1]])
            for item_id, entry in self._entries.items():
                entry.setSelected(item_id in ids)
        self.viewport().update()
        self.chosen.emit()
        self._keep_in_sight()

    def _keep_in_sight(self) -> None:
        if (entry := self.currentItem()) is not None:
            self.scrollToItem(entry)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.doItemsLayout()
        self._keep_in_sight()

    def refresh(self) -> None:
        if self.state() == QTreeWidget.State.EditingState:
            return  # until the name that is being typed is finished
        study = self._session.study
        runs = study.all(Run)
        parents = {run.id: self._parent_of(run) for run in runs}
        with QSignalBlocker(self):
            if parents != self._shape:
                self._build(parents)
            for item_id, entry in self._entries.items():
                item = study.items.get(item_id)
                entry.setText(0, item.name if item else "Other results")
                entry.setToolTip(0, tip(entry.text(0)))
                if isinstance(item, Run):
                    stale = study.is_stale(item)
                    entry.setIcon(
                        0, theme.icon("stale", "caution") if stale else theme.icon("results")
                    )
                    lines = item.name, "Out of date" if stale else "", item.comment
                    entry.setToolTip(0, tip("\n".join(filter(None, lines))))
        self.viewport().update()

    def _parent_of(self, run: Run) -> str:
        study = self._session.study
        present = [source for source in run.sources.values() if source in study.items]
        return next(iter(sorted(present, key=lambda source: not study.get(source, Run))), "")

    def _build(self, parents: dict[str, str]) -> None:
        selected = [run.id for run in self.runs] or list(parents)[-1:]
        self.clear()
        self._shape, self._entries = parents, {}

        def entry_of(item_id: str) -> QTreeWidgetItem:
            if item_id not in self._entries:
                if item_id in parents:
                    entry = QTreeWidgetItem(entry_of(parents[item_id]))
                    entry.setFlags(entry.flags() | Qt.ItemFlag.ItemIsEditable)
                    entry.setData(0, _ID, item_id)
                else:
                    entry = QTreeWidgetItem(self)
                    entry.setFlags(Qt.ItemFlag.ItemIsEnabled)
                    entry.setIcon(0, theme.icon("data", "faint"))
                    entry.setForeground(0, _HEADING)
                self._entries[item_id] = entry
            return self._entries[item_id]

        for run_id in parents:
            entry_of(run_id)
        self.expandAll()
        if selected:
            self.setCurrentItem(self._entries[selected[-1]])
        for run_id in selected:
            self._entries[run_id].setSelected(True)
        self._keep_in_sight()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        finish_editing()
        super().mousePressEvent(event)

    def start_renaming(self) -> None:
        if runs := self.runs:
            self.editItem(self._entries[runs[-1].id])

    def _rename(self, run_id: str, typed: str) -> None:
        study, name = self._session.study, typed.strip()
        run = study.get(run_id, Run)
        if run and name and name != run.name:
            renamed = run.replace(name=study.unused_name(name))
            self._session.edit(f"Rename {run.name}", study.put(renamed))

    def delete(self) -> None:
        delete_items(self._session, self, [run.id for run in self.runs])
