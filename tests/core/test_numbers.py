"""A number reads the same wherever it is typed."""

import pytest

from preflab.core.design import Attribute
from preflab.core.numbers import read_number
from preflab.design.parse_attributes import as_numeric
from preflab.tradeoffs.attribute_scales import typed_numbers
from preflab_ui.widgets.numbers import typed_number


@pytest.mark.parametrize(
    ("text", "value"), [("1 000", 1000), ("2,5", 2.5), ("−0.25", -0.25), ("12,345.5", 12345.5)]
)
def test_files_levels_ranges_and_boxes_agree(text, value):
    assert read_number(text) == typed_number(text) == value
    assert typed_numbers(f"{text} to 20000") == [value, 20000]
    assert as_numeric(Attribute(name="Cost", levels=(text, "20000"))).values == (value, 20000)


@pytest.mark.parametrize("text", ["1,000", "5%", "nan", "1e999", ""])
def test_a_box_refuses_what_could_be_misread(text):
    with pytest.raises(ValueError):
        typed_number(text)
