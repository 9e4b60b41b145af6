import pytest

from preflab.workbook.sheet_names import sheet_name


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("How maximum acceptable risk varies between people", "Maximum acceptable risk, spread"),
        ("How willingness to pay varies between people", "How willingness to pay varies"),
        ("Preference weights of those who attend", "Preference weights"),
    ],
)
def test_a_name_is_not_cut_in_the_middle_of_a_phrase(title, name):
    assert sheet_name(title, []) == name
