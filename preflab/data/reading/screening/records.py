"""Leaving out, with an account, the records of a file that are no respondent's answers."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.problem import Note, counted, info, listing, warning
from preflab.core.record import Bools
from preflab.data.column_names import guess_respondent
from preflab.data.reading.options import ReadOptions
from preflab.data.reading.preview import Preview
from preflab.data.reading.screening.platform_records import (
    DID_NOT_FINISH,
    UNFINISHED_IMPORTED,
    not_respondents,
    unfinished_rows,
)
from preflab.data.reading.screening.repeated_rows import find_repeats


@dataclass
class Screening:
    """Judged on all the file's columns, and applied once the identifying ones are gone."""

    kept_r: Bools
    reasons: dict[str, Bools] = field(default_factory=dict)  # no row is under two
    notes: list[Note] = field(default_factory=list)

    @staticmethod
    def of(data: Dataset, options: ReadOptions, preview: Preview) -> "Screening":
        screening = Screening(np.ones(data.size, dtype=bool))
        for screen in (screening._repeats, screening._tests, screening._unfinished):
            screening.notes += screen(data, options, preview)
        return screening

    def applied_to(self, data: Dataset) -> Dataset:
        left_r = np.ones(data.size, dtype=bool)
        for reason, rows_r in self.reasons.items():
            data = data.without(rows_r[left_r], reason)
            left_r &= ~rows_r
        return data.replace(notes=(*data.notes, *self.notes))

    def _leave_out(self, reason: str, rows_r: Bools) -> None:
        self.reasons[reason] = rows_r & self.kept_r
        self.kept_r = self.kept_r & ~rows_r

    def _repeats(self, data: Dataset, options: ReadOptions, preview: Preview) -> Iterator[Note]:
        if (repeats := find_repeats(data)) is None:
            return
        preview.relevant.add("duplicates")
        choice = options.duplicates or ("leave_out" if repeats.certain else "keep")
        again = np.flatnonzero(repeats.again_r)
        text = (
            f"{counted(len(again), 'row is a duplicate', 'rows are duplicates')}, as if exported "
            f"twice (row {data.rows[again[0]]} repeats row {data.rows[repeats.first_r[again[0]]]})."
        )
        if choice == "leave_out":
            self._leave_out("Duplicated rows", repeats.again_r)
        text += " Duplicates were kept." if choice == "keep" else " Duplicates were left out."
        if options.duplicates:
            yield info(text)
        else:
            preview.assumed["duplicates"] = choice
            setting = 'duplicates = "leave_out" or "keep"'
            yield warning(f"{text} Confirm this in the preview (in a recipe: {setting}).")

    def _tests(self, data: Dataset, options: ReadOptions, preview: Preview) -> Iterator[Note]:
        if not (found := dict(not_respondents(data))):
            return
        preview.relevant.add("test_records")
        marked_r = np.any(list(found.values()), axis=0)
        if options.test_records == "keep" or not (self.kept_r & ~marked_r).any():
            count = counted(_people(data, marked_r & self.kept_r), "record")
            yield warning(f"The data include {count} marked as a test, generated or disqualified.")
            return
        for reason, rows_r in found.items():
            self._leave_out(reason, rows_r)
        counts = [f"{r.lower()} ({_people(data, self.reasons[r]):,})" for r in found]
        yield info(f"Left out, as the survey's platform marks them: {listing(counts)}.")

    def _unfinished(self, data: Dataset, options: ReadOptions, preview: Preview) -> Iterator[Note]:
        if not (unfinished_r := unfinished_rows(data) & self.kept_r).any():
            return
        preview.relevant.add("unfinished")
        text = counted(_people(data, unfinished_r), "record is", "records are")
        if options.unfinished == "leave_out" and (self.kept_r & ~unfinished_r).any():
            self._leave_out(DID_NOT_FINISH, unfinished_r)
            yield info(f"{text} marked as unfinished, and left out.")
        else:
            yield info(f"{text} {UNFINISHED_IMPORTED}")


def _people(data: Dataset, rows_r: Bools) -> int:
    name = guess_respondent(data)
    return len(np.unique(data.column(name).cells[rows_r])) if name else int(rows_r.sum())
