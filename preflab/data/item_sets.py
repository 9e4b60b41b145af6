"""The sets of items in a file that could each be analysed, by their names and their answers."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, groupby, pairwise, takewhile
from typing import Any

import numpy as np

from preflab.core.dataset import Column, Dataset, level_key
from preflab.core.problem import Note, info, listing
from preflab.core.proposal import Answer, Question
from preflab.core.record import Floats
from preflab.data.column_names import squeezed
from preflab.data.ordered_scales import in_scale_order
from preflab.data.questionnaires import is_numbered, is_summary, questionnaires
from preflab.data.study_columns import (
    first_visit,
    is_background,
    is_bookkeeping,
    is_grouping,
    visits,
)
from preflab.data.totals import totals
from preflab.data.worded_headings import grids, list_starts

Items = tuple[str, ...]

_MOST_LEVELS = 15
_LONGEST_SCALE = 11
_FEWEST_ITEMS = 3
_FEWEST_UNNAMED = 5  # fewer neighbours share a scale by chance
_LEAST_CORRELATION, _LEAST_LOADING = 0.35, 0.2
_YES_NO = {"yes", "no"}
_ROWS = 2000
_FEWEST_ROWS = 20  # in fewer, one item can follow from another by chance


def item_sets(data: Dataset, *, with_scores: bool = False) -> list[Items]:
    """Those that share a stem, and runs of other neighbours on one scale, in the file's order."""
    head = data.take(np.arange(min(data.size, _ROWS)))
    made = set() if with_scores else scores_in(head)
    columns = {c.name: c for c in head.columns if could_be_an_item(c) and c.name not in made}
    place = {name: index for index, name in enumerate(data.names)}
    found = visits(data.names)
    asked = Counter(text for text, _ in found.values())
    # 'Weight change' is a symptom, unless there is a 'weight' too.
    when = {name: time if asked[text] > 1 else None for name, (text, time) in found.items()}
    # Headings in plain words share their first word by chance, as in 'Difficulty bending'.
    stemmed = [
        items
        for items in questionnaires(list(columns))
        if (is_numbered(items) or grids(items) or (len(items) > 3 and " " not in "".join(items)))
        and mostly_alike([columns[name] for name in items])
    ]
    named = {name for items in stemmed for name in items}
    sets = [without_copies(head, items) for items in stemmed]
    runs: list[list[Column]] = [[]]
    for column in head.columns:
        if column.name in named or column.name not in columns or is_summary(column.name):
            if len(column.coded()[1]) > 1:  # an item that nobody has does not end a list
                runs.append([])
        elif (
            runs[-1]
            and same_scale(runs[-1][0], column)
            and when[runs[-1][0].name] == when[column.name]
        ):
            runs[-1].append(column)
        else:
            runs.append([column])
    parts = (part for run in runs for part in by_scale(run))
    sets += [tuple(c.name for c in part) for part in parts if len(part) >= _FEWEST_UNNAMED]
    own = (items for items in sets if not _are_recoded(items, columns))
    return sorted(own, key=lambda items: place[items[0]])


def scores_in(data: Dataset) -> set[str]:
    """Unnumbered columns with more or higher values than a response scale, or with fractions;
    and all of a family, such as 'qol_pain' and 'qol_mood', most of which are like that."""

    def is_score(column: Column) -> bool:
        values_n = column.cells[:_ROWS][~column.missing[:_ROWS]]
        fractions = (values_n % 1 > 0).sum() > 0.1 * len(values_n)
        high = (values_n > _LONGEST_SCALE).sum() > len(values_n) / 2 and (values_n % 5).any()
        high = high and len(np.unique(values_n)) > _FEWEST_UNNAMED  # a few such are codes
        return bool(fractions or high or len(np.unique(values_n)) > _LONGEST_SCALE)

    plain = [c for c in data.columns if c.texts is None and not is_numbered([c.name])]
    found = {column.name for column in plain if is_score(column)}
    found |= _short_sums(plain)
    families = defaultdict(list)
    for name in (column.name for column in plain if not is_summary(column.name)):
        if stem := re.match(r"[^\W\d_]{2,}(?=[._]\w)", name):
            families[stem[0]].append(name)
    like = (own for own in families.values() if len(found.intersection(own)) > max(len(own) / 2, 1))
    return found.union(*like)


def _short_sums(columns: Sequence[Column]) -> set[str]:
    """Several that run from 2 to 8, say, where many people stand at that floor: no scale begins
    there, but the sum of two answers does."""
    alike, floored = defaultdict(list), set()
    for column in columns:
        values, counts = np.unique(column.cells[~column.missing], return_counts=True)
        if len(values) >= _FEWEST_UNNAMED and values[0] > 1 and (np.diff(values) == 1).all():
            alike[ends := (values[0], values[-1])].append(column.name)
            floored |= {ends} if counts[0] >= max(_FEWEST_ROWS, 0.1 * counts.sum()) else set()
    return {name for ends in floored if len(alike[ends]) >= _FEWEST_ITEMS for name in alike[ends]}


def added_up(data: Dataset) -> list[Items]:
    """The sets of items whose total or mean the file holds, the shortest first."""
    made = scores_in(data)
    sets = (own for own in totals(data).values() if made.isdisjoint(own))
    return sorted(dict.fromkeys(own for own in sets if len(own) >= _FEWEST_ITEMS), key=len)


def as_its_owner_scored(data: Dataset, items: Items) -> Items:
    """The set that the file has a total of, if it is about these items or holds them all."""
    sets = added_up(data) if items else []
    around = [own for own in sets if {*items} <= {*own}]
    if items in around:
        return items
    return next((own for own in sets if _nearly_the_same(own, items)), (*around, items)[0])


def _nearly_the_same(first: Items, second: Items) -> bool:
    return len({*first} & {*second}) >= 0.8 * len({*first, *second})


def by_scale(run: Sequence[Column]) -> list[Sequence[Column]]:
    """Cut where many items from 0 to 3, say, give way to many from 0 to 4, or headings do."""
    starts, place, scale = [0], 0, None
    for levels, own in groupby(run, lambda column: column.coded()[1]):
        if (size := len(list(own))) >= _FEWEST_UNNAMED:
            starts += [place] if scale not in (None, levels) else []
            scale = levels
        place += size
    starts += list_starts([column.name for column in run])
    return [run[first:last] for first, last in pairwise([*sorted(set(starts)), len(run)])]


def _wholes(data: Dataset, sets: Sequence[Items]) -> list[Items]:
    """Sets that are also one together: subscales with one prefix, or items that take turns."""
    place = {name: index for index, name in enumerate(data.names)}
    groups: list[list[Items]] = []
    for items in sets:
        if groups and (
            _take_turns(groups[-1][0], items, place)
            or _prefix(groups[-1][0]) == _prefix(items) != ""
        ):
            groups[-1].append(items)
        else:
            groups.append([items])
    first = [data.column(items[0]) for items in sets]
    if first and all(same_scale(first[0], column) for column in first):
        groups.append(list(sets))
    joined = (sorted(chain(*own), key=place.__getitem__) for own in groups if len(own) > 1)
    return [tuple(names) for names in joined if first_visit(names) == names]


def _short_subscales(data: Dataset) -> list[Items]:
    """Numbered neighbours that begin alike, as 'qolpain1', 'qolpain2' and 'qolmood1' do."""

    def start(column: Column) -> str:
        found = re.fullmatch(r"([^\W\d_]{3})\D*\d+", column.name)
        return found[1] if found and could_be_an_item(column) else ""

    head = data.take(np.arange(min(data.size, _ROWS)))
    runs = (list(run) for letters, run in groupby(head.columns, start) if letters)
    alike = ([c.name for c in run] for run in runs if all(same_scale(run[0], c) for c in run))
    return [
        without_copies(head, names)
        for names in alike
        if len(names) >= _FEWEST_UNNAMED
        and first_visit(names) == names
        and len({name.rstrip("0123456789") for name in names}) > 1
    ]


def with_interleaved(data: Dataset, items: Items) -> Items:
    """With any sets whose items take turns with these, as several symptoms at several ages do."""
    place = {name: index for index, name in enumerate(data.names)}
    beside = (own for own in item_sets(data) if items and _take_turns(items, own, place))
    return tuple(first_visit(sorted({*items, *chain(*beside)}, key=place.__getitem__)))


def with_its_subscales(data: Dataset, items: Items) -> Items:
    """The whole questionnaire, if these items are one of its parts and too few to stand alone."""
    if not 0 < len(items) < _FEWEST_UNNAMED:
        return items
    wholes = (own for own in _short_subscales(data) if {*items} < {*own})
    return next(wholes, ()) or _with_like_neighbours(data, items)


def _with_like_neighbours(data: Dataset, items: Items) -> Items:
    """The unbroken run that has their very answers, if it holds no longer questionnaire."""
    head, earliest = data.take(np.arange(min(data.size, _ROWS))), set(first_visit(data.names))
    levels = head.column(items[0]).coded()[1]

    def is_alike(column: Column) -> bool:
        usable = column.name in earliest and not is_summary(column.name)
        return usable and could_be_an_item(column) and column.coded()[1] == levels

    runs = ([c.name for c in run] for alike, run in groupby(head.columns, is_alike) if alike)
    run = next((own for own in runs if {*items} <= {*own}), [])
    is_one = all(len(own) < _FEWEST_UNNAMED for own in questionnaires(run))
    # One neighbour alone is more likely to describe the person.
    return without_copies(head, run) if is_one and len(run) > len(items) + 1 else items


def _by_wave(sets: Sequence[Items]) -> list[Items]:
    """Sets that all end in the same numbers, as 'cough_98' and 'cough_03' do, by that number."""
    waves = defaultdict(list)
    for name in chain(*sets):
        waves["".join(re.findall(r"\d+$", name))].append(name)
    is_repeat = len(sets) > len(waves) and all(len(own) == len(sets) for own in waves.values())
    return [tuple(own) for own in waves.values()] if is_repeat and "" not in waves else []


def cohesion(data: Dataset, items: Sequence[str]) -> float:
    """About the items' mean correlation, whichever way each runs."""
    z_ni = standardised(data, items)
    return float((np.linalg.eigvalsh(z_ni.T @ z_ni)[-1] - 1) / max(len(items) - 1, 1))


def standardised(data: Dataset, items: Sequence[str]) -> Floats:
    """Columns of length 1, with 0 for a missing answer."""
    columns = (in_scale_order(data.column(name)) for name in items)
    x_ni = np.column_stack([np.where(c.missing, np.nan, c.cells)[:_ROWS] for c in columns])
    x_ni = np.nan_to_num(x_ni - np.nansum(x_ni, axis=0) / np.isfinite(x_ni).sum(axis=0).clip(1))
    z_ni: Floats = x_ni / np.linalg.norm(x_ni, axis=0).clip(1e-9)
    return z_ni


def _take_turns(first: Items, second: Items, place: Mapping[str, int]) -> bool:
    return place[second[0]] < place[first[-1]] and place[first[0]] < place[second[-1]]


def _prefix(items: Items) -> str:
    found = re.match(r"[^\W\d_]{2,}(?=[\W_])|[^\W\d_]{3,}(?=\d)", items[0])
    return found[0] if found else ""


def could_be_an_item(column: Column) -> bool:
    few = 1 < len(np.unique(column.cells[~column.missing])) <= _MOST_LEVELS
    return few and not is_bookkeeping(column) and not is_background(column.name)


def same_scale(first: Column, second: Column) -> bool:
    one, other = (set(map(level_key, column.coded()[1])) for column in (first, second))
    # A rare symptom lacks the higher answers. Among numbers, 0 and 1 could be any question's.
    if (one < other or other < one) and sum(t.lower().islower() for t in one & other - _YES_NO) > 1:
        return True
    many = min(len(one), len(other)) > _LONGEST_SCALE
    return many or len(one & other) >= 0.6 * len(one | other)


def mostly_alike(columns: Sequence[Column]) -> bool:
    """Whether most have about as many levels, as a survey's 'Q1' to 'Q4' on background do not."""
    counts = [len(column.coded()[1]) for column in columns]
    middle = columns[int(np.argsort(counts)[len(counts) // 2])]
    usual = len(middle.coded()[1])
    alike = sum(
        count == usual or (count <= _LONGEST_SCALE and same_scale(middle, column))
        for count, column in zip(counts, columns, strict=True)
    )
    return alike > len(columns) / 2


def without_strays(data: Dataset, names: Sequence[str]) -> list[str]:
    """Items with no common stem stand together: a few far away only share their scale."""
    wanted = set(names)
    varied = (c.name for c in data.columns if c.name in wanted or len(c.coded()[1]) > 1)
    blocks = (list(block) for own, block in groupby(varied, wanted.__contains__) if own)
    longest = max(blocks, key=len, default=[])
    together = len(longest) >= max(_FEWEST_UNNAMED, len(names) / 2)
    if not together or questionnaires(names) == [list(names)]:
        return list(names)
    return [c.name for c in max(by_scale([data.column(name) for name in longest]), key=len)]


def without_other_scales(data: Dataset, items: Sequence[str]) -> list[str]:
    """Among items with no common stem, one with other answers than most must go with them."""
    answers = {name: frozenset(data.column(name).coded()[1]) for name in items}
    usual, uses = next(iter(Counter(answers.values()).most_common(1)), (frozenset(), 0))
    if uses < max(_FEWEST_UNNAMED, len(items) / 2) or questionnaires(items) == [list(items)]:
        return list(items)

    def is_on_scale(column: Column) -> bool:
        """A few slips or codes leave it an item."""
        code_n, texts = column.coded()
        return bool(np.isin(texts, list(usual))[code_n[code_n >= 0]].mean() > 0.9)

    core = [name for name in items if is_on_scale(data.column(name))]
    z_ni = standardised(data, items)
    core_ni = z_ni[:, np.isin(items, core)]
    trait_n = core_ni @ np.linalg.eigh(core_ni.T @ core_ni)[1][:, -1]
    r_i = np.abs(trait_n @ z_ni) / max(np.linalg.norm(trait_n), 1e-9)
    return [name for name, r in zip(items, r_i, strict=True) if name in core or r > _LEAST_LOADING]


def with_neighbours(data: Dataset, items: Sequence[str]) -> list[str]:
    """With adjoining items that were passed over for their names, as 'age' and 'time' are in a
    test of memory. They have the same answers, and go with the total as the others do."""
    columns = [data.column(name) for name in items]
    if len(items) < _FEWEST_UNNAMED or is_numbered(items) or any(c.texts for c in columns):
        return list(items)
    x_ni = np.column_stack([column.as_floats()[0] for column in columns])
    known_n, scale = ~np.isnan(x_ni).any(axis=1), columns[0].coded()[1]
    total_n = x_ni.sum(axis=1)

    def goes_with(values_n: Floats, rest_n: Floats) -> float:
        both_n = known_n & ~np.isnan(values_n)
        varied = both_n.sum() >= _FEWEST_ROWS and np.ptp(values_n[both_n]) * np.ptp(rest_n[both_n])
        return float(np.corrcoef(values_n[both_n], rest_n[both_n])[0, 1]) if varied else 0.0

    least = max(_LEAST_CORRELATION, 0.8 * min(goes_with(x_n, total_n - x_n) for x_n in x_ni.T))

    def belongs(column: Column) -> bool:
        alike = column.kind == "numeric" and column.coded()[1] == scale
        named = is_grouping(column.name) or is_summary(column.name)
        return alike and not named and goes_with(column.as_floats()[0], total_n) >= least

    first, last = (data.names.index(name) for name in (items[0], items[-1]))
    before = [column.name for column in takewhile(belongs, data.columns[:first][::-1])]
    return [*before[::-1], *items, *(c.name for c in takewhile(belongs, data.columns[last + 1 :]))]


def _is_made_from(copy: Column, item: Column) -> bool:
    """Whether it has the item's name with a mark, and recodes its answers: 'pss4r' or 'Rpss4'."""
    longer, name = squeezed(copy.name), squeezed(item.name)
    if longer == name or name not in longer or re.search(r"\d", longer.replace(name, "", 1)):
        return False
    both_r = ~copy.missing & ~item.missing
    pairs = set(zip(item.cells[both_r].tolist(), copy.cells[both_r].tolist(), strict=True))
    return bool(both_r.sum() >= _FEWEST_ROWS) and len(pairs) == len(dict(pairs))


def _follows_up(later: Column, item: Column) -> bool:
    """As 'knee_both_sides' does 'knee': those who said no to that all have one answer, or none."""
    rest = later.name.removeprefix(item.name)
    if rest == later.name or not re.fullmatch(r"[\W_]+[^\W\d]{3}\D*", rest):
        return False
    code_r, levels = item.coded()
    if len(levels) != 2 or _is_made_from(later, item):
        return False
    groups = (later.coded()[0][code_r == code] for code in (0, 1))
    return any(len(own) >= _FEWEST_ROWS and len(np.unique(own[own >= 0])) < 2 for own in groups)


def without_copies(data: Dataset, names: Sequence[str]) -> Items:
    """Each item once: as its owner reversed it, but not as they shortened its scale, and without
    the questions that follow it up."""
    columns, spare = [data.column(name) for name in names], set()
    for item in columns:
        spare |= {other.name for other in columns if _follows_up(other, item)}
        for copy in (other for other in columns if _is_made_from(other, item)):
            spare.add(item.name if len(copy.coded()[1]) == len(item.coded()[1]) else copy.name)
    return tuple(name for name in names if name not in spare)


def _are_recoded(items: Items, columns: Mapping[str, Column]) -> bool:
    others = [column for name, column in columns.items() if name not in items]
    return all(any(_is_made_from(columns[name], other) for other in others) for name in items)


def set_label(items: Sequence[str]) -> str:
    return f"'{items[0]}' to '{items[-1]}' ({len(items)})" if len(items) > 1 else f"'{items[0]}'"


def which_set(
    text: str, key: str, sets: Iterable[Items], settings: Callable[[Items], Mapping[str, Any]]
) -> Question | None:
    """A choice between sets of columns for the setting `key`, if there is more than one."""
    distinct = dict.fromkeys(filter(None, sets))
    answers = tuple(Answer(set_label(items), settings(items)) for items in distinct)
    if len(answers) < 2:
        return None
    return Question(text, f"The setting '{key}'", answers, f"List the columns under '{key}'.")


def which_questionnaire(
    data: Dataset, key: str, proposed: Items, settings: Callable[[Items], Mapping[str, Any]]
) -> Question | None:
    sets = item_sets(data)
    # A set that differs from the proposal by an item or two is no other questionnaire.
    others = (own for own in sets if not _nearly_the_same(own, proposed))
    text = "The data hold several sets of items. Which do you want to analyse?"
    wholes = (*added_up(data), *_wholes(data, sets), *_short_subscales(data))
    place = {name: index for index, name in enumerate(data.names)}
    wholes += (*_by_wave([own for own in sets if _take_turns(sets[0], own, place)]),)
    return which_set(text, key, (proposed, *others, *wholes), settings)


def other_questionnaires(data: Dataset, used: Sequence[str]) -> list[Note]:
    """Offers the sets of items that an analysis does not use."""
    others = [set_label(items) for items in item_sets(data) if not set(items) & set(used)]
    text = f"The data hold other items, which can be chosen instead: {listing(others)}."
    return [info(text)] if others else []
