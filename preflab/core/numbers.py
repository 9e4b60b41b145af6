"""The one reader of numbers as people write them, whatever the computer's locale."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Decimal = Literal[".", ","]

_FORMS = str.maketrans("０１２３４５６７８９．，％−－–’\u00a0\u202f\u2009", "0123456789.,%---'   ")
_CURRENCY = (
    r"[A-Z]{0,2}[$€£¥₹₩₽₺₦₱฿]|USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|KES|SEK|DKK|NOK|kr\.?|zł"
)
_AMOUNT = re.compile(
    rf"(?P<bracket>\()?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner>-)?"
    r"(?P<digits>[\d.,][\d.,' ]*?)(?P<power>[eE](?:[-+]?\d{1,2}|-\d{3}))?"
    rf" ?(?P<after>%|{_CURRENCY})?(?P<trailing>-)?(?(bracket)\))",
    re.ASCII,
)
_DIGITS = {
    mark: re.compile(
        rf"([1-9]\d{{0,2}}([{group} ']\d{{3}})+|[1-9]\d?([{group}]\d\d)+[{group}]\d{{3}}|\d+)"
        rf"([{mark}]\d*)?|[{mark}]\d+"
    )
    for mark, group in ((".", ","), (",", "."))
}


@dataclass(frozen=True)
class Amount:
    values: Mapping[Decimal, float]  # under each decimal mark with which it can be read
    unit: str
    ledger: bool  # negative as accountants write it, in brackets or with the sign behind

    @property
    def doubtful(self) -> bool:
        return len(set(self.values.values())) > 1


def parse_amount(text: str) -> Amount | None:
    found = _AMOUNT.fullmatch(text.translate(_FORMS).strip()) if len(text) < 60 else None
    if found is None or (found["before"] and found["after"]):
        return None
    minuses = [found["sign"] == "-", *(found[part] for part in ("inner", "bracket", "trailing"))]
    if sum(map(bool, minuses)) > 1:
        return None
    values: dict[Decimal, float] = {}
    for mark in (".", ","):
        if _DIGITS[mark].fullmatch(found["digits"]):
            digits = re.sub(rf"[^\d{mark}]", "", found["digits"]).replace(",", ".")
            values[mark] = float(digits + (found["power"] or "")) * (-1 if any(minuses) else 1) + 0
    unit, ledger = found["before"] or found["after"] or "", found["bracket"] or found["trailing"]
    return Amount(values, unit, bool(ledger)) if values else None


def is_number(text: str) -> bool:
    return parse_amount(text) is not None


def read_number(text: str, usual: Decimal = ".") -> float | None:
    """The usual decimal mark settles '1,500'; '1,5' and '1.500,5' can be read only one way."""
    if (amount := parse_amount(text)) is None:
        return None
    return amount.values.get(usual, next(iter(amount.values.values())))
