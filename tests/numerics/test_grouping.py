import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from preflab.numerics.grouping import distinct_rows

VALUES = st.sampled_from([0.0, 1.0, -3.0, 0.5, 1e7, 1e18])


@given(st.lists(st.lists(VALUES, min_size=12, max_size=12), min_size=1, max_size=8))
def test_groups_equal_numpys(rows):
    table = np.array(rows * 2)
    _, first, expected = np.unique(table, axis=0, return_index=True, return_inverse=True)
    group, member = distinct_rows(table.T)
    assert group.tolist() == expected.ravel().tolist()
    assert member.tolist() == first.tolist()
