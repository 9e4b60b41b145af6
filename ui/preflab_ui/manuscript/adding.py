"""The button that puts a table or figure into the manuscript, wherever it is shown."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QPushButton

from preflab.manuscript.editing import holds, with_added
from preflab.manuscript.proposal import proposed
from preflab.study.items import ManuscriptEntry
from preflab_ui.session import Session
from preflab_ui.widgets.basics import button
from preflab_ui.workers.jobs import wait_for


def add_button(session: Session, entry: Callable[[], ManuscriptEntry]) -> QPushButton:
    def add() -> None:
        new, study = entry(), session.study  # making the entry may change the study
        if holds(study.manuscript, new):
            session.announced.emit(f"The manuscript already has '{new.title}'")
            return
        manuscript, rest = study.manuscript, ""
        if not manuscript.entries:  # one table alone would stand in the way of the proposal
            manuscript = wait_for(partial(proposed, study.without_cache()))
            rest = ", with the contents that PrefLab proposes"
        session.edit("Add to the manuscript", session.study.put(with_added(manuscript, [new])))
        session.announced.emit(f"Added '{new.title}' to the manuscript{rest}")

    return button("", add, "quiet", "manuscript-add", name="Add to the manuscript")
