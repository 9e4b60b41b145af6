"""The phenotypes: their partworths, membership and satisfaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preflab.core.figure import Axis, Figure, Series
from preflab.core.record import Floats
from preflab.core.result import Switch, View
from preflab.core.table import Field, Style, Table
from preflab.recommender import wording
from preflab.recommender.fitted import Phenotypes, RecommenderFit
from preflab.recommender.report.contours import CONTOURS, axis_switches, contours

_PHENOTYPES, _SATISFACTION = "Phenotypes", "Satisfaction"
_INTERVALS = "Posterior means with 95% credible intervals."
_MOST_POINTS = 600


def _summary(draws_b: Floats) -> Floats:
    """Mean, lower limit and upper limit, on the first axis."""
    return np.array([draws_b.mean(axis=0), *np.quantile(draws_b, [0.025, 0.975], axis=0)])


def _limits(summary: Floats, style: Style = "number", digits: int | None = None) -> list[Field]:
    return [
        Field(key, title, values.ravel(), style, digits=digits, span="95% interval")
        for key, title, values in (("low", "Lower", summary[1]), ("high", "Upper", summary[2]))
    ]


@dataclass(frozen=True)
class Profiles:
    fit: RecommenderFit
    solution: Phenotypes
    names: Sequence[str]
    view: View

    def _groups(self, each: int) -> Field:
        return Field(
            "group",
            "Phenotype",
            [n for n in self.names for _ in range(each)],
            "text",
            grouping=True,
        )

    @cached_property
    def _covariance_kpq(self) -> Floats:
        unit_p = self.fit.units.partworth_p
        return np.linalg.inv(self.solution.draws.precision_kpq[::5]).mean(axis=0) * np.outer(
            unit_p, unit_p
        )

    def shares_table(self) -> Table:
        probability_nk = self.solution.advice.probability_nk
        size_bk = self.solution.draws.size_k
        # The sizes vary only with who is in which phenotype. A Dirichlet draw from each adds the
        # chance of who was sampled (Rubin 1981, Ann. Statist. 9, 130-134).
        drawn_bk = np.random.default_rng(0).standard_gamma(size_bk)
        summary = _summary(drawn_bk / drawn_bk.sum(axis=1, keepdims=True))
        summary[0] = size_bk.mean(axis=0) / len(probability_nk)
        counts_k = np.bincount(probability_nk.argmax(axis=1), minlength=len(self.names))
        fields = [
            self._groups(1),
            Field("share", "Share", summary[0], "percent"),
            *_limits(summary, "percent"),
            Field("modal_count", "Patients likeliest in it", counts_k, "integer"),
        ]
        return Table(
            "shares",
            f"Sizes, {self.solution.name}",
            fields,
            note=_INTERVALS,
            section=_PHENOTYPES,
            use="main",
        )

    def partworths_table(self) -> Table:
        fit, draws = self.fit, self.solution.draws
        means_bkp = draws.mean_kp * fit.units.partworth_p
        summary, count = _summary(means_bkp), len(self.names)
        noise = np.sqrt(draws.noise).mean() * fit.units.rating
        fields = [
            Field("model", "Model", [self.solution.name] * summary[0].size, "text", hidden=True),
            self._groups(len(fit.titles)),
            Field("term", "Column", fit.attributes * count, "text", hidden=True),
            Field("attribute", "Attribute", fit.titles * count, "text"),
            Field("estimate", "Mean", summary[0].ravel()),
            Field("se", "Posterior SD", means_bkp.std(axis=0).ravel()),
            *_limits(summary),
            Field(
                "spread",
                "SD between patients",
                np.sqrt(self._covariance_kpq.diagonal(0, 1, 2)).ravel(),
            ),
        ]
        note = (
            f"{_INTERVALS} A partworth is the change in a rating for one more unit of the "
            f"attribute. One patient's ratings scatter with SD {noise:.3g}."
        )
        return Table(
            "estimates",
            f"Partworths, {self.solution.name}",
            fields,
            note=note,
            section=_PHENOTYPES,
            use="main",
        )

    def partworths_figure(self) -> Figure:
        fit = self.fit
        widest_p = np.abs(fit.x_range_2p).max(axis=0)
        mean, low, high = _summary(self.solution.draws.mean_kp * fit.units.partworth_p * widest_p)
        places = np.arange(len(fit.titles), dtype=float)
        series = [
            Series(name, "points", places, mean[k], low=low[k], high=high[k])
            for k, name in enumerate(self.names)
        ]
        return Figure(
            "profiles",
            f"Phenotype profiles, {self.solution.name}",
            Axis(categories=fit.titles),
            Axis("Change in rating over the largest difference shown", guides=(0,)),
            series,
            note=_INTERVALS,
            section=_PHENOTYPES,
            horizontal=True,
        )

    @cached_property
    def contour_switches(self) -> list[Switch]:
        return axis_switches(self.fit.titles, self.view)

    def contour_figure(self) -> list[Figure]:
        if not self.contour_switches:
            return []
        pair = [int(switch.value) for switch in self.contour_switches]
        unit_2 = self.fit.units.partworth_p[pair]
        centres_k2 = self.solution.draws.mean_kp.mean(axis=0)[:, pair] * unit_2
        shown = slice(None, None, -(-len(self.fit.ids) // _MOST_POINTS))
        points_n2 = self.solution.partworths_np[shown][:, pair] * unit_2
        cluster_n = self.solution.advice.probability_nk[shown].argmax(axis=1)
        series = [
            Series(name, "points", *points_n2[cluster_n == k].T, colour=k)
            for k, name in enumerate(self.names)
        ]
        for k in range(len(self.names)):
            series += contours(centres_k2[k], self._covariance_kpq[k][np.ix_(pair, pair)], k)
        across, up = (Axis(f"Partworth of {self.fit.titles[p]}") for p in pair)
        note = (
            f"{CONTOURS} Points are patients' posterior means, which are drawn towards their "
            "phenotype's centre."
        )
        title = f"Partworth contours, {self.solution.name}"
        return [Figure("contours", title, across, up, series, note=note, section=_PHENOTYPES)]

    @cached_property
    def reference_switch(self) -> Switch:
        options = {str(k): name for k, name in enumerate(self.names, start=1)}
        return self.view.switch(
            f"reference_class:{len(options)}", "Reference phenotype", options, group="Odds ratios"
        )

    def membership_table(self) -> list[Table]:
        terms = [term for covariate in self.fit.covariates for term in covariate.terms]
        if not terms or len(self.names) == 1:
            return []
        reference = int(self.reference_switch.value) - 1
        others = [k for k in range(len(self.names)) if k != reference]
        gamma_bkv = self.solution.draws.gamma_kv[:, :, 1:]
        logs = _summary(gamma_bkv[:, others] - gamma_bkv[:, [reference]])
        ratios = np.exp(np.where(np.abs(logs) < 25, logs, np.nan))
        fields = [
            Field(
                "group",
                "Phenotype",
                [self.names[k] for k in others for _ in terms],
                "text",
                grouping=True,
            ),
            Field("term", "Variable", [term.variable for term in terms] * len(others), "text"),
            Field("level", "Comparison", [term.label for term in terms] * len(others), "text"),
            Field("odds_ratio", "Odds ratio", ratios[0].ravel()),
            *_limits(ratios),
        ]
        title = f"Odds of each phenotype rather than {self.names[reference]}"
        note = "From the posterior mean of the log odds, with 95% credible intervals."
        return [Table("membership", title, fields, note=note, section=_PHENOTYPES)]

    def satisfaction_items(self) -> list[Table | Figure]:
        fit, draws = self.fit, self.solution.draws
        adviser = self.solution.adviser(fit.fewest)
        summary = _summary(
            fit.units.satisfaction_centre + fit.units.satisfaction * draws.satisfaction_kt
        )
        summary = np.where(adviser.known_kt, summary, np.nan)
        judged_kt = np.where(adviser.known_kt & adviser.comparable_k[:, None], 1, np.nan)
        fields = [
            self._groups(len(fit.treatments)),
            Field("treatment", "Treatment", fit.treatments * len(self.names), "text"),
            Field("patients", "Patients", draws.count_kt.mean(axis=0).round().ravel(), "integer"),
            Field("mean", "Mean", summary[0].ravel(), digits=2),
            *_limits(summary, digits=2),
            Field(
                "best",
                "Best on average",
                (adviser.best_bkt.mean(axis=0) * judged_kt).ravel(),
                "percent",
            ),
            Field(
                "own_best",
                "Best for one",
                (adviser.own_best_kt * judged_kt).ravel(),
                "percent",
            ),
        ]
        title = f"Satisfaction by phenotype and treatment, {self.solution.name}"
        note = (
            f"{_INTERVALS} Patients are the expected number with an outcome; with fewer than "
            f"{fit.fewest} the row is blank. Percentages are the chances that a treatment is "
            "best on average, and best for one patient. The second assumes that their "
            "satisfaction would scatter independently under each treatment, which no data can "
            f"show. {wording.research_only(self.fit.randomised)}"
        )
        if fit.allocation and fit.allocation.adjusted_for:
            note += f" {fit.allocation.adjustment} Means are at the sample's average covariates."
        places = np.arange(len(self.names), dtype=float)
        series = [
            Series(
                name,
                "points",
                places,
                summary[0, :, t],
                low=summary[1, :, t],
                high=summary[2, :, t],
            )
            for t, name in enumerate(fit.treatments)
        ]
        axes = Axis(categories=self.names), Axis("Mean satisfaction")
        return [
            Table("satisfaction", title, fields, note=note, section=_SATISFACTION, use="main"),
            Figure("satisfaction", title, *axes, series, note=_INTERVALS, section=_SATISFACTION),
        ]
