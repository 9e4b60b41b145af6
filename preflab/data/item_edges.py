"""Where a set of items ends, which is a judgement: the columns just inside it and just outside."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, takewhile
from typing import Any

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import Note, info, quoted, warning
from preflab.core.proposal import Answer, Question
from preflab.data.column_names import squeezed
from preflab.data.item_sets import (
    Items,
    could_be_an_item,
    item_sets,
    scores_in,
    set_label,
    standardised,
    which_questionnaire,
    which_set,
)
from preflab.data.ordered_scales import order_is_unknown
from preflab.data.questionnaires import is_numbered, is_summary, questionnaires
from preflab.data.study_columns import first_visit
from preflab.data.worded_headings import short_name

_LONG_SCALE = 5
_SLIGHT = 0.15  # a correlation
_MOST_NAMED = 8
_FEWEST_ALIKE, _MOSTLY = 5, 0.7


def strangers(data: Dataset, items: Sequence[str]) -> Items:
    """Questions about the person are often numbered with the items, as a closing 'Q11' on sex.
    They have two answers among long scales, and little bearing on those."""
    levels_i = np.array([len(data.column(name).coded()[1]) for name in items])
    pair_i = levels_i == 2
    if not 0 < pair_i.sum() < len(items) / 2 or np.median(levels_i) < _LONG_SCALE:
        return ()
    if any(order_is_unknown(data.column(name)) for name in items):
        return ()
    z_ni = standardised(data, items)
    r_ii = np.abs(z_ni.T @ z_ni)
    among = np.median(r_ii[np.ix_(~pair_i, ~pair_i)][np.triu_indices((~pair_i).sum(), 1)])
    if np.median(r_ii[np.ix_(pair_i, ~pair_i)]) > max(among / 2, _SLIGHT):
        return ()
    return tuple(name for name, is_pair in zip(items, pair_i, strict=True) if is_pair)


def unlike_names(names: Sequence[str]) -> Items:
    """The few with a plain word for a name, among many that are numbered in one way."""
    forms = Counter(re.sub(r"\d+", "#", short_name(name)) for name in names)
    form, uses = next(iter(forms.most_common(1)), ("", 0))
    if "#" not in form or uses < max(_FEWEST_ALIKE, _MOSTLY * len(names)):
        return ()
    stem = squeezed(form.split("#")[0])
    plain = (name for name in names if not re.search(r"\d", name))
    return tuple(name for name in plain if len(stem) < 2 or stem not in squeezed(name))


def without_strangers(data: Dataset, items: Items) -> Items:
    """Of those named like the items, only those at either end go. The others get a warning."""
    unlike = unlike_names(items)
    items = tuple(name for name in items if name not in unlike)
    odd = strangers(data, items)
    places = [place for place, name in enumerate(items) if name not in odd]
    return items[places[0] : places[-1] + 1] if odd else items


def neighbours(data: Dataset, items: Sequence[str], *, adjoining: bool) -> Items:
    """Unused columns that could be items too: those numbered with them and, if `adjoining`, those
    that stand beside them and belong to no other set."""
    if not items:
        return ()
    families = (own for own in questionnaires(data.names) if is_numbered(own))
    family = next((own for own in families if {*items} <= {*own}), [])
    if not adjoining and len(family) <= len(items):
        return ()
    others = chain(*(own for own in item_sets(data) if {*own}.isdisjoint(items)))
    free = set(first_visit(data.names)) - scores_in(data) - {*items, *others}

    def is_candidate(name: str) -> bool:
        return name in free and could_be_an_item(data.column(name)) and not is_summary(name)

    found = set(filter(is_candidate, family))
    if len(found) >= len(items):  # the survey numbers all its questions through
        found = set()
    if adjoining:
        places = [data.names.index(name) for name in items]
        first, last = min(places), max(places)
        found.update(filter(is_candidate, data.names[first:last]))
        for side in (data.names[:first][::-1], data.names[last + 1 :]):
            found.update(takewhile(is_candidate, side))
    return tuple(name for name in data.names if name in found)


def _named_otherwise(data: Dataset, items: Sequence[str]) -> list[str]:
    """Columns among or next to the items that have their answers, but not their kind of name."""
    places = [data.names.index(name) for name in items] or [0]
    span = data.names[max(min(places) - 1, 0) : max(places) + 2]
    scales = {data.column(name).coded()[1] for name in items}
    unlike = (data.column(name) for name in unlike_names(span) if not is_summary(name))
    return [c.name for c in unlike if could_be_an_item(c) and c.coded()[1] in scales]


def edge_notes(
    data: Dataset, items: Sequence[str], used: Sequence[str], *, adjoining: bool
) -> list[Note]:
    """Which doubtful columns were taken as items, and which were not."""
    notes = []
    if odd := strangers(data, items):
        text = (
            f"Most items have {_LONG_SCALE} levels or more, but only two are used in "
            f"{quoted(odd, _MOST_NAMED)}, with little bearing on the rest. Remove any that "
            "describes the person and is no item."
        )
        notes.append(warning(text))
    beside = (*neighbours(data, items, adjoining=adjoining), *_named_otherwise(data, items))
    if spare := [name for name in dict.fromkeys(beside) if name not in used]:
        text = f"Not among the items, though they stand beside them: {quoted(spare, _MOST_NAMED)}."
        notes.append(info(f"{text} Add any that belongs with them."))
    return notes


def which_items(
    data: Dataset,
    proposed: Items,
    settings: Callable[[Items], Mapping[str, Any]],
    *,
    adjoining: bool,
) -> Question | None:
    """The other questionnaires, and the proposal together with its neighbours."""
    others = which_questionnaire(data, "items", proposed, settings)
    if not (spare := neighbours(data, proposed, adjoining=adjoining)):
        return others
    wider = tuple(name for name in data.names if name in (*proposed, *spare))
    text = f"The proposed items leave out {quoted(spare, _MOST_NAMED)}."
    if others is None:
        return which_set(
            f"{text} Which do you want to analyse?", "items", (proposed, wider), settings
        )
    answers = {answer.label: answer for answer in others.answers}
    answers.setdefault(set_label(wider), Answer(set_label(wider), settings(wider)))
    return replace(others, text=f"{text} {others.text}", answers=tuple(answers.values()))
