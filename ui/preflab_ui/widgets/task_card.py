"""Tasks drawn as a respondent sees them, with the answers marked."""

import html
from collections.abc import Sequence

from PySide6.QtCore import QEvent
from PySide6.QtGui import QResizeEvent, QTextOption
from PySide6.QtWidgets import QTextBrowser

from preflab.core.dataset import number_text
from preflab.core.design import Design
from preflab.surveys.joining.task_preview import Seen
from preflab.surveys.task_cards import RatingScale, card
from preflab_ui import theme
from preflab_ui.widgets.overrides import called_by_qt

_WORST = ("Worst", "Least")


@called_by_qt
class TaskCard(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self._shown: Sequence[Seen] = ()
        self._key, self._answered = "", False
        self._even = True  # the options' columns are equally wide
        self.setAccessibleName("Tasks as respondents see them")
        self.setOpenLinks(False)
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)  # a column widens for a long word
        self.document().setDocumentMargin(14)

    def show_task(self, design: Design, index: int) -> None:
        shown = card(design, index)
        self.show_seen([Seen(shown, shown.title, {})], design, answered=False)

    def show_seen(
        self, tasks: Sequence[Seen], design: Design | None, answered: bool = True
    ) -> None:
        self._shown, self._answered = tasks, answered
        self._key = RatingScale.of(design).key if design and design.kind == "rating" else ""
        self._draw()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and hasattr(self, "_key"):
            self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width() and self._even and self._overflows:
            place = self.verticalScrollBar().value()
            self._draw()
            self.verticalScrollBar().setValue(place)

    @property
    def _overflows(self) -> bool:
        return self.document().size().width() > self.viewport().width()

    def _draw(self) -> None:
        """With even columns, unless a long word needs the room of its neighbours."""
        for even in (True, False):
            self._even = even
            self.setHtml("".join(map(self._task, self._shown)))
            if not self._overflows:
                break

    def _task(self, seen: Seen) -> str:
        skipped = self._answered and not seen.marks and seen.rating is None
        caption = _text(seen.caption + " · not answered" * skipped)
        parts = [f'<p style="color:{_ink("muted")};margin:0 0 2px 0">{caption}</p>']
        if seen.card.question:
            parts.append(f'<p style="margin:0 0 6px 0"><b>{_text(seen.card.question)}</b></p>')
        rows = self._columns(seen) if seen.card.headings else self._listed(seen)
        parts.append(
            f'<table width="100%" cellpadding="5" border="1" style="border-collapse:collapse;'
            f'border-color:{_ink("line")};border-style:solid">'
            f"{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
        )
        if seen.rating is not None or self._key:
            given = "" if seen.rating is None else f"<b>Rated {number_text(seen.rating)}.</b> "
            parts.append(f'<p style="margin:6px 0 0 0">{given}{_text(self._key)}</p>')
        return "".join(parts) + '<p style="margin:0">&nbsp;</p>'

    def _columns(self, seen: Seen) -> list[str]:
        marks = [seen.marks.get(option.position, "") for option in seen.card.options]
        width = f'width="{74 // len(marks)}%"' if self._even else ""

        def line(label: str, cells: Sequence[str], bold: bool = False) -> str:
            padded = [*cells, *[""] * (len(marks) - len(cells))]
            body = (_cell(t, m, width, bold) for t, m in zip(padded, marks, strict=True))
            return f'<td bgcolor="{_ink("hover")}">{_text(label)}</td>{"".join(body)}'

        rows = [line("", [option.label for option in seen.card.options], bold=True)]
        rows += [line(label, cells) for label, cells in seen.card.rows]
        return [*rows, line("Answer", marks, bold=True)] if seen.marks else rows

    def _listed(self, seen: Seen) -> list[str]:
        marked = ((o.label, seen.marks.get(o.position, "")) for o in seen.card.options)
        return [
            _cell(label, mark, "", False)
            + (_cell(mark, mark, 'width="20%"', True) if self._answered else "")
            for label, mark in marked
        ]


def _cell(text: str, mark: str, width: str, bold: bool) -> str:
    is_top = mark and (mark == "Rank 1" or not mark.startswith("Rank "))
    fill = _ink("unsound_tint" if mark in _WORST else "good_tint" if is_top else "surface")
    content = f"<b>{_text(text)}</b>" if bold else _text(text)
    return f'<td align="center" valign="middle" bgcolor="{fill}" {width}>{content}</td>'


def _ink(name: str) -> str:
    return theme.colour(name).name()


def _text(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")
