"""Labels, buttons and boxes in the window's style. Text is always shown as plain text."""

import html
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPalette, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QTabBar,
    QVBoxLayout,
    QWidget,
)
from shiboken6 import isValid

from preflab_ui import theme
from preflab_ui.widgets.editing import finish_editing
from preflab_ui.widgets.fitting import broken
from preflab_ui.widgets.overrides import called_by_qt

Part = QWidget | QLayout | int | None  # a number is a gap, and None takes up the spare room
Margins = int | tuple[int, int, int, int]
_WIDEST_CHOICE, _WIDEST_LIST = 320, 640
_AROUND_CHOICE = 46  # its padding and its arrow
_MEASURED_OPTIONS = 100


def tip(text: str) -> str:
    """A tooltip that wraps, and in which the user's text cannot act as markup."""
    return f"<span>{html.escape(text).replace(chr(10), '<br>')}</span>" if text else ""


def set_role(widget: QWidget, role: str) -> None:
    """Choose one of the looks in style.qss."""
    widget.setProperty("role", role)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def label(text: str = "", role: str = "", *, wrap: bool = False, select: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    if select:
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def button(
    text: str,
    action: Callable[[], object] | None = None,
    role: str = "",
    icon: str = "",
    *,
    name: str = "",
) -> QPushButton:
    """`name` describes a button that has only an icon."""
    widget = QPushButton(f"{' ' if icon and text else ''}{text.replace('&', '&&')}")
    widget.setProperty("role", role)
    widget.setAccessibleName(name or text)
    widget.setToolTip(tip(name))
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setAutoDefault(False)
    if icon:
        widget.setIcon(theme.icon(icon, "on_accent" if role == "primary" else "muted"))
    _on_click(widget, action)
    return widget


def _on_click(widget: QPushButton, action: Callable[[], object] | None) -> None:
    def namesakes(window: QWidget, name: str) -> list[QPushButton]:
        found = window.findChildren(QPushButton)
        return [other for other in found if other.accessibleName() == name and other.isVisible()]

    def click_successor(window: QWidget, name: str, place: int) -> None:
        for successor in namesakes(window, name)[place : place + 1]:
            successor.click()

    def act() -> None:
        window, name = widget.window(), widget.accessibleName()
        place = namesakes(window, name).index(widget) if widget.isVisible() else None
        finish_editing()
        if place is not None and not (isValid(widget) and widget.isVisible()):
            # What was typed has redrawn this part, and this button knows only the old values.
            QTimer.singleShot(0, window, lambda: click_successor(window, name, place))
        elif action is not None and widget.isEnabled():
            action()

    widget.clicked.connect(act)
    # A button with a menu opens it when pressed, and is never clicked.
    widget.pressed.connect(lambda: finish_editing() if widget.menu() else None)


def tab_bar(name: str) -> QTabBar:
    tabs = QTabBar(drawBase=False, expanding=False)
    tabs.setAccessibleName(name)
    tabs.tabBarClicked.connect(finish_editing)
    return tabs


def line_edit(name: str, placeholder: str = "", icon: str = "") -> QLineEdit:
    widget = QLineEdit(placeholderText=placeholder, clearButtonEnabled=icon == "search")
    widget.setAccessibleName(name)
    if icon:
        widget.addAction(theme.icon(icon), QLineEdit.ActionPosition.LeadingPosition)
    return widget


def tick_box(text: str) -> QCheckBox:
    widget = QCheckBox(text.replace("&", "&&"))
    widget.setAccessibleName(text)
    widget.pressed.connect(finish_editing)  # on macOS it does not take the keyboard
    return widget


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], gap: int, margins: Margins) -> None:
    layout.setSpacing(gap)
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)


def row(*parts: Part, gap: int = 8, margins: Margins = 0, grow: Part = None) -> QHBoxLayout:
    """`grow` is the part that takes the spare room."""
    layout = QHBoxLayout()
    _fill(layout, parts, gap, margins)
    if isinstance(grow, QWidget | QLayout):
        layout.setStretchFactor(grow, 1)
    return layout


def stack(*parts: Part, gap: int = 8, margins: Margins = 0, grow: Part = None) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, parts, gap, margins)
    if isinstance(grow, QWidget | QLayout):
        layout.setStretchFactor(grow, 1)
    return layout


def frame(layout: QLayout, role: str = "clear", width: int = 0) -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    if width:
        widget.setFixedWidth(width)
    return widget


def rule() -> QFrame:
    return frame(row(), "rule")


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    return area


def centred(content: QLayout, width: int) -> QScrollArea:
    """A scrolling page whose content is at most `width` wide."""
    column = frame(content)
    column.setMaximumWidth(width)
    return scrolling(frame(row(column, margins=24)))


def clear(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            clear(inner)


@called_by_qt
class Icon(QWidget):
    def __init__(self, name: str, ink: str = "muted", size: int = 20) -> None:
        super().__init__()
        self._shown = name, ink
        self.setFixedSize(size, size)

    def show_icon(self, name: str, ink: str) -> None:
        self._shown = name, ink
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            theme.paint_icon(painter, self.rect(), *self._shown)


@called_by_qt
class ElidedLabel(QLabel):
    """Text that gives way, with an ellipsis, when there is no room for it in so many lines."""

    def __init__(self, role: str = "", lines: int = 1) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._most = lines

    @property
    def lines(self) -> list[str]:
        """As they are drawn."""
        return broken(self.fontMetrics(), self.text(), self.width(), self._most)

    def setText(self, text: str) -> None:
        super().setText(text)
        if self.testAttribute(Qt.WidgetAttribute.WA_Resized):  # until then its width is a guess
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if self._most > 1:
            self.setFixedHeight(len(self.lines) * self.fontMetrics().height())

    def paintEvent(self, _event: QPaintEvent) -> None:
        lines = self.lines
        self.setToolTip(tip(self.text()) if " ".join(lines) != self.text() else "")
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, "\n".join(lines))


@called_by_qt
class Choice(QComboBox):
    """A drop-down of values with labels. `activated` tells of the user's own changes.

    It asks for the width of its labels. Given less, it wraps them over at most `lines`.
    """

    def __init__(
        self,
        name: str,
        options: Mapping[Any, str] | None = None,
        value: Any = None,
        *,
        lines: int = 1,
    ) -> None:
        super().__init__()
        self._most = lines
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        self.setMaxVisibleItems(20)
        self.offer(options or {}, value)

    def offer(self, options: Mapping[Any, str], value: Any = None) -> None:
        self.clear()
        for key, text in options.items():
            self.addItem(text, key)
        self.setCurrentIndex(max(self.findData(value), 0))
        self.updateGeometry()
        self._fit()

    def _labels(self) -> list[str]:
        return [self.itemText(n) for n in range(min(self.count(), _MEASURED_OPTIONS))]

    def _whole_width(self) -> int:
        widths = map(self.fontMetrics().horizontalAdvance, self._labels())
        return max(widths, default=0) + _AROUND_CHOICE

    def sizeHint(self) -> QSize:
        return super().sizeHint().expandedTo(QSize(min(self._whole_width(), _WIDEST_CHOICE), 0))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self._whole_width(), _WIDEST_LIST))
        super().showPopup()

    def _field(self) -> QRect:
        option, box = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        return self.style().subControlRect(
            box, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )

    def lines_of(self, text: str) -> list[str]:
        """As they are drawn."""
        return broken(self.fontMetrics(), text, self._field().width(), self._most)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """As tall as any label needs, so that choosing another moves nothing."""
        if self._most > 1:
            lines = max((len(self.lines_of(text)) for text in self._labels()), default=1)
            self.setMinimumHeight(lines * self.fontMetrics().height() + 8 if lines > 1 else 0)

    def paintEvent(self, _event: QPaintEvent) -> None:
        """As Qt's, except that a long label wraps, or ends in an ellipsis."""
        option, lines = QStyleOptionComboBox(), self.lines_of(self.currentText())
        self.initStyleOption(option)
        option.currentText = lines[0]
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            if len(lines) == 1:
                painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
            else:
                area = QRect(self._field().left() + 1, 0, self.width(), self.height())
                painter.setPen(option.palette.color(QPalette.ColorRole.Text))
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, "\n".join(lines))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a page must not change a setting


@called_by_qt
class Tile(QPushButton):
    """A large button with a layout of its own."""

    def __init__(self, name: str, content: QLayout, action: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("role", "tile")
        self.setAccessibleName(name)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(True)  # so that Enter opens it, as Space does
        self.setLayout(content)
        self._content = content
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        _on_click(self, action)

    def sizeHint(self) -> QSize:
        return self._content.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._content.minimumSize()


class Fold(QWidget):
    """A section that opens on a click."""

    opening = Signal()

    def __init__(self, title: str, *, opened: bool = False) -> None:
        super().__init__()
        self.body = stack(gap=12, margins=(4, 0, 4, 12))
        self._content = frame(self.body)
        self.header = button(
            title, lambda: self.set_open(self._content.isHidden()), "fold", "right"
        )
        self.setLayout(stack(rule(), self.header, self._content, gap=0))
        self.set_open(opened)

    def set_open(self, opened: bool) -> None:
        self.is_open = opened
        if opened:
            self.opening.emit()
        self._content.setVisible(opened)
        self.header.setIcon(theme.icon("down" if opened else "right"))


def empty_state(icon: str, title: str, text: str, *actions: QWidget) -> QFrame:
    """What belongs in a workspace that has nothing in it yet, and how to get it."""
    words = label(text, "muted", wrap=True)
    words.setAlignment(Qt.AlignmentFlag.AlignCenter)
    words.setFixedWidth(460)
    lines = (Icon(icon, "faint", 56), label(title, "title"), words)
    centre = (row(None, part, None) for part in lines)
    return frame(stack(None, *centre, 8, row(None, *actions, None), None, 60, gap=12))
