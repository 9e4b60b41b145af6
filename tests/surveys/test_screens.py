"""The guided screens, used through their widgets."""

import pytest
from PySide6.QtWidgets import QComboBox, QDialog

from preflab.core.dataset import Dataset
from preflab.data.reading.read import read_table
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem
from preflab.study.run import Run
from preflab_ui.data import joining
from preflab_ui.data.joining.task_card import TaskCard
from tests.surveys.fielding import cells, fielded, make_design


def opened(driver, data, *others, screen=None):
    """The dialog that the suggestion for these data opens, or else `screen`."""
    study = Study()
    for item in (*others, DataItem(id="answers", name="Answers", source=data)):
        study = study.put(item)
    driver.show_study(study)
    (screen or joining.suggestion(study, "answers")[2])(driver.window, driver.session, "answers")
    return driver.find(QDialog)


def item(design, key="design"):
    return DesignItem(id=key, name=key, design=design)


def result(driver):
    return driver.session.study.data("answers")


def test_an_exported_survey_joins_in_one_click_to_the_right_version(driver, tmp_path):
    design = make_design()
    _, data = fielded(design, "redcap", tmp_path)
    dialog = opened(driver, data, item(design), item(make_design(seed=5), "newer"))
    assert dialog.notice.level == "good"
    assert "12 respondents" in dialog.notice.text
    driver.choose(dialog.design_choice, "newer")
    driver.wait(lambda: "another version" in dialog.notice.text)
    assert not dialog.confirm.isEnabled()
    driver.choose(dialog.design_choice, "design")
    driver.click("Join")
    assert result(driver).size == 12 * 4 * 3
    assert driver.session.study.items["design"].locked
    assert joining.suggestion(driver.session.study, "answers") is None

    joining.show_respondent(driver.window, driver.session, "answers", "103")
    assert driver.find(QComboBox, "Respondent shown").currentText() == "103"
    assert "Task 4 of 4" in driver.find(QDialog).view.tasks.toPlainText()
    driver.click("Close")
    driver.session.history.undo()
    assert result(driver).names == data.names
    assert not driver.session.study.items["design"].locked


def test_codes_from_zero_must_be_confirmed(driver):
    data = Dataset.of(
        {"id": [1, 2], "version": [2, 1], "Q1": [0, 2], "Q2": [1, 0], "age": [50, 60]}
    )
    dialog = opened(driver, data, item(make_design(size=2)), screen=joining.join_to_design)
    assert dialog.grid.texts(0) == ("Q1", "Q2")
    for code, meaning in zip("012", ("Neither", "Treatment A", "Treatment B"), strict=True):
        assert not dialog.confirm.isEnabled()
        driver.choose(driver.find(QComboBox, f"Meaning of {code}"), meaning)
    driver.click("Join")
    assert cells(result(driver), "task")[::3] == ["2", "4", "1", "3"]
    assert "".join(cells(result(driver), "chosen")) == "001100010001"


def test_picking_the_first_column_fills_in_the_rest(driver):
    data = Dataset.of({"id": [1], "intro": ["x"], "apple": [100], "pear": [25]})
    design = make_design("rating", blocks=1, size=2)
    dialog = opened(driver, data, item(design), screen=joining.join_to_design)
    assert "first task's answer" in dialog.notice.text
    driver.choose(dialog.first, "apple")
    driver.type(dialog.ends[0], "0")
    dialog.ends[0].editingFinished.emit()
    driver.click("Join")
    assert cells(result(driver), "rating") == ["100", "-50"]


def test_without_a_design_the_screen_says_where_to_get_one(driver, tmp_path):
    dialog = opened(driver, fielded(make_design(), "redcap", tmp_path)[1])
    assert "no design yet" in dialog.notice.text
    driver.click("Go to Design")
    assert driver.window.current == "design"


WIDE = {
    "id": [1, 1, 2],
    "cost_A": [5, 9, 5],
    "cost_B": [9, 5, 7],
    "form_A": [*"xyx"],
    "form_B": [*"yxx"],
    "choice": ["B", "Neither", "A"],
}


def test_a_row_per_task_is_reshaped(driver):
    dialog = opened(driver, Dataset.of(WIDE))
    assert "Chosen" in dialog.view.tasks.toPlainText()
    driver.click_cell(dialog.grid, 1)
    driver.click("Remove attribute")
    driver.click(dialog.confirm)
    assert "".join(cells(result(driver), "chosen")) == "010001100"
    assert cells(result(driver), "cost")[:3] == ["5", "9", ""]
    assert "form" not in result(driver).names


def test_the_chosen_number_becomes_a_mark(driver):
    columns = {
        "id": [1] * 4,
        "task": [1, 1, 2, 2],
        "alt": [1, 2] * 2,
        "x": [3, 4, 5, 6],
        "choice": [2, 2, 1, 1],
    }
    opened(driver, Dataset.of(columns))
    driver.click("Mark")
    assert cells(result(driver), "chosen") == list("0110")


def test_qualtrics_best_worst_asks_which_mark_is_best(driver, shared):
    dialog = opened(
        driver, read_table(shared("formats", "examples", "qualtrics-legacy-best-worst.csv"))
    )
    assert not dialog.confirm.isEnabled()
    driver.choose(dialog.best, "2")
    driver.click(dialog.confirm)
    assert result(driver).size == 6 * 6 * 5


def test_characteristics_are_merged(driver):
    people = DataItem(id="p", name="People", source=Dataset.of({"ID": [2, 3], "age": [40, 50]}))
    dialog = opened(driver, Dataset.of(WIDE), people, screen=joining.merge_people)
    assert "lacks 1 respondent of 2" in dialog.notice.text
    driver.click(dialog.confirm)
    assert cells(result(driver), "age") == ["", "", "40"]


@pytest.mark.parametrize(
    "screen", [joining.join_to_design, joining.reshape_tasks, joining.merge_people]
)
def test_unsuitable_data_get_a_question_and_no_step(driver, screen):
    dialog = opened(driver, Dataset.of({"note": ["a"]}), item(make_design()), screen=screen)
    assert dialog.notice.level == "info"
    assert not dialog.confirm.isEnabled()
    assert joining.suggestion(driver.session.study, "answers") is None


def test_labels_stay_text_on_a_card(qtbot):
    qtbot.addWidget(shown := TaskCard())
    shown.show_task(make_design(question="<img src=x> & co"), 0)
    assert "<img src=x> & co" in shown.toPlainText()


@pytest.mark.parametrize("key", ["qualtrics-qsf", "word"])
def test_from_a_dropped_export_to_a_fit(driver, key, tmp_path):
    design = make_design(size=10)
    fielded(design, key, tmp_path)
    driver.show_study(Study().put(item(design)))
    driver.drop_file(tmp_path / ("entry.xlsx" if key == "word" else "answers.csv"))
    driver.wait(lambda: driver.session.study.all(DataItem) or driver.find_all(QDialog))
    for preview in driver.find_all(QDialog):
        driver.wait(preview.confirm.isEnabled)
        driver.click(preview.confirm)
    driver.click("Join to the design")
    driver.click("Join")
    driver.click("Analyse these data")
    driver.click("Conditional logit")
    driver.click("Run")
    driver.wait(lambda: driver.session.study.all(Run))
    (run,) = driver.session.study.all(Run)
    assert (run.spec.numeric, run.spec.categorical) == (("Cost", "Risk"), ("Side effects",))
    assert run.result().table("sample").records()[-1]["respondents"] == 12


def test_a_later_version_is_offered_under_its_own_name(driver, tmp_path):
    design = make_design()
    later = DesignItem(id="design", name="Survey, version 2", version=2, design=design)
    dialog = opened(driver, fielded(design, "redcap", tmp_path)[1], later)
    assert dialog.design_choice.currentText() == "Survey, version 2"
