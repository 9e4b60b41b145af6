"""Working out a parsed formula for every row.

True is 1 and false is 0. What depends on an empty cell is empty, as is a division by zero.
"""

import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from preflab.core.dataset import Column, Dataset, level_key
from preflab.core.problem import refuse, suggestion
from preflab.core.record import Floats, Ints
from preflab.data.steps.formula_grammar import COMPARISONS, Node, parse
from preflab.data.steps.variables import cell_text, with_texts

_PLACE = "The formula"
_DATE = re.compile(r"\d{4}-\d\d-\d\d( [\d:]+)?")


def _close(a: Floats, b: Floats) -> Any:
    """Equal as a spreadsheet sees it, so that 0.1 + 0.2 = 0.3."""
    return np.abs(a - b) <= 1e-15 * np.maximum(np.abs(a), np.abs(b))


def _round(values: Floats, digits: Floats | float = 0.0) -> Floats:
    """Halves go away from zero, as in Excel."""
    scale = 10.0**digits
    return np.sign(values) * np.floor(np.abs(values) * scale * (1 + 1e-15) + 0.5) / scale


_OPERATORS: dict[str, Callable[[Floats, Floats], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "=": _close,
    "!=": lambda a, b: ~_close(a, b),
    "<": lambda a, b: (a < b) & ~_close(a, b),
    "<=": lambda a, b: (a < b) | _close(a, b),
    ">": lambda a, b: (a > b) & ~_close(a, b),
    ">=": lambda a, b: (a > b) | _close(a, b),
}
# By name: the least and most arguments, and the function.
_FUNCTIONS: dict[str, tuple[int, int, Callable[..., Any]]] = {
    "abs": (1, 1, np.abs),
    "sqrt": (1, 1, np.sqrt),
    "exp": (1, 1, np.exp),
    "ln": (1, 1, np.log),
    "log10": (1, 1, np.log10),
    "floor": (1, 1, np.floor),
    "ceiling": (1, 1, np.ceil),
    "round": (1, 2, _round),
    "min": (1, 999, lambda *parts: reduce(np.minimum, parts)),
    "max": (1, 999, lambda *parts: reduce(np.maximum, parts)),
    "sum": (1, 999, lambda *parts: sum(parts)),
    "mean": (1, 999, lambda *parts: sum(parts) / len(parts)),
}
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "contains": str.__contains__,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
}
_ON_COLUMNS = {"if": (3, 3), "missing": (1, 1), "answered": (1, 999)}
_ON_COLUMNS |= dict.fromkeys(_TEXT_TESTS, (2, 2))
FUNCTION_NAMES = (*_ON_COLUMNS, *_FUNCTIONS)


def evaluate(formula: str, data: Dataset) -> Column:
    try:
        with np.errstate(all="ignore"):
            return _Evaluator(data).column(parse(formula))
    except RecursionError:
        raise refuse("The formula has too many terms.", _PLACE, "Use sum(a, b, …).") from None


def condition(formula: str, data: Dataset) -> Floats:
    """1, 0 or NaN for each row."""
    return _truth(evaluate(formula, data))


def _truth(column: Column) -> Floats:
    values, stray = column.as_floats()
    if stray.any() or not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise refuse(
            "A condition is needed here, but this is not true or false.",
            _PLACE,
            'Compare it with something, as in age >= 18 or sex = "female".',
        )
    return values


class _Evaluator:
    def __init__(self, data: Dataset) -> None:
        self._data = data

    def column(self, node: Node) -> Column:
        size = self._data.size
        if node.kind == "column":
            return self._data.column(node.text)
        if node.kind == "text":
            cells = np.full(size, 0 if node.text.strip() else -1, dtype=np.int32)
            return Column(name="", kind="categorical", cells=cells, texts=(node.text.strip(),))
        if node.kind == "function":
            self._check_call(node)
            if node.text == "if":
                return self._if(*node.parts)
        values = np.full(size, float(node.text)) if node.kind == "number" else self._apply(node)
        return Column.of("", np.where(np.isfinite(values), values, np.nan))

    def _numbers(self, node: Node) -> Floats:
        if node.kind == "column":
            return self._data.numbers(node.text)
        values, stray = self.column(node).as_floats()
        if stray.any():
            remedy = "Text can only be compared, with =, != or in, or be a result of if( )."
            raise refuse("Text stands where a number is needed.", _PLACE, remedy)
        return values

    def _check_call(self, node: Node) -> None:
        if node.text not in FUNCTION_NAMES:
            remedy = suggestion(node.text, FUNCTION_NAMES)
            remedy = "Use ln or log10." if node.text == "log" else remedy
            raise refuse(f"There is no function called '{node.text}'.", _PLACE, remedy)
        least, most = (_ON_COLUMNS.get(node.text) or _FUNCTIONS[node.text])[:2]
        if not least <= len(node.parts) <= most:
            number = f"{least} to {most} values" if most > least else f"{least} value"
            cause = f"{node.text}( ) takes {number}{'s' * (least > 1)}, not {len(node.parts)}."
            raise refuse(cause, _PLACE, "Separate values with commas; write decimals with a point.")

    def _apply(self, node: Node) -> Floats:
        name, parts = node.text, node.parts
        if name in ("missing", "answered"):
            empty = sum(self.column(part).missing.astype(float) for part in parts)
            return np.asarray(empty if name == "missing" else len(parts) - empty)
        if node.kind == "function" and name in _TEXT_TESTS:
            return self._has_text(name, *parts)
        if node.kind == "function":
            return _FUNCTIONS[name][2](*map(self._numbers, parts))
        if name == "not":
            return 1 - _truth(self.column(parts[0]))
        if name in ("and", "or"):
            return _logic(name, [_truth(self.column(part)) for part in parts])
        if name == "in":
            return _logic("or", [self._binary("=", parts[0], part) for part in parts[1:]])
        if len(parts) == 1:
            return self._numbers(parts[0]) * (-1 if name == "-" else 1)
        return self._binary(name, *parts)

    def _binary(self, name: str, left: Node, right: Node) -> Floats:
        if name in COMPARISONS and right.kind == "text" and _DATE.fullmatch(right.text):
            return self._against_date(name, self.column(left), right.text)
        if name in ("=", "!=") and "number" not in (left.kind, right.kind):
            sides = self.column(left), self.column(right)
            if any(not side.texts[0] for side in sides if side.texts):
                raise refuse("An empty text equals nothing.", _PLACE, "Use missing(column).")
            if all(side.texts is not None for side in sides):
                a, b, _ = _common_codes(*sides)
                return np.where((a < 0) | (b < 0), np.nan, (a == b) == (name == "="))
        x, y = self._numbers(left), self._numbers(right)
        result = _OPERATORS[name](x, y)
        if name in COMPARISONS or name == "^":
            return np.where(np.isnan(x) | np.isnan(y), np.nan, result)
        return result

    def _has_text(self, name: str, whole: Node, part: Node) -> Floats:
        """In any letter case. A number is searched as it is written."""
        if part.kind not in ("text", "number") or not part.text.strip():
            remedy = f'Put it in quotation marks, as in {name}(record_id, "TEST").'
            raise refuse(f"{name}( ) needs a text to look for.", _PLACE, remedy)
        codes, texts = self.column(whole).coded()
        found = [_TEXT_TESTS[name](text.casefold(), part.text.casefold()) for text in texts]
        return np.array([*found, np.nan])[codes]

    def _against_date(self, name: str, column: Column, date: str) -> Floats:
        """Dates that start with the year sort as text. A day takes in all its hours."""
        codes, texts = column.coded()
        if odd := [text for text in texts if not _DATE.match(text)]:
            cause = f"'{odd[0][:40]}' is not a date of the form 2024-12-31."
            raise refuse(cause, f"Column '{column.name}'", "Save the dates in that form.")
        order = [(text[: len(date)] > date) - (text[: len(date)] < date) for text in texts]
        return np.append(_OPERATORS[name](np.array(order, float), np.zeros(1)), np.nan)[codes]

    def _if(self, test: Node, yes: Node, no: Node) -> Column:
        truth, sides = _truth(self.column(test)), (self.column(yes), self.column(no))
        if all(side.kind == "numeric" or side.missing.all() for side in sides):
            picked = np.where(truth == 1, self._numbers(yes), self._numbers(no))
            return Column.of("", np.where(np.isnan(truth), np.nan, picked))
        a, b, texts = _common_codes(*sides)
        codes = np.where(np.isnan(truth), -1, np.where(truth == 1, a, b))
        return with_texts(Column(name="", kind="categorical", cells=codes, texts=()), codes, texts)


def _logic(name: str, parts: list[Floats]) -> Floats:
    """Three-valued: one false settles 'and', and one true settles 'or', whatever else is empty."""
    settling = float(name == "or")
    settled = np.any([part == settling for part in parts], axis=0)
    return np.where(settled, settling, np.where(np.isnan(sum(parts)), np.nan, 1 - settling))


def _common_codes(a: Column, b: Column) -> tuple[Ints, Ints, list[str]]:
    """Both columns as positions in one list of texts. Identifiers keep their letter case."""
    exact = "identifier" in (a.kind, b.kind)
    known: dict[str, tuple[int, str]] = {}
    found = []
    for codes, texts in (a.coded(), b.coded()):
        keys = texts if exact else [level_key(cell_text(text)) for text in texts]
        places = [known.setdefault(k, (len(known), t))[0] for k, t in zip(keys, texts, strict=True)]
        found.append(np.array([*places, -1])[codes])
    return found[0], found[1], [text for _, text in known.values()]
