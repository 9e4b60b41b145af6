"""The trade-off that Tervonen et al. report: what people give up for one unit of a benefit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preflab.core.record import Floats
from preflab.core.result import Switch, View
from preflab.dirichlet.swings import Swing, lengths
from preflab.dirichlet.trade_offs import linear_coding
from preflab.tradeoffs.attribute_scales import AttributeScale, one_unit
from preflab.tradeoffs.linear_utility import Group
from preflab.tradeoffs.marginal_rates import Numeraire, TradeOffs


@dataclass(frozen=True)
class UnitTrade:
    swings: Sequence[Swing]
    switch: Switch

    @staticmethod
    def chosen(swings: Sequence[Swing], view: View, section: str) -> "UnitTrade":
        usual = swings[int(np.argmax(lengths(swings) > 0))].column
        titles = {swing.column: swing.title for swing in swings}
        return UnitTrade(swings, view.switch("benefit", "Benefit", titles, usual, group=section))

    @property
    def benefit(self) -> int:
        return list(self.switch.options).index(self.switch.value)

    @property
    def others(self) -> list[int]:
        return [k for k in range(len(self.swings)) if k != self.benefit]

    @property
    def sentence(self) -> str:
        swing = self.swings[self.benefit]
        one = one_unit(swing.unit if swing.stated else "%")
        return (
            "Acceptable risk is the worsening, in the attribute's own units, that offsets an "
            f"improvement of {one} in {swing.title}, with all else held fixed."
        )

    def _parts(self, k: int) -> tuple[Numeraire, Floats]:
        """The gain is turned round where a worsening is a fall, to count that as positive."""
        signs_k = np.sign(lengths(self.swings))
        gain_k = -signs_k[k] * signs_k[self.benefit] * np.eye(len(signs_k))[self.benefit]
        return Numeraire(AttributeScale.of(linear_coding(self.swings), k)), gain_k[None]

    def estimate(self, k: int, group: Group) -> TradeOffs:
        numeraire, gain_1k = self._parts(k)
        return numeraire.estimate(gain_1k, group)

    def values(self, k: int, slopes_bk: Floats) -> Floats:
        numeraire, gain_1k = self._parts(k)
        moves_b = numeraire.moves(gain_1k, np.nan_to_num(slopes_bk))[0]
        return np.where(np.isnan(slopes_bk[:, 0]), np.nan, moves_b)
