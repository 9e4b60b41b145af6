"""The report of a comparison of known groups."""

import numpy as np

from preflab.choice.data.coding import Coding
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.logit.heteroskedastic import HeteroskedasticFit
from preflab.choice.logit.standard_errors import FEWEST_CLUSTERS
from preflab.choice.logit.subgroups import SubgroupFit
from preflab.choice.population import Population
from preflab.choice.report import methods, scale_and_nesting
from preflab.choice.report import subgroup_differences as differences
from preflab.choice.report.importance import importance_items
from preflab.choice.report.logit import chance_warnings
from preflab.choice.report.preference_weights import Weights
from preflab.choice.report.random_coefficients import RandomCoefficientsReport, individual_table
from preflab.choice.report.recoding import CodingView
from preflab.choice.report.scale_and_nesting import ratio_of
from preflab.choice.report.subgroup_differences import SECTION
from preflab.core.figure import Figure
from preflab.core.flow import flow_table
from preflab.core.problem import Note, info, listing, quoted, warning
from preflab.core.references import HAUBER, MCFADDEN, REVELT_TRAIN
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.numerics.estimate_columns import estimate_fields, interval_fields
from preflab.numerics.inference import information_criteria

NAME = "Subgroup comparison"
BY_COVARIATES = "Same weights, scale by covariates"
MODELS = ("Separate weights", "Same weights, separate scale", "Same weights")


def _groups_table(fitted: SubgroupFit) -> Table:
    low, high = fitted.log_scales.interval()
    return Table(
        "subgroups",
        f"The groups and their relative scale, by {fitted.named_variable}",
        [
            Field("group", "Group", fitted.names, "text"),
            Field("respondents", "Respondents", np.bincount(fitted.group_n), "integer"),
            Field("tasks", "Choices", fitted.group_tasks, "integer"),
            Field("log_likelihood", "Log-likelihood", fitted.group_log_likelihoods, digits=2),
            Field("scale", "Scale", ratio_of(fitted.log_scales.values)),
            *interval_fields(ratio_of(low), ratio_of(high)),
        ],
        note="Scale is the factor on common weights, relative to the largest group; below 1 means "
        "less consistent answers. It has that meaning only if the groups differ in nothing else.",
        section=SECTION,
        use="main",
    )


def _covariates_table(found: HeteroskedasticFit, errors: str) -> Table:
    terms, log_scales = found.terms, found.log_scales
    low, high = log_scales.interval()
    return Table(
        "scale_covariates",
        "What the scale depends on",
        [
            Field("variable", "Variable", [term.variable for term in terms], "text", grouping=True),
            Field("level", "Level", [term.label for term in terms], "text"),
            Field("scale", "Factor", ratio_of(log_scales.values)),
            *interval_fields(ratio_of(low), ratio_of(high)),
            Field("p", "p", log_scales.p_values, "p"),
        ],
        note="The factor on common weights, with the other variables held fixed; below 1 means "
        "less consistent answers. The tests between the groups do not adjust for these variables. "
        f"{methods.ERRORS[errors]}",
        section=SECTION,
        use="main",
    )


def _fit_table(fitted: SubgroupFit) -> Table:
    people, hit_rates = len(fitted.group_n), [*fitted.hit_rates]
    rows = [
        (*row, fitted.converged)
        for row in zip(MODELS, fitted.log_likelihoods, fitted.parameters, strict=True)
    ]
    if own := fitted.heteroskedastic:
        rows.append((BY_COVARIATES, own.log_likelihood, len(own.estimates.point_p), own.converged))
        hit_rates += [] if own.hit_rate is None else [own.hit_rate]
    models, values, parameters, converged = zip(*rows, strict=True)
    criteria = [information_criteria(value, count, people) for _, value, count, _ in rows]
    fields = [
        Field("model", "Model", models, "text"),
        Field("log_likelihood", "Log-likelihood", values, digits=2),
        Field("parameters", "Parameters", parameters, "integer"),
        *(Field(key, key.upper(), [c[key] for c in criteria], digits=1) for key in ("aic", "bic")),
        Field("converged", "Converged", converged, "text", hidden=True),
    ]
    if hit_rates:
        fields.append(Field("holdout_hit_rate", "Hit rate", hit_rates, "percent"))
    note = f"N = {people:,} respondents. {fitted.sample.hold_out_note}".strip()
    return Table("fit", "Model fit", fields, note=note, section=SECTION, current=0)


def _variation_items(
    fitted: SubgroupFit, weights: Weights, population: Population, identifier: str
) -> list[Table | Figure]:
    if (mixing := fitted.mixing) is None or mixing.integration is None:
        return []
    theta_gp = np.array([mixing.of_class(g).point_p for g in range(mixing.classes)])
    labelling = (weights.names, weights.suffix)
    variation = RandomCoefficientsReport(
        weights.coding, mixing.distribution, theta_gp, mixing.summaries, *labelling, noun="Group"
    )
    logs = scale_and_nesting.parameters_table(mixing, weights.coding, *labelling, "Group")
    title = "Each respondent's conditional mean weights"
    note = "The expected weights of someone in this person's group who made their choices."
    return [*variation.items(logs), individual_table(population, identifier, title, note)]


def _flat_estimates(fitted: SubgroupFit, weights: Weights, coded: CodingView) -> Table:
    names = [column.name for column in weights.coding.columns() if column.free]
    terms, parts, note = names, weights.by_class, methods.ERRORS[fitted.errors]
    if mixing := fitted.mixing:
        distribution, parts = mixing.distribution, []
        terms = scale_and_nesting.parameter_names(distribution, names, flat=True)
        has_cholesky = distribution.form != "independent"
        terms += [f"sd.{names[k]}" for k in distribution.random if has_cholesky]
        for g in range(mixing.classes):
            parts += [mixing.of_class(g), *([mixing.sds(g)] if has_cholesky else [])]
        if logged := [names[k] for k in distribution.logged]:
            note += f" The rows of {quoted(logged)} describe the logarithm of the weight's size."
    rows = [(MODELS[0], group, term) for group in weights.names for term in terms]
    if own := fitted.heteroskedastic:
        scales = [f"ln_scale.{term.name}" for term in own.terms]
        rows += [(BY_COVARIATES, "", term) for term in (*names, *scales)]
        parts = [*parts, coded.apply(own.weights), own.log_scales]
    return Table(
        "estimates",
        "Every coefficient, one to a row",
        [
            *(
                Field(key, key.title(), values, "text")
                for key, values in zip(
                    ("model", "group", "term"), zip(*rows, strict=True), strict=True
                )
            ),
            *estimate_fields(parts),
        ],
        note=note,
        section="All estimates",
        use="data",
    )


def _mixed_warnings(fitted: SubgroupFit) -> list[Note]:
    if (mixing := fitted.mixing) is None:
        return []
    notes = [warning(fault.text) for fault in scale_and_nesting.integration_faults(mixing)]
    if not (fitted.converged or fitted.coefficients.undetermined.any()):
        text = (
            "The data do not determine how the weights vary within every group. Make fewer "
            "coefficients random, or merge groups."
        )
        notes.append(warning(text))
    return notes


def _warnings(fitted: SubgroupFit, weights: Weights) -> list[Note]:
    labels = np.array([column.label for column in weights.coding.columns() if column.free])
    notes = [*differences.task_warnings(fitted), *_mixed_warnings(fitted)]
    if fitted.heteroskedastic and not fitted.heteroskedastic.converged:
        text = "The scale's dependence on the other variables cannot be estimated. Use fewer."
        notes.append(warning(text))
    notes += [
        warning(
            f"No estimate exists for {quoted(labels[part.undetermined])} in '{name}': that group "
            "never saw a level, or always or never picked it. Merge groups or levels."
        )
        for name, part in zip(weights.names, weights.by_class, strict=True)
        if part.undetermined.any()
    ]
    notes += chance_warnings(fitted.sample, fitted.log_likelihoods[0], fitted.parameters[0])
    sizes = zip(fitted.names, np.bincount(fitted.group_n), strict=True)
    fewest = FEWEST_CLUSTERS.get(fitted.errors, FEWEST_CLUSTERS["clustered"])
    if small := [name for name, count in sizes if count < fewest]:
        text = f"Fewer than {fewest} respondents in {quoted(small)}: errors and p may be too small."
        notes.append(warning(text))
    if fitted.errors == "hessian" and np.ptp(fitted.sample.weights_n) > 1e-9:
        notes.append(warning("Hessian errors ignore the sampling weights. Use clustered errors."))
    return notes


def _methods(fitted: SubgroupFit, coding: Coding, spec: ChoiceSpec) -> str:
    model, variation, covariates = "conditional logit model (McFadden 1974)", "", ""
    if fitted.mixing:
        model = "panel mixed logit model (Revelt and Train 1998)"
        variation = f" {methods.random_sentences(coding, fitted.mixing, spec.seed)}"
    if own := fitted.heteroskedastic:
        variables = listing(list(dict.fromkeys(term.variable for term in own.terms)), 99)
        covariates = (
            f" In a further model, with common weights, the log of the scale was linear in "
            f"{variables}."
        )
    return (
        f"We analysed {methods.sample_phrase(fitted.sample)} with a {model} for each of "
        f"{len(fitted.names)} groups defined by {fitted.named_variable}. "
        f"{methods.utility_sentences(coding, fitted.sample)}{variation} "
        f"{differences.methods(fitted)}{covariates} "
        f"{methods.closing_sentences(coding, fitted.errors, spec.weights)}"
    )


def report(fitted: SubgroupFit, spec: ChoiceSpec, view: View) -> Result:
    coded, population, sample = fitted.coded(view), fitted.population(view), fitted.sample
    suffix = f", by {fitted.named_variable}"
    weights = Weights(coded.coding, population.means, fitted.names, suffix, "group")
    notes = [*_warnings(fitted, weights), *coded.notes, *fitted.notes]
    if fitted.tasks_differ is None:
        text = "This is an older fit. Run it again to check that the groups saw like tasks."
        notes.append(info(text))
    note = f"{methods.sample_phrase(sample)}. {methods.ERRORS[fitted.errors]}"
    own, integration = fitted.heteroskedastic, fitted.mixing.integration if fitted.mixing else None
    if integration:
        note += " Random weights are shown by their means."
    references = [HAUBER, REVELT_TRAIN if integration else MCFADDEN, *differences.cited(fitted)]
    return Result(
        NAME,
        Verdict.of(notes, differences.conclusion(fitted), sound=fitted.converged),
        sorted(notes, key=lambda note: note.level != "warning"),
        [
            differences.tests_table(fitted),
            _groups_table(fitted),
            *([_covariates_table(own, fitted.errors)] if own else []),
            _fit_table(fitted),
            *importance_items(weights, of_means=bool(integration)),
            weights.side_by_side_table(population.shares.point_p, note),
            weights.figure(),
            weights.tests_table(comparable=not fitted.tasks_differ),
            weights.interval_table(note),
            *_variation_items(fitted, weights, population, spec.respondent),
            *([scale_and_nesting.integration_table(integration)] if integration else []),
            flow_table(sample.flow),
            _flat_estimates(fitted, weights, coded),
        ],
        _methods(fitted, coded.coding, spec),
        references=sorted([*references, *methods.error_references(fitted.errors)]),
        switches=coded.switches,
        follow_up=["latent-class-logit"] if fitted.tasks_differ else [],
    )
