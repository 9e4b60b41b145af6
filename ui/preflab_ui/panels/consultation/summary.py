"""The one-page summary of a consultation."""

from collections.abc import Sequence
from datetime import date
from html import escape

from PySide6.QtCore import QSizeF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFont,
    QPagedPaintDevice,
    QPainter,
    QPalette,
    QTextDocument,
)

from preflab.export.clipboard import table_html
from preflab.recommender import wording
from preflab.recommender.consultation import Opinion
from preflab.recommender.questions import Question

_WIDTH = 720.0


def summary(
    opinion: Opinion,
    questions: Sequence[Question],
    ratings: Sequence[float | None],
    midpoint: float,
) -> QTextDocument:
    def answer(rating: float | None) -> str:
        if rating is None or rating == midpoint:
            return "Not rated" if rating is None else "No preference"
        return f"{'A' if rating < midpoint else 'B'}, by {abs(rating - midpoint):.3g}"

    rows = [("A", "B", "You preferred")]
    rows += [
        ("; ".join(q.first), "; ".join(q.second), answer(r))
        for q, r in zip(questions, ratings, strict=True)
    ]
    answers = ""
    for index, cells in enumerate(rows):
        cell = "<td>{}</td>" if index else "<th align=left>{}</th>"
        answers += f"<tr>{''.join(cell.format(escape(text)) for text in cells)}</tr>"
    document = QTextDocument()
    font = QFont(document.defaultFont())
    font.setPixelSize(12)
    document.setDefaultFont(font)
    document.setHtml(
        f"<h1>Preference consultation</h1><p>{date.today():%d %B %Y}</p>"
        f"<p><b>{escape(wording.RESEARCH_ONLY)}</b></p>"
        f"<h2>{escape(opinion.headline)}</h2><p>{escape(opinion.detail)}</p>"
        f"<br>{'<br>'.join(map(table_html, opinion.tables))}"
        f"<h3>Your answers</h3><table cellpadding=3 width=100%>{answers}</table>"
    )
    document.setTextWidth(_WIDTH)
    return document


def print_on_one_page(document: QTextDocument, device: QPagedPaintDevice) -> None:
    size: QSizeF = document.size()
    scale = min(device.width() / size.width(), device.height() / size.height())
    with QPainter(device) as painter:
        painter.scale(scale, scale)
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette.setColor(
            QPalette.ColorRole.Text, Qt.GlobalColor.black
        )  # in a dark theme too
        document.documentLayout().draw(painter, context)
