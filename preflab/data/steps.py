"""Preparation steps: typed changes that are replayed on a data set's source table."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from preflab.core.dataset import Dataset, Kind, fold
from preflab.core.record import Record

# Gives the value of another input of the study, such as a design, by its id.
Lookup = Callable[[str], Record]


class SetVariable(Record):
    step: Literal["variable"] = "variable"
    column: str
    kind: Kind | None = None
    label: str | None = None
    unit: str | None = None
    levels: tuple[str, ...] | None = None  # their order; any others follow

    @property
    def description(self) -> str:
        return f"Describe '{self.column}'"

    @property
    def uses(self) -> tuple[str, ...]:
        """The ids of the other inputs that the step reads."""
        return ()

    def apply(self, data: Dataset, _lookup: Lookup) -> Dataset:
        changes = self.model_dump(include={"kind", "label", "unit"}, exclude_none=True)
        column = data.column(self.column)
        if self.levels is not None:
            codes_r, texts = column.coded()
            rank = {fold(level): index for index, level in enumerate(self.levels)}
            order = np.argsort([rank.get(fold(text), len(rank)) for text in texts], kind="stable")
            changes["cells"] = np.append(np.argsort(order), -1).astype(np.int32)[codes_r]
            changes["texts"] = tuple(texts[index] for index in order)
        return data.with_column(column.model_copy(update=changes))


Step = SetVariable


def prepare(source: Dataset, steps: Sequence[Step], lookup: Lookup) -> Dataset:
    for step in steps:
        source = step.apply(source, lookup)
    return source
