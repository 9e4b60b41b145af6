"""What a run knew of each input, so that a change can be noticed.

Only the content named here counts. A record may therefore gain or rename fields without putting
any result out of date; changing what is named here takes a migration.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping

import numpy as np

from preflab.core.analysis import Fit, Inputs, Slot
from preflab.core.dataset import Column, Dataset
from preflab.core.design import Design
from preflab.core.record import Record
from preflab.core.spec import Spec
from preflab.data.ordered_scales import in_scale_order


def _digest(content: object, cells: bytes = b"") -> str:
    return hashlib.sha256(json.dumps(content).encode() + cells).hexdigest()[:24]


def column_fingerprint(column: Column) -> str:
    # One spelling for zero and for an empty cell, whatever the array's type.
    cells = np.where(column.missing, np.inf, column.cells + 0.0).astype("<f8")
    described = [column.name, column.kind, column.texts, column.values, column.label, column.unit]
    # An order that was given counts only where it overrules a known scale's.
    if (
        column.order_given
        and in_scale_order(column.replace(order_given=False)).texts != column.texts
    ):
        described.append("order given")
    return _digest(described, cells.tobytes())


def columns_fingerprint(columns: Iterable[Column]) -> str:
    return _digest(sorted(map(column_fingerprint, columns)))


def design_fingerprint(design: Design) -> str:
    return _digest(
        [
            [design.kind, design.title, design.question, design.alternatives, design.labelled],
            [design.opt_out, design.status_quo, list(map(float, design.rating_scale))],
            [[a.name, a.levels, a.values, a.unit, a.best_level] for a in design.attributes],
            [[task.levels, task.block, task.role, task.repeats] for task in design.tasks],
        ]
    )


def columns_read(spec: Spec, inputs: Mapping[str, Record], slot: str) -> tuple[str, ...]:
    """Those that the settings name, and those that the analysis finds by itself."""
    data = inputs[slot]
    assert isinstance(data, Dataset)
    names = (*spec.used_columns(slot), *spec.found_columns(inputs, slot))
    return tuple(dict.fromkeys(names)) or data.names


def input_fingerprint(spec: Spec, inputs: Inputs, slot: Slot) -> str:
    value = inputs[slot.name]
    if isinstance(value, Dataset):
        return columns_fingerprint(value.select(columns_read(spec, inputs, slot.name)).columns)
    if isinstance(value, Design):
        return design_fingerprint(value)
    # A fit is known by its token, and by which of its solutions is taken.
    known = f"{inputs.tokens.get(slot.name, '')}:{len(inputs.class_names(slot, spec))}"
    taken = value.handed_on(inputs.view(slot.name)) if isinstance(value, Fit) else None
    taken = slot.takes(inputs, spec) if slot.takes else taken
    return known if taken is None else f"{known} {_digest(taken)}"
