"""The study: data sets, designs and runs, by id. It never changes; an edit makes a new one."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import refuse
from preflab.core.record import Record
from preflab.data.steps.base import BaseStep
from preflab.data.steps.replay import Preparation, prepare
from preflab.study.freshness import Freshness
from preflab.study.items import (
    MANUSCRIPT,
    DataItem,
    DesignItem,
    Item,
    ManuscriptItem,
    QuestionnaireItem,
)
from preflab.study.log import LogEntry
from preflab.study.run import Run

T = TypeVar("T", bound=Item)


@dataclass(frozen=True)
class Unreadable:
    """An item that could not be read. It is saved again as it was, for a later version to try."""

    name: str
    reason: str
    saved_format: int
    fields: Any


@dataclass(frozen=True)
class Study:
    items: Mapping[str, Item] = field(default_factory=dict)
    log: tuple[LogEntry, ...] = ()
    unreadable: tuple[Unreadable, ...] = ()
    # Handed on through edits, so that only new steps have to be carried out.
    prepared: dict[str, Preparation] = field(default_factory=dict, compare=False, repr=False)

    def all(self, kind: type[T]) -> list[T]:
        return [item for item in self.items.values() if isinstance(item, kind)]

    def get(self, item_id: str, kind: type[T]) -> T | None:
        item = self.items.get(item_id)
        return item if isinstance(item, kind) else None

    @property
    def manuscript(self) -> ManuscriptItem:
        return self.get(MANUSCRIPT, ManuscriptItem) or ManuscriptItem()

    def put(self, item: Item) -> "Study":
        """Add the item, or replace the one with its id."""
        return replace(self, items={**self.items, item.id: item}, prepared=dict(self.prepared))

    def remove(self, *item_ids: str) -> "Study":
        return replace(
            self,
            items={key: item for key, item in self.items.items() if key not in item_ids},
            prepared={key: done for key, done in self.prepared.items() if key not in item_ids},
        )

    def unused_name(self, name: str) -> str:
        taken = {item.name for item in self.items.values()}
        stem = re.sub(r" \(\d{1,3}\)$", "", name)
        numbered = (f"{stem} ({number})" for number in range(2, len(taken) + 3))
        return name if name not in taken else next(n for n in numbered if n not in taken)

    def value(self, item_id: str) -> Record:
        """What an analysis receives for this input: a prepared data set, a design or a fit."""
        item = self.items.get(item_id)
        if item is None:
            raise refuse(
                "Something that this rests on has been deleted.",
                "",
                "Undo that, or choose another.",
            )
        if isinstance(item, DesignItem):
            return item.design
        if isinstance(item, QuestionnaireItem):
            return item.questionnaire
        return item.fit if isinstance(item, Run) else self.data(item_id)

    def data(self, item_id: str) -> Dataset:
        """If a step fails, the data as they were before it, marked as unfinished."""
        return self.preparation(item_id).data

    def preparation(self, item_id: str, waiting: tuple[str, ...] = ()) -> Preparation:
        """`waiting` lists the data sets whose steps need this one."""
        item = self.get(item_id, DataItem)
        if item is None:
            raise refuse("A data set is no longer in the study.", "The inputs", "Choose another.")
        lookup = partial(self._for_step, waiting=(*waiting, item_id))
        done = prepare(item.source, item.steps, lookup, self.prepared.get(item_id), self._steps_of)
        self.prepared[item_id] = done
        return done

    def data_before(self, item_id: str, place: int) -> Dataset:
        """As they are after the first `place` steps."""
        item, done = self.items[item_id], self.preparation(item_id)
        assert isinstance(item, DataItem)
        lookup = partial(self._for_step, waiting=(item_id,))
        return prepare(item.source, item.steps[:place], lookup, done, self._steps_of).data

    def _steps_of(self, item_id: str) -> list[BaseStep]:
        """With those of its own inputs. A step has just read it, so they form no circle."""
        steps = item.steps if (item := self.get(item_id, DataItem)) else ()
        return [*steps, *(s for step in steps for key in step.uses for s in self._steps_of(key))]

    def without_cache(self) -> "Study":
        return replace(self, prepared={})

    def _for_step(self, item_id: str, waiting: tuple[str, ...]) -> Record:
        if item_id in waiting:
            raise refuse("Two data sets are each made from the other.", "", "Remove this step.")
        if self.get(item_id, DataItem) is None:
            return self.value(item_id)
        data = self.preparation(item_id, waiting).data
        if data.unfinished:
            name = self.items[item_id].name
            raise refuse(f"A step of '{name}' has failed.", name, "Repair that step first.")
        return data

    def warmed(self) -> "Study":
        """Do now, on a thread, what a window would need in order to show this study."""
        for item in self.all(DataItem):
            self.preparation(item.id)
        for run in self.all(Run)[-1:]:
            self.is_stale(run)
            with suppress(Exception):  # it is raised again when shown, and the rest still opens
                run.result()
        return self

    def inputs(self, sources: Mapping[str, str]) -> Inputs:
        """The values of inputs that are given by slot and id."""
        inputs = Inputs({slot: self.value(item_id) for slot, item_id in sources.items()})
        runs = {slot: run for slot, key in sources.items() if (run := self.get(key, Run))}
        inputs.views = {slot: run.view for slot, run in runs.items()}
        inputs.tokens = {slot: run.token for slot, run in runs.items()}
        data_ids = {**sources, **{slot: run.sources.get("data", "") for slot, run in runs.items()}}
        items = {slot: self.get(key, DataItem) for slot, key in data_ids.items()}
        inputs.data_names = {slot: item.name for slot, item in items.items() if item}
        return inputs

    @cached_property
    def freshness(self) -> Freshness:
        return Freshness.of(self)

    def is_stale(self, run: Run) -> bool:
        """Whether what the run used has changed or gone, or is itself out of date."""
        study = self if self.items.get(run.id) is run else self.put(run)
        return run.id in study.freshness.stale
