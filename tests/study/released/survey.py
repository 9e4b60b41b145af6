"""A questionnaire with every kind of part, its designs, and answers to two versions of it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from preflab.design import templates
from preflab.design.build import build
from preflab.study.fieldwork.flow import STOPPED, with_rule
from preflab.study.fieldwork.importing import imported
from preflab.study.items import DesignItem
from preflab.surveys.questionnaire.interview.simulation import Respondent, interviewed
from tests.questionnaire.answers import downloads
from tests.questionnaire.full_survey import picture, with_arabic
from tests.questionnaire.interview.samples import everything
from tests.questionnaire.samples import choice_design


def with_fieldwork(study):
    draft, plan = templates.example()
    built = build(draft, plan := plan.replace(effort="quick"))
    study = study.put(
        DesignItem(
            id="design", name="Built", design=built.design, plan=plan, provenance=built.provenance
        )
    )
    versions = [_questionnaire(seed) for seed in (0, 1)]
    for item in downloads.study_of(*versions).items.values():
        study = study.put(item.replace(locked=True))
    people = [Respondent()] * 20
    people += [Respondent(stops_after=9), downloads.DECLINES, downloads.TOO_YOUNG]
    with TemporaryDirectory() as folder:
        for seed, (name, survey) in enumerate(zip(("pilot", "main"), versions, strict=True)):
            rows = interviewed(survey, people, seed)
            path = downloads.interviews_file(Path(folder, f"{name}.csv"), survey, rows)
            study = imported(study, path).study
    study = study.put(with_rule(downloads.people_item(study), STOPPED, True))
    run = downloads.unaided(study, "conditional-logit", downloads.part_id(study, "e1"))
    return study.put(run.replace(name="Logit of the interviews"))


def _questionnaire(seed):
    survey = everything(design=choice_design(seed=seed), response="dual", shuffle_alternatives=True)
    about, *rest = survey.parts
    return with_arabic(survey.replace(parts=(about.replace(picture=picture()), *rest)))
