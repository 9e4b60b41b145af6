"""Writes the stored study of the present format, and its summary. Run it once, for a release:

    python -m tests.study.released.write_study

Its data are simulated and cut down, and its samplers are short, so that the file stays small.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args

from preflab import catalog
from preflab.core.questionnaire import Part
from preflab.study.document import Study
from preflab.study.items import DataItem, Item, QuestionnaireItem
from preflab.study.log import LogEntry
from preflab.study.run import Run
from preflab.study.saving.file import open_study, save_study
from preflab.study.saving.migrations import FORMAT
from preflab.study.steps import Step
from tests.study.released.analyses import with_every_analysis
from tests.study.released.own_work import with_manuscript, with_own_choices
from tests.study.released.preparation import with_every_step
from tests.study.released.summary import summary
from tests.study.released.survey import with_fieldwork

PATH = Path(__file__).with_name(f"format-{FORMAT}.preflab")


def whole_study():
    study = with_own_choices(with_every_analysis(Study()))
    study = with_manuscript(with_every_step(with_fieldwork(study)))
    runs = [run.replace(verdict=run.result().verdict.heading) for run in study.all(Run)]
    for run in runs:
        study = study.put(run)
    return replace(study, log=tuple(map(LogEntry.of, runs)))


def missing_kinds(study):
    """The kinds of item, step, part and analysis that PrefLab has and the study lacks."""
    steps = (step for item in study.all(DataItem) for step in item.steps)
    parts = (part for item in study.all(QuestionnaireItem) for part in item.questionnaire.parts)
    held = {type(own) for own in (*study.items.values(), *steps, *parts)}
    kinds = {*get_args(Item), *get_args(get_args(Step)[0]), *get_args(get_args(Part)[0])}
    unrun = catalog.entries().keys() - {run.analysis for run in study.all(Run)}
    return sorted([*(kind.__name__ for kind in kinds - held), *unrun])


if __name__ == "__main__":
    built = whole_study()
    if missing := missing_kinds(built):
        sys.exit(f"The study lacks {', '.join(missing)}.")
    save_study(built, PATH)
    found = json.dumps(summary(open_study(PATH)), indent=0)
    PATH.with_suffix(".json").write_text(found + "\n", encoding="utf-8")
