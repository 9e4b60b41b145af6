"""Class profiles: who belongs to each class of an earlier segmentation."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from preflab.core.analysis import Analysis, Example, Inputs, Slot
from preflab.core.dataset import Dataset
from preflab.core.flow import FlowStep
from preflab.core.problem import InputError, Note, counted, info, quoted, refuse, warning
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats
from preflab.core.spec import Flag, NoSeed, Role, Spec
from preflab.data.column_names import guess_identifier
from preflab.data.counted_rows import count_columns, original_id
from preflab.data.person_variables import account, adds_up, person_columns, person_variable
from preflab.data.questionnaires import questionnaires
from preflab.data.respondents import Respondents
from preflab.mixture.membership import Membership
from preflab.mixture.segmentation import Segmentation
from preflab.mixture.solution import classification_quality
from preflab.segments.lca import analysis as lca
from preflab.segments.profiles.correction import UncertainClasses
from preflab.segments.profiles.proposal import behind_a_measure, without_recodings
from preflab.segments.profiles.report import MembershipFit, Profile, ProfilesFit, report
from preflab.segments.profiles.source import (
    positions,
    read_segmentation,
    segmentation_slot,
    solution_control,
)

_CLASSES = segmentation_slot("classes", "Classes from", "solution")
# The labels of the columns that "Add to the data" makes from classes.
_ADDED_CLASSES = re.compile(r"Likeliest (class|phenotype)$|Cluster$|Probability ")
_MOST_GUESSED = 20
_MOST_LOGIT_PARAMETERS = 400


class ClassProfilesSpec(Spec):
    respondent: Annotated[
        str,
        Role(
            "Respondent",
            "The column that identifies each person, as in the analysis that found the classes.",
        ),
    ] = ""
    numeric: Annotated[
        tuple[str, ...],
        Role("Measurements", "Variables to describe by their means, such as age.", "numeric"),
    ] = ()
    categorical: Annotated[
        tuple[str, ...],
        Role("Categories", "Variables to describe by their shares, such as sex."),
    ] = ()
    solution: Annotated[int | None, solution_control("Number of classes")] = None
    logit: Annotated[
        bool,
        Flag(
            "Multinomial logit",
            "Also give each variable's odds ratios for membership, adjusted for the others.",
        ),
    ] = True
    seed: NoSeed = 1


@dataclass(frozen=True)
class ProfileData:
    found: Segmentation
    classes: UncertainClasses
    variables: Mapping[str, tuple[Floats, tuple[str, ...]]]
    titles: Mapping[str, str]
    flow: tuple[FlowStep, ...]
    notes: tuple[Note, ...]


def check(inputs: Inputs, spec: ClassProfilesSpec) -> ProfileData:
    found, data = read_segmentation(inputs, _CLASSES, spec.solution), inputs.data
    if not (found.by_row or spec.respondent):
        raise refuse(
            "The classes belong to respondents, but no column has the role 'Respondent'.",
            "The setting 'respondent'",
            "Choose the column that identified each person when the classes were found.",
        )
    if not (spec.numeric or spec.categorical):
        raise refuse(
            "There is no variable to describe the classes with.",
            "The settings 'numeric' and 'categorical'",
            "Choose some respondent variables, such as age and sex.",
        )
    people = Respondents.of(data, "" if found.by_row else spec.respondent)
    place_n = positions([original_id(name) for name in found.ids], people.ids)
    if (place_n < 0).all():
        raise refuse(
            f"None of the classified respondents ({quoted(found.ids, 3)}) is in these data.",
            f"Column '{spec.respondent}'" if spec.respondent else "The data",
            "Choose the data and the column that identify the same people.",
        )
    kept_n, flow, notes = account({"Not in these data": place_n < 0}, "Classified")
    if 2 * (described := len(np.unique(place_n[kept_n]))) < len(people.ids):
        noun = "rows" if found.by_row else "people"
        text = f"Only {described:,} of the {len(people.ids):,} {noun} in these data have a class."
        notes += (warning(f"{text} The profiles describe them alone."),)
    if found.by_row:
        notes += (info("People are matched by row number, so these must be the same data."),)
    variables = {}
    for name in (*spec.numeric, *spec.categorical):
        values_n, levels = person_variable(people, name, categorical=name in spec.categorical)
        variables[name] = (values_n[place_n[kept_n]], levels)
        if np.isnan(variables[name][0]).all():
            raise refuse(
                "No classified respondent has a value.", f"Column '{name}'", "Leave it out."
            )
    classes = UncertainClasses.of(found, kept_n)
    if np.linalg.eigvalsh(classes.products_qq)[0] < 1e-3:
        raise refuse(
            "The classes cannot be told apart in these people: one is empty, or two are alike.",
            f"The input '{_CLASSES.label}'",
            "Open a solution with fewer classes, or use data that hold all the respondents.",
        )
    titles = {name: data.column(name).title for name in variables}
    return ProfileData(found, classes, variables, titles, flow, notes)


def _profile(data: ProfileData, name: str) -> Profile:
    (values_n, levels), classes = data.variables[name], data.classes
    known_n, defining = ~np.isnan(values_n), name in data.found.indicators
    values_nv, sparse = values_n[:, None], False
    if levels:
        codes = np.unique(values_n[known_n]).astype(int)
        values_nv, levels = (values_nv == codes) * 1.0, tuple(levels[code] for code in codes)
        expected = np.outer(classes.posterior_nq[known_n].mean(axis=0), values_nv.sum(axis=0))
        sparse = bool((expected < 5).mean() > 0.2)
        tests = [classes.chi_square(values_nv, known_n)]
    else:
        tests = [classes.anova(values_n, known_n), classes.kruskal_wallis(values_n, known_n)]
    weights_n = classes.weights_n[known_n]
    overall_v = np.average(values_nv[known_n], 0, weights_n)
    return Profile(
        name=name,
        title=data.titles[name],
        levels=levels,
        people=int(known_n.sum()),
        overall_v=overall_v,
        spread_v=np.sqrt(np.average((values_nv[known_n] - overall_v) ** 2, 0, weights_n)),
        moments=classes.moments(values_nv, known_n, defining=defining),
        tests=() if defining else tuple(tests),
        sparse=sparse and not defining,
    )


def _obstacle(data: ProfileData, used: Iterable[str], known_n: Bools, error: InputError) -> str:
    """What is so of the people who have every variable need not be so of the rest."""
    who = f"the {counted(int(known_n.sum()), 'person', 'people')} with every variable"
    for name in used:
        if not np.ptp(data.variables[name][0][known_n]):
            return f"'{data.titles[name]}' does not vary among {who}."
    cause = error.problems[0].cause
    return cause if known_n.all() else f"Among {who}, {cause[0].lower()}{cause[1:]}"


def _logit(data: ProfileData, notes: list[Note], progress: Progress) -> MembershipFit | None:
    used = {name: v for name, v in data.variables.items() if name not in data.found.indicators}
    if not used:
        return None
    known_n = ~np.isnan(np.sum([values_n for values_n, _ in used.values()], axis=0))
    people, others = int(known_n.sum()), len(data.found.names) - 1
    size = others * (1 + sum(max(len(levels) - 1, 1) for _, levels in used.values()))
    why = f"It would have {size:,} parameters for {counted(people, 'person', 'people')}."
    if size <= min(people / 2, _MOST_LOGIT_PARAMETERS):
        try:
            complete = {name: (values[known_n], levels) for name, (values, levels) in used.items()}
            membership = Membership.of(people, complete)
        except InputError as error:
            why = _obstacle(data, used, known_n, error)
        else:
            log_odds = data.classes.membership_model(membership, known_n, progress)
            if log_odds is not None:
                return MembershipFit(log_odds=log_odds, terms=membership.terms, people=people)
            why = "It did not converge."
    notes.append(warning(f"The multinomial logit is left out. {why} Use fewer variables."))
    return None


def fit(data: ProfileData, spec: ClassProfilesSpec, progress: Progress) -> ProfilesFit:
    profiles, notes, classes = [], list(data.notes), data.classes
    for index, name in enumerate(data.variables):
        progress.update(0.5 * index / len(data.variables))
        profiles.append(_profile(data, name))
    logit = _logit(data, notes, progress.part(0.5, 1)) if spec.logit else None
    share_n = classes.weights_n / classes.weights_n.sum()
    return ProfilesFit(
        notes=tuple(notes),
        names=data.found.names,
        shares_q=share_n @ classes.posterior_nq,
        entropy=classification_quality(classes.answers_nq, share_n)[0] or 0.0,
        weighted=data.found.weights_n is not None and bool(np.ptp(data.found.weights_n)),
        profiles=tuple(profiles),
        logit=logit,
        flow=data.flow,
        with_model_error=data.found.mixing_mm is not None,
    )


def _repeating(data: Dataset, names: list[str], found: Segmentation | None) -> set[str]:
    """What defines the classes, its total, and the single items of other questionnaires."""
    sets = [items for items in questionnaires(names) if all(re.search(r"\d", n) for n in items)]
    defining = [name for name in found.indicators if name in data.names] if found else []
    totals = (name for name in names if defining and adds_up(data, name, defining))
    counts = count_columns(data) if found and any(i != original_id(i) for i in found.ids) else ()
    return {*defining, *totals, *counts, *(name for items in sets for name in items)}


def guess(inputs: Inputs) -> ClassProfilesSpec:
    try:
        found = read_segmentation(inputs, _CLASSES)
    except InputError:
        found = None
    respondent = "" if found and found.by_row else guess_identifier(inputs.data)
    numeric, categorical = [], []
    columns = list(person_columns(inputs.data, respondent))
    passed_over = _repeating(inputs.data, [column.name for column in columns], found)
    passed_over |= behind_a_measure(columns)
    for column in columns:
        if column.name in passed_over or _ADDED_CLASSES.match(column.label):
            continue
        if column.kind == "numeric" and not column.is_binary:
            numeric.append(column.name)
        elif len(column.coded()[1]) <= 12:
            categorical.append(column.name)
    proposed = {*numeric[:_MOST_GUESSED], *categorical[:_MOST_GUESSED]}
    kept = [c.name for c in without_recodings([c for c in columns if c.name in proposed])]
    return ClassProfilesSpec(
        respondent=respondent,
        numeric=tuple(name for name in kept if name in numeric),
        categorical=tuple(name for name in kept if name in categorical),
    )


def example() -> Example:
    classes = lca.ANALYSIS.example()
    return Example(
        classes.title,
        {"classes": classes, "data": classes.inputs["data"]},
        ClassProfilesSpec(
            respondent="patient", numeric=("age", "missed_doses"), categorical=("sex", "insured")
        ),
    )


ANALYSIS = Analysis(
    spec_type=ClassProfilesSpec,
    fit_type=ProfilesFit,
    check=check,
    fit=fit,
    report=lambda fitted, _spec, view: report(fitted, view),
    guess=guess,
    example=example,
    slots=(_CLASSES, Slot("data", "Data")),
)
