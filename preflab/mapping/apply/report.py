"""The report of a mapping that has been applied to new patients."""

import numpy as np

from preflab.core.problem import Note, counted, info, listing, warning
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.mapping.apply.predict import Applied, AppliedFit, ApplyingSpec
from preflab.mapping.report import descriptives
from preflab.numerics.estimate_columns import interval_fields
from preflab.numerics.inference import Z95

_FLAGS = np.array(["Within range", "Outside range", "Unknown level", "Missing predictor"], object)
_SPREAD = (
    "The SE and interval reflect only the uncertainty of the mapping's coefficients, not the "
    "sampling of these patients. Mapped values vary less than observed ones would."
)


def report(applied: AppliedFit, _spec: ApplyingSpec, view: View) -> Result:
    names = {model.key: model.name for model in applied.models}
    switch, scale, people = (
        view.switch("model", "Model", names, applied.best),
        applied.scale,
        applied.people,
    )
    model = applied.models[list(names).index(switch.value)]
    utility_r, outside_r = (
        np.minimum(model.predicted_r, scale.ceiling),
        applied.outside_rv.any(axis=1),
    )
    known_r = ~np.isnan(utility_r)
    unknown_r = (applied.outside_rv & np.isnan(applied.values_rv)).any(axis=1)
    flag_r = np.where(known_r, 1 * outside_r, np.where(unknown_r, 2, 3))
    counts = np.bincount(flag_r, minlength=len(_FLAGS)).tolist()
    notes = sorted(
        [*_notes(applied, model, counts), *applied.notes], key=lambda n: n.level == "info"
    )
    index = scale.value_set.description if scale.value_set else "the mapping's index"
    source = f"Model: {model.name}. On the scale of {index}."
    samples = people.by_group(utility_r)
    rows, mean, *spread = descriptives.spread_fields(samples)
    means_g = np.array(mean.values, dtype=float)
    summary = [
        *(people.group_field(), rows, mean),
        Field("se", "Mapping SE", model.se_g),
        *interval_fields(means_g - Z95 * model.se_g, means_g + Z95 * model.se_g),
        *spread,
    ]
    by_model = [
        Field("model", "Key", list(names), "text", hidden=True),
        Field("name", "Model", list(names.values()), "text"),
        *_means_by_model(applied),
    ]
    own = [
        Field("mapped_utility", f"Utility ({model.name})", utility_r),
        Field("mapped_flag", "Predictors", _FLAGS[flag_r], "text"),
        *(
            Field(one.key, one.name, np.minimum(one.predicted_r, scale.ceiling), hidden=True)
            for one in applied.models
        ),
    ]
    lost = [(_FLAGS[flag], -counts[flag]) for flag in (3, 2) if counts[flag]]
    flow = [("In the data", len(flag_r)), *lost, ("Given a utility", int(known_r.sum()))]
    mapped = counted(int(known_r.sum()), "row")
    return Result(
        "Mapped utilities",
        Verdict.of(notes, f"{mapped} mapped. {source}", sound=model.converged),
        notes,
        [
            Table(
                "summary",
                "Mapped utility",
                summary,
                note=f"{source} {_SPREAD}",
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
            descriptives.rows_flow(flow, "Checks"),
        ],
        f"We predicted utilities for {mapped} from {listing(applied.columns, 40)}, with a mapping "
        f"({model.name}) fitted to {applied.fitted_rows:,} observations of {index}. Predictions "
        f"were capped at the ceiling. In {counted(counts[1], 'row')} a predictor lay outside the "
        "range of the data to which the mapping was fitted.",
        references=applied.references,
        switches=[switch],
    )


def _means_by_model(applied: AppliedFit) -> list[Field]:
    capped = (np.minimum(model.predicted_r, applied.scale.ceiling) for model in applied.models)
    means = [[g.mean() if g.size else None for g in applied.people.by_group(one)] for one in capped]
    return [
        Field(f"mean_{place}" if place else "mean", name, [row[place] for row in means])
        for place, name in enumerate(applied.people.group_field().values)
    ]


def _notes(applied: AppliedFit, model: Applied, counts: list[int]) -> list[Note]:
    scale, (_, outside, unknown, missing) = applied.scale, counts
    above = int((model.predicted_r > scale.ceiling + 1e-9 * scale.unit).sum())
    below = int((model.predicted_r < scale.floor).sum())
    too_low = "below the floor, which is impossible. Try another model."
    if scale.proposed[2]:
        too_low = "below any in the fitted data. Check that the value set allows it."
    found = [
        (
            warning,
            outside,
            "a predictor outside the fitted range: the utility is an extrapolation.",
        ),
        (warning, unknown, "a level that the mapping has not seen, and so no utility."),
        (warning, below, f"a utility {too_low}"),
        (info, above, "a prediction above the ceiling, which was capped."),
        (info, missing, "a missing predictor, and so no utility."),
    ]
    notes = [
        kind(f"{counted(count, 'row has', 'rows have')} {text}")
        for kind, count, text in found
        if count
    ]
    if not model.converged:
        notes.append(warning("This model did not converge. Choose another."))
    if scale.unit != 1:
        notes.append(
            warning("This index is not on the scale where 1 is full health: unfit for QALYs.")
        )
    return notes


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
