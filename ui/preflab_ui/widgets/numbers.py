"""Reading a number that the user has typed."""

from PySide6.QtCore import QLocale

from preflab.core.numbers import Decimal, parse_amount


def decimal_mark() -> Decimal:
    """The system's, which its spreadsheets expect and give."""
    return "," if QLocale().decimalPoint() == "," else "."


def typed_number(text: str) -> float:
    """Raises ValueError. '1,000' must not become 1, so a comma that could group is refused."""
    amount = parse_amount(text)
    if amount is None or amount.unit or amount.ledger:  # '5%' could mean 5 or 0.05
        raise ValueError(text)
    if not amount.doubtful:
        return next(iter(amount.values.values()))
    if "," in text and decimal_mark() == ".":
        raise ValueError(text)
    return amount.values["," if "," in text else "."]
