"""The report of a comparison of known groups."""

import numpy as np

from preflab.choice.data.coding import Coding
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.logit.heteroskedastic import HeteroskedasticFit
from preflab.choice.logit.standard_errors import FEWEST_CLUSTERS
from preflab.choice.logit.subgroups import SubgroupFit
from preflab.choice.population import Population
from preflab.choice.report import methods, scale_and_nesting
from preflab.choice.report.importance import importance_items
from preflab.choice.report.logit import NO_ESTIMATES, chance_warnings
from preflab.choice.report.preference_weights import Weights
from preflab.choice.report.random_coefficients import RandomCoefficientsReport, individual_table
from preflab.choice.report.recoding import CodingView
from preflab.choice.report.scale_and_nesting import ratio_of
from preflab.core.figure import Figure
from preflab.core.flow import flow_table
from preflab.core.problem import Note, info, listing, quoted, warning
from preflab.core.references import HAUBER, MCFADDEN, RAO_SCOTT, REVELT_TRAIN, SWAIT_LOUVIERE
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.numerics.estimate_columns import estimate_fields, interval_fields
from preflab.numerics.inference import information_criteria

NAME = "Subgroup comparison"
BY_COVARIATES = "Same weights, scale by covariates"
MODELS = ("Separate weights", "Same weights, separate scale", "Same weights")
_SECTION = "Do they differ?"
_OTHER_TASKS = (
    "The groups saw different tasks, as when they had different blocks. Where people vary, the "
    "weights depend on the tasks, so the tests can find a difference that is not there, even with "
    "a mixed logit. Compare the groups on tasks that they share, or make the group a membership "
    "covariate in a latent class logit."
)


def _tests_table(fitted: SubgroupFit) -> Table:
    tests = fitted.tests
    questions = ("Any difference", "Differences beyond scale", "Differences in scale")
    plain, adjusted = "Answers taken as independent", "Allowing for respondents"
    doubt = "each person's answers to be independent, and is too small by the design effect"
    if fitted.mixing:
        plain = "Distributions taken as right"
        doubt = (
            "the random weights to capture all that a person's answers share. Each test concerns "
            "the means and the spreads together, and a group's scale multiplies both"
        )
    advice = "Rely on the last column (Rao–Scott correction)."
    if fitted.tasks_differ:
        advice = (
            "The last column corrects for that (Rao–Scott), but the groups saw different tasks, "
            "so it may be too small as well."
        )
    return Table(
        "subgroup_tests",
        f"Likelihood-ratio tests between the groups of {fitted.named_variable}",
        [
            Field("test", "Test", questions, "text"),
            Field("statistic", "χ²", [t.statistic for t in tests], digits=2),
            Field("df", "df", [t.df for t in tests], "integer"),
            Field("p", "p", [t.p for t in tests], "p", span=plain),
            Field(
                "design_effect",
                "Design effect",
                [t.design_effect for t in tests],
                digits=2,
                span=adjusted,
            ),
            Field("adjusted_p", "p", [t.adjusted_p for t in tests], "p", span=adjusted),
        ],
        note="The last two rows are the Swait–Louviere test: read the third only if the second "
        f"finds no difference. The usual p takes {doubt}. {advice}",
        section=_SECTION,
        use="main",
    )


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
        section=_SECTION,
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
        section=_SECTION,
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
    return Table("fit", "Model fit", fields, note=note, section=_SECTION, current=0)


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
    notes = [*([warning(_OTHER_TASKS)] if fitted.tasks_differ else []), *_mixed_warnings(fitted)]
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


def _conclusion(fitted: SubgroupFit) -> str:
    if not fitted.converged:
        return NO_ESTIMATES
    overall, preferences, scale = (
        test.adjusted_p is not None and test.adjusted_p < 0.05 for test in fitted.tests
    )
    # The two parts are asked only after the whole, or they would have two chances of a false alarm.
    if not overall:
        return "The groups do not differ at the 5% level."
    if fitted.tasks_differ:
        return "The groups' weights differ (p < .05), but so did their tasks, which may be why."
    if preferences:
        return "The groups differ in their preferences, and not only in consistency (p < .05)."
    if scale:
        return "The groups differ in consistency (p < .05), with no sign of different trade-offs."
    return "The groups differ (p < .05), but the data do not say if in trade-offs or consistency."


def _methods(fitted: SubgroupFit, coding: Coding, spec: ChoiceSpec) -> str:
    model, variation, compared, covariates = "conditional logit model (McFadden 1974)", "", "", ""
    if fitted.mixing:
        model = "panel mixed logit model (Revelt and Train 1998)"
        variation = f" {methods.random_sentences(coding, fitted.mixing, spec.seed)}"
        compared = " Each test concerned the means and the spreads of the weights together."
    if own := fitted.heteroskedastic:
        variables = listing(list(dict.fromkeys(term.variable for term in own.terms)), 99)
        covariates = (
            f" In a further model, with common weights, the log of the scale was linear in "
            f"{variables}."
        )
    return (
        f"We analysed {methods.sample_phrase(fitted.sample)} with a {model} for each of "
        f"{len(fitted.names)} groups defined by {fitted.named_variable}. "
        f"{methods.utility_sentences(coding, fitted.sample)}{variation} We compared the groups by "
        "likelihood-ratio tests, separating differences in scale from those in preference (Swait "
        "and Louviere 1993), and corrected the tests for clustering by respondent (Rao and Scott "
        f"1984).{compared}{covariates} "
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
    references = [HAUBER, REVELT_TRAIN if integration else MCFADDEN, RAO_SCOTT, SWAIT_LOUVIERE]
    return Result(
        NAME,
        Verdict.of(notes, _conclusion(fitted), sound=fitted.converged),
        sorted(notes, key=lambda note: note.level != "warning"),
        [
            _tests_table(fitted),
            _groups_table(fitted),
            *([_covariates_table(own, fitted.errors)] if own else []),
            _fit_table(fitted),
            *importance_items(weights, of_means=bool(integration)),
            weights.side_by_side_table(population.shares.point_p, note),
            weights.figure(),
            weights.tests_table(),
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
