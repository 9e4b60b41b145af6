"""The settings that analyses of best-worst answers share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

from preflab.choice.data.spec import ChoiceSpec
from preflab.core.record import Record
from preflab.core.spec import Role
from preflab.data.counted_rows import found_counts
from preflab.mixture.spec import Counts, FindCounts, Weights
from preflab.sample.numbered_tasks import FindsPeople, RespondentIs

_SHARED = ChoiceSpec.controls()


class MarksSpec(FindsPeople):
    respondent: Annotated[str, _SHARED["respondent"]] = ""
    task: Annotated[str, _SHARED["task"]] = ""
    best: Annotated[
        str,
        Role(
            "Best",
            "Choose the column that is 1 (or yes) for the one picked as best and 0 otherwise.",
            required=True,
        ),
    ] = ""
    worst: Annotated[
        str,
        Role(
            "Worst",
            "The same for the one picked as worst. Leave it empty if Best marks that with −1.",
        ),
    ] = ""
    available: Annotated[
        str, replace(_SHARED["available"], help="A column that is 0 for options not offered.")
    ] = ""
    weights: Weights = ""
    counts: Counts = ""
    find_counts: FindCounts = True
    task_role: Annotated[str, _SHARED["task_role"]] = ""
    include_tasks: Annotated[
        tuple[Literal["repeat", "dominance", "hold-out"], ...], _SHARED["include_tasks"]
    ] = ()
    respondent_is: RespondentIs = "unstated"

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        return (*super().found_columns(inputs, input_name), *found_counts(self, inputs[input_name]))
