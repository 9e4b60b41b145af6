"""The account of a choice file, and correcting it there."""

import pandas as pd
import pytest
from PySide6.QtWidgets import QComboBox, QLabel

from preflab import catalog
from preflab.core.dataset import Dataset
from preflab.pack.checks import describe
from preflab.study.items import DataItem
from preflab.study.run import Run
from preflab.surveys.proposal import propose_step
from preflab_ui.models.analysis_page import AnalysisPage
from preflab_ui.models.suitability import suited_analyses
from tests.choice.longhand import dataset
from tests.choice.test_task_columns import STAFF, WAIT
from tests.choice.test_understanding import DUMMIES, LEVEL, PICK, PLAIN, ROW, coded, differences
from tests.files.test_doubtful_columns import without_people
from tests.files.test_what_the_picks_show import study as fixed_study
from tests.surveys.test_row_per_person import states_by_person


def opened(driver, frame):
    driver.session.add_data("Answers", dataset(frame))
    driver.click("Models")
    driver.click("Conditional logit")
    return driver.find(AnalysisPage)


def shown(driver):
    return [label.text() for label in driver.find_all(QLabel)]


def test_a_task_is_shown_and_each_point_can_be_corrected(driver):
    page = opened(driver, PLAIN.assign(route=LEVEL + 1, age=PLAIN.person, open=1))
    driver.wait(lambda: "4 levels: 1, 2, 3 and 4" in shown(driver))
    assert "50 people answered 8 tasks each, with 3 options in a task" in shown(driver)
    driver.click("Next task")
    picked = PLAIN.query("person == 1 and task == 2 and chosen == 1").option.item()
    assert {"Respondent 1, task 2", f"Option {picked}  ✓ Chosen"} <= set(shown(driver))

    driver.choose(driver.find(QComboBox, "Read route as"), "Amount")
    driver.wait(lambda: "1 to 4" in shown(driver))
    driver.choose(driver.find(QComboBox, "Read home as"), "Leave out")
    driver.choose(driver.find(QComboBox, "Opt-out"), "Option 3")
    driver.choose(driver.find(QComboBox, "Not always offered"), "Where open is 0")
    driver.choose(driver.find(QComboBox, "The options are"), "Labelled, with constants")
    driver.wait(lambda: "The opt-out was picked" in page.reading.panel.points.text())
    spec = page.form.spec
    assert (spec.numeric, spec.categorical) == (("cost", "route"), ())
    assert (spec.opt_out_alternative, spec.available, spec.constants) == ("3", "open", True)
    driver.choose(driver.find(QComboBox, "Other columns"), "home")
    assert "home" in page.form.spec.numeric
    driver.choose(driver.find(QComboBox, "Tasks"), "In the order of the rows")
    assert (page.form.spec.task, page.form.spec.constants) == ("", True)


def test_gathered_columns_can_be_taken_apart(driver):
    opened(driver, coded())
    driver.choose(driver.find(QComboBox, "Read route as"), "Separate attributes")
    driver.wait(lambda: set(DUMMIES) <= set(shown(driver)))


def test_nothing_is_fitted_until_the_questions_are_answered(driver):
    frame = differences("")[2]
    page = opened(driver, frame.assign(y=2 - frame.y))
    assert not page.run_button.isEnabled()
    driver.click("A pair, as differences")
    assert "answer 1 question" in page.notice.text
    driver.click("1")
    driver.wait(lambda: "pass the checks" in page.notice.text)
    driver.click("Run")
    driver.wait(lambda: driver.session.study.all(Run))
    spec = driver.session.study.all(Run)[0].spec
    assert (spec.differences, spec.chosen_level) == (True, "1")


def test_a_change_of_role_answers_the_question_about_that_column(driver):
    page = opened(driver, PLAIN.assign(czas=ROW * 37 % 1009 / 7))
    choice = driver.find(QComboBox, "Read czas as")
    assert not page.run_button.isEnabled()
    driver.choose(choice, "Leave out")
    assert page.run_button.isEnabled()
    assert not driver.find_all(name="Not an attribute")


def test_a_wide_file_is_sent_to_be_reshaped_and_then_read_afresh(driver):
    wide = PLAIN.pivot(index=["person", "task"], columns="option", values=["cost", "home"])
    wide.columns = [f"{name}_{option}" for name, option in wide.columns]
    wide = wide.assign(choice=PICK.to_numpy()[::3]).reset_index()
    page = opened(driver, wide)
    driver.wait(lambda: "press Reshape" in page.notice.text)
    study = driver.session.study
    (item,) = study.all(DataItem)
    step = propose_step(study.data(item.id)).step
    driver.session.edit("Reshape", study.put(item.replace(steps=(step,))))
    driver.wait(lambda: "pass the checks" in page.notice.text)
    assert page.form.spec.numeric == ("cost", "home")


@pytest.mark.slow
def test_subgroups_are_chosen_where_the_form_opens(driver):
    driver.session.add_data(
        "Answers", dataset(PLAIN.assign(a=PLAIN.person % 2, b=PLAIN.person % 3))
    )
    driver.click("Models")
    driver.click(catalog.entry("subgroup-logit").name)
    page = driver.find(AnalysisPage)
    assert page.reading.panel.headline.text() == "Below, choose a column for Subgroups"
    assert "join" not in page.reading.panel.points.text()
    driver.choose(driver.find(QComboBox, "Subgroups"), "a")
    driver.wait(lambda: "50 people answered" in page.reading.panel.headline.text())
    assert page.run_button.isEnabled()


def test_a_role_among_the_options_offers_columns_while_their_list_is_out_of_sight(driver):
    form = opened(driver, PLAIN).form
    form.folds[form.boxes["specific"].role.section].set_open(True)
    driver.click("Use the selected columns as A weight for each alternative")
    next(item for item in form.role_menu.actions() if item.text() == "cost").trigger()
    form.role_menu.close()
    assert form.spec.specific == ("cost",) and "cost" in form.spec.numeric


@pytest.mark.slow
def test_a_valuation_starts_on_a_row_per_person_and_follows_its_reshaping(driver):
    data = Dataset.of(states_by_person())
    assert suited_analyses(data)[0] == "valuation"
    driver.session.add_data("Answers", data)
    driver.click("Models")
    driver.click(catalog.entry("valuation").name)
    page = driver.find(AnalysisPage)
    driver.wait(lambda: "press Reshape" in page.notice.text)
    study = driver.session.study
    (item,) = study.all(DataItem)
    assert page.sources == {"choices": item.id}
    driver.session.edit("Reshape", study.put(item.replace(steps=(propose_step(data).step,))))
    driver.wait(lambda: "pass the checks" in page.notice.text)
    assert (page.form.spec.choice_dimensions, page.form.spec.years) == (("Itch", "Pain"), "Years")


def test_a_role_is_cleared_at_once_and_asked_for_in_the_words_on_view(driver):
    page = opened(driver, PLAIN)
    page.form.tabs.setCurrentIndex(1)
    assert len(page.form.spec.numeric) > 1
    for role in ("numeric", "chosen"):
        driver.click(f"Remove from {page.form.boxes[role].role.label}")
    assert page.form.spec.numeric == () and "Chosen" in page.notice.text
    page.form.tabs.setCurrentIndex(0)
    assert "The pick" in page.notice.text


def test_tasks_that_recur_are_gathered_into_people_on_one_answer(driver):
    page = opened(driver, pd.DataFrame(without_people(fixed_study(fixed=True)[0])))
    assert not page.run_button.isEnabled()
    driver.click("Yes, 200 people did")
    driver.wait(
        lambda: "200 people answered 12 tasks each, with 2 options in a task" in shown(driver)
    )
    driver.wait(lambda: "pass the checks" in page.notice.text)
    driver.click("Run")
    driver.wait(lambda: driver.session.study.all(Run))
    (run,) = driver.session.study.all(Run)
    assert len(run.fit.sample.ids) == 200
    assert not describe(driver.session.study, run).unchecked


@pytest.mark.parametrize(
    ("caption", "role", "new"), [("Subgroups", "subgroup", "sex"), ("People", "respondent", "code")]
)
def test_changing_one_column_of_a_result_leaves_its_model_as_it_was(driver, caption, role, new):
    frame = PLAIN.assign(site=PLAIN.person % 2, sex=PLAIN.person // 26, code=PLAIN.person + 100)
    data_id = driver.session.add_data("Answers", dataset(frame))
    analysis = catalog.analysis("subgroup-logit")
    spec = analysis.guess(driver.session.study.inputs({"data": data_id})).replace(
        subgroup="site",
        mixed=True,
        numeric=("home",),
        categorical=("cost",),
        random={"home": "normal"},
    )
    driver.click("Models")
    driver.window.workspace("models").open_form("subgroup-logit", {"data": data_id}, spec)
    form = driver.find(AnalysisPage).form
    form.tabs.setCurrentIndex(0)
    driver.choose(driver.find(QComboBox, caption), new)
    assert dict(form.spec) == dict(spec.replace(**{role: new}))

    driver.click("A mixed logit in each group")
    driver.choose(driver.find(QComboBox, "People"), "person")
    assert not form.spec.mixed


def test_a_column_that_changes_only_by_task_is_given_to_an_option_or_set_aside(driver):
    page = opened(driver, PLAIN.assign(wait=WAIT, staff=STAFF))
    assert not page.run_button.isEnabled()
    driver.click("It belongs to 2")
    driver.click("Leave it out")
    driver.wait(lambda: "pass the checks" in page.notice.text)
    spec = page.form.spec
    assert (spec.belongs_to, spec.set_aside) == ({"wait": "2"}, ("staff",))
    assert "wait" in spec.numeric
