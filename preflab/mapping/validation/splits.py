"""Which rows each split of a cross-validation holds out: always whole patients."""

from collections.abc import Sequence

import numpy as np

from preflab.core.problem import refuse
from preflab.core.record import Ints
from preflab.mapping.data.prepare import Sample
from preflab.mapping.data.spec import MappingSpec

_TENTHS = 10
_MOST_CELLS = 25_000_000


def held_out_rows(sample: Sample, spec: MappingSpec) -> Ints:
    """Row numbers (splits, most rows), padded with -1. They never depend on the outcome.

    Each run of ten random splits shares one shuffle of the patients and takes its tenths in turn.
    Every split is still a random 90/10 one, but their average settles far sooner.
    """
    if spec.held_out:
        return _padded(_given(sample, spec.held_out))
    patients = int(sample.patient_n.max()) + 1
    folded = spec.validation == "k-fold"
    count = spec.folds if folded else spec.repeats
    if folded and count > patients:
        cause = f"{patients} patients cannot fill {count} folds."
        raise refuse(cause, "The setting 'folds'", "Ask for fewer.")
    if not folded and count * len(sample.y_n) / _TENTHS > _MOST_CELLS:
        most = _MOST_CELLS * _TENTHS // len(sample.y_n)
        cause = f"With {len(sample.y_n):,} rows, the limit is {most:,} splits."
        raise refuse(cause, "The setting 'repeats'", "Ask for fewer, or use k-fold.")
    random, held = np.random.default_rng([spec.seed, 2]), list[Ints]()
    size = max(2, round(patients / _TENTHS))
    while len(held) < count:
        place_n = random.permutation(patients)[sample.patient_n]
        if folded:
            held += [np.flatnonzero(place_n % count == fold) for fold in range(count)]
        else:
            firsts = np.arange(_TENTHS) * patients // _TENTHS
            held += [np.flatnonzero((place_n - first) % patients < size) for first in firsts]
    return _padded(held[:count])


def _given(sample: Sample, splits: Sequence[Sequence[int]]) -> list[Ints]:
    held, place = list[Ints](), "The setting 'held_out'"
    for number, rows in enumerate(splits, start=1):
        if not rows or not 1 <= min(rows) <= max(rows) <= len(sample.used_r):
            cause = f"Split {number} must list rows from 1 to {len(sample.used_r):,}."
            raise refuse(cause, place, "Count the rows of the data from 1, without the header.")
        chosen_n = np.isin(np.flatnonzero(sample.used_r) + 1, rows)
        whole_n = np.isin(sample.patient_n, sample.patient_n[chosen_n])
        if (whole_n != chosen_n).any() or chosen_n.all() or not chosen_n.any():
            cause = f"Split {number} must hold out some patients, each with all their rows."
            raise refuse(cause, place, "List all of a patient's rows, or none.")
        held.append(np.flatnonzero(chosen_n))
    return held


def _padded(held: Sequence[Ints]) -> Ints:
    held_sh = np.full((len(held), max(map(len, held), default=0)), -1, dtype=np.int32)
    for split, rows in enumerate(held):
        held_sh[split, : len(rows)] = rows
    return held_sh
