"""The fifth step: the tasks, open to editing, with their diagnostics and a preview."""

import math
from functools import partial

from PySide6.QtWidgets import QApplication, QMenu, QStackedWidget, QWidget

from preflab.core.design import TaskRole
from preflab.core.problem import InputError, counted
from preflab.design.check_tasks import with_task
from preflab.design.diagnostics import Diagnostics, filter_tables
from preflab.design.methods import methods_text
from preflab.design.plan import can_dominate
from preflab.surveys.task_cards import options
from preflab_ui.design.checks import checklist, show_verdict
from preflab_ui.design.compare import ComparePage
from preflab_ui.design.editor import Editor
from preflab_ui.design.step import Step, exhibit
from preflab_ui.design.task_sheet import ROLES, TaskSheet
from preflab_ui.widgets.basics import (
    button,
    frame,
    label,
    row,
    scrolling,
    stack,
    tab_bar,
    tick_box,
    tip,
)
from preflab_ui.widgets.editing import action
from preflab_ui.widgets.notices import Notice
from preflab_ui.widgets.task_card import TaskCard

_MEASURES = {
    "D-error": "Lower is better, among designs with the same attributes and priors.",
    "Rank": "How many of the model's coefficients the tasks identify.",
    "Imbalance": "The largest gap between the counts of an attribute's levels.",
    "Correlation": "The largest between two attributes (Cramér's V), or between two labelled "
    "alternatives' amounts (r). 0 is orthogonal.",
    "Overlap": "How often an attribute is the same in every alternative of a task.",
}
_PAGES = ("Tasks", "Diagnostics", "Removed by the filter", "Compare")
_PREVIEW_WIDTH = 390
_BESIDE = 230  # the sidebar and a scroll bar
_READABLE = 90  # a column that is wider may give way


class ReviewStep(Step):
    title = "Review"

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.verdict, self.sheet, self.preview = Notice(), TaskSheet(editor), TaskCard()
        self.sheet.task_changed.connect(self._show_task)
        self.measures = {name: label("", "strong", select=True) for name in _MEASURES}
        self._measure_boxes = {
            n: frame(row(label(n, "muted"), v, gap=5)) for n, v in self.measures.items()
        }
        for name, box in self._measure_boxes.items():
            box.setToolTip(tip(_MEASURES[name]))
        self.tabs = tab_bar("Parts of the review")
        self.tabs.setUsesScrollButtons(False)
        for name in _PAGES:
            self.tabs.addTab(name)
        self.tabs.currentChanged.connect(self._show_page)
        self._about, self._flaw = label("", "caption"), Notice()
        self._shares = label("", "muted", wrap=True)
        self._laid_out: object = None
        self._details = scrolling(QWidget())
        self._pages = QStackedWidget()
        self._pages.addWidget(self._task_page())
        self._pages.addWidget(frame(row(self._details), "paper"))
        self.compare = ComparePage(editor)
        self._pages.addWidget(self.compare)
        measures = row(*self._measure_boxes.values(), gap=18)
        top = stack(
            row(self.verdict, margins=(16, 12, 16, 0)),
            row(self.tabs, None, measures, margins=(12, 0, 20, 1)),
            gap=4,
        )
        self.addWidget(frame(stack(frame(top, "bar"), self._pages, gap=0, grow=self._pages)))

    def _task_page(self) -> QWidget:
        self.add_menu = QMenu(self)
        self._adders = {
            role: action(self.add_menu, f"{name} task in each block", partial(self._add, role))
            for role, name in ROLES.items()
        }
        add = button("Add", role="quiet", icon="add")
        add.setMenu(self.add_menu)
        self._drop = button(
            "Delete the flagged tasks",
            lambda: self.sheet.delete_tasks(list(self.sheet.flagged)),
            "link",
        )
        self.previewing = tick_box("Preview")
        tools = row(
            add,
            button("Delete", self.sheet.delete_tasks, "quiet", "delete"),
            self._drop,
            None,
            label("Click a cell twice to change it.", "small"),
            12,
            self.previewing,
            gap=4,
            margins=(8, 5, 12, 4),
        )
        steps = [
            button("", partial(self._turn, by), "quiet", icon, name=name)
            for by, icon, name in ((-1, "left", "Previous task"), (1, "right", "Next task"))
        ]
        paper = frame(row(self.preview, margins=4), "card")
        side = stack(
            row(self._about, None, *steps, gap=0),
            self._flaw,
            paper,
            self._shares,
            margins=(12, 6, 12, 12),
            grow=paper,
        )
        panel = frame(side, "panel")
        panel.hide()
        self.previewing.toggled.connect(panel.setVisible)
        layout = row(stack(self.sheet, frame(tools, "footer"), gap=0), panel, gap=0)
        layout.setStretch(0, 2)
        layout.setStretch(1, 1)
        return frame(layout)

    def refresh(self) -> None:
        if self.ready_model(with_tasks=True) is None:
            return
        item = self.editor.item
        found = self._found = Diagnostics(item.design, item.plan)
        self.show_fields()
        notes = () if item.provenance.edited else item.provenance.notes
        show_verdict(self.verdict, self.editor, found.findings, notes)
        several = len(item.design.attributes) > 1
        texts = {
            "D-error": f"{found.d_error:#.4g}" if math.isfinite(found.d_error) else "none",
            "Rank": f"{found.rank} of {found.model.size}",
            "Imbalance": str(found.imbalance),
            "Correlation": f"{found.largest_correlation:.2f}" if several else "",
            "Overlap": f"{found.overlap_a.mean():.0%}"
            if several and len(found.limits.free) > 1
            else "",
        }
        for name, text in texts.items():
            self.measures[name].setText(text)
            self._measure_boxes[name].setVisible(bool(text))
        self.sheet.show_design(found)
        self._lay_out()
        self._drop.setVisible(bool(self.sheet.flagged))
        self._adders["dominance"].setEnabled(can_dominate(item.design))
        self.tabs.setTabVisible(2, bool(item.provenance.dropped))
        self._show_page()

    def _lay_out(self) -> None:
        """The preview starts hidden if the sheet needs its room to show every attribute."""
        if self._laid_out != self.sheet.source.headings:
            self._laid_out = self.sheet.source.headings
            room = self.window().width() - _BESIDE - _PREVIEW_WIDTH
            self.previewing.setChecked(sum(min(w, _READABLE) for w in self.sheet.wanted) <= room)

    def _show_page(self) -> None:
        item, page = self.editor.item, self.tabs.currentIndex()
        if _PAGES[page] == "Compare":
            self._pages.setCurrentWidget(self.compare)
            self.compare.show_design(self._found)
            return
        self._pages.setCurrentIndex(min(page, 1))
        if page == 0:
            self._show_task()
            return
        content = stack(gap=24, margins=(24, 18, 24, 24))
        tables = filter_tables(item.design, item.provenance)
        if page == 1:
            text = methods_text(item.design, item.provenance)
            copy = button(
                "",
                lambda: QApplication.clipboard().setText(text),
                "quiet",
                "copy",
                name="Copy the methods",
            )
            heading = row(label("Methods, for your manuscript", "heading"), copy, None, gap=4)
            content.addLayout(
                stack(label("Independent check", "heading"), checklist(self._found.findings))
            )
            content.addLayout(stack(heading, label(text, wrap=True, select=True), gap=4))
            tables = [table for table in self._found.tables() if table.key != "checks"]
        for table in tables:
            content.addLayout(exhibit(table, self.editor))
        content.addStretch(1)
        self._details.setWidget(body := frame(content))
        body.setAutoFillBackground(False)

    def _show_task(self) -> None:
        design, index = self._found.design, self.sheet.task
        if self.sheet.source.stale or index >= len(design.tasks):
            return
        self._about.setText(f"TASK {index + 1} AS A RESPONDENT SEES IT")
        self.preview.show_task(design, index)
        predicted = zip(options(design, index), self._found.shares_to[index], strict=False)
        self._shares.setText(f"Predicted: {', '.join(f'{o.label} {p:.0%}' for o, p in predicted)}")
        self._shares.setVisible(self._found.predicts)
        if flaw := self.sheet.flagged.get(index):
            self._flaw.say("caution", flaw)
        else:
            self._flaw.hide()

    def _turn(self, by: int) -> None:
        self.sheet.go_to_task(self.sheet.task + by)

    def _add(self, role: TaskRole) -> None:
        before = len(self.editor.design.tasks)
        try:
            design = with_task(self.editor.design, self.editor.plan, role)
        except InputError as error:
            self.editor.session.report("No task was added", error.problems)
            return
        self.editor.change_tasks("Add tasks", design)
        self.editor.session.announced.emit(f"Added {counted(len(design.tasks) - before, 'task')}")
