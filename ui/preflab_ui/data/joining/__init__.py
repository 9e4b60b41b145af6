"""The guided screens that turn a survey's export into tasks. Each adds its own undoable step."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from preflab import catalog
from preflab.core.problem import InputError, Problem
from preflab.data.column_names import find_named
from preflab.study import graph
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem
from preflab.study.run import Run
from preflab.surveys.joining.answer_columns import could_answer, has_task_names
from preflab.surveys.joining.item_columns import propose_items
from preflab.surveys.joining.qualtrics_sets import find_sets
from preflab.surveys.joining.reshape import propose_marking
from preflab.surveys.joining.stack_guess import guess_stack
from preflab.surveys.joining.step import JoinDesign
from preflab.surveys.joining.task_preview import find_roles
from preflab.surveys.platform_columns import ANSWER
from preflab.surveys.proposal import propose_step
from preflab.surveys.questionnaire.answers.steps import TookPart
from preflab.valuation.data.guess import holds_choices
from preflab_ui.data.applying import patiently
from preflab_ui.data.joining.join_dialog import (
    JoinDialog,
    coded_design,
    designs,
    designs_in_data,
    join_to_table,
)
from preflab_ui.data.joining.merge_dialog import MergeDialog
from preflab_ui.data.joining.reshape_dialogs import ItemsDialog, MarkDialog, SetsDialog
from preflab_ui.data.joining.respondents import RespondentDialog
from preflab_ui.data.joining.stack_dialog import StackDialog
from preflab_ui.data.joining.wide_dialog import ReshapeDialog
from preflab_ui.data.step_dialog import Target
from preflab_ui.results.utility_steps import is_answer_sheet, valuing_sheet
from preflab_ui.session import Session
from preflab_ui.workers.preloading import IMPORTING

Opener = Callable[[QWidget, Session, str], None]

_SAMPLE_CELLS = 50_000
_BUTTONS = {"best-worst-sets": "Make tasks", "named-choice": "Mark it", "item-columns": "Name it"}
_NO_TASKS = Problem(
    "These data do not have a row for each option, with columns for respondent, task and answer.",
    "",
    "Join the answers to their design, or reshape them, first.",
)


def join_to_design(parent: QWidget, session: Session, item_id: str) -> None:
    study, target = session.study, Target.of(parent, session, item_id)
    if not has_task_names(target.data) and (sets := find_sets(target.data)):
        SetsDialog(target, sets).start()
        return
    tables = {} if designs(study) else designs_in_data(study, item_id)
    has_design = bool(tables or designs(study))
    stack = None if has_design else patiently(study, partial(guess_stack, target.data))
    if len(tables) == 1 and (source := study.get(next(iter(tables)), DataItem)):
        join_to_table(target, source)
    elif stack and stack.likely:  # the export holds its own design
        StackDialog(target, stack).start()
    else:
        JoinDialog(target).start()


def reshape_tasks(parent: QWidget, session: Session, item_id: str) -> None:
    data = session.study.data(item_id)
    if sets := find_sets(data):
        SetsDialog(Target.of(parent, session, item_id), sets).start()
    elif marking := propose_marking(data):
        MarkDialog(Target.of(parent, session, item_id), marking).start()
    elif items := propose_items(data):
        ItemsDialog(Target.of(parent, session, item_id), items).start()
    elif (stack := patiently(session.study, partial(guess_stack, data))) and (
        stack.likely or not find_named(data.names, ANSWER)
    ):
        StackDialog(Target.of(parent, session, item_id), stack).start()
    else:
        ReshapeDialog(Target.of(parent, session, item_id)).start()


def merge_people(parent: QWidget, session: Session, item_id: str) -> None:
    MergeDialog(Target.of(parent, session, item_id)).start()


def show_respondent(parent: QWidget, session: Session, item_id: str, respondent: str = "") -> None:
    study = session.study
    data, item = study.data(item_id), study.get(item_id, DataItem)
    if item is None or (roles := patiently(study, partial(find_roles, data))) is None:
        session.report("There are no tasks to show", [_NO_TASKS])
        return
    joins = [step for step in item.steps if isinstance(step, JoinDesign)]
    design = study.get(joins[-1].design, DesignItem) if joins else None
    dialog = RespondentDialog(parent)
    fielded = joins[-1].fielded(design.design) if design else None
    dialog.view.show_data(data, roles, fielded, respondent)
    dialog.show()


def _estimate_value_set(_parent: QWidget, session: Session, item_id: str) -> None:
    with IMPORTING:
        catalog.analysis("valuation")
    session.form_wanted.emit("valuation", *valuing_sheet(session.study, item_id))


def _is_joined(study: Study, item_id: str) -> bool:
    """What is left of the export's columns may still look like answers."""
    lineage = (study.items[item_id], *graph.ancestors(study, item_id))
    steps = (step for item in lineage if isinstance(item, DataItem) for step in item.steps)
    return any(isinstance(step, JoinDesign | TookPart) for step in steps)


def suggestion(study: Study, item_id: str) -> tuple[str, str, Opener] | None:
    """What these data seem to need: a sentence, a button's text and the screen that it opens."""
    data = study.data(item_id)
    if not data.columns:
        return None
    if not data.unfinished:
        data = data.take(np.arange(min(data.size, _SAMPLE_CELLS // len(data.columns), 2000)))
    if is_answer_sheet(data):
        valued = any(item_id in run.sources.values() for run in study.all(Run))
        text = "These are answers to a valuation design."
        return None if valued else (text, "Estimate the value set", _estimate_value_set)
    if _is_joined(study, item_id):
        return None
    try:
        proposal = propose_step(data)
    except InputError:
        return None
    if proposal is None:
        known = {item.id: item.design for item in designs(study)} | designs_in_data(study, item_id)
        fitting = (study.items[key] for key, design in known.items() if could_answer(data, design))
        if data.unfinished or (found := next(fitting, None)) is None:
            return None
        return f"These may be answers to '{found.name}'.", "Join to the design", join_to_design
    if proposal.shape == "row-per-task" and holds_choices(data):
        return None  # a valuation reads pairs in one row as they are
    if proposal.shape == "answers":
        coded = coded_design(study, data)
        text = f"These are answers to '{coded.name}'." if coded else proposal.finding
        return text, "Join to the design", join_to_design
    return proposal.finding, _BUTTONS.get(proposal.shape, "Reshape"), reshape_tasks
