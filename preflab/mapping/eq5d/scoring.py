"""Each row's EQ-5D index: by a value set, through a crosswalk, or from a look-up table."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from preflab.core.analysis import Fit, Inputs, Provenance
from preflab.core.dataset import Dataset
from preflab.core.problem import Note, counted, info, refuse, warning
from preflab.core.record import Bools, Floats, Ints
from preflab.core.spec import Spec
from preflab.data.column_names import guess_respondent
from preflab.data.respondents import filled_by_person
from preflab.mapping.apply.groups import People
from preflab.mapping.apply.wide import Wide, visit_mark
from preflab.mapping.data.index_limits import IndexScale
from preflab.mapping.data.patients import MOST_LOST
from preflab.mapping.eq5d import answers
from preflab.mapping.eq5d.change import Visits
from preflab.mapping.eq5d.crosswalks import CROSSWALKS
from preflab.mapping.eq5d.given_levels import with_given_levels
from preflab.mapping.eq5d.guess import about_the_columns
from preflab.mapping.eq5d.look_up import LookUp, state_numbers
from preflab.mapping.eq5d.repeated_rows import questionnaires
from preflab.mapping.eq5d.spec import TABLE, ScoringSpec
from preflab.mapping.eq5d.value_sets import ValueSet, every_state
from preflab.mapping.eq5d.wording import Scoring


class ScoringFit(Fit):
    scale: IndexScale  # it has no value set if a look-up table gave the index
    people: People
    answers_r5: Ints  # 0 where missing
    index_r: Floats
    counted_r: Bools | None = None  # where some rows only repeat a respondent's answers
    levels: int = 0  # of the answers; 0 in a result of 0.1.0, where they are the value set's
    given_index: str = ""  # the value set of the index that stood in for the answers
    visits: Visits | None = None
    wide: Wide | None = None  # where each visit has its columns; the rows are then stacked
    visit_mark: str = ""  # where one such visit was scored alone

    def wording(self, spec: ScoringSpec) -> Scoring:
        return Scoring.of(self.scale.value_set, self.levels, self.given_index, spec)

    def column_provenance(self, spec: Spec, /) -> Provenance:
        assert isinstance(spec, ScoringSpec)
        own = self.wording(spec)
        sentence = f"EQ-5D answers were scored with {own.method}."
        return Provenance(sentence=sentence, references=tuple(own.citations))

    def column_suffix(self) -> str:
        return self.visit_mark


class _Scored(NamedTuple):
    answers_r5: Ints
    index_r: Floats
    levels: int
    attainable: Floats
    notes: list[Note]


def check(inputs: Inputs, spec: ScoringSpec) -> ScoringFit:
    data, by_table = inputs.data, spec.crosswalk == TABLE
    if by_table != (TABLE in inputs):
        raise refuse(
            "No look-up table is chosen." if by_table else "The look-up table would not be used.",
            "The input 'table' and the setting 'crosswalk'",
            "PrefLab includes no such table. To use yours, import it, and choose it both above "
            "the form and as the crosswalk.",
        )
    value_set = answers.chosen_value_set(spec.value_set, spec.coefficients, spec.source)
    if by_table and not spec.index:
        value_set = None
    elif value_set is None:
        raise refuse(
            "No value set is chosen. There is no default, as one state scores differently in each.",
            "The setting 'value_set'",
            "Choose the set for your questionnaire (3L or 5L) and your country.",
        )
    wide = _wide(data, spec) if spec.every_visit else None
    mark = "" if wide else visit_mark(data, spec.named_answers)
    if value_set and not by_table:
        scored = _by_value_set(data, spec, value_set, wide)
    else:
        table = LookUp.of(inputs.one(TABLE, Dataset), spec.table_index)
        scored = _by_table(data, spec, table, value_set, wide)
    if wide:
        data, patient, visit = wide.stacked(data, spec.group, spec.respondent)
        spec = spec.replace(respondent=patient, visit=visit)
    elif spec.group and spec.visit and (person := spec.respondent or guess_respondent(data)):
        data = filled_by_person(data, spec.group, person)
    people, notes = People.of(data, spec.group, spec.respondent, spec.visit), scored.notes
    counted_r = None
    if not spec.index:
        counted_r, about_rows = questionnaires(
            data, spec.respondent, scored.answers_r5, people.group_r
        )
        notes += about_rows
    visits, about_visits = Visits.of(data, spec, counted_r)
    lacking_n = np.isnan(scored.index_r if counted_r is None else scored.index_r[counted_r])
    if lacking_n.any():
        what = "An answer, the sex or an age that the table covers" if by_table else "An answer"
        text = (
            f"{what} is missing in {lacking_n.sum():,} of "
            f"{counted(len(lacking_n), 'questionnaire')}: no index."
        )
        notes.append(warning(text) if lacking_n.mean() > MOST_LOST else info(text))
    if lacking_n.all():
        raise refuse("No row can be given an index.", "The data", "Check the roles' columns.")
    source = (
        "from the table"
        if by_table
        else f"from the {'crosswalk' if spec.crosswalk else 'value set'}"
    )
    return ScoringFit(
        notes=(*notes, *about_visits),
        scale=IndexScale(
            ceiling=scored.attainable[-1],
            gap=scored.attainable[-2:][0],
            floor=scored.attainable[0],
            sources=(source,) * 3,
            value_set=None if by_table else value_set,
        ),
        people=people,
        counted_r=counted_r,
        answers_r5=scored.answers_r5,
        index_r=scored.index_r,
        levels=scored.levels,
        given_index=value_set.name if by_table and value_set else "",
        visits=visits,
        wide=wide,
        visit_mark=mark,
    )


def _wide(data: Dataset, spec: ScoringSpec) -> Wide:
    if spec.visit or (spec.index and spec.crosswalk == TABLE):
        role = "Visit" if spec.visit else "Or an index"
        cause = f"'Score every visit' reads each visit's own answers, so '{role}' has no use."
        raise refuse(cause, "The setting 'every_visit'", "Empty that role, or untick this.")
    return Wide.of(data, _columns(data, spec), spec.group, spec.respondent)


def _columns(data: Dataset, spec: ScoringSpec) -> tuple[str, ...]:
    dimensions = [getattr(spec, role) for role in answers.DIMENSION_ROLES]
    named = answers.answer_columns(dimensions, spec.state)
    if not (columns := named or answers.find_answers(data)):
        remedy = "Choose the five dimensions, or one column of five-digit states."
        raise refuse("No EQ-5D answers are chosen.", "The roles", remedy)
    return columns


def _answers(
    data: Dataset, spec: ScoringSpec, levels: int, youth: bool, wide: Wide | None
) -> tuple[Ints, list[Note]]:
    sets = wide.columns if wide else (_columns(data, spec),)
    data, given = with_given_levels(data, chain(*sets), spec.given_levels)
    by_visit = [answers.read_answers(data, columns, levels, youth=youth) for columns in sets]
    answered = (own for own, found in zip(sets, by_visit, strict=True) if found.any())
    if len({answers.counts_from_zero(data, own) for own in answered}) > 1:
        cause = "Some visits' answers are coded from 0, and others seem to be coded from 1."
        raise refuse(cause, "The EQ-5D answers", "Recode them, with 1 for the best level.")
    answers_r5 = np.vstack(by_visit)
    if not (complete_r := answers_r5.min(axis=1) > 0).any():
        raise refuse("No row has all five answers.", "The EQ-5D answers", "Check their columns.")
    return answers_r5, [
        *answers.version_notes(levels, answers_r5[complete_r]),
        *answers.wording_notes(data, sets[0], by_visit[0]),
        *given,
        *([] if spec.named_answers else [answers.found_note(sets[0])]),
        *([wide.note] if wide else []),
        *about_the_columns(data, sets),
    ]


def _by_value_set(
    data: Dataset, spec: ScoringSpec, value_set: ValueSet, wide: Wide | None
) -> _Scored:
    crosswalk = CROSSWALKS.get(spec.crosswalk)
    levels = (crosswalk or value_set).levels
    states_s5 = every_state(levels)
    index_s = crosswalk.score(states_s5, value_set) if crosswalk else value_set.score(states_s5)
    answers_r5, notes = _answers(data, spec, levels, value_set.youth, wide)
    index_r = index_s[state_numbers(answers_r5.clip(min=1), levels)]
    return _Scored(
        answers_r5,
        np.where(answers_r5.min(axis=1) > 0, index_r, np.nan),
        levels,
        np.unique(index_s),
        [*answers.value_set_notes(value_set, None), *notes],
    )


def _by_table(
    data: Dataset, spec: ScoringSpec, table: LookUp, given: ValueSet | None, wide: Wide | None
) -> _Scored:
    """`given` is the value set of an index that stands in for the answers."""
    cell_r = table.cells(data, spec.age, spec.sex, spec.female)
    if given is None:
        answers_r5, notes = _answers(data, spec, table.levels, False, wide)
        by_visit = np.split(answers_r5, len(answers_r5) // data.size)
        index_r = np.concatenate([table.score(data, own, cell_r) for own in by_visit])
        if wide:
            notes.append(info(f"The age in '{spec.age}' was used at every visit."))
        if spec.value_set:
            notes.append(info("The table alone gives the index: the chosen value set is not used."))
    elif spec.state or spec.mobility:
        remedy = "Keep the answers, which are more exact, or else the index."
        raise refuse("Both answers and an index are given.", "The setting 'index'", remedy)
    else:
        answers_r5, notes = np.zeros((data.size, 5), dtype=np.intp), []
        index_r = table.from_index(data, spec.index, cell_r, given, spec.bandwidth)
    text = f"The table is for {table.levels}L answers, with age bands that start at {table.ages}."
    values = table.index_s2b[~np.isnan(table.index_s2b)]
    return _Scored(answers_r5, index_r, table.levels, np.unique(values), [info(text), *notes])
