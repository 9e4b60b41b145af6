"""The icon that shows a column's type."""

from PySide6.QtGui import QIcon

from preflab.core.dataset import Column
from preflab_ui import theme

KIND_LABELS = {"numeric": "Numeric", "categorical": "Categorical", "identifier": "Identifier"}
_INKS = {"numeric": "link", "binary": "good", "categorical": "caution", "identifier": "muted"}
_GLANCE = 5000


def column_icon(column: Column) -> QIcon:
    """Judged on rows from all through the table, since a million would stall the window."""
    name: str = column.kind
    if name != "identifier" and len(column.texts or ()) <= 4:
        step = len(column.cells) // _GLANCE | 1
        if column.model_copy(update={"cells": column.cells[::step]}).is_binary:
            name = "binary"
    return theme.icon(name, _INKS[name])
