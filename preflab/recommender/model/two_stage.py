"""The paper's comparison: one mixed model for everybody, then k-means on the predicted partworths.

Axes: n patients, p partworths, k clusters, t treatments.
"""

from dataclasses import dataclass

import numpy as np

from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints
from preflab.numerics.kmeans import kmeans
from preflab.recommender.model.likelihood import Ratings

_MOST_STEPS = 500


@dataclass(frozen=True)
class MixedModel:
    mean_p: Floats
    covariance_pq: Floats
    noise: float  # s^2
    partworths_np: Floats
    converged: bool

    def in_units_of(self, unit: float) -> "MixedModel":
        return MixedModel(
            self.mean_p / unit,
            self.covariance_pq / unit**2,
            self.noise / unit**2,
            self.partworths_np / unit,
            self.converged,
        )


def fit_mixed_model(ratings: Ratings) -> MixedModel:
    """Maximum likelihood by the EM algorithm (Laird and Ware 1982), for ratings of size about 1."""
    size, people = ratings.cross_pn.shape
    groups = ratings.products_pqg.shape[2]
    members_g = np.bincount(np.broadcast_to(np.arange(groups)[ratings.group_n], people))
    mean_p, covariance_pq, noise, before = np.zeros(size), np.eye(size) / size, 0.5, -np.inf
    for _ in range(_MOST_STEPS):
        precision_1pq = np.linalg.inv(covariance_pq)[None]
        given = ratings.given(
            mean_p[None], precision_1pq, np.linalg.slogdet(precision_1pq)[1], np.array([noise])
        )
        beta_1pn, value = given.partworths(), given.log_likelihood_mn.sum()
        if converged := value - before < 1e-7 * people:
            break
        root_pqg, before = given.root_pqmg[:, :, 0], value
        doubt_pqg = np.einsum("rpg,rqg,g->pqg", root_pqg, root_pqg, members_g)
        mean_p = beta_1pn[0].mean(axis=1)
        gap_pn = beta_1pn[0] - mean_p[:, None]
        covariance_pq = (gap_pn @ gap_pn.T + doubt_pqg.sum(axis=2)) / people + 1e-9 * np.eye(size)
        squares = ratings.residual_squares(beta_1pn)[0] + (doubt_pqg * ratings.products_pqg).sum()
        noise = max(squares / ratings.count_n.sum(), 1e-8)
    return MixedModel(mean_p, covariance_pq, noise, beta_1pn[0].T, bool(converged))


def partition(model: MixedModel, clusters: int, starts: int, seed: int, progress: Progress) -> Ints:
    # Rounded, so that a change of units, which moves only the last digits, gives the same groups.
    points_np = model.partworths_np.round(6)
    return kmeans(points_np, clusters, starts=starts, seed=seed, progress=progress).cluster_n


def best_by_cluster(cluster_n: Ints, treatment_n: Ints, outcome_n: Floats, fewest: int) -> Ints:
    """For each patient, the treatment with their cluster's best mean; -1 if it has too few."""
    known_n = treatment_n >= 0
    shape = (cluster_n.max() + 1, max(treatment_n.max() + 1, 1))
    counts_kt, totals_kt = np.zeros((2, *shape))
    np.add.at(counts_kt, (cluster_n[known_n], treatment_n[known_n]), 1)
    np.add.at(totals_kt, (cluster_n[known_n], treatment_n[known_n]), outcome_n[known_n])
    means_kt = np.where(counts_kt >= fewest, totals_kt / np.maximum(counts_kt, 1), -np.inf)
    comparable_k = (counts_kt >= fewest).sum(axis=1) >= min(2, shape[1])
    return np.where(comparable_k, means_kt.argmax(axis=1), -1)[cluster_n]
