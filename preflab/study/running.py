"""Carrying out an analysis on a study's items, and building the example studies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from preflab import catalog
from preflab.core.analysis import Example, Inputs, Provenance
from preflab.core.dataset import Dataset, fold
from preflab.core.design import Design
from preflab.core.problem import Note
from preflab.core.progress import SILENT, Progress
from preflab.core.spec import Spec
from preflab.data.steps.registry import AddValues, RenameColumn
from preflab.study import graph
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem, Item, new_id
from preflab.study.run import Run, execute


@dataclass(frozen=True)
class Request:
    """A fit to be made. It carries its data, so later edits to the study cannot reach it."""

    analysis: str
    spec: Spec
    inputs: Inputs
    sources: Mapping[str, str]
    source_names: Mapping[str, str]
    inherited: tuple[Note, ...] = ()  # from the results that columns of its data were added from
    provenance: tuple[Provenance, ...] = ()  # likewise

    @staticmethod
    def of(study: Study, analysis: str, sources: Mapping[str, str], spec: Spec) -> "Request":
        inputs = study.inputs(sources)
        names = {slot: study.items[item_id].name for slot, item_id in sources.items()}
        origins = list(column_origins(study, sources, spec))
        notes = dict.fromkeys(note for run in origins for note in run.fit.column_notes())
        made = dict.fromkeys(run.fit.column_provenance(run.spec) for run in origins[::-1])
        provenance = tuple(filter(None, made))
        return Request(analysis, spec, inputs, sources, names, tuple(notes), provenance)

    def run(self, progress: Progress = SILENT) -> Run:
        run = execute(self.analysis, self.inputs, self.spec, progress)
        unsaid = (note for note in self.inherited if note not in run.fit.notes)
        return run.replace(
            account=run.account.replace(notes=(*unsaid, *run.account.notes)),
            provenance=self.provenance,
            id=new_id(),
            name=catalog.entry(self.analysis).name,
            sources=self.sources,
            source_names=self.source_names,
            source_views=dict(self.inputs.views),
        )


def column_origins(study: Study, sources: Mapping[str, str], spec: Spec) -> Iterator[Run]:
    """The results that added the columns which the settings name, or what those were made from."""
    for slot, item_id in sources.items():
        wanted = set(map(fold, spec.used_columns(slot)))
        lineage = [study.items[item_id], *graph.ancestors(study, item_id)] if wanted else []
        for step in (s for i in lineage if isinstance(i, DataItem) for s in reversed(i.steps)):
            if isinstance(step, RenameColumn) and fold(step.name) in wanted:
                wanted.add(fold(step.column))
            elif wanted & set(map(fold, step.made)):
                wanted |= set(map(fold, step.sources))
                if isinstance(step, AddValues) and (origin := study.get(step.result, Run)):
                    yield origin


def example_study(analysis: str, progress: Progress = SILENT) -> Study:
    """A study of simulated data, with the analysis already run on it."""
    return with_example(Study(), catalog.analysis(analysis).example(), progress)[0]


def with_example(study: Study, example: Example, progress: Progress) -> tuple[Study, str]:
    """The study with the example's inputs and run added, and that run's id."""
    sources = {}
    for slot, value in example.inputs.items():
        if isinstance(value, Example):
            study, sources[slot] = with_example(study, value, progress)
            continue
        name = example.title if slot == "data" else f"{example.title}: {slot}"
        item: Item
        digest = value.digest_of_fields()
        if same := [one for one in study.all(DataItem) if one.source.digest_of_fields() == digest]:
            item = same[0]
        elif isinstance(value, Design):
            item = DesignItem(id=new_id(), name=study.unused_name(name), design=value)
        else:
            assert isinstance(value, Dataset)
            item = DataItem(id=new_id(), name=study.unused_name(name), source=value)
        study, sources[slot] = study.put(item), item.id
    module = type(example.spec).__module__
    # Likeliest first, so that the other analyses need not be imported.
    entries = sorted(catalog.entries().values(), key=lambda entry: entry.module != module)
    key = next(e.key for e in entries if catalog.analysis(e.key).spec_type is type(example.spec))
    run = Request.of(study, key, sources, example.spec).run(progress)
    return study.put(run.replace(name=study.unused_name(run.name))), run.id
