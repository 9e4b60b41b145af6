"""The light and dark colours, and icons that follow them."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import QByteArray, QObject, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from preflab_resources import resource
from preflab_ui.places import preferences
from preflab_ui.widgets.overrides import called_by_qt


@dataclass(frozen=True)
class Colours:
    ground: str = "#F4F6F9"
    surface: str = "#FFFFFF"
    text: str = "#1B2430"
    muted: str = "#5A6575"
    faint: str = "#97A0AD"
    line: str = "#DDE2E9"
    edge: str = "#C3CBD6"
    grid: str = "#EBEEF2"
    hover: str = "#F7F9FC"
    accent: str = "#1F5FA8"
    accent_hover: str = "#184E8C"
    link: str = "#1F5FA8"
    tint: str = "#E2ECF8"
    on_accent: str = "#FFFFFF"
    good: str = "#1C7A43"
    good_tint: str = "#E6F4EB"
    caution: str = "#9A6200"
    caution_tint: str = "#FFF4D9"
    unsound: str = "#B3261E"
    unsound_tint: str = "#FCE8E6"


LIGHT = Colours()
DARK = Colours(
    ground="#181C22",
    surface="#21262E",
    text="#E6EAF0",
    muted="#A3ADBB",
    faint="#6F7A89",
    line="#343B46",
    edge="#4A5361",
    grid="#2C323C",
    hover="#272D37",
    accent="#2F72BF",
    accent_hover="#3C82D2",
    link="#7DB4F2",
    tint="#27394F",
    good="#6FCF97",
    good_tint="#1D3428",
    caution="#F2C14E",
    caution_tint="#3A321B",
    unsound="#F28B82",
    unsound_tint="#422524",
)


class _Theme(QObject):
    changed = Signal()
    colours = LIGHT
    follows_system = False


current = _Theme()


def colour(name: str) -> QColor:
    return QColor(getattr(current.colours, name))


def follow_preference(choice: str = "") -> None:
    """Apply 'light', 'dark' or 'system', and remember it; by default, the last choice."""
    if choice:
        preferences().setValue("theme", choice)
    choice = str(preferences().value("theme", "system"))
    hints = QApplication.styleHints()
    if not current.follows_system:
        current.follows_system = True
        hints.colorSchemeChanged.connect(lambda _scheme: follow_preference())
    system_dark = hints.colorScheme() == Qt.ColorScheme.Dark
    apply(DARK if choice == "dark" or (choice == "system" and system_dark) else LIGHT)


def apply(colours: Colours) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    current.colours = colours
    if not application.styleSheet():
        application.setStyle("Fusion")
    role, palette = QPalette.ColorRole, QPalette(colour("surface"), colour("ground"))
    for roles, name in (
        ((role.Base, role.Button, role.ToolTipBase), "surface"),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), "text"),
        ((role.Highlight, role.Accent), "accent"),
        ((role.HighlightedText,), "on_accent"),
        ((role.PlaceholderText,), "faint"),
        ((role.Link, role.LinkVisited), "link"),
        ((role.AlternateBase,), "hover"),
    ):
        for each in roles:
            palette.setColor(each, colour(name))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour("faint"))
    application.setPalette(palette)
    base = application.font().pointSizeF()
    scales = {"hero": 2.4, "title": 1.5, "heading": 1.17, "small": 0.93}
    sizes = {name: round(base * scale, 1) for name, scale in scales.items()}
    sheet = Template(resource("style.qss").read_text(encoding="utf-8"))
    icons = Path(str(resource("icons"))).as_posix()
    application.setStyleSheet(sheet.substitute(asdict(colours), icons=icons, **sizes))
    current.changed.emit()


@cache
def _renderer(name: str, ink: str) -> QSvgRenderer:
    source = resource("icons", f"{name}.svg").read_text(encoding="utf-8")
    return QSvgRenderer(QByteArray(source.replace("currentColor", ink).encode()))


def paint_icon(painter: QPainter, area: QRect | QRectF, name: str, ink: str = "muted") -> None:
    side = min(area.width(), area.height())
    square = QRectF(0, 0, side, side)
    square.moveCenter(QRectF(area).center())
    _renderer(name, getattr(current.colours, ink)).render(painter, square)


@called_by_qt
class _Engine(QIconEngine):
    """Paints from the SVG each time, so icons are sharp at any scale and follow the theme."""

    def __init__(self, name: str, ink: str) -> None:
        super().__init__()
        self._name, self._ink = name, ink

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        ink = "link" if state == QIcon.State.On and self._ink == "muted" else self._ink
        paint_icon(painter, rect, self._name, "faint" if mode == QIcon.Mode.Disabled else ink)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _Engine(self._name, self._ink)


@cache
def icon(name: str, ink: str = "muted") -> QIcon:
    """The icon `name`.svg, drawn in one of the theme's colours."""
    return QIcon(_Engine(name, ink))
