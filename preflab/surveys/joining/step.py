"""The step that joins a survey platform's export to the design that was fielded."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from preflab.core.dataset import Dataset, fold
from preflab.core.design import Design
from preflab.core.problem import Note, counted, info, listing, quoted, refuse, warning
from preflab.core.record import Bools, Floats, Ints
from preflab.data.steps.base import BaseStep, Lookup
from preflab.surveys.joining import answer_columns as layouts
from preflab.surveys.joining import respondent_rows as people
from preflab.surveys.joining.answer_codes import (
    NO_ANSWER,
    Cells,
    code_of_wording,
    narrow_ratings,
    read_picks,
    read_ratings,
)
from preflab.surveys.joining.answer_columns import Coding, Layout
from preflab.surveys.joining.design_codes import (
    carried_codes,
    code_columns,
    require_same_design,
    vouches_for,
)
from preflab.surveys.joining.follow_ups import with_follow_ups
from preflab.surveys.joining.named_columns import (
    has_group_timers,
    has_several_exercises,
    require_own_places,
    task_columns,
    task_timers,
)
from preflab.surveys.joining.plausibility import doubts
from preflab.surveys.joining.rank_columns import ranks_note, with_first_places, with_ranks
from preflab.surveys.joining.shown_levels import Grid
from preflab.surveys.long_table import SurveyAnswers, beside, check_size, long_table
from preflab.surveys.platform_columns import find_respondent
from preflab.surveys.task_cards import blocks, is_best_worst
from preflab.surveys.wording import option_names

Places = tuple[Ints, Ints, Ints]  # each answer's row, column and task

# Columns that a platform adds for each task, which would only be repeated on every row.
_CLUTTER = re.compile(
    r"(.*[/-])?(b\d+t\d+(_?card|time|[bw]time).*|draw|FL_\d+_DO.*)", re.IGNORECASE
)
_PLACE = "The columns of answers"


class JoinDesign(BaseStep):
    """With only `design` given, the columns are recognised by their names in each export anew.
    Otherwise `answers`, `worst`, `seconds`, `block` and `task` are as in a Layout."""

    step: Literal["join"] = "join"
    design: str
    respondent: str | None = None  # found unless given; "" for row numbers
    block: str = ""
    task: str = ""
    answers: tuple[str, ...] = ()
    worst: tuple[str, ...] = ()
    seconds: tuple[str, ...] = ()
    coding: Coding | None = None
    codes: dict[str, int] = {}  # noqa: RUF012 (pydantic copies it); a cell's meaning, 0 for none
    scale: tuple[float, float] | None = None  # the ends of the rating scale, as recorded
    keep_previews: bool = False
    opt_out: str = ""  # the name of one that was offered, although the design does not list it
    would_take: tuple[str, ...] | None = (
        None  # like `answers`, for dual response; found unless given
    )
    ranks: Grid = ()  # in place of `answers`: by task, a column for each option's rank
    other_codes: tuple[str, ...] = ()  # design codes in the file that are of its other exercises

    input_fields: ClassVar[tuple[str, ...]] = ("design",)

    @property
    def description(self) -> str:
        return "Join the answers to their design"

    def apply(self, data: Dataset, lookup: Lookup, /) -> Dataset:
        design = lookup(self.design)
        if not isinstance(design, Design) or not design.tasks:
            raise refuse("The input is not a design with tasks.", "The design", "Choose one.")
        require_same_design(data, design, self.other_codes, (*self.answers, *self.worst))
        vouched = vouches_for(data, design)
        design = self.fielded(design)
        layout = self.layout(data, design)
        picks, options = (*layout.answers, *layout.worst), len(option_names(design))
        blank = [text for text, code in self.codes.items() if code == NO_ANSWER]
        meaning = code_of_wording(design)
        picked = with_first_places(data, layout.ranks, options)
        answered_n = Cells.of(picked, picks, meaning, blank).text_nc.max(axis=1) >= 0
        data = people.respondents(data, answered_n, self.keep_previews)
        respondent = find_respondent(data) if self.respondent is None else self.respondent
        if layout.task and not respondent:
            raise refuse("No column identifies the respondents.", "Respondent", "Choose one.")
        ids = people.identifier(data, respondent, layout.task, layout.task and layout.block)

        notes = list(data.notes)
        cells = Cells.of(with_first_places(data, layout.ranks, options), picks, meaning, blank)
        filled_nc = cells.text_nc.reshape(data.size, -1, len(layout.answers)).max(axis=1) >= 0
        places = _places(data, design, layout, filled_nc, notes)
        person_a, column_a, task_a = places
        check_size(len(task_a))
        answer_a, worst_a = self._read(data, design, layout, cells, places, notes)
        seconds_a = None
        if any(name and not data.column(name).missing.all() for name in layout.seconds):
            empty_n = np.full(data.size, np.nan)
            seconds_cn = np.array([data.numbers(n) if n else empty_n for n in layout.seconds])
            seconds_a = seconds_cn[column_a, person_a]
        answers = SurveyAnswers(ids, person_a, task_a, answer_a, worst_a, seconds_a)

        used = [*picks, *layout.seconds, layout.block, layout.task, respondent]
        used += self.would_take or ()
        used += [name for names in layout.ranks for name in names]
        used += exercise_columns(data)
        joined = long_table(design, answers, people.other_columns(data, used), data.rows)
        if layout.ranks:
            joined = with_ranks(joined, data, layout.ranks, person_a, column_a)
            notes.append(ranks_note(layout.ranks))
        elif design.kind == "choice" and not layout.task:
            taken, told = with_follow_ups(
                data, layout.answers, self.would_take, bool(design.opt_out)
            )
            cell_r = np.repeat(person_a * len(layout.answers) + column_a, options)
            columns = beside(joined.columns, [taken] if taken else [], cell_r)
            joined, notes = joined.replace(columns=tuple(columns)), [*notes, *told]
        notes += [*_cautions(data, layout, vouched), *doubts(design, answers)]
        return joined.replace(removed=data.removed, notes=tuple(notes))

    def fielded(self, design: Design) -> Design:
        added = self.opt_out and design.kind == "choice" and not design.opt_out
        return design.replace(opt_out=self.opt_out) if added else design

    def layout(self, data: Dataset, design: Design) -> Layout:
        if self.ranks and design.kind == "choice":
            firsts = tuple(next(iter(names), "") for names in self.ranks)
            return replace(
                self.replace(ranks=(), answers=firsts).layout(data, design), ranks=self.ranks
            )
        if not self.answers:
            if found := layouts.recognise(data, design):
                return found
            raise refuse(
                "The columns' names do not say which task each one answers.",
                _PLACE,
                "Choose the columns (answers). From REDCap, LimeSurvey or Kobo, export question "
                "codes as headings.",
            )
        longest = layouts.longest_block(design)
        sizes = {1} if self.task else {len(design.tasks), *([longest] if self.block else [])}
        if len(self.answers) not in sizes or not any(self.answers):
            raise refuse(
                f"{counted(len(self.answers), 'column')} of answers cannot match the tasks.",
                _PLACE,
                f"Give a column for each of the design's {len(design.tasks)} tasks, or a column "
                f"of blocks and one for each of a block's {longest}.",
            )
        if len(self.worst) != len(self.answers) * is_best_worst(design) or len(
            self.seconds
        ) not in (0, len(self.answers)):
            raise refuse(
                "The columns of worst picks or of seconds do not pair up with those of answers.",
                _PLACE,
                "Give one of each for every task, and worst picks only for best-worst tasks.",
            )
        names = [fold(name) for name in (*self.answers, *self.worst) if name]
        if twice := {name for name in names if names.count(name) > 1}:
            raise refuse(f"{quoted(sorted(twice))} is used twice.", _PLACE, "Use each column once.")
        seconds = self.seconds
        if len(self.answers) == len(design.tasks):
            picks = zip(*filter(None, (self.answers, self.worst)), strict=True)
            require_own_places(data, design, list(picks))
            seconds = seconds or task_timers(data, self.answers)
        return Layout(self.answers, self.worst, seconds, self.block, self.task)

    def _read(
        self,
        data: Dataset,
        design: Design,
        layout: Layout,
        cells: Cells,
        places: Places,
        notes: list[Note],
    ) -> tuple[Floats, Floats | None]:
        if design.kind == "rating":
            rating_a = read_ratings(data, design, cells, places, self.scale)
            if (rating_a == -99).sum() > 4 + 3 * np.isin(rating_a, (-98, -97)).sum():
                text = (
                    "Many ratings are −99. If it marks a skipped question, make it a missing code."
                )
                notes.append(warning(text))
            if self.scale is None:
                notes += narrow_ratings(rating_a, design)
            return rating_a, None
        if layout.ranks:
            return read_picks(data, design, cells, places, "number", {}), None
        coding = self.coding or layout.coding
        if not layout.worst:
            return read_picks(data, design, cells, places, coding, self.codes), None
        person_a, column_a, task_a = places
        column_b = np.concatenate([column_a, column_a + len(layout.answers)])
        both = np.tile(person_a, 2), column_b, np.tile(task_a, 2)
        best_a, worst_a = read_picks(data, design, cells, both, coding, self.codes).reshape(2, -1)
        best_a, worst_a, ties = people.without_ties(best_a, worst_a)
        if ties:
            notes.append(warning(people.tie_warning(ties)))
        return best_a, worst_a


def exercise_columns(data: Dataset) -> list[str]:
    """Those that a survey keeps for its tasks, which say nothing about the respondent."""
    return [*code_columns(data), *task_columns(data), *filter(_CLUTTER.fullmatch, data.names)]


def _places(
    data: Dataset, design: Design, layout: Layout, filled_nc: Bools, notes: list[Note]
) -> Places:
    by_block = blocks(design)
    task_bp = np.full((len(by_block), layouts.longest_block(design)), -1)
    for index, tasks in enumerate(by_block.values()):
        task_bp[index, : len(tasks)] = tasks
    if layout.task:
        task_nc = _numbered_tasks(data, design, layout, task_bp)[:, None]
    elif len(layout.answers) == len(design.tasks):
        task_nc = _tasks_of_own_columns(data, design, layout, filled_nc, task_bp, notes)
    else:
        task_nc = task_bp[_block_positions(data, design, layout.block)]
    if (stray_nc := filled_nc & (task_nc < 0)).any():
        raise refuse(
            "There is an answer to a task that the respondent's block does not have.",
            f"Column '{layout.task or layout.answers[int(stray_nc.any(axis=0).argmax())]}'",
            "Correct the block or the task, or check that this is the design that was fielded.",
            data.rows[stray_nc.any(axis=1)],
        )
    asked_c = np.array([bool(name) for name in layout.answers])
    person_a, column_a = np.nonzero((task_nc >= 0) & asked_c)
    return person_a, column_a, task_nc[person_a, column_a]


def _tasks_of_own_columns(
    data: Dataset,
    design: Design,
    layout: Layout,
    filled_nc: Bools,
    task_bp: Ints,
    notes: list[Note],
) -> Ints:
    """A blank in a block that someone answered is a skip; any other blank was never shown."""
    block_c, task_c = np.nonzero(task_bp >= 0)[0], task_bp[task_bp >= 0]
    saw_nb = np.logical_or.reduceat(
        filled_nc, np.searchsorted(block_c, range(len(task_bp))), axis=1
    )
    if several := int((saw_nb.sum(axis=1) > 1).sum()):
        notes.append(
            warning(
                f"{counted(several, 'respondent')} answered tasks of more than one block. All "
                "their answers were kept. Check that the survey assigned one block to each person."
            )
        )
    elif layout.block:
        stated_n = _block_positions(data, design, layout.block, may_be_empty=True)
        if (differs_n := (stated_n >= 0) & (stated_n != saw_nb.argmax(axis=1))).any():
            notes.append(
                warning(
                    f"'{layout.block}' differs from the block whose columns were answered, in rows "
                    f"{listing(data.rows[differs_n].tolist())}. The columns were followed."
                )
            )
    return np.where(saw_nb[:, block_c], task_c, -1)


def _numbered_tasks(data: Dataset, design: Design, layout: Layout, task_bp: Ints) -> Ints:
    """Tasks are numbered over the whole design, or within blocks."""
    number_n = np.nan_to_num(data.numbers(layout.task))
    number_n = np.where((number_n % 1 == 0) & (np.abs(number_n) < 1e9), number_n, 0).astype(int)
    overall_n = np.where((number_n > 0) & (number_n <= len(design.tasks)), number_n - 1, -1)
    if not layout.block:
        if len(task_bp) > 1 and number_n.max() <= task_bp.shape[1]:
            raise refuse(
                "The tasks may be numbered within blocks, and no column of blocks is given.",
                f"Column '{layout.task}'",
                "Choose the column that holds each respondent's block.",
            )
        return overall_n
    task_np = task_bp[_block_positions(data, design, layout.block)]
    fits_n = (task_np == overall_n[:, None]).any(axis=1) & (overall_n >= 0)
    if fits_n.all() or number_n.max() > task_bp.shape[1]:
        return np.where(fits_n, overall_n, -1)
    return np.where(number_n > 0, task_np[np.arange(data.size), np.maximum(number_n, 1) - 1], -1)


def _block_positions(
    data: Dataset, design: Design, name: str, *, may_be_empty: bool = False
) -> Ints:
    """Each row's position among the design's blocks, or -1. 'Block 2' and 'B2' will do for 2."""
    codes_n, texts = data.column(name).coded()
    position = {number: index for index, number in enumerate(blocks(design))}
    found = (re.fullmatch(r"[^\W\d]*[ _]?(\d{1,9})", text) for text in texts)
    block_n = np.array([*(position.get(int(f[1]), -1) if f else -1 for f in found), -1])[codes_n]
    if (bad_n := (block_n < 0) & ((codes_n >= 0) | (not may_be_empty))).any():
        raise data.bad_cells(
            name,
            bad_n,
            "Without a block of the design, answers cannot be matched to tasks. The block is",
            f"The design's blocks are {listing(list(blocks(design)))}. Correct these cells, or "
            "check that this is the design that was fielded.",
        )
    return block_n


def _cautions(data: Dataset, layout: Layout, vouched: bool) -> Iterator[Note]:
    if absent := (*layout.answers, *layout.worst).count(""):
        yield warning(f"The file has no column for {counted(absent, 'question')} of the design.")
    if has_group_timers(data) and not layout.seconds:
        yield info(
            "LimeSurvey's times could not be matched to tasks. That takes a group for each task, "
            "and all the columns of timings, in the order exported."
        )
    if has_several_exercises(data):
        yield info(
            "The file also holds another exercise, whose answers were left out. To use them, "
            "import the file again and join it to their design."
        )
    if not vouched:
        held = "only another exercise's" if carried_codes(data) else "no"
        yield info(
            f"The file holds {held} design code, so PrefLab could not confirm that this is the "
            "design that was fielded."
        )
