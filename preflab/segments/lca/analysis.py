"""Latent class analysis of nominal and ordinal items and of measurements."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from preflab.core.analysis import Analysis, Example, Inputs
from preflab.core.dataset import Column, Dataset
from preflab.core.figure import Axis, Figure
from preflab.core.problem import Note, counted, listing, quoted, refuse, warning
from preflab.core.proposal import Question
from preflab.core.record import Record
from preflab.core.result import Result, View
from preflab.core.spec import Option, Role, Spec
from preflab.core.table import Table
from preflab.data.column_names import TASK, find_named, guess_identifier
from preflab.data.counted_rows import counts_in, find_counts, found_counts, repeated
from preflab.data.item_edges import edge_notes, which_items, without_strangers
from preflab.data.item_sets import (
    cohesion,
    other_questionnaires,
    same_scale,
    scores_in,
    with_interleaved,
    with_its_subscales,
    with_neighbours,
    without_copies,
)
from preflab.data.occasions import Occasions, OneOccasion, draw_if_they_differ, repeating_identifier
from preflab.data.ordered_scales import with_scales_in_order
from preflab.data.person_variables import (
    account,
    alike_columns,
    answered_apart,
    person_columns,
)
from preflab.data.reading.screening.codes_beside_a_scale import doubtful_ends
from preflab.data.respondents import Respondents
from preflab.data.study_columns import is_background
from preflab.mixture.spec import (
    BootstrapSamples,
    BootstrapTest,
    ClassCounts,
    Counts,
    Covariates,
    FindCounts,
    Weights,
    check_bootstrap,
)
from preflab.segments.examples import BARRIERS, simulated_barriers
from preflab.segments.lca.estimate import AnswerClassesFit, fit_answer_classes
from preflab.segments.lca.prepare import MOST_PROBABILITIES, AnswerData, check_size, encode_answers
from preflab.segments.lca.profile import measurement_tables, profile_figure
from preflab.segments.lca.reading import describe_measurement, is_worded_scale, read_item
from preflab.segments.lca.report import AnswerClassesReport, probability_figure
from preflab.segments.lca.spec import Errors, HoldOut, Starts

_MOST_VISITS = 8
_MOSTLY = 0.95
_FIRM = 0.25  # a mean correlation
_MOST_JOINED = 40  # items of several sets; more make too large a model to propose
_FEWEST_ITEMS = 3  # for classes to be identified


class LatentClassAnalysisSpec(Spec):
    items: Annotated[
        tuple[str, ...],
        Role(
            "Items",
            "Choose the questions whose answers define the classes. Each answer is a category.",
        ),
    ] = ()
    ordinal: Annotated[
        tuple[str, ...],
        Role(
            "Ordered items",
            "Questions on a scale, such as Never to Always. A class then leans higher or lower on "
            "each, which takes fewer parameters than under Items.",
        ),
    ] = ()
    continuous: Annotated[
        tuple[str, ...],
        Role(
            "Measurements",
            "Scores and other amounts, taken to be normal inside each class.",
            accepts="numeric",
        ),
    ] = ()
    respondent: Annotated[
        str,
        Role("Respondent", "The column that identifies each person. Without it, each row is one."),
    ] = ""
    covariates: Covariates = ()
    classes: ClassCounts = (1, 2, 3, 4, 5)
    bootstrap_test: BootstrapTest = False
    bootstrap_samples: BootstrapSamples = 99
    weights: Weights = ""
    counts: Counts = ""
    find_counts: FindCounts = True
    hold_out: HoldOut = 0
    variances: Annotated[
        Literal["equal", "by-class"],
        Option(
            "Variance of a measurement",
            "A variance for each class fits more closely, but needs more people and few ties.",
            labels={"equal": "The same in every class", "by-class": "One for each class"},
            section="Estimation",
        ),
    ] = "equal"
    starts: Starts = None
    standard_errors: Errors = "hessian"
    one_occasion: OneOccasion = True

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        people = () if self.respondent else repeating_identifier(inputs[input_name])
        return (*found_counts(self, inputs[input_name]), *people)

    def patient_column(self, data: Dataset) -> str:
        return _occasions(data, self)[0].column


def _occasions(data: Dataset, spec: LatentClassAnalysisSpec) -> tuple[Occasions, list[Note]]:
    indicators = (*spec.items, *spec.ordinal, *spec.continuous)
    return draw_if_they_differ(data, indicators, spec.respondent, wanted=spec.one_occasion)


def check(inputs: Inputs, spec: LatentClassAnalysisSpec) -> AnswerData:
    if not (indicators := (*spec.items, *spec.ordinal, *spec.continuous)):
        raise refuse(
            "No column has the role 'Items', 'Ordered items' or 'Measurements'.",
            "The setting 'items'",
            "Choose the questions whose answers define the classes.",
        )
    occasions, of_occasions = _occasions(inputs.data, spec)
    drawn = with_scales_in_order(occasions.of(inputs.data), spec.covariates)
    people = Respondents.of(drawn, spec.respondent)
    # Counts that were given as sampling weights are found too, and are then no longer those.
    counting = counts_in(inputs.data, spec, set(spec.used_columns()) - {spec.weights})
    if counting.column:
        people, told = repeated(people, counting.column)
        counting = replace(counting, notes=(told,))
    read = [read_item(people, n, ordinal=n in spec.ordinal) for n in (*spec.items, *spec.ordinal)]
    items, measured = (
        [item for item, _ in read],
        [people.variable(n, numeric=True)[0] for n in spec.continuous],
    )
    every_nx = np.column_stack([*(codes_n for _, codes_n in read), *measured])
    weights_n = people.weights("" if spec.weights == counting.column else spec.weights)
    covariates = {name: people.variable(name) for name in spec.covariates}
    kept_n, flow, notes = account(
        {
            "No item answered": np.isfinite(every_nx).sum(axis=1) == 0,
            "Weight of zero": weights_n == 0,
            **{f"No value of '{name}'": np.isnan(v[0]) for name, v in covariates.items()},
        }
    )
    every_nx = every_nx[kept_n]
    codes_ni = np.nan_to_num(every_nx[:, : len(items)], nan=-1).astype(np.intp)
    if empty := [name for name, n in zip(indicators, every_nx.T, strict=True) if np.isnan(n).all()]:
        raise refuse(
            "None of the respondents who can be analysed answered this item.",
            f"Column '{empty[0]}'",
            "Remove it from the items.",
        )
    data = encode_answers(
        items,
        codes_ni,
        [people.ids[n] for n in np.flatnonzero(kept_n)],
        weights_n[kept_n],
        {name: (values[kept_n], levels) for name, (values, levels) in covariates.items()},
        occasions.before(flow),
        [
            *notes,
            *counting.notes,
            *doubtful_ends(inputs.data, (*spec.items, *spec.ordinal)),
            *answered_apart(indicators, np.isfinite(every_nx)),
            *edge_notes(
                inputs.data,
                (*spec.items, *spec.ordinal),
                [*spec.used_columns(), counting.column],
                adjoining=True,
            ),
            *other_questionnaires(inputs.data, spec.used_columns()),
            *of_occasions,
        ],
        [
            (describe_measurement(name, inputs.data.column(name).title, n, weights_n[kept_n]), n)
            for name, n in zip(spec.continuous, every_nx.T[len(items) :], strict=True)
        ],
    )
    constant = [item.name for item in data.sample.items if len(item.categories) == 1]
    if len(constant) == len(indicators):
        raise refuse(
            "Everyone gave the same answers, so there are no classes to find.",
            "The items",
            "Choose items on which people differ.",
        )
    if constant:
        text = f"Everyone gave the same answer to {quoted(constant)}, which cannot define a class."
        data = replace(data, notes=(*data.notes, warning(text)))
    check_size(data, spec.classes, "Ask for fewer classes, or use fewer items or categories.")
    if spec.bootstrap_test:
        check_bootstrap(spec.classes, weighted=data.sample.weights_n is not None)
    sample = data.sample.replace(
        by_row=not spec.respondent,
        columns=indicators,
        occasions=occasions,
        counted_by=counting.column,
        equal_variances=spec.variances == "equal",
    )
    return replace(data, sample=sample)


def _every_answer(parts: AnswerClassesReport) -> list[Figure]:
    """Where the profiles show only a mean."""
    if not any(item.ordered and len(item.categories) > 2 for item in parts.items):
        return []
    axis = Axis(
        categories=[category for item in parts.items for category in item.categories],
        groups=[parts.items[index].title for index in parts.layout.item_c],
    )
    title = "Probability of each answer"
    return [probability_figure("probabilities", title, axis, parts.by_class, parts.classes)]


def report(fitted: AnswerClassesFit, spec: LatentClassAnalysisSpec, view: View) -> Result:
    parts = AnswerClassesReport(fitted, view)
    items: list[Table | Figure] = [profile_figure(parts)]
    if parts.items:
        side_by_side, intervals = parts.category_tables()
        items += [side_by_side, *parts.tests_table(), intervals, *_every_answer(parts)]
    items += measurement_tables(parts)
    ordinal = sum(item.ordinal for item in parts.items)
    kinds = {
        "categorical item": len(parts.items) - ordinal,
        "ordinal item": ordinal,
        "continuous indicator": len(parts.measurements),
    }
    subject = listing([counted(count, kind) for kind, count in kinds.items() if count])
    return parts.result("Latent class analysis", spec, subject, items)


def guess(data: Dataset) -> LatentClassAnalysisSpec:
    respondent = guess_identifier(data)
    if respondent and _MOSTLY * data.size < len(data.column(respondent).coded()[1]) < data.size:
        respondent = ""  # a few people share a number, or answered twice
    counts = find_counts(data, respondent).column
    rest = data.select(name for name in data.names if name != counts)
    made = scores_in(rest)

    def is_item(column: Column) -> bool:
        return _could_be_an_item(column) and column.name not in made

    def is_score(column: Column) -> bool:
        fewest = 5 if column.name in made else 12
        many = column.kind == "numeric" and len(column.coded()[1]) >= fewest
        return many and not is_background(column.name)

    items = alike_columns(rest, respondent, is_item)
    items = tuple(with_neighbours(rest, items))
    if len(items) < len(whole := with_interleaved(rest, items)) <= _MOST_JOINED:
        own = [c.name for c in person_columns(rest, respondent) if c.name in whole]
        items = without_copies(rest, own)
    items = without_strangers(rest, with_its_subscales(rest, items))
    if respondent and _holds_visits(data, respondent):
        # Answers that change from visit to visit make each row a case of its own.
        by_row = alike_columns(rest, "", is_item)
        if len(by_row) > len(items):
            items, respondent = by_row, ""
    scores = alike_columns(rest, respondent, is_score)
    # A few categories that share no scale describe the people whose many scores are the subject.
    is_scale = bool(items) and all(same_scale(*map(data.column, (items[0], n))) for n in items)
    if len(scores) >= _FEWEST_ITEMS and (
        len(items) < _FEWEST_ITEMS or (not is_scale and _outweigh(data, scores, items))
    ):
        return LatentClassAnalysisSpec(continuous=scores, respondent=respondent, counts=counts)
    spec = LatentClassAnalysisSpec(respondent=respondent, counts=counts).replace(
        **_roles(data, items)
    )
    width = 1 + sum(len(data.column(name).coded()[1]) for name in items)
    return spec.replace(classes=spec.classes[: max(MOST_PROBABILITIES // width, 1)])


def _outweigh(data: Dataset, scores: tuple[str, ...], items: tuple[str, ...]) -> bool:
    """By their number, or by going together as the items do not."""
    return len(scores) > 3 * len(items) or cohesion(data, scores) > max(
        _FIRM, cohesion(data, items)
    )


def _roles(data: Dataset, items: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """An item on which only two of a scale's answers were given goes with the rest."""
    answers = {name: set(data.column(name).coded()[1]) for name in items}
    scales = [answers[name] for name in items if is_worded_scale(data.column(name))]
    ordinal = tuple(name for name in items if any(answers[name] <= own for own in scales))
    return {"items": tuple(name for name in items if name not in ordinal), "ordinal": ordinal}


def as_unordered(spec: LatentClassAnalysisSpec, data: Dataset) -> LatentClassAnalysisSpec:
    if not spec.ordinal:
        return spec
    every = tuple(name for name in data.names if name in (*spec.items, *spec.ordinal))
    return spec.replace(items=every, ordinal=())


def _could_be_an_item(column: Column) -> bool:
    return 1 < len(column.coded()[1]) <= 11 and not is_background(column.name)


def _holds_visits(data: Dataset, respondent: str) -> bool:
    """Whether people have a few rows each, and these are not the options of choice tasks."""
    people = len(data.column(respondent).coded()[1])
    return people < data.size <= _MOST_VISITS * people and not find_named(data.names, TASK)


def other_items(inputs: Inputs) -> Question | None:
    data = inputs.data
    spec = as_unordered(guess(data), data)
    rest = data.select(name for name in data.names if name not in (spec.counts, spec.respondent))
    return which_items(rest, spec.items, lambda items: _roles(data, items), adjoining=True)


ANALYSIS = Analysis(
    spec_type=LatentClassAnalysisSpec,
    fit_type=AnswerClassesFit,
    check=check,
    fit=fit_answer_classes,
    report=report,
    guess=lambda inputs: guess(inputs.data),
    alternatives=other_items,
    example=lambda: Example(
        "Barriers to taking medicines (simulated)",
        {"data": simulated_barriers()},
        LatentClassAnalysisSpec(items=tuple(BARRIERS), respondent="patient", classes=(1, 2, 3, 4)),
    ),
)
