"""Reading patients' ratings and covariates, for fitting or for advice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preflab.core.dataset import Dataset, fold
from preflab.core.flow import FlowStep
from preflab.core.problem import Note, counted, quoted, refuse, warning
from preflab.core.record import Bools, Floats, Ints, Record
from preflab.data.respondents import Respondents
from preflab.mixture.membership import CovariateTerm
from preflab.recommender.spec import RatingsSpec


class Covariate(Record):
    name: str
    levels: tuple[str, ...]  # none for a number
    means: tuple[float, ...]  # of its columns; they stand in for a missing value
    span: tuple[float, float]
    yes_no: bool = False  # a number that is only ever 0 or 1

    @staticmethod
    def of(people: Respondents, name: str, kept_n: Ints) -> "Covariate":
        values_n, levels = people.variable(name)
        known = values_n[kept_n][~np.isnan(values_n[kept_n])]
        if len(np.unique(known)) < 2:
            raise refuse(
                f"'{name}' is the same for every patient, so it cannot predict their phenotype.",
                f"Column '{name}'",
                "Remove it from the covariates.",
            )
        codes, counts = np.unique(known, return_counts=True)
        return Covariate(
            name=name,
            levels=tuple(levels[int(code)] for code in codes) if levels else (),
            means=tuple(counts[1:] / len(known)) if levels else (known.mean(),),
            span=(known.min(), known.max()),
            yes_no=not levels and codes.tolist() == [0, 1],
        )

    @property
    def terms(self) -> list[CovariateTerm]:
        own = [
            CovariateTerm(variable=self.name, level=v, reference=self.levels[0])
            for v in self.levels[1:]
        ]
        return own or [CovariateTerm(variable=self.name, yes_no=self.yes_no)]

    def is_far(self, values: Floats | float) -> bool:
        """Whether any is so far outside the study's that it may be a code, or in other units."""
        least, most = self.span
        return bool(np.any(np.abs(values - (least + most) / 2) > 0.75 * (most - least)))

    def read(self, people: Respondents, column: str) -> Floats:
        """Numbers, or positions among this covariate's levels; NaN where empty."""
        if not self.levels:
            return people.variable(column, numeric=True)[0]
        values_n, levels = people.variable(column, categorical=True)
        position = {fold(level): float(index) for index, level in enumerate(self.levels)}
        lookup = np.array([*(position.get(fold(level), np.nan) for level in levels), np.nan])
        return lookup[np.nan_to_num(values_n, nan=-1).astype(int)]

    def columns(self, values_n: Floats) -> Floats:
        own_nc = values_n[:, None]
        if self.levels:
            own_nc = (own_nc == np.arange(1, len(self.levels))).astype(float)
        return np.where(np.isnan(values_n)[:, None], self.means, own_nc)


def covariate_columns(
    covariates: Sequence[Covariate], values: Sequence[Floats], people: int
) -> Floats:
    """(n, c), the constant first."""
    own = (covariate.columns(v) for covariate, v in zip(covariates, values, strict=True))
    return np.hstack([np.ones((people, 1)), *own])


@dataclass(frozen=True)
class Patients:
    """Those with a rating. Axes: r ratings, n patients, p attributes."""

    people: Respondents
    kept_n: Ints  # positions in `people`
    x_rp: Floats
    y_r: Floats
    person_r: Ints
    place_r: Ints  # of each task in the file
    flow: tuple[FlowStep, ...]
    notes: tuple[Note, ...]

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(self.people.ids[n] for n in self.kept_n.tolist())

    def lacks(self, names: Sequence[str]) -> Bools:
        """Who has no value for one of these variables."""
        lacking_n = np.zeros(len(self.kept_n), dtype=bool)
        for name in names:
            lacking_n |= np.isnan(self.people.variable(name)[0][self.kept_n])
        return lacking_n

    def covariates(self, covariates: Sequence[Covariate]) -> tuple[Floats, list[Note]]:
        """Their columns, with a warning if anyone's are missing."""
        values = [
            covariate.read(self.people, covariate.name)[self.kept_n] for covariate in covariates
        ]
        lacking = {
            c.name: np.isnan(v)
            for c, v in zip(covariates, values, strict=True)
            if np.isnan(v).any()
        }
        notes = []
        if lacking:
            count = counted(int(np.any(list(lacking.values()), axis=0).sum()), "patient")
            notes.append(
                warning(
                    f"For {count}, {quoted(lacking)} is empty or a level that the model lacks. "
                    "They are kept, with the average value in its place."
                )
            )
        return covariate_columns(covariates, values, len(self.kept_n)), notes


def read_patients(data: Dataset, spec: RatingsSpec, differences: Sequence[str]) -> Patients:
    people = Respondents.of(data, spec.respondent)
    y_r = data.numbers(spec.rating)
    x_rp = np.column_stack([data.numbers(name) for name in differences])
    main_r = np.ones(data.size, dtype=bool)
    if spec.task_role:
        codes_r, roles = data.categories(spec.task_role)
        main_r = np.array([*(fold(role) == "main" for role in roles), True])[codes_r]
    used_r = main_r & ~np.isnan(y_r)
    for name, x_r in zip(differences, x_rp.T, strict=True):
        if (empty_r := np.isnan(x_r) & used_r).any():
            raise refuse(
                "A rated task has no value for an attribute's difference.",
                f"Column '{name}'",
                "Enter B's value minus A's, which is 0 where they are the same.",
                data.rows[empty_r],
            )
    if not used_r.any():
        raise refuse("There are no ratings.", f"Column '{spec.rating}'", "Choose another column.")
    kept_n, person_r = np.unique(people.person_r[used_r], return_inverse=True)
    flow = [FlowStep(label="In the data", respondents=len(people.ids), tasks=data.size)]
    if checks := int((~main_r).sum()):
        flow.append(FlowStep(label="Check and hold-out tasks", respondents=0, tasks=-checks))
    lost, skipped = len(people.ids) - len(kept_n), int((main_r & ~used_r).sum())
    if lost or skipped:
        flow.append(FlowStep(label="Not rated", respondents=-lost, tasks=-skipped))
    flow.append(FlowStep(label="Analysed", respondents=len(kept_n), tasks=len(person_r)))
    notes = [warning(f"Left out: {counted(lost, 'patient')} with no rating.")] if lost else []
    if skipped > len(person_r):
        text = f"Only {len(person_r):,} of {len(person_r) + skipped:,} tasks have a rating."
        notes.append(warning(f"{text} Check the column of ratings."))
    # In a fixed order, so that the order of the file's rows cannot change a sum's rounding.
    x_rp, y_r = x_rp[used_r], y_r[used_r]
    order_r = np.lexsort([y_r, *x_rp.T, person_r])
    return Patients(
        people,
        kept_n,
        x_rp[order_r],
        y_r[order_r],
        person_r[order_r],
        order_r,
        tuple(flow),
        (*notes,),
    )
