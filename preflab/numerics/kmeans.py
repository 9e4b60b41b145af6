"""k-means: the partition of rows with the least sum of squares about its centres.

Equal rows move together, which finds the best partition of a few ordinal items far more often
than moving one person at a time. Starts are drawn by k-means++ (Arthur and Vassilvitskii 2007)
and improved by Hartigan's (1975) exact transfers, many at a time.
Axes: s starts, n rows, m distinct rows, k clusters, v variables.
"""

import numpy as np

from preflab.core.problem import counted, refuse
from preflab.core.progress import SILENT, Progress
from preflab.core.record import Floats, Ints, Record
from preflab.numerics.grouping import distinct_rows

_CELLS = 2**17  # distances computed at once, which keeps a batch of starts in the cache
_MOST_STEPS = 1000
_TIE = 1e-10  # of the total sum of squares


class Partition(Record):
    """Clusters are numbered from 0 by falling size."""

    cluster_n: Ints
    centres_kv: Floats
    sizes_k: Floats  # rows, or their summed weights
    within_k: Floats  # each cluster's sum of squares
    total_ss: float
    starts: int
    reached_best: int

    @property
    def within_ss(self) -> float:
        return float(self.within_k.sum())

    def reordered(self, order_k: Ints) -> "Partition":
        """The same clusters, with cluster `order_k[0]` first."""
        return self.replace(
            cluster_n=np.argsort(order_k)[self.cluster_n],
            centres_kv=self.centres_kv[order_k],
            sizes_k=self.sizes_k[order_k],
            within_k=self.within_k[order_k],
        )


def kmeans(
    points_nv: Floats,
    clusters: int,
    *,
    weights_n: Floats | None = None,
    starts: int | None = None,
    seed: int = 1,
    progress: Progress = SILENT,
) -> Partition:
    """The best of `starts` searches: by default 400, and fewer (at least 10) on large data.

    Points must be finite and weights positive. The order of the rows changes nothing.
    """
    group_n, member_m = distinct_rows(points_nv.T)
    size = len(member_m)
    if clusters > size:
        raise refuse(
            f"{counted(clusters, 'cluster')} cannot be formed from "
            f"{counted(size, 'different set of values', 'different sets of values')}.",
            "The number of clusters",
            f"Ask for {size} or fewer.",
        )
    weight_m = np.bincount(group_n, weights_n).astype(float)
    mean_v = weight_m @ points_nv[member_m] / weight_m.sum()
    points_mv = points_nv[member_m] - mean_v
    total = float(weight_m @ (points_mv**2).sum(axis=1))
    starts = starts or (1 if clusters == 1 else int(np.clip(200_000 // size, 10, 400)))
    random = np.random.default_rng([seed, clusters])
    batch = max(1, _CELLS // (size * clusters))
    reached: list[float] = []
    for first in range(0, starts, batch):
        count = min(batch, starts - first)
        progress.update(first / starts)
        cluster_sm = _spread_starts(points_mv, weight_m, random.random((count, clusters)))
        between_s = _descend(points_mv, weight_m, cluster_sm, clusters, _TIE * total, progress)
        top = int(np.argmax(between_s >= between_s.max() - _TIE * total))
        if not reached or between_s[top] > max(reached) + _TIE * total:
            cluster_m = cluster_sm[top]
        reached += between_s.tolist()
    sizes_sk, centres_skv = _centres(points_mv, weight_m, cluster_m[None], clusters)
    squares_m = weight_m * ((points_mv - centres_skv[0, cluster_m]) ** 2).sum(axis=1)
    found = Partition(
        cluster_n=cluster_m[group_n],
        centres_kv=centres_skv[0] + mean_v,
        sizes_k=sizes_sk[0],
        within_k=np.bincount(cluster_m, squares_m, clusters).astype(float),
        total_ss=total,
        starts=starts,
        reached_best=int((np.array(reached) >= max(reached) - 10 * _TIE * total).sum()),
    )
    return found.reordered(np.lexsort((*found.centres_kv.T, -found.sizes_k)))


def _spread_starts(points_mv: Floats, weight_m: Floats, uniform_sk: Floats) -> Ints:
    """First partitions (s, m), around seeds drawn with a preference for rows far apart."""
    count = len(uniform_sk)
    length_m = (points_mv**2).sum(axis=1)
    nearest_sm = np.full((count, len(points_mv)), np.inf)
    cluster_sm = np.zeros(nearest_sm.shape, dtype=np.intp)
    for cluster, uniform_s in enumerate(uniform_sk.T):
        chance_sm = np.cumsum(weight_m * (nearest_sm if cluster else np.ones((count, 1))), axis=1)
        seed_s = (chance_sm < (uniform_s * chance_sm[:, -1])[:, None]).sum(axis=1)
        distance_sm = length_m + length_m[seed_s, None] - 2 * points_mv[seed_s] @ points_mv.T
        cluster_sm[distance_sm < nearest_sm] = cluster
        nearest_sm = np.clip(distance_sm, 0, nearest_sm)
    return cluster_sm


def _centres(
    points_mv: Floats, weight_m: Floats, cluster_sm: Ints, clusters: int
) -> tuple[Floats, Floats]:
    member_skm = (cluster_sm[:, None, :] == np.arange(clusters)[:, None]) * weight_m
    sizes_sk = member_skm.sum(axis=2)
    sums_skv = (member_skm.reshape(-1, len(weight_m)) @ points_mv).reshape(*sizes_sk.shape, -1)
    return sizes_sk, sums_skv / np.maximum(sizes_sk, 1e-300)[:, :, None]


def _descend(
    points_mv: Floats,
    weight_m: Floats,
    cluster_sm: Ints,
    clusters: int,
    tie: float,
    progress: Progress,
) -> Floats:
    """Improve the partitions in place until no transfer helps; return their between-cluster SS."""
    size = len(weight_m)
    terms_xm = np.vstack([-2 * points_mv.T, np.ones(size), (points_mv**2).sum(axis=1)])
    sizes_sk, centres_skv = _centres(points_mv, weight_m, cluster_sm, clusters)
    between_s = (sizes_sk * (centres_skv**2).sum(axis=2)).sum(axis=1)
    live_s = np.arange(len(cluster_sm))
    for _ in range(_MOST_STEPS):
        progress.check()
        own_sm, count = cluster_sm[live_s], len(live_s)
        factors_sk2 = np.stack([(centres_skv**2).sum(axis=2), np.ones(sizes_sk.shape)], axis=2)
        cost_rm = np.dstack([centres_skv, factors_sk2]).reshape(count * clusters, -1) @ terms_xm
        # Squared distances become changes in the sum of squares, with the centres following.
        home_sm = own_sm + clusters * np.arange(count)[:, None]
        cells_sm, size_sm = home_sm * size + np.arange(size), sizes_sk.take(home_sm)
        rest_sm = np.where(size_sm > weight_m * (1 + 1e-12), size_sm - weight_m, np.inf)
        saved_sm = cost_rm.take(cells_sm) * size_sm / rest_sm
        cost_rm /= 1 + weight_m / np.maximum(sizes_sk, 1e-100).reshape(-1, 1)
        cost_rm.put(cells_sm, np.inf)
        cost_skm = cost_rm.reshape(count, clusters, size)
        gain_sm = weight_m * (saved_sm - cost_skm.min(axis=1))
        start_i, row_i = np.nonzero(gain_sm > tie)
        if not len(start_i):
            break
        # Make every transfer that helps on its own. If together they do not, make only the best.
        new_sm = own_sm.copy()
        new_sm[start_i, row_i] = cost_skm[start_i, :, row_i].argmin(axis=1)
        going = np.unique(start_i)
        live_s, own_sm, new_sm = live_s[going], own_sm[going], new_sm[going]
        sizes_sk, centres_skv = _centres(points_mv, weight_m, new_sm, clusters)
        new_s = (sizes_sk * (centres_skv**2).sum(axis=2)).sum(axis=1)
        if (failed_s := (new_s <= between_s[live_s] + tie) | ~sizes_sk.all(axis=1)).any():
            best_sm = np.arange(size) == gain_sm[going[failed_s]].argmax(axis=1)[:, None]
            new_sm[failed_s] = np.where(best_sm, new_sm[failed_s], own_sm[failed_s])
            found = _centres(points_mv, weight_m, new_sm[failed_s], clusters)
            sizes_sk[failed_s], centres_skv[failed_s] = found
            new_s = (sizes_sk * (centres_skv**2).sum(axis=2)).sum(axis=1)
        cluster_sm[live_s], between_s[live_s] = new_sm, new_s
    return between_s
