"""A view of a data set that stays quick at a million rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtWidgets import QHeaderView, QTableView

from preflab.core.dataset import Dataset
from preflab_ui import theme
from preflab_ui.widgets.basics import tip
from preflab_ui.widgets.column_icons import KIND_LABELS, column_icon

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_NO_PARENT = QModelIndex()


class DataModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.dataset = Dataset(columns=(), rows=np.zeros(0, dtype=int))
        self.marked = np.zeros(0, dtype=bool)
        self._icons: dict[int, Any] = {}

    def show_data(self, data: Dataset) -> None:
        self.beginResetModel()
        self.dataset, self.marked, self._icons = data, np.zeros(data.size, dtype=bool), {}
        self.endResetModel()

    def rowCount(self, _parent: Index = _NO_PARENT) -> int:
        return self.dataset.size

    def columnCount(self, _parent: Index = _NO_PARENT) -> int:
        return len(self.dataset.columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self.dataset.columns[index.column()].text(index.row())
        if role == _Role.TextAlignmentRole and self.dataset.columns[index.column()].texts is None:
            return _RIGHT
        if role == _Role.BackgroundRole and self.marked[index.row()]:
            return theme.colour("caution_tint")
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(self.dataset.rows[section]) if role == _Role.DisplayRole else None
        column = self.dataset.columns[section]
        if role == _Role.DecorationRole:
            if section not in self._icons:
                self._icons[section] = column_icon(column)
            return self._icons[section]
        if role == _Role.ToolTipRole:
            return tip(f"{column.title}\n{KIND_LABELS[column.kind]}")
        return column.name if role == _Role.DisplayRole else None


class DataTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.source = DataModel()
        self.setModel(self.source)
        self.setAccessibleName("Data")
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.verticalHeader().setDefaultAlignment(_RIGHT)
        # With the table's own selection, headers test every row to see if a column is selected.
        self._header_selection = QItemSelectionModel(self.source)
        self.horizontalHeader().setSelectionModel(self._header_selection)
        self.verticalHeader().setSelectionModel(self._header_selection)

    def show_data(self, data: Dataset) -> None:
        same_columns = data.names == self.source.dataset.names
        self.source.show_data(data)
        if not same_columns:
            measure = self.fontMetrics().horizontalAdvance
            for index, column in enumerate(data.columns[:200]):
                widest = max(
                    (measure(column.text(r)) for r in range(min(data.size, 20))), default=0
                )
                self.setColumnWidth(index, min(260, max(measure(column.name) + 46, widest + 24)))

    def mark_rows(self, numbers: Sequence[int]) -> None:
        self.source.marked = np.isin(self.source.dataset.rows, numbers)
        first = self.source.index(int(self.source.marked.argmax()), 0)
        self.scrollTo(first, QTableView.ScrollHint.PositionAtCenter)
        self.viewport().update()
