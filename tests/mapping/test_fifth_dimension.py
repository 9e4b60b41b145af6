import numpy as np
import pytest

from preflab.core.dataset import Column, Dataset
from preflab.mapping.eq5d.answer_sets import named_sets


def answers(names, **tops):
    random = np.random.default_rng(0)
    return Dataset.of([Column.of(n, random.integers(tops.get(n, 5), size=80) + 1) for n in names])


@pytest.mark.parametrize("names", ["MO SC UA PA AD", "MO SC UA PD MD", "mo_1 sc_1 da_1 pd_1 ad_1"])
def test_the_column_in_the_place_of_an_unnamed_dimension_is_that_dimension(names):
    assert named_sets(answers(["age", *names.split()], age=90)) == [tuple(names.split())]


def test_a_neighbour_of_other_levels_or_another_visit_is_no_dimension():
    assert not named_sets(answers(["sex", "SC", "UA", "PD", "AD"], sex=2))
    assert not named_sets(answers(["MO", "SC", "UA", "PA", "AD"], PA=10))
    assert not named_sets(answers(["mo_1", "sc_1", "ua_1", "pd_1", "mo_2"]))
