"""The Data workspace, through its widgets."""

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QSpinBox

from preflab.study.items import DataItem
from preflab.study.run import Run
from preflab_ui.data.import_dialog import ImportDialog
from preflab_ui.data.step_dialog import StepDialog
from tests.support import cached_example, column

PEOPLE = "id,age,sex,q1,q2\np1,70,F,0,1\np2,30,M,3,2\np3,50,F,1,1\np4,,M,2,0\n"


@pytest.fixture
def space(driver, tmp_path):
    (tmp_path / "people.csv").write_text(PEOPLE)
    driver.drop_file(tmp_path / "people.csv")
    driver.wait(lambda: driver.window.current == "data")
    return driver.window.workspace("data")


def shown(space, name):
    model = space.table.model()
    place = space.sheet.data.names.index(name)
    return [model.index(row, place).data() for row in range(model.rowCount())]


def enter(driver, name, text):
    driver.type(line := driver.find(QLineEdit, name), text)
    driver.qtbot.keyClick(line, Qt.Key.Key_Return)


def test_missing_codes_are_confirmed_in_the_preview(driver, shared):
    driver.drop_file(shared("reference/mapping/data/hip_postop_uncleaned.csv"))
    dialog = driver.find(ImportDialog)
    assert not driver.session.study.items
    dialog.codes.topLevelItem(1).child(0).setCheckState(0, Qt.CheckState.Unchecked)
    driver.click("Import")
    space = driver.window.workspace("data")
    assert "9" in shown(space, "mo")
    assert "9" not in shown(space, "sc")
    assert "*" not in shown(space, "female")
    assert space.advice.isHidden()


def test_an_ambiguous_paste_asks(driver):
    QApplication.clipboard().setText("id\tdose\n1\t1,234\n2\t2,345\n")
    driver.click("Data")
    driver.click("Paste a table")
    dialog = driver.find(ImportDialog)
    assert "thousands" in dialog.notice.text
    driver.choose(driver.find(QComboBox, "Decimal mark"), "Comma: 1.234,5")
    driver.wait(dialog.confirm.isEnabled)
    driver.click("Import")
    assert shown(driver.window.workspace("data"), "dose") == ["1.234", "2.345"]


def test_a_confirmed_sheet_is_no_longer_in_doubt_and_damage_changes_nothing(driver, tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Other")):
        for row in (["a", "b"], [1, 2], [3, 4]):
            sheet.append(row)
    book.save(tmp_path / "two.xlsx")
    driver.drop_file(tmp_path / "two.xlsx")
    assert "could also" in driver.find(ImportDialog).notice.text
    driver.click("Import")
    driver.wait(lambda: driver.session.study.items)
    study = driver.session.study
    assert not study.all(DataItem)[0].source.notes
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "two.xlsx").read_bytes()[:800])
    driver.drop_file(tmp_path / "cut.xlsx")
    driver.wait(lambda: "damaged" in driver.window.notice.text)
    assert driver.session.study is study


def test_editing_a_sorted_view_changes_the_right_person(driver, space):
    driver.click_cell(space.table, 0, 1)
    driver.menu("Rows", "Sort from the lowest")
    assert shown(space, "id") == ["p2", "p3", "p1", "p4"]
    space.table.edit(space.table.currentIndex())
    editor = space.table.findChild(QLineEdit)
    editor.setText("31,5")
    driver.qtbot.keyClick(editor, Qt.Key.Key_Return)
    driver.wait(lambda: shown(space, "age")[0] == "31.5")
    np.testing.assert_array_equal(space.sheet.data.numbers("age"), [70, 31.5, 50, np.nan])
    driver.click("Undo")
    assert shown(space, "age")[0] == "30"


def test_find_copy_and_paste(driver, space):
    enter(driver, "Find", "m")
    assert (space.sheet.current_row, space.sheet.column.name) == (1, "sex")
    driver.click("Only matching rows")
    assert shown(space, "id") == ["p2", "p4"]
    space.table.selectAll()
    space.sheet.commands["Copy"].trigger()
    assert QApplication.clipboard().text().splitlines()[::2] == [
        "id\tage\tsex\tq1\tq2",
        "p4\t\tM\t2\t0",
    ]
    QApplication.clipboard().setText("7\t8\r\n5\t6\r\n")
    driver.click_cell(space.table, 0, 3)
    space.sheet.commands["Paste"].trigger()
    driver.click("Show all")
    assert shown(space, "q2") == ["1", "8", "1", "6"]
    driver.click_cell(space.table, 3, 3)
    space.sheet.commands["Paste"].trigger()
    driver.wait(lambda: "past the edge" in driver.window.notice.text)


def test_every_dialog_adds_its_step(driver, space):
    driver.click_cell(space.table, 0, 1)
    driver.menu("Columns", "Group the values…")
    enter(driver, "Groups start at", "50")
    assert shown(space, "age_group") == ["50 and over", "Under 50", "50 and over", ""]

    driver.click_cell(space.table, 0, 2)
    driver.menu("Columns", "Recode…")
    values = driver.find(StepDialog).values
    driver.click_cell(values, 0, 1)
    for code in "10":
        cell = driver.find(StepDialog).focusWidget()
        driver.qtbot.keyClicks(cell, code)
        driver.qtbot.keyClick(cell, Qt.Key.Key_Return)
    enter(driver, "New column", "female")
    assert shown(space, "female") == ["1", "0", "1", "0"]

    driver.click_cell(space.table, 0, 3)
    driver.menu("Columns", "Reverse-score…")
    driver.type(driver.find(QLineEdit, "Lowest score"), "0")
    enter(driver, "Highest score", "3")
    assert shown(space, "q1_r") == ["3", "0", "2", "1"]

    driver.menu("Columns", "Score a scale…")
    dialog = driver.find(StepDialog)
    driver.choose(dialog.method, "Mean of each domain's highest (HAQ)")
    for place in (1, 2):
        dialog.domains.cell_edited.emit(place, 1, "Dressing")
    enter(driver, "New column", "haq")
    assert shown(space, "haq") == ["1", "3", "1", "2"]

    driver.menu("Columns", "Compute a column…")
    enter(driver, "Formula", "haq +")
    assert "missing" in driver.find(StepDialog).notice.text
    enter(driver, "Formula", "haq * 2")
    assert shown(space, "computed") == ["2", "6", "2", "4"]

    driver.menu("Rows", "Filter…")
    driver.choose(driver.find(QComboBox, "Keep rows where"), "sex")
    driver.choose(driver.find(QComboBox, "Value"), "F")
    enter(driver, "Reason", "Men")
    assert shown(space, "id") == ["p1", "p3"]
    driver.click("Change")
    enter(driver, "Condition", "haq > 1")
    assert shown(space, "id") == ["p2", "p4"]

    driver.menu("Rows", "Draw a random subsample…")
    driver.find(QSpinBox, "People to draw").setValue(1)
    enter_key = (driver.find(StepDialog), Qt.Key.Key_Return)
    driver.wait(enter_key[0].confirm.isEnabled)
    driver.qtbot.keyClick(*enter_key)
    assert len(shown(space, "id")) == 1
    assert space.steps.list.count() == 8


def test_a_late_missing_code_reaches_the_scores_made_before_it(driver, space):
    driver.menu("Columns", "Compute a column…")
    enter(driver, "Formula", "q1 + q2")
    driver.click_cell(space.table, 0, 3)
    enter(driver, "Missing", "3")
    assert shown(space, "computed") == ["1", "", "2", "2"]
    driver.find(QLineEdit, "Missing").clear()
    enter(driver, "Missing", "")
    assert shown(space, "computed")[1] == "5"
    driver.click_cell(space.table, 0, 2)
    driver.click("Move the level down")
    assert space.sheet.data.categories("sex")[1] == ("M", "F")


def test_a_newer_export_replays_the_steps_or_says_which_fails(driver, space, tmp_path):
    driver.menu("Columns", "Compute a column…")
    enter(driver, "Formula", "q1 + q2")
    driver.next_file = tmp_path / "newer.csv"
    driver.next_file.write_text(PEOPLE + "p5,40,F,3,3\n")
    driver.menu("More", "Load a newer export…")
    driver.wait(lambda: shown(space, "computed")[-1] == "6")
    driver.next_file.write_text(PEOPLE.replace("q2", "other"))
    driver.menu("More", "Load a newer export…")
    driver.wait(lambda: "Step 1" in space.advice.action.text)
    driver.click("Models")
    driver.click("Sample characteristics")
    driver.click("Data")
    driver.click("Remove the step")
    driver.wait(lambda: not space.sheet.data.unfinished)
    assert driver.window.notice.isHidden()


def test_one_click_refits_without_the_flagged_and_compares(driver):
    driver.show_study(cached_example("response-quality"))
    compared = []
    driver.session.comparison_wanted.connect(compared.append)
    driver.click("Always the same position (6)")
    quality = driver.session.study.all(Run)[0]
    flagged = sum(column(quality.result(), "people", "flagged"))
    driver.click("Refit without them and compare")
    driver.wait(lambda: compared)
    study = driver.session.study
    everyone, fewer = (study.get(key, Run).result() for key in compared[0])
    assert column(everyone, "sample", "respondents")[-1] == 300
    assert column(fewer, "sample", "respondents")[:3] == [300, -flagged, 300 - flagged]
    assert not study.is_stale(quality)


def from_file_menu(driver, text):
    actions = driver.window.menuBar().findChildren(QAction)
    next(action for action in actions if action.text().replace("&", "") == text).trigger()


def test_the_file_menu_pastes_and_previews_from_any_workspace(driver, tmp_path):
    QApplication.clipboard().clear()
    from_file_menu(driver, "Paste data as a table")
    driver.wait(lambda: "no table" in driver.window.notice.text)
    QApplication.clipboard().setText(PEOPLE.replace(",", "\t"))
    from_file_menu(driver, "Paste data as a table")
    assert "4 rows and 5 columns" in driver.find(ImportDialog).notice.text
    driver.click("Import")
    assert driver.window.current == "data"
    assert shown(driver.window.workspace("data"), "age") == ["70", "30", "50", ""]

    driver.click("Design")
    driver.next_file = tmp_path / "people.csv"
    driver.next_file.write_text(PEOPLE)
    from_file_menu(driver, "Import with a preview…")
    dialog = driver.find(ImportDialog)
    driver.find(QSpinBox, "Last data row").setValue(3)
    driver.wait(lambda: "2 rows" in dialog.notice.text)
    driver.click("Import")
    assert driver.window.current == "data"
    assert shown(driver.window.workspace("data"), "id") == ["p1", "p2"]
    assert [item.name for item in driver.session.study.all(DataItem)] == ["Pasted data", "people"]
