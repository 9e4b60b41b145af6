"""The Manuscript workspace, through its widgets."""

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QTabBar, QTreeWidget

from preflab.data.steps import registry as steps
from preflab.manuscript.draft import Draft
from preflab.manuscript.editing import holds
from preflab.manuscript.proposal import proposed
from preflab.study.items import DataItem, ManuscriptEntry, ManuscriptItem
from preflab_ui.data.applying import add_steps
from tests.manuscript.studies import ROLES, small_study, with_run
from tests.manuscript.test_manuscript import with_proposal, word_text

pytestmark = pytest.mark.xdist_group("manuscript")


def opened(driver, study):
    driver.show_study(study)
    driver.click("Manuscript")
    return driver.window.workspace("manuscript")


def begun():
    """With a manuscript that has no table or figure yet."""
    entry = ManuscriptEntry(kind="methods", sources=("sample",))
    return small_study().put(ManuscriptItem(entries=(entry,)))


def lines(space):
    return [space.entries.item(row).text() for row in range(space.entries.count())]


def choose(driver, space, start):
    row = next(row for row, text in enumerate(lines(space)) if text.startswith(start))
    space.entries.scrollToItem(space.entries.item(row))
    driver.click_cell(space.entries, row)


def test_propose_caption_reorder_and_export(driver, tmp_path):
    space = opened(driver, small_study())
    driver.click("Propose a manuscript")
    driver.wait(lambda: "Table 3. Sample characteristics" in space.page.toPlainText())
    choose(driver, space, "Table 3.")
    driver.type(space.caption, "Who <i>took</i> part")
    driver.click("Move up")
    driver.wait(lambda: "Figure 1." in lines(space)[space.entries.currentRow() + 1])
    top = space.entries.visualItemRect(space.entries.item(1)).topLeft()
    how = (Qt.DropAction.MoveAction, QMimeData(), Qt.MouseButton.LeftButton, Qt.NoModifier)
    space.entries.dropEvent(QDropEvent(QPointF(top) + QPointF(20, 2), *how))
    driver.wait(lambda: "Table 1. Who <i>took</i> part" in space.page.toPlainText())
    driver.next_file = tmp_path / "paper.docx"
    driver.click("Export to Word")
    driver.wait_for_jobs()
    text = word_text(driver.next_file.read_bytes())
    assert "Table 1. Who <i>took</i> part" in text and "Table 2. Attributes and levels" in text
    driver.click("Undo")
    assert "Table 3. Who <i>took</i> part" in lines(space)


def test_an_entry_moves_into_the_supplement_and_can_be_removed(driver):
    space = opened(driver, with_proposal(small_study()))
    last = lines(space).index("SUPPLEMENT") - 1
    choose(driver, space, lines(space)[last])
    driver.click("Move down")
    driver.wait(lambda: space.entries.currentItem().text().startswith("Table S1."))
    count = len(lines(space))
    driver.click("Remove from the manuscript")
    assert len(lines(space)) == count - 1


def test_choosing_the_contents_brings_the_methods_along(driver):
    space = opened(driver, small_study())
    driver.click("Choose the contents myself")
    tree = driver.find(QTreeWidget, "Tables, figures and methods")
    flags = Qt.MatchFlag.MatchExactly | Qt.MatchFlag.MatchRecursive
    tree.findItems("Figure: Relative importance", flags)[0].setCheckState(0, Qt.CheckState.Checked)
    driver.click("Add")
    driver.wait(lambda: "conditional logit model" in space.page.toPlainText())
    assert lines(space)[1:3] == ["Methods. Conditional logit", "Figure 1. Relative importance"]


def test_the_preview_follows_an_update(driver):
    study = with_proposal(small_study().remove("classes", "profiles"))
    space = opened(driver, study)
    add_steps(driver.session, "answers", steps.FilterRows(keep='sex = "Male"'))
    driver.wait(lambda: "Before you send this" in space.page.toPlainText())
    driver.click("Export to Word")
    assert "out of date" in driver.questions[0]
    driver.click("Update everything")
    driver.wait(lambda: "Before you send this" not in space.page.toPlainText())
    assert "n = 231" not in space.page.toPlainText()
    assert driver.session.study.manuscript == study.manuscript


@pytest.mark.parametrize(("tab", "brought"), [("Trade-offs", []), ("Simulator", ["scenarios"])])
def test_whatever_a_result_shows_can_be_added(driver, tab, brought):
    driver.show_study(begun())
    driver.session.item_wanted.emit("logit")
    tabs = driver.find(QTabBar, "Sections")
    place = [tabs.tabText(n) for n in range(tabs.count())].index(tab)
    driver.click(tabs, tabs.tabRect(place).center())
    for place in range(3):
        driver.wait(lambda: len(driver.find_all(name="Add to the manuscript")) >= 3)
        driver.click(driver.find_all(name="Add to the manuscript")[place])
    paper = Draft.of(driver.session.study).paper()
    assert [exhibit.item.key for exhibit in paper.exhibits[:-3]] == brought
    assert len(paper.exhibits) >= 3 and not paper.alerts


def test_a_comparison_and_a_design_can_be_added(driver):
    driver.show_study(begun())
    driver.session.comparison_wanted.emit(["logit", "classes"])
    driver.click("Add to the manuscript")
    driver.session.item_wanted.emit("design")
    driver.window.workspace("design").editor.step_wanted.emit("Sample size")
    driver.click("Add to the manuscript")
    titles = [exhibit.item.title for exhibit in Draft.of(driver.session.study).paper().exhibits]
    assert titles == ["Fit of the models", "Respondents needed for each coefficient"]


def test_the_first_table_added_joins_the_proposal(driver):
    driver.show_study(small_study())
    driver.session.comparison_wanted.emit(["logit", "classes"])
    driver.wait(lambda: len(driver.find_all(name="Add to the manuscript")) >= 1)
    driver.click("Add to the manuscript")
    opened(driver, driver.session.study)
    driver.wait_for_jobs()
    for _ in range(2):
        manuscript = driver.session.study.manuscript
        assert all(holds(manuscript, entry) for entry in proposed(small_study()).entries)
        (added,) = (entry for entry in manuscript.entries if entry.chosen)
        assert added.key == "fit" and not added.in_supplement
        propose_afresh(driver)


def propose_afresh(driver):
    driver.menu("More", "Propose the contents afresh")
    driver.wait_for_jobs()


def test_a_new_proposal_keeps_captions_and_follows_a_smaller_sample(driver):
    space = opened(driver, with_proposal(small_study().remove("classes", "profiles")))
    choose(driver, space, "Table 3.")
    driver.type(space.caption, "Who took part")
    propose_afresh(driver)
    assert "Table 3. Who took part" in lines(space) and not driver.questions

    left_out = steps.ExcludeValues(column="respondent", values=("NHS7000", "NHS7001"))
    fewer = DataItem(id="fewer", name="Fewer", steps=(steps.StartFrom(input="answers"), left_out))
    study, data = driver.session.study.put(fewer), {"data": "fewer"}
    study = with_run(study, "refit", "Refit", "conditional-logit", data, **ROLES)
    assert proposed(study).entries[2].sources == ("logit",)  # so far a sensitivity analysis
    people = study.items["sample"].spec.model_dump()
    study = with_run(study, "rest", "The rest", "sample-characteristics", data, **people)
    driver.session.add_finished(study)
    assert "includes people whom 'Fewer' leaves out" in space.notice.text

    propose_afresh(driver)
    assert "'Who took part'" in driver.questions[0]
    assert driver.session.study.manuscript == study.manuscript
    driver.next_answer = "Replace the contents"
    propose_afresh(driver)
    main = {e.sources for e in driver.session.study.manuscript.entries if not e.in_supplement}
    assert main == {("design",), ("rest",), ("refit",)} and space.notice.isHidden()
