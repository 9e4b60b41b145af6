"""What a patient takes home: a page that explains the advice, and one with their answers."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFont,
    QImage,
    QPagedPaintDevice,
    QPainter,
    QPalette,
    QTextDocument,
)

from preflab.recommender.consulting.consultation import Opinion
from preflab.recommender.consulting.explanation import NOT_MEDICAL_ADVICE
from preflab.surveys.questionnaire.pages import Page
from preflab_ui.pictures import Picture, render

_WIDTH = 720
_CHART = Picture(width_mm=125, dpi=300)  # it is enlarged to the page, and its type with it
_PAIRS_ACROSS, _PAIRS_ON_A_PAGE = 2, 10


def _document(type_size: int) -> QTextDocument:
    document = QTextDocument()
    font = QFont(document.defaultFont())
    font.setPixelSize(type_size)
    document.setDefaultFont(font)
    document.setTextWidth(_WIDTH)
    return document


def explanation_page(opinion: Opinion, whose: str) -> QTextDocument:
    document = _document(15)
    html = f"<h2>Your preferences and your treatment</h2><p>{escape(whose)}</p>"
    for part in opinion.explanations:
        html += f"<h3>{escape(part.heading)}</h3><p>{escape(part.text)}</p>"
        if part.chart:
            image, key = QImage.fromData(render(part.chart, _CHART)), part.chart.key
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(key), image)
            width = 0.92 * _WIDTH
            height = width * image.height() / image.width()
            html += f'<p><img src="{key}" width={width:.0f} height={height:.0f}></p>'
    document.setHtml(f"{html}<p><b>{escape(NOT_MEDICAL_ADVICE)}</b></p>")
    return document


def answer_pages(answers: Sequence[tuple[Page, str]], whose: str) -> list[QTextDocument]:
    cells, documents = [_pair(page, answer) for page, answer in answers], []
    for first in range(0, len(cells), _PAIRS_ON_A_PAGE):
        own = cells[first : first + _PAIRS_ON_A_PAGE]
        rows = ("".join(own[n : n + _PAIRS_ACROSS]) for n in range(0, len(own), _PAIRS_ACROSS))
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        documents.append(document := _document(12))
        heading = f"<h2>Your answers</h2><p>{escape(whose)}</p>"
        document.setHtml(f"{heading}<table cellpadding=8 width=100%>{body}</table>")
    return documents


def _pair(page: Page, answer: str) -> str:
    grid = page.grids[0]
    rows = ["".join(f"<th align=left>{escape(t)}</th>" for t in (page.title, *grid.headings))]
    for attribute in grid.rows:
        texts = (attribute.label, *(cell.text for cell in attribute.cells))
        rows.append(
            "".join(f'<td style="padding-right: 8px">{escape(text)}</td>' for text in texts)
        )
    rows.append(f'<td colspan=3 bgcolor="#EEEEEE">Your answer: {escape(answer)}</td>')
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"<td width=50%><table cellpadding=1 cellspacing=0 width=100%>{body}</table></td>"


def print_pages(documents: Sequence[QTextDocument], device: QPagedPaintDevice) -> None:
    """Each is scaled to one page."""
    context = QAbstractTextDocumentLayout.PaintContext()
    context.palette.setColor(QPalette.ColorRole.Text, Qt.GlobalColor.black)  # in a dark theme too
    with QPainter(device) as painter:
        for place, document in enumerate(documents):
            if place:
                device.newPage()
            size = document.size()
            scale = min(device.width() / size.width(), device.height() / size.height())
            painter.resetTransform()
            painter.scale(scale, scale)
            document.documentLayout().draw(painter, context)
