"""Correcting and updating a study through the window."""

import pytest
from PySide6.QtWidgets import QLineEdit

from preflab.data.steps import registry as steps
from preflab.simulator.scenario import saved_simulation
from preflab.study.corrections import with_edits
from preflab.study.items import DataItem
from preflab.study.run import Run
from preflab.study.running import Request
from preflab_ui.data.applying import add_steps, put_data
from preflab_ui.widgets.editing import finish_editing
from preflab_ui.widgets.text_grid import TextGrid
from tests.study.test_corrections import branched
from tests.study.test_updating import longhand_utilities, mapped_trial, segmented, utilities
from tests.ui.test_typing import start_typing


def do_nothing(_progress):
    """A job that leaves the study as it is."""


def test_one_filter_and_one_click_refit_everything_as_one_step(driver):
    driver.show_study(segmented())
    session = driver.session
    add_steps(session, "choices", steps.FilterRows(keep="person >= 25"))
    driver.click("Update everything")
    driver.wait_for_jobs()
    assert not session.study.freshness.stale and len(session.study.all(Run)) == 2
    assert "Updated 2 results" in driver.window.notice.text
    assert not driver.find_all(name="What moved")
    session.submit(session.quick, "Exporting", do_nothing, "")
    driver.wait_for_jobs()
    driver.click("Show what moved")
    assert driver.find_all(name="What moved") and not driver.find_all(name="Update everything")
    driver.click("Undo")
    assert session.study.freshness.stale == {"classes", "profiles"}
    assert not driver.window.notice.isVisible()
    driver.click("Run again")
    driver.wait_for_jobs()
    assert not session.study.freshness.stale


def test_cancelling_an_update_changes_nothing(driver):
    driver.show_study(segmented())
    add_steps(driver.session, "choices", steps.FilterRows(keep="person >= 25"))
    before = driver.session.study
    driver.click("Update everything")
    driver.window.queue.rows[driver.session.fits.jobs[0]].cancel.click()
    driver.wait_for_jobs()
    assert driver.session.study is before


def test_change_settings_carries_names_and_notes_to_the_new_result(driver):
    study = segmented()
    driver.show_study(study.put(study.items["classes"].replace(comment="Main model")))
    driver.session.item_wanted.emit("classes")
    driver.click("Change settings")
    driver.type(driver.find(QLineEdit, "Classes"), "2")
    driver.click("Run")
    driver.wait_for_jobs()
    new = driver.session.study.all(Run)[-1]
    assert (new.name, new.comment) == ("classes (2)", "Main model")
    assert new.fit.class_names(new.view) == ("Thrifty", "Class 2")


def test_an_edited_cell_renews_the_utility_that_was_added(driver):
    driver.show_study(mapped_trial())
    driver.session.item_wanted.emit("trial")
    start_typing(driver, driver.window.workspace("data").table, 2, 1, "1")
    driver.click("Results")
    study = driver.session.study
    assert study.data("trial").numbers("a")[2] == 1
    assert utilities(study) == pytest.approx(longhand_utilities(study))


@pytest.mark.parametrize(
    ("answer", "follows"), [("Yes, it is a correction", True), ("No, leave it as it is", False)]
)
def test_recoding_what_a_score_used_asks_if_it_is_a_correction(driver, answer, follows):
    driver.show_study(before := mapped_trial())
    driver.session.item_wanted.emit("sample")
    driver.click_cell(driver.window.workspace("data").table, 0, 1)
    driver.menu("Columns", "Recode…")
    start_typing(driver, driver.find(TextGrid), 0, 1, "0")
    driver.click("Change the column itself")
    driver.next_answer = answer
    driver.click("Recode")
    data = driver.session.study.data("sample")
    assert "'total' was worked out from 'a'" in driver.questions[0]
    assert data.numbers("a").min() == 0 and not data.notes
    totals = (own.numbers("total").sum() for own in (data, before.data("sample")))
    assert (next(totals) < next(totals)) == follows


def test_a_name_being_typed_outlives_the_end_of_an_update(driver):
    driver.show_study(segmented())
    session = driver.session
    session.item_wanted.emit("classes")
    driver.window.workspace("results").page.open_section("Simulator")
    session.start_update("classes")
    driver.type(driver.find(QLineEdit, "Scenario name"), "Launch")
    driver.wait_for_jobs()
    assert saved_simulation(session.study.items["classes"].view).scenario.name == "Launch"


def test_a_unit_being_typed_outlives_a_change_to_its_column(driver):
    driver.show_study(mapped_trial())
    driver.session.item_wanted.emit("trial")
    driver.click_cell(driver.window.workspace("data").sheet.table, 0, 1)
    driver.type(line := driver.find(QLineEdit, "Unit"), "days")
    study = driver.session.study
    driver.session.add_finished(with_edits(study, study.items["trial"], {(0, "a"): "11"}))
    assert line.text() == "days"


def test_a_scenario_that_is_still_being_changed_reaches_the_study_before_a_command(driver):
    driver.show_study(segmented())
    driver.session.item_wanted.emit("classes")
    driver.window.workspace("results").page.open_section("Simulator")
    driver.type(driver.find(QLineEdit, "Name of treatment B"), "Patch")
    finish_editing()
    scenario = saved_simulation(driver.session.study.items["classes"].view).scenario
    assert scenario.treatments[1].name == "Patch"


@pytest.mark.parametrize(("answer", "total"), [("Correct there", 12), ("", 11)])
def test_a_correction_in_a_branch_asks_before_it_changes_the_parent(driver, answer, total):
    driver.show_study(branched())
    driver.session.item_wanted.emit("long")
    column = driver.session.study.data("long").names.index("a")
    driver.next_answer = answer
    start_typing(driver, driver.window.workspace("data").table, 0, column, "2")
    finish_editing()
    driver.wait_for_jobs()
    assert "come from 'export'" in driver.questions[0]
    assert driver.session.study.data("export").numbers("total")[0] == total


def test_undoing_a_data_set_cancels_the_fit_that_it_was_made_for(driver):
    driver.show_study(study := segmented())
    session, model = driver.session, study.items["classes"]
    branch = DataItem(id="branch", name="branch", steps=(steps.StartFrom(input="choices"),))
    put_data(session, "Add branch", branch)
    session.start_fit(Request.of(session.study, model.analysis, {"data": "branch"}, model.spec))
    session.history.undo()
    driver.wait_for_jobs()
    assert session.study.items.keys() == study.items.keys()
