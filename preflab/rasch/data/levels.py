"""Putting an item's possible answers in order, or saying why that is not safe."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from preflab.core.dataset import level_key, number_text, plain_number
from preflab.core.record import Bools, Floats, Ints
from preflab.data.ordered_scales import means_no_answer, stated_number

_WELL_USED = 10


def split_words(text: str) -> list[str]:
    """A typed list. Commas separate it only if it has no semicolons."""
    return [word.strip() for word in text.split(";" if ";" in text else ",") if word.strip()]


def answer_key(text: str) -> str:
    """The form in which answers are compared, so that '1.0' is '1'."""
    number = plain_number(text.strip())
    return level_key(text) if number is None else number_text(number)


def are_numbers(keys: Iterable[str]) -> bool:
    return all(plain_number(key) is not None for key in keys)


def doubtful(keys: Sequence[str]) -> list[str]:
    """Answers that look like codes for 'no answer', or slips, more than like levels."""
    numbers = sorted((key for key in keys if are_numbers([key])), key=float)
    words = [key for key in keys if key not in numbers]
    if words:
        found = [word for word in words if means_no_answer(word)]
        if not found and None not in map(stated_number, keys):
            stated = {str(stated_number(key)): key for key in keys}
            return [stated[number] for number in doubtful(list(stated))] if numbers else []
        return found or (words if len(numbers) > len(words) else [])
    values = np.array(numbers, dtype=float)
    if len(values) < 3:
        return []
    whole = values[values % 1 == 0]
    if len(whole) > 2 and (np.diff(whole) == 1).all() and np.ptp(np.diff(values)) > 1e-9:
        # Means that were filled in for skipped items fall unevenly between the levels.
        return [key for key in numbers if float(key) % 1]
    return _apart(numbers, values)


def _apart(numbers: list[str], values: Floats) -> list[str]:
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
