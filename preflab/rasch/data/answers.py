"""Reading a questionnaire: each person's level on each item, and the groups that they are in.

Axes: n persons, i items.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from preflab.core.dataset import Dataset, natural_key, number_text
from preflab.core.problem import Note, counted, info, listing, quoted, refuse, warning
from preflab.core.record import Floats, Ints, Record
from preflab.data.item_edges import edge_notes
from preflab.data.item_sets import other_questionnaires
from preflab.data.occasions import Occasions, draw_occasions
from preflab.data.ordered_scales import in_scale_order, stated_number, word_order
from preflab.data.reading.screening.codes_beside_a_scale import doubtful_ends
from preflab.data.respondents import Respondents
from preflab.rasch.data.derived import refuse_copies, repetition_notes
from preflab.rasch.data.direction import SOME_OPPOSITION, running_backwards
from preflab.rasch.data.levels import (
    answer_key,
    are_numbers,
    doubtful,
    number_order,
    own_levels,
    split_words,
)
from preflab.rasch.fit_statistics.classical import level_counts
from preflab.rasch.spec import ItemSpec

MOST_ITEMS = 150
MOST_LEVELS = 15
MOST_GROUPS = 12


class Item(Record):
    name: str
    title: str
    levels: tuple[str, ...]  # in the order in which they are scored
    reversed: bool = False


def worded(names: Iterable[str], items: Sequence[Item]) -> list[str]:
    """For prose: each item's wording in quotes, as tables give it, or else its name."""
    titles = [item.title for item in items]
    own = {
        i.name: f"'{i.title}'" for i in items if i.title != i.name and titles.count(i.title) == 1
    }
    return [own.get(name, name) for name in names]


@dataclass(frozen=True)
class Grouping:
    name: str
    labels: tuple[str, ...]
    group_n: Ints  # -1 where unknown


@dataclass(frozen=True)
class ItemAnswers:
    items: tuple[Item, ...]
    level_ni: Ints  # -1 where not answered
    ids: tuple[str, ...]
    groupings: tuple[Grouping, ...]
    notes: tuple[Note, ...]
    occasions: Occasions

    def grouping(self, name: str) -> Grouping:
        return next(grouping for grouping in self.groupings if grouping.name == name)


def read_answers(
    data: Dataset, spec: ItemSpec, groups: Sequence[str] = (), *, one_scale: bool = False
) -> ItemAnswers:
    """With `one_scale`, the model takes every item to offer the levels of those like it."""
    if not 2 <= len(spec.items) <= MOST_ITEMS:
        raise refuse(
            f"The analysis takes from 2 to {MOST_ITEMS} items, not {len(spec.items):,}.",
            "The setting 'items'",
            "Choose the questions that are meant to measure one thing.",
        )
    if strays := [name for name in spec.reverse if name not in spec.items]:
        raise refuse(
            f"Only items can be reversed, not {quoted(strays)}.",
            "The setting 'reverse'",
            "Add it to the items, or remove it here.",
        )
    occasions, of_occasions = draw_occasions(
        data, spec.items, spec.respondent, wanted=spec.one_occasion
    )
    data = occasions.of(data)
    items, level_ni = read_items(data, spec.items, spec.levels, spec.missing)
    refuse_copies(spec.items, level_ni)
    notes = [] if one_scale else _shorten(data, items, level_ni, spec.levels)
    flip_i = np.isin(spec.items, spec.reverse)
    notes += (
        [info(f"Scored in reverse, as set: {quoted(spec.reverse, 20)}.")] if spec.reverse else []
    )
    if spec.find_reversed and (found_i := running_backwards(level_ni, flip_i)).any():
        flip_i = flip_i | found_i
        notes.append(
            warning(
                f"Scored in reverse, for running against the other items: "
                f"{quoted(np.array(spec.items)[found_i], 20)}. Check the wording, then confirm "
                "it under Reversed items."
            )
        )
    elif (
        spec.find_reversed
        and (found_i := running_backwards(level_ni, flip_i, SOME_OPPOSITION)).any()
    ):
        notes.append(
            warning(
                "These items run somewhat against the others, but were not reversed: "
                f"{quoted(np.array(spec.items)[found_i], 20)}. If they are worded the other way "
                "round, list them under Reversed items. If not, analyse them separately."
            )
        )
    for levels in list(dict.fromkeys(item.levels for item in items if item.levels))[:4]:
        notes.append(info(f"Levels, lowest first: {'; '.join(levels)}."))
    for i in np.flatnonzero(flip_i):
        top = len(items[i].levels) - 1
        level_ni[:, i] = np.where(level_ni[:, i] < 0, -1, top - level_ni[:, i])
        items[i] = items[i].replace(levels=items[i].levels[::-1], reversed=True)
    if not spec.levels:
        notes += doubtful_ends(data, spec.items, split_words(spec.missing))
    notes += repetition_notes(data, spec.items)
    notes += edge_notes(data, spec.items, spec.used_columns(), adjoining=False)
    notes += other_questionnaires(data, spec.used_columns())
    notes += of_occasions
    groupings = tuple(read_grouping(data, name) for name in groups)
    return ItemAnswers(
        tuple(items),
        level_ni,
        person_ids(data, spec.respondent),
        groupings,
        tuple(notes),
        occasions,
    )


def _shorten(data: Dataset, items: list[Item], level_ni: Ints, stated: str) -> list[Note]:
    """Takes from each item, in place, the levels that nothing shows it to have offered."""
    short = []
    # Where most items are scored 0 or 1, as in a test, the longer ones share no scale with them.
    used_i = np.array([len(np.unique(level_n[level_n >= 0])) for level_n in level_ni.T])
    is_a_test = (used_i == 2).mean() > 0.5
    for i, item in enumerate(items):
        keys = list(map(answer_key, item.levels))
        listed = set(map(answer_key, (*split_words(stated), *(data.column(item.name).texts or ()))))
        counts_x = level_counts(level_ni[:, [i]], len(keys))[0]
        own_x = own_levels(keys, counts_x) | np.isin(keys, list(listed))
        if is_a_test and are_numbers(keys) and counts_x.any():
            own_x &= (np.arange(len(keys)) <= np.flatnonzero(counts_x)[-1]) | np.isin(
                keys, list(listed)
            )
        if not own_x.all():
            items[i] = item.replace(levels=tuple(compress(item.levels, own_x)))
            level_ni[:, i] = np.append(own_x.cumsum() - 1, -1)[level_ni[:, i]]
            short.append(f"{item.name} ({'; '.join(items[i].levels)})")
    text = (
        f"Taken to have fewer levels than the other items, as nobody chose the rest: "
        f"{listing(short, 20)}. If the rest were offered, list them all under 'Coding of the "
        "answers' (the key 'levels')."
    )
    return [info(text)] if short else []


def person_ids(data: Dataset, column: str) -> tuple[str, ...]:
    """One for each row."""
    people = Respondents.of(data, column)
    return tuple(people.ids[person] for person in people.person_r.tolist())


@dataclass(frozen=True)
class _Found:
    """The answers that occur in one column, in the column's own order."""

    name: str
    code_n: Ints
    keys: list[str]  # by code
    texts: dict[str, str]  # by key, without the codes for no answer
    numbers: dict[str, str]  # by key: the number that a labelled file holds behind it


def _found(data: Dataset, name: str, missing: set[str]) -> _Found:
    column = data.column(name)
    code_n, labels = column.levels()
    if len(labels) > MOST_LEVELS + len(missing):
        raise refuse(
            f"An item may have {MOST_LEVELS} levels, and this has {len(labels):,}.",
            f"Column '{name}'",
            "Remove it from the items, or group its values first.",
        )
    keys = [answer_key(label) for label in labels]
    behind = zip(column.texts or (), column.values or (), strict=False)
    numbers = {answer_key(text): number_text(value) for text, value in behind}
    pairs = zip(keys, labels, strict=True)
    texts = {key: text for key, text in pairs if not missing & {key, numbers.get(key)}}
    return _Found(name, code_n, keys, texts, numbers)


def read_items(
    data: Dataset, names: Sequence[str], levels: str, missing: str, *, ordered: bool = True
) -> tuple[list[Item], Ints]:
    """Items with the same answers share their levels, including any that one of them lacks."""
    skipped = {answer_key(word) for word in split_words(missing)}
    columns = [_found(data, name, skipped) for name in names]
    stated = {answer_key(word): word for word in split_words(levels)}
    stated = {key: word for key, word in stated.items() if key not in skipped}
    orders: dict[str, dict[str, str]] = {}
    families = _families(columns)
    for keys, family in families:
        # One list may give the order of several scales, one after another.
        foreign = {key for others, _ in families if not others & keys for key in others}
        own = {key: word for key, word in stated.items() if key not in foreign}
        order = _order(data, family, own, ordered)
        orders |= {column.name: order for column in family}
    items, level_ni = [], np.empty((data.size, len(names)), dtype=np.int16)
    for i, column in enumerate(columns):
        order = orders[column.name]
        place = {key: level for level, key in enumerate(order) if key in column.texts}
        level_ni[:, i] = np.array([*(place.get(key, -1) for key in column.keys), -1])[column.code_n]
        title = data.column(column.name).title
        items.append(Item(name=column.name, title=title, levels=tuple(order.values())))
    return items, level_ni


def _families(columns: list[_Found]) -> list[tuple[set[str], list[_Found]]]:
    """Columns that seem to have one response scale, with all their answers."""
    families: list[tuple[set[str], list[_Found]]] = []
    for column in sorted(columns, key=lambda column: -len(column.texts)):
        own = set(column.texts)
        for keys, family in families:
            alike = own <= keys or len(own & keys) > max(1, len(own) / 2) or are_numbers(own | keys)
            if alike and not any(_anchored_apart(column, other) for other in family):
                keys |= own
                family.append(column)
                break
        else:
            families.append((own, [column]))
    return families


def _anchored_apart(first: _Found, second: _Found) -> bool:
    """Whether one number has other words in each, as in '5: Very much' and '5: Very often'."""
    one, other = (
        {number: key for key in own.texts if (number := stated_number(key)) is not None}
        for own in (first, second)
    )
    return any(other.get(number, key) != key for number, key in one.items())


def _order(
    data: Dataset, family: list[_Found], stated: dict[str, str], ordered: bool
) -> dict[str, str]:
    """Each level's text by its key, lowest first."""
    texts = {key: text for column in family[::-1] for key, text in column.texts.items()}
    keys = list(texts)
    if stated.keys() & texts.keys():
        if unknown := [key for key in keys if key not in stated]:
            cause = "The list of levels lacks the answer"
            raise _bad_answers(data, family, unknown, cause)
        return stated
    numbers = {key: number for column in family[::-1] for key, number in column.numbers.items()}
    labelled = {numbers[key]: key for key in keys if key in numbers}
    if odd := doubtful(keys) or [labelled[number] for number in doubtful(list(labelled))]:
        raise _bad_answers(data, family, odd, "It is not clear whether this is a level:")
    if are_numbers(keys):
        return {key: key for key in number_order(keys)}
    if len(labelled) == len(keys):
        return {labelled[n]: texts[labelled[n]] for n in sorted(labelled, key=float)}
    # An order other than the alphabet's was set by the user.
    own = list(family[0].texts)
    arranged = len(own) == len(keys) and own != sorted(own, key=natural_key)
    order = own if arranged else keys if len(keys) == 1 else word_order(keys)
    letters = sum(bool(re.fullmatch("[a-f]{1,3}", key)) for key in keys)
    if order is None and ordered and letters > len(keys) / 2:
        raise refuse(
            f"The answers {quoted(texts.values(), 8)} look like a test's options, not yet marked.",
            f"Column '{family[0].name}'",
            "Put the right answers in the row below the headings, with 'Key' in place of a "
            "person's number, and import the file again. If the letters are grades, type them in "
            "order under 'Coding of the answers' (the key 'levels').",
        )
    if order is None and ordered:
        raise refuse(
            f"PrefLab cannot tell the order of the answers {quoted(texts.values(), 8)}.",
            f"Column '{family[0].name}'",
            "Type them, lowest first and with semicolons between, under 'Coding of the answers' "
            "(the key 'levels').",
        )
    return {key: texts[key] for key in order or keys}


def _bad_answers(data: Dataset, family: list[_Found], odd: list[str], cause: str) -> Exception:
    column = next(column for column in family if set(odd) & set(column.texts))
    codes = [code for code, key in enumerate(column.keys) if key in odd]
    return data.bad_cells(
        column.name,
        np.isin(column.code_n, codes),
        cause,
        "Under 'Coding of the answers', add it to 'Not answers' (the key 'missing'), or list all "
        "the levels in order (the key 'levels').",
    )


def read_grouping(data: Dataset, name: str) -> Grouping:
    group_n, labels = data.with_column(in_scale_order(data.column(name))).categories(name)
    if len(labels) > MOST_GROUPS and data.column(name).texts is None:
        return _thirds(name, data.numbers(name))
    if not 2 <= len(labels) <= MOST_GROUPS:
        raise refuse(
            f"A grouping needs from 2 to {MOST_GROUPS} groups, and this has "
            f"{counted(len(labels), 'group')}.",
            f"Column '{name}'",
            "Choose another column, or group its values first.",
        )
    return Grouping(name, labels, group_n)


def _thirds(name: str, values_n: Floats) -> Grouping:
    known = values_n[~np.isnan(values_n)]
    cuts = np.quantile(known, [1 / 3, 2 / 3], method="lower")
    cuts = np.unique(np.minimum(cuts, known[known < known.max()].max()))
    group_n = np.where(np.isnan(values_n), -1, np.searchsorted(cuts, values_n))
    ranges = [values_n[group_n == group] for group in range(len(cuts) + 1)]
    ends = [[number_text(float(f"{end:.6g}")) for end in (r.min(), r.max())] for r in ranges]
    return Grouping(name, tuple(f"{low} to {high}" for low, high in ends), group_n)
