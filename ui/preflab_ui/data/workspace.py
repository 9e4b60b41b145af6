"""The Data workspace: the study's data sets, each as a table with typed columns."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget

from preflab.core.problem import counted
from preflab.data.options import SUFFIXES, ReadOptions
from preflab.study.document import DataItem
from preflab.study.steps import Step
from preflab_ui import dialogs, tasks, theme
from preflab_ui.data.table import DataTable
from preflab_ui.data.variable_panel import VariablePanel
from preflab_ui.session import Session
from preflab_ui.widgets.basics import button, empty_state, frame, label, row, stack
from preflab_ui.widgets.item_list import ItemList


class Workspace(QStackedWidget):
    help_page = "data"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.items = ItemList(session, "Data sets")
        self.table = DataTable()
        self.variable = VariablePanel()
        self._title, self._size = label("", "title"), label("", "muted")
        self.addWidget(
            empty_state(
                "data",
                "No data yet",
                "Drop a CSV or Excel file on this window. Choice data need a row for each option "
                "of each task.",
                button("Import data", self.import_file, "primary", "import"),
                button(
                    "Open an example", partial(session.example_wanted.emit, "latent-class-logit")
                ),
            )
        )
        add = button("Import data", self.import_file, icon="import")
        sidebar = frame(
            stack(label("DATA SETS", "caption"), self.items, add, margins=12), "sidebar", 220
        )
        onward = button("Analyse these data", self._analyse, "primary", "arrow")
        heading = stack(self._title, self._size, gap=0)
        header = frame(row(heading, None, onward, margins=(16, 10, 16, 10)), "bar")
        body = row(self.table, self.variable, gap=0)
        self.addWidget(frame(row(sidebar, stack(header, body, gap=0, grow=body), gap=0)))
        self.items.chosen.connect(self._show_current)
        self.table.selectionModel().currentColumnChanged.connect(self._show_variable)
        self.table.horizontalHeader().sectionPressed.connect(self._go_to_column)
        self.variable.step_made.connect(self._add_step)
        session.changed.connect(self._refresh)
        self._refresh()

    def import_file(self, path: Path | None = None) -> None:
        path = path or dialogs.choose_file(self, "Import data", "Data files", SUFFIXES)
        if path is None:
            return
        session, task = self._session, partial(tasks.read_file, path, ReadOptions())
        job = session.submit(
            session.quick, f"Reading {path.name}", task, "The file was not imported"
        )
        job.succeeded.connect(
            lambda data: session.add_data(path.stem, data, file=str(path.resolve()))
        )

    def show_item(self, item_id: str) -> None:
        self.items.select(item_id)

    def show_rows(self, numbers: Sequence[int]) -> None:
        self.table.mark_rows(numbers)

    def _analyse(self) -> None:
        self._session.form_wanted.emit("", {}, None)

    def _refresh(self) -> None:
        data_sets = self._session.study.all(DataItem)
        self.items.show_items([(item.id, item.name, theme.icon("data")) for item in data_sets])
        self.setCurrentIndex(int(bool(data_sets)))
        self._show_current()

    def _show_current(self) -> None:
        study = self._session.study
        self._session.current_data = self.items.current_id
        if item := study.get(self.items.current_id, DataItem):
            data = study.data(item.id)
            self._title.setText(item.name)
            self._size.setText(
                f"{counted(data.size, 'row')} · {counted(len(data.columns), 'column')}"
            )
            if data is not self.table.source.dataset:
                column = self.table.currentIndex().column()
                self.table.show_data(data)
                self._go_to_column(column if 0 <= column < len(data.columns) else 0)

    def _go_to_column(self, column: int) -> None:
        self.table.setCurrentIndex(self.table.source.index(max(self.table.rowAt(0), 0), column))

    def _show_variable(self) -> None:
        if (column := self.table.currentIndex().column()) >= 0:
            self.variable.show_column(self.table.source.dataset.columns[column])

    def _add_step(self, step: Step) -> None:
        study = self._session.study
        if item := study.get(self.items.current_id, DataItem):
            self._session.edit(step.description, study.put(item.replace(steps=(*item.steps, step))))
