"""Carrying out a data set's steps, and picking up where an earlier preparation left off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from preflab.core.dataset import Dataset
from preflab.core.problem import InputError, Problem
from preflab.core.record import Record
from preflab.data.step import BaseStep, Lookup


@dataclass(frozen=True, eq=False)
class Preparation:
    source: Dataset
    steps: Sequence[BaseStep]
    used: Mapping[str, Record | None]  # the other inputs, as they were
    data: Dataset
    count: int  # of the steps that were carried out
    problems: tuple[Problem, ...] = ()  # why the next one failed
    fingerprints: dict[tuple[str, ...], str] = field(default_factory=dict)  # by columns used


def prepare(
    source: Dataset, steps: Sequence[BaseStep], lookup: Lookup, earlier: Preparation | None = None
) -> Preparation:
    """Stops at a step that fails, since the later ones may rely on it."""
    used = {other: _available(lookup, other) for step in steps for other in step.uses}
    data, start = source, 0
    if earlier is not None and _leads_to(earlier, source, steps, used):
        if len(earlier.steps) == len(steps):
            return earlier
        if not earlier.problems:
            data, start = earlier.data, earlier.count
    for count in range(start, len(steps)):
        try:
            data = carry_out(steps[count], data, lookup)
        except InputError as error:
            reason = f"Step {count + 1} ({steps[count].description}) has failed."
            stopped = data.replace(unfinished=reason)
            return Preparation(source, steps, used, stopped, count, error.problems)
    return Preparation(source, steps, used, data, len(steps))


def carry_out(step: BaseStep, data: Dataset, lookup: Lookup) -> Dataset:
    changed = step.apply(Dataset(columns=data.columns, rows=data.rows), lookup)
    return changed.replace(removed=data.removed + changed.removed, notes=data.notes + changed.notes)


def _available(lookup: Lookup, item_id: str) -> Record | None:
    try:
        return lookup(item_id)
    except InputError:
        return None


def _leads_to(
    earlier: Preparation,
    source: Dataset,
    steps: Sequence[BaseStep],
    used: Mapping[str, Record | None],
) -> bool:
    return (
        earlier.source is source
        and len(earlier.steps) <= len(steps)
        and all(old is new for old, new in zip(earlier.steps, steps, strict=False))
        and all(used[other] is value for other, value in earlier.used.items())
    )
