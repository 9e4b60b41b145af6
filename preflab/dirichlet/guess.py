"""Recognising weights, or ranks with their matches, and any ranges that their labels give."""

import re

import numpy as np

from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset, level_key
from preflab.core.numbers import read_number
from preflab.data.column_names import guess_respondent, words
from preflab.dirichlet.matching import ORDINALS, higher_answer, named_attributes
from preflab.dirichlet.prepare import MOST_ATTRIBUTES, DirichletSpec, adds_up
from preflab.dirichlet.swings import Swing
from preflab.surveys.direct_answers import MATCH, RANK

_GUESSED_ROWS, _GUESSED_COLUMNS = 300, 200
_RANK = re.compile(rf"{RANK}|\b(order|place|priority)")
_ORDINAL = re.compile(rf"\b({'|'.join(ORDINALS)}|last|middle|next)\b")
_MATCH = re.compile(MATCH)
_RANGE = re.compile(
    r"(?P<name>.*?)[\s:,(]+(?:from )?(?P<worst>[-−]?[\d.]+) ?%? to (?P<best>[-−]?[\d.]+)"
    r" ?(?P<unit>[^\d()]{0,20})\)?"
)


def guess(inputs: Inputs) -> DirichletSpec:
    data = inputs.data.take(np.arange(min(inputs.data.size, _GUESSED_ROWS)))
    respondent = guess_respondent(data)
    columns = [c for c in data.columns[:_GUESSED_COLUMNS] if c.name != respondent]
    if matched := _ranks_and_matches(data, columns):
        return matched.replace(respondent=respondent)
    chosen = _weights([c for c in columns if c.kind == "numeric" and not c.is_binary and data.size])
    return DirichletSpec(
        weights=tuple(column.name for column in chosen),
        respondent=respondent,
        ranges=tuple(map(_swing, chosen)),
    )


def _swing(column: Column) -> Swing:
    """A label may give the range, as 'Survival: from 50 to 90%' does."""
    found = _RANGE.fullmatch(column.label[:300].strip())
    worst, best = (read_number(found[end]) if found else None for end in ("worst", "best"))
    # 'Risk (0 to 100)' gives the scale of the answers, and 'Risk (20 to 80%)' no direction.
    if not found or "from " not in column.label or worst is None or best in (None, worst):
        return Swing(column=column.name, name=column.label)
    unit = found["unit"].strip() or column.unit
    return Swing(column=column.name, name=found["name"], worst=worst, best=best, unit=unit)


def _ranks(columns: list[Column]) -> list[Column]:
    """A column headed only 'Second' is a place if it names what another place names."""
    places = [c for c in columns if _RANK.search(words(c.name)) or _ORDINAL.search(words(c.name))]
    named = {c.name: set(map(level_key, c.texts or ())) for c in places}
    return [
        c
        for c in places
        if _RANK.search(words(c.name))
        or any(named[c.name] & own for name, own in named.items() if name != c.name)
    ]


def _ranks_and_matches(data: Dataset, columns: list[Column]) -> DirichletSpec | None:
    matches = [c for c in columns if _MATCH.search(words(c.name))]
    ranks = _ranks([c for c in columns if not _MATCH.search(words(c.name))])
    if not 2 <= len(ranks) <= MOST_ATTRIBUTES or len(matches) < len(ranks) - 1:
        return None
    names = tuple(column.name for column in ranks)
    subjects = [_RANK.sub("", words(name)).strip() for name in names]
    by_subject = {
        re.sub(rf"({_MATCH.pattern})[a-z]*", "", words(c.name)).strip(): c for c in matches
    }
    if len(by_subject) == len(matches) and sorted(by_subject) == sorted(subjects):
        matches = [by_subject[subject] for subject in subjects]
    worded = [Swing(column=name) for name in named_attributes(data, names)]
    chosen = all(len(column.levels()[1]) <= 2 for column in matches) and len(matches) > len(ranks)
    return DirichletSpec(
        answers="choices" if chosen else "levels",
        ranks=names,
        matches=tuple(column.name for column in matches),
        part_answer=higher_answer(text for c in matches for text in c.levels()[1])
        if chosen
        else "",
        ranges=tuple(worded or map(_swing, ranks)),
    )


def _weights(candidates: list[Column]) -> list[Column]:
    """The neighbouring columns that add up to 1 or 100, or else that look like points."""
    x_cr = np.nan_to_num([column.as_floats()[0] for column in candidates], posinf=0, neginf=0)
    runs = []
    for first in range(len(candidates) - 1):
        part_cr = x_cr[first : first + MOST_ATTRIBUTES]
        totals_cr, tops_cr = np.cumsum(part_cr, axis=0), np.maximum.accumulate(part_cr)
        for size in range(2, len(part_cr) + 1):
            whole = max(adds_up(totals_cr[size - 1], total, 2).mean() for total in (1, 100))
            # Swing points give 100 to the first attribute, which each one is for somebody.
            topped = (part_cr[:size] == 100).any(axis=1).all()
            swung = (tops_cr[size - 1] == 100).mean() if topped else 0
            runs.append((max(whole, 0.9 * swung), -size, first))
    share, negative_size, first = max(runs, default=(0, 0, 0))
    return candidates[first : first - negative_size] if share > 0.5 else []
