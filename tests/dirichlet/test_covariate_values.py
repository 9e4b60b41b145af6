import numpy as np
import pytest

from preflab.dirichlet.covariate_values import shown_values
from preflab.mixture.membership import CovariateTerm


@pytest.mark.parametrize(
    ("values", "counts", "shown"),
    [
        ([1e-17, 1], [90, 10], ["0", "1"]),
        ([1, 2, 3, 4], [70, 10, 10, 10], ["1", "2", "3", "4"]),
        (range(1, 11), [10] * 10, ["3", "5", "8"]),
        (range(7), [94, 1, 1, 1, 1, 1, 1], ["0", "6"]),
    ],
)
def test_a_number_is_shown_at_its_few_values_its_quartiles_or_its_extremes(values, counts, shown):
    z_gc = np.column_stack([np.ones(len(counts)), values])
    found = shown_values([CovariateTerm(variable="x")], [1], z_gc, np.array(counts, dtype=float))
    assert {name: own.tolist() for name, own in found.items()} == {n: [float(n)] for n in shown}
