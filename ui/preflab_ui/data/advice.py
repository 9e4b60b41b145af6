"""The strips above the table that say what these data still need."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from preflab.core.dataset import Dataset, fold, plain_number
from preflab.core.problem import counted, quoted
from preflab.data.reading.screening.suspect_values import SuspectValues
from preflab.data.steps import spreading
from preflab.study.erasing import deleted_but_kept
from preflab.study.items import DataItem
from preflab_ui.data import joining, ratings_dialog
from preflab_ui.data.applying import add_steps, is_large
from preflab_ui.data.pickers import CodeTree
from preflab_ui.session import Session
from preflab_ui.widgets.basics import button, label, stack
from preflab_ui.widgets.dialog import FormDialog
from preflab_ui.widgets.notices import Notice


class Advice(QWidget):
    """The most pressing thing to do, and below it what reading and preparing had to say."""

    removal_wanted = Signal(int)
    rows_wanted = Signal(object, str)  # their numbers, and a column
    review_wanted = Signal()
    erasure_wanted = Signal(object)  # the names of columns
    codes_confirmed = Signal(object)
    _found = Signal(object, object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._id = session, ""
        self._data: Dataset | None = None
        self._suspects = SuspectValues()
        self._dismissed: set[str] = set()
        self.action, self.notes = Notice(), Notice()
        self.setLayout(stack(self.action, self.notes, gap=6, margins=8))
        self._found.connect(self._take_suspects)

    def show_for(self, item: DataItem) -> None:
        data, self._id = self._session.study.data(item.id), item.id
        if data is not self._data:
            self._data, self._suspects = data, SuspectValues()
            if is_large(data):
                threading.Thread(target=self._look, args=(data,), daemon=True).start()
            else:
                self._suspects = SuspectValues.of(data)
        self._show()

    def _look(self, data: Dataset) -> None:
        suspects = SuspectValues.of(data)
        with suppress(RuntimeError):  # the window has closed meanwhile
            self._found.emit(data, suspects)

    def _take_suspects(self, data: Dataset, suspects: SuspectValues) -> None:
        if data is self._data:
            self._suspects = suspects
            self._show()

    def _show(self) -> None:
        if (item := self._session.study.get(self._id, DataItem)) is None:
            return
        self.action.hide()
        self._show_action(item)
        data = self._session.study.data(item.id)
        notes = [note for note in data.notes if item.id + note.text not in self._dismissed]
        self.notes.hide()
        if notes:
            level = "caution" if any(note.level == "warning" for note in notes) else "info"
            notes.sort(key=lambda note: note.level != "warning")
            more = [f"And {counted(len(notes) - 3, 'more note')}."] if len(notes) > 3 else []
            self.notes.say(level, "", *(note.text for note in notes[:3]), *more)
            self.notes.heading.hide()
            dismiss = partial(self._dismiss, {item.id + note.text for note in notes[:3]})
            if item.file and item.source.notes:
                review = button("Review the import", self.review_wanted.emit, "link")
                self.notes.buttons.addWidget(review)
            self.notes.buttons.addWidget(button("", dismiss, "quiet", "close", name="Dismiss"))
        self.setVisible(not (self.action.isHidden() and self.notes.isHidden()))

    def _dismiss(self, keys: set[str]) -> None:
        self._dismissed |= keys
        self._show()

    def _offer(self, text: str, slot: Callable[[], object]) -> None:
        self.action.buttons.addWidget(button(text, slot))

    def _show_action(self, item: DataItem) -> None:
        study, suspects = self._session.study, self._suspects
        done = study.preparation(item.id)
        if done.problems:
            heading = f"{done.data.unfinished} These data cannot be analysed until it works."
            self.action.show_problems(
                heading, done.problems, lambda r: self.rows_wanted.emit(r, "")
            )
            self._offer("Remove the step", partial(self.removal_wanted.emit, done.count))
        elif outdated := self._outdated(item):
            self.action.say(
                "caution", f"Out of date, like the result behind it: {quoted(outdated)}."
            )
            self._offer("Update everything", self._session.start_update)
        elif kept := deleted_but_kept(item):
            self.action.say(
                "caution", f"The study still holds {quoted(kept, 3)}, which can identify people."
            )
            self._offer("Erase for good", partial(self.erasure_wanted.emit, kept))
        elif not self._has_worded_codes and (
            found := ratings_dialog.suggestion(study, item.id) or joining.suggestion(study, item.id)
        ):
            self.action.say("info", found[0])
            self._offer(found[1], partial(found[2], self, self._session, item.id))
        elif suspects.codes:
            codes = dict.fromkeys(code for own in suspects.codes.values() for code in own)
            where = quoted(suspects.codes, 3)
            self.action.say("caution", f"In {where}, {quoted(codes, 4)} may stand for no answer.")
            self._offer("Decide", self._ask_codes)
        elif spread := suspects.spread:
            self.action.say("info", spreading.FINDING)
            self._offer("Give each a column", partial(add_steps, self._session, item.id, spread))
        elif suspects.strays:
            first, more = suspects.strays[0], len(suspects.strays) - 1
            others = f" {counted(more, 'more column has', 'more columns have')} such words."
            self.action.say(
                "caution",
                f"{first.cause} ({first.where})",
                first.remedy + (others if more else ""),
            )
            column = first.place.removeprefix("Column '").removesuffix("'")
            self._offer("Show rows", partial(self.rows_wanted.emit, first.rows, column))

    @property
    def _has_worded_codes(self) -> bool:
        """A word such as NA among amounts or answers would stop a reshape, so it comes first."""
        return any(plain_number(c) is None for own in self._suspects.codes.values() for c in own)

    def _outdated(self, item: DataItem) -> list[str]:
        study = self._session.study
        folded = study.freshness.outdated_columns(item.id)
        return [name for name in study.data(item.id).names if fold(name) in folded]

    def _ask_codes(self) -> None:
        dialog, codes = FormDialog("Do these stand for no answer?", "Confirm", self), CodeTree()
        codes.offer(self._suspects.codes)
        dialog.body.addWidget(label("Ticked codes become missing. Untick any real value.", "muted"))
        dialog.body.addWidget(codes)
        dialog.ask(lambda: self.codes_confirmed.emit(codes.step()))
