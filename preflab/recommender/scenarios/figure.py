"""The scenarios' true partworths, in panels side by side: the paper's Figure 4."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from preflab.core.figure import Figure, Series
from preflab.core.panels import Panel, Scale, in_panels
from preflab.core.problem import listing
from preflab.recommender.report.contours import CONTOURS, contours
from preflab.recommender.scenarios.fitted import ScenarioResult, ScenariosFit

SECTION = "Scenarios"
_ACROSS = 3


def contour_figure(fit: ScenariosFit, pair: Sequence[int]) -> Figure:
    """Scenarios with the same partworths share a panel."""
    alike: dict[bytes, list[int]] = {}
    for number, result in enumerate(fit.results, start=1):
        alike.setdefault(result.mean_kp.tobytes() + result.sd_kp.tobytes(), []).append(number)
    panels = [
        Panel(
            f"Scenario{'s' * (len(numbers) > 1)} {listing(numbers, 4)}",
            _rings(fit.results[numbers[0] - 1], pair),
        )
        for numbers in alike.values()
    ]
    points_2i = np.hstack([[ring.x, ring.y] for panel in panels for ring in panel.lines])
    margin_2 = 0.06 * np.ptp(points_2i, axis=1)
    x, y = map(Scale, points_2i.min(axis=1) - margin_2, points_2i.max(axis=1) + margin_2)
    across, up = (fit.differences[p] for p in pair)
    title, axes = "True partworths in each scenario", f"Across: {across}. Up: {up}"
    effects = [f"{r.adjusted_r2:.2f} in scenario {n}" for n, r in enumerate(fit.results, start=1)]
    return replace(
        in_panels("contours", title, panels, x, y, _ACROSS, axes),
        note=f"{CONTOURS} A partworth is the change in a rating for one more unit. The "
        f"adjusted R² of satisfaction on treatment was {listing(effects, 99)}.",
        section=SECTION,
    )


def _rings(result: ScenarioResult, pair: Sequence[int]) -> list[Series]:
    rings = []
    for k, (mean_p, sd_p) in enumerate(zip(result.mean_kp, result.sd_kp, strict=True)):
        covariance_22 = np.diag(sd_p**2)[np.ix_(pair, pair)]
        inner, outer = contours(mean_p[list(pair)], covariance_22, k)
        rings += [replace(inner, name=f"Phenotype {k + 1}"), outer]
    return rings
