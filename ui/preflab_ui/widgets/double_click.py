"""For a button that can appear under the pointer between the two clicks of a double click."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from preflab_ui.widgets.overrides import called_by_qt


@called_by_qt
class _SecondClickFilter(QObject):
    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.MouseButtonDblClick


def ignore_second_click(widget: QWidget) -> None:
    widget.installEventFilter(_SecondClickFilter(widget))
