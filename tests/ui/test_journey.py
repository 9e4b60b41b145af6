"""From launch to workbook, through the real widgets."""

import openpyxl
import pytest
from PySide6.QtWidgets import QLineEdit

from preflab_ui.results.table_view import TableView
from preflab_ui.shell.queue_strip import JobRow
from tests.support import answer_key


def test_kenya_from_drop_to_workbook_in_ten_clicks(driver, shared, tmp_path):
    driver.drop_file(shared("reference/choice/data/kenya_delivery.csv"))
    driver.click("Analyse these data")
    driver.click("Latent class logit")
    driver.type(driver.find(QLineEdit, "Classes"), "1-6")
    driver.click("Run")
    progress = []
    driver.find(JobRow).bar.valueChanged.connect(progress.append)
    fits = driver.find(TableView, "Model fit")
    assert fits.model().rowCount() == 6
    assert len(progress) > 1
    driver.click_cell(fits, 2)
    driver.next_file = tmp_path / "results.xlsx"
    driver.click("Export to Excel")
    driver.wait_for_jobs()
    assert driver.clicks <= 10

    workbook = openpyxl.load_workbook(tmp_path / "results.xlsx")
    assert workbook.sheetnames[0] == "Contents"
    for classes in (2, 3, 4):
        expected = answer_key("choice", f"lc{classes}_kenya")["values"]["log_likelihood"]
        assert workbook["Model fit"].cell(3 + classes, 2).value == pytest.approx(expected, abs=0.01)
    weights = workbook["Preference weights, 3 classes"]
    for number, one in enumerate(answer_key("choice", "lc3_kenya")["values"]["classes"]):
        written = [weights.cell(5 + row, 3 + 2 * number).value for row in range(7)]
        assert written == pytest.approx(list(one["estimates"].values()), abs=2e-3)
    assert sum(len(sheet._charts) for sheet in workbook) == 3
    settings = dict(workbook["Settings"].iter_rows(min_row=3, values_only=True))
    assert (settings["Random seed"], settings["Classes"]) == ("1", "1, 2, 3, 4, 5, 6")
