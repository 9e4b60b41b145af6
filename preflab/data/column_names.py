"""Recognising a column by what people usually call it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from preflab.core.dataset import MOST_COLUMNS, Column, Dataset, fold

RESPONDENT = (
    *("respondent", "respondentid", "respid", "resp", "responseid", "participant"),
    *("participantid", "patient", "patientid", "person", "personid", "subject", "subjectid"),
    *("recordid", "individual", "pid", "sysrespnum", "caseid", "userid", "id"),
)
TASK = ("task", "taskid", "tasknumber", "choiceset", "choicetask", "set", "question", "scenario")
# Where a table is known to hold tasks, vaguer names will do.
ANY_TASK = (
    *(*TASK, "choicesituation", "situation", "setnumber", "choicecard"),
    *("qid", "ques", "obsid", "chid", "gid", "cs", "card", "group", "choiceid", "obsnum", "str"),
)
DESIGN_TASK = (*TASK, "choicesituation", "situation", "setnumber", "card", "choicecard")
BLOCK = ("block", "blocknumber", "version", "versionnumber", "questionnaire")
CHOSEN = ("chosen", "choice", "selected", "picked", "best", "response", "answer")
# Where a table is known to hold choices, vaguer names will do.
ANY_CHOSEN = (
    *(*CHOSEN, "ischosen", "choiceindicator", "chosenalt", "chosenalternative", "chosenoption"),
    *("keuze", "gekozen", "wahl", "gewählt", "choix", "choisi", "elección", "eleccion", "elegido"),
    *("scelta", "escolha", "wybór", "valg", "res", "y"),
)
# Words that mark the pick in a longer name, or alone if no column has a more usual one.
PICK_WORDS = (
    *("chosen", "choice", "selected", "picked", "selection", "select", "pick", "chose", "choose"),
    *("decision", "preferred", "preference", "prefer", "pref", "win", "won", "winner"),
)
FOLLOW_UP = ("dual", "dualresponse", "drn", "none", "buy", "purchase", "uptake")  # as words
WORST = ("worst", "least")
OPT_OUT = (
    *("optout", "ascoptout", "neither", "none", "nochoice", "notreatment", "ascnone"),
    "noneofthese",
)
STATUS_QUO = ("statusquo", "sq", "ascsq", "current", "currentcare", "usualcare")
ALTERNATIVE = (
    *("alternative", "alt", "altid", "option", "concept", "profile", "position", "positionshown"),
)
ROW_ID = ("id", "recordid", "responseid", "caseid")  # these may number rows, not people
_MOST_ANSWERS = 6
_PERSON_NUMBER = re.compile(
    r"(patient|pat|pt|participant|person|respondent|subject|u?subj|hospital(?=n)|nhs)"
    r"(id|identifier|no|nr|num|number|code)"
    r"|id(ind|indiv|individual|resp|respondent|person|patient|participant|subj|subject)"
    r"|(resp|respondent)?(ind|indiv|individual|mturk|worker|prolific|panel)p?id"
)


@lru_cache(MOST_COLUMNS)
def words(name: str) -> str:
    return fold(re.sub(r"[\W_]+", " ", name))


@lru_cache(MOST_COLUMNS)
def squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def unused_name(name: str, taken: Iterable[str]) -> str:
    """The name, with a number after it if it is taken."""
    folded = set(map(fold, taken))
    numbered = (name, *(f"{name} ({number})" for number in range(2, len(folded) + 2)))
    return next(candidate for candidate in numbered if fold(candidate) not in folded)


def shared_start(names: Sequence[str]) -> str:
    first, last = min(names), max(names)
    return first[: next((n for n, letter in enumerate(first) if letter != last[n]), len(first))]


def find_named(names: Iterable[str], usual: Sequence[str]) -> str:
    """The name that matches the earliest of the usual ones, or an empty string."""
    return next(iter(all_named(names, usual)), "")


def all_named(names: Iterable[str], usual: Sequence[str]) -> list[str]:
    by_form = {squeezed(name): name for name in reversed(list(names))}
    return [by_form[word] for word in dict.fromkeys(usual) if word in by_form]


def all_worded(names: Iterable[str], usual: Sequence[str]) -> list[str]:
    """The names that have a usual one among their words, as 'best_choice' and 'isChosen' do."""
    spaced = {name: re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) for name in names}
    return [name for name, text in spaced.items() if set(words(text).split()) & set(usual)]


def mark_sign(text: str) -> int:
    """1 for 'Best' or 'Most important', −1 for 'Worst' or 'Least …', and else 0."""
    said = set(words(text).split())
    return bool(said & {"best", "most"}) - bool(said & set(WORST))


def guess_respondent(data: Dataset) -> str:
    declared = (column.name for column in data.columns if column.kind == "identifier")
    numbers = (column.name for column in data.columns if names_people(column))
    named = all_named(data.names, RESPONDENT)
    # 'resp' may hold the response, and 'patient' say whether someone is one.
    many = (name for name in named if len(np.unique(data.column(name).cells)) > _MOST_ANSWERS)
    if named:
        return next(many, named[0]) if len(named) > 1 else named[0]
    return next(numbers, "") or next(declared, "")


def names_people(column: Column) -> bool:
    name = squeezed(column.name)
    return name in RESPONDENT or bool(_PERSON_NUMBER.fullmatch(name))


def looks_like_identifier(column: Column) -> bool:
    """Dates are imported as identifiers too, since they have so many values."""
    name = words(column.name)
    named = re.search(r"\b(id|mrn)$", name) or re.search(r"[a-z]I[Dd]$|^studyid$", column.name)
    declared = bool(named or column.kind == "identifier") and not re.search("date|time", name)
    return declared or names_people(column)


def guess_identifier(data: Dataset) -> str:
    """The respondent's column, if every row has a value in it."""
    name = guess_respondent(data)
    return name if name and not data.column(name).missing.any() else ""


def in_words(name: str) -> str:
    """'pain_relief' as 'Pain relief', for a column that has no label."""
    spaced = " ".join(name.replace("_", " ").split()) or name
    return spaced[0].upper() + spaced[1:]
