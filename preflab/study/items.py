"""The things that a study holds: data sets, designs and runs."""

import secrets
from typing import Literal

from preflab.core.dataset import NO_DATA, Dataset
from preflab.core.design import Design
from preflab.core.record import Record
from preflab.data.reading.options import ReadOptions
from preflab.design.plan import DesignProvenance, Plan
from preflab.study.run import Run
from preflab.study.steps import Step


def new_id() -> str:
    return secrets.token_hex(6)


class DataItem(Record):
    kind: Literal["data"] = "data"
    id: str
    name: str
    source: Dataset = NO_DATA  # none if the first step starts from another data set
    file: str = ""  # where the source was read from, if it was
    options: ReadOptions = ReadOptions()
    steps: tuple[Step, ...] = ()
    merged_steps: int = 0  # those that became part of the source when a column was erased


class DesignItem(Record):
    kind: Literal["design"] = "design"
    id: str
    name: str
    design: Design
    version: int = 1
    locked: bool = False  # once exported, since answers will be joined to it
    plan: Plan = Plan()
    provenance: DesignProvenance = DesignProvenance()


Item = DataItem | DesignItem | Run
