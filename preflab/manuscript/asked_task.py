"""A design's example task, in the words in which a questionnaire showed it."""

from dataclasses import dataclass, replace

from preflab.core.design import Design
from preflab.core.questionnaire import Exercise, Language, Questionnaire
from preflab.study.document import Study
from preflab.study.fieldwork.shared import took_part
from preflab.study.items import DataItem, QuestionnaireItem
from preflab.surveys.questionnaire.exercise_pages import exercise_pages
from preflab.surveys.questionnaire.phrases import Wording
from preflab.surveys.task_cards import Card, card
from preflab.surveys.wording import has_opt_out


@dataclass(frozen=True)
class AskedTask:
    card: Card
    opt_out: str
    remarks: tuple[str, ...]  # on what a table cannot show


def first_main_task(design: Design) -> int:
    return next((n for n, task in enumerate(design.tasks) if task.role == "main"), 0)


def asked_task(study: Study, design_id: str) -> AskedTask | None:
    """From the latest questionnaire that was answered, or else the latest that went out."""
    steps = (took_part(item) for item in study.all(DataItem))
    answered = {key for step in steps if step for key in step.fielded}
    sent = (item for item in study.all(QuestionnaireItem) if item.locked or item.id in answered)
    found = [
        (item.questionnaire, exercise)
        for item in sorted(sent, key=lambda item: item.id in answered)
        for exercise in item.questionnaire.exercises
        if exercise.source == design_id and exercise.design.tasks
    ]
    return _as_shown(*found[-1]) if found else None


def _as_shown(survey: Questionnaire, exercise: Exercise) -> AskedTask:
    design, wording = exercise.design, Wording(survey, Language())
    task = first_main_task(design)
    plain = exercise.replace(practice=False, shuffle_alternatives=False, shuffle_attributes=False)
    page = next(page for page in exercise_pages(plain, wording) if page.task == task)
    shown, remarks = card(design, task), []
    if page.grids:
        grid = page.grids[0]
        rows = tuple((row.label, tuple(cell.text for cell in row.cells)) for row in grid.rows)
        shown = replace(shown, headings=grid.headings, rows=rows)
        if any(cell.icon_array for row in grid.rows for cell in row.cells):
            remarks.append("Risks were also drawn as icon arrays.")
    else:
        shown = replace(shown, rows=tuple((one.label, ()) for one in page.prompts[0].choices))
    if exercise.response == "dual":
        remarks.insert(0, f"They were then asked: '{page.prompts[-1].text}'")
    elif exercise.response == "ranking":
        remarks.insert(0, "They ranked the options.")
    offered = has_opt_out(design) and exercise.response != "dual"
    return AskedTask(shown, design.opt_out if offered else "", tuple(remarks))
