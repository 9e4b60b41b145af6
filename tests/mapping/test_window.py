"""Scoring, mapping and applying, through the real widgets."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit

from preflab.mapping.eq5d.value_sets import published
from preflab.mapping.example import ANSWERS, SCORES, simulated_patients
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.run import Run
from preflab_ui.models.grid_editor import RecordGrid
from preflab_ui.results.table_view import TableView
from tests.mapping.cases import SCORED, changed, mapped, patients
from tests.mapping.test_worded_answers import in_words


def run_and_wait(driver, count):
    driver.wait(driver.find(QAbstractButton, "Run").isEnabled)
    driver.click("Run")
    driver.wait(lambda: len(driver.session.study.all(Run)) == count)
    driver.wait(lambda: driver.window.current == "results")
    return driver.session.study.all(Run)[-1]


def add_utilities(driver):
    driver.window.workspace("results").page.open_section("Utilities")
    driver.click("Add to the data")


def test_each_predictor_has_its_own_box(driver):
    mapping = mapped(patients(), predictors=SCORES, models=["ols"], **SCORED)
    trial = changed(patients().select(SCORES[::2]), ache=patients().numbers("pain_score"))
    study = Study().put(DataItem(id="trial", name="Trial", source=trial))
    driver.show_study(study.put(mapping.replace(id="mapping", name="Mapping")))
    driver.session.form_wanted.emit("apply-mapping", {"data": "trial", "mapping": "mapping"}, None)
    boxes = [driver.find(QComboBox, f"Column for {name}") for name in SCORES]
    assert [box.currentText() for box in boxes] == [SCORES[0], "Choose…", SCORES[2]]
    driver.wait(lambda: not driver.find(QAbstractButton, "Run").isEnabled())
    driver.choose(boxes[1], "ache")
    applied = run_and_wait(driver, 2)
    assert np.allclose(applied.fit.models[0].predicted_r, mapping.fit.models[0].predicted_n)


def test_own_coefficients_start_from_every_level(driver):
    driver.show_study(Study().put(DataItem(id="data", name="Data", source=patients())))
    driver.session.form_wanted.emit("eq5d", {"data": "data"}, None)
    for version, count in (("5L", 20), ("3L", 10)):
        driver.choose(driver.find(QComboBox, "Value set"), f"My own coefficients, EQ-5D-{version}")
        grid = driver.find(RecordGrid, "Own coefficients")
        terms = list(filter(None, grid.texts(0)))
        assert (len(terms), terms[-1]) == (count, f"AD{version[0]}")
    driver.wait(lambda: not driver.find(QAbstractButton, "Run").isEnabled())
    QApplication.clipboard().setText("-0.1\n-0.2\n" * 5)
    grid.go_to(0, 1)
    driver.qtbot.keyClick(grid, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    losses = sum(patients().numbers(name) - 1 for name in ANSWERS)
    assert np.allclose(run_and_wait(driver, 1).fit.index_r, 1 - 0.1 * losses)


def test_score_then_map_then_apply_to_a_trial(driver):
    study = Study().put(
        DataItem(id="trial", name="Trial", source=simulated_patients(50, trial=True))
    )
    both = patients().select(["patient", *SCORES, *ANSWERS])
    driver.show_study(study.put(DataItem(id="both", name="Both", source=both)))
    driver.session.form_wanted.emit("eq5d", {"data": "both"}, None)
    driver.choose(driver.find(QComboBox, "Value set"), "EQ-5D-3L, United Kingdom")
    run_and_wait(driver, 1)
    add_utilities(driver)
    added = driver.session.study.data("both").numbers("eq5d_index")
    assert (added == patients().numbers("eq5d")).all()

    driver.session.form_wanted.emit("mapping", {"data": "both"}, None)
    driver.click("ALDVMM (limited mixture of normals)")
    driver.click("Validation")
    driver.type(driver.find(QLineEdit, "Splits"), "20")
    mapping = run_and_wait(driver, 2)
    assert (mapping.spec.outcome, mapping.spec.predictors) == ("eq5d_index", SCORES)
    driver.click_cell(driver.find(TableView, "Predictive accuracy"), 1)
    assert driver.session.study.get(mapping.id, Run).view.choices == {"model": "tobit"}

    driver.session.form_wanted.emit("apply-mapping", {"data": "trial", "mapping": mapping.id}, None)
    applied = run_and_wait(driver, 3)
    add_utilities(driver)
    assert np.isfinite(driver.session.study.data("trial").numbers("mapped_utility")).all()
    assert not driver.session.study.is_stale(applied)


def test_answers_in_words_take_their_roles_and_are_scored(driver):
    data, answers = in_words(5)
    driver.show_study(Study().put(DataItem(id="data", name="Data", source=data)))
    driver.session.form_wanted.emit("eq5d", {"data": "data"}, None)
    value_set = published()["5L_Denmark"]
    driver.choose(driver.find(QComboBox, "Value set"), value_set.name)
    run = run_and_wait(driver, 1)
    assert run.spec.mobility == "Q7_1"
    assert np.allclose(run.fit.index_r, value_set.score(answers))


def test_a_value_set_is_found_by_its_country(driver):
    driver.show_study(Study().put(DataItem(id="data", name="Data", source=patients())))
    driver.session.form_wanted.emit("eq5d", {"data": "data"}, None)
    query, sets = driver.find(QLineEdit, "Find a country"), driver.find(QComboBox, "Value set")
    QTest.keyClicks(query, "uk 3l")
    assert [sets.itemData(place) for place in range(sets.count())] == ["", "3L_UK", "3L_UK_VAS"]
    query.clear()
    QTest.keyClicks(query, "zimb")
    QTest.keyClick(query, Qt.Key.Key_Return)
    assert run_and_wait(driver, 1).spec.value_set == "3L_Zimbabwe"
