"""The Trade-offs section of a result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preflab.core import references
from preflab.core.figure import Axis, Figure, Series
from preflab.core.problem import info, listing
from preflab.core.record import Floats
from preflab.core.result import Addition, View
from preflab.core.table import Field, Table
from preflab.core.units import amount_text, measure_heading
from preflab.tradeoffs.attribute_scales import AttributeScale, Change
from preflab.tradeoffs.cautions import Cautions, payment_notes, wrong_signs
from preflab.tradeoffs.exact_offsets import NumeraireByChange, offsets
from preflab.tradeoffs.joint_threshold import are_additive, joint_items
from preflab.tradeoffs.linear_utility import Group, LinearUtility
from preflab.tradeoffs.marginal_rates import Numeraire, TradeOffs, normalised_weights, percentiles
from preflab.tradeoffs.measures import Measure
from preflab.tradeoffs.options import SECTION, TradeOffView
from preflab.tradeoffs.own_trade_offs import REPLICATES, OwnTradeOffs, own_trade_offs
from preflab.tradeoffs.sample_average import Average, average_of_means, average_of_ratios

_REPLICATES = f"{REPLICATES:,} normal draws of the estimates"


def trade_off_addition(utility: LinearUtility, view: View) -> Addition | None:
    asked = TradeOffView(utility, view)
    scales = asked.scales()
    quantities = [scale for scale in scales if scale.is_quantity]
    cautions = list(wrong_signs(utility, quantities))
    if len(scales) < 2:
        return Addition(cautions=cautions) if cautions else None
    weights = _weights_table(utility, scales)
    if not quantities:
        note = info(
            "A trade-off is measured in an attribute that is an amount, such as a risk, a cost or "
            "a wait. If the levels of one stand for amounts, enter these under Display."
        )
        return Addition([weights], notes=[*asked.notes, note], switches=asked.switches)
    numeraire, measure = asked.numeraire(quantities)
    # From its first level, a piecewise yardstick can move only one way.
    facing = measure.facing or (0 if numeraire.scale.is_linear else 1)
    changes, by_change = offsets(utility, scales, numeraire, facing)
    if not changes:
        note = info(f"No alternative has both {numeraire.scale.title} and another attribute.")
        return Addition([weights], notes=[note], cautions=cautions, switches=asked.switches)
    report = _Report(utility, scales, by_change, measure, changes)
    items: list[Table | Figure] = [
        report.table(),
        *report.average_tables(),
        *report.figures(),
        *report.spread_tables(),
    ]
    notes, methods = (
        [*asked.notes, *payment_notes(utility, quantities), *report.cautions.notes()],
        report.methods(),
    )
    if utility.attending:
        methods += " It applies to respondents who attended to both attributes."
    if utility.classes:
        methods += " Its sample average weighted each class that traded by its share."
    cited = [] if utility.groups[0].resampled else [references.KRINSKY_ROBB]
    joint = asked.joint(scales, numeraire.scale)
    if joint and not are_additive(utility.coding, numeraire.scale, joint[0], joint[1].scale):
        notes.append(info("There is no joint threshold where the risks and the benefit interact."))
    elif joint:
        curve = joint_items(utility, Numeraire(numeraire.scale, numeraire.start), *joint, SECTION)
        items += curve
        if curve:
            methods += f" A joint threshold with {joint[0].title} followed Fairchild et al. (2023)."
            cited.append(references.FAIRCHILD)
        else:
            notes.append(
                info("There is no joint threshold unless both risks are clearly disliked.")
            )
    if all(effect == (-report.measure.slope, True) for effect in report.effects):
        methods, cited = "", []  # these ratios are not to be reported
    return Addition(
        [*items, weights],
        notes=notes,
        cautions=cautions,
        methods=methods,
        references=cited,
        switches=asked.switches,
    )


def _limit_fields(
    limits: Sequence[Floats], digits: int | None = None, first: str = "delta method"
) -> list[Field]:
    keys = ("low", "high", "simulated_low", "simulated_high")
    spans = (f"95% CI, {first}",) * 2 + ("95% CI, simulated",) * 2
    return [
        Field(key, title, values, span=span, digits=digits)
        for key, title, values, span in zip(
            keys, ("Lower", "Upper") * 2, limits, spans, strict=True
        )
    ]


def _group_field(groups: Sequence[Group], rows: int) -> Field:
    names = [group.name for group in groups for _ in range(rows)]
    return Field("group", "Group", names, "text", grouping=True, hidden=not any(names))


def _weights_table(utility: LinearUtility, scales: list[AttributeScale]) -> Table:
    weight, se, *limits = np.hstack(normalised_weights(scales, utility.groups))
    each = scales * len(utility.groups)
    whose = (
        "They are those of someone who attends to every attribute. " if utility.attending else ""
    )
    return Table(
        "normalised_weights",
        f"Normalised weights{utility.suffix}",
        [
            _group_field(utility.groups, len(scales)),
            Field("attribute", "Attribute", [scale.title for scale in each], "text"),
            Field("term", "Term", [scale.name for scale in each], "text", hidden=True),
            Field("range", "Range", [scale.range_text for scale in each], "text"),
            Field("weight", "Weight", weight),
            Field("se", "SE", se),
            *_limit_fields(limits),
        ],
        note="The utility that each attribute spans over its range, as a share of the sum. A "
        "weight means nothing without its range; other ranges can be entered under Display. "
        f"{whose}Simulated intervals are from {utility.simulation}.",
        section=SECTION,
    )


@dataclass(frozen=True)
class _Report:
    utility: LinearUtility
    scales: list[AttributeScale]
    numeraire: Numeraire
    measure: Measure
    changes: list[Change]

    @cached_property
    def _gains_mk(self) -> Floats:
        return np.array([change.row_k for change in self.changes])

    @cached_property
    def _of_means(self) -> list[TradeOffs]:
        return [self.numeraire.estimate(self._gains_mk, g) for g in self.utility.groups]

    @cached_property
    def found(self) -> list[TradeOffs]:
        if not self._by_median:
            return self._of_means
        return [
            self.numeraire.with_median(own, people.median_m, people.median_mb)
            for own, people in zip(self._of_means, self._people, strict=True)
        ]

    def _distributions(self, rows_mk: Floats) -> set[str]:
        own = zip(self.utility.distributions, np.abs(rows_mk).sum(axis=0), strict=False)
        return {kind for kind, used in own if used}

    @cached_property
    def _denominator(self) -> set[str]:
        """How the numeraire's weight varies between people, if it has a single slope."""
        scale = self.numeraire.scale
        return self._distributions(self.numeraire.wholes_mk) if scale.is_linear else set()

    @cached_property
    def _by_median(self) -> bool:
        """A ratio of means is far from a typical person's own when either part is skewed."""
        if self._denominator == {"fixed"}:
            return "lognormal" in self._distributions(self._gains_mk)
        return self._denominator == {"lognormal"}

    @property
    def _is_symmetric(self) -> bool:
        """Over a fixed weight, people's own ratios are normal: the median is the mean."""
        varies = self.utility.groups[0].people_nk is not None
        return varies and self._denominator == {"fixed"} and not self._by_median

    @cached_property
    def _people(self) -> list[OwnTradeOffs]:
        people = [own_trade_offs(self.numeraire, self._gains_mk, g) for g in self.utility.groups]
        if self._denominator != {"fixed"}:
            return people
        pairs = zip(people, self._of_means, strict=True)
        return [own.with_mean(ratios.estimates.values) for own, ratios in pairs]

    @cached_property
    def effects(self) -> list[tuple[int, bool]]:
        return [self.numeraire.effect(group) for group in self.utility.groups]

    def _signed(self, found: TradeOffs | Average, group: Group | None = None) -> Floats:
        """Rows of estimate, analytic limits and simulated limits."""
        own = found.estimates
        limits = self.numeraire.limits(self._gains_mk, group, own) if group else own.interval()
        rows = np.array([own.values, *limits, found.low_m, found.high_m])
        return rows if self.measure.sign > 0 else -rows[[0, 2, 1, 4, 3]]

    @property
    def _axis_label(self) -> str:
        scale = self.numeraire.scale
        return f"{scale.title} ({scale.step_unit})" if scale.unit else scale.title

    @property
    def _title(self) -> str:
        scale = self.numeraire.scale
        return measure_heading(self.measure.title, scale.title, scale.step_unit)

    def _labels(self, groups: Sequence[Group]) -> list[Field]:
        each = self.changes * len(groups)
        return [
            _group_field(groups, len(self.changes)),
            Field("attribute", "Attribute", [c.scale.title for c in each], "text"),
            Field("change", "Change", [change.text for change in each], "text"),
            Field("term", "Term", [change.term for change in each], "text", hidden=True),
        ]

    @cached_property
    def _digits(self) -> int | None:
        length = np.ptp(self.numeraire.scale.amounts_l)
        each = [np.fmax(np.abs(found.estimates.values), found.estimates.se) for found in self.found]
        sizes_m = np.hstack(each)
        return 2 if length >= 10 and not (sizes_m < 0.1).any() else None

    @cached_property
    def cautions(self) -> Cautions:
        means = [people.mean_m for people in self._people] if self._by_median else []
        return Cautions(
            self.utility, self.scales, self.numeraire, self.measure, self.found, self.effects, means
        )

    def table(self) -> Table:
        scale, cautions = self.numeraire.scale, self.cautions.of_rows()
        estimate, *limits = np.hstack(list(map(self._signed, self.found, self.utility.groups)))
        se = np.hstack([found.estimates.se for found in self.found])
        way = "rise" if self.measure.sign > 0 else "fall"
        note = (
            f"The {way} in {self._axis_label} that just offsets each change, with every other "
            "attribute, and so every other risk, held fixed."
        )
        if not scale.is_linear:
            amounts = listing([amount_text(amount) for amount in scale.amounts_l], 12)
            start = amount_text(scale.amounts_l[self.numeraire.start], scale.unit)
            note += (
                f" The {way} in {scale.title} starts from {start}, with utility straight between "
                f"the levels {amounts}."
            )
        simulation, means = self.utility.simulation, []
        first = "delta method" if scale.is_linear else "Fieller's method"
        if self._by_median:
            note += " Each is the median of people's own ratios; their mean is given beside it."
            simulation, first, means = _REPLICATES, "from the SE", self._mean_fields()
        elif self._is_symmetric:
            note += f" Values in {scale.title} are both the mean and the median of people's own."
            same = zip(("mean", "mean_low", "mean_high"), (estimate, *limits[2:]), strict=True)
            means = [Field(key, "Mean", values, hidden=True) for key, values in same]
        elif self.utility.groups[0].people_nk is not None:
            note += (
                f" Values in {scale.title} are ratios of mean preferences, not means of people's "
                "own ratios."
            )
        note = " ".join([note, *self._held_sentences()])
        note += f"{self._attendance_note} Simulated intervals are from {simulation}."
        if not np.isfinite(limits).all():
            note += " A dash stands for a value that has no bound, or cannot be estimated."
        title = "Median" if self._by_median else "Estimate"
        return Table(
            "trade_offs",
            f"{self._title}{self.utility.suffix}",
            [
                *self._labels(self.utility.groups),
                Field("estimate", title, estimate, digits=self._digits),
                Field("se", "SE", se, digits=self._digits),
                *_limit_fields(limits, self._digits, first),
                *means,
                *self._attendance_fields(),
                Field("caution", "Caution", cautions, "text", hidden=not any(cautions)),
            ],
            note=note,
            section=SECTION,
        )

    def _held_sentences(self) -> Iterator[str]:
        """Where the other variables stand, wherever that matters."""
        coding, title = self.utility.coding, self.numeraire.scale.title
        own, options = coding.index_of(self.numeraire.scale.name), coding.differing_alternatives
        changed = {coding.index_of(change.scale.name): change for change in self.changes}
        if partners := [coding.factors[i] for i in changed if coding.interact(i, own)]:
            start = amount_text(self.numeraire.starting_amount, self.numeraire.scale.unit)
            yield (
                f"The weight of {title} depends on {listing([f.title for f in partners], 99)}, so "
                f"those changes start with {title} at {start}, and its weight is the one after "
                "the change."
            )
            if not all(factor.levels for factor in partners):
                yield "One unit more or less of these is counted from the mean of their levels."
        if options is not None:
            factor = coding.factors[options]
            yield (
                f"Weights are those of the alternative {factor.levels[factor.average.index(1)]}."
                if 1 in factor.average
                else "A trade-off that differs between alternatives has a row for each."
            )
            if coding.labels in changed:
                yield "Alternatives are compared with the attributes at the mean of their levels."
        if any(len(term) > 1 and options not in term for term in coding.terms):
            subject = "Other interactions" if partners else "Interactions"
            yield f"{subject} are averaged over the other variable."

    @property
    def _attendance_note(self) -> str:
        if self.utility.attending is None:
            return ""
        return (
            " Each holds for the people who attend to both attributes. Those who ignore the other "
            "attribute would give nothing for it, and those who ignore "
            f"{self.numeraire.scale.title} have no finite value, so there is no mean over everyone."
        )

    def _attendance_fields(self) -> list[Field]:
        if (attending := self.utility.attending) is None:
            return []
        shares = [attending({c.scale.name, self.numeraire.scale.name}) for c in self.changes]
        return [Field("attending", "Attend to both", shares * len(self.found), "percent")]

    def average_tables(self) -> list[Table]:
        if (population := self.utility.classes) is None:
            return []
        simulation, first, each = self.utility.simulation, "delta method", "value"
        if self._by_median:
            simulation, first, each = _REPLICATES, "from the SE", "mean"
            average = average_of_means(population, self._people)
        else:
            average = average_of_ratios(population, self.numeraire, self._gains_mk, self.found)
        estimate, *limits = self._signed(average)
        groups, cautions = self.utility.groups, self.cautions.of_average()
        note = (
            f"Each class's {each}, weighted by its share. The intervals allow for the uncertainty "
            "of the shares too. A class whose denominator is near zero can decide the average, and "
            f"neither interval then holds. Simulated intervals are from {simulation}."
        )
        if left_out := self.utility.non_traders:
            note += f" It leaves out {listing(left_out)}, who did not trade."
        table = Table(
            "average_trade_offs",
            f"{self._title}: sample average{self.utility.suffix}",
            [
                *self._labels(groups[:1])[1:],
                Field("estimate", "Estimate", estimate, digits=self._digits),
                Field("se", "SE", average.estimates.se, digits=self._digits),
                *_limit_fields(limits, self._digits, first),
                Field("caution", "Caution", cautions, "text", hidden=not any(cautions)),
            ],
            note=note,
            section=SECTION,
        )
        return [table]

    def _mean_fields(self) -> list[Field]:
        sign = self.measure.sign
        rows = np.hstack([[sign * p.mean_m, *percentiles(sign * p.mean_mb)] for p in self._people])
        titles = {"mean": "Estimate", "mean_low": "Lower", "mean_high": "Upper"}
        return [
            Field(key, title, values, span="Mean, with 95% CI", digits=self._digits)
            for (key, title), values in zip(titles.items(), rows, strict=True)
        ]

    def figures(self) -> list[Figure]:
        rows = [m for m, change in enumerate(self.changes) if not change.per_unit]
        places, series = np.arange(len(rows), dtype=float), []
        for q, (group, found) in enumerate(zip(self.utility.groups, self.found, strict=True)):
            if self.effects[q] == (self.measure.slope, True):
                values = self._signed(found)[:, rows]
                y, _, _, low, high = np.where(np.isfinite(values), values, np.nan)
                low, high = np.where(found.flat_m[rows], np.nan, [low, high])
                look = {"low": low, "high": high, "colour": group.number}
                series.append(Series(group.name, "points", places, y, **look))
        if not series:
            return []
        note = f"Lines are 95% simulation intervals.{self._attendance_note}"
        if len(series) < len(self.found) or any(found.flat_m.any() for found in self.found):
            note += " What has a denominator near zero or of the wrong sign is left out."
        changes = [self.changes[m] for m in rows]
        return [
            Figure(
                "trade_offs",
                f"{self.measure.title}{self.utility.suffix}",
                Axis(categories=[c.text for c in changes], groups=[c.scale.title for c in changes]),
                Axis(self._axis_label, guides=(0,)),
                series,
                note=note,
                section=SECTION,
                horizontal=True,
            )
        ]

    def spread_tables(self) -> list[Table]:
        groups = self.utility.groups
        people = [group.people_nk for group in groups if group.people_nk is not None]
        if not people:
            return []
        shares = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
        moves = (self.measure.sign * self.numeraire.moves(self._gains_mk, nk) for nk in people)
        values = np.hstack([percentiles(moves_mn, list(shares.values())) for moves_mn in moves])
        fields = [
            Field(key, f"{100 * share:.0f}th", row, digits=self._digits, span="Percentile")
            for (key, share), row in zip(shares.items(), values, strict=True)
        ]
        whole_k = self.numeraire.scale.whole_k
        contrary = max((self.measure.slope * (nk @ whole_k) < 0).mean() for nk in people)
        note = "People's own trade-offs under the fitted distribution."
        if not (self._by_median or self._is_symmetric):
            note += (
                " No mean is given: a ratio whose denominator can be near zero need not have one."
            )
        if contrary >= 0.005:
            share = f"up to {contrary:.0%}" if len(people) > 1 else f"{contrary:.0%}"
            title = self.numeraire.scale.title
            note += f" The model gives {title} the wrong sign for {share} of people."
        title = f"How trade-offs differ between people{self.utility.suffix}"
        fields = [*self._labels(groups), *fields]
        return [Table("trade_off_spread", title, fields, note=note, section=SECTION)]

    def methods(self) -> str:
        scale, resampled = self.numeraire.scale, self.utility.groups[0].resampled
        if self._by_median:
            return (
                f"{self.measure.title} was the median and the mean, over the fitted distribution "
                f"of preferences, of the change in {scale.title} that offset a change in another "
                f"attribute, with 95% intervals from {_REPLICATES} (Krinsky and Robb 1986)."
            )
        how = "" if scale.is_linear else ", interpolating utility between its levels"
        method = "the delta method" if scale.is_linear else "Fieller's method"
        if isinstance(self.numeraire, NumeraireByChange) and self.numeraire.origin is not None:
            how = f", starting from {amount_text(self.numeraire.origin, scale.unit)}"
        source = "" if resampled else " (Krinsky and Robb 1986)"
        return (
            f"{self.measure.title} was the change in {scale.title} that offset a change in another "
            f"attribute{how}, "
            f"with 95% intervals by {method} and from {self.utility.simulation}"
            f"{source}."
        )
