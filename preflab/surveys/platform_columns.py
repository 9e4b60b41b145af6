"""What survey platforms and researchers call their columns."""

from preflab.core.dataset import Dataset
from preflab.data.column_names import RESPONDENT, TASK, find_named

BLOCK = ("block", "blocknumber", "version", "versionnumber", "questionnaire")
TASK_COLUMN = (*TASK, "choicesituation", "situation", "setnumber", "card")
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
WORST = ("worst", "least")
OPT_OUT_WORDS = ("neither", "none", "optout", "nochoice", "notreatment", "noneofthese")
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
        return found
    # REDCap puts the record's identifier first, under any name.
    redcap = any(name.endswith("_complete") or name == "Complete?" for name in data.names)
    return data.names[0] if redcap or data.columns[0].kind == "identifier" else ""
