"""A Figure on the screen, with the values of the nearest point on hover."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip

from preflab.core.figure import Axis, Figure
from preflab_ui import theme
from preflab_ui.results.figure_parts import CategoryAxis, Legend, NumberAxis, group_runs
from preflab_ui.results.figure_series import Drawn, draw_series, hover_text

_REACH = 14  # pixels


class FigureView(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    followed = Signal(object)  # a point's changes to the View

    def __init__(self, figure: Figure, colours: theme.Colours | None = None) -> None:
        super().__init__()
        self._colours = colours
        self.setAntialiasing(True)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.show_figure(figure)
        theme.current.changed.connect(self._redraw)

    def _redraw(self) -> None:
        self.show_figure(self.figure)

    def show_figure(self, figure: Figure) -> None:
        self.figure = figure
        colours = self._colours or theme.current.colours
        ink = QColor(colours.text)
        self.ci.clear()
        self.ci.setContentsMargins(0, 0, 24, 0)
        self.setBackground(colours.surface)
        self.setAccessibleName(figure.title)
        across, down = (figure.y, figure.x) if figure.horizontal else (figure.x, figure.y)
        axes = {
            "bottom": self._axis("bottom", across, colours),
            "left": self._axis("left", down, colours),
        }
        self.plot = pg.PlotItem(axisItems=axes, enableMenu=False)
        self.plot.hideButtons()
        self.plot.setMouseEnabled(False, False)
        self.plot.setAspectLocked(figure.square)
        self.plot.invertY(bool(down.categories))
        self.ci.addItem(self.plot, row=1, col=0)
        for side, axis, angle in (("bottom", across, 90), ("left", down, 0)):
            self.plot.showAxis(side, not axis.hidden)
            self.plot.getAxis(side).setZValue(-1000)  # the grid goes behind the data
            self._backdrop(axis, angle, colours)
        self.drawn = [draw_series(figure, index, ink) for index in range(len(figure.series))]
        for drawn in self.drawn:
            for item in drawn.items:
                self.plot.addItem(item)
        for axis, set_range in ((across, self.plot.setXRange), (down, self.plot.setYRange)):
            limits = (-0.5, len(axis.categories) - 0.5) if axis.categories else axis.limits
            if limits:
                set_range(*limits, padding=0 if axis.categories else 0.02)
        keys = {
            d.series.name: (d.series.name, d.colour, d.symbol) for d in self.drawn if d.series.name
        }
        if len(keys) > 1:
            self.ci.addItem(
                Legend(list(keys.values()), self.font(), ink, self._toggle), row=0, col=0
            )
        self.setFixedHeight(self._height(len(keys) > 1))

    def _height(self, legend: bool) -> int:
        figure = self.figure
        if not figure.horizontal:
            return 460 if figure.square else 340
        each = 8 if any(series.kind == "bars" for series in figure.series) else 6
        row = max(self.fontMetrics().height() + 10, each * len(figure.series) + 12)
        return len(figure.x.categories) * row + 60 + 30 * legend

    def _axis(self, side: str, axis: Axis, colours: theme.Colours) -> object:
        if axis.categories:
            return CategoryAxis(side, axis, self.font(), QColor(colours.text))
        item = NumberAxis(side, axis)
        item.setPen(colours.edge)
        item.setTextPen(colours.muted)
        item.setTickFont(self.font())
        item.setTickPen(colours.line)
        item.setGrid(255)
        if axis.label:
            item.setLabel(html.escape(axis.label), color=colours.text)
        return item

    def _backdrop(self, axis: Axis, angle: int, colours: theme.Colours) -> None:
        for _, first, _ in group_runs(axis)[1:]:
            divider = pg.InfiniteLine(first - 0.5, angle, pg.mkPen(colours.line))
            self.plot.addItem(divider, ignoreBounds=True)
        for value in axis.guides:
            pen = pg.mkPen(colours.faint, width=1.2, style=Qt.PenStyle.DashLine)
            self.plot.addItem(pg.InfiniteLine(value, angle, pen))

    def _toggle(self, name: str, shown: bool) -> None:
        for drawn in self.drawn:
            if drawn.series.name == name:
                for item in drawn.items:
                    item.setVisible(shown)

    def _nearest(self, place: QPoint) -> tuple[Drawn, int] | None:
        box = self.plot.getViewBox()
        point = box.mapSceneToView(self.mapToScene(place))
        (along, across), (along_unit, across_unit) = (point.x(), point.y()), box.viewPixelSize()
        if self.figure.horizontal:
            along, across, along_unit, across_unit = across, along, across_unit, along_unit
        best, found = float(_REACH), None
        for drawn in self.drawn:
            y = drawn.series.y
            if not drawn.items or not drawn.items[0].isVisible() or drawn.series.kind == "text":
                continue
            if drawn.series.kind == "bars":  # anywhere on a bar counts
                y = np.clip(across, np.minimum(y, 0), np.maximum(y, 0))
            gaps = np.hypot((drawn.x - along) / along_unit, (y - across) / across_unit)
            if np.nanmin(gaps) < best:
                best, found = np.nanmin(gaps), (drawn, int(np.nanargmin(gaps)))
        return found

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        found = self._nearest(event.position().toPoint())
        text = hover_text(self.figure, found[0].series, found[1]) if found else ""
        QToolTip.showText(event.globalPosition().toPoint(), text, self)
        linked = found is not None and found[1] in found[0].series.links
        self.setCursor(Qt.CursorShape.PointingHandCursor if linked else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        found = self._nearest(event.position().toPoint())
        if found and found[1] in found[0].series.links:
            self.followed.emit(found[0].series.links[found[1]])

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the page scrolls
