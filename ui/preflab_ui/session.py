"""The open study and everything that the workspaces share. They talk only through this."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from preflab import catalog
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError, Problem
from preflab.study.added_columns import with_renamed_classes
from preflab.study.carrying import carried_over
from preflab.study.document import Study
from preflab.study.items import DataItem, new_id
from preflab.study.log import LogEntry
from preflab.study.run import Run
from preflab.study.running import Request
from preflab.study.subject import Subject
from preflab.study.updating import Update, update
from preflab_ui.history import Edit, rebased, step_name
from preflab_ui.widgets.editing import finish_editing
from preflab_ui.workers import tasks
from preflab_ui.workers.garbage import Collector
from preflab_ui.workers.jobs import Job, Lane, Warm, wait_for
from preflab_ui.workers.worker import Task, fault

# In the order in which a new study needs them.
_QUICK_MODULES = (
    "preflab.data.reading.read",
    "preflab_ui.workers.tasks",
    "preflab_ui.manuscript.tasks",
    "preflab.export.excel",
    "preflab.export.word",
    "preflab_ui.results.figures.export",
)


class Unsaved(Protocol):
    """What a screen holds that is never saved with the study."""

    @property
    def at_stake(self) -> str:
        """A sentence on what closing the study would lose, if anything."""


class Session(QObject):
    changed = Signal()  # the study is another one
    started_afresh = Signal()  # and is not an edit of the last
    erased = Signal()  # values have been removed for good, so no copy of them may stay
    job_added = Signal(object)  # one that the user should see in the queue
    problems_found = Signal(str, object, str)  # heading, Problems, id of the data they concern
    updated = Signal(object)  # an Update that has been taken in
    remarked = Signal(str, object)  # a result's name, and what to check about its classes
    announced = Signal(str)  # a passing message for the status bar

    # Requests, which the window routes to the right workspace.
    workspace_wanted = Signal(str)  # "start", "design", "data", "models" or "results"
    item_wanted = Signal(str)  # by id
    rows_wanted = Signal(str, object)  # a data set's id, and row numbers as in its file
    form_wanted = Signal(str, object, object)  # analysis, {slot: id}, and a Spec or None to guess
    variant_wanted = Signal(str)  # the form of a run, for a new one that carries on its work
    comparison_wanted = Signal(object)  # the ids of runs
    manuscript_export_wanted = Signal(str)  # ".docx" or ".xlsx"
    help_wanted = Signal(str)  # a page's name
    import_wanted = Signal(object)  # a Path, or None to ask for one
    example_wanted = Signal(str)  # the key of an analysis, a paper's example or a tutorial

    def __init__(self) -> None:
        super().__init__()
        self.study = Study()
        self.path: Path | None = None
        self.current_data = ""  # the id of the data set that the user last looked at
        # By run, what its panel must keep while the study is open, but never save with it.
        self.unsaved: dict[str, Unsaved] = {}
        self._collector = Collector(self)
        self.history = QUndoStack(self)
        self.history.setUndoLimit(200)
        analyses = tuple(entry.module for entry in catalog.entries().values())
        self.fits = Lane(("preflab.study.updating", *analyses))
        self.quick = Lane(_QUICK_MODULES)
        self._fit_inputs: dict[Job, set[str]] = {}
        self._is_grouping = self._is_changing = False

    def edit(
        self, description: str, study: Study, merge: str = "", *, since: Study | None = None
    ) -> None:
        """Change the study, undoably. Consecutive edits with one `merge` key undo together.

        `since` is the study that it was made from, if a fit may have finished in the meantime.
        """
        if since is not None and since is not self.study:
            study = replace(rebased(since, study, self.study), prepared=study.prepared)
        self.history.push(Edit(description, self.study, study, self._change, merge))

    @contextmanager
    def as_one_step(self, description: str) -> Iterator[None]:
        """The edits made within it undo together."""
        self.history.beginMacro(description)
        self._is_grouping = True
        try:
            yield
        finally:
            self._is_grouping = False
            self.history.endMacro()

    def undo(self) -> None:
        """And say what, since it may be in another workspace."""
        if step := step_name(self.history.undoText()):
            self.history.undo()
            self.announced.emit(f"Undone: {step}. Redo brings it back.")

    def redo(self) -> None:
        if step := step_name(self.history.redoText()):
            self.history.redo()
            self.announced.emit(f"Redone: {step}")

    def _change(self, change: Callable[[Study], Study]) -> None:
        self.study = change(self.study)
        self._cancel_stranded_fits()
        was_changing, self._is_changing = self._is_changing, True
        try:
            self.changed.emit()
        finally:
            self._is_changing = was_changing

    def prepare_reports(self, *runs: Run) -> None:
        """Have them made on a thread, so that showing them next only builds widgets."""
        study = self.study

        def make() -> None:
            with suppress(Exception):  # it is raised again when shown
                Subject.of(study, *runs).result()

        if runs and not self._is_changing:  # no other event may come in the middle of an edit
            wait_for(make)

    def add_finished(self, study: Study) -> None:
        """Change the study without a step to undo."""
        self.study = study
        self.history.resetClean()
        self.changed.emit()

    def edit_for_good(self, study: Study) -> None:
        """Change the study so that Undo can go back no further than here."""
        self.history.clear()
        self.add_finished(study)

    def change_view(self, run_id: str, changes: Mapping[str, str], step: str = "") -> None:
        """Change what a run shows. Further changes to the same choices undo together.

        `step` names one that is undone alone, as where a choice holds a whole table.
        """

        def as_changed() -> Run | None:
            run = self.study.get(run_id, Run)
            if run and (view := run.view.changed(changes)) != run.view:
                return run.replace(view=view)
            return None

        if changed := as_changed():
            self.prepare_reports(changed)
        if changed := as_changed():  # a refit may have come in meanwhile
            study = with_renamed_classes(self.study.put(changed), changed)
            merge = "" if step else f"{run_id} {sorted(changes)}"
            self.edit(step or "Change the display", study, merge)

    def start_afresh(self, study: Study, path: Path | None, *, saved: bool = True) -> None:
        self.fits.cancel_all()
        self.quick.cancel_all()
        self.study, self.path, self.current_data = study, path, ""
        self.unsaved.clear()
        self.history.clear()
        if not saved:
            self.history.resetClean()
        self.started_afresh.emit()
        self.changed.emit()

    def add_data(self, name: str, data: Dataset, **details: object) -> str:
        """Add a data set and show it."""
        fields = {"id": new_id(), "name": self.study.unused_name(name), "source": data, **details}
        item = DataItem.model_validate(fields)
        self.edit(f"Add {item.name}", self.study.put(item))
        self.item_wanted.emit(item.id)
        return item.id

    def submit(
        self,
        lane: Lane,
        title: str,
        task: Task,
        failure: str,
        data_id: str = "",
        warm: Warm | None = None,
    ) -> Job:
        """Queue a task in view, with its problems reported under the heading `failure`."""
        job = lane.submit(title, task, warm=warm)
        job.failed.connect(lambda problems: self.report(failure, problems, data_id))
        self.job_added.emit(job)
        return job

    def start_fit(self, request: Request, like: str = "", suffix: str = "") -> Job:
        """Queue a fit. Its run joins the study when done, with the notes and View of `like`."""
        name = catalog.entry(request.analysis).name
        data_id = request.sources.get("data", "")
        task, failure = partial(tasks.fit, request), f"{name} could not be fitted"
        job = self.submit(
            self.fits, name, task, failure, data_id, lambda run: self.study.put(run).warmed()
        )
        job.succeeded.connect(partial(self._add_run, like, suffix))
        self._fit_inputs[job] = set(request.sources.values())
        job.ended.connect(partial(self._fit_inputs.pop, job))
        return job

    def _cancel_stranded_fits(self) -> None:
        """Such as after undoing the data set that was made for them."""
        for job, inputs in list(self._fit_inputs.items()):
            if not inputs <= self.study.items.keys():
                job.cancel()

    def _add_run(self, like: str, suffix: str, run: Run) -> None:
        remarks: Sequence[str] = ()
        if (old := self.study.get(like, Run)) and old.analysis == run.analysis:
            carried = carried_over(old, run)
            run, remarks = carried.run.replace(name=old.name), carried.remarks
        run = run.replace(name=self.study.unused_name(run.name + suffix))
        study = replace(self.study.put(run), log=(*self.study.log, LogEntry.of(run)))
        if self._is_grouping:  # or undoing that step would take the fit with it, unnamed
            self.add_finished(study)
        else:
            self.edit(f"Run {run.name}", study)
            self.history.resetClean()  # the log keeps the run even if it is undone
        took = f"{run.fit_seconds:.1f} s" if run.fit_seconds >= 0.1 else "under 0.1 s"
        self.announced.emit(f"{run.name} finished in {took}")
        if remarks:
            self.remarked.emit(run.name, remarks)

    def start_update(self, run_id: str = "") -> None:
        """Queue the refit of one result, or of all that are out of date, as one undoable step."""
        if not run_id and not self.study.freshness.stale:
            self.announced.emit("Every result is up to date")
            return
        title = f"Run {self.study.items[run_id].name} again" if run_id else "Update everything"
        if all(job.title != title for job in self.fits.jobs):
            task = partial(update, self.study.without_cache(), run_id)
            job = self.submit(self.fits, title, task, "The study was not updated")
            job.succeeded.connect(partial(self._take_update, title))

    def _take_update(self, title: str, done: Update) -> None:
        before = self.study
        study = wait_for(lambda: done.applied_to(before).warmed())
        finish_editing()  # the new fits get new pages
        if self.study is not before:  # what was typed may belong to a run that is replaced
            self._take_update(title, done)
            return
        if study is not before:
            self.edit(title, study)
        self.updated.emit(done)

    def report(self, heading: str, problems: Sequence[Problem], data_id: str = "") -> None:
        self.problems_found.emit(heading, problems, data_id)

    def report_fault(self, error: BaseException) -> None:
        known = isinstance(error, InputError)
        problems = error.problems if isinstance(error, InputError) else (fault(error),)
        self.report("That could not be done" if known else "PrefLab met an error", problems)

    def close(self) -> None:
        self.history.blockSignals(True)  # it would signal to widgets that are gone as it is freed
        self.fits.close()
        self.quick.close()
        self._collector.close()
