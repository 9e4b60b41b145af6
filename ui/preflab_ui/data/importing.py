"""Bringing a file or the clipboard into the study. It asks only what must be decided."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from preflab.core.problem import counted
from preflab.data.reading.options import ReadOptions
from preflab.data.reading.preview import Preview
from preflab.data.reading.proposal import first_steps
from preflab.data.steps.registry import MissingCodes
from preflab.study.fieldwork.downloads import may_answer
from preflab.study.fieldwork.importing import fielded_items
from preflab.study.items import DataItem, new_id
from preflab_ui.data import tasks
from preflab_ui.data.answers_dialog import AnswersDialog
from preflab_ui.data.applying import put_data
from preflab_ui.data.import_dialog import ImportDialog
from preflab_ui.session import Session
from preflab_ui.widgets.editing import finish_editing

_FAILED = "The data were not imported"


@dataclass(frozen=True)
class Import:
    parent: QWidget
    session: Session
    source: Path | str  # a file, or pasted text
    replaces: str = ""  # the id of a data set that takes it as its source, and keeps its steps
    plain: bool = False  # as a table, even if it answers one of the study's questionnaires

    def start(self, options: ReadOptions, *, ask: bool = False) -> None:
        self._read(options, partial(self._decide, options, ask))

    def _read(self, options: ReadOptions, then: partial[None]) -> None:
        name = self.source.name if isinstance(self.source, Path) else "the pasted table"
        task = partial(tasks.preview, self.source, options)
        job = self.session.submit(self.session.quick, f"Reading {name}", task, _FAILED)
        job.succeeded.connect(then)

    def _decide(self, options: ReadOptions, ask: bool, preview: Preview) -> None:
        fielded = fielded_items(self.session.study)
        if not (self.replaces or self.plain) and may_answer(preview, fielded):
            (self._ask_how_to_read if ask else self._bring_in)(options, preview)
            return
        # The steps of a data set that is being replaced already say what is missing.
        ask |= preview.is_doubtful or bool(preview.suspects.codes and not self.replaces)
        if not ask or (preview.problems and not preview.can_be_helped):
            self._commit(options, MissingCodes(), preview)
            return
        dialog = ImportDialog(
            self.parent, self.session, self.source, options, preview, asks_codes=not self.replaces
        )
        dialog.ask(lambda: self._confirmed(dialog.options, dialog.codes.step(), dialog.preview))

    def _bring_in(self, options: ReadOptions, preview: Preview) -> None:
        AnswersDialog(
            self.parent,
            self.session,
            self.source,
            options,
            as_plain_table=partial(replace(self, plain=True)._decide, options, False, preview),
            read_otherwise=partial(self._ask_how_to_read, options, preview),
        ).open()

    def _ask_how_to_read(self, options: ReadOptions, preview: Preview) -> None:
        dialog = ImportDialog(
            self.parent, self.session, self.source, options, preview, asks_codes=False
        )
        dialog.ask(
            lambda: self._bring_in(dialog.options.replace(**dialog.preview.assumed), dialog.preview)
        )

    def _confirmed(self, options: ReadOptions, codes: MissingCodes, preview: Preview) -> None:
        settled = options.replace(**preview.assumed)
        if settled != options:  # read again, so that what was confirmed is no longer in doubt
            options = settled
            self._read(options, partial(self._commit, options, codes))
        else:
            self._commit(options, codes, preview)

    def _commit(self, options: ReadOptions, codes: MissingCodes, preview: Preview) -> None:
        finish_editing()  # a cell that is open belongs to the rows that are about to be replaced
        session, study = self.session, self.session.study
        if preview.data is None:
            session.report(_FAILED, preview.problems)
            return
        path = self.source if isinstance(self.source, Path) else None
        origin = {
            "source": preview.data,
            "file": str(path.resolve() if path else ""),
            "options": options,
        }
        if old := study.get(self.replaces, DataItem):
            put_data(session, f"Reload {old.name}", item := old.replace(**origin))
            before = "as" if preview.data.size == old.source.size else f"{old.source.size:,}"
            rows = counted(preview.data.size, "row")
            session.announced.emit(f"{old.name} was read again: {rows} ({before} before)")
        else:
            name = study.unused_name(path.stem if path else "Pasted data")
            steps = first_steps(preview.data, codes)
            item = DataItem.model_validate({"id": new_id(), "name": name, "steps": steps, **origin})
            put_data(session, f"Add {name}", item)
        session.item_wanted.emit(item.id)
