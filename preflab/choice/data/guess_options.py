"""Finding the options that stand apart: not offered, the opt-out, the status quo, or labelled."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from preflab.choice.data.constants import says_nothing
from preflab.choice.data.guess_candidates import MANY_VALUES, Candidates
from preflab.choice.data.guess_layout import Table
from preflab.choice.data.layout import is_in_runs
from preflab.core.dataset import fold
from preflab.core.proposal import Answer, Question
from preflab.core.record import Bools, Floats, Ints
from preflab.data.column_names import OPT_OUT, STATUS_QUO, find_named, shared_start, squeezed, words
from preflab.data.respondents import place_in_group
from preflab.numerics.grouping import distinct_rows

_AVAILABLE = re.compile(r"(is )?(av|avl|avail\w*|offered|shown|verfügbar|disponible|beschikbaar)")
_PLACE = re.compile(
    r"\W*(\d+|[a-z]|[ivx]+|first|second|third|fourth|links|rechts"
    r"|((top|bottom|upper|lower|left|right|middle|cent(re|er)) ?)+)\W*"
)
_DECLINES = re.compile(r"\b(no|not|non|none|neither|nothing|without|opt|out|stay|home|current)\b")
_LEAST_ABSENT = 30  # with fewer, an attribute's level may never be picked by chance
_SLIPS = 0.02  # the share of options not offered that may be picked through errors in the data
_FEWEST_REPEATS = 4  # tasks a person, in which a level does not stay the same by chance
_ROLES = ("opt_out", "opt_out_alternative", "status_quo", "status_quo_alternative")


def find_availability(
    table: Table, names: Sequence[str], task_r: Ints, picked_r: Bools | None
) -> str:
    """A 0/1 column whose zeros are never picked, and leave most tasks with a choice."""
    found = []
    for name in names if picked_r is not None else ():
        if name in table.binary:
            absent_r = table.data.column(name).as_floats()[0] == 0
            clashes = (absent_r & picked_r).sum()
            if _AVAILABLE.fullmatch(words(name)):
                if absent_r.any() and clashes <= _SLIPS * absent_r.sum():
                    return name
            elif not clashes and _could_be_absent(table, name, task_r):
                found.append(name)
    return found[0] if len(found) == 1 else ""


def _could_be_absent(table: Table, name: str, task_r: Ints) -> bool:
    absent_r = table.data.column(name).as_floats()[0] == 0
    # One zero in every task marks an opt-out that nobody took, or the worst.
    if (table.codes[name] < 0).any() or (np.bincount(task_r, absent_r) == 1).all():
        return False
    left_t = np.bincount(task_r, ~absent_r)
    return bool(absent_r.sum() >= _LEAST_ABSENT and (left_t > 1).mean() > 0.6)


def ask_about_availability(found: Candidates, listed: Sequence[str]) -> list[Question]:
    """One slip in the data would otherwise turn the mark of what was offered into an attribute."""
    for name in found.names if found.picked_r is not None else ():
        if name in listed or name not in found.table.binary:
            continue
        absent_r = (found.column(name).as_floats()[0] == 0) & found.real_r
        picks, zeros = int((absent_r & found.picked_r).sum()), int(absent_r.sum())
        if picks <= _SLIPS * zeros > 0 and _could_be_absent(found.table, name, found.task_r):
            question = Question(
                f"Of {zeros:,} options with 0 in '{name}', people picked {picks:,}. Does 0 mean "
                "that the option could not be chosen?",
                f"Column '{name}'",
                (
                    Answer("Yes, it was not available", {"available": name}),
                    Answer("No, it is an attribute", {"available": ""}),
                ),
                f'If so, write available = "{name}"; if not, write available = "".',
                is_basic=True,
            )
            found.questions[:] = [own for own in found.questions if own[0] != name]
            return [question]
    return []


def ask_about_unchanging(found: Candidates) -> None:
    """A design changes what stands in each place. A person's trait that was merged in badly differs
    between the places and never changes, but so does their distance from each of several shops."""
    option_r = found.table.codes.get(found.alternative, place_in_group(found.task_r)) + 1
    own_r, member = distinct_rows([found.person_r, option_r])
    if len(own_r) < _FEWEST_REPEATS * len(member):
        return
    steady = [n for n in found.names if not found.table.varies_within(n, own_r, found.real_r)]
    for name in steady if len(steady) < len(found.names) else ():
        if found.table.varies_within(name, option_r, found.real_r):
            text = (
                f"'{name}' is the same in all of a person's tasks. Was it shown to people, or does "
                "it describe the person?"
            )
            is_amount = found.column(name).kind == "numeric"
            found.ask(name, text, ("unused", "numeric" if is_amount else "categorical"))


def find_special_options(
    found: Candidates, alternative: str, given: Mapping[str, Any]
) -> tuple[dict[str, Any], list[Bools]]:
    """Settings for the opt-out and the status quo, and their rows. Narrows `found.real_r`."""
    table, task_r = found.table, found.task_r
    settings = {role: given[role] for role in _ROLES if role in given}
    marks = {
        name: marked_r
        for name in found.names
        if name in table.binary
        and np.bincount(task_r, marked_r := found.column(name).as_floats()[0] == 1).max() == 1
    }
    labels = table.levels[alternative] if alternative else ()
    rows: dict[str, Bools] = {}
    for role, usual in (("opt_out", OPT_OUT), ("status_quo", STATUS_QUO)):
        by_label = f"{role}_alternative"
        if role not in settings and by_label not in settings:
            named = [name for name in marks if role != "opt_out" or _may_opt_out(found, name)]
            if name := find_named(named, usual):
                settings[role] = name
            elif label := find_named(labels, usual):
                settings[by_label] = label
        if settings.get(role):
            rows[role] = found.column(settings[role]).as_floats()[0] == 1
        elif fold(settings.get(by_label, "")) in (folded := [fold(label) for label in labels]):
            rows[role] = table.codes[alternative] == folded.index(fold(settings[by_label]))
    found.names[:] = [name for name in found.names if name not in settings.values()]
    unmarked = not settings and given.get("find_opt_out", True)
    if unmarked and (unchanging := _unchanging_option(found, alternative)):
        role, own_r = unchanging
        if role == "opt_out" and _is_one_more_label(found, alternative, own_r):
            return {"find_opt_out": False}, []
        settings = _marked_as(found, role, own_r, marks, alternative)
        if settings or role == "opt_out":
            rows[role] = own_r
    if "opt_out" in rows:
        found.real_r = ~rows["opt_out"]
    return settings, list(rows.values())


def _is_one_more_label(found: Candidates, alternative: str, own_r: Bools) -> bool:
    """Where named alternatives each have attributes of their own, one may well have none."""
    if not alternative or not are_labels(labels := found.table.levels[alternative]):
        return False
    option_r = found.table.codes[alternative]
    if _DECLINES.search(words(labels[option_r[own_r][0]])):
        return False
    empty = [np.isnan(found.values(name)) for name in found.names]
    return all(empty_r[own_r].all() for empty_r in empty) and all(
        any(empty_r[option_r == option].all() for empty_r in empty)
        for option in np.unique(option_r)
    )


def _marked_as(
    found: Candidates, role: str, own_r: Bools, marks: Mapping[str, Bools], alternative: str
) -> dict[str, str]:
    """The setting that gives these rows a role, if some column singles them out."""
    if name := next((name for name in marks if np.array_equal(marks[name], own_r)), ""):
        found.names.remove(name)
        return {role: name}
    if not alternative or (code := found.table.codes[alternative][own_r][0]) < 0:
        return {}
    return {f"{role}_alternative": found.table.levels[alternative][code]}


def _may_opt_out(found: Candidates, name: str) -> bool:
    """'none' may also be a dummy for one attribute's level, on rows whose others vary as usual."""
    marked_r = found.column(name).as_floats()[0] == 1
    if squeezed(name) not in ("none", "notreatment") or np.bincount(found.task_r, marked_r).all():
        return True
    return not any(found.varies(other, marked_r) for other in found.names)


def _unchanging_option(found: Candidates, alternative: str) -> tuple[str, Bools] | None:
    """An option that is always the same: an opt-out if it has no real levels, else a status quo."""
    table, task_r = found.table, found.task_r
    options: list[Bools] = []
    if alternative or is_in_runs(task_r):
        option_r = table.codes[alternative] if alternative else place_in_group(task_r)
        options += [option_r == option for option in np.unique(option_r)[::-1][:12]]
    graded = [name for name in found.names if name not in table.binary]
    if graded and not alternative:
        empty_r = np.logical_and.reduce([_is_nothing(found, name) for name in graded])
        if (np.bincount(task_r, empty_r) == 1).all():
            options.append(empty_r)
    unchanging = []
    for own_r in options:
        attributes = [name for name in found.names if (~own_r).any() and found.varies(name, ~own_r)]
        everywhere = np.zeros_like(task_r)
        if own_r.sum() < max(10, 0.2 * (task_r.max() + 1)) or not attributes:
            continue
        if any(_is_its_own(found, name, own_r) for name in found.names):
            continue
        described = (name for name in attributes if not _is_nothing(found, name)[own_r].all())
        if any(table.varies_within(name, everywhere, own_r) for name in described):
            continue
        first = own_r.argmax()
        absent = (
            _is_nothing(found, name)[first] or _is_filler(found, name, own_r) for name in attributes
        )
        unchanging.append(("opt_out" if all(absent) else "status_quo", own_r))
    # A row of zeros beside signed amounts is what the other option was measured from.
    signed = any((found.values(name) < -1).any() for name in graded)
    if signed and np.bincount(task_r).max() == 2:
        return None
    return min(unchanging, key=lambda option: option[0], default=None)


def _is_its_own(found: Candidates, name: str, own_r: Bools) -> bool:
    """An attribute that no other option has, and that changes from task to task."""
    alone = found.column(name).missing[~own_r].all()
    return bool(alone) and found.table.varies_within(name, found.person_r, own_r)


def _is_nothing(found: Candidates, name: str) -> Bools:
    worded = found.column(name).kind != "numeric"
    return says_nothing((found.values(name), found.table.levels[name] if worded else ()))


def _is_filler(found: Candidates, name: str, own_r: Bools) -> bool:
    """A word or level number of the option's own, or a code such as 99. Not a baseline amount."""
    values_r = found.values(name)
    value, others = values_r[own_r][0], np.unique(values_r[~own_r])
    if value in others:
        return False
    numbered = others[0] == 1 and bool((np.diff(others) == 1).all())
    code = re.fullmatch(r"-1|-9|-?9{2,}", f"{value:g}")
    return found.column(name).kind != "numeric" or numbered or bool(code)


def have_own_attributes(found: Candidates, alternative_r: Ints, rows_r: Bools) -> bool:
    """Numbered alternatives stand for labelled ones if one of them lacks an amount of another's, or
    if some measured amount is plainly larger in one. A design treats its places alike."""
    own = [rows_r & (alternative_r == code) for code in np.unique(alternative_r[rows_r])]
    own = [own_r for own_r in own if own_r.sum() >= _LEAST_ABSENT]
    for name in found.names:
        values_r = np.nan_to_num(found.values(name))
        lacking = found.column(name).kind == "numeric" and not all(values_r[r].any() for r in own)
        if lacking and any(len(np.unique(values_r[own_r])) > 2 for own_r in own):
            return True
        # In a design with few tasks, places differ by chance.
        varied = all(len(np.unique(values_r[own_r])) > MANY_VALUES for own_r in own)
        if len(own) > 1 and varied and _differs(values_r, own):
            return True
    return False


def _differs(values_r: Floats, own: Sequence[Bools]) -> bool:
    """Whether one alternative's median lies outside the middle half of another's values. Amounts
    that mostly stay at one value in each alternative already do the work of its constant."""
    low_j, median_j, high_j = np.array([np.quantile(values_r[r], (0.25, 0.5, 0.75)) for r in own]).T
    apart = median_j.max() > high_j.min() or median_j.min() < low_j.max()
    return bool(apart and (high_j > low_j).any())


def are_labels(names: Sequence[str]) -> bool:
    """Whether alternatives are things, such as 'Clinic', and not places, such as 'Option B'."""
    folded = [words(name) for name in names]
    shared = shared_start(folded).rstrip("0123456789")
    ending = shared_start([name[::-1] for name in folded])[::-1]
    forms = [folded, [name.removeprefix(shared) for name in folded]]
    forms.append([name.removesuffix(ending) for name in folded])
    return len(names) > 1 and not any(all(map(_PLACE.fullmatch, form)) for form in forms)
