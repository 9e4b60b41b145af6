"""Reading a file as the window would if its preview were accepted unchanged."""

from collections.abc import Collection

from preflab.core.dataset import Dataset, fold
from preflab.core.problem import info
from preflab.data.reading.options import ReadOptions
from preflab.data.reading.read import Source, read_table
from preflab.data.reading.screening.suspect_values import SuspectValues
from preflab.data.recorded_once import lasting_characteristics
from preflab.data.steps.answer_key import MarkByKey
from preflab.data.steps.base import BaseStep
from preflab.data.steps.filling import FillRows
from preflab.data.steps.missing import MissingCodes
from preflab.data.steps.versions import JoinVersions


def read_as_proposed(
    source: Source, options: ReadOptions, settled: Collection[str] = ()
) -> tuple[Dataset, tuple[BaseStep, ...]]:
    """The table, whose notes list what was proposed, and the steps that come first.

    Options that are given hold, as do the missing codes of the `settled` columns. Where the window
    could not go on without an answer, an InputError asks the question.
    """
    data = read_table(source, options)
    known = set(map(fold, settled))
    proposed = SuspectValues.of(data).codes
    codes = {name: tuple(found) for name, found in proposed.items() if fold(name) not in known}
    steps = first_steps(data, MissingCodes(codes=codes), (*settled, *options.keep))
    notes = (info(f"Proposed: {step.description}.") for step in steps)
    return data.replace(notes=(*data.notes, *notes)), steps


def first_steps(
    data: Dataset, codes: MissingCodes, named: Collection[str] = ()
) -> tuple[BaseStep, ...]:
    """Those of a new data set. Columns that the user has `named` stay as they are."""
    steps: list[BaseStep] = [codes] if codes.codes or codes.real else []
    join = JoinVersions.proposed(data := codes.emptied(data))
    if join and set(map(fold, join.sources)).isdisjoint(map(fold, named)):
        steps.append(join)
    if marking := MarkByKey.proposed(data):
        return (*steps, marking)
    person, lasting = lasting_characteristics(data)
    joined = join.sources if join in steps and join else ()
    if lasting := tuple(name for name in lasting if name not in joined):
        steps.append(FillRows(respondent=person, columns=lasting))
    return tuple(steps)
