"""Advising a file of new patients from a fitted recommender, with no refit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from preflab.core.analysis import Analysis, Example, Fit, Inputs, Slot
from preflab.core.dataset import fold
from preflab.core.flow import FlowStep, flow_table
from preflab.core.problem import Note, counted, info, quoted, refuse, warning
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.core.references import SHAOIBI
from preflab.core.renames import Renames, names_of, with_columns_as, with_renames
from preflab.core.result import Result, Verdict, View
from preflab.core.spec import NoSeed, Spec
from preflab.recommender import analysis as recommender
from preflab.recommender import wording
from preflab.recommender.advice import Advice
from preflab.recommender.fitted import Phenotypes, RecommenderFit
from preflab.recommender.guess import guess_roles
from preflab.recommender.patients import Patients, read_patients
from preflab.recommender.prepare import Units
from preflab.recommender.report.advice_tables import advice_tables, declined_notes
from preflab.recommender.report.result import evidence_notes
from preflab.recommender.simulation import COVARIATES, simulate_study
from preflab.recommender.spec import RatingsSpec
from preflab.recommender.true_preferences import DIFFERENCES

_GROSS_MISFIT = 1.5  # times the limit


class NewPatientsSpec(RatingsSpec):
    """The columns must have the names that they had in the fitted model."""

    seed: NoSeed = 1
    renamed: Renames = ()

    def with_renamed_columns(self, names: Mapping[str, str]) -> Self:
        return (
            super().with_renamed_columns(names).replace(renamed=with_renames(self.renamed, names))
        )


class NewPatientsFit(Fit):
    ids: tuple[str, ...]
    names: tuple[str, ...]
    treatments: tuple[str, ...]
    units: Units
    advice: Advice
    sound: bool
    flow: tuple[FlowStep, ...]
    randomised: bool = False  # whether the model's study is known to have been

    def with_class_names(self, _slot: str, names: Sequence[str], /) -> Self:
        return self.replace(names=tuple(names))

    def with_inputs_renamed(self, spec: Spec, names: Mapping[str, str], /) -> Spec:
        assert isinstance(spec, NewPatientsSpec)
        return spec.replace(renamed=with_renames(spec.renamed, names))


@dataclass(frozen=True)
class _Checked:
    model: RecommenderFit
    solution: Phenotypes
    names: list[str]
    patients: Patients
    z_nc: Floats
    notes: list[Note]


def check(inputs: Inputs, spec: NewPatientsSpec) -> _Checked:
    model, view = inputs["fit"], inputs.view("fit")
    if not isinstance(model, RecommenderFit):
        raise refuse(
            "The earlier fit is not a recommender.", "The input 'fit'", "Choose one that is."
        )
    covariates = [covariate.name for covariate in model.covariates]
    for role, wanted in (("differences", model.attributes), ("covariates", covariates)):
        given = {fold(n) for own in spec.columns(role) for n in names_of(own, spec.renamed)}
        if len(spec.columns(role)) != len(wanted) or not given >= set(map(fold, wanted)):
            raise refuse(
                f"The model was fitted with the {role} {quoted(wanted, 30) or '(none)'}.",
                f"The setting '{role}'",
                "Give this role to the same columns, under the same names.",
            )
    data = with_columns_as(inputs.data, [*model.attributes, *covariates], spec.renamed)
    patients = read_patients(data, spec, model.attributes)
    z_nc, notes = patients.covariates(model.covariates)
    (least, most), reach_p = model.rating_range, abs(model.x_range_2p).max(axis=0)
    slack = (most - least) / 2
    beyond = [
        name
        for name, far in zip(
            model.attributes, (abs(patients.x_rp) > reach_p).any(axis=0), strict=True
        )
        if far
    ]
    beyond += (
        ([spec.rating])
        if patients.y_r.min() < least - slack or patients.y_r.max() > most + slack
        else []
    )
    beyond += [
        covariate.name
        for covariate in model.covariates
        if not covariate.levels and covariate.is_far(data.numbers(covariate.name))
    ]
    if beyond:
        text = f"Values of {quoted(beyond)} lie outside those that the model was fitted to."
        notes.append(warning(f"{text} Check that the units and the rating scale are the same."))
    solution = model.opened(view)
    notes += [
        note.replace(text=f"In the fitted model: {note.text}")
        for note in evidence_notes(model, solution)
    ]
    return _Checked(model, solution, model.names(view), patients, z_nc, [*patients.notes, *notes])


def fit(checked: _Checked, _spec: NewPatientsSpec, progress: Progress) -> NewPatientsFit:
    model, patients = checked.model, checked.patients
    ratings = model.units.ratings(
        patients.x_rp, patients.y_r, patients.person_r, len(patients.kept_n)
    )
    return NewPatientsFit(
        notes=tuple(checked.notes),
        ids=patients.ids,
        names=tuple(checked.names),
        treatments=model.treatments,
        units=model.units,
        advice=checked.solution.adviser(model.fewest).advise(ratings, checked.z_nc, None, progress),
        sound=checked.solution.converged,
        flow=patients.flow,
        randomised=model.randomised,
    )


def report(fitted: NewPatientsFit, spec: NewPatientsSpec, _view: View) -> Result:
    patients, phenotypes = (
        counted(len(fitted.ids), "new patient"),
        counted(len(fitted.names), "phenotype"),
    )
    notes = [
        *declined_notes(fitted.advice, _GROSS_MISFIT),
        *fitted.notes,
        info(wording.research_only(fitted.randomised)),
    ]
    if not fitted.sound:
        notes.insert(
            0, warning("The fitted model did not converge. Open another solution, or refit it.")
        )
    tables = advice_tables(
        fitted.treatments,
        fitted.units,
        fitted.advice,
        fitted.names,
        fitted.ids,
        spec.respondent,
        fitted.randomised,
    )
    summary = f"{patients} scored with {phenotypes}. This is a research tool, not clinical advice."
    screening = "" if fitted.advice.misfit_n is None else f" {wording.SCREENING}"
    return Result(
        "Recommendations for new patients",
        Verdict.of(notes, summary, sound=fitted.sound),
        notes,
        [*tables, flow_table(fitted.flow)],
        f"We scored {patients} with a Bayesian collaborative filtering model (Shaoibi et al. 2020) "
        f"of {phenotypes}, without refitting. Phenotype probabilities came from each patient's "
        "ratings and covariates under the stored posterior draws, and the treatment most often "
        f"best in their phenotype was recommended.{screening}",
        references=[SHAOIBI],
    )


def guess(inputs: Inputs) -> NewPatientsSpec:
    roles, model = guess_roles(inputs.data), inputs.get("fit")
    settings = {role: roles.get(role, "") for role in ("respondent", "rating")}
    if isinstance(model, RecommenderFit):
        present = {fold(name): name for name in inputs.data.names}
        for role, names in (
            ("differences", model.attributes),
            ("covariates", [c.name for c in model.covariates]),
        ):
            settings[role] = tuple(present[fold(name)] for name in names if fold(name) in present)
    return NewPatientsSpec.parse(settings)


def example() -> Example:
    data = simulate_study(40, 40, 1.4, seed=2, balanced=True).data
    spec = NewPatientsSpec(
        respondent="respondent", rating="rating", differences=DIFFERENCES, covariates=COVARIATES
    )
    return Example("New patients (simulated)", {"fit": recommender.example(), "data": data}, spec)


ANALYSIS = Analysis(
    spec_type=NewPatientsSpec,
    fit_type=NewPatientsFit,
    check=check,
    fit=fit,
    report=report,
    guess=guess,
    example=example,
    slots=(
        Slot("fit", "Fitted recommender", "fit", analyses=("recommender",), takes_classes=True),
        Slot("data", "New patients"),
    ),
)
