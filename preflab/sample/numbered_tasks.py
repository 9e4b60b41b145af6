"""Analyses whose Respondent column may number tasks, with the people to be found behind them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Literal, TypeVar

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError, Note, info, refuse, warning
from preflab.core.record import Ints, Record
from preflab.core.spec import Option, Spec
from preflab.data.column_names import unused_name
from preflab.data.respondents import place_in_group
from preflab.numerics.grouping import distinct_rows
from preflab.sample.people import People, find_people

RespondentIs = Annotated[
    Literal["unstated", "person", "task"],
    Option(
        "Each Respondent value is",
        "If the file only numbers its tasks, people are found from the order of the rows.",
        labels={"unstated": "Not stated", "person": "A person", "task": "A task"},
        section="Sample",
    ),
]
_SHOWN = ("numeric", "categorical", "attributes", "item")
_ANSWERED = ("chosen", "rank", "best", "worst")


class FindsPeople(Spec):
    """For a Spec with the fields `respondent`, `task` and `respondent_is`."""

    @property
    def numbers_tasks(self) -> bool:
        return bool(dict(self)["respondent_is"] == "task")

    @property
    def identifier(self) -> str:
        return self.columns("respondent")[0]

    def _columns_of(self, roles: tuple[str, ...]) -> list[str]:
        own = (role for role in roles if isinstance(dict(self).get(role), str | tuple))
        return [name for role in own for name in self.columns(role)]

    def people_in(self, data: Dataset) -> People | None:
        """Those behind the Respondent column, supposing that it numbers tasks."""
        shown, answered = map(self._columns_of, (_SHOWN, _ANSWERED))
        return find_people(data, self.identifier, shown, answered)

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        data, found = inputs[input_name], super().found_columns(inputs, input_name)
        if self.numbers_tasks and self.columns("respondent") and isinstance(data, Dataset):
            with suppress(InputError):  # the checks name a column that is missing
                found += people.columns if (people := self.people_in(data)) else ()
        return found

    def first_tasks(self, data: Dataset) -> dict[str, str]:
        """For each task, the one by which its person is known."""
        code_r, tasks = data.column(self.identifier).coded()
        people = self.people_in(data)
        first_r = code_r[people.first_r] if people else code_r
        pairs = dict(zip(code_r.tolist(), first_r.tolist(), strict=True))
        return {tasks[own]: tasks[first] for own, first in pairs.items() if own >= 0}


S = TypeVar("S", bound=FindsPeople)


def with_people(data: Dataset, spec: S) -> tuple[Dataset, S, list[Note]]:
    """With people as the respondents, and a column of their tasks, if the spec numbers tasks."""
    if not spec.numbers_tasks:
        return data, spec, []
    name = spec.identifier
    task_r, people = data.identifiers(name)[0], spec.people_in(data)
    marks = (column for column in map(data.column, spec._columns_of(_ANSWERED)) if column.is_binary)
    several = any(np.median(np.bincount(task_r, own.as_floats()[0] == 1)) > 1 for own in marks)
    if people is None or several:
        raise refuse(
            f"'{name}' does not number single tasks in an order that shows people.",
            "The setting 'respondent_is'",
            "Choose a column that identifies people as the Respondent, and set 'Each Respondent "
            "value is' to a person.",
        )
    text = (
        f"'{name}' numbers tasks. {people.count:,} people were found from the order of the rows, "
        f"where {people.sign}. Each is known by their first task."
    )
    column = data.column(name)
    data = data.with_column(column.replace(cells=column.cells[people.first_r]))
    data, task = with_task_numbers(data, name, task_r)
    restarts = {"tasks_restart": False} if "tasks_restart" in dict(spec) else {}
    return data, spec.replace(task=task, respondent_is="person", **restarts), [info(text)]


def doubt_of_people(data: Dataset, spec: FindsPeople) -> Iterator[Note]:
    """For data in which each respondent has one task."""
    if dict(spec)["respondent_is"] == "unstated" and (people := spec.people_in(data)):
        yield warning(
            f"Each value of '{spec.identifier}' was counted as a person who made one choice, but "
            f"{people.sign}, as if {people.count:,} people had made several. The intervals are "
            "then too narrow. Set 'Each Respondent value is' (respondent_is) to a task or a person."
        )


def with_task_numbers(data: Dataset, respondent: str, task_r: Ints) -> tuple[Dataset, str]:
    """The data with a column that counts each person's tasks from 1, and its name."""
    task_r, member_t = distinct_rows([task_r])
    number_t = place_in_group(data.identifiers(respondent)[0][member_t]) + 1
    name = unused_name("task", data.names)
    return data.with_column(Column.of(name, number_t[task_r])), name
