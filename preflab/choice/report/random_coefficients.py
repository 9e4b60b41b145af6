"""Tables and figures of how weights vary between people, for one class or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from preflab.choice.data.coding import CodedColumn, Coding
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.moments import MixingMoments, correlated_pairs
from preflab.choice.population import Population
from preflab.core.figure import Axis, Figure, Series
from preflab.core.record import Floats
from preflab.core.table import Field, Style, Table

SECTION = "Variation"
_Z = np.linspace(-3.3, 3.3, 133)


def summary_fields(
    rows_4m: Floats, key: str, span: str, error: str = "SE", style: Style = "number"
) -> list[Field]:
    titles = {key: "Estimate", f"{key}_se": error, f"{key}_low": "Lower", f"{key}_high": "Upper"}
    return [
        Field(name, title, values, style, span=span)
        for (name, title), values in zip(titles.items(), rows_4m, strict=True)
    ]


def individual_table(population: Population, identifier: str, title: str, note: str) -> Table:
    columns = [column for column in population.coding.columns() if column.free]
    return Table(
        "individual",
        title,
        [
            Field("respondent", "Respondent", population.ids, "text"),
            *(
                Field(f"weight_{column.name}", column.label, values_n)
                for column, values_n in zip(columns, population.conditional_nk.T, strict=True)
            ),
        ],
        note=f"{note} Each is drawn towards the average, the more so the fewer the person's "
        "tasks, so they vary less than people really do.",
        section="Respondents",
        identifier=identifier,
    )


@dataclass(frozen=True)
class RandomCoefficientsReport:
    coding: Coding
    distribution: MixingDistribution
    theta_qp: Floats  # each class's parameters, for the curves
    summaries: Sequence[MixingMoments]
    names: Sequence[str]  # of the classes; a single empty name where there are none
    suffix: str = ""
    bayesian: bool = False
    noun: str = "Class"
    # In willingness-to-pay space: what the weights are called, and what they are measured in.
    measure: str = ""
    unit: str = ""

    @cached_property
    def columns(self) -> list[CodedColumn]:
        return [column for column in self.coding.columns() if column.free]

    @property
    def _error(self) -> str:
        return "Post. SD" if self.bayesian else "SE"

    @property
    def _limits(self) -> str:
        kind = "credible" if self.bayesian else "delta-method confidence"
        return f"Intervals are 95% {kind} limits."

    def _group(self, rows: int) -> Field:
        groups = [name for name in self.names for _ in range(rows)]
        return Field("group", self.noun, groups, "text", grouping=True, hidden=len(self.names) == 1)

    def table(self) -> Table:
        random, many = self.distribution.random, len(self.names)
        shown = [self.columns[k] for k in random] * many
        kinds = [
            "Log-normal" if self.distribution.multipliers_k[k] else "Normal" for k in random
        ] * many
        logged = bool(len(self.distribution.logged))

        def rows(part: str) -> Floats:
            return np.hstack([getattr(summary, part)[:, random] for summary in self.summaries])

        mean, median = (summary_fields(rows(f"{k}_4k"), k, "") for k in ("mean", "median"))
        opposite = rows("opposite_4k")
        note = (
            "The standard deviation is of people's weights, not of the estimate. Opposite sign is "
            f"the share of people whose weight has the other sign from the mean. {self._limits}"
        )
        if logged:
            note += " Log-normal weights are on their natural scale; their median is more typical."
        subject = "the weights vary"
        if self.measure:
            subject = f"{self.measure.lower()} varies"
            note = f"All but the scale are in {self.unit}. {note}"
        return Table(
            "variation",
            f"How {subject} between people{self.suffix}",
            [
                self._group(len(random)),
                Field("weight", "Weight", [column.label for column in shown], "text"),
                Field("term", "Term", [column.name for column in shown], "text", hidden=True),
                Field("distribution", "Distribution", kinds, "text", hidden=not logged),
                Field("mean", "Mean", mean[0].values),
                Field("median", "Median", median[0].values, hidden=not logged),
                *summary_fields(rows("sd_4k"), "sd", "Standard deviation", self._error),
                Field("opposite_sign", "Opposite sign", opposite[0], "percent"),
            ],
            note=note,
            section=SECTION,
            use="main",
        )

    def correlation_table(self) -> Table:
        pairs = correlated_pairs(self.distribution)
        first, second = (
            [self.columns[p[i]].label for p in pairs] * len(self.names) for i in (0, 1)
        )
        rows_4c = np.hstack([summary.correlation_4c for summary in self.summaries])
        consistency = (
            "People who answer more consistently have larger weights throughout, which also shows "
            "here as correlation. "
        )
        note = self._limits if self.measure else consistency + self._limits
        if any(self.columns[k].term == self.columns[other].term for k, other in pairs):
            note = (
                "The levels of an attribute share a reference, which by itself correlates them, by "
                f"about 0.5 in dummy coding if tastes for the levels are unrelated. {note}"
            )
        if not self.bayesian:
            unclear_c = [
                not own.sd_4k[2, list(pair)].min() > 0 for own in self.summaries for pair in pairs
            ]
            rows_4c = np.where(unclear_c, np.nan, rows_4c)
            note += " None is given for a weight that may not vary at all." * any(unclear_c)
        return Table(
            "correlations",
            f"Correlations between people's weights{self.suffix}",
            [
                self._group(len(pairs)),
                Field("first", "Weight", first, "text", grouping=len(self.names) == 1),
                Field("second", "With", second, "text"),
                *summary_fields(rows_4c, "correlation", "Correlation", self._error),
            ],
            note=note,
            section=SECTION,
        )

    def _curve(self, q: int, k: int, name: str) -> Series:
        location = self.theta_qp[q, k]
        sd = float(np.linalg.norm(self.distribution.loadings(self.theta_qp[q])[k]))
        sd = max(sd, 0.01 * abs(location), 1e-12)  # so that a spike can be drawn
        x_i, density_i = location + sd * _Z, np.exp(-(_Z**2) / 2) / (sd * np.sqrt(2 * np.pi))
        if sign := self.distribution.multipliers_k[k]:
            shown_i = (3.3 if sd < 0.5 else 1.9) >= _Z  # the far tail would flatten the rest
            size_i = np.exp(np.clip(x_i[shown_i], -100, 100))
            x_i, density_i = sign * size_i, density_i[shown_i] / size_i
        return Series(name, "line", x_i, density_i)

    def figures(self) -> list[Figure]:
        """One for each attribute, since only its levels share a unit."""
        found = []
        for term, members in groupby(
            self.distribution.random.tolist(), lambda k: self.columns[k].term
        ):
            own = list(members)
            column = self.columns[own[0]]
            levels = {k: self.columns[k].level if column.categorical else "" for k in own}
            series = [
                self._curve(q, k, ", ".join(filter(None, (name, level))))
                for q, name in enumerate(self.names)
                for k, level in levels.items()
            ]
            per = f" {column.level.lower()}" if column.level.startswith("Per unit") else ""
            if not column.categorical and (
                unit := self.coding.factors[self.coding.terms[term][0]].unit
            ):
                per = f" per {unit}"
            subject, label = f"the weight of {column.title}", f"Preference weight{per}"
            if self.measure and self.coding.factors[self.coding.terms[term][0]].role == "person":
                subject, label = "the scale", f"Utility{per}"
            elif self.measure:
                subject, label = f"{self.measure.lower()} for {column.title}", f"{self.unit}{per}"
            found.append(
                Figure(
                    f"density_{term}",
                    f"Distribution of {subject}{self.suffix}",
                    Axis(label, guides=(0,)),
                    Axis("Density"),
                    series,
                    note="The fitted distribution of people's weights.",
                    section=SECTION,
                )
            )
        return found

    def items(self, between: Sequence[Table] = ()) -> list[Table | Figure]:
        correlations = [self.correlation_table()] if correlated_pairs(self.distribution) else []
        return [self.table(), *between, *self.figures(), *correlations]
