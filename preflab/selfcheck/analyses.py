"""Running an analysis's example, and comparing its numbers with the stored ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preflab.core.progress import Progress
from preflab.core.result import Result
from preflab.selfcheck.step import Outcome
from preflab.selfcheck.stored import Expected, Stored, stored
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.run import Run
from preflab.study.running import example_study

# Two runs differ by √2 deviations, estimated from 21 runs, and a hundred numbers must all pass.
_SPREADS = 8
_MOST_LISTED = 10
RULE = (
    "Two numbers agree if they differ by at most 0.01%. That allowance is never less than "
    "0.000001, and never more than 0.001 plus one part in ten million. Rounding differs between "
    "computers and can send a sampler or a search down another path; where a line says so, a "
    f"number may also differ by {_SPREADS} times its standard deviation over other random seeds."
)


def allowance(value: float) -> float:
    return 1e-4 * min(max(abs(value), 0.01), 10) + 1e-7 * abs(value)


@dataclass(frozen=True)
class _Pair:
    place: str
    source: str
    wanted: float | None
    found: object
    spread: float

    def within(self, spreads: float) -> bool:
        if self.wanted is None or not isinstance(self.found, int | float):
            return self.wanted is None and self.found is None
        return abs(self.found - self.wanted) <= allowance(self.wanted) + spreads * self.spread

    def __str__(self) -> str:
        found, wanted = (
            f"{v:.9g}" if isinstance(v, float) else v for v in (self.found, self.wanted)
        )
        return f"{self.place}: found {found}, expected {wanted}"


def data_total(study: Study) -> float:
    columns = (column for item in study.all(DataItem) for column in item.source.columns)
    return sum(float(np.nansum(np.abs(column.cells))) for column in columns)


def check_analysis(key: str, progress: Progress) -> Outcome:
    study = example_study(key, progress)
    if key not in stored():
        return Outcome(False, "It ran, but there are no stored values to compare with.")
    return compare(study.all(Run)[-1].result(), data_total(study), stored()[key])


def compare(result: Result, total: float, known: Stored) -> Outcome:
    if not math.isclose(total, known.data_total, rel_tol=1e-9):
        return Outcome(False, "The simulated data are not those of the stored values.")
    pairs = [pair for expected in known.expected for pair in _pairs(result, expected)]
    if wrong := [str(pair) for pair in pairs if not pair.within(_SPREADS)]:
        text = f"{len(wrong)} of {len(pairs)} numbers differ from the stored values."
        return Outcome(False, text, wrong[:_MOST_LISTED])
    return _agreement(pairs)


def _pairs(result: Result, expected: Expected) -> list[_Pair]:
    tables = {table.key: table for table in result.tables}
    records = tables[expected.table].records() if expected.table in tables else []
    rows = expected.rows or range(len(expected.values))
    return [
        _Pair(
            f"{expected.table}, row {row + 1}, {expected.field}",
            expected.source,
            wanted,
            records[row].get(expected.field, "nothing") if row < len(records) else "nothing",
            expected.spread[index] if expected.spread else 0.0,
        )
        for index, (row, wanted) in enumerate(zip(rows, expected.values, strict=True))
    ]


def _agreement(pairs: Sequence[_Pair]) -> Outcome:
    if not pairs:
        return Outcome(False, "It ran, but there are no stored values to compare with.")
    independent = sum(bool(pair.source) for pair in pairs)
    own = f"{len(pairs) - independent} with PrefLab's own earlier values"
    text = (
        f"Numbers agree: {independent} with independent values, {own}."
        if independent
        else f"Numbers agree: {own} only."
    )
    if drifted := sum(not pair.within(0) for pair in pairs):
        text += f" Of these, {drifted} agree only as runs with other random seeds do."
    details = []
    for source in dict.fromkeys(pair.source for pair in pairs if pair.source):
        details += [f"From {source}:", *(f"  {pair}" for pair in pairs if pair.source == source)]
    return Outcome(True, text, details)
