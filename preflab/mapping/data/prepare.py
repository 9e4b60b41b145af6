"""From a data set to the rows of a mapping, with an account of those left out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.flow import FlowStep, flow_of_rows
from preflab.core.problem import InputError, Note, counted, info, quoted, refuse, warning
from preflab.core.record import Bools, Floats, Ints
from preflab.data.item_sets import other_questionnaires
from preflab.data.recorded_once import emptiest
from preflab.mapping.data.collinearity import check_rank
from preflab.mapping.data.index_limits import (
    IndexScale,
    likely_value_set,
    on_scale,
    scale_for,
    signed,
    value_set_behind,
)
from preflab.mapping.data.leakage import Leakage
from preflab.mapping.data.patients import MOST_LOST, read_patients
from preflab.mapping.data.spec import MappingSpec
from preflab.mapping.data.target import chosen_target, distance_from, target_notes
from preflab.mapping.data.terms import (
    Terms,
    build_terms,
    predictor_names,
    read_predictor,
)
from preflab.mapping.eq5d import answers as eq5d
from preflab.mapping.eq5d.value_sets import ValueSet

FEWEST_ROWS = 10
MOST_ROWS = 200_000
_FEWEST_IN_LEVEL = 5


@dataclass(frozen=True)
class External:
    values_nv: Floats
    y_n: Floats
    patient_n: Ints


@dataclass(frozen=True)
class Sample:
    terms: Terms
    scale: IndexScale
    values_nv: Floats
    y_n: Floats
    answers_n5: Ints | None
    patient_n: Ints  # numbered from 0
    used_r: Bools  # which rows of the data these are
    flow: tuple[tuple[str, int], ...]
    notes: tuple[Note, ...]
    external: External | None = None
    patient_flow: tuple[FlowStep, ...] = ()


def prepare(inputs: Inputs, spec: MappingSpec) -> Sample:
    data, notes = inputs.data, list[Note]()
    _check_settings(spec, data)
    target = chosen_target(inputs, spec)
    value_set = eq5d.chosen_value_set(spec.value_set, spec.coefficients, spec.source)
    columns = eq5d.answer_columns(spec.dimensions, spec.state)
    names = predictor_names(spec)
    names += [name for name in spec.membership if name not in names and "aldvmm" in spec.models]
    _refuse_leaks([name for name in names if name in (spec.outcome, *columns)])
    given = columns
    if spec.needs_answers and not columns:
        found = eq5d.find_answers(data)
        columns = () if set(found) & set(names) else found
        notes += [eq5d.found_note(columns)] if columns else []
    columns = columns if spec.needs_answers else ()
    y_r, answers_r5 = _read_outcome(data, spec, columns, value_set)
    notes += [] if answers_r5 is None else eq5d.wording_notes(data, columns, answers_r5)
    read = {name: read_predictor(data, name, spec) for name in names}

    lacking: dict[str, Any] = {"No index": np.isnan(y_r)} if spec.outcome else {}
    if answers_r5 is not None:
        lacking["An EQ-5D answer is missing"] = (answers_r5 == 0).any(axis=1)
    lacking["A predictor is missing"] = np.isnan([values for values, _ in read.values()]).any(
        axis=0
    )
    used_r, flow = _complete_rows(data, lacking)
    size = int(used_r.sum())
    _require_enough(data, spec, y_r, used_r, (*names, *columns))
    if size < data.size:
        text = f"{data.size - size:,} of {data.size:,} rows are incomplete and were left out."
        text += emptiest(data, (*names, *columns, *filter(None, [spec.outcome])))
        notes.append(warning(text) if size < (1 - MOST_LOST) * data.size else info(text))

    y_r = np.where(used_r, y_r, np.nan)
    answers_n5, found_set = None if answers_r5 is None else answers_r5[used_r], None
    if not (value_set or target) and "response" in spec.models and answers_n5 is not None:
        found_set = value_set_behind(y_r[used_r], answers_n5)
    scale = scale_for(data, y_r, spec, value_set or found_set, target)
    if found_set and answers_n5 is not None:  # however the file rounded a limit, it is that limit
        exact_n = scale.snapped(found_set.score(answers_n5))
        at_limit_n = np.isin(exact_n, (scale.floor, scale.gap, scale.ceiling))
        y_r[used_r] = np.where(at_limit_n, exact_n, y_r[used_r])
    y_n = on_scale(data, spec.outcome, y_r, scale)[used_r]
    if value_set is not None:
        notes += eq5d.value_set_notes(value_set, answers_n5)
        notes += _agreement(data, spec, used_r, y_n, answers_n5, value_set)
    elif target is not None:
        notes += target_notes(target, y_n)
    terms, values_nv = build_terms(spec, read, used_r)
    leakage = Leakage(data, y_r, given, spec.patient)
    _refuse_leaks([name for name in names if leakage.is_certain(name)])
    notes += check_rank(terms, terms.matrix(values_nv))
    taken = {spec.outcome, *names, *columns}
    patient_n, about_patients = read_patients(data, used_r, spec.patient, taken)
    notes += [*_scale_notes(scale, y_n), *_predictor_notes(data, terms, values_nv, y_n, leakage)]
    notes += [
        *about_patients,
        *other_questionnaires(data, [*taken, *given, *eq5d.find_answers(data)]),
    ]
    steps = (*flow, ("Analysed", size))
    sample = Sample(terms, scale, values_nv, y_n, answers_n5, patient_n, used_r, steps, (*notes,))
    if patient := spec.patient_column(data):
        person_r, ids = data.column(patient).coded()
        if len(ids) < (person_r >= 0).sum():
            sample = replace(sample, patient_flow=flow_of_rows(person_r, lacking, "Analysed"))
    if "validation" in inputs:
        try:
            return _with_external(sample, inputs.one("validation", Dataset), spec, columns, taken)
        except InputError as error:
            places = (replace(p, place=f"The external sample: {p.where}") for p in error.problems)
            raise InputError(*(replace(problem, rows=()) for problem in places)) from None
    return sample


def _complete_rows(data: Dataset, lacking: dict[str, Bools]) -> tuple[Bools, list[tuple[str, int]]]:
    """And how many rows are lost for each reason, in turn."""
    used_r, flow = np.ones(data.size, dtype=bool), [("In the data", data.size)]
    for reason, lacks_r in lacking.items():
        flow += [(reason, -lost)] if (lost := int((used_r & lacks_r).sum())) else []
        used_r &= ~lacks_r
    return used_r, flow


def _require_enough(
    data: Dataset, spec: MappingSpec, y_r: Floats, used_r: Bools, columns: tuple[str, ...]
) -> None:
    size = int(used_r.sum())
    if size < FEWEST_ROWS or np.ptp(y_r[used_r]) == 0:
        cause = "The index is the same in every row."
        if size < FEWEST_ROWS:
            cause = f"A mapping needs {FEWEST_ROWS} complete rows, and the data have {size}."
            empty = {name: int(data.column(name).missing.sum()) for name in columns}
            empty |= {spec.outcome: int(np.isnan(y_r).sum())} if spec.outcome else {}
            if empty[worst := max(empty, key=empty.__getitem__)]:
                cause += f" '{worst}' is empty in {counted(empty[worst], 'row')}."
        raise refuse(cause, "The data", "Check the chosen columns, and any filter on the data.")


def _check_settings(spec: MappingSpec, data: Dataset) -> None:
    if data.size > MOST_ROWS:
        cause = f"A mapping can use {MOST_ROWS:,} rows, and the data have {data.size:,}."
        raise refuse(cause, "The data", "Fit it to a sample, and then apply it to all the rows.")
    for name, wanted in (
        ("models", True),
        ("components", "aldvmm" in spec.models),
        ("classes", "latent-class" in spec.models),
    ):
        if wanted and not getattr(spec, name):
            raise refuse(f"No {name} are chosen.", f"The setting '{name}'", "Choose at least one.")


def _refuse_leaks(leaking: list[str]) -> None:
    if leaking:
        raise refuse(
            f"The EQ-5D cannot be predicted from itself, as it would be with {quoted(leaking)}, "
            "whose values follow from the index or its answers.",
            "The setting 'predictors'",
            "Use only what will be known about patients who did not answer the EQ-5D.",
        )


def _read_outcome(
    data: Dataset, spec: MappingSpec, columns: tuple[str, ...], value_set: ValueSet | None
) -> tuple[Floats, Ints | None]:
    levels = value_set.levels if value_set else None
    answers_r5 = eq5d.read_answers(data, columns, levels) if columns else None
    if spec.outcome:
        return data.numbers(spec.outcome), answers_r5
    if answers_r5 is None:
        remedy = "Choose the utility index, or else the EQ-5D answers and a value set."
        raise refuse("There is no index to predict.", "The setting 'outcome'", remedy)
    if value_set is None:
        remedy = "Choose the set for your questionnaire (3L or 5L) and country."
        raise refuse("Scoring the answers needs a value set.", "The setting 'value_set'", remedy)
    return np.where(answers_r5.all(axis=1), value_set.score(answers_r5), np.nan), answers_r5


def _agreement(
    data: Dataset,
    spec: MappingSpec,
    used_r: Bools,
    y_n: Floats,
    answers_n5: Ints | None,
    value_set: ValueSet,
) -> list[Note]:
    """Whether a ready-made index is the one that the value set gives."""
    if answers_n5 is not None:
        # Published programs differ by up to 0.002 through rounding alone.
        differs_n = np.abs(value_set.score(answers_n5) - y_n) > 0.0025
    else:
        differs_n = distance_from(value_set.attainable(), y_n) > 0.0025
    if not differs_n.any():
        return []
    cause = (
        f"In {counted(int(differs_n.sum()), 'row')} the index is not what {value_set.name} gives."
    )
    remedy = "Check that this is the value set with which the index was scored."
    if answers_n5 is not None and differs_n.sum() > (y_n < y_n.max()).sum() / 2:
        raise refuse(cause, f"Column '{spec.outcome}'", remedy, data.rows[used_r][differs_n])
    return [warning(f"{cause} {remedy}")]


def _scale_notes(scale: IndexScale, y_n: Floats) -> list[Note]:
    notes = []
    if any(scale.proposed):
        text = (
            f"The index was taken to have {scale.text}. Limits that you did not enter were "
            "proposed from the data: choose the value set, or enter them, to use the true ones."
        )
        if likely := likely_value_set(y_n):
            floor = signed(likely.attainable()[0])
            text += f" The values match {likely.name}, whose floor is {floor}."
        notes.append(info(text))
    if scale.unit != 1:
        text = "This index is not on the scale where 1 is full health, so it is unfit for QALYs."
        notes.append(warning(text))
    return notes


def _predictor_notes(
    data: Dataset, terms: Terms, values_nv: Floats, y_n: Floats, leakage: Leakage
) -> list[Note]:
    notes = []
    for variable, values_n in zip(terms.variables, values_nv.T, strict=True):
        suspect = not variable.levels and (
            abs(np.corrcoef(values_n, y_n)[0, 1]) > 0.97 or eq5d.names_eq5d(variable.name)
        )
        if suspect or leakage.is_likely(variable.name):
            text = (
                f"'{variable.name}' may come from the EQ-5D itself. If so, remove it: it would "
                "flatter the mapping, and other studies will not have it."
            )
            notes.append(warning(text))
        elif variable.levels:
            counts = zip(variable.levels, np.bincount(values_n.astype(int)), strict=True)
            if rare := [level for level, count in counts if count < _FEWEST_IN_LEVEL]:
                text = (
                    f"'{variable.name}' has under {_FEWEST_IN_LEVEL} rows at {quoted(rare)}, too "
                    "few to estimate or validate. Merge rare levels with their neighbours."
                )
                notes.append(warning(text))
        elif eq5d.holds_states(data.column(variable.name)):
            text = (
                f"'{variable.name}' holds five-digit states, which are codes and not amounts. Use "
                "their five levels instead."
            )
            notes.append(warning(text))
        elif len(values_n) - np.unique(values_n, return_counts=True)[1].max() < _FEWEST_IN_LEVEL:
            text = (
                f"'{variable.name}' differs in under {_FEWEST_IN_LEVEL} rows, too few to estimate "
                "or validate. Leave it out."
            )
            notes.append(warning(text))
    return notes


def _with_external(
    sample: Sample, data: Dataset, spec: MappingSpec, columns: tuple[str, ...], taken: set[str]
) -> Sample:
    scale, terms = sample.scale, sample.terms
    y_r, _ = _read_outcome(data, spec, () if spec.outcome else columns, scale.value_set)
    y_r = scale.snapped(y_r)
    slack = 1.5 * scale.unit if scale.proposed[2] else 0
    if (bad_r := (y_r > scale.ceiling) | (y_r < scale.floor - slack)).any():
        cause = f"Some values are impossible for an index with {scale.text}."
        raise refuse(cause, "The index", "Score both samples with one value set.", data.rows[bad_r])
    values_rv, outside_rv = terms.read(data, [variable.name for variable in terms.variables])
    used_r = ~np.isnan(y_r) & ~np.isnan(values_rv).any(axis=1)
    if used_r.sum() < FEWEST_ROWS or np.ptp(y_r[used_r]) == 0:
        cause = f"Validation needs {FEWEST_ROWS} complete rows in which the index varies."
        raise refuse(cause, "Its rows", "Check that its columns are coded as in the main data.")
    text = (
        f"The external sample has {counted(int(used_r.sum()), 'usable row')} of {data.size:,}; "
        f"{outside_rv[used_r].any(axis=1).sum():,} of them lie outside the fitted range."
    )
    patient = spec.patient if spec.patient in data.names else ""
    patient_n, about_patients = read_patients(data, used_r, patient, taken)
    notes = [note.replace(text=f"The external sample: {note.text}") for note in about_patients]
    external = External(values_rv[used_r], y_r[used_r], patient_n)
    count = warning(text) if np.mean(~used_r) > MOST_LOST else info(text)
    return replace(sample, external=external, notes=(*sample.notes, count, *notes))
