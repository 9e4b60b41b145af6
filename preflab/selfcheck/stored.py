"""The values that each example must give. `tests/selfcheck/regenerate.py` writes them."""

from functools import cache

from pydantic import TypeAdapter

from preflab.core.record import Record
from preflab_resources import resource

FILE = "selfcheck.json"


class Expected(Record):
    """Values of one column of a table, from its first row on unless `rows` says otherwise."""

    table: str
    field: str
    values: tuple[float | None, ...]
    rows: tuple[int, ...] = ()
    source: str = ""  # who else worked them out; empty for PrefLab's own earlier values
    # For samplers and searches, which rounding can send down another path: each value's
    # standard deviation over other seeds.
    spread: tuple[float, ...] = ()


class Stored(Record):
    data_total: float  # tells a different example from a different answer
    expected: tuple[Expected, ...]


FORMAT = TypeAdapter(dict[str, Stored])


@cache
def stored() -> dict[str, Stored]:
    return FORMAT.validate_json(resource(FILE).read_bytes())
