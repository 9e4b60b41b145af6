"""A study can be made without the mouse."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QTabBar

from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab_ui.models.form import SpecForm
from preflab_ui.models.gallery import Gallery
from preflab_ui.panels.classes.card import ClassCard
from preflab_ui.panels.simulator.screen import SimulatorScreen
from preflab_ui.widgets.basics import Tile
from tests.choice.test_subgroup_tasks import with_a_second_class
from tests.choice.varying_studies import ROLES, two_groups
from tests.manuscript.studies import with_run
from tests.support import cached_example


def activate(driver):
    driver.window.activateWindow()
    driver.wait(driver.window.isActiveWindow)


def press(driver, key, modifier=Qt.NoModifier):
    QTest.keyClick(driver.window.focusWidget() or driver.window, key, modifier)
    QApplication.processEvents()


def tab_stops(driver, count):
    names = []
    for _ in range(count):
        press(driver, Qt.Key_Tab)
        names.append(driver.window.focusWidget().accessibleName())
    return names


def simulator(driver, study):
    driver.window.resize(1366, 745)
    driver.show_study(study)
    driver.window.workspace("results").page.open_section("Simulator")
    activate(driver)
    return driver.find(SimulatorScreen)


def test_a_number_typed_after_a_recalculation_replaces_the_old_one(driver):
    screen = simulator(driver, cached_example("latent-class-logit"))
    driver.type(driver.find(QLineEdit, "Monthly cost of treatment A, as a number"), "33")
    box = driver.find(QLineEdit, "Monthly cost of treatment B, as a number")
    box.setFocus(Qt.TabFocusReason)
    driver.wait(lambda: not screen._settle.isActive())
    QTest.keyClicks(box, "8")
    assert box.text() == "8"


def test_three_treatments_stand_beside_the_charts_and_more_cut_no_heading(driver):
    study = Study().put(DataItem(id="d", name="Answers", source=two_groups(1)))
    study = with_run(study, "r", "Logit", "conditional-logit", {"data": "d"}, **ROLES)
    screen = simulator(driver, study)
    driver.click("Add a treatment")
    driver.wait_for_pages()
    assert screen.controls.height() == screen.height()
    driver.click("Add a treatment")
    driver.wait(lambda: not screen._settle.isActive())
    driver.wait_for_pages()
    assert screen.controls.height() < screen.height()
    headings = [w for w in screen.findChildren(QLabel) if w.text().startswith("Predicted uptake")]
    assert screen.grid.visibleRegion().boundingRect().height() == screen.grid.height()
    assert headings and all(w.visibleRegion().isEmpty() for w in headings)


def test_a_class_of_random_answers_has_words_in_place_of_bars(driver):
    study = Study().put(DataItem(id="d", name="Answers", source=with_a_second_class(0)))
    key, sources = "latent-class-logit", {"data": "d"}
    driver.show_study(with_run(study, "r", "Classes", key, sources, **ROLES, classes=[2]))
    driver.find(ClassCard)
    said = [
        " ".join(w.text() for w in card.findChildren(QLabel) if w.isVisible())
        for card in driver.find_all(ClassCard)
    ]
    assert ["CARES MOST" in text for text in said] == [True, False]
    assert "No clear preferences" in said[1]


def test_a_shortcut_takes_the_keyboard_into_the_workspace_and_enter_opens_a_card(driver):
    activate(driver)
    for number, name in reversed(list(enumerate(("design", "data", "models"), start=1))):
        driver.window.steps["results"].setFocus()
        press(driver, getattr(Qt, f"Key_{number}"), Qt.ControlModifier)
        assert driver.window.workspace(name).isAncestorOf(driver.window.focusWidget())
    assert driver.window.focusWidget() is driver.find(Tile, "Choice experiment")
    press(driver, Qt.Key_Return)
    assert driver.window.workspace("design").editor.design.kind == "choice"


def test_every_tool_of_the_attributes_and_the_headings_are_in_reach(driver):
    driver.window.show_workspace("design")
    design = driver.window.workspace("design")
    design.open_example()
    design.open_step("Attributes")
    activate(driver)
    design.next.setFocus()
    assert tab_stops(driver, 6)[::5] == ["Paste from Excel", "Attributes and levels"]
    first, second, *rest = (a.name for a in design.editor.design.attributes)
    design.step.grid.go_to(1, 0)
    press(driver, Qt.Key_Up, Qt.AltModifier)
    driver.wait(lambda: design.editor.design.attributes[0].name == second)
    press(driver, Qt.Key_Delete, Qt.ControlModifier)
    driver.wait(lambda: [a.name for a in design.editor.design.attributes] == [first, *rest])
    design.open_step("Question")
    driver.find(QLineEdit, "Heading 1").setFocus()
    assert tab_stops(driver, 2) == [
        "Heading 2",
        "The headings name real options, such as Surgery and Medicine",
    ]


def test_enter_offers_roles_for_the_one_column_found(driver):
    driver.show_study(Study().put(DataItem(id="d", name="Answers", source=two_groups(1))))
    driver.session.form_wanted.emit("subgroup-logit", {"data": "d"}, None)
    tabs = next(bar for bar in driver.find_all(QTabBar) if bar.tabText(1) == "Columns and roles")
    tabs.setCurrentIndex(1)
    query = driver.find(QLineEdit, "Find a column")
    driver.type(query, "arm")
    QTest.keyClick(query, Qt.Key_Return)
    form = driver.find(SpecForm)
    assert form.columns.selected() == ["arm"] and form.role_menu.isVisible()
    form.role_menu.close()


def test_escape_closes_the_banner_and_the_help(driver):
    driver.window.show_workspace("models")
    gallery = driver.find(Gallery)
    driver.type(gallery.query, "speeders")
    assert gallery.listed == ["response-quality"]
    driver.window.notice.say("good", "Updated 3 results")
    QTest.keyClick(gallery.query, Qt.Key_Escape)
    assert not gallery.query.text() and driver.window.notice.isVisible()
    QTest.keyClick(gallery.query, Qt.Key_Escape)
    assert not driver.window.notice.isVisible()
    driver.window.show_help_here()
    QTest.keyClick(driver.window.help.query, Qt.Key_Escape)
    assert not driver.window.help.isVisible()
