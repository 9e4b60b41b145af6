"""The form and the queue."""

import time

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QPushButton

from preflab.core.dataset import Dataset
from preflab.study.run import Run
from preflab_ui.models.analysis_page import AnalysisPage
from preflab_ui.shell.queue_strip import time_left
from tests.choice.longhand import dataset, simulate
from tests.support import cached_example


@pytest.fixture
def page(driver):
    driver.session.add_data("Answers", dataset(simulate(classes=2)))
    driver.click("Models")
    driver.click("Latent class logit")
    page = driver.find(AnalysisPage)
    driver.click(page.form.tabs, page.form.tabs.tabRect(1).center())
    return page


def select(page, name):
    (item,) = page.form.columns.findItems(name, Qt.MatchFlag.MatchExactly)
    page.form.columns.setCurrentItem(item)
    return item


def test_roles_by_drag_button_and_keyboard(driver, page, qtbot):
    form = page.form
    driver.drop(form.boxes["covariates"].viewport(), form.columns.mimeData([select(page, "age")]))
    select(page, "cost")
    driver.click("Use the selected columns as Categorical attributes")
    select(page, "region")
    qtbot.keyClick(form.columns, Qt.Key.Key_Return)
    next(a for a in form.role_menu.actions() if a.text() == "Membership covariates").trigger()
    form.role_menu.close()
    assert (form.spec.numeric, form.spec.categorical) == ((), ("route", "cost"))
    assert form.spec.covariates == ("age", "region")
    qtbot.keyClick(form.boxes["chosen"], Qt.Key.Key_Delete)
    assert "choose a column for Chosen" in page.notice.text
    assert not page.run_button.isEnabled()


def test_a_refused_drop_says_why(driver, page):
    form = page.form
    driver.drop(form.boxes["numeric"].viewport(), form.columns.mimeData([select(page, "route")]))
    assert form.spec.numeric == ("cost",)
    assert "needs numbers" in form._refusals["numeric"].text()


def test_options_reach_the_spec(driver, page):
    driver.click("Coding and interactions")
    driver.choose(driver.find(QComboBox, "Coding"), "Effects")
    driver.choose(driver.find(QComboBox, "Reference levels: route"), "tablet")
    driver.choose(driver.find(QComboBox, "First variable"), "cost")
    driver.choose(driver.find(QComboBox, "Second variable"), "age")
    driver.click("Add to Interactions")
    driver.click("Sample")
    driver.click("Leave out tasks with no choice")
    spec = page.form.spec
    assert (spec.coding, spec.reference, spec.skip_unanswered) == (
        "effects",
        {"route": "tablet"},
        True,
    )
    assert spec.interactions == (("cost", "age"),)


@pytest.mark.parametrize(
    ("text", "classes"),
    [("2 to 4", (2, 3, 4)), ("1, 3 - 4", (1, 3, 4)), ("2-", None), ("6-1", None), ("40", None)],
)
def test_ranges_of_classes(driver, page, text, classes):
    driver.type(driver.find(QLineEdit, "Classes"), text)
    assert (page.form.spec and page.form.spec.classes) == classes
    assert page.run_button.isEnabled() == bool(classes)


def test_problems_show_before_running_and_lead_to_their_rows(driver):
    frame = simulate()
    frame.loc[40:44, "chosen"] = 1
    driver.session.add_data("Answers", dataset(frame))
    driver.click("Models")
    driver.click("Conditional logit")
    driver.wait(lambda: "more than one option" in driver.find(AnalysisPage).notice.text)
    assert not driver.find(QPushButton, "Run").isEnabled()
    driver.click("Show rows")
    assert driver.window.current == "data"
    assert driver.window.workspace("data").table.source.marked[42]


def deaf(progress):
    progress.report(0.5)
    time.sleep(600)


def test_fits_run_in_turn_after_a_deaf_job_is_cancelled(driver, page):
    job = driver.session.submit(driver.session.fits, "Deaf", deaf, "Failed")
    driver.type(driver.find(QLineEdit, "Classes"), "1")
    driver.click("Run")
    driver.click("Run")
    row = driver.window.queue.rows[job]
    driver.wait(lambda: row.bar.value() == 500)
    driver.click(row.cancel)
    driver.wait_for_jobs()
    names = [run.name for run in driver.session.study.all(Run)]
    assert names == ["Latent class logit", "Latent class logit (2)"]
    assert driver.window.current == "results"


def test_a_killed_worker_gives_a_message_and_the_next_fit_works(driver, page):
    job = driver.session.submit(driver.session.fits, "Deaf", deaf, "It failed")
    driver.wait(lambda: job.started)
    driver.session.fits.process.kill()
    driver.wait(lambda: "stopped unexpectedly" in driver.window.notice.text)
    driver.type(driver.find(QLineEdit, "Classes"), "1")
    driver.click("Run")
    driver.wait(lambda: driver.session.study.all(Run))


def faulty(_progress):
    raise ValueError("patient 1234")


def test_an_unexpected_error_quotes_no_data(driver):
    driver.session.submit(driver.session.fits, "Faulty", faulty, "It failed")
    driver.wait(lambda: "ValueError" in driver.window.notice.text)
    assert "1234" not in driver.window.notice.text


def test_time_left():
    assert [time_left(2, 0.5), time_left(60, 0.25)] == ["about 2 s left", "about 3 min left"]


def test_a_problem_names_a_setting_as_the_form_does(driver):
    answers = {name: [1, 2, 3] for name in ("mo", "sc", "ua", "pd", "ad")}
    driver.session.add_data("Answers", Dataset.of(answers))
    driver.session.form_wanted.emit("eq5d", {}, None)
    notice = driver.find(AnalysisPage).notice
    driver.wait(lambda: "cannot be fitted" in notice.text)
    assert "The setting 'Value set'" in notice.text


def test_tab_follows_the_form_from_its_header_to_run(driver):
    driver.show_study(study := cached_example("mixed-logit"))
    (run,) = study.all(Run)
    driver.session.form_wanted.emit(run.analysis, run.sources, run.spec)
    driver.window.workspace("models").currentWidget().pickers["data"].setFocus()
    visited = []
    while "Run" not in visited and len(visited) < 100:
        driver.window.focusNextChild()
        visited.append(driver.window.focusWidget().accessibleName())
    expected = ["Columns", "Respondent", "Chosen", "Random coefficients: cost", "Estimation", "Run"]
    assert [name for name in visited if name in expected] == expected


def test_the_second_click_on_run_neither_cancels_nor_runs_again(driver, page):
    job = driver.session.submit(driver.session.fits, "Deaf", deaf, "Failed")
    row, clicked = driver.window.queue.rows[job], []
    for button in (row.cancel, page.run_button):
        button.clicked.connect(lambda: clicked.append(True))
        driver.qtbot.mouseDClick(button, Qt.MouseButton.LeftButton)
        driver.qtbot.mouseRelease(button, Qt.MouseButton.LeftButton)
    assert not clicked and driver.session.fits.jobs == [job]
    driver.click(row.cancel)
    driver.wait_for_jobs()
