"""The latent class logit: groups of people, each with its own preference weights."""

from typing import Annotated, Literal

from preflab.choice import methods
from preflab.choice.estimate import LogitFit, fit_logit
from preflab.choice.example import EXAMPLE_ROLES, simulated_answers
from preflab.choice.guess import guess_roles
from preflab.choice.prepare import ChoiceData, prepare
from preflab.choice.report import LogitReport
from preflab.choice.spec import ERROR_HELP, ERROR_LABELS, ChoiceSpec
from preflab.core.analysis import Analysis, Example, Inputs
from preflab.core.figure import Figure
from preflab.core.problem import counted, listing, refuse
from preflab.core.progress import Progress
from preflab.core.result import Result, Verdict, View
from preflab.core.spec import Number, Option, Role
from preflab.core.table import Table

_MOST_PARAMETERS = 600


class LatentClassLogitSpec(ChoiceSpec):
    covariates: Annotated[
        tuple[str, ...],
        Role(
            "Membership covariates",
            "Respondent variables that may predict a person's class. Optional.",
        ),
    ] = ()
    classes: Annotated[
        tuple[int, ...],
        Number("Classes", "One model is fitted for each number, such as 1-6.", least=1, most=15),
    ] = (1, 2, 3, 4, 5)
    starts: Annotated[
        int | None,
        Number(
            "Random starts",
            "Automatic makes 50 to 200 by the size of the data, and up to twice as many while "
            "fewer than three have reached the best fit.",
            least=1,
            most=10_000,
            section="Estimation",
        ),
    ] = None
    standard_errors: Annotated[
        Literal["clustered", "hessian"],
        Option(
            "Standard errors",
            ERROR_HELP,
            labels={key: ERROR_LABELS[key] for key in ("clustered", "hessian")},
            section="Estimation",
        ),
    ] = "clustered"


def check(inputs: Inputs, spec: LatentClassLogitSpec) -> ChoiceData:
    place = "The setting 'classes'"
    if not spec.classes:
        raise refuse("No number of classes is given.", place, "Ask for, say, 1 to 5 classes.")
    data = prepare(inputs.data, spec, spec.covariates)
    most, people = max(spec.classes), len(data.weights_n)
    if most > people:
        raise refuse(
            f"{counted(people, 'respondent')} cannot fill {most} classes.", place, "Ask for fewer."
        )
    parameters = most * (len(data.to_natural_kk) + len(data.membership.terms) + 1)
    if parameters > _MOST_PARAMETERS:
        raise refuse(
            f"{most} classes need about {parameters} parameters; the limit is {_MOST_PARAMETERS}.",
            place,
            "Ask for fewer classes, or use fewer attributes and covariates.",
        )
    return data


def fit(data: ChoiceData, spec: LatentClassLogitSpec, progress: Progress) -> LogitFit:
    classes = sorted(set(spec.classes))
    return fit_logit(data, classes, spec.starts, spec.seed, spec.standard_errors, progress)


def report(fitted: LogitFit, spec: LatentClassLogitSpec, view: View) -> Result:
    parts = LogitReport(fitted, view)
    comparison, opened = parts.comparison, parts.opened
    items: list[Table | Figure] = [comparison.fit_table()]
    if len(fitted.solutions) > 1:
        items.append(comparison.figure())
    items += [
        comparison.quality_table(),
        *parts.importance_items(),
        *parts.estimate_items(),
        *parts.classes.tables(fitted.sample.ids, spec.respondent),
        *([comparison.starts_table()] if opened.classes > 1 else []),
        *parts.closing_items(),
    ]
    summary = f"The solution with {opened.name} "
    if not opened.converged:
        summary += "has estimates that do not exist. The warnings say which, and what to do."
    elif opened.classes > 1:
        search = opened.search
        summary += f"converged, and {search.reached_best} of {search.starts} starts reached it."
    else:
        summary += "converged."
    return Result(
        "Latent class logit",
        Verdict.of(parts.notes, f"{summary} {comparison.advice()}".strip(), sound=opened.converged),
        parts.notes,
        items,
        _methods(parts, spec),
        references=[methods.GREENE_HENSHER, methods.HAUBER],
        switches=parts.switches,
    )


def _methods(parts: LogitReport, spec: LatentClassLogitSpec) -> str:
    fitted, opened, coding = parts.fit, parts.opened, parts.coded.coding
    counts = listing([solution.classes for solution in fitted.solutions], 99)
    sentences = [
        f"We analysed {methods.sample_phrase(fitted.sample)} with latent class logit models "
        f"(Greene and Hensher 2003) of {counts} classes, in which each respondent keeps one class "
        "across tasks.",
        methods.utility_sentences(coding),
    ]
    if spec.covariates:
        sentences.append(
            f"Class membership was a multinomial logit in {listing(spec.covariates, 99)}, "
            "estimated jointly."
        )
    starts = sorted({s.search.starts for s in fitted.solutions if s.classes > 1})
    if starts:
        span = f"{starts[0]} to {starts[-1]}" if len(starts) > 1 else str(starts[0])
        sentences.append(
            f"Each mixture was fitted by maximum likelihood from {span} random starts (seed "
            f"{spec.seed}), by the BFGS method with a Newton–Raphson finish."
        )
    reached = f", which {opened.search.reached_best} starts reached" if opened.classes > 1 else ""
    sentences.append(
        f"Information criteria used N = {parts.comparison.size:,} {parts.comparison.unit}. We "
        f"report the solution with {opened.name}{reached}."
    )
    sentences.append(methods.closing_sentences(coding, fitted.errors, spec.weights))
    return " ".join(sentences)


ANALYSIS = Analysis(
    spec_type=LatentClassLogitSpec,
    fit_type=LogitFit,
    check=check,
    fit=fit,
    report=report,
    guess=lambda inputs: LatentClassLogitSpec.parse(guess_roles(inputs.data)),
    example=lambda: Example(
        "Diabetes treatment choices (simulated)",
        {"data": simulated_answers()},
        LatentClassLogitSpec.parse(
            EXAMPLE_ROLES | {"covariates": ("age", "uses_insulin"), "classes": (1, 2, 3, 4)}
        ),
    ),
)
