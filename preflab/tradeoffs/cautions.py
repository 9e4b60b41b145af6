"""What can be wrong with trade-offs. Only a clearly wrong sign concerns the model itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from preflab.core.problem import Note, counted, info, listing, warning
from preflab.core.record import Bools, Floats
from preflab.core.units import UNSTATED_UNIT, amount_text
from preflab.tradeoffs.attribute_scales import AttributeScale
from preflab.tradeoffs.linear_utility import LinearUtility
from preflab.tradeoffs.marginal_rates import Numeraire, TradeOffs
from preflab.tradeoffs.measures import (
    MEASURES,
    Measure,
    is_unwelcome,
    is_welcome_payment,
    usual_measure,
)


def wrong_signs(utility: LinearUtility, quantities: Sequence[AttributeScale]) -> Iterator[Note]:
    """People who clearly seek a cost or a risk have more often been miscoded or misjoined."""
    for scale in () if utility.directed else filter(is_unwelcome, quantities):
        if is_welcome_payment(scale, utility):
            continue
        if names := [g.name for g in utility.groups if Numeraire(scale).effect(g) == (1, True)]:
            who = listing(names) if utility.is_grouped else "People"
            yield warning(
                f"{who} clearly preferred more of {scale.title}. Check its coding, that the "
                "answers met the right tasks, and whether it was taken as a sign of quality."
            )


def payment_notes(utility: LinearUtility, quantities: Sequence[AttributeScale]) -> Iterator[Note]:
    for scale in quantities:
        if is_welcome_payment(scale, utility):
            yield info(
                f"People clearly preferred more of {scale.title}, so it is taken as money that "
                "they receive. If they were to pay it, check its coding."
            )


@dataclass(frozen=True)
class Cautions:
    utility: LinearUtility
    scales: Sequence[AttributeScale]
    numeraire: Numeraire
    measure: Measure
    found: Sequence[TradeOffs]  # for each group, as is the next
    effects: Sequence[tuple[int, bool]]  # see Numeraire.effect
    means: Sequence[Floats]  # for each group, where `found` holds medians

    def _mean_beyond(self, group: int) -> Bools:
        if not self.means:
            return np.zeros_like(self.found[group].beyond_m)
        return np.asarray(np.abs(self.means[group]) > np.ptp(self.numeraire.scale.amounts_l))

    def _impossible(self, found: TradeOffs) -> Bools:
        """No chance can move by over 100 percentage points, wherever it starts."""
        scale = self.numeraire.scale
        is_chance = scale.unit == "%" and 0 <= scale.amounts_l[0] <= scale.amounts_l[-1] <= 100
        is_risk = is_chance and self.measure == MEASURES["risk"]
        return np.asarray(is_risk & (np.abs(found.estimates.point_p) > 100))

    def _reasons(self) -> Iterator[list[str]]:
        """For caution, group by group and change by change."""
        groups = self.utility.groups
        for q, (found, (_, clear)) in enumerate(zip(self.found, self.effects, strict=True)):
            sign_m = np.sign(self.numeraire.wholes_mk @ groups[q].means.point_p)
            flags = np.broadcast_arrays(sign_m, found.beyond_m, found.flat_m, found.on_prior_m)
            rows = zip(*flags, self._impossible(found), self._mean_beyond(q), strict=True)
            for sign, beyond, flat, on_prior, impossible, mean_beyond in rows:
                reasons = {
                    "wrong sign": sign != self.measure.slope,
                    "denominator near zero": not clear or flat,
                    "beyond the levels": beyond and not impossible,
                    "mean beyond the levels": mean_beyond and not beyond,
                    "more than is possible": impossible,
                    "rests on the prior": on_prior,
                }
                yield [text for text, holds in reasons.items() if holds]

    def of_rows(self) -> list[str]:
        return [", ".join(reasons).capitalize() for reasons in self._reasons()]

    def of_average(self) -> list[str]:
        """For each change, the reasons of every class."""
        groups, changes = self.utility.groups, len(self.found[0].beyond_m)
        named: list[dict[str, list[str]]] = [{} for _ in range(changes)]
        for row, reasons in enumerate(self._reasons()):
            for reason in reasons:
                named[row % changes].setdefault(reason, []).append(groups[row // changes].name)
        return [
            "; ".join(f"{reason.capitalize()} in {listing(names)}" for reason, names in own.items())
            for own in named
        ]

    def notes(self) -> Iterator[Note]:
        scale, groups = self.numeraire.scale, self.utility.groups

        def among(holds: Sequence[bool]) -> str:
            names = [group.name for group, held in zip(groups, holds, strict=True) if held]
            return f" in {listing(names)}" if self.utility.is_grouped else ""

        if left_out := self.utility.non_traders:
            yield info(f"There are no trade-offs for {listing(left_out)}, who did not trade.")
        wrong = [sign == -self.measure.slope for sign, _ in self.effects]
        usual = MEASURES[usual_measure(scale, self.utility)]
        if all(wrong) and usual.slope != self.measure.slope:
            yield warning(
                f"{self.measure.title} does not suit {scale.title}, since people "
                f"{'dislike' if usual.slope < 0 else 'prefer'} more of it. Choose "
                f"{usual.title.lower()}."
            )
        elif any(wrong):
            liking = "prefer" if self.measure.slope < 0 else "dislike"
            yield warning(
                f"{scale.title} has the wrong sign{among(wrong)}: people seem to {liking} more of "
                f"it. Do not report these ratios as {self.measure.title.lower()}."
            )
        if any(unclear := [not clear for _, clear in self.effects]):
            yield warning(
                f"The effect of {scale.title} is near zero{among(unclear)} (its 95% interval "
                "includes 0), so the ratios could be of any size and neither interval holds."
            )
        if any(disordered := [not self.numeraire.is_ordered(group) for group in groups]):
            yield warning(
                f"The levels of {scale.title} are out of order{among(disordered)}. The first "
                "level at which a change is offset is given; consider merging levels."
            )
        flat = [
            bool(f.flat_m.any()) and e[1] for f, e in zip(self.found, self.effects, strict=True)
        ]
        if any(flat) and scale.is_linear:
            yield warning(
                f"In the rows marked, the effect of {scale.title} is near zero{among(flat)}, so "
                "those ratios could be of any size."
            )
        elif any(flat):
            yield warning(
                f"Some values fall between levels of {scale.title} whose difference is near "
                f"zero{among(flat)}. Use their simulated intervals."
            )
        if beyond := sum(int(found.beyond_m.sum()) for found in self.found):
            span = amount_text(float(np.ptp(scale.amounts_l)), scale.step_unit)
            yield warning(
                f"{counted(beyond, 'value lies', 'values lie')} beyond the levels of {scale.title} "
                f"that people saw, which span {span}. The table marks these extrapolations."
            )
        if any(self._impossible(found).any() for found in self.found):
            yield info(
                f"A risk cannot rise by over 100 percentage points. Where a value does, no level "
                f"of {scale.title} would offset the change."
            )
        if unstated := [s.title for s in self.scales if s.unit == UNSTATED_UNIT]:
            yield info(
                f"No range was stated for {listing(unstated)}. For trade-offs in real units, enter "
                "each attribute's worst and best level in the settings and run again."
            )
