"""Whatever is left of a table, its roles can be guessed without an error."""

import numpy as np
import pytest

from preflab import catalog
from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.surveys.design_import.files import as_design
from preflab.surveys.proposal import propose_step

KEYS = ("conditional-logit", "best-worst", "rasch", "mapping", "eq5d", "latent-class-analysis")


def battered(data, random):
    """A few rows and most columns, some of them emptied or made constant."""
    data = data.take(np.arange(random.choice([1, 2, 3, 7, 30, 200])))

    def column(own):
        fate, empty = random.random(), np.nan if own.texts is None else -1
        emptied = np.where(random.random(data.size) < (1 if fate < 0.07 else 0.2), empty, own.cells)
        return own.replace(cells=emptied if fate < 0.2 else own.cells * (fate > 0.3))

    kept = [own for own in data.columns if random.random() < 0.75] or data.columns[:1]
    return Dataset(columns=tuple(map(column, kept)), rows=data.rows)


@pytest.mark.parametrize("source", KEYS[:2])
def test_a_guess_names_only_columns_that_are_there(source):
    whole, random = catalog.analysis(source).example().inputs["data"], np.random.default_rng(0)
    for data in (battered(whole, random) for _ in range(120)):
        propose_step(data)
        as_design("Data", data)
        for key in KEYS:
            assert set(catalog.analysis(key).guess(Inputs({"data": data})).used_columns()) <= set(
                data.names
            )
