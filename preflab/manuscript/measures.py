"""Several trade-off measures in one table: money, risk and waiting side by side."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from preflab.core.result import Result, Switch
from preflab.core.table import Field, Table
from preflab.export.print_table import sentences
from preflab.manuscript.merging import merged

KEY = "trade_off_measures"
TITLE = "Trade-offs in several measures"
_BY = ", by "
_NAMED = ("pay", "risk", "wait")  # those that an attribute's own name or unit points to
_VALUES_IN = re.compile("(Values in )(.+?)( are .*)")

Showing = Callable[[Mapping[str, str]], Result]


def _switch(result: Result, key: str) -> Switch | None:
    return next((switch for switch in result.switches if switch.key == key), None)


def measure_views(showing: Showing) -> list[dict[str, str]]:
    """The choices that give each measure, for every cost, risk and wait among the attributes."""
    numeraire = _switch(showing({}), "yardstick")
    views = [
        {"yardstick": name, "measure": ""} for name in (numeraire.options if numeraire else ())
    ]
    measures = (_switch(showing(view), "measure") for view in views)
    return [
        v for v, measure in zip(views, measures, strict=True) if measure and measure.value in _NAMED
    ]


def measures_table(results: list[Result]) -> Table | None:
    """Its rows go by measure. Measures that can stand side by side are its groups."""
    tables = [table for result in results for table in result.tables if table.key == "trade_offs"]
    if not tables:
        return None
    grouped = tables[0].shown[0].key == "group"
    titles = [_measure_title(table, grouped=grouped) for table in tables]
    names = [title for title, table in zip(titles, tables, strict=True) for _ in range(table.size)]
    rows = [row for table in tables for row in table.records()]
    fields = [
        replace(field, values=[row.get(field.key) for row in rows], digits=None)
        for field in tables[0].shown
        if not field.key.startswith("mean")
    ]
    if grouped:
        fields.insert(1, Field("measure", "Measure", names, "text", grouping=True))
    else:
        key = "group" if _list_the_same_changes(tables) else "measure"
        fields.insert(0, Field(key, "Measure", names, "text", grouping=True))
    said = (s for table in tables for s in sentences(table.note)[1:])
    brief = (s.replace("; their mean is given beside it", "") for s in said)
    notes = merged(brief, _VALUES_IN, "and in")
    note = (
        "Each is the rise in the measure's attribute that just offsets the change, all else fixed."
    )
    title = TITLE + "".join(tables[0].title.partition(_BY)[1:])
    return Table(
        "trade_offs", title, fields, note=" ".join([note, *notes]), section=tables[0].section
    )


def _list_the_same_changes(tables: list[Table]) -> bool:
    """A risk is accepted for a gain, so its rows may run the other way from those of money."""
    changes: dict[object, set[tuple[object, ...]]] = {}
    for table in tables:
        rows = table.records()
        for name in {row["attribute"] for row in rows}:
            own = tuple(row["change"] for row in rows if row["attribute"] == name)
            changes.setdefault(name, set()).add(own)
    return all(len(own) == 1 for own in changes.values())


def _measure_title(table: Table, *, grouped: bool) -> str:
    """A class model's titles end in the number of classes, and known groups' in their variable."""
    if _BY in table.title:
        return table.title.partition(_BY)[0]
    return table.title.rpartition(", ")[0] if grouped else table.title
