"""Carrying out a data set's steps, and picking up where an earlier preparation left off."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from preflab.core.dataset import Dataset, fold
from preflab.core.problem import InputError, Note, Problem, refuse, warning
from preflab.core.record import Record
from preflab.data.step import BaseStep, Lookup
from preflab.data.variables import RenameColumn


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
            data = _carry_out(steps[count], steps[:count], data, lookup)
        except InputError as error:
            reason = f"Step {count + 1} ({steps[count].description}) has failed."
            stopped = data.replace(unfinished=reason)
            return Preparation(source, steps, used, stopped, count, error.problems)
    return Preparation(source, steps, used, data, len(steps))


def _carry_out(
    step: BaseStep, before: Sequence[BaseStep], data: Dataset, lookup: Lookup
) -> Dataset:
    if data.columns and not data.size:
        raise refuse("No rows are left to work on.", "", "Change the step that left them all out.")
    changed = step.apply(Dataset(columns=data.columns, rows=data.rows), lookup)
    notes = (*data.notes, *changed.notes, *_too_late(step, before, data))
    return changed.replace(removed=data.removed + changed.removed, notes=notes)


def _too_late(step: BaseStep, before: Sequence[BaseStep], data: Dataset) -> Iterator[Note]:
    """A column that was corrected looks right, while a score made from it earlier is not."""
    now = {fold(name): name for name in data.names}  # by the name that it had at an earlier step
    for number, earlier in reversed(list(enumerate(before, start=1))):
        if isinstance(earlier, RenameColumn) and fold(earlier.name) in now:
            now[fold(earlier.column)] = now.pop(fold(earlier.name))
        names = (now[key] for key in map(fold, earlier.sources) if key in now)
        if name := next((name for name in names if step.corrects(data, name)), None):
            yield warning(
                f"Step {number} ({earlier.description}) used '{name}' as it was before a later "
                "step corrected it. Remove that step and add it again."
            )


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
