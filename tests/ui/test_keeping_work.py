"""Recovery, saving, undoing and deleting never take away what the user did not mean to lose."""

import os

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from preflab.core.dataset import Dataset
from preflab.design import templates
from preflab.design.plan import DesignProvenance
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem
from preflab.study.run import Run
from preflab.study.running import Request
from preflab.study.saving.file import open_study, save_study
from tests.support import cached_example

TRACE = """Fatal Python error: Segmentation fault

Current thread 0x00007f2d3d055b80 (most recent call first):
  File "/home/a.jones/Secret trial/preflab_ui/window.py", line 12 in show_item
"""


def study_of(name):
    return Study().put(DataItem(id="a", name=name, source=Dataset.of({"x": [1, 2]})))


@pytest.fixture
def crashed(driver, private_folder):
    folder = private_folder / "autosave" / "gone"
    folder.mkdir()
    save_study(study_of("Unsaved"), folder / "study.preflab")
    (folder / "trace.txt").write_text(TRACE)
    driver.close()
    driver.open_window()
    return folder


def test_recovery_is_offered_when_a_study_is_opened_directly(driver, crashed, tmp_path):
    save_study(study_of("Saved"), tmp_path / "a.preflab")
    driver.window.files.open_path(tmp_path / "a.preflab")
    driver.click("Recover")
    assert driver.session.study.items["a"].name == "Unsaved"


def test_discard_asks(driver, crashed):
    driver.click("Discard")
    assert crashed.exists()
    driver.next_answer = "Discard"
    driver.click("Discard")
    assert not crashed.exists()


def test_the_crash_report_names_the_place_and_no_folder(driver, crashed, tmp_path):
    driver.next_file = tmp_path / "report.txt"
    driver.click("Save a report…")
    report = driver.next_file.read_text()
    assert "Segmentation fault" in report and "window.py:12 in show_item" in report
    assert not any(word in report for word in ("jones", "Secret", "Unsaved"))


@pytest.mark.parametrize("shift", [0, -(10**12)])
def test_save_notices_a_changed_file_whatever_its_date(driver, tmp_path, shift):
    save_study(study_of("Mine"), path := tmp_path / "a.preflab")
    driver.window.files.open_path(path)
    date = path.stat().st_mtime_ns
    save_study(study_of("Theirs"), path)
    os.utime(path, ns=(date, date + shift))
    driver.click("Save")
    assert "changed elsewhere" in driver.questions[0]
    assert open_study(path).items["a"].name == "Theirs"


def test_undo_names_its_step_and_takes_back_a_fit_before_an_earlier_edit(driver):
    driver.show_study(study := cached_example("conditional-logit"))
    session, (run,) = driver.session, study.all(Run)
    session.start_fit(Request.of(study, run.analysis, run.sources, run.spec))
    session.edit("Rename Q&A", study.put(run.replace(name="Renamed")))
    driver.wait_for_jobs()
    undo, fitted = driver.find(name="Undo"), session.study.all(Run)
    assert f"Undo: Run {run.name}" in undo.toolTip()
    driver.click(undo)
    assert [own.name for own in session.study.all(Run)] == ["Renamed"]
    assert f"Undone: Run {run.name}" in driver.window.statusBar().currentMessage()
    assert undo.accessibleDescription() == "Rename Q&A"
    driver.click(undo)
    assert [own.name for own in session.study.all(Run)] == [run.name]
    assert len(session.study.log) == 1
    assert driver.window.isWindowModified() and not undo.isEnabled()
    driver.click("Redo")
    driver.click("Redo")
    assert session.study.all(Run)[1] is fitted[1]

    with session.as_one_step("Join"):
        session.start_fit(Request.of(study, run.analysis, run.sources, run.spec))
        session.edit("Rename", session.study.put(run.replace(name="Joined")))
        driver.wait_for_jobs()
    driver.click(undo)
    assert [own.name for own in session.study.all(Run)][::2] == ["Renamed", f"{run.name} (2)"]


def test_deleting_what_results_rest_on_says_so_first(driver):
    driver.show_study(study := cached_example("class-profiles"))
    driver.click("Data")
    data = driver.window.workspace("data")
    for delete in (data.items.actions()[-1], data.sheet.commands["Delete the selected columns"]):
        delete.trigger()
        assert all(run.name in driver.questions[-1] for run in study.all(Run))
        assert driver.session.study.items == study.items
    assert len(driver.questions) == 2
    driver.next_answer = "Delete"
    data.items.actions()[-1].trigger()
    assert not driver.session.study.all(DataItem)


def right_click(driver, view, place):
    port = view.viewport()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, port.mapToGlobal(place))
    QApplication.sendEvent(port, event)
    if menu := QApplication.activePopupWidget():
        commands = {action.text(): action for action in menu.actions()}
        menu.close()
        return commands
    return {}


def test_delete_acts_on_the_item_that_was_right_clicked(driver):
    study = cached_example("conditional-logit")
    (run,) = study.all(Run)
    driver.show_study(study.put(run.replace(id="second", name="Second")))
    tree = driver.window.workspace("results").tree
    heading = tree.topLevelItem(0)
    assert not right_click(driver, tree, tree.visualItemRect(heading).center())
    assert not right_click(driver, tree, QPoint(20, tree.viewport().height() - 4))
    right_click(driver, tree, tree.visualItemRect(heading.child(0)).center())["Delete"].trigger()
    assert [own.name for own in driver.session.study.all(Run)] == ["Second"]


def test_new_priors_for_a_locked_design_make_a_new_version(driver):
    design, plan = templates.example()
    locked = DesignItem(
        id="d", name="Pilot", design=design, plan=plan, provenance=DesignProvenance(), locked=True
    )
    driver.show_study(Study().put(locked))
    editor = driver.window.workspace("design").editor
    editor.commit("Take priors from a pilot", design, plan.replace(prior_source="Pilot fit"))
    old, new = driver.session.study.all(DesignItem)
    assert old is locked
    assert (new.name, new.plan.prior_source, new.locked) == ("Pilot, version 2", "Pilot fit", False)
