"""Turning a file's cells into a typed column."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from preflab.core.dataset import Column, Kind, level_key, number_text, plain_number
from preflab.core.numbers import Decimal, parse_amount
from preflab.core.record import Floats, Ints
from preflab.data.column_names import RESPONDENT, squeezed
from preflab.data.ordered_scales import stated_number
from preflab.data.reading.raw import Raw
from preflab.data.steps.missing import means_no_answer
from preflab.data.steps.variables import sorted_levels

_UNSEEN = dict.fromkeys([*range(9), 0x200B, 0x2060, 0xFEFF, 0xAD])
_CODE = re.compile(r"^(0\d+|\d{16,})$", re.MULTILINE)  # digits that a number cannot stand for
_RANGE = re.compile(r"[<>≤≥]=? ?\d.*|.*\d ?(\+|(or|and) \w+)|\d+ ?(-|–|to) ?\d+|(over|under) \d+")
_FEW_LEVELS = 12
_SAMPLE = 1000


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_UNSEEN).split())


def typed_column(name: str, raw: Raw, decimal: Decimal | None, *, as_text: bool = False) -> Column:
    """With no `decimal`, texts that have a comma are never numbers."""
    named_id = squeezed(name) in RESPONDENT
    texts, joined = _tidied(raw.texts)
    coded = bool(_CODE.search(joined))
    numbers, unit = _numbers(texts, joined, decimal, raw)
    worded = np.isnan(numbers)
    spelling_matters = as_text or coded or (named_id and bool((numbers[~worded] % 1).any()))
    if not spelling_matters and not any(texts[index] for index in np.flatnonzero(worded)):
        cells = np.append(numbers, np.nan)[raw.codes_r]
        if raw.numbers_r is not None:
            cells = np.where(raw.codes_r < 0, raw.numbers_r, cells)
        if not np.isinf(cells).any():
            kind: Kind = "identifier" if named_id else "numeric"
            return Column(name=name, kind=kind, cells=cells, unit=unit)

    codes_r = raw.codes_r.astype(np.intp)
    if raw.numbers_r is not None:
        stored_r = ~np.isnan(raw.numbers_r)
        stored, positions = np.unique(raw.numbers_r[stored_r], return_inverse=True)
        codes_r[stored_r] = len(texts) + positions
        texts = [*texts, *map(number_text, stored.tolist())]
        numbers = np.append(numbers, np.where(np.isinf(stored), np.nan, stored))
    kind = "identifier" if named_id else _kind(texts, numbers, codes_r, coded)
    if as_text and kind == "numeric":
        kind = "categorical"
    if not spelling_matters and kind != "identifier":
        # Among words, only a plain number is respelled: '10%' and '1-' may be levels.
        texts = [
            t if n != n or (kind != "numeric" and plain_number(t) is None) else number_text(n)
            for t, n in zip(texts, numbers.tolist(), strict=True)
        ]
    ordered = sorted_levels(texts)
    position = dict(zip(ordered, range(len(ordered)), strict=True))
    places = np.array([*(position.get(text, -1) for text in texts), -1], dtype=np.int32)
    unit = unit if kind == "numeric" else ""
    return Column(name=name, kind=kind, cells=places[codes_r], texts=tuple(ordered), unit=unit)


def _tidied(texts: Sequence[str]) -> tuple[list[str], str]:
    """The tidy texts, and the same as lines. Many texts that need nothing are seen at once."""
    joined = "\n".join(texts)
    if '="' in joined:  # how some exports keep Excel from dropping leading zeros
        texts = [re.sub(r'^="(.+)"$', r"\1", text) for text in texts]
        joined = "\n".join(texts)
    if joined.count("\n") == len(texts) - 1 and re.fullmatch(r"[!-~\n]*", joined):
        return list(texts), joined
    clean = [tidy(text) for text in texts]
    return clean, "\n".join(clean)


def _numbers(
    texts: list[str], joined: str, decimal: Decimal | None, raw: Raw
) -> tuple[Floats, str]:
    """Each text's number, NaN for a word; and the sign, such as %, that the numbers carry."""
    if re.fullmatch(rf"[-0-9{decimal or '.'}\n]*", joined):
        with suppress(ValueError):
            return np.array(joined.replace(",", ".").split("\n") if texts else [], float), ""
    numbers = np.full(len(texts), np.nan)
    if len(texts) > _SAMPLE and not any(map(parse_amount, texts[:: len(texts) // _SAMPLE])):
        return numbers, ""
    units: dict[str, list[int]] = {}
    ledger = []
    plain = re.compile(r"-?\d+" if decimal == "," else r"-?\d+(\.\d+)?", re.ASCII)
    for index, text in enumerate(texts):
        if plain.fullmatch(text):
            numbers[index] = float(text)
        elif (decimal or "," not in text) and (amount := parse_amount(text)):
            numbers[index] = amount.values.get(decimal or ".", np.nan)
            if amount.unit:
                units.setdefault(amount.unit, []).append(index)
            if amount.ledger:
                ledger.append(index)
    others = np.delete(numbers, ledger)
    if ledger and (not len(others) or (others < 0).any()) and not (numbers[ledger] % 1).any():
        numbers[ledger] = np.nan  # '(1)' is then a label
    unit = max(units, key=lambda sign: len(units[sign]), default="")
    for sign, indices in units.items():
        if sign != unit or (sign == "%" and _beside_fractions(numbers, indices, raw)):
            numbers[indices] = np.nan
    return numbers, unit


def _beside_fractions(numbers: Floats, percents: list[int], raw: Raw) -> bool:
    """Among 0.1 and 0.2, '30%' is not 30, and may or may not be 0.3."""
    bare = np.append(np.delete(numbers, percents), [] if raw.numbers_r is None else raw.numbers_r)
    bare = np.abs(bare[~np.isnan(bare)])
    return bool(((bare > 0) & (bare < 1)).any() and (bare <= 1).all())


def _name_the_ends(texts: Iterable[str], numbers: Floats) -> bool:
    """As '1 (never)' and '7 (always)' do, around a bare 2 to 6."""
    ends = [stated_number(level_key(text)) for text in texts]
    on_a_scale = not (numbers % 1).any() and np.abs(numbers).max() <= _FEW_LEVELS
    return on_a_scale and all(
        end is not None and end not in numbers and np.abs(numbers - end).min() <= 2 for end in ends
    )


def _kind(texts: list[str], numbers: Floats, codes_r: Ints, coded: bool) -> Kind:
    """A column of numbers with stray words stays numeric, so that those words are reported."""
    counts = np.bincount(codes_r + 1, minlength=len(texts) + 1)[1:]
    worded = np.isnan(numbers)
    numeric_rows, distinct = int(counts[~worded].sum()), int((~worded).sum())
    if not worded.any():
        named = coded and (min(map(len, texts)) > 2 or distinct == numeric_rows)
        return "identifier" if named else "numeric"
    if worded.sum() > max(100, counts.sum() / 2):
        return "identifier"
    if not numeric_rows:
        return "categorical"
    words = {texts[i]: int(counts[i]) for i in np.flatnonzero(worded).tolist() if texts[i]}
    words = {text: count for text, count in words.items() if not means_no_answer(text)}
    if words and distinct <= _FEW_LEVELS:
        if _name_the_ends(words, numbers[~worded]):
            return "categorical"
        usual = max(2, 0.5 * numeric_rows / distinct)
        if all(
            count >= usual or _RANGE.fullmatch(text) or (level_key(text) == "none" and count > 1)
            for text, count in words.items()
        ):
            return "categorical"
    share = 1 if distinct > _FEW_LEVELS else 0.25
    return "numeric" if sum(words.values()) <= max(share * numeric_rows, 1) else "categorical"
