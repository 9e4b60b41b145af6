"""A result's per-person values as columns of its data, which follow when it is run again."""

from typing import Any

from preflab.core.dataset import Dataset
from preflab.core.problem import InputError, refuse
from preflab.core.table import Table
from preflab.data.steps.add_person_values import values_step
from preflab.data.steps.registry import AddValues
from preflab.study.document import Study
from preflab.study.fingerprints import columns_read
from preflab.study.items import DataItem
from preflab.study.run import Run


def link_of(run: Run, table: Table) -> dict[str, Any]:
    """The fields by which a step finds the same table again, of the same solution or model."""
    shown = {switch.key: switch.value for switch in run.result().switches if not switch.group}
    return {"result": run.id, "token": run.token, "table_key": table.key, "shown": shown}


def added_values(study: Study, run: Run, table: Table) -> AddValues:
    if not table.identifier and study.is_stale(run):
        cause = "The data have changed, and the result knows people only by their rows."
        raise refuse(cause, run.name, "Run the analysis again first.")
    return _step(study, run, table, study.data(run.sources.get("data", "")))


def _step(study: Study, run: Run, table: Table, data: Dataset) -> AddValues:
    used = columns_read(run.spec, study.inputs(run.sources), "data")
    return values_step(table, data, used, run.name).replace(**link_of(run, table))


def with_renewed_columns(study: Study, run: Run) -> Study:
    """A step that cannot be renewed stays as it was, and so is marked as out of date."""
    item = study.get(run.sources.get("data", ""), DataItem)
    if item is None or not any(getattr(step, "result", "") == run.id for step in item.steps):
        return study
    steps = (
        _renewed(study, run, step)
        if isinstance(step, AddValues) and step.result == run.id
        else step
        for step in item.steps
    )
    return study.put(item.replace(steps=tuple(steps)))


def _renewed(study: Study, run: Run, old: AddValues) -> AddValues:
    run, data = run.replace(view=run.view.changed(old.shown)), study.data(run.sources["data"])
    others = data.select(name for name in data.names if name not in old.made)
    try:
        new = _step(study, run, run.result().table(old.table_key), others)
    except (InputError, KeyError):
        return old
    # Later steps know the columns by name, and a class's probability must stay that class's.
    by_label = {c.label: c.name for c in old.table.columns if c.name in old.made}
    added = [column for column in new.table.columns if column.name in new.made]
    names = [by_label.get(column.label, column.name) for column in added]
    if len(set(names)) == len(names):
        added = [column.replace(name=name) for column, name in zip(added, names, strict=True)]
    return new.replace(table=Dataset.of([*new.table.select(new.keys).columns, *added]))
