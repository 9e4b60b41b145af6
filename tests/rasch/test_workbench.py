"""The workbench and the cards, through the real window."""

import json

import docx
import openpyxl
import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QTreeWidget

from preflab.export.json_output import result_fields
from preflab.export.word import report_bytes
from preflab.rasch.spec import Step
from preflab.study.items import DataItem
from preflab.study.recipes.recipe import read_recipe
from preflab.study.run import Run
from preflab_ui.panels.rasch.card import Sentence
from preflab_ui.panels.rasch.dialogs import OverrideDialog
from preflab_ui.panels.rasch.workbench import Workbench
from preflab_ui.pictures import render
from preflab_ui.results.next_steps import next_steps
from tests.rasch.cases import questionnaire
from tests.support import cached_example, column


def last_run(driver):
    driver.wait_for_jobs()
    return driver.session.study.all(Run)[-1]


def open_tab(driver, name):
    results = driver.window.workspace("results")
    driver.wait(lambda: results.isVisible() and name in results.page.sections)
    results.page.open_section(name)


def select(driver, item):
    tree = driver.find(QTreeWidget, "Items")
    (line,) = tree.findItems(item, Qt.MatchFlag.MatchExactly)
    tree.scrollToItem(line)
    driver.click(tree.viewport(), tree.visualItemRect(line).center())


def check_recipe(driver, path):
    driver.next_file = path
    driver.menu("More", "Save as a recipe…")
    run = last_run(driver)
    tables = [
        json.loads(json.dumps(result_fields(r.result(), {}), allow_nan=False).encode())["tables"]
        for r in (run, read_recipe(path).run())
    ]
    assert tables[0] == tables[1]


def test_arthritis_from_twenty_items_to_four_and_on_to_three_states(driver, shared, tmp_path):
    driver.drop_file(shared("reference/rasch/data/nhanes_arthritis.csv"))
    driver.click("Analyse these data")
    driver.click("Rasch analysis")
    driver.click("Run")
    open_tab(driver, "Workbench")
    assert driver.find(QTreeWidget, "Items").topLevelItemCount() == 20
    driver.click("Take this step")
    assert [step.action for step in last_run(driver).spec.steps] == ["merge"]
    driver.click("Run to the end")
    driver.wait_for_jobs()
    assert "compromise" in driver.find(Workbench).heading.text()
    driver.click("Take back")
    driver.wait_for_jobs()
    assert "too few" in driver.find(Workbench).explanation.text()
    driver.click("Choose overrides…")
    assert driver.find(OverrideDialog).list.topLevelItem(0).text(2).endswith("%")
    driver.type(driver.find(OverrideDialog).reason, "Agreed with patients.")
    driver.click("Record the override")
    rasch = last_run(driver)
    assert len(rasch.fit.final.items) == 4
    assert column(rasch.result(), "iterations", "reason")[-1].endswith("Agreed with patients.")
    check_recipe(driver, tmp_path / "rasch.toml")

    driver.click("Build health states")
    driver.click("Run")
    open_tab(driver, "Cards")
    driver.click("Wording…")
    driver.menu(
        "Use a usual set of levels", "no difficulty; some difficulty; much difficulty; unable"
    )
    driver.type(driver.find(QLineEdit, "Wording of pf_stand_long"), "standing for two hours")
    driver.click("Draft the sentences")
    states = last_run(driver)
    assert set(states.spec.items) == set(rasch.fit.final.items)
    cards = states.result().table("cards").records()
    assert [row["state"] for row in cards] == [f"State {n}" for n in (1, 2, 3) for _ in range(4)]
    assert any("difficulty standing for two hours" in row["description"] for row in cards)
    check_recipe(driver, tmp_path / "states.toml")


def test_a_subtest_is_made_from_the_menu_and_saved_in_the_recipe(driver, tmp_path):
    driver.show_study(cached_example("rasch"))
    open_tab(driver, "Workbench")
    select(driver, "walk")
    r = last_run(driver).fit.current.residual_r_ii[7, 8]
    driver.menu("Subtest", f"With bend (residual correlation {r:z.2f})".replace("-", "−"))
    assert "walk + bend" in last_run(driver).fit.current.model.names
    check_recipe(driver, tmp_path / "subtest.toml")


def test_a_dropped_subtest_has_a_row_and_one_of_its_items_can_be_kept(driver):
    driver.show_study(cached_example("rasch"))
    open_tab(driver, "Workbench")
    subtest = Step(action="subtest", item="bed", others=("cup",))
    driver.find(Workbench).bench.take(subtest, Step(action="drop", item="bed + cup"))
    driver.wait_for_jobs()
    select(driver, "bed + cup")
    driver.menu("Subtest", "Keep only cup, in place of the subtest")
    names = last_run(driver).fit.current.model.names
    assert "cup" in names and "bed" not in names


def test_steps_by_hand_refit_and_undo(driver):
    driver.show_study(cached_example("rasch"))
    open_tab(driver, "Workbench")
    start = last_run(driver)
    select(driver, "bath")
    driver.click("Merge levels 'Much difficulty' and 'Unable' of bath")
    assert last_run(driver).spec.steps[0].reason.startswith("Disordered")
    select(driver, "jar")
    driver.menu("Split by", "sex")
    driver.wait_for_jobs()
    select(driver, "read")
    driver.type(driver.find(QLineEdit, "Reason for your step"), "Not about arthritis")
    driver.click("Drop")
    run = last_run(driver)
    assert column(run.result(), "iterations", "action") == ["", "merge", "split", "drop"]
    assert run.spec.steps[-1].reason == "Not about arthritis"
    assert "jar (Male)" in run.fit.current.model.names

    select(driver, "jar (Male)")
    pane = driver.find(Workbench).pane
    for name in [pane.figure_choice.itemText(n) for n in range(pane.figure_choice.count())]:
        driver.choose(pane.figure_choice, name)
        assert pane.view.figure.title.lower().startswith((name.lower(), "characteristic"))
    driver.click("Take back")
    assert len(last_run(driver).spec.steps) == 2
    for _ in range(4):
        driver.session.history.undo()
    assert last_run(driver) is start
    assert driver.find(Workbench).last_step.text().startswith("No steps yet")

    driver.click("Domains…")
    driver.find(QComboBox, "Domain of cup").setEditText("Eating")
    driver.click("Fit each domain")
    assert "Eating" in column(last_run(driver).result(), "domains", "name")


def test_changed_data_are_refitted_from_the_first_step(driver):
    driver.show_study(cached_example("rasch"))
    open_tab(driver, "Workbench")
    driver.click("Take this step")
    before, session = last_run(driver), driver.session
    (data,) = session.study.all(DataItem)
    session.edit("Fewer", session.study.put(data.replace(source=data.source.take(slice(500)))))
    assert not driver.find(QTreeWidget, "Items").isEnabled()
    driver.click("Refit")
    after = last_run(driver)
    assert not session.study.is_stale(after)
    assert [step.text for step in after.spec.steps] == [step.text for step in before.spec.steps]
    assert after.fit.steps[0].reason != before.fit.steps[0].reason
    assert after.fit.history[0].after.psi != before.fit.history[0].after.psi


def test_edited_cards_reach_excel_word_and_a_design(driver, tmp_path):
    driver.show_study(cached_example("health-states"))
    open_tab(driver, "Cards")
    line, typed = driver.find(Sentence, "State 1: walk"), "=Stairs <b>tire</b> you."
    draft = line.toPlainText()
    driver.type(line, f"{typed}\r")
    driver.menu("Level of pain in State 3", next(iter(pain_levels(driver))))
    result = last_run(driver).result()
    assert column(result, "cards", "description")[0] == typed
    assert column(result, "cards", "description")[-1] == "You have no pain."

    driver.next_file = tmp_path / "states.xlsx"
    driver.click("Export to Excel")
    driver.wait_for_jobs()
    cell = openpyxl.load_workbook(driver.next_file)["Health state descriptions"]["B4"]
    assert (cell.value, cell.data_type) == (typed, "s")
    (tmp_path / "states.docx").write_bytes(report_bytes([result], render))
    tables = docx.Document(tmp_path / "states.docx").tables
    cells = [cell for table in tables for row in table.rows for cell in row.cells]
    assert typed in [paragraph.text for cell in cells for paragraph in cell.paragraphs]

    line.selectAll()
    driver.qtbot.keyClick(line, Qt.Key.Key_Delete)
    driver.qtbot.keyClick(line, Qt.Key.Key_Return)
    assert line.toPlainText() == draft
    driver.session.history.undo()
    driver.click("Start a design")
    driver.click("Run")
    driver.wait_for_jobs()
    dimensions = driver.session.study.all(Run)[-1].fit.system.dimensions
    assert len(dimensions) == 5 and typed in dimensions[0].levels


def pain_levels(driver):
    menu = driver.find(name="Level of pain in State 3").menu()
    menu.aboutToShow.emit()
    return [action.text() for action in menu.actions()]


def test_the_guide_says_when_the_items_measure_two_things(driver, tmp_path):
    file = tmp_path / "answers.csv"
    pd.DataFrame(questionnaire(1, second=5, correlation=0.3)).drop(columns="g").to_csv(
        file, index=False
    )
    driver.drop_file(file)
    driver.click("Analyse these data")
    driver.click("Rasch analysis")
    driver.click("Run")
    open_tab(driver, "Workbench")
    assert "more than one dimension" in driver.window.findChild(Workbench).explanation.text()


def test_a_long_status_takes_more_lines(driver):
    driver.show_study(cached_example("rasch"))
    open_tab(driver, "Workbench")
    tree = driver.find(QTreeWidget, "Items")
    line = tree.topLevelItem(0)
    line.setText(3, "Final set, Overridden, Merged, Empty level, Rare level, Misfit")
    tree.doItemsLayout()
    metrics = tree.fontMetrics()
    lines = -(-metrics.horizontalAdvance(line.text(3)) // tree.columnWidth(3))
    assert lines > 1 and tree.visualItemRect(line).height() >= lines * metrics.height()


def test_another_visit_can_be_scored_after_the_first():
    study = cached_example("rasch-anchored")
    run = study.all(Run)[0]
    assert "Score a later visit" in [step.purpose for step in next_steps(study, run, run.result())]
