"""Giving the columns that are repeated on all of a task's rows to their alternatives, or asking.

Axes: r rows.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from preflab.choice.data.guess_candidates import MANY_VALUES
from preflab.choice.data.guess_layout import Layout, Table
from preflab.choice.data.guess_options import are_labels
from preflab.choice.data.task_columns import (
    changes_by_task,
    designed_columns,
    emptied_elsewhere,
    is_named_as_a_record,
    match,
    named_owners,
)
from preflab.core.dataset import fold
from preflab.core.option_names import is_label
from preflab.core.problem import quoted
from preflab.core.proposal import Answer, Question
from preflab.core.record import Bools, Ints
from preflab.data.column_names import squeezed, words
from preflab.numerics.grouping import spearman

SAME_IN_A_TASK = "it changes from task to task, but not between a task's options"
_MOST_LABELS, _MOST_OFFERED = 12, 5
_NEGATIONS = ("non", "not", "no")
_SAME_ORDER = 0.995


def by_task(table: Table, layout: Layout, names: Sequence[str]) -> list[str]:
    task_r, person_r = layout.task_r, table.codes[layout.settings["respondent"]] + 1
    if task_r is None or task_r.max() + 1 == len(task_r):
        return []
    return [name for name in names if changes_by_task(table.columns[name], person_r, task_r)]


def give_to_alternatives(
    table: Table,
    layout: Layout,
    free: Sequence[str],
    settings: dict[str, Any],
    given: Mapping[str, Any],
) -> Table:
    """Adds to the settings. The table is returned as if those columns were empty elsewhere."""
    stated = {name: text for name, text in given.get("belongs_to", {}).items() if text}
    listed = [*given.get("numeric", ()), *given.get("categorical", ())]
    names = listed if "numeric" in given else [*free, *listed]
    repeated = [] if "belongs_to" in given else by_task(table, layout, names)
    if layout.task_r is None or not (stated or repeated):
        return table
    others = [] if "alternative" in given else free
    for alternative in filter(None, (settings.get("alternative"), *others)):
        labels = table.levels[alternative]
        if len(labels) > _MOST_LABELS or not table.is_distinct_within(alternative, layout.task_r):
            continue
        own = stated or _by_name(table, layout, alternative, names, repeated)
        wanted = {fold(label) for text in own.values() for label in named_owners(text, labels)}
        if own and wanted <= set(map(fold, labels)):
            settings |= {"alternative": alternative, "belongs_to": own}
            return Table(emptied_elsewhere(table.data, alternative, own))
    return table


def _by_name(
    table: Table, layout: Layout, alternative: str, names: Sequence[str], repeated: Sequence[str]
) -> dict[str, str]:
    """As 'delay_rebate' names the rebate. Beside it, 'amount_nonRebate' names all the others."""
    labels, task_r = table.levels[alternative], layout.task_r
    if task_r is None or table.columns[alternative].kind == "numeric" or not are_labels(labels):
        return {}
    varying = [name for name in names if table.varies_within(name, task_r)]
    found = {}
    for name in (n for n in repeated if not is_named_as_a_record(n)):
        if len(own := _named(name, labels)) == 1:
            own_r = table.codes[alternative] == labels.index(own[0])
            if not _is_a_copy(table, name, varying, own_r, layout.picked_r):
                found[name] = own[0]
    for name in varying if found else ():
        if len(own := _named(name, labels, negated=True)) == 1:
            found[name] = "; ".join(label for label in labels if label != own[0])
    return found


def _named(name: str, labels: Sequence[str], *, negated: bool = False) -> list[str]:
    """The labels that are whole words of the name, but not merely part of a longer label."""
    parts = words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).split()
    runs = {
        "".join(parts[start:end])
        for start in range(len(parts))
        for end in range(start + 1, len(parts) + 1)
        if (start > 0 and parts[start - 1] in _NEGATIONS) == negated
    }
    held = {
        squeezed(label): label for label in labels if squeezed(label) in runs and is_label(label)
    }
    return [own for key, own in held.items() if sum(key in other for other in held) == 1]


def _is_a_copy(
    table: Table, name: str, varying: Sequence[str], own_r: Bools, picked_r: Bools | None
) -> bool:
    """A long file may keep the wide columns that it was made from, or a mark of each pick."""
    code_r = table.codes[name][own_r]

    def same(other_r: Ints) -> bool:
        if min(len(np.unique(code_r)), len(np.unique(other_r))) > MANY_VALUES:
            return bool(abs(spearman(1.0 * code_r, 1.0 * other_r)) > _SAME_ORDER)
        return match(code_r, other_r)

    picks = [] if picked_r is None else [picked_r.astype(int)]
    return any(same(other_r[own_r]) for other_r in (*picks, *map(table.codes.__getitem__, varying)))


def ask_about_design(
    table: Table, layout: Layout, names: Sequence[str], settings: Mapping[str, Any]
) -> list[Question]:
    if layout.task_r is None or layout.picked_r is None:
        return []
    person_r = table.codes[settings["respondent"]] + 1
    if not (found := designed_columns(table.data, names, person_r, layout.task_r, layout.picked_r)):
        return []
    first, alternative = found[0], settings.get("alternative", "")
    aside = {"set_aside": (*settings.get("set_aside", ()), *found)}
    answers = [Answer("Leave them out" if found[1:] else "Leave it out", aside)]
    labels = table.levels.get(alternative, ())
    for label in labels if len(labels) <= _MOST_OFFERED else ():
        own = {**settings.get("belongs_to", {}), first: label}
        answers.append(Answer(f"It belongs to {label}", {"belongs_to": own, "constants": True}))
    more = f" The same goes for {quoted(found[1:], 6)}." if found[1:] else ""
    question = Question(
        f"'{first}' changes from task to task, but not between a task's options, so the model "
        f"cannot use it as it stands. Was it shown for one of them?{more}",
        f"Columns {quoted(found, 8)}" if more else f"Column '{first}'",
        tuple(answers),
        f'If so, name that alternative, as in belongs_to = {{"{first}" = "Name"}}; if not, write '
        f'set_aside = ["{first}"].',
        "If it set the scene for the whole task, compute its product with an attribute under Data.",
        is_basic=True,
    )
    return [question]
