"""Numbers as people write them, whatever the computer's locale."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from preflab.core.problem import refuse
from preflab.data.reading.options import Decimal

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
_SAMPLE = 2000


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


def decimal_marks(
    columns: Mapping[str, Sequence[str]], usual: Decimal, *, comma_separated: bool
) -> dict[str, Decimal]:
    """Each column's decimal mark. '1,234' reads both ways, so only other values can settle it."""
    marks: dict[str, Decimal] = {}
    doubts: dict[str, dict[str, Amount]] = {}
    for name, texts in columns.items():
        sample = texts[:: len(texts) // _SAMPLE + 1]
        if not any("," in text or "." in text for text in sample):
            continue
        amounts = {text: amount for text in sample if (amount := parse_amount(text))}
        if len(amounts) < 0.5 * len(sample):
            continue
        if mark := _commonest(a.values for a in amounts.values()):
            marks[name] = mark
        elif any(amount.doubtful for amount in amounts.values()):
            doubts[name] = amounts
    shown = set(marks.values())
    general = next(iter(shown)) if len(shown) == 1 else usual
    for name, amounts in doubts.items():
        text = next(text for text, amount in amounts.items() if amount.doubtful)
        own: Decimal = "," if "," in text else "."
        if len(shown) == 1 and not (comma_separated and general == ","):
            marks[name] = general
        elif own == usual == "." and "," not in shown:
            marks[name] = "."
        elif own != usual and own not in shown and _are_thousands(amounts, own):
            marks[name] = usual
        elif shown == {own}:
            marks[name] = own
        else:
            raise refuse(
                f"'{text}' could be a decimal number or a number of thousands, and nothing else in "
                "the file settles which.",
                f"Column '{name}'",
                'Say which decimal mark the file uses (in a recipe: data = {file = "…", '
                'decimal = ","}).',
            )
    return {name: marks.get(name, general) for name in columns}


def _commonest(readings: Iterable[Mapping[Decimal, float]]) -> Decimal | None:
    certain = [next(iter(values)) for values in readings if len(values) == 1]
    return max(sorted(set(certain), reverse=True), key=certain.count, default=None)


def _are_thousands(amounts: Mapping[str, Amount], mark: Decimal) -> bool:
    """'1,500' beside '750', or '$1,500'; and '3,000', which no program writes for 3."""
    marked = [amount for amount in amounts.values() if amount.doubtful]
    bare = [abs(amount.values[mark]) for amount in amounts.values() if not amount.doubtful]
    return (
        all(amount.unit not in ("", "%") for amount in marked)
        or (bool(bare) and max(bare) >= 100 > max(abs(amount.values[mark]) for amount in marked))
        or (mark == "," and all(amount.values["."] % 100 == 0 for amount in marked))
    )
