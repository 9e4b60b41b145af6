"""What moved when results were run again, in a few rows for each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from preflab.core.dataset import plain_number
from preflab.core.result import Result
from preflab.core.table import Field, Table
from preflab.study.document import Study
from preflab.study.run import Run

_MOST_MOVERS = 3
_MOST_ROWS = 2000
_UNCERTAINTY = re.compile(r"(^|_)(se|low|high)($|_)")
# Where a result's findings are, by preference. Any main table will do after these.
_FINDINGS = ("shares", "importance", "preference_shares", "means", "difference")
_NOT_FINDINGS = ("fit", "classification", "nested", "mixed_logit", "sample", "preparation")


class _Change(NamedTuple):
    what: str
    before: str
    after: str


def changes_table(before: Study, after: Study, run_ids: Sequence[str]) -> Table | None:
    rows, unmoved = [], []
    for run_id in run_ids:
        old, new = before.get(run_id, Run), after.get(run_id, Run)
        assert old is not None and new is not None
        if found := list(_changes(old.result(), new.result())):
            rows += [(new.name, *change) for change in found]
        else:
            unmoved.append((new.name, "Nothing moved", "", ""))
    rows += unmoved
    if not rows:
        return None
    names, what, was, now = zip(*rows, strict=True)
    return Table(
        "changes",
        "What moved",
        [
            Field("result", "Result", names, "text", grouping=True),
            Field("what", "Figure", what, "text"),
            Field("before", "Before", was, "text", hidden=not any(was)),
            Field("after", "After", now, "text", hidden=not any(now)),
        ],
        note=f"For each result: any change of verdict, sample or solution, and the {_MOST_MOVERS} "
        "main figures that moved most.",
    )


def _changes(old: Result, new: Result) -> Iterator[_Change]:
    was, now = _facts(old), _facts(new)
    yield from (_Change(k, was[k], now[k]) for k in was if now.get(k, was[k]) != was[k])
    if was.get("Solution") != now.get("Solution"):
        return  # 'Class 1' of one solution is not that of another
    for tables in (_findings, _summaries):
        if moved := _movers(tables(old), tables(new)):
            yield from moved
            return
    if was == now and _contents(old.tables) != _contents(new.tables):
        if _numbers(old.tables) == _numbers(new.tables):
            yield _Change("Only the wording changed", "", "")
        elif _numbers(_findings(old)) == _numbers(_findings(new)):
            yield _Change("Only lesser figures moved", "", "")
        else:
            yield _Change("Main figures changed, under other names than before", "", "")


def _movers(old: Sequence[Table], new: Sequence[Table]) -> list[_Change]:
    before, after = _by_place(old), _by_place(new)
    titles, owners = {table.key: table.title for table in new}, dict[str, str]()
    for place in after:
        owners.setdefault(place.name, place.table)

    def label(place: _Place) -> str:
        """A later table with the same rows, such as the complete cases, is named."""
        name = f"{place.name} (row {place.repeat + 1} of these)" if place.repeat else place.name
        return name if owners[place.name] == place.table else f"{titles[place.table]}. {name}"

    moved = [own for own in after if own in before and before[own].text != after[own].text]
    moved.sort(key=lambda own: (owners[own.name] != own.table, -_distance(before[own], after[own])))
    return [_Change(label(own), before[own].text, after[own].text) for own in moved[:_MOST_MOVERS]]


def _contents(tables: Sequence[Table], *, words: bool = True) -> list[list[str]]:
    """As they are shown. Of a table of people, the first rows and the size will do."""
    return [
        [str(table.size), *(field.text(row) for row in range(min(table.size, _MOST_ROWS)))]
        for table in tables
        for field in table.shown
        if words or field.style != "text" or _holds_figures(field)
    ]


def _numbers(tables: Sequence[Table]) -> list[list[str]]:
    return _contents(tables, words=False)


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


class _Place(NamedTuple):
    table: str
    name: str
    repeat: int  # earlier figures of that name in the table


def _by_place(tables: Sequence[Table]) -> dict[_Place, _Figure]:
    found, seen = {}, Counter[tuple[str, str]]()
    for table in tables:
        for name, figure in _figures([table]):
            found[_Place(table.key, name, seen[table.key, name])] = figure
            seen[table.key, name] += 1
    return found


def _summaries(result: Result) -> list[Table]:
    return [t for t in result.tables if t.use != "data" and t.key not in _NOT_FINDINGS]


def _findings(result: Result) -> list[Table]:
    return [table for table in result.tables if table.key in _FINDINGS] or [
        table for table in _summaries(result) if table.use == "main"
    ]


def _figures(tables: Sequence[Table]) -> Iterator[tuple[str, _Figure]]:
    """Each estimate, by its heading and its row's labels. Some are text, such as '3.2 (1.1)'."""
    for table in tables:
        texts = list(takewhile(lambda field: field.style == "text", table.shown))
        labels = texts[:1] + [field for field in texts[1:] if not _holds_figures(field)]
        errors = next((field for field in table.fields if field.key == "se"), None)
        for field in table.shown:
            if field in labels or _UNCERTAINTY.search(field.key) or not _holds_figures(field):
                continue
            for row in range(min(table.size, _MOST_ROWS)):
                if (value := _value(field, row)) is not None:
                    name = ", ".join(filter(None, (str(own.cell(row) or "") for own in labels)))
                    heading = f"{field.span} {field.title}".strip()
                    se = _value(errors, row) if errors else None
                    yield f"{heading}: {name}".strip(": "), _Figure(value, se, field.text(row))


def _holds_figures(field: Field) -> bool:
    if field.style == "text":
        return any(
            "(" in field.text(row) and _value(field, row) for row in range(len(field.values))
        )
    return field.style in ("number", "percent")


def _value(field: Field, row: int) -> float | None:
    if isinstance(cell := field.cell(row), str):
        return plain_number(cell.partition(" ")[0].replace("−", "-").replace(",", ""))
    return cell if isinstance(cell, int | float) else None


def _distance(before: _Figure, after: _Figure) -> float:
    """In standard errors, or else in tenths of the figure's size."""
    unit = before.se or max(abs(before.value), abs(after.value)) / 10 or 1
    return abs(after.value - before.value) / unit
