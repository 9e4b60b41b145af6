"""Checked data for fitting the recommender, on a scale that does not depend on the user's units."""

from dataclasses import dataclass

import numpy as np

from preflab.core.dataset import Dataset, number_text
from preflab.core.design import Design
from preflab.core.problem import Note, counted, info, quoted, refuse, warning
from preflab.core.record import Floats, Ints, Record
from preflab.mixture.membership import Membership
from preflab.numerics.inference import dependent_sets
from preflab.recommender.allocation import Allocation
from preflab.recommender.confounders import clearly_linked, treatment_links
from preflab.recommender.model.likelihood import Ratings
from preflab.recommender.model.two_stage import MixedModel, fit_mixed_model
from preflab.recommender.patients import Covariate, Patients, read_patients
from preflab.recommender.rated_pairs import RatedPairs
from preflab.recommender.spec import RecommenderSpec

_MOST_ATTRIBUTES = 30
_MOST_TREATMENTS = 20
_MOST_CELLS = 40_000_000  # of the matrices of one sweep


class Units(Record):
    """What one unit of the sampler's numbers is in the user's."""

    x_p: Floats
    midpoint: float
    rating: float
    satisfaction_centre: float
    satisfaction: float

    @property
    def partworth_p(self) -> Floats:
        return self.rating / self.x_p

    def ratings(self, x_rp: Floats, y_r: Floats, person_r: Ints, people: int) -> Ratings:
        return Ratings.of(x_rp / self.x_p, (y_r - self.midpoint) / self.rating, person_r, people)


@dataclass(frozen=True)
class StudyData:
    patients: Patients
    units: Units
    ratings: Ratings
    pooled: MixedModel
    covariates: tuple[Covariate, ...]
    z_nc: Floats  # in the user's units
    membership: Membership
    treatments: tuple[str, ...]
    treatment_n: Ints  # -1 without an outcome
    outcome_n: Floats  # standardised; 0 without an outcome
    allocation: Allocation
    notes: tuple[Note, ...]

    @property
    def adjusting_nv(self) -> Floats:
        """The scaled covariates that satisfaction is adjusted for; perhaps none."""
        scaled_nc = self.membership.scaled_nc
        return scaled_nc[:, 1:] if self.allocation.adjusted_for else scaled_nc[:, :0]


def read_study(data: Dataset, spec: RecommenderSpec, design: Design | None = None) -> StudyData:
    patients = read_patients(data, spec, spec.differences)
    people = len(patients.kept_n)
    _check_settings(spec, people)
    midpoint = _midpoint(patients.y_r, spec, design)
    _check_ratings(patients, spec, midpoint)
    treatments, treatment_n, satisfaction_n, notes = _outcomes(patients, spec)
    known = satisfaction_n[treatment_n >= 0]
    units = Units(
        x_p=np.sqrt((patients.x_rp**2).mean(axis=0)),
        midpoint=midpoint,
        rating=np.sqrt(((patients.y_r - midpoint) ** 2).mean()),
        satisfaction_centre=known.mean(),
        satisfaction=known.std(),
    )
    rows = (patients.x_rp, patients.y_r, patients.person_r, people)
    pooled = fit_mixed_model(units.ratings(*rows))
    # The priors take one unit to be the noise in a rating, unless that is next to nothing.
    noise = max(np.sqrt(pooled.noise), 0.1)
    units = units.replace(rating=units.rating * noise)
    covariates = tuple(
        Covariate.of(patients.people, name, patients.kept_n) for name in spec.covariates
    )
    z_nc, lacking = patients.covariates(covariates)
    names = [term.name for covariate in covariates for term in covariate.terms]
    membership = Membership.of(
        people, {n: (z_n, ()) for n, z_n in zip(names, z_nc.T[1:], strict=True)}
    )
    treated_n = treatment_n >= 0
    allocation = Allocation.of(
        spec.randomised,
        spec.covariates,
        treatment_n[treated_n],
        membership.scaled_nc[treated_n, 1:],
        pooled.partworths_np[treated_n],
    )
    links = treatment_links(data, spec.respondent, spec.treatment, spec.used_columns())
    allocation = allocation.replace(unused=tuple(clearly_linked(links)))
    return StudyData(
        patients,
        units,
        units.ratings(*rows),
        pooled.in_units_of(noise),
        covariates,
        z_nc,
        membership,
        treatments,
        treatment_n,
        np.where(treatment_n >= 0, satisfaction_n - known.mean(), 0) / known.std(),
        allocation,
        (*patients.notes, *notes, *lacking),
    )


def _check_settings(spec: RecommenderSpec, people: int) -> None:
    place, size = "The setting 'clusters'", len(spec.differences)
    if not spec.clusters:
        raise refuse("No number of phenotypes is given.", place, "Ask for, say, 2 to 4.")
    if people < 5 * max(spec.clusters):
        raise refuse(
            f"{counted(people, 'patient')} cannot fill {counted(max(spec.clusters), 'phenotype')}.",
            place,
            "Each needs at least five patients, and usually fifty or more.",
        )
    if spec.folds == 1:
        raise refuse(
            "One fold would hold out everyone.", "The setting 'folds'", "Use 0, or 2 or more."
        )
    cells = size**2 * people * max(spec.clusters) * max(spec.chains, spec.folds)
    if size > _MOST_ATTRIBUTES or cells > _MOST_CELLS:
        raise refuse(
            f"{size} attributes for {people:,} patients are more than the recommender can hold.",
            "The setting 'differences'",
            f"Use at most {_MOST_ATTRIBUTES} attributes, or fewer phenotypes, chains and folds.",
        )


def _midpoint(y_r: Floats, spec: RecommenderSpec, design: Design | None) -> float:
    if spec.midpoint is not None:
        return spec.midpoint
    if design is not None and y_r.min() >= 0:  # ratings on both sides of 0 are already centred
        pairs = RatedPairs.of(design)
        if pairs.suits(np.abs(y_r - pairs.midpoint).max()):
            return pairs.midpoint
    return 0.0


def _check_ratings(patients: Patients, spec: RecommenderSpec, midpoint: float) -> None:
    least, most = patients.y_r.min(), patients.y_r.max()
    place = f"Column '{spec.rating}'"
    if least == most:
        raise refuse("Every rating is the same.", place, "Choose the column of ratings.")
    if not least < midpoint < most:
        raise refuse(
            f"The ratings run from {number_text(least)} to {number_text(most)}, so "
            f"{number_text(midpoint)} cannot be the middle of the scale.",
            place,
            "Enter the rating that means no preference, under Ratings (midpoint).",
        )
    if len(patients.y_r) < 2 * len(patients.kept_n):
        raise refuse(
            "Patients have fewer than two ratings each, which cannot show their own preferences.",
            f"Column '{spec.respondent}'",
            "The data need a row for each rating, with the patient's identifier on every row.",
        )
    for group in dependent_sets(patients.x_rp.T @ patients.x_rp):
        names = quoted(spec.differences[p] for p in group)
        cause = "is 0 in every task" if len(group) == 1 else "always change together"
        raise refuse(
            f"{names} {cause}, so the ratings cannot weigh it.", names, "Remove one column."
        )


def _outcomes(
    patients: Patients, spec: RecommenderSpec
) -> tuple[tuple[str, ...], Ints, Floats, list[Note]]:
    codes_n, levels = levels_by_person(patients, spec.treatment)
    satisfaction_n = patients.people.variable(spec.satisfaction, numeric=True)[0][patients.kept_n]
    known_n = (codes_n >= 0) & ~np.isnan(satisfaction_n)
    # An average in place of a confounder would leave these patients' outcomes confounded.
    unadjustable_n = known_n & patients.lacks(() if spec.randomised == "yes" else spec.covariates)
    known_n &= ~unadjustable_n
    unadjustable = int(unadjustable_n.sum())
    used = np.unique(codes_n[known_n])
    if not 2 <= len(used) <= _MOST_TREATMENTS:
        raise refuse(
            f"There are outcomes for {counted(len(used), 'treatment')}; the recommender compares "
            f"2 to {_MOST_TREATMENTS}.",
            f"Columns '{spec.treatment}' and '{spec.satisfaction}'",
            "Give the treatment received and the satisfaction of the patients already treated"
            f"{', and their covariates' if unadjustable else ''}.",
        )
    if not np.ptp(satisfaction_n[known_n]):
        raise refuse(
            "Everyone's satisfaction is the same.",
            f"Column '{spec.satisfaction}'",
            "Choose another column.",
        )
    notes = []
    if halves := int(((codes_n >= 0) != ~np.isnan(satisfaction_n)).sum()):
        text = f"For {counted(halves, 'patient')}, only one of treatment and satisfaction is known."
        notes.append(warning(f"{text} Their ratings are used, but no outcome."))
    if unadjustable:
        notes.append(
            warning(
                f"The satisfaction of {counted(unadjustable, 'patient')} is not used: a covariate "
                "is empty, so it cannot be adjusted."
            )
        )
    if waiting := int((~known_n).sum()) - halves - unadjustable:
        notes.append(info(f"{counted(waiting, 'patient is', 'patients are')} still to be advised."))
    treatment_n = np.where(known_n, np.searchsorted(used, codes_n), -1)
    return tuple(levels[code] for code in used), treatment_n, satisfaction_n, notes


def levels_by_person(patients: Patients, column: str) -> tuple[Ints, tuple[str, ...]]:
    values_n, levels = patients.people.variable(column, categorical=True)
    return np.nan_to_num(values_n[patients.kept_n], nan=-1).astype(np.intp), levels
