"""Which columns of a platform's export hold the answers to which tasks of a design."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.design import Design
from preflab.data.column_names import BLOCK, WORST, find_named, squeezed
from preflab.data.column_names import DESIGN_TASK as DESIGN_TASK
from preflab.surveys.further_answers import follow_up_names
from preflab.surveys.joining.block_column import block_by_values
from preflab.surveys.joining.design_codes import TEMPLATE_BLOCK, carried_codes, vouches_for
from preflab.surveys.joining.named_columns import (
    answer_columns,
    has_several_exercises,
    question_of,
    task_timers,
)
from preflab.surveys.joining.numbered_answers import numbered_answers
from preflab.surveys.joining.picks_without_tasks import PICKS
from preflab.surveys.joining.rank_columns import find_rank_grid
from preflab.surveys.joining.shown_levels import Grid
from preflab.surveys.platform_columns import ANSWER, find_respondent
from preflab.surveys.task_cards import blocks, is_best_worst, options
from preflab.surveys.wording import option_names

# What a number in a cell stands for: the alternative, item or attribute with that number, a place
# in the set, or (case 2) a level counted over all attributes. "label": cells are never numbers.
Coding = Literal["number", "position", "item", "label"]

_VERSION = re.compile(r"sys_(?:cbc|maxdiff|mxd)version_(.+)", re.I)


@dataclass(frozen=True)
class Layout:
    """The lists have a column ("" if there is none) for each task of the design, block by block;
    or for each place in a block, which `block` then names; or one column, if `task` is given."""

    answers: tuple[str, ...]
    worst: tuple[str, ...] = ()
    seconds: tuple[str, ...] = ()
    block: str = ""
    task: str = ""
    coding: Coding | None = None
    ranks: Grid = ()  # if tasks are ranked; `answers` then has the first column of each


def recognise(data: Dataset, design: Design) -> Layout | None:
    """The layout, if the columns' names or answers leave no doubt about it."""
    if ranked := _ranked(data, design):
        return ranked
    named = _named(data, design) or _template(data, design) or _sawtooth(data, design)
    return named or _numbered(data, design)


def _numbered(data: Dataset, design: Design) -> Layout | None:
    answers = numbered_answers(data) if design.kind == "choice" else ()
    in_order = [task for own in blocks(design).values() for task in own]
    if len(answers) != len(in_order):
        return None
    return Layout(tuple(answers[task] for task in in_order))


def _ranked(data: Dataset, design: Design) -> Layout | None:
    grid = find_rank_grid(data, len(option_names(design))) if design.kind == "choice" else ()
    block = find_named(data.names, BLOCK) or next(filter(_VERSION.fullmatch, data.names), "")
    if len(grid) not in (len(design.tasks), *([longest_block(design)] if block else [])):
        return None
    by_first = {names[0]: names for names in grid}
    firsts = in_numbered_order(list(by_first))
    shared = block if len(grid) < len(design.tasks) else ""
    return Layout(firsts, block=shared, ranks=tuple(by_first[name] for name in firsts))


def has_task_names(data: Dataset) -> bool:
    return bool(carried_codes(data)) or any(
        question_of(name) or _VERSION.fullmatch(name) for name in data.names
    )


def _named(data: Dataset, design: Design) -> Layout | None:
    vouched = vouches_for(data, design)
    if not (names := answer_columns(data, design, vouched=vouched)):
        return None
    answers, worst = (names[::2], names[1::2]) if is_best_worst(design) else (names, [])
    # Beside another exercise, the column of blocks may be that one's.
    own_blocks = vouched and not has_several_exercises(data)
    block = find_named(data.names, ("block", "blockblock")) if own_blocks else ""
    return Layout(tuple(answers), tuple(worst), task_timers(data, answers), block)


def _template(data: Dataset, design: Design) -> Layout | None:
    block = next((name for name in data.names if TEMPLATE_BLOCK.fullmatch(squeezed(name))), "")
    places = range(1, longest_block(design) + 1)
    endings = ("b", "w") if is_best_worst(design) else ("",)
    names = {squeezed(name): name for name in data.names}
    picks = [tuple(names.get(f"t{place:02d}{end}", "") for place in places) for end in endings]
    if not block or not any(picks[0]):
        return None
    return Layout(picks[0], picks[1] if picks[1:] else (), block=block)


def _sawtooth(data: Dataset, design: Design) -> Layout | None:
    names = {name.casefold(): name for name in data.names}
    tasks = next(iter(blocks(design).values()))
    endings = ("_b", "_w") if is_best_worst(design) else ("",)

    def series(stem: str, ending: str) -> list[str]:
        found: list[str] = []
        while name := names.get(f"{stem}{len(found) + 1}{ending}".casefold()):
            found.append(name)
        return found

    fitting = []
    for version in filter(None, map(_VERSION.fullmatch, data.names)):
        maxdiff = not version[0].casefold().startswith("sys_cbc")
        picks = []
        for ending in endings:
            random = series(f"{version[1]}_{'' if maxdiff else 'random'}", ending)
            # An imported design ends each block with the fixed tasks, as hold-outs.
            ends_fixed = all(design.tasks[t].role == "hold-out" for t in tasks[len(random) :])
            fixed = series(f"{version[1]}_fixed", ending) if ends_fixed else []
            picks.append((*random, *(fixed if len(random) < len(tasks) else ())))
        listed = design.kind in ("best-worst-1", "best-worst-2")
        if design.kind != "rating" and maxdiff == listed and {*map(len, picks)} == {len(tasks)}:
            worst = picks[1] if picks[1:] else ()
            fitting.append(Layout(picks[0], worst, block=version[0], coding="item"))
    return fitting[0] if len(fitting) == 1 else None


def longest_block(design: Design) -> int:
    return max(map(len, blocks(design).values()))


def in_numbered_order(names: Sequence[str]) -> tuple[str, ...]:
    """Like-named columns by the numbers in their names, if those leave no gap. With gaps they are
    a platform's own numbers for questions, and the file has the order of the survey."""
    numbers = [[int(digits) for digits in re.findall(r"\d{1,9}", name)] for name in names]
    if (
        len({re.sub(r"\d+", "#", name.casefold()) for name in names}) != 1
        or len({*map(len, numbers)}) > 1
    ):
        return tuple(names)
    number_ck = np.array(numbers)
    if not number_ck.size or math.prod((np.ptp(number_ck, axis=0) + 1).tolist()) != len(names):
        return tuple(names)
    # Of two numbers, the one that changes less often along the file is the outer, as a block's is.
    changes_k = (np.diff(number_ck, axis=0) != 0).sum(axis=0)
    outer_first = np.argsort(changes_k, kind="stable")
    return tuple(names[c] for c in np.lexsort(number_ck.T[outer_first[::-1]]))


def propose(data: Dataset, design: Design, respondent: str) -> Layout:
    """A guess for the user to confirm: the run of like-named columns that has the right length."""
    if has_several_exercises(data):
        return Layout(())  # their columns are named alike, so a run of them may span both
    block = find_named(data.names, (*BLOCK, "verscbconjoint", "blockid", "questionset"))
    block = block or next(filter(_VERSION.fullmatch, data.names), "")
    if not block and len(blocks(design)) > 1:  # the design may have a block for each respondent
        block = find_named(data.names, ("respid", "respondentid"))
    task, answer = (find_named(data.names, usual) for usual in (DESIGN_TASK, ANSWER))
    if task and answer:
        worst = (find_named(data.names, WORST),) if is_best_worst(design) else ()
        return Layout((answer,), worst, block=block, task=task)
    names = [name for name in data.names if name not in (respondent, block)]
    stems = {name: re.sub(r"\d+", "#", name.casefold()) for name in names}
    # A letter before the number may name the block, as in QA1 and QB1.
    lettered = {name: re.sub(r"[a-z](?=[\W_]?#)", "@", stems[name], count=1) for name in names}
    groups = [
        in_numbered_order([name for name in names if forms[name] == form])
        for forms in ((stems,) if is_best_worst(design) else (stems, lettered))
        for form in Counter(forms.values())
    ]
    # Of groups of the right length, the picks go before a follow-up or the tasks' own numbers.
    groups.sort(key=lambda group: -_likeness_to_picks(data, design, group))
    if design.kind == "choice":
        groups.insert(0, numbered_answers(data))
    for size in (len(design.tasks), longest_block(design)):
        fitting = [group for group in groups if len(group) == size]
        least: tuple[str, ...] = ()
        if not is_best_worst(design):
            picks = fitting[0] if fitting else ()
        elif len(fitting) > 1:
            swapped = re.search(r"worst|least|w\b", stems[fitting[0][0]])
            picks, least = fitting[bool(swapped)], fitting[not swapped]
        else:
            pairs = next((group for group in groups if len(group) == 2 * size), ())
            picks, least = pairs[::2], pairs[1::2]
        if picks:
            if not block and size < len(design.tasks):
                block = block_by_values(data, design, picks)
            return Layout(picks, least, block=block, coding=_coding(data, design, picks))
    return Layout((), block=block)


def _texts(data: Dataset, names: Sequence[str]) -> set[str]:
    return {text for name in names for text in data.column(name).coded()[1]}


def _likeness_to_picks(data: Dataset, design: Design, names: Sequence[str]) -> int:
    asks_which = bool(names) and "which" in names[0].casefold()  # as 'Which would you buy?' does
    if design.kind != "choice" or not names or (follow_up_names(names[:1]) and not asks_which):
        return 0
    spare = len(_texts(data, names[:12])) - len(design.alternatives)
    return 2 * (0 <= spare <= 2) + bool(PICKS.search(names[0]))


def _coding(data: Dataset, design: Design, names: Sequence[str]) -> Coding | None:
    """Numbers are places if they never pass the size of a set, and either there are more items or
    some number is no item of its task. `names` go by task, or by place in a block."""
    if design.kind != "best-worst-1":
        return None
    size = len(design.alternatives)
    if not _texts(data, names) <= {str(place + 1) for place in range(size)}:
        return None
    if len(design.attributes[0].levels) > size:
        return "position"
    runs = [range(len(names))] if len(names) == len(design.tasks) else blocks(design).values()
    fit_items = fit_places = True
    for place, name in enumerate(names):
        sets = [options(design, run[place]) for run in runs if place < len(run)]
        given = set(map(int, _texts(data, [name])))
        fit_items &= given <= {option.code for own in sets for option in own}
        fit_places &= max(given, default=0) <= max(map(len, sets))
    return "position" if fit_places and not fit_items else None


def could_answer(data: Dataset, design: Design) -> bool:
    """Whether a row per person has a column for each of the design's tasks, with likely picks."""
    respondent = find_respondent(data)
    if respondent and len(data.column(respondent).coded()[1]) < 0.9 * data.size:
        return False
    if _ranked(data, design):
        return True
    found = propose(data, design, respondent)
    if not found.answers or (len(found.answers) < len(design.tasks) and not found.block):
        return False
    if found.worst:
        return block_by_values(data, design, found.answers) != ""
    return _likeness_to_picks(data, design, found.answers) > 1
