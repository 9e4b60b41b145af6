"""New, Open, Save and Recover: nothing here may lose unsaved work."""

import hashlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from preflab import catalog
from preflab.core import portable
from preflab.core.problem import InputError, refuse
from preflab.study.document import Study
from preflab.study.paper_examples import PAPER_EXAMPLES
from preflab.study.run import Run
from preflab.study.running import Request
from preflab.study.saving.file import (
    SUFFIX,
    forget_earlier_version,
    keep_earlier_version,
    open_study,
    save_study,
    unreadable_problems,
)
from preflab.study.sharing import copy_for_sharing
from preflab.study.tutorials import TUTORIAL_STUDIES
from preflab.surveys.questionnaire.interview import FIELDWORK_SUFFIX
from preflab_ui import dialogs
from preflab_ui.places import preferences
from preflab_ui.session import Session
from preflab_ui.shell.autosave import Autosave, Leftover
from preflab_ui.widgets.editing import finish_editing
from preflab_ui.workers import tasks
from preflab_ui.workers.jobs import wait_for
from preflab_ui.workers.preloading import IMPORTING

_MOST_RECENT = 8


def recent_studies() -> list[Path]:
    names = str(preferences().value("recent", "")).splitlines()
    return [Path(name) for name in names]


class _Stamp(NamedTuple):
    modified: int = 0
    digest: str = ""  # none for a file that is not there

    def is_overtaken_by(self, now: "_Stamp") -> bool:
        """A synced or restored file can differ and still bear an older date."""
        return bool(now.digest) and (now.digest != self.digest or now.modified > self.modified)


class StudyFiles(QObject):
    saved = Signal()

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self.autosave = Autosave(session)
        self._kept: set[Path] = set()  # studies whose earlier version has been kept since opening
        self._stamp = _Stamp()  # of the file, when it was last read or written
        self._erased = False  # whether the file holds values that the study has erased
        session.erased.connect(self._note_erasure)

    def _note_erasure(self) -> None:
        self._erased = True

    def may_discard(self) -> bool:
        """Offer to save unsaved work. False if the user wants to stay."""
        finish_editing()
        # A job with a tag only keeps the screen up to date. The others are imports and exports.
        files = [job.title for job in self._session.quick.jobs if not job.tag]
        if self._session.fits.jobs or files:
            question = f"{files[0] if files else 'A calculation'} has not finished. Stop it?"
            if not dialogs.ask(self._window, question, "Stop it"):
                return False
        for text in filter(None, [own.at_stake for own in self._session.unsaved.values()]):
            if not dialogs.ask(self._window, f"{text} Discard them?", "Discard"):
                return False
        if self._session.history.isClean():
            return True
        name = self._session.path.stem if self._session.path else "this study"
        answer = dialogs.ask(self._window, f"Save the changes to {name}?", "Save", "Don't save")
        return self.save() if answer == "Save" else bool(answer)

    def new(self) -> None:
        if self.may_discard():
            self._session.start_afresh(Study(), None)
            self._session.workspace_wanted.emit("data")

    def open(self) -> None:
        kind, suffixes = "Studies and fieldwork copies", [SUFFIX, f"{SUFFIX}.bak", FIELDWORK_SUFFIX]
        if path := dialogs.choose_file(self._window, "Open a study", kind, suffixes):
            self.open_path(path)

    def open_path(self, path: Path) -> None:
        """Open a study, a fieldwork copy, a value set or a mapping, or import any other file."""
        if path.name.lower().endswith(f"{SUFFIX}.bak"):
            if self.may_discard() and (study := self._read(path)) is not None:
                self._begin(study, None, saved=False)
        elif path.suffix.lower() == portable.SUFFIX:
            self._add_saved(path)
        elif path.suffix.lower() == FIELDWORK_SUFFIX:
            self.open_interviews(path)
        elif path.suffix.lower() != SUFFIX:
            self._session.import_wanted.emit(path)
        elif self.may_discard() and (study := self._read(path)) is not None:
            self._begin(study, path)
            self._remember(path)

    def open_fieldwork(self) -> None:
        title, kind = "Open a fieldwork copy", "PrefLab fieldwork copies"
        if path := dialogs.choose_file(self._window, title, kind, [FIELDWORK_SUFFIX]):
            self.open_interviews(path)

    def open_interviews(self, path: Path) -> None:
        with IMPORTING:
            from preflab_ui.interview.fieldwork_window import open_fieldwork

        open_fieldwork(self._window, self._session, path)

    def open_saved(self) -> None:
        title = "Open a value set or mapping"
        if path := dialogs.choose_file(self._window, title, portable.KIND, [portable.SUFFIX]):
            self._add_saved(path)

    def _add_saved(self, path: Path) -> None:
        session = self._session
        try:
            saved = portable.Portable.read(path)
        except InputError as error:
            session.report(f"{path.name} was not opened", error.problems)
            return
        with IMPORTING:
            spec = catalog.analysis(saved.analysis).spec_type(saved=saved.model_dump_json())
        job = session.start_fit(Request.of(session.study, saved.analysis, {}, spec))
        job.succeeded.connect(lambda run: session.item_wanted.emit(run.id))

    def open_example(self, analysis: str) -> None:
        session, is_whole = self._session, analysis in PAPER_EXAMPLES | TUTORIAL_STUDIES
        if is_whole and session.study.items:
            # A whole study has a manuscript of its own, which must not mix with the user's.
            if not self.may_discard():
                return
            session.start_afresh(Study(), None)
        task, failure = partial(tasks.example, analysis), "The example could not be made"
        job = session.submit(session.fits, "Example study", task, failure, warm=Study.warmed)
        job.succeeded.connect(partial(self._show_example, analysis))

    def _show_example(self, key: str, example: Study) -> None:
        """An example joins an open study, so that it never displaces the user's work."""
        study = self._session.study
        main = PAPER_EXAMPLES[key].main if key in PAPER_EXAMPLES else ""
        first = next((run.id for run in example.all(Run) if run.analysis == main), "")
        if not study.items and self._session.path is None and len(self._session.fits.jobs) == 1:
            self._begin(example, None, first=first)
            return
        for item in example.items.values():
            study = study.put(item.replace(name=study.unused_name(item.name)))
        self._session.edit("Add an example", study)
        self._session.item_wanted.emit(first or list(example.items)[-1])

    def recover(self, leftover: Leftover) -> bool:
        if not self.may_discard() or (study := self._read(leftover.file)) is None:
            return False
        self._begin(study, leftover.origin, saved=False)
        self._stamp = _Stamp(_modified(leftover.file), leftover.origin_digest)
        self.autosave.origin_digest = leftover.origin_digest
        self.autosave.take_over(leftover)
        return True

    def save(self) -> bool:
        finish_editing()
        path = self._session.path
        if path is not None and self._stamp.is_overtaken_by(_stamp_of(path)):
            question = f"'{path.name}' has been changed elsewhere since you opened it."
            answer = dialogs.ask(self._window, question, "Save a copy", "Overwrite")
            if answer != "Overwrite":
                return bool(answer) and self.save_as()
        return self.save_as() if path is None else self._write(path)

    def save_as(self) -> bool:
        finish_editing()
        session = self._session
        first = next(iter(session.study.items.values()), None)
        name = session.path.stem if session.path else first.name if first else "Study"
        path = dialogs.choose_target(self._window, "Save the study", name, "PrefLab study", SUFFIX)
        return path is not None and self._write(path)

    def save_for_sharing(self) -> None:
        session, study = self._session, self._session.study
        try:
            shared = wait_for(partial(copy_for_sharing, study))
            if not dialogs.ask(self._window, shared.description, "Save the copy…"):
                return
            name = f"{session.path.stem if session.path else 'Study'} (for sharing)"
            path = dialogs.choose_target(self._window, "Save a copy", name, "PrefLab study", SUFFIX)
            if path and session.path and path.resolve() == session.path.resolve():
                raise refuse(
                    "That is the open study's own file.", path.name, "Choose another name."
                )
            if path:
                wait_for(partial(save_study, shared.study, path))
                session.announced.emit(f"Saved {path}")
        except InputError as error:
            session.report("The copy was not saved", error.problems)

    def _read(self, path: Path) -> Study | None:
        try:
            return wait_for(lambda: open_study(path).warmed())
        except InputError as error:
            self._session.report("The study could not be opened", error.problems)
            return None

    def _write(self, path: Path) -> bool:
        study = self._session.study
        try:
            if path.resolve() not in self._kept and not self._erased:
                wait_for(partial(keep_earlier_version, path))
            wait_for(partial(save_study, study, path))
            if self._erased:
                forget_earlier_version(path)
        except InputError as error:
            self._session.report("The study was not saved", error.problems)
            return False
        self._session.path, self._erased = path, False
        self._kept.add(path.resolve())
        if self._session.study is study:  # a fit may have finished meanwhile
            self._session.history.setClean()
        self._remember(path)
        self._session.announced.emit(f"Saved {path.name}")
        return True

    def _begin(
        self, study: Study, path: Path | None, *, saved: bool = True, first: str = ""
    ) -> None:
        self._session.start_afresh(study, path, saved=saved)
        self._kept.clear()
        self._erased = False
        if study.items:
            self._session.item_wanted.emit(first or list(study.items)[-1])
        else:
            self._session.workspace_wanted.emit("data")
        if problems := unreadable_problems(study):
            self._session.report("The rest of the study has opened", problems)

    def _remember(self, path: Path) -> None:
        self._stamp = _stamp_of(path)
        self.autosave.origin_digest = self._stamp.digest
        paths = list(dict.fromkeys([path.resolve(), *recent_studies()]))[:_MOST_RECENT]
        preferences().setValue("recent", "\n".join(map(str, paths)))
        self.saved.emit()


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0


def _stamp_of(path: Path) -> _Stamp:
    def digest() -> str:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    try:
        return _Stamp(_modified(path), wait_for(digest))
    except OSError:
        return _Stamp()
