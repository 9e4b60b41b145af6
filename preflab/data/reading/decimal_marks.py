"""Which decimal mark each column of a file uses."""

from collections.abc import Iterable, Mapping, Sequence

from preflab.core.numbers import Amount, Decimal, parse_amount
from preflab.core.problem import refuse

_SAMPLE = 2000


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
