"""The data set without the flagged people follows the checks that flagged them."""

import pytest
from PySide6.QtWidgets import QLabel

from preflab.data.steps.registry import ExcludeValues
from preflab.study.items import DataItem
from preflab.study.run import Run
from preflab.study.updating import update
from tests.manuscript.studies import small_study
from tests.support import cached_example, column


@pytest.fixture
def refitted(driver):
    """A refit made while a filter hid three who fail; the filter is then removed."""
    study = cached_example("response-quality")
    quality, data = study.all(Run)[0], study.all(DataItem)[0]
    people = quality.result().table("people").records()
    failing = [str(next(iter(row.values()))) for row in people if row["flagged"]]
    hidden = ExcludeValues(column=quality.spec.respondent, values=tuple(failing[:3]))
    study = study.put(data.replace(steps=(*data.steps, hidden)))
    driver.show_study(update(study).applied_to(study))
    compared = []
    driver.session.comparison_wanted.connect(compared.append)
    driver.click("Refit without them and compare")
    driver.wait(lambda: compared)
    driver.session.edit("Remove the filter", driver.session.study.put(data))
    return compared[0][1], 300 - len(failing)


def analysed(study, run_id):
    assert not study.freshness.stale & {run_id}
    return column(study.get(run_id, Run).result(), "sample", "respondents")[-1]


def test_people_who_come_back_and_fail_are_left_out(driver, refitted):
    run_id, right = refitted
    before = driver.session.study
    assert analysed(update(before, run_id).applied_to(before), run_id) == right
    driver.click("Update everything")
    driver.wait(lambda: not driver.session.study.freshness.stale)
    assert analysed(driver.session.study, run_id) == right

    undone = driver.session.study.put(before.all(DataItem)[-1])
    assert run_id in undone.freshness.stale
    assert analysed(update(undone).applied_to(undone), run_id) == right


def test_a_list_from_an_older_study_follows_too(driver, refitted):
    run_id, right = refitted
    fewer = driver.session.study.all(DataItem)[-1]
    unlinked = fewer.steps[1].replace(flagged_by=None, flagged_for=())
    study = driver.session.study.put(fewer.replace(steps=(fewer.steps[0], unlinked)))
    assert analysed(update(study).applied_to(study), run_id) == right


def test_what_was_left_out_is_counted_in_people_across_a_join(driver):
    study = small_study()
    answers = study.items["answers"]
    later = ExcludeValues(column="respondent", values=("NHS7000",))
    driver.show_study(study.put(answers.replace(steps=(*answers.steps, later))))
    driver.session.item_wanted.emit("answers")
    gone = 240 - driver.session.study.data("answers").size // (14 * 3)
    assert any(
        text.text().endswith(f"· {gone} respondents left out") for text in driver.find_all(QLabel)
    )
