"""Finding items that are worded the other way round.

Axes: n persons, i items.
"""

import numpy as np

from preflab.core.record import Bools, Floats, Ints
from preflab.rasch.fit_statistics.classical import correlations

_CLEAR_Z, _LIKELY_Z = 3.5, 2.0
_LEAST_REST_CORRELATION = 0.15
# Items whose trait is less strongly opposed than this measure something else.
_LEAST_OPPOSITION = 0.5
SOME_OPPOSITION = 0.25  # enough to ask


def running_backwards(level_ni: Ints, flipped_i: Bools, least: float = _LEAST_OPPOSITION) -> Bools:
    """Items that measure the others' trait from its other end.

    The first principal component proposes them. It gives the items of an unrelated trait one sign
    too, and they vouch for each other, so they must also oppose the items that run forwards.
    """
    answered_ni = level_ni >= 0
    x_ni = np.where(answered_ni, np.where(flipped_i, -level_ni, level_ni), np.nan)
    r_ii = np.nan_to_num(correlations(x_ni))
    loading_i = np.linalg.eigh(r_ii)[1][:, -1]
    # The way that most items run is forwards; on a tie, the way of the first.
    side_i = np.sign(loading_i * (np.sign(np.sign(loading_i).sum()) or np.sign(loading_i[0]) or 1))
    turned_ii = r_ii * side_i * side_i[:, None]
    with_rest_i = turned_ii.sum(axis=1) - np.diag(turned_ii)
    rest_variance_i = turned_ii.sum() - 2 * with_rest_i - np.diag(turned_ii)
    rest_r_i = with_rest_i / np.sqrt(np.maximum(rest_variance_i, 1e-9))
    se_i = 1 / np.sqrt(np.maximum(answered_ni.sum(axis=0), 1))
    forward_i = (side_i > 0) & (np.diag(r_ii) > 0)
    forward_sd = np.sqrt(max(forward_i @ r_ii @ forward_i, 1e-9))
    found_i: Bools = (
        (side_i < 0)
        & ~flipped_i
        & (rest_r_i > np.maximum(_CLEAR_Z * se_i, _LEAST_REST_CORRELATION))
        & (-(r_ii @ forward_i) / forward_sd > _LIKELY_Z * se_i)
    )
    if not found_i.any():
        return found_i
    sums_r = found_i @ r_ii @ forward_i / (forward_sd * np.sqrt(abs(found_i @ r_ii @ found_i)))
    clear = -sums_r > _CLEAR_Z * se_i[found_i].mean()
    return found_i & (clear and _opposition(r_ii, found_i, forward_i) >= least)


def _opposition(r_ii: Floats, first_i: Bools, second_i: Bools) -> float:
    """Minus the correlation of two sets' traits. A lone item counts as good as the other set's."""
    within = [
        max(r_ii[np.ix_(own_i, own_i)][np.triu_indices(own_i.sum(), 1)].mean(), 1e-9)
        for own_i in (first_i, second_i)
        if own_i.sum() > 1
    ]
    between = r_ii[np.ix_(first_i, second_i)].mean()
    return float(-between / np.exp(np.log(within).mean())) if within else 1.0
