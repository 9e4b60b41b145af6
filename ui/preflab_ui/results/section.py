"""The content of one tab of a result."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtWidgets import QApplication, QGridLayout, QHBoxLayout, QLayout, QWidget

from preflab.core.figure import Figure
from preflab.core.result import Result
from preflab.core.table import Table
from preflab_ui.results.figure_view import FigureView
from preflab_ui.results.table_view import TableView
from preflab_ui.widgets.basics import button, frame, label, row, stack

_TEXT_WIDTH = 860
_MARGINS = (24, 18, 24, 24)


def _column(*parts: QWidget | QLayout) -> QHBoxLayout:
    """No wider than is easy to read."""
    column = frame(stack(*parts))
    column.setMaximumWidth(_TEXT_WIDTH)
    layout = row(column, grow=column, gap=0)
    layout.addStretch(0)
    return layout


def items_page(
    items: Sequence[Table | Figure],
    follow: Callable[[Mapping[str, str]], None],
    use_as_data: Callable[[Table], None],
) -> QWidget:
    page = stack(gap=24, margins=_MARGINS)
    for item in items:
        heading = row(label(item.title, "heading"), gap=4)
        view: TableView | FigureView
        if isinstance(item, Table):
            view = TableView(item)
            heading.addWidget(button("", view.copy, "quiet", "copy", name=f"Copy {item.title}"))
            if item.use == "data" or item.identifier is not None:
                heading.addWidget(button("Open as a data set", partial(use_as_data, item), "link"))
            if item.links:
                heading.addWidget(label("Click a row to open it.", "small"))
            body = row(view, grow=view, gap=0)
            body.addStretch(0)
        else:
            view = FigureView(item)
            body = _column(view)
        view.followed.connect(follow)
        heading.addStretch(1)
        note = (
            [_column(label(f"Note. {item.note}", "small", wrap=True, select=True))]
            if item.note
            else []
        )
        page.addLayout(stack(heading, body, *note, gap=6))
    page.addStretch(1)
    return frame(page)


def methods_page(result: Result) -> QWidget:
    text = "\n\n".join([result.methods, *result.references])
    copy = button(
        "", lambda: QApplication.clipboard().setText(text), "quiet", "copy", name="Copy the methods"
    )
    settings = QGridLayout()
    settings.setColumnStretch(1, 1)
    settings.setHorizontalSpacing(24)
    for index, (name, value) in enumerate(result.settings):
        settings.addWidget(label(name, "muted"), index, 0)
        settings.addWidget(label(value, wrap=True, select=True), index, 1)
    content = _column(
        row(label("Methods, for your manuscript", "heading"), copy, None, gap=4),
        label(result.methods, wrap=True, select=True),
        *(label(reference, "small", wrap=True, select=True) for reference in result.references),
        row(label("Settings", "heading"), margins=(0, 16, 0, 0)),
        settings,
    )
    return frame(stack(content, None, margins=_MARGINS))
