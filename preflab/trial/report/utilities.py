"""Utilities by visit and by health state, what was missing, and each patient's QALYs.

Axes: n patients, a arms, v planned visits, h health states.
"""

from collections.abc import Sequence

import numpy as np

from preflab.core.figure import Axis, Figure, Series
from preflab.core.flow import FlowStep, flow_table
from preflab.core.record import Bools, Ints
from preflab.core.result import Switch, View
from preflab.core.table import Field, Table
from preflab.data.visit_names import YEARS_IN
from preflab.mapping.apply.arms import arm_colours
from preflab.trial.data.observations import in_unit
from preflab.trial.estimate import QalyFit
from preflab.trial.model.pooling import Pooled
from preflab.trial.report.differences import mean_fields
from preflab.trial.spec import QalySpec

_VISITS = "By visit"
_SHOWN = {"analysed": "As in the QALYs", "observed": "Only as observed"}


def plot_switch(view: View) -> Switch:
    return view.switch("plotted", "Plot the means", _SHOWN, group=_VISITS)


def _counts(fit: QalyFit, marked_nv: Bools) -> Ints:
    """By visit, and within that by arm."""
    return np.array(
        [marked_nv[fit.arm_n == arm].sum(axis=0) for arm in range(len(fit.arms))]
    ).T.ravel()


def _cells(fit: QalyFit, visits: int) -> list[Field]:
    arms, planned_v = len(fit.arms), fit.planned_v[:visits]
    unit = fit.unit.removesuffix("s").capitalize()
    names = [f"{unit} {in_unit(time, fit.unit)}" if time else "Baseline" for time in planned_v]
    return [
        Field("visit", "Visit", np.repeat(names, arms), "text", grouping=True),
        Field("arm", "Arm", fit.arms * visits, "text", hidden=arms == 1),
        Field("time", "Time", (planned_v / YEARS_IN[fit.unit]).round(6).repeat(arms), hidden=True),
    ]


def _by_visit(means: Pooled) -> Pooled:
    return Pooled.joined([means.at(np.s_[:, visit]) for visit in range(means.value.shape[1])])


def _analysed_note(fit: QalyFit) -> str:
    parts = [f"{'All patients' if fit.analysed_n.all() else 'Complete cases'}."]
    if fit.dead_nv.any():
        parts.append("The dead count as 0.")
    if filled := [
        w for w, so in (("bridged", fit.bridged_nv.any()), ("imputed", fit.imputed)) if so
    ]:
        parts.append(f"Missed visits are {' or '.join(filled)}.")
    return " ".join(parts)


def _about_sd(fit: QalyFit) -> str:
    text = (
        " The SD is that of mapped values. They vary less than the patients' own utilities, whose "
        "SD is given with the applied mapping."
    )
    return text if fit.origin == "Mapped" else ""


def visit_items(fit: QalyFit, plotted: str) -> list[Table | Figure]:
    observed, analysed = fit.observed["observed"], fit.main["visits"]
    seen_nv, visits = ~np.isnan(fit.utility_nv), len(fit.planned_v)
    samples = (
        fit.utility_nv[seen_nv[:, visit] & (fit.arm_n == arm), visit]
        for visit, arm in np.ndindex(visits, len(fit.arms))
    )
    given = [
        *_cells(fit, visits),
        Field("observed", fit.origin, _counts(fit, seen_nv), "integer"),
        Field("missing", "Missing", _counts(fit, ~seen_nv & ~fit.dead_nv), "integer"),
        Field("dead", "Dead", _counts(fit, fit.dead_nv), "integer", hidden=not fit.dead_nv.any()),
        *mean_fields(_by_visit(observed)),
        Field("sd", "SD", [own.std(ddof=1) if own.size > 1 else None for own in samples]),
    ]
    about = {"observed": "Of those who answered at that visit.", "analysed": _analysed_note(fit)}
    items: list[Table | Figure] = [
        _plot(fit, observed if plotted == "observed" else analysed, about[plotted]),
        Table(
            "visits",
            f"{fit.origin} utility by visit",
            given,
            note=about["observed"] + _about_sd(fit),
            section=_VISITS,
        ),
    ]
    if not seen_nv.all():
        fields = [*_cells(fit, analysed.value.shape[1]), *mean_fields(_by_visit(analysed))]
        title = "Utility by visit, as in the QALYs"
        items.append(
            Table("analysed_visits", title, fields, note=about["analysed"], section=_VISITS)
        )
    return items


def _plot(fit: QalyFit, means: Pooled, note: str) -> Figure:
    time_v = fit.planned_v[: means.value.shape[1]] / YEARS_IN[fit.unit]
    (low_av, high_av), step = means.interval, min(0.008 * time_v[-1], np.diff(time_v).min() / 12)
    series = [
        Series(
            name if len(fit.arms) > 1 else "",
            "linked",
            time_v + step * arm,  # so that the intervals do not overlap
            means.value[arm],
            low=low_av[arm],
            high=high_av[arm],
            colour=arm_colours(fit.arms)[arm],
        )
        for arm, name in enumerate(fit.arms)
    ]
    axes = (
        Axis(f"{fit.unit.capitalize()} since baseline", integer=time_v[-1] >= 3),
        Axis("Mean utility"),
    )
    note = f"{note} Lines are 95% confidence intervals, set slightly apart."
    return Figure("visits", "Mean utility over time", *axes, series, note=note, section=_VISITS)


def state_tables(fit: QalyFit) -> list[Table]:
    if (states := fit.states) is None:
        return []
    count, pooled = len(states.names), Pooled.joined([fit.observed["states"]])
    fields = [
        Field("state", "Health state", states.names, "text"),
        Field("patients", "Patients", states.patients_h, "integer"),
        Field("utilities", "Utilities", states.utilities_h, "integer"),
        *mean_fields(pooled.at(np.s_[:count])),
        Field("sd", "SD", states.sd_h),
    ]
    mapped = " They include the mapping's uncertainty." if fit.mapping else ""
    note = (
        f"{fit.origin} utilities of all arms and visits. Standard errors are clustered by "
        f"{'site' if fit.sites else 'patient'}, so repeated visits do not count as new patients."
        f"{mapped}{_about_sd(fit)}"
    )
    section = "Health states"
    tables = [
        Table("states", "Utility by health state", fields, note=note, section=section, use="main")
    ]
    if count > 1:
        changes = pooled.at(np.s_[count:])
        fields = [
            Field("state", "Health state", states.names[1:], "text"),
            *mean_fields(changes, "estimate", "Difference"),
            Field("p", "p", changes.p, "p"),
        ]
        title = f"Difference from {states.names[0]}"
        note = "The errors allow for patients who were seen in both states."
        tables.append(Table("state_differences", title, fields, note=note, section=section))
    return tables


def _bases(fit: QalyFit) -> tuple[Ints, Sequence[str]]:
    names = (fit.origin, "Bridged", "Imputed" if fit.imputed else "Missing")
    return np.where(fit.complete_n, 1 * fit.bridged_nv.any(axis=1), 2), names


def missing_tables(fit: QalyFit) -> list[Table]:
    basis_n, names = _bases(fit)
    members = [fit.arm_n == arm for arm in range(len(fit.arms))]
    counts_a3 = np.array([np.bincount(basis_n[own], minlength=3) for own in members])

    def baseline(key: str, title: str, marked_n: Bools) -> Field:
        known_n = marked_n & ~np.isnan(fit.utility_nv[:, 0])
        samples = (fit.utility_nv[own & known_n, 0] for own in members)
        means = [own.mean() if own.size else None for own in samples]
        return Field(key, title, means, span="Baseline utility")

    fields = [
        Field("arm", "Arm", fit.arms, "text"),
        Field("patients", "Patients", counts_a3.sum(axis=1), "integer"),
        *(
            Field(key, name, counts_a, "integer", span="QALYs")
            for key, name, counts_a in zip(
                ("observed", "bridged", "incomplete"), names, counts_a3.T, strict=True
            )
        ),
        baseline("baseline_complete", "Complete", fit.complete_n),
        baseline("baseline_incomplete", "Incomplete", ~fit.complete_n),
    ]
    note = "If the incomplete were sicker at baseline, complete cases give too many QALYs."
    if both := fit.bridged_and_incomplete:
        note += f" Of those under '{names[2]}', {both:,} also had a visit bridged."
    flow = [("In the data", len(fit.ids)), ("Analysed", int(fit.analysed_n.sum()))]
    if lost := flow[1][1] - flow[0][1]:
        flow.insert(1, ("A utility is missing", lost))
    return [
        Table("missing", "Missing utilities", fields, note=note, section="Checks"),
        flow_table([FlowStep(label=label, respondents=count) for label, count in flow]),
    ]


def patients_table(fit: QalyFit, spec: QalySpec) -> Table:
    basis_n, names = _bases(fit)
    who = Field("patient", spec.patient, fit.ids, "text")
    if not spec.patient:
        who = Field("row", "Row", list(map(int, fit.ids)), "integer")
    fields = [
        who,
        Field("arm", "Arm", np.array(fit.arms)[fit.arm_n], "text", hidden=True),
        Field("qalys", "QALYs", np.where(fit.complete_n, fit.qaly_n, np.nan)),
        Field("qaly_basis", "Basis", np.array(names)[basis_n], "text"),
    ]
    note = f"Over {fit.period}."
    if fit.imputed:
        fields.append(Field("qalys_imputed", "With imputation", fit.qaly_n))
        note += " Imputed QALYs are means: analysed as data, they give too narrow intervals."
    title = "Each patient's QALYs"
    return Table("patients", title, fields, note=note, section="Patients", identifier=spec.patient)
