"""Finding the people in a file whose only identifier numbers the tasks.

Axes: r rows, t tasks in the order of the file, n people.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import quoted
from preflab.core.record import Bools, Ints
from preflab.data.respondents import place_in_group
from preflab.numerics.grouping import distinct_rows

_FEWEST_PEOPLE = 10
_MOST_TASKS = 40  # longer runs are more likely sites or blocks
_SELDOM = 0.4  # of steps between tasks; a coin changes at half of them
_USUAL = 0.7
_FIRM = 0.9
_TWO_NUMBERS = re.compile(r"\D*(\d+)\D+\d+")


@dataclass(frozen=True)
class People:
    first_r: Ints  # the first row of each row's person
    sign: str  # what shows them, as a clause
    is_sure: bool
    columns: tuple[str, ...] = ()  # those without a role that were read

    @property
    def count(self) -> int:
        return len(np.unique(self.first_r))


def find_people(
    data: Dataset, identifier: str, attributes: Sequence[str], used: Collection[str]
) -> People | None:
    """`identifier` has a value for each task, and the `used` columns have other roles."""
    code_r, ids = data.column(identifier).coded()
    if len(ids) < 2 * _FEWEST_PEOPLE or code_r.min() < 0:
        return None
    first_t = np.sort(distinct_rows([code_r])[1])
    task_r = np.argsort(code_r[first_t])[code_r]
    steady = {}
    for column in data.columns:
        if column.name not in (identifier, *attributes, *used):
            own_r = np.nan_to_num(column.cells, nan=-np.pi)
            if (own_r == own_r[first_t][task_r]).all() and np.ptp(own_r):
                steady[column.name] = distinct_rows([own_r[first_t]])[0]
    card_t = _cards(data, attributes, task_r)
    labels = [ids[code] for code in code_r[first_t]]

    def divided(names: Sequence[str]) -> tuple[Bools, str, bool] | None:
        own = {name: steady[name] for name in names}
        cards = {"the same tasks recur in a cycle": card_t}
        cards |= {f"'{name}' recurs in a cycle": own_t for name, own_t in own.items()}
        found = _divisions(identifier, labels, own, cards)
        return next((one for one in found if _could_be_people(_sizes(one[0]))), None)

    if (division := divided(names := tuple(steady))) is None:
        return None
    starts_t, sign, is_sure = division
    # As few columns as give these people, so that one added later leaves a result up to date.
    tried = ((names[:count], divided(names[:count])) for count in range(len(names) + 1))
    read = next(own for own, found in tried if found and np.array_equal(found[0], starts_t))
    return People(first_t[starts_t][np.cumsum(starts_t) - 1][task_r], sign, is_sure, read)


def _could_be_people(sizes_n: Ints) -> bool:
    return bool(len(sizes_n) >= _FEWEST_PEOPLE and 2 <= np.median(sizes_n) <= _MOST_TASKS)


def _divisions(
    identifier: str, labels: list[str], steady: dict[str, Ints], cards: dict[str, Ints]
) -> Iterator[tuple[Bools, str, bool]]:
    """The tasks at which a person may start, by each kind of sign."""
    if all(parts := [_TWO_NUMBERS.fullmatch(label) for label in labels]):
        starts_t = _changes(np.array([int(part[1]) for part in parts if part]))
        if _usual_size(starts_t):
            yield starts_t, f"the first number in '{identifier}' stays the same", True
    slow = [name for name, own_t in steady.items() if _changes(own_t).mean() < _SELDOM]
    starts_t = np.logical_or.reduce(
        [np.arange(len(labels)) == 0, *(_changes(steady[n]) for n in slow)]
    )
    sign = f"neighbouring tasks agree in {quoted(slow, 3)}"
    if slow and (size := _usual_size(starts_t)):
        # Neighbours may be alike in everything that was recorded.
        person_t = np.cumsum(starts_t) - 1
        several_t = (_sizes(starts_t) % size == 0)[person_t]
        yield starts_t | (several_t & (place_in_group(person_t) % size == 0)), sign, len(slow) > 1
    for cycle, card_t in cards.items():
        if (cuts_t := _cycle_starts(card_t)) is not None and _usual_size(cuts_t) > 2:
            yield cuts_t, cycle, False
    # With unequal numbers of tasks, a new person shows by several things changing at once.
    changes = sum(_changes(steady[name]).sum() for name in slow)
    if len(slow) > len(steady) / 2 and changes > 1.5 * starts_t.sum():
        yield starts_t, sign, False


def _changes(values_t: Ints) -> Bools:
    return np.append(True, np.diff(values_t) != 0)


def _sizes(starts_t: Bools) -> Ints:
    return np.bincount(np.cumsum(starts_t) - 1)


def _usual_size(starts_t: Bools) -> int:
    """The number of tasks that most people have, or 0."""
    counts = np.bincount(_sizes(starts_t))
    return int(counts.argmax()) if counts.max() >= _USUAL * counts.sum() else 0


def _cards(data: Dataset, attributes: Sequence[str], task_r: Ints) -> Ints:
    """The same number for tasks that show the same profiles."""
    columns = (data.column(name).cells for name in attributes)
    profile_r, member_p = distinct_rows([np.zeros_like(task_r), *columns])
    token_p = np.random.default_rng(0).integers(2**40, size=len(member_p))
    return distinct_rows([np.bincount(task_r, token_p[profile_r])])[0]


def _cycle_starts(card_t: Ints) -> Bools | None:
    """A block of tasks ends where the next card is open, and nobody meets a card twice."""
    if len(card_t) < 3 * (card_t.max() + 1):
        return None
    step_t = distinct_rows([card_t[:-1], card_t[1:]])[0]
    share_t = np.bincount(step_t)[step_t] / np.bincount(card_t[:-1])[card_t[:-1]]
    if (share_t >= _FIRM).mean() < 0.5:
        return None
    starts_t = np.append(True, share_t < _FIRM) | (card_t == card_t[0])
    met: set[int] = set()
    for t, card in enumerate(card_t.tolist()):
        if starts_t[t] or card in met:
            starts_t[t], met = True, set()
        met.add(card)
    return starts_t
