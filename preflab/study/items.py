"""The things that a study holds: data sets, designs, questionnaires, runs and its manuscript."""

import re
import secrets
from collections.abc import Mapping
from typing import Literal

from preflab.core.dataset import NO_DATA, Dataset
from preflab.core.design import Design
from preflab.core.questionnaire import Questionnaire
from preflab.core.record import Record
from preflab.data.reading.options import ReadOptions
from preflab.design.plan import DesignProvenance, Plan
from preflab.study.run import Run
from preflab.study.steps import Step

MANUSCRIPT = "manuscript"  # the id of a study's one manuscript


def new_id() -> str:
    return secrets.token_hex(6)


def version_stem(name: str) -> str:
    """What the names of a design's or a questionnaire's versions share."""
    return re.sub(r", version \d+$", "", name)


class DataItem(Record):
    kind: Literal["data"] = "data"
    id: str
    name: str
    source: Dataset = NO_DATA  # none if the first step starts from another data set
    file: str = ""  # where the source was read from, if it was
    options: ReadOptions = ReadOptions()
    steps: tuple[Step, ...] = ()
    merged_steps: int = 0  # those that became part of the source when a column was erased


class DesignItem(Record):
    kind: Literal["design"] = "design"
    id: str
    name: str
    design: Design
    version: int = 1
    locked: bool = False  # once exported, since answers will be joined to it
    plan: Plan = Plan()
    provenance: DesignProvenance = DesignProvenance()


class QuestionnaireItem(Record):
    kind: Literal["questionnaire"] = "questionnaire"
    id: str
    name: str
    questionnaire: Questionnaire = Questionnaire()
    version: int = 1
    locked: bool = False  # once exported or used in an interview


class ManuscriptEntry(Record):
    """It names an item of a result, and so shows whatever that result holds now."""

    kind: Literal["table", "figure", "methods"]
    sources: tuple[str, ...] = ()  # a design, a run, or the runs of a comparison
    key: str = ""
    shown: Mapping[str, str] = {}  # choices that it keeps, such as a trade-off's measure
    in_supplement: bool = False
    title: str = ""  # the item's own, when it was added or last given a caption
    caption: str = ""  # the user's, in its place
    chosen: bool = False  # by the user, so that a new proposal keeps it


class ManuscriptItem(Record):
    kind: Literal["manuscript"] = "manuscript"
    id: str = MANUSCRIPT
    name: str = "Manuscript"
    title: str = ""
    entries: tuple[ManuscriptEntry, ...] = ()  # the main part's come first
    # Begun from a result's button. The proposal joins it when it is opened, and not before, since
    # the study may then hold only a pilot.
    unopened: bool = False

    @property
    def awaits_proposal(self) -> bool:
        return self.unopened or not self.entries


Item = DataItem | DesignItem | QuestionnaireItem | Run | ManuscriptItem
