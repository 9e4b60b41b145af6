"""Inline messages: a coloured strip with an icon, never a dialog."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from preflab.core.problem import Problem, by_mouse, counted
from preflab_ui.widgets.basics import Icon, button, clear, label, row, set_role, stack

_MOST_PROBLEMS = 3


class Notice(QFrame):
    """`level` is "info", "good", "caution" or "unsound"."""

    outlasts_jobs = False  # until it says something else

    def __init__(self, *, closable: bool = False) -> None:
        super().__init__()
        self._icon = Icon("info")
        self.heading = label("", "strong", wrap=True, select=True)
        self.body = stack(gap=4)
        self.buttons = row()
        words = stack(self.heading, self.body, gap=2)
        layout = row(
            stack(self._icon, None), words, self.buttons, gap=10, margins=(12, 8, 12, 8), grow=words
        )
        if closable:
            layout.addLayout(stack(button("", self.hide, "quiet", "close", name="Dismiss"), None))
        self.setLayout(layout)
        self.hide()

    def say(self, level: str, heading: str, *lines: str | QWidget) -> None:
        self.level, self.outlasts_jobs = level, False
        set_role(self, level)
        self._icon.show_icon(level, "link" if level == "info" else level)
        self.heading.setText(by_mouse(heading))
        self.setAccessibleName(heading)
        clear(self.body)
        clear(self.buttons)
        for line in lines:
            self.body.addWidget(
                label(by_mouse(line), wrap=True, select=True) if isinstance(line, str) else line
            )
        self.show()

    def make_way_for_a_job(self) -> None:
        if not self.outlasts_jobs:
            self.hide()

    def show_problems(
        self,
        heading: str,
        problems: Sequence[Problem],
        show_rows: Callable[[Sequence[int]], object] | None = None,
    ) -> None:
        self.say("unsound", heading)
        for problem in problems[:_MOST_PROBLEMS]:
            where = f" ({problem.where})" if problem.where else ""
            text = label(
                f"{problem.cause}{where}\n{by_mouse(problem.remedy)}", wrap=True, select=True
            )
            line = row(text, grow=text)
            if problem.rows and show_rows:
                line.addWidget(button("Show rows", partial(show_rows, problem.rows), "link"))
            self.body.addLayout(line)
        if (more := len(problems) - _MOST_PROBLEMS) > 0:
            self.body.addWidget(label(f"And {counted(more, 'more problem')}.", "muted"))

    @property
    def text(self) -> str:
        """Its lines, including those that Qt has yet to draw, but not those taken away."""
        lines = (part for part in self.findChildren(QLabel) if not _is_put_away(part))
        return "\n".join(part.text() for part in lines)


def _is_put_away(widget: QWidget) -> bool:
    return widget.isHidden() and widget.testAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide)
