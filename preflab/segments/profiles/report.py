"""The report of class profiles. Axes: q classes, v a variable's levels (one for a number)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from preflab.core.analysis import Fit
from preflab.core.figure import Axis, Figure, Series
from preflab.core.flow import FlowStep, flow_table
from preflab.core.problem import Note, counted, info, listing, quoted, warning
from preflab.core.record import Floats, Record
from preflab.core.references import BAKK_KUHA, BAKK_TEKLE
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.mixture.membership import CovariateTerm
from preflab.mixture.membership_tables import MembershipOdds, reference_switch
from preflab.numerics.estimate_columns import interval_fields
from preflab.numerics.inference import Z95, Estimates
from preflab.segments.profiles.correction import Association, Moments

SECTION = "Profiles"


class Profile(Record):
    name: str
    title: str
    levels: tuple[str, ...]  # none for a number
    people: int
    overall_v: Floats
    spread_v: Floats
    moments: Moments
    tests: tuple[Association, ...]  # none for a variable that defines the classes
    sparse: bool

    @property
    def rows(self) -> tuple[str, ...]:
        return self.levels or ("Mean",)

    def summary(self) -> Floats:
        """Value, SE, lower and upper limit, each (q, v). Shares are kept within 0 and 1."""
        mean_qv, se_qv = self.moments.mean_qv, self.moments.se_qv
        if not self.levels:
            return np.array([mean_qv, se_qv, mean_qv - Z95 * se_qv, mean_qv + Z95 * se_qv])
        share_qv = np.clip(mean_qv, 0, 1)
        share_qv /= share_qv.sum(axis=1, keepdims=True)
        se_qv = np.where(se_qv > 1e-9, se_qv, np.nan)
        limits = np.clip([mean_qv - Z95 * se_qv, mean_qv + Z95 * se_qv], 0, 1)
        return np.array(
            [share_qv, se_qv, np.minimum(limits[0], share_qv), np.maximum(limits[1], share_qv)]
        )


class MembershipFit(Record):
    log_odds: Estimates
    terms: tuple[CovariateTerm, ...]
    people: int


class ProfilesFit(Fit):
    names: tuple[str, ...]
    shares_q: Floats
    entropy: float
    weighted: bool
    profiles: tuple[Profile, ...]
    logit: MembershipFit | None
    flow: tuple[FlowStep, ...]
    with_model_error: bool = False  # whether the standard errors include it

    def with_class_names(self, _slot: str, names: Sequence[str], /) -> Self:
        return self.replace(names=tuple(names))

    @property
    def certain(self) -> bool:
        return self.entropy > 1 - 1e-9


def _labels(profiles: Sequence[Profile], copies: int = 1) -> list[Field]:
    titles = [p.title for p in profiles for _ in p.rows]
    levels = [f"{row} (%)" if p.levels else row for p in profiles for row in p.rows]
    return [
        Field("variable", "Variable", titles * copies, "text", grouping=True),
        Field("level", "Summary", levels * copies, "text"),
    ]


def _units(profiles: Sequence[Profile]) -> Floats:
    return np.array([100.0 if p.levels else 1.0 for p in profiles for _ in p.rows])


def _decimals(profile: Profile) -> int:
    """One for a percentage. A mean gets enough to show a hundredth of its standard deviation."""
    if profile.levels:
        return 1
    spread = float(profile.spread_v[0])
    return 2 - int(np.floor(np.log10(spread))) if 1e-12 < spread < 1 else 2


def _tables(fit: ProfilesFit) -> tuple[Table, Table]:
    profiles, units = fit.profiles, _units(fit.profiles)
    value, se, low, high = np.concatenate([p.summary() for p in profiles], axis=2) * units
    overall = np.concatenate([p.overall_v for p in profiles]) * units
    decimals = [_decimals(p) for p in profiles for _ in p.rows]

    def rounded(field: Field) -> Field:
        by_row = {row: decimals[row % len(decimals)] for row in range(len(field.values))}
        return replace(field, digits=max(decimals), row_digits=by_row)

    p_values = [
        p.tests[0].p if p.tests and not row else None
        for p in profiles
        for row in range(len(p.rows))
    ]
    fields = [*_labels(profiles), rounded(Field("overall", "Everyone", overall))]
    for q, name in enumerate(fit.names):
        span = f"{name} ({fit.shares_q[q]:.1%})"
        fields.append(rounded(Field(f"value_{q + 1}", "Value", value[q], span=span)))
        fields.append(rounded(Field(f"se_{q + 1}", "SE", se[q], span=span)))
    note = "p tests that the classes are alike: by ANOVA for means and by chi-square for shares."
    if not fit.certain:
        note = (
            "Corrected for uncertain membership; a corrected share that falls outside 0 to 100% "
            f"is shown at the limit. {note}"
        )
    sd = np.hstack([p.moments.sd_qv * (np.nan if p.levels else 1) for p in profiles])
    tall = [
        Field("group", "Class", np.repeat(fit.names, len(units)), "text", grouping=True),
        *_labels(profiles, len(fit.names)),
        rounded(Field("value", "Value", value.ravel())),
        rounded(Field("sd", "SD", sd.ravel())),
        rounded(Field("se", "SE", se.ravel())),
        *map(rounded, interval_fields(low.ravel(), high.ravel())),
    ]
    fields.append(Field("p", "p", p_values, "p"))
    return (
        Table(
            "profiles", "Means and shares by class", fields, note=note, section=SECTION, use="main"
        ),
        Table("intervals", "Means and shares with intervals", tall, section=SECTION),
    )


def _tests_table(fit: ProfilesFit) -> list[Table]:
    rows = [(profile, test) for profile in fit.profiles for test in profile.tests]
    fields = [
        Field("variable", "Variable", [p.title for p, _ in rows], "text", grouping=True),
        Field("people", "Respondents", [p.people for p, _ in rows], "integer"),
        Field("test", "Test", [test.test for _, test in rows], "text"),
        Field("statistic", "Statistic", [test.statistic for _, test in rows], digits=2),
        Field("df", "df", [", ".join(map(str, test.df)) for _, test in rows], "text"),
        Field("p", "p", [test.p for _, test in rows], "p"),
    ]
    note = "Prefer the rank test for skewed variables. No p is adjusted for the number of tests."
    if not fit.certain:
        note = f"Each test uses people's class probabilities in place of one class. {note}"
    table = Table("tests", "Tests that the classes are alike", fields, note=note, section=SECTION)
    return [table] if rows else []


def _figure(fit: ProfilesFit) -> Figure:
    groups: list[str] = []
    levels: list[str] = []
    parts = []
    for profile in fit.profiles:
        shown = slice(len(profile.rows) == 2, None)  # the first of two is only the complement
        spread_v = np.where(profile.spread_v > 0, profile.spread_v, np.nan)
        parts.append(((profile.summary() - profile.overall_v) / spread_v)[:, :, shown])
        levels += profile.rows[shown]
        groups += [profile.title] * len(profile.rows[shown])
    value, _, low, high = np.concatenate(parts, axis=2)
    places = np.arange(len(levels), dtype=float)
    return Figure(
        "profiles",
        "How each class differs from everyone",
        Axis(categories=levels, groups=groups),
        Axis("Difference from the overall mean, in standard deviations", guides=(0,)),
        [
            Series(name, "points", places, value[q], low=low[q], high=high[q])
            for q, name in enumerate(fit.names)
        ],
        note="Lines are 95% confidence intervals.",
        section=SECTION,
        horizontal=True,
    )


def _notes(fit: ProfilesFit) -> list[Note]:
    notes, everyone = list(fit.notes), fit.flow[-1].respondents
    if fit.entropy < (0.4 if fit.with_model_error else 0.6):
        notes.append(
            warning(
                f"The classes overlap a good deal (relative entropy {fit.entropy:.2f}), so these "
                "profiles are less certain than their intervals show."
            )
        )
    if sparse := [p.title for p in fit.profiles if p.sparse]:
        text = f"Few people are expected in some categories of {quoted(sparse)}"
        notes.append(warning(f"{text}, so the chi-square test is rough. Merge rare categories."))
    if fit.logit and fit.logit.log_odds.undetermined.any():
        notes.append(
            warning(
                "Some odds ratios are infinite or zero, because a class holds nobody from one "
                "group. They are left blank. Merge the categories concerned."
            )
        )
    if defining := [p.title for p in fit.profiles if not p.tests]:
        text = f"The classes were built from {quoted(defining)}, so a test would be circular."
        notes.append(info(text))
    if gaps := [
        f"{p.title} ({everyone - p.people:,})" for p in fit.profiles if p.people < everyone
    ]:
        text = f"People with no value are left out of that variable: {listing(gaps)}."
        mostly = any(2 * p.people < everyone for p in fit.profiles)
        notes.append(warning(text) if mostly else info(text))
    if fit.logit and 2 * fit.logit.people < everyone:
        text = f"Only {fit.logit.people:,} of {everyone:,} people have every variable"
        notes.append(warning(f"{text}, and the odds ratios rest on them. Use fewer variables."))
    return sorted(notes, key=lambda note: note.level != "warning")


def _methods(fit: ProfilesFit) -> tuple[str, list[str]]:
    who = counted(fit.flow[-1].respondents, "respondent")
    text = f"We described the {len(fit.names)} classes of {who} by means and shares"
    text += ", with sampling weights" if fit.weighted else ""
    tests = "by analysis of variance, Kruskal–Wallis and chi-square tests"
    if fit.certain:
        text += f", taking membership as known, and compared them {tests}."
        if fit.logit:
            text += " Odds ratios came from a multinomial logit with robust standard errors."
        return text, []
    text += (
        ", corrected for uncertain membership by the BCH method with proportional assignment "
        f"(Bakk et al. 2013). Classes were compared {tests}, with the posterior probabilities in "
        "place of class indicators."
    )
    if fit.logit:
        text += (
            " Odds ratios came from a two-step multinomial logit (Bakk and Kuha 2018) with robust "
            "standard errors."
        )
    if fit.with_model_error:
        text += " Standard errors allowed for the estimation of the class model."
    else:
        text += " Standard errors took the parameters of the class model as known."
    return text, ([BAKK_KUHA] if fit.logit else []) + [BAKK_TEKLE]


def report(fit: ProfilesFit, view: View) -> Result:
    side_by_side, intervals = _tables(fit)
    items: list[Table | Figure] = [side_by_side, _figure(fit), *_tests_table(fit), intervals]
    switches = []
    if fit.logit:
        switches.append(reference_switch(view, fit.names))
        reference = int(switches[0].value) - 1
        odds = MembershipOdds(fit.logit.log_odds, fit.names, fit.logit.terms, reference)
        note = f"A multinomial logit on the {fit.logit.people:,} people with every variable"
        note += "." if fit.certain else ", allowing for uncertain membership."
        items += [odds.table(note), odds.tests_table()]
    tested = [p for p in fit.profiles if p.tests]
    differ = [p.title for p in tested if p.tests[0].p < 0.05]
    summary = f"The {len(fit.names)} classes "
    if differ:
        summary += f"differ (p < .05) in {listing(differ)}."
    else:
        summary += "do not differ clearly in these variables." if tested else "are described below."
    notes, (methods, references) = _notes(fit), _methods(fit)
    return Result(
        "Class profiles",
        Verdict.of(notes, summary),
        notes,
        [*items, flow_table(fit.flow)],
        methods,
        references=references,
        switches=switches,
    )
