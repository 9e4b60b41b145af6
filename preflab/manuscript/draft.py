"""Filling a manuscript's entries with what the study holds now."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from preflab import catalog
from preflab.core.figure import Figure
from preflab.core.problem import listing
from preflab.core.table import Table
from preflab.export.paper import Exhibit, Paper, Part, Passage
from preflab.manuscript import methods
from preflab.manuscript.checklists import Checklist, checklist_of, checklist_table
from preflab.manuscript.followed_advice import still_open
from preflab.manuscript.models_in_use import (
    broken_chains,
    following,
    newer_versions,
    pilots,
    shows_another_model,
    smaller_samples,
)
from preflab.manuscript.sources import Source
from preflab.study.document import Study
from preflab.study.items import ManuscriptEntry, ManuscriptItem
from preflab.tradeoffs.options import SECTION as TRADE_OFFS

_EPONYMS = ("Andersen", "Dirichlet", "Rasch", "Tobit", "Turnbull", "Wald")

UNTITLED = "Methods, tables and figures"
_STALE = "Out of date: its data changed after it was fitted. Choose Update everything."
_BESIDE = "For comparison only: the later analyses did not use this model."
_OF_UPTAKE = ("uptake", "sensitivity")
_SHARED_KEYS = ("attributes", "example_task", "flow")  # they describe the study, not a model


@dataclass(frozen=True)
class Draft:
    """A manuscript and its sources, without the data."""

    manuscript: ManuscriptItem
    sources: Mapping[tuple[str, ...], Source]
    stored: ManuscriptItem  # as the study has it, before any entry followed its result
    beside: Sequence[ManuscriptEntry] = ()  # those of a model that later results do not rest on
    broken: Sequence[Passage] = ()  # results that rest on another version than the one reported
    superseded: Sequence[Passage] = ()  # results that are reported in place of a newer one

    @staticmethod
    def of(study: Study, manuscript: ManuscriptItem | None = None) -> "Draft":
        stored = manuscript or study.manuscript
        manuscript = following(study, stored)
        found = (
            Source.of(study, ids) for ids in dict.fromkeys(e.sources for e in manuscript.entries)
        )
        beside = [
            entry for entry in manuscript.entries if shows_another_model(study, manuscript, entry)
        ]
        sources = {source.ids: source for source in found if source}
        broken, newer = (list(find(study, stored)) for find in (broken_chains, newer_versions))
        broken += pilots(study, stored)
        newer += smaller_samples(study, stored)
        return Draft(manuscript, sources, stored, beside, broken, newer)

    def paper(self) -> Paper:
        entries = self.manuscript.entries
        passages = self._methods()
        said = [*methods.without_repeats(passages), *methods.software(passages)]
        exhibits = list(self._exhibits())
        analyses = {
            place: [run.analysis for run in source.runs]
            for place, entry in enumerate(entries)
            if (source := self.sources.get(entry.sources))
        }
        exhibits = [
            replace(
                e,
                item=replace(
                    checklist_table(
                        checklist, *self._of_its_sample(checklist, said, exhibits), analyses
                    ),
                    title=e.item.title,
                ),
            )
            if (checklist := checklist_of(entries[e.place]))
            else e
            for e in exhibits
        ]

        def part(*, later: bool) -> Part:
            def within(place: int) -> bool:
                return later == (place >= 0 and entries[place].in_supplement)

            return Part(
                [p for p in said if within(p.place)], [e for e in exhibits if within(e.place)]
            )

        return Paper(
            self.manuscript.title or UNTITLED,
            [*self.broken, *self._alerts()],
            part(later=False),
            part(later=True),
            self._references(said, exhibits),
            [*self.superseded, *self._cautions()],
        )

    def _of_its_sample(
        self, checklist: Checklist, said: Sequence[Passage], exhibits: Sequence[Exhibit]
    ) -> tuple[list[Passage], list[Exhibit]]:
        """Without what describes another sample than those of the checklist's own results."""
        own = {""} | {
            source.sample
            for source in self.sources.values()
            if checklist.covers([run.analysis for run in source.runs])
        }
        foreign = {
            place
            for place, entry in enumerate(self.manuscript.entries)
            if (source := self.sources.get(entry.sources)) and source.sample not in own
        }
        return [p for p in said if p.place not in foreign], [
            e for e in exhibits if e.place not in foreign
        ]

    def _name(self, source: Source) -> str:
        """Without the number that tells it from other runs, unless one of those is reported."""
        if len(source.runs) != 1:
            namesakes = [own for own in self.sources.values() if own.name == source.name]
            compared = listing([run.name for run in source.runs])
            return f"{source.name}: {compared}" if compared and namesakes[1:] else source.name
        runs = {run.id: run for own in self.sources.values() for run in own.runs}.values()
        usual = catalog.entry(source.runs[0].analysis).name
        alike = [run for run in runs if re.fullmatch(rf"{re.escape(usual)}( \(\d+\))?", run.name)]
        return usual if [run.id for run in alike] == [source.ids[0]] else source.name

    def _sample_of(self, source: Source, entry: ManuscriptEntry) -> str:
        """Its name, for what describes a sample in a manuscript that has several."""
        several = len({own.sample for own in self.sources.values()} - {""}) > 1
        describes = entry.key == "flow" or source.in_paper.describes == "sample"
        return source.sample if several and describes else ""

    @cached_property
    def _items(self) -> list[Table | Figure | None]:
        return list(map(self._item, self.manuscript.entries))

    @cached_property
    def titles(self) -> list[str | None]:
        """Each entry's own caption, or None if what it showed is gone."""
        entries = self.manuscript.entries
        models = {e.sources for e in entries if e.kind != "methods" and self._is_model(e)}
        designs = {source.ids for source in self.sources.values() if not source.runs}
        surveys = designs | {e.sources for e in entries if e.key == "example_task"}
        found: list[str | None] = []
        for entry, item in zip(entries, self._items, strict=True):
            source = self.sources.get(entry.sources)
            if entry.kind == "methods" and source and not source.runs and len(surveys) > 1:
                found.append(f"Design: {source.name}")
            elif source and (sample := self._sample_of(source, entry)):
                name = self._name(source)
                own = name if entry.kind == "methods" else item.title if item else None
                if own and own != name and entry.key not in ("flow", "characteristics"):
                    own = f"{name}: {_after_a_colon(own)}"
                found.append(own and f"{own} ({sample})")
            elif entry.kind == "methods" and source and source.runs:
                found.append(self._name(source))
            elif entry.kind == "methods":
                found.append(source.methods_entry().title if source else None)
            elif source and item and len(models) > 1 and self._is_model(entry):
                found.append(f"{self._name(source)}: {_after_a_colon(item.title)}")
            else:
                found.append(item.title if item else None)
        return found

    def _is_model(self, entry: ManuscriptEntry) -> bool:
        """A caption names its model, design or sample, where the manuscript has several."""
        source = self.sources.get(entry.sources)
        if source is None or len(source.runs) > 1:
            return False
        alike = {e.sources for e in self.manuscript.entries if e.key == entry.key}
        if entry.key in _SHARED_KEYS:
            return len(alike) > 1
        if source.in_paper.describes not in ("design", "sample"):
            return True
        return source.in_paper.describes == "sample" and len(alike) > 1

    def _item(self, entry: ManuscriptEntry) -> Table | Figure | None:
        if checklist := checklist_of(entry):
            return checklist_table(checklist, (), ())
        source = self.sources.get(entry.sources)
        return source.item(entry) if source and entry.kind != "methods" else None

    def _exhibits(self) -> Iterator[Exhibit]:
        counts = Counter[tuple[str, bool]]()
        for place, entry in enumerate(self.manuscript.entries):
            if (item := self._items[place]) is None:
                continue
            counts[series := (entry.kind, entry.in_supplement)] += 1
            number = f"{'S' if entry.in_supplement else ''}{counts[series]}"
            source = self.sources.get(entry.sources)
            # A table may be copied out of the document alone.
            flag = _flag(source) if source else ""
            note = f"{flag}. {item.note}".strip() if flag else item.note
            if entry in self.beside:
                note = f"{_BESIDE} {note}".strip()
            item = replace(item, title=entry.caption or self.titles[place] or "", note=note)
            yield Exhibit(number, item, place, source.counts(entry) if source else None)

    def _views(self, source: Source) -> list[Mapping[str, str]]:
        own = (
            e for e in self.manuscript.entries if e.sources == source.ids and e.kind != "methods"
        )
        used = (entry for entry in own if entry not in self.beside)
        told = (e.shown for e in self.manuscript.entries if e.sources == source.ids)
        return [view for entry in used for view in source.views(entry)] or [next(told, {})]

    def _methods(self) -> list[Passage]:
        entries, found = self.manuscript.entries, []
        told = [
            self.sources[e.sources]
            for e in entries
            if e.kind == "methods" and e.sources in self.sources
        ]
        runs = [source.runs[0] for source in told if len(source.runs) == 1]
        derived = dict.fromkeys(s.wording.prose(text) for s in told for text in s.derived)
        fieldwork = dict.fromkeys(" ".join(s.fieldwork) for s in told if s.fieldwork)
        for place, entry in enumerate(entries):
            if entry.kind != "methods" or (source := self.sources.get(entry.sources)) is None:
                continue
            text = methods.joined([source.result(view).methods for view in self._views(source)])
            if len(source.runs) > 1:
                text = methods.of_comparison(text, source.runs, runs, source.wording)
            if any(run.analysis == "mixed-logit" for run in runs):
                text = methods.without_trial_mixed_logit(text)
            if not any(e.sources == entry.sources and e.key == "joint_threshold" for e in entries):
                text = methods.without_joint_threshold(text)
            if not any(e.sources == entry.sources and e.key in _OF_UPTAKE for e in entries):
                text = methods.without_uptake(text)
            if self._omits_trade_offs(source):
                text = methods.without_trade_offs(text)
            if fieldwork and source.runs:
                found.append(Passage("Data collection", " ".join(fieldwork), place))
                fieldwork = {}
            if derived and source.runs:
                found.append(Passage("Derived variables", " ".join(derived), place))
                derived = {}
            found.append(Passage(entry.caption or self.titles[place] or "", text, place))
        return [passage for passage in found if passage.text]

    def _omits_trade_offs(self, source: Source) -> bool:
        """Whether the paper has tables or figures of this result, but none of its trade-offs."""
        entries = zip(self.manuscript.entries, self._items, strict=True)
        own = {item.section for entry, item in entries if item and entry.sources == source.ids}
        offered = {item.section for item in source.result().items}
        return bool(own) and TRADE_OFFS in offered - own

    def _references(self, said: Sequence[Passage], exhibits: Sequence[Exhibit]) -> list[str]:
        """Those of the results that are told, and any other that the text cites."""
        text = " ".join([*(p.text for p in said), *(e.item.note for e in exhibits)])
        found = {
            reference
            for source in self.sources.values()
            for view in self._views(source)
            for reference in source.result(view).references
        }
        told = {e.sources for e in self.manuscript.entries if e.kind == "methods"}
        uncited = {
            r for ids in told & self.sources.keys() for r in _sources_only(self.sources[ids])
        }
        found |= {c.reference for c in map(checklist_of, self.manuscript.entries) if c}
        return sorted((r for r in found if r in uncited or _is_cited(r, text)), key=str.casefold)

    def _alerts(self) -> Iterator[Passage]:
        for source in self.sources.values():
            if source.is_stale:
                yield Passage(source.name, _STALE)
            elif _flag(source):
                yield Passage(source.name, " ".join([f"{_flag(source)}.", *_warnings(source)]))
        for place, (entry, title) in enumerate(
            zip(self.manuscript.entries, self.titles, strict=True)
        ):
            name = entry.caption or entry.title or "Methods"
            if title is None:
                yield Passage(name, "It is left out, since the study no longer holds it.", place)
            elif entry.caption and entry.title != title:
                change = f"It was written for '{entry.title}', which is now '{title}'."
                yield Passage(name, f"Check this caption. {change}", place)

    def _cautions(self) -> Iterator[Passage]:
        shown = {e.sources for e in self.manuscript.entries if not e.in_supplement}
        main = [source for ids, source in self.sources.items() if ids in shown]
        concerned: dict[str, list[str]] = {}  # a warning about shared data is given once
        for source in self.sources.values():
            if len(source.runs) <= 1 and not _flag(source):
                for text in still_open(_warnings(source), source, main):
                    concerned.setdefault(text, []).append(source.name)
        for names in dict.fromkeys(map(tuple, concerned.values())):
            texts = (text for text, own in concerned.items() if tuple(own) == names)
            yield Passage(listing(names), " ".join(texts))


def _is_cited(reference: str, text: str) -> bool:
    """By its first author and its year, as in 'Greene and Hensher 2003'."""
    author = re.split(r" [A-Z-]+[,.]", reference)[0]
    years = "|".join(re.findall(r"\b(?:19|20)\d\d\b", reference))
    return bool(re.search(rf"{re.escape(author)}\D{{0,40}}({years})", text))


def _sources_only(source: Source) -> list[str]:
    """References that a result lists without citing them, such as a value set's."""
    result = source.result()
    return [r for r in result.references if not _is_cited(r, result.methods)]


def _flag(source: Source) -> str:
    verdict = source.result().verdict
    return (
        "Out of date" if source.is_stale else verdict.heading if verdict.level == "unsound" else ""
    )


def _warnings(source: Source) -> list[str]:
    result = source.result()
    found = [note.text for note in result.notes if note.level == "warning"]
    return found or ([] if result.verdict.level == "good" else [result.verdict.text])


def _after_a_colon(title: str) -> str:
    """'QALYs', 'R²' and people's names keep their capitals."""
    if title[1:2].isupper() or title[1:2].isdigit() or title.startswith(_EPONYMS):
        return title
    return title[:1].lower() + title[1:]
