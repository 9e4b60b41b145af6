"""The non-attendance model's result. Axes: a attributes that may be ignored, m patterns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from preflab.choice.logit.mixing.fitted import FittedMixing
from preflab.choice.non_attendance.estimate import NAME, AttendanceFit
from preflab.choice.non_attendance.patterns import all_patterns, masks
from preflab.choice.report import methods
from preflab.choice.report.extension import ExtensionReport
from preflab.choice.report.importance import importance_items
from preflab.choice.report.preference_weights import Weights
from preflab.core.figure import Axis, Figure, Series
from preflab.core.problem import Note, info, listing, quoted, warning
from preflab.core.record import Bools, Floats
from preflab.core.references import HAUBER, HOLE, SCARPA
from preflab.core.result import Result, View
from preflab.core.table import Field, Table
from preflab.mixture.solution import Solution
from preflab.numerics.estimate_columns import interval_fields
from preflab.numerics.inference import Z95, Estimates

SECTION = "Attendance"
_CLEAR_GAP = 6  # in BIC: "strong" evidence (Kass and Raftery 1995), and above the draws' noise
_VAGUE = 0.6  # the width of an interval that says next to nothing about a share
_ORIGIN_LEVEL, _MOVED = 0.01, 0.05  # a p-value, and a change in a share, that call for a warning
_MOST_PATTERNS_SHOWN = 64


def _limits(shares: Estimates) -> Floats:
    """Wald's, since a share may truly be 0 or 1, where log odds have no interval."""
    return np.clip(shares.interval(), 0, 1)


class AttendanceReport(ExtensionReport):
    fit: AttendanceFit

    def __init__(self, fit: AttendanceFit, view: View) -> None:
        super().__init__(fit, view, NAME)
        self.titles = [own.title for own in fit.ignorable]
        self.shares = fit.probabilities.apply(fit.shares_at)
        self.everyone_a = np.asarray(fit.attends_ma.all(axis=0))
        ignoring = self.shares.linear(-1.0 * ~fit.attends_ma.T)
        self.attending = ignoring.replace(point_p=1 + ignoring.point_p)

    @cached_property
    def _attending_limits(self) -> Floats:
        at_boundary = np.clip([1 - Z95 * self.fit.boundary_se_a, np.ones(len(self.titles))], 0, 1)
        return np.where(self.everyone_a, at_boundary, _limits(self.attending))

    @cached_property
    def _everyone(self) -> Weights:
        """The mean weights, with zero for those who ignore."""
        fit, mask_mk = self.fit, self.fit.mask_mk
        means = fit.joint.apply(lambda p: fit.shares_at(p[fit.size :]) @ mask_mk * p[: fit.size])
        return replace(self.weights, coefficients=means)

    def _tests_table(self) -> Table:
        """With no effect the share is not identified (Davies 1977), and a test of the weights of
        those who attend rejects far too often."""
        table = self._everyone.tests_table()
        return replace(table, note=f"{table.note} They concern everyone's mean weights.")

    def _with_safe_p(self, table: Table, p_values: Sequence[float]) -> Table:
        """For the same reason, a weight's p is that of everyone's mean, which is zero with it."""
        fields = [
            replace(f, values=[*p_values, *f.values[len(p_values) :]]) if f.key == "p" else f
            for f in table.fields
        ]
        return replace(
            table, fields=fields, note=f"{table.note} A weight's p tests everyone's mean."
        )

    @cached_property
    def _mixed_gap(self) -> float:
        """How far the mixed logit's BIC lies below this model's."""
        mixed = self.fit.mixed
        return self.bic() - self.bic((mixed.log_likelihood, mixed.parameters)) if mixed else 0.0

    def _matters(self) -> Bools:
        """Where weights may be zero, attending and ignoring are the same, whatever the errors."""
        each_aa = ~np.eye(len(self.titles), dtype=bool)
        own_ak = masks(self.fit.sample.coding, self.fit.ignorable, each_aa) == 0
        tests = (self._everyone.coefficients.pick(own_k).joint_test() for own_k in own_ak)
        return np.array([test.p < 0.05 for test in tests])

    def _own_notes(self) -> Iterator[Note]:
        if self._mixed_gap > _CLEAR_GAP:
            yield warning(
                f"A mixed logit fits better, by {self._mixed_gap:,.1f} in BIC. People who seem to "
                "ignore an attribute may only care little about it, so do not report these shares "
                "as non-attendance."
            )
        elif self.fit.mixed is None:
            yield info(
                "No mixed logit was fitted beside it, so nothing here tells ignoring an attribute "
                "from caring little about it."
            )
        low_a, high_a = self._attending_limits
        if (vague_a := ~((high_a - low_a <= _VAGUE) & self._matters())).any():
            names = quoted(np.array(self.titles)[vague_a])
            yield warning(
                f"The choices say little about who attends to {names}: a small weight for many "
                "fits as well as a large one for a few. Consider the role 'Never ignored'."
            )
        yield from self._origin_notes()

    def _origin_notes(self) -> Iterator[Note]:
        origin = self.fit.origin
        if origin and origin.p < _ORIGIN_LEVEL:
            pairs = zip(self.titles, origin.attending_a, self.attending.point_p, strict=True)
            if moved := [f"{t} {new:.0%}" for t, new, old in pairs if abs(new - old) > _MOVED]:
                yield warning(
                    "The shares depend on how the attributes are coded. Someone who ignores one is "
                    "taken to see its reference level, or an amount of 0, when deciding whether to "
                    "opt out, and the choices contradict that. Without that assumption, the shares "
                    f"who attend are: {', '.join(moved)}. Try other reference levels, or effects "
                    "coding."
                )
                return
        if any(factor.title == "Opt-out" for factor in self.coded.coding.factors):
            yield info(
                "Beside the opt-out, an ignored attribute counts as coded zero: an amount of 0, "
                "the reference level, or under effects coding the average level. Another coding "
                "is another model."
            )

    def _summary(self) -> str:
        plain = self.fit.conditional_logit, self.fit.size
        if self.bic(plain) <= self.bic():
            return "By BIC it is no better than the conditional logit, in which everyone attends."
        if self._mixed_gap < -_CLEAR_GAP:
            return "By BIC it fits better than both the conditional and the mixed logit."
        alike = " The mixed logit fits about as well." if self._mixed_gap <= _CLEAR_GAP else ""
        return f"By BIC it fits better than the conditional logit.{alike if self.fit.mixed else ''}"

    def _attendance_items(self) -> list[Table | Figure]:
        share_a, (low_a, high_a) = self.attending.values, self._attending_limits
        title = "Share who attend to each attribute"
        note = "Inferred from the choices: someone who cares very little counts as not attending."
        if self.everyone_a.any():
            note += " A share of 100% is at its limit, and the other errors take it as known."
        fields = [
            Field("attribute", "Attribute", self.titles, "text"),
            Field("term", "Term", [own.name for own in self.fit.ignorable], "text", hidden=True),
            Field("share", "Attend", share_a, "percent"),
            Field("se", "SE", self.attending.se, "percent"),
            *interval_fields(low_a, high_a, "percent"),
        ]
        places = np.arange(len(share_a), dtype=float)
        figure = Figure(
            "attendance",
            title,
            Axis(categories=self.titles),
            Axis("Share who attend", percent=True, limits=(0, 1)),
            [Series("", "bars", places, share_a, low=low_a, high=high_a)],
            note="Lines are 95% confidence intervals.",
            section=SECTION,
            horizontal=True,
        )
        return [Table("attendance", title, fields, note=note, section=SECTION, use="main"), figure]

    def _mixed_logit_table(self) -> Table:
        rivals, note = {}, ""
        if mixed := self.fit.mixed:
            rivals["Mixed logit"] = mixed.log_likelihood, mixed.parameters
            note = (
                f"In the mixed logit, every attribute varies, with {mixed.weights}. Its "
                "log-likelihood is simulated, so a gap of a few points in BIC means little."
            )
        rivals["Conditional logit"] = self.fit.conditional_logit, self.fit.size
        title = "Ignoring attributes, or caring little about them"
        return self.rivals_table("mixed_logit", title, rivals, note, SECTION)

    def _pattern_name(self, attends_a: Bools) -> str:
        ignored = (
            own.name for own, on in zip(self.fit.ignorable, attends_a, strict=True) if not on
        )
        return f"ignores_{'_'.join(ignored) or 'nothing'}"

    def _patterns_table(self) -> Table:
        order_m = np.argsort(-self.shares.point_p, kind="stable")[:_MOST_PATTERNS_SHOWN]
        shares, attends_ma = self.shares.pick(order_m), self.fit.attends_ma[order_m]
        ignored = [", ".join(np.array(self.titles)[~own_a]) or "Nothing" for own_a in attends_ma]
        notes = []
        if self.fit.attendance == "independent":
            notes.append("Each share is a product of the attributes' own.")
        if empty := 2 ** len(self.titles) - len(self.fit.attends_ma):
            notes.append(f"Patterns estimated to hold nobody ({empty}) are not listed.")
        if len(self.fit.attends_ma) > len(order_m):
            notes.append(f"Only the {len(order_m)} commonest are listed.")
        fields = [
            Field("ignores", "Ignores", ignored, "text"),
            Field("term", "Term", list(map(self._pattern_name, attends_ma)), "text", hidden=True),
            Field("share", "Share", shares.values, "percent"),
            Field("se", "SE", shares.se, "percent"),
            *interval_fields(_limits(shares)[0], _limits(shares)[1], "percent"),
        ]
        title = "Patterns of attendance"
        return Table("patterns", title, fields, note=" ".join(notes), section=SECTION)

    def _people_table(self, identifier: str) -> Table:
        fields = [
            Field(f"attends_{own.name}", own.title, self.fit.posterior_na[:, a])
            for a, own in enumerate(self.fit.ignorable)
        ]
        return Table(
            "individual_attendance",
            "Each respondent's probability of attending",
            [Field("respondent", "Respondent", self.fit.sample.ids, "text"), *fields],
            note="Given this person's choices.",
            section="Respondents",
            identifier=identifier,
        )

    def importance_items(self) -> list[Table | Figure]:
        """Of the mean weights: a large weight that few attend to decides few choices."""
        note = "It is that of everyone's mean weights, with zero for those who ignore an attribute."
        return [
            replace(item, note=f"{item.note} {note}") for item in importance_items(self._everyone)
        ]

    def _flat_parts(
        self, solution: Solution, mixing: FittedMixing
    ) -> Iterator[tuple[Sequence[str], Sequence[str], Estimates]]:
        """Log odds that are infinite, since a share is 0 or 1, have no row."""
        yield from super()._flat_parts(solution, mixing)
        fit = self.fit
        if fit.attendance == "independent":
            inside = fit.probabilities.pick(~self.everyone_a)
            share_a = np.clip(inside.point_p, 1e-15, 1 - 1e-15)
            names = np.array([own.name for own in fit.ignorable])[~self.everyone_a]
            odds = inside.derive(special.logit(share_a), np.diag(1 / (share_a * (1 - share_a))))
            yield [""], [f"logit_attends.{name}" for name in names], odds
        else:
            share_m, identity_mm = fit.probabilities.point_p, np.eye(len(fit.attends_ma))
            logs = fit.probabilities.derive(np.log(share_m), identity_mm / share_m)
            terms = [f"logit.{self._pattern_name(own_a)}" for own_a in fit.attends_ma[1:]]
            yield [""], terms, logs.linear(identity_mm[1:] - identity_mm[0])

    def _flat_estimates(self) -> Table:
        table, note = super()._flat_estimates(), "Weights are those of people who attend."
        if self.fit.attendance == "free":
            note += f" Log odds are against {self._pattern_name(self.fit.attends_ma[0])}."
        table = replace(table, note=f"{table.note} {note}")
        mean_k = self._everyone.coefficients
        return self._with_safe_p(table, mean_k.p_values.tolist())

    def _methods(self, weights: str, seed: int) -> str:
        fit, coding, search = self.fit, self.coded.coding, self.opened.search
        title = {factor.name: factor.title for factor in coding.factors}
        each = [
            f"{own.title} ({', '.join(map(title.__getitem__, own.factors))})"
            if len(own.factors) > 1
            else own.title
            for own in fit.ignorable
        ]
        shares = "Each class had its own share (Scarpa et al. 2009)."
        if fit.attendance == "independent":
            shares = "Attendance to each attribute was independent of the others (Hole 2011)."
        sentences = [
            f"a model of attribute non-attendance: {len(all_patterns(len(each)))} latent classes "
            "shared one set of weights, and each set to zero those of the attributes that it "
            f"ignored, among {listing(each, 99)}.",
            shares,
            methods.utility_sentences(coding, fit.sample),
            f"It was fitted by maximum likelihood from {search.starts} random starts (seed "
            f"{seed}), of which {search.reached_best} reached the solution reported.",
        ]
        if len(fit.attends_ma) < 2 ** len(each):
            sentences.append("Shares estimated as zero were held there for the standard errors.")
        if fit.mixed:
            sentences.append(
                f"A mixed logit with {fit.mixed.weights}, fitted for comparison, had a BIC "
                f"{abs(self._mixed_gap):,.1f} {'below' if self._mixed_gap > 0 else 'above'} "
                "this model's."
            )
        sentences.append(methods.closing_sentences(coding, fit.errors, weights))
        if len(coding.attributes) > 1:
            sentences.append("Each range was multiplied by the share who attended to it.")
        return " ".join(sentences)

    def whole(self, identifier: str, weights: str, seed: int) -> Result:
        table, figure, *rest = self.estimate_items()
        assert isinstance(table, Table)
        everyone = self._everyone
        table = self._with_safe_p(table, everyone.every_level[0].p_values[everyone.rows].tolist())
        attending = [replace(i, title=f"{i.title} of those who attend") for i in (table, figure)]
        fit_table = self.fit_table([NAME], "Checks")
        classes = [2 ** len(self.titles)]  # which keeps likelihood-ratio tests to equal numbers
        columns = [
            replace(f, values=classes) if f.key == "classes" else f for f in fit_table.fields
        ]
        shares, chart = self._attendance_items()
        items = [
            *(shares, self._mixed_logit_table(), chart, self._patterns_table()),
            *attending,
            *(self._tests_table() if item.key == "tests" else item for item in rest),
            *self.importance_items(),
            replace(fit_table, fields=columns),
            replace(self.comparison.starts_table(), title="Where the starts ended"),
            self._people_table(identifier),
        ]
        return self.result(
            items,
            list(self._own_notes()),
            self._summary(),
            self._methods(weights, seed),
            [HAUBER, HOLE if self.fit.attendance == "independent" else SCARPA],
            follow_up=["mixed-logit"] if self._mixed_gap > _CLEAR_GAP else [],
        )
