"""Works out a sheet's formulas, so that a workbook can store their values.

It knows only the operators and functions that PrefLab writes. Those operators bind as Python's do,
so Python's parser reads them; nothing is executed.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Any

from openpyxl.utils import coordinate_to_tuple, range_boundaries


@dataclass(frozen=True)
class ErrorValue:
    code: str  # such as "#N/A"


Value = float | bool | str | ErrorValue | None  # None is an empty cell
_Operand = Value | list[Value]  # a list is a range, row by row


class _FormulaError(Exception):
    """Ends a formula. Its argument is the code of the cell's ErrorValue."""


def _checked(value: Value) -> Any:
    if isinstance(value, ErrorValue):
        raise _FormulaError(value.code)
    return value


def _number(value: Value) -> float:
    try:
        return 0.0 if value is None else float(_checked(value))
    except ValueError:
        raise _FormulaError("#VALUE!") from None


def _text(value: Value) -> str:
    value = _checked(value)
    if value is None or isinstance(value, str):
        return value or ""
    return (str(value) if isinstance(value, bool) else f"{value:.15g}").upper()


def _is_number(value: Value) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _rank(value: Value, other: Value) -> tuple[int, Any]:
    """Numbers sort before text, whose case is ignored, and text before truth values."""
    value = _checked(value)
    if value is None:
        value = type(other)() if isinstance(other, str | bool) else 0
    if isinstance(value, str):
        return 1, value.lower()
    return 2 if isinstance(value, bool) else 0, value


def _flat(operands: tuple[_Operand, ...]) -> Iterator[Value]:
    for operand in operands:
        yield from operand if isinstance(operand, list) else [operand]


def _numbers(operands: tuple[_Operand, ...]) -> list[Any]:
    return [value for value in _flat(operands) if _is_number(_checked(value))] or [0]


def _each(function: Callable[..., Value]) -> Callable[..., _Operand]:
    """Given ranges, a function of single values applies to each of their cells."""

    def apply(*operands: Any) -> _Operand:
        sizes = [len(one) for one in operands if isinstance(one, list)]
        if not sizes:
            return function(*operands)
        return list(
            map(function, *(o if isinstance(o, list) else [o] * sizes[0] for o in operands))
        )

    return apply


def _arithmetic(function: Callable[..., float]) -> Callable[..., _Operand]:
    def apply(*values: Value) -> float:
        try:
            return function(*map(_number, values))
        except ZeroDivisionError:
            raise _FormulaError("#DIV/0!") from None
        except (OverflowError, ValueError):
            raise _FormulaError("#NUM!") from None

    return _each(apply)


def _comparison(holds: Callable[[Any, Any], bool]) -> Callable[..., _Operand]:
    return _each(lambda left, right: holds(_rank(left, right), _rank(right, left)))


def _sum_product(*operands: _Operand) -> float:
    """Whatever is not a number counts as zero."""
    columns = (
        [v if type(v) is float or _is_number(_checked(v)) else 0 for v in _flat((operand,))]
        for operand in operands
    )
    terms: Any = zip(*columns, strict=True)
    return sum(map(math.prod, terms))


_OPERATORS: dict[type, Callable[..., _Operand]] = {
    ast.Add: _arithmetic(operator.add),
    ast.Sub: _arithmetic(operator.sub),
    ast.Mult: _arithmetic(operator.mul),
    ast.Div: _arithmetic(operator.truediv),
    ast.USub: _arithmetic(operator.neg),
    ast.BitAnd: _each(lambda left, right: _text(left) + _text(right)),
    ast.Eq: _comparison(operator.eq),
    ast.Lt: _comparison(operator.lt),
    ast.Gt: _comparison(operator.gt),
}
_FUNCTIONS: dict[str, Callable[..., _Operand]] = {
    "ABS": _arithmetic(abs),
    "AND": lambda *tests: 0 not in [_number(test) for test in tests],
    "COUNTA": lambda *operands: sum(value is not None for value in _flat(operands)),
    "EXACT": _each(lambda left, right: _text(left) == _text(right)),
    "EXP": _arithmetic(math.exp),
    "ISNUMBER": _each(_is_number),
    "LN": _arithmetic(math.log),
    "LOWER": _each(lambda value: _text(value).lower()),
    "MAX": lambda *operands: max(_numbers(operands)),
    "MIN": lambda *operands: min(_numbers(operands)),
    "NA": lambda: ErrorValue("#N/A"),
    "NORMSDIST": _arithmetic(lambda z: math.erfc(-z / math.sqrt(2)) / 2),
    "NORMSINV": _arithmetic(NormalDist().inv_cdf),
    "OR": lambda *tests: any(list(map(_number, tests))),
    "RAND": lambda: 0.5,  # a stored value must be repeatable, so it is the median draw
    "SUMPRODUCT": _sum_product,
    "TRIM": _each(lambda value: re.sub(" +", " ", _text(value)).strip(" ")),
}

_CELL = r"\$?[A-Z]{1,3}\$?\d+"
# Text in quotes, a cell or a range. Without these, a column's formulas are all alike.
_TERM = re.compile(rf'(?=["$A-Z])("(?:[^"]|"")*"|(?<![\w.]){_CELL}(?::{_CELL})?)')
_Step = Callable[["Calculation", list[str]], Any]  # given the formula's terms


@lru_cache(maxsize=1024)
def _compiled(between_terms: tuple[str, ...]) -> _Step:
    source = "".join(f"{text}_{place}" for place, text in enumerate(between_terms[:-1]))
    return _step(ast.parse((source + between_terms[-1]).replace("=", "=="), mode="eval").body)


def _step(node: ast.expr) -> _Step:
    match node:
        case ast.Constant(value=int() | float() as number):
            return lambda _sheet, _terms: float(number)
        case ast.Name(id="TRUE" | "FALSE" as truth):
            return lambda _sheet, _terms: truth == "TRUE"
        case ast.Name(id=name) if name.startswith("_"):
            place = int(name[1:])
            return lambda sheet, terms: sheet.term(terms[place])
        case ast.Call(func=ast.Name(id="IF"), args=arguments):
            test, yes, no = map(_step, arguments)
            return lambda sheet, terms: (yes if _number(test(sheet, terms)) else no)(sheet, terms)
        case ast.Call(func=ast.Name(id=name), args=arguments) if name in _FUNCTIONS:
            return _call(_FUNCTIONS[name], *arguments)
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            return _call(_OPERATORS[type(sign)], operand)
        case (
            ast.BinOp(left=left, op=sign, right=right)
            | ast.Compare(left=left, ops=[sign], comparators=[right])
        ) if type(sign) in _OPERATORS:
            return _call(_OPERATORS[type(sign)], left, right)
    raise NotImplementedError(f"No value can be worked out for {ast.unparse(node)}")


def _call(function: Callable[..., _Operand], *arguments: ast.expr) -> _Step:
    steps = [_step(argument) for argument in arguments]
    return lambda sheet, terms: function(*[step(sheet, terms) for step in steps])


class Calculation:
    """The values of an openpyxl worksheet, each worked out once."""

    def __init__(self, sheet: Any) -> None:
        self._sheet = sheet
        self._cells: dict[tuple[int, int], Value] = {}
        self._terms: dict[str, _Operand] = {}

    def value(self, row: int, column: int) -> Value:
        if (row, column) not in self._cells:
            cell = self._sheet.cell(row, column)
            is_formula = cell.data_type == "f"
            self._cells[row, column] = self._result(cell.value[1:]) if is_formula else cell.value
        return self._cells[row, column]

    def values(self, area: str) -> list[Value]:
        bounds: Any = range_boundaries(area)
        left, top, right, bottom = bounds
        return [self.value(r, c) for r in range(top, bottom + 1) for c in range(left, right + 1)]

    def term(self, text: str) -> _Operand:
        if text not in self._terms:
            if text.startswith('"'):
                self._terms[text] = text[1:-1].replace('""', '"')
            elif ":" in text:
                self._terms[text] = self.values(text)
            else:
                self._terms[text] = self.value(*coordinate_to_tuple(text.replace("$", "")))
        return self._terms[text]

    def _result(self, formula: str) -> Value:
        parts = _TERM.split(formula)
        try:
            result = _compiled(tuple(parts[::2]))(self, parts[1::2])
        except _FormulaError as error:
            return ErrorValue(str(error))
        if isinstance(result, float) and not math.isfinite(result):
            return ErrorValue("#NUM!")
        return 0.0 if result is None else result
