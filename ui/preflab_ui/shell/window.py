"""The main window: the start page and five workspaces, and the routing between them."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from inspect import getmembers
from pathlib import Path
from typing import Any

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QPushButton, QStackedWidget

from preflab import catalog
from preflab.core.problem import Problem
from preflab.core.spec import Spec
from preflab.study.run import Run
from preflab.study.updating import Update
from preflab_ui import theme
from preflab_ui.history import step_name
from preflab_ui.session import Session
from preflab_ui.shell.help_pages import FIRST_PAGE
from preflab_ui.shell.help_viewer import HelpViewer
from preflab_ui.shell.menus import build_menus
from preflab_ui.shell.queue_strip import QueueStrip
from preflab_ui.shell.recovery import RecoveryOffers
from preflab_ui.shell.start_page import StartPage
from preflab_ui.shell.study_files import StudyFiles
from preflab_ui.widgets.basics import button, frame, row, stack, tip
from preflab_ui.widgets.editing import finish_editing
from preflab_ui.widgets.focus import focus_within
from preflab_ui.widgets.notices import Notice
from preflab_ui.widgets.overrides import called_by_qt
from preflab_ui.workers.preloading import IMPORTING, preload

# Each is the class Workspace of the module preflab_ui.NAME.workspace, built when first needed.
WORKSPACES = ("design", "data", "models", "results", "manuscript")
_INTERFACE = (
    "pyqtgraph",
    "preflab_ui.design.questionnaire.builder",  # or the Design workspace would be one long step
    *(f"preflab_ui.{name}.workspace" for name in WORKSPACES),
)
# What the workspaces need of the engine besides the analyses. It is slow to load, and uses no Qt.
_ENGINE = (
    "preflab.data.reading.proposal",
    "preflab.study.fieldwork.importing",
    "preflab.surveys.questionnaire.platforms",
    "preflab.surveys.questionnaire.translation_sheet",
)
_USUAL_SIZE = QSize(1360, 860)
_ONCE = QtCore.Qt.ConnectionType.SingleShotConnection


@called_by_qt
class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.session = session = Session()
        self.files = StudyFiles(session, self)
        self.notice = Notice(closable=True)
        self.queue = QueueStrip(session)
        self.help: HelpViewer | None = None
        self.steps: dict[str, QPushButton] = {}
        self.current = "start"
        self._pages: dict[str, Any] = {"start": StartPage(session, self.files)}
        self._stack = QStackedWidget()
        self._stack.addWidget(self._pages["start"])
        recovery = RecoveryOffers(session, self.files)
        parts = (self._top_bar(), recovery, self.notice, self._stack, self.queue)
        self.setCentralWidget(frame(stack(*parts, gap=0, grow=self._stack)))
        self.setWindowIcon(theme.icon("app"))
        self.setAcceptDrops(True)
        self.setMinimumSize(1000, 620)
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() * 0.92))
        self.statusBar().setSizeGripEnabled(False)
        build_menus(self)

        session.workspace_wanted.connect(self.show_workspace)
        session.item_wanted.connect(self._show_item)
        session.rows_wanted.connect(self._show_rows)
        session.comparison_wanted.connect(self._compare)
        session.form_wanted.connect(self._show_form)
        session.variant_wanted.connect(self._show_variant)
        session.updated.connect(self._show_update)
        session.remarked.connect(lambda name, lines: self.notice.say("info", name, *lines))
        session.manuscript_export_wanted.connect(self.export_manuscript)
        session.help_wanted.connect(self.show_help)
        session.import_wanted.connect(self._import)
        session.example_wanted.connect(self.files.open_example)
        session.problems_found.connect(self._show_problems)
        session.announced.connect(self._announce)
        session.job_added.connect(self.notice.make_way_for_a_job)
        session.started_afresh.connect(self.notice.hide)
        for signal in (session.started_afresh, self.files.saved):
            signal.connect(self._show_title)
        session.history.cleanChanged.connect(self._show_if_saved)
        self._show_title()

    def _top_bar(self) -> Any:
        home = button("PrefLab", partial(self.show_workspace, "start"), "brand", "app")
        home.setIconSize(QSize(24, 24))
        home.setAccessibleName("Start page")
        for name in WORKSPACES:
            step = button(name.capitalize(), partial(self.show_workspace, name), "step", name)
            step.setCheckable(True)
            step.setIconSize(QSize(18, 18))
            self.steps[name] = step
        history = self.session.history
        self._undo = undo = button("", self.session.undo, "quiet", "undo", name="Undo")
        self._redo = redo = button("", self.session.redo, "quiet", "redo", name="Redo")
        for signal, show in (
            (history.undoTextChanged, self._name_undo),
            (history.redoTextChanged, self._name_redo),
        ):
            signal.connect(show)
            show("")
        save = button("Save", self.files.save, "quiet", "save")
        help_button = button("Help", self.show_help_here, "quiet", "help")
        parts = (home, 24, *self.steps.values(), None, undo, redo, 8, save, help_button)
        return frame(row(*parts, gap=0, margins=(8, 0, 12, 1)), "bar")

    def _name_undo(self, step: str) -> None:
        _offer_step(self._undo, step)

    def _name_redo(self, step: str) -> None:
        _offer_step(self._redo, step)

    def show_to_fit(self) -> None:
        """On a laptop's screen, take all of it."""
        roomy = self.screen().availableSize().height() > _USUAL_SIZE.height() + 60
        self.show() if roomy else self.showMaximized()

    def warm_up(self) -> None:
        """After the first paint, load what would otherwise stall a later click."""
        self.session.quick.start()
        self.session.fits.start()
        modules = [*(entry.module for entry in catalog.entries().values()), *_ENGINE]
        # Qt makes its classes on first use, and pyqtgraph would use them all in one long step.
        imports: list[Any] = [partial(getmembers, module) for module in (QtCore, QtGui, QtWidgets)]
        imports += [partial(import_module, module) for module in _INTERFACE]
        built = [partial(self.workspace, name) for name in WORKSPACES]
        additions = [partial(catalog.additions, key) for key in catalog.entries()]
        preload(modules, [*additions, *imports, *built, self._prepare_results], self)

    def _prepare_results(self) -> None:
        self.workspace("results").warm_up()

    def workspace(self, name: str) -> Any:
        if name not in self._pages:
            with IMPORTING:
                module = import_module(f"preflab_ui.{name}.workspace")
            self._pages[name] = module.Workspace(self.session)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def show_workspace(self, name: str) -> None:
        finish_editing()
        self.current = name
        self._stack.setCurrentWidget(self.workspace(name))
        for own, step in self.steps.items():
            step.setChecked(own == name)

    def go_to_workspace(self, name: str) -> None:
        """As a shortcut does, which takes the keyboard along."""
        self.show_workspace(name)
        focus_within(self.workspace(name))

    def show_help(self, page: str) -> None:
        self.help = self.help or HelpViewer(self.session, self)
        self.help.open_page(page)

    def show_help_here(self) -> None:
        self.show_help(getattr(self.workspace(self.current), "help_page", FIRST_PAGE))

    def export_result(self) -> None:
        self.show_workspace("results")
        self.workspace("results").export()

    def export_report(self) -> None:
        self.show_workspace("results")
        self.workspace("results").export_report()

    def export_manuscript(self, suffix: str) -> None:
        self.show_workspace("manuscript")
        self.workspace("manuscript").export(suffix)

    def _compare(self, run_ids: Sequence[str]) -> None:
        finish_editing()
        self.workspace("results").compare(run_ids)
        self.show_workspace("results")

    def _show_item(self, item_id: str) -> None:
        finish_editing()
        kind = self.session.study.items[item_id].kind
        name = {"run": "results", "questionnaire": "design"}.get(kind, kind)
        self.workspace(name).show_item(item_id)
        self.show_workspace(name)

    def _show_rows(self, data_id: str, rows: Sequence[int]) -> None:
        if data_id in self.session.study.items:
            self._show_item(data_id)
            self.workspace("data").show_rows(rows)

    def _show_form(self, analysis: str, sources: Mapping[str, str], spec: Spec | None) -> None:
        self.workspace("models").open_form(analysis, sources, spec)
        self.show_workspace("models")

    def _show_variant(self, run_id: str) -> None:
        if run := self.session.study.get(run_id, Run):
            self.workspace("models").open_form(run.analysis, run.sources, run.spec, run.id)
            self.show_workspace("models")

    def _show_update(self, done: Update) -> None:
        with IMPORTING:
            from preflab_ui.results.update_notice import show_update

        show_update(self.notice, done)
        self.notice.outlasts_jobs = True  # such as the export that usually follows
        # An undo, or the next edit, makes it untrue.
        self.session.history.indexChanged.connect(self.notice.hide, _ONCE)

    def _import(self, path: Path | None) -> None:
        self.workspace("data").import_file(path)

    def _show_problems(self, heading: str, problems: Sequence[Problem], data_id: str) -> None:
        show_rows = partial(self._show_rows, data_id) if data_id else None
        self.notice.show_problems(heading, problems, show_rows)

    def _announce(self, text: str) -> None:
        self.statusBar().showMessage(f"  {text}", 10_000)

    def _show_title(self) -> None:
        name = self.session.path.stem if self.session.path else "Untitled study"
        self.setWindowTitle(f"{name}[*] – PrefLab")
        self._show_if_saved(self.session.history.isClean())

    def _show_if_saved(self, is_clean: bool) -> None:
        """The history also signals as it is freed, when it can no longer be asked."""
        self.setWindowModified(not is_clean)

    def keyPressEvent(self, event: QtGui.QKeyEvent) -> None:
        if event.key() == QtCore.Qt.Key.Key_Escape:  # which no editor or search had a use for
            self.notice.hide()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                # Later, so that a question cannot hold up the program that the file came from.
                QTimer.singleShot(0, self, partial(self.files.open_path, Path(url.toLocalFile())))
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        self.files.autosave.close()
        self.session.close()
        event.accept()


def _offer_step(tool: QPushButton, step: str) -> None:
    tool.setEnabled(bool(step))
    tool.setToolTip(tip(": ".join(filter(None, (tool.accessibleName(), step_name(step))))))
    tool.setAccessibleDescription(step_name(step))
