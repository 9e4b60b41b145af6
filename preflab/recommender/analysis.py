"""The treatment recommender as an analysis."""

from contextlib import suppress

from preflab.core.analysis import Analysis, Example, Inputs, Slot
from preflab.core.design import Design
from preflab.core.problem import InputError
from preflab.recommender.confounders import likely_confounders, treatment_links
from preflab.recommender.estimate import fit_recommender
from preflab.recommender.fitted import RecommenderFit
from preflab.recommender.guess import guess_roles
from preflab.recommender.prepare import StudyData, read_study
from preflab.recommender.questions import Survey, survey
from preflab.recommender.rated_pairs import RatedPairs
from preflab.recommender.report.result import report
from preflab.recommender.simulation import COVARIATES, simulate_study
from preflab.recommender.spec import RecommenderSpec
from preflab.recommender.true_preferences import DIFFERENCES


def check(inputs: Inputs, spec: RecommenderSpec) -> tuple[StudyData, Survey]:
    design = inputs.one("design", Design) if "design" in inputs else None
    data = read_study(inputs.data, spec, design)
    return data, survey(data.patients, spec.differences, design, data.units.midpoint)


def guess(inputs: Inputs) -> RecommenderSpec:
    spec = RecommenderSpec.parse(guess_roles(inputs.data))
    if "design" in inputs:
        with suppress(InputError):  # the check says what is wrong with the design
            names = RatedPairs.of(inputs.one("design", Design)).names
            if set(names) <= set(inputs.data.names):
                spec = spec.replace(differences=names)
    if not (spec.respondent and spec.treatment):
        return spec
    links = treatment_links(inputs.data, spec.respondent, spec.treatment, spec.used_columns())
    return spec.replace(covariates=tuple(likely_confounders(links)))


def example() -> Example:
    study = simulate_study(300, 30, separation=1.4, balanced=True)
    settings = {
        "differences": DIFFERENCES,
        "covariates": COVARIATES,
        "randomised": "yes",
        "clusters": (2, 3),
        "iterations": 1000,
    }
    spec = RecommenderSpec.parse(guess_roles(study.data) | settings)
    return Example(
        "Anticoagulant ratings (simulated)", {"data": study.data, "design": study.design}, spec
    )


ANALYSIS = Analysis(
    spec_type=RecommenderSpec,
    fit_type=RecommenderFit,
    check=check,
    fit=lambda checked, spec, progress: fit_recommender(*checked, spec, progress),
    report=report,
    guess=guess,
    example=example,
    slots=(
        Slot("data", "Data"),
        Slot("design", "Design, for the consultation", "design", required=False),
    ),
)
