"""The figures of a Rasch analysis. Axes: t points of the scale, i parts, k thresholds."""

import numpy as np

from preflab.core.figure import Axis, Figure, Series
from preflab.core.record import Floats
from preflab.rasch.estimate import RaschFit
from preflab.rasch.fit_statistics.residuals import GroupTest
from preflab.rasch.model.item_changes import score_labels
from preflab.rasch.model.likelihood import score_probabilities
from preflab.rasch.model.persons import Moments

_MEASURE = "Person measure (logits)"
_PROBABILITY = Axis("Probability", limits=(0, 1))
_CURVES = "Curves"


def _grid(fit: RaschFit) -> Floats:
    """One range for every item, so that they can be compared."""
    thresholds_ik = fit.current.model.thresholds_ik
    return np.linspace(np.nanmin(thresholds_ik) - 2.5, np.nanmax(thresholds_ik) + 2.5, 121)


def _own(fit: RaschFit, i: int) -> tuple[str, Floats, list[str]]:
    """A part's name, its thresholds as (1, k), and the names of its scores."""
    model = fit.current.model
    part = model.parts[i]
    labels = score_labels(fit.item(part.item).levels, part.scores)
    return part.name, model.thresholds_ik[i : i + 1, : part.top], labels


def category_curves(fit: RaschFit, i: int) -> Figure:
    (name, thresholds_ik, labels), theta_t = _own(fit, i), _grid(fit)
    p_tx = score_probabilities(thresholds_ik, theta_t)[0][:, 0]
    return Figure(
        f"categories_{name}",
        f"Category probabilities, {name}",
        Axis(_MEASURE, guides=thresholds_ik[0].tolist()),
        _PROBABILITY,
        [Series(label, "line", theta_t, p_t) for label, p_t in zip(labels, p_tx.T, strict=True)],
        note="Each level should be the likeliest somewhere. Upright lines mark the thresholds.",
        section=_CURVES,
    )


def threshold_curves(fit: RaschFit, i: int) -> Figure:
    (name, thresholds_ik, labels), theta_t = _own(fit, i), _grid(fit)
    return Figure(
        f"thresholds_{name}",
        f"Threshold probabilities, {name}",
        Axis(_MEASURE),
        Axis("Probability", limits=(0, 1), guides=[0.5]),
        [
            Series(
                f"{labels[k]} → {labels[k + 1]}", "line", theta_t, 1 / (1 + np.exp(at - theta_t))
            )
            for k, at in enumerate(thresholds_ik[0])
        ],
        note="The chance of the higher of two adjacent levels. The curves should stand in order "
        "and well apart.",
        section=_CURVES,
    )


def characteristic_curve(fit: RaschFit, i: int, by: GroupTest | None = None) -> Figure:
    (name, thresholds_ik, labels), theta_t = _own(fit, i), _grid(fit)
    expected_t = Moments.at(thresholds_ik, theta_t).mean[:, 0]
    series = [Series("Expected", "line", theta_t, expected_t, colour=6)]
    samples = (
        zip(by.labels, by.observed, strict=True) if by else [("Observed", fit.current.observed)]
    )
    for colour, (label, observed) in enumerate(samples):
        if (filled_c := observed.count[:, i] > 0).any():
            sizes = [f"n = {count:,.0f}" for count in observed.count[filled_c, i]]
            x, y = observed.theta[filled_c, i], observed.score[filled_c, i]
            colour += colour >= 6
            series.append(
                Series(label, "linked" if by else "points", x, y, colour=colour, labels=sizes)
            )
    return Figure(
        f"by_{by.name}_{name}" if by else f"curve_{name}",
        f"Characteristic curve by {by.name}, {name}" if by else f"Characteristic curve, {name}",
        Axis(_MEASURE),
        Axis("Item score", limits=(0, len(labels) - 1)),
        series,
        note="Points are the class intervals' mean scores. "
        + ("The groups should coincide." if by else "They should follow the curve."),
        section=_CURVES,
    )


def threshold_map(fit: RaschFit) -> Figure:
    model = fit.current.model
    order = np.argsort(model.location_i, kind="stable")
    place = np.arange(len(order), dtype=float)
    flags = np.where(model.disordered_i, " *", "")
    return Figure(
        "threshold_map",
        "Threshold map",
        Axis(categories=[model.names[i] + flags[i] for i in order]),
        Axis("Threshold (logits)", guides=[0]),
        [
            Series(f"Threshold {k + 1}", "points", place, thresholds_i[order])
            for k, thresholds_i in enumerate(model.thresholds_ik.T)
        ],
        note="Items are in the order of their locations. * Disordered thresholds.",
        section="Thresholds",
        horizontal=True,
    )


def person_item_map(fit: RaschFit) -> Figure:
    model, wle_n = fit.current.model, fit.current.persons.wle
    wle_n = wle_n[~np.isnan(wle_n)]
    width = 0.25 if len(np.unique(wle_n)) > 100 else 0.5
    bins, counts = np.unique(np.floor(wle_n / width), return_counts=True)
    edges = np.arange(bins[0], bins[-1] + 2) * width
    people = np.bincount((bins - bins[0]).astype(int), counts).astype(float)
    # An outline, since Excel would put bars, and the thresholds with them, on a category axis.
    outline = np.pad(np.repeat(people, 2), 1)
    x = np.repeat(edges, 2)
    series = [Series("People", "line", x, outline, low=0 * outline, high=outline, colour=6)]
    # Thresholds hang below the axis, stacked where they would overlap.
    depth_ik, piles = np.zeros(model.thresholds_ik.shape), dict[int, int]()
    for k, i in np.argwhere(~np.isnan(model.thresholds_ik.T)):
        pile = int(model.thresholds_ik[i, k] // 0.25)
        depth_ik[i, k] = piles[pile] = piles.get(pile, 0) + 1
    unit = 0.6 * people.max() / max(depth_ik.max(), 6)
    for k, (at_i, depth_i) in enumerate(zip(model.thresholds_ik.T, depth_ik.T, strict=True)):
        name, colour = f"Threshold {k + 1}", k + (k >= 6)
        series.append(
            Series(name, "points", at_i, -unit * depth_i, labels=model.names, colour=colour)
        )
    return Figure(
        "person_item_map",
        "Person-item map",
        Axis("Logits"),
        Axis("People", guides=[0], hidden=True),
        series,
        note=f"Above, people's measures (the highest step holds {people.max():,.0f}); below, the "
        "items' thresholds. People are measured best where there are thresholds.",
        section="Summary",
    )


def information_curve(fit: RaschFit) -> Figure:
    model, theta_t = fit.current.model, _grid(fit)
    items = [part.item for part in model.parts]
    share_i = np.array([1 / items.count(item) for item in items])
    information_t = Moments.at(model.thresholds_ik, theta_t).variance @ share_i
    errors = [f"Standard error {se:.2f}" for se in information_t**-0.5]
    return Figure(
        "information",
        "Test information",
        Axis(_MEASURE),
        Axis("Information", limits=(0, 1.05 * information_t.max())),
        [Series("Information", "line", theta_t, information_t, labels=errors)],
        note="For someone who answers every item. A measure's standard error is one over the "
        "square root of the information.",
        section="People",
    )
