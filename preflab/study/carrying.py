"""Carrying the user's own work on a result over to a new fit of it.

Axes: n people in both fits, a old classes, b new ones.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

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


def carried_over(old: Run, new: Run) -> Carried:
    """`new` with the notes and the View of `old`, each class's choices following its members."""
    choices, remarks = dict(old.view.choices), list[str]()
    earlier = {len(g.keys): g for g in old.fit.groupings(old.view)}
    for grouping in new.fit.groupings(old.view):
        if (before := earlier.get(len(grouping.keys))) is None:
            continue
        old_b, kept_b = _matched(before, grouping)
        choices = _moved(choices, before, grouping, old_b)
        if grouping.is_open:
            remarks += _remarks(before, old_b, kept_b)
    return Carried(new.replace(comment=old.comment, view=View(choices=choices)), tuple(remarks))


def _matched(old: Grouping, new: Grouping) -> tuple[list[int], list[float]]:
    """For each new class: the old one that it is, and how far their members are the same."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    place = {person: n for n, person in enumerate(old.ids)}
    pairs = [(place[person], n) for n, person in enumerate(new.ids) if person in place]
    old_n, new_n = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    if not pairs:
        return list(range(len(new.keys))), [0.0] * len(new.keys)
    old_na, new_nb = old.membership_nq[old_n], new.membership_nq[new_n]
    new_b, old_b = linear_sum_assignment(new_nb.T @ old_na, maximize=True)
    shared_b = np.minimum(old_na[:, old_b], new_nb).sum(axis=0)
    larger_b = np.maximum(old_na[:, old_b].sum(axis=0), new_nb.sum(axis=0))
    return old_b.tolist(), (shared_b / np.maximum(larger_b, 1e-12))[new_b].tolist()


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


def _remarks(old: Grouping, old_b: list[int], kept_b: list[float]) -> Iterator[str]:
    if old_b != sorted(old_b):
        yield "The classes have changed places. Their names have followed their members."
    doubtful = [
        f"'{old.names[a]}' ({kept:.0%})"
        for a, kept in zip(old_b, kept_b, strict=True)
        if kept < _SURE
    ]
    if doubtful:
        yield (
            f"Doubtful match: only part of the members of {listing(doubtful)} are the same people "
            "as before. Check that the names still fit."
        )
