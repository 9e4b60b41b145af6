"""A correction reaches everything that was built on it."""

import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from preflab import catalog
from preflab.cli import main
from preflab.core.dataset import Column, Dataset
from preflab.core.result import View
from preflab.data.steps import registry as steps
from preflab.data.steps.placing import with_codes, with_correction
from preflab.study import graph
from preflab.study.added_columns import added_values, with_renamed_classes
from preflab.study.carrying import carried_over
from preflab.study.corrections import with_edits
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.run import Run
from preflab.study.running import Request
from preflab.study.saving.file import open_study, save_study
from preflab.study.sharing import copy_for_sharing
from preflab.study.subject import Subject
from preflab.study.updating import update, with_instant_updates
from preflab_ui.pictures import render
from tests.choice import varying_studies
from tests.choice.class_studies import MODEL, fitted, study
from tests.choice.longhand import dataset
from tests.support import cached_example, column, warnings_of

TOTAL = steps.ScoreScale(into="total", items=("a", "b"))


def fresh_run(study, key, sources, spec):
    return Request.of(study, key, sources, spec).run()


def with_run(study, run_id, key, sources, view=None, **settings):
    run = fresh_run(study, key, sources, catalog.analysis(key).spec_type.parse(settings))
    return study.put(run.replace(id=run_id, name=run_id, view=View(choices=view or {})))


def with_step(study, data_id, *new):
    item = study.items[data_id]
    return study.put(item.replace(steps=(*item.steps, *new)))


def with_view(study, run_id, changes):
    run = study.items[run_id]
    return study.put(run.replace(view=run.view.changed(changes)))


def with_values(study, run_id):
    run = study.items[run_id]
    table = next(table for table in run.result().tables if table.identifier is not None)
    return with_step(study, run.sources["data"], added_values(study, run, table))


def edited(study, data_id, cells):
    return with_instant_updates(with_edits(study, study.items[data_id], cells))


def updated(study):
    return update(study).applied_to(study)


def patients(size, seed, identified=True):
    random = np.random.default_rng(seed)
    a, b = random.integers(10, 50, (2, size))
    index = np.round(np.minimum(0.01 * (a + b) + random.normal(0, 0.05, size), 1), 3)
    own = {"a": a, "b": b, "eq5d": index, "arm": random.choice(["x", "y"], size)}
    return Dataset.of({"patient": np.arange(size) + 1} | own if identified else own)


def mapped_trial(identified=True):
    """Score, map, apply, add the utilities, and describe them."""
    found = Study()
    for name, size in (("sample", 60), ("trial", 25)):
        source = patients(size, size, identified)
        found = found.put(DataItem(id=name, name=name, source=source, steps=(TOTAL,)))
    model = {"outcome": "eq5d", "predictors": ["total"], "models": ["ols"], "value_set": "3L_UK"}
    found = with_run(found, "mapping", "mapping", {"data": "sample"}, **model)
    found = with_run(found, "applied", "apply-mapping", {"data": "trial", "mapping": "mapping"})
    found = with_values(found, "applied")
    added = found.items["trial"].steps[-1].made[:1]
    return with_run(found, "means", "sample-characteristics", {"data": "trial"}, numeric=added)


def utilities(study):
    return study.data("trial").numbers(study.items["means"].spec.numeric[0])


def longhand_utilities(study):
    sample, trial = study.data("sample"), study.data("trial")
    line = np.polyfit(sample.numbers("a") + sample.numbers("b"), sample.numbers("eq5d"), 1)
    return np.minimum(np.polyval(line, trial.numbers("a") + trial.numbers("b")), 1)


@pytest.mark.parametrize("identified", [True, False])
def test_an_edited_cell_reaches_the_score_and_the_added_utility(identified):
    before = mapped_trial(identified)
    after = edited(edited(before, "trial", {(3, "arm"): "z"}), "trial", {(3, "a"): "1"})
    assert after.data("trial").numbers("total")[3] == 1 + before.data("trial").numbers("b")[3]
    assert utilities(after) == pytest.approx(longhand_utilities(after))
    assert utilities(after)[3] < utilities(before)[3] - 0.05
    assert after.freshness.stale == {"means"}
    assert not after.data("trial").notes


def test_a_correction_upstream_puts_the_whole_chain_out_of_date_until_updated():
    after = edited(mapped_trial(), "sample", {(0, "eq5d"): "-0.5"})
    assert after.freshness.stale == {"mapping", "applied", "means"}
    assert after.freshness.outdated_columns("trial")
    assert "Out of date" in warnings_of(Subject.of(after, after.items["applied"]).result())
    done = update(after)
    assert [refit.run_id for refit in done.refits] == ["mapping", "applied", "means"]
    after = done.applied_to(after)
    assert not after.freshness.stale
    assert utilities(after) == pytest.approx(longhand_utilities(after))
    assert set(done.changes.fields[0].values) == {"mapping", "applied", "means"}


def test_a_column_that_an_analysis_found_by_itself_counts():
    before = mapped_trial()
    assert "mapping" in edited(before, "sample", {(0, "patient"): "2"}).freshness.stale
    assert not edited(before, "sample", {(0, "arm"): "z"}).freshness.stale


def test_corrections_pass_a_rename_a_filter_and_a_deleted_row():
    source = patients(12, 0, identified=False)
    later = (steps.DeleteRows.of(source, [0]), steps.FilterRows(keep="b != 0"))
    own = (TOTAL, *later, steps.RenameColumn(column="a", name="pain"))
    before = Study().put(DataItem(id="d", name="d", source=source, steps=own))
    after, b_r = edited(before, "d", {(0, "pain"): "99"}), source.numbers("b")
    assert after.data("d").numbers("total")[0] == 99 + b_r[1]
    item = after.items["d"]
    for new, total in (
        (with_codes(item.steps, steps.MissingCodes(codes={"pain": ("99",)})), np.nan),
        (with_correction(item.steps, steps.Recode(column="pain", changes={"99": "9"})), 9 + b_r[1]),
    ):
        data = after.put(item.replace(steps=new)).data("d")
        assert data.numbers("total")[0] == pytest.approx(total, nan_ok=True)
        assert not any("later step corrected" in note.text for note in data.notes)


def test_a_recode_after_a_score_keeps_its_place_and_gets_a_warning():
    recode = steps.Recode(column="a", changes={"444": "44"})
    late, meant = (
        with_step(mapped_trial(), "sample", r) for r in (recode, recode.replace(keep_scores=True))
    )
    assert "used 'a' as it was before" in late.data("sample").notes[0].text
    assert not meant.data("sample").notes


def test_edits_gather_in_one_step_and_memory_does_not_grow():
    size = 50_000
    source = Dataset.of({"id": np.arange(size) // 500, "a": np.ones(size), "b": np.ones(size)})
    found, kept = Study().put(DataItem(id="d", name="d", source=source, steps=(TOTAL,))), []
    tracemalloc.start()
    for row in range(40):
        found = edited(found, "d", {(row // 2, "a"): str(row + 2)})
        kept.append(found.items)  # as the undo list does
        if row == 4:
            early = tracemalloc.get_traced_memory()[0]
    grown = tracemalloc.get_traced_memory()[0] - early
    tracemalloc.stop()
    assert [len(getattr(step, "edits", ())) for step in found.items["d"].steps] == [20, 0]
    assert grown < size * 8
    assert found.data("d").numbers("total")[19] == 42


def segmented():
    frame = study({"thrifty": 0.56, "never opts out": 0.44}, 100)
    data = dataset(frame.assign(age=frame.person % 50))
    found = Study().put(DataItem(id="choices", name="choices", source=data))
    view = {"solution": "2", "name:2:1": "Thrifty"}
    search = MODEL | {"classes": [2, 3], "starts": 6}
    found = with_run(found, "classes", "latent-class-logit", {"data": "choices"}, view, **search)
    sources = {"classes": "classes", "data": "choices"}
    return with_run(
        found, "profiles", "class-profiles", sources, respondent="person", numeric=["age"]
    )


def test_a_child_follows_its_parents_solution_but_not_its_display():
    before = segmented()
    assert with_view(before, "classes", {"solution": "3"}).freshness.stale == {"profiles"}
    renamed = with_view(before, "classes", {"name:2:2": "Careful", "coding": "effects"})
    assert not renamed.freshness.stale
    assert Subject.of(renamed, renamed.items["profiles"]).runs[0].fit.names == (
        "Thrifty",
        "Careful",
    )


def test_names_follow_members_when_the_classes_change_places():
    before = with_values(segmented(), "classes")
    before = before.put(before.items["classes"].replace(comment="Main model"))
    filtered = with_step(before, "choices", steps.FilterRows(keep="person >= 25"))
    done = update(filtered)
    after = done.applied_to(filtered)
    run, data = after.items["classes"], after.data("choices")
    assert (run.name, run.comment) == ("classes", "Main model")
    assert column(run.result(), "shares", "group") == ["Class 2", "Thrifty"]
    assert after.items["profiles"].fit.names == ("Class 2", "Thrifty")
    assert done.remarks == [
        "classes: The classes have changed places. Their names have followed their members."
    ]
    assert ("Respondents", "100", "75") in [tuple(r.values())[1:] for r in done.changes.records()]
    thrifty_r = data.column("kind").cells == data.column("kind").texts.index("thrifty")
    assert (
        data.numbers("class_1")[thrifty_r].mean()
        > 0.9
        > 0.1
        > data.numbers("class_1")[~thrifty_r].mean()
    )
    assert not after.freshness.stale


def test_a_doubtful_match_is_pointed_out():
    before = segmented()
    item = before.items["choices"]
    others = np.random.default_rng(0).permutation(100)[item.source.numbers("person").astype(int)]
    shuffled = item.replace(source=item.source.with_column(Column.of("person", others)))
    assert any("Doubtful match" in remark for remark in update(before.put(shuffled)).remarks)


def test_health_states_keep_their_wording_with_their_members():
    (old,) = cached_example("health-states").all(Run)
    solution = old.fit.solutions[1]
    count, partition = solution.clusters, solution.partition
    turned = solution.replace(
        partition=partition.replace(cluster_n=count - 1 - partition.cluster_n)
    )
    view = View(choices={f"cluster 1 of {count} name": "Mild", "wording: walk": "walking"})
    new = carried_over(
        old.replace(view=view), old.replace(fit=old.fit.replace(solutions=(turned,)))
    )
    assert new.run.view.choices == {
        f"cluster {count} of {count} name": "Mild",
        "wording: walk": "walking",
    }


def test_a_renamed_column_is_followed_and_a_lost_one_is_named():
    renamed = with_step(segmented(), "choices", steps.RenameColumn(column="cost", name="price"))
    assert updated(renamed).items["classes"].spec.numeric == ("price", "risk")
    done = update(with_step(segmented(), "choices", steps.DropColumns(columns=("risk",))))
    assert not done.refits
    assert "no column called 'risk'" in done.failures["classes"][0].cause


def test_the_report_command_updates_without_changing_the_study(tmp_path, capsys):
    path, output = tmp_path / "study.preflab", tmp_path / "report.json"
    save_study(edited(mapped_trial(), "sample", {(0, "eq5d"): "-0.5"}), path)
    saved, results = path.read_bytes(), []
    for options in ([], ["--update", "--xlsx", str(tmp_path / "all.xlsx")]):
        assert main(render, ["report", str(path), "--json", str(output), *options]) == 0
        results.append(json.loads(output.read_text())["results"])
    assert [[r["out_of_date"] for r in own] for own in results] == [[True] * 3, [False] * 3]
    assert [result["name"] for result in results[1]] == ["mapping", "applied", "means"]
    assert results[0][0]["tables"]["estimates"] != results[1][0]["tables"]["estimates"]
    assert path.read_bytes() == saved and (tmp_path / "all.xlsx").exists()
    assert main(render, ["report", str(path), "--json", str(path)]) == 2


def change(study, kind, number):
    data_id, name = (("sample", "a"), ("trial", "b"), ("choices", "age"))[number % 3]
    item = study.items[data_id]
    if kind == "edit":
        rows = range(36) if data_id == "choices" else [number % 10]
        return edited(study, data_id, {(row, name): str(number) for row in rows})
    if kind == "codes":
        codes = steps.MissingCodes(codes={name: (study.data(data_id).column(name).text(4),)})
        return study.put(item.replace(steps=with_codes(item.steps, codes)))
    if kind == "filter":
        return with_step(study, data_id, steps.FilterRows(keep=f"{name} != {number}"))
    if kind == "label":
        return with_step(study, data_id, steps.SetVariable(column=name, label=f"Label {number}"))
    if kind == "solution":
        return with_view(study, "classes", {"solution": str(2 + number % 2)})
    if kind == "run again":
        return update(study, ("mapping", "applied", "classes")[number % 3]).applied_to(study)
    return updated(study)


def from_scratch(study, run):
    """The run as it would be if everything that it rests on were fitted anew."""
    study = Study(study.items)
    for parent in study.all(Run):
        if parent.id in [item.id for item in graph.ancestors(study, run.id)]:
            study = update(study, parent.id).applied_to(study)
    return fresh_run(study, run.analysis, run.sources, run.spec)


CHANGES = ("edit", "codes", "filter", "label", "solution", "run again", "update")


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from(CHANGES), st.integers(10, 49)), min_size=2, max_size=5))
def test_each_result_equals_a_fresh_fit_or_is_marked_out_of_date(tmp_path_factory, changes):
    found = Study({**mapped_trial().items, **segmented().items})
    for kind, number in changes:
        found = change(found, kind, number)
        assert kind != "update" or not found.freshness.stale
    save_study(found, path := tmp_path_factory.mktemp("study") / "a.preflab")
    assert open_study(path).freshness.stale == found.freshness.stale
    for run in (run for run in found.all(Run) if not found.is_stale(run)):
        assert run.fit.digest_of_fields() == from_scratch(found, run).fit.digest_of_fields(), run.id


def renamed(study, changes):
    study = with_view(study, "classes", changes)
    return with_renamed_classes(study, study.items["classes"])


def run_again(study):
    return update(study, "classes").applied_to(study)


def test_a_new_name_reaches_added_classes_and_their_columns_keep_their_meaning():
    filtered = with_step(
        with_values(segmented(), "classes"), "choices", steps.FilterRows(keep="person >= 25")
    )
    before = updated(filtered)  # the classes change places
    assert not any("no value" in note.text for note in before.data("choices").notes)
    after = renamed(before, {"name:2:2": "Frugal"})
    assert not after.freshness.stale
    for data in (after.data("choices"), run_again(after).data("choices")):
        assert set(data.column("class").texts) == {"Frugal", "Class 2"}
        assert data.column("class_1").label == "Probability Frugal"
        assert np.allclose(data.numbers("class_1"), before.data("choices").numbers("class_1"))


def test_a_formula_on_a_class_name_outlives_a_rename_and_a_change_of_places():
    marked = steps.Compute(into="thrifty", formula='if(class = "Thrifty", 1, 0)')
    before = with_step(with_values(segmented(), "classes"), "choices", marked)
    after = renamed(before, {"name:2:1": "Frugal", "name:2:2": "Thrifty"})
    after = run_again(updated(with_step(after, "choices", steps.FilterRows(keep="person >= 25"))))
    data = after.data("choices")
    truly_r = data.column("kind").cells == data.column("kind").texts.index("thrifty")
    assert (data.numbers("thrifty") == truly_r).mean() > 0.9
    assert data.numbers("class_1")[truly_r].mean() > 0.9


def test_keeping_one_class_does_not_refit_the_model_on_that_class():
    one = steps.FilterRows(keep='class = "Thrifty"')
    found = with_step(with_values(segmented(), "classes"), "choices", one)
    assert found.freshness.stale == {"profiles"}
    again = run_again(found)
    assert len(again.items["classes"].fit.sample.ids) == 100
    assert again.data("choices").size == found.data("choices").size < 100 * 36
    shared = copy_for_sharing(again).study
    assert shared.data(shared.items["classes"].sources["data"]).size == 100 * 36


def test_names_are_carried_to_another_number_of_classes():
    def fit(shares):
        return fitted(study(shares, 120), classes=[2, 3], starts=8, compare_mixed=False)

    old = fit({"thrifty": 0.5, "careful": 0.3, "always opts out": 0.2})
    view = View(choices={"name:3:1": "Thrifty", "name:3:2": "Careful", "name:3:3": "Refusers"})
    frame = study({"thrifty": 0.5, "careful": 0.3, "always opts out": 0.2}, 120)
    new = fitted(frame[frame.kind != "always opts out"], classes=[2, 3], starts=8)
    carried = carried_over(old.replace(view=view), new)
    assert column(carried.run.result(), "shares", "group") == ["Thrifty", "Careful"]
    assert carried.remarks == (
        "There are now 2 classes, where there were 3. None of them clearly matches 'Refusers'.",
    )


def test_figures_written_as_text_are_seen_to_move():
    found = Study().put(DataItem(id="d", name="d", source=patients(30, 1)))
    found = with_run(found, "described", "sample-characteristics", {"data": "d"}, numeric=["a"])
    (row,) = update(edited(found, "d", {(0, "a"): "60"})).changes.records()[:1]
    assert row["before"] != row["after"] and "(" in row["after"]
    assert update(found, "described").changes.records()[0]["what"] == "Nothing moved"


def test_a_result_keeps_the_new_class_names_when_another_solution_is_opened():
    after = with_view(segmented(), "classes", {"name:2:2": "Frugal", "solution": "3"})
    assert "profiles" in after.freshness.stale
    assert Subject.of(after, after.items["profiles"]).runs[0].fit.names == ("Thrifty", "Frugal")


def test_an_update_names_the_results_that_are_no_longer_free_of_problems():
    data = varying_studies.answers(varying_studies.normal_weights(0, 1, 80), 1)
    study = Study().put(DataItem(id="d", name="Answers", source=data))
    study = with_run(study, "r", "conditional-logit", {"data": "d"}, **varying_studies.ROLES)
    for people, worsened in ((70, []), (4, [study.items["r"].name])):
        fewer = study.items["d"].replace(
            source=data.take(np.flatnonzero(data.numbers("id") < people))
        )
        assert update(study.put(fewer)).worsened == worsened
