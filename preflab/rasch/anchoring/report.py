"""The report of anchored scoring: measures, change, and whether the anchors still hold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from preflab.core.flow import flow_of_rows, flow_table
from preflab.core.problem import Note, counted, info, quoted, warning
from preflab.core.record import Bools, Floats, Ints
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.numerics.estimate_columns import interval_fields
from preflab.numerics.inference import Z95
from preflab.numerics.paired import Means, paired_means
from preflab.rasch.anchoring.estimate import AnchoredFit, AnchoringSpec
from preflab.rasch.report.methods import WARM

LEAST_DISPLACEMENT = 0.5
DISPLACEMENT_ALPHA = 0.05
_INTERVAL = "95% CI"


def _displacement_p(fit: AnchoredFit) -> Floats:
    return np.asarray(2 * special.ndtr(-np.abs(fit.displacement_i) / fit.displacement_se_i))


def _drifted(fit: AnchoredFit) -> Bools:
    significant_i = _displacement_p(fit) < DISPLACEMENT_ALPHA / len(fit.model.parts)
    return significant_i & (np.abs(fit.displacement_i) >= LEAST_DISPLACEMENT)


def _before(fit: AnchoredFit) -> tuple[Floats, Floats]:
    """For each row, the measure that it is compared with and its error, or NaN."""
    if not (fit.visits and fit.repeats):
        return fit.before_n, fit.before_se_n
    first_n = np.full(len(fit.ids), -1)
    for visit in range(1, len(fit.visits.names)):
        first_p, later_p = fit.visits.paired(visit)
        first_n[later_p] = first_p
    return np.append(fit.persons.wle, np.nan)[first_n], np.append(fit.persons.wle_se, np.nan)[
        first_n
    ]


def _changes(fit: AnchoredFit) -> tuple[Floats, Floats]:
    """Each person's change, and the same over its standard error."""
    before_n, before_se_n = _before(fit)
    change_n = fit.persons.wle - before_n
    return change_n, change_n / np.hypot(fit.persons.wle_se, before_se_n)


def _rows_by_visit(fit: AnchoredFit) -> list[Ints]:
    """Those that were measured; all as one, if no visit is named."""
    if not fit.visits:
        return [np.flatnonzero(fit.persons.top > 0)]
    return [row_n[row_n >= 0] for row_n in fit.visits.row_nv.T]


def _summary_table(fit: AnchoredFit) -> Table:
    parts = [fit.persons.take(rows) for rows in _rows_by_visit(fit)]
    means = Means.of([own.wle for own in parts])
    first = Field("model", "Scored with", ["Final set" if fit.short else "Whole model"], "text")
    by_row = bool(fit.repeats and not fit.visits)
    return Table(
        "fit",
        "Measures on the anchored scale" + ", by visit" * bool(fit.visits),
        [
            Field("visit", "Visit", fit.visits.names, "text") if fit.visits else first,
            Field("persons", "Rows" if by_row else "People", means.size, "integer"),
            Field("extreme_persons", "Extreme", [(~own.inner).sum() for own in parts], "integer"),
            Field("mean", "Mean", means.mean, digits=2),
            *(_interval_fields(means) if fit.visits else ()),
            Field("sd", "SD", means.sd, digits=2),
            Field("psi", "PSI", [own.separation()[0] for own in parts], digits=2),
        ],
        note="Weighted likelihood estimates, in logits. PSI is the person separation index.",
        section="Summary",
        use="main",
    )


def _interval_fields(means: Means) -> list[Field]:
    return [replace(field, digits=2) for field in interval_fields(*means.interval())]


def _change_tables(fit: AnchoredFit) -> Iterator[Table]:
    before_n, (change_n, z_n) = _before(fit)[0], _changes(fit)
    if np.isfinite(change_n).sum() < 2:
        return
    groups, names = _rows_by_visit(fit), fit.visits.names if fit.visits else ()
    title, lost, note = "Change since the earlier answers", 0, ""
    if fit.repeats:
        title, lost = f"Change since '{names[0]}'", len(groups[0])
        groups, names = groups[1:], names[1:]
        note = " Lost are those who were measured at the first visit, but not at this one."
    elif fit.compared:
        title = "Change from '{}' to '{}'".format(*fit.compared)
    before, after, change = paired_means(
        [np.array([before_n, fit.persons.wle])[:, g] for g in groups]
    )
    single = "People whose measure"
    yield Table(
        "change",
        title,
        [
            *([Field("visit", "Visit", names, "text")] if names else ()),
            Field("persons", "People", change.size, "integer"),
            *([Field("lost", "Lost", lost - change.size, "integer")] if lost else ()),
            Field("before", "Before", before.mean, digits=2),
            Field("after", "After", after.mean, digits=2),
            Field("estimate", "Change", change.mean, digits=2),
            *_interval_fields(change),
            Field("p", "p", change.p, "p"),
            Field("rose", "Rose", [(z_n[g] > Z95).sum() for g in groups], "integer", span=single),
            Field("fell", "Fell", [(z_n[g] < -Z95).sum() for g in groups], "integer", span=single),
        ],
        note=f"Mean measures in logits, of those measured both times, with a paired t-test.{note} "
        "One person's measure rose or fell if it changed by more than 1.96 standard errors. Change "
        "beyond the lowest or highest score is not seen.",
        section="Summary",
        use="main",
    )


def _anchor_table(fit: AnchoredFit) -> Table:
    shift_i, half_i = fit.displacement_i, Z95 * fit.displacement_se_i
    bold = frozenset(np.flatnonzero(_drifted(fit)).tolist())
    return Table(
        "anchors",
        "Do the anchors still hold?",
        [
            Field("item", "Item", fit.model.names, "text"),
            Field("location", "Anchored location", fit.model.location_i, digits=2),
            Field("estimate", "Displacement", shift_i, digits=2, bold=bold),
            Field("low", "Lower", shift_i - half_i, digits=2, span=_INTERVAL),
            Field("high", "Upper", shift_i + half_i, digits=2, span=_INTERVAL),
            Field("p", "p", _displacement_p(fit), "p"),
        ],
        note="Displacement is how many logits higher the item lies in these data, with the others "
        "anchored. Its interval includes the anchor's own error. Bold: at least "
        f"{LEAST_DISPLACEMENT} logits, with p below {DISPLACEMENT_ALPHA} shared over the items.",
        section="Summary",
    )


def _person_table(fit: AnchoredFit, spec: AnchoringSpec) -> Table:
    persons, (change_n, z_n) = fit.persons, _changes(fit)
    unpaired = bool(np.isnan(change_n).all())
    who = [Field("respondent", "Respondent" if spec.respondent else "Row", fit.ids, "text")]
    values = [
        Field("score", "Raw score", np.where(persons.top, persons.score, np.nan), "integer"),
        Field("possible", "Out of", persons.top, "integer"),
        Field("wle", "Measure", persons.wle),
        Field("wle_se", "SE", persons.wle_se),
        Field("before", "Before", _before(fit)[0], hidden=unpaired),
        Field("change", "Change", change_n, hidden=unpaired),
        Field("change_z", "z", z_n, digits=2, hidden=unpaired),
    ]
    # These go under their columns' names, by which they are not added to the data again.
    if fit.repeats and spec.respondent:
        who = [
            Field("row", "Row", fit.repeats.rows_r, "integer"),
            replace(who[0], key=spec.respondent),
        ]
    if fit.visits:
        when_n = np.full(len(fit.ids), "", dtype=object)
        for name, rows in zip(fit.visits.names, _rows_by_visit(fit), strict=True):
            when_n[rows] = name
        who.append(Field(spec.visit, "Visit", when_n, "text"))
    taken = {field.key for field in (who[0], *values)}
    return Table(
        "persons",
        "Each person's measure" + " at each visit" * bool(fit.repeats),
        [who[0], *(field for field in who[1:] if field.key not in taken), *values],
        note="In logits, from the items that each answered.",
        section="People",
        identifier="" if fit.repeats else spec.respondent,
    )


def _notes(fit: AnchoredFit) -> Iterator[Note]:
    yield from fit.notes
    if drifted := np.array(fit.model.names)[_drifted(fit)].tolist():
        yield warning(
            f"The anchors do not hold for {quoted(drifted)}: people now answer differently at the "
            "same measure. Check the wording and coding, or leave such an item out."
        )
    change_n = _changes(fit)[0]
    if not len(change_n := change_n[np.isfinite(change_n)]):
        if not fit.repeats:
            yield info(
                "To see change, score data with a row for each person and visit, or name the same "
                "Respondent here and in a Rasch analysis of the first visit."
            )
    elif len(change_n) > 20 and np.abs(change_n).max() < 1e-6:
        yield warning("Nobody's measure changed. These may be the answers that set the anchors.")


def report(fit: AnchoredFit, spec: AnchoringSpec, _view: View) -> Result:
    notes = sorted(_notes(fit), key=lambda note: note.level != "warning")
    measured = int((fit.persons.top > 0).sum())
    lacking = {"No answers to the model's items": fit.persons.top == 0}
    person_r = fit.repeats.person_r if fit.repeats else np.arange(len(fit.ids))
    flow = flow_of_rows(person_r, lacking, "Measured")
    people = counted(flow[-1].respondents, "person", "people")
    if fit.repeats:
        people += f" ({counted(measured, 'questionnaire')})"
    else:
        flow = tuple(step.replace(rows=None) for step in flow)
    items = counted(len({part.item for part in fit.model.parts}), "item")
    scale = f"the {items} of the {'final set' if fit.short else 'Rasch model'}"
    change = list(_change_tables(fit))
    checked = ", in each person's latest answers." if fit.repeats else "."
    tested = " Mean change was tested by a paired t-test."
    if fit.visits and fit.repeats:
        tested = (
            f" Mean change from '{fit.visits.names[0]}' to each later visit was tested by a paired "
            "t-test, among those measured at both."
        )
    return Result(
        "Anchored Rasch measures",
        Verdict.of(notes, f"Measured {people} on {scale}, with the thresholds held fixed."),
        notes,
        [
            _summary_table(fit),
            *change,
            _anchor_table(fit),
            _person_table(fit, spec),
            flow_table(flow, "People"),
        ],
        f"We measured {people} by weighted likelihood (Warm 1989) on {scale}, with the thresholds "
        "anchored at their earlier estimates, and checked each anchor by its displacement under "
        f"the conditional likelihood{checked}" + tested * len(change),
        references=[WARM],
    )
