"""A small dialog of labelled fields."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QLayout, QWidget

from preflab_ui.widgets.basics import button, label, row, stack


class FormDialog(QDialog):
    def __init__(self, title: str, action: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(460)
        self.body = stack(gap=10)
        self.confirm = button(action, self.accept, "primary")
        self.confirm.setDefault(True)
        self.footer = row(None, button("Cancel", self.reject), self.confirm)
        parts = (label(title, "title"), self.body, 4, self.footer)
        self.setLayout(stack(*parts, gap=14, margins=20, grow=self.body))
        self.finished.connect(self.deleteLater)

    def add_field(self, name: str, field: QWidget | QLayout) -> None:
        title = label(name, wrap=True)
        title.setFixedWidth(130)
        self.body.addLayout(row(title, field, grow=field))

    def ask(self, then: Callable[[], object]) -> None:
        """Show it, and call `then` if the user confirms."""
        self.accepted.connect(then)
        self.open()
