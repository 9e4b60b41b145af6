"""Whatever is typed counts, with or without Enter, and the window survives what follows."""

import importlib
import inspect
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit

import preflab_ui
from preflab.core.dataset import Dataset
from preflab.dirichlet.treatments import entered
from preflab.study.items import DataItem, DesignItem
from preflab.study.run import Run
from preflab.study.saving.file import open_study
from preflab_ui.models.grid_editor import RecordGrid
from preflab_ui.widgets.grid import Grid
from preflab_ui.widgets.overrides import overrides_of
from tests.support import cached_example

ROOT = Path(__file__).parents[2]


def start_typing(driver, view, row, column, text):
    driver.click_cell(view, row, column)
    driver.qtbot.keyClick(view, Qt.Key.Key_F2)
    editor = view.indexWidget(view.currentIndex())
    editor.selectAll()
    driver.qtbot.keyClicks(editor, text)


def command(driver, text):
    next(a for a in driver.window.findChildren(QAction) if a.text() == text).trigger()


def test_an_export_holds_the_cell_that_was_still_open(driver, tmp_path):
    driver.show_study(cached_example("dirichlet"))
    page = driver.window.workspace("results").page
    page.open_section("Treatments")
    start_typing(driver, driver.find(RecordGrid), 1, 3, "79")
    driver.next_file = tmp_path / "results.xlsx"
    driver.click("Export to Excel")
    driver.wait_for_jobs()
    assert 79 in entered(driver.session.study.all(Run)[0].view)[1].values.values()
    shown = page.result.table("example_treatments").records()[1]["share"]
    cells = [
        c for sheet in openpyxl.load_workbook(driver.next_file) for r in sheet.values for c in r
    ]
    assert any(cell == pytest.approx(shown) for cell in cells if isinstance(cell, float))


@pytest.mark.parametrize("how", ["button", "menu", "close"])
def test_saving_and_closing_keep_an_open_cell(driver, tmp_path, how):
    data_id = driver.session.add_data("Answers", Dataset.of({"id": [1, 2], "age": [30, 40]}))
    driver.session.history.setClean()
    start_typing(driver, driver.window.workspace("data").table, 1, 1, "44")
    driver.next_file, driver.next_answer = tmp_path / "a.preflab", "Save"
    {
        "button": lambda: driver.click("Save"),
        "menu": lambda: command(driver, "&Save"),
        "close": driver.window.close,
    }[how]()
    assert open_study(driver.next_file).data(data_id).numbers("age").tolist() == [30, 44]


def test_an_open_cell_stays_with_its_own_data_set(driver):
    ids = [driver.session.add_data(n, Dataset.of({"id": [1, 2], "age": [30, 40]})) for n in "AB"]
    data = driver.window.workspace("data")
    start_typing(driver, data.table, 0, 1, "33")
    driver.click_cell(data.items, 0)
    driver.wait(lambda: any(item.steps for item in driver.session.study.all(DataItem)))
    assert [driver.session.study.data(i).numbers("age")[0] for i in ids] == [30, 33]


def test_a_finished_fit_leaves_a_half_typed_name(driver):
    driver.show_study(study := cached_example("latent-class-logit"))
    driver.click("Display")
    driver.type(line := driver.find(QLineEdit, "Class 1"), "Cost-")
    driver.session.add_finished(study.put(study.all(Run)[0].replace(comment="New")))
    driver.qtbot.keyClicks(line, "minded")
    driver.click("Data")
    assert driver.session.study.all(Run)[0].view.choices == {"name:3:1": "Cost-minded"}


@pytest.mark.parametrize("leave", ["open cell", "export step"])
def test_a_list_of_items_can_follow_a_choice_design(driver, leave):
    driver.click("Design")
    driver.click("Choice experiment")
    grid = driver.find(Grid, "Attributes and levels")
    for row, name in enumerate(("Remission", "Risk", "Cost")):
        start_typing(driver, grid, row, 0, name)
        driver.qtbot.keyClick(grid.indexWidget(grid.currentIndex()), Qt.Key.Key_Return)
        driver.wait(lambda row=row: grid.model().rowCount() == row + 2)
    start_typing(driver, grid, 2, 1, "Free")
    if leave == "export step":
        tabs = driver.window.workspace("design").tabs
        driver.click(tabs, tabs.tabRect(6).center())
    driver.menu("New design", "Best-worst: items (case 1)")
    first, second = (item.design for item in driver.session.study.all(DesignItem))
    assert first.attributes[2].levels == ("Free",)
    assert (second.kind, second.attributes[0].levels) == ("best-worst-1", ())


def test_every_method_that_qt_calls_is_guarded():
    for found in pkgutil.walk_packages(preflab_ui.__path__, "preflab_ui."):
        for _, kind in inspect.getmembers(importlib.import_module(found.name), inspect.isclass):
            for name in overrides_of(kind) if kind.__module__ == found.name else ():
                assert hasattr(vars(kind)[name], "__wrapped__"), f"{kind} needs @called_by_qt"


def in_own_process(*arguments):
    path = os.pathsep.join(str(ROOT / part) for part in ("", "ui", "resources"))
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        check=False,
    )


def test_an_error_in_a_grids_cell_is_raised_and_not_a_crash():
    done = in_own_process(
        "-c",
        "from PySide6.QtWidgets import QApplication\n"
        "from preflab_ui.widgets.grid import Grid\n"
        "application, grid = QApplication([]), Grid('', lambda row, column: ()[row])\n"
        "grid.show_cells(['a'], 1)\n"
        "grid.edit(grid.model().index(0, 0))\n",
    )
    assert done.returncode >= 0
    assert "IndexError" in done.stderr


def test_a_short_random_walk():
    done = in_own_process("-m", "tests.ui.random_walk", "--seed", "1", "--actions", "600")
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
    assert "entries checked" in done.stdout


@pytest.mark.parametrize("renewed", [("class", "id", "age"), ("id", "age", "class"), ("age", "id")])
def test_typing_goes_on_in_its_cell_when_a_refit_renews_the_columns(driver, renewed):
    columns = {"id": [1, 2], "age": [30, 40], "class": [1, 2]}
    data_id = driver.session.add_data("Answers", Dataset.of(columns).select(["id", "age"]))
    table, study = driver.window.workspace("data").table, driver.session.study
    start_typing(driver, table, 1, 1, "4")
    source = Dataset.of({name: columns[name] for name in renewed})
    driver.session.add_finished(study.put(study.items[data_id].replace(source=source)))
    driver.qtbot.keyClicks(table.indexWidget(table.currentIndex()), "5")
    driver.click("Models")
    data = driver.session.study.data(data_id)
    assert (data.numbers("id").tolist(), data.numbers("age").tolist()) == ([1, 2], [30, 45])


@pytest.mark.parametrize("newer", ["2,40\n1,30\n", "1,30\n2,40\n3,50\n"])
def test_an_open_cell_stays_with_its_person_when_a_newer_export_arrives(driver, tmp_path, newer):
    data_id = driver.session.add_data("Answers", Dataset.of({"id": [1, 2], "age": [30, 40]}))
    driver.next_file = tmp_path / "newer.csv"
    driver.next_file.write_text(f"id,age\n{newer}")
    driver.menu("More", "Load a newer export…")
    start_typing(driver, driver.window.workspace("data").table, 1, 1, "44")
    driver.wait(lambda: driver.session.study.items[data_id].file)
    data = driver.session.study.data(data_id)
    ages = dict(zip(data.numbers("id"), data.numbers("age"), strict=True))
    assert (ages[1], ages[2]) == (30, 44)
