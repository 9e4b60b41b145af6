import numpy as np
import openpyxl
import pytest

from preflab.core.problem import InputError
from preflab.data.reading import read_table

ROWS = [["id", "cost", "route"], ["007", "1.5", "None"], ["012", "", "Café"], ["013", "-2", "None"]]


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "data.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "data.csv")


def text(separator=",", end="\n"):
    return end.join(separator.join(row) for row in ROWS)


def assert_is_the_table(data):
    assert data.names == ("id", "cost", "route")
    assert data.identifiers("id")[1] == ("007", "012", "013")
    np.testing.assert_array_equal(data.numbers("cost"), [1.5, np.nan, -2])
    assert data.categories("route")[1] == ("Café", "None")


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (text(), "utf-8"),
        (text(end="\r\n"), "utf-8-sig"),
        (text(";").replace(".", ","), "cp1252"),
        (text("\t"), "utf-16"),
        (f"My survey\n\n{text(' , ', chr(10) * 2)}\n,,\n", "utf-8"),
    ],
)
def test_ordinary_savings_read_alike(tmp_path, content, encoding):
    assert_is_the_table(read(tmp_path, content, encoding))


def test_workbook_with_a_title_keeps_its_row_numbers(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["My survey"], [], *([None, *row] for row in ROWS)]:
        workbook.active.append(row)
    workbook.save(tmp_path / "data.xlsx")
    data = read_table(tmp_path / "data.xlsx")
    assert_is_the_table(data)
    assert data.rows.tolist() == [4, 5, 6]


def test_a_stray_word_is_reported_with_its_row(tmp_path):
    data = read(tmp_path, "a,cost\n" + "1,10\n" * 20 + "1,free\n")
    assert data.column("cost").kind == "numeric"
    with pytest.raises(InputError, match="'free'") as caught:
        data.numbers("cost")
    assert caught.value.problems[0].rows == (22,)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no table"),
        ("a,a\n1,2", "Two columns"),
        ("a;b\n1,234;2", "thousands"),
        ("1,2\n3,4", "names"),
    ],
)
def test_unusable_files_name_the_cause(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, content)
