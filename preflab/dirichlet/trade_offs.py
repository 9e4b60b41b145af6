"""The Dirichlet weights as a linear utility, from which trade-offs follow as for choices."""

from collections.abc import Sequence

import numpy as np

from preflab.choice.data.coding import Coding, Factor
from preflab.core.analysis import Fit
from preflab.core.record import Floats
from preflab.core.result import Addition, View
from preflab.core.units import UNSTATED_UNIT
from preflab.dirichlet.estimate import DirichletFit, Means
from preflab.dirichlet.swings import Swing, lengths
from preflab.tradeoffs.linear_utility import DRAWS, Group, LinearUtility
from preflab.tradeoffs.report import trade_off_addition


def linear_coding(swings: Sequence[Swing]) -> Coding:
    factors = tuple(
        Factor(
            name=swing.column,
            title=swing.title,
            role="attribute",
            values=tuple(np.linspace(min(swing.ends), max(swing.ends), 5).tolist()),
            unit=swing.unit if swing.stated else UNSTATED_UNIT,
        )
        for swing in swings
    )
    return Coding(factors=factors, terms=tuple((k,) for k in range(len(factors))))


def group_of_weights(
    name: str, swings: Sequence[Swing], means: Means, people_nk: Floats | None = None
) -> Group:
    """A weight over the length of its range is the value of one unit: a coefficient."""
    lengths_k = lengths(swings)
    slopes = means.estimates.linear(np.diag(1 / lengths_k))
    people_nk = None if people_nk is None else people_nk / lengths_k
    if not len(means.resampled_bk):
        return Group.of(name, slopes, people_nk)
    return Group(name, slopes, means.resampled_bk / lengths_k, True, people_nk)


def of_weights(fit: DirichletFit) -> LinearUtility:
    people_nk = np.exp(np.maximum(fit.draw_log_weights(2 * DRAWS, 1), -100))
    group = group_of_weights("", fit.swings, fit.fitted, people_nk)
    return LinearUtility(linear_coding(fit.swings), [group], group.means.point_p, directed=True)


def trade_offs(fit: Fit, view: View) -> Addition | None:
    if isinstance(fit, DirichletFit) and fit.converged:
        return trade_off_addition(of_weights(fit), view)
    return None
