"""How a reader turns answers, as they stand in the data, into a model's raw score."""

from collections.abc import Sequence
from dataclasses import replace

from preflab.core.figure import Figure
from preflab.core.problem import listing
from preflab.core.table import Table
from preflab.rasch.estimate import RaschFit
from preflab.rasch.model.calibration import ItemCalibration

_OF_SCORED_ITEMS = ("items", "thresholds", "final_set_items", "domains_items", "shortlist")


def _pairs(levels: Sequence[str], scores: Sequence[int], turned: bool) -> str:
    """A reversed item holds its levels from the top, and the key gives them in the data's order."""
    pairs = [f"'{level}' scores {score}" for level, score in zip(levels, scores, strict=True)]
    return ", ".join(pairs[::-1] if turned else pairs)


def scoring_key(fit: RaschFit, model: ItemCalibration) -> str:
    """Items that are scored alike share a sentence."""
    alike: dict[tuple[str, bool], list[str]] = {}
    subtests = []
    for part in model.parts:
        own = [(name, name, fit.plan[name].scores) for name in part.members]
        for name, source, scores in own or [(part.name, part.item, part.scores)]:
            item = fit.item(source)
            names = alike.setdefault(
                (_pairs(item.levels, scores, item.reversed), item.reversed), []
            )
            names += [name] * (name not in names)
        if part.members and part.top < len(part.scores) - 1:
            totals = _pairs(fit.item(part.item).levels, part.scores, False)
            subtests.append(f"The subtest {part.name} counts once, by its items' total: {totals}.")
    sentences = [
        f"{'Reversed for' if turned else 'For'} {listing(names, len(names))}: {pairs}."
        for (pairs, turned), names in alike.items()
    ]
    return " ".join(["The raw score adds up the scores of the answers.", *sentences, *subtests])


def with_reversals_named(table: Table | Figure, fit: RaschFit) -> Table | Figure:
    """A reversed item's location and thresholds are those of its scores, not of its answers."""
    if not isinstance(table, Table) or table.key not in _OF_SCORED_ITEMS:
        return table
    shown = {row["item"] for row in table.records()}
    shown |= {part.item for part in fit.current.model.parts if part.name in shown}
    if not (turned := [item.name for item in fit.items if item.reversed and item.name in shown]):
        return table
    return replace(table, note=f"{table.note} Scored in reverse: {listing(turned, len(turned))}.")
