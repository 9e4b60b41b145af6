"""Keeping an exception in a method that Qt calls from crashing the whole program.

PySide 6.11 reads the arguments of such an exception. On Python 3.11 one raised by C code, such as
an IndexError, is not yet an object then, and the read is a segmentation fault.
"""

from collections.abc import Callable
from functools import wraps
from inspect import isfunction
from typing import Any, TypeVar

C = TypeVar("C", bound=type)


def overrides_of(kind: type) -> list[str]:
    """The methods of its own that take the place of Qt's."""
    qt_bases = [base for base in kind.__mro__ if base.__module__.startswith("PySide6")]
    return [
        name
        for name, member in vars(kind).items()
        if isfunction(member) and name[0] != "_" and any(name in vars(base) for base in qt_bases)
    ]


def called_by_qt(kind: C) -> C:
    for name in overrides_of(kind):
        setattr(kind, name, _catching(vars(kind)[name]))
    return kind


def _catching(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return method(*arguments, **keywords)
        except Exception:
            raise  # having been caught, it is now an object

    return call
