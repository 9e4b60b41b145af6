import itertools

import numpy as np
import pandas as pd
import pytest

from preflab.core.problem import InputError
from preflab.core.progress import Cancelled, Progress
from preflab.numerics.kmeans import kmeans
from tests.support import answer_key, shared_path


@pytest.mark.parametrize("sample", ["arthritis", "desc2"])
@pytest.mark.parametrize("clusters", [3, 4, 5])
def test_reaches_the_best_known_sums_of_squares(sample, clusters):
    key = answer_key("rasch", "health-states-kmeans")
    file, columns = key["data"][sample].split(": ")
    path = shared_path("reference", "rasch", "health-states-kmeans", file)
    points = pd.read_csv(path)[columns.split(", ")].dropna().to_numpy(float)
    expected = key["values"][sample][f"k{clusters}"]
    for seed in range(3):
        found = kmeans(points, clusters, seed=seed)
        assert found.within_ss == pytest.approx(expected["within_ss"], abs=1e-3)
        assert list(found.sizes_k) == sorted(expected["sizes"], reverse=True)


def test_matches_a_search_of_every_partition():
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(7, 2)), random.uniform(0.5, 3, 7)

    def squares(labels):
        parts = [np.array(labels) == k for k in set(labels)]
        centred = [points[p] - np.average(points[p], 0, weights[p]) for p in parts]
        return sum(weights[p] @ (c**2).sum(1) for p, c in zip(parts, centred, strict=True))

    found = kmeans(points, 3, weights_n=weights)
    least = min(map(squares, itertools.product(range(3), repeat=7)))
    assert found.within_ss == pytest.approx(least)
    assert squares(found.cluster_n) == pytest.approx(least)


def test_row_order_and_units_change_nothing():
    random = np.random.default_rng(1)
    points, order = random.normal(size=(200, 3)), random.permutation(200)
    first, second = kmeans(points, 4), kmeans(points[order] * 1e6 + 1e9, 4)
    assert (first.cluster_n[order] == second.cluster_n).all()


def test_as_many_clusters_as_distinct_rows_and_no_more():
    points = np.repeat(np.arange(5.0), 3)[:, None]
    assert kmeans(points, 5).within_ss == 0
    assert kmeans(np.ones((4, 2)), 1).total_ss == 0
    with pytest.raises(InputError, match="6 clusters cannot"):
        kmeans(points, 6)


def test_can_be_cancelled():
    with pytest.raises(Cancelled):
        kmeans(np.eye(5), 2, progress=Progress(stop_requested=lambda: True))
