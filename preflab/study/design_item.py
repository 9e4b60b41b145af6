"""A design as the study keeps it."""

from typing import Literal

from preflab.core.design import Design
from preflab.core.record import Record
from preflab.design.plan import Making, Plan


class DesignItem(Record):
    kind: Literal["design"] = "design"
    id: str
    name: str
    design: Design
    version: int = 1
    locked: bool = False  # once exported, since answers will be joined to it
    plan: Plan = Plan()
    making: Making = Making()
