"""Entering a correction among the steps, before whatever was worked out from the cells.

That may be before a join or a reshape, or in the data set that a column was copied from.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import refuse
from preflab.data.column_names import guess_respondent
from preflab.data.steps import placing
from preflab.data.steps.base import BaseStep
from preflab.data.steps.editing import BY_HAND
from preflab.data.steps.placing import earliest_place, reads_any
from preflab.data.steps.registry import DeleteRows, EditCells, MissingCodes, Recode, ReverseScore
from preflab.numerics.grouping import distinct_rows
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.lineage import Origin, origins, origins_to_correct, positions, readers

Cells = Mapping[tuple[int, str], str]  # new texts, by position in the prepared data and column
Change = Callable[[Study, DataItem], Study]


def with_edits(study: Study, item: DataItem, cells: Cells) -> Study:
    """Edits gather in one step, so that opening a study does not replay them one by one."""
    early = _edited_early(study, item, cells)
    before, after = study.data(item.id), early.data(item.id)
    if not after.unfinished and _removed_by_hand(study, after) == _removed_by_hand(study, before):
        return early
    # A later step knew a row by the very cell that was edited.
    return study.put(_edited(study, item, cells, len(item.steps)))


def for_whole_people(study: Study, item: DataItem, cells: Cells) -> Cells:
    """With each person's other rows, where a column says the same on all of everyone's rows and
    the edit would not reach them by itself."""
    data, wider = study.data(item.id), dict[tuple[int, str], str]()
    if not (respondent := guess_respondent(data)):
        return cells
    person_r, first_n = distinct_rows([data.column(respondent).coded()[0]])
    for name in {name for _, name in cells} - {respondent}:
        own_r = data.column(name).cells
        if np.array_equal(own_r, own_r[first_n][person_r], equal_nan=True):
            texts = {int(person_r[row]): text for (row, own), text in cells.items() if own == name}
            rows = np.flatnonzero(np.isin(person_r, list(texts))).tolist()
            wider |= {(row, name): texts[int(person_r[row])] for row in rows}
    if not (others := wider.keys() - cells.keys()):
        return cells
    after = with_edits(study, item, cells).data(item.id)
    kept = after.size != data.size or any(
        after.column(name).text(row) == data.column(name).text(row) for row, name in others
    )
    return {**wider, **cells} if kept else cells


def _removed_by_hand(study: Study, data: Dataset) -> list[list[int]]:
    steps = (step for item in study.all(DataItem) for step in item.steps)
    reasons = {step.reason or BY_HAND for step in steps if isinstance(step, DeleteRows)}
    return [removal.data.rows.tolist() for removal in data.removed if removal.reason in reasons]


def _edited_early(study: Study, item: DataItem, cells: Cells) -> Study:
    own, passed = dict(cells), dict[str, tuple[Origin, dict[tuple[int, str], str]]]()
    for name in dict.fromkeys(name for _, name in cells):
        for origin in origins_to_correct(study, item, name):
            source_r = origin.rows()
            if (source_r < 0).all():
                raise refuse(
                    "The cell stands for several rows of the table that it came from.",
                    f"Column '{name}'",
                    f"Correct those rows in '{origin.table.name}', where a step uses them.",
                )
            there = passed.setdefault(origin.table.id, (origin, {}))[1]
            for row in (row for row, column in cells if column == name and source_r[row] >= 0):
                text = own.pop((row, name))
                if there.setdefault((int(source_r[row]), origin.column), text) != text:
                    raise refuse(
                        "Cells that are copies of one answer were given different values.",
                        f"Column '{name}'",
                        "Edit one of them, and the others follow.",
                    )
    if own:
        place = earliest_place(item.steps, {name for _, name in own})[0]
        study = study.put(_edited(study, item, own, place))
    for origin, there in passed.values():
        study = _at(study, origin, partial(with_edits, cells=there))
    return study


def _at(study: Study, origin: Origin, change: Change) -> Study:
    """Make the change in the earlier table, and then go on with the steps that follow it."""
    table = study.get(origin.table.id, DataItem)
    assert table is not None
    if table.id != origin.item.id:
        return change(study, table)
    copier = origin.item.steps[origin.place]
    place = next(n for n, step in enumerate(table.steps) if step is copier)
    head = table.replace(steps=table.steps[:place])
    changed = change(study.put(head), head)
    done = changed.get(table.id, DataItem) or head
    return changed.put(done.replace(steps=(*done.steps, *table.steps[place:])))


def _edited(study: Study, item: DataItem, cells: Cells, place: int) -> DataItem:
    steps, columns = item.steps, {name for _, name in cells}
    earlier = _edits_to_join(steps, place, columns)
    place = place if earlier is None else earlier
    start, position_r = study.data_before(item.id, place), positions(study, item, place)
    names = earliest_place(steps[place:], columns, past_edits=True)[1]
    step = EditCells.of(
        start,
        {(int(position_r[row]), names[name]): text for (row, name), text in cells.items()},
    )
    rest = steps[place:]
    if earlier is not None and isinstance(first := rest[0], EditCells):
        step, rest = first.with_later(start, step), rest[1:]
    return item.replace(steps=(*steps[:place], *([step] if step.edits else []), *rest))


def _edits_to_join(steps: Sequence[BaseStep], place: int, columns: set[str]) -> int | None:
    """The first step of edits from just before `place` on, unless the columns are read by then."""
    for index in range(max(place - 1, 0), len(steps)):
        if isinstance(steps[index], EditCells):
            return index
        if index >= place and reads_any(steps, index, columns):
            break
    return None


def _with_steps(
    study: Study, item_id: str, change: Callable[[Sequence[BaseStep]], Sequence[BaseStep]]
) -> Study:
    item = study.get(item_id, DataItem)
    assert item is not None
    return study.put(item.replace(steps=tuple(change(item.steps))))


def _passed_back(
    study: Study, item: DataItem, names: Collection[str], values: Collection[str]
) -> tuple[list[str], list[dict[str, list[Origin]]]]:
    """The columns to correct here; and for each earlier table, the origins of the others."""
    own, by_table = [], dict[str, dict[str, list[Origin]]]()
    for name in names:
        found = origins_to_correct(study, item, name, values)
        own += [] if found else [name]
        for origin in found:
            by_table.setdefault(origin.table.id, {}).setdefault(name, []).append(origin)
    return own, list(by_table.values())


def with_codes(study: Study, item: DataItem, step: MissingCodes) -> Study:
    values = {code for codes in step.codes.values() for code in codes}
    own, passed = _passed_back(study, item, step.codes, values)
    here = step.replace(codes={name: step.codes[name] for name in own})
    if here.codes or here.real:
        study = _with_steps(study, item.id, partial(placing.with_codes, new=here))
    for found in passed:
        codes = {o.column: step.codes[name] for name, each in found.items() for o in each}
        change = partial(with_codes, step=MissingCodes(codes=codes))
        study = _at(study, next(iter(found.values()))[0], change)
    return study


def without_codes(study: Study, item: DataItem, name: str, codes: Collection[str]) -> Study:
    """They count as values again, wherever they were declared."""
    for origin in origins(study, item, name) if codes else ():
        if origin.is_copied and set(codes) & set(origin.data.column(origin.column).missing_codes):
            study = _at(study, origin, partial(without_codes, name=origin.column, codes=codes))
    return _with_steps(study, item.id, partial(placing.without_codes, column=name, codes=codes))


def made_from(study: Study, item: DataItem, step: Recode | ReverseScore) -> list[str]:
    """The columns that earlier steps worked out from what `step` changes."""
    found = (reader for name in step.overwrites for reader in readers(study, item, name))
    return list(dict.fromkeys(name for reader in found if reader.sources for name in reader.made))


def with_recoding(study: Study, item: DataItem, step: Recode | ReverseScore) -> Study:
    """For a change that the user says is a correction."""
    own, passed = _passed_back(study, item, step.overwrites, placing.values_changed(step))
    for here in placing.applied_to(step, own):
        study = _with_steps(study, item.id, partial(placing.with_correction, new=here))
    for found in passed:
        each = [origin for own_origins in found.values() for origin in own_origins]
        for there in placing.applied_to(step, [origin.column for origin in each]):
            study = _at(study, each[0], partial(with_recoding, step=there))
    return study
