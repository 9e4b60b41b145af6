"""Adding respondents' characteristics from another data set of the study."""

import numpy as np
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem, QWidget

from preflab.core.dataset import Dataset
from preflab.core.problem import counted
from preflab.data.column_names import find_named, squeezed
from preflab.study.items import DataItem
from preflab.surveys.joining.merge import MergePeople
from preflab.surveys.platform_columns import find_respondent
from preflab_ui.data.joining.editors import column_options
from preflab_ui.data.joining.guided import GuidedDialog, Unanswered
from preflab_ui.data.pickers import TickList
from preflab_ui.session import Session
from preflab_ui.widgets.basics import button, label

_SHOWN_PEOPLE, _SHOWN_COLUMNS = 50, 30


class MergeDialog(GuidedDialog):
    def __init__(self, parent: QWidget, session: Session, data_id: str) -> None:
        super().__init__("Add respondents' characteristics", "Add", parent, session, data_id)
        others = {item.id: item.name for item in session.study.all(DataItem) if item.id != data_id}
        self.source = self.choice("From the data set", others, next(reversed(others), None))
        self.key = self.column("Identifier here", find_respondent(self.data))
        self.source_key = self.choice("Identifier there", {})
        self.columns = TickList("Columns to add")
        self.columns.setMinimumHeight(300)
        self.form.addWidget(label("Columns to add", "strong"))
        self.form.addWidget(self.columns)
        self.table = QTableWidget()
        self.table.setAccessibleName("The first respondents")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.outcome.replaceWidget(self.view, self.table)
        self.view.hide()
        self.preview = self.table
        self._take_source()
        self.columns.changed.connect(self.refresh)

    def changed(self, editor: QWidget) -> None:
        if editor is self.source:
            self._take_source()
        elif editor is self.source_key:
            self._list_columns()
        self.refresh()

    def _take_source(self) -> None:
        if source_id := self.source.currentData():
            source = self.session.study.data(source_id)
            same = find_named(source.names, [squeezed(self.key.currentData())])
            self.source_key.offer(
                column_options(source.names, "Choose…"), same or find_respondent(source)
            )
            self._list_columns()

    def _list_columns(self) -> None:
        names = self.session.study.data(self.source.currentData()).names
        others = [name for name in names if name != self.source_key.currentData()]
        self.columns.offer(others, set(others))

    def step(self) -> MergePeople:
        if not self.source.currentData():
            raise Unanswered(
                "Import the file of characteristics first",
                "It needs a row for each respondent, with the same identifiers as here. Then come "
                "back to these data and add it.",
                button("Import data", self._import, "link"),
            )
        if not self.key.currentData() or not self.source_key.currentData():
            raise Unanswered("Choose the column that identifies respondents in each table")
        if not (ticked := self.columns.ticked):
            raise Unanswered("Tick the columns to add")
        return MergePeople(
            source=self.source.currentData(),
            key=self.key.currentData(),
            source_key=self.source_key.currentData(),
            columns=ticked,
        )

    def _import(self) -> None:
        self.reject()
        self.session.import_wanted.emit(None)

    def present(self, result: Dataset) -> str:
        key, added = result.column(self.key.currentData()), result.columns[len(self.data.columns) :]
        first_n = np.unique(key.cells, return_index=True)[1]
        shown = [key, *added[:_SHOWN_COLUMNS]]
        self.table.setColumnCount(len(shown))
        self.table.setRowCount(min(len(first_n), _SHOWN_PEOPLE))
        self.table.setHorizontalHeaderLabels([column.name for column in shown])
        for r, row in enumerate(first_n[:_SHOWN_PEOPLE].tolist()):
            for c, column in enumerate(shown):
                self.table.setItem(r, c, QTableWidgetItem(column.text(row)))
        return f"{counted(len(added), 'column')} for {counted(len(first_n), 'respondent')}"
