"""Proposing the roles of a trial's columns."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset, plain_number
from preflab.data.column_names import all_named, guess_respondent, looks_like_identifier, words
from preflab.data.visit_names import ARM, VISIT, in_time_order, stated_time, stated_unit
from preflab.mapping.data.patients import find_patient
from preflab.trial.data.dates import holds_dates
from preflab.trial.data.observations import are_counted, times_in_names, visit_names
from preflab.trial.data.patients import MOST_ARMS, guess_control, randomised_sites
from preflab.trial.data.prepare import DEATH
from preflab.trial.spec import QalySpec

# Likeliest first.
_UTILITIES = (
    r"^mapped utility",
    r"util|eq ?5 ?d.*index",
    r"index|eq ?5 ?d|sf ?6 ?d|hui|chu|qol|^[ue] ?\d",
)
_NO_UTILITY = re.compile(r"\b(low|high|lower|upper|vas|se|sd|change|diff|qalys?)\b")
_START = re.compile(r"rand|enrol|recruit|^start")
_NO_VISIT = re.compile(r"birth|\bdob\b|consent|withdr|diagnos|\bage\b|last|since diag")
_STATE = re.compile(r"(health|disease|model) ?(state|status)|progress(ion|ed)( status)?|state")
_MOST_NAMED_VISITS = 30


def guess(inputs: Inputs) -> QalySpec:
    data = inputs.data
    patient = find_patient(data, 2) or guess_respondent(data)
    repeats = bool(patient) and len(data.column(patient).coded()[1]) < 0.9 * data.size
    free = [column for column in data.columns if column.name != patient]
    utilities = _utilities(free, mapped="mapping" in inputs)
    arms = (
        n for n in all_named(data.names, ARM) if 1 < len(data.column(n).levels()[1]) <= MOST_ARMS
    )
    deaths = (c.name for c in free if DEATH.search(words(c.name)) and _holds_times(c))
    settings: dict[str, Any] = {
        "patient": patient,
        "arm": next(arms, ""),
        "death": next(deaths, ""),
    }
    if settings["death"] and not data.column(settings["death"]).missing.any():
        flags = (c.name for c in free if DEATH.search(words(c.name)) and c.is_binary)
        settings["died"] = next(flags, "")
    if settings["arm"]:
        settings["site"] = randomised_sites(data, settings["arm"])
        settings["reference"] = guess_control(data, settings["arm"])
    free = [c for c in free if c.name not in utilities and not DEATH.search(words(c.name))]
    dates = [c.name for c in free if holds_dates(c) and not _NO_VISIT.search(words(c.name))]
    settings["start"] = next((name for name in dates if _START.search(words(name))), "")
    dates = [name for name in dates if not _START.search(words(name))]
    if repeats:
        settings |= {"utility": utilities[:1], **_long_roles(data, free, dates)}
    else:
        settings |= _wide_roles(utilities, dates)
    spec = QalySpec.parse(settings)
    return spec.replace(visit_times=[{"visit": name} for name in _untimed(data, spec)])


def _utilities(columns: list[Column], *, mapped: bool) -> list[str]:
    """Those of the likeliest kind. Beside a mapping, observed ones are not what is meant."""
    possible = [c for c in columns if _holds_utilities(c) and not _NO_UTILITY.search(words(c.name))]
    for pattern in _UTILITIES[:1] if mapped else (*_UTILITIES[1:], ""):
        if named := [c.name for c in possible if re.search(pattern, words(c.name))]:
            return named
    return []


def names_a_utility(name: str) -> bool:
    return any(re.search(pattern, words(name)) for pattern in _UTILITIES)


def _holds_utilities(column: Column) -> bool:
    """Mostly, so that a stray 99 is pointed out and does not hide the column."""
    values = column.as_floats()[0]
    values = values[~np.isnan(values)]
    return bool((values % 1).any() and np.mean((values >= -2) & (values <= 1)) > 0.6)


def _holds_times(column: Column) -> bool:
    return holds_dates(column) or (column.kind == "numeric" and not column.is_binary)


def _long_roles(data: Dataset, free: list[Column], dates: list[str]) -> dict[str, Any]:
    columns = [c for c in free if not looks_like_identifier(c) and len(c.coded()[1]) > 1]
    timed = [
        c.name
        for c in columns
        if c.kind == "numeric"
        and not _NO_VISIT.search(words(c.name))
        and (stated_unit(c.name) or re.search(r"\btime\b|^ady$", words(c.name)))
    ]
    worded = [
        c.name
        for c in columns
        if c.texts and not holds_dates(c) and all(map(stated_time, c.texts[:_MOST_NAMED_VISITS]))
    ]
    named = all_named((c.name for c in columns if not holds_dates(c)), VISIT)
    numbered = [
        c.name for c in columns if re.search("visit", words(c.name)) and c.name not in dates
    ]
    candidates = list(dict.fromkeys((*worded, *named, *timed, *numbered)))
    levels = {name: len(data.column(name).levels()[1]) for name in candidates}
    visits = [name for name in candidates if levels[name] <= _MOST_NAMED_VISITS]
    # Of 'visit' and 'month', the second says more.
    visits.sort(key=lambda name: name not in worded and not stated_unit(name))
    visits.sort(key=lambda name: levels[name] > 1.5 * min(levels.values()))
    actual = [*dates, *(n for n in timed if not visits or levels[n] > 1.5 * levels[visits[0]])]
    states = [
        c.name for c in columns if _STATE.fullmatch(words(c.name)) and len(c.levels()[1]) <= 8
    ]
    times = [*visits[:1], *actual]
    return {
        "time": times[0] if times else "",
        "actual_time": times[1:2],
        "health_state": states[:1],
    }


def _wide_roles(utilities: list[str], dates: list[str]) -> dict[str, Any]:
    """Of two instruments, each at several visits, the first is taken."""
    by_time = defaultdict(list)
    for name in utilities:
        by_time[found[0] if (found := stated_time(name)) else None].append(name)
    if sum(time is not None for time in by_time) > 1:
        unmarked = by_time.pop(None, [])
        # A name with no visit may be the baseline.
        utilities = [*([] if 0 in by_time else unmarked[:1]), *(own[0] for own in by_time.values())]
    utilities = [utilities[place] for place in in_time_order(utilities)]
    dated = {found[0]: name for name in dates if (found := stated_time(name))}
    actual = [dated.get(found[0]) if (found := stated_time(name)) else None for name in utilities]
    return {"utility": utilities, "actual_time": actual if all(actual) else ()}


def _untimed(data: Dataset, spec: QalySpec) -> list[str]:
    """The visits whose times the user must type. Plain numbers only need their unit."""
    if spec.actual_time or not (spec.time or len(spec.utility) > 1):
        return []
    names = visit_names(data, spec)[1]
    numbers = np.array(list(map(plain_number, names)), dtype=float)
    if len(names) > _MOST_NAMED_VISITS:
        return []
    unknown = np.isnan(times_in_names(data, spec.replace(time_unit="months"), names)[0])
    counts_visits = spec.time and not stated_unit(spec.time) and are_counted(numbers)
    return [names[k] for k in in_time_order(names) if unknown[k] or counts_visits]
