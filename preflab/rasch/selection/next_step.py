"""The next step by the rules of McTaggart-Cowan, Brazier and Tsuchiya (2010), steps II to IV."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from preflab.core.problem import listing
from preflab.core.record import Record
from preflab.rasch.fit_statistics.assessment import Assessment
from preflab.rasch.fit_statistics.dependence import Dependence
from preflab.rasch.model.item_changes import Plan
from preflab.rasch.selection.item_faults import Fault, number
from preflab.rasch.spec import Step

_MISFIT = ("misfit", "chi-square")
GROSS_INFIT = 1.5
# What admitting an item costs a set, in points of person separation.
BAR_COSTS = {
    "merged": 0.01,
    "empty level": 0.02,
    "dropped": 0.03,
    "split": 0.05,
    "in a subtest": 0.05,
    "in a dropped subtest": 0.05,
    "dependent": 0.03,
    "often missing": 0.2,
}
STAGES = {
    "levels": "Step II: levels",
    "fit": "Step II: item fit",
    "groups": "Step III: differences between groups",
    "selection": "Step IV: final selection",
}


class Advice(Record):
    stage: Literal["levels", "fit", "groups", "selection", "short", "done"]
    text: str
    step: Step | None = None
    candidates: tuple[str, ...]  # the items that may still enter the final set, lowest first
    overrides: tuple[Step, ...] = ()  # on offer when too few are left, the best first
    needed: int = 0  # how many of them would complete the set


@dataclass(frozen=True)
class Guide:
    assessment: Assessment
    faults: Sequence[Fault]
    plan: Plan
    taken: Sequence[Step]
    keep: int
    domains: Mapping[str, str]
    often_missing: Mapping[str, float]  # such items' shares of missing answers
    dependent: Sequence[Dependence] = ()  # by the last model that held both, the strongest first
    # Each item's chi-square in the last model that held it whole.
    chi_squares: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def locations(self) -> dict[str, float]:
        return self.assessment.model.item_locations()

    @cached_property
    def bars(self) -> dict[str, list[str]]:
        """For each item, what keeps it from the final set."""
        closed = {
            p.item for p in self.assessment.model.parts if p.scores != self.plan[p.item].scores
        }
        lost = {item for own in self.plan.values() if own.removed for item in own.members}
        found = {}
        for item, treatment in self.plan.items():
            reasons = {
                "dropped": treatment.removed == "drop",
                "set aside": treatment.removed == "trim",
                "dependent": treatment.removed == "dependent",
                "no variation": not treatment.removed and item not in self.locations,
                "merged": treatment.merged,
                "split": bool(treatment.split_by),
                "empty level": item in closed,
                "often missing": item in self.often_missing,
                "subtest": bool(treatment.members),
                "in a subtest": treatment.removed == "subtest" and item not in lost,
                "in a dropped subtest": item in lost,
            }
            found[item] = [reason for reason, applies in reasons.items() if applies]
        return found

    @cached_property
    def candidates(self) -> list[str]:
        return [i for i in self.locations if self.plan[i].overridden or not self.bars[i]]

    @cached_property
    def _admissible(self) -> list[str]:
        return [i for i in self.plan if not {"no variation", "subtest"} & set(self.bars[i])]

    def cost(self, item: str) -> float:
        """Of admitting it to the final set. Each merge loses one more of its levels."""
        scores = self.plan[item].scores
        further_merges = max(len(scores) - len(set(scores)) - 1, 0)
        bars = [*self.bars[item], *["merged"] * further_merges]
        return sum(BAR_COSTS.get(bar, 0) for bar in bars)

    def pairs_among(self, items: Collection[str]) -> list[Dependence]:
        return [pair for pair in self.dependent if set(pair.items) <= set(items)]

    def _open(self, *kinds: str) -> list[Fault]:
        """Faults of these kinds, or of any, that the user has not overridden."""
        return [
            fault
            for fault in self.faults
            if (fault.kind in kinds or not kinds) and not self.plan[fault.remedy.item].overridden
        ]

    def advice(self) -> Advice:
        # Once selection has begun, the shrinking model is no longer grounds for repairs.
        selecting = any(
            step.action == "trim" or (step.action == "override" and step.guided)
            for step in self.taken
        )
        if not selecting and (repair := self._repair()):
            return self._proposal(*repair)
        if step := self._part_a_pair():
            return self._proposal("selection", step)
        misfits = set() if selecting else {fault.remedy.item for fault in self._open(*_MISFIT)}
        sound = [item for item in self.candidates if item not in misfits]
        wanted = min(self.keep, len(self._admissible))
        if len(sound) < wanted:
            return self._too_few(sound, wanted)
        if len(sound) > wanted and (step := self._trim()):
            return self._proposal("selection", step)
        text = f"The final set is {listing(sound, 12)}."
        return Advice(stage="done", text=text, candidates=tuple(sound))

    def _proposal(self, stage: str, step: Step) -> Advice:
        fields = {"stage": stage, "text": step.reason, "step": step, "candidates": self.candidates}
        return Advice.model_validate(fields)

    def _repair(self) -> tuple[str, Step] | None:
        can_drop = len(self.locations) > max(self.keep, 3)  # a subtest leaves an item in its place
        misfits = [f for f in self._open(*_MISFIT) if can_drop or self.plan[f.remedy.item].members]
        levels = self._open("disordered", "narrow", "rare")
        if gross := [fault for fault in misfits if self._is_gross(fault)]:
            # It draws the other items' thresholds together, so their levels are judged without it.
            # Levels that people confuse also misfit, so disorder gets the chance of one merge.
            misfits, item = gross, gross[0].remedy.item
            curable = () if self.bars[item] else self._open("disordered")
            levels = [fault for fault in curable if fault.remedy.item == item]
        for fault in levels:
            item = fault.remedy.item
            # An item that is already barred needs only to be in order.
            if not self.bars[item] or (fault.kind == "disordered" and not self.plan[item].split_by):
                return "levels", fault.remedy
        differences = [f for f in self._open("dif") if not self.plan[f.remedy.item].split_by]
        if misfits:
            worst = misfits[0]
            # A difference between groups shows as misfit too, and a split may cure both.
            causes = [f for f in differences if f.part == worst.part and f.size > worst.size]
            return ("groups", causes[0].remedy) if causes else ("fit", self._spared(worst.remedy))
        return ("groups", differences[0].remedy) if differences else None

    def _is_gross(self, fault: Fault) -> bool:
        i = self.assessment.model.names.index(fault.part)
        infit = self.assessment.statistics["conditional_infit"][i]
        return fault.kind == "misfit" and bool(infit > GROSS_INFIT)

    def _spared(self, drop: Step) -> Step:
        """Dropping a subtest would lose all its items, though one of them may well fit."""
        if not (members := self.plan[drop.item].members):
            return drop
        best = min(members, key=lambda one: (self.cost(one), self.chi_squares.get(one, np.inf)))
        return self.keeping(best, drop)

    def keeping(self, best: str, drop: Step) -> Step:
        """One item in place of the subtest that `drop` would remove."""
        members = self.plan[drop.item].members
        reason = (
            f"{drop.item} does not fit as a subtest. {drop.reason} Without "
            f"{listing([one for one in members if one != best])}, {best} can return on its own."
        )
        return Step(action="keep", item=best, reason=reason, guided=True)

    def _part_a_pair(self) -> Step | None:
        """Only the user's own overrides let both of a dependent pair into the final set."""
        for pair in self.pairs_among(self.candidates):
            if free := [item for item in pair.items if not self._protected(item)]:
                item = max(free, key=lambda one: (one not in self._ends, self._misfit(one)))
                return self.parting(item, pair)
        return None

    @property
    def _ends(self) -> tuple[str, ...]:
        return (*self.candidates[:1], *self.candidates[-1:])

    def _protected(self, item: str) -> bool:
        guided = {step.item: step.guided for step in self.taken if step.action == "override"}
        return self.plan[item].overridden and not guided.get(item)

    def parting(self, item: str, pair: Dependence) -> Step:
        kept = pair.partner(item)
        whys = {
            "was admitted by override": self._protected(kept),
            "marks an end of the scale": kept in self._ends and item not in self._ends,
            "fits better": self._misfit(kept) <= self._misfit(item),
        }
        why = next((f" {kept} {words}." for words, holds in whys.items() if holds), "")
        reason = (
            f"Local dependence: the residuals of {item} and {kept} correlate "
            f"{number(pair.r)}, so the final set may hold only one.{why}"
        )
        return Step(action="trim", item=item, others=(kept,), reason=reason, guided=True)

    @cached_property
    def _spare(self) -> list[str]:
        """The candidates that can best be done without."""
        free = [item for item in self.candidates if not self.plan[item].overridden]
        pool = [item for item in free if item not in self._ends] or free
        domains = [self.domains.get(item, "") for item in self.candidates]
        return [i for i in pool if domains.count(self.domains.get(i, "")) > 1] or pool

    def _trim(self) -> Step | None:
        """Keep the two ends, so the scale stays longest, and thin out where items crowd."""
        order, place = self.candidates, self.locations
        free = [item for item in order if not self.plan[item].overridden]
        if not (pool := self._spare):
            return None
        if faulty := [f for f in self._open(*_MISFIT, "disordered", "dif") if f.part in free]:
            return faulty[0].remedy.replace(action="trim", levels=(), group="")
        pair = min(
            (pair for pair in pairwise(order) if set(pair) & set(pool)),
            key=lambda pair: round(place[pair[1]] - place[pair[0]], 8),
        )
        return self.thinning(max((item for item in pair if item in pool), key=self._misfit))

    def thinning(self, item: str) -> Step:
        place, others = self.locations, [other for other in self.candidates if other != item]
        twin = min(others, key=lambda other: round(abs(place[other] - place[item]), 8))
        better = twin in self._spare and self._misfit(twin) <= self._misfit(item)
        rest = [place[other] for other in others]
        reason = (
            f"It lies {number(abs(place[item] - place[twin]))} logits from {twin}"
            f"{', which fits better' * better}. Without it, {len(rest)} items span "
            f"{number(rest[-1] - rest[0])} logits of this model."
        )
        return Step(action="trim", item=item, reason=reason, guided=True)

    def _misfit(self, item: str) -> float:
        """How far its conditional infit lies from 1."""
        own_i = [part.item == item for part in self.assessment.model.parts]
        infit = self.assessment.statistics["conditional_infit"][own_i]
        return round(float(np.nan_to_num(np.abs(infit - 1), nan=1).max(initial=0)), 8)

    def _too_few(self, sound: list[str], wanted: int) -> Advice:
        left_at = {step.item: n for n, step in enumerate(self.taken) if step.action == "drop"}

        def cost(item: str) -> tuple[float, int, float]:
            """The worst misfits were dropped first."""
            misfits = any(fault.remedy.item == item for fault in self._open(*_MISFIT))
            own = round(self.cost(item) + misfits * BAR_COSTS["dropped"], 8)
            return own, -left_at.get(item, len(self.taken)), self._misfit(item)

        barred = [item for item in self._admissible if item not in sound]
        overrides = [
            Step(
                action="override",
                item=item,
                reason="Admitted because the strict rules left too few items, despite: "
                f"{listing(self.bars[item] or ['misfit'])}.",
            )
            for item in sorted(barred, key=cost)
        ]
        left = f"{len(sound)} ({listing(sound)})" if sound else "none"
        text = (
            f"The strict rules leave too few: {left} of the {wanted} wanted. You can override "
            "the rules for some items, which is recorded, or end with fewer."
        )
        return Advice(
            stage="short",
            text=text,
            candidates=tuple(sound),
            overrides=tuple(overrides),
            needed=wanted - len(sound),
        )
