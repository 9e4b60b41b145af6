"""The report of a mapping that has been applied to new patients."""

from dataclasses import replace

import numpy as np

from preflab.core.problem import counted, listing, warning
from preflab.core.record import Floats
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.mapping.apply.cautions import cautions, flag_counts, is_sound, row_flags
from preflab.mapping.apply.predict import Applied, AppliedFit
from preflab.mapping.apply.spec import ApplyingSpec
from preflab.mapping.apply.uncertainty import combined, sampling_error
from preflab.mapping.report import descriptives
from preflab.numerics.estimate_columns import interval_fields
from preflab.numerics.inference import Z95

_FLAGS = np.array(["Within range", "Outside range", "Unknown level", "Missing predictor"], object)
_COEFFICIENTS_ONLY = (
    "The SE and interval reflect only the uncertainty of the mapping's coefficients, not the "
    "sampling of these patients. Mapped values vary less than observed ones would."
)
_MAPPED_VARY_LESS = "Mapped values vary less than observed ones would."
_SPREAD = (
    "The SE and interval allow for the mapping's coefficients and the sampling of patients, and "
    "the interval also for the model's mean error in the fitted data. The SD "
    "is that of the patients' own utilities, with the scatter about the mapping; the quantiles are "
    "of mapped values, which vary less."
)


def report(applied: AppliedFit, _spec: ApplyingSpec, view: View) -> Result:
    names = {model.key: model.name for model in applied.models}
    model, scale, people = applied.opened(view), applied.scale, applied.people
    utility_r, flag_r = np.minimum(model.predicted_r, scale.ceiling), row_flags(applied, model)
    counts = flag_counts(flag_r)
    summary, se_g = _summary(applied, model, utility_r)
    notes, spread = cautions(applied, model, counts, se_g), _SPREAD
    if applied.patient_r is None:
        spread = _COEFFICIENTS_ONLY
        notes.insert(
            0, warning("These intervals leave out the sampling of patients. Run it again.")
        )
    elif model.residuals is None:
        spread = f"The SE and interval allow for {_counted_errors(model)}. {_MAPPED_VARY_LESS}"
    origin = f"fitted to {applied.fitted_rows:,} observations of"
    origin = origin if applied.fitted_rows else "published for"
    index = scale.description
    source = f"Model: {model.name}. On the scale of {index}."
    by_model = [
        Field("model", "Key", list(names), "text", hidden=True),
        Field("name", "Model", list(names.values()), "text"),
        *_means_by_model(applied),
    ]
    own = [
        Field("mapped_utility", f"Utility ({model.name})", utility_r),
        *_patient_limits(applied, model, utility_r),
        Field("mapped_flag", "Predictors", _FLAGS[flag_r], "text"),
        *(
            Field(one.key, one.name, np.minimum(one.predicted_r, scale.ceiling), hidden=True)
            for one in applied.models
        ),
    ]
    lacking = {_FLAGS[flag]: flag_r == flag for flag in (3, 2)}
    mapped = counted(counts[0] + counts[1], "row")
    return Result(
        "Mapped utilities",
        Verdict.of(notes, f"{mapped} mapped. {source}", sound=is_sound(model, counts)),
        notes,
        [
            Table(
                "summary",
                "Mapped utility",
                summary,
                note=f"{source} {spread}",
                section="Summary",
                use="main",
            ),
            Table(
                "by_model",
                "Mean utility under each model",
                by_model,
                section="Summary",
                links={row: {"model": key} for row, key in enumerate(names)},
                current=list(names).index(model.key),
            ),
            people.table("predictions", "Each row's utility", own, "Utilities", source),
            _ranges(applied),
            people.flow(lacking, "Given a utility", "Checks"),
        ],
        f"We predicted utilities for {mapped} from {listing(applied.columns, 40)}, with a mapping "
        f"({model.name}) {origin} {index}. Predictions "
        f"were capped at the ceiling. In {counted(counts[1], 'row')} a predictor lay outside the "
        f"range of the data to which the mapping was fitted.{_interval_methods(applied, model)}",
        references=applied.references,
        switches=[applied.switch(view)],
    )


def _means_by_model(applied: AppliedFit) -> list[Field]:
    capped = (np.minimum(model.predicted_r, applied.scale.ceiling) for model in applied.models)
    means = [[g.mean() if g.size else None for g in applied.people.by_group(one)] for one in capped]
    return [
        Field(f"mean_{place}" if place else "mean", name, [row[place] for row in means])
        for place, name in enumerate(applied.people.group_field().values)
    ]


def _summary(applied: AppliedFit, model: Applied, utility_r: Floats) -> tuple[list[Field], Floats]:
    """The fields of the main table, and the SE of each group's mean."""
    people, samples = applied.people, applied.people.by_group(utility_r)
    rows, mean, sd, *quantiles = descriptives.spread_fields(samples)
    means_g, mapping_se = np.array(mean.values, dtype=float), Field("se", "Mapping SE", model.se_g)
    if applied.patient_r is None:
        limits = interval_fields(means_g - Z95 * model.se_g, means_g + Z95 * model.se_g)
        return [people.group_field(), rows, mean, mapping_se, *limits, sd, *quantiles], model.se_g
    members = (own[~np.isnan(utility_r[own])] for own in people.members())
    sampled = [sampling_error(utility_r[own], applied.patient_r[own]) for own in members]
    sampling_g, patients_g = map(np.array, zip(*sampled, strict=True))
    mapping_g = np.nan_to_num(model.se_g) if model.lacks_covariance else model.se_g
    se_g, half_g = combined(mapping_g, applied.fitted_patients, sampling_g, patients_g)
    own_sd = sd
    if model.residuals is not None:
        half_g = half_g * np.hypot(1, model.residuals.bias / se_g)
        own_sd = replace(sd, values=[model.residuals.sd(sample) for sample in samples])
    fields = [
        people.group_field(),
        rows,
        Field("patients", "Patients", patients_g, "integer", hidden=not _repeated(applied)),
        mean,
        Field("se", "SE", se_g),
        *interval_fields(means_g - half_g, np.minimum(means_g + half_g, applied.scale.ceiling)),
        own_sd,
        *quantiles,
        replace(mapping_se, key="mapping_se", hidden=True),
        Field("sampling_se", "Sampling SE", sampling_g, hidden=True),
        replace(sd, key="mapped_sd", title="SD of mapped values", hidden=True),
    ]
    return fields, se_g


def _repeated(applied: AppliedFit) -> bool:
    patient_r = applied.patient_r
    return patient_r is not None and bool(patient_r.max() + 1 < (patient_r >= 0).sum())


def _patient_limits(applied: AppliedFit, model: Applied, utility_r: Floats) -> list[Field]:
    if model.residuals is None:
        return []
    low_r, high_r = model.residuals.interval(utility_r, applied.scale)
    span = "95% prediction interval"
    return [
        Field("mapped_low", "Lower limit", low_r, span=span),
        Field("mapped_high", "Upper limit", high_r, span=span),
    ]


def _counted_errors(model: Applied) -> str:
    sampling = "the sampling of patients"
    return f"only {sampling}" if model.lacks_covariance else f"the coefficients and {sampling}"


def _interval_methods(applied: AppliedFit, model: Applied) -> str:
    if applied.patient_r is None:
        return ""
    clustered = ", clustered by patient" if _repeated(applied) else ""
    if model.residuals is None:
        return f" The standard error of a mean allowed for {_counted_errors(model)}{clustered}."
    return (
        " The standard error of a mean combined the uncertainty of the mapping's coefficients "
        f"(delta method) with the sampling of patients{clustered}; 95% intervals used Welch's t, "
        "and added in quadrature the model's mean error in the fitted data. "
        "SDs and individual prediction intervals included the mapping's residuals among fitted "
        "patients with similar predictions."
    )


def _ranges(applied: AppliedFit) -> Table:
    variables = applied.terms.variables
    numeric_v = np.array([not variable.levels for variable in variables])
    ends = {
        "Fitted": ([v.least for v in variables], [v.most for v in variables]),
        "These data": (np.nanmin(applied.values_rv, axis=0), np.nanmax(applied.values_rv, axis=0)),
    }
    fields = [
        Field("predictor", "Predictor", [variable.name for variable in variables], "text"),
        Field("column", "Column here", applied.columns, "text"),
        *(
            Field(
                f"{span[:5].lower()}_{title.lower()}",
                title,
                np.where(numeric_v, end, np.nan),
                digits=2,
                span=span,
            )
            for span, pair in ends.items()
            for title, end in zip(("Lowest", "Highest"), pair, strict=True)
        ),
        Field("outside", "Rows outside", applied.outside_rv.sum(axis=0), "integer"),
    ]
    note = (
        "Many rows outside may mean that a score is on another scale here, or holds missing codes."
    )
    return Table(
        "ranges", "Predictors against the fitted range", fields, note=note, section="Checks"
    )
