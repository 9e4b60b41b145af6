"""Which results, and which columns that results were added as, are out of date."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from preflab import catalog
from preflab.core.dataset import Dataset, fold
from preflab.core.problem import InputError
from preflab.data.steps.base import BaseStep
from preflab.data.steps.registry import AddValues, RenameColumn
from preflab.study.fingerprints import columns_read, input_fingerprint
from preflab.study.flagged import flagger, with_other_lists
from preflab.study.items import DataItem
from preflab.study.run import Run

if TYPE_CHECKING:
    from preflab.study.document import Study


def _derived(step: BaseStep, columns: set[str], *, is_origin: bool) -> set[str]:
    """What the step makes of these columns, or all that it adds. The names are folded."""
    if isinstance(step, RenameColumn):
        return {fold(step.name)} if fold(step.column) in columns else set()
    if is_origin or (columns and columns & set(map(fold, step.sources))):
        return set(map(fold, step.made))
    return set()


def as_read_by(study: "Study", run: Run) -> "Study":
    """Without the steps that choose rows by what the run itself added to its data.

    Keeping one class, or dropping the flagged, is meant for later analyses: the run that found
    them goes on reading everyone.
    """
    if (item := study.get(run.sources.get("data", ""), DataItem)) is None:
        return study
    study = _before_own_exclusion(study, run)
    own, steps = set[str](), []
    for step in item.steps:
        if own and own & set(map(fold, step.selects_by)):
            continue
        steps.append(step)
        own |= _derived(step, own, is_origin=getattr(step, "result", "") == run.id)
    return study if len(steps) == len(item.steps) else study.put(item.replace(steps=tuple(steps)))


def _before_own_exclusion(study: "Study", run: Run) -> "Study":
    """Shared respondents still have those whom the run flagged, and those flagged after them."""
    for item in study.all(DataItem):
        flaggers = [getattr(step, "flagged_by", None) for step in item.steps]
        if run.id in flaggers:
            first = flaggers.index(run.id)
            steps = (s for n, s in enumerate(item.steps) if n < first or not flaggers[n])
            study = study.put(item.replace(steps=tuple(steps)))
    return study


def fingerprints_now(study: "Study", run: Run) -> dict[str, str]:
    """Raises InputError if an input, or a column that the run names, is gone."""
    study = as_read_by(study, run)
    inputs, found = study.inputs(run.sources), {}
    for slot in catalog.analysis(run.analysis).slots:
        if isinstance(data := inputs.get(slot.name), Dataset):
            known = study.preparation(run.sources[slot.name]).fingerprints
            if (columns := columns_read(run.spec, inputs, slot.name)) not in known:
                known[columns] = input_fingerprint(run.spec, inputs, slot)
            found[slot.name] = "" if data.unfinished else known[columns]
        elif slot.name in inputs:
            found[slot.name] = input_fingerprint(run.spec, inputs, slot)
    return found


def inputs_changed(study: "Study", run: Run) -> bool:
    try:
        now = fingerprints_now(study, run)
    except InputError:
        return True
    return any(now.get(slot) != run.fingerprints.get(slot) for slot in run.sources)


@dataclass(frozen=True)
class Freshness:
    study: "Study"
    stale: set[str]  # the ids of runs

    @staticmethod
    def of(study: "Study") -> "Freshness":
        """Staleness spreads until it stops, since a result may be added to its own data."""
        runs = study.all(Run)
        found = Freshness(study, {run.id for run in runs if inputs_changed(study, run)})
        found.stale.update(with_other_lists(study))
        while more := {r.id for r in runs if r.id not in found.stale and found._rests_on_stale(r)}:
            found.stale.update(more)
        return found

    def _rests_on_stale(self, run: Run) -> bool:
        for slot, item_id in run.sources.items():
            if item_id in self.stale:
                return True
            if outdated := self.outdated_columns(item_id):
                read = columns_read(run.spec, self.study.inputs(run.sources), slot)
                if outdated & set(map(fold, read)):
                    return True
        return False

    def is_outdated(self, step: AddValues) -> bool:
        """Values whose result has been deleted are ordinary data."""
        run = self.study.get(step.result, Run)
        return run is not None and (run.id in self.stale or run.token != step.token)

    def outdated_columns(self, data_id: str, within: tuple[str, ...] = ()) -> set[str]:
        """By their folded names: out-of-date added columns, and whatever was made from them."""
        item, outdated = self.study.get(data_id, DataItem), set[str]()
        if item is None or data_id in within:
            return outdated
        for step in item.steps:
            if self.stale.intersection((*step.uses, flagger(step))):
                return set(map(fold, self.study.data(data_id).names))
            for other in step.uses:
                outdated |= self.outdated_columns(other, (*within, data_id))
            if outdated and outdated & set(map(fold, step.selects_by)):
                return set(map(fold, self.study.data(data_id).names))
            is_origin = isinstance(step, AddValues) and self.is_outdated(step)
            outdated |= _derived(step, outdated, is_origin=is_origin)
        return outdated
