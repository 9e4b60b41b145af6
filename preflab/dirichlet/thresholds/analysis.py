"""The threshold technique by interval regression: its verdict, methods and report."""

import math

import numpy as np

from preflab.core import references
from preflab.core.analysis import Analysis
from preflab.core.flow import flow_table
from preflab.core.problem import Note, counted, info, listing, warning
from preflab.core.result import Result, Switch, Verdict, View
from preflab.core.units import amount_text, with_unit
from preflab.dirichlet.thresholds import tables
from preflab.dirichlet.thresholds.estimate import ThresholdFit, fit_thresholds
from preflab.dirichlet.thresholds.example import ladder_example
from preflab.dirichlet.thresholds.guess import guess
from preflab.dirichlet.thresholds.intervals import read_intervals
from preflab.dirichlet.thresholds.spec import ThresholdSpec
from preflab.tradeoffs.attribute_scales import typed_numbers

_MEANINGS = {"most": "The most that people accept", "least": "The least that people require"}
_MOST_LISTED = 15
_ERRORS = {"hessian": "the observed Hessian", "robust": "a sandwich estimator"}
_FEW_PEOPLE = 30
_CLEARLY_BETTER = 3  # in log-likelihood, which is 6 in AIC
_NOTICEABLE = 0.03  # a gap between shares
_MOST_TYPED = 20


def _notes(fit: ThresholdFit) -> list[Note]:
    model, notes = fit.model, list[Note]()
    if not model.converged:
        return [
            warning(
                "The estimates are not finite. That happens when everyone at one level of a "
                "covariate is beyond the same end of the ladder, or when answers hardly depend on "
                "the offer. Merge levels, remove covariates, or check the columns."
            )
        ]
    if fit.people < _FEW_PEOPLE:
        notes.append(
            warning(f"With only {fit.people} people, the intervals tend to be too narrow.")
        )
    fitted_l = fit.shares_above(fit.levels_l).values
    if fitted_l[0] < 0.5 or fitted_l[-1] > 0.5:
        end = "below the lowest" if fitted_l[0] < 0.5 else "above the highest"
        notes.append(
            warning(
                f"Most thresholds lie {end} level asked about, so their mean and median rest on "
                "the assumed distribution. Report the shares who accept each level."
            )
        )
    gap = np.abs(fitted_l - fit.observed_l).max()
    rivals = [m for m in fit.models if m.log_likelihood > model.log_likelihood + _CLEARLY_BETTER]
    if rivals:
        text = f"A {rivals[0].distribution} distribution fits clearly better (see Checks)."
        notes.append(warning(f"{text} Choose it in the settings, or report both."))
    elif model.shape_p < 0.01 and gap >= _NOTICEABLE:
        notes.append(
            warning(
                f"Thresholds do not follow a {model.distribution} distribution: the model misses "
                f"the share who accept a level by up to {100 * gap:.0f} points. Report the "
                "observed shares beside it."
            )
        )
    if not fit.label:
        notes.append(
            info(
                "To name the attribute and its unit in these results, enter them in the "
                "settings, under 'What was varied'."
            )
        )
    negative = 1 - fit.shares_above(np.zeros(1)).values[0]
    if fit.levels_l[0] >= 0 and negative >= 0.05:
        notes.append(
            info(
                f"The normal distribution puts {negative:.0%} of thresholds below zero, and the "
                "mean counts them so. A log-normal one has none there."
            )
        )
    return notes


def _methods(fit: ThresholdFit, spec: ThresholdSpec) -> str:
    kinds = fit.kinds
    sentences = [
        f"We analysed the thresholds of {fit.people:,} respondents (Hauber and Coulter 2019) by "
        f"interval regression, fitting a {spec.distribution} distribution by maximum likelihood.",
        f"Of these, {kinds['interval']:,} lay between two levels, {kinds['exact']:,} were exact, "
        f"{kinds['below_first']:,} were left-censored and {kinds['above_last']:,} right-censored.",
    ]
    if fit.label:
        sentences.append(f"The attribute that varied was{tables.subject(fit).removeprefix(':')}.")
    if fit.offered:
        levels = [amount_text(level, fit.unit) for level in fit.offered]
        sentences.append(
            f"The levels offered were {listing(levels, _MOST_LISTED)}."
            if len(levels) <= _MOST_LISTED
            else f"The {len(levels):,} levels offered ran from {levels[0]} to {levels[-1]}."
        )
    if fit.inconsistent:
        widened = fit.sides is not None and spec.inconsistent == "widen"
        sentences.append(
            f"For {counted(fit.inconsistent, 'respondent')} with inconsistent answers, we used the "
            "interval that spanned their changes of side."
            if widened
            else f"We left out {counted(fit.inconsistent, 'respondent')} with inconsistent answers."
        )
    if fit.terms:
        mean = "mean of the log threshold" if tables.is_logged(fit) else "mean threshold"
        sentences.append(f"The {mean} was linear in {listing(spec.covariates, 99)}.")
    sentences.append(
        f"Standard errors came from {_ERRORS[spec.standard_errors]}, and 95% intervals for derived "
        "quantities from the delta method."
    )
    return " ".join(sentences)


def _with_limits(centre: float, low: float, high: float, unit: str) -> str:
    """All to the decimals that give the estimate three figures."""
    decimals = max(0, 2 - math.floor(math.log10(abs(centre) or 1)))
    value, *limits = (f"{x:z,.{decimals}f}".replace("-", "−") for x in (centre, low, high))
    return f"{with_unit(value, unit)} (95% CI {' to '.join(limits)})"


def report(fit: ThresholdFit, spec: ThresholdSpec, view: View) -> Result:
    notes = sorted([*_notes(fit), *fit.notes], key=lambda note: note.level != "warning")
    usual = "least" if fit.sides and fit.sides.more_is_better else "most"
    meaning = view.switch("meaning", "A threshold is", _MEANINGS, usual)
    typed = Switch("levels", "Other levels", view.choices.get("levels", ""), {}, tables.ACCEPTANCE)
    least, unit = meaning.value == "least", f" ({fit.unit})" if fit.unit else ""
    measure = f"{'Minimum required' if least else 'Maximum acceptable'} level{tables.subject(fit)}"
    summary_table = tables.summary_table(fit, measure)
    curve, shares = tables.acceptance_items(
        fit, f"{fit.label or 'Level'}{unit}", least, typed_numbers(typed.value)[:_MOST_TYPED]
    )
    summary = "The estimates do not exist for these data. The warnings say what to do."
    if fit.model.converged:
        centre, _, low, high = (field.values[0] for field in summary_table.fields[1:])
        summary = (
            f"The {tables.centre_name(fit).lower()} threshold of {fit.people:,} people is "
            f"{_with_limits(centre, low, high, fit.unit)}."
        )
    return Result(
        "Threshold technique",
        Verdict.of(notes, summary, sound=fit.model.converged),
        notes,
        [
            summary_table,
            curve,
            shares,
            tables.estimates_table(fit, _ERRORS[spec.standard_errors]),
            *tables.covariate_items(fit, f"Threshold{tables.subject(fit)}"),
            *tables.check_tables(fit),
            flow_table(fit.flow),
        ],
        _methods(fit, spec),
        references=[references.HAUBER_COULTER],
        switches=[meaning, typed],
    )


ANALYSIS = Analysis(
    spec_type=ThresholdSpec,
    fit_type=ThresholdFit,
    check=lambda inputs, spec: read_intervals(inputs.data, spec),
    fit=fit_thresholds,
    report=report,
    guess=guess,
    example=ladder_example,
)
