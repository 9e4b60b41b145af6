"""Turning a column of text into a typed column, whatever the computer's locale."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from preflab.core.dataset import Column, Kind, natural_key, number_text
from preflab.core.problem import refuse
from preflab.core.record import Ints
from preflab.data.names import RESPONDENT, squeezed

Decimal = Literal[".", ","]

_EXPONENT = r"([eE][-+]?\d{1,2})?"
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(([1-9]\d{{0,2}}([{group} '’]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+){_EXPONENT}",
        re.ASCII,
    )
    for mark, group in ((".", ","), (",", "."))
}
_CODE = re.compile(r"0\d+|\d{16,}")  # leading zeros, or more digits than a float keeps


def tidy(text: str) -> str:
    return " ".join(text.split())


def parse_number(text: str, decimal: Decimal) -> float | None:
    text = text.replace("−", "-")
    if not _NUMBER[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", "."))


def find_decimal_mark(columns: dict[str, Sequence[str]], usual: Decimal) -> Decimal:
    """The file's decimal mark. '1,234' reads both ways, so only other values can settle it."""
    evidence: dict[Decimal, tuple[str, str]] = {}
    doubtful: tuple[str, str] | None = None
    for name, texts in columns.items():
        marked = [text for text in texts[:2000] if "," in text or "." in text]
        read = [(text, parse_number(text, "."), parse_number(text, ",")) for text in marked]
        if any(point is None and comma is None for _, point, comma in read):
            continue
        for text, point, comma in read:
            if point is None or comma is None:
                evidence.setdefault("," if point is None else ".", (name, text))
            elif usual == "," or "," in text:
                doubtful = doubtful or (name, text)
    if len(evidence) == 1:
        return next(iter(evidence))
    if doubtful:
        name, text = doubtful
        raise refuse(
            f"'{text}' could be a decimal number or a number of thousands, and nothing else in "
            "the file settles which.",
            f"Column '{name}'",
            "Say which decimal mark the file uses (decimal), or save it as an Excel workbook.",
        )
    return usual


def typed_column(name: str, codes_r: Ints, raw: Sequence[str], decimal: Decimal) -> Column:
    """From each row's position among the distinct raw texts (-1 where empty)."""
    texts = [tidy(text) for text in raw]
    other: Decimal = "," if decimal == "." else "."
    numbers = [parse_number(text, decimal) for text in texts]
    if None in numbers and all(parse_number(text, other) is not None for text in texts if text):
        numbers = [parse_number(text, other) for text in texts]
    words = {text for text, number in zip(texts, numbers, strict=True) if text and number is None}
    is_code = any(_CODE.fullmatch(text) for text in texts)
    named_id = squeezed(name) in RESPONDENT
    if not words and not is_code:
        values = np.array([*numbers, None], dtype=float)
        return Column(
            name=name, kind="identifier" if named_id else "numeric", cells=values[codes_r]
        )
    counts = np.bincount(codes_r[codes_r >= 0], minlength=len(texts))
    numeric_rows = counts[[number is not None for number in numbers]].sum()
    kind: Kind = "categorical"
    if named_id or (len(words) > 100 and len(words) > counts.sum() / 2):
        kind = "identifier"
    elif not is_code and numeric_rows >= 0.9 * counts.sum():
        kind = "numeric"  # so that a stray word is reported, and does not become a level
    if not is_code and not named_id:
        texts = [t if n is None else number_text(n) for t, n in zip(texts, numbers, strict=True)]
    ordered = sorted(set(texts) - {""}, key=lambda text: (natural_key(text), text))
    position = {text: index for index, text in enumerate(ordered)}
    cells = np.array([*(position.get(text, -1) for text in texts), -1], dtype=np.int32)[codes_r]
    return Column(name=name, kind=kind, cells=cells, texts=tuple(ordered))
