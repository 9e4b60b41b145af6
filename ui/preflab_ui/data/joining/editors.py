"""The two editors that the guided screens share: a grid of columns, and the meaning of answers."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QPersistentModelIndex, Signal
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from preflab.core.problem import counted
from preflab.surveys.joining.answer_codes import NO_ANSWER
from preflab_ui.widgets.basics import Choice, ElidedLabel, clear, label, row, stack
from preflab_ui.widgets.overrides import called_by_qt

Index = QModelIndex | QPersistentModelIndex

MOST_CODES = 60


def column_options(names: Sequence[str], nothing: str) -> dict[str, str]:
    return {"": nothing} | {name: name[:80] for name in names}


class ColumnGrid(QTableWidget):
    """Each cell names a column of the data. The first `typed` columns hold free text instead."""

    edited = Signal()

    def __init__(self, name: str, names: Sequence[str], typed: int = 0) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setItemDelegate(_Picker(self, names, typed))
        self.setEditTriggers(self.EditTrigger.AllEditTriggers & ~self.EditTrigger.CurrentChanged)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setMinimumSectionSize(90)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.verticalHeader().setVisible(not typed)
        self.itemChanged.connect(lambda _: self.edited.emit())

    def fill(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], sides: Sequence[str] = ()
    ) -> None:
        self.blockSignals(True)
        self.setRowCount(len(rows))
        self.setColumnCount(len(headings))
        self.setHorizontalHeaderLabels(list(headings))
        self.setVerticalHeaderLabels(list(sides))
        for r, cells in enumerate(rows):
            for c, text in enumerate(cells):
                self.setItem(r, c, QTableWidgetItem(text))
        self.blockSignals(False)
        lines = min(len(rows), 6) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(lines + self.horizontalHeader().sizeHint().height() + 14)

    def texts(self, column: int) -> tuple[str, ...]:
        items = (self.item(r, column) for r in range(self.rowCount()))
        return tuple(item.text().strip() if item else "" for item in items)


@called_by_qt
class _Picker(QStyledItemDelegate):
    def __init__(self, parent: QWidget, names: Sequence[str], typed: int) -> None:
        super().__init__(parent)
        self._names, self._typed = names, typed

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        if index.column() < self._typed:
            return super().createEditor(parent, option, index)
        editor = Choice("Column", column_options(self._names, "None"))
        editor.setParent(parent)
        editor.activated.connect(lambda _: self.commitData.emit(editor))
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, Choice):
            editor.setCurrentIndex(max(editor.findData(index.data()), 0))
        else:
            super().setEditorData(editor, index)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, Choice):
            model.setData(index, editor.currentData())
        else:
            super().setModelData(editor, model, index)


class CodesEditor(QWidget):
    """Each different answer in the file, with the option that it stands for."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._rows = stack(gap=4)
        self._shown: object = None
        self.choices: dict[str, Choice] = {}
        self.setLayout(stack(label("What each answer means", "strong"), self._rows, gap=6))

    def offer(
        self, counts: Mapping[str, int], meant: Sequence[int | None], options: Sequence[str]
    ) -> None:
        """The user's own choices are kept for as long as the answers and options are the same."""
        if (shown := (sorted(counts), list(options))) == self._shown:
            return
        self._shown, self.choices = shown, {}
        clear(self._rows)
        meanings = {-1: "Choose…", **dict(enumerate(options, start=1)), NO_ANSWER: "No answer"}
        for (text, count), number in zip(counts.items(), meant, strict=True):
            choice = Choice(f"Meaning of {text}", meanings, -1 if number is None else number)
            choice.activated.connect(lambda _: self.edited.emit())
            name, times = ElidedLabel(), label(counted(count, "time"), "muted")
            name.setText(text)
            name.setFixedWidth(130)
            name.setSizePolicy(times.sizePolicy())
            times.setFixedWidth(84)
            self._rows.addLayout(row(name, choice, times, grow=choice))
            self.choices[text] = choice

    @property
    def codes(self) -> dict[str, int]:
        return {text: choice.currentData() for text, choice in self.choices.items()}

    @property
    def undecided(self) -> list[str]:
        return [text for text, code in self.codes.items() if code < 0]
