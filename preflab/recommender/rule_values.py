"""Mean satisfaction if everyone had what a rule advises, from patients who had what they had.

Each estimator gives the value and its influence values, whose norm is its standard error.
Axes: n patients with an outcome, v covariate columns, x regressors.
"""

import numpy as np

from preflab.core.record import Floats, Ints

_RIDGE = 0.01  # of one patient: it settles only cells that nobody is in


def weighted_value(advised_n: Ints, had_n: Ints, outcome_n: Floats) -> tuple[float, Floats]:
    """For a trial: those who had it, weighted by the inverse of how often it was given (Hájek)."""
    weights_n = (advised_n == had_n) * len(had_n) / np.bincount(had_n)[had_n]
    if not weights_n.any():
        return np.nan, np.full(len(had_n), np.nan)
    value = float(np.average(outcome_n, weights=weights_n))
    return value, weights_n * (outcome_n - value) / weights_n.sum()


def standardised_value(
    advised_n: Ints, had_n: Ints, outcome_n: Floats, group_n: Ints, z_nv: Floats
) -> tuple[float, Floats]:
    """By regression standardisation (the g-formula of Robins 1986, Math. Model. 7, 1393-1512).

    Satisfaction is linear in the covariates, with a mean for each group and treatment. The groups
    stand for patients' preferences, which may have guided their treatment too.
    """
    group_n = np.unique(group_n, return_inverse=True)[1]
    groups, treatments = group_n.max() + 1, max(had_n.max(), advised_n.max()) + 1

    def regressors(treatment_n: Ints) -> Floats:
        cells_nx = np.eye(groups * treatments)[group_n * treatments + treatment_n]
        return np.hstack([cells_nx, np.eye(treatments)[treatment_n], np.eye(groups)[group_n], z_nv])

    x_nx, wanted_nx = regressors(had_n), regressors(advised_n)
    ridge_x = np.where(np.arange(x_nx.shape[1]) < groups * treatments, _RIDGE, 1e-6)
    solver_xn = np.linalg.solve(x_nx.T @ x_nx + np.diag(ridge_x), x_nx.T)
    beta_x, leverage_n = solver_xn @ outcome_n, (x_nx * solver_xn.T).sum(axis=1)
    residuals_n = (outcome_n - x_nx @ beta_x) / np.sqrt(np.maximum(1 - leverage_n, 1e-3))  # HC2
    predicted_n = wanted_nx @ beta_x
    value = float(predicted_n.mean())
    sampling_n = (predicted_n - value) / len(had_n)
    return value, wanted_nx.mean(axis=0) @ solver_xn * residuals_n + sampling_n
