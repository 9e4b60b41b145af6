"""Choices between health states that last for stated times, anchored on the QALY scale.

    U = b t + sum_l c_l x_l t,    so that a year at level l is worth 1 + c_l / b

Bansback, Brazier, Tsuchiya and Anis (2012), J. Health Econ. 31, 306-318.
Axes: f full columns, m ratios.
"""

import numpy as np

from preflab.choice.data.terms import duration_terms
from preflab.choice.population import ChoiceFit
from preflab.choice.report.preference_weights import SECTION
from preflab.core.analysis import Fit
from preflab.core.problem import warning
from preflab.core.record import Floats
from preflab.core.result import Addition, View
from preflab.core.table import Field, Table
from preflab.numerics.estimate_columns import estimate_fields
from preflab.numerics.inference import Estimates


def _ratios(every_level: Estimates, own: int, rows: list[int]) -> Estimates:
    weights_f = every_level.point_p
    ratios_m, identity_ff = weights_f[rows] / weights_f[own], np.eye(len(weights_f))
    slopes_mf: Floats = (identity_ff[rows] - np.outer(ratios_m, identity_ff[own])) / weights_f[own]
    return every_level.derive(ratios_m, slopes_mf)


def duration_ratios(fit: Fit, view: View) -> Addition | None:
    if not isinstance(fit, ChoiceFit) or not (found := duration_terms(fit.sample.coding)):
        return None
    population, (term, products) = fit.population(view), found
    coding, trading = population.coding, population.trading
    if not trading:
        return None
    columns = coding.columns()
    own = next(f for f, column in enumerate(columns) if column.term == term)
    rows = [f for f, column in enumerate(columns) if column.term in products and not column.zero]
    levels = [population.by_class[q].linear(coding.contrasts()) for q in trading]
    shown, title = [columns[f] for f in rows] * len(trading), columns[own].title
    groups = [population.names[q] for q in trading for _ in rows]
    note = (
        f"Each interaction's weight over that of {title}, with delta-method 95% intervals. If "
        f"{title} is the time spent in a health state and the levels coded zero are full health, "
        "these are decrements on the QALY scale."
    )
    if population.is_continuous:
        note += " They are ratios of mean weights."
    table = Table(
        "duration_ratios",
        f"Weights relative to {title}",
        [
            Field("group", "Group", groups, "text", grouping=True, hidden=not any(groups)),
            Field("attribute", "Attribute", [c.title for c in shown], "text", grouping=True),
            Field("level", "Level", [column.level for column in shown], "text"),
            Field("term", "Term", [column.name for column in shown], "text", hidden=True),
            *estimate_fields([_ratios(part, own, rows) for part in levels], "Ratio"),
        ],
        note=note,
        section=SECTION,
    )
    notes = []
    if not all(part.p_values[own] < 0.05 for part in levels):
        notes.append(warning(f"The weight of {title} is near zero: do not rely on ratios to it."))
    methods = f"Each interaction was divided by the weight of {title}, with delta-method intervals."
    return Addition([table], notes=notes, methods=methods)
