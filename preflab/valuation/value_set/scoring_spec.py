"""The settings for scoring data with a value set, and the column that they give each dimension."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Self

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset, fold
from preflab.core.linked_controls import Box, ColumnFor
from preflab.core.problem import InputError, listing
from preflab.core.record import Record
from preflab.core.spec import NoSeed, Option, Role, Spec
from preflab.data.column_names import guess_respondent
from preflab.mapping.apply.wide import EVERY_VISIT, columns_of_visits
from preflab.valuation.value_set.fits import VALUE_SET_SLOT, given_value_set
from preflab.valuation.value_set.levels import Numbering, find_column, offered
from preflab.valuation.value_set.system import DescriptiveSystem


def system_among(inputs: Mapping[str, Record]) -> DescriptiveSystem | None:
    """None until a value set is chosen."""
    with suppress(InputError):
        if VALUE_SET_SLOT.name in inputs:
            return given_value_set(inputs if isinstance(inputs, Inputs) else Inputs(inputs)).system
    return None


def _boxes(settings: Mapping[str, Any], inputs: Mapping[str, Record]) -> list[Box]:
    data, system = inputs.get("data"), system_among(inputs)
    if not isinstance(data, Dataset) or system is None:
        return []
    columns = ScoringSpec.parse(settings).paired(data, system)
    return [
        Box(d.name, listing([a.text[:40] for a in offered(d) if a.level], 5), columns[d.name])
        for d in system.answered
    ]


class ScoringSpec(Spec):
    dimension_columns: Annotated[
        dict[str, str],
        ColumnFor(
            "Dimensions",
            "The column that holds each dimension's level, or the answers to its item.",
            boxes=_boxes,
            when=("state", ("",)),
        ),
    ] = {}  # noqa: RUF012
    state: Annotated[
        str, Role("Or the whole state", "One column of codes such as 2134, in place of the above.")
    ] = ""
    every_visit: Annotated[bool, EVERY_VISIT] = False
    patient: Annotated[str, Role("Patient", "Names each row in the table. Optional.")] = ""
    group: Annotated[
        str, Role("Summarise by", "Such as the trial's arm or visit. Optional.", shared=True)
    ] = ""
    numbering: Annotated[
        Numbering,
        Option(
            "Numbers count",
            "For columns of numbers. Automatic takes the codes of the questionnaire that the value "
            "set came from, or else 1 for the best level. The others count its answers in order.",
            labels={"automatic": "Automatic", "from-1": "From 1", "from-0": "From 0"},
            when=("state", ("",)),
        ),
    ] = "automatic"
    seed: NoSeed = 1

    def paired(self, data: Dataset, system: DescriptiveSystem) -> dict[str, str]:
        """Each dimension's column; empty if it has none. A recipe may name it by its item."""
        given = {fold(name): column for name, column in self.dimension_columns.items()}
        columns = {}
        for dimension in system.answered:
            named = given.get(fold(dimension.name), given.get(fold(dimension.item)))
            column = find_column(data, dimension) if named is None else named
            with suppress(InputError):  # it is refused when it is read
                column = column and data.column(column).name
            columns[dimension.name] = column
        return columns

    def used_columns(self, input_name: str = "data") -> tuple[str, ...]:
        own = self.dimension_columns.values() if input_name == "data" and not self.state else ()
        return tuple(dict.fromkeys((*filter(None, own), *super().used_columns(input_name))))

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        data, system = inputs[input_name], system_among(inputs)
        assert isinstance(data, Dataset)
        found = self.paired(data, system).values() if system and not self.state else ()
        later = (
            columns_of_visits(data, (*found, *self.columns("state"))) if self.every_visit else ()
        )
        return tuple(
            name for name in (*found, *later, guess_respondent(data)) if name in data.names
        )

    @property
    def literal_columns(self) -> tuple[str, ...]:
        """None, since a 9 that is no level is refused."""
        return ()

    def with_renamed_columns(self, names: Mapping[str, str]) -> Self:
        columns = {name: names.get(own, own) for name, own in self.dimension_columns.items()}
        return super().with_renamed_columns(names).replace(dimension_columns=columns)

    def patient_column(self, data: Dataset) -> str:
        return self.patient or guess_respondent(data)
