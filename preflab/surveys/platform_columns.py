"""What survey platforms and researchers call their columns."""

from preflab.core.dataset import Dataset
from preflab.data.column_names import RESPONDENT, find_named, squeezed

ANSWER = (
    "choice",
    "chosen",
    "answer",
    "response",
    "selected",
    "selection",
    "best",
    "most",
    "rating",
)
_PLATFORM_IDS = (
    "uuid",
    "instanceid",
    "metainstanceid",
    "key",
    "studyid",
    "idresponseid",
    "respnum",
)


def find_respondent(data: Dataset) -> str:
    """Empty if each row is to be known by its number."""
    if found := find_named(data.names, (*RESPONDENT, *_PLATFORM_IDS)):
        # surveydown and formr draw a number for each session, which two people may share.
        session = find_named(data.names, ("sessionid", "session"))
        counts = [len(data.column(name).coded()[1]) for name in (found, session) if name]
        if counts[0] < counts[-1] and data.size < 2 * counts[-1]:
            return "" if data.column(session).missing.any() else session
        return found
    if labelled := [
        column.name for column in data.columns if squeezed(column.label) == "responseid"
    ]:
        return labelled[0]  # older Qualtrics exports call it V1
    # REDCap puts the record's identifier first, under any name.
    redcap = any(name.endswith("_complete") or name == "Complete?" for name in data.names)
    return data.names[0] if redcap or data.columns[0].kind == "identifier" else ""
