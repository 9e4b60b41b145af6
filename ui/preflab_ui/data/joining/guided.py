"""A screen that sets up one step: questions on the left, and on the right what it would give."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from preflab.core.dataset import Dataset
from preflab.core.design import Design
from preflab.core.problem import InputError, counted, quoted
from preflab.data.steps.base import BaseStep
from preflab.surveys.joining.task_preview import Roles
from preflab_ui.data.applying import add_steps, patiently
from preflab_ui.data.joining.editors import CodesEditor, column_options
from preflab_ui.data.joining.respondents import RespondentView
from preflab_ui.session import Session
from preflab_ui.widgets.basics import Choice, frame, label, row, scrolling, stack
from preflab_ui.widgets.dialog import FormDialog
from preflab_ui.widgets.notices import Notice


class Unanswered(Exception):
    """The screen needs an answer first. The arguments are a heading and lines of advice."""


class GuidedDialog(FormDialog):
    def __init__(
        self, title: str, action: str, parent: QWidget, session: Session, data_id: str
    ) -> None:
        super().__init__(title, action, parent)
        self.session, self.data_id = session, data_id
        self.data = session.study.data(data_id)
        self.notice, self.view = Notice(), RespondentView()
        self.preview: QWidget = self.view
        self.form = stack(gap=8)
        self.outcome = stack(self.notice, self.view, None, gap=10)
        self.outcome.setStretch(1, 1000)
        questions = scrolling(frame(stack(self.form, None, margins=(0, 0, 8, 0))))
        questions.setFixedWidth(460)
        questions.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.body.addLayout(row(questions, self.outcome, gap=16, grow=self.outcome))

        self.resize(1120, 640)
        self._ready: BaseStep | None = None

    def start(self) -> None:
        self.refresh()
        self.ask(self.commit)
        if first := self.findChild(Choice):
            first.setFocus()

    def field(self, name: str, editor: QWidget | QLayout) -> QWidget:
        """Returns the whole line, so that it can be hidden."""
        title = label(name, wrap=True)
        title.setFixedWidth(130)
        self.form.addWidget(line := frame(row(title, editor, grow=editor)))
        return line

    def choice(self, name: str, options: Mapping[Any, str], value: Any = None) -> Choice:
        editor = Choice(name, options, value)
        self.field(name, editor)
        editor.activated.connect(lambda _: self.changed(editor))
        return editor

    def column(self, name: str, value: str, nothing: str = "Choose…") -> Choice:
        return self.choice(name, column_options(self.data.names, nothing), value)

    def changed(self, _editor: QWidget) -> None:
        self.refresh()

    def step(self) -> BaseStep:
        """Also shows the questions that now apply. May raise Unanswered or InputError."""
        raise NotImplementedError

    def refresh(self) -> None:
        study, self._ready = self.session.study, None
        bare = Dataset(columns=self.data.columns, rows=self.data.rows)
        try:
            step = self.step()
            result = patiently(study, lambda: step.apply(bare, study.value))
        except Unanswered as question:
            self.notice.say("info", *question.args)
        except InputError as error:
            self.notice.show_problems("This does not fit yet", error.problems)
        else:
            self._ready = step
            doubtful = any(note.level == "warning" for note in result.notes)
            notes = (note.text for note in result.notes)
            self.notice.say("caution" if doubtful else "good", self.present(result), *notes)
        self.preview.setVisible(self._ready is not None)
        self.confirm.setEnabled(self._ready is not None)

    def present(self, result: Dataset) -> str:
        """Shows the result, and returns a line about it."""
        return self.present_tasks(result, Roles(), None)

    def present_tasks(self, result: Dataset, roles: Roles, design: Design | None) -> str:
        self.view.show_data(result, roles, design)
        people = counted(self.view.who.count(), "respondent")
        return f"{people}, in {counted(result.size, 'row')}. Check a few against the survey."

    def commit(self) -> None:
        if self._ready is not None:
            add_steps(self.session, self.data_id, self._ready)


def confirmed_codes(
    editor: CodesEditor,
    counts: Mapping[str, int],
    meant: Sequence[int | None],
    options: Sequence[str],
) -> dict[str, int]:
    """Shows what each answer is taken to mean, and asks about those in doubt."""
    editor.offer(counts, meant, options)
    editor.show()
    if editor.undecided:
        raise Unanswered(
            f"Say what is meant by {quoted(editor.undecided)}",
            "Look up the codes in the survey itself. A wrong one gives wrong results.",
        )
    return editor.codes


def show_line(editor: QWidget, shown: bool) -> None:
    """Show or hide a field together with its label."""
    if line := editor.parentWidget():
        line.setVisible(shown)
