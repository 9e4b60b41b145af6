"""What moved when results were run again, in a few rows for each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from preflab.core.result import Result
from preflab.core.table import Field, Table
from preflab.study.document import Study
from preflab.study.run import Run

_MOST_MOVERS = 3
# Where a result's findings are, by preference. Any main table will do after these.
_FINDINGS = ("shares", "importance", "preference_shares", "means", "weights", "trade_offs")
_NOT_FINDINGS = ("fit", "classification", "nested", "mixed_logit", "sample", "preparation")


class _Change(NamedTuple):
    what: str
    before: str
    after: str


def changes_table(before: Study, after: Study, run_ids: Sequence[str]) -> Table | None:
    rows = []
    for run_id in run_ids:
        old, new = before.get(run_id, Run), after.get(run_id, Run)
        assert old is not None and new is not None
        found = list(_changes(old.result(), new.result())) or [_Change("Nothing moved", "", "")]
        rows += [(new.name, *change) for change in found]
    if not rows:
        return None
    names, what, was, now = zip(*rows, strict=True)
    return Table(
        "changes",
        "What moved",
        [
            Field("result", "Result", names, "text", grouping=True),
            Field("what", "Figure", what, "text"),
            Field("before", "Before", was, "text"),
            Field("after", "After", now, "text"),
        ],
        note=f"For each result: any change of verdict, sample or solution, and the {_MOST_MOVERS} "
        "main figures that moved most.",
    )


def _changes(old: Result, new: Result) -> Iterator[_Change]:
    was, now = _facts(old), _facts(new)
    yield from (_Change(k, was[k], now[k]) for k in was if now.get(k, was[k]) != was[k])
    if was.get("Solution") != now.get("Solution"):
        return  # 'Class 1' of one solution is not that of another
    before, after = dict(_figures(old)), dict(_figures(new))
    moved = [
        (_distance(before[name], figure), _Change(name, before[name].text, figure.text))
        for name, figure in after.items()
        if name in before and before[name].text != figure.text
    ]
    moved.sort(key=lambda pair: -pair[0])
    yield from (change for _, change in moved[:_MOST_MOVERS])


def _facts(result: Result) -> dict[str, str]:
    facts = {"Verdict": result.verdict.heading}
    for table in result.tables:
        if table.key == "sample" and (count := table.records()[-1].get("respondents")):
            facts["Respondents"] = f"{count:,}"
    shown = (switch for switch in result.switches if switch.options and not switch.group)
    return facts | {switch.label: switch.options[switch.value] for switch in shown}


class _Figure(NamedTuple):
    value: float
    se: float | None
    text: str


def _figures(result: Result) -> Iterator[tuple[str, _Figure]]:
    """The first number in each row of the tables that hold the findings."""
    tables = [table for table in result.tables if table.key in _FINDINGS[:-2]] or [
        table
        for table in result.tables
        if (table.use == "main" or table.key in _FINDINGS)
        and table.key not in _NOT_FINDINGS
        and table.identifier is None
    ]
    for table in tables:
        numbers = [field for field in table.shown if field.style in ("number", "percent")]
        labels = [f for f in table.shown[: len(table.shown) // 2 + 1] if f.style == "text"][:2]
        errors = next((field for field in table.fields if field.key == "se"), None)
        for row in range(table.size if numbers else 0):
            value, se = numbers[0].cell(row), errors.cell(row) if errors else None
            name = ", ".join(filter(None, (str(field.cell(row) or "") for field in labels)))
            if isinstance(value, int | float):
                heading = f"{numbers[0].span} {numbers[0].title}".strip()
                figure = _Figure(value, se if isinstance(se, float) else None, numbers[0].text(row))
                yield f"{heading}: {name}".removesuffix(": "), figure


def _distance(before: _Figure, after: _Figure) -> float:
    """In standard errors, or else in tenths of the figure's size."""
    unit = before.se or max(abs(before.value), abs(after.value)) / 10
    return abs(after.value - before.value) / unit
