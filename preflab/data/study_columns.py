"""Telling the columns that a guess should pass over: a survey's own records, and later visits."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

from preflab.core.dataset import Column
from preflab.data.column_names import looks_like_identifier, squeezed, words

_RECORDS = re.compile(
    r"(response|completion|survey|interview|total|elapsed|reaction|page|task|start|end|submit)"
    r"(time|duration|date)\w*|duration(in)?(sec|min|ms)\w*|time(taken|spent|stamp|sec|min)\w*"
    r"|duration|time|date|progress|finished|status|completed?|consent\w*|ipaddress|rt|loi"
    r"|(location)?(latitude|longitude)|distributionchannel|userlanguage|startlanguage|lastpage"
    r"|(q)?recaptcha\w*|attention\d*check\d*|seed|unnamed\d*"
    r"|row(no|num|number)?|index|(task)?order|position|page|block|version|task|repeats|visit|wave|batch"
    r"|(sampling|survey|sample)weight"
)
_RECORD_WORDS = re.compile(
    r"\b(seconds|secs|ms|timing|timer|timestamp|(first|last) click|page submit|click count)\b"
    r"|\bcomplete$|^(sys|redcap) (?!bp|blood|pressure)"
)
# The name and label of what "Add to the data" puts beside a person's estimate.
_ADDED_ASIDE = re.compile(
    r"(\w+_(se|sd)|possible|fit_residual|interval|change_z)(_\d+)?"
    r": ((.* )?S[ED]|Out of|Fit residual|Class interval|z)"
)
_QUALTRICS_EXTRA = re.compile(r"\d_(DO(_\w+)?|TEXT)$|_OTHER_TEXT$")  # orders and typed answers
_GROUPING = re.compile(
    r"(^| )((sex|gender) ?(at ?)?birth|sex[eo]?|gender|geschlecht|age ?(group|grp|band|cat(egory)?)"
    r"|duration ?group|education|country|language|race|ethnicity)$"
)
_BACKGROUND = re.compile(
    r"age( (in )?(years|yrs))?|educ?|(marital|employment)( status)?|occupation|religion|region"
    r"|((household|family|monthly|annual) )?income|(fe)?male|married|site|cent(re|er)|arm|group"
    r"|cohort"
)
_DAYS = {"d": 1, "w": 7, "m": 30, "y": 365}
_UNIT = r"days?|weeks?|wks?|months?|mths?|mo|years?|yrs?"
# In each pattern, a number says which visit it is, and its unit how long after the first.
_VISITS = (
    (r"baseline|bl|pre ?op\w*|pre ?test|pre|before", -1.0),
    (rf"(?P<unit>{_UNIT}|visit|wave|time|fu) ?(?P<number>\d+)", 0.0),
    (rf"(?P<number>\d+) ?(?P<unit>{_UNIT}|w|m|y)", 0.0),
    (r"follow ?up|fu|post ?op\w*|post ?test|retest|post|after|final|change|diff", 1e6),
    (r"(?P<unit>[tvwm])(?P<number>\d{1,2})", 0.0),
)
_RUN_TOGETHER = (
    (r"(?P<visit>[tvw]\d)(?P<rest>[a-z]{2}.*)", r"\g<visit> \g<rest>"),
    (r"(?P<rest>.*\d)(?P<visit>[tw]\d)", r"\g<rest> \g<visit>"),
)
_NUMBER_AT_END = re.compile(r"(?P<stem>.*\D)(?P<number>\d+)")
_FEWEST_STEMS = 3
_MOST_VISITS = 6
_MOST_WORDS = 7  # a longer question only happens to end in a word such as 'country'


def is_bookkeeping(column: Column) -> bool:
    """Identifiers, timings and whatever else describes the survey and not the person."""
    return (
        looks_like_identifier(column)
        or bool(_RECORDS.fullmatch(squeezed(column.name)))
        or bool(_RECORD_WORDS.search(words(column.name)))
        or bool(_QUALTRICS_EXTRA.search(column.name))
        or bool(_ADDED_ASIDE.fullmatch(f"{column.name}: {column.label}"))
    )


def is_grouping(name: str) -> bool:
    """Sex, age group and the like, by which people are usually compared."""
    text = words(name)
    asks_more = text.count(" ") >= _MOST_WORDS and not re.search(r"your (sex|gender)$", text)
    return bool(_GROUPING.search(text)) and not asks_more


def is_background(name: str) -> bool:
    """What describes a person, and is no questionnaire's item however it is coded."""
    return is_grouping(name) or bool(_BACKGROUND.fullmatch(words(name)))


def visits(names: Sequence[str]) -> dict[str, tuple[str, float | None]]:
    """Each name's words without those for its visit, and that visit's place in time, if any."""
    found: dict[str, tuple[str, float | None]] = {
        name: (text, None) for name, text in zip(names, _spaced(names), strict=True)
    }
    for pattern, start in _VISITS:
        marks = {
            name: mark
            for name, (text, when) in found.items()
            if when is None and (mark := re.search(rf"\b({pattern})\b", text)) and mark[0] != text
        }
        if pattern is _VISITS[-1][0] and _number_items(marks.values()):
            continue
        for name, mark in marks.items():
            parts = mark.groupdict()
            when = start + float(parts.get("number", 0)) * _DAYS.get(parts.get("unit", " ")[0], 1)
            found[name] = words(mark.string.replace(mark[0], " ", 1)), when
    return found | _by_year({name: text for name, (text, when) in found.items() if when is None})


def _by_year(texts: dict[str, str]) -> dict[str, tuple[str, float | None]]:
    """Several stems that end in the same years, as 'cough_98' and 'cough_03' do. They count as
    visits 1, 2 and so on."""
    stems: dict[str, dict[str, str]] = defaultdict(dict)
    for name, text in texts.items():
        if found := _NUMBER_AT_END.fullmatch(text):
            stems[found["stem"].strip()][found["number"]] = name
    shared = Counter(frozenset(own) for own in stems.values())
    dated: dict[str, tuple[str, float | None]] = {}
    for stem, own in stems.items():
        if shared[frozenset(own)] >= _FEWEST_STEMS:
            years = enumerate(_years_in_order(own), start=1)
            dated |= {own[year]: (stem, float(place)) for place, year in years}
    return dated


def _years_in_order(numbers: Collection[str]) -> list[str]:
    """None unless all are years. Two digits must not be ones that could count items or options."""
    if len(numbers) < 2:
        return []
    if all(re.fullmatch(r"(19|20)\d\d", number) for number in numbers):
        return sorted(numbers)
    if len(numbers) > _MOST_VISITS or not all(re.fullmatch(r"[0-289]\d", n) for n in numbers):
        return []
    ordered = sorted(numbers, key=lambda number: (int(number) + 20) % 100)
    gaps = [(int(later) - int(first)) % 100 for first, later in pairwise(ordered)]
    is_plain = ordered[0][0] in "89" or (ordered[0][0] == "0" and min(gaps) > 1)
    return ordered if is_plain and max(gaps) <= 10 else []


def _number_items(marks: Collection[re.Match[str]]) -> bool:
    """Whether 'v1', 'v2' and so on are too many for visits, or follow one and the same stem."""
    numbers, stems = {m[0] for m in marks}, {m.string.replace(m[0], "", 1) for m in marks}
    return len(numbers) > _MOST_VISITS or (len(numbers) > 4 and len(stems) == 1)


def _spaced(names: Sequence[str]) -> list[str]:
    """Their words, with a visit set apart where it is run into the name: 'T1PAIN' and 'T2PAIN'."""
    texts = [words(name) for name in names]
    for pattern, spaced in _RUN_TOGETHER:
        marks = {text: mark for text in texts if (mark := re.fullmatch(pattern, text))}
        rests, times = (Counter(m[part] for m in marks.values()) for part in ("rest", "visit"))
        if marks and (max(rests.values()) > 1 or max(times.values()) > 2):
            texts = [marks[text].expand(spaced) if text in marks else text for text in texts]
    return texts


def first_visit(names: Sequence[str]) -> list[str]:
    """Without the names that repeat an earlier visit's. One with no visit is the earliest."""
    found, times = visits(names), defaultdict(list)
    for text, when in found.values():
        times[text].append(-2.0 if when is None else when)
    return [n for n, (text, when) in found.items() if when is None or when == min(times[text])]


def same_visit(names: Sequence[str], as_name: str, among: Sequence[str]) -> list[str]:
    """Those of `names` that were recorded with `as_name`, judging by all the names `among`."""
    found = visits(among)
    if (wanted := found[as_name][1]) is None:
        earliest = set(_earliest(found))
        return [name for name in names if (found[name][1] or 0) <= 0 or name in earliest]
    dated = {text for text, when in found.values() if when == wanted}
    return [
        name
        for name in names
        if found[name][1] == wanted or (found[name][1] is None and found[name][0] not in dated)
    ]


def _earliest(found: dict[str, tuple[str, float | None]]) -> list[str]:
    """The names of a first visit that is numbered from 1, as in 'score_t1' and 'score_t2'."""
    undated = {text for text, when in found.values() if when is None}
    return [name for name, (text, when) in found.items() if when == 1 and text not in undated]
