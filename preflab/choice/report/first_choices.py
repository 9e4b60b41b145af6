"""What rankings and dual response add to any choice model's result."""

from dataclasses import replace

import numpy as np

from preflab.choice.logit.first_choices import FirstChoiceFit
from preflab.choice.population import ChoiceFit
from preflab.choice.report.methods import ERRORS
from preflab.choice.report.preference_weights import Weights
from preflab.choice.report.recoding import CodingView
from preflab.choice.report.scale_and_nesting import ratio_of
from preflab.core.analysis import Fit
from preflab.core.problem import info, warning
from preflab.core.references import BEGGS, BRAZELL, HAUSMAN_RUUD
from preflab.core.result import Addition, View
from preflab.core.table import Field, Table
from preflab.numerics.estimate_columns import interval_fields
from preflab.numerics.inference import Estimates

_NOTABLY_NOISIER = 0.9


def first_choices(fit: Fit, view: View) -> Addition | None:
    if not isinstance(fit, ChoiceFit) or (check := fit.sample.first_choices) is None:
        return None
    coded = CodingView.of(fit.sample, view)
    if fit.sample.answers == "dual":
        table = _side_by_side(check, coded, "Both answers", "Forced choices")
        methods = "A conditional logit of the forced choices alone was fitted for comparison."
        return Addition(
            [table], methods=methods, references=[] if fit.sample.none_against_pick else [BRAZELL]
        )
    table = _side_by_side(check, coded, "All ranks", "First choices")
    methods = "A conditional logit of the first choices alone was fitted for comparison."
    if (log_scale := check.log_scale) is None:
        return Addition([table], methods=methods, references=[BEGGS])
    found = Addition(
        [table, _scale_table(log_scale, table.section)],
        methods=f"{methods} A scale factor on its weights at the later ranks was estimated with "
        "all the ranks, and tested against 1 (Hausman and Ruud 1987).",
        references=[BEGGS, HAUSMAN_RUUD],
    )
    scale = float(np.exp(min(log_scale.point_p[0], 0)))
    # A scale that runs to zero has no standard error: the later ranks are then pure noise.
    if scale >= _NOTABLY_NOISIER or log_scale.p_values[0] >= 0.05:
        return found
    text = f"Later ranks are noisier than first choices (scale {scale:.2f})"
    population = fit.population(view)
    if population.is_continuous or len(population.names) > 1:
        text += (
            " in the conditional logit. Differences between people, which this model allows for, "
            "have that effect too. To check, refit with 'Ranks to use' (top_ranks) at 1."
        )
        return replace(found, notes=[info(text)])
    text += (
        ", which shrinks the weights and evens out predicted uptake. Compare the first-choice "
        "fit, use fewer ranks (top_ranks), or let people differ in a mixed logit."
    )
    return replace(found, cautions=[warning(text)])


def _side_by_side(check: FirstChoiceFit, coded: CodingView, whole: str, first: str) -> Table:
    parts = {"all": (whole, check.whole), "first": (first, check.first)}
    fields: list[Field] = []
    for key, (span, estimates) in parts.items():
        weights = Weights(coded.coding, coded.apply(estimates), [""])
        shown = weights.every_level[0].pick(weights.rows)
        fields = fields or weights.labels()
        fields.append(Field(f"estimate_{key}", "Estimate", shown.values, span=span))
        fields.append(Field(f"se_{key}", "SE", shown.se, span=span))
    note = (
        f"Both are conditional logits. That of the {first.lower()} has a log-likelihood of "
        f"{check.first_log_likelihood:,.2f}. {ERRORS[check.errors].partition('. ')[0].rstrip('.')}."
    ).replace("of -", "of −")
    if np.isnan(check.first.values).any():
        note += f" The {first.lower()} alone do not give every weight."
    return Table(
        "first_choices", f"{whole} beside the {first.lower()}", fields, note=note, section=first
    )


def _scale_table(log_scale: Estimates, section: str) -> Table:
    low, high = log_scale.interval()
    return Table(
        "rank_scale",
        "Scale of the later ranks",
        [
            Field("ranks", "Ranks", ["Later, against first"], "text"),
            Field("scale", "Scale", ratio_of(log_scale.values)),
            *interval_fields(ratio_of(low), ratio_of(high)),
            Field("p", "p", log_scale.p_values, "p"),
        ],
        note="In a conditional logit, later ranks follow the weights times this factor. Below 1, "
        "they are less consistent than first choices. p tests a factor of 1.",
        section=section,
    )
