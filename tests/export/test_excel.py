import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from preflab.core.figure import Axis, Figure, Series
from preflab.core.panels import Panel, Scale, in_panels
from preflab.core.result import Result, Verdict
from preflab.core.sheet import Formula, Sheet, SheetCell
from preflab.core.table import Field, Table
from preflab.export.excel import workbook_bytes
from preflab.workbook import table_sheet
from preflab_ui.pictures import render
from tests.choice.longhand import IDS, dataset, simulate
from tests.support import recalculated, run_analysis

EMPTY = Result("Title", Verdict("good", "Fine."), [], [], "Methods.")


def export_workbook(result, path):
    path.write_bytes(workbook_bytes([result], render))


def cells(path):
    workbook = openpyxl.load_workbook(path)
    return [cell for sheet in workbook for row in sheet.iter_rows() for cell in row]


def test_users_text_stays_text(tmp_path):
    frame = simulate().replace({"route": {"injection": "=1+1", "patch": "1-2", "tablet": "#N/A"}})
    frame = frame.rename(columns={"cost": "=cost\x07/[x]"})
    model = {**IDS, "numeric": ["=cost\x07/[x]"], "categorical": ["route"], "coding": "effects"}
    export_workbook(
        run_analysis("conditional-logit", dataset(frame), **model).result(), tmp_path / "a.xlsx"
    )
    written = cells(tmp_path / "a.xlsx")
    assert {cell.data_type for cell in written if cell.parent.title != "Simulator"} == {"s", "n"}
    formulas = " ".join(cell.value for cell in written if cell.data_type == "f")
    assert not any(text in formulas for text in ("1+1", "1-2", "#N/A", "cost"))
    assert {"=1+1", "1-2", "#N/A"} <= {cell.value for cell in written}


def test_a_table_longer_than_a_sheet_is_continued(tmp_path, monkeypatch):
    monkeypatch.setattr(table_sheet, "_MOST_ROWS", 10)
    table = Table("long", "Long", [Field("x", "x", np.arange(25) + 0.5)])
    export_workbook(replace(EMPTY, items=[table]), tmp_path / "a.xlsx")
    numbers = [cell.value for cell in cells(tmp_path / "a.xlsx") if isinstance(cell.value, float)]
    assert numbers == (np.arange(25) + 0.5).tolist()


def test_a_box_plot_is_a_picture_above_its_numbers(tmp_path, qapp):
    y = np.array([1.5, 2.5])
    series = Series("", "box", y, y, low=y - 1, high=y + 1, box=(y - 0.25, y + 0.25))
    figure = Figure("f", "Figure", Axis("x"), Axis("y"), [series])
    export_workbook(replace(EMPTY, items=[figure]), tmp_path / "a.xlsx")
    assert len(openpyxl.load_workbook(tmp_path / "a.xlsx")["Chart Figure"]._images) == 1
    assert {1.25, 2.75} <= {cell.value for cell in cells(tmp_path / "a.xlsx")}


@pytest.mark.parametrize("categories", [(), ("a", "b", "c")])
@pytest.mark.parametrize("kind", ["points", "line", "linked", "bars"])
def test_every_kind_of_series_is_a_native_chart_of_its_numbers(tmp_path, kind, categories):
    x, y = np.arange(3.0), np.array([0.25, np.nan, 0.75])
    series = Series("=S", kind, x, y, low=y - 0.1, high=y + 0.2)
    figure = Figure("f", "Figure", Axis("x", categories=categories), Axis("y"), [series])
    export_workbook(replace(EMPTY, items=[figure]), tmp_path / "a.xlsx")
    chart = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/charts/chart1.xml")
    assert (b'"dash"' if kind == "line" and not categories else b"errBars") in chart
    assert {0.25, 0.75} <= {cell.value for cell in cells(tmp_path / "a.xlsx")}


def test_formulas_are_live(tmp_path):
    content = {
        (1, 1): SheetCell(3.0, "input"),
        (1, 2): SheetCell(Formula("A1*2")),
        (1, 3): SheetCell("=A1"),
    }
    export_workbook(replace(EMPTY, sheets=[lambda: Sheet("Sums", content)]), tmp_path / "a.xlsx")
    assert [cell.value for cell in recalculated(tmp_path / "a.xlsx")["Sums"][1]] == [3, 6, "=A1"]


def test_panels_are_a_picture_without_their_places_on_the_page(tmp_path, qapp):
    line = Series("Rise", "line", np.array([10.0, 30]), np.array([0.0, 1]))
    figure = in_panels(
        "f", "Grid", [Panel(n, [line]) for n in "abc"], Scale(10, 30), Scale(0, 1), 2
    )
    export_workbook(replace(EMPTY, items=[figure]), tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx")["Chart Grid"]
    assert (len(sheet._images), len(sheet._charts)) == (1, 0)
    assert not any(isinstance(cell.value, float) for cell in cells(tmp_path / "a.xlsx"))


def test_a_number_that_rounds_to_zero_has_no_minus_sign(tmp_path):
    table = Table("t", "Shifts", [Field("x", "x", [-0.004, -0.006], digits=2)])
    export_workbook(replace(EMPTY, items=[table]), tmp_path / "a.xlsx")
    formats = [c.number_format for c in cells(tmp_path / "a.xlsx") if isinstance(c.value, float)]
    assert ["−" in own for own in formats] == [False, True]


def test_a_wide_tables_note_fits_on_a_screen(tmp_path):
    fields = [Field(f"x{n}", "A heading", [0.5]) for n in range(30)]
    table = Table("t", "Wide", fields, note="Words.")
    export_workbook(replace(EMPTY, items=[table]), tmp_path / "a.xlsx")
    (note,) = openpyxl.load_workbook(tmp_path / "a.xlsx")["Wide"].merged_cells.ranges
    assert note.max_col == 10
