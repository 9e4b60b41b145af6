"""One solution's classes: their names, shares, membership model and posterior probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preflab.core.record import Floats
from preflab.core.result import Switch, View
from preflab.core.table import Field, Table
from preflab.numerics.fields import interval_fields, wald_fields
from preflab.numerics.inference import Estimates
from preflab.segments.membership import CovariateTerm
from preflab.segments.segmentation import Segmentation
from preflab.segments.solution import Solution

SECTION = "Membership"


@dataclass(frozen=True)
class Classes:
    solution: Solution
    covariates: Sequence[CovariateTerm]
    view: View

    @cached_property
    def name_switches(self) -> list[Switch]:
        count = self.solution.classes
        return [
            self.view.name(f"name:{count}:{q}", f"Class {q}", group="Class names")
            for q in range(1, count + 1)
        ]

    @cached_property
    def names(self) -> list[str]:
        """The user's names, numbered where two are the same."""
        given = [switch.value for switch in self.name_switches]
        return [f"{n} ({q})" if given.count(n) > 1 else n for q, n in enumerate(given, start=1)]

    @cached_property
    def reference_switch(self) -> Switch:
        options = {str(q): name for q, name in enumerate(self.names, start=1)}
        key = f"reference_class:{self.solution.classes}"
        return self.view.switch(key, "Reference class", options, group="Membership")

    @property
    def reference(self) -> int:
        return int(self.reference_switch.value) - 1

    @property
    def switches(self) -> list[Switch]:
        return [self.reference_switch, *self.name_switches] if self.solution.classes > 1 else []

    @property
    def others(self) -> list[int]:
        return [q for q in range(self.solution.classes) if q != self.reference]

    def membership(self) -> Estimates:
        """Log odds against the reference class, (other classes * (1 + covariate terms))."""
        identity_qq = np.eye(self.solution.classes)
        against = identity_qq[self.others] - identity_qq[self.reference]
        return self.solution.membership.linear(np.kron(against, np.eye(len(self.covariates) + 1)))

    def segmentation(self, ids: Sequence[str], weights_n: Floats | None = None) -> Segmentation:
        return Segmentation(
            ids=tuple(ids),
            names=tuple(self.names),
            posterior_nq=self.solution.posterior_nq,
            weights_n=weights_n,
            covariates=tuple(dict.fromkeys(term.variable for term in self.covariates)),
        )

    def shares_table(self) -> Table:
        shares, posterior_nq = self.solution.shares, self.solution.posterior_nq
        modal_n = posterior_nq.argmax(axis=1)
        counts_q = np.bincount(modal_n, minlength=len(self.names))
        certain_q = np.bincount(modal_n, posterior_nq.max(axis=1), len(self.names))
        return Table(
            "shares",
            f"Class shares, {self.solution.name}",
            [
                Field("group", "Class", self.names, "text"),
                Field("share", "Share", shares.values, "percent"),
                Field("se", "SE", shares.se, "percent"),
                *interval_fields(*shares.share_interval(), "percent"),
                Field("modal_count", "People", counts_q, "integer", span="Likeliest class"),
                Field(
                    "mean_probability",
                    "Mean probability",
                    certain_q / np.where(counts_q, counts_q, np.nan),
                    span="Likeliest class",
                ),
            ],
            note="Classes are in order of size. A share is the mean prior probability of the "
            "class, with a delta-method interval on the log-odds scale.",
            section=SECTION,
            use="main",
        )

    def membership_table(self) -> Table:
        log_odds = self.membership()
        terms = [("Constant", ""), *((term.variable, term.label) for term in self.covariates)]
        rows = [(self.names[q], *term) for q in self.others for term in terms]
        # A ratio past this is a sign of separation, and would only overflow the column.
        ratio, low, high = (
            np.exp(np.where(np.abs(values) < 25, values, np.nan))
            for values in (log_odds.values, *log_odds.interval())
        )
        return Table(
            "membership",
            f"Odds of belonging to each class rather than {self.names[self.reference]}",
            [
                Field("group", "Class", [row[0] for row in rows], "text", grouping=True),
                Field("term", "Variable", [row[1] for row in rows], "text"),
                Field("level", "Comparison", [r[2] for r in rows], "text", hidden=len(terms) == 1),
                Field("estimate", "Log odds", log_odds.values),
                Field("se", "SE", log_odds.se),
                Field("odds_ratio", "Odds ratio", ratio),
                *interval_fields(low, high),
                Field("p", "p", log_odds.p_values, "p"),
            ],
            note="A multinomial logit, estimated together with the classes. For a constant, the "
            "ratio is the odds themselves, with every covariate at zero or at its reference.",
            section=SECTION,
            use="main" if self.covariates else "detail",
        )

    def covariate_tests_table(self) -> Table:
        log_odds = self.membership()
        variables = list(dict.fromkeys(term.variable for term in self.covariates))
        owners = np.array([-1, *(variables.index(term.variable) for term in self.covariates)])
        owners = np.tile(owners, len(self.others))
        tests = [log_odds.pick(owners == index).wald() for index in range(len(variables))]
        return Table(
            "membership_tests",
            "Tests of the membership covariates",
            [Field("term", "Variable", variables, "text"), *wald_fields(tests, "effect")],
            note="Each tests that the variable has no bearing on membership of any class.",
            section=SECTION,
        )

    def posterior_table(self, ids: Sequence[str], identifier: str) -> Table:
        posterior_nq = self.solution.posterior_nq
        likeliest = np.array(self.names, dtype=object)[posterior_nq.argmax(axis=1)]
        return Table(
            "posteriors",
            f"Each respondent's class probabilities, {self.solution.name}",
            [
                Field("respondent", "Respondent", ids, "text"),
                Field("class", "Likeliest class", likeliest, "text"),
                *(
                    Field(f"class_{q + 1}", name, posterior_nq[:, q], span="Probability")
                    for q, name in enumerate(self.names)
                ),
            ],
            note="Membership is uncertain: describe classes with the probabilities, not with the "
            "likeliest class alone.",
            section=SECTION,
            identifier=identifier,
        )

    def tables(self, ids: Sequence[str], identifier: str) -> list[Table]:
        if self.solution.classes == 1:
            return []
        tests = [self.covariate_tests_table()] if self.covariates else []
        posteriors = self.posterior_table(ids, identifier)
        return [self.shares_table(), self.membership_table(), *tests, posteriors]
