"""Random coefficients as a reader thinks of them: means, standard deviations and correlations."""

import numpy as np
from scipy import special

from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.core.record import Floats, Record
from preflab.numerics.inference import Estimates


class MixingMoments(Record):
    """One class. Each array has rows of estimate, standard error, lower and upper 95% limit."""

    mean_4k: Floats
    median_4k: Floats
    sd_4k: Floats
    opposite_4k: Floats  # the share of people whose weight has the other sign from the mean's
    correlation_4c: Floats  # the upper triangle among the random coefficients, row by row

    @staticmethod
    def by_delta_method(distribution: MixingDistribution, own: Estimates) -> "MixingMoments":
        signs_k = np.sign(distribution.moments(own.point_p)[0])
        found = own.apply(lambda theta_p: _quantities(distribution, theta_p, signs_k))
        low, high = found.interval()
        size = distribution.size
        sd, opposite, correlation = np.s_[2 * size : 3 * size, 3 * size : 4 * size, 4 * size :]
        low[sd] = np.maximum(low[sd], 0)
        low[opposite], high[opposite] = np.clip([low[opposite], high[opposite]], 0, 1)
        low[correlation], high[correlation] = np.clip([low[correlation], high[correlation]], -1, 1)
        return MixingMoments._of(np.array([found.values, found.se, low, high]), size)

    @staticmethod
    def of_draws(distribution: MixingDistribution, theta_bp: Floats) -> "MixingMoments":
        signs_k = np.sign(theta_bp[:, : distribution.size].mean(axis=0))
        return MixingMoments._of(
            posterior_rows(_quantities(distribution, theta_bp, signs_k)), distribution.size
        )

    @staticmethod
    def _of(rows_4m: Floats, size: int) -> "MixingMoments":
        parts = np.split(rows_4m, size * np.arange(1, 5), axis=1)
        return MixingMoments(**dict(zip(MixingMoments.model_fields, parts, strict=True)))


def posterior_rows(draws_bm: Floats) -> Floats:
    """The mean, standard deviation and central 95% interval of draws, (4, m)."""
    limits_2m = np.quantile(draws_bm, [0.025, 0.975], axis=0)
    return np.vstack([draws_bm.mean(axis=0), draws_bm.std(axis=0, ddof=1), limits_2m])


def correlated_pairs(distribution: MixingDistribution) -> list[tuple[int, int]]:
    """With a single factor every correlation is 1 or -1, and the loadings say more."""
    if distribution.form == "one-factor":
        return []
    free_kd = distribution.loadings(np.ones(distribution.parameters))
    return [(k, other) for k, other in np.argwhere(np.triu(free_kd @ free_kd.T, 1)).tolist()]


def _quantities(distribution: MixingDistribution, theta_p: Floats, signs_k: Floats) -> Floats:
    mean_k, covariance_kk = distribution.moments(theta_p)
    sd_k = np.sqrt(np.diagonal(covariance_kk, axis1=-2, axis2=-1))
    median_k = distribution.coefficients(theta_p, np.zeros((distribution.dimensions, 1)))[..., 0]
    unit_k = np.maximum(sd_k, 1e-150)
    opposite_k = np.where(distribution.multipliers_k, 0.0, special.ndtr(-signs_k * mean_k / unit_k))
    first, second = np.array(correlated_pairs(distribution), dtype=np.intp).reshape(-1, 2).T
    correlation_c = covariance_kk[..., first, second] / (unit_k[..., first] * unit_k[..., second])
    return np.concatenate([mean_k, median_k, sd_k, opposite_k, correlation_c], axis=-1)
