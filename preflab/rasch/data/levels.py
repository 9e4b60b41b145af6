"""Putting an item's possible answers in order, or saying why that is not safe."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from preflab.core.dataset import level_key, number_text, plain_number
from preflab.core.record import Bools, Ints

_WELL_USED = 10
_NUMBERED = re.compile(r"[(\[]?(-?\d+)\s*[-–=.:)\] ]\s*\D", re.ASCII)
_NO_ANSWER = re.compile(
    r"\b(don.?t know|do not know|refused?|not applicable|does not apply|n/?a|missing|no answer"
    r"|not answered|prefer not|declined?|skipped|do not do|unknown)\b"
)
_NEGATION = re.compile(r"\b(no|not|never|without|neither|none)\b")


def _two_sided(low: str, high: str) -> str:
    def sides(word: str) -> list[str]:
        degrees = ("somewhat|slightly|mildly|tend to", "", "strongly|very|completely|totally")
        return ["|".join(f"{d} {word}".strip() for d in one.split("|")) for one in degrees]

    middle = f"neutral|undecided|uncertain|not sure|neither|neither {high} nor {low}"
    return ", ".join([*sides(low)[::-1], f"{middle}|neither {low} nor {high}", *sides(high)])


# The usual response scales, lowest first. Phrases between bars stand at the same place.
_WORDINGS = (
    "no|false|incorrect|wrong|absent|fail, yes|true|correct|right|present|pass",
    _two_sided("disagree", "agree"),
    _two_sided("dissatisfied", "satisfied"),
    "very poor|very bad, poor|bad, fair|average, good, very good, excellent",
    "never|not at all|none of the time, almost never|hardly ever|very rarely, "
    "rarely|seldom|a little of the time, occasionally, sometimes|some of the time|several days, "
    "fairly often|a good bit of the time|more than half the days, often|frequently, "
    "very often|usually|most of the time, almost always|nearly always|nearly every day, "
    "always|all of the time|all the time",
    "no|none|not|without, very mild|very little|minimal, slight|slightly|a little|little|mild|"
    "mildly|not much|not very, some|somewhat, moderate|moderately, quite a bit|much|a lot, "
    "severe|severely|very much|very|great, very severe|extreme|extremely, "
    "unable|cannot|not able|impossible",
)


def split_words(text: str) -> list[str]:
    """A typed list. Commas separate it only if it has no semicolons."""
    return [word.strip() for word in text.split(";" if ";" in text else ",") if word.strip()]


def answer_key(text: str) -> str:
    """The form in which answers are compared, so that '1.0' is '1'."""
    number = plain_number(text.strip())
    return level_key(text) if number is None else number_text(number)


def are_numbers(keys: Iterable[str]) -> bool:
    return all(plain_number(key) is not None for key in keys)


def means_no_answer(key: str) -> bool:
    return bool(_NO_ANSWER.search(key))


def doubtful(keys: Sequence[str]) -> list[str]:
    """Answers that look like codes for 'no answer', or slips, more than like levels."""
    numbers = sorted((key for key in keys if are_numbers([key])), key=float)
    words = [key for key in keys if key not in numbers]
    if words:
        found = [word for word in words if means_no_answer(word)]
        return found or (words if len(numbers) > len(words) else [])
    values = np.array(numbers, dtype=float)
    if len(values) < 3:
        return []
    gaps = np.diff(values)
    for place in np.flatnonzero(gaps > 1.9 * gaps.min()):
        below, above = numbers[: place + 1], numbers[place + 1 :]
        if values[place] < 0 <= values[place + 1] and len(above) > len(below):
            return below
        coded = all(re.fullmatch(r"\d*[789]", key) for key in above)
        far = place >= 2 and gaps[place] > values[place] - values[0]
        if place >= 1 and (coded or far):
            return above
    return numbers[:1] if values[0] == -1 and values[1] >= 0 and values[-1] > 1 else []


def number_order(keys: Iterable[str]) -> list[str]:
    """Sorted, with any whole number that nobody chose put back in its place."""
    values = np.sort(np.array(list(keys), dtype=float))
    counting = len(values) > 2 and (values % 1 == 0).all() and np.diff(values).min() == 1
    if counting and np.ptp(values) < 2 * len(values):
        values = np.arange(values[0], values[-1] + 1)
    return [number_text(value) for value in values.tolist()]


def own_levels(keys: Sequence[str], counts_x: Ints) -> Bools:
    """Which levels of a shared scale an item has, judging by how many chose each.

    A level that was offered lies empty beside a thinly used one. So answers that stop short of an
    end at a well-used level, or skip levels evenly (0, 50, 100), mark a shorter scale.
    """
    chosen, own_x = np.flatnonzero(counts_x), np.ones(len(keys), dtype=bool)
    if len(chosen) < 2:
        return own_x
    first, last, firm_x = chosen[0], chosen[-1], counts_x >= _WELL_USED
    own_x[:first], own_x[last + 1 :] = not firm_x[first], not firm_x[last]
    steps = np.diff(np.array(keys, dtype=float)[chosen] if are_numbers(keys) else chosen)
    if last - first > 2 and firm_x[chosen].all() and np.allclose(steps, steps[0], rtol=0.05):
        return counts_x > 0
    return own_x


def word_order(keys: Sequence[str]) -> list[str] | None:
    """By their leading numbers or by a usual wording. None if neither settles it."""
    numbered = [_NUMBERED.match(key) for key in keys]
    candidates = [[int(found[1]) if found else None for found in numbered]]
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
