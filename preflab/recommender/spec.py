"""The recommender's settings."""

from typing import Annotated

from preflab.core.spec import Number, Option, Role, Spec
from preflab.recommender.allocation import Randomised

_TRUTH = "Known truth, for simulated data"
Sweeps = Annotated[
    int | None,
    Number(
        "Sweeps per chain",
        "The first fifth is discarded. Automatic makes 2,500, and goes on to at most "
        "10,000 while several chains have nearly mixed.",
        least=100,
        most=1_000_000,
        section="Estimation",
    ),
]


class RatingsSpec(Spec):
    """The columns that describe a patient before treatment."""

    respondent: Annotated[
        str, Role("Patient", "Choose the column that identifies each patient.", required=True)
    ] = ""
    rating: Annotated[
        str,
        Role(
            "Rating",
            "Choose the column of ratings: below 0 for option A, above 0 for option B.",
            accepts="numeric",
            required=True,
        ),
    ] = ""
    differences: Annotated[
        tuple[str, ...],
        Role(
            "Attribute differences",
            "Choose a column for each attribute: option B's coded value minus option A's.",
            accepts="numeric",
            required=True,
        ),
    ] = ()
    covariates: Annotated[
        tuple[str, ...],
        Role(
            "Covariates",
            "What was known before treatment and may predict a patient's phenotype, treatment or "
            "satisfaction, such as severity.",
        ),
    ] = ()
    task_role: Annotated[
        str,
        Role(
            "Task role",
            "If given, only ratings whose role is 'main' are used.",
            section="Ratings",
            default_column="task_role",
        ),
    ] = ""


class RecommenderSpec(RatingsSpec):
    treatment: Annotated[
        str,
        Role(
            "Treatment received",
            "Choose the column of treatments. It is empty for patients still to be advised.",
            required=True,
        ),
    ] = ""
    satisfaction: Annotated[
        str,
        Role(
            "Satisfaction",
            "Choose the column of satisfaction after treatment; higher is better.",
            accepts="numeric",
            required=True,
        ),
    ] = ""
    randomised: Annotated[
        Randomised,
        Option(
            "Was treatment randomised?",
            "Unless it was, satisfaction and the validation are adjusted for the covariates.",
            labels={"unknown": "Not stated", "yes": "Yes", "no": "No"},
        ),
    ] = "unknown"
    clusters: Annotated[
        tuple[int, ...],
        Number("Phenotypes", "One model is fitted for each number, such as 2-4.", least=1, most=8),
    ] = (2, 3, 4)
    fewest_outcomes: Annotated[
        int,
        Number(
            "Fewest outcomes",
            "A treatment is considered for a phenotype only if this many of its patients had it.",
            least=2,
            most=10_000,
        ),
    ] = 5
    midpoint: Annotated[
        float | None,
        Number(
            "Rating for no preference",
            "Automatic is 0, or the middle of the design's scale. Without a design, a scale such "
            "as 1 to 9 needs its middle.",
            section="Ratings",
        ),
    ] = None
    iterations: Sweeps = None
    chains: Annotated[
        int,
        Number(
            "Chains",
            "Several are needed to judge convergence.",
            least=1,
            most=8,
            section="Estimation",
        ),
    ] = 3
    folds: Annotated[
        int,
        Number(
            "Validation folds",
            "Each patient's outcome is held out in one of these refits; 0 skips validation.",
            least=0,
            most=20,
            section="Estimation",
        ),
    ] = 5
    true_cluster: Annotated[
        str, Role("True phenotype", "It is used only to score the result.", section=_TRUTH)
    ] = ""
    true_treatment: Annotated[
        str,
        Role("True best treatment", "It is used only to score the result.", section=_TRUTH),
    ] = ""
