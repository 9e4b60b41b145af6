"""A paper must report the value set or mapping that its later results rest on."""

from collections.abc import Iterator, Sequence

from preflab import catalog
from preflab.choice.population import ChoiceFit
from preflab.core.problem import InputError
from preflab.data.steps.registry import ExcludeValues, StartFrom
from preflab.export.paper import Passage
from preflab.mapping.apply.predict import AppliedFit
from preflab.study import graph
from preflab.study.chains import are_versions, made_from, rests_on
from preflab.study.document import Study
from preflab.study.items import DataItem, ManuscriptEntry, ManuscriptItem
from preflab.study.run import Run
from preflab.trial.estimate import QalyFit


def _run_of(study: Study, entry: ManuscriptEntry) -> Run | None:
    return study.get(entry.sources[0], Run) if len(entry.sources) == 1 else None


def _reported(study: Study, manuscript: ManuscriptItem) -> list[Run]:
    ids = {key for entry in manuscript.entries for key in entry.sources}
    return [run for run in study.all(Run) if run.id in ids]


def _applied_model(study: Study, manuscript: ManuscriptItem, run: Run | None) -> dict[str, str]:
    """A mapping hands on all its models. The results that follow choose one: those in the
    manuscript, or else the newest."""
    for later in reversed([*study.all(Run), *_reported(study, manuscript)]):
        if run is None or run.id not in later.sources.values():
            continue
        if isinstance(later.fit, AppliedFit):
            opened = {"model": later.fit.opened(later.view).key}
            return _applied_model(study, manuscript, later) or opened
        if isinstance(later.fit, QalyFit) and isinstance(run.fit, AppliedFit):
            used = [model.key for model in run.fit.models if model.name == later.fit.mapping]
            if used and later.id in [own.id for own in _reported(study, manuscript)]:
                return {"model": used[0]}
    return {}


def broken_chains(study: Study, manuscript: ManuscriptItem) -> Iterator[Passage]:
    """Where it reports another version of a result than the one that a later result used."""
    reported = _reported(study, manuscript)
    ids = {run.id for run in reported}
    for run in reported:
        chain = rests_on(study, run)
        spare = [own for own in reported if own.id not in [one.id for one in (run, *chain)]]
        for earlier in (one for one in chain if one.id not in ids):
            if other := next((own for own in spare if are_versions(own, earlier)), None):
                yield Passage(
                    run.name,
                    f"It rests on '{earlier.name}', but the manuscript reports '{other.name}'. "
                    "Run it on that result, or choose Propose the contents afresh.",
                )
                break


def newer_versions(study: Study, manuscript: ManuscriptItem) -> Iterator[Passage]:
    """Of a mapping or value set that is reported because later results still rest on it."""
    reported = _reported(study, manuscript)
    ids, runs = {run.id for run in reported}, study.all(Run)
    users = {earlier.id: run for run in reported for earlier in rests_on(study, run)}
    for place, run in enumerate(runs):
        if run.id in ids and run.id in users and catalog.analysis(run.analysis).portable:
            newer = [own for own in runs[place + 1 :] if own.analysis == run.analysis]
            if newer and newer[-1].id not in ids:
                yield Passage(
                    run.name,
                    f"'{newer[-1].name}' is newer, but '{users[run.id].name}' rests on this one. "
                    "To report the newer, run the later analyses on it and propose the contents "
                    "afresh.",
                )


def _describes(run: Run) -> str:
    paper = catalog.entry(run.analysis).paper
    return paper.describes if paper.main else ""


def smaller_sample(study: Study, data_id: str) -> tuple[Run, Run] | None:
    """The newest table of the sample and model, on a data set that only leaves rows out of this.

    A refit alone is a sensitivity analysis. Whoever also describes its people means to report it.
    """
    runs = study.all(Run)[::-1]
    for table in (run for run in runs if _describes(run) == "sample"):
        own = table.sources.get("data", "")
        if own == data_id:
            return None
        first, *rest = (item.steps if (item := study.get(own, DataItem)) else ()) or [None]
        is_part = isinstance(first, StartFrom) and first.input == data_id
        if is_part and rest and all(isinstance(step, ExcludeValues) for step in rest):
            for run in runs:
                if _describes(run) == "preferences" and run.sources.get("data") == own:
                    return table, run
    return None


def main_study(study: Study, run: Run, among: Sequence[Run]) -> Run | None:
    """The model that shows this one to be of a pilot: a later one of at least twice the people."""
    if not isinstance(fit := run.fit, ChoiceFit):
        return None
    order, own = list(study.items), made_from(study, run.sources.get("data", ""))
    for later in among:
        if (
            isinstance(later.fit, ChoiceFit)
            and len(later.fit.sample.ids) >= 2 * len(fit.sample.ids)
            and later.sources.get("data") not in own
            and order.index(later.id) > order.index(run.id)
            and catalog.entry(later.analysis).paper.checklist
            == catalog.entry(run.analysis).paper.checklist
        ):
            return later
    return None


def pilots(study: Study, manuscript: ManuscriptItem) -> Iterator[Passage]:
    """Where the contents were proposed before the main study's answers came."""
    proposed = (e for e in manuscript.entries if e.kind != "methods" and not e.chosen)
    runs = (_run_of(study, entry) for entry in proposed if not entry.in_supplement)
    for run in {run.id: run for run in runs if run}.values():
        if later := main_study(study, run, study.all(Run)):
            first, second = (study.items[own.sources["data"]].name for own in (run, later))
            yield Passage(
                run.name,
                f"It and the design describe '{first}', but '{second}' has since been analysed. "
                "To report that, propose the contents afresh; what you added stays.",
            )


def smaller_samples(study: Study, manuscript: ManuscriptItem) -> Iterator[Passage]:
    """Where the main model has everyone, and the manuscript passes over such a sample."""
    main = (_run_of(study, entry) for entry in manuscript.entries if not entry.in_supplement)
    models = {run.id: run for run in main if run and _describes(run) == "preferences"}
    reported = {run.id for run in _reported(study, manuscript)}
    for run in models.values():
        found = smaller_sample(study, run.sources.get("data", ""))
        if found and found[0].id not in reported:
            table, model = found
            name = study.items[table.sources["data"]].name
            yield Passage(
                run.name,
                f"It includes people whom '{name}' leaves out. To report '{model.name}' and "
                f"'{table.name}', which are without them, propose the contents afresh.",
            )


def shows_another_model(study: Study, manuscript: ManuscriptItem, entry: ManuscriptEntry) -> bool:
    """Whether the entry keeps choices under which later results would have other numbers."""
    run = _run_of(study, entry)
    if applied := _applied_model(study, manuscript, run):
        return not applied.items() <= entry.shown.items()
    if run is None or not entry.shown or not graph.descendants(study, [run.id]):
        return False
    try:
        return run.fit.handed_on(run.view.changed(entry.shown)) != run.fit.handed_on(run.view)
    except InputError:  # one of the two models could not be estimated
        return any(run.view.choices.get(key) != value for key, value in entry.shown.items())


def following(study: Study, manuscript: ManuscriptItem) -> ManuscriptItem:
    """Such an entry follows the result, unless it stands beside the same item of the used model."""
    entries = list(manuscript.entries)
    other = [shows_another_model(study, manuscript, entry) for entry in entries]
    present = {(e.sources, e.kind, e.key) for e, so in zip(entries, other, strict=True) if not so}
    for place, entry in enumerate(entries):
        if other[place] and (item := (entry.sources, entry.kind, entry.key)) not in present:
            applied = _applied_model(study, manuscript, _run_of(study, entry))
            entries[place] = entry.replace(shown={**entry.shown, **applied} if applied else {})
            present.add(item)
    return manuscript.replace(entries=tuple(entries)) if any(other) else manuscript
