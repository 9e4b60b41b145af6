"""What survey platforms say about each record: a test, disqualified, or unfinished."""

import re
from collections.abc import Iterator

import numpy as np

from preflab.core.dataset import Column, Dataset, fold, number_text
from preflab.core.record import Bools
from preflab.data.column_names import squeezed

# The codes are those of "System Data Fields" in the manual of Sawtooth's Lighthouse Studio.
_SAWTOOTH = {
    "Test records": ("sysdatasource", r"[45]|.*\btest\b.*"),
    "Generated records": ("sysdatasource", r"6|.*\bgenerat.*"),
    "Disqualified": ("sysrespstatus", r"4|disqualified.*"),
}
PREVIEWS = "Previews and tests of the survey"
_QUALTRICS = {"distributionchannel": r"preview|test", "status": r"[12]|survey (preview|test)"}
NOT_RESPONDENTS = (*_SAWTOOTH, PREVIEWS)
DID_NOT_FINISH = "Did not finish the survey"
NOT_PEOPLE = tuple(reason for reason in NOT_RESPONDENTS if reason != "Disqualified")
UNFINISHED_IMPORTED = "marked as unfinished, and imported with the rest."
# A column of the status, what it holds for an unfinished record, and columns of which the platform
# writes at least one too: a trial's own 'Status' or 'Finished' means something else.
_UNFINISHED = (
    (("sysrespstatus",), r"2|incomplete", ("sysrespstatus",)),
    # Qualtrics and SoSci Survey
    (
        ("finished",),
        r"0|false|falsch|faux|falso|onwaar|no|(un|not )finished|incomplete",
        ("responseid", "distributionchannel", "lastpage"),
    ),
    # PrefLab's own table of a questionnaire's respondents
    (("outcome",), r"incomplete", ("questionnaireversion",)),
    # LimeSurvey
    (("submitdate", "datesubmitted"), r"|n|na", ("lastpage", "startlanguage")),
    # SurveyMonkey's API, Alchemer and QuestionPro
    (
        ("responsestatus", "status"),
        r"partial(ly completed)?|incomplete|started",
        ("collectorid", "responseid"),
    ),
)
_DONE = re.compile(r"true|yes|finished")
_REDCAP_FORM = re.compile(r".+_complete|complete\?( \(\d+\))?")
_REDCAP_OPEN = r"0|incomplete"
_REDCAP_TIME = re.compile(r".+_timestamp|survey timestamp( \(\d+\))?")


def not_respondents(data: Dataset) -> Iterator[tuple[str, Bools]]:
    """Platforms export these among the real respondents. Each reason, with its rows."""
    columns = _by_name(data)
    for reason, (name, marks) in _SAWTOOTH.items():
        if name in columns and (marked_r := _holds(columns[name], marks)).any():
            yield reason, marked_r
    if (trial_r := trial_rows(data)).any():
        yield PREVIEWS, trial_r


def trial_rows(data: Dataset) -> Bools:
    """Qualtrics's previews and tests. In other files 'Status' means something else."""
    columns, trial_r = _by_name(data), np.zeros(data.size, dtype=bool)
    if {"responseid", "finished"} <= columns.keys():
        for name in _QUALTRICS.keys() & columns.keys():
            trial_r |= _holds(columns[name], _QUALTRICS[name])
    return trial_r


def unfinished_rows(data: Dataset, among: Dataset | None = None) -> Bools:
    """`among` is the data set that these rows were taken out of, if they were."""
    columns = _by_name(data)
    # Reshaping renames the platform's identifier, but rows that were left out before still have it.
    written = set(columns).union(*(_by_name(removal.data) for removal in data.removed))
    for names, marks, companions in _UNFINISHED:
        if written.intersection(companions):
            for name in filter(columns.__contains__, names):
                if (unfinished_r := _holds(columns[name], marks)).any():
                    return unfinished_r
    return _redcap_unfinished(data, among or data)


def _redcap_unfinished(data: Dataset, among: Dataset) -> Bools:
    """A form that few people have completed may not have been meant for everyone."""
    unfinished_r = np.zeros(data.size, dtype=bool)
    for column in data.columns:
        if _REDCAP_TIME.fullmatch(fold(column.name)):
            unfinished_r |= _holds(column, r"\[not completed\]")
        elif _REDCAP_FORM.fullmatch(fold(column.name)):
            usual = among.column(column.name) if column.name in among.names else column
            if _holds(usual, r"2|complete").sum() >= max(_holds(usual, _REDCAP_OPEN).sum(), 1):
                unfinished_r |= _holds(column, _REDCAP_OPEN)
    return unfinished_r


def _by_name(data: Dataset) -> dict[str, Column]:
    """Older Qualtrics exports name these columns V1 to V10, and LimeSurvey can add '. Text'."""
    old = {squeezed(c.label): c for c in data.columns if re.fullmatch(r"V\d\d?", c.name)}
    return old | {squeezed(c.name.partition(". ")[0]): c for c in data.columns}


def _holds(column: Column, marks: str) -> Bools:
    codes_r, texts = column.coded()
    behind = dict(zip(column.texts or (), map(number_text, column.values or ()), strict=False))
    pattern = re.compile(marks)
    # Codes may have been changed, so labels that say it in words come first.
    worded = any(pattern.fullmatch(fold(text)) or _DONE.fullmatch(fold(text)) for text in behind)
    said = (fold(text) if worded or text not in behind else behind[text] for text in (*texts, ""))
    found = [bool(pattern.fullmatch(text)) for text in said]
    return np.array(found)[codes_r]
