"""Names of sheets, what charts join and mark, and how tables print."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflab.core.figure import Axis, Figure, Series
from preflab.core.table import Field, Table
from preflab.workbook.cells import Book
from preflab.workbook.chart_sheet import has_native_chart, write_chart
from preflab.workbook.table_sheet import write_table


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Preference weights, 3 classes", "Preference weights, 3 classes"),
        ("Willingness to pay, in Monthly cost (USD)", "Willingness to pay"),
        ("Each domain, fitted alone: locations", "Each domain, fitted alone"),
        ("Ternary plot: Sample", "Ternary plot, Sample"),
        ("Mean probability of being picked as best", "Mean probability"),
        ("Chart Information criteria by number of classes", "Chart Information criteria"),
        ("Odds of belonging to each class rather than Class 1", "Odds of belonging to each class"),
        ("Tests of the membership covariates", "Tests of membership covariates"),
        ("Acceptable risk (percentage points of stroke)", "Acceptable risk"),
        ("Correlations between people's weights", "Correlations between weights"),
        ("Each respondent's conditional mean weights", "Conditional mean weights"),
        ("Table 2. Characteristics of the respondents", "Table 2. Characteristics"),
        ("x" * 40, "x" * 31),
        ("History", "History (2)"),
        ("?/*", "Sheet"),
    ],
)
def test_a_name_is_a_whole_phrase(title, name):
    assert Book().page(title).name == name


def test_a_repeated_name_is_shortened_again_for_its_number():
    book = Book()
    names = [book.page("Predictive accuracy by subgroup").name for _ in range(2)]
    assert names == ["Predictive accuracy by subgroup", "Predictive accuracy (2)"]


@given(
    st.lists(st.sampled_from([*"'[]:*?/\\,. ßa😀", " of ", " by ", "word", "😀" * 9]), max_size=30)
)
def test_names_are_always_legal_and_distinct(parts):
    book = Book()
    names = [book.page("".join(parts)).name for _ in range(3)]
    assert len({name.casefold() for name in names}) == 3
    for name in names:
        assert 0 < len(name.encode("utf-16-le")) <= 62
        assert not set(name) & set("'[]:*?/\\")


def charted(x, y, *series):
    page = Book().page("Chart")
    write_chart(page, Figure("f", "Title", x, y, series))
    return page.sheet, page.sheet._charts[0]


def drawn(sheet, source):
    return [cell.value for (cell,) in sheet[source.numRef.f.split("!")[1]]]


def test_only_what_the_figure_joins_is_joined():
    axis, x = Axis(categories=list("abcd")), np.array([0, 1, np.nan, 2, 3])
    sheet, chart = charted(axis, Axis(), Series("", "linked", x, x + 1))
    assert drawn(sheet, chart.series[0].val) == [1, 2, None, 3, 4]
    _, chart = charted(axis, Axis(), Series("", "points", x, x + 1))
    assert chart.series[0].spPr.ln.noFill


def test_several_points_in_one_category_are_a_picture_rather_than_lost():
    series = Series("", "points", np.array([0.0, 0, 1]), np.arange(3.0))
    assert not has_native_chart(Figure("f", "", Axis(categories=["a", "b"]), Axis(), [series]))


def test_reference_lines_are_drawn_but_stay_out_of_the_legend():
    x = np.array([-2.0, 6.0])
    curves = [Series(name, "line", x, np.array([0.1, 0.7])) for name in "AB"]
    sheet, chart = charted(Axis(guides=(1.5,)), Axis(limits=(0, 1), guides=(0.8,)), *curves)
    guides = [(drawn(sheet, one.xVal), drawn(sheet, one.yVal)) for one in chart.series[2:]]
    assert guides == [([-2, 6], [0.8, 0.8]), ([1.5, 1.5], [0, 1])]
    assert [entry.idx for entry in chart.legend.legendEntry] == [2, 3]


@pytest.mark.parametrize("scale", [1e-4, 1, 3e5])
def test_the_axis_holds_every_interval_with_few_ticks(scale):
    y = np.array([-1.1, 0.9]) * scale
    series = Series("", "points", np.arange(2.0), y, low=y - 0.2 * scale, high=y + 0.3 * scale)
    axis = charted(Axis(), Axis(), series)[1].y_axis
    assert axis.scaling.min <= -1.3 * scale < axis.scaling.min + axis.majorUnit
    assert axis.scaling.max >= 1.2 * scale > axis.scaling.max - axis.majorUnit
    assert 3 <= (axis.scaling.max - axis.scaling.min) / axis.majorUnit <= 10


@pytest.mark.parametrize(
    ("rows", "columns", "pages"), [(50, 3, (None, 1)), (150, 3, (None, 0)), (10, 60, (3, 1))]
)
def test_a_table_prints_on_one_page_unless_it_would_be_too_small(rows, columns, pages):
    fields = [Field(str(number), "x", np.ones(rows)) for number in range(columns)]
    write_table(page := Book().page("Table"), Table("t", "Title", fields, note="A note."), "")
    assert (page.sheet.page_setup.fitToWidth, page.sheet.page_setup.fitToHeight) == pages


@pytest.mark.parametrize(("rows", "bands", "pages"), [(6, 2, (None, 1)), (80, 1, (2, 0))])
def test_many_models_side_by_side_go_on_underneath_if_one_page_then_holds_them(rows, bands, pages):
    models = [f"Model {number}" for number in range(12)]
    fields = [Field("term", "Term", [f"Term {row}" for row in range(rows)], "text")] + [
        Field(f"{model} {k}", "Estimate", 100.0 * m + k + np.arange(rows) / 100, span=model)
        for m, model in enumerate(models)
        for k in range(3)
    ]
    write_table(page := Book().page("Table"), Table("t", "Title", fields, note="A note."), "")
    assert (page.sheet.page_setup.fitToWidth, page.sheet.page_setup.fitToHeight) == pages
    lines = list(page.sheet.iter_rows(values_only=True))
    assert [line[0] for line in lines].count("Term 0") == bands
    for m, model in enumerate(models):
        ((top, left),) = [(n, line.index(model)) for n, line in enumerate(lines) if model in line]
        assert lines[top + 5][0] == "Term 3"
        assert lines[top + 5][left : left + 3] == pytest.approx(100 * m + np.arange(3) + 0.03)
    assert lines[-1][0] == "Note. A note."
