import os
import subprocess
import sys

import openpyxl
import pytest
import tomli_w

from tests.choice.longhand import IDS, simulate


@pytest.fixture
def keys(tmp_path):
    simulate(classes=2).to_csv(tmp_path / "answers.csv", index=False)
    model = {"numeric": [" COST "], "categorical": ["route"], "classes": [1, 2], "starts": 10}
    return {"analysis": "latent-class-logit", "data": "answers.csv", **IDS, **model}


def test_json_has_the_public_shape(command, keys, tmp_path):
    status, content, _ = command("--xlsx", tmp_path / "out.xlsx", **keys)
    assert status == 0
    assert (tmp_path / "out.xlsx").exists()
    assert content["analysis"] == "latent-class-logit"
    assert 0 < content["fit_seconds"] <= content["seconds"]
    fit = content["tables"]["fit"][1]
    assert [fit[key] for key in ("model", "classes", "parameters")] == ["2 classes", 2, 7]
    assert fit["converged"] is True
    row = content["tables"]["estimates"][3]
    assert [row[key] for key in ("model", "group", "term")] == ["2 classes", "Class 1", "cost"]


@pytest.mark.parametrize("options", [(), ("--per-person",)])
def test_rows_per_person_are_written_only_on_request(command, keys, tmp_path, options):
    command("--xlsx", tmp_path / "out.xlsx", *options, **keys)
    titles = [sheet["A1"].value for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx")]
    assert any(title.startswith("Each respondent") for title in titles) == bool(options)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"clases": [2]}, "Did you mean 'classes'?"),
        ({"analysis": "latent-logit"}, "Did you mean 'latent-class-logit'?"),
        ({"numeric": ["cots"]}, "Did you mean 'cost'?"),
        ({"classes": "many"}, "'classes' cannot be 'many'"),
        ({"classes": [0]}, "must lie between 1 and 15"),
        ({"coding": "orthogonal"}, "'dummy' or 'effects'"),
        ({"data": "gone.csv"}, "does not exist"),
        ({"data": 3}, "'file' cannot be 3"),
        ({"chosen": ""}, "No column has the role 'Chosen'"),
    ],
)
def test_a_bad_recipe_exits_2_and_touches_nothing(command, keys, tmp_path, change, words):
    (tmp_path / "out.xlsx").write_text("old")
    status, content, error = command("--xlsx", tmp_path / "out.xlsx", **(keys | change))
    assert (status, content) == (2, None)
    assert words in error
    assert "What to do" in error
    assert (tmp_path / "out.xlsx").read_text() == "old"


@pytest.mark.parametrize("name", ["missing/out.xlsx", "answers.csv"])
def test_an_output_that_must_not_be_written_stops_both(command, keys, tmp_path, name):
    before = (tmp_path / "answers.csv").read_bytes()
    assert command("--xlsx", tmp_path / name, **keys)[:2] == (2, None)
    assert (tmp_path / "answers.csv").read_bytes() == before


@pytest.mark.parametrize(("analysis", "status"), [("latent-class-logit", 0), ("unknown", 2)])
def test_the_work_is_finished_quietly_when_nothing_reads_the_output(
    keys, tmp_path, analysis, status
):
    (tmp_path / "recipe.toml").write_text(tomli_w.dumps(keys | {"analysis": analysis}))
    script = "from preflab_ui.command import main; main()"
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-c", script, "run", "recipe.toml", "--pack", "pack"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdout=writing,
        stderr=writing if status else subprocess.PIPE,
        check=False,
    )
    os.close(writing)
    assert (done.returncode, done.stderr or b"") == (status, b"")
    assert (tmp_path / "pack").exists() == (not status)
