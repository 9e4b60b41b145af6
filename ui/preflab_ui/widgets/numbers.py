"""Reading a number that the user has typed."""

import math
import re

from PySide6.QtCore import QLocale


def decimal_mark() -> str:
    """The system's, which its spreadsheets expect and give."""
    return "," if QLocale().decimalPoint() == "," else "."


def typed_number(text: str) -> float:
    """Raises ValueError. '1,000' must not become 1, so a comma that could group is refused."""
    text = text.strip().replace("−", "-")
    if decimal_mark() == ",":
        text = text.replace(",", ".")
    value = float(re.sub(r"(?<=^0),|(?<=^-0),|,(?!\d{3}$)", ".", text))
    if not math.isfinite(value):
        raise ValueError(text)
    return value
