"""Cells of a tree that grow to hold all their text."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeView

from preflab_ui.widgets.overrides import called_by_qt

_PADDING = 12  # that the style sheet takes from a cell's width


@called_by_qt
class WrappedCells(QStyledItemDelegate):
    """A tree asks for a row's height without saying how wide its cells are."""

    def __init__(self, tree: QTreeView) -> None:
        super().__init__(tree)
        self._header = tree.header()
        tree.setWordWrap(True)
        self._header.sectionResized.connect(tree.scheduleDelayedItemsLayout)

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        own = QStyleOptionViewItem(option)
        own.rect.setSize(QSize(self._header.sectionSize(index.column()) - _PADDING, 1))
        return super().sizeHint(own, index)
