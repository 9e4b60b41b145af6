"""Health states by k-means on a few items (McTaggart-Cowan, Brazier and Tsuchiya 2010)."""

from collections.abc import Iterator

from preflab.core.analysis import Analysis, Example, Inputs, Slot
from preflab.core.problem import Note, counted, info, listing, quoted, warning
from preflab.core.references import MCTAGGART_COWAN
from preflab.core.result import Result, Verdict, View
from preflab.rasch.data.answers import worded
from preflab.rasch.data.guess import guess_items, other_items
from preflab.rasch.estimate import RaschFit
from preflab.rasch.example import simulated_questionnaire
from preflab.rasch.report.methods import WARM
from preflab.rasch.spec import ItemSpec, RaschSpec
from preflab.rasch.states import tables
from preflab.rasch.states.cards import Deck
from preflab.rasch.states.estimate import StatesFit, fit, prepare
from preflab.rasch.states.spec import SELECTION, StatesSpec
from preflab.rasch.states.stability import Stability

_HENNIG = (
    "Hennig C. Cluster-wise assessment of cluster stability. Computational Statistics and "
    "Data Analysis. 2007;52:258–271."
)
_UNSTABLE = 0.6
_SELDOM, _RARELY = 1 / 2, 1 / 3  # shares of resamples in which a state's modal levels recur
_FEWEST_PEOPLE = 20
_MOST_ITEMS = 9


def from_rasch(fitted: RaschFit, spec: RaschSpec) -> StatesSpec:
    """Settings for the workbench's eligible items, read and scored as they are there."""
    shared = {name: getattr(spec, name) for name in ItemSpec.model_fields}
    return StatesSpec.parse(shared).with_items_of(fitted)


def guess(inputs: Inputs) -> StatesSpec:
    spec, fitted = StatesSpec.parse(guess_items(inputs.data)), inputs.get(SELECTION)
    return spec.with_items_of(fitted) if isinstance(fitted, RaschFit) else spec


def _constant_items(deck: Deck) -> Iterator[Note]:
    states = deck.states
    for d, dimension in enumerate(deck.dimensions):
        if len(states) > 1 and len({card.scores[d] for card in states}) == 1:
            text = (
                f"'{dimension.item.name}' is '{deck.level(dimension, states[0].scores[d])}' in "
                "every state, so it does not tell them apart, and a valuation of these states "
                "cannot weigh it. Change a level on Cards if the Clusters tab shows a gradient, "
                "or use another item."
            )
            yield warning(text)


def _changing_levels(deck: Deck, stability: Stability) -> Iterator[Note]:
    """A cluster may keep its people and still change its description."""
    shares = zip(deck.cards, stability.recurrence_k.tolist(), strict=True)
    if seldom := [(card.name, own) for card, own in shares if card.included and own < _SELDOM]:
        named = listing([f"'{name}' ({own:.0%})" for name, own in seldom], 20)
        text = (
            f"The commonest levels recur in under half of the resamples for {named}, so another "
            "sample would probably give other levels. The Clusters tab shows which are close."
        )
        yield warning(text) if min(own for _, own in seldom) < _RARELY else info(text)


def _notes(deck: Deck, spec: StatesSpec) -> Iterator[Note]:
    fitted, solution, states = deck.fit, deck.solution, deck.states
    if not states:
        yield warning("No cluster is used as a state. Try more clusters, or choose on Cards.")
    if left := int((~fitted.used_n).sum()):
        share = left / len(fitted.ids)
        text = (
            f"{counted(left, 'person', 'people')} of {len(fitted.ids):,} ({share:.0%}) could not "
            "be clustered, for missing answers. They may be the most ill."
        )
        remedy = " Clustering on the Rasch measure keeps more." if spec.scale == "levels" else ""
        yield warning(text + remedy) if share > 0.05 else info(text)
    if twins := [a.name for a in states if sum(a.scores == b.scores for b in states) > 1]:
        yield warning(f"{quoted(twins)} have the same levels. Use fewer clusters, or edit them.")
    yield from _constant_items(deck)
    if solution.stability:
        overlaps = zip(deck.cards, solution.stability.jaccard_k, strict=True)
        if shaky := [card.name for card, own in overlaps if card.included and own < _UNSTABLE]:
            yield warning(f"Unstable under resampling: {quoted(shaky)}. Try fewer clusters.")
        yield from _changing_levels(deck, solution.stability)
    if small := [card.name for card in states if card.people < _FEWEST_PEOPLE]:
        yield warning(f"Fewer than {_FEWEST_PEOPLE} people stand behind {quoted(small)}.")
    if solution.partition.reached_best == 1 and solution.clusters > 1:
        yield warning("Only one start reached these clusters. Raise the number of random starts.")
    if len(spec.items) > _MOST_ITEMS:
        yield warning(
            f"A state of {len(spec.items)} items is hard to value. A Rasch analysis can choose "
            "about five."
        )
    departing = [c for c in deck.cards if c.scores != c.modal or c.included == c.full_health]
    if unexplained := [card.name for card in departing if not card.reason]:
        yield info(f"No reason is recorded for your changes to {quoted(unexplained)}.")
    if any(card.full_health and not card.included for card in deck.cards):
        yield info("A cluster with the best level on every item is full health, and is not used.")
    yield info(f"The {spec.best_level} level of each item is taken as the best health.")


def _methods(deck: Deck, spec: StatesSpec) -> tuple[str, list[str]]:
    solution, references = deck.solution, [MCTAGGART_COWAN]
    items = [
        dimension.item.replace(title=name)
        for dimension, name in zip(deck.dimensions, deck.names, strict=True)
    ]
    clustered = listing(worded(spec.items, items), 12)
    basis = "the unstandardised levels of"
    if spec.scale == "rasch":
        basis = "their weighted likelihood measures (Warm 1989) under a partial credit model of"
        references.append(WARM)
    sentences = [
        *deck.fit.occasions.sentences(),
        f"Following McTaggart-Cowan et al. (2010), we grouped {int(deck.fit.used_n.sum()):,} of "
        f"{deck.fit.occasions.counted(len(deck.fit.ids))} by k-means "
        f"on {basis} {clustered}, keeping "
        f"the best of {counted(solution.partition.starts, 'start')} for "
        f"{listing([s.clusters for s in deck.fit.solutions], 20)} clusters. We chose "
        f"{counted(solution.clusters, 'cluster')}, and described {len(deck.states)} of them as "
        "health states by each item's modal level.",
    ]
    if any(card.full_health and not card.included for card in deck.cards):
        sentences.append("Full health was not used as a state.")
    if spec.added:
        added = listing(worded(spec.added, items))
        sentences.append(f"We added {added} by the modal level in each cluster.")
    if changed := sum(a != b for c in deck.states for a, b in zip(c.scores, c.modal, strict=True)):
        sentences.append(f"We changed {counted(changed, 'level')} by judgement.")
    if solution.stability:
        sentences.append(
            f"Stability was assessed on {solution.stability.resamples:,} bootstrap samples, by "
            "the Jaccard similarity of the clusters (Hennig 2007)."
        )
        references.append(_HENNIG)
    if spec.compare:
        titles = [v.name if v.title == v.name else f"'{v.title}'" for v in deck.fit.variables]
        sentences.append(
            f"The states were compared on {listing(titles, 12)}, by one-way analysis of "
            "variance for numbers and the chi-square test for categories."
        )
    return " ".join(sentences), sorted(references)


def report(fitted: StatesFit, spec: StatesSpec, view: View) -> Result:
    deck = Deck(fitted, view)
    notes = sorted([*fitted.notes, *_notes(deck, spec)], key=lambda note: note.level != "warning")
    paragraph, references = _methods(deck, spec)
    several = len(fitted.solutions) > 1
    summary = (
        f"{counted(len(deck.states), 'health state')} from "
        f"{counted(deck.solution.clusters, 'cluster')} "
        f"of {int(fitted.used_n.sum()):,} people. Choose and word them on the Cards tab."
    )
    return Result(
        "Health states",
        Verdict.of(notes, summary),
        notes,
        [
            tables.fit_table(deck),
            tables.state_table(deck),
            *tables.card_table(deck),
            tables.profile_figure(deck),
            *tables.frequency_tables(deck),
            tables.modal_table(deck),
            tables.solutions_table(deck),
            *([tables.elbow_figure(deck)] if several else []),
            *tables.comparison_tables(deck),
            *tables.people_tables(deck, spec),
        ],
        paragraph,
        references=references,
        switches=[deck.switch] if several else [],
    )


ANALYSIS = Analysis(
    spec_type=StatesSpec,
    fit_type=StatesFit,
    check=prepare,
    fit=fit,
    report=report,
    guess=guess,
    slots=(
        Slot("data", "Data"),
        Slot(SELECTION, "Items from", "fit", required=False, analyses=("rasch",), hands_over=True),
    ),
    alternatives=other_items,
    example=lambda: Example(
        "Daily activities and pain (simulated)",
        {"data": simulated_questionnaire()},
        StatesSpec(
            items=("walk", "chair", "hair", "cup"),
            respondent="patient",
            added=("pain",),
            compare=("age", "health_today", "sex"),
        ),
    ),
)
