"""Recognising a column by what people usually call it."""

import re
from collections.abc import Iterable, Sequence

from preflab.core.dataset import Dataset

RESPONDENT = (
    *("respondent", "respondentid", "respid", "resp", "responseid", "participant"),
    *("participantid", "patient", "patientid", "person", "personid", "subject", "subjectid"),
    *("recordid", "individual", "pid", "sysrespnum", "caseid", "userid", "id"),
)
TASK = ("task", "taskid", "tasknumber", "choiceset", "choicetask", "set", "question", "scenario")
ALTERNATIVE = ("alternative", "alt", "altid", "option", "concept", "profile", "position")


def squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def find_named(names: Iterable[str], usual: Sequence[str]) -> str:
    """The name that matches the earliest of the usual ones, or an empty string."""
    by_form = {squeezed(name): name for name in reversed(list(names))}
    return next((by_form[word] for word in usual if word in by_form), "")


def guess_respondent(data: Dataset) -> str:
    declared = (column.name for column in data.columns if column.kind == "identifier")
    return find_named(data.names, RESPONDENT) or next(declared, "")
