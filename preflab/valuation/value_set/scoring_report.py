"""The utilities that a value set gave a data set. Axes: r rows, d dimensions, p parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from preflab.core.analysis import Fit, Provenance
from preflab.core.problem import Note, counted, info, listing, warning
from preflab.core.record import Floats, Ints
from preflab.core.result import Result, Verdict, View
from preflab.core.spec import Spec
from preflab.core.table import Field, Table
from preflab.mapping.apply.groups import People
from preflab.mapping.apply.wide import Wide
from preflab.mapping.data.patients import MOST_LOST
from preflab.mapping.report.descriptives import spread_fields
from preflab.numerics.grouping import distinct_rows
from preflab.valuation.value_set import tables
from preflab.valuation.value_set.calculator import value_set_sheets
from preflab.valuation.value_set.levels import offered
from preflab.valuation.value_set.scoring_spec import ScoringSpec
from preflab.valuation.value_set.values import ValueSet


class ScoredFit(Fit):
    value_set: ValueSet
    columns: tuple[str, ...]
    people: People
    levels_rd: Ints  # 0 where missing
    given_nearest: int | None  # the rows that match no vignette; None unless answers were matched
    wide: Wide | None = None  # where each visit has its columns; the rows are then stacked
    visit_mark: str = ""  # where one such visit was scored alone

    def column_provenance(self, _spec: Spec, /) -> Provenance:
        return Provenance(sentence=f"Utilities came from {tables.description(self.value_set)}.")

    def column_suffix(self) -> str:
        return self.visit_mark

    def column_notes(self) -> Sequence[Note]:
        notes = list(tables.doubts(self.value_set))
        if self.given_nearest:
            text = (
                f"{counted(self.given_nearest, 'row')} matched no vignette, and took the value of "
                "the nearest. Smaller differences in health do not show in these utilities."
            )
            notes.append(warning(text))
        return notes


def report(scored: ScoredFit, spec: ScoringSpec, _view: View) -> Result:
    value_set, people = scored.value_set, scored.people
    state_r, member_s = distinct_rows(scored.levels_rd.T.astype(np.intp))
    levels_sd = scored.levels_rd[member_s]
    utility_r = value_set.values(levels_sd)[state_r]
    codes_r = np.array(value_set.system.codes(levels_sd), dtype=object)[state_r]
    missing, size = int(np.isnan(utility_r).sum()), len(utility_r)
    notes, unit = [*scored.column_notes(), *scored.notes], "questionnaire" if scored.wide else "row"
    if missing:
        text = f"{missing:,} of {counted(size, unit)} lack an answer, and so have no utility."
        notes.append(warning(text) if missing > MOST_LOST * size else info(text))
    source = f"The values are those of '{value_set.name}'."
    summary = [people.group_field(), *spread_fields(people.by_group(utility_r))]
    about = source
    if value_set.covariance is not None:
        errors = _errors_of_means(value_set, levels_sd, state_r, people)
        summary.append(Field("value_set_se", "Value set SE", errors))
        about += " The last column is what the value set's own sampling error adds to the mean."
    own = [Field("utility", "Utility", utility_r), Field("health_state", "State", codes_r, "text")]
    rows = counted(size - missing, unit)
    return Result(
        "Scored utilities",
        Verdict.of(notes, f"{rows} scored. {source}"),
        sorted(notes, key=lambda note: note.level != "warning"),
        [
            Table("summary", "Utility", summary, note=about, section="Summary", use="main"),
            _level_table(scored),
            *([_levels_by_group(scored)] if people.groups else []),
            (scored.wide or people).table(
                "utilities", "Each row's utility", own, "Utilities", source
            ),
            *([] if spec.state else [_reading_table(scored, spec)]),
            people.flow({"An answer is missing": np.isnan(utility_r)}, "Given a utility", "Checks"),
        ],
        " ".join(_methods(scored, spec, rows, missing)),
        sheets=value_set_sheets(value_set),
    )


def _errors_of_means(value_set: ValueSet, levels_sd: Ints, state_r: Ints, people: People) -> Floats:
    """A mean utility is linear in the parameters, with the group's mean terms as its weights."""
    whole_s = levels_sd.all(axis=1)
    counts_gs = whole_s * np.array(
        [np.bincount(state_r[rows], minlength=len(levels_sd)) for rows in people.members()]
    )
    total_g = counts_gs.sum(axis=1)
    x_gp = counts_gs @ value_set.terms(levels_sd) / np.maximum(total_g, 1)[:, None]
    variance_g = np.vecdot(x_gp @ np.array(value_set.covariance), x_gp)
    return np.where(total_g > 0, np.sqrt(variance_g.clip(min=0)), np.nan)


def _level_table(scored: ScoredFit) -> Table:
    whole_rd, rows = scored.levels_rd[scored.levels_rd.all(axis=1)], []
    for dimension, level_r in zip(scored.value_set.system.dimensions, whole_rd.T, strict=True):
        counts = np.bincount(level_r, minlength=len(dimension.levels) + 1).tolist()
        rows += [(dimension.name, x, text, counts[x]) for x, text in enumerate(dimension.levels, 1)]
    names, levels, wordings, counts = zip(*rows, strict=True)
    fields = [
        Field("dimension", "Dimension", names, "text", grouping=True),
        Field("level", "Level", levels, "integer"),
        Field("wording", "Wording", wordings, "text"),
        Field("rows", "Rows", counts, "integer"),
        Field("share", "Share", np.array(counts) / len(whole_rd), "percent"),
    ]
    return Table("levels", "Levels reported", fields, section="Summary")


def _levels_by_group(scored: ScoredFit) -> Table:
    """Of each group's whole states, the share at each level."""
    dimensions, groups = scored.value_set.system.dimensions, scored.people.group_field()
    most, whole_r = max(len(d.levels) for d in dimensions), scored.levels_rd.min(axis=1) > 0
    samples = [scored.levels_rd[rows[whole_r[rows]]] for rows in scored.people.members()[1:]]
    counts_xl = np.array([np.bincount(d, minlength=most + 1) for own in samples for d in own.T])
    total_x = counts_xl.sum(axis=1)
    size_x = np.tile([len(d.levels) for d in dimensions], len(samples))
    fields = [
        replace(
            groups,
            key="sample",
            values=np.repeat(groups.values[1:], len(dimensions)),
            grouping=True,
        ),
        Field("dimension", "Dimension", [d.name for d in dimensions] * len(samples), "text"),
        Field("rows", "Answers", total_x, "integer"),
    ]
    for level in range(1, most + 1):
        share_x = counts_xl[:, level] / np.where((total_x > 0) & (level <= size_x), total_x, np.nan)
        fields.append(Field(f"share{level}", f"Level {level}", share_x, "percent"))
    return Table("levels_by_group", "Levels in each group", fields, section="Levels")


def _reading_table(scored: ScoredFit, spec: ScoringSpec) -> Table:
    rows = []
    for dimension, column in zip(scored.value_set.system.answered, scored.columns, strict=True):
        for place, answer in enumerate(a for a in offered(dimension) if a.level):
            counted_from = {"from-0": place, "from-1": place + 1}
            number = counted_from.get(spec.numbering, answer.code)
            rows.append((dimension.name, column, answer.text, number, answer.level))
    names, columns, texts, numbers, levels = zip(*rows, strict=True)
    fields = [
        Field("dimension", "Dimension", names, "text", grouping=True),
        Field("column", "Column", columns, "text", grouping=True),
        Field("answer", "Answer", texts, "text"),
        Field("number", "Or its number", numbers, digits=0),
        Field("level", "Counts as level", levels, "integer"),
    ]
    return Table("reading", "How the answers were read", fields, section="Checks")


def _methods(scored: ScoredFit, spec: ScoringSpec, rows: str, missing: int) -> Iterator[str]:
    value_set = scored.value_set
    yield (
        f"We scored {rows} from {listing(scored.columns, 40)} with "
        f"{tables.description(value_set)}, on the scale where full health is 1 and dead is 0. It "
        f"has {tables.extent(value_set)}."
    )
    if scored.wide:
        yield scored.wide.method
    merged = [
        dimension.item
        for dimension in value_set.system.answered
        if sum(answer.level > 0 for answer in dimension.answers) > len(dimension.levels)
    ]
    if merged and not spec.state:
        yield f"Answers to {listing(merged, 40)} were merged into levels as in its health states."
    if scored.given_nearest is not None:
        yield (
            "Each row took the value of the vignette with the nearest levels (Euclidean distance; "
            f"the milder if tied); {scored.given_nearest:,} matched none exactly."
        )
    if missing:
        yield f"We gave no utility to {missing:,} with a missing answer."
