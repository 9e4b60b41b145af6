"""What the name of a visit, or of a column, says about time."""

import re
from collections.abc import Sequence

from preflab.core.dataset import fold, natural_key
from preflab.data.study_columns import visits

YEARS_IN = {"days": 1 / 365.25, "weeks": 7 / 365.25, "months": 1 / 12, "years": 1.0}
VISIT = (
    *("visit", "visitname", "avisit", "timepoint", "month", "months", "week", "weeks", "time"),
    *("fu", "followup", "wave", "period", "phase", "redcapeventname", "event", "assessment"),
)
ARM = (
    *("arm", "trialarm", "studyarm", "treatmentarm", "treatmentgroup", "allocation", "trt"),
    *("trt01p", "trtp", "randomisedgroup", "randomizedgroup", "studygroup", "group", "treatment"),
    *("treat", "treated", "intervention", "tx", "tr", "randomisation", "randomization"),
)

_UNITS = {unit[0]: unit for unit in YEARS_IN}
_UNIT_WORD = r"days?|weeks?|wks?|months?|mths?|mos?|years?|yrs?"
_UNIT, _NUMBER = rf"(?P<unit>{_UNIT_WORD}|[dwmy])", r"(?P<number>-?\d+([.,]\d+)?)"
_TIMES = (rf"(?<![a-z]){_UNIT} ?{_NUMBER}", rf"{_NUMBER} ?{_UNIT}(?![a-z])")
_START = r"baseline|base|bl|randomi[sz]ation|enroll?ment|before|pre( ?(op|test|treatment))?"
_INSTRUMENTS = r"eq ?5 ?d( ?y)?( ?[35] ?l)?|sf ?6 ?d|chu ?9 ?d|hui ?[23]|\b15d\b"
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"


def _plain(name: str) -> str:
    """A hyphen that joins words is no minus sign, and the '5D' of an EQ-5D is not five days."""
    text = re.sub(r"_|(?<=\w)-| - ", " ", fold(name).replace("−", "-"))
    for number, word in enumerate(_COUNTING.split()):
        text = re.sub(rf"(?<!twenty )(?<!thirty )\b{word}\b", str(number), text)
    return re.sub(_INSTRUMENTS, " ", text)


def stated_time(name: str) -> tuple[float, str] | None:
    """The years since baseline in 'Month 6', 'eq5d_12w' or 'Baseline', with the unit named."""
    text = _plain(name)
    for pattern in _TIMES:
        if found := re.search(pattern, text):
            unit = _UNITS[found["unit"][0]]
            return float(found["number"].replace(",", ".")) * YEARS_IN[unit], unit
    return (0.0, "") if re.search(rf"(?<![a-z])({_START})(?![a-z])", text) else None


def last_number(name: str) -> float | None:
    found = re.search(r"\d+$", _plain(name))
    return float(found[0]) if found else None


def stated_unit(name: str) -> str:
    """That of a column such as 'days_to_death', or an empty string."""
    found = re.search(rf"(?<![a-z])({_UNIT_WORD})(?![a-z])", _plain(name))
    return _UNITS[found[0][0]] if found else ""


def in_time_order(names: Sequence[str]) -> list[int]:
    """The places of the visits' names, earliest first; as they stand if the names do not tell."""
    stated = [found[0] for name in names if (found := stated_time(name))]
    marked = visits([f"at {name}" for name in names])
    ranks = [when for _, when in marked.values() if when is not None]
    for times in (stated, ranks):
        if len(times) == len(names):
            return sorted(range(len(names)), key=lambda v: (times[v], natural_key(names[v])))
    starts = [stated_time(name) == (0.0, "") for name in names]
    return sorted(range(len(names)), key=lambda v: not starts[v])
