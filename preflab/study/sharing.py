"""A copy of a study that can be passed on: only what its results need, and nobody's identifier."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from preflab.core.dataset import Column, Dataset, natural_key
from preflab.core.flow import FlowStep
from preflab.core.problem import Note, counted, quoted, refuse
from preflab.core.record import Record
from preflab.data.column_names import TASK, find_named, guess_respondent, looks_like_identifier
from preflab.data.counted_rows import original_id
from preflab.data.reading.screening.identifying_columns import sensitive
from preflab.data.respondents import MOST_LEVELS
from preflab.numerics.grouping import distinct_rows
from preflab.sample.numbered_tasks import FindsPeople, with_people
from preflab.sample.quality.analysis import QualityFit
from preflab.study import graph
from preflab.study.accounts import input_of, person_columns
from preflab.study.document import Study
from preflab.study.fingerprints import columns_read
from preflab.study.freshness import as_read_by, fingerprints_now
from preflab.study.items import DataItem, DesignItem, QuestionnaireItem, new_id
from preflab.study.run import Run
from preflab.study.shared_rows import with_new_rows

_QUOTED_OR_WORD = re.compile(r"'([^']*)'|[\w@-]+(?:\.[\w@-]+)*")
_ROWS_NAMED = re.compile(r", rows? \d[\d,]*(?:(?:, | and | to )\d[\d,]*)*(?: more)?")
_DISTINCTIVE = 5  # characters; a shorter identifier in a sentence is more likely a count


@dataclass(frozen=True)
class Shared:
    study: Study
    description: str


@dataclass(frozen=True)
class _Read:
    """What one run read of one data set."""

    data_id: str
    columns: tuple[str, ...]
    identifiers: tuple[str, ...]  # those of them that say who is who
    personal: tuple[str, ...]  # the others that can identify people


def copy_for_sharing(study: Study) -> Shared:
    study = _with_people_named(_with_data_as_read(study))
    reads = {run.id: _reads(study, run) for run in study.all(Run) if not study.is_stale(run)}
    private = {run_id for run_id, own in reads.items() if any(read.personal for read in own)}
    private |= {item.id for item in graph.descendants(study, private)}
    runs = [run for run in study.all(Run) if run.id in reads and run.id not in private]
    if not runs and not study.all(DesignItem) and not study.all(QuestionnaireItem):
        raise refuse(
            "A copy holds only what current results need, and there are none to share.",
            "",
            "Run an analysis, or choose Update everything, first.",
        )
    kept = [read for run in runs for read in reads[run.id]]
    serials = _serial_numbers(study, kept)
    copy = Study()
    for item in study.items.values():
        if isinstance(item, DesignItem | QuestionnaireItem):
            copy = copy.put(item)
        elif own := [read for read in kept if read.data_id == item.id]:
            data = _anonymous_data(study.data(item.id), own, serials)
            copy = copy.put(DataItem(id=item.id, name=item.name, source=data))
    by_row = []
    for run in runs:
        lineage = (run, *graph.ancestors(study, run.id))
        by_identifier = any(read.identifiers for one in lineage for read in reads.get(one.id, ()))
        copy = _with_tasks_numbered(copy, run).put(_anonymous(run, serials, by_identifier))
        by_row += [] if by_identifier else [run.id]
    copy = with_new_rows(copy, by_row)
    for run in copy.all(Run):
        copy = copy.put(run.replace(fingerprints=fingerprints_now(copy, run)))
    entries = [e for e in study.manuscript.entries if set(e.sources) <= copy.items.keys()]
    if entries:
        copy = copy.put(study.manuscript.replace(entries=tuple(entries)))
    return Shared(copy, _description(study, copy, kept, private))


def _with_data_as_read(study: Study) -> Study:
    """The copy has no steps, so a run that read more rows than are left needs its own data."""
    for run in study.all(Run):
        if (wider := as_read_by(study, run)) is not study:
            item = wider.items[run.sources["data"]]
            name = f"{item.name}, as read by {run.name}"
            item = DataItem(id=new_id(), name=name, source=wider.data(item.id))
            study = study.put(item).put(run.replace(sources={**run.sources, "data": item.id}))
    return study


def _with_people_named(study: Study) -> Study:
    """People who were found behind numbered tasks get a column, since the signs are not shared."""
    for run in study.all(Run):
        if isinstance(run.spec, FindsPeople) and run.spec.numbers_tasks and not study.is_stale(run):
            item = study.items[run.sources["data"]]
            data, spec, _ = with_people(study.data(item.id), run.spec)
            item = DataItem(id=new_id(), name=f"{item.name}, as read by {run.name}", source=data)
            fit = run.fit
            if isinstance(fit, QualityFit):
                fit = fit.replace(task_ids=(), task_people=())
            run = run.replace(spec=spec, fit=fit, sources={**run.sources, "data": item.id})
            study = study.put(item).put(run)
            study = study.put(run.replace(fingerprints=fingerprints_now(study, run)))
    return study


def _reads(study: Study, run: Run) -> list[_Read]:
    inputs, found = study.inputs(run.sources), []
    for slot, data in inputs.items():
        if isinstance(data, Dataset):
            read = data.select(columns_read(run.spec, inputs, slot))
            roles = person_columns(run.spec)
            named = run.spec.used_columns(slot)
            identifiers = tuple(
                column.name
                for column in read.columns
                if column.name in roles
                or (column.name not in named and looks_like_identifier(column))
            )
            numbered = {*identifiers, getattr(run.spec, "task", "")}
            wordy = (c.name for c in read.columns if c.name in named and _is_open_text(c))
            personal = tuple(name for name in (*sensitive(read), *wordy) if name not in numbered)
            found.append(_Read(run.sources[slot], read.names, identifiers, personal))
    return found


def _is_open_text(column: Column) -> bool:
    """Words that differ for nearly everyone."""
    return len(np.unique(column.cells[column.as_floats()[1]])) > MOST_LEVELS


def _serial_numbers(study: Study, reads: Sequence[_Read]) -> dict[str, str]:
    """One numbering for the whole study, in the same order, so that a refit gives the same."""
    identifiers: set[str] = set()
    for read in reads:
        data = study.data(read.data_id)
        for part in (data, *(removal.data for removal in data.removed)):
            for name in _identifiers_in(part, read.identifiers):
                identifiers.update(part.column(name).coded()[1])
    return {who: str(n) for n, who in enumerate(sorted(identifiers, key=natural_key), start=1)}


def _identifiers_in(data: Dataset, names: Sequence[str]) -> list[str]:
    """Rows that were left out early may know people under another name."""
    present = [name for name in names if name in data.names]
    return present or ([guess_respondent(data)] if names and guess_respondent(data) else [])


def _with_tasks_numbered(study: Study, run: Run) -> Study:
    """Tasks that are each one person's own are often named after them, as in 'P017-3'."""
    task = getattr(run.spec, "task", "")
    item = study.get(run.sources.get(input_of(run.spec, "task"), ""), DataItem)
    if item is None or task not in item.source.names:
        return study
    data = item.source
    if not (respondent := min(person_columns(run.spec) & set(data.names), default="")):
        return study
    task_r, tasks = data.column(task).coded()
    pairs = distinct_rows([task_r, data.column(respondent).coded()[0]])[1]
    if len(pairs) > 1.5 * len(tasks):
        return study
    serials = Column.of(task, np.where(task_r < 0, np.nan, task_r + 1), kind="identifier")
    return study.put(item.replace(source=data.with_column(serials)))


def _anonymous_data(data: Dataset, reads: Sequence[_Read], serials: Mapping[str, str]) -> Dataset:
    wanted = {name for read in reads for name in read.columns}
    identifiers = list(dict.fromkeys(name for read in reads for name in read.identifiers))

    def numbered(column: Column) -> Column:
        codes_r, texts = column.coded()
        numbers = np.array([*(float(serials[text]) for text in texts), np.nan])
        return Column.of(column.name, numbers[codes_r], kind="identifier")

    def part(table: Dataset, names: set[str]) -> Dataset:
        own = _identifiers_in(table, identifiers)
        columns = (
            numbered(column) if column.name in own else column.without_unused_levels()
            for column in table.columns
            if column.name in names or column.name in own
        )
        return Dataset(columns=tuple(columns), rows=table.rows)

    # Of those who were left out, the account of the sample needs only who and which task.
    tasks = {name for name in wanted if find_named([name], TASK)}
    removed = (
        removal.replace(reason=_scrubbed(removal.reason, serials), data=part(removal.data, tasks))
        for removal in data.removed
    )
    return part(data, wanted).replace(removed=tuple(removed))


def _scrubbed(text: str, serials: Mapping[str, str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        if found[1] is not None:
            return f"'{serials.get(found[1]) or _scrubbed(found[1], serials)}'"
        return serials.get(found[0], found[0]) if len(found[0]) >= _DISTINCTIVE else found[0]

    return _QUOTED_OR_WORD.sub(replacement, text)


def _anonymous(run: Run, serials: Mapping[str, str], by_identifier: bool) -> Run:
    """Every fit keeps its people in fields called `ids`, which may hold row numbers instead."""

    def renewed(value: Any, field: str = "") -> Any:
        if isinstance(value, Note):
            return value.replace(text=_scrubbed(_ROWS_NAMED.sub("", value.text), serials))
        if isinstance(value, FlowStep):
            return value.replace(label=_scrubbed(value.label, serials))
        if isinstance(value, Record):
            return value.model_copy(update={name: renewed(own, name) for name, own in value})
        if field == "ids" and by_identifier and serials.keys() >= set(map(original_id, value)):
            # Someone who stands for several people has copies, named after them.
            return tuple(serials[own := original_id(who)] + who.removeprefix(own) for who in value)
        return tuple(map(renewed, value)) if isinstance(value, tuple) else value

    comment = _scrubbed(run.comment, serials)
    return run.with_each_account(renewed).replace(fit=renewed(run.fit), comment=comment)


def _description(study: Study, copy: Study, reads: Sequence[_Read], private: set[str]) -> str:
    columns = list(dict.fromkeys(name for read in reads for name in read.columns))
    identifiers = list(dict.fromkeys(name for read in reads for name in read.identifiers))
    lines = [
        f"The copy holds {counted(len(copy.all(Run)), 'result')} and "
        f"{counted(len(copy.all(DesignItem)), 'design')}. It has no file paths, preparation steps "
        "or log, and only the columns that those results used"
        + (f": {quoted(columns, 25)}." if columns else ".")
    ]
    if surveys := [item.name for item in copy.all(QuestionnaireItem)]:
        lines.append(f"It also holds the wording and pictures of {quoted(surveys)}.")
    if identifiers:
        lines.append(f"Serial numbers stand in place of {quoted(identifiers)}.")
    if stale := [run.name for run in study.all(Run) if study.is_stale(run)]:
        lines.append(f"Left out, as out of date: {quoted(stale)}.")
    if names := [run.name for run in study.all(Run) if run.id in private]:
        lines.append(f"Left out, as resting on free text or identifying columns: {quoted(names)}.")
    lines.append(
        "Rows are numbered afresh but keep their order. That, or rare combinations of the "
        "remaining values, may still point to a person."
    )
    return "\n\n".join(lines)
