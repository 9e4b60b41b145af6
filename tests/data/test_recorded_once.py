"""Fields that an export of visits has only on each person's first row."""

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel

from preflab.core.problem import InputError
from preflab.data.reading.proposal import first_steps
from preflab.data.steps.registry import FillRows, FilterRows, MissingCodes, StartFrom
from preflab.mapping.example import SCORES
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab_ui.data.joining.merge_dialog import MergeDialog
from preflab_ui.data.left_out import kept_and_left_out
from preflab_ui.data.row_dialogs import FillDialog, FilterDialog
from preflab_ui.data.step_dialog import Target
from tests.mapping.cases import SCORED, changed, mapped
from tests.support import warnings_of
from tests.trial.test_cohort_to_trial import cohort

AGE_N = 40.0 + np.arange(120) % 37


def once(values_n):
    return np.column_stack([values_n, np.full(120, np.nan)]).ravel()


def export():
    wave_n = np.where(np.arange(120) < 10, 1, 2)
    return changed(cohort(), age=once(AGE_N), wave=once(wave_n), fev1=once(AGE_N % 7))


def dialog_for(driver, kind, *others):
    study = Study(items={i.id: i for i in (DataItem(id="d", name="D", source=export()), *others)})
    driver.show_study(study)
    dialog = kind(Target.of(driver.window, driver.session, "d"))
    dialog.start()
    return dialog


def test_an_import_fills_in_age_but_no_measurement():
    (step,) = first_steps(export(), MissingCodes())
    assert step == FillRows(respondent="record_id", columns=("age",))
    assert (step.apply(export(), None).numbers("age") == np.repeat(AGE_N, 2)).all()
    assert not first_steps(cohort(), MissingCodes())


def test_two_values_of_one_person_are_refused():
    with pytest.raises(InputError, match="changes from row to row"):
        FillRows(respondent="record_id", columns=SCORES[:1]).apply(export(), None)


def test_a_filter_keeps_the_later_visits_of_those_who_meet_it(driver):
    dialog = dialog_for(driver, FilterDialog)
    driver.type(dialog.formula, "wave = 2")
    dialog.refresh()
    assert dialog.notice.heading.text() == "Keeps 110 of 120 people (220 of 240 rows)"
    dialog.confirm.click()
    assert driver.session.study.data("d").rows.tolist() == export().rows[20:].tolist()


def test_asking_for_the_rows_that_have_a_value_still_gives_those():
    step = FilterRows(keep="not missing(wave)").for_whole_people(export())
    assert step.apply(export(), None).size == 120


def test_an_older_filter_warns_and_counts_each_leaver_once():
    after = FilterRows(keep="wave = 2").apply(export(), None)
    assert "left out their later rows" in after.notes[0].text
    assert kept_and_left_out(export(), after, "240 rows")[1:] == [
        "Did not meet wave = 2: some answers of 10 people (10 rows)",
        "No value to judge wave = 2: 10 people, and some answers of 110 people (120 rows)",
    ]


def test_a_mapping_names_the_column_and_the_window_fills_it(driver):
    run = mapped(export(), predictors=(*SCORES, "fev1"), models=["ols"], **SCORED)
    assert "'fev1' is empty in 120 rows, since only each" in warnings_of(run.result())
    dialog = dialog_for(driver, FillDialog)
    dialog.columns.offer(["fev1"], {"fev1"})
    dialog.refresh()
    dialog.confirm.click()
    assert (driver.session.study.data("d").numbers("fev1") == np.repeat(AGE_N % 7, 2)).all()


def test_a_branch_cannot_be_added_to_its_parent(driver):
    first = FilterRows(keep='redcap_event_name = "baseline_arm_1"')
    branch = DataItem(id="b", name="Baseline", steps=(StartFrom(input="d"), first))
    dialog = dialog_for(driver, MergeDialog, branch)
    said = " ".join(label.text() for label in dialog.notice.findChildren(QLabel))
    assert "'Baseline' is made from these data" in said and not dialog.confirm.isEnabled()
    dialog.reject()
