"""The final set: its compromises, its own statistics, and the tables of a paper."""

import io
from dataclasses import replace

import docx
import numpy as np
from pytest import approx

from preflab.core.figure import Figure
from preflab.export.word import report_bytes
from preflab.manuscript import flow_diagram
from preflab.manuscript.draft import Draft
from preflab.manuscript.proposal import proposed
from preflab.rasch.spec import Step
from preflab.study.paper_examples import PAPER_EXAMPLES
from preflab.study.run import Run
from preflab_ui.pictures import render
from tests.rasch.cases import analyse, by_item, fitted, sound_answers
from tests.support import cached_example, column, warnings_of


def test_arthritis_ends_with_a_set_whose_compromises_are_named():
    run = fitted("nhanes_arthritis", groups=("sex", "age_group"), guided=True)
    result, final = run.result(), run.fit.final
    rows = result.table("compromises").records()
    assert len(final.items) == 4 and {row["item"] for row in rows} <= set(final.items)
    assert all(row["rules"] != "None" and row["missing"] < 0.2 for row in rows)
    assert all(row["item"] in result.methods.partition("against the rules")[2] for row in rows)
    assert final.summary.psi > 0.6
    assert f"separation of {final.summary.psi:.2f}" in result.verdict.text.partition(". ")[0]
    assert not any(test.lacking or test.obstacle for test in run.fit.tests)


def test_a_figure_names_only_the_model_that_it_was_drawn_from():
    run = fitted("nhanes_arthritis", groups=("sex", "age_group"), guided=True)
    notes = {item.key: item.note for item in run.result().items if isinstance(item, Figure)}
    assert "after the steps" in notes["threshold_map"]
    assert "From the starting model" in notes["all_thresholds"]
    assert "after the steps" not in notes["all_thresholds"] + notes["final_curves"]


def test_an_often_missing_item_is_the_last_to_be_admitted():
    columns = sound_answers(steps=(0.3, -0.3))  # every item is disordered
    columns["q1"] = sound_answers()["q1"]
    columns["q1"][::3] = np.nan
    advice = analyse(columns, guided=True, compromise=False, least_gap=0).fit.advice
    assert advice.stage == "short" and advice.overrides[-1].item == "q1"


def test_the_short_form_is_the_final_items_analysed_alone():
    run = analyse(sound_answers(items=8), guided=True)
    result = run.result()
    alone = analyse(sound_answers(items=8), items=run.fit.final.items).result()
    assert column(result, "final_score_table", "wle") == approx(column(alone, "score_table", "wle"))
    assert column(result, "persons", "final_wle") == approx(column(alone, "persons", "wle"))
    assert column(result, "reliability", "value")[0] == approx(column(alone, "fit", "psi")[0])

    start = analyse(sound_answers(items=8)).result()
    low, _, high = column(start, "thresholds", "estimate")[:3]
    spread = 1 / (1 + np.exp(low)) - 1 / (1 + np.exp(high))
    assert by_item(result, "item_fates")["q1"]["spread"] == approx(spread)
    assert column(result, "shortlist", "location") == approx(column(start, "items", "location"))
    assert column(result, "shortlist", "p") == approx(column(start, "interval_fit", "p"))


def test_an_item_that_is_the_same_in_every_state_is_pointed_out():
    columns = sound_answers(items=3) | {"q4": (np.arange(400) % 9 == 0) * 1.0}
    said = warnings_of(analyse(columns, "health-states", resamples=0, starts=5).result())
    assert "'q4' is '0' in every state" in said and "'q2' is" not in said


def test_word_has_a_box_for_each_state():
    result = cached_example("health-states").all(Run)[-1].result()
    only = replace(result, items=[result.table("cards")])
    (table,) = docx.Document(io.BytesIO(report_bytes([only], render))).tables
    boxes = [row.cells[0].text.splitlines() for row in table.rows[::2]]
    assert [box[0] for box in boxes] == ["State 1", "State 2", "State 3"]
    assert [line for box in boxes for line in box[1:]] == column(result, "cards", "description")


def test_the_examples_manuscript_has_the_papers_tables_and_figures():
    paper = Draft.of(study := PAPER_EXAMPLES["health_states"].study(), proposed(study)).paper()
    keys = [exhibit.item.key for exhibit in paper.main.exhibits]
    assert [key for key in keys if key != flow_diagram.KEY] == [
        *("item_fates", "shortlist", "curve_examples", "final_curves"),
        *("modal_levels", "added", "cards", "characteristics"),
    ]


def test_without_steps_the_manuscript_leads_with_the_items():
    paper = Draft.of(study := cached_example("rasch"), proposed(study)).paper()
    assert {"items", "person_item_map", "fit"} <= {e.item.key for e in paper.main.exhibits}


def test_the_people_counted_are_those_of_the_final_set():
    answers = sound_answers(300, 8)
    steps = [Step(action="split", item="q8", group="sex")]
    steps += [Step(action="trim", item=f"q{i}") for i in range(5, 8)]
    run = analyse(answers | {"sex": ["F", "M"] * 150}, groups=["sex"], steps=steps)
    x_ni = np.column_stack(list(answers.values()))
    kept = [i for i, item in enumerate(run.fit.items) if item.name in run.fit.final.items]
    score_n = x_ni[:, kept].sum(axis=1)
    inner = int(((score_n > 0) & (score_n < x_ni[:, kept].max(axis=0).sum())).sum())
    result = run.result()
    assert inner < run.fit.current.persons.inner.sum()
    assert column(result, "sample", "respondents")[-1] == inner
    assert column(result, "sample", "step")[-1].endswith("of the final set of 4 items")
    lead = f"Final set of 4 items: {300 - inner} people have an extreme score"
    assert any(note.text.startswith(lead) for note in result.notes)
