"""The list of analyses. Each family of methods keeps its lines in its own `entries.py`."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from preflab.core.analysis import Analysis, Entry
from preflab.core.problem import refuse, suggestion

_FAMILIES = (
    "choice",
    "segments",
    "weights",
    "mapping",
    "rasch",
    "recommender",
    "data",
    "surveys",
    "design",
)


@cache
def entries() -> dict[str, Entry]:
    modules = (f"preflab.{family}" for family in _FAMILIES)
    return {
        entry.key: entry
        for module in modules
        if find_spec(module) and find_spec(f"{module}.entries")
        for entry in import_module(f"{module}.entries").ENTRIES
    }


def entry(key: str) -> Entry:
    if key not in entries():
        raise refuse(
            f"There is no analysis called '{key}'.",
            "The key 'analysis'",
            suggestion(key, entries()),
        )
    return entries()[key]


def analysis(key: str) -> Analysis[Any, Any, Any]:
    return import_module(entry(key).module).ANALYSIS
