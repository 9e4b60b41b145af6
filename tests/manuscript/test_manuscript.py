"""A manuscript is short, names nobody, and follows its study."""

import io
import re

import docx
import numpy as np
import openpyxl
import pytest

from preflab import catalog
from preflab.cli import main
from preflab.data.steps import registry as steps
from preflab.export.intervals import estimates, numbers
from preflab.export.print_table import print_columns
from preflab.manuscript.draft import Draft
from preflab.manuscript.editing import entry_for, with_added
from preflab.manuscript.proposal import proposed
from preflab.manuscript.sources import Source
from preflab.simulator.scenario import VIEW_KEY, first_simulation
from preflab.study.items import ManuscriptEntry
from preflab.study.run import Run
from preflab.study.saving import format_1
from preflab.study.saving.file import open_study, save_study
from preflab.study.sharing import copy_for_sharing
from preflab_ui.pictures import render
from tests.manuscript.studies import full_study, small_study, with_run
from tests.office import assert_valid_office_file
from tests.study.test_updating import updated, with_step, with_view
from tests.support import cached_example

pytestmark = pytest.mark.xdist_group("manuscript")


def with_proposal(study):
    return study.put(proposed(study))


def table_of(study, title):
    return next(e.item for e in Draft.of(study).paper().exhibits if title in e.item.title)


def exported(study, folder, *options):
    save_study(study, path := folder / "study.preflab")
    files = [f"--{kind}={folder / f'paper.{kind}'}" for kind in ("docx", "xlsx")]
    assert main(render, ["report", str(path), *files, *options]) == 0
    return (folder / "paper.docx").read_bytes(), (folder / "paper.xlsx").read_bytes()


def word_text(content):
    body = docx.Document(io.BytesIO(content)).element.body
    paragraphs = ("".join(t.text or "" for t in p.iter("{*}t")) for p in body.iter("{*}p"))
    return "\n".join(paragraphs).replace("\xa0", " ")


def test_a_dozen_results_give_a_short_valid_manuscript_that_names_nobody(tmp_path):
    study = full_study()
    assert len(study.all(Run)) == 12
    word, excel = exported(study, tmp_path)
    book, text = openpyxl.load_workbook(io.BytesIO(excel)), word_text(word)
    cells = " ".join(str(c) for sheet in book for row in sheet.values for c in row if c)
    assert len(book.sheetnames) <= 40
    assert not re.search(r"NHS\d|nhs_number|uses_insulin|[Cc]lick|[Pp]er weeks", f"{text} {cells}")
    assert "Of 240 respondents, 9 were left out beforehand (Excluded individually, 2;" in text
    assert text.count("were left out beforehand") == 2  # in the methods, and in the checklist
    assert "sampling weights" not in text and text.count("Utility included") <= 2
    assert "For the utility function" in text.partition("a panel mixed logit")[2].split("\n")[0]
    assert text.count("Greene WH") == text.count("Revelt D") == 1
    assert text.index("The design had") < text.index("Exclusions") < text.index("We analysed")
    main_part = Draft.of(study, proposed(study)).paper().main.exhibits
    assert [e.item.key for e in main_part[:5]] == [
        *("attributes", "example_task", "flow", "characteristics", "weights")
    ]
    assert main_part[4].item.title.startswith("Latent class logit")
    for content in (word, excel):
        assert_valid_office_file(content)


def test_word_has_one_cell_where_excel_has_the_unrounded_numbers(tmp_path):
    study = small_study()
    word, excel = exported(study, tmp_path)
    rows = study.items["classes"].result().table("weights").records()
    relief = [row for row in rows if row["attribute"] == "Chance of relief"]
    values = [c for row in openpyxl.load_workbook(io.BytesIO(excel))["Table 4"].values for c in row]
    for row in relief:
        assert "{estimate:.3f} ({low:.3f} to {high:.3f})".format(**row) in word_text(word)
        place = values.index(pytest.approx(row["low"]))
        assert values[place + 1] == pytest.approx(row["high"])
    assert len(relief) == 2


def test_after_a_filter_the_same_manuscript_has_the_new_numbers(tmp_path):
    study = with_proposal(small_study())
    entries = list(study.manuscript.entries)
    place = next(n for n, entry in enumerate(entries) if entry.key == "characteristics")
    entries[place] = entries[place].replace(caption="Who took part <b> & why")
    study = study.put(study.manuscript.replace(entries=tuple(entries)))
    filtered = with_step(
        study, "answers", steps.FilterRows(keep="age < 70", reason="Aged 70 or over")
    )
    left = len(filtered.data("answers").identifiers("respondent")[1])
    stale = Draft.of(filtered).paper()
    assert "Out of date" in stale.alerts[0].text
    assert table_of(filtered, "Who took part").note.startswith("Out of date")
    before, after = Draft.of(study).paper(), Draft.of(updated(filtered)).paper()
    assert not after.alerts
    assert [(e.label, e.item.title) for e in after.exhibits] == [
        (e.label, e.item.title) for e in before.exhibits
    ]
    text = word_text(exported(filtered, tmp_path, "--update")[0])
    assert f"Overall (n = {left})" in text and "Who took part <b> & why" in text
    assert "231" not in re.sub(r"[\d.,]*\.\d+|\d+,\d+", "", text) and "Out of date" not in text
    assert open_study(tmp_path / "study.preflab").manuscript == study.manuscript


def test_means_and_standard_deviations_stand_together():
    study = with_proposal(full_study())
    columns = print_columns(table_of(study, "Mixed logit: preference weights"))
    spreads = next(column for column in columns if column.span == "Standard deviation")
    truth = study.items["Mixed logit"].result().table("variation").records()
    shown = [float(cell.split()[0]) for cell in spreads.cells if cell != "–"]
    assert shown == pytest.approx([row["sd"] for row in truth], abs=0.005)
    assert "entropy" in [field.key for field in table_of(study, "class logit: model fit").shown]


def test_each_trade_off_measure_is_the_ratio_of_its_own_weights():
    study = with_proposal(small_study())
    rows = table_of(study, "Conditional logit: trade-offs").records()
    weights = study.items["logit"].result().table("weights").records()
    beta = {row["attribute"]: row["estimate"] for row in weights}
    relief = {r["measure"]: r["estimate"] for r in rows if r["change"] == "40 to 80%"}
    assert len(relief) == 3
    for measure, value in relief.items():
        numeraire = next(name for name in beta if name in measure)
        assert value == pytest.approx(-40 * beta["Chance of relief"] / beta[numeraire])


def test_an_entry_keeps_its_measure_and_follows_the_solution():
    study = small_study()
    for name in ("Monthly cost", "Risk of infection"):
        result = with_view(study, "classes", {"yardstick": name}).items["classes"].result()
        entry = entry_for(["classes"], result, result.table("trade_offs"))
        study = study.put(with_added(study.manuscript, [entry, entry]))
    assert [entry.kind for entry in study.manuscript.entries] == ["methods", "table", "table"]
    paper = Draft.of(with_view(study, "classes", {"solution": "3"})).paper()
    titles = [exhibit.item.title for exhibit in paper.exhibits]
    assert [title.split(",")[0] for title in titles] == [
        "Willingness to pay",
        "Maximum acceptable risk",
    ]
    assert all(title.endswith("3 classes") for title in titles)
    methods = " ".join(passage.text for passage in paper.main.methods)
    assert "Willingness to pay was" in methods and "Maximum acceptable risk was" in methods


def test_what_is_gone_or_has_changed_under_its_caption_is_pointed_out():
    study = small_study()
    result = study.items["classes"].result()
    entry = entry_for(["classes"], result, result.table("shares"))
    entry = entry.replace(caption="The two classes")
    study = study.put(with_added(study.manuscript, [entry]))
    assert not Draft.of(study).paper().alerts
    other = Draft.of(with_view(study, "classes", {"solution": "3"})).paper()
    assert "Check this caption" in other.alerts[-1].text
    gone = Draft.of(study.remove("classes")).paper()
    assert not gone.exhibits and "no longer holds" in gone.alerts[-1].text


def test_a_filter_on_identifiers_is_only_counted_in_any_export():
    rule = 'respondent != "NHS7100"'
    study = updated(with_step(small_study(), "answers", steps.FilterRows(keep=rule)))
    run = study.items["logit"]
    assert "NHS7100" not in run.result().methods + repr(run.result().table("sample").records())
    # As 0.1.0 stored it:
    flow = [*run.account.flow]
    flow[-2] = flow[-2].replace(label=f"Did not meet {rule}")
    study = with_proposal(study.put(run.replace(account=run.account.replace(flow=tuple(flow)))))
    methods = ManuscriptEntry(kind="methods", sources=("logit", "classes"))
    paper = Draft.of(study, with_added(study.manuscript, [methods])).paper()
    assert "NHS7100" not in repr(paper) and "Excluded individually, 1" in repr(paper)


def test_a_simulation_keeps_its_treatments_and_says_what_they_are():
    study = small_study()
    first = first_simulation(study.items["logit"].fit.sample.coding)
    run = with_view(study, "logit", {VIEW_KEY: first.model_dump_json()}).items["logit"]
    entry = entry_for(["logit"], run.result(), run.result().table("uptake"), run.view)
    paper = Draft.of(study, with_added(study.manuscript, [entry])).paper()  # the result has none
    assert [exhibit.item.key for exhibit in paper.exhibits] == ["scenarios", "uptake"]


def test_the_methods_say_how_a_used_variable_was_made():
    made = steps.Bin(column="decades", into="older", cuts=(5,))
    own = (
        steps.Compute(into="decades", formula="age / 10"),
        steps.Compute(into="x", formula="age"),
    )
    study = with_step(small_study().remove("classes", "profiles"), "answers", *own, made)
    people = {"respondent": "respondent", "categorical": ["older"]}
    study = with_run(study, "sample", "S", "sample-characteristics", {"data": "answers"}, **people)
    said = {p.heading: p.text for p in Draft.of(study, proposed(study)).paper().main.methods}
    assert said["Derived variables"] == (
        "The variable decades was computed as age / 10. "
        "The variable older grouped decades, with new groups from 5."
    )


def test_a_copy_for_sharing_keeps_the_manuscript():
    study = with_proposal(small_study())
    assert copy_for_sharing(study).study.manuscript == study.manuscript


def test_everything_is_a_separate_choice(tmp_path):
    study = small_study().remove("classes", "profiles")
    short, full = (word_text(exported(study, tmp_path, *o)[0]) for o in ([], ["--everything"]))
    assert "Wald tests" in full and "Wald tests" not in short


@pytest.mark.parametrize("key", catalog.entries())
def test_every_analysis_declares_items_and_prints_each_interval_with_its_estimate(key):
    study = cached_example(key)
    source = Source.of(study, (study.all(Run)[-1].id,))
    manuscript = proposed(study)
    paper = Draft.of(study, manuscript).paper()
    own = [e for e in paper.exhibits if manuscript.entries[e.place].sources == source.ids]
    assert 0 < len(own) <= 12 and not paper.alerts
    for entry in source.offers():
        table = source.item(entry) if entry.kind == "table" else None
        for estimate in estimates(table) if table else ():
            if estimate.low is not None:
                value_r, low_r, high_r = (
                    numbers(table.shown[n])
                    for n in (estimate.value, estimate.low, estimate.low + 1)
                )
                assert not np.any((value_r < low_r - 1e-9) | (value_r > high_r + 1e-9)), table.key
        titles = [column.title for column in print_columns(table)] if table else []
        assert not {"Lower", "Upper"} & set(titles), table.key


def test_without_a_design_the_attributes_and_a_task_come_from_the_answers():
    study = small_study().remove("classes", "profiles", "sample")
    designed = Draft.of(study, proposed(study)).paper().exhibits
    bare = study.put(study.items["answers"].replace(source=study.data("answers"), steps=()))
    found = Draft.of(bare := bare.remove("design"), proposed(bare)).paper().exhibits
    for ours, theirs in zip(found[:2], designed, strict=False):
        assert [list(f.values) for f in ours.item.shown] == [
            list(f.values) for f in theirs.item.shown
        ]


@pytest.mark.parametrize(
    ("key", "joined"),
    [("conditional-logit", {"Fall in HbA1c", "Monthly cost", "Nausea"}), ("best-worst", set())],
)
def test_lines_join_amounts_and_grades_but_not_unordered_items(key, joined):
    figure = next(
        f for f in cached_example(key).all(Run)[-1].result().figures if f.key == "weights"
    )
    x = figure.series[0].x
    assert {figure.x.groups[int(start)] for start in x[:-1][np.isfinite(np.diff(x))]} == joined


def test_a_formula_that_names_respondents_is_not_quoted():
    named = steps.Compute(into="pilot", formula='respondent = "NHS7100"')
    study = with_step(small_study().remove("classes", "profiles"), "answers", named)
    people = {"respondent": "respondent", "categorical": ["pilot"]}
    study = with_run(study, "sample", "S", "sample-characteristics", {"data": "answers"}, **people)
    text = repr(Draft.of(study, proposed(study)).paper())
    assert "NHS7100" not in text and "pilot was set for individual respondents" in text


def test_a_result_saved_in_format_1_loses_the_identifiers_in_its_reasons():
    study = small_study().remove("classes", "profiles", "sample")
    run = study.items["logit"]
    first, excluded, *rest = run.account.flow
    old = excluded.replace(label="'nhs_number' is 'NHS7003' or 'NHS7011'")
    study = study.put(run.replace(account=run.account.replace(flow=(first, old, *rest))))
    assert "NHS7003" in study.items["logit"].result().methods
    assert format_1.upgraded(study, {"logit": {}}).items["logit"].account == run.account
