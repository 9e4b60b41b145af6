"""Measuring people on an earlier analysis's scale. Axes: n persons, i parts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np

from preflab.core.analysis import Fit, Inputs
from preflab.core.problem import Note, info, listing, quoted, refuse, warning
from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints
from preflab.core.renames import Renames, with_columns_as, with_renames
from preflab.core.spec import Option, Role, Spec, Text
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
            "The answers of one visit. Columns are matched to the earlier items by name, with or "
            "without a mark such as '_6m', or else in order.",
            required=True,
        ),
    ] = ()
    respondent: Annotated[
        str,
        Role(
            "Respondent",
            "Identifies each person. If the Rasch analysis had it too, each one's change is shown.",
        ),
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

    def with_renamed_columns(self, names: Mapping[str, str]) -> Self:
        return (
            super().with_renamed_columns(names).replace(renamed=with_renames(self.renamed, names))
        )


class AnchoredFit(Fit):
    model: ItemCalibration
    short: bool  # whether that is the final set's
    ids: tuple[str, ...]
    persons: Measures
    before_n: Floats  # each person's measure in the earlier analysis, or NaN
    before_se_n: Floats
    displacement_i: Floats
    displacement_se_i: Floats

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
    return NewAnswers(earlier, anchor, x_ni, person_ids(data, spec.respondent), tuple(notes))


def fit(new: NewAnswers, spec: AnchoringSpec, progress: Progress) -> AnchoredFit:
    model, earlier = new.anchor.model, new.earlier
    shift_i, se_i = displacements(
        ConditionalResiduals.of(model.thresholds_ik, new.x_ni, progress)
    ).T
    # A displacement is from the other items, whose mean errs against the anchor's own error.
    items = len(model.parts)
    anchor_se_i = model.location_se_i * items / (items - 1)
    paired = earlier.identified and spec.respondent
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
    )
