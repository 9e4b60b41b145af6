"""The settings of the response-quality checks, and their guess from the data."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

from preflab.core.analysis import Inputs
from preflab.core.dataset import Column
from preflab.core.record import Ints, Record
from preflab.core.spec import NoSeed, Number, PerColumn, Role
from preflab.data.column_names import (
    ALTERNATIVE,
    ANY_TASK,
    CHOSEN,
    OPT_OUT,
    TASK,
    all_named,
    find_named,
    guess_respondent,
    squeezed,
)
from preflab.numerics.grouping import distinct_rows
from preflab.sample.numbered_tasks import FindsPeople, RespondentIs
from preflab.surveys.further_answers import WOULD_TAKE, rank_names
from preflab.surveys.long_table import POSITION

_TESTS = "Test tasks and timing"
_RULES = "Rules"
_USUAL_NAMES = {
    "task": TASK,
    "chosen": CHOSEN,
    "alternative": ALTERNATIVE,
    "opt_out": OPT_OUT,
    "task_role": ("taskrole", "tasktype"),
    "repeats": ("repeats", "repeatof"),
    "seconds": ("seconds", "durationinseconds", "responsetime", "duration", "interviewtime"),
}


class QualitySpec(FindsPeople):
    respondent: Annotated[
        str, Role("Respondent", "Choose the column that identifies each person.", required=True)
    ] = ""
    task: Annotated[
        str, Role("Task", "Choose the column that numbers each person's tasks.", required=True)
    ] = ""
    chosen: Annotated[
        str,
        Role(
            "Chosen",
            "Choose the column that is 1 for the option picked, or picked as best.",
            accepts="binary",
            required=True,
        ),
    ] = ""
    rank: Annotated[
        str,
        Role(
            "Rank",
            "In place of Chosen, where 1 is best. The checks then concern first choices.",
            accepts="numeric",
            section=_TESTS,
        ),
    ] = ""
    alternative: Annotated[
        str,
        Role("Position", "Where each option stood. Without it, the order of the rows is used."),
    ] = ""
    attributes: Annotated[
        tuple[str, ...], Role("Attributes", "All the columns that describe the options.")
    ] = ()
    opt_out: Annotated[
        str,
        Role(
            "Opt-out rows",
            "1 on the rows for 'neither'. Without it, a row with no attributes is the opt-out.",
            accepts="binary",
        ),
    ] = ""
    task_role: Annotated[
        str, Role("Kind of task", "Says 'dominance' on the dominance tests.", section=_TESTS)
    ] = ""
    repeats: Annotated[
        str,
        Role(
            "Repeats task",
            "The task that this one shows again. Without it, repeats are found by their options.",
            section=_TESTS,
        ),
    ] = ""
    seconds: Annotated[
        str,
        Role(
            "Seconds",
            "The time taken on each task, or on the whole survey.",
            accepts="numeric",
            section=_TESTS,
        ),
    ] = ""
    best: Annotated[
        dict[str, str],
        PerColumn(
            "Best level",
            "Which end of each attribute everyone should prefer. Any task in which one option is "
            "best on all of them is then a dominance test.",
            roles=("attributes",),
            labels={"low": "Lowest or first", "high": "Highest or last"},
            default="As the answers suggest",
            section=_RULES,
        ),
    ] = {}  # noqa: RUF012 (pydantic copies it)
    least_tasks: Annotated[
        int,
        Number(
            "Tasks needed for 'always'",
            "Nobody is flagged for always doing something on fewer tasks than this.",
            least=2,
            most=100,
            section=_RULES,
        ),
    ] = 4
    speeding_share: Annotated[
        float,
        Number(
            "Speeding: share of the median time",
            "Someone speeds whose median time is under this share of the sample's.",
            least=0.01,
            most=1,
            section=_RULES,
        ),
    ] = 0.33
    speeding_seconds: Annotated[
        float | None,
        Number(
            "Speeding: seconds",
            "A fixed limit, in place of the share of the median.",
            least=0,
            section=_RULES,
            needs="seconds",
        ),
    ] = None
    respondent_is: RespondentIs = "unstated"
    seed: NoSeed = 1

    def missing_roles(self) -> list[str]:
        spared = {"chosen": bool(self.rank), "task": self.numbers_tasks}
        return [name for name in super().missing_roles() if not spared.get(name)]

    def settings_in_use(self, inputs: Mapping[str, Record]) -> dict[str, bool]:
        return super().settings_in_use(inputs) | {
            "speeding_share": bool(self.seconds) and self.speeding_seconds is None,
        }


def guess(inputs: Inputs) -> QualitySpec:
    if "data" not in inputs:
        return QualitySpec()
    data = inputs.data.take(np.arange(min(inputs.data.size, 20_000)))
    roles = {role: find_named(data.names, usual) for role, usual in _USUAL_NAMES.items()}
    roles["respondent"] = guess_respondent(data)
    if not roles["chosen"]:
        roles["rank"] = next(iter(rank_names(data.names)), "")
    keys = [name for name in (roles["respondent"], roles["task"]) if name]
    keys = keys or all_named(data.names, ANY_TASK)[:1]
    if not (keys and data.size):
        return QualitySpec.parse(roles)
    task_r, member_t = distinct_rows(data.column(name).coded()[0] for name in keys)
    picks = roles["chosen"] or roles["rank"]
    if len(keys) == 1 and not (picks and _has_one_pick_each(data.column(picks), task_r)):
        return QualitySpec.parse(roles)

    def varies(name: str) -> bool:
        codes_r = data.column(name).coded()[0]
        return bool((codes_r != codes_r[member_t][task_r]).any())

    # An attribute may be called 'duration' or 'none'.
    if roles["seconds"] and varies(roles["seconds"]):
        roles["seconds"] = ""
    if roles["opt_out"] and not data.column(roles["opt_out"]).is_binary:
        roles["opt_out"] = ""
    taken = {*roles.values(), *keys}
    if POSITION in data.names:  # the options were shuffled
        roles["alternative"] = POSITION
    attributes = [
        column.name
        for column in data.columns[:150]
        if column.name not in (*taken, POSITION)
        and column.kind != "identifier"
        and squeezed(column.name) not in ("worst", "rank", "row", "index", "statusquo")
        and squeezed(column.name) != squeezed(WOULD_TAKE)
        and varies(column.name)
    ]
    spec = QualitySpec.parse({**roles, "attributes": attributes})
    if len(member_t) > len(data.column(keys[0]).coded()[1]):
        return spec
    # Nothing can be checked in one task each, so any sign of people will do.
    numbered = spec.replace(respondent=keys[0], task="", respondent_is="task")
    return numbered if numbered.people_in(inputs.data) else spec


def _has_one_pick_each(picks: Column, task_r: Ints) -> bool:
    return bool(np.bincount(task_r, picks.as_floats()[0] == 1).max() == 1)
