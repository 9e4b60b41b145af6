"""The columns that free an amount's inner levels from the line between its outer ones.

Each is a hat function: 1 at its own knot, and falling straight to 0 at the knots on either side.
With a knot at every level, the line and the hats span what a weight for each level would.
Axes: r rows, l knots, h hats, k coefficients.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from preflab.choice.data.coding import Factor
from preflab.choice.data.prepare import ChoiceData
from preflab.choice.data.spec import ChoiceSpec
from preflab.core.dataset import Column, Dataset, number_text
from preflab.core.record import Floats, Record
from preflab.data.column_names import unused_name
from preflab.numerics.inference import dependent_sets

MOST_LEVELS = 7
_PERCENTILES = (0, 0.25, 0.5, 0.75, 1)  # the knots of an amount with more values than that

S = TypeVar("S", bound=ChoiceSpec)


class Amount(Record):
    name: str
    knots: tuple[float, ...]
    columns: tuple[str, ...]  # by knot: its hat's; none at the ends, or if it cannot be estimated
    by_level: bool  # whether a weight for each level can be estimated

    @property
    def hats(self) -> list[str]:
        return list(filter(None, self.columns))

    def hats_at(self, values_r: Floats) -> Floats:
        """(r, h). Each is shifted to be 0 at 0, which is also what an option without it has."""
        own_hl = np.eye(len(self.knots))[[bool(name) for name in self.columns]]
        hats = [np.interp(values_r, self.knots, y) - np.interp(0, self.knots, y) for y in own_hl]
        return np.reshape(hats, (len(own_hl), len(values_r))).T


def can_bend(factor: Factor) -> bool:
    return factor.role == "attribute" and len(factor.values) > 2


def find_amounts(data: ChoiceData, taken: Sequence[str]) -> list[Amount]:
    """Those with three values or more. `taken` are the names of the data's columns."""
    picks = data.picks
    pairs = list(zip(picks.factors, picks.raw, strict=True))
    ordinary_r = np.ones(len(picks.task_r), dtype=bool)
    for factor, raw_r in pairs:
        if factor.role == "constant" and factor.title in ("Opt-out", "Status quo"):
            ordinary_r &= raw_r != 1
    own = [(factor, raw_r) for factor, raw_r in pairs if can_bend(factor)]
    amounts = [_amount(factor, raw_r[ordinary_r], taken) for factor, raw_r in own]
    if not amounts:
        return []
    hats = [amount.hats_at(raw_r) for amount, (_, raw_r) in zip(amounts, own, strict=True)]
    lost = _unidentified(data, np.hstack(hats), [name for a in amounts for name in a.hats])
    return [
        amount.replace(
            columns=tuple("" if name in lost else name for name in amount.columns),
            by_level=amount.by_level and lost.isdisjoint(amount.columns),
        )
        for amount in amounts
    ]


def _amount(factor: Factor, values_r: Floats, taken: Sequence[str]) -> Amount:
    """A level that only the status quo has is no knot, since its constant already fits it."""
    values_r = values_r if 0 in factor.values else values_r[values_r != 0]  # there, "not shown"
    knots_l = np.unique(values_r)
    by_level = np.array_equal(knots_l, factor.values)
    if len(knots_l) > MOST_LEVELS:
        knots_l = np.unique(np.quantile(values_r, _PERCENTILES, method="nearest"))
        if len(knots_l) < len(_PERCENTILES):  # most options share one value
            knots_l = np.quantile(np.unique(values_r), _PERCENTILES, method="nearest")
    names = [unused_name(f"{factor.name} at {number_text(k)}", taken) for k in knots_l.tolist()]
    return Amount(
        name=factor.name,
        knots=tuple(knots_l.tolist()),
        columns=tuple(name if 0 < n < len(names) - 1 else "" for n, name in enumerate(names)),
        by_level=by_level,
    )


def _unidentified(data: ChoiceData, hats_rh: Floats, names: Sequence[str]) -> set[str]:
    """The hats that follow, within every task, from the model's columns and the earlier hats."""
    picks, coding = data.picks, data.sample.coding
    x_rk = np.hstack([coding.expand(picks.raw) @ coding.contrasts(), hats_rh])
    x_rk -= x_rk[np.searchsorted(picks.task_r, picks.task_r)]
    first = x_rk.shape[1] - len(names)
    return {names[own[-1] - first] for own in dependent_sets(x_rk.T @ x_rk) if own[-1] >= first}


def with_hats(data: Dataset, spec: S, amounts: Sequence[Amount]) -> tuple[Dataset, S]:
    """As further numeric attributes, so that every layout and kind of answer is read as usual."""
    names = [name for amount in amounts for name in amount.hats]
    for amount in amounts:
        hats_rh = amount.hats_at(data.column(amount.name).as_floats()[0])
        for name, hat_r in zip(amount.hats, hats_rh.T, strict=True):
            data = data.with_column(Column.of(name, hat_r))
    apart = spec.attribute_of | {name: name for name in names}
    own = {hat: spec.belongs_to.get(a.name, "") for a in amounts for hat in a.hats}
    own = spec.belongs_to | {hat: text for hat, text in own.items() if text}
    return data, spec.replace(numeric=(*spec.numeric, *names), attribute_of=apart, belongs_to=own)
