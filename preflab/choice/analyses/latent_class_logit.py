"""The latent class logit: groups of people, each with its own preference weights."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, ClassVar

from pydantic import BeforeValidator

from preflab.choice.data.guess import guess_roles
from preflab.choice.data.prepare import prepare
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.example import EXAMPLE_ROLES, simulated_answers
from preflab.choice.logit import bootstrap
from preflab.choice.logit.estimate import LogitFit, fit_logit
from preflab.choice.logit.heterogeneity_spec import (
    DRAWS,
    PAIRS_AS_LEVELS,
    Checked,
    Distributions,
    HeterogeneitySpec,
    constants_control,
    levels_control,
    pairs_control,
    random_coefficients,
    random_control,
    random_or_all,
)
from preflab.choice.logit.mixing.distribution import Form
from preflab.choice.logit.search import PriorUse, SearchSettings
from preflab.choice.logit.standard_errors import PanelErrors
from preflab.choice.report import methods
from preflab.choice.report.logit import LogitReport
from preflab.core.analysis import Analysis, Example, Inputs
from preflab.core.figure import Figure
from preflab.core.problem import listing
from preflab.core.progress import Progress
from preflab.core.record import Record
from preflab.core.references import GREENE_HENSHER, GREENE_HENSHER_RANDOM, HAUBER, MAGIDSON_VERMUNT
from preflab.core.result import Result, Verdict, View
from preflab.core.spec import Flag, Hidden, Number, Option, Role
from preflab.core.table import Table
from preflab.mixture.spec import (
    BootstrapSamples,
    BootstrapTest,
    ClassCounts,
    Covariates,
    check_classes,
)

_SCALE, _RANDOM = "Scale classes", "Random effects inside classes"

SCALE_CLASSES = Number(
    "Scale classes",
    "Groups who answer more or less consistently, whatever their class. 1 means none; 2 is usual.",
    least=1,
    most=4,
    section=_SCALE,
)
RANDOM_FORM = Option(
    "How they vary",
    "A common factor moves all of a person's random weights together, and is quickest. "
    "Independent weights each have a standard deviation of their own.",
    labels={
        "independent": "Independently",
        "one-factor": "With one common factor",
        "two-factor": "With two common factors",
        "correlated": "With free correlations",
    },
    section=_RANDOM,
)
# A number that a recipe may also write as a list of one, as it does the classes.
Single = Annotated[
    int, BeforeValidator(lambda v: v[0] if isinstance(v, list) and len(v) == 1 else v)
]
NoBootstrap = Annotated[bool, Hidden("Bootstrap test", "It is for plain classes only.")]


class LatentClassLogitSpec(ChoiceSpec):
    always_random: ClassVar[bool] = False
    covariates: Covariates = ()
    classes: ClassCounts = (1, 2, 3, 4, 5)
    bootstrap_test: BootstrapTest = False
    bootstrap_samples: BootstrapSamples = 99
    scale_classes: Annotated[Single, SCALE_CLASSES] = 1
    scale_covariates: Annotated[
        tuple[str, ...],
        Role(
            "Scale covariates",
            "Respondent variables that may predict how consistently a person answers. Optional.",
            shared=True,
            section=_SCALE,
            when=("scale_classes", (2, 3, 4)),
        ),
    ] = ()
    random: Annotated[Distributions, random_control(_RANDOM)] = {}  # noqa: RUF012
    random_form: Annotated[Form, RANDOM_FORM] = "independent"
    correlated_levels: Annotated[bool, levels_control(_RANDOM)] = True
    pairs_as_levels: Annotated[bool, pairs_control(_RANDOM)] = False
    random_constants: Annotated[bool, constants_control(_RANDOM)] = False
    draws: Annotated[int | None, replace(DRAWS, section=_RANDOM)] = None
    starts: Annotated[
        int | None,
        Number(
            "Random starts",
            "Automatic makes 50 to 200 by the size of the data (half that with scale classes, and "
            "30 with random effects), and up to twice as many while fewer than three have "
            "reached the best fit.",
            least=1,
            most=10_000,
            section="Estimation",
        ),
    ] = None
    prior: Annotated[
        PriorUse,
        Option(
            "Weak prior",
            "A class that always or never picks something has infinite weights. One imaginary "
            "choice, spread over all the classes, tasks and options, keeps them finite.",
            labels={
                "automatic": "Where estimates would be infinite",
                "always": "Always",
                "never": "Never",
            },
            section="Estimation",
        ),
    ] = "automatic"
    compare_mixed: Annotated[
        bool,
        Flag(
            "Compare with the mixed logit",
            "When the classes start from 1, also fit one population whose weights vary "
            "continuously, and give its BIC.",
            section="Estimation",
        ),
    ] = True
    standard_errors: PanelErrors = "corrected"

    def settings_in_use(self, inputs: Mapping[str, Record]) -> dict[str, bool]:
        several = max(self.classes, default=1) > 1
        varies = bool(self.always_random or self.random or self.random_constants)
        by_attribute = varies and self.random_form == "independent"
        return super().settings_in_use(inputs) | {
            "covariates": several,
            "starts": several or varies or self.scale_classes > 1,
            "random_form": varies,
            "draws": varies,
            "correlated_levels": by_attribute,
            "pairs_as_levels": by_attribute and self.correlated_levels,
            "compare_mixed": several and 1 in self.classes and not varies,
        }


def check(inputs: Inputs, spec: LatentClassLogitSpec) -> Checked:
    data = prepare(inputs.data, spec, spec.covariates, spec.scale_covariates)
    check_classes(spec.classes, len(data.weights_n))
    if spec.always_random:
        data, random = random_or_all(data, spec.random, spec.random_constants, spec.used_columns())
    else:
        random = random_coefficients(data.sample.coding, spec.random, spec.random_constants)
    heterogeneity = HeterogeneitySpec(random, spec.random_form, spec.draws, spec.scale_classes)
    if spec.correlated_levels:
        heterogeneity = heterogeneity.with_correlated_levels(data.sample, spec.pairs_as_levels)
    heterogeneity.check(data, max(spec.classes))
    if spec.bootstrap_test:
        bootstrap.check(data, spec.classes, heterogeneity)
    return Checked(data, heterogeneity)


def fit(checked: Checked, spec: LatentClassLogitSpec, progress: Progress) -> LogitFit:
    settings = SearchSettings(
        spec.seed,
        spec.standard_errors,
        spec.starts,
        spec.prior,
        spec.compare_mixed,
        spec.bootstrap_test * spec.bootstrap_samples,
    )
    return fit_logit(
        checked.data, sorted(set(spec.classes)), settings, progress, checked.heterogeneity
    )


def report(fitted: LogitFit, spec: LatentClassLogitSpec, view: View) -> Result:
    parts = LogitReport(fitted, view)
    comparison, opened = parts.comparison, parts.opened
    items: list[Table | Figure] = [parts.fit_table(), *parts.nested_items()]
    if len(fitted.solutions) > 1:
        items += [comparison.figure(), *comparison.test_tables(), *parts.mixed_logit_items()]
    items += [
        comparison.quality_table(),
        *parts.importance_items(),
        *parts.estimate_items(),
        *parts.classes.tables(fitted.sample.ids, spec.respondent),
        *parts.heterogeneity_items(spec.respondent),
        *([comparison.starts_table()] if opened.classes > 1 or opened.search.starts > 1 else []),
        *parts.closing_items(),
    ]
    scaled, random = bool(parts.mixing.scales), bool(parts.mixing.integration)
    kinds = (["scale-adjusted"] if scaled else []) + (["random-effects"] if random else [])
    return Result(
        " ".join([*kinds, "latent class logit"]).capitalize(),
        Verdict.of(parts.notes, parts.class_summary(), sound=opened.converged),
        parts.notes,
        items,
        _methods(parts, spec),
        references=parts.references(
            GREENE_HENSHER,
            *([GREENE_HENSHER_RANDOM] if random else []),
            HAUBER,
            *comparison.references,
            *([MAGIDSON_VERMUNT] if scaled else []),
        ),
        switches=parts.switches,
        follow_up=parts.follow_up,
        class_remarks=parts.class_remarks,
    )


def _methods(parts: LogitReport, spec: LatentClassLogitSpec) -> str:
    fitted, opened, coding = parts.fit, parts.opened, parts.coded.coding
    counts = listing([solution.classes for solution in fitted.solutions], 99)
    sentences = [
        f"We analysed {methods.sample_phrase(fitted.sample)} with latent class logit models "
        f"(Greene and Hensher 2003) of {counts} classes, in which each respondent keeps one class "
        "across tasks.",
        methods.utility_sentences(coding, fitted.sample),
    ]
    if spec.covariates:
        sentences.append(
            f"Class membership was a multinomial logit in {listing(spec.covariates, 99)}, "
            "estimated jointly."
        )
    if parts.mixing.scales:
        predicted = listing(spec.scale_covariates, 99)
        sentences.append(
            f"Each respondent also belonged to one of {spec.scale_classes} scale classes (Magidson "
            "and Vermunt 2007), independently of their class, with the largest scale factor fixed "
            f"at 1{f' and membership a multinomial logit in {predicted}' if predicted else ''}."
        )
    if parts.mixing.integration:
        sentences.append("Classes had random effects (Greene and Hensher 2013).")
        sentences.append(methods.random_sentences(coding, parts.mixing, spec.seed))
    if fitted.nested and opened.converged and opened.search.rejected:
        sentences.append("Starts whose estimates grew without limit were set aside.")
    starts = sorted({s.search.starts for s in fitted.solutions if s.classes > 1})
    if starts:
        span = f"{starts[0]} to {starts[-1]}" if len(starts) > 1 else str(starts[0])
        sentences.append(
            f"Each mixture was fitted by maximum likelihood from {span} random starts (seed "
            f"{spec.seed}), by the BFGS method with a Newton–Raphson finish."
        )
    sentences.append(parts.search_methods())
    sentences.append(methods.closing_sentences(coding, fitted.errors, spec.weights))
    return " ".join(sentences)


ANALYSIS = Analysis(
    spec_type=LatentClassLogitSpec,
    fit_type=LogitFit,
    check=check,
    fit=fit,
    report=report,
    guess=lambda inputs: LatentClassLogitSpec.parse(guess_roles(inputs.data) | PAIRS_AS_LEVELS),
    example=lambda: Example(
        "Diabetes treatment choices (simulated)",
        {"data": simulated_answers()},
        LatentClassLogitSpec.parse(
            EXAMPLE_ROLES | {"covariates": ("age", "uses_insulin"), "classes": (1, 2, 3, 4)}
        ),
    ),
)
