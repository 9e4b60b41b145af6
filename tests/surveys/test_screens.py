"""The guided screens, used through their widgets."""

import numpy as np
import pytest
from PySide6.QtWidgets import QComboBox, QDialog, QSpinBox

from preflab.core.dataset import Column, Dataset
from preflab.data.reading.read import read_table
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem
from preflab.study.run import Run
from preflab_ui.data import joining
from preflab_ui.widgets.notices import Notice
from preflab_ui.widgets.task_card import TaskCard
from tests.choice.longhand import dataset
from tests.surveys.fielding import cells, fielded, make_design
from tests.surveys.simulated import Choices
from tests.surveys.test_own_designs import one_profile
from tests.surveys.test_row_per_person import health_states, opt_out_first
from tests.surveys.test_wide_layouts import OFFERED, by_person, with_offers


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


def test_alternatives_and_attributes_are_swapped(driver):
    study = Choices(options=3, weight=0)
    dialog = opened(driver, Dataset.of(study.wide("p{alt}_q{k}", "123", numbered=True)))
    assert "alternatives could be" in " ".join(
        notice.text for notice in dialog.findChildren(Notice)
    )
    for _ in range(1 + (dialog.grid.texts(0)[0] == "q1")):
        before = dialog.grid.texts(0)
        driver.click("Swap alternatives and attributes")
        assert dialog.grid.texts(0) != before
    driver.click(dialog.confirm)
    study.check(result(driver), ("q1", "q2", "q3"), numbered=True)


def test_only_the_codes_that_availability_leaves_open_are_asked(driver):
    offered = OFFERED | [True, True, False]
    study, columns = with_offers("av_{}", offered, (3, 1, 2))
    dialog = opened(driver, Dataset.of(columns))
    assert "meant by '1' and '3'" in dialog.notice.text
    for code, name in (("1", "home"), ("3", "clinic")):
        driver.choose(driver.find(QComboBox, f"Meaning of {code}"), name)
    driver.click(dialog.confirm)
    study.check(result(driver))
    assert (result(driver).numbers("available") == offered.ravel()).all()

    driver.click("Change")
    again = driver.find(QDialog)
    assert (again.notice.level, again.grid.texts(0)[-1]) == ("good", "available")


def test_a_row_per_person_is_reshaped_in_one_click(driver):
    study = Choices(opt_out=True)
    dialog = opened(driver, Dataset.of(by_person(study, "{name}.{t}.{j}_CBCONJOINT")))
    assert "40 respondents" in dialog.notice.text and "Drip" in dialog.view.tasks.toPlainText()
    driver.click(dialog.confirm)
    study.check(result(driver))
    assert joining.suggestion(driver.session.study, "answers") is None


def test_a_translated_file_is_added(driver):
    def route(name, texts):
        return Column.of(name, texts, texts=texts).replace(values=(1, 2))

    first = Dataset.of(
        [
            Column.of("id", [1, 2]),
            route("route", ("Pill", "Jab")),
            Column.of("sex", ["Male", "Female"]),
        ]
    )
    second = Dataset.of(
        [
            Column.of("ID", [2, 3]),
            route("Weg", ("Tablette", "Spritze")),
            Column.of("sex", ["Frau", "Mann"]),
        ]
    )
    study = Study().put(DataItem(id="de", name="Berlin", source=second))
    driver.show_study(study.put(DataItem(id="answers", name="Leeds", source=first)))
    driver.menu("Rows", "Add the rows of another file…")
    dialog = driver.find(QDialog)
    assert "1 identifier is in both" in dialog.notice.text and not dialog.confirm.isEnabled()
    driver.choose(dialog.people, "Different people")
    driver.wait(lambda: dialog.notice.level == "caution" and "'Frau'" in dialog.notice.text)
    driver.choose(driver.find(QComboBox, "Partner of Frau in sex"), "Same as Female")
    driver.choose(driver.find(QComboBox, "Partner of Mann in sex"), "Same as Male")
    driver.click(dialog.confirm)
    assert {name: cells(result(driver), name) for name in result(driver).names} == {
        "id": ["1", "2", "2 (Berlin)", "3 (Berlin)"],
        "route": ["Pill", "Jab", "Pill", "Jab"],
        "sex": ["Male", "Female", "Female", "Male"],
        "file": ["Leeds", "Leeds", "Berlin", "Berlin"],
    }
    driver.click("Change")
    assert driver.find(QDialog).step() == driver.session.study.items["answers"].steps[0]


def test_a_designs_columns_are_shown_and_can_be_corrected(driver, tmp_path):
    driver.next_file = tmp_path / "design.csv"
    rows = ("Pill,10,2", "Jab,20,6", "Jab,10,6", "Pill,40,2", "Drip,20,2", "Pill,10,6")
    driver.next_file.write_text("\n".join(("Route,Cost,Wait", *rows)))
    driver.session.workspace_wanted.emit("design")
    driver.click("Import a design")
    dialog = driver.find(QDialog)
    assert "6 best-worst profiles" in dialog.notice.text
    driver.choose(dialog.rows, "One option of a task")
    assert "3 tasks of 2 options" in dialog.notice.text
    driver.find(QSpinBox, "Task shown").setValue(3)
    assert "Drip" in dialog.card.toPlainText()
    driver.find(QSpinBox, "Rows in a task").setValue(4)
    assert not dialog.confirm.isEnabled()
    driver.find(QSpinBox, "Rows in a task").setValue(3)
    driver.click(dialog.confirm)
    (imported,) = driver.session.study.all(DesignItem)
    assert (len(imported.design.tasks), len(imported.design.alternatives)) == (2, 3)


def test_na_among_amounts_is_settled_before_the_reshape(driver):
    study = Choices(opt_out=True)
    data = Dataset.of(study.wide("{name}_{alt}", "AB"))
    data = data.with_column(Column.of("cost_B", ["NA", *cells(data, "cost_B")[1:]], kind="numeric"))
    dialog = opened(driver, data)
    assert "'NA'" in dialog.notice.text
    driver.click("Cancel")
    for name in ("Decide", "Confirm", "Reshape"):
        driver.click(name)
    driver.click(driver.find(QDialog).confirm)
    assert result(driver).column("cost").missing[:3].tolist() == [False, True, True]


@pytest.mark.parametrize("per_person", [False, True])
def test_doubtful_codes_must_be_given_before_reshaping(driver, per_person):
    study = Choices(60, opt_out=True)
    columns = opt_out_first(study) if per_person else study.wide("{name}_{alt}", "AB", (2, 3, 1))
    dialog = opened(driver, Dataset.of(columns))
    assert "Say what is meant by '1', '2' and '3'" in dialog.notice.text
    assert not dialog.confirm.isEnabled()
    for text, place in (("1", 3), ("2", 1), ("3", 2)):
        choice = dialog.codes.choices[text]
        driver.choose(choice, choice.itemText(place))
    driver.wait(dialog.confirm.isEnabled)
    driver.click(dialog.confirm)
    study.check(result(driver))


def test_pairs_of_health_states_in_one_row_need_no_reshaping():
    own, pick_nt = health_states()
    columns = {"id": np.repeat(np.arange(80), 6), "choice": pick_nt.ravel() + 1}
    columns |= {f"{n}_{'AB'[j]}": v[..., j].ravel() for n, v in own.items() for j in range(2)}
    priced = columns | {"cost_A": columns["Years_B"] * 10, "cost_B": columns["Years_A"] * 10}
    for table, is_offered in ((columns, False), (priced, True)):
        study = Study().put(DataItem(id="answers", name="Answers", source=Dataset.of(table)))
        assert bool(joining.suggestion(study, "answers")) == is_offered


def test_one_of_several_best_worst_pairs_is_chosen_with_its_own_worst(driver):
    random = np.random.default_rng(9)
    item_nj = random.permuted(np.tile([*"pqrstuv"], (60, 1)), axis=1)
    columns = {"id": np.arange(60)} | {f"kind_{'abc'[j]}": item_nj[:, j] for j in range(3)}
    for trait in ("taste", "overall"):
        order_nj = random.permuted(np.tile([*"ABC"], (60, 1)), axis=1)
        columns |= {f"{trait}_best": order_nj[:, 0], f"{trait}_worst": order_nj[:, 2]}
    dialog = opened(driver, Dataset.of(columns))
    assert (dialog.step().answer, dialog.step().worst) == ("overall_best", "overall_worst")
    assert "one pair" in dialog.doubt.text
    driver.choose(dialog.answer, "taste_best")
    assert dialog.step().worst == "taste_worst" and dialog.doubt.isHidden()
    times = sum((columns[f"taste_{end}"] == "A").sum() for end in ("best", "worst"))
    assert dialog.codes.times["A"].text() == f"{times} times"


def test_an_export_with_one_profile_a_task_is_reshaped_once_its_side_is_given(driver):
    frame = one_profile()
    dialog = opened(driver, dataset(frame), screen=joining.join_to_design)
    assert not dialog.confirm.isEnabled()
    driver.choose(dialog.described, "The second option (B or 2)")
    driver.wait(dialog.confirm.isEnabled)
    driver.click(dialog.confirm)
    long, tasks = result(driver), ["Q09", "Q10", "Q11"]
    assert long.column("varB").missing[::2].all()
    assert (long.numbers("varB")[1::2] == frame[[f"{t}varB" for t in tasks]].stack()).all()
    assert (long.numbers("chosen")[1::2] == (frame[tasks].stack() == "Option B")).all()
