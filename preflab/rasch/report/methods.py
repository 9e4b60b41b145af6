"""The methods paragraph of a Rasch analysis, and the works that both analyses cite."""

from collections.abc import Iterator, Sequence

import numpy as np

from preflab.core.dataset import fold
from preflab.core.problem import counted, listing
from preflab.core.references import ANDRICH_MARAIS, MCTAGGART_COWAN
from preflab.rasch.data.answers import worded
from preflab.rasch.estimate import RaschFit
from preflab.rasch.fit_statistics.dimensionality import (
    DEPENDENCE_MARGIN,
    ONE_TRAIT_CORRELATION,
    Dimensionality,
)
from preflab.rasch.fit_statistics.error_rates import DEPENDENCE_ALPHA, DIF_ALPHA, DIMENSION_ALPHA
from preflab.rasch.report.short_form import compromises
from preflab.rasch.report.stages import starting_findings
from preflab.rasch.selection.item_faults import number
from preflab.rasch.spec import RaschSpec

WARM = (
    "Warm TA. Weighted likelihood estimation of ability in item response theory. "
    "Psychometrika. 1989;54:427–450."
)
_ANDERSEN = (
    "Andersen EB. A goodness of fit test for the Rasch model. Psychometrika. 1973;38:123–140."
)
_SMITH = (
    "Smith EV. Detecting and evaluating the impact of multidimensionality using item fit "
    "statistics and principal component analysis of residuals. Journal of Applied Measurement. "
    "2002;3:205–231."
)
_MUELLER = (
    "Müller M. Item fit statistics for Rasch analysis: can we trust them? Journal of "
    "Statistical Distributions and Applications. 2020;7:5."
)
_MODELS = {
    "partial-credit": (
        "partial credit model (Masters 1982)",
        ("Masters GN. A Rasch model for partial credit scoring. Psychometrika. 1982;47:149–174."),
    ),
    "rating-scale": (
        "rating scale model (Andrich 1978)",
        (
            "Andrich D. A rating formulation for ordered response categories. Psychometrika. "
            "1978;43:561–573."
        ),
    ),
    "dichotomous": (
        "dichotomous Rasch model (Rasch 1960)",
        (
            "Rasch G. Probabilistic Models for Some Intelligence and Attainment Tests. Danish "
            "Institute for Educational Research; 1960."
        ),
    ),
}
_DONE = {
    "merge": "merged levels of",
    "split": "split",
    "drop": "dropped",
    "trim": "set aside",
    "override": "overrode the rules for",
}


def _dimension_methods(own: Dimensionality) -> str:
    text = (
        "The covariances of the residuals given the raw score were standardised and compared with "
        f"{own.samples} samples simulated from the fitted model. A pair of items counted as "
        f"locally dependent if it passed the {DEPENDENCE_ALPHA} critical value of their maximum "
        f"and its Q3 lay more than {DEPENDENCE_MARGIN} above the mean."
    )
    if own.test:
        text += (
            f" Unidimensionality was rejected if their first eigenvalue passed its "
            f"{DIMENSION_ALPHA} critical value and the traits of the two most opposed sets of "
            f"items correlated below {ONE_TRAIT_CORRELATION}."
        )
    return text


def _steps_counted(fit: RaschFit) -> Iterator[str]:
    """A subtest is counted as one, and never as an item."""
    items = {fold(item.name) for item in fit.items}
    if formed := sum(step.action == "subtest" for step in fit.steps):
        yield f"formed {counted(formed, 'subtest')}"
    if kept := sum(step.action == "keep" for step in fit.steps):
        yield f"reduced {counted(kept, 'subtest')} to one item"
    for action, text in _DONE.items():
        names = {fold(step.item) for step in fit.steps if step.action == action}
        counts = {"item": len(names & items), "subtest": len(names - items)}
        if names:
            yield f"{text} {listing([counted(n, noun) for noun, n in counts.items() if n])}"


def _step_methods(fit: RaschFit) -> list[str]:
    def named(items: Sequence[str]) -> str:
        return listing(worded(items, fit.items), 20)

    sentences = list(filter(None, [starting_findings(fit)]))
    done = list(_steps_counted(fit))
    lead = "Following McTaggart-Cowan et al. (2010), and refitting at each step"
    sentences.append(f"{lead}, we {listing(done, 12)}.")
    if subtests := [
        f"{name}{' (dropped)' * bool(own.removed)}" for name, own in fit.plan.items() if own.members
    ]:
        sentences.append(f"The subtests were {listing(subtests, 20)}.")
    if parted := [name for name, own in fit.plan.items() if own.removed == "dependent"]:
        sentences.append(f"Local dependence ruled out {named(parted)}.")
    if fit.final:
        sentences.append(f"The final set was {named(fit.final.items)}.")
    if fit.final and fit.final.summary and np.isfinite(psi := fit.final.summary.psi):
        sentences.append(f"Fitted alone, its person separation index was {number(psi)}.")
    if text := compromises(fit, in_words=True):
        sentences.append(f"The items admitted against the rules were {text}.")
    return sentences


def methods(fit: RaschFit, spec: RaschSpec) -> tuple[str, list[str]]:
    """The paragraph and its references."""
    model, source = _MODELS[spec.model]
    references = [source, WARM, _MUELLER, ANDRICH_MARAIS]
    persons = fit.current.persons
    answering = fit.occasions.counted(int((persons.top > 0).sum()))
    sentences = [
        f"We fitted the {model} to the answers of {answering} to "
        f"{counted(len(fit.items), 'item')}, by conditional maximum likelihood on the items that "
        "each answered, with the mean item location set to zero. Person measures are weighted "
        "likelihood estimates (Warm 1989). Item fit was judged by conditional infit (Müller 2020) "
        "and the item-restscore association, with Bonferroni correction, beside fit residuals "
        f"and item-trait chi-squares over {fit.current.interval_n.max() + 1} class intervals "
        "(Andrich and Marais 2019).",
        *fit.occasions.sentences(),
    ]
    if turned := [item.name for item in fit.items if item.reversed]:
        sentences.append(f"We scored {listing(worded(turned, fit.items), 20)} in reverse.")
    if any("empty level" in bars for bars in fit.bars.values()):
        sentences.append("Empty levels were scored with a neighbouring level.")
    if fit.dimensionality:
        sentences.append(_dimension_methods(fit.dimensionality))
    if fit.t_test:
        sentences.append(
            "We also counted the people whose measures differed between the two sets of items "
            "most opposed on the first residual component (Smith 2002)."
        )
        references.append(_SMITH)
    if any(test.conditional for test in fit.current.groups):
        sentences.append(
            f"Differential item functioning by {listing(spec.groups, 20)} was tested by score "
            f"tests conditional on the raw score (Bonferroni, overall level {DIF_ALPHA}), and "
            f"counted as a fault from {spec.least_dif:g} logits."
        )
    elif spec.groups:
        sentences.append(
            f"Differential item functioning by {listing(spec.groups, 20)} was tested by two-way "
            "analysis of variance of the standardised residuals."
        )
    if any(test.sizes and not test.obstacle for test in fit.tests):
        sentences.append("Invariance was tested by Andersen's (1973) likelihood ratio test.")
        references.append(_ANDERSEN)
    if fit.steps:
        sentences += _step_methods(fit)
        references.append(MCTAGGART_COWAN)
    return " ".join(sentences), sorted(references)
