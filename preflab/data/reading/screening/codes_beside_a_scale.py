"""Codes for no answer that touch a scale: 0 below one that starts at 1, or 6 above one of 1 to 5.

The value does not give the code away, but the people do. Those who give a real end of the scale
stand further out on the other items than those who give the next level. Those who skip an item,
or to whom it does not apply, are like everyone else.

Axes: n persons, i items.
"""

from collections.abc import Collection, Sequence

import numpy as np

from preflab.core.dataset import Column, Dataset, number_text, plain_number
from preflab.core.problem import Note, quoted, warning
from preflab.core.record import Bools, Floats
from preflab.data.item_sets import item_sets
from preflab.data.steps.missing import likely_codes

_FEWEST_ITEMS = 4
_FEWEST_LEVELS = 4  # with the 0, which among three may be a choice task's opt-out
_FEWEST_PEOPLE = 5
_MOST_ROWS = 20_000
_LARGEST_SHARE = 0.1
_HIGHEST_END = 11
_MOST_SHARED = 0.25
_LEAST_DEPTH = 0.5  # SDs below the mean, of those who give 1; with less, the items are no scale
_CLEAR_Z, _CERTAIN_Z = 3.0, 4.0  # the second if the scale with its end is a usual one
_USUAL_SCALES = {(0, 3), (0, 4), (0, 6), (0, 10), (1, 4), (1, 5), (1, 7), (1, 10)}
_CLIFF = 40


def codes_beside_a_scale(data: Dataset, names: Collection[str] | None) -> dict[str, dict[str, int]]:
    """By column, the code with its count. Only sets with one of the `names` are looked at."""
    found: dict[str, dict[str, int]] = {}
    # Finding the sets takes time in a wide file, and few files need it.
    suspects = {column.name for column in data.columns if _has_a_rare_end(column)}
    if len(suspects) < _FEWEST_ITEMS or (names is not None and suspects.isdisjoint(names)):
        return found
    for items in item_sets(data):
        columns = [c for c in map(data.column, items) if c.kind == "numeric" and c.values is None]
        if len(columns) < _FEWEST_ITEMS or (names is not None and set(items).isdisjoint(names)):
            continue
        answer_ni = np.column_stack([_answers(column) for column in columns])
        for end in _ends(answer_ni):
            if _end_is_a_code(answer_ni, end):
                for column, count in zip(columns, (answer_ni == end).sum(axis=0), strict=True):
                    if count:
                        found.setdefault(column.name, {})[number_text(end)] = int(count)
    return found


def _has_a_rare_end(column: Column) -> bool:
    if column.kind != "numeric":
        return False
    values_n = column.as_floats()[0]
    top = np.max(values_n, initial=0, where=values_n <= _HIGHEST_END)
    most = _LARGEST_SHARE * np.isfinite(values_n).sum()
    return any(0 < (values_n == end).sum() <= most for end in (0, top))


def _answers(column: Column) -> Floats:
    values_n = column.as_floats()[0]
    codes = [number for code in likely_codes(column) if (number := plain_number(code))]
    return np.where(np.isin(values_n, codes), np.nan, values_n)


def _is_usual(answer_ni: Floats) -> bool:
    return (float(np.nanmin(answer_ni)), float(np.nanmax(answer_ni))) in _USUAL_SCALES


def _end_is_a_code(answer_ni: Floats, end: float) -> bool:
    from_end_ni = np.abs(answer_ni - end)[:: 1 + len(answer_ni) // _MOST_ROWS]
    zero_ni = from_end_ni == 0
    if zero_ni.sum() > _LARGEST_SHARE * np.isfinite(from_end_ni).sum():
        return False
    if _are_design_levels(from_end_ni):
        return False
    usual = _is_usual(answer_ni)
    spread = zero_ni.any(axis=0).sum() >= _FEWEST_ITEMS
    return spread and _zero_is_no_level(from_end_ni, _CERTAIN_Z if usual else _CLEAR_Z)


def _are_design_levels(from_end_ni: Floats) -> bool:
    """A few columns run further than the rest, and show each level about equally often."""
    for longer_i in ((from_end_ni <= step).any(axis=0) for step in (0, 1)):
        own_ni = from_end_ni[:, longer_i]
        counts = np.unique(own_ni[np.isfinite(own_ni)], return_counts=True)[1]
        if 0 < longer_i.mean() < 0.5 and counts.max() < 2 * counts.min():
            return True
    return False


def _zero_is_no_level(answer_ni: Floats, least_z: float) -> bool:
    """The answers are counted from the end that is in doubt."""
    zero_ni, levels = answer_ni == 0, np.unique(answer_ni[~np.isnan(answer_ni)])
    if len(levels) < _FEWEST_LEVELS or (levels != np.arange(len(levels))).any():
        return False
    standing_ni = _standing(np.where(zero_ni, np.nan, answer_ni))
    zero_ni &= np.isfinite(standing_ni)
    one_ni = (answer_ni == 1) & np.isfinite(standing_ni)
    people = [own_ni.any(axis=1).sum() for own_ni in (zero_ni, one_ni)]
    if min(people) < _FEWEST_PEOPLE:
        return False
    # Someone who lacks one symptom altogether gives a real 0 to its closest item too.
    closest_i = np.abs(_correlations(np.where(answer_ni == 0, np.nan, answer_ni))).argmax(axis=1)
    if (answer_ni[:, closest_i] == 0)[zero_ni].mean() > _MOST_SHARED:
        return False
    (mean_i, count_i), (next_i, _) = (_means(standing_ni, own) for own in (zero_ni, one_ni))
    # Real zeros may gather in a few items that say little of the trait, at any level.
    depth = -np.average(next_i, weights=zero_ni.sum(axis=0))
    lead, se = standing_ni[zero_ni].mean() + depth, np.sqrt(1 / people[0] + 1 / people[1])
    # Where some people misread reversed items, real zeros are extreme both ways and cancel out.
    extreme = (np.abs(mean_i) > np.maximum(depth / 2, _CLEAR_Z / np.sqrt(count_i))).sum()
    if extreme > (len(mean_i) // 8 if lead > max(depth, 2 * _CLEAR_Z * se) else 0):
        return False
    return bool(depth > _LEAST_DEPTH and lead > max(depth / 2, least_z * se))


def doubtful_ends(data: Dataset, names: Sequence[str], codes: Sequence[str] = ()) -> list[Note]:
    """Ends of an analysis's items that look like codes, but not clearly enough to be proposed."""
    columns = [c for c in map(data.column, names) if c.texts is None and not c.missing.all()]
    if len(columns) < _FEWEST_ITEMS:
        return []
    answer_ni = np.column_stack([_answers(column) for column in columns])
    answer_ni[np.isin(answer_ni, np.array([*map(plain_number, codes)], dtype=float))] = np.nan
    notes = _filled_in(columns, answer_ni)
    for end in _ends(answer_ni):
        holders = (c for c, own in zip(columns, answer_ni.T, strict=True) if end in own)
        open_ = [c.name for c in holders if number_text(end) not in c.real_codes]
        if open_ and not _end_is_a_code(answer_ni, end) and _is_odd(answer_ni, end):
            notes.append(
                warning(
                    f"In {quoted(open_, 4)}, {number_text(end)} was counted as a level, but looks "
                    "like a code for no answer or a slip. If it is, make it a missing code in the "
                    "Data workspace. If not, make the column categorical there."
                )
            )
    return notes


def _filled_in(columns: Sequence[Column], answer_ni: Floats) -> list[Note]:
    """One fraction among an item's whole numbers is its mean, put in for those who skipped it."""
    fractions = (np.unique(answer_n[answer_n % 1 > 0]) for answer_n in answer_ni.T)
    pairs = zip(columns, fractions, strict=True)
    names = [c.name for c, own in pairs if len(own) == 1 and own[0] % 0.25 and not c.real_codes]
    text = (
        f"In {quoted(names, 4)}, a fraction was counted as a level, but looks like a mean that "
        "stands in for no answer. If it is, make it a missing code in the Data workspace."
    )
    return [warning(text)] if names else []


def _ends(answer_ni: Floats) -> tuple[float, ...]:
    answers = answer_ni[~np.isnan(answer_ni)]
    if not answers.size:
        return ()
    return (0.0, float(answers.max())) if answers.min() == 0 else (float(answers.max()),)


def _is_odd(answer_ni: Floats, end: float) -> bool:
    from_end_ni = np.abs(answer_ni - end)
    at_end_i, next_i, third_i = ((from_end_ni == step).sum(axis=0) for step in range(3))
    if not third_i.any():  # it stands apart from the scale
        return bool(not next_i.any() and _CLIFF * at_end_i.max() < len(answer_ni))
    in_few = (at_end_i > 0).mean() < 0.5
    if _is_usual(answer_ni) and not in_few:
        return False
    # A real end is not so rare beside two levels that are both well used.
    is_cliff = _CLIFF * at_end_i.sum() < next_i.sum() > third_i.sum() / 2
    if is_cliff and at_end_i.max() * _CLIFF < next_i[at_end_i.argmax()]:
        return True
    return _zero_is_no_level(from_end_ni[:: 1 + len(answer_ni) // _MOST_ROWS], _CLEAR_Z)


def _means(standing_ni: Floats, own_ni: Bools) -> tuple[Floats, Floats]:
    count_i = np.maximum(own_ni.sum(axis=0), 1)
    return np.where(own_ni, standing_ni, 0).sum(axis=0) / count_i, count_i


def _standing(answer_ni: Floats) -> Floats:
    """Each person's standard score on the other items, each turned the way of this one.

    NaN for those who answered half of the items or fewer.
    """
    answered_ni = ~np.isnan(answer_ni)
    z_ni, r_ii = _standardised(answer_ni), _correlations(answer_ni)
    rest_ni = z_ni @ r_ii / np.maximum(answered_ni @ np.abs(r_ii), 1e-9)
    known_n1 = answered_ni.mean(axis=1, keepdims=True) > 0.5
    return np.where(known_n1, _standardised(np.where(known_n1, rest_ni, np.nan)), np.nan)


def _correlations(answer_ni: Floats) -> Floats:
    """With 0 on the diagonal."""
    z_ni = _standardised(answer_ni)
    r_ii: Floats = z_ni.T @ z_ni / len(z_ni)
    np.fill_diagonal(r_ii, 0)
    return r_ii


def _standardised(x_ni: Floats) -> Floats:
    """With 0 where a value is missing."""
    count_i = np.maximum(np.isfinite(x_ni).sum(axis=0), 1)
    centred_ni = np.nan_to_num(x_ni - np.nansum(x_ni, axis=0) / count_i)
    z_ni: Floats = centred_ni / np.maximum(np.sqrt((centred_ni**2).sum(axis=0) / count_i), 1e-9)
    return z_ni
