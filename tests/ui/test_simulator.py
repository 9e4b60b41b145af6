from PySide6.QtWidgets import QComboBox, QSlider

from preflab.study.run import Run
from preflab_ui.panels.simulator.screen import SimulatorScreen
from tests.support import cached_example, column


def test_a_scenario_follows_its_controls_is_saved_and_undoes(driver):
    driver.show_study(cached_example("latent-class-logit"))
    driver.window.workspace("results").page.open_section("Simulator")
    screen = driver.find(SimulatorScreen)

    def uptake():
        return screen.uptake.figure.series[0].y[0]

    def saved():
        return driver.session.study.all(Run)[0].result()

    first = uptake()
    driver.find(QSlider, "Monthly cost of treatment A").setValue(100)
    dearer = uptake()
    assert dearer < first
    driver.wait(lambda: not screen._settle.isActive())
    driver.choose(driver.find(QComboBox, "Nausea of treatment A"), "None")
    assert uptake() > dearer
    driver.click("Add a treatment")
    driver.click("Offer the opt-out")
    driver.click("New scenario")
    driver.choose(driver.find(QComboBox, "Show uptake by"), "By uses_insulin")
    driver.wait(lambda: not screen._settle.isActive())
    assert column(saved(), "uptake", "uptake")[0] == uptake()
    assert column(saved(), "uptake", "option")[:4] == [f"Treatment {x}" for x in "ABCA"]
    assert column(saved(), "scenarios", "scenario")[-1] == "Scenario 2"
    undone = []
    while uptake() != first:
        driver.click("Undo")
        undone.append(uptake())
    assert undone[-2:] == [dearer, first]


def test_a_variable_outside_the_model_is_kept_when_picked_and_needs_no_refit(driver):
    driver.show_study(cached_example("non-attendance"))
    driver.window.workspace("results").page.open_section("Simulator")
    screen, before = driver.find(SimulatorScreen), driver.session.study.all(Run)[0]
    driver.choose(driver.find(QComboBox, "Show uptake by"), "By age")
    driver.wait(lambda: screen.market.by == "age" and not screen._settle.isActive())
    study = driver.session.study
    (run,) = study.all(Run)
    assert (run.token, run.spec.split_by) == (before.token, ("age",))
    assert not study.is_stale(run)
    assert len(set(column(run.result(), "uptake", "group"))) == 4
    assert screen.notice.isVisible()


def test_the_uptake_of_many_treatments_is_read_without_scrolling(driver):
    driver.show_study(cached_example("latent-class-logit"))
    driver.window.workspace("results").page.open_section("Simulator")
    screen = driver.find(SimulatorScreen)
    for _ in range(4):
        driver.click("Add a treatment")
    driver.click("Show the table")
    driver.wait_for_pages()
    driver.wait(lambda: screen.table.visibleRegion().boundingRect() == screen.table.rect())
    assert screen.table.isEnabled() and not screen.uptake.isVisible()
    names, *groups = screen.table.table.fields
    shown = {(g.title, n): g.text(row) for g in groups for row, n in enumerate(names.values)}
    assert len(shown) == 4 * 7
    assert shown == {
        (row["group"], row["option"]): "{uptake:.1%} ({low:.1%} to {high:.1%})".format(**row)
        for row in driver.session.study.all(Run)[0].result().table("uptake").records()
    }
    driver.window.resize(1366, 1100)
    driver.wait(lambda: screen.uptake.isVisible() and screen.table.isVisible())
    assert not driver.find_all(name="Show the table")
