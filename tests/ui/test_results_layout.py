"""What is in view on the Results screen, on a laptop and on a large monitor."""

from dataclasses import replace
from itertools import combinations

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QLabel, QSlider

from preflab.core.problem import info, warning
from preflab.core.result import Verdict
from preflab.study.run import Run
from preflab_ui.panels.simulator.screen import SimulatorScreen
from preflab_ui.results.figures.view import FigureView
from preflab_ui.results.table_view import TableView
from preflab_ui.results.verdict import gist
from tests.support import cached_example

LAPTOP, MONITOR = (1366, 700), (1920, 1020)


def in_view(widget):
    widget = widget.viewport() if hasattr(widget, "viewport") else widget
    return widget.visibleRegion().boundingRect() == widget.rect()


def opened(driver, key, size, section=""):
    driver.window.resize(*size)
    driver.show_study(cached_example(key))
    page = driver.window.workspace("results").page
    page.open_section(section)
    return page


def test_the_verdict_is_short_with_its_gist_and_opens(driver):
    page = opened(driver, "rasch", LAPTOP)
    strip = page.verdict
    driver.wait(lambda: strip.height() < 90)
    assert strip.gist.text().startswith("Misfit")
    driver.click(strip.gist)
    driver.wait(lambda: strip.height() > 100)
    shown = [label.text() for label in driver.find_all(QLabel)]
    assert {page.result.verdict.text, *(note.text for note in page.result.notes)} <= set(shown)
    driver.click("Open or close the verdict")
    driver.wait(lambda: strip.height() < 90)


def test_the_gist_has_the_fault_before_the_good_news():
    result = cached_example("conditional-logit").all(Run)[0].result()
    notes = [info("Aside."), warning("Class 2 is small. Use fewer."), warning("Cost is 0.5. Look.")]
    careful = replace(result, notes=notes, verdict=Verdict.of(notes, "It converged."))
    assert gist(careful) == ("Class 2 is small  ·  Cost is 0.5", "It converged.")
    assert gist(replace(careful, notes=notes[:2]))[0] == "Class 2 is small. Use fewer."
    assert gist(replace(careful, notes=notes[:1])) == ("It converged.", "")
    assert gist(replace(careful, verdict=Verdict("unsound", "It failed.")))[0] == "It failed."


def test_a_warning_and_the_conclusion_are_both_read_without_a_click(driver):
    page = opened(driver, "conditional-logit", LAPTOP)
    strip, notes = page.verdict, [warning("The groups saw different tasks, so look twice. " * 4)]
    driver.wait(lambda: strip.height() < 40)
    verdict = Verdict.of(notes, "The groups do not differ.")
    strip.show_result(replace(page.result, notes=notes, verdict=verdict))
    driver.wait(lambda: in_view(strip.gist) and in_view(strip.sequel) and strip.height() > 60)
    assert len(strip.gist.lines) == 2 and " ".join(strip.gist.lines) == notes[0].text
    assert strip.gist.height() >= 2 * strip.fontMetrics().height()
    assert strip.sequel.lines == ["The groups do not differ."]


@pytest.mark.parametrize("size", [LAPTOP, MONITOR])
def test_the_simulators_charts_stay_in_view_with_any_slider(driver, size):
    opened(driver, "latent-class-logit", size, "Simulator")
    screen = driver.find(SimulatorScreen)
    for last in "BF":
        while not driver.find_all(QSlider, f"Monthly cost of treatment {last}"):
            driver.click("Add a treatment")
        slider = driver.find(QSlider, f"Monthly cost of treatment {last}")
        driver.wait(lambda s=slider: screen.controls.ensureWidgetVisible(s) or in_view(s))
        driver.wait(
            lambda: all(in_view(v) and v.height() > 170 for v in (screen.uptake, screen.curves))
        )
        assert driver.window.size().toTuple() == size
    driver.wait(lambda: not screen._settle.isActive())


def test_a_large_screen_has_the_figure_beside_its_table(driver):
    page = opened(driver, "latent-class-logit", MONITOR, "Estimates")
    figure, table = driver.find(FigureView), driver.find(TableView)
    driver.wait(lambda: in_view(figure) and in_view(table))

    def places():
        views = [*driver.find_all(TableView), *driver.find_all(FigureView)]
        return [QRect(view.mapTo(page, QPoint()), view.size()) for view in views]

    assert places()[-1].left() > places()[0].right()
    assert not any(one.intersects(other) for one, other in combinations(places(), 2))
    driver.window.resize(*LAPTOP)
    driver.wait(lambda: places()[-1].top() > places()[0].bottom())
    assert all(view.width() == view.maximumWidth() for view in driver.find_all(TableView))


def test_a_section_keeps_its_place_when_it_is_drawn_again(driver):
    page = opened(driver, "latent-class-logit", LAPTOP, "Estimates")
    bar = page.content.verticalScrollBar()
    driver.wait(lambda: bar.maximum() > 400 and page.content.updatesEnabled())
    driver.qtbot.wait(20)
    bar.setValue(400)
    page.change_view({"name:3:1": "Keen"})
    driver.wait(page.content.updatesEnabled)
    assert bar.value() == 400


def test_the_open_result_is_in_sight_in_a_long_list(driver):
    study = cached_example("conditional-logit")
    for number in range(30):
        study = study.put(study.all(Run)[0].replace(id=f"r{number}", name=f"Model {number}"))
    driver.show_study(study)
    tree = driver.window.workspace("results").tree

    def in_sight():
        return tree.viewport().rect().contains(tree.visualItemRect(tree.currentItem()).center())

    for run_id, height in (("r29", 730), ("r0", 730), ("r20", 620)):
        driver.session.item_wanted.emit(run_id)
        driver.window.resize(1366, height)
        driver.qtbot.wait(30)
        assert in_sight()
