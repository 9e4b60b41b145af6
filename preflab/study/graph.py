"""What rests on what: a study's items as a graph."""

from collections.abc import Collection, Iterable, Sequence

from preflab.core.dataset import fold
from preflab.core.problem import refuse
from preflab.data.recorded_once import FILL_COMMAND
from preflab.data.steps.base import BaseStep
from preflab.data.steps.registry import AddValues
from preflab.study.document import Study
from preflab.study.fingerprints import columns_read
from preflab.study.flagged import flagger
from preflab.study.items import DataItem, Item
from preflab.study.run import Run


def parents(item: Item) -> list[str]:
    if isinstance(item, DataItem):
        return [other for step in item.steps for other in step.uses]
    return list(item.sources.values()) if isinstance(item, Run) else []


def descendants(study: Study, item_ids: Iterable[str]) -> list[Item]:
    """Everything that rests on these items, however remotely, in the order of the study."""
    found: set[str] = set()
    reached = set(item_ids)
    while reached:
        children = (item.id for item in study.items.values() if reached & set(parents(item)))
        reached = set(children) - found
        found |= reached
    return [item for item in study.items.values() if item.id in found]


def refuse_circle(study: Study, data_id: str, step: BaseStep) -> None:
    """For a step that is to be added to that data set."""
    for item in descendants(study, [data_id]):
        if item.id in step.uses:
            raise refuse(
                f"'{item.name}' is made from these data, so it cannot be added to them.",
                "",
                "Choose another data set. To give later visits the values of the first, choose "
                f"Columns > {FILL_COMMAND}.",
            )


def ancestors(study: Study, item_id: str, *, flaggers: bool = False) -> list[Item]:
    """The nearest first. They include the results that columns of its data were added from.

    With `flaggers`, they also include the results that say who is left out of its data.
    """
    found: dict[str, Item] = {}
    waiting = [item_id]
    while waiting:
        if (item := study.items.get(waiting.pop(0))) is None or item.id in found:
            continue
        found[item.id] = item
        steps = item.steps if isinstance(item, DataItem) else ()
        waiting += [*parents(item), *(s.result for s in steps if isinstance(s, AddValues))]
        waiting += map(flagger, steps if flaggers else ())
    return [item for item in found.values() if item.id != item_id]


def first_in_order(study: Study, runs: Sequence[Run]) -> Run:
    """One that rests on none of the others, or else on the fewest."""
    ids = {run.id for run in runs}
    earlier = {run.id: ancestors(study, run.id, flaggers=True) for run in runs}
    return min(runs, key=lambda run: sum(item.id in ids for item in earlier[run.id]))


def uses_any(study: Study, run: Run, data_id: str, columns: Collection[str]) -> bool:
    """Whether the run read any of these columns of that data set."""
    inputs = study.inputs({s: key for s, key in run.sources.items() if key in study.items})
    read = (columns_read(run.spec, inputs, s) for s, key in run.sources.items() if key == data_id)
    return any(set(map(fold, columns)) & set(map(fold, names)) for names in read)


def stranded(before: Study, after: Study) -> list[Item]:
    """What is left in the study, but has lost an item or a column that it rests on."""
    lost = before.items.keys() - after.items.keys()
    for item in after.all(DataItem):
        if item.id in before.items:
            gone = set(before.data(item.id).names) - set(after.data(item.id).names)
            lost |= {
                run.id for run in after.all(Run) if gone and uses_any(before, run, item.id, gone)
            }
    lost |= {item.id for item in descendants(before, lost)}
    return [item for item in after.items.values() if item.id in lost]
