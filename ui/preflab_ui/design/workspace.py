"""The Design workspace."""

from PySide6.QtWidgets import QWidget

from preflab_ui.session import Session
from preflab_ui.widgets.basics import button, empty_state, row


class Workspace(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        text = "This version analyses answers that you already have. It cannot design a survey yet."
        action = button(
            "Import data", lambda: session.import_wanted.emit(None), "primary", "import"
        )
        self.setLayout(row(empty_state("design", "Survey design", text, action)))
