"""Measuring people on an earlier analysis's scale. Axes: n or r rows, i parts, v visits."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Literal, Self

import numpy as np

from preflab.core.analysis import Fit, Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import Note, counted, info, listing, quoted, refuse, warning
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats, Ints, Record
from preflab.core.renames import Renames, with_columns_as, with_renames
from preflab.core.spec import Option, Role, Spec, Text
from preflab.data.occasions import draw_occasions
from preflab.data.respondents import place_in_group
from preflab.data.visits import VisitRows, level_labels, repeated_visit_notes, visitors
from preflab.rasch.anchoring.answers import matched_columns, needed_items, scored_answers
from preflab.rasch.data.answers import person_ids
from preflab.rasch.estimate import RaschFit
from preflab.rasch.fit_statistics.assessment import Assessment
from preflab.rasch.fit_statistics.conditional_residuals import ConditionalResiduals
from preflab.rasch.fit_statistics.item_shifts import displacements
from preflab.rasch.model.calibration import ItemCalibration
from preflab.rasch.model.persons import Measures, measure_answers
from preflab.rasch.spec import Words

CALIBRATION = "calibration"


class AnchoringSpec(Spec):
    items: Annotated[
        tuple[str, ...],
        Role(
            "Items",
            "A column for each item. Columns are matched to the earlier items by name, with or "
            "without a mark such as '_6m', or else in order.",
            required=True,
        ),
    ] = ()
    respondent: Annotated[
        str,
        Role(
            "Respondent",
            "Identifies each person, so that their change can be shown.",
        ),
    ] = ""
    visit: Annotated[
        str,
        Role("Visit", "For a row for each person and visit. Gives the change from the first."),
    ] = ""
    form: Annotated[
        Literal["final", "model"],
        Option(
            "Score with",
            "The final set exists once the workbench's steps have ended. Until then, both mean "
            "every item of the model.",
            labels={"final": "The final set", "model": "Every item of the model"},
        ),
    ] = "final"
    missing: Annotated[
        Words,
        Text(
            "Not answers",
            "Codes to treat as missing, with semicolons between, such as: 9; Don't know",
        ),
    ] = ""
    renamed: Renames = ()

    def patient_column(self, data: Dataset) -> str:
        """The column of people, if any has several rows."""
        if not self.respondent:
            return visitors(data) or draw_occasions(data, self.items, "", wanted=True)[0].column
        return self.respondent if len(data.column(self.respondent).coded()[1]) < data.size else ""

    def with_renamed_columns(self, names: Mapping[str, str]) -> Self:
        return (
            super().with_renamed_columns(names).replace(renamed=with_renames(self.renamed, names))
        )


class Repeats(Record):
    """Whose each row is, where people have several."""

    person_r: Ints  # -1 where the identifier is empty
    rows_r: Ints  # as numbered in the file


class AnchoredFit(Fit):
    model: ItemCalibration
    short: bool  # whether that is the final set's
    ids: tuple[str, ...]
    persons: Measures
    before_n: Floats  # each person's measure in the earlier analysis, or NaN
    before_se_n: Floats
    displacement_i: Floats
    displacement_se_i: Floats
    repeats: Repeats | None = None
    visits: VisitRows | None = None  # of the rows that were measured
    compared: tuple[str, ...] = ()  # the earlier data set's name and this one's, if they differ

    def with_inputs_renamed(self, spec: Spec, names: Mapping[str, str], /) -> Spec:
        assert isinstance(spec, AnchoringSpec)
        return spec.replace(renamed=with_renames(spec.renamed, names))


@dataclass(frozen=True)
class NewAnswers:
    earlier: RaschFit
    anchor: Assessment
    x_ni: Ints
    ids: tuple[str, ...]
    notes: tuple[Note, ...]
    repeats: Repeats | None
    visits: VisitRows | None
    compared: tuple[str, ...]


def prepare(inputs: Inputs, spec: AnchoringSpec) -> NewAnswers:
    earlier, data = inputs.one(CALIBRATION, RaschFit), inputs.data
    short = earlier.short_form if spec.form == "final" else None
    anchor = short.assessment if short else earlier.current
    needed = needed_items(earlier, anchor.model)
    columns = matched_columns(spec.items, earlier, needed, spec.renamed)
    data = with_columns_as(data, [test.name for test in earlier.current.groups], spec.renamed)
    x_ni = scored_answers(data, earlier, anchor.model, columns, spec.missing)
    if (x_ni < 0).all():
        raise refuse("Nobody answered these items.", "The items", "Choose other columns.")
    notes = []
    if absent := [item for item in needed if item not in columns]:
        notes.append(warning(f"No column holds {quoted(absent)}, so measures are less precise."))
    if renamed := [f"{column} as {item}" for item, column in columns.items() if column != item]:
        notes.append(info(f"Columns were scored as these items: {listing(renamed, 30)}."))
    repeats, visits, whole = None, None, inputs.data
    if person := spec.patient_column(whole):
        repeats = Repeats(person_r=whole.column(person).coded()[0], rows_r=whole.rows)
    if spec.visit:
        visits, of_visits = _visits(whole, spec, x_ni.max(axis=1) >= 0)
        notes += of_visits
    if repeats and not (spec.visit and spec.respondent):
        notes.append(
            info(
                "People have several rows. To see their change, name the Respondent and the Visit."
            )
        )
    names = tuple(inputs.data_names.get(slot, "") for slot in (CALIBRATION, "data"))
    compared = names if all(names) and len(set(names)) == 2 else ()
    ids = person_ids(data, spec.respondent)
    return NewAnswers(earlier, anchor, x_ni, ids, tuple(notes), repeats, visits, compared)


def _visits(data: Dataset, spec: AnchoringSpec, answered_r: Bools) -> tuple[VisitRows, list[Note]]:
    """Those at which the items were asked, of which a screening visit may not be one."""
    found, twice = VisitRows.arranged(data, spec.visit, spec.respondent, answered_r)
    if not (held_v := found.row_nv.max(axis=0) >= 0).any():
        cause = "No visit has just one row of answers from any person."
        raise refuse(cause, f"Column '{spec.visit}'", "Choose the column that names the visits.")
    labels = level_labels(data.column(spec.visit))
    names = [labels.get(name, name) for name in compress(found.names, held_v)]
    notes = repeated_visit_notes(data, spec.respondent, twice)
    if lacking := int((answered_r & data.column(spec.visit).missing).sum()):
        text = f"{counted(lacking, 'row has', 'rows have')} no '{spec.visit}'"
        notes.append(warning(f"{text}. Such a row is measured, but counts at no visit."))
    return VisitRows(names=tuple(names), row_nv=found.row_nv[:, held_v]), notes


def _independent_rows(new: NewAnswers) -> Ints:
    """Each person's latest answers, in which the anchors have had longest to drift."""
    if new.repeats is None:
        return np.arange(len(new.x_ni))
    time_r = np.where((new.x_ni >= 0).any(axis=1), 0, -1)
    for visit, row_n in enumerate(new.visits.row_nv.T if new.visits else (), start=1):
        time_r[row_n[row_n >= 0]] = visit
    latest_first = np.argsort(time_r, kind="stable")[::-1]
    person_r = new.repeats.person_r[latest_first]
    return np.sort(latest_first[(place_in_group(person_r) == 0) | (person_r < 0)])


def fit(new: NewAnswers, spec: AnchoringSpec, progress: Progress) -> AnchoredFit:
    model, earlier = new.anchor.model, new.earlier
    shift_i, se_i = displacements(
        ConditionalResiduals.of(model.thresholds_ik, new.x_ni[_independent_rows(new)], progress)
    ).T
    # A displacement is from the other items, whose mean errs against the anchor's own error.
    items = len(model.parts)
    anchor_se_i = model.location_se_i * items / (items - 1)
    paired = earlier.identified and bool(spec.respondent)
    paired = paired and not (new.repeats or earlier.occasions.mixes_visits)
    rows = {who: row for row, who in enumerate(earlier.ids)} if paired else {}
    row_n = [rows.get(who, -1) for who in new.ids]
    return AnchoredFit(
        notes=new.notes,
        model=model,
        short=new.anchor is not earlier.current,
        ids=new.ids,
        persons=measure_answers(model.thresholds_ik, new.x_ni),
        before_n=np.append(new.anchor.persons.wle, np.nan)[row_n],
        before_se_n=np.append(new.anchor.persons.wle_se, np.nan)[row_n],
        displacement_i=shift_i,
        displacement_se_i=np.hypot(se_i, anchor_se_i),
        repeats=new.repeats,
        visits=new.visits,
        compared=new.compared,
    )
