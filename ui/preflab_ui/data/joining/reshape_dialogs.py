"""Marking the chosen options of a long table, and making tasks of Qualtrics's best-worst sets."""

from collections import Counter

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import counted, listing
from preflab.surveys.joining.answer_codes import Cells
from preflab.surveys.joining.item_columns import ItemsFromColumns
from preflab.surveys.joining.qualtrics_sets import (
    BestWorstSets,
    SetQuestion,
    exercises,
    marks_by_item,
    with_worded_marks,
)
from preflab.surveys.joining.reshape import (
    MarkChosen,
)
from preflab.surveys.joining.task_preview import Roles, described_by
from preflab.surveys.platform_columns import find_respondent
from preflab_ui.data.joining.respondents import RespondentView
from preflab_ui.data.step_dialog import Incomplete, StepDialog, Target
from preflab_ui.widgets.basics import label


class MarkDialog(StepDialog):
    needs_all_rows = True

    def __init__(self, target: Target, guess: MarkChosen) -> None:
        self.view = RespondentView()
        super().__init__(target, "Mark the chosen options", "Mark", self.view)
        titles = {
            "respondent": "Respondent",
            "task": "Task",
            "alternative": "Alternative",
            "answer": "The one chosen",
        }
        self.roles = {
            key: self.column_choice(title, getattr(guess, key)) for key, title in titles.items()
        }

    def step(self) -> MarkChosen:
        names = {key: editor.currentData() for key, editor in self.roles.items()}
        if len(set(names.values()) - {""}) < len(names):
            raise Incomplete("Choose four different columns")
        return MarkChosen.model_validate(names)

    def present(self, result: Dataset) -> list[str]:
        respondent, task, alternative, _ = (editor.currentData() for editor in self.roles.values())
        roles = Roles(respondent, task, result.names[-1], alternative)
        return self.view.present(result, described_by(result, roles))


class ItemsDialog(StepDialog):
    def __init__(self, target: Target, guess: ItemsFromColumns) -> None:
        super().__init__(target, "Name each row's item", "Name the items")
        self.items = self.tick_list("The items' columns", self.amounts(), guess.columns)
        self.whole_tasks = self.tick("Each row is a whole task", guess.whole_tasks)
        meaning = (
            "In a whole task, 1 marks the best, −1 the worst and 0 the others shown. Otherwise 1 "
            "marks the row's item, and −1 one that was picked as the worst."
        )
        self.put(label(meaning, "small", wrap=True))

    def step(self) -> ItemsFromColumns:
        return ItemsFromColumns(columns=self.items.ticked, whole_tasks=self.whole_tasks.isChecked())

    def present(self, result: Dataset) -> list[str]:
        self.table.show_data(result.take(np.arange(min(result.size, 1000))))
        return [f"{counted(len(self.items.ticked), 'item')}, with a row for each one shown"]


class SetsDialog(StepDialog):
    needs_all_rows = True

    def __init__(self, target: Target, sets: list[SetQuestion]) -> None:
        self.view = RespondentView()
        super().__init__(target, "Make best-worst tasks", "Make tasks", self.view)
        self._exercises = exercises(sets)
        names = {i: listing([q.name for q in own], 4) for i, own in enumerate(self._exercises)}
        self.exercise = self.choice("Questions", names, then=self._take_exercise)
        self.respondent = self.column_choice(
            "Respondent", find_respondent(self.data), "Number the rows"
        )
        self.best = self.choice("The best is marked", {})
        self.evidence = label("", "muted", wrap=True)
        self.put(self.evidence)
        self._take_exercise()

    def _take_exercise(self) -> None:
        sets = self._exercises[self.exercise.currentIndex()]
        cells = Cells.of(self.data, [name for question in sets for name in question.columns])
        items = [item for question in sets for item in question.items]
        self._marks = list(cells.counts())[:2]
        self.best.offer({"": "Choose…", **{mark: mark for mark in self._marks}})
        if worded := with_worded_marks(self.data, sets):
            self.best.setCurrentIndex(self.best.findData(worded.best))
        by_item = [(question.items, marks_by_item(self.data, question)) for question in sets]
        lines = [f"{counted(len(sets), 'task')}, {counted(len(set(items)), 'item')}."]
        for mark in self._marks:
            marked = (
                own[column]
                for own, marks in by_item
                if mark in marks.texts
                for column in np.nonzero(marks.text_nc == marks.texts.index(mark))[1].tolist()
            )
            commonest = Counter(marked).most_common(3)
            lines.append(f"Most often marked {mark}: {listing([item for item, _ in commonest])}.")
        self.evidence.setText("\n\n".join(lines))

    def step(self) -> BestWorstSets:
        if not (best := self.best.currentData()):
            raise Incomplete(
                "Which mark stands for the best?",
                "The file does not say. In Qualtrics, look at the question's Recode values. "
                "The wrong choice turns the ranking upside down.",
            )
        sets = self._exercises[self.exercise.currentIndex()]
        return BestWorstSets(
            best=best,
            worst=next(mark for mark in self._marks if mark != best),
            questions=tuple(question.name for question in sets),
            respondent=self.respondent.currentData(),
        )

    def present(self, result: Dataset) -> list[str]:
        return self.view.present(result, Roles(chosen="", alternative="", attributes=("item",)))
