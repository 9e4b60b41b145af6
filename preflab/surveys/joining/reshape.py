"""Steps that give a table of tasks a row for each option, with 1 for the one picked."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from preflab.core.dataset import Column, Dataset, fold, plain_number
from preflab.core.problem import listing, quoted, refuse, warning
from preflab.core.record import Floats
from preflab.data.column_names import ALTERNATIVE, find_named, squeezed
from preflab.data.column_names import DESIGN_TASK as DESIGN_TASK
from preflab.data.column_names import OPT_OUT as OPT_OUT
from preflab.data.respondents import place_in_group
from preflab.data.steps.base import BaseStep, Lookup
from preflab.numerics.grouping import distinct_rows
from preflab.surveys.further_answers import RANK
from preflab.surveys.joining import availability
from preflab.surveys.joining import respondent_rows as people
from preflab.surveys.joining.answer_codes import NO_ANSWER, Cells, renumbers, wording_key
from preflab.surveys.long_table import beside, check_size, differences, levelled, marks
from preflab.surveys.platform_columns import ANSWER, find_respondent
from preflab.surveys.pooling import stacked
from preflab.surveys.wide_columns import count_up, ending_number

NOT_SHOWN = " (not shown on its row)"


class ReshapeTasks(BaseStep):
    """From a row per task, such as cost_A, cost_B, choice."""

    step: Literal["reshape"] = "reshape"
    respondent: str = ""  # without it, each row is a person
    task: str = ""  # without it, each person's rows are numbered in turn
    task_restarts: bool = False  # without a respondent, a lower task number begins a new person
    answer: str  # of choices, best picks or ratings; "" if `attributes` has "chosen" or "rank"
    worst: str = ""
    later: tuple[str, ...] = ()  # in a ranking: the columns that name the second, the third …
    rating: bool = False
    alternatives: tuple[str, ...]
    attributes: dict[str, tuple[str, ...]]  # a column for each alternative, or ""
    available: tuple[str, ...] | None = None  # likewise; found by name unless given
    opt_out: str = ""  # its name, if there was one; it has no columns, and comes last
    codes: dict[str, int] = {}  # noqa: RUF012 (pydantic copies it); a cell's option, 0 for none

    @property
    def description(self) -> str:
        if self.rating:
            return "Turn pairs into differences"
        answer = f", with the answer in '{self.answer}'" if self.answer else ""
        return f"Give each option its own row: {listing(self.options)}{answer}"

    @property
    def options(self) -> tuple[str, ...]:
        return (*self.alternatives, *([self.opt_out] if self.opt_out and not self.rating else []))

    @property
    def has_own_answers(self) -> bool:
        """Whether each alternative has a column that marks or ranks it."""
        return not self.attributes.keys().isdisjoint(("chosen", RANK))

    def stacks(self, name: str, /) -> tuple[str, ...]:
        return tuple(filter(None, self.attributes.get(name, ())))

    def apply(self, data: Dataset, _lookup: Lookup, /) -> Dataset:
        self._check()
        width = len(self.options)
        check_size(data.size * (1 if self.rating else width))
        ids, task = self._keys(data)
        spare = ("",) * (width - len(self.alternatives))
        attributes = [stacked(data, name, (*row, *spare)) for name, row in self.attributes.items()]
        source_r, position_r = np.divmod(np.arange(data.size * width), width)
        notes = []
        used = [self.respondent, self.task, self.answer, self.worst, *self.later]
        used += self.available or ()
        used += [name for row in self.attributes.values() for name in row]
        if self.rating:
            source_r = np.arange(data.size)
            own = [Column.of("rating", data.numbers(self.answer))]
            attributes = [found for column in attributes for found in differences(column, np.nan)]
        else:
            pick_n = self._picks(data, self.answer) if self.answer else np.full(data.size, np.nan)
            picks = {"best" if self.worst else "chosen": pick_n} if self.answer else {}
            if self.worst:
                worst_n = self._picks(data, self.worst)
                picks["best"], picks["worst"], ties = people.without_ties(picks["best"], worst_n)
                notes += [warning(people.tie_warning(ties))] if ties else []
            own = [levelled("alternative", position_r, self.options)]
            own += [marks(name, own_n[source_r], position_r) for name, own_n in picks.items()]
            if self.later:
                own[-1] = Column.of(RANK, self._ranks(data).ravel())
            own += [Column.of("opt_out", position_r == width - 1)] if spare else []
            if offers := self._availability(data, used, pick_n):
                offered_nj = availability.offered(data, (*offers, *spare))
                own.append(Column.of(availability.AVAILABLE, offered_nj.ravel()))
        columns = beside(
            [*beside([], (ids, task), source_r), *own], attributes, np.arange(len(source_r))
        )
        columns = beside(columns, people.other_columns(data, used), source_r)
        return Dataset(columns=tuple(columns), rows=data.rows[source_r], notes=tuple(notes))

    def _check(self) -> None:
        count, place = len(self.alternatives), "The attributes' columns"
        if len(set(map(fold, self.options)) - {""}) < max(2, len(self.options)):
            raise refuse("A task needs two or more options.", place, "Give each its own name.")
        if self.rating and (count != 2 or self.worst):
            raise refuse("A rating compares two alternatives.", place, "Choose their columns.")
        if not self.answer and (
            self.rating or self.worst or self.later or not self.has_own_answers
        ):
            raise refuse("No column holds the answers.", "The answers", "Choose one (answer).")
        if self.later and (self.rating or self.worst):
            raise refuse("A ranking has no rating and no worst pick.", "The answers", "Keep one.")
        rows = [*self.attributes.values(), *filter(None, [self.available])]
        if not self.attributes or any(len(row) != count for row in rows):
            raise refuse(
                f"Each attribute needs an entry for each of the {count} alternatives.",
                place,
                "Choose its columns, leaving a blank where an alternative lacks it.",
            )
        names = [self.answer, self.worst, *self.later, *(name for row in rows for name in row)]
        if twice := {name for name in names if name and names.count(name) > 1}:
            raise refuse(f"{quoted(sorted(twice))} is used twice.", place, "Use each column once.")

    def _availability(self, data: Dataset, used: Sequence[str], pick_n: Floats) -> Sequence[str]:
        if self.available is not None:
            return self.available
        if availability.AVAILABLE in map(fold, (*self.attributes, *data.names)):
            return ()
        unused = [column.name for column in people.other_columns(data, used)]
        found = availability.named_columns(data, unused, self.alternatives)
        return (
            found
            if found and availability.agrees(availability.offered(data, found), pick_n)
            else ()
        )

    def _keys(self, data: Dataset) -> tuple[Column, Column]:
        if self.task_restarts and self.task and not self.respondent:
            first_n = np.diff(data.identifiers(self.task)[0], prepend=data.size) <= 0
            ids = Column.of("respondent", np.cumsum(first_n), kind="identifier")
            return ids, data.column(self.task).replace(name="task")
        if self.task or not self.respondent:
            ids = people.identifier(data, self.respondent, self.task)
            task = data.column(self.task) if self.task else Column.of("", np.ones(data.size))
            return ids, task.replace(name="task")
        person_n = data.identifiers(self.respondent)[0]
        ids = data.column(self.respondent).replace(name="respondent", kind="identifier")
        return ids, Column.of("task", place_in_group(person_n) + 1)

    def cells(self, data: Dataset) -> Cells:
        """The answers, and beside them any worst picks or later places."""

        def meaning(label: str) -> int | None:
            return option_numbers([label], self.options, bool(self.opt_out), {})[0]

        cells = Cells.of(data, [self.answer, self.worst, *self.later], meaning)
        if len(self.attributes) != 1:
            return cells
        (row,) = self.attributes.values()
        return by_item(cells, Cells.of(data, row), self.alternatives)

    def _ranks(self, data: Dataset) -> Floats:
        """By row and option, from the columns that name each place's option."""
        rank_nj = np.full((data.size, len(self.options)), np.nan)
        for place, name in enumerate((self.answer, *self.later), start=1):
            named_nj = self._picks(data, name)[:, None] == np.arange(len(self.options))
            if (again_n := (named_nj & ~np.isnan(rank_nj)).any(axis=1)).any():
                cause = "An option can have only one place in a ranking, but has a second:"
                raise data.bad_cells(name, again_n, cause, "Correct these cells, or empty them.")
            rank_nj[named_nj] = place
        return rank_nj

    def _picks(self, data: Dataset, name: str) -> Floats:
        cells = self.cells(data)
        meant = option_numbers(cells.texts, self.options, bool(self.opt_out), self.codes)
        number_o = np.array([*(-1 if number is None else number for number in meant), NO_ANSWER])
        number_n = number_o[cells.text_nc[:, cells.names.index(name)]]
        if (bad_n := (number_n < 0) | (number_n > len(self.options))).any():
            raise data.bad_cells(
                name,
                bad_n,
                "It is not clear which option is meant by",
                f"Say what each answer means (codes). The options are {listing(self.options)}.",
            )
        return np.where(number_n == NO_ANSWER, np.nan, number_n - 1)


def by_item(cells: Cells, items: Cells, alternatives: Sequence[str]) -> Cells:
    """Answers that name one of the items on their row become that item's alternative."""
    count = items.text_nc.shape[1]
    known = {fold(text): code for code, text in enumerate(items.texts)}
    item_nc = np.array([*(known.get(fold(t), -2) for t in cells.texts), -2])[cells.text_nc]
    same_ncj, given_nc = item_nc[..., None] == items.text_nc[:, None], cells.text_nc >= 0
    found_nc = same_ncj.any(axis=2)  # the analysis names an item that is twice in a set
    if len(known) <= count or count != len(alternatives):
        return cells
    if found_nc.sum() <= 0.95 * given_nc.sum():
        return cells
    code_nc = np.where(found_nc, same_ncj.argmax(axis=2), count + cells.text_nc)
    texts = (*alternatives, *(f"{text}{NOT_SHOWN}" for text in cells.texts))
    used, code_a = np.unique(code_nc[given_nc], return_inverse=True)
    code_nc[given_nc], code_nc[~given_nc] = code_a, -1
    return Cells(cells.names, code_nc, tuple(texts[code] for code in used))


def option_numbers(
    texts: Sequence[str], options: Sequence[str], opt_out: bool, codes: Mapping[str, int]
) -> list[int | None]:
    """Each answer's option, from 1, where it is beyond doubt. 'B', 'Option B' and 2 all mean B, but
    a number says nothing about options called car and bus."""
    confirmed = {fold(text): code for text, code in codes.items()}
    named = {wording_key(name): number for number, name in enumerate(options, start=1)}
    loosely = {squeezed(name): number for number, name in enumerate(options, start=1)}
    counted_up = count_up(options[: len(options) - opt_out])
    # If answers count from 0, then 1 is not the first option.
    from_zero = "0" in texts and "0" not in named and confirmed.get("0") != NO_ANSWER

    def meaning(text: str) -> int | None:
        if fold(text) in confirmed:
            return confirmed[fold(text)]
        is_number = plain_number(text) is not None
        if (from_zero or renumbers(codes)) and is_number:
            return None
        if wording_key(text) in named:
            return named[wording_key(text)]
        if not is_number and len(loosely) == len(options) and squeezed(text) in loosely:
            return loosely[squeezed(text)]
        if opt_out and _is_opt_out(text):
            return len(options)
        short = text.isdigit() or (not is_number and len(text.split()) < 3)
        number = ending_number(text) if counted_up and short and len(text) < 40 else None
        if text.isdigit() and number != int(text):
            return None
        return number if number and number <= len(options) else None

    return list(map(meaning, texts))


def _is_opt_out(text: str) -> bool:
    return squeezed(text) in OPT_OUT or bool(re.match(r"(neither|none of)\b", fold(text)))


def has_numbered_opt_out(texts: Sequence[str], options: Sequence[str], opt_out: str) -> bool:
    """Whether nothing but the highest number, taken at face value, speaks for the opt-out."""
    meant = option_numbers(texts, options, True, {})
    known = [text for text, number in zip(texts, meant, strict=True) if number]
    return bool(opt_out) and len(options) in meant and all(map(str.isdigit, known))


def likely_opt_out(texts: Sequence[str], alternatives: Sequence[str]) -> str:
    """The name of an opt-out, if the answers include one: by its wording, or as the next number."""
    known = set(map(wording_key, alternatives))
    worded = (text for text in texts if _is_opt_out(text) and wording_key(text) not in known)
    beyond = option_numbers(texts, (*alternatives, "\0"), True, {"0": NO_ANSWER})
    return next(worded, "Neither" if len(alternatives) + 1 in beyond else "")


class MarkChosen(BaseStep):
    """For a table that already has a row per option, but gives the chosen option's number or name
    on a task's first row or on all of them."""

    step: Literal["mark-chosen"] = "mark-chosen"
    respondent: str
    task: str
    alternative: str
    answer: str

    @property
    def description(self) -> str:
        return f"Mark the option that '{self.answer}' names"

    def apply(self, data: Dataset, _lookup: Lookup, /) -> Dataset:
        people.identifier(data, self.respondent, self.task, self.alternative)
        task_r, first_t = distinct_rows(
            [data.identifiers(n)[0] for n in (self.respondent, self.task)]
        )
        option_r, options = data.categories(self.alternative)
        position = {fold(option): index for index, option in enumerate(options)}
        answer_r, texts = data.column(self.answer).coded()
        # The rows below a task's first may be filled with 0.
        named = [position.get(fold(text), -1 if text == "0" else -2) for text in texts]
        named_r = np.array([*named, -1])[answer_r]
        named_t = np.full(len(first_t), -1)
        np.maximum.at(named_t, task_r, named_r)
        chosen_r = option_r == named_t[task_r]
        unoffered_r = np.bincount(task_r, chosen_r)[task_r] == 0
        if (bad_r := (named_r != -1) & ((named_r != named_t[task_r]) | unoffered_r)).any():
            raise data.bad_cells(
                self.answer,
                bad_r,
                f"Each task must name one of its own options in '{self.alternative}', but has",
                "Correct these cells.",
            )
        chosen = Column.of("chosen", np.where(named_t[task_r] < 0, np.nan, chosen_r))
        answer = data.column(self.answer).name
        kept = [column for column in data.columns if column.name != answer]
        return Dataset(columns=(*beside(kept, [chosen], np.arange(data.size)),), rows=data.rows)


def propose_marking(data: Dataset) -> MarkChosen | None:
    roles = {
        "respondent": find_respondent(data),
        "task": find_named(data.names, DESIGN_TASK),
        "alternative": find_named(data.names, ALTERNATIVE),
        "answer": find_named(data.names, ANSWER),
    }
    if not all(roles.values()) or data.column(roles["answer"]).is_binary:
        return None
    texts = {fold(text) for text in data.column(roles["answer"]).coded()[1]} - {"0"}
    options = set(map(fold, data.column(roles["alternative"]).coded()[1]))
    if not (texts and texts <= options):
        return None
    # Picks that are marked 1, with 2 for the other options, name two options in every task.
    keys = [data.column(roles[role]).coded()[0] for role in ("respondent", "task", "answer")]
    named_r = (keys[2] >= 0) & (data.column(roles["answer"]).as_floats()[0] != 0)
    tasks, answers = (len(distinct_rows([k[named_r] for k in keys[:n]])[1]) for n in (2, 3))
    return MarkChosen.model_validate(roles) if answers < 1.5 * tasks else None
