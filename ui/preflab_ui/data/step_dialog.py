"""A dialog that sets up one step, and shows at once what it would do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QLayout, QLineEdit, QSpinBox, QWidget

from preflab.core.dataset import Dataset
from preflab.core.problem import InputError, counted, quoted
from preflab.data.steps.base import BaseStep
from preflab.data.steps.registry import Recode, ReverseScore
from preflab.study.corrections import made_from, with_recoding
from preflab.study.graph import refuse_circle
from preflab.study.items import DataItem
from preflab_ui import dialogs
from preflab_ui.data.applying import add_steps, change_data, patiently, put_data
from preflab_ui.data.left_out import kept_and_left_out
from preflab_ui.data.pickers import TickList
from preflab_ui.data.table import DataTable
from preflab_ui.session import Session
from preflab_ui.widgets.basics import (
    Choice,
    frame,
    label,
    line_edit,
    row,
    scrolling,
    stack,
    tick_box,
)
from preflab_ui.widgets.dialog import FormDialog
from preflab_ui.widgets.notices import Notice
from preflab_ui.widgets.overrides import called_by_qt

S = TypeVar("S", bound=BaseStep)

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_TRIAL_CELLS = 2_000_000
_CORRECTION = "Yes, it is a correction"


class Incomplete(Exception):
    """The dialog needs another answer first. The arguments are a heading, and any advice."""


@dataclass(frozen=True)
class Target:
    """The data that a step is set up for."""

    parent: QWidget
    session: Session
    item: DataItem
    data: Dataset  # as the step will find them
    columns: Sequence[str] = ()  # those that the user has selected
    place: int | None = None  # of a step that is being changed

    @staticmethod
    def of(parent: QWidget, session: Session, data_id: str) -> "Target":
        """For a step that comes after all the others."""
        item = session.study.get(data_id, DataItem)
        assert item is not None
        return Target(parent, session, item, session.study.data(data_id))

    def earlier(self, kind: type[S]) -> S | None:
        step = None if self.place is None else self.item.steps[self.place]
        return step if isinstance(step, kind) else None


@called_by_qt
class StepDialog(FormDialog):
    """Questions on the left. On the right are the rows that the step would give, or else a
    `preview` that a subclass fills in `present`."""

    needs_all_rows = False

    def __init__(
        self, target: Target, title: str, action: str, preview: QWidget | None = None
    ) -> None:
        super().__init__(title, action, target.parent)
        self.target, self.session = target, target.session
        self.data = Dataset(columns=target.data.columns, rows=target.data.rows)
        most = _TRIAL_CELLS // max(len(self.data.columns), 20)
        whole = self.needs_all_rows or self.data.size <= most
        self.trial = self.data if whole else self.data.take(np.arange(most))
        self.form, self.notice, self.table = stack(gap=8), Notice(), DataTable("Preview")
        self._preview = preview or frame(row(self.table, margins=1), "card")
        outcome = stack(self.notice, self._preview, None)
        outcome.setStretch(1, 1000)
        self.form.addStretch(0)
        self.form.setContentsMargins(0, 0, 8, 0)
        self._fields = scrolling(frame(self.form))
        self._fields.setFixedWidth(460)
        self._fields.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._fields.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.body.addLayout(row(self._fields, outcome, gap=16, grow=outcome))
        self.resize(1120, 640)
        self._timer = QTimer(self, singleShot=True, interval=120)
        self._timer.timeout.connect(self.refresh)
        self._ready: BaseStep | None = None

    def step(self) -> BaseStep:
        """Also shows the questions that now apply. May raise Incomplete or InputError."""
        raise NotImplementedError

    def inputs(self) -> Sequence[str]:
        """The columns to show beside the new ones."""
        return ()

    def start(self) -> None:
        self.refresh()
        self.ask(self.commit)
        fields = (w for w in self._fields.findChildren(QWidget) if w.accessibleName())
        next(fields).setFocus()

    def changed(self, *_details: object) -> None:
        self.confirm.setEnabled(True)  # so that Enter works at once; `accept` checks first
        self._timer.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """In a list or a table, Enter belongs to that, and does not close the dialog."""
        focus = self.focusWidget()
        views = (v for v in self.findChildren(QAbstractItemView) if not isinstance(v, TickList))
        if event.key() not in ENTER or not (focus and any(v.isAncestorOf(focus) for v in views)):
            super().keyPressEvent(event)

    def add(self, name: str, editor: QWidget | QLayout, *, grow: bool = False) -> QWidget:
        """Returns the whole line, so that it can be hidden."""
        title = label(name, wrap=not grow)
        if grow:
            line = frame(stack(title, editor, gap=4, grow=editor))
        else:
            title.setFixedWidth(130)
            line = frame(row(title, editor, grow=editor))
        self.put(line, grow=grow)
        return line

    def put(self, widget: QWidget, *, grow: bool = False) -> None:
        """Add a line with no name beside it."""
        self.form.insertWidget(self.form.count() - 1, widget, 100 if grow else 0)

    def hint(self, text: str) -> None:
        self.put(label(text, "small", wrap=True))

    def choice(
        self,
        name: str,
        options: Mapping[Any, str],
        value: Any = None,
        then: Callable[[], object] | None = None,
    ) -> Choice:
        """`then` is called when the user chooses, to bring other questions into line."""
        if set(self.data.names) <= options.keys():  # a choice of columns
            options = {**options, **self.data.captions(self.data.names)}
        self.add(name, editor := Choice(name, options, value))
        if then:
            editor.activated.connect(lambda _: then())
        editor.activated.connect(self.changed)
        return editor

    def column_choice(
        self,
        name: str,
        value: str,
        nothing: str = "Choose…",
        then: Callable[[], object] | None = None,
    ) -> Choice:
        return self.choice(name, column_options(self.data.names, nothing), value, then)

    def line(self, name: str, text: str = "", placeholder: str = "") -> QLineEdit:
        self.add(name, editor := line_edit(name, placeholder))
        editor.setText(text)
        editor.textChanged.connect(self.changed)
        return editor

    def whole(self, name: str, value: int, least: int, most: int, special: str = "") -> QSpinBox:
        editor = QSpinBox(minimum=least, maximum=most)
        editor.setSpecialValueText(special)
        editor.setAccessibleName(name)
        editor.setValue(value)
        editor.valueChanged.connect(self.changed)
        self.add(name, editor)
        return editor

    def tick(self, text: str, ticked: bool) -> QCheckBox:
        self.put(editor := tick_box(text))
        editor.setChecked(ticked)
        editor.toggled.connect(self.changed)
        return editor

    def tick_list(self, name: str, names: Sequence[str], ticked: Sequence[str]) -> TickList:
        self.add(name, editor := TickList(name, names, ticked), grow=True)
        editor.show_labels(self.data)
        editor.changed.connect(self.changed)
        return editor

    def amounts(self) -> list[str]:
        """The columns that hold numbers, or labels with numbers behind them."""
        return [c.name for c in self.data.columns if c.kind == "numeric" or c.values is not None]

    def refresh(self) -> None:
        self._timer.stop()
        study, self._ready = self.session.study, None
        focus = self.focusWidget()
        try:
            step = self.step()
            refuse_circle(study, self.target.item.id, step)
            if self.needs_all_rows:
                result = patiently(study, lambda: step.apply(self.trial, study.value))
            else:
                result = step.apply(self.trial, study.value)
        except Incomplete as question:
            self.notice.say("info", *question.args)
        except InputError as error:
            self.notice.show_problems("This does not work yet", error.problems)
        else:
            self._ready = step
            doubtful = not result.size or any(note.level == "warning" for note in result.notes)
            heading, *lines = self.present(result)
            notes = (note.text for note in result.notes)
            self.notice.say("caution" if doubtful else "good", heading, *notes, *lines)
        self._preview.setVisible(self._ready is not None)
        self.confirm.setEnabled(self._ready is not None)
        if focus is not None and focus.isVisible() and focus is not self.focusWidget():
            focus.setFocus()  # it was hidden for a moment, while `step` chose the questions

    def present(self, result: Dataset) -> list[str]:
        """Shows the result, and returns a heading and any further lines about it."""
        before = {column.name: column for column in self.trial.columns}
        made = [c for c in result.columns if c is not before.get(c.name)]
        size = f"{'' if self.trial is self.data else 'the first '}{counted(self.trial.size, 'row')}"
        lines: list[str] = []
        if result.removed or not made:
            (heading, *lines), shown = kept_and_left_out(self.trial, result, size), result
        else:
            filled = min(int((~column.missing).sum()) for column in made)
            heading = f"Gives a value in {filled:,} of {size}"
            beside = [before[name] for name in self.inputs() if name in before]
            changed = {column.name for column in made}
            beside = [
                c.replace(name=f"{c.name} (before)") if c.name in changed else c for c in beside
            ]
            shown = result.replace(columns=(*made, *beside))
            shown = shown.take(np.argsort(made[0].missing, kind="stable")[:1000])
        self.table.show_data(shown)
        return [heading, *lines]

    def accept(self) -> None:
        self.refresh()  # Enter may come before the pause after typing is over
        if self._ready is not None:
            super().accept()

    def commit(self) -> None:
        session, place, step = self.target.session, self.target.place, self._ready
        item = session.study.get(self.target.item.id, DataItem)
        if step is None or item is None:
            return
        if (
            place is None
            and isinstance(step, Recode | ReverseScore)
            and made_from(session.study, item, step)
        ):
            self._ask_if_correction(item, step)
        elif place is None:
            add_steps(session, item.id, step)
        else:
            steps = (*item.steps[:place], step, *item.steps[place + 1 :])
            put_data(session, step.description, item.replace(steps=steps))

    def _ask_if_correction(self, item: DataItem, step: Recode | ReverseScore) -> None:
        session = self.target.session
        made = quoted(made_from(session.study, item, step), 4)
        question = (
            f"{made} was worked out from {quoted(step.overwrites, 4)}. Is this change a "
            "correction, so that it should be worked out again from the new values?"
        )
        answer = dialogs.ask(self.target.parent, question, _CORRECTION, "No, leave it as it is")
        if answer == _CORRECTION:
            change_data(session, step.description, item.id, lambda s: with_recoding(s, item, step))
        elif answer:
            add_steps(session, item.id, step.replace(keep_scores=True))


def show_line(editor: QWidget, shown: bool) -> None:
    """Show or hide a field together with its name."""
    if line := editor.parentWidget():
        line.setVisible(shown)


def column_options(names: Sequence[str], nothing: str) -> dict[str, str]:
    return {"": nothing} | {name: name[:80] for name in names}
