"""A 0 among EQ-5D answers is the best level, no answer, or a slip."""

import numpy as np
import pytest

from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
from preflab.mapping.eq5d.answer_sets import likely_sets
from preflab.mapping.eq5d.answers import read_answers, wording_notes

NAMES = ("mo_0", "sc_0", "ua_0", "pd_0", "ad_0")
LEVELS = np.random.default_rng(2).choice([1, 2, 3], (100, 5), p=[0.75, 0.2, 0.05])


def table(cells_n5):
    return Dataset.of(dict(zip(NAMES, cells_n5.T, strict=True)))


def test_rows_of_zeros_beside_levels_from_one_are_no_answer():
    cells = LEVELS.copy()
    cells[:60], cells[99, 4] = 0, 0
    data = table(cells)
    assert likely_sets(data) == [NAMES]
    assert (read_answers(data, NAMES, 3) == cells).all()
    assert "0 was read as no answer" in wording_notes(data, NAMES, cells)[0].text


def test_rows_of_zeros_beside_levels_from_zero_are_full_health():
    assert (LEVELS == 1).all(axis=1).any()
    assert (read_answers(table(LEVELS - 1), NAMES, 3) == LEVELS).all()


def test_a_stray_zero_is_refused_with_its_remedy():
    cells = LEVELS.copy()
    cells[3, 1] = 0
    with pytest.raises(InputError) as refusal:
        read_answers(table(cells), NAMES, 3)
    assert "make it a missing code" in refusal.value.problems[0].remedy
