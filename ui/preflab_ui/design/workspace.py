"""The Design workspace: from attributes to a survey that is ready to field."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QGridLayout, QMenu, QStackedWidget, QWidget

from preflab.core.design import DesignKind
from preflab.core.problem import counted
from preflab.core.progress import Progress
from preflab.design import templates
from preflab.design.imported import imported_plan
from preflab.design.plan import DesignProvenance, Plan
from preflab.study.items import DesignItem, QuestionnaireItem
from preflab.surveys.design_import.files import (
    DESIGN_SUFFIXES,
    DesignTable,
    ImportedDesign,
    open_design,
)
from preflab_ui import dialogs, theme
from preflab_ui.design import versions
from preflab_ui.design.attributes import AttributesStep
from preflab_ui.design.build import BuildStep
from preflab_ui.design.editor import Editor
from preflab_ui.design.export import ExportStep
from preflab_ui.design.header import Header
from preflab_ui.design.import_dialog import DesignImportDialog
from preflab_ui.design.kinds import KINDS
from preflab_ui.design.priors import PriorsStep
from preflab_ui.design.question import QuestionStep
from preflab_ui.design.questionnaire import sources
from preflab_ui.design.questionnaire.builder import Builder
from preflab_ui.design.review import ReviewStep
from preflab_ui.design.sample_size import SampleSizeStep
from preflab_ui.design.step import Step
from preflab_ui.session import Session
from preflab_ui.widgets.basics import (
    Icon,
    Tile,
    button,
    centred,
    frame,
    label,
    row,
    stack,
)
from preflab_ui.widgets.editing import action
from preflab_ui.widgets.focus import tab_in_reading_order
from preflab_ui.widgets.item_list import ItemList

_STEPS = (
    AttributesStep,
    QuestionStep,
    PriorsStep,
    BuildStep,
    ReviewStep,
    SampleSizeStep,
    ExportStep,
)
_TITLES = [step.title for step in _STEPS]
_YES_NO = "Yes or no to one treatment"


def _read(path: Path, _progress: Progress) -> ImportedDesign | DesignTable:
    return open_design(path)


class Workspace(QStackedWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.editor = session, Editor(session)
        self._steps: dict[str, Step] = {}
        self._shown: tuple[DesignItem | None, Step | None] = (None, None)
        self.items = ItemList(session, "Designs")
        self.items.setWordWrap(True)  # kinds and versions differ at the end
        self.items.setTextElideMode(Qt.TextElideMode.ElideNone)
        self._header = Header("Steps", _TITLES, self._go_on)
        self.tabs, self.next, self._pages = self._header.tabs, self._header.next, QStackedWidget()
        self.addWidget(self._welcome())
        self.builder = Builder(session)
        self._editors = QStackedWidget()
        self._editors.addWidget(frame(stack(self._header, self._pages, gap=0, grow=self._pages)))
        self._editors.addWidget(self.builder)
        self.addWidget(frame(row(self._sidebar(), self._editors, gap=0)))
        self.builder.editor.item_wanted.connect(self.items.select)
        self.tabs.currentChanged.connect(self._show_step)
        self.items.chosen.connect(self._show_current)
        self.editor.step_wanted.connect(self.open_step)
        self.editor.item_wanted.connect(self.items.select)
        self.editor.search_ended.connect(self._show_afresh)
        session.changed.connect(self._refresh)
        self._refresh()

    @property
    def help_page(self) -> str:
        return self.builder.help_page if self._shows_questionnaire else "design"

    @property
    def _shows_questionnaire(self) -> bool:
        return self._session.study.get(self.items.current_id, QuestionnaireItem) is not None

    def _welcome(self) -> QWidget:
        tiles = QGridLayout()
        tiles.setSpacing(12)
        for place, (key, kind) in enumerate(KINDS.items()):
            words = (label(kind.asks, wrap=True), label(kind.analyses, "small", wrap=True))
            content = stack(
                row(Icon(key, "link", 32), label(kind.name, "heading", wrap=True), gap=10),
                *words,
                None,
                gap=6,
                margins=16,
            )
            tiles.addWidget(
                Tile(kind.name, content, partial(self.new_design, key)), *divmod(place, 3)
            )
        words = (
            label("Bring one from Excel, CSV, Ngene or Sawtooth.", wrap=True),
            label("To check it, export it, or join answers to it.", "small", wrap=True),
        )
        content = stack(
            row(Icon("import", "link", 32), label("Import a design", "heading", wrap=True), gap=10),
            *words,
            None,
            gap=6,
            margins=16,
        )
        tiles.addWidget(Tile("Import a design", content, self.import_design), 1, 2)
        lead = label(
            "Choose the kind of question. PrefLab builds the tasks, checks them and writes the "
            "survey.",
            "muted",
            wrap=True,
        )
        example = button("Look around with an example", self.open_example, "link")
        yes_no = button(_YES_NO, self.new_yes_or_no, "link")
        survey = button(
            "A questionnaire without a design", lambda: self.builder.editor.add_draft(None), "link"
        )
        others = label(
            "Dirichlet models need each person's attribute weights, not choices. Mapping and "
            "Rasch analysis need questionnaire answers. None of them needs a design.",
            "small",
            wrap=True,
        )
        return centred(
            stack(
                16,
                label("Design a survey", "hero"),
                lead,
                12,
                tiles,
                4,
                row(example, yes_no, survey, None, gap=16),
                others,
                None,
            ),
            1040,
        )

    def _sidebar(self) -> QWidget:
        self.new_menu = QMenu(self)
        for key, kind in KINDS.items():
            action(self.new_menu, kind.name, partial(self.new_design, key))
        action(self.new_menu, _YES_NO, self.new_yes_or_no)
        self.new_menu.addSeparator()
        action(self.new_menu, "A copy of this one", self._copy)
        action(self.new_menu, "The example", self.open_example)
        new = button("New design", icon="add")
        new.setMenu(self.new_menu)
        bring = button("Import a design", self.import_design, icon="import")
        survey, drafts = button("Questionnaire", icon="add", name="New questionnaire"), QMenu(self)
        survey.setMenu(drafts)
        drafts.aboutToShow.connect(lambda: self._offer_drafts(drafts))
        parts = (label("DESIGNS", "caption"), self.items, new, survey, bring)
        return frame(stack(*parts, margins=12), "sidebar", 196)

    def _offer_drafts(self, menu: QMenu) -> None:
        menu.clear()
        add = self.builder.editor.add_draft
        for item in sources.built_designs(self._session.study):
            action(menu, f"From {item.name.replace('&', '&&')}", partial(add, item))
        action(menu, "Without a design", partial(add, None))

    def _copy(self) -> None:
        if self._shows_questionnaire:
            self.builder.editor.add(
                self.builder.editor.item.name, self.builder.editor.questionnaire
            )
        else:
            self.editor.copy()

    def new_yes_or_no(self) -> None:
        self.editor.add(_YES_NO, templates.yes_or_no(), Plan(), DesignProvenance())

    def new_design(self, kind: DesignKind) -> None:
        self.editor.add(KINDS[kind].name, templates.blank(kind), Plan(), DesignProvenance())

    def open_example(self) -> None:
        design, plan = templates.example()
        self.editor.add(f"{design.title} (example)", design, plan, DesignProvenance())

    def import_design(self, path: Path | None = None) -> None:
        path = path or dialogs.choose_file(self, "Import a design", "Designs", DESIGN_SUFFIXES)
        if path is not None:
            session = self._session
            job = session.submit(
                session.quick,
                f"Reading {path.name}",
                partial(_read, path),
                "The design was not imported",
            )
            job.succeeded.connect(partial(self._confirm_import, path.stem))

    def _confirm_import(self, name: str, found: ImportedDesign | DesignTable) -> None:
        if isinstance(found, DesignTable):
            DesignImportDialog(self, found).start(partial(self._add_imported, name))
        else:
            self._add_imported(name, found)

    def _add_imported(self, name: str, imported: ImportedDesign) -> None:
        plan, provenance = imported_plan(imported.design), DesignProvenance(notes=imported.notes)
        self.editor.add(name, imported.design, plan, provenance)

    def show_item(self, item_id: str) -> None:
        item = self._session.study.get(item_id, DesignItem)
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(_TITLES.index("Review") if item and item.design.tasks else 0)
        self.items.select(item_id)
        if self._shows_questionnaire:
            self.builder.open_step("Content")
        self._show_step()

    def open_step(self, title: str) -> None:
        self.tabs.setCurrentIndex(_TITLES.index(title))

    @property
    def step(self) -> Step:
        """The step in view, which is built when first needed."""
        kind = _STEPS[self.tabs.currentIndex()]
        if kind.title not in self._steps:
            self._steps[kind.title] = kind(self.editor)
            self._pages.addWidget(self._steps[kind.title])
        return self._steps[kind.title]

    def _refresh(self) -> None:
        study = self._session.study
        listed: list[DesignItem | QuestionnaireItem] = [
            *study.all(DesignItem),
            *study.all(QuestionnaireItem),
        ]
        icons = ("lock" if versions.is_locked(study, item) else item.kind for item in listed)
        self.items.show_items(
            [(d.id, d.name, theme.icon(icon)) for d, icon in zip(listed, icons, strict=True)]
        )
        self.setCurrentIndex(int(bool(listed)))
        self._show_current()

    def _show_current(self) -> None:
        self._editors.setCurrentIndex(int(self._shows_questionnaire))
        if survey := self._session.study.get(self.items.current_id, QuestionnaireItem):
            self.builder.show_questionnaire(survey)
        item = self._session.study.get(self.items.current_id, DesignItem)
        if item is None:
            return
        self.editor.item, design = item, item.design
        blocks = len({task.block for task in design.tasks})
        size = f"{counted(len(design.tasks), 'task')}{f' in {blocks} blocks' if blocks > 1 else ''}"
        size += ", out of date" if self.editor.changed_settings else ""
        about = f"{KINDS[design.kind].name} · {size if design.tasks else 'draft'}"
        self._header.describe(item.name, about, self.editor.is_locked(item))
        self.tabs.setTabText(0, f"1  {'Items' if design.kind == 'best-worst-1' else _TITLES[0]}")
        step = self.step
        if self._shown[0] is not item or self._shown[1] is not step:
            self._shown = item, step
            step.refresh()
            tab_in_reading_order(self._editors)  # a refresh may add widgets
        self._pages.setCurrentWidget(step)
        following = _TITLES[self.tabs.currentIndex() + 1 :]
        # Until there are tasks, the Build step's own button is the way on.
        self.next.setEnabled(bool(design.tasks) or "Build" in following)
        last = " Open its questionnaire" if self._asking() else " Build a questionnaire"
        self.next.setText(f" Next: {following[0]}" if following else last)

    def _asking(self) -> QuestionnaireItem | None:
        return sources.questionnaire_of(self._session.study, self.editor.item)

    def _show_afresh(self) -> None:
        self._shown = None, None
        self._show_current()

    def _go_on(self) -> None:
        if self.tabs.currentIndex() < len(_STEPS) - 1:
            self.tabs.setCurrentIndex(self.tabs.currentIndex() + 1)
        elif survey := self._asking():
            self.show_item(survey.id)
        else:
            self.builder.editor.add_draft(self.editor.item)

    def _show_step(self) -> None:
        self._show_current()
        if self._shows_questionnaire:
            return
        if self.currentIndex() and self.step.focusProxy() and not self.tabs.hasFocus():
            self.step.setFocus()
