"""The step that a data set needs before it has a row for each option, if it needs one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.design import Design
from preflab.core.problem import InputError, Problem, listing, quoted
from preflab.data.column_names import TASK, find_named
from preflab.surveys.direct_answers import holds_direct_answers
from preflab.surveys.joining.answer_columns import has_task_names
from preflab.surveys.joining.design_codes import carried_codes
from preflab.surveys.joining.item_columns import propose_items
from preflab.surveys.joining.picks_without_tasks import seems_answers, seems_answers_by_task
from preflab.surveys.joining.qualtrics_sets import find_sets, with_worded_marks
from preflab.surveys.joining.reshape import (
    NOT_SHOWN,
    ReshapeTasks,
    option_numbers,
    propose_marking,
)
from preflab.surveys.joining.stack import StackTasks
from preflab.surveys.joining.stack_guess import guess_stack
from preflab.surveys.joining.step import JoinDesign
from preflab.surveys.joining.wide_guess import guess_wide, has_a_row_per_task, names_its_options
from preflab.surveys.platform_columns import find_respondent
from preflab.surveys.steps import SurveyStep
from preflab.surveys.task_cards import design_code

Shape = Literal[
    "answers", "best-worst-sets", "item-columns", "named-choice", "row-per-task", "row-per-person"
]

_FIRST_PEOPLE, _FIRST_ROWS = 100, 400


@dataclass(frozen=True)
class Proposal:
    """Without a `question`, `step` can be applied as it stands. With one, the user must answer
    first, and any `step` is only where a dialog starts."""

    shape: Shape
    finding: str  # a sentence that says what the data look like
    step: SurveyStep | None = None
    question: Problem | None = None


def propose_step(data: Dataset, designs: Mapping[str, Design] | None = None) -> Proposal | None:
    """None if the data need no reshaping, or none that can be recognised. `designs` are those
    to which the data could be joined, by their ids or input names."""
    if data.unfinished or not data.size:
        return None
    if has_task_names(data):
        return _join(data, designs or {})
    if holds_direct_answers(data):
        return None
    if sets := find_sets(data):
        finding = "These look like best-worst answers from Qualtrics."
        if worded := with_worded_marks(data, sets):
            return Proposal("best-worst-sets", finding, worded)
        question = Problem(
            "The file does not say which mark stands for the best.",
            "The best-worst questions",
            "Look up the question's Recode values in Qualtrics, and give the marks (best, worst).",
        )
        return Proposal("best-worst-sets", finding, question=question)
    if marking := propose_marking(data):
        return Proposal("named-choice", "The chosen option is named, not marked 1 or 0.", marking)
    if items := propose_items(data):
        finding = "Each best-worst item has a column. Models need one that names the item."
        return Proposal("item-columns", finding, items)
    return _join(data, {}) if seems_answers_by_task(data) else _reshaping(data)


def _reshaping(data: Dataset) -> Proposal | None:
    is_long = names_its_options(data)
    by_person = None if is_long else _row_per_person(data)
    if by_person and (not by_person.question or _has_one_profile(by_person)):
        return by_person
    # Many numbered attributes can pass for tasks, but then the answers do not fit.
    by_task = _row_per_task(data)
    if by_task and (not by_task.question or _has_several_rows_each(data)):
        return by_task
    if by_person or is_long or _has_several_rows_each(data):
        return by_person or by_task
    # Qualtrics's conjoint module may have been exported without its levels.
    if find_named(data.names, ("verscbconjoint",)) or seems_answers(data):
        return _join(data, {})
    return by_task


def _has_one_profile(found: Proposal) -> bool:
    """The attributes' letters, as in 'Q1_varA', would then pass for options."""
    grids = found.step.attributes.values() if isinstance(found.step, StackTasks) else ()
    return bool(grids) and not any(all(grid[0]) for grid in grids)


def lacks_its_design(data: Dataset) -> bool:
    """Until the answers are joined, a model of choices would take age and sex for attributes."""
    data = data.take(np.arange(min(data.size, _FIRST_ROWS)))
    if seems_answers_by_task(data):
        return True
    if find_named(data.names, TASK) or _has_several_rows_each(data):
        return False
    found = propose_step(data) if has_task_names(data) or seems_answers(data) else None
    return found is not None and found.shape == "answers"


def _has_several_rows_each(data: Dataset) -> bool:
    respondent = find_respondent(data)
    return bool(respondent) and 2 * len(data.column(respondent).coded()[1]) <= data.size


def _row_per_person(data: Dataset) -> Proposal | None:
    if not (stack := guess_stack(data)) or not stack.likely:
        return None
    finding = "Each row holds a person's tasks, with the levels shown. Models need one per option."
    question = stack.doubt or _unclear(data, stack.step)
    return Proposal("row-per-person", finding, stack.step, question)


def _row_per_task(data: Dataset) -> Proposal | None:
    if not (wide := guess_wide(data)) or not has_a_row_per_task(data, wide.step):
        return None
    finding = "Each row holds a whole task. Models need one per option."
    return Proposal("row-per-task", finding, wide.step, wide.doubt or _unclear(data, wide.step))


def with_tasks_stacked(data: Dataset) -> Dataset:
    """What the first people's answers will be once they are stacked, if a row holds all of a
    person's tasks. Other data are returned as they are."""
    head = data.take(np.arange(min(data.size, _FIRST_PEOPLE)))
    with suppress(InputError):
        if (
            not (names_its_options(data) or data.unfinished)
            and (found := guess_stack(head))
            and found.likely
        ):
            return found.step.apply(head, lambda _: head)
    return data


def _join(data: Dataset, designs: Mapping[str, Design]) -> Proposal:
    finding, codes = "These look like answers to a survey's tasks.", carried_codes(data)
    coded = [key for key, design in designs.items() if codes and design_code(design) in codes]
    if coded or len(designs) == 1:
        return Proposal("answers", finding, JoinDesign(design=next(iter(coded or designs))))
    question = Problem(
        "The file holds answers, but not the tasks that were shown.",
        "The design",
        "Give the design that was fielded, and join the answers to it.",
    )
    return Proposal("answers", finding, question=question)


def _unclear(data: Dataset, step: ReshapeTasks | StackTasks) -> Problem | None:
    if isinstance(step, StackTasks):
        if step.ranks:
            return None
        count = step.shown(data).shape[1]
        cells, options = step.cells(data, count), step.options(count)
    elif step.rating:
        return None
    else:
        cells, options = step.cells(data), step.options
    texts = list(cells.counts())
    meant = option_numbers(texts, options, bool(step.opt_out), step.codes)
    if unclear := [text for text, number in zip(texts, meant, strict=True) if number is None]:
        place = f"The answers in {quoted(filter(None, cells.names), 3)}"
        if all(text.endswith(NOT_SHOWN) for text in unclear):
            items = quoted(text.removesuffix(NOT_SHOWN) for text in unclear)
            return Problem(
                f"Some answers name an item that their row does not list: {items}.",
                place,
                "Correct those cells, or say that they mean no answer (codes).",
            )
        return Problem(
            f"It is not clear which option is meant by {quoted(unclear)}.",
            place,
            f"Say what each answer means (codes). The options are {listing(options)}.",
        )
    return None
