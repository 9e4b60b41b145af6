"""One task of a choice file as the respondent saw it, with how each attribute is read."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel

from preflab.choice.data.understanding import ReadAttribute, ShownTask
from preflab.core.proposal import Answer, Use
from preflab_ui.widgets.basics import (
    Choice,
    ElidedLabel,
    button,
    clear,
    frame,
    label,
    row,
    rule,
    stack,
    tip,
)

_USES = {"numeric": "Amount", "categorical": "Levels", "unused": "Leave out"}
_GATHERED = {"": "Levels", "apart": "Separate attributes", "unused": "Leave out"}
_LONGEST_CELL = 120
_LETTERS_ACROSS = 64  # bold capitals, in the smallest window


class TaskCard(QFrame):
    corrected = Signal(object)  # an Answer

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._tasks: Sequence[ShownTask] = ()
        self._attributes: Sequence[ReadAttribute] = ()
        self._uses: Mapping[str, Use] = {}
        self._place = 0
        self.heading = label("", "strong", wrap=True)
        self._steps = [
            button("", partial(self._step, -1), "quiet", "left", name="Previous task"),
            button("", partial(self._step, 1), "quiet", "right", name="Next task"),
        ]
        self._table = stack()
        top = row(*self._steps, self.heading, gap=4, grow=self.heading)
        self.setLayout(stack(top, self._table, gap=0, margins=(12, 4, 12, 8)))

    def show_tasks(
        self,
        tasks: Sequence[ShownTask],
        attributes: Sequence[ReadAttribute],
        uses: Mapping[str, Use],
    ) -> None:
        """Columns that are not among `uses`, such as a list of items, have no choice of use."""
        if (tasks, attributes, uses) != (self._tasks, self._attributes, self._uses):
            self._tasks, self._attributes, self._uses = tasks, attributes, uses
            self._step(0)
        self.setVisible(bool(tasks or attributes))

    def _step(self, by: int) -> None:
        self._place = (self._place + by) % max(len(self._tasks), 1)
        task = self._tasks[self._place] if self._tasks else ShownTask("Attributes", ())
        self.heading.setText(task.heading)
        for step in self._steps:
            step.setVisible(len(self._tasks) > 1)
        clear(self._table)
        grid = QGridLayout()
        grid.setHorizontalSpacing(6)
        grid.setVerticalSpacing(0)
        self._table.addWidget(frame(grid))
        last, lines = len(task.options) + 1, 2 * len(self._attributes) + 1
        grid.setColumnStretch(0, 3)
        letters = _LETTERS_ACROSS // (2 * max(len(task.options), 3) + 3)  # in one unit of stretch
        for place, option in enumerate(task.options, start=1):
            grid.setColumnStretch(place, 2)
            later = option.mark.startswith("Rank ") and option.mark != "Rank 1"
            if option.mark and not later:
                tint = "caution" if option.mark == "Worst" else "info"
                grid.addWidget(frame(row(), tint), 0, place, lines, 1)
            sign = "·" if later else "✓"
            mark = f"  {sign} {option.mark}" if option.mark else ""
            grid.addWidget(
                _cell(
                    option.name, letters, "accent" if option.mark and not later else "strong", mark
                ),
                0,
                place,
            )
            for number, text in enumerate(option.cells, start=1):
                grid.addWidget(
                    _cell(text or "–", letters, "" if text else "muted"), 2 * number, place
                )
        if self._uses:
            grid.addWidget(label("Read as", "caption"), 0, last)
        for number, attribute in enumerate(self._attributes, start=1):
            grid.addWidget(rule(), 2 * number - 1, 0, 1, last + 1)
            title_line, summary = (
                _wrapped(attribute.title, 3 * letters, "strong"),
                ElidedLabel("small", lines=3),
            )
            summary.setText(attribute.summary)
            grid.addLayout(stack(title_line, summary, gap=0, margins=(0, 2, 0, 2)), 2 * number, 0)
            if attribute.columns[0] in self._uses:
                grid.addWidget(self._use_choice(attribute), 2 * number, last)

    def _use_choice(self, attribute: ReadAttribute) -> Choice:
        columns, name = attribute.columns, f"Read {attribute.title} as"
        gathered = len(columns) > 1
        choice = (
            Choice(name, _GATHERED) if gathered else Choice(name, _USES, self._uses[columns[0]])
        )
        choice.setFixedWidth(130)

        def correct() -> None:
            if (use := choice.currentData()) == "apart":
                self.corrected.emit(Answer(name, {"attribute_of": {c: c for c in columns}}))
            elif use:
                self.corrected.emit(Answer(name, uses=dict.fromkeys(columns, use)))

        choice.activated.connect(correct)
        return choice


def _wrapped(text: str, longest_word: int, role: str, ending: str = "") -> QLabel:
    """A label breaks lines only at spaces, so longer words are given places where it may."""

    def breakable(word: re.Match[str]) -> str:
        parts = re.findall(rf"[^_./]{{1,{longest_word - 1}}}[_./]?|[_./]", word[0])
        return "\N{ZERO WIDTH SPACE}".join(parts)

    short = text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 1]}…"
    found = label(re.sub(rf"\S{{{longest_word + 1},}}", breakable, short) + ending, role, wrap=True)
    found.setToolTip("" if short == text else tip(text))
    found.setMinimumWidth(40)
    return found


def _cell(text: str, letters: int, role: str, ending: str = "") -> QLabel:
    cell = _wrapped(text, 2 * letters, role, ending)
    cell.setAlignment(Qt.AlignmentFlag.AlignCenter)
    cell.setContentsMargins(4, 6, 4, 6)
    return cell
