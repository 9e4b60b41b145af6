"""Proposing the roles of a choice file's columns, and asking where the data leave doubt."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from preflab.choice.data.guess_answers import find_follow_ups, find_layout, propose_follow_up
from preflab.choice.data.guess_candidates import Candidates
from preflab.choice.data.guess_derived import ask_about_versions, drop_collinear, drop_derived
from preflab.choice.data.guess_layout import Layout, Table, which_level
from preflab.choice.data.guess_options import (
    are_labels,
    ask_about_availability,
    ask_about_unchanging,
    find_availability,
    find_special_options,
    have_own_attributes,
)
from preflab.choice.data.guess_records import drop_records
from preflab.choice.data.guess_second_answers import drop_answers
from preflab.choice.data.guess_task_columns import (
    SAME_IN_A_TASK,
    ask_about_design,
    by_task,
    give_to_alternatives,
)
from preflab.choice.data.guess_uses import sort_out_uses
from preflab.choice.data.layout import is_in_runs
from preflab.choice.data.rankings import are_rankings
from preflab.choice.data.spec import TASK_ROLE, ChoiceSpec
from preflab.choice.data.tasks import lack_a_level, stray_cells
from preflab.choice.data.yes_no_tasks import are_named_differences, run_both_ways
from preflab.core.dataset import Column, Dataset, plain_number
from preflab.core.problem import quoted
from preflab.core.proposal import Answer, Proposal, Question, Use
from preflab.core.record import Bools, Ints
from preflab.core.spec import Role
from preflab.data.column_names import (
    ALTERNATIVE,
    ANY_TASK,
    all_worded,
    find_named,
    guess_respondent,
    squeezed,
)
from preflab.data.gathering import CodedColumns, split_names
from preflab.data.respondents import place_in_group
from preflab.numerics.grouping import distinct_rows
from preflab.sample.numbered_tasks import FindsPeople
from preflab.surveys.further_answers import follow_up_names, rank_names
from preflab.surveys.proposal import lacks_its_design

_SAMPLE_ROWS = 12_000
_MOST_COLUMNS = 150
_STRAY = 0.02  # a share of tasks so small that they are left out unasked, and counted
_FEW = 0.05
_FOLLOW_UP = "it may be a follow-up answer, which the model does not use"


def guess_roles(data: Dataset) -> dict[str, Any]:
    """Settings for a ChoiceSpec. A role that nothing fits is left out."""
    return dict(propose_roles(data).settings)


def guess_random(roles: dict[str, Any]) -> dict[str, Any]:
    """The roles, with every attribute and marked constant as a normal random coefficient."""
    names = [*roles.get("numeric", ()), *roles.get("categorical", ())]
    names += [roles[role] for role in ("opt_out", "status_quo") if roles.get(role)]
    return roles | {"random": dict.fromkeys(names, "normal")}


def propose_roles(
    data: Dataset, given: Mapping[str, Any] | None = None, taken: Collection[str] = ()
) -> Proposal:
    """The `given` settings hold, with columns spelled as in the data. Those `taken` have roles."""
    given = {key: v for key, v in (given or {}).items() if key in ChoiceSpec.model_fields}
    stated = ChoiceSpec.parse(given)
    roles = [key for key, control in stated.controls().items() if isinstance(control, Role)]
    roles = [role for role in roles if role not in ("specific", "no_main_effect")]
    taken = {*taken, *(name for role in roles for name in stated.columns(role))}
    if not data.size:
        return Proposal(given)
    if not given.keys() & {"chosen", "rank", "yes_no", "differences"} and lacks_its_design(data):
        return Proposal({"respondent": guess_respondent(data), "chosen": ""} | given)
    table = Table(_sample(data, stated.respondent, taken))
    settings: dict[str, Any] = {}
    if role := find_named(set(table.data.names) - taken, (squeezed(TASK_ROLE),)):
        settings["task_role"] = role
    layout, rank = find_layout(table, given, {*taken, *settings.values()})
    settings |= layout.settings | given
    ranked = {"chosen": "", "rank": rank} if rank else {}
    if layout.task_r is None:
        return Proposal(settings | ranked)
    settings["chosen"] = rank or settings["chosen"]
    taken |= {settings.get(role, "") for role in roles if isinstance(settings.get(role), str)}
    free = [name for name in table.data.names if name not in taken]
    table = give_to_alternatives(table, layout, free, settings, given)
    taken.add(settings.get("alternative", ""))
    follow_ups = find_follow_ups(table, layout, [n for n in free if n not in taken])
    found = _candidates(table, layout, settings, {*taken, *follow_ups})
    found.left_out |= dict.fromkeys(follow_ups, _FOLLOW_UP)
    if found.task_r.max() + 1 < len(found.task_r):
        uses, questions = _with_a_row_per_option(found, settings, given)
        if found.real_r.all() and not (
            rank or any(map(given.get, ("rank", "unmarked_is_opt_out")))
        ):
            dual, asked_of_dual = propose_follow_up(table, follow_ups, given)
            settings, questions = settings | dual, [*asked_of_dual, *questions]
            found.left_out.pop(dual.get("would_take", ""), None)
    else:
        uses, questions = _with_a_row_per_task(found, settings, given)
    for use in ("numeric", "categorical"):
        settings.setdefault(use, tuple(name for name in found.names if uses[name] == use))
    questions += _doubts_about_attributes(found, settings, given)
    used = ChoiceSpec.parse(settings).used_columns()
    repeated = by_task(table, layout, [n for n in free if n not in (*used, *found.left_out)])
    found.left_out |= {name: SAME_IN_A_TASK for name in repeated if squeezed(name) not in ANY_TASK}
    if "numeric" not in given:
        questions += ask_about_design(table, layout, repeated, settings)
    people = len(table.levels[settings["respondent"]])
    if "respondent_is" not in given and layout.task_r.max() + 1 == people:
        questions += people_behind_tasks(data, ChoiceSpec.parse(settings), settings)
    if not settings["chosen"]:
        questions = []
    # The other questions may not arise once the layout is known.
    return Proposal(settings | ranked, tuple(layout.questions or questions), found.left_out)


def people_behind_tasks(
    data: Dataset, spec: FindsPeople, settings: dict[str, Any]
) -> list[Question]:
    """Adds to the settings if sure. Cards that recur may have been dealt out, one to a person."""
    if not (people := spec.people_in(data)):
        return []
    if people.is_sure:
        settings["respondent_is"] = "task"
        return []
    name = settings["respondent"]
    question = Question(
        f"Each value of '{name}' has one task, but {people.sign}. Did people answer several?",
        f"Column '{name}'",
        (
            Answer(f"Yes, {people.count:,} people did", {"respondent_is": "task"}),
            Answer("No, one task each", {"respondent_is": "person"}),
        ),
        'If so, write respondent_is = "task"; if not, respondent_is = "person".',
    )
    return [question]


def _doubts_about_attributes(
    found: Candidates, settings: dict[str, Any], given: Mapping[str, Any]
) -> list[Question]:
    """None if the amounts are given: whatever is not listed there is no amount."""
    if "numeric" not in given:
        asked: dict[str, Question] = {}
        for name, question in found.questions:
            if name in found.names:
                asked.setdefault(name, question)
        return list(asked.values())
    doubted = {name for name, _ in found.questions}
    if "categorical" not in given:
        settings["categorical"] = tuple(n for n in settings["categorical"] if n not in doubted)
    for name in set(found.names) - set(settings["categorical"]):
        found.left_out[name] = "it is not listed"
    return []


def _sample(data: Dataset, respondent: str, taken: Collection[str]) -> Dataset:
    """All the rows of some respondents, wherever in the file they lie."""
    kept = (c for n, c in enumerate(data.columns) if n < _MOST_COLUMNS or c.name in taken)
    data = Dataset(columns=tuple(map(_as_shown, kept)), rows=data.rows)
    if (step := data.size // _SAMPLE_ROWS) < 2:
        return data
    # Under any name, people's rows lie mostly together, even if the file is sorted by option.
    early = (c.name for c in data.columns[:3] if (np.diff(c.cells) == 0).mean() > 0.5)
    for name in filter(None, (respondent or guess_respondent(data), *early)):
        ids, person_r = np.unique(data.column(name).cells, return_inverse=True)
        if 10 * step <= len(ids) <= data.size / 2:
            return data.take(person_r % step == 0)
    return data.take(np.arange(2 * _SAMPLE_ROWS))


def _as_shown(column: Column) -> Column:
    """Value labels such as '£250' or '10' make a column one of amounts."""
    if column.kind != "categorical" or column.values is None or column.texts is None:
        return column
    amounts = column.unit or tuple(map(plain_number, column.texts)) == column.values
    return column.replace(kind="numeric") if amounts else column


def _candidates(
    table: Table, layout: Layout, settings: dict[str, Any], taken: Collection[str]
) -> Candidates:
    """The columns that vary, on the rows of the options that were offered."""
    task_r, picked_r = layout.task_r, layout.picked_r
    assert task_r is not None
    beside = _tables_beside(table, settings)
    free = [name for name in table.data.names if name not in (*taken, *beside)]
    wanted = "available" not in settings and task_r.max() + 1 < len(task_r)
    if wanted and (available := find_availability(table, free, task_r, picked_r)):
        settings["available"] = available
        free.remove(available)
    if settings.get("available"):
        offered_r = table.data.column(settings["available"]).as_floats()[0] == 1
        if offered_r.any():
            if picked_r is not None:  # the checks will name a pick that was not offered
                offered_r |= picked_r
            table, task_r = Table(table.data.take(offered_r)), task_r[offered_r]
            picked_r = None if picked_r is None else picked_r[offered_r]
    every_r = np.ones(len(task_r), dtype=bool)
    person_r = table.codes[settings["respondent"]] + 1
    found = Candidates(table, person_r, distinct_rows([task_r])[0], picked_r, [], every_r)
    found.alternative = settings.get("alternative", "")
    found.names += [name for name in free if found.varies(name, every_r)]
    found.left_out |= dict.fromkeys(beside, "it belongs to another table, beside this one")
    for name in follow_up_names(free):
        if name not in found.names and table.varies_within(name, person_r):
            found.left_out[name] = _FOLLOW_UP
    for name in rank_names(found.names):
        if are_rankings(found.column(name).as_floats()[0], found.task_r):
            found.drop(name, "it may hold rankings, which the model uses only as the Rank")
    drop_records(found)
    return found


def _tables_beside(table: Table, settings: Mapping[str, Any]) -> list[str]:
    """Columns that stop short on the same row, and have a pick or respondents of their own."""
    by_end: dict[int, list[str]] = {}
    for name, codes_r in table.codes.items():
        if 0 < (end := int(np.flatnonzero(codes_r >= 0).max(initial=-1)) + 1) < len(codes_r):
            by_end.setdefault(end, []).append(name)
    roles = [settings.get(role, "") for role in ("respondent", "task", "chosen")]
    return [
        name
        for names in by_end.values()
        if not set(roles) & set(names)
        and sum(any(squeezed(n).startswith(squeezed(r)) for n in names) for r in roles if r) > 1
        for name in names
    ]


def _with_a_row_per_option(
    found: Candidates, settings: dict[str, Any], given: Mapping[str, Any]
) -> tuple[dict[str, Use], list[Question]]:
    """Adds to the settings."""
    table, alternative = found.table, settings.get("alternative", "")
    listed = [*given.get("numeric", ()), *given.get("categorical", ())]
    found.names += listed
    special, constants = find_special_options(found, alternative, given)
    if set(special.values()) & set(listed):  # the user lists it, and it is recognised when fitting
        special = {}
    settings |= special
    for name in [name for name in found.names if not found.varies(name, found.real_r)]:
        found.names.remove(name)
    asked: list[Question] = []
    if alternative:
        own, asked = _alternative_constants(found, settings, constants, listed)
        constants += own
    else:
        _ask_about_places(found)
    _drop_derived_unless_listed(found, listed)
    drop_answers(found, listed)
    if "available" not in settings:
        asked += ask_about_availability(found, listed)
    if not settings.get("constants"):
        ask_about_unchanging(found)
    if not {"skip_unanswered", "unmarked_is_opt_out"} & given.keys():
        asked += _unmarked_tasks(found, settings)
    uses = sort_out_uses(found)
    for use in ("numeric", "categorical"):
        uses |= dict.fromkeys(given.get(use, ()), use)
    alternative_r = table.codes[alternative] + 1 if alternative else None
    references, doubts = _gather(found, uses, settings, given, alternative_r)
    drop_collinear(found, uses, constants, references)
    ask_about_versions(found, uses)
    questions = [_one_attribute_or_several(own) for own in doubts if set(own) <= set(found.names)]
    if "skip_incomplete" not in given and not given.get("empty_is_level"):
        questions += _incomplete_tasks(found, settings, alternative_r, uses)
    found.names[:] = [name for name in found.names if name not in listed]
    found.left_out = {name: why for name, why in found.left_out.items() if name not in listed}
    return uses, asked + questions


def _unmarked_tasks(found: Candidates, settings: dict[str, Any]) -> list[Question]:
    """Tasks that are 0 throughout were skipped, unless that is how the file says 'neither'."""
    if found.picked_r is None or (chosen := settings["chosen"]) not in found.table.binary:
        return []
    picks_t = np.bincount(found.task_r, found.picked_r)
    zeros_t = np.bincount(found.task_r, found.table.codes[chosen] >= 0)
    if picks_t.max() > 1 or not (unmarked_t := (picks_t == 0) & (zeros_t > 1)).any():
        return []
    if not found.real_r.all() or unmarked_t.mean() < _STRAY:
        settings["skip_unanswered"] = True
        return []
    question = Question(
        "In some tasks no option is marked as picked. What does that mean?",
        f"Column '{chosen}'",
        (
            Answer("They were not answered", {"skip_unanswered": True}),
            Answer("People picked 'neither'", {"unmarked_is_opt_out": True}),
        ),
        "Write skip_unanswered = true if they were not answered, or unmarked_is_opt_out = true if "
        "people picked 'neither'.",
    )
    return [question]


def _incomplete_tasks(
    found: Candidates, settings: dict[str, Any], alternative_r: Ints | None, uses: Mapping[str, Use]
) -> list[Question]:
    """Many are no accident: empty is a level, or else the checks say what is wrong with them."""
    columns, task_r = [found.column(name) for name in found.names], found.task_r
    option_r = place_in_group(task_r) if alternative_r is None else alternative_r
    if not (share := lack_a_level(columns, task_r, option_r, found.real_r).mean()):
        return []
    if share < _STRAY:
        settings["skip_incomplete"] = True
        return []
    empty = [c.name for c in columns if stray_cells(c, task_r, option_r, found.real_r).any()]
    answers, how = [], []
    if share < _FEW:
        answers.append(Answer("Leave them out", {"skip_incomplete": True}))
        how.append("To leave those tasks out, write skip_incomplete = true.")
    if all(uses[name] == "categorical" for name in empty):
        answers.append(Answer("Read empty as 'No information'", {"empty_is_level": True}))
        how.append("If people were given no information there, write empty_is_level = true.")
    question = Question(
        f"In a few tasks, an option has no value of {quoted(empty, 3)}. Leave those tasks out?"
        if share < _FEW
        else f"Many options have no value of {quoted(empty, 3)}. Were people told nothing there?",
        f"Columns {quoted(empty, 3)}",
        tuple(answers),
        " ".join(how),
        "Otherwise fill in the levels that were shown.",
    )
    return [question] if answers else []


def _drop_derived_unless_listed(found: Candidates, listed: list[str]) -> None:
    """A column that repeats a listed one goes, whichever of the two would have been kept."""
    drop_derived(found)
    for name in listed:
        if name not in found.names:
            reason = found.left_out.pop(name, "")
            for other in [other for other in found.names if f"'{other}'" in reason]:
                if other not in listed and "interaction" not in reason:
                    found.drop(other, f"it repeats '{name}'")
            found.names.append(name)


def _alternative_constants(
    found: Candidates, settings: dict[str, Any], special: list[Bools], listed: list[str]
) -> tuple[list[Bools], list[Question]]:
    """Labelled alternatives get constants. Their names may stand in a column of their own."""
    table, alternative_r = found.table, found.table.codes[settings["alternative"]]
    ordinary_r = ~np.logical_or.reduce([np.zeros_like(found.real_r), *special])
    fixed = [n for n in found.names if not table.varies_within(n, alternative_r + 1, ordinary_r)]
    for name in all_worded(set(fixed) - {*listed, *table.binary}, ALTERNATIVE):
        if found.column(name).kind == "numeric":
            fixed.remove(name)
            found.drop(name, "it only tells the options apart")
    worded = [name for name in fixed if found.column(name).kind != "numeric" and name not in listed]
    questions: list[Question] = []
    labelled = any(
        are_labels(
            [table.levels[name][c] for c in np.unique(table.codes[name][ordinary_r]) if c >= 0]
        )
        for name in (settings["alternative"], *worded)
    )
    labelled = labelled or (not fixed and have_own_attributes(found, alternative_r, ordinary_r))
    if labelled and not set(fixed) & set(listed) and "constants" not in settings:
        settings["constants"] = True
        # An alternative of zeros that is no opt-out has a constant like the others.
        shown_r = sum((np.nan_to_num(found.values(n)) != 0 for n in found.names), 0 * ordinary_r)
        if not special and not np.bincount(alternative_r + 1, shown_r)[1:].all():
            settings.setdefault("find_opt_out", False)
        # A column of 0 and 1 that follows the alternatives is only the file's own constant.
        if amounts := [
            name
            for name in fixed
            if name not in (*worded, *table.binary) and _is_amount(found, name)
        ]:
            questions.append(_constants_or_attributes(amounts))
    for name in worded if settings.get("constants") or not labelled else ():
        found.drop(name, "it names the alternatives")
    if not settings.get("constants"):
        return [], questions
    return [alternative_r == code for code in np.unique(alternative_r[ordinary_r])[1:]], questions


def _is_amount(found: Candidates, name: str) -> bool:
    """As opposed to another numbering of the alternatives."""
    return not (np.diff(found.shown(name)) == 1).all()


def _constants_or_attributes(names: list[str]) -> Question:
    return Question(
        f"Each alternative always has the same {quoted(names)}, which therefore cannot be "
        "estimated beside a constant for each alternative. Which should the model have?",
        f"The setting 'constants', and {quoted(names)}",
        (
            Answer("The constants", {"constants": True}),
            Answer("The attributes", {"constants": False}),
        ),
        "Write constants = true or constants = false.",
        is_basic=True,
    )


def _ask_about_places(found: Candidates) -> None:
    """Once rows are shuffled, the options' numbers look like an attribute's levels."""
    if is_in_runs(found.task_r):
        return
    for name in found.names:
        complete = len(found.table.levels[name]) == np.bincount(found.task_r).max()
        graded = name not in found.table.binary
        if graded and complete and found.table.is_distinct_within(name, found.task_r):
            text = f"Does '{name}' only tell the options apart, or is it an attribute?"
            found.ask(name, text, ("unused", "categorical"))


def _gather(
    found: Candidates,
    uses: Mapping[str, Use],
    settings: dict[str, Any],
    given: Mapping[str, Any],
    alternative_r: Ints | None,
) -> tuple[list[str], list[list[str]]]:
    """Names the likely groups of dummies. Returns their reference levels, and doubtful groups."""
    names = [name for name in found.table.data.names if name in found.names]
    coded = CodedColumns(
        {n: found.values(n)[found.real_r] + 2 * (uses[n] != "numeric") for n in names},
        None if alternative_r is None else alternative_r[found.real_r],
        {name: found.column(name).label for name in names},
    )
    groups = coded.groups({})
    references = [group.columns[0] for group in groups if group.columns[0]]
    if "attribute_of" in given or "numeric" in given:
        return references, []
    likely = [coded.gathered(pair) for pair in coded.likely_pairs(groups)]
    doubts = []
    for own in coded.doubtful([group.own_columns for group in (*groups, *likely)]):
        if coded.are_surely_one(own):
            likely = [group for group in likely if not set(group.columns) & set(own)]
            likely.append(coded.gathered(own))
        elif not any(set(own) & set(names) for names, _ in coded.miscoded()):
            doubts.append(own)
    references += [group.columns[0] for group in likely if group.columns[0]]
    if likely:
        settings["attribute_of"] = {name: g.name for g in likely for name in g.own_columns}
    return references, doubts


def _one_attribute_or_several(columns: list[str]) -> Question:
    title = split_names(columns)[0] or " / ".join(columns)
    return Question(
        f"{quoted(columns, 8)} are never 1 together. Are they the levels of one attribute?",
        f"Columns {quoted(columns, 8)}",
        (
            Answer("One attribute", {"attribute_of": dict.fromkeys(columns, title)}),
            Answer("Several attributes", {"attribute_of": {}}),
        ),
        f'If so, give each the same name, as in attribute_of = {{"{columns[0]}" = "Name", …}}; '
        "if not, write attribute_of = {}.",
    )


def _with_a_row_per_task(
    found: Candidates, settings: dict[str, Any], given: Mapping[str, Any]
) -> tuple[dict[str, Use], list[Question]]:
    """Each row is an offer or a pair. Only names that say 'difference' can settle which."""
    data, chosen = found.table.data, settings["chosen"]
    drop_derived(found)
    uses = sort_out_uses(found)
    amounts = list(given.get("numeric", [n for n in found.names if uses[n] == "numeric"]))
    if not chosen or len(found.table.levels[chosen]) > 2:
        return uses, []
    if not {"yes_no", "differences"} & given.keys():
        if not are_named_differences(data, amounts):
            answers = [Answer("An offer, accepted or refused", {"yes_no": True})]
            if any(run_both_ways(data, [name]) for name in amounts):
                answers.append(Answer("A pair, as differences", {"differences": True}))
            question = Question(
                "Each task seems to have only one row. What does a row stand for?",
                "The layout of the file",
                tuple(answers),
                "Write yes_no = true for offers, or differences = true for pairs.",
                "If it holds several options side by side, reshape the data first. If it holds "
                "all of a person's answers, join them to their design under Data. If it is one "
                "option of a task, choose the column that numbers the tasks.",
                is_basic=True,
            )
            return uses, [question]
        settings["differences"] = True
    if settings.get("differences"):
        uses |= {name: "numeric" for name in found.names if found.column(name).kind == "numeric"}
        found.questions.clear()
    if chosen in found.table.binary or "chosen_level" in given:
        return uses, []
    meaning = "yes" if settings.get("yes_no") else "A, where the differences are A less B"
    return uses, [which_level(chosen, found.table.levels[chosen], meaning)]
