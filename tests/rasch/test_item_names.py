"""A column that has the items' answers, but not their kind of name."""

import numpy as np
import pytest

from preflab.core.dataset import Dataset
from preflab.data.item_edges import edge_notes
from preflab.rasch.data.guess import guess_items

ITEMS = ("M192Q01", "M406Q01", "M406Q02", "M423Q01", "M496Q01", "M496Q02", "M564Q01")


@pytest.mark.parametrize("place", [0, 3, 7])
def test_it_is_no_item_and_the_result_says_so(place):
    random = np.random.default_rng(1)
    trait_n = random.normal(size=200)
    names = (*ITEMS[:place], "migra", *ITEMS[place:])
    data = Dataset.of({name: 1 * (trait_n > random.logistic(size=200)) for name in names})
    assert guess_items(data)["items"] == ITEMS
    assert "'migra'" in edge_notes(data, ITEMS, ITEMS, adjoining=False)[0].text
