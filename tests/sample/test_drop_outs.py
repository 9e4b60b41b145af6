"""Leaving a survey early is not speeding."""

import numpy as np
import pytest

from preflab.core.dataset import Dataset
from tests.choice import varying_studies
from tests.support import run_analysis, warnings_of

ROLES = {"respondent": "id", "task": "task", "chosen": "chosen", "seconds": "seconds"}


def checked(answered_n, whole_survey=True, blank_rows=False):
    """200 people at about 10 seconds a task, but for the first five, who take 1."""
    random = np.random.default_rng(1)
    pace_n = np.where(np.arange(200) < 5, 1, random.uniform(7, 14, 200))
    person, task, option = np.indices((200, 12, 2)).reshape(3, -1)
    done = task < answered_n[person]
    chosen = done & (random.integers(2, size=(200, 12))[person, task] == option)
    each = pace_n[person] * random.uniform(0.8, 1.2, (200, 12))[person, task]
    seconds = (pace_n * answered_n)[person] if whole_survey else each
    data = Dataset.of({"id": person, "task": task, "chosen": chosen, "seconds": seconds})
    return run_analysis("response-quality", data if blank_rows else data.take(done), **ROLES)


@pytest.mark.parametrize("blank_rows", [False, True])
@pytest.mark.parametrize("whole_survey", [False, True])
@pytest.mark.parametrize("leaving", [30, 120])
def test_only_the_fast_are_speeders(leaving, whole_survey, blank_rows):
    answered_n = np.full(200, 12)
    answered_n[3 : 3 + leaving] = 1 + np.arange(leaving) % 3  # two of them are fast as well
    run = checked(answered_n, whole_survey, blank_rows)
    assert sorted(int(run.fit.ids[n]) for n in np.flatnonzero(run.fit.failed("speeding"))) == [
        *range(5)
    ]
    assert ("scaled up" in run.result().methods) == whole_survey


def test_losing_most_respondents_is_not_green():
    run = checked(np.where(np.arange(200) < 80, 12, 0), blank_rows=True)
    assert "Only 80 of 200" in warnings_of(run.result())


def test_levels_that_are_liked_about_equally_are_both_the_best():
    beta_nk = varying_studies.normal_weights(0, 1, 400)
    beta_nk[:, 2:] = [1.5, 1.5]  # routes B and C against A
    roles = {
        "respondent": "id",
        "task": "task",
        "chosen": "chosen",
        "attributes": ["cost", "route"],
    }
    result = run_analysis("response-quality", varying_studies.answers(beta_nk, 1), **roles).result()
    assert any("(B or C)" in str(row) for table in result.tables for row in table.records())
