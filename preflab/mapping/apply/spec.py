"""The settings for applying a mapping, and the column that they give each predictor."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Self

from preflab.core.dataset import Dataset, fold
from preflab.core.linked_controls import Box, ColumnFor, ListedColumns
from preflab.core.problem import InputError
from preflab.core.record import Record
from preflab.core.spec import NoSeed, Role, Spec
from preflab.data.column_names import guess_respondent, looks_like_identifier
from preflab.mapping.data.terms import Terms
from preflab.mapping.saved.from_fit import AnyMapping


def _boxes(settings: Mapping[str, Any], inputs: Mapping[str, Record]) -> list[Box]:
    data, mapping = inputs.get("data"), inputs.get("mapping")
    if not (isinstance(data, Dataset) and isinstance(mapping, AnyMapping)):
        return []
    columns = ApplyingSpec.parse(settings).pairs(data, mapping.terms)[0]
    return [Box(v.name, f"Fitted to {v.extent}", columns[v.name]) for v in mapping.terms.variables]


class ApplyingSpec(Spec):
    predictor_columns: Annotated[
        dict[str, str],
        ColumnFor(
            "Predictors",
            "The column that holds each of the mapping's predictors, scored in the same way.",
            boxes=_boxes,
        ),
    ] = {}  # noqa: RUF012
    predictors: Annotated[
        tuple[str, ...],
        ListedColumns(
            "Predictors in order",
            "For recipes without 'predictor_columns'. Columns with a predictor's name are matched "
            "by it, and the others in the mapping's order.",
        ),
    ] = ()
    patient: Annotated[
        str,
        Role(
            "Patient",
            "Needed if a patient can have several rows, which then count as one in the intervals.",
        ),
    ] = ""
    visit: Annotated[
        str,
        Role(
            "Visit",
            "It stands beside each prediction. Optional.",
            shared=True,
            default_column="visit",
        ),
    ] = ""
    group: Annotated[
        str, Role("Summarise by", "Such as the trial's arm or visit. Optional.", shared=True)
    ] = ""
    seed: NoSeed = 1

    @property
    def listed(self) -> tuple[str, ...]:
        return () if self.predictor_columns else self.predictors

    def pairs(self, data: Dataset, terms: Terms) -> tuple[dict[str, str], list[str]]:
        """Each predictor's column (empty if it has none), and those that were paired by order."""
        listed = [_spelled(data, column) or column for column in self.listed]
        given = {fold(name): column for name, column in self.predictor_columns.items()}
        columns = {}
        for name in (variable.name for variable in terms.variables):
            column = self.predictor_columns.get(name, given.get(fold(name)))
            if column is None:
                column = _spelled(data, name)
                column = "" if listed and column not in listed else column
            columns[name] = column and (_spelled(data, column) or column)
        unmatched = [name for name, column in columns.items() if not column]
        spare = [column for column in listed if column not in columns.values()]
        by_order = dict(zip(unmatched, spare, strict=False))
        return columns | by_order, list(by_order)

    def used_columns(self, input_name: str = "data") -> tuple[str, ...]:
        own = self.predictor_columns.values() if input_name == "data" else ()
        return tuple(dict.fromkeys((*filter(None, own), *super().used_columns(input_name))))

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        data = inputs[input_name]
        assert isinstance(data, Dataset)
        mapping, found = inputs.get("mapping"), [guess_respondent(data)]
        found += [column.name for column in data.columns if looks_like_identifier(column)]
        if isinstance(mapping, AnyMapping):
            found += self.pairs(data, mapping.terms)[0].values()
        return tuple(name for name in found if name in data.names)

    @property
    def literal_columns(self) -> tuple[str, ...]:
        """Those in which a 9 may be a missing code."""
        return tuple(name for name in self.used_columns() if name not in (self.patient, self.visit))

    def with_renamed_columns(self, names: Mapping[str, str]) -> Self:
        columns = {name: names.get(own, own) for name, own in self.predictor_columns.items()}
        return super().with_renamed_columns(names).replace(predictor_columns=columns)

    def patient_column(self, data: Dataset) -> str:
        return self.patient or guess_respondent(data)


def _spelled(data: Dataset, name: str) -> str:
    with suppress(InputError):
        return data.column(name).name
    return ""
