"""The report of EQ-5D scoring."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.figure import Axis, Figure, Series
from preflab.core.problem import counted
from preflab.core.record import Bools, Floats, Ints
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.data.visits import level_labels, read_groups
from preflab.mapping.apply.arms import arm_colours
from preflab.mapping.apply.groups import People
from preflab.mapping.eq5d.change import PARETIAN
from preflab.mapping.eq5d.scoring import ScoringFit
from preflab.mapping.eq5d.spec import ScoringSpec
from preflab.mapping.eq5d.value_sets import DIMENSIONS, YOUTH_DIMENSIONS, ValueSet
from preflab.mapping.report import descriptives

_MOST_BARS = 10  # for one dimension, which is as many as there are colours


def report(scored: ScoringFit, spec: ScoringSpec, _view: View) -> Result:
    scale, index_r, value_set = scored.scale, scored.index_r, scored.scale.value_set
    scoring, known_r, by_row = scored.wording(spec), ~np.isnan(index_r), scored.counted_r is None
    counted_r = np.ones_like(known_r) if scored.counted_r is None else scored.counted_r
    y_n, total = index_r[known_r & counted_r], int(counted_r.sum())
    repeats = bool(scored.people.repeated) and total > len(scored.people.ids)
    rows = counted(len(y_n), "row" if by_row and not scored.wide else "questionnaire")
    samples = scored.people.by_group(np.where(counted_r, index_r, np.nan))
    size, *spread = descriptives.spread_fields(samples)
    size = size if by_row or repeats else replace(size, title="Respondents")
    shares = [
        Field(key, title, [g.mean() if g.size else None for g in marks], "percent")
        for key, title, marks in (
            ("ceiling", "At ceiling", [one == scale.ceiling for one in samples]),
            ("negative", "Below 0", [one < 0 for one in samples]),
        )
    ]
    states_r = (scored.answers_r5 @ 10 ** np.arange(4, -1, -1)).astype(str)
    states_r = np.where(scored.answers_r5.all(axis=1), states_r, "")
    own = [
        Field("eq5d_state", "EQ-5D state", states_r, "text", hidden=bool(scored.given_index)),
        Field("eq5d_index", scoring.name, index_r),
    ]
    lacking = "An EQ-5D answer" if value_set else "An answer, the sex or a covered age"
    flow = [("In the data", total), (f"{lacking} is missing", len(y_n) - total)]
    described = scoring.description[:1].upper() + scoring.description[1:]
    source = f"{described}. {'; '.join(scoring.citations)}".strip()
    dimensions = YOUTH_DIMENSIONS if value_set and value_set.youth else DIMENSIONS
    visits, carried = scored.visits, scored.people.carried
    changes = visits.tables(index_r, scored.answers_r5, dimensions, carried) if visits else []
    methods = [
        f"We scored the EQ-5D answers of {rows} with {scoring.method}. The index "
        f"has {scale.text}. A row with any missing answer was "
        "given no index. Indices were not rounded, and negative values were kept.",
        scored.wide.method if scored.wide else "",
        "" if by_row else "Rows that repeated a respondent's answers were counted once.",
        "Change from the first visit was found for those who answered at both." if changes else "",
        "Changes of state were classified as by Devlin et al. (2010)." if changes[1:] else "",
    ]
    summary = [scored.people.group_field(), size, *spread, *shares]
    return Result(
        "EQ-5D scoring",
        Verdict.of(scored.notes, f"{rows} scored with {scoring.description}."),
        scored.notes,
        [
            Table("summary", "The index", summary, note=source, section="Summary", use="main"),
            descriptives.histogram(y_n, scale, "Summary"),
            *([] if scored.given_index else _level_items(scored, counted_r, dimensions)),
            *changes,
            (scored.wide or scored.people).table(
                "scores", "Each row's index", own, "Utilities", source
            ),
            descriptives.limits_table(y_n, scale, "Value set"),
            *([_coefficients_table(value_set)] if value_set else []),
            scored.people.flow({flow[1][0]: ~known_r}, "Scored", "Summary")
            if by_row and repeats
            else descriptives.rows_flow(
                [*(step for step in flow if step[1]), ("Scored", len(y_n))],
                "Summary",
                repeats=repeats,
                by_row=by_row,
            ),
        ],
        " ".join(filter(None, methods)),
        references=[*scoring.citations, *([PARETIAN] if changes[1:] else [])],
    )


def _level_items(
    scored: ScoringFit, counted_r: Bools, dimensions: Sequence[str]
) -> list[Table | Figure]:
    """Axes: g everyone and then each group, l no answer and then each level."""
    value_set, groups = scored.scale.value_set, scored.people.group_field()
    levels = scored.levels or (value_set.levels if value_set else 0)
    answers = (scored.answers_r5[own[counted_r[own]]] for own in scored.people.members())
    counts_g5l: Ints = np.array(
        [[np.bincount(d, minlength=levels + 1) for d in own.T] for own in answers]
    )
    answered_g51 = counts_g5l[:, :, 1:].sum(axis=2, keepdims=True)
    shares_g5l = counts_g5l / np.where(answered_g51, answered_g51, np.nan)
    groups = replace(groups, values=np.repeat(groups.values, 5))
    fields = [
        # Under the key 'group', a manuscript would set so many columns side by side.
        replace(groups, key="sample", grouping=True, hidden=not scored.people.groups),
        replace(groups, hidden=True),
        Field("dimension", "Dimension", list(dimensions) * len(counts_g5l), "text"),
    ]
    for level in range(1, levels + 1):
        counts, shares, span = (
            counts_g5l[:, :, level].ravel(),
            shares_g5l[:, :, level].ravel(),
            f"Level {level}",
        )
        fields.append(Field(f"n{level}", "Count", counts, "integer", span=span))
        fields.append(Field(f"share{level}", "Share", shares, "percent", span=span))
    fields.append(Field("missing", "Missing", counts_g5l[:, :, 0].ravel(), "integer"))
    note = "Level 1 is the best. Shares are of those who answered that dimension."
    section = "Levels" if scored.people.groups else "Summary"
    items: list[Table | Figure] = [
        Table("levels", "Answers by dimension", fields, note=note, section=section)
    ]
    return [*_problems(scored.people, 1 - shares_g5l[1:, :, 1], dimensions, section), *items]


def _problems(
    people: People, shares_g5: Floats, dimensions: Sequence[str], section: str
) -> list[Figure]:
    """Each arm has the colour that it has in the QALYs, and its visits stand side by side."""
    names, visits, across = people.groups, [""], Axis(categories=dimensions)
    if is_crossed := people.carried.keys() >= {"group", "visit"}:
        arm = people.carried["group"]
        names = read_groups(Dataset.of([arm]), arm.name)[1]
        first = people.groups[: len(people.groups) // max(len(names), 1)]
        visits = [group.removeprefix(f"{names[0]}, ") for group in first]
        across = Axis(categories=visits * 5, groups=[d for d in dimensions for _ in visits])
    if len(people.groups) < 2 or max(len(names), len(visits)) > _MOST_BARS:
        return []
    shares_ax = shares_g5.reshape(len(names), len(visits), 5).mT.reshape(len(names), -1)
    labels = level_labels(people.carried.get("group") or people.carried.get("visit"))
    series = [
        Series(labels.get(name, name), "bars", np.arange(len(own), dtype=float), own, colour=colour)
        for name, own, colour in zip(names, shares_ax, arm_colours(names), strict=True)
    ]
    axes, title = (
        (across, Axis("Report a problem", percent=True, limits=(0, 1))),
        "Problems by dimension",
    )
    return [Figure("problems", title, *axes, series, section=section, horizontal=is_crossed)]


def _coefficients_table(value_set: ValueSet) -> Table:
    fields = [
        Field("term", "Term", list(value_set.coefficients), "text"),
        Field("coefficient", "Coefficient", list(value_set.coefficients.values()), digits=4),
    ]
    note = "The index is the sum of coefficient × term. The help page defines the terms."
    return Table(
        "value_set", "Coefficients of the value set", fields, note=note, section="Value set"
    )
