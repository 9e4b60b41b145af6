"""Keeps a choice file's form, its proposal and the account of what was understood in step."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import listing
from preflab.core.proposal import Answer, Proposal, Question, Use
from preflab.core.spec import LevelOf, Pairs, PerColumn, Spec
from preflab.study.recipes.proposals import propose
from preflab.study.running import Request
from preflab.surveys.proposal import lacks_its_design
from preflab_ui.models.form import SpecForm
from preflab_ui.models.guessing import guessed
from preflab_ui.models.understood import UnderstoodPanel, further_roles
from preflab_ui.session import Session
from preflab_ui.workers import tasks
from preflab_ui.workers.jobs import Job

_USES: tuple[Use, ...] = ("numeric", "categorical")
_UNUSED: Use = "unused"


class ChoiceReading(QObject):
    def __init__(self, session: Session, key: str, form: SpecForm, panel: UnderstoodPanel) -> None:
        super().__init__(form)
        self._session, self._key, self._form, self.panel = session, key, form, panel
        self._proposal = Proposal({})
        self._proposed: Mapping[str, Any] = {}  # the form's values at the time
        self._decided: dict[str, Any] = {}  # the user's own word on the file's layout
        self._answered: list[Question] = []
        self._job: Job | None = None
        panel.corrected.connect(self._correct)
        panel.answered.connect(self._answer)

    def forget(self) -> None:
        self._proposal, self._decided, self._answered = Proposal({}), {}, []
        self._proposed = {}
        self.panel.show_waiting()

    def start(self, inputs: Inputs) -> None:
        self.forget()
        self._propose(inputs, {})

    def _proposal_for(self, inputs: Inputs, given: Mapping[str, Any]) -> tuple[Proposal, Spec]:
        proposal = guessed(inputs, partial(propose, self._key, inputs, given))
        return proposal, self._form.spec_type.parse(proposal.settings)

    def _propose(self, inputs: Inputs, given: Mapping[str, Any]) -> None:
        self._proposal, spec = self._proposal_for(inputs, given)
        self._answered = []
        self._proposed = dict(spec)
        self._form.show_spec(spec, inputs)

    @property
    def questions(self) -> list[Question]:
        """Changing what a question is about, anywhere on the form, answers it too."""
        now = dict(self._form.lenient_spec())
        return [
            question
            for question in self._proposal.questions
            if question not in self._answered
            and _subject(question, now) == _subject(question, self._proposed)
        ]

    @property
    def is_unsettled(self) -> bool:
        """Whether nothing of the user's is lost by proposing again, as after reshaping the data."""
        spec = self._form.lenient_spec()
        untouched = bool(self._proposal.settings) and dict(spec) == self._proposed
        own = self._decided or self._answered
        return bool((untouched and not own) or self.questions or spec.missing_roles())

    def _answer(self, question: Question, answer: Answer) -> None:
        self._answered.append(question)
        self._correct(answer, question.is_basic)

    def _correct(self, answer: Answer, is_basic: bool) -> None:
        spec = self._form.lenient_spec()
        columns = {value for value in answer.settings.values() if value and isinstance(value, str)}
        if not is_basic:
            self._form.change(answer.applied_to(dict(spec)))
        elif self._only_names_a_variable(answer, columns):
            self._decided |= answer.settings
            unused = Answer(answer.label, answer.settings, dict.fromkeys(columns, _UNUSED))
            self._form.change(unused.applied_to(dict(spec)))
        else:
            self._propose_again(answer, columns)

    def _only_names_a_variable(self, answer: Answer, columns: set[str]) -> bool:
        """Such as the subgroups of a model that is already set up, which needs no new proposal."""
        spec = self._form.lenient_spec()
        attributes = _uses(dict(spec)).keys()
        is_free = not columns & (set(spec.used_columns()) - attributes)
        is_further = further_roles(spec).keys() >= answer.settings.keys()
        return bool(answer.settings) and is_further and is_free and dict(spec) != self._proposed

    def _propose_again(self, answer: Answer, columns: set[str]) -> None:
        """Whatever differs from the last proposal is the user's own, and stays."""
        spec, inputs = self._form.lenient_spec(), Inputs(self._form.inputs)
        proposed = self._proposed or dict(self._proposal_for(inputs, {})[1])
        own = {name: value for name, value in spec if value != proposed[name]}
        controls = spec.controls()
        by_column = {n: v for n, v in own.items() if isinstance(controls[n], PerColumn | Pairs)}
        plain = {
            name: value
            for name, value in own.items()
            if name not in (*_USES, *by_column) and not isinstance(controls[name], LevelOf)
        }
        self._decided = {
            name: value
            for name, value in (self._decided | plain).items()
            if not (isinstance(value, str) and value in columns)
        }
        if "chosen" in answer.settings:
            self._decided.pop("chosen_level", None)
        if "would_take" in answer.settings:
            self._decided.pop("would_take_level", None)
        if answer.settings.get("rank"):
            self._decided.pop("chosen", None)
        self._decided |= answer.settings
        self._propose(inputs, self._decided)
        before, now = _uses(proposed), self._form.lenient_spec()
        others = set(now.used_columns()) - _uses(self._proposed).keys()
        wanted = dict.fromkeys(before.keys() - set(spec.used_columns()), _UNUSED) | _uses(
            dict(spec)
        )
        uses = {c: use for c, use in wanted.items() if use != before.get(c) and c not in others}
        if uses or by_column:
            self._form.change(Answer("", uses=uses).applied_to(dict(now)) | by_column)

    def show_form(self) -> None:
        """At once, while the account of the tasks has yet to be worked out."""
        if self._job is not None:
            self._job.cancel()
        spec, data = self._form.lenient_spec(), self._form.inputs.get("data")
        known = data if isinstance(data, Dataset) else None
        self.panel.show_spec(spec, known, self._proposal.left_out)
        self.panel.show_questions(questions := self.questions)
        missing, further = spec.missing_roles(), further_roles(spec)
        unsettled = missing or any(question.is_basic for question in questions)
        if known is not None and unsettled and lacks_its_design(known):
            self.panel.show_no_tasks(
                "The file holds only the answers. The attributes are in the design that was "
                "fielded: import it, go to Data, and press Join to the design.",
                "Join these answers to their design first",
            )
        elif known is not None and missing and further.keys() >= set(missing):
            self.panel.show_no_tasks(
                " ".join(further[key].help for key in missing),
                f"Below, choose a column for {listing([further[key].label for key in missing])}",
            )
        elif known is None or missing:
            self.panel.show_no_tasks(
                "Choose the columns that are still missing below. If each row holds all of a "
                "person's answers, first go to Data: press Reshape if the row also holds the "
                "levels shown, or else join the answers to their design."
            )
        elif unsettled:
            self.panel.show_no_tasks("They depend on your answer.")

    def describe(self, request: Request) -> None:
        if any(question.is_basic for question in self.questions):
            return
        self._job = self._session.quick.submit("", partial(tasks.understand, request), "understand")
        self._job.succeeded.connect(self.panel.show_understanding)
        self._job.failed.connect(lambda problems: self.panel.show_no_tasks(problems[0].cause))


def _uses(values: Mapping[str, Any]) -> dict[str, Use]:
    return {column: use for use in _USES for column in values.get(use, ())}


def _subject(question: Question, values: Mapping[str, Any]) -> list[object]:
    keys = (key for answer in question.answers for key in answer.settings)
    columns = (column for answer in question.answers for column in answer.uses)
    uses = ([c in values.get(use, ()) for use in _USES] for c in columns)
    tasks_named = [values.get("task")] if question.is_basic else []
    return [*(values.get(key) for key in keys if key != "attribute_of"), *uses, *tasks_named]
