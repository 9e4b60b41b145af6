"""Many items' curves as one figure, a small panel for each on the same axes.

Axes: t points of the scale, k thresholds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from preflab.core.figure import Figure, Series
from preflab.core.panels import Panel, Scale, in_panels
from preflab.core.record import Floats
from preflab.rasch.estimate import RaschFit, Snapshot
from preflab.rasch.model.calibration import ItemCalibration
from preflab.rasch.model.likelihood import score_probabilities

_POINTS = 41
_MOST_PANELS = 40
_TELLING = 20  # letters of a title that the narrowest panel shows
_AXES = "Across is the person's measure in logits, and up is the probability."
_THRESHOLDS = f"Each curve is the chance of the higher of two adjacent levels. {_AXES}"
_EXAMPLES = {"Disordered": "Disordered", "Poorly spread": "Poorly spread", "Rare": "Rare level"}

Item = tuple[str, Floats]  # a title, and thresholds (k) padded with NaN


def _curves(thresholds_k: Floats, theta_t: Floats, *, levels: bool) -> Floats:
    thresholds_k = thresholds_k[~np.isnan(thresholds_k)]
    if levels:
        return score_probabilities(thresholds_k[None], theta_t)[0][:, 0].T
    return np.asarray(special.expit(theta_t - thresholds_k[:, None]))


def grid(key: str, title: str, items: Sequence[Item], note: str, *, levels: bool) -> Figure:
    """Of each level's probability if `levels`, and otherwise of each threshold's."""
    across = 2 if len(items) <= 4 else 3 if len(items) <= 9 else 4
    reach = 2 * np.ceil((max(np.nanmax(np.abs(own)) for _, own in items) + 2) / 2)
    theta_t = np.linspace(-reach, reach, _POINTS)

    def line(k: int, p_t: Floats) -> Series:
        name = f"Score {k}" if levels else f"Threshold {k + 1}"
        return Series(name, "line", theta_t, p_t, colour=k + (k >= 6))

    panels = [
        Panel(
            name, [line(*own) for own in enumerate(_curves(thresholds_k, theta_t, levels=levels))]
        )
        for name, thresholds_k in items
    ]
    figure = in_panels(key, title, panels, Scale(-reach, reach, 5), Scale(0, 1, 1), across)
    return replace(figure, note=note, section="Curves")


def _titled(fit: RaschFit, name: str) -> str:
    """An item's wording, unless a narrow panel would cut some to the same first words."""
    titles = {item.name: item.title for item in fit.items}
    apart = len({title[:_TELLING] for title in titles.values()}) == len(titles)
    return titles.get(name, name) if apart else name


def _items(fit: RaschFit, model: ItemCalibration | Snapshot) -> list[Item]:
    return [(_titled(fit, n), own) for n, own in zip(model.names, model.thresholds_ik, strict=True)]


def _examples(fit: RaschFit) -> list[Item]:
    """The best spread of the items with no fault, and the first that was merged for each fault."""
    found: dict[str, Item] = {}
    for before, step in zip(fit.history, fit.steps, strict=False):
        kind = next((v for k, v in _EXAMPLES.items() if step.reason.startswith(k)), "")
        if step.action == "merge" and kind and before.items and step.item in before.items.names:
            thresholds_k = before.items.thresholds_ik[before.items.names.index(step.item)]
            found.setdefault(kind, (f"{kind}: {_titled(fit, step.item)}", thresholds_k))
    if not found or (start := fit.history[0].items) is None:
        return []
    gaps_i = np.nan_to_num(np.diff(start.thresholds_ik), nan=np.inf).min(axis=1)
    faulty = {step.item for step in fit.steps if step.action in ("merge", "drop", "split")}
    faulty_i = np.array([name in faulty for name in start.names])
    best = int(np.where(np.isinf(gaps_i) | faulty_i, 0, gaps_i).argmax())
    ordered = [(f"Ordered: {_titled(fit, start.names[best])}", start.thresholds_ik[best])]
    sound = 0 < gaps_i[best] < np.inf and not faulty_i[best]
    return [
        *(ordered if sound else ()),
        *(found[kind] for kind in _EXAMPLES.values() if kind in found),
    ]


def curve_grids(fit: RaschFit) -> Iterator[Figure]:
    if fit.short_form:
        title = "Threshold probability curves of the final set"
        items = _items(fit, fit.short_form.assessment.model)[:_MOST_PANELS]
        yield grid("final_curves", title, items, _THRESHOLDS, levels=False)
    if examples := _examples(fit):
        note = (
            "Each curve is one level's probability, before any merging. A sound level is the "
            f"likeliest answer over a fair range. {_AXES}"
        )
        yield grid("curve_examples", "Sound and faulty levels", examples, note, levels=True)
    start = fit.history[0].items
    items = _items(fit, start or fit.current.model)
    for first in range(0, len(items), _MOST_PANELS):
        own, more = items[first : first + _MOST_PANELS], f"_{first + 1}" * bool(first)
        which = f"items {first + 1} to {first + len(own)}" if len(own) < len(items) else "all items"
        when = " From the starting model." * bool(start and fit.steps)
        title, note = f"Category probability curves of {which}", f"{_AXES}{when}"
        yield grid(f"all_categories{more}", title, own, note, levels=True)
        title = f"Threshold probability curves of {which}"
        yield grid(f"all_thresholds{more}", title, own, f"{_THRESHOLDS}{when}", levels=False)
