"""A result's tables as journals print them: fewer columns, and classes side by side."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from preflab.core.result import Result
from preflab.core.table import Field, Table
from preflab.export.intervals import interval_name, is_lower_limit
from preflab.export.print_table import MARK, sentences

_LEAST_SHARED_ROWS = 0.6  # or groups side by side would leave the table mostly empty
_FOR_THE_ANALYST = ("unfit for QALYs", "open in its own result")
_SIGNS = "†‡§¶"


def for_journal(table: Table, result: Result) -> Table:
    if any(field.key == "low" for field in table.fields):
        table = _without(table, ("df",), note_words=("degrees of freedom",))
    table = _without(table, (), note_words=_FOR_THE_ANALYST)
    if shape := _SHAPES.get(table.key):
        table = shape(table, result)
    table = _with_fields(
        table, [field for field in table.shown if _has_values(field)] or table.shown
    )
    table = side_by_side(table, _class_headings(result))
    return replace(table, title=table.title.replace(" with intervals", "").rstrip(","))


def _with_fields(table: Table, fields: Sequence[Field]) -> Table:
    return replace(table, fields=fields, links={}, current=None)


def _has_values(field: Field) -> bool:
    return any(field.cell(row) not in (None, "") for row in range(len(field.values)))


def _without(table: Table, keys: Collection[str], *, note_words: Collection[str] = ()) -> Table:
    """Less these columns, and the sentences of its note that have any of these words."""
    kept = (s for s in sentences(table.note) if not any(word in s for word in note_words))
    fields = [field for field in table.fields if field.key not in keys]
    return replace(table, fields=fields, note=" ".join(kept))


def _rows(table: Table, rows: Sequence[int]) -> Table:
    fields = [
        replace(
            field,
            values=[field.values[row] for row in rows],
            bold=frozenset(place for place, row in enumerate(rows) if row in field.bold),
        )
        for field in table.fields
    ]
    return _with_fields(table, fields)


def _named(result: Result, key: str) -> Table | None:
    return next((table for table in result.tables if table.key == key), None)


def _class_headings(result: Result) -> dict[str, str]:
    shares = _named(result, "shares")
    rows: list[dict[str, Any]] = shares.records() if shares else []
    return {r["group"]: f"{r['group']} ({r['share']:.0%})" for r in rows if r.get("group")}


def side_by_side(table: Table, headings: Mapping[str, str]) -> Table:
    """A table that repeats its rows for each group gets a set of columns for each instead."""
    group, *others = table.shown
    count = next((n for n, field in enumerate(others) if field.style != "text"), 0)
    labels, figures = others[:count], others[count:]
    groups = list(dict.fromkeys(group.values))
    if group.key != "group" or not labels or len(groups) < 2:
        return table
    row_of = {
        (group.values[row], tuple(field.values[row] for field in labels)): row
        for row in range(table.size)
    }
    names = list(dict.fromkeys(name for _, name in row_of))
    if len(row_of) < table.size or table.size < _LEAST_SHARED_ROWS * len(names) * len(groups):
        return table
    fields = [replace(f, values=[name[n] for name in names]) for n, f in enumerate(labels)]
    for number, own in enumerate(groups, start=1):
        rows = [row_of.get((own, name)) for name in names]
        fields += [
            replace(
                field,
                key=f"{field.key}_{number}",
                values=[None if row is None else field.values[row] for row in rows],
                span=headings.get(own, own),
                row_digits={
                    n: field.row_digits[r]
                    for n, r in enumerate(rows)
                    if r is not None and r in field.row_digits
                },
                bold=frozenset(place for place, row in enumerate(rows) if row in field.bold),
            )
            for field in _self_explaining(figures, table.note)
            if field.key != "p" or len(groups) < 3
        ]
    return _with_fields(table, fields)


def _self_explaining(fields: Sequence[Field], note: str) -> list[Field]:
    """With titles that do without the heading above them, which a group's name replaces."""
    found = []
    for place, field in enumerate(fields):
        title = field.title
        if is_lower_limit(fields, place) or (place and is_lower_limit(fields, place - 1)):
            title = f"{interval_name(field, note)}, {title.lower()}"
        elif field.span and title != "SE":
            name = field.span.partition(",")[0]
            title = name if title in ("Estimate", "Value") else f"{name}: {title}"
        found.append(replace(field, title=title))
    return found


def _weights(table: Table, result: Result) -> Table:
    """The means and standard deviations of a mixed logit stand together."""
    variation, keys = _named(result, "variation"), [field.key for field in table.shown]
    if variation is None or keys[0] == "group":
        return table
    row_of = {row.get("term"): place for place, row in enumerate(variation.records())}
    rows = [row_of.get(row.get("term")) for row in table.records()]
    spreads = [
        replace(field, values=[None if row is None else field.values[row] for row in rows])
        for field in variation.shown
        if field.key.partition("_")[0] == "sd"
    ]
    name = interval_name(table.shown[keys.index("low")], table.note)
    means = [
        replace(field, span="Mean") if field.style != "text" else field for field in table.shown
    ]
    fields = [
        replace(field, title=f"{name}, {field.title.lower()}")
        if field.key.endswith(("low", "high"))
        else field
        for field in (*means, *spreads)
    ]
    kept = _without(table, (), note_words=("shown by their means", "Posterior means"))
    note = "The standard deviation is of people's weights. A weight that has none is fixed."
    title = "Preference weights" if "weights" in table.title else table.title
    return replace(_with_fields(table, fields), note=f"{kept.note} {note}", title=title)


def _fit(table: Table, _result: Result) -> Table:
    rows = table.records()
    several = any(row.get("entropy") is not None for row in rows)
    wanted = ("entropy", "smallest_class") if several else ()
    lesser = {"aic3", "adjusted_bic", "caic", "hqic", "starts", "reached_best"}
    lesser |= {"remarks"} if all(row.get("remarks") == "Converged" for row in rows) else set()
    lesser |= {"converged"} if all(row.get("converged") is True for row in rows) else set()
    lesser |= {"aic", "bic"} if "psi" in rows[0] else set()  # a conditional likelihood's
    table = _without(table, lesser, note_words=("Each criterion", "BIC counts people"))
    figures = [field for field in table.shown if field.key != "remarks"]
    added = [replace(field, hidden=False) for field in table.fields if field.key in wanted]
    fields = [*figures, *(f for f in added if f.key not in [own.key for own in figures])]
    fields += [field for field in table.shown if field.key == "remarks"]
    note = " A relative entropy of 1 means that everyone's class is certain." if several else ""
    return replace(_with_fields(table, fields), note=table.note + note)


def _membership(table: Table, _result: Result) -> Table:
    rows = [n for n, row in enumerate(table.records()) if row.get("term") != "Constant"]
    kept = _without(table, ("estimate", "se"), note_words=("For a constant",))
    return _rows(kept, rows) if rows else table


def trade_offs(table: Table, _result: Result | None = None) -> Table:
    """With one interval, the simulated one, and footnote signs for its cautions."""
    fields = {field.key: field for field in table.fields}
    if "simulated_low" in fields and _has_values(fields["simulated_low"]):
        table = _without(table, ("se", "low", "high"))
    cautions = list(fields["caution"].values) if "caution" in fields else []
    signs = dict(zip(dict.fromkeys(filter(None, cautions)), _SIGNS, strict=False))
    marked = []
    for field in _without(table, ("caution",)).fields:
        marked.append(field)
        if signs and field.key == ("simulated_high" if "simulated_high" in fields else "high"):
            values = [signs.get(text, text) for text in cautions]
            marked.append(Field(MARK, "Note", values, "text"))
    marked = [replace(f, grouping=True) if f.key == "attribute" else f for f in marked]
    legend = "".join(f" {sign} {_CAUTIONS.get(text, text)}." for text, sign in signs.items())
    return replace(table, fields=marked, note=table.note + legend)


def _accuracy(table: Table, _result: Result) -> Table:
    table = _without(table, ("splits", "failed"))
    span = next((field.span for field in table.shown if field.key == "cv_r2"), "")
    errors = [
        replace(field, hidden=False, span=span, title=field.key.removeprefix("cv_").upper())
        for field in table.fields
        if field.key in ("cv_mae", "cv_rmse") and span
    ]
    return _with_fields(table, [*table.shown, *errors])


def _coefficients(table: Table, _result: Result) -> Table:
    """What a reader needs in order to apply the mapping."""
    lesser = ("gain", "odds_ratio", "odds_low", "odds_high")
    return _without(table, lesser, note_words=("R² gain",))


_CAUTIONS = {
    "Beyond the levels": "Beyond the range of the levels shown",
    "More than is possible": "Over 100 percentage points, which is impossible: "
    "no level of this risk would offset the change",
}
_SHAPES: dict[str, Callable[[Table, Result], Table]] = {
    "weights": _weights,
    "fit": _fit,
    "membership": _membership,
    "trade_offs": trade_offs,
    "average_trade_offs": trade_offs,
    "accuracy": _accuracy,
    "coefficients": _coefficients,
    "importance": lambda table, _: _without(table, ("levels",)),
    "iterations": lambda table, _: _without(table, ("by",)),
}
