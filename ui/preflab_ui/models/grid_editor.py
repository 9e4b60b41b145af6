"""A small table of flat records, typed in or pasted from a spreadsheet."""

from collections.abc import Sequence

from pydantic import ValidationError
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QHeaderView, QTableWidget, QTableWidgetItem

from preflab.core.dataset import number_text
from preflab.core.record import Record
from preflab_ui.widgets.overrides import called_by_qt


@called_by_qt
class RecordGrid(QTableWidget):
    """There is always an empty row at the end; emptying a row removes its record."""

    edited = Signal(object, str)  # the records, or why the cells are not yet records

    def __init__(self, kind: type[Record], name: str) -> None:
        super().__init__(1, len(kind.model_fields))
        self._kind = kind
        self._titles = {
            key: field.title or key.replace("_", " ").capitalize()
            for key, field in kind.model_fields.items()
        }
        self._records: tuple[Record, ...] = ()
        self.setAccessibleName(name)
        self.setProperty("role", "card")
        self.setHorizontalHeaderLabels(list(self._titles.values()))
        self.setWordWrap(False)
        for column, field in enumerate(kind.model_fields.values()):
            mode = QHeaderView.ResizeMode
            roomy = field.annotation is str and "unit" not in list(self._titles)[column]
            self.horizontalHeader().setSectionResizeMode(
                column, mode.Stretch if roomy else mode.ResizeToContents
            )
        self.horizontalHeader().setMinimumSectionSize(64)
        self.verticalHeader().hide()
        self.itemChanged.connect(self._read)
        self._resize(1)

    def show_records(self, records: Sequence[Record]) -> None:
        if tuple(records) != self._records:
            self._records = tuple(records)
            with QSignalBlocker(self):
                self.clearContents()
            self._write(0, 0, [list(map(_spell, r.model_dump().values())) for r in records])

    def _write(self, top: int, left: int, rows: Sequence[Sequence[str]]) -> None:
        with QSignalBlocker(self):
            self._resize(max(self.rowCount(), top + len(rows) + 1))
            for row, cells in enumerate(rows, start=top):
                for column, text in zip(range(left, self.columnCount()), cells, strict=False):
                    self.setItem(row, column, QTableWidgetItem(text))

    def _resize(self, rows: int) -> None:
        self.setRowCount(rows)
        self.setFixedHeight(
            self.horizontalHeader().sizeHint().height() + min(rows, 9) * self.rowHeight(0) + 4
        )

    def _read(self) -> None:
        records = []
        for row in range(self.rowCount()):
            items = (self.item(row, column) for column in range(self.columnCount()))
            texts = (item.text().strip() if item else "" for item in items)
            cells = {key: text for key, text in zip(self._titles, texts, strict=True) if text}
            if not cells:
                continue
            self._resize(max(self.rowCount(), row + 2))
            try:
                records.append(self._kind.model_validate(cells))
            except ValidationError as error:
                detail = error.errors()[0]
                column = self._titles.get(str(detail["loc"][0]), "") if detail["loc"] else ""
                self.edited.emit((), f"Row {row + 1}, {column}: {detail['msg'].lower()}.")
                return
        self._records = tuple(records)
        self.edited.emit(self._records, "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            rows = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
            self._write(max(self.currentRow(), 0), max(self.currentColumn(), 0), rows)
            self._read()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            for item in self.selectedItems():
                item.setText("")
        else:
            super().keyPressEvent(event)


def _spell(value: object) -> str:
    return "" if value is None else number_text(value) if isinstance(value, float) else str(value)
