"""Measures that help to choose a number of clusters. Axes: n people, k clusters, v variables."""

from collections.abc import Sequence

import numpy as np

from preflab.core.problem import InputError
from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints
from preflab.numerics.contingency import adjusted_rand, cross_counts
from preflab.numerics.kmeans import Partition, kmeans

SILHOUETTE_PEOPLE = 3000
RESAMPLES = 20
RESAMPLED_PEOPLE = 1000
_CHUNK_CELLS = 1_000_000


def _squared_distances(left_nv: Floats, right_mv: Floats) -> Floats:
    cross_nm = (left_nv**2).sum(axis=1)[:, None] - 2 * left_nv @ right_mv.T
    return np.maximum(cross_nm + (right_mv**2).sum(axis=1), 0)


def silhouettes(
    points_nv: Floats, partitions: Sequence[Partition], progress: Progress
) -> list[float]:
    """Rousseeuw's (1987) mean widths, of evenly spaced people if there are very many."""
    people = len(points_nv)
    order_n = np.lexsort(points_nv.T)
    rows = order_n[np.linspace(0, people - 1, min(people, SILHOUETTE_PEOPLE)).round().astype(int)]
    members = np.hstack([np.eye(len(p.sizes_k))[p.cluster_n] for p in partitions])
    sums = []
    for chunk in np.array_split(rows, min(len(rows), 1 + len(rows) * people // _CHUNK_CELLS)):
        progress.check()
        sums.append(np.sqrt(_squared_distances(points_nv[chunk], points_nv)) @ members)
    ends = np.cumsum([len(p.sizes_k) for p in partitions])
    widths = []
    for partition, sums_nk in zip(partitions, np.hsplit(np.vstack(sums), ends[:-1]), strict=True):
        own_nk = partition.cluster_n[rows, None] == np.arange(len(partition.sizes_k))
        if own_nk.all():
            widths.append(np.nan)
            continue
        others_n = partition.sizes_k[partition.cluster_n[rows]] - 1
        inside_n = sums_nk[own_nk] / np.maximum(others_n, 1)
        nearest_n = np.where(own_nk, np.inf, sums_nk / partition.sizes_k).min(axis=1)
        width_n = (nearest_n - inside_n) / np.maximum(nearest_n, inside_n)
        widths.append(float((width_n * (others_n > 0)).mean()))
    return widths


def held_out_hits(own_n: Ints, nearest_n: Ints, drawn: Ints, clusters: int) -> Floats:
    """For each person not drawn, 1 if the nearest of a sample's centres is their own cluster's.

    A centre stands for the commonest cluster among the people drawn who are nearest to it.
    """
    counts_kk = cross_counts(own_n[drawn], nearest_n[drawn], (clusters, clusters))
    predicted_n = counts_kk.argmax(axis=0)[nearest_n]
    return np.delete(predicted_n == own_n, drawn).astype(float)


def resampled(
    points_nv: Floats, partition: Partition, seed: int, progress: Progress
) -> tuple[float, float]:
    """The mean adjusted Rand index against bootstrap samples' partitions, and the hit rate."""
    clusters, order_n = len(partition.sizes_k), np.lexsort(points_nv.T)
    if clusters == 1:
        return np.nan, np.nan
    random, found = np.random.default_rng(seed), []
    hits, held_out = 0.0, 0
    for index in range(RESAMPLES):
        part = progress.part(index / RESAMPLES, (index + 1) / RESAMPLES)
        drawn = order_n[random.integers(len(order_n), size=min(len(order_n), RESAMPLED_PEOPLE))]
        try:
            again = kmeans(points_nv[drawn], clusters, starts=5, seed=seed + index, progress=part)
        except InputError:  # the sample holds too few different people
            found.append(0.0)
            held_out += len(order_n) - len(np.unique(drawn))
            continue
        nearest_n = _squared_distances(points_nv, again.centres_kv).argmin(axis=1)
        found.append(adjusted_rand(cross_counts(partition.cluster_n, nearest_n, (clusters,) * 2)))
        hit_m = held_out_hits(partition.cluster_n, nearest_n, drawn, clusters)
        hits, held_out = hits + float(hit_m.sum()), held_out + len(hit_m)
    return float(np.mean(found)), hits / held_out if held_out else np.nan


def calinski_harabasz(partition: Partition) -> float:
    clusters, people, within = len(partition.sizes_k), len(partition.cluster_n), partition.within_ss
    if clusters == 1 or within <= 1e-12 * partition.total_ss:
        return np.nan
    return (partition.total_ss - within) / (clusters - 1) / (within / (people - clusters))
