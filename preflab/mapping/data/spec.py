"""The settings of a utility mapping."""

from collections.abc import Mapping
from typing import Annotated, Literal

from preflab.core.dataset import Dataset
from preflab.core.record import Record
from preflab.core.spec import Flag, Hidden, Number, Option, Pairs, Role, Spec
from preflab.data.column_names import looks_like_identifier
from preflab.mapping.data.patients import find_patient
from preflab.mapping.eq5d import answers
from preflab.mapping.eq5d.answers import dimension_role
from preflab.mapping.eq5d.own_value_set import Coefficient

MODELS = {
    "ols": "OLS",
    "tobit": "Tobit",
    "clad": "CLAD",
    "two-part": "Two-part",
    "two-part-log": "Two-part log",
    "latent-class": "Latent class",
    "aldvmm": "ALDVMM",
    "beta": "Inflated beta",
    "response": "Response mapping",
}
MIXTURES = ("latent-class", "aldvmm")
NEED_ANSWERS = ("latent-class", "response")
_HINTS = {
    "ols": " (least squares)",
    "clad": " (censored median)",
    "latent-class": " (needs the five answers)",
    "aldvmm": " (limited mixture of normals)",
    "response": " (needs the five answers)",
}
_LIMITS, _TERMS = "Ceiling, gap and floor", "Terms"
_MIXTURES, _VALIDATION, _ESTIMATION = "Mixtures", "Validation", "Estimation"


def _limit(label: str, meaning: str) -> Number:
    text = f"{meaning} Automatic follows the value set, or else is proposed from the data."
    return Number(label, text, section=_LIMITS)


class MappingSpec(Spec):
    outcome: Annotated[
        str,
        Role(
            "Utility index",
            "The index to predict. Leave it empty to score it from the EQ-5D answers.",
            accepts="numeric",
        ),
    ] = ""
    predictors: Annotated[
        tuple[str, ...],
        Role(
            "Predictors",
            "The other questionnaire's scores or items, and perhaps age and sex.",
            required=True,
        ),
    ] = ()
    patient: Annotated[
        str,
        Role(
            "Patient",
            "Needed if a patient can have several rows: errors are then clustered, and "
            "validation holds out whole patients.",
        ),
    ] = ""
    value_set: Annotated[
        str,
        answers.value_set_option(
            "Not stated", "The set behind the index. It fixes the ceiling, gap and floor."
        ),
    ] = ""
    coefficients: Annotated[tuple[Coefficient, ...], answers.OWN_COEFFICIENTS] = ()
    source: Annotated[str, answers.OWN_SOURCE] = ""
    models: Annotated[
        tuple[str, ...],
        Option(
            "Models to compare",
            "Each is fitted to the same rows and validated on the same splits.",
            labels={key: name + _HINTS.get(key, "") for key, name in MODELS.items()},
        ),
    ] = ("ols", "tobit", "clad", "two-part", "two-part-log", "aldvmm", "beta")

    mobility: Annotated[str, dimension_role(0)] = ""
    self_care: Annotated[str, dimension_role(1)] = ""
    usual_activities: Annotated[str, dimension_role(2)] = ""
    pain: Annotated[str, dimension_role(3)] = ""
    anxiety: Annotated[str, dimension_role(4)] = ""
    state: Annotated[str, answers.state_role()] = ""

    ceiling: Annotated[float | None, _limit("Ceiling", "The index of full health.")] = None
    gap: Annotated[
        float | None, _limit("Gap starts at", "The highest index below the ceiling.")
    ] = None
    floor: Annotated[float | None, _limit("Floor", "The index of the worst state.")] = None

    categorical: Annotated[
        tuple[str, ...],
        Role(
            "As categories",
            "Numeric predictors that get a coefficient for each level. Text is always categorical.",
            shared=True,
            section=_TERMS,
        ),
    ] = ()
    squared: Annotated[
        tuple[str, ...],
        Role(
            "Also squared",
            "Predictors whose square is a further term.",
            accepts="numeric",
            shared=True,
            section=_TERMS,
        ),
    ] = ()
    interactions: Annotated[
        tuple[tuple[str, str], ...],
        Pairs(
            "Interactions",
            "Products of two predictors. Both are also used by themselves.",
            roles=("predictors",),
            section=_TERMS,
        ),
    ] = ()

    components: Annotated[
        tuple[int, ...],
        Number(
            "ALDVMM components",
            "One model is fitted for each number, such as 1-4.",
            least=1,
            most=4,
            section=_MIXTURES,
            when=("models", ("aldvmm",)),
        ),
    ] = (2,)
    membership: Annotated[
        tuple[str, ...],
        Role(
            "ALDVMM membership",
            "Variables that predict a patient's component. With none, the shares are constant.",
            shared=True,
            section=_MIXTURES,
            when=("models", ("aldvmm",)),
        ),
    ] = ()
    classes: Annotated[
        tuple[int, ...],
        Number(
            "Latent classes",
            "One model is fitted for each number, such as 2-3.",
            least=2,
            most=6,
            section=_MIXTURES,
            when=("models", ("latent-class",)),
        ),
    ] = (2,)
    starts: Annotated[
        int | None,
        Number(
            "Random starts",
            "Automatic makes 50 for two components or classes and 200 for more, and up to twice "
            "as many while fewer than three have reached the best fit.",
            least=1,
            most=10_000,
            section=_MIXTURES,
            when=("models", MIXTURES),
        ),
    ] = None
    mixture_repeats: Annotated[
        int | None,
        Number(
            "Splits for mixtures",
            "Automatic gives them all the splits, like the other models. Fewer are quicker.",
            least=0,
            most=10_000,
            section=_MIXTURES,
            when=("models", MIXTURES),
        ),
    ] = None
    split_starts: Annotated[
        int | None,
        Number(
            "Starts in each split",
            "Automatic sets out from the whole sample's peaks or, in a small sample, from random "
            "points. A number gives every split a full search of its own, which is far slower.",
            least=1,
            most=10_000,
            section=_MIXTURES,
            when=("models", MIXTURES),
        ),
    ] = None
    mixture_gains: Annotated[
        bool,
        Flag(
            "R² gains for the ALDVMM too",
            "Repeats its search and validation once for every predictor.",
            section=_MIXTURES,
            when=("models", ("aldvmm",)),
        ),
    ] = False

    validation: Annotated[
        Literal["splits", "k-fold"],
        Option(
            "Cross-validation",
            "Both pool the held-out predictions. Random splits also give Huang's mean over splits.",
            labels={"splits": "Random 90/10 splits", "k-fold": "K-fold"},
            section=_VALIDATION,
        ),
    ] = "splits"
    repeats: Annotated[
        int,
        Number(
            "Splits",
            "0 skips cross-validation.",
            least=0,
            most=10_000,
            section=_VALIDATION,
            when=("validation", ("splits",)),
        ),
    ] = 1000
    folds: Annotated[
        int,
        Number(
            "Folds",
            "Each patient is held out once.",
            least=2,
            most=100,
            section=_VALIDATION,
            when=("validation", ("k-fold",)),
        ),
    ] = 10
    gain_repeats: Annotated[
        int,
        Number(
            "Splits for R² gains",
            "The models are refitted without each predictor on this many splits. 0 skips it.",
            least=0,
            most=10_000,
            section=_VALIDATION,
        ),
    ] = 50
    held_out: Annotated[
        tuple[tuple[int, ...], ...],
        Hidden("Given splits", "For each split, the held-out rows, counted from 1."),
    ] = ()

    standard_errors: Annotated[
        Literal["automatic", "model", "robust"],
        Option(
            "Standard errors",
            "Automatic is robust, clustered if patients have several rows, and widens intervals in "
            "small samples. Model-based errors assume a spread that utilities seldom have. CLAD's "
            "are always bootstrapped.",
            labels={
                "automatic": "Automatic",
                "model": "Model-based",
                "robust": "Robust, clustered by patient",
            },
            section=_ESTIMATION,
        ),
    ] = "automatic"
    bootstrap: Annotated[
        int,
        Number(
            "CLAD bootstrap samples",
            "For CLAD's standard errors. 0 skips them.",
            least=0,
            most=10_000,
            section=_ESTIMATION,
            when=("models", ("clad",)),
        ),
    ] = 200
    response_model: Annotated[
        Literal["ordered", "multinomial"],
        Option(
            "Response mapping by",
            "The multinomial logit has slopes for every level, so it needs more patients.",
            labels={"ordered": "Ordered logit", "multinomial": "Multinomial logit"},
            section=_ESTIMATION,
            when=("models", ("response",)),
        ),
    ] = "ordered"

    @property
    def dimensions(self) -> tuple[str, ...]:
        return tuple(getattr(self, role) for role in answers.DIMENSION_ROLES)

    @property
    def searches_each_split(self) -> bool:
        """Folds and given splits are few enough for each to have a mixture's search of its own."""
        return bool(self.split_starts or self.held_out) or self.validation == "k-fold"

    def has_gains(self, kind: str) -> bool:
        return self.mixture_gains or kind != "aldvmm"

    @property
    def needs_answers(self) -> bool:
        return not self.outcome or any(model in NEED_ANSWERS for model in self.models)

    @property
    def literal_columns(self) -> tuple[str, ...]:
        """Those in which a 9 would count as a number, as it does not in an EQ-5D answer."""
        answered = {self.state, self.patient, *self.dimensions}
        return tuple(name for name in self.used_columns() if name not in answered)

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        data = inputs[input_name]
        assert isinstance(data, Dataset)
        found = [column.name for column in data.columns if looks_like_identifier(column)]
        main = inputs.get("data")
        if self.needs_answers and not (self.state or any(self.dimensions)):
            found += answers.find_answers(main) if isinstance(main, Dataset) else ()
        # An external sample is read under the names that the main data have.
        return tuple(name for name in (*self.used_columns(), *found) if name in data.names)

    def patient_column(self, data: Dataset) -> str:
        return self.patient or find_patient(data)
