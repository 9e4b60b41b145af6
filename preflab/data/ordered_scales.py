"""Recognising ordinary ordered answers in words, such as 'Never' to 'Always'."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from preflab.core.dataset import YES_NO, Column, Dataset, level_key, natural_key
from preflab.data.whole_wordings import WHOLE_WORDINGS

_MOST_ANSWERS = 20
_NUMBERED = re.compile(r"[(\[]?(-?\d+)\s*[-–=.:)\] ]\s*\D", re.ASCII)
_NUMBER_LAST = re.compile(r"\D*[^\W\d]\D*?(?: ?[(\[=] ?)(-?\d+)[)\]]?", re.ASCII)
_NO_ANSWER = re.compile(
    r"\b(don.?t know|do not know|refused?|not applicable|does not apply|n/a|missing|no answer"
    r"|not answered|prefer not|declined?|skipped|do not do|unknown|no sabe|no contesta|não sei"
    r"|ne sai[st] pas|weiss nicht|keine angabe|weet niet|vet ej)\b(?!.*at all)|^[\W\d]*na\W*$"
)
_NEGATION = re.compile(r"\b(no|not|never|without|neither|none)\b")


def _two_sided(low: str, high: str) -> str:
    def sides(word: str) -> list[str]:
        degrees = (
            "slightly|mildly|a little|a bit",
            "somewhat|tend to|fairly|moderately|partly|partially",
            "",
            "strongly|very|much|a lot",
            "completely|totally|extremely|very much",
        )
        return [
            "|".join(f"{d} {word}|{word} {d}" if d else word for d in one.split("|"))
            for one in degrees
        ]

    middle = "neutral|undecided|uncertain|not sure|unsure|same|unchanged|no change|neither"
    middle += f"|neither {high} nor {low}|neither {low} nor {high}"
    middle += f"|neither {high} or {low}|neither {low} or {high}"
    return ", ".join([*sides(low)[::-1], middle, *sides(high)])


# The usual response scales, lowest first. Phrases between bars stand at the same place.
_WORDINGS = (
    "no|false|incorrect|wrong|absent|fail, yes|true|correct|right|present|pass",
    _two_sided("disagree", "agree"),
    _two_sided("dissatisfied", "satisfied"),
    _two_sided("unlikely", "likely"),
    _two_sided("unimportant", "important"),
    _two_sided("worse", "better"),
    _two_sided("easy", "difficult"),
    "very poor|very bad, poor|bad, fair|average|neither poor nor good|neither good nor poor, "
    "good, very good, excellent",
    "none, very low, low, medium|moderate|middle|average|intermediate, high, very high",
    "never|not at all|none of the time|at no time, almost never|hardly ever|very rarely, "
    "rarely|seldom|a little of the time, occasionally, sometimes|some of the time|several days, "
    "less than half, fairly often|quite often|a good bit of the time|more than half|over half, "
    "often|frequently, "
    "very often|usually|most of the time, almost always|nearly always|nearly every day"
    "|nearly everyday|almost every day|almost everyday, "
    "always|all of the time|all the time",
    "never, less than monthly, monthly, weekly, daily",
    "no|none|not|without, very mild|very little|minimal|not much|not very, "
    "slight|slightly|a little|little|mild|mildly, some|somewhat, moderate|moderately|fairly, "
    "quite a bit|quite|much|a lot|moderately severe, "
    "severe|severely|very much|very|great|mostly, "
    "very severe|extreme|extremely|completely, "
    "unable|cannot|not able|impossible|confined",
)


def means_no_answer(key: str) -> bool:
    return bool(_NO_ANSWER.search(key))


def stated_number(key: str) -> int | None:
    """That of '3', '3 - often' or 'often (3)'."""
    found = re.fullmatch(r"(-?[0-9]+)", key) or _NUMBERED.match(key) or _NUMBER_LAST.fullmatch(key)
    return int(found[1]) if found else None


def _bare(key: str) -> str:
    """Without accents, punctuation or an explanation in brackets."""
    letters = unicodedata.normalize("NFKD", re.sub(r"\(.*\)", "", key))
    return " ".join(re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c))))


@cache
def _whole_ranks() -> list[dict[str, int]]:
    return [
        {_bare(a): rank for rank, own in enumerate(wording.split(", ")) for a in own.split("|")}
        for wording in WHOLE_WORDINGS
    ]


def word_order(keys: Sequence[str]) -> list[str] | None:
    """Level keys by their numbers or by a usual wording. None if neither settles it."""
    candidates: list[Sequence[float | None]] = [list(map(stated_number, keys))]
    candidates.append(list(map(YES_NO.get, keys)))
    bare = list(map(_bare, keys))
    candidates += [list(map(ranks.get, bare)) for ranks in _whole_ranks()]
    candidates += [[_rank(key, wording) for key in keys] for wording in _WORDINGS]
    for ranks in candidates:
        if None not in ranks and len(set(ranks)) == len(keys):
            return [key for _, key in sorted(zip(ranks, keys, strict=True))]
    return None


def _rank(key: str, wording: str) -> int | None:
    """The place of the longest phrase in the label. 'Not often' must not pass for 'often'."""
    negated = bool(_NEGATION.search(key))
    found = [
        (len(phrase), rank)
        for rank, phrases in enumerate(wording.split(", "))
        for phrase in phrases.split("|")
        if phrase in key
        and re.search(rf"\b{phrase}\b", key)
        and negated == bool(_NEGATION.search(phrase))
    ]
    return max(found)[1] if found else None


def _is_as_read(column: Column) -> bool:
    if column.texts is None or column.values is not None or column.order_given:
        return False
    return list(column.texts) == sorted(column.texts, key=natural_key)


def _answers(texts: Iterable[str]) -> list[str]:
    return [key for key in dict.fromkeys(map(level_key, texts)) if not means_no_answer(key)]


def order_is_unknown(column: Column) -> bool:
    """Whether three or more levels stand in the alphabet's order for want of a better."""
    if not _is_as_read(column) or len(keys := _answers(column.coded()[1])) < 3:
        return False
    # Numbers, or 'Grade 1' to 'Grade 4', sort themselves.
    parts = [natural_key(key) for key in keys]
    if len({part[0] for part in parts}) == 1 and len(
        {part[1:2] for part in parts if part[1:]}
    ) == len(keys):
        return False
    return _answers(in_scale_order(column).coded()[1]) != word_order(keys)


def in_scale_order(column: Column) -> Column:
    """With the levels of a known scale lowest first, and then any such as "Don't know".

    An order that was set by the user or by the file's codes is kept.
    """
    texts = column.texts or ()
    if len(texts) > _MOST_ANSWERS or not _is_as_read(column):
        return column
    if not (order := word_order(_answers(texts))):
        return column
    place = {key: rank for rank, key in enumerate(order)}
    old_x = np.argsort([place.get(level_key(text), len(order)) for text in texts], kind="stable")
    cells = np.append(np.argsort(old_x), -1)[column.cells.astype(np.intp)]
    return column.replace(cells=cells.astype(np.int32), texts=tuple(texts[x] for x in old_x))


def with_scales_in_order(data: Dataset, names: Iterable[str]) -> Dataset:
    wanted = set(names)
    columns = (in_scale_order(c) if c.name in wanted else c for c in data.columns)
    return data.replace(columns=tuple(columns))
