"""Response quality: who failed which check, beside what random answers would give."""

import numpy as np

from preflab.core.analysis import Analysis, Example, Fit, Inputs
from preflab.core.figure import Axis, Figure, Series
from preflab.core.flow import FlowStep, flow_table
from preflab.core.problem import counted, info, listing, refuse, warning
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats
from preflab.core.references import JOHNSON
from preflab.core.result import Result, Switch, Verdict, View
from preflab.core.table import Field, Table
from preflab.sample.example import simulated_survey
from preflab.sample.quality.answered_tasks import Answered, read_answers
from preflab.sample.quality.checks import Check, median_seconds, run_checks
from preflab.sample.quality.spec import QualitySpec, guess

NAME = "Response quality"
KINDS = {
    "repeat": "Changed a repeated answer",
    "dominance": "Chose a dominated option",
    "position": "Always the same position",
    "opt-out": "Always opted out",
    "speeding": "Speeding",
    "attribute": "Always the best of one attribute",
}
# Careful people waver between close options, and may truly care for one attribute alone.
_OFTEN_SINCERE = ("repeat", "attribute")
_MANY_FLAGGED = 0.1
_FEWEST_FAILING = 10
_NEEDS = {
    "repeat": "repeated tasks (none was found)",
    "dominance": "dominance (no task is marked as a test, or dominant by the stated best levels)",
    "speeding": "speeding (no times were given)",
}


class QualityFit(Fit):
    ids: tuple[str, ...]
    checks: tuple[Check, ...]
    seconds_n: Floats | None
    flow: tuple[FlowStep, ...]
    # If the Respondent column numbers tasks: each of its values, and the place of its person.
    task_ids: tuple[str, ...] = ()
    task_people: tuple[int, ...] = ()

    def identifiers(self, wanted_n: Bools) -> tuple[str, ...]:
        """The values of the Respondent column that belong to these people."""
        places = self.task_people or range(len(self.ids))
        pairs = zip(self.task_ids or self.ids, places, strict=True)
        return tuple(value for value, n in pairs if wanted_n[n])

    def failed(self, *kinds: str) -> Bools:
        nobody = np.zeros(len(self.ids), dtype=bool)
        return np.any([nobody, *(c.failed_n for c in self.checks if c.kind in kinds)], axis=0)

    def switches(self, view: View) -> dict[str, Switch]:
        """Which kinds of check flag someone."""
        answers = {"yes": "Flags a person", "no": "Does not flag"}
        return {
            kind: view.switch(
                f"flag {kind}",
                title,
                answers,
                "no" if kind in _OFTEN_SINCERE else "yes",
                group="Flags",
            )
            for kind, title in KINDS.items()
            if any(check.kind == kind for check in self.checks)
        }

    def flagged(self, view: View) -> Bools:
        kinds = [kind for kind, switch in self.switches(view).items() if switch.value == "yes"]
        return self.failed(*kinds)


def fit(answers: Answered, spec: QualitySpec, progress: Progress) -> QualityFit:
    checks: list[Check] = []
    for check in run_checks(answers, spec):
        progress.update(len(checks) / (len(spec.attributes) + 5), check.title)
        checks += [check] if check.tested_n.any() else []
    if not checks:
        raise refuse(
            "No check is possible: there are no test tasks or times, and nobody has "
            f"{spec.least_tasks} answered tasks.",
            "The data",
            "Check the roles, or lower the number of tasks needed for 'always' (least_tasks).",
        )
    notes = list(answers.notes)
    near_chance: dict[str, bool] = {}
    for check in sorted(checks, key=lambda check: check.kind != "dominance"):
        failed, expected = int(check.failed_n.sum()), check.chance_n[check.tested_n].sum()
        near_chance[check.kind] = bool(failed >= 0.8 * expected)
        # Between close options careful people waver as chance would, yet pass a dominance test.
        suspect = check.kind in ("repeat", "dominance") and near_chance.get("dominance", True)
        if suspect and near_chance[check.kind] and failed >= _FEWEST_FAILING:
            notes.append(
                warning(
                    f"{check.title}: {failed:,} people, and random answers would give "
                    f"{expected:,.0f}. Check that the answers were joined to the right tasks."
                )
            )
    if 2 * len(answers.ids) < (everyone := answers.flow[0].respondents):
        notes.append(
            warning(
                f"Only {len(answers.ids):,} of {everyone:,} respondents answered a task and could "
                "be checked. Check the column of choices."
            )
        )
    if lacking := [text for kind, text in _NEEDS.items() if all(c.kind != kind for c in checks)]:
        notes.append(info(f"Not checked: {listing(lacking)}."))
    return QualityFit(
        ids=answers.ids,
        task_ids=tuple(answers.people_of_tasks),
        task_people=tuple(answers.people_of_tasks.values()),
        checks=tuple(checks),
        seconds_n=median_seconds(answers, spec.seconds) if spec.seconds else None,
        flow=answers.flow,
        notes=tuple(notes),
    )


def _summary(fitted: QualityFit, counting: set[str]) -> tuple[Table, Figure]:
    checks = fitted.checks
    tested = np.array([check.tested_n.sum() for check in checks])
    failed = np.array([check.failed_n.sum() for check in checks])
    expected = np.array([check.chance_n[check.tested_n].sum() for check in checks])
    titles, by_chance = [check.title for check in checks], "Expected by chance"
    table = Table(
        "checks",
        "Checks of the answers",
        [
            Field("check", "Key", [check.key for check in checks], "text", hidden=True),
            Field("title", "Check", titles, "text"),
            Field("tested", "People tested", tested, "integer"),
            Field("failed", "n", failed, "integer", span="Observed"),
            Field("share", "%", failed / tested, "percent", span="Observed"),
            Field("expected", "n", expected, digits=1, span=by_chance),
            Field("expected_share", "%", expected / tested, "percent", span=by_chance),
            Field(
                "flags", "Flags", ["Yes" if c.kind in counting else "No" for c in checks], "text"
            ),
        ],
        note=" ".join(
            ["Chance is picking at random in the same tasks.", *(c.rule for c in checks if c.rule)]
        ),
        use="main",
    )
    places = np.arange(len(checks), dtype=float)
    figure = Figure(
        "checks",
        "Observed and expected by chance",
        Axis(categories=titles),
        Axis("Share of the people tested", percent=True),
        [
            Series("Observed", "bars", places, failed / tested),
            Series(by_chance, "bars", places, expected / tested, colour=6),
        ],
        horizontal=True,
    )
    return table, figure


def _people(fitted: QualityFit, spec: QualitySpec, flagged_n: Bools) -> Table:
    fields = [
        Field("respondent", "Respondent", fitted.ids, "text"),
        Field("flagged", "Flagged", flagged_n * 1, "integer"),
    ]
    for kind, title in KINDS.items():
        if own := [check.tested_n for check in fitted.checks if check.kind == kind]:
            values_n = np.where(np.any(own, axis=0), fitted.failed(kind), np.nan)
            fields.append(Field(f"flag_{kind.replace('-', '_')}", title, values_n, "integer"))
    if fitted.seconds_n is not None:
        fields.append(Field("median_seconds", "Median seconds", fitted.seconds_n, digits=1))
    return Table(
        "people",
        "Each person's checks",
        fields,
        note="1: failed; 0: passed; a dash: not tested.",
        section="People",
        use="data",
        identifier=spec.respondent,
    )


def report(fitted: QualityFit, spec: QualitySpec, view: View) -> Result:
    switches, flagged_n = fitted.switches(view), fitted.flagged(view)
    counting = {kind for kind, switch in switches.items() if switch.value == "yes"}
    people = counted(len(fitted.ids), "respondent")
    share = f"{flagged_n.sum():,} of {people} ({flagged_n.mean():.1%})"
    made = listing([KINDS[kind].lower() for kind in switches])
    flagging = listing([KINDS[kind].lower() for kind in switches if kind in counting]) or "none"
    rules = " ".join(check.rule for check in fitted.checks if check.rule)
    notes = list(fitted.notes)
    if flagged_n.mean() > _MANY_FLAGGED:
        notes.append(warning("More than one in ten are flagged, enough to change the results."))
    return Result(
        NAME,
        Verdict.of(
            notes,
            f"{share} are flagged. This removes nobody. Some unexpected answers are sincere, "
            "so compare the results with and without them.",
        ),
        notes,
        [*_summary(fitted, counting), _people(fitted, spec, flagged_n), flow_table(fitted.flow)],
        f"We checked each respondent's answers (see Johnson et al. 2019) for these signs: {made}. "
        "Each was compared with what picking at random in the same tasks would give, and 'always' "
        f"required at least {spec.least_tasks} relevant tasks. {rules} Respondents were flagged "
        f"for any of these: {flagging}. The checks flagged {share}.".replace("  ", " "),
        references=[JOHNSON],
        switches=list(switches.values()),
    )


def _example() -> Example:
    inputs = Inputs(data=simulated_survey())
    return Example("A survey with some careless answers (simulated)", inputs, guess(inputs))


ANALYSIS = Analysis(
    spec_type=QualitySpec,
    fit_type=QualityFit,
    check=lambda inputs, spec: read_answers(inputs.data, spec),
    fit=fit,
    report=report,
    guess=guess,
    example=_example,
)
