"""What PrefLab understood of a choice file: its questions, a task, and each point to correct."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from preflab.choice.data.understanding import ReadAttribute, Understanding
from preflab.core.dataset import Dataset
from preflab.core.option_names import option_heading
from preflab.core.problem import listing
from preflab.core.proposal import Answer, Question, Use
from preflab.core.spec import Role, Spec
from preflab_ui.models.task_card import TaskCard
from preflab_ui.widgets.basics import Choice, button, clear, frame, label, row, scrolling, stack
from preflab_ui.widgets.notices import Notice

# By setting: its caption, and what it is called when empty.
_BASIC = {
    "respondent": ("People", "Choose…"),
    "task": ("Tasks", "In the order of the rows"),
    "chosen": ("The pick", "Choose…"),
    "rank": ("Ranks", "Not ranked"),
    "best": ("Best", "Choose…"),
    "worst": ("Worst", "−1 under Best"),
    "item": ("Items", "Choose…"),
    "alternative": ("Options", "In the order of the rows"),
    "would_take": ("Would they take it?", "Not asked"),
}
_CAPTIONS = {key: caption for key, (caption, _) in _BASIC.items()} | {
    "opt_out": "Opt-out",
    "available": "Not always offered",
    "constants": "The options are",
    "add": "Other columns",
    "highest_rank_is_best": "The best rank is",
    "would_take_level": "They would take it if",
}
_PER_LINE = 4
_MOST_LISTED = 200


class UnderstoodPanel(QWidget):
    corrected = Signal(object, bool)  # an Answer, and whether the rest must be proposed again
    answered = Signal(object, object)  # a Question and its Answer

    def __init__(self) -> None:
        super().__init__()
        self._data: Dataset | None = None
        self._uses: dict[str, Use] = {}
        self._asked: Sequence[Question] = ()
        self._questions = stack()
        self.headline, self.points = label("", "heading", wrap=True), label("", "muted", wrap=True)
        self.left_out = label("", "small", wrap=True)
        self.card = TaskCard()
        self.card.corrected.connect(lambda answer: self.corrected.emit(answer, False))
        self.choices: dict[str, Choice] = {}
        self._parts: dict[str, QWidget] = {}
        self._grid = QGridLayout()
        self._grid.setSpacing(8)
        summary = stack(self.headline, self.points, gap=2)
        parts = (self._questions, summary, self.card, self._grid, self.left_out, None)
        self._page = frame(stack(*parts, margins=(16, 10, 16, 8)))
        self.captions = dict(_CAPTIONS)
        self.setLayout(stack(scrolling(self._page)))

    def _add_choice(self, key: str) -> None:
        """Only once it is needed, since each list adds to the time that a form takes to open."""
        caption = self.captions[key]
        choice = self.choices[key] = Choice(caption)
        choice.activated.connect(partial(self._correct, key))
        self._parts[key] = frame(stack(label(caption, "caption"), choice, gap=2))

    def show_questions(self, questions: Sequence[Question]) -> None:
        """One at a time, so that the task stays in view."""
        if list(questions) == list(self._asked):
            return
        self._asked = questions
        clear(self._questions)
        for question in questions[:1]:
            notice = Notice()
            self._questions.addWidget(notice)
            count = f"Question 1 of {len(questions)}. " if len(questions) > 1 else ""
            answers = (
                button(answer.label[:40], partial(self.answered.emit, question, answer))
                for answer in question.answers
            )
            notice.say("caution", f"{count}{question.text}", frame(row(*answers, None)))
            if question.otherwise:
                notice.body.addWidget(label(question.otherwise, "small", wrap=True))

    def show_spec(self, spec: Spec, data: Dataset | None, left_out: Mapping[str, str]) -> None:
        self._data, values = data, {key: v for key, v in spec if spec.is_shown(key)}
        names = data.names if data else ()
        self._uses = dict.fromkeys(values.get("numeric", ()), "numeric")
        self._uses |= dict.fromkeys(values.get("categorical", ()), "categorical")
        offers = {
            key: ({"": empty, **{name: name for name in names}}, values[key])
            for key, (_, empty) in _BASIC.items()
            if key in values
        }
        if values.get("rank") and not values.get("chosen"):
            del offers["chosen"]
        for key, role in further_roles(spec).items():
            self.captions[key] = role.label
            offers = {key: ({"": "Choose…", **{n: n for n in names}}, values[key])} | offers
        if data is not None:
            offers |= _further_offers(values, data, set(spec.used_columns()))
        for key in ("rank", "would_take"):  # seldom wanted, and so last unless in use
            if key in offers and not values[key]:
                offers[key] = offers.pop(key)
        for part in self._parts.values():
            self._grid.removeWidget(part)
            part.hide()
        for place, (key, (options, value)) in enumerate(offers.items()):
            if key not in self.choices:
                self._add_choice(key)
            self.choices[key].offer(options, value)
            self._grid.addWidget(self._parts[key], *divmod(place, _PER_LINE))
            self._grid.setColumnStretch(place % _PER_LINE, 1)
            self._parts[key].show()
        unused = [f"{n} ({why})" for n, why in left_out.items() if n not in spec.used_columns()]
        self.left_out.setText(f"Not taken for attributes: {listing(unused, 8)}.")
        self.left_out.setVisible(bool(unused))

    def show_understanding(self, found: Understanding) -> None:
        self.headline.setText(found.headline)
        self.points.setText(" ".join(found.points))
        self.card.show_tasks(found.tasks, found.attributes, self._uses)

    def show_waiting(self) -> None:
        self.headline.setText("Reading the tasks…")
        self.points.setText("")
        self.card.show_tasks((), (), {})

    def show_no_tasks(self, why: str, headline: str = "The tasks cannot be shown yet") -> None:
        self.headline.setText(headline)
        self.points.setText(why)
        attributes = [ReadAttribute(name, (name,), "") for name in self._uses]
        self.card.show_tasks((), attributes, self._uses)

    def _correct(self, key: str, _index: int) -> None:
        value, caption = self.choices[key].currentData(), self.captions[key]
        if key in _BASIC or key not in _CAPTIONS:
            self.corrected.emit(Answer(caption, {key: value}), True)
            return
        if key in ("constants", "highest_rank_is_best"):
            answer = Answer(caption, {key: value in ("labelled", "highest")})
        elif key == "would_take_level":
            answer = Answer(caption, {key: value})
        elif key == "add":
            numeric = value and self._data and self._data.column(value).kind == "numeric"
            uses: dict[str, Use] = {value: "numeric" if numeric else "categorical"} if value else {}
            answer = Answer(caption, uses=uses)
        elif key == "available":
            answer = Answer(caption, {key: value}, {value: "unused"})
        else:
            kind, _, name = value.partition(":")
            settings = {
                "opt_out": name if kind == "column" else "",
                "opt_out_alternative": name if kind == "option" else "",
                "find_opt_out": kind != "none",
            }
            answer = Answer(caption, settings, {name: "unused"} if kind == "column" else {})
        self.corrected.emit(answer, False)


def further_roles(spec: Spec) -> dict[str, Role]:
    """The columns that an analysis needs beside the tasks themselves, such as its subgroups."""
    return {
        key: role
        for key, role in spec.controls().items()
        if isinstance(role, Role) and role.required and key not in _CAPTIONS
        if spec.is_shown(key) and isinstance(getattr(spec, key), str)
    }


def _further_offers(
    values: Mapping[str, Any], data: Dataset, used: set[str]
) -> dict[str, tuple[dict[str, str], str]]:
    """The options and the present value of each point that applies to this analysis."""
    basic = {values.get(key) for key in _BASIC}
    marks = [c.name for c in data.columns[:_MOST_LISTED] if c.name not in basic and c.is_binary]
    offers = {}
    if values.get("rank"):
        ends = {"lowest": "1", "highest": "The highest number"}
        offers["highest_rank_is_best"] = (
            ends,
            "highest" if values["highest_rank_is_best"] else "lowest",
        )
    if values.get("would_take") in data.names:
        levels = data.column(values["would_take"]).levels()[1][:_MOST_LISTED]
        meanings = {"": "It is 1 or yes", **{level: f"It is {level}" for level in levels}}
        offers["would_take_level"] = meanings, values["would_take_level"]
    if not (values.get("yes_no") or values.get("differences")):
        if "opt_out" in values and not values.get("would_take"):
            offers["opt_out"] = _opt_outs(values, data, marks)
        absent = {name: f"Where {name} is 0" for name in (*marks, values["available"]) if name}
        offers["available"] = {"": "Every row was offered", **absent}, values["available"]
        if "constants" in values:
            kinds = {"generic": "Unlabelled", "labelled": "Labelled, with constants"}
            offers["constants"] = kinds, "labelled" if values["constants"] else "generic"
    if "numeric" in values:
        free = {name: name for name in data.names if name not in used}
        offers["add"] = {"": "Add an attribute…", **free}, ""
    return offers


def _opt_outs(
    values: Mapping[str, Any], data: Dataset, marks: Sequence[str]
) -> tuple[dict[str, str], str]:
    options = {"found": "Recognise it, if any"}
    if "find_opt_out" in values:
        options["none"] = "None"
    if values.get("alternative") in data.names:
        levels = data.column(values["alternative"]).levels()[1][:_MOST_LISTED]
        options |= {f"option:{level}": option_heading(level) for level in levels}
    options |= {f"column:{n}": f"Where {n} is 1" for n in (*marks, values["opt_out"]) if n}
    if values["opt_out"]:
        return options, f"column:{values['opt_out']}"
    if values.get("opt_out_alternative"):
        return options, f"option:{values['opt_out_alternative']}"
    return options, "found" if values.get("find_opt_out", True) else "none"
