"""Changes to the manuscript's list of entries."""

from collections.abc import Iterable, Mapping, Sequence

from preflab.core.figure import Figure
from preflab.core.result import Result, View
from preflab.core.table import Table
from preflab.simulator import scenario
from preflab.study.document import Study
from preflab.study.items import ManuscriptEntry, ManuscriptItem


def entry_for(
    sources: Sequence[str], result: Result, item: Table | Figure, view: View | None = None
) -> ManuscriptEntry:
    """It keeps its model and its own section's choices, so that two measures can both be added.

    The solution and the classes follow the result, since other results rest on those.
    """
    shown = {
        switch.key: switch.value
        for switch in result.switches
        if switch.options and (switch.key == "model" or switch.group == item.section)
        if not switch.key.startswith("reference_class")
    }
    return entry_showing(sources, item, view, shown)


def entry_showing(
    sources: Sequence[str], item: Table | Figure, view: View | None, shown: Mapping[str, str]
) -> ManuscriptEntry:
    """A simulation also keeps its scenarios, so that trying others does not change the paper."""
    if view and item.section == scenario.SECTION and scenario.VIEW_KEY in view.choices:
        shown = {**shown, scenario.VIEW_KEY: view.choices[scenario.VIEW_KEY]}
    return ManuscriptEntry(
        kind="table" if isinstance(item, Table) else "figure",
        sources=tuple(sources),
        key=item.key,
        title=item.title,
        shown=shown,
    )


def _same(own: ManuscriptEntry, entry: ManuscriptEntry) -> bool:
    alike = own.shown == entry.shown or (
        own.title == entry.title and not (own.shown and entry.shown)
    )
    item = (own.kind, own.key) == (entry.kind, entry.key)
    return alike and item and sorted(own.sources) == sorted(entry.sources)


def holds(manuscript: ManuscriptItem, entry: ManuscriptEntry) -> bool:
    return any(_same(own, entry) for own in manuscript.entries)


def with_contents(study: Study, proposal: ManuscriptItem) -> tuple[ManuscriptItem, list[str]]:
    """The proposal's entries and the user's own, under their captions; and those with no place."""
    manuscript = study.manuscript
    written = [entry for entry in manuscript.entries if entry.caption]

    def captioned(entry: ManuscriptEntry) -> ManuscriptEntry:
        own = next((own for own in written if _same(own, entry)), None)
        return entry.replace(caption=own.caption, title=own.title) if own else entry

    own_choice = (
        e for e in manuscript.entries if e.chosen and set(e.sources) <= study.items.keys()
    )
    proposal = with_added(proposal, own_choice)
    lost = [own.caption for own in written if not holds(proposal, own)]
    return manuscript.replace(entries=tuple(map(captioned, proposal.entries)), unopened=False), lost


def with_entries(manuscript: ManuscriptItem, entries: Iterable[ManuscriptEntry]) -> ManuscriptItem:
    """In this order, but with the main part first and each part's methods at its head."""
    ordered = sorted(entries, key=lambda entry: (entry.in_supplement, entry.kind != "methods"))
    return manuscript.replace(entries=tuple(ordered))


def with_moved(
    manuscript: ManuscriptItem, place: int, before: int, *, later: bool
) -> tuple[ManuscriptItem, int]:
    """With the entry put before another, in the supplement if `later`; and its new place."""
    entries = manuscript.entries
    moved = entries[place].replace(in_supplement=later)
    others = [
        [e for n, e in enumerate(entries) if n != place and (n >= before) == side]
        for side in (False, True)
    ]
    done = with_entries(manuscript, [*others[0], moved, *others[1]])
    return done, next(n for n, entry in enumerate(done.entries) if entry is moved)


def with_added(manuscript: ManuscriptItem, added: Iterable[ManuscriptEntry]) -> ManuscriptItem:
    """A new source brings its methods along, and a simulation its treatments."""
    for entry in (own.replace(chosen=True) for one in added for own in (*_treatments(one), one)):
        new = [] if holds(manuscript, entry) else [entry]
        kept = [
            entry.replace(caption=own.caption) if _same(own, entry) and not own.chosen else own
            for own in manuscript.entries
        ]
        known = any(sorted(own.sources) == sorted(entry.sources) for own in manuscript.entries)
        if entry.sources and entry.kind != "methods" and not known:
            new.append(
                ManuscriptEntry(
                    kind="methods", sources=entry.sources, in_supplement=entry.in_supplement
                )
            )
        manuscript = with_entries(manuscript, [*kept, *new])
    return manuscript


def _treatments(entry: ManuscriptEntry) -> list[ManuscriptEntry]:
    table = entry.replace(kind="table", key="scenarios", title="Treatments simulated", caption="")
    return [table] if scenario.VIEW_KEY in entry.shown else []
