"""A cohort with two visits, its mapping, a trial's QALYs, and the manuscript of all three."""

import io
from dataclasses import replace
from functools import cache

import docx
import numpy as np
import pytest
from PySide6.QtWidgets import QComboBox
from pytest import approx

from preflab import catalog
from preflab.core.dataset import Dataset
from preflab.core.table import Field, Table
from preflab.data.steps.registry import FilterRows, RenameColumn
from preflab.export.paper import Part
from preflab.export.word import manuscript_bytes
from preflab.manuscript.draft import Draft, _after_a_colon
from preflab.manuscript.models_in_use import broken_chains
from preflab.manuscript.proposal import proposed
from preflab.mapping.eq5d.value_sets import published
from preflab.mapping.example import ANSWERS, SCORES, simulated_patients
from preflab.mapping.report.descriptives import histogram
from preflab.mapping.saved.record import SavedMapping
from preflab.study.added_columns import added_values
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.running import Request
from preflab.study.updating import update
from preflab_ui.results.next_steps import next_steps
from tests.mapping.cases import SCORED, changed
from tests.trial.cases import difference, long_data, qalys
from tests.trial.test_mapped import trial

QUICK = {"models": ["ols", "tobit", "beta"], "repeats": 10, "gain_repeats": 2}


def cohort():
    """120 people seen twice. Derby has 20; of the rest, 1 never answered and 2 missed a visit."""
    drawn = simulated_patients(240, 3)
    columns = {name: drawn.numbers(name).copy() for name in (*SCORES, *ANSWERS, "age")}
    columns[ANSWERS[0]][[40, 41, 50, 61]] = np.nan
    return Dataset.of(
        {
            "record_id": np.repeat(np.arange(120) + 1, 2),
            "redcap_event_name": ["baseline_arm_1", "month_6_arm_1"] * 120,
            "site": ["derby"] * 40 + ["leeds"] * 200,
            **columns,
        }
    )


def with_run(study, name, key, sources, **settings):
    spec = catalog.analysis(key).guess(study.inputs(sources)).replace(**settings)
    run = Request.of(study, key, sources, spec).run()
    return study.put(run.replace(id=name, name=study.unused_name(run.name)))


def with_mapping(study, name="mapping", predictors=SCORES, **settings):
    settings = QUICK | SCORED | settings
    return with_run(study, name, "mapping", {"data": "cohort"}, predictors=predictors, **settings)


def with_applied(study, name="applied", mapping="mapping"):
    return with_run(study, name, "apply-mapping", {"data": "trial", "mapping": mapping})


def with_qalys(study, name="qalys", applied="applied"):
    return with_run(study, name, "qalys", {"data": "trial", "mapping": applied}, imputations=5)


def opened(study, name, model):
    run = study.items[name]
    return study.put(run.replace(view=run.view.changed({"model": model})))


def updated(study):
    done = update(study)
    assert not done.failures
    return done.applied_to(study)


def paper(study):
    return Draft.of(study, proposed(study)).paper()


def text_of(study):
    return " ".join(passage.text for passage in paper(study).main.methods)


@cache
def whole():
    """Of the trial's 100, 10 are left out. Two miss the middle visit, and one of them the last."""
    scores = trial().numbers(SCORES[0]).copy()
    scores[[1, 4, 5, 3 * 7 + 2]] = np.nan
    visits = changed(trial(), age=np.repeat(50 + np.arange(100) % 20, 3), **{SCORES[0]: scores})
    derby = FilterRows(keep='site != "derby"', reason="Derby site")
    late = FilterRows(keep="patient <= 90", reason="Joined late")
    study = Study().put(DataItem(id="cohort", name="Cohort", source=cohort(), steps=(derby,)))
    study = study.put(DataItem(id="trial", name="Trial", source=visits, steps=(late,)))
    study = with_run(study, "scored", "eq5d", {"data": "cohort"}, value_set="3L_UK")
    study = with_qalys(with_applied(with_mapping(study)))
    return with_run(study, "described", "sample-characteristics", {"data": "trial"})


def flow(run):
    return [(r["respondents"], r["rows"]) for r in run.result().table("sample").records()]


def test_people_are_counted_beside_their_rows():
    study, cohort_flow = whole(), [(120, 240), (-20, -40), (100, 200), (-1, -4), (99, 196)]
    assert study.items["scored"].spec.respondent == "record_id"
    unaided = with_run(study, "s", "eq5d", {"data": "cohort"}, value_set="3L_UK", respondent="")
    unaided = with_mapping(unaided, "m", patient="")
    for name in ("scored", "mapping", "s", "m"):
        assert flow(unaided.items[name]) == cohort_flow
        assert "Of 120 respondents, 20 were left out" in unaided.items[name].result().methods
    assert flow(study.items["applied"]) == [(100, 300), (-10, -30), (90, 270), (0, -4), (90, 266)]
    assert "Of 100 respondents, 10 were left out" in study.items["applied"].result().methods


def test_keeping_one_visit_leaves_nobody_out():
    item = whole().items["cohort"]
    first = FilterRows(keep='redcap_event_name = "baseline_arm_1"', reason="Follow-up")
    run = with_mapping(whole().put(item.replace(steps=(first,)))).items["mapping"]
    assert "respondents" not in run.result().methods
    assert [step.respondents for step in run.account.flow] == [120, 0, 120]


def test_opening_another_model_puts_the_qalys_out_of_date(driver):
    study = whole()
    usual = study.items["applied"].fit.best
    other = next(model for model in study.items["applied"].fit.models if model.key != usual)
    driver.show_study(study)
    driver.session.item_wanted.emit("applied")
    driver.choose(driver.find(QComboBox, "Model"), other.name)
    switched = driver.session.study
    assert switched.freshness.stale == {"qalys"}
    assert not opened(switched, "applied", usual).freshness.stale
    assert f"mapping ({other.name})" not in text_of(switched)
    after = updated(switched)
    assert after.items["qalys"].fit.mapping == other.name
    assert text_of(after).count(f"mapping ({other.name})") == 2
    results = (one.items["qalys"].result() for one in (study, after))
    assert len({difference(result)["estimate"] for result in results}) == 2


def test_added_utilities_keep_their_model_and_so_does_the_manuscript():
    study = opened(whole().remove("qalys"), "applied", "ols")
    run, item = study.items["applied"], study.items["trial"]
    step = added_values(study, run, run.result().table("predictions"))
    study = with_qalys(study.put(item.replace(steps=(*item.steps, step))))
    study = opened(study, "applied", "tobit")
    assert not study.freshness.stale
    assert text_of(study).count("mapping (OLS)") == 2 and "mapping (Tobit)" not in text_of(study)
    assert any(e.item.title.endswith("coefficients, OLS") for e in paper(study).main.exhibits)


def test_the_model_that_is_open_in_the_mapping_is_applied_and_saved():
    usual = whole().items["applied"].fit.best
    assert not opened(whole(), "mapping", usual).freshness.stale
    for model in (m for m in whole().items["mapping"].fit.models if m.key != usual):
        study = opened(opened(whole(), "applied", usual), "mapping", model.key)
        assert study.freshness.stale == {"applied", "qalys"}
        assert with_applied(study).items["applied"].result().switches[0].value == model.key
        assert updated(study).items["qalys"].fit.mapping == model.name
        assert (
            study.items["mapping"].portable().opened_as("saved-mapping", SavedMapping).best
            == model.key
        )


@cache
def with_age():
    study = with_mapping(whole().put(proposed(whole())), "aged", (*SCORES, "age"))
    return with_applied(study, "applied again", "aged")


def reported(study):
    ids = {key for entry in proposed(study).entries for key in entry.sources}
    return ids - {"scored", "described"}


def test_a_proposal_holds_one_chain():
    assert reported(with_age()) == {"mapping", "applied", "qalys"}
    assert "'Utility mapping (2)' is newer" in paper(with_age()).cautions[0].text
    study = with_qalys(with_age(), "qalys again", "applied again")
    assert reported(study) == {"aged", "applied again", "qalys again"}
    assert not paper(study).alerts
    assert not [passage for passage in paper(study).main.methods if "(2)" in passage.heading]
    assert reported(with_qalys(study, "back")) == {"mapping", "applied", "back"}


def test_a_manuscript_that_mixes_chains_by_hand_says_so():
    own = with_age().manuscript
    entries = [e.replace(sources=("aged",)) if "mapping" in e.sources else e for e in own.entries]
    alerts = Draft.of(with_age(), own.replace(entries=tuple(entries))).paper().alerts
    assert "rests on 'Utility mapping', but the manuscript reports" in alerts[0].text


def test_a_renamed_predictor_reaches_the_applied_mapping():
    study = with_age()
    item, step = study.items["cohort"], RenameColumn(column="age", name="Age at entry")
    after = updated(study.put(item.replace(steps=(*item.steps, step))))
    old, new = (one.items["applied again"] for one in (study, after))
    assert not after.freshness.stale and new.spec.predictor_columns["Age at entry"] == "age"
    assert new.fit.models[0].predicted_r == approx(old.fit.models[0].predicted_r, nan_ok=True)


def test_the_two_samples_are_told_apart():
    own = paper(whole())
    shown = {exhibit.item.title: exhibit for exhibit in own.main.exhibits}
    flows = [shown[f"Flow of participants ({name})"] for name in ("Cohort", "Trial")]
    assert [e.counts.records()[-1]["respondents"] for e in flows] == [99, 90]
    checklist = next(e.item for e in own.supplement.exhibits if e.item.key == "checklist")
    known = " ".join(row["known"] for row in checklist.records())
    assert flows[0].label in known and "Joined late" not in known
    assert flows[1].label not in known
    assert shown["Sample characteristics (Trial)"].label not in known


def test_mapped_utilities_are_not_called_observed():
    table = whole().items["qalys"].result().table("visits")
    assert table.title == "Mapped utility by visit" and "vary less" in table.note


def test_bridged_patients_add_up():
    # Of the two with a gap at 3 months, the second also lacks the last visit.
    utility_nv = np.random.default_rng(1).uniform(0.3, 0.9, (40, 4))
    utility_nv[[0, 1, 1], [1, 1, 3]] = np.nan
    result = qalys(long_data(utility_nv, np.array([0, 3, 6, 12])))
    table = result.table("missing")
    assert "For 2 patients" in result.methods and "the curves of 1." in result.methods
    assert sum(row["bridged"] for row in table.records()) == 1 and "1 also had" in table.note


def test_scores_are_described_at_the_first_visit():
    study = with_run(whole(), "d", "sample-characteristics", {"data": "trial"}, numeric=SCORES[1:2])
    summary = next(s for s in study.items["d"].fit.summaries if s.name == SCORES[1])
    assert summary.values_xg[:2, 0] == approx([90, trial().numbers(SCORES[1])[:270:3].mean()])
    assert summary.title.endswith("at month 0")


def test_the_value_set_goes_on_from_scoring_to_mapping(driver):
    driver.show_study(whole().remove("mapping", "applied", "qalys", "described"))
    driver.session.item_wanted.emit("scored")
    steps = next_steps(driver.session.study, run := whole().items["scored"], run.result())
    next(step for step in steps if step.analysis == "mapping").open(driver.session)
    assert driver.find(QComboBox, "Value set").currentData() == "3L_UK"


@pytest.mark.parametrize("key", ["5L_USA", "3L_UK"])
def test_no_bar_reaches_into_the_gap(key):
    y_n = published()[key].attainable()
    scale = whole().items["mapping"].fit.scale.replace(ceiling=1, gap=y_n[-2], floor=y_n[0])
    bars = histogram(y_n, scale, "").series[0]
    tops_b = bars.x[:-1] + (bars.x[1] - bars.x[0]) / 2
    assert tops_b[bars.y[:-1] > 0].max() == approx(y_n[-2]) and bars.y.sum() == approx(1)


def test_names_and_symbols_keep_their_capitals():
    figure = next(e.item for e in paper(whole()).main.exhibits if e.item.key == "flow")
    assert "Left out: Derby site" in figure.series[1].labels
    assert _after_a_colon("R¹ and R² by split") == "R¹ and R² by split"


def test_an_older_account_of_rows_does_not_call_them_respondents():
    run = whole().items["applied"]
    old = [step.replace(respondents=step.rows, rows=None) for step in run.account.flow]
    result = run.replace(account=run.account.replace(flow=tuple(old))).result()
    assert "Of 300 rows, 30 were left out" in result.methods


def test_the_supplements_heading_shares_the_page_of_a_wide_table():
    own = paper(whole())
    wide = Table("wide", "Wide", [Field(f"c{n}", f"Heading{n}", [1.0]) for n in range(14)])
    first = replace(own.supplement.exhibits[0], item=wide)
    own = replace(own, main=Part([], []), supplement=Part([], [first]))
    document = docx.Document(io.BytesIO(manuscript_bytes(own, lambda _: b"")))
    section = next(s for s in document.sections if s.page_width > s.page_height)
    assert next(section.iter_inner_content()).text == "Supplement"


def test_utilities_from_two_mappings_are_no_broken_chain():
    study, item = with_age(), with_age().items["trial"]
    for run in (study.items["applied"], study.items["applied again"]):
        step = added_values(study, run, run.result().table("predictions"))
        study = study.put(item := item.replace(steps=(*item.steps, step)))
    both = ("mapped_utility", "mapped_utility_2")
    study = with_run(study, "described", "sample-characteristics", {"data": "trial"}, numeric=both)
    assert not list(broken_chains(study, study.manuscript))
