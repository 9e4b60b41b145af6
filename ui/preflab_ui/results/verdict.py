"""The verdict that stands above every table, with its warnings and notes."""

from preflab.core.problem import counted
from preflab.core.result import Result
from preflab_ui.widgets.basics import button, frame, label, scrolling, stack
from preflab_ui.widgets.notices import Notice

_WARNINGS_AT_FIRST = 2


class VerdictStrip(Notice):
    def __init__(self) -> None:
        super().__init__()
        self._expanded = False

    def show_result(self, result: Result) -> None:
        self._result = result
        warnings = [note.text for note in result.notes if note.level == "warning"]
        notes = [note.text for note in result.notes if note.level != "warning"]
        self.say(result.verdict.level, result.verdict.heading, result.verdict.text)
        shown = warnings + notes if self._expanded else warnings[:_WARNINGS_AT_FIRST]
        lines = [label(f"•  {text}", wrap=True, select=True) for text in shown]
        if len(lines) > 5:
            area = scrolling(frame(stack(*lines, None, gap=4)))
            area.setFixedHeight(170)
            self.body.addWidget(area)
        else:
            for line in lines:
                self.body.addWidget(line)
        more = len(warnings) - _WARNINGS_AT_FIRST
        rest = [counted(more, "more warning")] * (more > 0) + [counted(len(notes), "note")] * bool(
            notes
        )
        if rest:
            text = "Show less" if self._expanded else f"Show {' and '.join(rest)}"
            self.buttons.addLayout(stack(button(text, self._toggle, "link"), None))

    def _toggle(self) -> None:
        self._expanded = not self._expanded
        self.show_result(self._result)
