"""A small table of flat records, typed in or pasted from a spreadsheet."""

from collections.abc import Sequence

from pydantic import ValidationError
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView

from preflab.core.dataset import number_text
from preflab.core.record import Record
from preflab_ui.widgets.text_grid import TextGrid


class RecordGrid(TextGrid):
    """There is always an empty row at the end; emptying a row removes its record."""

    edited = Signal(object, str)  # the records, or why the cells are not yet records

    def __init__(self, kind: type[Record], name: str) -> None:
        super().__init__(name, grows=True, most_shown=9)
        self._kind = kind
        self._titles = {
            key: field.title or key.replace("_", " ").capitalize()
            for key, field in kind.model_fields.items()
        }
        self._records: tuple[Record, ...] = ()
        self.setProperty("role", "card")
        self.fill(list(self._titles.values()), ())
        for column, (key, field) in enumerate(kind.model_fields.items()):
            if field.annotation is not str or "unit" in key:
                narrow = QHeaderView.ResizeMode.ResizeToContents
                self.horizontalHeader().setSectionResizeMode(column, narrow)
        self.horizontalHeader().setMinimumSectionSize(64)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideNone)  # some have two lines
        self.changed.connect(self._read)

    def show_records(self, records: Sequence[Record]) -> None:
        if tuple(records) != self._records:
            self._records = tuple(records)
            rows = (list(map(_spell, record.model_dump().values())) for record in records)
            self.fill(self.source.headings, rows)

    def _read(self) -> None:
        records = []
        for row, texts in enumerate(self.rows, start=1):
            cells = {key: text for key, text in zip(self._titles, texts, strict=True) if text}
            if not cells:
                continue
            try:
                records.append(self._kind.model_validate(cells))
            except ValidationError as error:
                detail = error.errors()[0]
                column = self._titles.get(str(detail["loc"][0]), "") if detail["loc"] else ""
                self.edited.emit((), f"Row {row}, {column}: {detail['msg'].lower()}.")
                return
        self._records = tuple(records)
        self.edited.emit(self._records, "")


def _spell(value: object) -> str:
    return "" if value is None else number_text(value) if isinstance(value, float) else str(value)
