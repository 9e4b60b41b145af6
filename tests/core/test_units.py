import pytest

from preflab.core.units import amount_text


@pytest.mark.parametrize(
    ("amount", "unit", "text"),
    [(10, "$", "$10"), (-2.5, "£ a month", "−£2.5 a month"), (5, "%", "5%"), (3, "days", "3 days")],
)
def test_a_unit_stands_where_people_write_it(amount, unit, text):
    assert amount_text(amount, unit) == text
