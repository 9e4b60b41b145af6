"""Long names on a small screen are wrapped or shortened, and never cut through."""

from PySide6.QtCore import Qt

from preflab.core.design import Attribute, Task
from preflab.core.table import Field, Table
from preflab.design.templates import blank
from preflab.study.items import DesignItem
from preflab_ui.design.task_sheet import TaskSheet
from preflab_ui.results.table_view import TableView
from preflab_ui.widgets.basics import Choice
from preflab_ui.widgets.grid import Grid
from preflab_ui.widgets.task_card import TaskCard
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


def cut_cells(view):
    model, wrap = view.model(), Qt.TextFlag.TextWordWrap
    cells = [model.index(r, c) for r in range(model.rowCount()) for c in range(model.columnCount())]

    def is_cut(cell):
        place = view.visualRect(cell).adjusted(7, 0, -7, 0)
        text = view.fontMetrics().boundingRect(0, 0, place.width(), 0, wrap, cell.data())
        return text.width() > place.width() or text.height() > place.height()

    return [
        cell.data() for cell in cells if not view.isColumnHidden(cell.column()) and is_cut(cell)
    ]


def test_a_table_wraps_to_fit_and_has_a_scroll_bar_on_top_if_it_cannot(driver):
    numbers = [Field(f"n{n}", "Complete responses", [1234.5] * 20, span=LONG) for n in range(4)]
    view = TableView(Table("t", "Wide", [Field("a", "Attribute", [LONG] * 20, "text"), *numbers]))
    driver.qtbot.addWidget(view)
    natural = view.maximumWidth(), view.height()
    view.show()
    for width, fits in ((natural[0] - 40, True), (natural[0] * 3 // 5, True), (300, False)):
        view.resize(width, view.height())
        driver.qtbot.wait(1)
        assert (view.horizontalHeader().length() <= view.viewport().width()) == fits
        assert view.upper_bar.isVisible() != fits
        assert view.verticalHeader().length() <= view.viewport().height()
        assert (
            " ".join(view.horizontalHeader().lines_of(numbers[0].title, 1, 1)) == numbers[0].title
        )
        assert not cut_cells(view)
    driver.qtbot.keyClick(view.upper_bar, Qt.Key.Key_End)
    assert view.columnViewportPosition(4) + view.columnWidth(4) == view.viewport().width()
    view.resize(*natural)
    driver.qtbot.wait(1)
    assert view.size().toTuple() == natural


def test_levels_are_whole_in_the_designs_grids_and_its_preview(driver):
    levels = ("Pelvic floor training at home", "Sling operation under electroanaesthesia")
    attributes = tuple(Attribute(name=f"{LONG} {n}", levels=levels) for n in range(3))
    design = blank("choice", attributes).replace(tasks=(Task(levels=((0,) * 3, (1,) * 3)),))
    driver.show_study(driver.session.study.put(DesignItem(id="d", name="Leakage", design=design)))
    tabs = driver.window.workspace("design").tabs
    for step, name in ((0, "Attributes and levels"), (4, "Tasks")):
        driver.click(tabs, tabs.tabRect(step).center())
        grid = driver.find(Grid, name)
        assert not cut_cells(grid) and not grid.horizontalScrollBar().maximum()
    card = driver.find(TaskCard)
    driver.wait(lambda: not card.horizontalScrollBar().maximum())
    word = card.document().find("electroanaesthesia")
    block = word.block()
    ends = (word.selectionStart(), word.selectionEnd() - 1)
    lines = {block.layout().lineForTextPosition(n - block.position()).lineNumber() for n in ends}
    assert len(lines) == 1


def test_a_list_asks_for_room_and_wraps_if_it_gets_less(driver):
    name = "Chance of stopping leakage"
    choice = Choice("Vary", {0: name, 1: "Cost"}, lines=2)
    driver.qtbot.addWidget(choice)
    choice.resize(choice.sizeHint())
    choice.show()
    assert choice.lines_of(name) == [name]
    choice.resize(choice.width() - 30, choice.height())
    assert choice.lines_of(name) == ["Chance of stopping", "leakage"]
    assert choice.height() > 2 * choice.fontMetrics().height()
    driver.click(choice)
    assert choice.view().viewport().width() >= choice.view().sizeHintForColumn(0)
    choice.hidePopup()
