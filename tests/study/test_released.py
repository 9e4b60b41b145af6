"""Studies saved by released versions must open whole. Never rewrite one of these files.

To add the file of a new format: python -m tests.study.test_released
"""

import json
from pathlib import Path

import numpy as np
import pytest

from preflab import catalog
from preflab.core.analysis import Example
from preflab.core.progress import SILENT
from preflab.study.document import Study
from preflab.study.file import FORMAT, open_study, save_study
from preflab.study.run import Run
from preflab.study.running import with_example

FOLDER = Path(__file__).parent / "released"


def summary(study):
    """Each item's name and, for a run, the sum of each numeric column of its main tables."""
    found = {item.id: {"name": item.name} for item in study.items.values()}
    for run in study.all(Run):
        assert not study.is_stale(run), run.name
        for table in (table for table in run.result().tables if table.use == "main"):
            for field in (field for field in table.fields if field.style != "text"):
                total = float(np.nansum(np.array(field.values, dtype=float)))
                found[run.id][f"{table.key}.{field.key}"] = total
    return found


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_study_opens_with_all_its_results(number):
    expected = json.loads((FOLDER / f"format-{number}.json").read_text())
    found = summary(open_study(FOLDER / f"format-{number}.preflab"))
    assert found.keys() == expected.keys()
    for item_id, values in expected.items():
        assert found[item_id]["name"] == values.pop("name")
        assert {key: found[item_id].get(key) for key in values} == pytest.approx(
            values, rel=1e-6, abs=1e-9
        )


def light(example):
    """With few stored draws, to keep the file small."""
    few = {
        "RecommenderSpec": {"iterations": 100, "chains": 1},
        "HierarchicalBayesSpec": {"iterations": 1000},
    }
    inputs = {k: light(v) if isinstance(v, Example) else v for k, v in example.inputs.items()}
    return Example(
        example.title, inputs, example.spec.replace(**few.get(type(example.spec).__name__, {}))
    )


if __name__ == "__main__":
    whole = Study()
    for key in reversed(catalog.entries()):  # later examples bring the fits that they need
        if key not in {run.analysis for run in whole.all(Run)}:
            whole, _ = with_example(whole, light(catalog.analysis(key).example()), SILENT)
    save_study(whole, FOLDER / f"format-{FORMAT}.preflab")
    (FOLDER / f"format-{FORMAT}.json").write_text(json.dumps(summary(whole), indent=0))
