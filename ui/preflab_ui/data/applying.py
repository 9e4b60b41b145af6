"""Changing a data set from anywhere in the window, without stalling it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from preflab.core.dataset import Dataset
from preflab.core.problem import InputError, refuse
from preflab.core.table import Table
from preflab.data.per_person import values_step
from preflab.data.step import BaseStep
from preflab.study.document import DataItem, Study
from preflab.study.run import Run
from preflab_ui.jobs import wait_for
from preflab_ui.session import Session

T = TypeVar("T")

_FEW_CELLS = 400_000


def is_large(data: Dataset) -> bool:
    return data.size * len(data.columns) >= _FEW_CELLS


def patiently(study: Study, work: Callable[[], T]) -> T:
    """Work on large data goes to a thread, while the window keeps painting."""
    sources = [item.source for item in study.all(DataItem)]
    tables = [*sources, *(done.data for done in study.prepared.values())]
    if not any(map(is_large, tables)):
        return work()
    QApplication.setOverrideCursor(Qt.CursorShape.BusyCursor)
    try:
        return wait_for(work)
    finally:
        QApplication.restoreOverrideCursor()


def put_data(session: Session, description: str, item: DataItem) -> None:
    """Add or replace a data set, undoably, even if one of its steps fails."""
    _commit(session, description, item, _prepared_with(session, item))


def add_steps(session: Session, data_id: str, *steps: BaseStep) -> bool:
    """Append steps, undoably. If one fails, it is reported and nothing changes."""
    item = session.study.get(data_id, DataItem)
    if item is None:
        return False
    longer = item.replace(steps=(*item.steps, *steps))
    study = _prepared_with(session, longer)
    done = study.preparation(data_id)
    if done.problems:
        earlier = done.count < len(item.steps)
        heading = "Repair or remove the failed step first" if earlier else "That could not be done"
        session.report(heading, done.problems, data_id)
        return False
    _commit(session, steps[-1].description, longer, study)
    return True


def _prepared_with(session: Session, item: DataItem) -> Study:
    study = session.study.put(item)
    return patiently(study, study.warmed)


def _commit(session: Session, description: str, item: DataItem, prepared: Study) -> None:
    # A fit may have joined the study while this was being prepared.
    session.edit(description[:80], replace(session.study.put(item), prepared=prepared.prepared))


def add_run_values(session: Session, run_id: str, table: Table) -> bool:
    """Add a result's per-person table to the data that it came from, matched by identifier."""
    study, heading = session.study, "The values were not added"
    run = study.get(run_id, Run)
    if run is None:
        return False
    data_id = run.sources.get("data", "")
    try:
        data = study.data(data_id)
        if not table.identifier and study.is_stale(run):
            cause = "The data have changed, and the result knows people only by their rows."
            raise refuse(cause, run.name, "Run the analysis again first.")
        used = run.spec.used_columns() or data.names
        step = patiently(study, lambda: values_step(table, data, used, run.name))
    except InputError as error:
        session.report(heading, error.problems)
        return False
    if not add_steps(session, data_id, step):
        return False
    session.announced.emit(f"{step.description}: done, in {study.items[data_id].name}")
    return True
