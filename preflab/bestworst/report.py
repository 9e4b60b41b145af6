"""The report of best-worst scaling."""

from preflab.bestworst.fitted import BestWorstFit
from preflab.bestworst.item_shares import (
    impact_items,
    person_items,
    share_items,
    varies_within_class,
)
from preflab.bestworst.spec import BestWorstSpec
from preflab.bestworst.wording import opening_sentence, sample_phrase, shares_sentence
from preflab.choice.report import methods
from preflab.choice.report.logit import LogitReport
from preflab.core.figure import Figure
from preflab.core.problem import listing
from preflab.core.references import LOUVIERE, MAGIDSON_VERMUNT
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Table


def _findings(parts: LogitReport, fitted: BestWorstFit) -> list[Table | Figure]:
    if fitted.case == "profiles":
        return parts.importance_items()
    population, suffix = fitted.population(parts.view), parts.weights.suffix
    items = share_items(population, fitted.scores, suffix)
    if fitted.case == "levels":
        items += impact_items(population, fitted.scores, suffix)
    return items


def report(fitted: BestWorstFit, spec: BestWorstSpec, view: View) -> Result:
    single = fitted.solutions[-1].classes == 1
    scaled, random = bool(fitted.mixing[0].scales), bool(fitted.mixing[0].integration)
    kinds = (["scale-adjusted"] if scaled else []) + (["mixed"] if random else [])
    name = " ".join([spec.model.capitalize(), *kinds, "logit"])
    parts = LogitReport(fitted, view, name if single else "")
    comparison, opened, scores = parts.comparison, parts.opened, fitted.scores
    items: list[Table | Figure] = []
    if not single:
        items += [parts.fit_table(), *parts.nested_items()]
        if len(fitted.solutions) > 1:
            items += [comparison.figure(), *parts.mixed_logit_items()]
        items.append(comparison.quality_table())
    items += [
        *_findings(parts, fitted),
        *parts.estimate_items(),
        *parts.classes.tables(fitted.sample.ids, spec.respondent),
        *parts.heterogeneity_items(spec.respondent),
    ]
    if spec.item and varies_within_class(population := fitted.population(view)):
        items += person_items(population, scores, spec.respondent, "Conditional means.")
    switches = parts.switches
    if scores.labels:
        items += [*scores.summary_items(), scores.person_table(spec.respondent, view)]
        switches.append(scores.switch(view))
    if single:
        items += [parts.fit_table([name], "Checks"), *parts.nested_items("Checks")]
    if opened.search.starts > 1:
        items.append(comparison.starts_table())
    summary = parts.class_summary()
    if single and opened.converged:
        sample = sample_phrase(fitted.sample)
        summary = f"The {name.lower()} converged on {sample}. {parts.nested_advice()}"
    return Result(
        "Best-worst scaling",
        Verdict.of(parts.notes, summary.strip(), sound=opened.converged),
        parts.notes,
        [*items, *parts.closing_items()],
        _methods(parts, fitted, spec),
        references=parts.references(LOUVIERE, *([MAGIDSON_VERMUNT] if scaled else [])),
        switches=switches,
        follow_up=parts.follow_up,
        class_remarks=parts.class_remarks,
    )


def _worst_scale_methods(parts: LogitReport) -> str:
    if parts.mixing.log_worst_scale is None:
        return "Best and worst picks had the same scale."
    common = ", common to all classes" if parts.opened.classes > 1 or parts.mixing.scales else ""
    return (
        f"Utilities in worst picks were multiplied by an estimated scale factor{common}; results "
        "are on the scale of best picks."
    )


def _scale_methods(parts: LogitReport, spec: BestWorstSpec) -> str:
    by = listing(spec.scale_covariates, 99)
    text = (
        f"Each respondent belonged to one of {spec.scale_classes} scale classes (Magidson and "
        "Vermunt 2007), whose factor multiplied the utilities of best and worst picks alike, with "
        f"the largest fixed at 1{f' and membership a logit in {by}' if by else ''}."
    )
    if parts.opened.classes == 1:
        text += f" The model was fitted from {parts.opened.search.starts} random starts."
    if parts.opened.converged and parts.opened.search.rejected:
        text += " Starts whose estimates grew without limit were set aside."
    return text


def _methods(parts: LogitReport, fitted: BestWorstFit, spec: BestWorstSpec) -> str:
    coding = parts.coded.coding
    sentences = [
        opening_sentence(fitted.sample, spec),
        _worst_scale_methods(parts),
        methods.utility_sentences(coding, fitted.sample),
    ]
    if parts.mixing.integration:
        sentences.append(methods.random_sentences(coding, parts.mixing, spec.seed))
    if fitted.solutions[-1].classes > 1:
        counts = listing([solution.classes for solution in fitted.solutions], 99)
        by = (
            f", with membership a logit in {listing(spec.covariates, 99)}"
            if spec.covariates
            else ""
        )
        sentences.append(
            f"Models of {counts} latent classes{by} were fitted from random starts (seed "
            f"{spec.seed})."
        )
    if parts.mixing.scales:
        sentences.append(_scale_methods(parts, spec))
    sentences.append(parts.search_methods())
    sentences.append(methods.closing_sentences(coding, fitted.errors, spec.weights))
    if spec.item:
        sentences.append(shares_sentence(fitted.population(parts.view)))
    return " ".join(filter(None, sentences))
