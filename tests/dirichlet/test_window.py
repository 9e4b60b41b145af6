"""Benefit-risk analyses through the real widgets."""

import openpyxl
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from pytest import approx

from preflab_ui.models.grid_editor import RecordGrid
from preflab_ui.results.table_view import TableView
from preflab_ui.widgets.basics import Choice
from tests.dirichlet.paper import drawn
from tests.dirichlet.test_matching import worded
from tests.support import cached_example, column


def paste(driver, grid, text, row=0, place=0):
    driver.click_cell(grid, row, place)
    QApplication.clipboard().setText(text)
    driver.qtbot.keyClick(grid, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)


def test_from_weights_to_the_comparison_and_ternary_plots_in_a_workbook(driver, shared, tmp_path):
    driver.drop_file(shared("reference/weights/data/weights.csv"))
    driver.click("Analyse these data")
    driver.click("Dirichlet population weights")
    paste(driver, driver.find(RecordGrid), "50\t90\t%\n85\t45\t%\n80\t20\t%", place=2)
    driver.click("Run")
    driver.find(TableView, "Mean weights")
    driver.window.show_workspace("models")
    driver.click("All analyses")
    driver.click("Weights against choice models")
    driver.click("Run")
    driver.find(TableView, "Comparison of models")
    driver.next_file = tmp_path / "results.xlsx"
    driver.click("Export to Excel")
    driver.wait_for_jobs()

    workbook = openpyxl.load_workbook(tmp_path / "results.xlsx")
    rows = list(workbook["Comparison of models"].iter_rows(min_row=3, values_only=True))
    assert [name for name in rows[0] if name] == [
        "Sample",
        "Dirichlet",
        "Conditional logit",
        "Mixed logit",
    ]
    assert rows[2][2::2] == approx((0.5357, 0.5176, 0.54, 0.54), abs=0.04)
    risks = next(row for row in rows if row[0] == "Acceptable risk")
    assert (risks[2], risks[4]) == approx((3.78296, 3.05720), abs=1e-4)
    ternary = [sheet for sheet in workbook if str(sheet["A1"].value).startswith("Ternary plot")]
    assert [len(sheet._charts) for sheet in ternary] == [1, 1, 1]
    (together,) = (s for s in workbook if str(s["A1"].value).startswith("Weights in the sample"))
    assert (len(together._images), len(together._charts)) == (1, 0)


def test_treatments_are_typed_in_compared_and_undone(driver):
    driver.show_study(cached_example("dirichlet"))
    page = driver.window.workspace("results").page
    page.open_section("Treatments")
    grid = driver.find(RecordGrid, "Treatments to compare")
    paste(driver, grid, "<b>New\t80%\t60\t30\nOld\t60\t60\t30\nMild\t55,5\t45\t20")
    assert column(page.result, "treatments", "treatment") == ["<b>New", "Old", "Mild"]
    assert column(page.result, "treatments", "share")[1] == 0
    assert column(page.result, "treatment_profiles", "level_1") == [80, 60, 55.5]
    paste(driver, grid, "high", place=1)
    assert "enter a number" in grid.parent().error.text()
    assert column(page.result, "treatment_profiles", "level_1")[0] == 80
    paste(driver, grid, "75", place=1)
    driver.session.history.undo()
    assert column(page.result, "treatment_profiles", "level_1") == [80, 60, 55.5]
    driver.session.history.undo()
    assert grid.rows[0][0] == "Illustration A"


def test_the_yardstick_changes_without_a_refit(driver):
    driver.show_study(cached_example("dirichlet"))
    driver.window.workspace("results").page.open_section("Trade-offs")
    driver.choose(driver.find(Choice, "In terms of"), "Severe toxicity")
    driver.find(TableView, "Maximum acceptable risk, in Severe toxicity (percentage points)")
    assert not driver.session.fits.jobs


def test_the_answer_for_the_higher_attribute_is_picked_from_a_list(driver):
    driver.session.add_data("Swings", worded("A", "B")[1])
    driver.click("Analyse these data")
    driver.click("Dirichlet population weights")
    choice = driver.find(Choice, "Answer for the higher-ranked attribute")
    assert {choice.itemText(place) for place in range(1, choice.count())} == {"A", "B"}
    driver.choose(choice, "A")
    driver.click("Run")
    driver.find(TableView, "Mean weights")
    found = column(driver.window.workspace("results").page.result, "means", "fitted_mean")
    assert found == approx(drawn().mean(axis=0), abs=0.02)


def test_the_papers_example_opens_on_its_main_model(driver):
    driver.session.example_wanted.emit("benefit_risk")
    driver.wait_for_jobs()
    driver.find(TableView, "Mean weights")
    assert driver.window.workspace("results").page.result.title == "Dirichlet population weights"
