"""Finding rows by part of a text, and saying why rows were left out."""

import numpy as np
import pytest

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.data.steps.formula_values import condition
from preflab.data.steps.registry import DeleteRows
from preflab.study.corrections import with_edits
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab_ui.data.row_dialogs import FilterDialog, LeaveOutDialog
from preflab_ui.data.sheet import Sheet

IDS = np.array(["1001", "TEST-01", "test-02", "2-TEST", "1002"])
DATA = Dataset.of(
    [
        Column.of("record_id", IDS, kind="identifier"),
        Column.of("age", np.array([30, 41, 52, 63, np.nan])),
    ]
)


def prepared(driver):
    study = driver.session.study
    return study.data(study.all(DataItem)[0].id)


def test_the_filter_offers_parts_of_a_text(driver):
    driver.session.add_data("Visits", DATA)
    driver.menu("Rows", "Filter…")
    dialog = driver.find(FilterDialog)
    driver.choose(dialog.column, "record_id")
    driver.choose(dialog.test, "starts with")
    dialog.value.setEditText("01")
    assert dialog.formula.text() == 'starts_with(record_id, "01")'
    driver.choose(dialog.test, "does not start with")
    dialog.value.setEditText("TEST")
    dialog.confirm.click()
    assert prepared(driver).rows.tolist() == DATA.rows[[0, 3, 4]].tolist()


def test_parts_of_a_text_in_a_formula():
    assert condition('contains(record_id, "test")', DATA).tolist() == [0, 1, 1, 1, 0]
    assert condition('ends_with(record_id, "01")', DATA).tolist() == [1, 1, 0, 0, 0]
    np.testing.assert_equal(condition("starts_with(age, 4)", DATA), [0, 1, 0, 0, np.nan])
    with pytest.raises(InputError, match="needs a text"):
        condition("contains(record_id, TEST)", DATA)


def test_selected_rows_are_left_out_under_the_reason_given(driver):
    driver.session.add_data("Visits", DATA)
    driver.find(Sheet).table.selectRow(1)
    driver.menu("Rows", "Leave out the selected rows…")
    dialog = driver.find(LeaveOutDialog)
    driver.type(dialog.reason, "Withdrew consent")
    dialog.confirm.click()
    (removal,) = prepared(driver).removed
    assert (removal.reason, removal.data.column("record_id").text(0)) == (
        "Withdrew consent",
        "TEST-01",
    )


def test_an_edit_does_not_change_which_row_was_left_out_for_a_reason():
    data = Dataset.of({"a": np.array([1, 2, 3]), "b": np.array([5, 5, 6])})
    item = DataItem(
        id="d", name="D", source=data, steps=(DeleteRows.of(data, [1]).replace(reason="Pilot"),)
    )
    after = with_edits(Study(items={"d": item}), item, {(0, "a"): "2"}).data("d")
    assert after.rows.tolist() == data.rows[[0, 2]].tolist()
