"""The section that this family adds to the result of every model of preferences."""

from preflab.core.analysis import Fit
from preflab.core.result import Addition, View


def trade_offs(fit: Fit, view: View) -> Addition | None:
    # Every result passes through here, and those of other families should not wait for imports.
    families = ("preflab.choice.", "preflab.weights.")
    if not any(kind.__module__.startswith(families) for kind in type(fit).__mro__):
        return None
    from preflab.choice.population import ChoiceFit
    from preflab.dirichlet.estimate import DirichletFit
    from preflab.tradeoffs import linear_utility as valuation
    from preflab.tradeoffs.report import trade_off_addition

    if isinstance(fit, ChoiceFit) and len(fit.sample.coding.attributes) > 1:
        traded = valuation.of_choices(fit.population(view))
        return trade_off_addition(traded, view) if traded else None
    if isinstance(fit, DirichletFit) and fit.converged:
        return trade_off_addition(valuation.of_weights(fit), view)
    return None
