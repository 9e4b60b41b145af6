"""Studies saved by released versions must open whole. Never rewrite one of these files.

Each has a JSON file beside it, with what the version that wrote it found in it. `format-1` holds
every analysis's example; `format-1-own-work` every kind of step, and a user's choices and notes.
"""

import json
from pathlib import Path
from typing import get_args

import pytest

from preflab.study.items import DataItem, DesignItem
from preflab.study.run import Run
from preflab.study.saving.file import open_study, save_study
from preflab.study.steps import Step
from preflab.study.updating import update
from tests.study.released.summary import summary

FOLDER = Path(__file__).parent / "released"
OWN_WORK = FOLDER / "format-1-own-work.preflab"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.preflab")), ids=lambda path: path.stem)
def test_a_released_study_opens_with_all_its_results(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text())
    study = open_study(path)
    save_study(study, tmp_path / "again.preflab")
    for found in map(summary, (study, open_study(tmp_path / "again.preflab"))):
        assert found.keys() == expected.keys()
        for item_id, values in expected.items():
            if run := study.get(item_id, Run):
                own = (expected[key].get("out_of_date") for key in (item_id, *run.sources.values()))
                values = values | {"out_of_date": any(own)}
            for key, value in values.items():
                close = pytest.approx(value, rel=1e-6, abs=1e-9) if "." in key else value
                assert found[item_id].get(key) == close, (item_id, key)


def test_a_users_own_work_is_all_there():
    study = open_study(OWN_WORK)
    kinds = {type(step) for item in study.all(DataItem) for step in item.steps}
    assert len(kinds) == 21
    assert kinds <= set(get_args(get_args(Step)[0]))
    classes = study.items["classes"].result()
    assert "Efficacy first" in classes.table("shares").fields[0].values
    assert classes.table("uptake").records()[0]["scenario"] == "Launch"
    assert [f.title for f in classes.figures if f.key == "importance"] == ["What matters"]
    assert ("Notes", "Main model.") in classes.settings
    assert "Drug A" in study.items["dirichlet"].result().table("treatments").fields[0].values
    assert [step.action for step in study.items["rasch"].fit.steps] == ["merge", "drop"]
    assert study.all(DesignItem)[0].locked
    assert len(study.log) == len(study.all(Run))


def test_columns_that_format_1_added_follow_their_result():
    study = open_study(OWN_WORK)
    assert study.items["trial"].steps[0].result == "applied"
    updated = update(study).applied_to(study)
    assert not updated.freshness.stale
