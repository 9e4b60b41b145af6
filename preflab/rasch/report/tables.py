"""The tables of the model itself: summary, thresholds, persons and steps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from preflab.core.flow import FlowStep, flow_table
from preflab.core.table import Field, Style, Table
from preflab.numerics.inference import information_criteria
from preflab.rasch.estimate import RaschFit, Subscale, Summary
from preflab.rasch.model.calibration import ItemCalibration
from preflab.rasch.model.conversions import MOST_SCORE_TABLES
from preflab.rasch.model.item_changes import score_labels
from preflab.rasch.model.persons import Measures
from preflab.rasch.report.fit_warnings import status
from preflab.rasch.report.scoring_key import scoring_key
from preflab.rasch.spec import MODELS, RaschSpec

_ESTIMATOR = "Conditional maximum likelihood, in logits. The mean of the item locations is zero."
_SUMMARY: dict[str, tuple[str, Style, int | None]] = {
    "items": ("Items", "integer", None),
    "candidates": ("Eligible", "integer", None),
    "chi_square": ("χ²", "number", 1),
    "df": ("df", "integer", None),
    "p": ("p", "p", None),
    "psi": ("PSI", "number", None),
    "disordered": ("Disordered", "integer", None),
    "misfitting": ("Misfit", "integer", None),
    "differing": ("DIF", "integer", None),
    "span": ("Span", "number", 2),
}
_FIT_NOTE = "χ² is the item-trait chi-square, and PSI the person separation index (WLE, everybody)."
_FAULT_NOTE = "Disordered, Misfit (by the conditional tests) and DIF count items."


def _summary_fields(
    rows: Sequence[Summary | None], keys: Sequence[str], suffix: str = "", span: str = ""
) -> list[Field]:
    fields = []
    for key in keys:
        title, style, digits = _SUMMARY[key]
        values = [getattr(row, key) if row else None for row in rows]
        fields.append(Field(key + suffix, title, values, style, digits=digits, span=span))
    return fields


def fit_table(fit: RaschFit, spec: RaschSpec) -> Table:
    model, persons = fit.current.model, fit.current.persons
    answering = int((persons.top > 0).sum())
    criteria = information_criteria(model.log_likelihood, model.parameters, answering)
    return Table(
        "fit",
        f"Fit of the model of {fit.history[-1].after.items} items"
        if fit.shortened
        else "Model fit",
        [
            Field("model", "Model", [MODELS[spec.model]], "text"),
            Field("persons", "People", [answering], "integer"),
            Field("extreme_persons", "Extreme", [answering - persons.inner.sum()], "integer"),
            Field("log_likelihood", "Log-likelihood", [model.log_likelihood], digits=2),
            Field("parameters", "Parameters", [model.parameters], "integer"),
            Field("aic", "AIC", [criteria["aic"]], digits=1),
            Field("bic", "BIC", [criteria["bic"]], digits=1),
            Field("converged", "Converged", [True], "text", hidden=True),
            *_summary_fields([fit.history[-1].after], ["psi"]),
            *_summary_fields([fit.history[-1].after], ["chi_square", "df", "p"], "", "Item-trait"),
        ],
        note="The likelihood is conditional on the raw scores, and cannot be compared across "
        "steps. BIC counts people. PSI is the person separation index (WLE, everybody).",
        section="Summary",
        use="main",
    )


def item_table(fit: RaschFit) -> Table:
    model, own = fit.current.model, fit.current.statistics
    titles = [fit.item(part.item).title for part in model.parts]
    worded = any(title != part.item for title, part in zip(titles, model.parts, strict=True))
    return Table(
        "items",
        "Items",
        [
            Field("item", "Item", model.names, "text"),
            Field("wording", "Wording", titles, "text", hidden=not worded),
            Field("location", "Location", model.location_i),
            Field("location_se", "SE", model.location_se_i),
            Field("conditional_infit", "Infit", own["conditional_infit"], digits=2),
            Field("disordered", "Disordered", model.disordered_i, "text", hidden=True),
            Field("status", "Status", [status(fit, p.item, p.name) for p in model.parts], "text"),
        ],
        note=f"{_ESTIMATOR} An item at a higher location needs more of the trait for a high "
        "score. Infit is conditional on the raw score, and should be near 1.",
        section="Summary",
        use="main",
    )


def threshold_tables(fit: RaschFit, spec: RaschSpec) -> Iterator[Table]:
    model = fit.current.model
    labels = [score_labels(fit.item(part.item).levels, part.scores) for part in model.parts]
    rows, steps = np.nonzero(~np.isnan(model.thresholds_ik))
    between = [f"{labels[i][k]} → {labels[i][k + 1]}" for i, k in zip(rows, steps, strict=True)]
    gap = np.diff(model.thresholds_ik, axis=1, prepend=np.nan)[rows, steps]
    disordered = frozenset(np.flatnonzero(gap < 0).tolist())
    yield Table(
        "thresholds",
        "Thresholds",
        [
            Field("item", "Item", [model.names[i] for i in rows], "text", grouping=True),
            Field("step", "Step", steps + 1, "integer"),
            Field("levels", "Levels", between, "text"),
            Field("estimate", "Estimate", model.thresholds_ik[rows, steps], bold=disordered),
            Field("se", "SE", model.threshold_se_ik[rows, steps]),
            Field("gap", "Gap from the last", gap, bold=disordered),
        ],
        note=f"{_ESTIMATOR} A threshold includes its item's location, and is the measure at which "
        "two adjacent levels are equally likely. Bold marks disorder.",
        section="Thresholds",
    )
    if spec.model == "rating-scale":
        leaders = {part.family: i for i, part in reversed(list(enumerate(model.parts)))}
        shown = np.flatnonzero(np.isin(rows, list(leaders.values())))
        rows, steps = rows[shown], steps[shown]
        yield Table(
            "rating_steps",
            "Steps shared by the items",
            [
                Field("step", "Step", steps + 1, "integer"),
                Field("levels", "Levels", [between[row] for row in shown], "text"),
                Field(
                    "estimate",
                    "Estimate",
                    model.thresholds_ik[rows, steps] - model.location_i[rows],
                ),
                Field("se", "SE", model.step_se_ik[rows, steps]),
            ],
            note="A threshold is its item's location plus the step. The steps sum to zero.",
            section="Thresholds",
        )


def reliability_table(fit: RaschFit) -> Table:
    persons = fit.current.persons
    everybody, inner = int((persons.top > 0).sum()), int(persons.inner.sum())
    names = [
        "PSI, WLE, everybody",
        "PSI, WLE, without extreme scores",
        "PSI, ML, without extreme scores",
        "Cronbach's alpha, all items before any step",
    ]
    values = [*persons.separation(), fit.classical.alpha]
    sizes: list[int | None] = [everybody, inner, inner, fit.classical.complete]
    if fit.final and fit.short_form:
        own = fit.short_form.assessment.persons
        names = [
            "Final set: PSI, WLE, everybody",
            "Final set: PSI, WLE, without extreme scores",
            "Final set: Cronbach's alpha",
            *(f"All {fit.history[-1].after.items} items of the model: {n}" for n in names[:3]),
            names[3],
        ]
        values = [*own.separation()[:2], fit.final.alpha, *values]
        sizes = [int((own.top > 0).sum()), int(own.inner.sum()), None, *sizes]
    return Table(
        "reliability",
        "Reliability",
        [
            Field("index", "Index", names, "text"),
            Field("value", "Value", values),
            Field("persons", "People", sizes, "integer"),
        ],
        note="PSI is the person separation index. Alpha uses those who answered every item.",
        section="Summary",
    )


def _measure_fields(parts: Sequence[Measures]) -> list[Field]:
    return [
        Field(key, title, np.concatenate([getattr(part, key) for part in parts]), span=span)
        for key, title, span in (
            ("wle", "Measure", "WLE"),
            ("wle_se", "SE", "WLE"),
            ("ml", "Measure", "ML"),
            ("ml_se", "SE", "ML"),
        )
    ]


def conversion_tables(fit: RaschFit) -> Iterator[Table]:
    if form := fit.short_form:
        table = _conversion_table(form.conversions, form.assessment.persons)
        note = table.note.replace("of the model", "of the final set")
        yield replace(
            table,
            key="final_score_table",
            title="Raw score to measure, for the final set",
            note=f"{note} {scoring_key(fit, form.assessment.model)}",
        )
    table = _conversion_table(fit.conversions, fit.current.persons)
    yield replace(table, note=f"{table.note} {scoring_key(fit, fit.current.model)}")


def _conversion_table(conversions: dict[str, Measures], persons: Measures) -> Table:
    parts = list(conversions.values())
    groups = [group for group, part in conversions.items() for _ in part.score]
    score = np.concatenate([part.score for part in parts])
    complete = np.bincount(persons.score[persons.top == score.max()], minlength=len(score))
    counts = [Field("persons", "People", complete, "integer")] if len(parts) == 1 else []
    wle = np.concatenate([part.wle for part in parts])
    rescaled = 100 * (wle - wle.min()) / np.ptp(wle)
    return Table(
        "score_table",
        "Raw score to measure",
        [
            Field("group", "Group", groups, "text", grouping=True, hidden=len(parts) == 1),
            Field("score", "Raw score", score, "integer"),
            *counts,
            *_measure_fields(parts),
            Field("rescaled", "0 to 100", rescaled, digits=1),
        ],
        note="Only for someone who answers every item of the model. WLE "
        "is Warm's weighted estimate; ML does not exist at an extreme score. '0 to 100' "
        f"stretches the WLE over that range{', on one scale for all groups' * (len(parts) > 1)}."
        + f" At most {MOST_SCORE_TABLES} groups are listed."
        * (len(parts) == MOST_SCORE_TABLES),
        section="People",
    )


def _short_form_fields(fit: RaschFit) -> Iterator[Field]:
    if fit.short_form:
        own, span = fit.short_form.assessment.persons, "Final set"
        score_n = np.where(own.top, own.score, np.nan)
        yield Field("final_score", "Raw score", score_n, "integer", span=span)
        yield Field("final_wle", "Measure", own.wle, span=span)
        yield Field("final_wle_se", "SE", own.wle_se, span=span)


def person_table(fit: RaschFit, spec: RaschSpec) -> Table:
    persons = fit.current.persons
    interval_n = np.where(persons.inner, fit.current.interval_n + 1, np.nan)
    return Table(
        "persons",
        "Each person's measure",
        [
            Field("respondent", "Respondent" if spec.respondent else "Row", fit.ids, "text"),
            Field("score", "Raw score", np.where(persons.top, persons.score, np.nan), "integer"),
            Field("possible", "Out of", persons.top, "integer"),
            *_measure_fields([persons]),
            *_short_form_fields(fit),
            Field("fit_residual", "Fit residual", fit.current.person_fit_n, digits=2),
            Field("interval", "Class interval", interval_n, "integer"),
        ],
        note="From the items that each answered. A fit residual above 2.5 marks erratic answers.",
        section="People",
        identifier=spec.respondent,
    )


def sample_table(fit: RaschFit) -> Table:
    assessment, name = fit.outcome
    persons, note = assessment.persons, ""
    if assessment is not fit.current and len(assessment.model.parts) < len(fit.current.model.parts):
        note = (
            f"The tests of the model of {fit.history[-1].after.items} items rest on "
            f"{int(fit.current.persons.inner.sum()):,} people."
        )
    last = f"In the tests of fit of the {name}" if name else "In the tests of fit"
    answering_n = persons.top > 0
    leaving = {
        f"No answers to the {name}" if name else "No answers to the model's items": ~answering_n,
        "Lowest possible score (measured, but not in the tests)": answering_n
        & (persons.score == 0),
        "Highest possible score (likewise)": answering_n & (persons.score == persons.top),
    }
    flow = [
        FlowStep(label="In the data", respondents=len(fit.ids)),
        *(FlowStep(label=k, respondents=-int(n.sum())) for k, n in leaving.items() if n.any()),
        FlowStep(label=last, respondents=int(persons.inner.sum())),
    ]
    return flow_table(fit.occasions.before(flow), note=note)


def iteration_tables(fit: RaschFit) -> Iterator[Table]:
    steps = [iteration.step for iteration in fit.history]
    afterwards = [iteration.after for iteration in fit.history]
    authors = [("Guide" if step.guided else "User") if step else "" for step in steps]
    naming = [
        Field("number", "No.", range(len(steps)), "integer"),
        Field("step", "Step", [s.text if s else "Starting model" for s in steps], "text"),
    ]
    measures = ["chi_square", "df", "p", "psi"]
    yield Table(
        "iterations",
        "Steps and their effect on the fit",
        [
            *naming,
            *_summary_fields([None, *afterwards[:-1]], measures, "_before", "Before"),
            *_summary_fields(afterwards, measures, "", "After"),
            Field("reason", "Reason", [s.reason if s else "" for s in steps], "text"),
            Field("by", "By", authors, "text"),
            Field("action", "Action", [s.action if s else "" for s in steps], "text", hidden=True),
            Field("item", "Item", [s.item if s else "" for s in steps], "text", hidden=True),
        ],
        note=_FIT_NOTE,
        section="Steps",
        use="main" if fit.steps else "detail",
    )
    yield Table(
        "remaining",
        "What was left after each step",
        [*naming, *_summary_fields(afterwards, [key for key in _SUMMARY if key not in measures])],
        note=f"{_FAULT_NOTE} Eligible items may enter the final set, and Span is the distance "
        "between their lowest and highest locations.",
        section="Steps",
    )


def _threshold_fields(models: Sequence[ItemCalibration]) -> Iterator[Field]:
    rows = [own for m in models for own in zip(m.thresholds_ik, m.threshold_se_ik, strict=True)]
    for k in range(max(part.top for model in models for part in model.parts)):
        values, errors = ([row[n][k] if k < len(row[n]) else None for row in rows] for n in (0, 1))
        yield Field(f"threshold_{k + 1}", "Estimate", values, digits=2, span=f"Threshold {k + 1}")
        yield Field(f"threshold_{k + 1}_se", "SE", errors, digits=2, span=f"Threshold {k + 1}")


def subscale_tables(
    subscales: Sequence[Subscale], key: str, title: str, section: str
) -> list[Table]:
    keys = ["chi_square", "df", "p", "psi", "disordered", "misfitting", "differing"]
    fitted = [(one.name, one.model) for one in subscales if one.model]
    is_final = key == "final_set"
    summary = Table(
        key,
        title,
        [
            Field("name", "Domain", [one.name for one in subscales], "text", hidden=is_final),
            Field("items", "Items", [len(one.items) for one in subscales], "integer"),
            Field("alpha", "Alpha", [one.alpha for one in subscales]),
            *_summary_fields([one.summary for one in subscales], keys),
        ],
        note=f"{_FIT_NOTE} {_FAULT_NOTE} With so few items, the chi-square rejects even a "
        "perfect scale in a large sample. Dashes mark items that cannot be fitted alone.",
        section=section,
        use="main" if section == "Summary" else "detail",
    )
    if not fitted:
        return [summary] if subscales else []
    owners = [name for name, model in fitted for _ in model.parts]
    locations = Table(
        f"{key}_items",
        f"{title}: locations and thresholds",
        [
            Field("name", "Domain", owners, "text", grouping=True, hidden=is_final),
            Field("item", "Item", [n for _, model in fitted for n in model.names], "text"),
            Field("location", "Location", np.concatenate([m.location_i for _, m in fitted])),
            Field("se", "SE", np.concatenate([m.location_se_i for _, m in fitted])),
            *_threshold_fields([model for _, model in fitted]),
        ],
        note=f"{_ESTIMATOR} A threshold includes its item's location. Each model has a scale of "
        "its own, so these differ from the same items' in a longer model.",
        section=section,
    )
    return [summary, locations]
