"""The design's tasks as a sheet in which any cell can be changed."""

from collections.abc import Sequence

from PySide6.QtCore import Signal

from preflab.core.design import TaskRole
from preflab.design import edits
from preflab.design.diagnostics import Diagnostics
from preflab.surveys.wording import level_text
from preflab_ui.design.editor import Editor
from preflab_ui.design.fitted_grid import FittedGrid
from preflab_ui.widgets.grid import Cell

ROLES: dict[TaskRole, str] = {
    "main": "Main",
    "repeat": "Repeat",
    "dominance": "Dominance",
    "hold-out": "Hold-out",
}
_LEADING = 3  # columns before the levels


class TaskSheet(FittedGrid):
    """A row for each alternative; or for each task, if it is a set of items or a single profile."""

    task_changed = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__("Tasks", self._cell, arrows=False)
        self._editor = editor
        self._rows_each = 1
        self.flagged: dict[int, str] = {}
        self.cell_edited.connect(self._edit)
        self.cleared.connect(self._clear)
        self._line = self.fontMetrics().height() + 9
        self.selectionModel().currentRowChanged.connect(self.task_changed)

    @property
    def task(self) -> int:
        return max(self.currentIndex().row(), 0) // self._rows_each

    def go_to_task(self, task: int) -> None:
        self.go_to(task % len(self._found.design.tasks) * self._rows_each, 0)

    def show_design(self, found: Diagnostics) -> None:
        design, self._found = found.design, found
        self._sets = design.kind == "best-worst-1"
        self._rows_each = 1 if self._sets else len(design.alternatives)
        self._first = _LEADING + (self._rows_each > 1)
        self._blocks = max(task.block for task in design.tasks)
        self.flagged = {}
        for flaw in found.flaws:
            self.flagged[flaw.task] = f"{self.flagged.get(flaw.task, '')}{flaw.text}. "
        self._names: Sequence[str] = (
            design.alternatives if self._sets else [a.name for a in design.attributes]
        )
        headings = [
            "Task",
            "Block",
            "Role",
            *([""] if self._rows_each > 1 else []),
            *self._names,
            *(["Share"] if found.predicts else []),
        ]
        self.show_cells(headings, len(design.tasks) * self._rows_each)
        self.firm = dict.fromkeys(range(_LEADING), 0)
        self.fit_columns(least=40, most=220)
        if not self.currentIndex().isValid():
            self.go_to(0, 0)

    def _place(self, row: int, column: int) -> tuple[int, int, int]:
        """The task, alternative and attribute of a cell."""
        task, alternative = divmod(row, self._rows_each)
        return (
            (task, column - self._first, 0)
            if self._sets
            else (task, alternative, column - self._first)
        )

    def _cell(self, row: int, column: int) -> Cell:
        design = self._found.design
        index, alternative, attribute = self._place(row, column)
        task, note = design.tasks[index], self.flagged.get(index, "")
        ground = "caution_tint" if note else "ground" if index % 2 else ""

        def fixed(text: str, *, right: bool = False) -> Cell:
            return Cell(text, editable=False, ground=ground, note=note, ink="muted", right=right)

        def chosen(options: dict[object, str], value: object, ink: str = "text") -> Cell:
            return Cell(
                options[value], options=options, value=value, ground=ground, note=note, ink=ink
            )

        if column >= self._first + len(self._names):
            return fixed(f"{self._found.shares_to[index, alternative]:.0%}", right=True)
        if column >= self._first:
            own, level = design.attributes[attribute], task.levels[alternative][attribute]
            levels: dict[object, str] = {n: level_text(own, n) for n in range(len(own.levels))}
            return chosen(levels | ({-1: "–"} if level < 0 else {}), level)
        if column == _LEADING:
            return fixed(design.alternatives[alternative])
        if row % self._rows_each:
            return fixed("")
        if column == 0:
            return fixed(f"{index + 1}{' ⚠' if note else ''}")
        if column == 1:
            return chosen(
                {block: str(block) for block in range(1, self._blocks + 2)}, task.block, "muted"
            )
        if task.role == "repeat":
            return Cell(
                f"Repeats {task.repeats}", editable=False, ground=ground, note=note, ink="link"
            )
        roles: dict[object, str] = {role: name for role, name in ROLES.items() if role != "repeat"}
        return chosen(roles, task.role, "muted" if task.role == "main" else "link")

    def _edit(self, row: int, column: int, value: int | str) -> None:
        design, (task, alternative, attribute) = self._editor.design, self._place(row, column)
        if column == 1:
            edited = edits.with_block(design, task, int(value))
        elif column == 2:
            edited = edits.with_tasks_changed(design, [task], role=value)
        else:
            edited = edits.with_level(design, task, alternative, attribute, int(value))
        self._editor.change_tasks(f"Edit task {task + 1}", edited)

    def _clear(self, cells: Sequence[tuple[int, int]]) -> None:
        if any(column == 0 for _, column in cells):
            self.delete_tasks()

    def delete_tasks(self, tasks: Sequence[int] = ()) -> None:
        """Those given, or else the selected ones."""
        tasks = tasks or [index.row() // self._rows_each for index in self.selectedIndexes()]
        self._editor.change_tasks("Delete tasks", edits.without_tasks(self._editor.design, tasks))
