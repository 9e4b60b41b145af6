"""Columns that identify people: recognising them, erasing them, and sharing a study without."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

from preflab import catalog
from preflab.core.dataset import Column, Dataset
from preflab.data.column_names import guess_respondent
from preflab.data.reading.read import read_table
from preflab.data.reading.screening.identifying_columns import identifying, sensitive
from preflab.data.steps import registry as steps
from preflab.study import graph
from preflab.study.document import Study
from preflab.study.erasing import erase
from preflab.study.items import DataItem
from preflab.study.recipes.recipe import read_recipe
from preflab.study.recipes.recipe_writing import write_recipe
from preflab.study.run import Run
from preflab.study.running import Request
from preflab.study.saving.file import open_study, save_study
from preflab.study.sharing import copy_for_sharing
from preflab.study.updating import update
from tests.study.released.summary import summary
from tests.study.test_released import FOLDER
from tests.support import cached_example, shared_path

NAMES = [f"{first} Secret{last}" for first in ("Ann", "Bo", "Cy") for last in "abcdefghij"]


@pytest.mark.parametrize(
    ("name", "values", "personal"),
    [
        ("Name", NAMES, True),
        ("Nachname", NAMES, True),
        ("Postcode", [f"LS{n} 9JT" for n in range(30)], True),
        ("ZIP code", np.arange(30) + 90_210, True),
        ("Tel", [f"07700 9001{n:02}" for n in range(30)], True),
        ("Hospital number", np.arange(30) + 7_000_001, True),
        ("Hospital No.", [f"RX{n + 123456}" for n in range(30)], True),
        ("Date of birth (dd/mm/yyyy)", ["01/02/1950"] * 30, True),
        ("Hospital number", np.arange(30) % 4 + 1, False),
        ("Name", ["Drug A", "Drug B"] * 15, False),
        ("Tel", [0, 1] * 15, False),
        ("Birth year", np.arange(30) + 1950, False),
    ],
)
def test_identifying_columns_are_told_from_their_namesakes(name, values, personal):
    data = Dataset.of({"id": np.arange(30), name: values})
    assert identifying(data) == ((name,) if personal else ())


def test_the_names_of_items_are_not_taken_for_peoples():
    data = Dataset.of({"id": np.repeat(np.arange(5), 30), "name": NAMES * 5})
    assert identifying(data) == ()


def test_the_reported_file_is_imported_without_them():
    data = read_table(shared_path("cases", "window", "deleted-columns-kept", "pers.csv"))
    assert data.names == ("patient", "sex", "score", "age", "eq5d", "Birth year")


def all_text(study, folder):
    save_study(study, folder / "study.preflab")
    return zipfile.ZipFile(folder / "study.preflab").read("study.json").decode()


def people(*own_steps):
    source = Dataset.of({"Name": NAMES, "age": np.arange(30) + 40, "score": np.arange(30) % 7})
    return Study().put(DataItem(id="d", name="People", source=source, steps=own_steps))


def described(study, data_id="d", **settings):
    spec = catalog.analysis("sample-characteristics").spec_type.parse(settings)
    return study.put(Request.of(study, "sample-characteristics", {"data": data_id}, spec).run())


SOURCE = people().data("d")


@pytest.mark.parametrize(
    ("own_steps", "merged"),
    [
        ((), 0),
        ((steps.DropColumns(columns=("Name",)), steps.FilterRows(keep="age > 45")), 0),
        ((steps.RenameColumn(column="Name", name="who"), steps.DropColumns(columns=("who",))), 1),
        (
            (
                steps.ExcludeValues(column="Name", values=(NAMES[3],)),
                steps.FilterRows(keep="age<60"),
            ),
            1,
        ),
        ((steps.EditCells.of(SOURCE, {(2, "age"): "99"}), steps.DeleteRows.of(SOURCE, [5])), 2),
    ],
)
def test_erasing_leaves_no_trace_and_changes_nothing_else(own_steps, merged, tmp_path):
    study = people(*own_steps).put(DataItem(id="b", name="B", steps=(steps.StartFrom(input="d"),)))
    study = described(study, "b", numeric=["age"])
    assert "Secret" in all_text(study, tmp_path)
    erased = erase(study, "b", ["Name"])
    assert "Secret" not in all_text(erased.study, tmp_path)
    assert (erased.merged_steps, erased.deleted_results) == (merged, [])
    assert erased.study.data("b").numbers("age").tolist() == study.data("b").numbers("age").tolist()
    assert not erased.study.freshness.stale


def test_a_result_that_used_an_erased_column_goes_with_it(tmp_path):
    erased = erase(described(people(), respondent="Name", numeric=["age"]), "d", ["Name"])
    assert erased.deleted_results == ["Sample characteristics"]
    assert "Secret" not in all_text(erased.study, tmp_path)


def test_the_copy_beside_a_recipe_has_no_deleted_column(tmp_path):
    study = described(people(steps.DropColumns(columns=("Name",))), numeric=["age"])
    write_recipe(study, run := study.all(Run)[0], tmp_path / "recipe.toml")
    assert not any("Secret" in file.read_text("utf-8") for file in tmp_path.iterdir())
    again = read_recipe(tmp_path / "recipe.toml").run()
    assert again.result().tables[0].records() == run.result().tables[0].records()


def with_secrets(study, key):
    """The example of one analysis, refitted to data that know people by a telling identifier."""
    if all(run.analysis != key for run in study.all(Run)):
        study = cached_example(key)  # it is newer than the released study
    run = next(run for run in study.all(Run) if run.analysis == key)
    own = [*graph.ancestors(study, run.id)[::-1], run]
    study = Study({item.id: item for item in own})
    for item in study.all(DataItem):
        data = item.source.with_column(Column.of("Unused", ["Secret remark"] * item.source.size))
        if name := guess_respondent(data):
            ids = [f"Secret-{data.column(name).text(row)}" for row in range(data.size)]
            data = data.with_column(Column.of(name, ids, kind="identifier"))
        study = study.put(item.replace(source=data, file=str(Path("/Secret/data.csv"))))
    return update(study).applied_to(study)


@pytest.fixture(scope="module")
def released():
    return open_study(FOLDER / "format-1.preflab")


@pytest.mark.xdist_group("sharing")
@pytest.mark.parametrize("key", sorted(catalog.entries()))
def test_a_copy_for_sharing_has_the_same_results_and_no_secret(released, key, tmp_path):
    study = with_secrets(released, key)
    assert "Secret" not in all_text(copy_for_sharing(study).study, tmp_path)
    copy = open_study(tmp_path / "study.preflab")
    theirs, ours = summary(copy), summary(study)
    assert all(theirs[run.id] == ours[run.id] for run in study.all(Run))
    assert not copy.freshness.stale


def test_a_shared_study_can_be_run_again_with_the_same_sample():
    study = open_study(FOLDER / "format-1-own-work.preflab")
    shared = copy_for_sharing(study)
    assert "old-classes" not in shared.study.items and "out of date" in shared.description
    for run_id in ("mapping", "profiles"):
        again = update(shared.study, run_id).applied_to(shared.study)
        original = update(study, run_id).applied_to(study)
        assert summary(again)[run_id] == pytest.approx(summary(original)[run_id])


def test_serial_numbers_stand_in_for_the_only_identifier():
    rows = [f"RX70010{who},{task},1" for who in (7, 3, 5) for task in (1, 2, 3)]
    data = read_table("\n".join(["Hospital number,task,chosen", *rows]))
    assert data.names == ("respondent_number", "task", "chosen")
    assert data.numbers(guess_respondent(data)).tolist() == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    # Numbers from two files with a row for each person would invite a false match.
    assert read_table("\n".join(["Hospital number,task,chosen", *rows[::3]])).names[0] == "task"


def test_free_text_is_imported_but_offered_for_erasing():
    data = Dataset.of({"id": [1, 2], "Notes": ["Lives with her daughter on ward 7", ""]})
    assert (identifying(data), sensitive(data)) == ((), ("Notes",))


def test_the_methods_say_who_was_left_out_beforehand():
    data = Dataset.of({"id": np.arange(10), "age": np.arange(10) * 10})
    item = DataItem(id="d", name="d", source=data, steps=(steps.FilterRows(keep="age > 15"),))
    study = Study().put(item)
    spec = catalog.analysis("sample-characteristics").spec_type.parse({"numeric": ["age"]})
    run = Request.of(study, "sample-characteristics", {"data": "d"}, spec).run()
    assert run.result().methods.startswith("Of 10 respondents, 2 were left out beforehand (")
