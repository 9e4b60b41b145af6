"""A sound first manuscript from what the study holds."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from preflab.manuscript import flow_diagram
from preflab.manuscript.checklists import checklist_entry
from preflab.manuscript.editing import with_contents, with_entries
from preflab.manuscript.models_in_use import main_study, smaller_sample
from preflab.manuscript.sources import Source
from preflab.study import graph
from preflab.study.chains import are_versions, rests_on
from preflab.study.document import Study
from preflab.study.fieldwork.shared import designs_of
from preflab.study.items import DesignItem, ManuscriptEntry, ManuscriptItem
from preflab.study.run import Run

_CROSS_TABLE = "compare-segmentations"
_SIMULATED = ("scenarios", "uptake")  # a result has them once the user has set up a scenario
_MOST_COMPARED = 6
_SHORTEST_CHAIN = 4  # results that the last one rests on
_MOST_ROWS_SIDE_BY_SIDE = 150


@dataclass(frozen=True)
class _Cast:
    """The results that a paper would report, by the part that each plays."""

    designs: list[Source]
    sample: list[Source]
    main: list[Source]  # one for each kind of question; the first leads the paper
    second: list[Source]  # a class model beside a continuous one, or the other way round
    others: list[Source]
    comparisons: list[tuple[Source, tuple[str, ...]]]  # each with the keys of its tables


def proposed(study: Study) -> ManuscriptItem:
    cast = _cast(study)
    lead = next(iter([*cast.main, *cast.others, *cast.sample]), None)
    models = _by_survey([*cast.main, *cast.second])
    later = _designs_of_later_surveys(study, cast.main)
    leading = [source for source in cast.designs if source.ids not in _ids(later.values())]
    # A sample that the main result was applied to is described after that result.
    applied = [s for s in cast.sample if lead and lead.sample and s.sample not in ("", lead.sample)]
    first = [source for source in cast.sample if source not in applied]
    told = [*leading, *first, *_after_designs(models, later), *applied, *cast.others]
    if end := _end_of_chain(study, told):
        return with_entries(study.manuscript, _chain_entries(study, told, end))
    entries = [
        source.methods_entry().replace(
            in_supplement=not source.in_paper.main and source not in cast.sample
        )
        for source in told
    ]
    for source in leading:
        entries += _declared(source)
    if lead is not None:
        survey = () if leading else ("attributes", "example_task")
        entries += _entries(lead, (*survey, f"figure {flow_diagram.KEY}"))
    for source in _first_of_each_survey([*cast.main, *cast.others])[1:]:
        if source.in_paper.main and not any(
            study.get(key, Run) for key in _run(source).sources.values()
        ):
            entries += _entries(source, (f"figure {flow_diagram.KEY}",), later=True)
    for source in (*first, *_after_designs(cast.main, later)):
        entries += _declared(source)
    for source in cast.second:
        entries += _declared(source, most_in_main=2)
    entries += _flows_of_other_samples(lead, [*applied, *cast.others], entries)
    for source in (*applied, *cast.others):
        entries += _declared(source)
    for source, keys in cast.comparisons:
        if any(run.id not in [own.ids[0] for own in told] for run in source.runs):
            entries.append(source.methods_entry().replace(in_supplement=True))
        entries += _entries(source, keys, later=True)
    checklists = dict.fromkeys(source.in_paper.checklist for source in cast.main)
    entries += [checklist_entry(key) for key in checklists if key]
    return with_entries(study.manuscript, entries)


def _flows_of_other_samples(
    lead: Source | None, sources: Sequence[Source], present: Sequence[ManuscriptEntry]
) -> Iterator[ManuscriptEntry]:
    """For each, that of its last result."""
    for source in {own.sample: own for own in sources}.values():
        if lead and source.sample not in ("", lead.sample):
            flows = _entries(source, (f"figure {flow_diagram.KEY}",))
            yield from (flow for flow in flows if flow.replace(in_supplement=True) not in present)


def _survey(source: Source) -> str:
    return _run(source).sources.get("data", "")


def _by_survey(sources: Sequence[Source]) -> list[Source]:
    surveys = [_survey(source) for source in sources]
    return sorted(sources, key=lambda source: surveys.index(_survey(source)))


def _ids(groups: Iterable[Sequence[Source]]) -> set[tuple[str, ...]]:
    return {source.ids for group in groups for source in group}


def _designs_of_later_surveys(study: Study, main: Sequence[Source]) -> dict[str, list[Source]]:
    """By survey, those that no earlier one used. The first survey's lead the paper."""
    found: dict[str, list[Source]] = {}
    for source in _first_of_each_survey(main):
        earlier = _ids(found.values())
        found[_survey(source)] = [d for d in _designs(study, [source]) if d.ids not in earlier]
    return dict(list(found.items())[1:])


def _after_designs(models: Sequence[Source], designs: Mapping[str, list[Source]]) -> list[Source]:
    """The models, with each survey's designs ahead of its first."""
    left = dict(designs)
    return [source for model in models for source in (*left.pop(_survey(model), ()), model)]


def _first_of_each_survey(sources: Sequence[Source]) -> list[Source]:
    surveys = [_survey(source) for source in sources]
    return [sources[surveys.index(survey)] for survey in dict.fromkeys(surveys) if survey]


def _end_of_chain(study: Study, told: Sequence[Source]) -> Source | None:
    """The last result, if the study is one long way to it, as from a questionnaire to QALYs."""
    if not told or any(source.in_paper.describes == "preferences" for source in told):
        return None
    order = list(study.items)
    end = max(told, key=lambda source: order.index(source.ids[0]))
    earlier = {item.id for item in graph.ancestors(study, end.ids[0])}
    is_long = sum(source.ids[0] in earlier for source in told) >= _SHORTEST_CHAIN
    return end if is_long and end.in_paper.main and not end.in_paper.checklist else None


def _chain_entries(study: Study, told: Sequence[Source], end: Source) -> list[ManuscriptEntry]:
    """Every step's methods in the order taken, but only one table from each before the last."""
    order = list(study.items)
    steps = sorted(told, key=lambda source: order.index(source.ids[0]))
    entries = [source.methods_entry() for source in steps]
    for source in steps[:-1]:
        entries += list(_entries(source, _main_keys(source)))[:1]
    flows = _entries(end, (f"figure {flow_diagram.KEY}",) if end.sample else ())
    return [*entries, *flows, *_declared(end)]


def own_or_proposed(study: Study) -> ManuscriptItem:
    own = study.manuscript
    return with_contents(study, proposed(study))[0] if own.awaits_proposal else own


def _declared(source: Source, most_in_main: int = 99) -> list[ManuscriptEntry]:
    keys = _main_keys(source)
    rest = [*keys[most_in_main:], *(key for key in source.in_paper.supplement if key not in keys)]
    main = [*keys[:most_in_main], *_SIMULATED]
    return [*_entries(source, main), *_entries(source, rest, later=True)]


def _main_keys(source: Source) -> tuple[str, ...]:
    paper = source.in_paper
    lacks = paper.lacking_main and not any(_entries(source, paper.main))
    return paper.lacking_main if lacks else paper.main


def _entries(
    source: Source, keys: Sequence[str], *, later: bool = False
) -> Iterator[ManuscriptEntry]:
    result = source.result()
    items = {
        table.key: table for table in result.tables if _says_something(table.key, table.records())
    }
    figures = {f"figure {figure.key}": figure for figure in result.figures}
    for key in keys:
        if (item := items.get(key) or figures.get(key)) is not None:
            several = source.measures_entry() if key == "trade_offs" else None
            yield (several or source.entry(item)).replace(in_supplement=later)


def _says_something(key: str, rows: Sequence[Mapping[str, object]]) -> bool:
    if key == "membership":  # constants only repeat the classes' shares
        return any(row.get("term") != "Constant" for row in rows)
    least = 2 if key in ("iterations", "shares") else 1
    return least <= len(rows) <= _MOST_ROWS_SIDE_BY_SIDE


def _cast(study: Study) -> _Cast:
    sources = [source for run in study.all(Run) if (source := Source.of(study, (run.id,)))]
    sound = [source for source in sources if source.result().verdict.level != "unsound"] or sources
    models = [source for source in sound if source.in_paper.describes == "preferences"]
    main, second, comparisons = list[Source](), list[Source](), []
    for kind in dict.fromkeys(source.in_paper.checklist for source in models):
        own = [source for source in models if source.in_paper.checklist == kind]
        chosen = _reported_models(study, own)
        main, second = [*main, chosen[0]], [*second, *chosen[1:]]
        comparisons += _comparisons(study, chosen[0], own)
    crossed = [s for s in sound if _is_cross_tabulated(study, s) and s not in (*main, *second)]
    second += crossed
    others = [source for source in sound if source not in (*models, *crossed)]
    rest = _latest_of_each(study, _of_one_chain(study, others, [*main, *second]), [*main, *second])
    main += [source for source in rest if source.in_paper.checklist and source.in_paper.main]
    designs = [source for source in rest if source.in_paper.describes == "design"]
    sample = [source for source in rest if source.in_paper.describes == "sample"]
    sample.sort(key=lambda source: bool(source.in_paper.main))  # exclusions come before the sample
    others = [source for source in rest if source not in (*main, *designs, *sample)]
    return _Cast([*_designs(study, main), *designs], sample, main, second, others, comparisons)


def _run(source: Source) -> Run:
    return source.runs[0]


def _has_classes(source: Source) -> bool:
    return len(_run(source).fit.class_names(_run(source).view)) > 1


def _is_cross_tabulated(study: Study, source: Source) -> bool:
    """Classes that the user set against others must be shown for that table to be read."""
    tables = (run for run in study.all(Run) if run.analysis == _CROSS_TABLE)
    return any(source.ids[0] in run.sources.values() for run in tables)


def _bic(source: Source) -> float:
    table = next((table for table in source.result().tables if table.key == "fit"), None)
    bic = table.records()[table.current or 0].get("bic") if table else None
    return float(bic) if isinstance(bic, float) else math.inf


def _reported_models(study: Study, models: list[Source]) -> list[Source]:
    """The best fit to the sample that most models share, and the best of the other kind.

    A pilot is passed over. A smaller sample that the user went on to describe takes its
    place. A class model that later results rest on is the one that the user chose.
    """
    sound = [_run(source) for source in models]
    models = [source for source in models if main_study(study, _run(source), sound) is None]
    data = [_survey(source) for source in models]
    usual = max(data, key=data.count)
    if (smaller := smaller_sample(study, usual)) and smaller[1].sources["data"] in data:
        usual = smaller[1].sources["data"]
    rivals = [source for source, own in zip(models, data, strict=True) if own == usual]
    digests = [_run(source).fit.sample_digest() for source in rivals]
    shared = max(filter(None, reversed(digests)), key=digests.count, default="")

    def rank(source: Source) -> float:
        return _bic(source) if _run(source).fit.sample_digest() == shared else math.inf

    rivals.sort(key=rank)
    classes = [source for source in rivals if _has_classes(source)]
    classes.sort(key=lambda source: not graph.descendants(study, source.ids))
    whole = [source for source in rivals if not _has_classes(source)]
    return sorted([*classes[:1], *whole[:1]], key=rank)


def _comparisons(
    study: Study, main: Source, models: list[Source]
) -> list[tuple[Source, tuple[str, ...]]]:
    """The other models of the same answers; and the same model on other samples."""
    own = _run(main)
    runs = [_run(source) for source in models if source is not main]
    rivals = [run for run in runs if own.fit.sample_digest() == run.fit.sample_digest() != ""]
    repeats = [run for run in runs if run.spec == own.spec and run.sources != own.sources]
    found: list[tuple[Source, tuple[str, ...]]] = []
    for others, keys in ((rivals, ("fit",)), (repeats, ("importance",))):
        ids = (own.id, *(run.id for run in others[-_MOST_COMPARED:]))
        if others and (source := Source.of(study, ids)):
            found.append((source, keys))
    return found


def _of_one_chain(study: Study, sources: list[Source], reported: list[Source]) -> list[Source]:
    """Without other versions of the results that the longest chain, or its newest, rests on."""
    usable = {source.ids[0] for source in (*sources, *reported)}
    chains = [[*rests_on(study, _run(source)), _run(source)] for source in reversed(sources)]
    whole = (chain for chain in chains if all(run.id in usable for run in chain))
    chain = max(whole, key=lambda runs: len({run.analysis for run in runs}), default=[])
    if len(chain) < 2:
        return sources

    def is_rival(source: Source) -> bool:
        alike = [run.id for run in chain if are_versions(run, _run(source))]
        return bool(alike) and source.ids[0] not in alike and _run(source).analysis != _CROSS_TABLE

    return [source for source in sources if not is_rival(source)]


def _latest_of_each(study: Study, sources: list[Source], models: list[Source]) -> list[Source]:
    """Of each analysis, preferring one that others rest on; and none built on a model left out."""
    data = {_survey(source) for source in models}
    best: dict[str, tuple[tuple[bool, bool], Source]] = {}
    for source in sources:
        run = _run(source)
        kept = {own.ids[0] for own in (*models, *(pair[1] for pair in best.values()))}
        if any(study.get(key, Run) and key not in kept for key in run.sources.values()):
            continue
        merit = (bool(graph.descendants(study, source.ids)), _survey(source) in data)
        # Each pair of segmentations has its table, and each reported survey its sample.
        apart = run.analysis == _CROSS_TABLE or (merit[1] and source.in_paper.describes == "sample")
        kind = " ".join([run.analysis, *(run.sources.values() if apart else ())])
        kind += f" {source.sample}" if source.in_paper.describes == "sample" else ""
        if kind not in best or merit >= best[kind][0]:
            best[kind] = merit, source
    chosen = [source for _, source in best.values()]
    own = {_run(source).analysis for (_, reported), source in best.values() if reported}
    return [
        source for source in chosen if _run(source).analysis not in own or _survey(source) in data
    ]


def _designs(study: Study, models: list[Source]) -> list[Source]:
    """Those that the answers were joined to; before there are answers, the newest."""
    used = [item for source in models for item in graph.ancestors(study, source.ids[0])]
    designs = [item for item in used if isinstance(item, DesignItem)]
    designs += [design for item in used for design in designs_of(study, item)]
    if not models:
        designs = [item for item in study.all(DesignItem) if item.design.tasks][-1:]
    ids = dict.fromkeys(design.id for design in designs)
    return [source for key in ids if (source := Source.of(study, (key,)))]
