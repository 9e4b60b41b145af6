import numpy as np
import pytest
from scipy.spatial.distance import cdist

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.segments.examples import RATINGS, simulated_barriers
from preflab.segments.kmeans.cluster_measures import held_out_hits
from tests.support import column, run_analysis, viewed, warnings_of

DATA = simulated_barriers(200)


def cluster(data=DATA, variables=tuple(RATINGS), **settings):
    return run_analysis("k-means", data, variables=variables, **{"starts": 30, **settings})


def test_the_guide_finds_three_groups_and_matches_longhand():
    run = cluster(respondent="patient", clusters=[1, 2, 3, 4])
    result = viewed(run, **{"name:3:2": "Thrifty"})
    assert (result.verdict.level, result.table("fit").current) == ("good", 2)
    assert result.table("members").identifier == "patient"
    member = np.array(column(result, "members", "class"))
    assert "Thrifty" in member
    x = np.column_stack([DATA.numbers(name) for name in RATINGS])
    assert column(result, "centres", "mean_2") == pytest.approx(x[member == "Thrifty"].mean(axis=0))
    x = x / x.std(axis=0, ddof=1)
    widths = []
    for own, distances in zip(member, cdist(x, x), strict=True):
        inside = distances[member == own].sum() / ((member == own).sum() - 1)
        outside = min(distances[member == other].mean() for other in set(member) - {own})
        widths.append((outside - inside) / max(inside, outside))
    within = sum(x[member == k].var(axis=0).sum() * (member == k).sum() for k in set(member))
    row = result.table("fit").records()[2]
    assert (row["silhouette"], row["within_ss"]) == pytest.approx((np.mean(widths), within))
    assert row["calinski_harabasz"] == pytest.approx((4 * 199 - within) / 2 / (within / 197))
    assert row["stability"] > 0.95


def test_held_out_people_play_no_part_in_naming_the_centres():
    own = np.array([0, 1, 2, 0, 0, 0, 1, 2])
    nearest = np.array([1, 2, 0, 0, 0, 0, 2, 0])
    assert held_out_hits(own, nearest, np.array([0, 1, 1, 2]), 3).tolist() == [0, 0, 0, 1, 1]


def test_the_hit_rate_is_perfect_for_distant_groups_and_poor_for_a_cloud():
    cloud = np.random.default_rng(0).normal(size=(6, 300))

    def hit_rates(values):
        data = Dataset.of(dict(zip("abcdef", values, strict=True)))
        return column(cluster(data, list("abcdef"), clusters=[1, 3]).result(), "fit", "hit_rate")

    alone, apart = hit_rates(cloud + 50 * (np.arange(300) % 3))
    assert alone is None and apart == 1
    assert 1 / 3 < hit_rates(cloud)[1] < 0.8


def test_one_cloud_is_not_passed_off_as_groups():
    noise = dict(zip("abcdef", np.random.default_rng(0).normal(size=(6, 300)), strict=True))
    text = warnings_of(cluster(Dataset.of(noise), list(noise), clusters=[2, 3]).result())
    assert "not distinct" in text and "unstable" in text


def test_row_order_units_and_repeated_rows_change_nothing():
    other = DATA.with_column(Column.of("rate_price", DATA.numbers("rate_price") * 1e6))
    other = other.take(np.random.default_rng(0).permutation(400) % 200)
    first, second = (cluster(d, respondent="patient", clusters=[4]).result() for d in (DATA, other))
    assert column(first, "members", "class") == column(second, "members", "class")
    assert column(first, "fit", "stability") == pytest.approx(column(second, "fit", "stability"))


def test_centring_people_removes_their_generosity():
    random, taste = np.random.default_rng(1), np.arange(100) % 2
    ratings = random.normal(0, 10, (100, 1)) + np.array([[1, 0, -1], [-1, 0, 1]])[taste]
    data = Dataset.of(dict(zip("abc", ratings.T, strict=True)))
    result = cluster(data, list("abc"), clusters=[2], scaling="centre-people").result()
    assert len(set(zip(column(result, "members", "class"), taste, strict=True))) == 2


def test_scant_and_awkward_data():
    data = Dataset.of({"a": [1, 2, 9, np.nan], "same": [0.1] * 4})
    result = cluster(data, ["a", "same"], clusters=[1, 2, 3]).result()
    assert "1 respondent (no value of 'a')" in warnings_of(result)
    assert column(result, "fit", "explained")[-1] == 1
    with pytest.raises(InputError, match="too few for 4"):
        cluster(data, ["a"], clusters=[4])
    with pytest.raises(InputError, match="1 set of values"):
        cluster(data, ["same"], clusters=[1])
    with pytest.raises(InputError, match="nothing to group"):
        cluster(data, [])
