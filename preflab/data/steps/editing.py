"""Steps that concern particular rows. They find them by what they hold, never by position."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, level_key, plain_number
from preflab.core.problem import counted, info, quoted, refuse
from preflab.core.record import Ints, Record
from preflab.data.column_names import ALTERNATIVE, TASK, find_named, guess_respondent
from preflab.data.respondents import place_in_group
from preflab.data.steps.base import BaseStep, Lookup, with_new_column
from preflab.data.steps.variables import cell_text, is_code, with_texts
from preflab.numerics.grouping import distinct_rows

_MOST_KEYS = 8
BY_HAND = "Rows removed by hand"


class RowKey(Record):
    values: tuple[str, ...]  # in the step's key columns
    nth: int = 0  # among the rows that hold just those


class Edit(RowKey):
    column: str
    was: str
    value: str


def key_columns(data: Dataset) -> tuple[str, ...]:
    """The columns by which a row can be found again in a newer export."""
    if respondent := guess_respondent(data):
        named = (respondent, find_named(data.names, TASK), find_named(data.names, ALTERNATIVE))
        return tuple(dict.fromkeys(filter(None, named)))
    return data.names[:_MOST_KEYS]


def _groups(
    data: Dataset, keys: Sequence[str], wanted: Sequence[Sequence[str]]
) -> tuple[Ints, Ints]:
    """One numbering of the data's rows and the wanted rows, in which equal keys are equal."""
    parts = []
    for name, texts in zip(keys, wanted, strict=True):
        codes_r, known = data.column(name).coded()
        position = {text: index for index, text in enumerate(known)} | {"": -1}
        found = [position.setdefault(text, len(position)) for text in texts]
        parts.append(np.append(codes_r, np.array(found, dtype=np.intp)))
    group, _ = distinct_rows(parts)
    return group[: data.size], group[data.size :]


def row_keys(data: Dataset, keys: Sequence[str], rows: Sequence[int]) -> list[RowKey]:
    group_r, _ = distinct_rows(data.column(name).coded()[0] for name in keys)
    nth_r = place_in_group(group_r)
    columns = [data.column(name) for name in keys]
    return [RowKey(values=tuple(c.text(r) for c in columns), nth=int(nth_r[r])) for r in rows]


def _locate(data: Dataset, keys: Sequence[str], rows: Sequence[RowKey]) -> Ints:
    """Each row's position in the data, or -1."""
    if not keys or not rows or any(len(row.values) != len(keys) or row.nth < 0 for row in rows):
        raise refuse("The step does not say which rows it means.", "", "Remove it.")
    group_r, group_w = _groups(data, keys, list(zip(*(row.values for row in rows), strict=True)))
    order = np.argsort(group_r, kind="stable")
    place_w = np.searchsorted(group_r[order], group_w) + [row.nth for row in rows]
    within_w = place_w < np.searchsorted(group_r[order], group_w, "right")
    return np.append(order, -1)[np.where(within_w, place_w, -1)]


def _described(keys: Sequence[str], row: RowKey) -> str:
    return ", ".join(f"{k} {v or '(empty)'}" for k, v in zip(keys[:3], row.values, strict=False))


class EditCells(BaseStep):
    step: Literal["edit"] = "edit"
    keys: tuple[str, ...]
    edits: tuple[Edit, ...]

    @staticmethod
    def of(
        data: Dataset, values: Mapping[tuple[int, str], str], keys: tuple[str, ...] = ()
    ) -> "EditCells":
        """From new values by row position and column name."""
        keys = keys or key_columns(data)
        found = row_keys(data, keys, [row for row, _ in values])
        columns = {name: data.column(name) for name in {name for _, name in values}}
        edits = (
            Edit(**dict(key), column=name, was=columns[name].text(row), value=cell_text(value))
            for key, ((row, name), value) in zip(found, values.items(), strict=True)
        )
        return EditCells(keys=keys, edits=tuple(edits))

    @property
    def description(self) -> str:
        if len(self.edits) != 1:
            names = dict.fromkeys(edit.column for edit in self.edits)
            return f"Edit {counted(len(self.edits), 'cell')} of {quoted(names, 2)}"
        edit = self.edits[0]
        change = f"from {edit.was or 'empty'} to {edit.value or 'empty'}"
        return f"Change '{edit.column}' {change} ({_described(self.keys, edit)})"

    @property
    def overwrites(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(edit.column for edit in self.edits))

    def with_later(self, data: Dataset, later: "EditCells") -> "EditCells":
        """One step for both, which must both have been made for these data."""
        if later.keys != self.keys:
            later = EditCells.of(data, later.cells(data), self.keys)
        by_cell = {(e.values, e.nth, e.column): e for e in (*self.edits, *later.edits)}
        return self.replace(edits=tuple(e for e in by_cell.values() if e.value != e.was))

    def cells(self, data: Dataset) -> dict[tuple[int, str], str]:
        rows = _locate(data, self.keys, self.edits).tolist()
        return {(row, edit.column): edit.value for row, edit in zip(rows, self.edits, strict=True)}

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        by_column: dict[str, dict[int, str]] = {}
        columns = {name: data.column(name) for name in {edit.column for edit in self.edits}}
        for edit, row in zip(self.edits, _locate(data, self.keys, self.edits), strict=True):
            now = columns[edit.column].text(row) if row >= 0 else None
            if now not in (edit.was, edit.value):
                found = "its row is gone" if now is None else f"it now holds '{now}'"
                raise refuse(
                    f"The cell that was edited held '{edit.was}', but {found}.",
                    f"Column '{edit.column}', {_described(self.keys, edit)}",
                    "Remove this step, and edit the cell again if it still needs it.",
                    data.rows[[row]] if row >= 0 else (),
                )
            by_column.setdefault(edit.column, {})[int(row)] = edit.value
        for name, values in by_column.items():
            data = data.with_column(_edited(columns[name], values))
        return data


def _edited(column: Column, values: Mapping[int, str]) -> Column:
    rows, typed = list(values), list(values.values())
    words = [text for text in typed if text and plain_number(text) is None]
    if words and column.kind == "numeric":
        remedy = "Write decimals with a point. To enter words, make the column categorical first."
        raise refuse(f"'{words[0]}' is not a number.", f"Column '{column.name}'", remedy)
    coded = column.kind == "identifier" and any(map(is_code, typed))
    if column.texts is None and not words and not coded:
        cells = column.cells.astype(float)
        cells[rows] = [float(text or "nan") for text in typed]
        return column.replace(cells=cells)
    codes_r, texts = column.coded()
    codes_r[rows] = len(texts) + np.arange(len(rows))
    if column.kind != "identifier":  # a level may be typed in any letter case, or by its number
        known = {level_key(text): text for text in texts}
        labelled = zip(column.values or (), column.texts or (), strict=False)
        known = {cell_text(repr(value)): text for value, text in labelled} | known
        typed = [known.get(level_key(text), text) for text in typed]
    return with_texts(column, codes_r, (*texts, *typed))


class DeleteRows(BaseStep):
    step: Literal["delete-rows"] = "delete-rows"
    keys: tuple[str, ...]
    rows: tuple[RowKey, ...]
    reason: str = ""  # for the account of who was left out

    @staticmethod
    def of(data: Dataset, rows: Sequence[int]) -> "DeleteRows":
        keys = key_columns(data)
        return DeleteRows(keys=keys, rows=tuple(row_keys(data, keys, rows)))

    @property
    def description(self) -> str:
        first = f" ({_described(self.keys, self.rows[0])})" if len(self.rows) == 1 else ""
        why = f": {self.reason}" if self.reason else ""
        return f"Leave out {counted(len(self.rows), 'row')}{first}{why}"

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        found = _locate(data, self.keys, self.rows)
        return data.without(np.isin(np.arange(data.size), found), self.reason or BY_HAND)


class AddValues(BaseStep):
    """Adds the other columns of `table` to every row that has the same values in `keys`."""

    step: Literal["add-values"] = "add-values"
    keys: tuple[str, ...]
    table: Dataset
    origin: str = ""  # the name of the result that the values come from
    # How a study finds them again when that result is run again:
    link_fields: ClassVar[tuple[str, ...]] = ("result", "token", "table_key", "shown")
    result: str = ""  # its id
    token: str = ""  # of the fit that gave these values
    table_key: str = ""
    shown: Mapping[str, str] = {}  # the solution or model that was open

    @property
    def made(self) -> tuple[str, ...]:
        return tuple(column.name for column in self._added)

    @property
    def matches_by(self) -> tuple[str, ...]:
        return self.keys

    @property
    def _added(self) -> list[Column]:
        return [column for column in self.table.columns if column.name not in self.keys]

    @property
    def description(self) -> str:
        origin = f" from {self.origin}" if self.origin else ""
        return f"Add {quoted((column.name for column in self._added), 2)}{origin}"

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        if not self.keys or not self.table.size:
            raise refuse("The step has no values, or no identifier.", "", "Remove it.")
        own = [self.table.column(name) for name in self.keys]
        wanted = [[column.text(row) for row in range(self.table.size)] for column in own]
        group_r, group_w = _groups(data, self.keys, wanted)
        source_g = np.full(max(group_r.max(initial=0), group_w.max()) + 1, -1)
        source_g[group_w] = np.arange(len(group_w))
        source_r, place = source_g[group_r], f"Matching on {quoted(self.keys, 3)}"
        if not (source_r >= 0).any():
            cause = "None of the people that the values belong to is in these data."
            raise refuse(cause, place, "Remove this step, or add the values to their own data.")
        for column in self._added:
            twins = column.cells[source_g[group_w]]
            if not np.allclose(column.cells, twins, rtol=1e-9, equal_nan=True):
                cause = f"People who cannot be told apart have different '{column.name}'."
                raise refuse(cause, place, "Give each person an identifier, and run it again.")
            cells = np.append(column.cells, np.nan if column.texts is None else -1)[source_r]
            data = with_new_column(data, column.replace(cells=cells, missing_codes=()))
        # A linked result accounts for its own sample, which later steps may have narrowed.
        if not self.result and (lacking := int((source_r < 0).sum())):
            text = f"{self.description}: {counted(lacking, 'row has', 'rows have')} no value."
            return data.replace(notes=(info(text),))
        return data
