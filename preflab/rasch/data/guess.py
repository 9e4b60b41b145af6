"""Finding a questionnaire's items and groupings among the columns."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.proposal import Question
from preflab.data.column_names import guess_respondent
from preflab.data.item_edges import which_items, without_strangers
from preflab.data.item_sets import (
    Items,
    as_its_owner_scored,
    cohesion,
    item_sets,
    same_scale,
    scores_in,
    which_set,
    with_its_subscales,
    with_neighbours,
    without_copies,
    without_other_scales,
    without_strays,
)
from preflab.data.ordered_scales import means_no_answer
from preflab.data.questionnaires import is_numbered, one_questionnaire, questionnaires
from preflab.data.study_columns import first_visit, is_background, is_bookkeeping, is_grouping
from preflab.data.totals import totals
from preflab.rasch.data.answers import MOST_ITEMS, MOST_LEVELS
from preflab.rasch.data.derived import scorings, without_repeats
from preflab.rasch.data.levels import answer_key, are_numbers

_LOOSE, _FIRM = 0.15, 0.25  # mean correlations of items
_FEWEST_SCATTERED = 5
_WHICH_KIND = "The data hold answers, and scores made from them. Which do you want to analyse?"


def guess_items(data: Dataset) -> dict[str, Any]:
    respondent = guess_respondent(data)
    unique = bool(respondent) and len(data.column(respondent).coded()[1]) == data.size
    chosen = _each_kind(data, _likeliest(data, respondent))[0]
    return _item_settings(data, chosen) | {"respondent": respondent if unique else ""}


def _likeliest(data: Dataset, respondent: str) -> Items:
    """One questionnaire among the largest set of columns that share their answers."""
    answers: dict[str, frozenset[str]] = {}
    made = {*scores_in(data), *totals(data)}
    for column in data.columns:
        # The first rows rule out most columns of a large table quickly.
        few = len(set(column.cells[:200][~column.missing[:200]].tolist())) <= MOST_LEVELS + 1
        other = is_bookkeeping(column) or is_background(column.name) or column.name in made
        if few and column.name != respondent and not other:
            labels = column.levels()[1]
            keys = frozenset(k for k in map(answer_key, labels[:99]) if not means_no_answer(k))
            if 2 <= len(keys) <= MOST_LEVELS:
                answers[column.name] = keys
    items: list[str] = []
    if answers:
        usual = Counter(answers.values()).most_common(1)[0][0]
        items = [name for name, keys in answers.items() if len(keys & usual) > 1]
        items = one_questionnaire(_without_longer_ends(items, answers, usual))
        # Its items may have several scales, but not words beside numbers.
        alike = [n for n, keys in answers.items() if are_numbers(usual) == are_numbers(keys)]
        sets = questionnaires([name for name in answers if name in (*items, *alike)])
        items = next((own for own in sets if set(items) <= set(own)), items)
        items = with_neighbours(data, without_strays(data, without_other_scales(data, items)))
        items = list(with_its_subscales(data, _or_a_scale(data, tuple(items))))
    if _are_unrelated(data, tuple(items)):
        items = []
    items = list(as_its_owner_scored(data, without_strangers(data, tuple(items))))
    return without_copies(data, items[: 2 * MOST_ITEMS]) if len(items) > 1 else ()


def _are_unrelated(data: Dataset, items: Items) -> bool:
    """Scattered columns that share some codes, and nothing else."""
    if len(items) < 2 or is_numbered(items) or questionnaires(items):
        return False
    places = [data.names.index(name) for name in items]
    if max(places) - min(places) < len(items):
        return False
    few = len(items) < _FEWEST_SCATTERED
    return cohesion(data, items) < _LOOSE if few else not _share_a_scale(data, items, 0.7)


def _share_a_scale(data: Dataset, items: Items, least: float = 0.5) -> bool:
    answers = Counter(data.column(name).coded()[1] for name in items)
    return max(answers.values(), default=0) > least * len(items)


def _or_a_scale(data: Dataset, items: Items) -> Items:
    """Tick boxes and diagnoses may outnumber a questionnaire's items, but measure no one thing.
    Any other medley gives way to a longer set whose items go together or are numbered."""
    is_boxes = any("___" in name for name in items)  # as REDCap names them
    columns = [data.column(name) for name in items]
    alike = _share_a_scale(data, items) or all(same_scale(columns[0], c) for c in columns)
    is_one = is_numbered(items) and alike and not is_boxes
    is_named = is_one and any({*items} <= {*own} for own in questionnaires(data.names))
    if not items or (is_named and any(len(column.coded()[1]) > 2 for column in columns)):
        return items
    fewest = len(items) + 1 if is_one or cohesion(data, items) > _LOOSE else 0
    earliest = set(first_visit(data.names)) - set(items)
    others = (own for own in item_sets(data) if len(own) >= fewest and {*own} <= earliest)
    is_medley = not (fewest and _share_a_scale(data, items, 0.7))
    better = (
        own
        for own in others
        if cohesion(data, own) > max(_FIRM, cohesion(data, items) if is_named else 0)
        or (is_medley and len(own) > len(items) and is_numbered(own) and "___" not in own[0])
    )
    return max(better, key=len, default=items)


def _without_longer_ends(
    items: list[str], answers: Mapping[str, frozenset[str]], usual: frozenset[str]
) -> list[str]:
    """One column with a far longer scale, before or after the rest, describes the person."""
    longer = [name for name in items if len(answers[name]) > 2 * len(usual)]
    alone = len(longer) == 1 and len(items) > 3 and longer[0] in (items[0], items[-1])
    return [name for name in items if not (alone and name in longer)]


def _item_settings(data: Dataset, items: Items) -> dict[str, Any]:
    labels = dict.fromkeys(label for name in items for label in data.column(name).levels()[1])
    skipped = (label for label in labels if means_no_answer(answer_key(label)))
    return {"items": items[:MOST_ITEMS], "missing": "; ".join(skipped)}


def other_items(inputs: Inputs) -> Question | None:
    """Choosing another questionnaire also undoes what was set for the items of the first."""
    data, afresh = inputs.data, {"levels": "", "reverse": (), "steps": ()}

    def settings(items: Items) -> dict[str, Any]:
        return _item_settings(data, items) | afresh

    likeliest = _likeliest(data, guess_respondent(data))
    found = which_items(data, likeliest, settings, adjoining=False)
    sets = [answer.settings["items"] for answer in found.answers] if found else [likeliest]
    apart = (own for items in sets for own in _each_kind(data, items))
    return which_set(found.text if found else _WHICH_KIND, "items", apart, settings)


def _each_kind(data: Dataset, items: Items) -> list[Items]:
    return [without_repeats(data, own) for own in scorings(data, items) or [items]]


def guess_groups(data: Dataset) -> list[str]:
    named = [name for name in first_visit(data.names) if is_grouping(name)]
    return [name for name in named if 2 <= len(data.column(name).levels()[1]) <= 5]
