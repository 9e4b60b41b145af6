"""A survey design: the one definition of attributes and tasks, from the editor to the models."""

from typing import Literal

from preflab.core.record import Record

# Best-worst case 1 has one attribute, whose levels are the items, and an alternative for each
# place in a set. Case 2 has one alternative, whose levels are the options. Case 3 is laid out as a
# choice. A rating has two alternatives.
DesignKind = Literal["choice", "best-worst-1", "best-worst-2", "best-worst-3", "rating"]
TaskRole = Literal["main", "repeat", "dominance", "hold-out"]


class Attribute(Record):
    name: str
    levels: tuple[str, ...]  # as respondents read them, without the unit
    values: tuple[float, ...] | None = None  # each level's amount, if the attribute is numeric
    unit: str = ""
    best_level: Literal["first", "last"] | None = None


class Task(Record):
    levels: tuple[tuple[int, ...], ...]  # by alternative and attribute, from 0; -1 if not shown
    block: int = 1
    role: TaskRole = "main"
    repeats: int | None = None  # the number of the task that a repeat shows again


class Design(Record):
    """Tasks are numbered from 1 over the whole design, in the order in which they are shown."""

    title: str = "Survey"
    kind: DesignKind = "choice"
    question: str = ""
    attributes: tuple[Attribute, ...]
    alternatives: tuple[str, ...]  # their headings; the opt-out is not among them
    labelled: bool = False  # whether the headings carry meaning, and so have constants
    opt_out: str = ""  # its wording, if there is one; it is offered last
    status_quo: int | None = None  # the position of the alternative that is current care
    rating_scale: tuple[float, float] = (-100, 100)  # from wholly the first to wholly the second
    tasks: tuple[Task, ...]
