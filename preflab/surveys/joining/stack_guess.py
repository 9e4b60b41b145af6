"""Finding the columns of answers in an export that holds the levels shown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import InputError, Problem, counted, quoted
from preflab.data.column_names import PICK_WORDS, all_worded, find_named
from preflab.data.item_sets import cohesion
from preflab.numerics.grouping import distinct_rows
from preflab.surveys.further_answers import follow_up_names, rank_names
from preflab.surveys.joining.answer_columns import in_numbered_order
from preflab.surveys.joining.explained import CLEAR, each_task_agrees, explained, opt_out_doubt
from preflab.surveys.joining.one_profile import find_one_profile
from preflab.surveys.joining.packed_design import unpacked
from preflab.surveys.joining.rank_columns import find_rank_grid, own_answers
from preflab.surveys.joining.reshape import has_numbered_opt_out, likely_opt_out, option_numbers
from preflab.surveys.joining.shown_levels import Grid, ShownLevels, find_shown
from preflab.surveys.joining.stack import StackTasks, attribute_columns
from preflab.surveys.joining.task_series import best_and_worst
from preflab.surveys.long_table import levelled

_QUESTION = re.compile(r"(?i)q(id)?\d+[\W_]\d+")
_MOST_ROWS = 400
_LONGEST_SCALE = 11
_MOST_TRIED = 30  # runs of columns, for each reading of the levels
_ENOUGH_ANSWERS = 300  # to expect that the levels explain them


@dataclass(frozen=True)
class StackGuess:
    shown: ShownLevels
    step: StackTasks
    doubt: Problem | None = None
    likely: bool = True  # enough to be offered unasked
    asks_codes: bool = False  # whether numbers must not be taken at face value
    paired: bool = True  # whether the names or the picks show which column answers which task


def guess_stack(data: Dataset) -> StackGuess | None:
    """None unless there are columns of levels. Under names that a questionnaire's grids could have
    too, the guess is likely only if the levels explain some answers or are worded as levels, or
    if the answers are named as picks."""
    if (whole := _unpacked_head(data)) is not None:
        found = _with_every_option(whole)
        return found and replace(_without_unpicked(whole, found), likely=True)
    found = _with_every_option(data)
    if found and found.likely:
        return found
    return _with_one_profile(data.take(np.arange(min(data.size, _MOST_ROWS)))) or found


def _unpacked_head(data: Dataset) -> Dataset | None:
    """Damaged rows are named when the step is applied."""
    head = data.take(np.arange(min(data.size, _MOST_ROWS)))
    whole = unpacked(head, strictly=False)
    return None if whole is head else whole


def _without_unpicked(data: Dataset, guess: StackGuess) -> StackGuess:
    """A survey may show fewer options than its design holds."""
    count = guess.shown.shape[1]
    cells = guess.step.cells(data, count)
    meant = option_numbers(cells.texts, guess.step.options(count), False, {})
    last = max(filter(None, meant), default=0)
    if None in meant or not 1 < last < count or (cells.text_nc >= 0).sum() < _ENOUGH_ANSWERS:
        return guess
    grids = {n: tuple(row[:last] for row in grid) for n, grid in guess.shown.attributes.items()}
    doubt = Problem(
        f"The design has {count} options in a task, but nobody chose any after the first {last}, "
        "so only those are proposed.",
        f"Columns {quoted(guess.step.answers, 3)}",
        "Check in the survey how many were shown, and give those (attributes).",
    )
    shown, step = replace(guess.shown, attributes=grids), guess.step.replace(attributes=grids)
    return replace(guess, shown=shown, step=step, doubt=doubt)


def _with_one_profile(data: Dataset) -> StackGuess | None:
    if not (found := find_one_profile(data)):
        return None
    shown, answers = found
    doubt = Problem(
        "The file holds the levels of only one of each task's two options, and does not say which.",
        f"Columns {quoted((grid[0][0] for grid in shown.attributes.values()), 4)}",
        "Look up in the survey which option these levels describe, and say so (attributes). The "
        "other is read as a fixed option, such as the status quo.",
    )
    return StackGuess(shown, step_for(shown, answers), doubt)


def _with_every_option(data: Dataset) -> StackGuess | None:
    if not (readings := find_shown(data)):
        return None
    if ranks := _named_as_ranks(data):
        readings = find_shown(data.select(n for n in data.names if n not in ranks)) or readings
    data = data.take(np.arange(min(data.size, _MOST_ROWS)))
    tried = [pair for shown in readings for pair in _tried(data, shown)]
    tried = [pair for n, pair in enumerate(tried) if not _adds_nothing(pair, tried[:n])]
    tried.sort(key=lambda pair: -pair[0])
    first = readings[0]
    if not tried:
        doubt = Problem(
            f"The answers to the {counted(first.shape[0], 'task')} were not found.",
            "The columns of answers",
            "Choose a column for each task (answers).",
        )
        return StackGuess(first, step_for(first, ("",) * first.shape[0]), doubt, first.certain)
    if tried[0][0] < CLEAR:  # with little else to go by, every option should have been picked
        tried.sort(key=lambda pair: _lacks_picks(data, pair[1]))
    (score, best), others = tried[0], tried[1:]
    is_named = best.shown.certain or bool(all_worded(best.step.answers, PICK_WORDS))
    are_items = _are_items(data, best.shown) or _are_totals(data, best)
    best = replace(best, likely=is_named or not are_items)
    answered = int((best.step.cells(data, best.shown.shape[1]).text_nc >= 0).sum())
    apart = (own for other, own in others if other >= CLEAR and own.shown == best.shown)
    if any(set(own.step.answers).isdisjoint(best.step.answers) for own in apart):
        cause = "More than one question was asked about each task, and a model takes one."
    elif _are_the_modules_own(data, best):
        return best
    elif others and score < max(CLEAR, others[0][0] + CLEAR / 2):
        cause = "Other columns could be the answers too."
    elif score < CLEAR and (answered >= _ENOUGH_ANSWERS or not best.shown.certain):
        cause = "The levels explain these answers no better than chance."
    elif not best.paired:
        cause = "More columns could be answers than there are tasks, and the choices do not show "
        cause += "which belongs to each task."
    elif any(own.certain and own.columns.isdisjoint(best.shown.columns) for own in readings):
        cause = "The file holds more than one set of tasks."
    else:
        return best
    place = f"Columns {quoted(best.step.answers, 3)}"
    remedy = "Check against the survey which column answers each task (answers)."
    likely = best.likely and (is_named or score >= CLEAR or _have_own_levels(data, best.shown))
    return replace(best, doubt=Problem(cause, place, remedy), likely=likely)


def _are_items(data: Dataset, shown: ShownLevels) -> bool:
    """A person's answers on one scale go together. A design's levels do not from task to task,
    unless it has a few fixed blocks, or amounts that were fitted to each person."""
    columns = [data.column(name).cells for name in sorted(shown.columns - {""})]
    if shown.shape[0] < 2 or 2 * len(distinct_rows(columns)[1]) < data.size:
        return False
    together = []
    for grid in shown.attributes.values():
        names = [next(filter(None, row)) for row in grid if any(row)]
        is_scale = all(len(data.column(name).coded()[1]) <= _LONGEST_SCALE for name in names)
        together.append(cohesion(data, names) if names and is_scale else 0.0)
    return bool(np.median(together) > 0.1 + 1.5 / np.sqrt(data.size))


def _are_totals(data: Dataset, guess: StackGuess) -> bool:
    """A test's scores add up its items, which then explain them as levels would explain picks."""

    def adds_up(answer: str, names: Sequence[str]) -> bool:
        total_n = sum(data.column(name).as_floats()[0] for name in names if name)
        own_n = data.column(answer).as_floats()[0]
        return bool((own_n == total_n).sum() > 0.9 * np.isfinite(own_n).sum())

    return all(guess.step.answers) and any(
        all(map(adds_up, guess.step.answers, grid)) for grid in guess.shown.attributes.values()
    )


def _adds_nothing(
    pair: tuple[float, StackGuess], fuller: Sequence[tuple[float, StackGuess]]
) -> bool:
    """Whether a reading with at least these levels explains the same answers about as well."""
    score, guess = pair
    return any(
        other >= max(CLEAR, 0.9 * score)
        and (own.step.answers, own.shown.shape) == (guess.step.answers, guess.shown.shape)
        and own.shown.attributes.items() & guess.shown.attributes.items()
        for other, own in fuller
    )


def _are_the_modules_own(data: Dataset, guess: StackGuess) -> bool:
    """Qualtrics's conjoint module always calls its questions C1, C2 and so on."""
    own = tuple(f"C{task + 1}" for task in range(guess.shown.shape[0]))
    return guess.step.answers == own and bool(find_named(data.names, ("verscbconjoint",)))


def _named_as_ranks(data: Dataset) -> set[str]:
    """Values alone will not do: an attribute's level numbers may differ within every task too."""
    asked = {*rank_names(data.names), *filter(_QUESTION.fullmatch, data.names)}
    grid = find_rank_grid(data, taken=set(data.names) - asked)
    return {name for names in grid for name in names}


def _lacks_picks(data: Dataset, guess: StackGuess) -> bool:
    count = guess.shown.shape[1]
    return len(guess.step.cells(data, count).texts) < count


def _have_own_levels(data: Dataset, shown: ShownLevels) -> bool:
    """Attributes each have their own wording, while a questionnaire's grids share a few scales."""
    levels = [
        frozenset(text for row in grid for n in row if n for text in data.column(n).texts or ())
        for grid in shown.attributes.values()
    ]
    return len(set(filter(None, levels))) >= max(3, 0.6 * len(levels))


def step_for(shown: ShownLevels, answers: Sequence[str]) -> StackTasks:
    return StackTasks(
        answers=tuple(answers),
        attributes=shown.attributes,
        headings=shown.headings,
        alternatives=shown.alternatives,
    )


def _tried(data: Dataset, shown: ShownLevels) -> Iterator[tuple[float, StackGuess]]:
    if ranks := own_answers(data, shown):  # which settle what is a task, and what an option
        shown = replace(shown.without({name for own in ranks for name in own}), certain=True)
    steps = list(islice(_steps(data, shown, ranks), _MOST_TRIED))
    count = shown.shape[1]
    try:
        attributes = attribute_columns(data, shown) if steps else []
    except InputError:  # the step will name the cell at fault
        attributes = []
    if [column.name for column in attributes] == ["item"]:  # their numbers are no amounts
        attributes = [levelled("item", *attributes[0].coded())]
    series = _whole_series(data, shown)
    for step in steps:
        cells = step.cells(data, count)
        if not step.ranks:
            step = step.replace(opt_out=likely_opt_out(cells.texts, step.options(count)))
            cells = step.cells(data, count)
        # Unclear codes are asked about later. Here it matters only that they follow the levels.
        first = 0 if "0" in cells.texts and str(count) not in cells.texts else 1
        codes = {"0": 0} | {str(first + j): j + 1 for j in range(count)}
        options = step.options(count)
        meant = option_numbers(cells.texts, options, bool(step.opt_out), codes)
        text_t = cells.text_nc[:, : len(step.answers)].ravel()
        pick_t = np.array([*meant, None], dtype=float)[text_t] - 1
        score, doubt = explained(attributes, pick_t, count), None
        if has_numbered_opt_out(cells.texts, options, step.opt_out):
            doubt = opt_out_doubt(attributes, pick_t, count, f"Columns {quoted(step.answers, 3)}")
            score = max(score, explained(attributes, pick_t - 1, count))
        paired = bool(step.ranks or step.worst) or step.answers in series
        if not paired and score >= CLEAR:
            paired = each_task_agrees(attributes, pick_t, count, len(step.answers))
        yield score, StackGuess(shown, step, doubt, asks_codes=bool(doubt), paired=paired)


def _steps(data: Dataset, shown: ShownLevels, ranks: Grid) -> Iterator[StackTasks]:
    """One option's ranks, or the worst picks, would pass for choices, so those come last."""
    tasks, count = shown.shape
    if not ranks:
        by_first = {names[0]: names for names in find_rank_grid(data, count, shown.columns)}
        ranks = tuple(by_first[name] for name in in_numbered_order(list(by_first)))
    pairs = [pair for pair in best_and_worst(shown.others(data).names) if len(pair[0]) == tasks]
    if len(ranks) == tasks:
        yield step_for(shown, [names[0] for names in ranks]).replace(ranks=ranks)
    elif pairs:
        for best, worst in pairs:
            yield step_for(shown, in_numbered_order(best)).replace(worst=in_numbered_order(worst))
    else:
        yield from (step_for(shown, run) for run in dict.fromkeys(_runs(data, shown)))


def _runs(data: Dataset, shown: ShownLevels) -> Iterator[tuple[str, ...]]:
    """Runs of columns, one for each task. A column that never varies, such as the mark that a page
    was shown, is taken only to complete a run: everyone may agree on a dominated task."""
    tasks = shown.shape[0]
    for group in _candidates(data, shown):
        varied = [name for name in group if len(data.column(name).coded()[1]) > 1]
        ordered = in_numbered_order(group)
        kept = tuple(name for name in ordered if name in varied or len(varied) < tasks)
        runs = (kept[start : start + tasks] for start in range(len(kept) - tasks + 1))
        found = _parallel_series(ordered, tasks) or runs
        yield from (run for run in found if not set(run).isdisjoint(varied))


def _whole_series(data: Dataset, shown: ShownLevels) -> set[tuple[str, ...]]:
    """The runs that need no picking out, since there are just as many such columns as tasks."""
    tasks = shown.shape[0]
    groups = [in_numbered_order(group) for group in _candidates(data, shown)]
    series = {run for group in groups for run in _parallel_series(group, tasks)}
    return series | {group for group in groups if len(group) == tasks}


def _candidates(data: Dataset, shown: ShownLevels) -> list[list[str]]:
    """Groups of columns whose values could be picks, the smallest first. They share either the
    form of their names or the wording of their values."""
    (tasks, count), used = shown.shape, shown.columns
    options = step_for(shown, ()).replace(opt_out="Neither").options(count)
    numbers = {str(j): j for j in range(count + 2)}
    by_name: dict[str, list[str]] = {}
    by_wording: dict[frozenset[str], list[str]] = {}
    for column in data.columns:
        texts = () if column.name in used else column.coded()[1]
        if not 0 < len(texts) <= count + 2:
            continue
        meant = option_numbers(texts, options, True, numbers)
        if meant.count(None) <= min(1, len(texts) - 2) or None not in meant:
            real = (text for text, n in zip(texts, meant, strict=True) if n and n <= count)
            wording = frozenset(re.sub(r"\w$", "", text) for text in real)
            by_wording.setdefault(wording, []).append(column.name)
            for form in {
                re.sub(r"\d+", "#", column.name),
                re.sub(r"\d+(?=\D*$)", "#", column.name),
            }:
                by_name.setdefault(form, []).append(column.name)
    groups = [g for g in (*by_name.values(), *by_wording.values()) if len(g) >= tasks]
    groups = [group for group in groups if len(follow_up_names(group)) < len(group)] or groups
    return sorted(groups, key=len)


def _parallel_series(names: Sequence[str], tasks: int) -> list[tuple[str, ...]]:
    """Where each task had several questions, as in 'screen1_1', 'screen1_2', 'screen2_1' …, a run
    of neighbours would mix them. Each question's columns differ in one number, that of the task."""
    pieces = [re.split(r"(\d+)", name) for name in names]
    found = []
    for place in range(1, len(pieces[0]), 2):
        series: dict[tuple[str, ...], list[str]] = {}
        for name, own in zip(names, pieces, strict=True):
            series.setdefault((*own[:place], *own[place + 1 :]), []).append(name)
        if all(len(own) == tasks for own in series.values()):
            found += [tuple(own) for own in series.values()]
    return found
