"""Relative attribute importance: each attribute's utility range over the sum of the ranges."""

import numpy as np

from preflab.choice.coding import Coding
from preflab.choice.weights import Weights, level_names
from preflab.core.figure import Axis, Figure, Series
from preflab.core.record import Floats
from preflab.core.table import Field, Table
from preflab.numerics.fields import interval_fields
from preflab.numerics.inference import Z95, Estimates

SECTION = "Importance"


def importance(coding: Coding, every_level: Estimates) -> Floats:
    """Rows of estimate, SE, lower and upper limit, with a column per attribute."""
    ranges_af = []
    for attribute in coding.attributes:
        profiles_lf = coding.profiles(attribute)
        utility_l = profiles_lf @ every_level.point_p
        order_l = np.argsort(utility_l, kind="stable")
        ranges_af.append(profiles_lf[order_l[-1]] - profiles_lf[order_l[0]])
    ranges = every_level.linear(np.array(ranges_af))
    total = ranges.values.sum()
    if not total > 0:
        return np.full((4, len(ranges_af)), np.nan)
    share_a = ranges.values / total
    se_a = ranges.derive(share_a, (np.eye(len(share_a)) - share_a[:, None]) / total).se
    return np.array([share_a, se_a, *np.clip([share_a - Z95 * se_a, share_a + Z95 * se_a], 0, 1)])


def importance_items(weights: Weights, of_means: bool = False) -> list[Table | Figure]:
    coding, names = weights.coding, weights.names
    factors = [coding.factors[index] for index in coding.attributes]
    if len(factors) < 2:
        return []
    found = [importance(coding, part) for part in weights.every_level]
    titles = [factor.title for factor in factors]
    spans = [
        ", ".join(levels) if factor.levels else f"{levels[0]} to {levels[-1]}"
        for factor in factors
        for levels in [level_names(factor)]
    ]
    share, se, low, high = np.hstack(found)
    note = (
        "An attribute's utility range over the sum of all the ranges, with delta-method 95% "
        "intervals. It holds only for the levels shown: a wider range would weigh more."
    )
    if any(factor.role == "constant" for factor in coding.factors):
        note += " Constants are not attributes, and are left out."
    if of_means:
        note += " It is that of the mean weights, and understates what people disagree on."
    groups = [name for name in names for _ in factors]
    table = Table(
        "importance",
        f"Relative importance{weights.suffix}",
        [
            Field(
                "group", weights.noun.title(), groups, "text", grouping=True, hidden=len(names) == 1
            ),
            Field("attribute", "Attribute", titles * len(names), "text"),
            Field("levels", "Levels shown", spans * len(names), "text"),
            Field("importance", "Importance", share, "percent"),
            Field("se", "SE", se, "percent"),
            *interval_fields(low, high, "percent"),
        ],
        note=note,
        section=SECTION,
        use="main" if len(names) == 1 else "detail",
    )
    places = np.arange(len(factors), dtype=float)
    figure = Figure(
        "importance",
        f"Relative importance{weights.suffix}",
        Axis(categories=titles),
        Axis("Relative importance", percent=True),
        [
            Series(name, "bars", places, rows[0], low=rows[2], high=rows[3])
            for name, rows in zip(names, found, strict=True)
        ],
        note="Lines are 95% confidence intervals.",
        section=SECTION,
        horizontal=True,
    )
    return [figure, table]
