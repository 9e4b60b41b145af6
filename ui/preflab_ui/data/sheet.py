"""The spreadsheet: a table that can be sorted, searched, narrowed, edited, copied and pasted."""

import csv
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPoint, Qt, Signal, SignalInstance
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractItemDelegate, QApplication, QLineEdit, QMenu, QWidget

from preflab.core.dataset import Column, Dataset, number_text
from preflab.core.problem import Problem, counted
from preflab.core.record import Bools, Ints
from preflab.data import sort_and_search
from preflab.data.steps.registry import DeleteRows
from preflab_ui.data.applying import patiently
from preflab_ui.data.table import DataTable
from preflab_ui.session import Session
from preflab_ui.widgets.basics import button, frame, label, line_edit, row, stack, tick_box
from preflab_ui.widgets.editing import action, after_editor_closes
from preflab_ui.widgets.numbers import decimal_mark, typed_number

T = TypeVar("T")

_MOST_EDITS = 20_000
_MOST_COPIED = 2_000_000
_Key = QKeySequence.StandardKey


class Sheet(QWidget):
    leaving_out_wanted = Signal(object)
    cells_edited = Signal(object)  # new texts, by position in the data and column name
    column_changed = Signal()
    drop_wanted = Signal(object)  # the names of columns
    erasure_wanted = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.table = table = DataTable(editable=True)
        self._sorted: Ints = table.source.order
        self._sorting = ""
        self._narrowed: Bools | None = None
        self._hits: tuple[str, list[Bools]] = ("", [])
        self.search = line_edit("Find", "Find a value or a column", "search")
        self.search.setFixedWidth(220)
        self.search.returnPressed.connect(self._find_next)
        self._only = tick_box("Only matching rows")
        self.search.textChanged.connect(self._search_changed)
        self._only.toggled.connect(self._show_matches)
        self.status = label("", "muted")
        self._reset = button("Show all", self.show_all, "link")
        tools = row(self.search, self._only, None, self.status, self._reset, margins=(12, 6, 12, 6))
        self.setLayout(stack(table, frame(tools, "footer"), gap=0, grow=table))

        table.source.edited.connect(lambda typed: after_editor_closes(partial(self._edit, typed)))
        table.selectionModel().currentColumnChanged.connect(self.column_changed)
        table.horizontalHeader().sectionPressed.connect(self._select_column)
        table.verticalHeader().sectionPressed.connect(self._select_row)
        for header, select in (
            (table.horizontalHeader(), self._select_column),
            (table.verticalHeader(), self._select_row),
        ):
            header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            header.customContextMenuRequested.connect(partial(self._header_menu, header, select))
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.commands = {
            text: self._command(text, slot, keys)
            for text, slot, keys in (
                ("Copy", self._copy, _Key.Copy),
                ("Paste", self._paste, _Key.Paste),
                ("Empty the cells", partial(self._fill, [[""]]), _Key.Delete),
                ("Sort from the lowest", partial(self._sort, False), ""),
                ("Sort from the highest", partial(self._sort, True), ""),
                ("Show only rows with this value", self._show_same, ""),
                ("Leave out the selected rows…", self._delete_rows, ""),
                ("Delete the selected columns", partial(self._offer_columns, self.drop_wanted), ""),
                (
                    "Erase the selected columns for good…",
                    partial(self._offer_columns, self.erasure_wanted),
                    "",
                ),
            )
        }
        action(self, "Find", lambda: self.search.setFocus(), _Key.Find)

    def _command(self, text: str, slot: Callable[[], object], keys: _Key | str) -> QAction:
        table = self.table
        command = action(table, text, lambda: table.currentIndex().isValid() and slot(), keys)
        command.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        return command

    @property
    def data(self) -> Dataset:
        return self.table.source.dataset

    @property
    def column(self) -> Column | None:
        columns = self.data.columns
        return columns[max(self.table.currentIndex().column(), 0)] if columns else None

    @property
    def current_row(self) -> int:
        """Its position in the data, or -1."""
        shown = self.table.currentIndex().row()
        return int(self.table.source.order[shown]) if shown >= 0 else -1

    def _patiently(self, work: Callable[[], T]) -> T:
        return patiently(self._session.study, work)

    def show_data(self, data: Dataset, *, afresh: bool) -> None:
        """The sorting and narrowing stay as long as the rows are the same ones."""
        known = set(self.data.names)
        added = [] if afresh else [name for name in data.names if name not in known]
        current, scrolled = self.table.currentIndex(), self.table.verticalScrollBar().value()
        shown, column = (0, 0) if afresh else (current.row(), current.column())
        typing = (
            self._take_typing()
            if not afresh and np.array_equal(data.rows, self.data.rows)
            else None
        )
        if afresh or not np.array_equal(data.rows, self.data.rows):
            self._sorted, self._sorting, self._narrowed = np.arange(data.size), "", None
            self._untick()
        self._hits = ("", [])
        self._arrange(data)
        self.table.verticalScrollBar().setValue(0 if afresh else scrolled)
        if typing and typing[0] in data.names:
            self._type_on(shown, data.names.index(typing[0]), typing[1])
        else:
            is_new = 0 < len(added) < len(data.names)
            self._go_to(shown, data.names.index(added[0]) if is_new else column)

    def _editor(self) -> QLineEdit | None:
        editor = self.table.indexWidget(self.table.currentIndex())
        return editor if isinstance(editor, QLineEdit) else None

    def _take_typing(self) -> tuple[str, str] | None:
        """Close any open cell without storing it, and give its column's name and its text."""
        if (editor := self._editor()) is None or self.column is None:
            return None
        found = self.column.name, editor.text()
        changed = editor.isModified()
        self.table.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)
        return found if changed else None

    def _type_on(self, shown: int, column: int, text: str) -> None:
        """A refit can renew columns while a cell is being typed in."""
        self._go_to(shown, column)
        self.table.edit(self.table.currentIndex())
        if editor := self._editor():
            editor.setText(text)
            editor.setModified(True)

    def _arrange(self, data: Dataset) -> None:
        order = (
            self._sorted if self._narrowed is None else self._sorted[self._narrowed[self._sorted]]
        )
        self.table.show_data(data, order)
        parts = [] if self._narrowed is None else [f"Showing {len(order):,} of {data.size:,} rows"]
        self.status.setText(" · ".join(filter(None, (*parts, self._sorting))))
        self._reset.setVisible(bool(self.status.text()))

    def _rearrange(self) -> None:
        column = self.table.currentIndex().column()
        self._arrange(self.data)
        self._go_to(0, column)

    def _go_to(self, shown: int, column: int) -> None:
        model = self.table.source
        shown, column = min(shown, model.rowCount() - 1), min(column, model.columnCount() - 1)
        index = model.index(max(shown, 0), max(column, 0))
        if index != self.table.currentIndex():
            flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.table.selectionModel().setCurrentIndex(index, flag)
        self.column_changed.emit()

    def _untick(self) -> None:
        self._only.blockSignals(True)
        self._only.setChecked(False)
        self._only.blockSignals(False)

    def show_all(self) -> None:
        self._sorted, self._sorting, self._narrowed = np.arange(self.data.size), "", None
        self._untick()
        self._rearrange()

    def show_rows(self, numbers: Sequence[int], column: str = "") -> None:
        """Only the rows with these numbers in the user's file."""
        self.table.source.marked = self._narrowed = np.isin(self.data.rows, numbers)
        self._untick()
        self._rearrange()
        if column in self.data.names:
            self._go_to(0, self.data.names.index(column))

    def _select_column(self, column: int) -> None:
        self._select(max(self.table.rowAt(0), 0), column, whole_row=False)

    def _select_row(self, shown: int) -> None:
        self._select(shown, max(self.table.currentIndex().column(), 0), whole_row=True)

    def _select(self, shown: int, column: int, *, whole_row: bool) -> None:
        model, selection, flag = (
            self.table.source,
            self.table.selectionModel(),
            QItemSelectionModel.SelectionFlag,
        )
        keys, anchor = QApplication.keyboardModifiers(), self.table.currentIndex()
        if not keys & Qt.KeyboardModifier.ShiftModifier:
            selection.setCurrentIndex(anchor := model.index(shown, column), flag.NoUpdate)
        rows = sorted((anchor.row(), shown)) if whole_row else (0, model.rowCount() - 1)
        columns = (0, model.columnCount() - 1) if whole_row else sorted((anchor.column(), column))
        block = QItemSelection(model.index(rows[0], columns[0]), model.index(rows[1], columns[1]))
        adding = keys & Qt.KeyboardModifier.ControlModifier
        selection.select(block, flag.Select if adding else flag.ClearAndSelect)

    def _header_menu(self, header: QWidget, select: Callable[[int], None], place: QPoint) -> None:
        across = header is self.table.horizontalHeader()
        section = self.table.columnAt(place.x()) if across else self.table.rowAt(place.y())
        rows, columns = self.table.selected()
        if section < 0:
            return
        if (section not in columns) if across else (self.table.source.order[section] not in rows):
            select(section)
        menu = QMenu(self)
        menu.addActions(self.table.actions())
        menu.popup(header.mapToGlobal(place))

    def _sort(self, descending: bool) -> None:
        if column := self.column:
            work = partial(sort_and_search.sorted_rows, column, self._sorted, descending)
            self._sorted = self._patiently(work)
            self._sorting = f"Sorted by {column.name[:24]} {'↓' if descending else '↑'}"
            self._rearrange()

    def _show_same(self) -> None:
        if column := self.column:
            missing, at = column.missing, self.current_row
            same = missing if missing[at] else column.cells == column.cells[at]
            self._narrowed = same if self._narrowed is None else same & self._narrowed
            self._rearrange()

    def _search_changed(self, text: str) -> None:
        if not text:
            self._only.setChecked(False)

    def _matches(self) -> list[Bools]:
        if (query := self.search.text().strip()) != self._hits[0]:
            self._hits = query, self._patiently(partial(sort_and_search.matches, self.data, query))
        return self._hits[1] if query else []

    def _show_matches(self, only: bool) -> None:
        hits = self._matches() if only else []
        self._narrowed = np.logical_or.reduce(hits) if hits else None
        self._rearrange()

    def _find_next(self) -> None:
        """Down each column in turn, starting with the current one; else a column of that name."""
        if self._only.isChecked():
            self._show_matches(True)
        hits, order, current = self._matches(), self.table.source.order, self.table.currentIndex()
        query, first = self.search.text().strip().casefold(), max(current.column(), 0)
        captions = (column.caption.casefold() for column in self.data.columns)
        named = [i for i, caption in enumerate(captions) if query and query in caption]
        for step in range(len(hits) + 1) if hits else ():
            column, start = (first + step) % len(hits), 0 if step else current.row() + 1
            if hits[column].any() and (found := hits[column][order[start:]]).any():
                self._go_to(start + int(found.argmax()), column)
                cells = sum(map(np.count_nonzero, hits))
                self._session.announced.emit(
                    f"{counted(int(cells), 'cell matches', 'cells match')}"
                )
                return
        if named:
            self._go_to(current.row(), next((i for i in named if i > first), named[0]))
        elif query:
            self._session.announced.emit("Nothing matches")

    def _too_many(self, cells: int, most: int, remedy: str) -> bool:
        if cells > most:
            problem = Problem(f"That is {cells:,} cells, and the limit is {most:,}.", "", remedy)
            self._session.report("Too many cells at once", [problem])
        return cells > most

    def _copy(self) -> None:
        rows, columns = self.table.selected()
        if not self._too_many(len(rows) * len(columns), _MOST_COPIED, "Save the data as CSV."):
            whole = len(rows) == self.table.source.rowCount() > 1
            chosen = [self.data.columns[index] for index in columns]
            text = self._patiently(
                partial(sort_and_search.as_text, chosen, rows, decimal_mark(), names=whole)
            )
            QApplication.clipboard().setText(text)

    def _paste(self) -> None:
        with suppress(csv.Error):  # only a cell of absurd length
            if block := sort_and_search.from_text(QApplication.clipboard().text()):
                self._fill(block)

    def _fill(self, block: list[list[str]]) -> None:
        """One value fills the selection. A block starts at its corner, and must fit."""
        selection, order, names = (
            self.table.selectionModel().selection(),
            self.table.source.order,
            self.data.names,
        )
        parts = [selection.at(index) for index in range(selection.count())]
        single = len(block) == len(block[0]) == 1
        cells = sum(p.width() * p.height() for p in parts) if single else sum(map(len, block))
        if not parts or self._too_many(
            cells, _MOST_EDITS, "Recode the column, or import the table."
        ):
            return
        top, left = parts[0].top(), parts[0].left()
        if tuple(block[0]) == names[left : left + len(block[0])]:
            block = block[1:]  # whole columns are copied with their names
        if single and block:
            places = [
                (r, c, block[0][0])
                for p in parts
                for r in range(p.top(), p.bottom() + 1)
                for c in range(p.left(), p.right() + 1)
            ]
        else:
            places = [
                (top + r, left + c, t) for r, line in enumerate(block) for c, t in enumerate(line)
            ]
        if any(r >= len(order) or c >= len(names) for r, c, _ in places):
            remedy = "Start further up or left, or paste it as a new data set (under More)."
            problem = Problem("The pasted cells run past the edge of the table.", "", remedy)
            self._session.report("Nothing was pasted", [problem])
            return
        self._edit({(int(order[r]), names[c]): text for r, c, text in places})

    def _edit(self, typed: Mapping[tuple[int, str], str]) -> None:
        data, changes = self.data, {}
        columns = {column.name: column for column in data.columns}
        for (position, name), text in typed.items():
            if name not in columns:
                continue  # renaming a column closes any editor that is open on it
            if columns[name].kind == "numeric" and "," in text:
                with suppress(ValueError):  # the step will say that it is no number
                    text = number_text(typed_number(text))
            if text.strip() != columns[name].text(position):
                changes[position, name] = text
        if changes:
            self.cells_edited.emit(changes)

    def _delete_rows(self) -> None:
        rows = self.table.selected()[0]
        if len(rows) and not self._too_many(len(rows), _MOST_EDITS, "Filter the rows instead."):
            step = self._patiently(partial(DeleteRows.of, self.data, rows.tolist()))
            self.leaving_out_wanted.emit(step)

    def _offer_columns(self, wanted: SignalInstance) -> None:
        if columns := self.table.selected()[1]:
            wanted.emit(tuple(self.data.names[index] for index in columns))
