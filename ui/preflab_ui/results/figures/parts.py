"""The axes and legend of a figure. They paint the user's text as plain text."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from preflab.core.figure import Axis
from preflab_ui.widgets.overrides import called_by_qt

_Align = Qt.AlignmentFlag
_WIDEST_LABEL = 220.0


def group_runs(axis: Axis) -> list[tuple[str, int, int]]:
    """Each group of categories with its first and last position."""
    runs, first = [], 0
    for name, members in groupby(axis.groups):
        last = first + len(list(members)) - 1
        runs.append((name, first, last))
        first = last + 1
    return runs


class NumberAxis(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, side: str, axis: Axis) -> None:
        self._axis = axis
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, tickLength=4, tickTextOffset=6, hideOverlappingLabels=False)

    def tickSpacing(self, least: float, most: float, size: float) -> list[tuple[float, float]]:
        spacing = super().tickSpacing(least, most, size * 1.6)
        return [(max(1, round(step)), 0) for step, _ in spacing] if self._axis.integer else spacing

    def tickStrings(self, values: Sequence[float], _scale: float, _spacing: float) -> list[str]:
        factor, sign = (100, "%") if self._axis.percent else (1, "")
        return [f"{round(v * factor, 10):z,.10g}{sign}".replace("-", "−") for v in values]


@called_by_qt
class CategoryAxis(pg.AxisItem):  # type: ignore[misc]
    """Category names beside or under the plot, with their groups further out."""

    def __init__(self, side: str, axis: Axis, font: QFont, ink: QColor) -> None:
        super().__init__(side)
        self._axis, self._font, self._ink = axis, font, ink
        self._bold = QFont(font)
        self._bold.setWeight(QFont.Weight.DemiBold)
        self._line = QFontMetricsF(font).height()
        self._turned = False
        self.fit_to(800)

    def fit_to(self, width: float) -> None:
        """Take no more of a figure that wide than leaves the plot readable."""
        axis = self._axis
        names, groups = _widest(axis.categories, self._font), _widest(axis.groups, self._bold)
        if self.orientation == "left":
            scale = min(1.0, 0.5 * width / (names + groups))
            self._names_width, self._groups_width = names * scale, groups * scale
            self.setWidth(self._names_width + self._groups_width + 10)
            return
        # Names that cannot be wrapped into their place are turned on their side.
        words = [word for name in axis.categories for word in name.split()]
        room = (width - 90) / len(axis.categories)
        self._turned = _widest(words, self._font) - 12 > room or names > 2.2 * room
        wrapped = self._line * (2 if names - 12 > room else 1)
        self._names_height = min(names, 130) if self._turned else wrapped + 2
        self.setHeight(
            self._names_height + self._line * (bool(axis.groups) + bool(axis.label)) + 10
        )

    def _place(self, position: float) -> float:
        fraction = (position - min(self.range)) / (max(self.range) - min(self.range))
        return float(fraction * (self.height() if self.orientation == "left" else self.width()))

    def _write(self, painter: QPainter, area: QRectF, text: str, font: QFont, flags: Any) -> None:
        flags |= Qt.TextFlag.TextWordWrap
        metrics = QFontMetricsF(font)
        room = area.width() * min(3, max(1, area.height() // self._line))
        whole = text
        while room > 10:
            needed = metrics.boundingRect(area, flags, text)
            if (
                needed.width() <= area.width() + 1
                and needed.height() <= max(area.height(), self._line) + 1
            ):
                break
            text = metrics.elidedText(whole, Qt.TextElideMode.ElideMiddle, room)
            room *= 0.9
        painter.setFont(font)
        painter.drawText(area, flags, text)

    def paint(self, painter: QPainter, _option: object, _widget: object) -> None:
        painter.setPen(self._ink)
        names = [(name, index, index) for index, name in enumerate(self._axis.categories)]
        for is_group, runs in ((False, names), (True, group_runs(self._axis))):
            font = self._bold if is_group else self._font
            for text, first, last in runs:
                start, end = self._place(first - 0.5), self._place(last + 0.5)
                if self.orientation == "left":
                    left = 0 if is_group else self._groups_width
                    width = self._groups_width - 8 if is_group else self._names_width
                    area = QRectF(left, start, width, end - start)
                    flags = (
                        _Align.AlignLeft if is_group else _Align.AlignRight
                    ) | _Align.AlignVCenter
                else:
                    top, height = (
                        (self._names_height + 6, self._line + 1)
                        if is_group
                        else (4, self._names_height)
                    )
                    area = QRectF(start, top, end - start, height)
                    flags = _Align.AlignHCenter | _Align.AlignTop
                crowding = math.ceil(0.9 * self._line / max(self._place(1) - self._place(0), 0.01))
                upright = is_group or self.orientation == "left" or not self._turned
                skipped = (
                    not is_group
                    and first % crowding
                    and (self._turned or self.orientation == "left")
                )
                if skipped or not self.boundingRect().contains(area.center()):
                    continue
                painter.save()
                if not upright:
                    painter.translate(area.center())
                    painter.rotate(-90)
                    area = QRectF(
                        -area.height() / 2, -self._line / 2, area.height(), self._line + 1
                    )
                    flags = _Align.AlignRight | _Align.AlignVCenter
                self._write(painter, area, text, font, flags)
                painter.restore()
        if self._axis.label and self.orientation == "bottom":
            area = QRectF(0, self.height() - self._line - 1, self.width(), self._line + 1)
            self._write(painter, area, self._axis.label, self._font, _Align.AlignCenter)


def _widest(texts: Sequence[str], font: QFont) -> float:
    widths = [QFontMetricsF(font).horizontalAdvance(text) + 14 for text in texts]
    return min(max(widths, default=0), _WIDEST_LABEL)


@called_by_qt
class Legend(pg.GraphicsWidget):  # type: ignore[misc]
    """Keys that flow across the top of the plot. A click hides or shows a series."""

    def __init__(
        self,
        keys: Sequence[tuple[str, QColor, str]],  # name, colour and pyqtgraph symbol
        font: QFont,
        ink: QColor,
        toggle: Callable[[str, bool], None],
        hidden: frozenset[str],
    ) -> None:
        super().__init__()
        self._keys, self._font, self._ink, self._toggle = keys, font, ink, toggle
        self._hidden = set(hidden)
        self._areas: list[QRectF] = []
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.geometryChanged.connect(self._flow)

    def _flow(self) -> None:
        metrics = QFontMetricsF(self._font)
        x, y, line = 0.0, 0.0, metrics.height() + 6
        self._areas = []
        for name, _, _ in self._keys:
            width = metrics.horizontalAdvance(name) + 36
            if x and x + width > self.width():
                x, y = 0, y + line
            self._areas.append(QRectF(x, y, width, line))
            x += width
        self.setFixedHeight(y + line + 4)

    def paint(self, painter: QPainter, _option: object, _widget: object) -> None:
        painter.setFont(self._font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for (name, colour, symbol), area in zip(self._keys, self._areas, strict=False):
            painter.save()
            painter.setOpacity(0.3 if name in self._hidden else 1)
            painter.setPen(self._ink)
            painter.drawText(area.adjusted(19, 0, 0, 0), _Align.AlignVCenter, name)
            painter.translate(QPointF(area.left() + 7, area.center().y()))
            if symbol.startswith("line"):
                dashes = Qt.PenStyle.DotLine if symbol == "line-dashed" else Qt.PenStyle.SolidLine
                painter.setPen(pg.mkPen(colour, width=2, style=dashes, cosmetic=False))
                painter.drawLine(-6, 0, 8, 0)
            else:
                painter.scale(10, 10)
                painter.fillPath(pg.graphicsItems.ScatterPlotItem.Symbols[symbol], colour)
            painter.restore()

    def mouseClickEvent(self, event: Any) -> None:
        for (name, _, _), area in zip(self._keys, self._areas, strict=False):
            if area.contains(event.pos()):
                self._hidden ^= {name}
                self._toggle(name, name not in self._hidden)
                self.update()
