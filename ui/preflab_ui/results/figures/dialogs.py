"""Editing a figure's words and colours, and choosing how to save it."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QColorDialog, QPushButton, QWidget

from preflab.core.figure import Figure
from preflab.core.figure_edits import edit_key
from preflab_ui.pictures import Picture
from preflab_ui.widgets.basics import Choice, button, label, line_edit, row, tick_box
from preflab_ui.widgets.dialog import FormDialog

_WIDTHS = {
    "85": "One column (85 mm)",
    "130": "One and a half (130 mm)",
    "175": "Full width (175 mm)",
}
_FORMATS = {
    "png 300": "PNG, 300 dpi",
    "png 600": "PNG, 600 dpi",
    "svg 300": "SVG (vector)",
    "pdf 300": "PDF (vector)",
}
_MOST_COLOURS = 15


class EditFigure(FormDialog):
    def __init__(self, figure: Figure, parent: QWidget) -> None:
        super().__init__("Edit the figure", "Apply", parent)
        self._figure = figure
        self.changes: dict[str, str] = {}
        across, down = ("y", "x") if figure.horizontal else ("x", "y")
        for part, name in (
            ("title", "Title"),
            (across, "Horizontal axis"),
            (down, "Vertical axis"),
        ):
            axis = getattr(figure, part)
            if part == "title" or not (axis.hidden or (axis.categories and part == down)):
                line = line_edit(name, "PrefLab's own")
                line.setText(figure.title if part == "title" else axis.label)
                line.textEdited.connect(partial(self._set, part))
                self.add_field(name, line)
        first = {series.name: i for i, series in reversed(list(enumerate(figure.series)))}
        shown = sorted(index for name, index in first.items() if name or len(first) == 1)
        for index in shown[:_MOST_COLOURS]:
            name = figure.series[index].name
            swatch = button("Change…", name=f"Colour of {name or 'the figure'}")
            swatch.clicked.connect(partial(self._pick, swatch, name, figure.colour(index)))
            _paint(swatch, QColor(figure.colour(index)))
            self.add_field(name or "Colour", row(swatch, None))
        self.footer.insertWidget(0, button("Reset", self._reset))

    def _set(self, part: str, value: str) -> None:
        self.changes[edit_key(self._figure, part)] = value

    def _pick(self, swatch: QPushButton, name: str, start: str, _checked: bool = False) -> None:
        if (colour := QColorDialog.getColor(QColor(start), self)).isValid():
            _paint(swatch, colour)
            self._set(f"colour:{name}", colour.name())

    def _reset(self) -> None:
        for part in ("title", "x", "y", *(f"colour:{s.name}" for s in self._figure.series)):
            self._set(part, "")
        self.accept()


def _paint(swatch: QPushButton, colour: QColor) -> None:
    pixmap = QPixmap(32, 32)
    pixmap.fill(colour)
    swatch.setIcon(QIcon(pixmap))


class SaveFigure(FormDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__("Save the figure", "Save…", parent)
        self._format = self._choice("Format", _FORMATS, "png 300")
        self._width = self._choice("Width", _WIDTHS, "175")
        self._grey = tick_box("Greyscale")
        self.add_field("", self._grey)
        self.body.addWidget(label("The title is left for your caption.", "small"))

    def _choice(self, name: str, options: Mapping[str, str], value: str) -> Choice:
        choice = Choice(name, options, value)
        self.add_field(name, choice)
        return choice

    @property
    def picture(self) -> Picture:
        kind, dpi = self._format.currentData().split()
        return Picture(kind, float(self._width.currentData()), int(dpi), self._grey.isChecked())
