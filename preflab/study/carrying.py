"""Carrying the user's own work on a result over to a new fit of it.

Axes: n people in both fits, a old classes, b new ones, m matched pairs.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from preflab.core.analysis import Grouping
from preflab.core.problem import listing
from preflab.core.result import View
from preflab.study.run import Run

_SURE = 0.75  # of a class's members, old and new, who must be the same people


@dataclass(frozen=True)
class Carried:
    run: Run
    remarks: tuple[str, ...]  # on the solution that is open


class _Match(NamedTuple):
    new: int
    old: int
    kept: float  # how far their members are the same


def carried_over(old: Run, new: Run) -> Carried:
    """`new` with the notes and the View of `old`, each class's choices following its members."""
    overruled, remarks = new.fit.overrules(old.fit), list[str]()
    choices = {key: value for key, value in old.view.choices.items() if key not in overruled}
    earlier, later = old.fit.groupings(old.view), new.fit.groupings(old.view)
    was_open = next((g for g in earlier if g.is_open), None)
    for grouping in later:
        before = next((g for g in earlier if len(g.keys) == len(grouping.keys)), None)
        if before is not None:
            matches = _matched(before, grouping)
            choices = _moved(choices, before, grouping, [match.old for match in matches])
        if grouping.is_open and was_open and was_open is not before:
            # What the user saw and named was another solution.
            matches = _matched(was_open, grouping)
            choices |= _sure_choices(old.view.choices, was_open, grouping, matches)
            remarks.append(_recount_remark(was_open, grouping, matches))
        elif grouping.is_open and before:
            remarks += _remarks(before, matches)
    return Carried(new.replace(comment=old.comment, view=View(choices=choices)), tuple(remarks))


def _matched(old: Grouping, new: Grouping) -> list[_Match]:
    """In the order of the new classes."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    place = {person: n for n, person in enumerate(old.ids)}
    pairs = [(place[person], n) for n, person in enumerate(new.ids) if person in place]
    old_n, new_n = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    old_na, new_nb = old.membership_nq[old_n], new.membership_nq[new_n]
    new_m, old_m = linear_sum_assignment(new_nb.T @ old_na, maximize=True)
    old_nm, new_nm = old_na[:, old_m], new_nb[:, new_m]
    larger_m = np.maximum(old_nm.sum(axis=0), new_nm.sum(axis=0))
    kept_m = np.minimum(old_nm, new_nm).sum(axis=0) / np.maximum(larger_m, 1e-12)
    return list(map(_Match, new_m.tolist(), old_m.tolist(), kept_m.tolist()))


def _sure_choices(
    choices: Mapping[str, str], old: Grouping, new: Grouping, matches: list[_Match]
) -> dict[str, str]:
    sure = [(old.keys[m.old], new.keys[m.new]) for m in matches if m.kept >= _SURE]
    return {
        target + key.removeprefix(own): value
        for own, target in sure
        for key, value in choices.items()
        if key == own or key.startswith(f"{own} ")
    }


def _recount_remark(old: Grouping, new: Grouping, matches: list[_Match]) -> str:
    found = {match.old for match in matches if match.kept >= _SURE}
    lost = [f"'{name}'" for a, name in enumerate(old.names) if a not in found]
    text = f"There are now {len(new.keys)} classes, where there were {len(old.keys)}."
    return f"{text} None of them clearly matches {listing(lost)}." if lost else text


def _moved(
    choices: Mapping[str, str], old: Grouping, new: Grouping, old_b: list[int]
) -> dict[str, str]:
    targets = {old.keys[a]: new.keys[b] for b, a in enumerate(old_b)}

    def target(key: str) -> str:
        own = next((k for k in targets if key == k or key.startswith(f"{k} ")), None)
        return key if own is None else targets[own] + key.removeprefix(own)

    moved = {target(key): value for key, value in choices.items()}
    for b, a in enumerate(old_b):
        # 'Class 2' stays these people's name, since filters and figure edits may know them by it.
        if new.named and a != b and not moved.get(new.keys[b], "").strip():
            moved[new.keys[b]] = old.names[a]
    reference = f"reference_class:{len(old_b)}"
    if new.named and (reference in choices or old_b[0] != 0):
        places = {str(a + 1): str(b + 1) for b, a in enumerate(old_b)}
        moved[reference] = places.get(choices.get(reference, "1"), "1")
    return moved


def _remarks(old: Grouping, matches: list[_Match]) -> Iterator[str]:
    if any(match.new != match.old for match in matches):
        yield "The classes have changed places. Their names have followed their members."
    doubtful = [f"'{old.names[m.old]}' ({m.kept:.0%})" for m in matches if m.kept < _SURE]
    if doubtful:
        yield (
            f"Doubtful match: only part of the members of {listing(doubtful)} are the same people "
            "as before. Check that the names still fit."
        )
