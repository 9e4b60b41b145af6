"""Working out, from its names and its answers, how a table with a row per task is laid out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preflab.core.dataset import Column, Dataset, plain_number
from preflab.core.problem import InputError, Problem, listing, quoted
from preflab.core.record import Floats
from preflab.data.column_names import (
    ALTERNATIVE,
    ANY_CHOSEN,
    ANY_TASK,
    CHOSEN,
    DESIGN_TASK,
    PICK_WORDS,
    WORST,
    all_named,
    all_worded,
    find_named,
    guess_respondent,
    squeezed,
    words,
)
from preflab.data.questionnaires import is_numbered, questionnaires
from preflab.data.study_columns import is_background
from preflab.numerics.grouping import distinct_rows
from preflab.surveys import wide_columns as wide
from preflab.surveys.further_answers import RANK, rank_names
from preflab.surveys.joining import availability
from preflab.surveys.joining.answer_codes import Cells
from preflab.surveys.joining.explained import CLEAR, explained, opt_out_doubt
from preflab.surveys.joining.pick_pairs import pick_pairs
from preflab.surveys.joining.rank_columns import first_places, hold_ranks, places_in_turn
from preflab.surveys.joining.reshape import (
    ReshapeTasks,
    has_numbered_opt_out,
    likely_opt_out,
    option_numbers,
)
from preflab.surveys.platform_columns import ANSWER, find_respondent
from preflab.surveys.pooling import stacked
from preflab.surveys.wide_columns import WideNames

_MOST_ROWS, _MOST_COLUMNS, _MOST_OPTIONS = 5000, 500, 30
_ENOUGH_PICKS = 5  # for each alternative, before it is odd that one was never picked
_NEARLY_ALL = 0.95  # a few people may share an identifier
_USUAL_LEAD = 1.0  # less than CLEAR will do to tell ranks from places
_ANSWER = re.compile(
    r"depvar|(the|my|dce|cbc|sp|stated|final)?(choice|chosen|pref(erence|erred)?|selected|pick(ed)?)"
    r"(made|var|alt|alternative|option|mode|profile|concept)?|(alt|option)(chosen|choice)"
)


@dataclass(frozen=True)
class WideGuess:
    step: ReshapeTasks
    doubt: Problem | None = None
    asks_codes: bool = False  # whether numbers must not be taken at face value


@dataclass(frozen=True, eq=False)
class _Reading:
    """One way to divide the columns, with the column of answers."""

    data: Dataset
    names: WideNames
    answer: str

    @cached_property
    def step(self) -> ReshapeTasks:
        step = ReshapeTasks(
            answer=self.answer,
            alternatives=self.names.alternatives,
            attributes=self.names.attributes,
        )
        return step.replace(opt_out=likely_opt_out(step.cells(self.data).texts, step.alternatives))

    @cached_property
    def cells(self) -> Cells:
        return self.step.cells(self.data)

    @cached_property
    def meant(self) -> list[int | None]:
        return option_numbers(self.cells.texts, self.step.options, bool(self.step.opt_out), {})

    @property
    def pick_n(self) -> Floats:
        return np.array([*self.meant, None], dtype=float)[self.cells.text_nc[:, 0]] - 1

    @property
    def is_named(self) -> bool:
        """Whether the answers are the alternatives' own names."""
        said = {squeezed(text) for text in self.cells.texts if plain_number(text) is None}
        return len(said & set(map(squeezed, self.names.alternatives))) > 1

    @property
    def lacks_picks(self) -> bool:
        count = len(self.names.alternatives)
        picked = sum(number is None or number <= count for number in self.meant)
        return picked < count and (self.cells.text_nc[:, 0] >= 0).sum() >= _ENOUGH_PICKS * count

    @property
    def fit(self) -> tuple[bool, ...]:
        """Compares higher if the answers suit the alternatives better."""
        too_many = len(self.meant) > len(self.names.alternatives) + 2
        pairs = zip(self.cells.texts, self.meant, strict=True)
        worded = sum(number is not None and plain_number(text) is None for text, number in pairs)
        return not too_many, worded > 1, len(self.names.attributes) > 1, not self.lacks_picks

    @cached_property
    def levels(self) -> list[Column]:
        try:
            return [stacked(self.data, *pair) for pair in self.names.attributes.items()]
        except InputError:  # the step will name the cell at fault
            return []

    def explained(self, pick_n: Floats) -> float:
        return explained(self.levels, pick_n, len(self.names.alternatives))

    @cached_property
    def doubt_of_codes(self) -> Problem | None:
        if not has_numbered_opt_out(self.cells.texts, self.step.options, self.step.opt_out):
            return None
        count = len(self.names.alternatives)
        return opt_out_doubt(self.levels, self.pick_n, count, f"Column '{self.answer}'")


def guess_wide(data: Dataset) -> WideGuess | None:
    """None unless the columns come in sets such as cost_A and cost_B."""
    data = data.take(np.arange(min(data.size, _MOST_ROWS)))
    task, worst = find_named(data.names, DESIGN_TASK), find_named(data.names, WORST)
    answer = find_named(data.names, ANSWER)
    answer = answer or next((n for n in data.names if _ANSWER.fullmatch(squeezed(n))), "")
    answer = answer or _only_numbered_answer(data)
    pairs = {} if answer else pick_pairs(data)
    if pairs:
        answer, worst = next(iter(pairs.items()))
    if not answer and len(marks := all_worded(data.names, ("chose", "chosen", "picked"))) == 1:
        answer = marks[0]  # such as chose_A, which would pass for an attribute of A
    respondent = find_respondent(data) or guess_respondent(data) or _in_runs(data, answer, task)
    names = [n for n in data.names[:_MOST_COLUMNS] if n not in (respondent, task, answer, worst)]
    names = [name for name in names if name not in (*pairs, *pairs.values())]
    places = () if answer or worst else places_in_turn(data, names)
    if places:
        answer, names = places[0], [name for name in names if name not in places]
    found = list(_readings(data, names, answer, _varying(data, respondent, names)))
    if not found:
        return None
    best, doubt = _best(found)
    if not best.answer and not _with_own_answers(data, best.step).has_own_answers:
        best = _with_likely_answer(best, names, respondent)
        answer = best.answer if _pick_names([best.answer]) else ""
    step = best.step.replace(respondent=respondent, task=task, worst=worst if best.answer else "")
    if len(pairs) > 1:
        doubt = Problem(
            f"There is a best and a worst for each of {quoted(pairs, 5)}. A model takes one pair.",
            "The columns of answers",
            "Say which pair to analyse (answer, worst).",
        )
    if places:
        step, unclear = _with_places(best, step, places)
        doubt = doubt or unclear
    elif squeezed(answer) == "rating" and len(step.alternatives) == 2:
        step = step.replace(rating=True, worst="", opt_out="")
    elif step.answer:
        doubt = doubt or _doubt(best, by_values=not answer)
    else:
        step = _with_own_answers(data, step)
    if task and not respondent:
        step = step.replace(task_restarts=_restarts(data, task))
    of_codes = best.doubt_of_codes if step.answer and step.opt_out else None
    return WideGuess(_with_availability(best, step, names), doubt or of_codes, bool(of_codes))


def _only_numbered_answer(data: Dataset) -> str:
    """Such as SurveyEngine's 'pref1', where there is no 'pref2'."""
    found = [name for name in data.names if _ANSWER.fullmatch(squeezed(name).rstrip("0123456789"))]
    return found[0] if len(found) == 1 else ""


def _with_places(
    best: _Reading, step: ReshapeTasks, places: tuple[str, ...]
) -> tuple[ReshapeTasks, Problem | None]:
    """A 2 under 'rank1' may put option 2 first, or option 1 second. The levels tell which."""
    by_place = step.replace(later=places[1:], opt_out="")
    texts = by_place.cells(best.data).texts
    by_place = by_place.replace(opt_out=likely_opt_out(texts, step.alternatives))
    numbered = places[0][-1].isdigit() and hold_ranks(best.data, places)
    if not numbered or len(places) != len(step.alternatives):
        return by_place, None
    by_option = step.replace(answer="", opt_out="", attributes={**step.attributes, RANK: places})
    if len(places) == 2 or best.data.column(places[0]).missing.mean() > 0.1:  # a partial ranking
        return by_option, None
    number_n = best.data.column(places[0]).as_floats()[0]
    lead = best.explained(number_n - 1) - best.explained(first_places(best.data, places))
    if abs(lead) >= _USUAL_LEAD:
        return by_place if lead > 0 else by_option, None
    return by_option, Problem(
        f"'{places[0]}' may hold the first option's rank, or the option that was ranked first.",
        f"Columns {quoted(places, 3)}",
        "Check against the survey. List ranks under attributes as rank; or else give the first "
        "place as answer, and the others as later.",
    )


def _pick_names(names: Sequence[str]) -> list[str]:
    return [*all_named(names, ANY_CHOSEN), *all_worded(names, PICK_WORDS)]


def _with_likely_answer(reading: _Reading, names: Sequence[str], respondent: str) -> _Reading:
    """Under a less usual name, the answers are the column that the levels explain best."""
    data, count = reading.data, len(reading.names.alternatives)
    free = [name for name in names if name not in reading.names.columns]
    few = [name for name in free if 1 < len(data.column(name).coded()[1]) <= count + 2]
    few = [name for name in few if not _is_of_the_design(reading, name, respondent)]
    named = _pick_names(few)
    tried = [_Reading(data, reading.names, name) for name in (named or few)[:_MOST_OPTIONS]]
    scores = [own.explained(own.pick_n) for own in tried]
    if not tried or (max(scores) < CLEAR and len(set(named)) != 1):
        return reading
    return tried[int(np.argmax(scores))]


def _is_of_the_design(reading: _Reading, name: str, respondent: str) -> bool:
    """The levels explain a card's or a block's number perfectly, but people's answers differ."""
    data = reading.data
    shown = [data.column(own).coded()[0] for own in sorted(reading.names.columns)]
    own_r, cards = data.column(name).coded()[0], len(distinct_rows(shown)[1])
    if _ENOUGH_PICKS * cards <= data.size and len(distinct_rows([*shown, own_r])[1]) == cards:
        return True
    if not respondent or data.size < _ENOUGH_PICKS * len(np.unique(own_r)):
        return False
    person_r, people = data.column(respondent).coded()
    return 3 * len(people) <= data.size == len(distinct_rows([person_r, own_r])[1])


def names_its_options(data: Dataset) -> bool:
    """As a long table does. A wide one that was made from it may keep the first option's number."""
    name = find_named(data.names, ALTERNATIVE)
    return bool(name) and len(data.column(name).coded()[1]) > 1


def has_a_row_per_task(data: Dataset, step: ReshapeTasks) -> bool:
    """Whether the guess is good enough to offer unasked. A long table's dummy columns, and a
    questionnaire's items, come in sets too."""
    if names_its_options(data) and find_named(data.names, ALTERNATIVE) != step.answer:
        return False
    keys = [data.column(name).coded()[0] for name in (step.respondent, step.task) if name]
    if len(keys) == 2 and len(distinct_rows(keys)[1]) < data.size:
        return False
    if _has_runs_with_one_pick(data, step.respondent) or _marks_one_row_of_each(data, step.answer):
        return False
    if not step.answer:
        return step.has_own_answers and len(step.attributes) > 1
    reading = _Reading(data, WideNames(step.alternatives, step.attributes), step.answer)
    if not _pick_names([step.answer]) and _is_named_by_chance(reading, step.respondent):
        return False
    if reading.is_named or step.rating or step.later:
        return reading.is_named or len(step.attributes) > 1
    # A name such as 'res' counts for nothing if none of its values is an option.
    is_pick = _pick_names([step.answer]) and any(reading.meant)
    if not is_pick and _is_a_questionnaire(reading, step.respondent):
        return False
    if None in reading.meant and all_worded([step.answer], ("rating", "score")):
        return False
    marked = data.column(step.answer).is_binary and "0" in reading.cells.texts
    if marked and (len(step.alternatives) > 2 or wide.holds_only_codes(data, reading.names)):
        return False
    varying = _varying(data, step.respondent, list(reading.names.columns)) if marked else None
    if varying is not None and not varying:  # the sets describe the person
        return False
    return len(step.attributes) > 1 or bool(step.worst and not marked)


def _is_named_by_chance(reading: _Reading, respondent: str) -> bool:
    """Groups called A, B and C or 1, 2 and 3, beside items that happen to end so."""
    if not (reading.is_named and wide.count_up(reading.names.alternatives)):
        return False
    lone = [sum(map(bool, row)) == 1 for row in reading.names.attributes.values()]
    unlikely = is_background(reading.answer) or sum(lone) > len(lone) / 2
    return unlikely or _is_a_questionnaire(reading, respondent)


def _is_a_questionnaire(reading: _Reading, respondent: str) -> bool:
    """Nearly everyone has one row, and the supposed answer is an item or leaves alternatives
    unpicked, or the supposed attributes are subscales of several lengths."""
    sets = (items for items in questionnaires(reading.data.names) if reading.answer in items)
    lengths = {sum(map(bool, names)) for names in reading.names.attributes.values()}
    subscales = len(lengths) > 2 and all(map(str.isdigit, reading.names.alternatives))
    unlikely = reading.lacks_picks or subscales or any(map(is_numbered, sets))
    people = len(reading.data.column(respondent).coded()[1]) if respondent else reading.data.size
    return unlikely and people > _NEARLY_ALL * reading.data.size


def _has_runs_with_one_pick(data: Dataset, respondent: str) -> bool:
    """Whether rows share a task, under a vaguer name, and at most one of them is marked."""
    marks = [c for c in map(data.column, all_named(data.names, ANY_CHOSEN)) if c.is_binary]
    for task in all_named(data.names, ANY_TASK) if respondent and marks else ():
        task_r, first_t = distinct_rows([data.column(n).coded()[0] for n in (respondent, task)])
        picks = (np.bincount(task_r, mark.as_floats()[0] == 1) for mark in marks)
        if 2 * len(first_t) <= data.size and any(picks_t.max() == 1 for picks_t in picks):
            return True
    return False


def _marks_one_row_of_each(data: Dataset, answer: str) -> bool:
    """Whether, under any name, some column groups the rows so that each group has one pick."""
    if not answer or not data.column(answer).is_binary:
        return False
    marked_r = data.column(answer).as_floats()[0] == 1
    for column in data.columns[:_MOST_OPTIONS]:
        picks_g = np.bincount(column.coded()[0] + 1, marked_r)[1:]
        if _MOST_OPTIONS <= len(picks_g) <= data.size / 2 and (picks_g == 1).mean() > _NEARLY_ALL:
            return True
    return False


def _readings(
    data: Dataset, names: list[str], answer: str, varying: set[str] | None
) -> Iterator[_Reading]:
    def tidied(known: Sequence[str] = ()) -> list[WideNames]:
        read = (_without_copies(found, names) for found in wide.readings(names, known))
        own = (kept for found in read if found.attributes for kept in _tidied(data, found, varying))
        return list({(found.sets, found.alternatives): found for found in own}.values())

    if answer:
        texts = data.column(answer).coded()[1]
        yield from (_Reading(data, found, answer) for found in tidied(texts[:_MOST_OPTIONS]))
        return
    # A column of any name holds the answers if its values are the alternatives, as 'mode' does.
    named, spelt = [], " ".join(map(squeezed, names))
    for column in map(data.column, names):
        texts = column.coded()[1] if column.texts else ()
        if 1 < len(texts) <= _MOST_OPTIONS and sum(squeezed(t) in spelt for t in texts) > 1:
            own = (_Reading(data, found, column.name) for found in tidied(texts))
            named += [
                r
                for r in own
                if r.is_named and None not in r.meant and r.answer not in r.names.columns
            ]
    yield from named or (_Reading(data, found, "") for found in tidied())


def _without_copies(found: WideNames, names: Sequence[str]) -> WideNames:
    """A lone 'Sum.1' beside 'Sum' is a heading that came twice, and no attribute of the first."""
    rows = found.attributes.items()
    return found.only(name for name, row in rows if name not in names or sum(map(bool, row)) > 1)


def _tidied(data: Dataset, found: WideNames, varying: set[str] | None) -> Iterator[WideNames]:
    """Without the columns that only look like attributes, such as questionnaire items."""
    if any(map(availability.names_availability, found.alternatives)):
        return
    if varying is not None and varying.isdisjoint(found.columns):  # they describe the person
        return
    numbered = wide.count_up(found.alternatives) or all(map(wide.is_marker, found.alternatives))
    # What is the same for everyone, as a brand's dummy is, does not describe the person.
    same = {name for name in found.columns if data.column(name).coded()[1] in (("0",), ("1",))}

    def belongs(name: str, row: Sequence[str]) -> bool:
        several = sum(map(bool, row)) > 1
        # 'attribute1' and 'attribute2' number the attributes of one option.
        if re.search(r"\b(id|attribute|feature)$", words(name)):
            return False
        if availability.names_availability(name) or (several and not numbered):
            return True
        if varying is not None:
            return not varying.isdisjoint(row) or (several and same.issuperset(filter(None, row)))
        return several or not found.alternatives[0].isdigit()  # 'wave2' is no attribute

    found = found.only(name for name, row in found.attributes.items() if belongs(name, row))
    width = {n: max(np.flatnonzero(row)) + 1 for n, row in found.attributes.items()}
    # Items q1 to q5 must not add three alternatives to cost1 and cost2.
    for most in sorted(set(width.values()), reverse=True)[
        : None if numbered and varying is None else 1
    ]:
        kept = found.only(name for name in width if width[name] <= most)
        if len(kept.alternatives) <= _MOST_OPTIONS and any(len(own) > 1 for own in kept.sets):
            yield kept


def _varying(data: Dataset, respondent: str, names: Sequence[str]) -> set[str] | None:
    """The columns that change within a person, or None if everyone has one row."""
    if not respondent:
        return None
    person_r, first_n = distinct_rows([data.column(respondent).coded()[0]])
    if len(first_n) == data.size:
        return None
    coded = ((name, data.column(name).coded()[0]) for name in names)
    return {name for name, code_r in coded if (code_r != code_r[first_n][person_r]).any()}


def _in_runs(data: Dataset, *taken: str) -> str:
    """An early column that numbers people under any name: many values, each in one run of rows."""
    for column in data.columns[:3]:
        code_r, values = column.coded()
        runs = 1 + np.count_nonzero(np.diff(code_r))
        if column.name not in taken and 10 <= len(values) == runs <= data.size / 2:
            return column.name
    return ""


def _restarts(data: Dataset, task: str) -> bool:
    """Whether the tasks' numbers run 1, 2, 3, 1, 2, 3, so that each run is a person."""
    step_n = np.diff(data.column(task).coded()[0])
    return bool(
        (step_n < 0).any()
        and (step_n == 1).mean() >= 0.5
        and np.isin(step_n[step_n >= 0], 1).mean() > 0.9
    )


def _best(found: Sequence[_Reading]) -> tuple[_Reading, Problem | None]:
    top = max(reading.fit for reading in found)
    fitting = [reading for reading in found if reading.fit == top]
    fitting.sort(key=lambda reading: -wide.merit(reading.data, reading.names))
    used = fitting[0].names.columns
    rivals = [reading for reading in fitting if 2 * len(reading.names.columns & used) > len(used)]
    clear = [reading for reading in rivals if reading.answer and None not in reading.meant]
    best = (clear or rivals)[0]
    swapped = next((other for other in clear if not other.names.sets & best.names.sets), None)
    if swapped is None:
        return best, None
    # Both ways round suit the answers, as with a1_x1 to a3_x3. Each kind of evidence has a vote.
    leads = (
        wide.names_say_so(best.names) - wide.names_say_so(swapped.names),
        (wide.overlap(best.data, best.names) - wide.overlap(best.data, swapped.names)) / 0.25,
        (best.explained(best.pick_n) - swapped.explained(swapped.pick_n)) / CLEAR,
    )
    votes = {lead > 0 for lead in leads if abs(lead) >= 1}
    if len(votes) == 1:
        return best if votes.pop() else swapped, None
    return best, Problem(
        f"The alternatives could be {listing(best.names.alternatives)}, or else "
        f"{listing(swapped.names.alternatives)}.",
        f"Columns such as '{min(used)}'",
        "Check a task against the survey, and say which are the alternatives and which the "
        "attributes.",
    )


def _doubt(best: _Reading, by_values: bool) -> Problem | None:
    alternatives, place = best.names.alternatives, f"Column '{best.answer}'"
    if by_values and wide.count_up(alternatives):
        cause = f"'{best.answer}' may hold the choices, or may only have values such as theirs."
        return Problem(cause, place, "Say which column holds the choices (answer).")
    if None in best.meant:
        return None  # the meaning of the answers is asked for anyway
    if best.lacks_picks:
        never = [name for j, name in enumerate(alternatives, start=1) if j not in best.meant]
        remedy = "Say which are the alternatives, and what each answer means (codes)."
        return Problem(f"Nobody chose {quoted(never)}, which may be no alternative.", place, remedy)
    return None


def _with_own_answers(data: Dataset, step: ReshapeTasks) -> ReshapeTasks:
    """One set of columns may hold each alternative's mark, or its rank."""
    worded = [name for name in step.attributes if squeezed(name) in (*CHOSEN, "ch")]
    worded += [*_pick_names(list(step.attributes)), *all_worded(step.attributes, ("best",))]
    ranked = rank_names(step.attributes)
    # Several sets of ranks are several tasks, in a row per person.
    for name in (*worded, *(ranked if len(ranked) == 1 else ())):
        if not all(row := step.attributes[name]):
            continue
        given_nj = np.array([data.column(own).as_floats()[0] for own in row]).T
        given_nj = np.sort(given_nj[~np.isnan(given_nj).any(axis=1)])
        one_mark_j = np.arange(len(row)) == len(row) - 1
        marked = len(given_nj) and (given_nj == one_mark_j).all(axis=1).mean() > 0.9
        if marked or hold_ranks(data, row):
            role = "chosen" if marked else RANK
            renamed = {role if n == name else n: own for n, own in step.attributes.items()}
            return step.replace(attributes=renamed)
    return step


def _with_availability(best: _Reading, step: ReshapeTasks, names: Sequence[str]) -> ReshapeTasks:
    columns = availability.named_columns(best.data, names, step.alternatives)
    if not columns or step.rating:
        return step.replace(available=())
    offered_nj = availability.offered(best.data, columns)
    others = {name: row for name, row in step.attributes.items() if not {*row} & {*columns} - {""}}
    if not others or not availability.agrees(offered_nj, best.pick_n):
        return step.replace(available=())
    step = step.replace(available=tuple(columns), attributes=others)
    numbers = [str(number) for number in range(1, len(columns) + 1)]
    if None not in best.meant or set(best.cells.texts) - {"0"} != set(numbers):
        return step
    number_o = np.array([*(int(text) - 1 for text in best.cells.texts), -1])
    known = availability.by_elimination(offered_nj, number_o[best.cells.text_nc[:, 0]])
    return step.replace(codes={numbers[code]: j + 1 for code, j in known.items()})
