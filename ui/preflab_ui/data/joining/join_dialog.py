"""Joining an export to its design. One that PrefLab exported needs only a click."""

import re

from preflab.core.dataset import Dataset, number_text
from preflab.core.design import Design
from preflab.core.problem import InputError, quoted
from preflab.data.reading.screening.platform_records import trial_rows
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem
from preflab.surveys.design_import.files import as_design
from preflab.surveys.joining import answer_columns as layouts
from preflab.surveys.joining.answer_codes import (
    Cells,
    code_of_wording,
    likely_meanings,
    meanings,
    names_a_task,
)
from preflab.surveys.joining.answer_columns import Layout
from preflab.surveys.joining.design_codes import (
    carried_codes,
    codes_of_other_exercises,
    require_same_design,
    vouches_for,
)
from preflab.surveys.joining.follow_ups import find_follow_ups
from preflab.surveys.joining.named_columns import (
    exercise_from,
    has_several_exercises,
    question_of,
    task_timers,
)
from preflab.surveys.joining.numbered_answers import task_and_letter
from preflab.surveys.joining.reshape import likely_opt_out
from preflab.surveys.joining.step import JoinDesign
from preflab.surveys.joining.task_preview import Roles
from preflab.surveys.platform_columns import find_respondent
from preflab.surveys.task_cards import blocks, design_code, is_best_worst
from preflab_ui.data.joining.data_as_design import make_design
from preflab_ui.data.joining.editors import MOST_CODES, CodesEditor, column_grid
from preflab_ui.data.joining.respondents import RespondentView
from preflab_ui.data.step_dialog import Incomplete, StepDialog, Target, show_line
from preflab_ui.widgets.basics import button, label, line_edit, row, tick_box
from preflab_ui.widgets.numbers import typed_number

_SHAPES = {
    "own": "A column for every task of the design",
    "shared": "Columns for a block's tasks, and the block",
    "rows": "A row for each task",
}
_TAKE = "Would take it"


def designs(study: Study) -> list[DesignItem]:
    return [item for item in study.all(DesignItem) if item.design.tasks]


def designs_in_data(study: Study, answers_id: str) -> dict[str, Design]:
    """By their ids, the other data sets that hold a design which the study lacks."""
    known = [item.design.tasks for item in designs(study)]
    others = (item for item in study.all(DataItem) if item.id != answers_id)
    found = {item.id: as_design(item.name, item.source) for item in others}
    return {key: design for key, design in found.items() if design and design.tasks not in known}


def coded_design(study: Study, data: Dataset) -> DesignItem | None:
    """The design whose code the file carries, an exported one first."""
    codes = carried_codes(data)
    found = [item for item in designs(study) if codes and design_code(item.design) in codes]
    return max(found, key=lambda item: item.locked, default=None)


def _may_lack_opt_out(data: Dataset, design: Design) -> bool:
    """A design from elsewhere often lists only the options that have levels."""
    return design.kind == "choice" and not (design.opt_out or carried_codes(data))


def join_to_table(target: Target, source: DataItem) -> None:
    make_design(target, source, lambda design_id: JoinDialog(target, design_id).start())


class JoinDialog(StepDialog):
    needs_all_rows = True

    def __init__(self, target: Target, design_id: str = "") -> None:
        self.view = RespondentView()
        super().__init__(target, "Join answers to their design", "Join", self.view)
        study, data = self.session.study, self.data
        known = {item.id: item.name for item in designs(study)}
        match = study.get(design_id, DesignItem) or coded_design(study, data)
        # Without a code, picking among several designs for the user would be a guess.
        offered = known if match or len(known) == 1 else {"": "Choose…", **known}
        tables = (item for item in study.all(DataItem) if item.id != target.item.id)
        usable = (item for item in tables if not study.data(item.id).unfinished)
        offered = offered | {item.id: f"Make one from the data '{item.name}'…" for item in usable}
        self.design_choice = self.choice(
            "Design", offered, match.id if match else None, self._take_design
        )
        self.respondent = self.column_choice("Respondent", find_respondent(data), "Number the rows")
        self.previews = tick_box("Keep previews and tests of the survey")
        self.found = label("", "muted", wrap=True)
        self.by_hand = tick_box("Choose the columns and codes myself")
        self.opt_out = tick_box("There was also an opt-out, such as 'Neither'")
        for widget in (self.previews, self.opt_out, self.found, self.by_hand):
            self.put(widget)
        self.previews.setVisible(bool(trial_rows(data).any()))
        self.shape = self.choice("The file has", _SHAPES, then=self._refill)
        self.block = self.column_choice("Block or version", "", "None")
        self.task = self.column_choice("Task number", "")
        self.first = self.column_choice("First answer", "", then=self._refill)
        self.grid = column_grid("Columns of answers", data)
        self.put(self.grid)
        self.coding = self.choice("A number means", {})
        self.ends = [line_edit(f"Recorded for the {end} option") for end in ("first", "second")]
        self.scale = self.add("Scale as recorded", row(self.ends[0], label("to"), self.ends[1]))
        self.codes = CodesEditor()
        self.put(self.codes)
        self._recognised: Layout | None = None
        self._mismatch: InputError | None = None
        self._take_design()
        for signal in (
            self.grid.changed,
            self.codes.edited,
            *(e.editingFinished for e in self.ends),
        ):
            signal.connect(self.refresh)
        for box in (self.previews, self.opt_out, self.by_hand):
            box.clicked.connect(lambda: self.refresh())

    @property
    def item(self) -> DesignItem | None:
        return self.session.study.get(self.design_choice.currentData() or "", DesignItem)

    def _refill(self) -> None:
        if self.item:
            self._fill(self.item.design, self._from_first(self.item.design))

    def _take_design(self) -> None:
        if source := self.session.study.get(self.design_choice.currentData() or "", DataItem):
            self.reject()
            join_to_table(self.target, source)
        if self.item is None:
            return
        design, self._recognised, self._mismatch = self.item.design, None, None
        try:
            self._recognised = layouts.recognise(self.data, design)
        except InputError as error:
            self._mismatch = error
        layout = self._recognised or layouts.propose(
            self.data, design, self.respondent.currentData()
        )
        longest = layouts.longest_block(design)
        may_be_own = not layout.block and len(design.tasks) <= len(self.data.names)
        own = len(layout.answers) > longest or (
            may_be_own and (not layout.answers or longest == len(design.tasks))
        )
        self.shape.offer(_SHAPES, "rows" if layout.task else "own" if own else "shared")
        first = layout.answers[0] if layout.answers else ""
        for editor, name in (
            (self.block, layout.block),
            (self.task, layout.task),
            (self.first, first),
        ):
            editor.setCurrentIndex(editor.findData(name))
        codings = {
            "number": f"The {'item' if design.kind == 'best-worst-1' else 'attribute'}'s number",
            "position": "The place in the list shown",
            **({"item": "The level's number among all"} if design.kind == "best-worst-2" else {}),
        }
        self.coding.offer(codings, layout.coding)
        for editor_of_end, end in zip(self.ends, design.rating_scale, strict=True):
            editor_of_end.setText(number_text(end))
        self.by_hand.setChecked(False)
        texts = Cells.of(self.data, layout.answers).texts
        self.opt_out.setChecked(bool(likely_opt_out(texts, design.alternatives)))
        self._fill(design, Layout(()) if layout.ranks else layout)

    def _sides(self, design: Design) -> list[str]:
        if (shape := self.shape.currentData()) == "rows":
            return ["Every task"]
        by_block = blocks(design)
        if shape == "shared" or len(by_block) == 1:
            return [f"Task {place + 1}" for place in range(layouts.longest_block(design))]
        return [f"Block {b}, task {p + 1}" for b, own in by_block.items() for p in range(len(own))]

    def _from_first(self, design: Design) -> Layout:
        """The chosen column and those after it: the like-named ones, if there are enough."""
        names, first = self.data.names, self.first.currentData()
        width, count = 1 + is_best_worst(design), len(self._sides(design))
        if question_of(first or "") and has_several_exercises(self.data):
            own = tuple(exercise_from(self.data, design, first))
            worst = own[1::2] if width == 2 else ()
            return Layout(own[::width], worst, task_timers(self.data, own[::width]))
        later = names[names.index(first) :] if first else ()
        alike = [
            n
            for n in later
            if re.sub(r"\d+", "", n) in {re.sub(r"\d+", "", f) for f in later[:width]}
        ]
        run = (*alike,) if len(alike) >= width * count else later
        if len(alike) == count and width == 1:
            run = layouts.in_numbered_order(alike)
        return Layout(run[::width][:count], run[1::2][:count] if width == 2 else ())

    def _fill(self, design: Design, layout: Layout) -> None:
        sides = self._sides(design)
        lists = {"Answer": layout.answers}
        if is_best_worst(design):
            lists = {"Best": layout.answers, "Worst": layout.worst}
        elif design.kind == "choice" and not design.opt_out:
            lists[_TAKE] = find_follow_ups(self.data, layout.answers)
        lists["Seconds"] = layout.seconds
        rows = [
            [names[r] if r < len(names) else "" for names in lists.values()]
            for r in range(len(sides))
        ]
        self.grid.fill(list(lists), rows, sides)

    def _arrange(self, design: Design | None) -> bool:
        """Shows the questions that apply, and says whether the user is choosing the columns."""
        named = design is not None and bool(self._recognised or self._mismatch)
        manual = design is not None and (self.by_hand.isChecked() or not named)
        kind, shape = design.kind if design else "", self.shape.currentData()
        self.by_hand.setVisible(named)
        self.opt_out.setVisible(design is not None and _may_lack_opt_out(self.data, design))
        self.found.setVisible(bool(design and self._recognised) and not manual)
        for editor, shown in (
            (self.shape, True),
            (self.first, True),
            (self.block, shape != "own"),
            (self.task, shape == "rows"),
            (self.coding, kind in ("best-worst-1", "best-worst-2")),
        ):
            show_line(editor, manual and shown)
        self.grid.setVisible(manual)
        self.scale.setVisible(manual and kind == "rating")
        self.codes.hide()
        return manual

    def step(self) -> JoinDesign:
        item = self.item
        manual = self._arrange(item.design if item else None)
        if item is None:
            if designs(self.session.study):
                raise Incomplete("Choose the design that was fielded")
            raise Incomplete(
                "The study has no design yet",
                "An export holds the answers but not the tasks. Open the study in which the survey "
                "was designed, or import its design from Excel, CSV, Ngene or Sawtooth.",
                button("Go to Design", self._go_to_design, "link"),
            )
        others = self._other_codes(item.design)
        # By hand, it depends on the columns chosen whether another design's code is in the way.
        if not (manual and coded_design(self.session.study, self.data)):
            require_same_design(self.data, item.design, others)
        respondent = self.respondent.currentData()
        step = JoinDesign(
            design=item.id,
            other_codes=others,
            respondent=None if respondent == find_respondent(self.data) else respondent,
            keep_previews=self.previews.isChecked(),
            opt_out="Neither" if self.opt_out.isChecked() and not self.opt_out.isHidden() else "",
        )
        design = step.fielded(item.design)
        if manual:
            return self._by_hand(step, design)
        layout = step.layout(self.data, design)
        names = [name[:24] for name in (*layout.answers, *layout.worst) if name]
        vouched = " The file's design code matches." if vouches_for(self.data, design) else ""
        self.found.setText(f"The answers were recognised in {quoted(names, 3)}.{vouched}")
        if design.kind == "rating" or layout.coding == "item" or layout.ranks:
            return step
        return step.replace(codes=self._codes(design, layout, confirm=False))

    def _other_codes(self, design: Design, chosen: tuple[str, ...] = ()) -> tuple[str, ...]:
        others = (item.design for item in designs(self.session.study))
        return codes_of_other_exercises(self.data, design, others, chosen)

    def _by_hand(self, step: JoinDesign, design: Design) -> JoinDesign:
        shape, last = self.shape.currentData(), self.grid.source.columns - 1
        block = self.block.currentData() if shape != "own" else ""
        task = self.task.currentData() if shape == "rows" else ""
        if shape == "shared" and not block and len(blocks(design)) > 1:
            raise Incomplete("Choose the column that holds each respondent's block")
        if shape == "rows" and not task:
            raise Incomplete("Choose the column that numbers the tasks")
        if not any(self.grid.texts(0)):
            raise Incomplete(
                "Choose the column with the first task's answer",
                "The others are filled in from there. Click any of them to change it.",
            )
        step = step.replace(
            block=block,
            task=task,
            answers=self.grid.texts(0),
            worst=self.grid.texts(1) if is_best_worst(design) else (),
            seconds=self.grid.texts(last) if any(self.grid.texts(last)) else (),
        )
        step = step.replace(other_codes=self._other_codes(design, (*step.answers, *step.worst)))
        if design.kind == "choice" and not design.opt_out:
            step = step.replace(would_take=self.grid.texts(1))
        if design.kind == "rating":
            try:
                ends = tuple(typed_number(end.text()) for end in self.ends)
            except ValueError:
                raise Incomplete("Type the two ends of the scale as numbers") from None
            return step.replace(scale=None if ends == design.rating_scale else ends)
        if (
            design.kind in ("best-worst-1", "best-worst-2")
            and self.coding.currentData() != "number"
        ):
            return step.replace(coding=self.coding.currentData())
        layout = step.layout(self.data, design)
        return step.replace(codes=self._codes(design, layout, confirm=True))

    def _codes(self, design: Design, layout: Layout, confirm: bool) -> dict[str, int]:
        picks = (*layout.answers, *layout.worst)
        counts = Cells.of(self.data, picks, code_of_wording(design)).counts()
        # Answers such as '3B' need no list, and are checked against their tasks as they are read.
        numbered = list(filter(task_and_letter, counts))
        if numbered and all(map(names_a_task(design), numbered)):
            counts = {text: count for text, count in counts.items() if text not in numbered}
            if not counts:
                return {}
        meant = likely_meanings(design, list(counts))
        if len(counts) > MOST_CODES or (not confirm and None not in meant):
            return {}
        return self.codes.confirmed(counts, meant, meanings(design))

    def _go_to_design(self) -> None:
        self.reject()
        self.session.workspace_wanted.emit("design")

    def present(self, result: Dataset) -> list[str]:
        step, item = self._ready, self.item
        design = step.fielded(item.design) if item and isinstance(step, JoinDesign) else None
        return self.view.present(result, Roles(), design)

    def commit(self) -> None:
        """The design is locked too, or editing it would silently change what was answered."""
        item = self.item
        with self.session.as_one_step("Join the answers to their design"):
            super().commit()
            if item and not item.locked:
                self.session.edit("Lock", self.session.study.put(item.replace(locked=True)))
