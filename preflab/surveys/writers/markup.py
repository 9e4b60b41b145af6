"""Tasks as HTML, for the platforms that show it."""

import csv
import html
import io
import re
from collections.abc import Iterable, Sequence

from preflab.surveys.task_cards import Card, Question

# Each of these starts a tag, a piped value or an expression on some platform; a leading sign
# starts a formula if the file is opened in a spreadsheet.
_ACTIVE = re.compile(r"[\[\]{}$|\\]|^[-+=@]")
_CELL = "border:1px solid #b8c0cc;padding:8px 12px;"
_SHADE = "background:#eef2f7;"


def escaped(text: str) -> str:
    lines = (html.escape(" ".join(line.split())) for line in text.strip().splitlines())
    return _ACTIVE.sub(lambda found: f"&#{ord(found[0])};", "<br>".join(lines))


def table(card: Card) -> str:
    """Empty where the options themselves say everything."""
    if not card.headings:
        return ""
    width = f"width:{75 // len(card.headings)}%;"
    head = "".join(
        f'<th scope="col" style="{_CELL}{_SHADE}{width}text-align:center">{escaped(heading)}</th>'
        for heading in card.headings
    )
    body = "".join(
        f'<tr><th scope="row" style="{_CELL}{_SHADE}text-align:left">{escaped(label)}</th>'
        + "".join(f'<td style="{_CELL}text-align:center">{escaped(cell)}</td>' for cell in cells)
        + "</tr>"
        for label, cells in card.rows
    )
    return (
        f'<table style="border-collapse:collapse;width:100%"><tr><td></td>{head}</tr>{body}</table>'
    )


def introduction(card: Card) -> str:
    """What stands above the two questions of a best-worst task."""
    return f"<p>{escaped(card.question)}</p>{table(card)}"


def question_html(card: Card, question: Question) -> str:
    """A question's text, with the task's table if it is the task's only question."""
    return f"<p>{escaped(question.numbered)}</p>{table(card) if len(card.questions) == 1 else ''}"


def delimited(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()
