"""From a questionnaire with two exercises to the preferences of those who answered it."""

import json
from functools import cache

import numpy as np
import pytest

from preflab.cli import main
from preflab.core.questionnaire import HealthState, Question, Questionnaire
from preflab.manuscript.draft import Draft
from preflab.manuscript.proposal import proposed
from preflab.manuscript.sources import Source
from preflab.study.fieldwork.flow import MISUNDERSTOOD, STOPPED, flow_by_wave, with_rule
from preflab.study.fieldwork.importing import imported
from preflab.study.recipes.recipe_writing import write_recipe
from preflab.study.saving.file import open_study, save_study
from preflab.surveys.questionnaire.interview.simulation import Respondent, interviewed
from preflab_ui.pictures import render
from tests.questionnaire.answers.downloads import (
    DECLINES,
    TOO_YOUNG,
    download,
    interviews_file,
    part_id,
    people_item,
    study_of,
    unaided,
)
from tests.questionnaire.interview.samples import LADDER, STATES, SWINGS
from tests.questionnaire.samples import ATTRIBUTES, choice_design, questionnaire
from tests.surveys.fielding import ITEMS

COST, BLEEDING, ROUTE = -0.04, -0.3, (0, -0.5, -1.0)
WORTH = (0, 1.2, -0.8, 0.4, 1.8, -1.4, 0.8)


def utility(exercise, task, code):
    if exercise.name == "e2":
        return WORTH[code - 1]
    cost, bleeding, route = exercise.design.tasks[task].levels[code - 1]
    amounts = ATTRIBUTES[0].values[cost], ATTRIBUTES[1].values[bleeding]
    return 2 + COST * amounts[0] + BLEEDING * amounts[1] + ROUTE[route]


def versions():
    shuffled = {"shuffle_alternatives": True, "shuffle_attributes": True, "response": "dual"}
    return [questionnaire(design=choice_design(seed=seed), **shuffled) for seed in (0, 1)]


@cache
def waves():
    """Interviews and a first wave on one version, and a second wave on the other."""
    (first, second), keen = versions(), Respondent(utility=utility)
    early, late = (Respondent(utility=utility, stops_after=pages) for pages in (4, 10))
    return (
        interviewed(first, [keen] * 60 + [DECLINES] * 2, seed=1),
        interviewed(first, [keen] * 110 + [TOO_YOUNG] * 5 + [early] * 3, seed=2),
        interviewed(second, [keen] * 130 + [DECLINES] * 4 + [late] * 7, seed=3),
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, (first, second) = tmp_path_factory.mktemp("waves"), versions()
    study = study_of(first, second)
    for path in (
        interviews_file(folder / "clinic.csv", first, waves()[0]),
        download(folder / "spring.csv", first, waves()[1], "limesurvey"),
        download(folder / "autumn.csv", second, waves()[2], "limesurvey", labels=True),
    ):
        study = imported(study, path).study
    return study


def estimates(run):
    return {row["term"]: row for row in run.result().table("estimates").records()}


def assert_recovered(row, truth):
    assert abs(row["estimate"] - truth) < 3 * row["se"] < abs(truth)


def test_choices_of_three_files_and_two_designs_give_the_preferences(study):
    found = estimates(unaided(study, "conditional-logit", part_id(study, "e1")))
    truth = {"Cost": COST, "Bleeding": BLEEDING, "opt_out": -2}
    truth |= {"Route_Injection": ROUTE[1], "Route_Drip": ROUTE[2]}
    assert found.keys() == truth.keys()
    for term, value in truth.items():
        assert_recovered(found[term], value)


def test_the_second_exercise_gives_its_own(study):
    found = estimates(unaided(study, "best-worst", part_id(study, "e2")))
    for item, worth in zip(ITEMS[1:], WORTH[1:], strict=True):
        row = found[f"item_{item}"]
        assert abs(row["estimate"] - worth) < 3 * row["se"] < 0.6


def test_one_flow_over_all_waves_reaches_the_manuscript(study):
    study = study.put(with_rule(people_item(study), STOPPED, True))
    run = unaided(study, "conditional-logit", part_id(study, "e1"))
    study = study.put(run)
    entries, source = proposed(study).entries, Source.of(study, (run.id,))
    flow = source.counts(next(entry for entry in entries if entry.key == "flow"))
    assert [(row["step"], row["respondents"]) for row in flow.records()] == [
        ("In the data", 321),
        ("Declined consent", -6),
        ("Screened out", -5),
        ("Stopped part-way", -10),
        ("Analysed", 300),
    ]
    assert {("e1v1",), ("e1v2",)} <= {entry.sources for entry in entries}
    told = " ".join(source.fieldwork)
    assert "321 people, 62 in an interview and 259 on their own" in told
    assert "3 waves" in told and "2 versions" in told
    for said in ("below 18", "with icon arrays", "came in random order", "a practice task"):
        assert said in told


def test_analyses_of_different_people_each_give_their_own_exclusions(study):
    study = study.put(unaided(study, "conditional-logit", part_id(study, "e1")))
    study = study.put(unaided(study, "best-worst", part_id(study, "e2")))
    said = {p.heading: p.text for p in Draft.of(study, proposed(study)).paper().main.methods}
    assert "Exclusions" not in said and "Design: e2" in said
    assert "14 were left out" in said["Conditional logit"]
    assert "21 were left out" in said["Best-worst scaling"]


def test_the_sample_table_describes_people_and_not_the_surveys_records(study):
    run = unaided(study, "sample-characteristics", people_item(study).id)
    described = {*run.spec.numeric, *run.spec.categorical}
    assert {"age", "tried_pill", "tried_drip"} <= described
    assert not described & {"source", "outcome", "quiz", "quiz_right"}


def test_the_flow_by_wave_counts_each_file(study):
    rows = {row["step"]: row for row in flow_by_wave(study, people_item(study)).records()}
    counts = {step: list(row.values())[1:] for step, row in rows.items()}
    assert counts == {
        "Opened the survey": [62, 118, 141, 321],
        "Declined consent": [-2, 0, -4, -6],
        "Screened out": [0, -5, 0, -5],
        "Included": [60, 113, 137, 310],
        "Of these, stopped part-way": [0, 3, 7, 10],
        "With answers in Choices (e1)": [60, 110, 137, 307],
        "With answers in Best-worst (e2)": [60, 110, 130, 300],
    }


def test_a_saved_study_and_a_recipe_give_the_same_again(study, tmp_path):
    study = study.put(with_rule(people_item(study), MISUNDERSTOOD, True))
    run = unaided(study, "conditional-logit", part_id(study, "e1"))
    save_study(study.put(run), tmp_path / "a.preflab")
    opened = open_study(tmp_path / "a.preflab")
    assert not opened.is_stale(opened.items[run.id])
    write_recipe(opened, run, tmp_path / "a.toml")
    assert main(render, ["run", str(tmp_path / "a.toml"), "--json", str(tmp_path / "a.json")]) == 0
    tables = json.loads((tmp_path / "a.json").read_text())["tables"]
    again = [row["estimate"] for row in tables["estimates"]]
    assert again == pytest.approx([row["estimate"] for row in estimates(run).values()])
    assert tables["sample"] == run.result().table("sample").records()


def test_interview_only_parts_are_analysed_unaided(tmp_path):
    codes = [f"{first}{second}" for first in "123" for second in "123"][1:]
    values = {code: 1 - 0.2 * (int(code[0]) - 1) - 0.45 * (int(code[1]) - 1) for code in codes}
    states = STATES.replace(states=tuple(HealthState(code=c, lines=(c,)) for c in codes))
    survey = Questionnaire(parts=(states, LADDER, SWINGS))
    generator, alpha = np.random.default_rng(0), np.array([6, 3, 1.5])
    people = [
        Respondent(
            state_values={code: generator.normal(value, 0.08) for code, value in values.items()},
            thresholds={"lad": generator.normal(7, 2)},
            weights={"sw": generator.dirichlet(alpha).tolist()},
        )
        for _ in range(100)
    ]
    path = interviews_file(tmp_path / "clinic.csv", survey, interviewed(survey, people))
    study = imported(study_of(survey), path).study
    valued = unaided(study, "valuation", part_id(study, "tto"), "values").result()
    found = {row["state"]: row["value"] for row in valued.table("states").records()}
    assert [found[code] for code in codes] == pytest.approx(list(values.values()), abs=0.03)
    assert_recovered(estimates(unaided(study, "thresholds", part_id(study, "lad")))["constant"], 7)
    weights = estimates(unaided(study, "dirichlet", part_id(study, "sw")))
    for number, truth in enumerate(alpha, 1):
        assert_recovered(weights[f"rank{number}"], truth)


def test_pain_on_the_right_is_no_comprehension_mark(tmp_path):
    sides = ("Upper left", "Upper right")
    pain = Question(name="pain", text="Where does it hurt?", answer="multiple", options=sides)
    survey = questionnaire()
    survey = survey.replace(parts=(*survey.parts[:5], pain, survey.parts[5]))
    path = interviews_file(tmp_path / "a.csv", survey, interviewed(survey, [Respondent()] * 30))
    study = imported(study_of(survey), path).study
    spec = unaided(study, "sample-characteristics", people_item(study).id).spec
    assert {"pain_upper_left", "pain_upper_right"} <= set(spec.categorical)
    assert not {"quiz", "quiz_right", "comprehension_all_right"} & set(spec.categorical)


def test_the_example_task_is_worded_as_respondents_saw_it(study):
    design = study.items["e1v2"].design
    frequencies = ("5 in 1,000", "20 in 1,000", "50 in 1,000")
    task = Source.of(study, ("e1v2",)).result().table("example_task")
    risks = [frequencies[levels[1]] for levels in design.tasks[0].levels]
    assert list(task.records()[1].values()) == ["Bleeding", *risks]
    assert "icon arrays" in task.note and "They were then asked" in task.note
    items = Source.of(study, ("e2v1",)).result().table("example_task")
    asked = study.items["e2v1"].design.tasks[0].levels
    assert list(items.fields[0].values) == [ITEMS[item] for (item,) in asked]

    unsent = Source.of(study_of(*versions()), ("e1v2",)).result().table("example_task")
    assert unsent.records()[1]["option_0"].endswith("%")
