"""Exports that hold one profile for each task, or each person's design as JSON."""

import json

import numpy as np
import pandas as pd
import pytest

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.surveys.pooling import stacked
from preflab.surveys.proposal import propose_step
from tests.choice.longhand import dataset
from tests.surveys.simulated import LEVELS, Choices

STUDY = Choices(80, 4, options=3)


def packed(options=3):
    level_ntj = {name: STUDY.level(name).tolist() for name in LEVELS}
    designs = [
        [
            {"respID": n, "qID": t + 1, "altID": j + 1, "obsID": 4 * n + t, "image": f"{j}.png"}
            | {name: own[n][t][j % 3] for name, own in level_ntj.items()}
            for t, j in np.ndindex(4, options)
        ]
        for n in range(80)
    ]
    picks = {f"cbc{t + 1}": STUDY.pick_nt[:, t] + 1 for t in range(4)}
    return pd.DataFrame({"id": range(1, 81), "df_json": map(json.dumps, designs)} | picks)


@pytest.mark.parametrize("options", [3, 4])
def test_a_design_in_json_is_read_and_an_option_that_nobody_chose_is_queried(options):
    found = propose_step(data := dataset(packed(options)))
    assert bool(found.question) == (options == 4)
    STUDY.check(found.step.apply(data, None))


def test_a_design_that_was_cut_short_is_named():
    frame = packed()
    frame.loc[70, "df_json"] = frame.df_json[70][:-20]
    with pytest.raises(InputError, match="cut short"):
        propose_step(data := dataset(frame)).step.apply(data, None)


def one_profile():
    random = np.random.default_rng(2)
    columns = {"id": np.arange(80) + 1, "Q08": random.choice(["Option A", "Option B"], 80)}
    for task in ("Q09", "Q10", "Q11"):
        card_n = random.integers(4, size=80)
        columns[f"{task}Var"] = card_n + 1
        columns[f"{task}varA"] = random.permutation([5, 10, 50, 5])[card_n]
        columns[f"{task}varB"] = random.permutation([0.5, 1, 2.5, 1])[card_n]
        columns[task] = random.choice(["Option A", "Option B"], 80)
    return pd.DataFrame(columns)


def test_one_profile_for_each_task_is_found_and_its_side_is_asked_for():
    found = propose_step(dataset(one_profile()))
    assert "only one of each task's two options" in found.question.cause
    assert found.step.answers == ("Q09", "Q10", "Q11")
    assert list(found.step.attributes) == ["varA", "varB"]


def test_pounds_and_percentages_are_not_one_attribute():
    columns = [Column.of(unit, np.ones(3)).replace(unit=unit) for unit in "%£"]
    with pytest.raises(InputError, match="% and £"):
        stacked(Dataset.of(columns), "var", ["%", "£"])
