"""What a labelled code computes with: the amount or the yes that it shows, or else the code."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from preflab.core.dataset import YES_NO, Column, fold, level_key, plain_number
from preflab.core.numbers import Decimal, parse_amount
from preflab.core.problem import InputError
from preflab.core.units import CURRENCY_SIGNS
from preflab.data.reading.decimal_marks import decimal_marks
from preflab.data.steps.missing import means_no_answer
from preflab.data.steps.variables import with_texts

MOST_LABELLED = 200

_NO_ANSWER = re.compile(
    r"(system |user |item )?missing( (data|values?|answer))?|refusal|(refused|declined?) to \w+"
    r"|inapplicable|does not apply|not (asked|available|recorded|reported|ascertained|given)"
    r"|(can['’]?t|cannot) (say|choose|remember)|(would )?rather not \w+|seen but not answered"
    r"|keine angabe|wei(ss|ß) nicht|ne sait pas|sans réponse|no sabe|no contesta|weet (ik )?niet"
)
_NOTHING = re.compile(
    r"none|nothing|nil|zero|free( of charge)?|opt.?out"
    r"|no (extra |additional )?(cost|charge|fee|payment|risk|wait|waiting|delay|change)( time)?"
)
_AMOUNT = re.compile(
    rf"(?P<before>\D*?)(?P<amount>[-−+]?[{CURRENCY_SIGNS}]? ?(\d[\d.,' ]*\d|\d)"
    rf"( ?[%{CURRENCY_SIGNS}])?)(?P<after>.*)"
)
# Units that convert exactly, each as a number of its family's smallest.
_TIMES = (
    {"second": 1, "minute": 60, "min": 60, "hour": 3600, "hr": 3600, "day": 86400, "week": 604800},
    {"month": 1, "year": 12, "yr": 12},
)


def with_labels(column: Column, labels: Mapping[str, str], decimal: Decimal | None) -> Column:
    """`labels` are by code, as the column spells it."""
    if not labels or column.kind == "identifier":
        return column
    codes_r, codes = column.coded()
    if not labels.keys() & set(codes):
        return column
    silent = _non_answers(labels, codes)
    if len(codes) > MOST_LABELLED:  # a measurement, with labels only for its missing codes
        return _emptied(column, silent)
    uses = Counter(level_key(labels.get(code, code)) for code in codes)
    texts = [labels.get(code, code) for code in codes]
    texts = [
        f"{t} ({c})" if uses[level_key(t)] > 1 else t for t, c in zip(texts, codes, strict=True)
    ]
    # Labels that nobody chose count too, so that all the items of a scale are read alike.
    answers = {code: labels.get(code, "") for code in (*codes, *labels) if code not in silent}
    shown, unit = _shown_values(answers, decimal)
    if column.texts is not None:
        column = with_texts(column.replace(kind="categorical"), codes_r, texts)
        if not shown:
            return column
        own = [plain_number(code) or 0.0 for code in codes]
    else:
        own = np.unique(column.cells[codes_r >= 0]).tolist()
    # A labelled 7 that nobody chose shows that an 8 continues the scale.
    top = ("8",) if all(answers.get(str(code)) for code in range(1, 9)) else ()
    return column.replace(
        kind="categorical" if labels.keys() >= set(codes) or shown else "numeric",
        cells=codes_r.astype(np.int32),
        texts=tuple(texts),
        values=tuple(shown.get(code, value) for code, value in zip(codes, own, strict=True)),
        unit=column.unit or unit,
        real_codes=tuple(t for t, code in zip(texts, codes, strict=True) if code in top),
        non_answers=tuple(t for t, code in zip(texts, codes, strict=True) if code in silent),
    )


def computes_with_codes(column: Column, *, as_amount: bool) -> bool:
    """Whether its labels show yes and no, or numbers, that are not the values behind them."""
    pairs = zip(column.texts or (), column.values or (), strict=False)
    behind = {text: value for text, value in pairs if text not in column.non_answers}
    said = [YES_NO.get(level_key(text)) for text in behind]
    if set(said) == {0, 1}:
        return said != list(behind.values())
    found = {text: _AMOUNT.fullmatch(text) for text in behind if as_amount}
    amounts = {text: parse_amount(match["amount"]) for text, match in found.items() if match}
    unlike = sum(a is None or behind[text] not in a.values.values() for text, a in amounts.items())
    return unlike > 0 and shown_amounts(list(behind), None)[0] != list(behind.values())


def _shown_values(
    labels: Mapping[str, str], decimal: Decimal | None
) -> tuple[dict[str, float], str]:
    """By code, with their unit. Nothing, unless every code shows one: a scale that is labelled
    in words or only at its ends is scored by its codes."""
    # An opt-out's rows often hold a bare 0.
    zero = {"0": 0.0} if labels.get("0") == "" else {}
    labels = {code: text for code, text in labels.items() if code not in zero}
    if len(labels) < 2 or not all(labels.values()):
        return {}, ""
    words = {code: level_key(_without_code(text, code)) for code, text in labels.items()}
    if not zero and {YES_NO.get(word) for word in words.values()} == {0, 1}:
        return {code: YES_NO[word] for code, word in words.items()}, ""
    for texts in (labels, words):
        amounts, unit = shown_amounts(list(texts.values()), decimal)
        if amounts:
            return dict(zip(labels, amounts, strict=True)) | zero, unit
    return {}, ""


def shown_amounts(labels: Sequence[str], decimal: Decimal | None) -> tuple[list[float], str]:
    """The amounts in labels such as 'Free', '£250 a year' and '£1,500 a year', and their unit."""
    found = {text: _AMOUNT.fullmatch(text) for text in labels if not _NOTHING.fullmatch(fold(text))}
    parts = {text: match for text, match in found.items() if match}
    if len(parts) < max(len(found), 2) or len({fold(m["before"]) for m in parts.values()}) > 1:
        return [], ""
    written = [match["amount"] for match in parts.values()]
    amounts = [amount for text in written if (amount := parse_amount(text))]
    signs = {amount.unit for amount in amounts} - {""}
    factors, unit = _in_one_unit([match["after"].strip() for match in parts.values()])
    if len(amounts) < len(parts) or len(signs) > 1 or not factors:
        return [], ""
    with suppress(InputError, KeyError):  # if the decimal mark is in doubt, the codes stand
        mark = decimal_marks({"": written}, ".", given=decimal)[""]
        values = {t: a.values[mark] * f for t, a, f in zip(parts, amounts, factors, strict=True)}
        if len(set(values.values())) == len(values):
            return [values.get(text, 0.0) for text in labels], " ".join([*signs, unit]).strip()
    return [], ""


def _in_one_unit(units: list[str]) -> tuple[list[float], str]:
    """What brings each amount to the smallest of the units, and that unit."""
    singular = [re.sub(r"(?<=\w\w)s\b", "", fold(unit)) for unit in units]
    if len(set(singular)) == 1:
        return [1.0] * len(units), max(units, key=len)
    for sizes in _TIMES:
        if sizes.keys() >= set(singular):
            least = min(singular, key=sizes.__getitem__)
            return [sizes[unit] / sizes[least] for unit in singular], f"{least}s"
    return [], ""


def _without_code(label: str, code: str) -> str:
    """Stata's numlabel, and many codebooks, write '2. No'."""
    return re.sub(rf"^[(\[]?{re.escape(code)}([.:)\]] | ?[=–-] ?(?=\D)| (?=[yYnN]))", "", label)


def _non_answers(labels: Mapping[str, str], codes: Sequence[str]) -> set[str]:
    """The codes labelled as no answer. In the middle of a scale, 'Not sure' is an answer."""

    def is_silent(code: str) -> bool:
        label = fold(_without_code(labels[code], code))
        parts = (part for part in re.split(r" ?[/,;] ?| or ", label) if part)
        each = [means_no_answer(part) or bool(_NO_ANSWER.fullmatch(part)) for part in parts]
        return len(label) > 1 and (means_no_answer(label) or (bool(each) and all(each)))

    silent = set(filter(is_silent, labels))
    if not silent:
        return silent
    numbers = {code: plain_number(code) for code in (*codes, *labels)}
    scale = [n for code, n in numbers.items() if n is not None and code not in silent]
    least, most = min(scale, default=0), max(scale, default=0)
    inside = {code for code, n in numbers.items() if n is not None and least < n < min(most, 77)}
    return silent - inside  # ages may run past a code of 77 or 99


def _emptied(column: Column, codes: set[str]) -> Column:
    if column.texts is not None or not codes:
        return column
    numbers = np.array([plain_number(code) for code in codes], dtype=float)
    cells = np.where(np.isin(column.cells, numbers), np.nan, column.cells)
    return column.replace(cells=cells, missing_codes=(*column.missing_codes, *sorted(codes)))
