"""What a manuscript can draw on: a design, a result, or a comparison of results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from preflab import catalog
from preflab.core.analysis import InPaper
from preflab.core.dataset import Dataset
from preflab.core.figure import Figure
from preflab.core.flow import flow_table
from preflab.core.result import Result
from preflab.core.table import Table
from preflab.export.intervals import with_even_decimals
from preflab.export.print_table import without_screen_hints
from preflab.manuscript import flow_diagram, measures
from preflab.manuscript.asked_task import AskedTask, asked_task
from preflab.manuscript.derived_variables import derived_variables
from preflab.manuscript.design_tables import (
    attributes_of_fit,
    design_of_fit,
    design_result,
    first_people,
    has_sizes,
    survey_tables,
    task_of_answers,
)
from preflab.manuscript.editing import entry_showing
from preflab.manuscript.fieldwork import fieldwork_sentences
from preflab.manuscript.journal_tables import for_journal
from preflab.manuscript.wording import Wording
from preflab.study.chains import sample_name
from preflab.study.comparison import differ_only_in_data
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem, ManuscriptEntry
from preflab.study.run import Run
from preflab.study.subject import Subject


@dataclass(frozen=True, eq=False)
class Source:
    """It holds no whole data set, so that it is quick to hand to a worker."""

    ids: tuple[str, ...]
    subject: Subject | DesignItem
    wording: Wording
    excerpt: Dataset | None = None  # of choice data, for an example task
    derived: Sequence[str] = ()  # how its variables were made
    fieldwork: Sequence[str] = ()  # how its answers were collected
    sample: str = ""  # its name, where a fit to one sample was used on another
    asked: AskedTask | None = None  # of a design that a questionnaire showed
    _results: dict[tuple[tuple[str, str], ...], Result] = field(default_factory=dict)

    @staticmethod
    def of(study: Study, ids: tuple[str, ...]) -> "Source | None":
        """None if any of its items has been deleted."""
        if ids and (design := study.get(ids[0], DesignItem)):
            return Source(ids, design, Wording({}, ()), asked=asked_task(study, design.id))
        runs = [run for key in ids if (run := study.get(key, Run))]
        if not runs or len(runs) < len(ids):
            return None
        data = study.get(runs[0].sources.get("data", ""), DataItem)
        excerpt = (
            first_people(study.data(data.id), runs[0].spec) if data and len(runs) == 1 else None
        )
        derived = [text for run in runs for text in derived_variables(study, run)]
        fieldwork = fieldwork_sentences(study, runs[0])
        subject, wording = Subject.of(study, *runs), Wording.of(study, runs)
        return Source(
            ids, subject, wording, excerpt, derived, fieldwork, sample_name(study, runs[0])
        )

    @property
    def runs(self) -> tuple[Run, ...]:
        return self.subject.runs if isinstance(self.subject, Subject) else ()

    @property
    def name(self) -> str:
        if isinstance(self.subject, DesignItem):
            return self.subject.name
        if len(self.runs) == 1:
            return self.runs[0].name
        return "Comparison of samples" if differ_only_in_data(self.runs) else "Model comparison"

    @property
    def is_stale(self) -> bool:
        return isinstance(self.subject, Subject) and any(self.subject.stale)

    @property
    def in_paper(self) -> InPaper:
        if isinstance(self.subject, DesignItem):
            sizes = ("sample_size",) if has_sizes(self.subject) else ()
            return InPaper(("attributes", "example_task"), sizes, describes="design")
        return catalog.entry(self.runs[0].analysis).paper if len(self.runs) == 1 else InPaper()

    def result(self, shown: Mapping[str, str] | None = None) -> Result:
        """With these choices in place of the result's own, and what only a manuscript has."""
        key = tuple(sorted((shown or {}).items()))
        if key not in self._results:
            self._results[key] = self._made(dict(key))
        return self._results[key]

    def _made(self, shown: Mapping[str, str]) -> Result:
        if isinstance(self.subject, DesignItem):
            return design_result(self.subject, self.asked)
        runs = tuple(run.replace(view=run.view.changed(shown)) for run in self.runs)
        result = replace(self.subject, runs=runs).result()
        if len(runs) == 1 and (attributes := attributes_of_fit(runs[0].fit)):
            task = self.excerpt and task_of_answers(self.excerpt, runs[0].spec)
            result = replace(result, items=[attributes, *([task] if task else []), *result.items])
        if len(runs) == 1 and (design := design_of_fit(runs[0].fit)):
            result = replace(result, items=[*survey_tables(design), *result.items])
        result = self.wording.applied_to(result)
        if steps := flow_diagram.flow_steps(result):
            result = replace(result, items=[*result.items, flow_diagram.flow_figure(steps)])
        return result

    def views(self, entry: ManuscriptEntry) -> list[Mapping[str, str]]:
        """The choices of every result that the entry draws on."""
        if entry.key == measures.KEY:
            return [*measures.measure_views(self.result)] or [{}]
        return [entry.shown]

    def item(self, entry: ManuscriptEntry) -> Table | Figure | None:
        """As a journal prints it; None if the result no longer has it."""
        results = [self.result(view) for view in self.views(entry)]
        items = results[0].tables if entry.kind == "table" else results[0].figures
        found = next((item for item in items if item.key == entry.key), None)
        if entry.key == measures.KEY:
            found = measures.measures_table(results)
        if found is None:
            return None
        notes = (note for result in results for note in result.section_notes.get(found.section, ()))
        # The table's own signs say which values are extrapolations.
        texts = (n.text for n in notes if n.level == "warning" and "table marks" not in n.text)
        warnings = dict.fromkeys(map(self.wording.prose, texts))
        if isinstance(found, Table):
            found = with_even_decimals(for_journal(found, results[0]))
        return replace(found, note=" ".join([without_screen_hints(found.note), *warnings]).strip())

    def counts(self, entry: ManuscriptEntry) -> Table | None:
        is_flow = (entry.kind, entry.key) == ("figure", flow_diagram.KEY)
        return flow_table(flow_diagram.flow_steps(self.result(entry.shown))) if is_flow else None

    def entry(self, item: Table | Figure) -> ManuscriptEntry:
        return entry_showing(self.ids, item, self.runs[0].view if self.runs else None, {})

    def methods_entry(self) -> ManuscriptEntry:
        sized = "sample_size" in self.in_paper.supplement
        title = self.name if self.runs else "Design and sample size" if sized else "Design"
        return ManuscriptEntry(kind="methods", sources=self.ids, title=title)

    def measures_entry(self) -> ManuscriptEntry | None:
        if len(measures.measure_views(self.result)) < 2:
            return None
        return ManuscriptEntry(
            kind="table", sources=self.ids, key=measures.KEY, title=measures.TITLE
        )

    def offers(self) -> list[ManuscriptEntry]:
        """All that can be added from it."""
        items = (item for item in self.result().items if getattr(item, "use", "") != "data")
        several = self.measures_entry()
        return [self.methods_entry(), *map(self.entry, items), *([several] if several else [])]
