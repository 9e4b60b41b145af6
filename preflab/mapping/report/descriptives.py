"""The index and its predictors, before any model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from preflab.core.figure import Axis, Figure, Series
from preflab.core.flow import FlowStep, flow_table
from preflab.core.record import Floats
from preflab.core.table import Field, Table
from preflab.mapping.data.index_limits import IndexScale, signed
from preflab.mapping.data.terms import Terms
from preflab.numerics.grouping import spearman

_BINS = 40


def histogram(y_n: Floats, scale: IndexScale, section: str) -> Figure:
    """The ceiling has a bar of its own, so that it is never pooled with its neighbours."""
    width, gap = (scale.ceiling - scale.floor) / _BINS, scale.ceiling - scale.gap
    empty = max(round(gap / width - 0.5), 0)  # bins between the ceiling's and the start of the gap
    if gap > width / 2:  # then a bin ends just there, so that no bar reaches into the gap
        width = gap / (empty + 0.5)
    steps_n = np.ceil(np.round((scale.ceiling - y_n) / width, 9) - 0.5).astype(int)
    steps_n = np.where(y_n < scale.ceiling, np.maximum(steps_n, empty + 1), 0)
    share_b = np.bincount(
        steps_n, minlength=round((scale.ceiling - scale.floor) / width) + 1
    ) / len(y_n)
    x_b = scale.ceiling - width * np.arange(len(share_b))
    top = float(share_b.max())
    series = [
        Series("", "bars", x_b[::-1], share_b[::-1], colour=0),
        *(
            Series(
                f"{name} ({signed(round(limit, 4))})",
                "line",
                np.array([limit, limit]),
                np.array([0, 1.06 * top]),
                colour=colour,
                dashed=True,
            )
            for name, limit, colour in (
                ("Floor", scale.floor, 6),
                ("Gap starts", scale.gap, 2),
                ("Ceiling", scale.ceiling, 5),
            )
        ),
    ]
    note = (
        f"{share_b[0]:.1%} are at the ceiling. No index lies between the start of the gap and the "
        "ceiling."
    )
    axes = Axis("Index"), Axis("Rows", percent=True)
    return Figure(
        "histogram", "Distribution of the index", *axes, series, note=note, section=section
    )


def spread_fields(samples: Sequence[Floats]) -> list[Field]:
    """Size, mean, SD and quantiles of each sample."""
    quantiles = np.array(
        [np.percentile(one, [0, 25, 50, 75, 100]) if one.size else [np.nan] * 5 for one in samples]
    )
    names = {"least": "Lowest", "q1": "25%", "median": "50%", "q3": "75%", "most": "Highest"}
    return [
        Field("rows", "Rows", [one.size for one in samples], "integer"),
        Field("mean", "Mean", [one.mean() if one.size else None for one in samples]),
        Field("sd", "SD", [one.std(ddof=1) if one.size > 1 else None for one in samples]),
        *(Field(*name, column) for name, column in zip(names.items(), quantiles.T, strict=True)),
    ]


def descriptives(
    y_n: Floats, values_nv: Floats, terms: Terms, scale: IndexScale, section: str
) -> Table:
    """Huang's Table 1."""
    names, samples, tops = ["Index"], [y_n], [float((y_n == scale.ceiling).mean())]
    for variable, values_n in zip(terms.variables, values_nv.T, strict=True):
        if not variable.levels:
            names.append(variable.name)
            samples.append(values_n)
            binary = np.isin(values_n, (0, 1)).all()
            tops.append(np.nan if binary else float((values_n == variable.most).mean()))
        for code, level in enumerate(variable.levels):
            names.append(f"{variable.name}: {level}")
            samples.append(1.0 * (values_n == code))
            tops.append(np.nan)
    _, mean, *spread = spread_fields(samples)
    span = "Correlation with the index"
    pearson = [None, *(np.corrcoef(one, y_n)[0, 1] for one in samples[1:])]
    by_rank = [None, *(spearman(one, y_n) for one in samples[1:])]
    coarse = {row: 1 for row, one in enumerate(samples) if one.std() >= 5}
    spread = [replace(one, values=np.where(np.isnan(tops), np.nan, one.values)) for one in spread]
    fields = [
        Field("variable", "Variable", names, "text"),
        *(replace(one, digits=3, row_digits=coarse) for one in (mean, *spread)),
        Field("ceiling", "At ceiling", tops, "percent"),
        Field("pearson", "Pearson", pearson, digits=2, span=span),
        Field("spearman", "Spearman", by_rank, digits=2, span=span),
    ]
    note = (
        f"{len(y_n):,} rows. A predictor's ceiling is its highest value in these data. A "
        "category's mean is its share."
    )
    return Table("descriptives", "The index and its predictors", fields, note=note, section=section)


def limits_table(y_n: Floats, scale: IndexScale, section: str) -> Table:
    limits = (scale.ceiling, scale.gap, scale.floor)
    fields = [
        Field("limit", "Limit", ["Ceiling", "Gap starts at", "Floor"], "text"),
        Field("value", "Index", limits, digits=4),
        Field("rows", "Rows there", [int((y_n == limit).sum()) for limit in limits], "integer"),
        Field("source", "Source", [source.capitalize() for source in scale.sources], "text"),
    ]
    note = f"{int((y_n < 0).sum()):,} rows are below 0, which means worse than dead."
    if scale.value_set:
        note += f" Value set: {scale.value_set.description}. {scale.value_set.citation}"
    return Table("limits", "Limits of the index", fields, note=note, section=section)


def rows_flow(
    flow: Sequence[tuple[str, int]], section: str, *, repeats: bool, by_row: bool = True
) -> Table:
    """With `repeats`, some patients count more than once."""
    unit = "questionnaire" if repeats else "respondent"
    steps = [FlowStep(label=label, respondents=count, unit=unit) for label, count in flow]
    each = "once for each" if by_row else "once, since they repeat the same answers"
    return flow_table(steps, section, f"A patient with several rows counts {each}.")
