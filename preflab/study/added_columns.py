"""A result's per-person values as columns of its data, which follow when it is run again."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError, refuse
from preflab.core.table import Table
from preflab.data.steps.add_person_values import values_step
from preflab.data.steps.mentions import step_mentions
from preflab.data.steps.registry import AddValues
from preflab.sample.numbered_tasks import FindsPeople
from preflab.study.carrying import carried_over
from preflab.study.document import Study
from preflab.study.fingerprints import columns_read
from preflab.study.freshness import as_read_by
from preflab.study.items import DataItem
from preflab.study.run import Run


def link_of(run: Run, table: Table) -> dict[str, Any]:
    """The fields by which a step finds the same table again, of the same solution or model."""
    shown = {switch.key: switch.value for switch in run.result().switches if not switch.group}
    # Formulas know classes by name, so the step keeps the names that it was given.
    return {
        "result": run.id,
        "token": run.token,
        "table_key": table.key,
        "shown": shown | _class_names(run),
    }


def _class_names(run: Run) -> dict[str, str]:
    opened = (g for g in run.fit.groupings(run.view) if g.is_open and g.named)
    return {key: name for g in opened for key, name in zip(g.keys, g.names, strict=True)}


def added_values(study: Study, run: Run, table: Table) -> AddValues:
    if (not table.identifier or run.fit.drawn_rows() is not None) and study.is_stale(run):
        cause = "The data have changed, and the result knows people only by their rows."
        raise refuse(cause, run.name, "Run the analysis again first.")
    return _step(study, run, table, study.data(run.sources.get("data", "")))


def _step(study: Study, run: Run, table: Table, data: Dataset) -> AddValues:
    used = columns_read(run.spec, study.inputs(run.sources), "data")
    first, *others = table.fields
    if suffix := run.fit.column_suffix():
        others = [f if f.key in used else replace(f, key=f"{f.key}_{suffix}") for f in others]
        table = replace(table, fields=[first, *others])
    if (drawn_r := run.fit.drawn_rows()) is not None:
        read = as_read_by(study, run).data(run.sources["data"])
        data = read.select(name for name in read.names if name in data.names)
    elif not table.identifier and np.array_equal(first.values, data.rows):
        # After a reshape several rows have one number, but these stand in the same order.
        data = data.replace(rows=np.arange(data.size))
        table = replace(table, fields=[replace(first, values=data.rows), *others])
    step = values_step(table, data, used, run.name, drawn_r).replace(**link_of(run, table))
    if isinstance(run.spec, FindsPeople) and run.spec.numbers_tasks and table.identifier:
        read = as_read_by(study, run).data(run.sources["data"])
        return _for_every_task(step, run.spec.first_tasks(read))
    return step


def _for_every_task(step: AddValues, firsts: Mapping[str, str]) -> AddValues:
    """The result knows each person by their first task, but the values belong to all of them."""
    people = step.table.column(step.keys[0])
    row = {people.text(index): index for index in range(step.table.size)}
    tasks = [task for task, first in firsts.items() if first in row]
    table = step.table.take(np.array([row[firsts[task]] for task in tasks], dtype=np.intp))
    return step.replace(table=table.with_column(Column.of(people.name, tasks, kind="identifier")))


def with_renewed_columns(study: Study, old: Run, fresh: Run) -> Study:
    """For a study in which `fresh` has just taken the place of `old`.

    A step that cannot be renewed stays as it was, and so is marked as out of date.
    """

    def renewed(step: AddValues) -> AddValues:
        # The names in a step from a still earlier fit may be those of other classes by now.
        shown = step.shown if step.token == old.token else _without_names(step.shown, old)
        view = carried_over(old.replace(view=old.view.changed(shown)), fresh).run.view
        # Columns that were added from another model than the open one keep that model.
        own = {key: shown[key] for key in fresh.fit.overrules(old.fit) if key in shown}
        if own and not own.items() <= {s.key: s.value for s in old.result().switches}.items():
            view = view.changed(own)
        new = _remade(study, fresh.replace(view=view), step)
        # Later steps know the columns by name, and a class's probability must stay that class's.
        by_label = {c.label: c.name for c in step.table.columns if c.name in step.made}
        added = new.table.select(new.made).columns
        return _with_names(new, [by_label.get(column.label, column.name) for column in added])

    return _with_each_step(study, fresh, renewed)


def with_renamed_classes(study: Study, run: Run) -> Study:
    """The new names reach the data, unless some step or result goes by the old ones."""

    def renamed(step: AddValues) -> AddValues:
        own = run.replace(view=run.view.changed(_without_names(step.shown, run)))
        if step.token != run.token or _class_names(own).items() <= step.shown.items():
            return step
        worded = [c.name for c in step.table.select(step.made).columns if c.texts is not None]
        steps = (s for item in study.all(DataItem) for s in item.steps if s is not step)
        if any(step_mentions(other, worded) for other in steps):
            return step
        if any(set(worded) & set(other.spec.used_columns()) for other in study.all(Run)):
            return step
        return _with_names(_remade(study, own, step), step.made)

    return _with_each_step(study, run, renamed)


def _without_names(shown: Mapping[str, str], run: Run) -> dict[str, str]:
    named = {key for g in run.fit.groupings(run.view) if g.named for key in g.keys}
    return {key: value for key, value in shown.items() if key not in named}


def _with_each_step(study: Study, run: Run, change: Callable[[AddValues], AddValues]) -> Study:
    item = study.get(run.sources.get("data", ""), DataItem)
    if item is None:
        return study
    steps = list(item.steps)
    for place, step in enumerate(item.steps):
        if isinstance(step, AddValues) and step.result == run.id:
            with suppress(InputError, KeyError):
                steps[place] = change(step)
    if all(new is old for new, old in zip(steps, item.steps, strict=True)):
        return study
    return study.put(item.replace(steps=tuple(steps)))


def _remade(study: Study, run: Run, old: AddValues) -> AddValues:
    study = as_read_by(study, run)
    data = study.data(run.sources["data"])
    others = data.select(name for name in data.names if name not in old.made)
    return _step(study, run, run.result().table(old.table_key), others)


def _with_names(step: AddValues, names: Sequence[str]) -> AddValues:
    added = step.table.select(step.made).columns
    if not len(set(names)) == len(names) == len(added):
        return step
    named = (column.replace(name=name) for column, name in zip(added, names, strict=True))
    return step.replace(table=Dataset.of([*step.table.select(step.keys).columns, *named]))
