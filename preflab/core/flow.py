"""The account of everyone who was left out of an analysis."""

from collections.abc import Sequence

from preflab.core.record import Record
from preflab.core.table import Field, Table


class FlowStep(Record):
    """The sample at the start or the end, or (as negative counts) those who left for a reason."""

    label: str
    respondents: int
    tasks: int | None = None
    unit: str = "respondent"  # what `respondents` counts, if a person may count more than once


def flow_table(steps: Sequence[FlowStep], section: str = "Checks", note: str = "") -> Table:
    counted = f"{steps[0].unit.capitalize()}s"
    fields = [
        Field("step", "Step", [step.label for step in steps], "text"),
        Field("respondents", counted, [step.respondents for step in steps], "integer"),
    ]
    if steps[0].tasks is not None:
        fields.append(Field("tasks", "Tasks", [step.tasks for step in steps], "integer"))
    return Table("sample", "Sample analysed", fields, section=section, note=note)
