"""Amounts with their units, as people write them."""

import re

from preflab.core.dataset import number_text

UNSTATED_UNIT = "% of its range"
CURRENCY_SIGNS = "$£€¥₹₩"
_CURRENCY_FIRST = re.compile(rf"([A-Z]{{0,2}}[{CURRENCY_SIGNS}])(.*)", re.DOTALL)


def with_unit(text: str, unit: str) -> str:
    """'£20 a month', '5%', '3 days'. A level in words takes no unit."""
    unit = unit.strip()
    if not unit or not text[-1:].isdigit():
        return text
    if currency := _CURRENCY_FIRST.fullmatch(unit):
        return re.sub(r"(?=\d)", lambda _: currency[1], text, count=1) + currency[2]
    return f"{text}{'' if unit[0] in '%°/' else ' '}{unit}"


def amount_text(amount: float, unit: str = "") -> str:
    return with_unit(number_text(float(f"{amount:.6g}")).replace("-", "−"), unit)


def span_text(start: float, end: float, unit: str) -> str:
    """'10 to 50%' and '$10 to $50 a month': only what precedes the number is said twice."""
    sign = amount_text(1, unit).partition("1")[0]
    return f"{amount_text(start, sign)} to {amount_text(end, unit)}"
