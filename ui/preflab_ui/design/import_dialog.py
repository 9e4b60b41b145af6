"""Confirming which columns of a design's table are which, beside one task as it would be shown."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QSpinBox, QWidget

from preflab.core.design import Design
from preflab.core.problem import InputError, counted, listing
from preflab.surveys.design_import.columns import MOST_OPTIONS, DesignColumns
from preflab.surveys.design_import.files import DesignTable, ImportedDesign
from preflab.surveys.task_cards import blocks
from preflab.surveys.wording import option_names
from preflab_ui.data.pickers import TickList
from preflab_ui.data.step_dialog import column_options, show_line
from preflab_ui.widgets.basics import Choice, frame, label, row, stack, tick_box
from preflab_ui.widgets.dialog import FormDialog
from preflab_ui.widgets.notices import Notice
from preflab_ui.widgets.task_card import TaskCard
from preflab_ui.workers.jobs import wait_for

_ROWS = {
    "option": "One option of a task",
    "task": "A whole task, as cost_A and cost_B",
    "profile": "A best-worst profile (case 2)",
}
_FEW_ROWS = 2000


class DesignImportDialog(FormDialog):
    def __init__(self, parent: QWidget, found: DesignTable) -> None:
        super().__init__("Import a design", "Import", parent)
        self._found, guess = found, found.guess
        self._ready: ImportedDesign | None = None
        self._form = stack(gap=8)
        self.rows = self._choice("Each row holds", _ROWS, guess.rows)
        self.block = self._column("Block", guess.block, "None: everyone sees every task")
        self.task = self._column("Task", guess.task, "None: in the order of the rows")
        self.alternative = self._column(
            "Alternative", guess.alternative, "None: in the order of the rows"
        )
        self.options = QSpinBox(minimum=2, maximum=MOST_OPTIONS, value=guess.options)
        self.options.setAccessibleName("Rows in a task")
        self._add("Rows in a task", self.options)
        self.attributes = TickList("Attributes", found.table.names, guess.attributes)
        self.gather = tick_box("Gather an attribute's 0/1 columns into levels")
        self.gather.setChecked(guess.gather)
        self.swapped = tick_box("Swap alternatives and attributes")
        for widget in (label("Attributes", "strong"), self.attributes, self.gather, self.swapped):
            self._form.addWidget(widget)

        self.notice, self.card = Notice(), TaskCard()
        self.shown = QSpinBox(minimum=1)
        self.shown.setAccessibleName("Task shown")
        card = frame(row(self.card, margins=2), "card")
        self._preview = frame(stack(row(label("Task"), self.shown, None), card, grow=card))
        outcome = stack(self.notice, self._preview, None)
        outcome.setStretch(1, 1000)
        self.body.addLayout(row(frame(self._form, width=400), outcome, gap=16, grow=outcome))
        self.resize(1060, 620)
        self.attributes.changed.connect(self.refresh)
        for signal in (self.options.valueChanged, self.gather.toggled, self.swapped.toggled):
            signal.connect(lambda _: self.refresh())
        self.shown.valueChanged.connect(lambda _: self._show_task())

    def _add(self, name: str, editor: QWidget) -> None:
        title = label(name)
        title.setFixedWidth(110)
        self._form.addWidget(frame(row(title, editor, grow=editor)))

    def _choice(self, name: str, options: dict[str, str], value: str) -> Choice:
        self._add(name, editor := Choice(name, options, value))
        editor.activated.connect(lambda _: self.refresh())
        return editor

    def _column(self, name: str, value: str, nothing: str) -> Choice:
        return self._choice(name, column_options(self._found.table.names, nothing), value)

    def start(self, then: Callable[[ImportedDesign], object]) -> None:
        self.refresh()
        self.ask(lambda: self._ready and then(self._ready))

    def _columns(self) -> DesignColumns:
        """Also shows the questions that now apply."""
        rows, task = self.rows.currentData(), self.task.currentData()
        alternative = self.alternative.currentData() if rows == "option" else ""
        columns = DesignColumns(
            rows=rows,
            attributes=self.attributes.ticked,
            block=self.block.currentData(),
            task=task,
            alternative=alternative,
            options=self.options.value(),
            gather=self.gather.isChecked(),
            swapped=self.swapped.isChecked(),
        )
        show_line(self.alternative, rows == "option")
        show_line(self.options, rows == "option" and not (task or alternative))
        self.swapped.setVisible(rows == "task")
        self.gather.setVisible(
            any(self._found.table.column(n).texts is None for n in columns.attributes)
        )
        for place, name in enumerate(self._found.table.names):
            self.attributes.item(place).setHidden(name in (columns.block, task, alternative))
        return columns

    def refresh(self) -> None:
        read, self._ready = partial(self._found.read, self._columns()), None
        try:
            self._ready = wait_for(read) if self._found.table.size > _FEW_ROWS else read()
        except InputError as error:
            self.notice.show_problems("This does not fit yet", error.problems)
        else:
            design, notes = self._ready.design, self._ready.notes
            level = "caution" if any(note.level == "warning" for note in notes) else "good"
            names = (
                f"Attributes: {listing([attribute.name for attribute in design.attributes], 12)}."
            )
            self.notice.say(level, _summary(design), names, *(note.text for note in notes))
            self.shown.setMaximum(len(design.tasks))
            self._show_task()
        self._preview.setVisible(self._ready is not None)
        self.confirm.setEnabled(self._ready is not None)

    def _show_task(self) -> None:
        if self._ready:
            self.card.show_task(self._ready.design, self.shown.value() - 1)


def _summary(design: Design) -> str:
    size = f"{counted(len(design.tasks), 'task')} of {counted(len(option_names(design)), 'option')}"
    if design.kind == "best-worst-2":
        size = counted(len(design.tasks), "best-worst profile")
    elif design.kind == "best-worst-1":
        size = f"{counted(len(design.tasks), 'best-worst set')} of {len(design.alternatives)} items"
    if (count := len(blocks(design))) > 1:
        size += f", in {count:,} blocks"
    return f"{size}. Check a task against the survey."
