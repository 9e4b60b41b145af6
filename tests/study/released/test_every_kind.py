"""The stored study of format 2 holds every kind of thing that its release could save.

The counts are those of that release, so that a kind which is added later needs no new file.
"""

from pathlib import Path

import pytest

from preflab.manuscript.draft import Draft
from preflab.study.items import DataItem, QuestionnaireItem
from preflab.study.run import Run
from preflab.study.saving.file import open_study


@pytest.fixture(scope="module")
def study():
    return open_study(Path(__file__).with_name("format-2.preflab"))


def test_it_holds_every_kind(study):
    kinds = {item.kind for item in study.items.values()}
    assert kinds == {"data", "design", "questionnaire", "run", "manuscript"}
    assert len({step.step for item in study.all(DataItem) for step in item.steps}) == 31
    assert len({run.analysis for run in study.all(Run)}) == 42
    survey = study.all(QuestionnaireItem)[-1].questionnaire
    assert len({part.kind for part in survey.parts}) == 8
    assert len(survey.languages) == 2
    assert not study.unreadable
    assert len(study.log) == len(study.all(Run))


def test_every_step_works_and_every_result_is_up_to_date(study):
    assert not [item.name for item in study.all(DataItem) if study.data(item.id).unfinished]
    assert not study.freshness.stale


def test_a_users_own_work_is_all_there(study):
    runs = {run.analysis: run for run in reversed(study.all(Run))}
    classes = runs["latent-class-logit"].result()
    assert "Efficacy first" in classes.table("shares").fields[0].values
    assert set(classes.table("uptake").fields[0].values) >= {"Launch", "No way out"}
    assert ("Notes", "Main model.") in classes.settings
    assert "What matters" in [figure.title for figure in runs["conditional-logit"].result().figures]
    treated = [run for run in study.all(Run) if "treatments" in run.view.choices]
    assert "Drug B" in treated[0].result().table("treatments").fields[0].values
    states = [t.records() for t in runs["health-states"].result().tables]
    assert all(words in str(states) for words in ("Mild", "Too few people", "a little help"))
    (people,) = (item for item in study.all(DataItem) if item.name == "Respondents")
    assert len(study.data(people.id).column("questionnaire_version").coded()[1]) == 2


def test_its_manuscript_is_whole(study):
    draft = Draft.of(study)
    assert None not in draft.titles
    assert draft.manuscript.title == "A study of everything"
    assert "Uptake at launch" in [entry.caption for entry in draft.manuscript.entries]
