"""Reading a mapping's predictors from new data, and checking that they are scored alike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset, fold
from preflab.core.problem import (
    Note,
    Problem,
    listing,
    quoted,
    raise_any,
    refuse,
    suggestion,
    warning,
)
from preflab.core.record import Bools, Floats, Ints
from preflab.mapping.apply.groups import People
from preflab.mapping.apply.spec import ApplyingSpec
from preflab.mapping.data.index_limits import signed
from preflab.mapping.data.patients import read_patients
from preflab.mapping.data.terms import Variable
from preflab.mapping.saved.from_fit import chosen_model, given_mapping, why_not_the_best
from preflab.mapping.saved.record import SavedMapping, Spread

_PLACE = "The setting 'predictor_columns'"
_FEWEST_TO_JUDGE = 10  # rows, before their spread says anything of the scoring
_MOST_MISCODED = 0.2  # of a two-valued predictor; fewer may be missing codes, and are flagged
_SLIVER = 0.12  # of a published range, such as scores out of 10 for ones out of 100
_FAR_SHIFT = 2.0  # fitted SDs between the two samples' means


@dataclass(frozen=True)
class Matched:
    mapping: SavedMapping
    columns: tuple[str, ...]
    people: People
    patient_r: Ints
    values_rv: Floats
    outside_rv: Bools
    notes: tuple[Note, ...]
    chosen: str  # the model that the user has opened in the mapping, if any


def check(inputs: Inputs, spec: ApplyingSpec) -> Matched:
    data, mapping = inputs.data, given_mapping(inputs)
    paired, by_order = spec.pairs(data, mapping.terms)
    raise_any(_pairing_problems(data, spec, paired))
    columns = tuple(paired.values())
    values_rv, outside_rv = mapping.terms.read(data, columns)
    known_r = ~np.isnan(values_rv.sum(axis=1))
    if not known_r.any():
        worst = int(np.isnan(values_rv).sum(axis=0).argmax())
        levels = mapping.terms.variables[worst].levels
        raise refuse(
            "No row has a usable value for every predictor.",
            f"Column '{columns[worst]}'",
            f"Use the mapping's levels: {quoted(levels)}." if levels else "Fill in the values.",
        )
    spreads = mapping.spreads or (None,) * len(columns)
    numeric = [
        _Numeric(variable, columns[v], spreads[v], values_rv[known_r, v])
        for v, variable in enumerate(mapping.terms.variables)
        if not variable.levels
    ]
    raise_any(one.problem() for one in numeric if one.is_another(one.variable.name in by_order))
    notes = [one.doubt() for one in numeric if one.is_shifted]
    if by_order:
        pairs = listing([f"'{paired[name]}' for '{name}'" for name in by_order], 30)
        notes.append(warning(f"Check these pairs, which were matched by order: {pairs}."))
    patient_r = np.full(data.size, -1)
    patient_r[known_r], about_patients = read_patients(
        data, known_r, spec.patient, {*columns, spec.group}, fitting=False
    )
    people = People.of(data, spec.group, spec.patient, spec.visit, by_visit=False)
    notes += about_patients
    fit = inputs["mapping"]
    chosen = chosen_model(fit, inputs.view("mapping"))
    notes += [] if chosen else why_not_the_best(fit, mapping)
    return Matched(mapping, columns, people, patient_r, values_rv, outside_rv, tuple(notes), chosen)


def _pairing_problems(
    data: Dataset, spec: ApplyingSpec, paired: dict[str, str]
) -> Iterator[Problem]:
    for name in spec.predictor_columns:
        if fold(name) not in map(fold, paired):
            cause = f"The mapping has no predictor called '{name}'."
            yield Problem(cause, _PLACE, suggestion(name, paired))
    if lacking := [name for name, column in paired.items() if not column]:
        remedy = 'Choose its column (in a recipe: predictor_columns = {predictor = "column"}).'
        yield Problem(f"The mapping needs a column for {quoted(lacking, 12)}.", _PLACE, remedy)
    if spare := [name for name in spec.listed if data.column(name).name not in paired.values()]:
        remedy = f"Give one column for each of {quoted(paired, 30)}."
        yield Problem(
            f"The mapping has no use for {quoted(spare)}.", "The setting 'predictors'", remedy
        )
    for column in dict.fromkeys(filter(None, paired.values())):
        if len(names := [name for name in paired if paired[name] == column]) > 1:
            cause = f"'{column}' is chosen for {quoted(names)}."
            yield Problem(cause, _PLACE, "Give each predictor its own column.")


@dataclass(frozen=True)
class _Numeric:
    """A numeric predictor's values in the fitted data, and here."""

    variable: Variable
    column: str
    fitted: Spread | None  # unknown for a published mapping
    values_r: Floats

    def is_another(self, by_order: bool) -> bool:
        """A sample may truly lie beyond the fitted range, but then its column must be named."""
        least, most, values_r = self.variable.least, self.variable.most, self.values_r
        outside = np.mean((values_r < least) | (values_r > most))
        if self.fitted is None:
            return bool(outside > 0.5)
        if self.fitted.two_valued:
            return bool(outside > _MOST_MISCODED)
        yes_no = set(np.unique(values_r)) == {0, 1} and self.fitted.mostly_above_one
        return bool(yes_no or (by_order and outside > 0.5))

    @property
    def is_shifted(self) -> bool:
        if len(self.values_r) < _FEWEST_TO_JUDGE:
            return False
        if self.fitted is None:
            return bool(
                np.ptp(self.values_r) < _SLIVER * (self.variable.most - self.variable.least)
            )
        return bool(abs(self.values_r.mean() - self.fitted.mean) > _FAR_SHIFT * self.fitted.sd)

    def problem(self) -> Problem:
        return Problem(
            f"'{self.column}' runs from {signed(self.values_r.min())} to "
            f"{signed(self.values_r.max())}, but the mapping's '{self.variable.name}' was fitted "
            f"to {self.variable.extent}.",
            f"Column '{self.column}'",
            "Choose the right column for each predictor (in a recipe, with predictor_columns), "
            "or recode this one as in the mapping's data.",
        )

    def doubt(self) -> Note:
        if self.fitted is None:
            return warning(f"{self.problem().cause} Check that it has the same scale.")
        here, fitted = (signed(float(f"{v:.3g}")) for v in (self.values_r.mean(), self.fitted.mean))
        return warning(
            f"'{self.column}' averages {here}, far from the {fitted} of the mapping's "
            f"'{self.variable.name}'. Check that it has the same scale and direction."
        )
