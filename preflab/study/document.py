"""The study: data sets, designs and runs, by id. It never changes; an edit makes a new one."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeVar

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError, refuse
from preflab.core.record import Record
from preflab.data.options import ReadOptions
from preflab.data.steps import Step, prepare
from preflab.study.design_item import DesignItem
from preflab.study.run import Run, fingerprint


def new_id() -> str:
    return secrets.token_hex(6)


class DataItem(Record):
    kind: Literal["data"] = "data"
    id: str
    name: str
    source: Dataset
    file: str = ""  # where the source was read from, if it was
    options: ReadOptions = ReadOptions()
    steps: tuple[Step, ...] = ()


Item = DataItem | DesignItem | Run
T = TypeVar("T", bound=Item)


@dataclass(frozen=True)
class Study:
    items: Mapping[str, Item] = field(default_factory=dict)
    # Prepared data sets, handed on through edits that do not touch them.
    prepared: dict[str, Dataset] = field(default_factory=dict, compare=False, repr=False)

    def all(self, kind: type[T]) -> list[T]:
        return [item for item in self.items.values() if isinstance(item, kind)]

    def get(self, item_id: str, kind: type[T]) -> T | None:
        item = self.items.get(item_id)
        return item if isinstance(item, kind) else None

    def put(self, item: Item) -> "Study":
        """Add the item, or replace the one with its id."""
        return self._edited({**self.items, item.id: item}, item.id)

    def remove(self, item_id: str) -> "Study":
        return self._edited({k: item for k, item in self.items.items() if k != item_id}, item_id)

    def _edited(self, items: Mapping[str, Item], changed: str) -> "Study":
        kept = {k: data for k, data in self.prepared.items() if changed not in self._sources(k)}
        return replace(self, items=items, prepared=kept)

    def _sources(self, item_id: str) -> Iterator[str]:
        yield item_id
        if item := self.get(item_id, DataItem):
            for step in item.steps:
                for used in step.uses:
                    yield from self._sources(used)

    def unused_name(self, name: str) -> str:
        taken = {item.name for item in self.items.values()}
        numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
        return name if name not in taken else next(n for n in numbered if n not in taken)

    def value(self, item_id: str) -> Record:
        """What an analysis receives for this input: a prepared data set, a design or a fit."""
        item = self.items.get(item_id)
        if item is None:
            raise refuse("An input is no longer in the study.", "The inputs", "Choose another.")
        if isinstance(item, DesignItem):
            return item.design
        return item.fit if isinstance(item, Run) else self.data(item_id)

    def data(self, item_id: str) -> Dataset:
        if item_id not in self.prepared:
            item = self.get(item_id, DataItem)
            if item is None:
                raise refuse(
                    "A data set is no longer in the study.", "The inputs", "Choose another."
                )
            self.prepared[item_id] = prepare(item.source, item.steps, self.value)
        return self.prepared[item_id]

    def inputs(self, sources: Mapping[str, str]) -> Inputs:
        """The values of inputs that are given by slot and id."""
        return Inputs({slot: self.value(item_id) for slot, item_id in sources.items()})

    @cached_property
    def _stale(self) -> dict[str, bool]:
        return {}

    def is_stale(self, run: Run) -> bool:
        """Whether the rows or columns that the run used have changed, or gone."""
        if run.id not in self._stale:
            try:
                self._stale[run.id] = any(
                    fingerprint(self.value(item_id), run.spec, slot) != run.fingerprints[slot]
                    for slot, item_id in run.sources.items()
                )
            except InputError:
                self._stale[run.id] = True
        return self._stale[run.id]
