"""Giving each option a row, from an export with a row per person that holds the levels shown."""

from preflab.core.dataset import Dataset
from preflab.core.option_names import option_heading
from preflab.data.reading.screening.platform_records import trial_rows
from preflab.surveys.joining.follow_ups import find_follow_ups
from preflab.surveys.joining.packed_design import unpacked
from preflab.surveys.joining.reshape import likely_opt_out, option_numbers
from preflab.surveys.joining.shown_levels import find_shown
from preflab.surveys.joining.stack import StackTasks
from preflab.surveys.joining.stack_guess import StackGuess, step_for
from preflab.surveys.joining.task_preview import Roles, described_by
from preflab.surveys.platform_columns import find_respondent
from preflab_ui.data.joining.editors import (
    MOST_CODES,
    CodesEditor,
    column_grid,
    doubt_notice,
    without_numbers,
)
from preflab_ui.data.joining.respondents import RespondentView
from preflab_ui.data.step_dialog import Incomplete, StepDialog, Target, show_line
from preflab_ui.widgets.basics import label

_KINDS = {
    "choice": "A choice",
    "best-worst": "A best and a worst",
    "ranks": "A rank or a mark for each option",
}


def _option_names(step: StackTasks, count: int) -> list[str]:
    return list(map(option_heading, step.options(count)))


class StackDialog(StepDialog):
    needs_all_rows = True

    def __init__(self, target: Target, guess: StackGuess) -> None:
        self.view = RespondentView()
        super().__init__(target, "Give each task's options their own rows", "Reshape", self.view)
        self._guess = guess
        ranked = {name for names in guess.step.ranks for name in names}
        found = find_shown(unpacked(self.data, strictly=False))
        others = (shown.without(ranked) for shown in found)
        self._readings = [guess.shown, *(shown for shown in others if shown != guess.shown)]
        self.put(doubt_notice(guess.doubt))
        self.respondent = self.column_choice(
            "Respondent", find_respondent(self.data), "Number the rows"
        )
        readings = {
            index: "{} tasks of {} options, in '{}' …".format(*shown.shape, min(shown.columns))
            for index, shown in enumerate(self._readings)
        }
        self.levels = self.choice("The levels shown", readings, then=self._fill)
        show_line(self.levels, len(readings) > 1)
        places = {0: "Choose…", 1: "The first option (A or 1)", 2: "The second option (B or 2)"}
        self.described = self.choice("These levels describe", places)
        show_line(self.described, guess.shown.has_one_profile)
        kind = "ranks" if ranked else "best-worst" if guess.step.worst else "choice"
        self.kind = self.choice("Each task has", _KINDS, kind, self._fill)
        self.opt_out = self.tick(
            "There was also an opt-out, such as 'Neither'", bool(guess.step.opt_out)
        )
        self.previews = self.tick("Keep previews and tests of the survey", False)
        self.previews.setVisible(bool(trial_rows(self.data).any()))
        self.grid, self.codes = column_grid("Columns of answers", self.data), CodesEditor()
        for widget in (label("Each task's answer", "strong"), self.grid, self.codes):
            self.put(widget)
        self._fill()
        self.grid.changed.connect(self.refresh)
        self.codes.edited.connect(self.refresh)

    def _fill(self) -> None:
        shown, kind = self._readings[self.levels.currentIndex()], self.kind.currentData()
        tasks, count = shown.shape
        own, blank = shown is self._guess.shown, ("",) * tasks
        step = self._guess.step if own else step_for(shown, blank)
        answers = blank if step.ranks else step.answers
        if kind == "ranks":
            by_option = zip(*step.ranks, strict=True) if step.ranks else [blank] * count
            lists = dict(zip(_option_names(step, count), by_option, strict=False))
        elif kind == "best-worst":
            lists = {"Best": answers, "Worst": step.worst or blank}
        else:
            follow_ups = find_follow_ups(shown.others(self.data), answers)
            lists = {"Answer": answers, "Would take it": follow_ups or blank}
        sides = [f"Task {t + 1}" for t in range(tasks)]
        self.grid.fill(list(lists), zip(*lists.values(), strict=True), sides)

    def step(self) -> StackTasks:
        shown, kind = self._readings[self.levels.currentIndex()], self.kind.currentData()
        count, has_opt_out = shown.shape[1], self.opt_out.isChecked() and kind != "ranks"
        self.codes.hide()
        self.opt_out.setVisible(kind != "ranks")
        self.grid.setColumnHidden(1, kind == "choice" and has_opt_out)
        if not any(self.grid.texts(0)):
            raise Incomplete(
                "Choose the column that answers each task", "A task with none is left out."
            )
        if shown.has_one_profile and not self.described.currentData():
            raise Incomplete("Say which option the levels describe", "The other has none.")
        if shown.has_one_profile and self.described.currentData() == 2:
            shown = shown.mirrored()
        step = step_for(shown, self.grid.texts(0)).replace(
            respondent=self.respondent.currentData(), keep_previews=self.previews.isChecked()
        )
        if kind == "ranks":
            if not all(map(all, self.grid.rows)):
                raise Incomplete("Choose each option's column in every task")
            return step.replace(ranks=tuple(map(tuple, self.grid.rows)))
        if kind == "best-worst":
            if any(bool(best) != bool(worst) for best, worst in self.grid.rows):
                raise Incomplete("Choose both the best and the worst of each task")
            step = step.replace(worst=self.grid.texts(1))
        elif not has_opt_out:
            step = step.replace(would_take=self.grid.texts(1))
        if has_opt_out:
            texts = step.cells(self.data, count).texts
            step = step.replace(opt_out=likely_opt_out(texts, step.options(count)) or "Neither")
        counts = step.cells(self.data, count).counts()
        if len(counts) > MOST_CODES:
            return step
        meant = option_numbers(list(counts), step.options(count), bool(step.opt_out), {})
        if self._guess.asks_codes:
            meant = without_numbers(counts, meant)
        return step.replace(codes=self.codes.confirmed(counts, meant, _option_names(step, count)))

    def present(self, result: Dataset) -> list[str]:
        return self.view.present(result, described_by(result, Roles()))
