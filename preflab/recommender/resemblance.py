"""Whether a patient's ratings resemble any phenotype's.

Phenotype probabilities sum to 1 however far the ratings lie from all of them, so they cannot tell.
Under the model, the squared Mahalanobis distance of r ratings from the patient's own phenotype is
chi-squared on r degrees of freedom. Axes: n patients, k phenotypes.
"""

import numpy as np
from scipy import special

from preflab.core.record import Bools, Floats
from preflab.recommender.model.likelihood import Ratings
from preflab.recommender.model.run_chains import Draws

MOST_DECLINED = 0.01  # of ordinary patients
_TAIL = 0.002  # well inside that, since the parameters are estimates
# A normal's 99.8th percentile lies so many times as far from the median as its 90th.
_TAIL_REACH = 2.25
_FEWEST_ALIKE = 8  # fewer ratings can be the same by chance on a coarse scale


def misfit(draws: Draws, ratings: Ratings) -> Floats:
    """The distance from the nearest phenotype over its limit; infinite for a straight-liner."""
    distances_kn = ratings.distances(
        draws.mean_kp.mean(axis=0), draws.precision_kpq.mean(axis=0), float(draws.noise.mean())
    )
    ratio_n = distances_kn.min(axis=0) / special.chdtri(ratings.count_n, _TAIL)
    return np.where(ratings.alike_n & (ratings.count_n >= _FEWEST_ALIKE), np.inf, ratio_n)


def tolerated_misfit(misfit_n: Floats) -> float:
    """Above 1 where the study's patients differ in how noisily they rate, as the model's do not.

    It is projected from the bulk of them, so that a few careless ones do not raise it.
    """
    logs = np.log(np.maximum(misfit_n[np.isfinite(misfit_n)], 1e-9))
    if not len(logs):
        return 1.0
    median, high = np.quantile(logs, [0.5, 0.9])
    return max(1.0, float(np.exp(median + _TAIL_REACH * (high - median))))


def more_than_chance(atypical_n: Bools) -> bool:
    return bool(special.bdtrc(atypical_n.sum() - 1, len(atypical_n), MOST_DECLINED) < 0.05)
