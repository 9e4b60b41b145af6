"""The Rasch workbench and the health-state cards. Their widgets load when they are first shown."""

from PySide6.QtWidgets import QWidget

from preflab_ui.panels import Panel
from preflab_ui.session import Session


def _workbench(session: Session, run_id: str) -> QWidget:
    from preflab_ui.panels.rasch.workbench import Workbench

    return Workbench(session, run_id)


def _cards(session: Session, run_id: str) -> QWidget:
    from preflab_ui.panels.rasch.cards import CardsPanel

    return CardsPanel(session, run_id)


PANELS = (
    Panel("Workbench", lambda run: run.analysis == "rasch", _workbench, refits=True),
    Panel("Cards", lambda run: run.analysis == "health-states", _cards),
)
