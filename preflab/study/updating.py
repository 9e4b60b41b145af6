"""Running results again in place, and bringing a whole study up to date."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from preflab import catalog
from preflab.core.dataset import fold
from preflab.core.problem import InputError, Problem
from preflab.core.progress import SILENT, Progress
from preflab.core.spec import Spec
from preflab.core.table import Table
from preflab.data.steps.registry import AddValues, RenameColumn
from preflab.study import graph
from preflab.study.added_columns import with_renewed_columns
from preflab.study.carrying import carried_over
from preflab.study.changes import changes_table
from preflab.study.document import Study
from preflab.study.flagged import with_renewed_exclusions
from preflab.study.freshness import as_read_by, inputs_changed
from preflab.study.items import DataItem
from preflab.study.log import LogEntry
from preflab.study.run import Run
from preflab.study.running import Request

_MOST_REFITS = 2  # of one result; two whose classes filter each other's data may never settle


@dataclass(frozen=True)
class Refit:
    """A new fit, ready to take the place of the one with the token `replaces`."""

    run_id: str
    replaces: str
    fresh: Run


@dataclass(frozen=True)
class Update:
    refits: Sequence[Refit]
    failures: Mapping[str, Sequence[Problem]]  # by the name of the result
    remarks: Sequence[str]
    changes: Table | None
    worsened: Sequence[str] = ()  # the names of the results that had no problems, and now have

    def applied_to(self, study: Study) -> Study:
        """The user may have edited the study while the fits were made."""
        for refit in self.refits:
            study, _ = with_refit(study, refit)
        return study


def with_refit(study: Study, refit: Refit, *, logged: bool = True) -> tuple[Study, Sequence[str]]:
    """With remarks on its classes. Nothing changes if the run is gone or refitted meanwhile."""
    old = study.get(refit.run_id, Run)
    if old is None or old.token != refit.replaces:
        return study, ()
    carried = carried_over(old, refit.fresh)
    run = carried.run.replace(id=old.id, name=old.name, verdict=old.verdict)
    if logged:
        run = run.replace(verdict=run.result().verdict.heading)
        study = replace(study, log=(*study.log, LogEntry.of(run)))
    study = with_renewed_exclusions(study.put(run), old, run)
    return with_renewed_columns(study, old, run), carried.remarks


def _refit(study: Study, run: Run, progress: Progress) -> Refit:
    study = as_read_by(study, run)
    request = Request.of(study, run.analysis, run.sources, _with_renamed_columns(study, run))
    return Refit(run.id, run.token, request.run(progress))


def _with_renamed_columns(study: Study, run: Run) -> Spec:
    spec = run.spec
    for earlier in filter(None, (study.get(key, Run) for key in run.sources.values())):
        used = earlier.spec.used_columns()
        taken = {old: new for old, new in _renames(study, earlier).items() if new in used}
        spec = run.fit.with_inputs_renamed(spec, taken)
    return spec.with_renamed_columns(_renames(study, run))


def _renames(study: Study, run: Run) -> dict[str, str]:
    """The present name of each column of its data that once had another."""
    renamed: dict[str, str] = {}
    for item_id in run.sources.values():
        lineage = [study.items.get(item_id), *graph.ancestors(study, item_id)]
        steps = [s for i in lineage[::-1] if isinstance(i, DataItem) for s in i.steps]
        present = set(map(fold, study.data(item_id).names)) if study.get(item_id, DataItem) else ()
        for step in steps if present else ():
            if isinstance(step, RenameColumn) and fold(step.column) not in present:
                renamed = {k: step.name if v == step.column else v for k, v in renamed.items()}
                renamed[step.column] = step.name
    return renamed


def update(study: Study, run_id: str = "", progress: Progress = SILENT) -> Update:
    """Refit all that is out of date, in order; or one run, after what it rests on."""
    first, refits, failures, remarks = study, list[Refit](), dict[str, Sequence[Problem]](), {}
    earlier = graph.ancestors(study, run_id, flaggers=True)
    wanted = {run_id, *(item.id for item in earlier)} if run_id else None
    counts, failed = Counter[str](), set[str]()

    def waiting() -> list[Run]:
        blocked = failed | {item.id for item in graph.descendants(study, failed)}
        return [
            run
            for run in study.all(Run)
            if run.id not in blocked and counts[run.id] < _MOST_REFITS
            if wanted is None or run.id in wanted
            if study.is_stale(run) or (run.id == run_id and not counts[run_id])
        ]

    while runs := waiting():
        run, done = graph.first_in_order(study, runs), len(refits) + len(failed)
        stage = progress.part(done / (done + len(runs)), (done + 1) / (done + len(runs)))
        counts[run.id] += 1
        try:
            refits.append(_refit(study, run, _under_name(stage, run.name)))
        except InputError as error:
            failures[run.name] = [run.spec.as_on_the_form(problem) for problem in error.problems]
            failed.add(run.id)
            continue
        study, remarks[run.name] = with_refit(study, refits[-1])
    updated = list(dict.fromkeys(refit.run_id for refit in refits))
    lines = [f"{name}: {text}" for name, texts in remarks.items() for text in texts]
    worsened = [
        study.items[key].name for key in updated if _is_sound(first, key) > _is_sound(study, key)
    ]
    return Update(refits, failures, lines, changes_table(first, study, updated), worsened)


def _is_sound(study: Study, run_id: str) -> bool:
    run = study.get(run_id, Run)
    return run is not None and run.result().verdict.level == "good"


def _under_name(progress: Progress, name: str) -> Progress:
    def listener(fraction: float, _text: str, _partial: object) -> None:
        progress.listener(fraction, name, None)

    return replace(progress, listener=listener)


def with_instant_updates(study: Study) -> Study:
    """Added columns that are only a calculation, such as mapped utilities, follow their data."""
    steps = [s for item in study.all(DataItem) for s in item.steps if isinstance(s, AddValues)]
    for run_id in dict.fromkeys(step.result for step in steps):
        run = study.get(run_id, Run)
        if run and catalog.analysis(run.analysis).instant and inputs_changed(study, run):
            with suppress(InputError):  # the columns are then marked as out of date
                study, _ = with_refit(study, _refit(study, run, SILENT), logged=False)
    return study
