"""The second step: what a task looks like, beside a preview of one."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QLineEdit, QStackedWidget

from preflab.core.dataset import fold
from preflab.core.design import Design, DesignKind
from preflab.design import templates
from preflab.design.edits import with_kind, with_question
from preflab.design.efficient.constraints import Limits
from preflab.design.feasibility import attribute_problems, question_problems
from preflab.design.information import tasks_of
from preflab.design.plan import (
    MOST_ALTERNATIVES,
    compares_profiles,
    free_alternatives,
    status_quo_levels,
)
from preflab_ui.design.editor import Editor
from preflab_ui.design.kinds import KINDS
from preflab_ui.design.own_levels import OwnLevelsPage, status_quo_choice
from preflab_ui.design.step import Step, card, field, show_text
from preflab_ui.widgets.basics import (
    Choice,
    button,
    clear,
    frame,
    label,
    line_edit,
    row,
    scrolling,
    stack,
    tab_bar,
)
from preflab_ui.widgets.notices import Notice
from preflab_ui.widgets.task_card import TaskCard

_CURRENT_CARE = "Current care"
_OWN_LEVELS = "Levels of each alternative"


class QuestionStep(Step):
    title = "Question"

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._headings, self._status_quo = stack(gap=6), stack(gap=6)
        self.headings: list[QLineEdit] = []
        self._shown_status_quo: object = None
        self._status_quo_boxes: list[Choice] = []
        self.preview, self.notice = TaskCard(), Notice()
        kinds = {key: kind.name for key, kind in KINDS.items() if key != "best-worst-1"}
        count = self.spin(
            "Alternatives",
            (1, MOST_ALTERNATIVES),
            lambda: len(free_alternatives(editor.design)),
            self._set_count,
        )
        size = self.spin(
            "Items in a set",
            (3, MOST_ALTERNATIVES),
            lambda: len(editor.design.alternatives),
            self._set_count,
        )
        wording = card(
            "Wording",
            self.shown_if(
                lambda: not self._is("best-worst-1"),
                field(
                    "Kind of task",
                    self.choice("Kind of task", kinds, lambda: editor.design.kind, self._set_kind),
                ),
            ),
            self.live_label(lambda: KINDS[editor.design.kind].analyses),
            field("Survey title", self.line("Survey title", *self._setting("title"))),
            field("Question", self.line("Question", *self._setting("question"))),
            self.shown_if(lambda: self._is("best-worst-1"), field("Items in a set", size, None)),
            self.shown_if(
                lambda: self._is("rating"),
                field("Scale", self._scale_end(0), label("to"), self._scale_end(1), None),
            ),
        )
        labelled = self.tick(
            "The headings name real options, such as Surgery and Medicine",
            *self._setting("labelled"),
            "Each then gets a constant, and can have its own attributes, levels and effects.",
        )
        alternatives = card(
            "Alternatives",
            self.shown_if(
                lambda: not self._is("rating"),
                field(
                    "Alternatives", count, None, note="Not counting an opt-out or the status quo."
                ),
            ),
            self._headings,
            self.shown_if(lambda: not self._is("rating"), labelled),
            self.shown_if(
                lambda: editor.design.labelled and self._has_grid(),
                button("Give each its own levels…", lambda: self.tabs.setCurrentIndex(1), "link"),
            ),
        )
        opt_out = self.line(
            "Opt-out wording",
            lambda: editor.design.opt_out,
            lambda text: self._change(opt_out=text) if text else None,
        )
        others = card(
            "Also offered in every task",
            self.shown_if(
                lambda: self._is("choice"),
                self.tick(
                    "An opt-out, which has no attributes",
                    lambda: bool(editor.design.opt_out),
                    lambda on: self._change(opt_out=templates.OPT_OUT_WORDING if on else ""),
                    "With one alternative, this makes a yes or no question.",
                ),
            ),
            self.shown_if(lambda: editor.design.opt_out, field("Its wording", opt_out)),
            self.tick(
                "A status quo, whose levels never change",
                lambda: editor.design.status_quo is not None,
                self._set_status_quo,
            ),
            self._status_quo,
        )
        form = stack(
            wording,
            self.shown_if(lambda: compares_profiles(editor.design), alternatives),
            self.shown_if(lambda: self._is("choice", "best-worst-3"), others),
            None,
            gap=12,
            margins=16,
        )
        paper = frame(row(self.preview, margins=4), "card")
        side = stack(
            label("AS A RESPONDENT SEES IT", "caption"), self.notice, paper, margins=16, grow=paper
        )
        layout = row(scrolling(frame(form)), frame(side, "panel"), gap=0)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.tabs, self._pages = tab_bar("Parts of the question"), QStackedWidget()
        self.own_levels = OwnLevelsPage(editor)
        for name, page in (("Task", frame(layout)), (_OWN_LEVELS, self.own_levels)):
            self.tabs.addTab(name)
            self._pages.addWidget(page)
        self.tabs.currentChanged.connect(self.refresh)
        bar = self.shown_if(
            self._has_grid, frame(row(self.tabs, None, margins=(12, 0, 12, 1)), "bar")
        )
        self.addWidget(frame(stack(bar, self._pages, gap=0, grow=self._pages)))

    def _has_grid(self) -> bool:
        design = self.editor.design
        ready = not any(attribute_problems(design)) and not any(question_problems(design))
        return ready and (design.labelled or design.status_quo is not None)

    def _is(self, *kinds: DesignKind) -> bool:
        return self.editor.design.kind in kinds

    def _setting(self, name: str) -> tuple[Any, Any]:
        return lambda: getattr(self.editor.design, name), lambda value: self._change(
            **{name: value}
        )

    def _scale_end(self, end: int) -> Any:
        def write(value: float) -> None:
            low, high = self.editor.design.rating_scale
            self._change(rating_scale=(low, value) if end else (value, high))

        name = f"{('Left', 'Right')[end]} end of the scale"
        return self.spin(name, (-1000, 1000), lambda: self.editor.design.rating_scale[end], write)

    def refresh(self) -> None:
        design = self.editor.design
        self.show_fields()
        if not self._has_grid():
            self.tabs.setCurrentIndex(0)
        self._pages.setCurrentIndex(self.tabs.currentIndex())
        if self.tabs.currentIndex():
            self.own_levels.refresh()
            return
        self._show_headings(design)
        self._show_status_quo(design)
        unfinished = next(attribute_problems(design), None)
        problem = next(question_problems(design), None)
        self.preview.setHidden(bool(unfinished or problem))
        if unfinished:
            self.notice.say("info", "A preview appears here once the attributes are finished.")
        elif problem:
            self.notice.say("caution", problem.cause, problem.remedy)
        else:
            self.notice.hide()
            self.preview.show_task(design if design.tasks else self._with_sample(design), 0)

    def _with_sample(self, design: Design) -> Design:
        limits = Limits(design, self.editor.plan)
        levels_tja = limits.random_tasks((300,), np.random.default_rng(1))
        overlap_t = (levels_tja[:, 1:] == levels_tja[:, :1]).sum(axis=(1, 2))
        best = np.lexsort((overlap_t, limits.examine(levels_tja)[0]))[:1]
        return design.replace(tasks=tasks_of(limits.shown(levels_tja[best])))

    def _show_headings(self, design: Design) -> None:
        if len(self.headings) != len(design.alternatives):
            clear(self._headings)
            self.headings = [line_edit(f"Heading {n + 1}") for n in range(len(design.alternatives))]
            for place, box in enumerate(self.headings):
                box.textEdited.connect(partial(self._set_heading, place))
                self._headings.addWidget(field(box.accessibleName(), box))
        for box, heading in zip(self.headings, design.alternatives, strict=True):
            show_text(box, heading)

    def _show_status_quo(self, design: Design) -> None:
        levels = (
            status_quo_levels(design, self.editor.plan) if design.status_quo is not None else []
        )
        if self._shown_status_quo == (design.attributes, bool(levels)):
            for box, level in zip(self._status_quo_boxes, levels, strict=True):
                box.setCurrentIndex(box.findData(level))  # the boxes stay, and so does the focus
            return
        self._shown_status_quo = design.attributes, bool(levels)
        self._status_quo_boxes = [status_quo_choice(self.editor, n) for n in range(len(levels))]
        clear(self._status_quo)
        for attribute, box in zip(design.attributes, self._status_quo_boxes, strict=False):
            self._status_quo.addWidget(field(attribute.name, box))

    def _change(self, **changes: object) -> None:
        design = self.editor.design
        edited, plan = with_question(design, self.editor.plan, design.replace(**changes))
        self.editor.commit("Change the question", edited, plan, " ".join(changes), reworded=True)

    def _set_kind(self, kind: DesignKind) -> None:
        design = self.editor.design
        if kind != design.kind:
            self.editor.commit(
                "Change the kind of task", *with_kind(design, self.editor.plan, kind)
            )

    def _set_heading(self, place: int, text: str) -> None:
        headings = list(self.editor.design.alternatives)
        others = headings[:place] + headings[place + 1 :]
        if text.strip() and fold(text) not in map(fold, others):
            headings[place] = text.strip()
            self._change(alternatives=headings)

    def _lay_out(self, count: int, status_quo: str) -> None:
        design = self.editor.design
        own = [design.alternatives[j] for j in free_alternatives(design)]
        usual = [
            h
            for h in templates.headings(design.kind, 2 * MOST_ALTERNATIVES)
            if h not in (*own, status_quo)
        ]
        headings = [*own, *usual][:count] + ([status_quo] if status_quo else [])
        self._change(alternatives=headings, status_quo=count if status_quo else None)

    def _set_count(self, count: int) -> None:
        design = self.editor.design
        self._lay_out(
            count, "" if design.status_quo is None else design.alternatives[design.status_quo]
        )

    def _set_status_quo(self, wanted: bool) -> None:
        self._lay_out(len(free_alternatives(self.editor.design)), _CURRENT_CARE if wanted else "")
