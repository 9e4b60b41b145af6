"""The Manuscript workspace: its contents on the left, and a preview that follows the study."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QStackedWidget

from preflab.core.problem import counted, quoted
from preflab.manuscript.checklists import CHECKLISTS, checklist_entry
from preflab.manuscript.draft import UNTITLED, Draft
from preflab.manuscript.editing import with_added, with_contents, with_entries, with_moved
from preflab.manuscript.models_in_use import pilots, smaller_samples
from preflab.manuscript.sources import Source
from preflab.study.items import DesignItem, ManuscriptEntry, ManuscriptItem
from preflab.study.run import Run
from preflab_ui import dialogs
from preflab_ui.manuscript import tasks
from preflab_ui.manuscript.add_dialog import AddDialog
from preflab_ui.manuscript.entry_list import EntryList
from preflab_ui.manuscript.page import Page
from preflab_ui.session import Session
from preflab_ui.widgets.basics import button, empty_state, frame, label, line_edit, row, stack
from preflab_ui.widgets.editing import action, on_finished, show_unless_typing
from preflab_ui.widgets.notices import Notice
from preflab_ui.widgets.overrides import called_by_qt
from preflab_ui.workers.jobs import wait_for
from preflab_ui.workers.worker import Task

_KINDS = {".xlsx": "Excel workbook", ".docx": "Word document"}
_UPDATE, _AS_IT_IS = "Update everything", "Export as it is"
_WITHOUT_THEM = "Leave them out"
_AFRESH, _REPLACE = "Propose the contents afresh", "Replace the contents"


@called_by_qt
class Workspace(QStackedWidget):
    help_page = "manuscript"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._titles: dict[str, str | None] = {}
        self._current: int | None = None
        self._follow = False  # whether the next preview should turn to the current entry
        self.entries, self.page, self.notice = EntryList(), Page(), Notice()
        self.title, self.caption = line_edit("Title", UNTITLED), line_edit("Caption")
        self._timer = QTimer(self, singleShot=True, interval=30)
        self._timer.timeout.connect(self._ask_for_preview)
        self._propose = button("Propose a manuscript", self.propose, "primary", "study")
        self._choose = button("Choose the contents myself", self._add)
        self.addWidget(
            empty_state(
                "study",
                "No manuscript yet",
                "A manuscript holds the few tables and figures that your paper needs, with their "
                "methods, and follows the study when its data change. "
                "It needs a design or a result.",
                self._propose,
                self._choose,
            )
        )
        main = stack(self._header(), self.notice, self.page, gap=0, grow=self.page)
        self.addWidget(frame(row(self._sidebar(), main, gap=0)))
        self.entries.chosen.connect(self._turn_to_chosen)
        self.entries.moved.connect(self._move, Qt.ConnectionType.QueuedConnection)
        on_finished(self.title, self._set_title)
        on_finished(self.caption, self._set_caption)
        session.changed.connect(self._refresh)
        session.started_afresh.connect(self._titles.clear)

    def _sidebar(self) -> QFrame:
        entries = self.entries
        for text, command, keys in (
            ("Edit the caption", self.caption.setFocus, "F2"),
            ("Move up", partial(entries.move_by, -1), "Ctrl+Up"),
            ("Move down", partial(entries.move_by, 1), "Ctrl+Down"),
            ("Move to the other part", self._change_part, ""),
            ("Open its result", self._open_source, ""),
            ("Remove", self._remove, QKeySequence.StandardKey.Delete),
        ):
            own = action(entries, text, command, keys)
            own.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self._tools = [
            button("", partial(entries.move_by, -1), "quiet", "up", name="Move up"),
            button("", partial(entries.move_by, 1), "quiet", "down", name="Move down"),
            button("", self._remove, "quiet", "delete", name="Remove from the manuscript"),
        ]
        tools = row(button("Add…", self._add, icon="add"), None, *self._tools, gap=2)
        caption = stack(label("CAPTION", "caption"), self.caption, gap=4)
        return frame(stack(entries, caption, tools, margins=12, grow=entries), "sidebar", 360)

    def _header(self) -> QFrame:
        more, menu = button("More", role="quiet", icon="down"), QMenu(self)
        more.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        action(menu, _AFRESH, self.propose)
        action(menu, "Save the reviewer's pack…", self.save_pack)
        more.setMenu(menu)
        excel = button("Export to Excel", partial(self.export, ".xlsx"))
        word = button("Export to Word", partial(self.export, ".docx"), "primary", "export")
        line = row(
            label("Title", "muted"),
            self.title,
            8,
            more,
            excel,
            word,
            margins=(16, 10, 16, 10),
            grow=self.title,
        )
        return frame(line, "bar")

    @property
    def _manuscript(self) -> ManuscriptItem:
        return self._session.study.manuscript

    @property
    def _entry(self) -> ManuscriptEntry | None:
        entries, place = self._manuscript.entries, self._current
        return entries[place] if place is not None and place < len(entries) else None

    def show_item(self, _item_id: str) -> None:
        """A study has one manuscript."""

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()
        if self._manuscript.unopened:
            self.propose()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        study, manuscript = self._session.study, self._manuscript
        for start in (self._propose, self._choose):
            start.setEnabled(bool(study.all(Run) or study.all(DesignItem)))
        self.setCurrentIndex(int(bool(manuscript.entries)))
        show_unless_typing(self.title, manuscript.title)
        self._show_entries()
        if stale := self._stale():
            self.notice.say(
                "caution",
                f"{counted(len(stale), 'result here is', 'results here are')} out of date",
            )
            self.notice.buttons.addWidget(button(_UPDATE, self._session.start_update))
        elif passed_over := [*pilots(study, manuscript), *smaller_samples(study, manuscript)]:
            self.notice.say("info", f"{passed_over[0].heading}: {passed_over[0].text}")
            self.notice.buttons.addWidget(button(_AFRESH, self.propose))
        else:
            self.notice.hide()
        if manuscript.entries:
            self._timer.start()

    def _stale(self) -> set[str]:
        sources = {key for entry in self._manuscript.entries for key in entry.sources}
        return sources & self._session.study.freshness.stale

    def _title_of(self, entry: ManuscriptEntry) -> str | None:
        """As the last preview had it, since finding it out takes a worker."""
        return self._titles.get(_identity(entry), entry.title)

    def _show_entries(self) -> None:
        entries = self._manuscript.entries
        self.entries.show_entries(entries, list(map(self._title_of, entries)), self._current)
        self._show_caption()

    def _show_caption(self) -> None:
        entry = self._entry
        for tool in (self.caption, *self._tools):
            tool.setEnabled(entry is not None)
        text = entry.caption or self._title_of(entry) or entry.title if entry else ""
        show_unless_typing(self.caption, text)

    def _turn_to_chosen(self) -> None:
        self._current = self.entries.place
        self._show_caption()
        if self._current is not None:
            self.page.show_entry(self._current)

    def _ask_for_preview(self) -> None:
        session = self._session
        task = partial(tasks.preview, Draft.of(session.study), self.devicePixelRatioF())
        job = session.quick.submit("", task, "manuscript")
        job.succeeded.connect(self._show_preview)
        job.failed.connect(partial(session.report, "The preview could not be made"))

    def _show_preview(self, preview: tasks.Preview) -> None:
        keys = map(_identity, preview.manuscript.entries)
        self._titles.update(zip(keys, preview.titles, strict=True))
        self._show_entries()
        self.page.show_preview(preview)
        if self._follow and self._current is not None:
            self.page.show_entry(self._current)
        self._follow = False

    def _commit(self, description: str, manuscript: ManuscriptItem) -> None:
        if manuscript != self._manuscript:
            self._session.edit(description, self._session.study.put(manuscript))

    def _set_title(self, text: str) -> None:
        self._commit("Change the title", self._manuscript.replace(title=text.strip()))

    def _set_caption(self, text: str) -> None:
        if entry := self._entry:
            title = self._title_of(entry) or entry.title
            new = entry.replace(caption="" if text.strip() == title else text.strip(), title=title)
            entries = (new if own is entry else own for own in self._manuscript.entries)
            self._commit("Change a caption", with_entries(self._manuscript, entries))
            self._show_caption()

    def _move(self, place: int, before: int, later: bool) -> None:
        if place < len(self._manuscript.entries):
            moved, self._current = with_moved(self._manuscript, place, before, later=later)
            self._follow = True
            self._commit("Move within the manuscript", moved)

    def _change_part(self) -> None:
        if (entry := self._entry) and self._current is not None:
            self._move(self._current, len(self._manuscript.entries), not entry.in_supplement)

    def _remove(self) -> None:
        if entry := self._entry:
            rest = (own for own in self._manuscript.entries if own is not entry)
            self._commit("Remove from the manuscript", with_entries(self._manuscript, rest))

    def _open_source(self) -> None:
        sources = self._entry.sources if self._entry else ()
        if len(sources) > 1 and set(sources) <= self._session.study.items.keys():
            self._session.comparison_wanted.emit(sources)
        elif sources and sources[0] in self._session.study.items:
            self._session.item_wanted.emit(sources[0])

    def _submit(self, title: str, task: Task, failure: str, then: Callable[[Any], object]) -> None:
        session = self._session
        if all(job.title != title for job in session.quick.jobs):
            session.submit(session.quick, title, task, failure).succeeded.connect(then)

    def propose(self, then: Callable[[], object] = lambda: None) -> None:
        def take(proposal: ManuscriptItem) -> None:
            manuscript, lost = with_contents(self._session.study, proposal)
            question = f"The new contents have no place for what you captioned {quoted(lost)}."
            if lost and dialogs.ask(self, question, _REPLACE) != _REPLACE:
                return
            self._current = None
            self._commit("Propose a manuscript", manuscript)
            if proposal.entries:
                then()
            else:
                self._session.announced.emit("There is no design or result to report yet")

        task = partial(tasks.propose, self._session.study.without_cache())
        self._submit("Proposing a manuscript", task, "No manuscript was proposed", take)

    def _add(self) -> None:
        study = self._session.study
        items: Sequence[DesignItem | Run] = [*study.all(DesignItem), *study.all(Run)]
        sources = (source for item in items if (source := Source.of(study, (item.id,))))
        offers = wait_for(lambda: [(source.name, source.offers()) for source in sources])
        checklists = ("Reporting checklists", list(map(checklist_entry, CHECKLISTS)))
        dialog = AddDialog([*offers, checklists], self._manuscript, self)
        dialog.ask(
            lambda: self._commit(
                "Add to the manuscript", with_added(self._manuscript, dialog.ticked)
            )
        )

    def export(self, suffix: str) -> None:
        session, kind = self._session, _KINDS[suffix]
        if self._manuscript.awaits_proposal:
            self.propose(partial(self.export, suffix))
            return
        question = "Some of the manuscript's results are out of date. The file would say so."
        answer = dialogs.ask(self, question, _UPDATE, _AS_IT_IS) if self._stale() else _AS_IT_IS
        if answer == _UPDATE:
            session.start_update()
        name = self._manuscript.title[:80] or (session.path.stem if session.path else "Manuscript")
        if answer == _AS_IT_IS and (
            path := dialogs.choose_target(self, f"Save the {kind}", name, kind, suffix)
        ):
            task = partial(tasks.write, Draft.of(session.study), path)
            job = session.submit(
                session.quick, f"Writing {path.name}", task, f"{path.name} was not saved"
            )
            job.succeeded.connect(lambda: session.announced.emit(f"Saved {path}"))

    def save_pack(self) -> None:
        session = self._session
        if session.study.freshness.stale:
            question = "Some results are out of date, and the pack holds only current ones."
            answer = dialogs.ask(self, question, _UPDATE, _WITHOUT_THEM)
            if answer == _UPDATE:
                session.start_update()
            if answer != _WITHOUT_THEM:
                return
        name = f"{session.path.stem if session.path else 'Study'} (reviewer's pack)"
        if folder := dialogs.choose_target(self, "Name the pack's new folder", name, "Folder", ""):
            task = partial(tasks.save_pack, session.study.without_cache(), folder)
            failure = "The reviewer's pack was not saved"
            self._submit("Writing the reviewer's pack", task, failure, session.announced.emit)


def _identity(entry: ManuscriptEntry) -> str:
    return repr((entry.kind, entry.sources, entry.key, sorted(entry.shown.items())))
