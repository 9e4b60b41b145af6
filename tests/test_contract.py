"""What every analysis in the catalogue must do. A new entry inherits these tests."""

import io
import json
import pickle
import re
from collections import Counter
from functools import cache
from itertools import takewhile

import docx
import numpy as np
import openpyxl
import pytest

from preflab import catalog
from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
from preflab.core.progress import Cancelled, Progress
from preflab.export.document import usual_items, with_items
from preflab.export.excel import workbook_bytes
from preflab.export.intervals import with_even_decimals
from preflab.export.json_output import result_fields
from preflab.export.text import result_text
from preflab.export.word import report_bytes
from preflab.study.recipes.recipe import read_recipe
from preflab.study.recipes.recipe_writing import write_recipe
from preflab.study.run import Run, check, execute
from preflab.study.saving.file import open_study, save_study
from preflab_ui.models.form import SpecForm
from preflab_ui.pictures import render
from preflab_ui.shell.help_pages import page_text, page_titles
from tests.support import cached_example

pytestmark = pytest.mark.parametrize(
    "key", [pytest.param(key, marks=pytest.mark.xdist_group(key)) for key in catalog.entries()]
)


@cache
def example(key):
    study = cached_example(key)
    return study, study.all(Run)[-1]


def tables(run):
    return json.loads(json.dumps(result_fields(run.result(), {}), allow_nan=False).encode())[
        "tables"
    ]


def test_has_help_for_itself_and_every_option(key):
    assert key in page_titles()
    assert len(page_text(key).split("## Options")[0].split()) > 120
    assert all(c.label and c.help for c in catalog.analysis(key).spec_type.controls().values())


def test_example_gives_a_full_result(key):
    result = example(key)[1].result()
    assert result.verdict.level != "unsound"
    assert any(table.use == "main" for table in result.tables)
    assert len(result.methods.split()) > 25
    assert result.title in result_text(result)
    for items in (result.tables, result.figures):
        assert len({item.key for item in items}) == len(items)
    for figure in result.figures:
        assert all(len(series.x) == len(series.y) for series in figure.series)


def test_every_switch_can_be_turned(key):
    run = example(key)[1]
    for switch in run.result().switches:
        value = list(switch.options)[-1] if switch.options else "=1+1 <b>"
        turned = run.replace(view=run.view.changed({switch.key: value})).result()
        assert {s.key: s.value for s in turned.switches}[switch.key] == value


def written_numbers(sheet, table):
    """Each column of numbers. A wide table may go on underneath, with its row labels again."""
    top, place = 5 if table.spans() else 4, 1
    labels = sum(1 for _ in takewhile(lambda field: field.style == "text", table.shown[:2]))
    for field in table.shown:
        if field.title and sheet.cell(top - 1, place).value is None:
            top, place = top + table.size + 3, labels + 1
        if field.style != "text":
            yield [sheet.cell(top + row, place).value for row in range(table.size)]
        place += 1


def test_workbook_holds_the_numbers_of_the_result(key, qapp):
    result = example(key)[1].result()
    workbook = openpyxl.load_workbook(io.BytesIO(workbook_bytes([result], render)))
    sheets = [(sheet["A1"].value, sheet) for sheet in workbook if not sheet._charts + sheet._images]
    for table in result.tables:
        sheet = sheets.pop([title for title, _ in sheets].index(table.title))[1]
        fields = [field for field in table.shown if field.style != "text"]
        for field, written in zip(fields, written_numbers(sheet, table), strict=True):
            expected = [field.cell(row) for row in range(table.size)]
            np.testing.assert_allclose(np.array(written, float), np.array(expected, float), 1e-14)
    assert sum(len(s._charts) + len(s._images) for s in workbook) >= len(result.figures)


def test_word_report_holds_the_same_numbers_and_figures(key, qapp):
    result = example(key)[1].result()
    result = with_items(result, usual_items(result, ".docx"))
    document = docx.Document(io.BytesIO(report_bytes([result], render)))
    cells = (text.text or "" for table in document.tables for text in table._tbl.iter("{*}t"))
    written = Counter(re.findall(r"−?[\d,.]+", " ".join(cells)))
    tables = [with_even_decimals(table) for table in result.tables]
    fields = [field for table in tables for field in table.shown if field.style != "text"]
    expected = " ".join(field.text(row) for field in fields for row in range(len(field.values)))
    assert not Counter(re.findall(r"−?[\d,.]+", expected)) - written
    assert len(document.inline_shapes) == len(result.figures)
    assert result.methods in [paragraph.text for paragraph in document.paragraphs]


def test_reopens_unchanged_and_up_to_date(key, tmp_path):
    study, run = example(key)
    save_study(study, tmp_path / "study.preflab")
    opened = open_study(tmp_path / "study.preflab")
    again = opened.get(run.id, Run)
    assert tables(again) == tables(run)
    assert again.spec == run.spec
    assert not opened.is_stale(again)
    assert tables(pickle.loads(pickle.dumps(run))) == tables(run)


def test_saved_recipe_repeats_the_result(key, tmp_path):
    study, run = example(key)
    write_recipe(study, run, tmp_path / "recipe.toml")
    assert tables(read_recipe(tmp_path / "recipe.toml").run()) == tables(run)


def test_can_be_cancelled(key):
    study, run = example(key)
    with pytest.raises(Cancelled):
        execute(key, study.inputs(run.sources), run.spec, Progress(stop_requested=lambda: True))


def test_guesses_without_failing_on_unsuitable_data(key):
    analysis = catalog.analysis(key)
    study, run = example(key)
    own = study.inputs(run.sources)
    odd = [
        Dataset.of({"only": ["a"]}),
        Dataset.of({"x": [np.nan, np.nan], "id": [1, 1], "chosen": ["", ""]}),
    ]
    assert isinstance(analysis.guess(own), analysis.spec_type)
    for data in odd:
        inputs = Inputs({k: data if isinstance(v, Dataset) else v for k, v in own.items()})
        assert isinstance(analysis.guess(inputs), analysis.spec_type)


def test_scant_or_empty_data_give_a_result_or_a_plain_refusal(key):
    study, run = example(key)
    own = study.inputs(run.sources)
    if not isinstance(own.get("data"), Dataset):
        pytest.skip("The analysis reads no data set")
    with pytest.raises(InputError):
        check(key, Inputs(own | {"data": own.data.take(np.arange(0))}), run.spec)
    for rows in (1, 3):
        try:
            scant = execute(key, Inputs(own | {"data": own.data.take(np.arange(rows))}), run.spec)
        except InputError as error:
            assert all(problem.cause and problem.remedy for problem in error.problems)
        else:
            assert json.dumps(result_fields(scant.result(), {}), allow_nan=False).encode()


def test_form_gives_back_the_spec_that_it_shows(key, qtbot):
    study, run = example(key)
    form = SpecForm(catalog.analysis(key).spec_type())
    qtbot.addWidget(form)
    data = {k: v for k, v in study.inputs(run.sources).items() if isinstance(v, Dataset)}
    form.show_spec(run.spec, data)
    assert form.spec == run.spec


def test_every_tab_renders(key, driver):
    driver.show_study(example(key)[0])
    page = driver.window.workspace("results").page
    assert page.tabs.count() >= 2
    for index in range(page.tabs.count()):
        page.tabs.setCurrentIndex(index)
        driver.wait_for_pages()
        assert not page.grab().isNull()
    assert driver.window.notice.isHidden()
