"""What one file holds of one version of a survey, and the names of the columns made from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from preflab.core.dataset import Dataset
from preflab.core.problem import Note
from preflab.surveys.questionnaire import names

RESPONDENT, WAVE, SOURCE, MODE = "respondent", "wave", "source", "mode"
VERSION, LANGUAGE, OUTCOME = "questionnaire_version", "language", "outcome"
STARTED, TOTAL_SECONDS = "started", "total_seconds"
SCORE, ALL_RIGHT = "comprehension_score", "comprehension_all_right"
OWN_COLUMNS = (RESPONDENT, WAVE, SOURCE, MODE, VERSION, LANGUAGE, OUTCOME, STARTED, TOTAL_SECONDS)
RIGHT = "_right"  # after a comprehension question's name, whether it was answered rightly
RIGHT_LABEL = "Answered rightly: "  # it begins the label of such a column
FREE_TEXT = "_freetext"  # it ends the name of a column of open answers

COMPLETE, DECLINED, SCREENED_OUT = names.OUTCOMES
INCOMPLETE, NO_CONSENT = "incomplete", "left before consent"
UNSCREENED = "left before screening"
OUTCOMES = (COMPLETE, INCOMPLETE, SCREENED_OUT, DECLINED, NO_CONSENT, UNSCREENED)
INTERVIEW, SELF_COMPLETED = "Interview", "Self-completed"


def records_among(data: Dataset) -> set[str]:
    """In a table that answers were brought into, the columns that describe no person."""
    if not {SOURCE, VERSION, OUTCOME} <= set(data.names):
        return set()
    # The name alone will not do: the option 'Upper right' makes one like it.
    marks = (c.name for c in data.columns if RIGHT in c.name and c.label.startswith(RIGHT_LABEL))
    questions = {name.partition(RIGHT)[0] for name in marks}
    checks = (name for name in data.names if name.partition("_")[0] in questions)
    return {SOURCE, VERSION, OUTCOME, ALL_RIGHT, *checks}


@dataclass(frozen=True)
class PartTable:
    name: str  # the same in every version
    title: str
    kind: str  # tables of different kinds never pool
    table: Dataset  # it has the respondents' identifiers, and nothing else about them
    design: str = ""  # the id of the design's item in the study


@dataclass(frozen=True)
class Wave:
    people: Dataset  # a row for each, whether they took part or not
    asked: Sequence[str]  # those of its columns that hold their answers
    parts: Sequence[PartTable]
    notes: Sequence[Note] = ()
