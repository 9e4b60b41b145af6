"""Writes the stored study of the present format, and its summary. Run it once, for a release:

    python -m tests.study.released.write_study

Its data are simulated and cut down, and its samplers are short, so that the file stays small.
"""

import json
from dataclasses import replace
from pathlib import Path

from preflab.study.document import Study
from preflab.study.log import LogEntry
from preflab.study.run import Run
from preflab.study.saving.file import open_study, save_study
from preflab.study.saving.migrations import FORMAT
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


if __name__ == "__main__":
    save_study(whole_study(), PATH)
    found = json.dumps(summary(open_study(PATH)), indent=0)
    PATH.with_suffix(".json").write_text(found + "\n", encoding="utf-8")
