"""Long names on a small screen are wrapped or shortened, and never cut through."""

from PySide6.QtCore import Qt

from preflab.core.design import Attribute, Task
from preflab.design.templates import blank
from preflab.study.items import DesignItem
from preflab_ui.design.task_sheet import TaskSheet
from tests.support import cached_example

LONG = "Risk of a serious infection that needs hospital treatment"


def test_every_heading_of_the_review_is_whole(driver):
    attributes = tuple(Attribute(name=f"{LONG} {n}", levels=("Low", "High")) for n in range(8))
    design = blank("choice", attributes).replace(tasks=(Task(levels=((0,) * 8, (1,) * 8)),))
    driver.show_study(driver.session.study.put(DesignItem(id="d", name="Colitis", design=design)))
    tabs = driver.window.workspace("design").tabs
    driver.click(tabs, tabs.tabRect(4).center())
    sheet = driver.find(TaskSheet)
    header = sheet.horizontalHeader()
    assert sum(LONG in heading for heading in sheet.source.headings) == 8
    for column, heading in enumerate(sheet.source.headings):
        room = header.sectionSize(column) - 16
        text = header.fontMetrics().boundingRect(0, 0, room, 0, Qt.TextFlag.TextWordWrap, heading)
        if LONG in heading:
            assert text.width() <= room and text.height() <= header.height() - 10


def test_the_results_sidebar_keeps_to_its_width_and_shows_whole_names(driver):
    study = cached_example("class-profiles")
    for number, item in enumerate(study.items.values()):
        study = study.put(item.replace(name=f"{LONG} {number}"))
    driver.show_study(study)
    tree = driver.window.workspace("results").tree
    driver.wait_for_pages()
    entries = tree.findItems(LONG, Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive)
    assert len(entries) == 3
    for entry in entries:
        assert tree.visualItemRect(entry).right() < tree.viewport().width()
        assert entry.text(0) in entry.toolTip(0)
        place = tree.visualItemRect(entry)
        room, wrap = place.width() - tree.iconSize().width() - 12, Qt.TextFlag.TextWordWrap
        text = tree.fontMetrics().boundingRect(0, 0, room, 0, wrap, entry.text(0))
        assert tree.fontMetrics().height() < text.height() <= place.height() - 14
