"""What a step keeps and leaves out, in people wherever a person has several rows."""

from preflab.core.dataset import Dataset
from preflab.core.problem import counted
from preflab.data.column_names import guess_identifier


def kept_and_left_out(before: Dataset, after: Dataset, rows_tried: str) -> list[str]:
    """A heading, then a line for each reason. `rows_tried` says how many rows `before` has."""
    heading, name = f"Keeps {after.size:,} of {rows_tried}", guess_identifier(before)

    def people(data: Dataset) -> set[str]:
        codes_r, texts = data.column(name).coded()
        return {texts[code] for code in set(codes_r.tolist())}

    everyone = people(before) if name in after.names else set()
    if len(everyone) in (0, before.size):
        return [heading, *(f"{r.reason}: {counted(r.data.size, 'row')}" for r in after.removed)]
    staying, lines = people(after), []
    for removal in after.removed[::-1]:  # someone leaves with their last row
        touched = people(removal.data)
        gone, partly = len(touched - staying), len(touched & staying)
        staying = staying | touched
        whose = [counted(gone, "person", "people")] * bool(gone)
        whose += [f"some answers of {counted(partly, 'person', 'people')}"] * bool(partly)
        lines.append(
            f"{removal.reason}: {', and '.join(whose)} ({counted(removal.data.size, 'row')})"
        )
    kept = f"Keeps {len(people(after)):,} of {counted(len(everyone), 'person', 'people')}"
    return [f"{kept} ({after.size:,} of {rows_tried})", *lines[::-1]]
