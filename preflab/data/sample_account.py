"""What reading and preparing the data did to the sample, for the report of any analysis."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from preflab.core.dataset import Dataset, fold, number_text
from preflab.core.flow import FlowStep, flow_table
from preflab.core.problem import Note, counted, info, listing, quoted, refuse, warning
from preflab.core.record import Bools, Record
from preflab.core.result import Result, Verdict
from preflab.core.spec import Spec
from preflab.core.table import Field, Table
from preflab.core.variable_labels import labelled, labels_of
from preflab.data.column_names import guess_identifier, guess_respondent
from preflab.data.reading.screening.platform_records import (
    DID_NOT_FINISH,
    NOT_PEOPLE,
    NOT_RESPONDENTS,
    UNFINISHED_IMPORTED,
    unfinished_rows,
)
from preflab.data.reading.screening.proposed_codes import proposed_codes
from preflab.data.reading.screening.suspect_values import far_values, odd_identifiers
from preflab.data.reading.value_labels import computes_with_codes
from preflab.data.visits import visitors
from preflab.numerics.grouping import distinct_rows


class Account(Record):
    """`flow` runs from the data as imported to the data that the analysis was given."""

    flow: tuple[FlowStep, ...] = ()
    notes: tuple[Note, ...] = ()
    # Respondents whom the survey platform marks as not having finished.
    unfinished_kept: int = 0
    unfinished_left_out: int = 0
    labels: dict[str, str] = {}  # noqa: RUF012 (of the columns used, by name)

    @staticmethod
    def of(data: object, spec: Spec) -> "Account":
        if not isinstance(data, Dataset):
            return Account()
        roles = (getattr(spec, role, "") for role in ("respondent", "task"))
        respondent, task = (name if name in data.names else "" for name in roles)
        # An analysis of patients' visits says whose they are, if need be without being told.
        patient = getattr(spec, "patient_column", lambda _: "")(data)
        if not (respondent or hasattr(spec, "patient_column")):
            patient = visitors(data)
        person = respondent or patient or _unique_identifier(data)
        kept, left_out = _unfinished(data, person)
        flow = _flow(data, person, task, by_visit=bool(patient)) if data.removed or kept else ()
        # An analysis may have its own rules for some columns, or missing codes of its own.
        literal = set(getattr(spec, "literal_columns", spec.used_columns()))
        own_codes = set(map(fold, re.split("[;,]", str(getattr(spec, "missing", "")))))
        notes = [*data.notes, *_doubtful_codes(data, literal - {respondent, task}, own_codes)]
        for odd in odd_identifiers(data, respondent) if respondent else ():
            notes.append(warning(f"{odd.cause} It counts as another person. ({odd.where}.)"))
        for name in data.names:
            if name in literal - {respondent, task}:
                notes += [
                    warning(f"{far.cause} So far out, it may decide the result. ({far.where}.)")
                    for far in far_values(data, name)
                ]
        notes += _codes_for_labels(
            data, literal - set(getattr(spec, "categorical", ())), getattr(spec, "numeric", ())
        )
        if data.removed:
            notes.append(info(f"Preparing the data left out {_what_went(data, person)}."))
        used = set(spec.used_columns()) - {respondent, task}
        return Account(
            flow=flow,
            notes=tuple(notes),
            unfinished_kept=kept,
            unfinished_left_out=left_out,
            labels=labels_of([column for column in data.columns if column.name in used]),
        )

    def added_to(self, result: Result) -> Result:
        notes = [*result.notes, *self._current_notes()]
        verdict = result.verdict
        if verdict.level == "good":
            verdict = Verdict.of(notes if self.notes else (), verdict.text)
        items = [labelled(i, self.labels) if isinstance(i, Table) else i for i in result.items]
        unit = "respondents"
        if self.flow:
            own = next((i for i in items if isinstance(i, Table) and i.key == "sample"), None)
            if own is not None and self._continues_in(own):
                # Version 0.1.0 counted a mapping's rows, here as in its own table.
                unit = next(f.title.lower() for f in own.fields if f.key == "respondents")
                items = [self._before(own) if item is own else item for item in items]
            else:
                unit = "rows" if own is not None and self._counted_rows_of(own) else unit
                steps = [step.replace(unit=unit.removesuffix("s")) for step in self.flow]
                table = flow_table(steps, note=self._unfinished)
                if own is not None and self._takes_rows_for_people(own):
                    items = [_counting_rows(own) if item is own else item for item in items]
                items.append(replace(table, key="preparation", title="Left out in preparation"))
        unfinished = "" if self._unfinished_are_listed else self._unfinished
        said = (self._exclusions(unit), self._rows_left_out, unfinished, result.methods)
        methods = " ".join(filter(None, said))
        return replace(result, notes=notes, verdict=verdict, items=items, methods=methods)

    def _current_notes(self) -> Iterator[Note]:
        """What the import said of unfinished records is outdated once a step has left some out."""
        for note in self.notes:
            if not (self.unfinished_left_out and note.text.endswith(UNFINISHED_IMPORTED)):
                yield note
            elif self.unfinished_kept:
                yield info(self._unfinished)

    def _exclusions(self, unit: str) -> str:
        lost = [step for step in self.flow[1:-1] if step.respondents]
        if not lost:
            return ""
        tests = [step for step in lost if step.label in NOT_PEOPLE]
        people, first = [step for step in lost if step not in tests], self.flow[0].respondents
        if not people:
            return f"Of {first:,} records, {_left_out(tests)}."
        besides = f", as well as {counted(_lost(tests), 'test record')}" if tests else ""
        return f"Of {first - _lost(tests):,} {unit}, {_left_out(people)}{besides}."

    @property
    def _rows_left_out(self) -> str:
        lost = [f"{s.label}, {-s.rows:,}" for s in self.flow[1:-1] if s.rows and not s.respondents]
        return f"Single rows were left out beforehand ({'; '.join(lost)})." if lost else ""

    @property
    def _unfinished(self) -> str:
        kept, left_out = self.unfinished_kept, self.unfinished_left_out
        if not kept + left_out:
            return ""
        text = f"The survey was left unfinished by {counted(kept + left_out, 'respondent')}"
        if not left_out:
            return f"{text}, who were not excluded for that."
        return f"{text}, of whom {f'{kept:,}' if kept else 'none'} remained after preparation."

    @property
    def _unfinished_are_listed(self) -> bool:
        """Whether the reasons for exclusion already count every one of them."""
        listed = _lost([step for step in self.flow if step.label == DID_NOT_FINISH])
        return not self.unfinished_kept and listed == self.unfinished_left_out

    def _continues_in(self, table: Table) -> bool:
        """Whether it is a flow table that starts with the people that preparation left."""
        first = table.records()[0]
        usual = first.keys() <= {"step", "respondents", "tasks", "rows"}
        return usual and first.get("respondents") == self.flow[-1].respondents

    def _counted_rows_of(self, table: Table) -> bool:
        """Whether it is from version 0.1.0, which counted visits if no respondent was named."""
        last = self.flow[-1]
        return last.rows is None and table.records()[0].get("rows") == last.respondents

    def _takes_rows_for_people(self, table: Table) -> bool:
        first, rows = table.records()[0], self.flow[-1].rows
        return rows is not None and "rows" not in first and first.get("respondents") == rows

    def _before(self, table: Table) -> Table:
        steps = self.flow[:-1]
        earlier: dict[str, list[object]] = {
            "step": [*(step.label for step in steps), self.flow[-1].label],
            "respondents": [step.respondents for step in steps],
            "tasks": [step.tasks for step in steps],
            "rows": [step.rows for step in steps],
        }

        def longer(field: Field) -> Field:
            own = list(field.values)[field.key == "step" :]
            return replace(field, values=[*earlier[field.key], *own])

        note = f"{self._unfinished} {table.note}".strip()
        if len(self.flow) == 2:  # nobody was left out beforehand
            return replace(table, note=note)
        return replace(table, fields=[longer(field) for field in table.fields], note=note)


def _counting_rows(table: Table) -> Table:
    fields = [replace(f, title="Rows") if f.key == "respondents" else f for f in table.fields]
    return replace(table, fields=fields)


def _lost(steps: Collection[FlowStep]) -> int:
    return -sum(step.respondents for step in steps)


def _left_out(steps: Collection[FlowStep]) -> str:
    reasons = "; ".join(f"{step.label}, {-step.respondents:,}" for step in steps)
    return f"{_lost(steps):,} were left out beforehand ({reasons})"


def _what_went(data: Dataset, person: str) -> str:
    """People, and then the rows of those who stay: a row before a reshape is not one after it."""
    staying = _distinct(data, [person]) if person else set()
    gone, rows, tests = set[tuple[str, ...]](), 0, 0
    for removal in data.removed:
        part = removal.data
        column = person if person in part.names else guess_respondent(part)
        if removal.reason in NOT_PEOPLE:
            tests += len(_distinct(part, [column])) if person and column else part.size
        elif person and column:
            codes_r, texts = part.column(column).coded()
            stays = np.array([(text,) in staying for text in (*texts, "")])
            rows += int(stays[codes_r].sum())
            gone |= _distinct(part, [column]) - staying
        else:
            rows += part.size
    counts = {"respondent": len(gone), "test record": tests, "single row" if gone else "row": rows}
    return listing([counted(count, unit) for unit, count in counts.items() if count]) or "nothing"


def left_out_in_words(data: Dataset) -> str:
    """Such as '61 respondents and 12 single rows'. Where a person has one row, rows are counted."""
    person = guess_respondent(data)
    if person and len(_distinct(data, [person])) < data.size:
        return _what_went(data, person)
    return counted(sum(removal.data.size for removal in data.removed), "row")


def require_prepared(data: Dataset, place: str) -> None:
    if data.unfinished:
        raise refuse(
            f"The data are not ready. {data.unfinished}",
            place,
            "Repair or remove that step in the Data workspace.",
        )


def _doubtful_codes(data: Dataset, used: set[str], own_codes: set[str]) -> list[Note]:
    """Whatever the import preview would ask about."""
    counted_in: dict[str, list[str]] = {}
    labelled_in: dict[str, list[str]] = {}
    for name, codes in proposed_codes(data, used).items():
        for code in (code for code in codes if fold(code) not in own_codes):
            side = labelled_in if code in data.column(name).non_answers else counted_in
            side.setdefault(name, []).append(code)
    notes = []
    for found, fate in (
        (counted_in, "counted as real values"),
        (labelled_in, "counted as a level wherever the column served as categories"),
    ):
        if distinct := dict.fromkeys(code for codes in found.values() for code in codes):
            text = (
                f"In {quoted(found, 4)}, {quoted(distinct)} may stand for no answer, but {fate}. "
                "Confirm the missing codes in the Data workspace (in a recipe, list them by "
                "column under 'missing')."
            )
            notes.append(warning(text))
    return notes


def _codes_for_labels(data: Dataset, used: set[str], amounts: Collection[str]) -> Iterator[Note]:
    for column in data.columns:
        if column.name in used and computes_with_codes(column, as_amount=column.name in amounts):
            codes = listing([number_text(value) for value in column.values or ()], 3)
            yield warning(
                f"'{column.name}' shows {quoted(column.texts or (), 3)}, but as a number it counts "
                f"as its codes {codes}. Recode it to the numbers that are meant."
            )


def _unfinished(data: Dataset, respondent: str) -> tuple[int, int]:
    """Those who are still in the data, and those who are not."""

    def people(part: Dataset, rows_r: Bools) -> set[object]:
        column = respondent if respondent in part.names else guess_respondent(part)
        if not (respondent and column):
            return set(part.rows[rows_r].tolist())
        return set(_distinct(part.select([column]).take(rows_r), [column]))

    kept = people(data, unfinished_rows(data))
    parts = (removal.data for removal in data.removed if removal.reason not in NOT_RESPONDENTS)
    gone = [people(part, unfinished_rows(part, data)) for part in parts]
    if not any(gone):
        return len(kept), 0
    present, earlier = people(data, np.ones(data.size, dtype=bool)), set().union(*gone)
    return len(kept | (earlier & present)), len(earlier - present)


def _unique_identifier(data: Dataset) -> str:
    """Where each row is now one person, those that were left out may be the same people's."""
    name = guess_identifier(data)
    named = all(guess_identifier(removal.data) == name for removal in data.removed)
    return name if name and named and len(data.column(name).coded()[1]) == data.size else ""


def _flow(data: Dataset, respondent: str, task: str, *, by_visit: bool) -> tuple[FlowStep, ...]:
    """Works back from the end: someone is lost at the step that took their last row."""
    people = _distinct(data, [respondent]) if respondent else set()
    tasks = _distinct(data, [respondent, task]) if respondent and task else None
    left = len(people) if respondent else data.size
    last = FlowStep(
        label="After preparation", respondents=left, tasks=len(tasks) if tasks else None
    )
    losses = []
    for removal in reversed(data.removed):
        rows, lost_people, lost_tasks = removal.data, removal.data.size, None
        # A later step may have renamed the identifier, or reshaped the table.
        column = respondent if respondent in rows.names else guess_respondent(rows)
        if respondent and column:
            gone = _distinct(rows, [column]) - people
            people, lost_people = people | gone, len(gone)
        if tasks is not None and column and task in rows.names:
            # Someone who never came to a task stands there with an empty one.
            gone = {pair for pair in _distinct(rows, [column, task]) if pair[1]} - tasks
            tasks, lost_tasks = tasks | gone, -len(gone)
        losses.append(FlowStep(label=removal.reason, respondents=-lost_people, tasks=lost_tasks))
    known = tasks is not None and all(step.tasks is not None for step in losses)
    first = FlowStep(
        label="Before preparation",
        respondents=left - sum(step.respondents for step in losses),
        tasks=len(tasks or ()) if known else None,
    )
    steps = (first, *reversed(losses), last)
    gone_s = [removal.data.size for removal in data.removed]
    sizes = [data.size + sum(gone_s), *(-size for size in gone_s), data.size]
    if not by_visit or sizes[0] == first.respondents:
        return steps
    return tuple(step.replace(rows=size) for step, size in zip(steps, sizes, strict=True))


def _distinct(data: Dataset, names: list[str]) -> set[tuple[str, ...]]:
    if not data.size:
        return set()
    coded = [data.column(name).coded() for name in names]
    _, members = distinct_rows(codes for codes, _ in coded)
    parts = (np.array([*texts, ""], dtype=object)[codes[members]] for codes, texts in coded)
    return set(zip(*parts, strict=True))
