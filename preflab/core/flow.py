"""The account of everyone who was left out of an analysis."""

from collections.abc import Mapping, Sequence

import numpy as np

from preflab.core.record import Bools, Ints, Record
from preflab.core.table import Field, Table


class FlowStep(Record):
    """The sample at the start or the end, or (as negative counts) those who left for a reason."""

    label: str
    respondents: int
    tasks: int | None = None
    unit: str = "respondent"  # what `respondents` counts, if a person may count more than once
    rows: int | None = None  # where people have several, such as one for each visit


def flow_of_rows(person_r: Ints, lacking: Mapping[str, Bools], last: str) -> tuple[FlowStep, ...]:
    """Someone is lost for the reason that takes their last row. A row of person -1 stands alone."""
    person_r = np.where(person_r < 0, -1 - np.arange(len(person_r)), person_r)

    def people(rows_r: Bools) -> int:
        return len(np.unique(person_r[rows_r]))

    kept_r = np.ones(len(person_r), dtype=bool)
    steps = [FlowStep(label="In the data", respondents=people(kept_r), rows=len(kept_r))]
    for reason, lacks_r in lacking.items():
        if rows := int((kept_r & lacks_r).sum()):
            lost = people(kept_r) - people(kept_r & ~lacks_r)
            steps.append(FlowStep(label=reason, respondents=-lost, rows=-rows))
            kept_r &= ~lacks_r
    return (*steps, FlowStep(label=last, respondents=people(kept_r), rows=int(kept_r.sum())))


def flow_table(steps: Sequence[FlowStep], section: str = "Checks", note: str = "") -> Table:
    counted = f"{steps[0].unit.capitalize()}s"
    fields = [
        Field("step", "Step", [step.label for step in steps], "text"),
        Field("respondents", counted, [step.respondents for step in steps], "integer"),
    ]
    if steps[0].tasks is not None:
        fields.append(Field("tasks", "Tasks", [step.tasks for step in steps], "integer"))
    if steps[0].rows is not None:
        fields.append(Field("rows", "Rows", [step.rows for step in steps], "integer"))
        note = f"{note} A respondent is left out with their last row.".strip()
    return Table("sample", "Sample analysed", fields, section=section, note=note)
