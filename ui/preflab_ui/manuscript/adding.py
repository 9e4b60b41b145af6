"""The button that puts a table or figure into the manuscript, wherever it is shown."""

from collections.abc import Callable

from PySide6.QtWidgets import QPushButton

from preflab.manuscript.editing import holds, with_added
from preflab.study.items import ManuscriptEntry
from preflab_ui.session import Session
from preflab_ui.widgets.basics import button


def add_button(session: Session, entry: Callable[[], ManuscriptEntry]) -> QPushButton:
    def add() -> None:
        new, study = entry(), session.study  # making the entry may change the study
        if holds(study.manuscript, new):
            session.announced.emit(f"The manuscript already has '{new.title}'")
            return
        manuscript = study.manuscript.replace(unopened=study.manuscript.awaits_proposal)
        session.edit("Add to the manuscript", study.put(with_added(manuscript, [new])))
        session.announced.emit(f"Added '{new.title}' to the manuscript")

    return button("", add, "quiet", "manuscript-add", name="Add to the manuscript")
