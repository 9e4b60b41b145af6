"""The content of one tab of a result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from PySide6.QtWidgets import QApplication, QGridLayout, QHBoxLayout, QLayout, QWidget

from preflab.core.figure import Figure
from preflab.core.figure_edits import edit_key
from preflab.core.result import Result
from preflab.core.table import Table
from preflab_ui.results.figures.dialogs import EditFigure
from preflab_ui.results.figures.view import FigureView
from preflab_ui.results.table_view import TableView
from preflab_ui.widgets.basics import button, frame, label, row, stack, tip

_TEXT_WIDTH = 860
_MARGINS = (24, 18, 24, 24)
_ZOOM_HINT = "Drag a box, or Ctrl+scroll, to zoom; double-click to go back. Click a key to hide it."


class Owner(Protocol):
    """What the page does for its tables and figures."""

    def change_view(self, changes: Mapping[str, str]) -> None: ...
    def save_figure(self, figure: Figure) -> None: ...
    def table_actions(self, table: Table) -> list[QWidget]: ...
    def classes_of(self, table: Table) -> Sequence[str]: ...
    def show_members(self, name: str) -> None: ...


def _column(*parts: QWidget | QLayout) -> QHBoxLayout:
    """No wider than is easy to read."""
    column = frame(stack(*parts))
    column.setMaximumWidth(_TEXT_WIDTH)
    return _flush_left(column)


def _flush_left(widget: QWidget) -> QHBoxLayout:
    layout = row(widget, grow=widget, gap=0)
    layout.addStretch(0)
    return layout


def items_page(items: Sequence[Table | Figure], owner: Owner) -> QWidget:
    page = stack(gap=24, margins=_MARGINS)
    for item in items:
        body, tools = _table(item, owner) if isinstance(item, Table) else _figure(item, owner)
        title = label(item.title, "heading", wrap=len(item.title) > 70)
        title.setMinimumWidth(420 if title.wordWrap() else 1)
        block = stack(row(title, *tools, None, gap=4), body, gap=6)
        if item.note:
            block.addLayout(_column(label(f"Note. {item.note}", "small", wrap=True, select=True)))
        page.addLayout(block)
    page.addStretch(1)
    return frame(page)


def _table(table: Table, owner: Owner) -> tuple[QLayout, list[QWidget]]:
    hint = "Click a row to open it." if table.links else ""
    if classes := owner.classes_of(table):
        hint = "Click a class to see its respondents."
        table = replace(table, links={row: {"class": name} for row, name in enumerate(classes)})
    view = TableView(table)
    view.followed.connect(
        (lambda to: owner.show_members(to["class"])) if classes else owner.change_view
    )
    copy = button("", view.copy, "quiet", "copy", name="Copy this table for Word or Excel")
    return _flush_left(view), [copy, *owner.table_actions(table), label(hint, "small")]


def _figure(figure: Figure, owner: Owner) -> tuple[QLayout, list[QWidget]]:
    view = FigureView(figure)
    view.followed.connect(owner.change_view)
    tools: list[QWidget] = []
    if figure.edit_key:
        view.toggled.connect(
            lambda name, shown: owner.change_view(
                {edit_key(figure, f"hide:{name}"): "" if shown else "yes"}
            )
        )

        def edit() -> None:
            dialog = EditFigure(figure, view.window())
            dialog.ask(lambda: owner.change_view(dialog.changes))

        tools.append(button("", edit, "quiet", "design", name="Edit the title, labels and colours"))
    save = partial(owner.save_figure, figure)
    tools.append(button("", save, "quiet", "save", name="Save as PNG, SVG or PDF"))
    tools.append(button("", view.reset_zoom, "quiet", "search", name="Reset the zoom"))
    tools[-1].setToolTip(tip(_ZOOM_HINT))
    return _column(view), tools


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
