"""The recommender's result."""

import numpy as np

from preflab.core.figure import Axis, Figure, Series
from preflab.core.flow import flow_table
from preflab.core.problem import Note, counted, info, listing, quoted, warning
from preflab.core.references import SHAOIBI, VEHTARI
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.recommender import wording
from preflab.recommender.fitted import FEWEST_EFFECTIVE, WORST_R_HAT, Phenotypes, RecommenderFit
from preflab.recommender.report.advice_tables import advice_tables, declined_notes
from preflab.recommender.report.phenotypes import Profiles
from preflab.recommender.spec import RecommenderSpec
from preflab.recommender.validation import held_out_table, truth_tables
from preflab.tradeoffs.measures import named_burden

_CLEARLY = 0.99  # a posterior probability


def report(fit: RecommenderFit, spec: RecommenderSpec, view: View) -> Result:
    opened, names = fit.opened(view), fit.names(view)
    profiles = Profiles(fit, opened, names, view)
    notes = [*_faults(opened), *_thin_evidence(fit, opened, names), *evidence_notes(fit, opened)]
    notes += declined_notes(opened.advice)
    validation = truth_tables(fit, opened, names)
    if opened.held_out is not None:
        validation.insert(0, held_out_table(fit, opened.held_out)[0])
    notes += [*fit.notes, info(wording.research_only(fit.randomised))]
    if not fit.two_stage_converged:
        text = (
            "In the two-stage method, fitted only for comparison, the mixed model had not quite "
            "settled. The phenotypes and the advice do not depend on it."
        )
        notes.append(info(text))
    odds = profiles.membership_table()
    items = [
        _fit_table(fit, opened),
        profiles.shares_table(),
        profiles.partworths_figure(),
        *profiles.contour_figure(),
        profiles.partworths_table(),
        *odds,
        *profiles.satisfaction_items(),
        *advice_tables(
            fit.treatments,
            fit.units,
            opened.advice,
            names,
            fit.ids,
            spec.respondent,
            fit.randomised,
        ),
        *validation,
        _convergence_table(opened, spec),
        *_traces(opened),
        flow_table(fit.flow),
    ]
    state = "mixed well" if opened.converged else "cannot be trusted; the warnings say why"
    summary = f"With {opened.name}, the chains {state}."
    if len(fit.solutions) > 1 and fit.suggested.converged:
        among = "" if all(own.converged for own in fit.solutions) else ", of those that converged"
        summary += f" WAIC is lowest with {fit.suggested.name}{among}."
    switches = ([fit.switch(view)] if len(fit.solutions) > 1 else []) + fit.name_switches(view)
    return Result(
        "Treatment recommender",
        Verdict.of(
            notes,
            f"A research tool, not clinical advice. {summary}",
            sound=opened.converged,
        ),
        sorted(notes, key=lambda note: note.level != "warning"),
        items,
        _methods(fit, opened, spec),
        references=[SHAOIBI, VEHTARI],
        switches=[*switches, *profiles.contour_switches, *[profiles.reference_switch] * len(odds)],
    )


def evidence_notes(fit: RecommenderFit, solution: Phenotypes) -> list[Note]:
    """What bears on any advice from this solution, to new patients too."""
    notes = fit.allocation.notes() if fit.allocation else []
    notes += _wrong_signs(fit, solution)
    if 2 * (treated := int((fit.treatment_n >= 0).sum())) < len(fit.ids):
        notes.append(
            warning(
                f"Only {treated:,} of {len(fit.ids):,} patients have an outcome, and the advice "
                "rests on them alone. Check that they are like the rest."
            )
        )
    if solution.held_out is not None:
        notes += held_out_table(fit, solution.held_out)[1]
    return notes


def _wrong_signs(fit: RecommenderFit, solution: Phenotypes) -> list[Note]:
    """A difference of at most 1 may mark a level, such as the lack of a risk, and has no sign."""
    liked_kp = (solution.draws.mean_kp > 0).mean(axis=0) > _CLEARLY
    notes = []
    for p, (column, title) in enumerate(zip(fit.attributes, fit.titles, strict=True)):
        is_level = np.isin(fit.x_range_2p[:, p], (-1, 0, 1)).all()
        if named_burden(f"{column} {title}") and not is_level and liked_kp[:, p].any():
            who = "Patients" if liked_kp[:, p].all() else "Some phenotype's patients"
            notes.append(
                warning(
                    f"{who} clearly preferred more of {title}. Check that each difference is B's "
                    "value minus A's, and that a higher rating favours B."
                )
            )
    return notes


def _faults(solution: Phenotypes) -> list[Note]:
    notes = []
    if solution.vanishing:
        notes.append(warning("A phenotype has almost no patients. Use fewer phenotypes."))
    if unmixed := [name.lower() for name, r in solution.r_hat.items() if not r < WORST_R_HAT]:
        notes.append(
            warning(
                f"The chains disagree on the {listing(unmixed)} (R-hat of {WORST_R_HAT} or more). "
                "Use fewer phenotypes, or more sweeps."
            )
        )
    elif (least := min(solution.sample_size.values())) < FEWEST_EFFECTIVE:
        notes.append(
            warning(f"Some estimates rest on only {least:.0f} effective draws. Use more sweeps.")
        )
    return notes


def _thin_evidence(fit: RecommenderFit, solution: Phenotypes, names: list[str]) -> list[Note]:
    adviser, notes = solution.adviser(fit.fewest), []
    for name, known_t, comparable in zip(
        names, adviser.known_kt, adviser.comparable_k, strict=True
    ):
        if not known_t.all():
            lacking = quoted(
                t for t, known in zip(fit.treatments, known_t, strict=True) if not known
            )
            result = (
                "Only the others are compared for it" if comparable else "It gets no recommendation"
            )
            notes.append(
                warning(f"In {name}, fewer than {fit.fewest} patients had {lacking}. {result}.")
            )
    return notes


def _fit_table(fit: RecommenderFit, opened: Phenotypes) -> Table:
    solutions = fit.solutions
    fields = [
        Field("model", "Model", [one.name for one in solutions], "text"),
        Field("classes", "Phenotypes", [one.clusters for one in solutions], "integer", hidden=True),
        Field(
            "log_likelihood", "Log-likelihood", [one.log_likelihood for one in solutions], digits=2
        ),
        Field("parameters", "Parameters", [one.parameters for one in solutions], "integer"),
    ]
    for key in ("waic", "aic", "bic"):
        values = [one.criteria[key] for one in solutions]
        lowest = frozenset([int(np.argmin(values))][: len(values) - 1])
        fields.append(Field(key, key.upper(), values, digits=1, bold=lowest))
    fields += [
        Field("r_hat", "Largest R-hat", [np.max(list(one.r_hat.values())) for one in solutions]),
        Field("converged", "Converged", [one.converged for one in solutions], "text"),
    ]
    links = {
        row: {"solution": str(one.clusters)}
        for row, one in enumerate(solutions)
        if len(solutions) > 1
    }
    note = (
        f"N = {counted(len(fit.ids), 'patient')}. The log-likelihood is that of the ratings and "
        "satisfaction, at the posterior mean or at the best draw if that is higher. WAIC "
        "estimates how well new patients would be predicted; BIC tends to ask for fewer phenotypes."
    )
    if any(one.vanishing for one in solutions):
        note += " A solution with a phenotype of fewer than three patients has not converged."
    current = [one.clusters for one in solutions].index(opened.clusters) if links else None
    return Table(
        "fit",
        "Number of phenotypes",
        fields,
        note=note,
        section="Phenotypes",
        use="main",
        links=links,
        current=current,
    )


def _convergence_table(solution: Phenotypes, spec: RecommenderSpec) -> Table:
    fields = [
        Field("kind", "Parameters", list(solution.r_hat), "text"),
        Field("r_hat", "Largest R-hat", list(solution.r_hat.values())),
        Field(
            "sample_size",
            "Smallest effective sample",
            np.round(list(solution.sample_size.values())),
            "integer",
        ),
    ]
    note = f"Rank-normalised and split, over {counted(spec.chains, 'chain')}, after relabelling."
    return Table(
        "convergence", f"Convergence, {solution.name}", fields, note=note, section="Checks"
    )


def _traces(solution: Phenotypes) -> list[Figure]:
    figures = []
    for number, (name, values_cbk) in enumerate(solution.traces.items(), start=1):
        sweeps = np.linspace(solution.sweeps // 5, solution.sweeps, values_cbk.shape[1])
        series = [
            Series("" if k else f"Chain {c + 1}", "line", sweeps, values_b, colour=c)
            for c, values_bk in enumerate(values_cbk)
            for k, values_b in enumerate(values_bk.T)
        ]
        title, note = f"Trace of the {name.lower()}", "The chains should overlap, with no trend."
        figures.append(
            Figure(
                f"trace_{number}",
                title,
                Axis("Sweep"),
                Axis(name),
                series,
                note=note,
                section="Checks",
            )
        )
    return figures


def _choice(fit: RecommenderFit, opened: Phenotypes) -> str:
    """How the reported solution stands by the criterion that proposes one."""
    if len(fit.solutions) == 1:
        return ""
    some = fit.suggested.converged and not all(own.converged for own in fit.solutions)
    criterion = "lowest widely applicable information criterion (WAIC)"
    criterion += " of those that converged" * some
    if opened.clusters == fit.suggested.clusters:
        return f", which had the {criterion}"
    return f", although that with {fit.suggested.clusters} had the {criterion}"


def _methods(fit: RecommenderFit, opened: Phenotypes, spec: RecommenderSpec) -> str:
    membership = (
        f"a multinomial logit in {listing(spec.covariates, 99)}" if spec.covariates else "constant"
    )
    ratings = counted(fit.flow[-1].tasks or 0, "rating")
    counts = listing([one.clusters for one in fit.solutions], 99)
    text = (
        f"We analysed {ratings} by {counted(len(fit.ids), 'patient')}, "
        f"{(fit.treatment_n >= 0).sum():,} of them with an outcome, by Bayesian collaborative "
        "filtering (Shaoibi et al. 2020). Ratings were normal given each patient's partworths, "
        f"which came from a mixture of normal distributions; membership was {membership}; and each "
        "phenotype had a mean satisfaction for each treatment. Priors were weakly informative and "
        f"scaled to the data. We fitted {counts} phenotypes by Gibbs sampling "
        f"({counted(spec.chains, 'chain')} of {opened.sweeps:,} sweeps, the first fifth "
        f"discarded, seed {spec.seed}), judged convergence by R-hat (Vehtari et al. 2021), and "
        f"report the solution with {opened.name}{_choice(fit, opened)}. A treatment was "
        "considered for a phenotype only "
        f"if at least {fit.fewest} of its patients had it."
    )
    if fit.allocation:
        text += f" {fit.allocation.methods}"
    if fit.allocation and fit.allocation.adjusted_for:
        text += " The slopes were common to all phenotypes, and needed complete covariates."
    if opened.advice.misfit_n is not None:
        text += f" {wording.SCREENING}"
    if opened.held_out is not None:
        text += (
            f" Recommendations were validated by {spec.folds}-fold cross-validation of outcomes, "
            "against one treatment for all and against a two-stage method: a linear mixed model "
            "fitted by maximum likelihood, then k-means on the standardised partworths."
        )
        if fit.adjusting_nv is not None:
            text += " Each rule's mean satisfaction was estimated by regression standardisation."
    return text
