"""Telling the questionnaires in a file apart, by their items' names."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from preflab.data.column_names import words
from preflab.data.study_columns import first_visit, visits
from preflab.data.worded_headings import grids, is_sentence, list_starts, short_name

_FEWEST_ITEMS = 3
_MOSTLY = 0.7
_SCORED = {r"\b(phq|dpq)": 9, r"\bgad": 7}
_TOTAL = re.compile(r"(\b|\d)(total|tot|sum|overall|mean)\b|(total|sum)$")
_AFTER_NUMBER = re.compile(r"(?P<number>[a-z]{1,2} ?\d+) ?(?P<item>[a-z]{3,} ?\d+)")
_WORDS_AFTER_ITEM = re.compile(r"(?P<item>.*\d)(?: (?P<words>[a-z]{3}[a-z ]*))?")
_DERIVED = re.compile(
    r"(\b|\d)(score|index|avg|average|cat|category|class|group|severity|cut ?off|bin|binary"
    r"|miss(ing)?)$"
)


def questionnaires(names: Sequence[str]) -> list[list[str]]:
    """The sets of items that share a stem and a visit, such as 'phq1' to 'phq9', in file order.

    A whole question has a stem only in its code or its grid: its first word is none. Nor is a
    code that recurs, as where each section starts again at 'Q1'.
    """
    stems, in_grid, short = grids(names), defaultdict(list), {}
    codes = Counter(short_name(name) for name in names if name not in stems)
    restarting = {re.sub(r"\d+", "#", code) for code, uses in codes.items() if uses > 1}
    for name in names:
        if name in stems:
            in_grid[stems[name]].append(name)
        elif (own := short_name(name)) == name or (
            own and re.sub(r"\d+", "#", own) not in restarting
        ):
            short[own] = name
    sets = [[short[own] for own in items] for items in _by_name(list(short))]
    for items in in_grid.values():
        ends = pairwise([0, *list_starts(items), len(items)])
        sets += [items[first:last] for first, last in ends if last - first >= _FEWEST_ITEMS]
    place = {name: index for index, name in enumerate(names)}
    return sorted(sets, key=lambda items: place[items[0]])


def _by_name(names: Sequence[str]) -> list[list[str]]:
    found = _without_question_numbers(visits(names))
    parts = {name: re.findall(r"\d+|[^\W\d]+", found[name][0]) or [""] for name in names}
    # Items of several scales may be shuffled together, so neighbours are those of one stem.
    families, sets = defaultdict(list), defaultdict(list)
    for name in names:
        families[parts[name][0]].append(name)
    for stem, own in families.items():
        for place, name in enumerate(own):
            beside = [*own[max(place - 1, 0) : place], *own[place + 1 : place + 2]]
            if not _TOTAL.search(found[name][0]):
                number = _set_number(parts[name], [parts[other] for other in beside])
                sets[stem, number, found[name][1]].append(name)
    texts = {name: text for name, (text, _) in found.items()}
    split = (own for items in sets.values() for own in _by_stem(_plain(items, texts), texts))
    split = (_scored(own) for items in split for own in _by_occasion(items, texts))
    return [items for items in split if len(items) >= _FEWEST_ITEMS]


def _scored(items: list[str]) -> list[str]:
    """Without the closing question on daily life, which is no part of the PHQ-9 or GAD-7."""
    stems = (stem for stem, size in _SCORED.items() if len(items) == size + 1)
    return items[:-1] if any(re.search(stem, words(items[0])) for stem in stems) else items


def _without_question_numbers(
    found: Mapping[str, tuple[str, float | None]],
) -> dict[str, tuple[str, float | None]]:
    """In 'q14mood1' and 'q15mood2' the stem is 'mood'. A section's number, which recurs, stays."""
    split = {name: m for name, (text, _) in found.items() if (m := _AFTER_NUMBER.fullmatch(text))}
    numbers = Counter((m["number"], found[name][1]) for name, m in split.items())
    return dict(found) | {
        name: (m["item"], found[name][1])
        for name, m in split.items()
        if numbers[m["number"], found[name][1]] == 1
    }


def is_numbered(items: Sequence[str]) -> bool:
    short = list(map(short_name, items))
    return all(re.search(r"\d", text) for text, _ in visits(short).values())


def is_summary(name: str) -> bool:
    """Whether it is named as a total, a score or a band."""
    text = words(name)
    return bool(_TOTAL.search(text) or _DERIVED.search(text)) and not is_sentence(name)


def _plain(names: list[str], texts: Mapping[str, str]) -> list[str]:
    """Without the few scores and bands that were made from the rest, such as 'phq9_score'."""
    plain = [name for name in names if not _DERIVED.search(texts[name])]
    return plain if len(plain) > len(names) / 2 else names


def _by_stem(names: list[str], texts: Mapping[str, str]) -> list[list[str]]:
    """Numbered items by all that stands before the number: 'gni_1' and 'gni_v1' are two sets."""
    stems = defaultdict(list)
    for name in names:
        if stem := re.match(r"\D*(?=\d)", texts[name]):
            stems[stem[0].strip()].append(name)
    sets = [items for items in stems.values() if len(items) >= _FEWEST_ITEMS]
    return sets if sum(map(len, sets)) >= _MOSTLY * len(names) else [names]


def _by_occasion(names: list[str], texts: Mapping[str, str]) -> list[list[str]]:
    """The same numbered items again under other words, such as 'screening' and 'halftime'; or
    the same words under each of fewer numbers, as in 'day1 calm' and 'day2 calm'."""
    occasions: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        if not (found := _WORDS_AFTER_ITEM.fullmatch(texts[name])):
            return [names]
        occasions[found["words"] or ""][found["item"]] = name
    asked = {frozenset(items) for items in occasions.values()}
    sets = [list(items.values()) for items in occasions.values()]
    if len(asked) == 1 and len(sets) > len(sets[0]) > 1:
        sets = [
            [own[item] for own in occasions.values()] for item in next(iter(occasions.values()))
        ]
    is_repeat = len(asked) == 1 and len(sets[0]) >= _FEWEST_ITEMS
    return sets if is_repeat and sum(map(len, sets)) == len(names) else [names]


def _set_number(parts: list[str], neighbours: list[list[str]]) -> str:
    """Of two numbers, that which a neighbour shares names the set: 'Q5_1' and 'phq1_2' alike."""
    numbers = [place for place, part in enumerate(parts) if part.isdigit()]
    for place in numbers if len(numbers) > 1 else ():
        if any(o[place : place + 1] == [parts[place]] for o in neighbours):
            return f"{place} {parts[place]}"
    return ""


def one_questionnaire(names: Sequence[str]) -> list[str]:
    """The longest one's items at the first visit; all the names, if they show no questionnaire."""
    names = first_visit(names)
    sets = questionnaires(names)
    longest = max(sets, key=len, default=[])
    if longest and (is_numbered(longest) or sum(map(len, sets)) >= _MOSTLY * len(names)):
        return longest
    totals = {name for name, (text, _) in visits(names).items() if _TOTAL.search(text)}
    return [name for name in names if name not in totals or is_sentence(name)] or names
