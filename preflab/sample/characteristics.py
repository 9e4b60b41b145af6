"""The table of sample characteristics, overall and by group."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from preflab.core.analysis import Analysis, Example, Fit, Inputs
from preflab.core.dataset import Column, Dataset
from preflab.core.flow import FlowStep, flow_of_rows, flow_table
from preflab.core.problem import counted, info, listing, refuse, warning
from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints, Record
from preflab.core.result import Result, Verdict, View
from preflab.core.spec import Role, Spec
from preflab.core.table import Field, Table
from preflab.data.column_names import guess_respondent, words
from preflab.data.ordered_scales import with_scales_in_order
from preflab.data.respondents import Respondents
from preflab.data.study_columns import is_bookkeeping
from preflab.data.visits import guess_visit
from preflab.numerics import group_tests
from preflab.numerics.group_tests import GroupTest
from preflab.sample.each_visit import person_visits, shared_people
from preflab.sample.example import simulated_patients
from preflab.sample.first_visit import at_first_visit
from preflab.surveys.questionnaire.answers import wave

NAME = "Sample characteristics"
_MOST_GROUPS = 12
_CATEGORIES = re.compile(
    r"\b(race|ethnic\w*|relig(ion)?|marital|region|occupation|employ(ment)?|edu(c|cation)?|site"
    r"|cent(re|er)|country|diagnosis|language|group|cat(egory)?|band)\b"
)
_MOST_GUESSED = 15
_NOT_TESTED = "The visits share people, so no test compares them."
_STATISTICS = ("n", "mean", "sd", "least", "q1", "median", "q3", "most")


class CharacteristicsSpec(Spec):
    respondent: Annotated[
        str, Role("Respondent", "Needed if people have several rows, so that each counts once.")
    ] = ""
    numeric: Annotated[
        tuple[str, ...],
        Role("Amounts", "Summarised by mean and SD, or median and quartiles.", accepts="numeric"),
    ] = ()
    categorical: Annotated[
        tuple[str, ...], Role("Categories", "Summarised by the count and percentage of each level.")
    ] = ()
    group: Annotated[
        str,
        Role(
            "Group",
            "Gives each of its levels a column, and tests whether they differ. Visits "
            "share people, and are not tested.",
        ),
    ] = ""
    visit: Annotated[
        str, Role("Visit", "What changes from visit to visit is described at the first. Optional.")
    ] = ""

    def patient_column(self, data: Dataset) -> str:
        return shared_people(data, self.respondent, self.group)

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        data = inputs[input_name]
        if self.respondent or not isinstance(data, Dataset) or self.group not in data.names:
            return ()
        return tuple(filter(None, [self.patient_column(data)]))


class Summary(Record):
    """Axis g: everyone, then each group."""

    name: str
    title: str
    levels: tuple[str, ...]  # none for an amount
    values_xg: Floats  # by statistic, or the count of each level
    tests: tuple[GroupTest, ...]  # of means and of ranks, or of association
    difference: float  # standardised, if there are two groups


class CharacteristicsFit(Fit):
    groups: tuple[str, ...]
    sizes_g: Ints
    summaries: tuple[Summary, ...]
    visit_flow: tuple[FlowStep, ...] = ()  # only if the groups are visits, which share people

    @property
    def compared(self) -> int:
        """How many groups were tested against each other."""
        return 0 if self.visit_flow else len(self.groups)

    def shown(self, names: list[str]) -> list[tuple[int, str]]:
        """The places along g, and their names. All visits together would count people twice."""
        return list(enumerate(names))[bool(self.visit_flow) :]


@dataclass(frozen=True)
class _Sample:
    group_n: Floats
    groups: tuple[str, ...]
    variables: list[tuple[Column, Floats, tuple[str, ...] | None]]
    visit_flow: tuple[FlowStep, ...]


def _people(
    data: Dataset, spec: CharacteristicsSpec
) -> tuple[Respondents, Floats, tuple[str, ...]]:
    """With each one's group, and the groups' names."""
    if not spec.respondent and (usual := guess_respondent(data)):
        people = len(data.column(usual).coded()[1])
        if 0 < people < data.size / 1.5:
            raise refuse(
                f"'{usual}' names {people:,} people in {data.size:,} rows, so each would be "
                "counted several times.",
                "The setting 'respondent'",
                f"Give '{usual}' the role Respondent.",
            )
    everyone = Respondents.of(data, spec.respondent)
    if spec.visit:
        data = at_first_visit(everyone, spec.visit, (*spec.numeric, *spec.categorical))
        everyone = Respondents.of(data, spec.respondent)
    if not spec.group:
        return everyone, np.full(len(everyone.ids), np.nan), ()
    return everyone, *everyone.variable(spec.group, categorical=True)


def check(inputs: Inputs, spec: CharacteristicsSpec) -> _Sample:
    data = with_scales_in_order(inputs.data, (*spec.categorical, spec.group))
    if not spec.numeric and not spec.categorical:
        raise refuse("Nothing is chosen to describe.", "The roles", "Add amounts or categories.")
    flow: tuple[FlowStep, ...] = ()
    if person := spec.patient_column(data):
        names = (*spec.numeric, *spec.categorical)
        everyone, group_n, groups = person_visits(data, person, spec.group, names)
        lacking = {f"No value of '{spec.group}'": data.column(spec.group).missing}
        flow = flow_of_rows(data.column(person).coded()[0], lacking, "Described")
    else:
        everyone, group_n, groups = _people(data, spec)
    if len(groups) > _MOST_GROUPS:
        cause = f"There may be {_MOST_GROUPS} groups, and there are {len(groups):,}."
        raise refuse(cause, f"Column '{spec.group}'", "Put its values into fewer groups first.")
    variables = []
    for column in everyone.data.columns:  # in the data's order, which mixes amounts and categories
        if (numeric := column.name in spec.numeric) or column.name in spec.categorical:
            values_n, levels = everyone.variable(
                column.name, numeric=numeric, categorical=not numeric
            )
            variables.append((column, values_n, None if numeric else levels))
    return _Sample(group_n, groups, variables, flow)


def fit(sample: _Sample, spec: CharacteristicsSpec, progress: Progress) -> CharacteristicsFit:
    members = [np.ones(len(sample.group_n), dtype=bool)]
    members += [sample.group_n == number for number in range(len(sample.groups))]
    summaries, titles = [], Counter(column.title for column, _, _ in sample.variables)
    for done, (column, values_n, levels) in enumerate(sample.variables):
        progress.update(done / len(sample.variables), f"Describing {column.title}")
        parts = [np.sort(values_n[member_n & ~np.isnan(values_n)]) for member_n in members]
        tested = slice(1, 1 if sample.visit_flow else None)
        filled = [part for part in parts[tested] if len(part)]
        pair = len(filled) == len(sample.groups) == 2
        tests: tuple[GroupTest, ...]
        if levels:
            counts = np.array([np.bincount(p.astype(int), minlength=len(levels)) for p in parts]).T
            values_xg, tests = (
                counts * 1.0,
                (group_tests.association(counts[:, tested], spec.seed),),
            )
            difference = group_tests.standardised_shares(counts[:, 1:]) if pair else np.nan
        else:
            values_xg = np.array([_statistics(part) for part in parts]).T
            tests = (group_tests.welch(filled), group_tests.kruskal_wallis(filled))
            difference = group_tests.standardised_difference(*filled) if pair else np.nan
        title = f"{column.title} ({column.unit})" if column.unit else column.title
        if titles[column.title] > 1:  # or their rows would run together under one heading
            title += f" [{column.name}]"
        summaries.append(
            Summary(
                name=column.name,
                title=title,
                levels=levels or (),
                values_xg=values_xg,
                tests=tests,
                difference=difference,
            )
        )
    sizes_g = np.sum(members, axis=1)
    ungrouped = int(sizes_g[0] - sizes_g[1:].sum()) if spec.group else 0
    notes = []
    if ungrouped:
        lacking = f"{counted(ungrouped, 'person has', 'people have')} no '{spec.group}'"
        text = f"{lacking}: they count under Overall, but in no test."
        notes.append(warning(text) if 2 * ungrouped > sizes_g[0] else info(text))
    if all(np.isnan(values_n).mean() > 0.5 for _, values_n, _ in sample.variables):
        notes.append(warning("Every characteristic is missing for most of the respondents."))
    return CharacteristicsFit(
        groups=sample.groups,
        sizes_g=sizes_g,
        summaries=tuple(summaries),
        notes=tuple(notes),
        visit_flow=sample.visit_flow,
    )


def _statistics(values: Floats) -> list[float]:
    if not len(values):
        return [0, *[np.nan] * 7]
    sd = values.std(ddof=1) if len(values) > 1 else np.nan
    return [len(values), values.mean(), sd, *np.quantile(values, [0, 0.25, 0.5, 0.75, 1])]


def _lines(
    summary: Summary, sizes_g: Ints, shown: str
) -> Iterator[tuple[str, list[str], GroupTest | None]]:
    """Each line's name, its cells as a journal prints them, and its test."""
    values_xg = summary.values_xg
    known_g = values_xg.sum(axis=0) if summary.levels else values_xg[0]
    for index, level in enumerate(summary.levels):
        cells = [
            f"{count:,.0f} ({count / known:.1%})" if known else "–"
            for count, known in zip(values_xg[index], known_g, strict=True)
        ]
        yield level, cells, None if index else summary.tests[0]
    if not summary.levels:
        spread = np.nan_to_num(values_xg[2, 0]) or abs(np.nan_to_num(values_xg[1, 0])) or 10
        digits = int(np.clip(2 - np.floor(np.log10(spread * 2)), 0, 8))
        rows = [
            [f"{v:z,.{digits}f}".replace("-", "−") if v == v else "–" for v in values_g]
            for values_g in values_xg
        ]
        _, mean, sd, least, q1, median, q3, most = rows
        if shown != "median":
            yield "Mean (SD)", list(map("{} ({})".format, mean, sd)), summary.tests[0]
        if shown != "mean":
            yield (
                "Median (quartiles)",
                list(map("{} ({}, {})".format, median, q1, q3)),
                summary.tests[1],
            )
        if shown == "both":
            yield "Range", list(map("{} to {}".format, least, most)), None
    if (known_g < sizes_g).any():
        yield "Missing", [f"{count:,.0f}" for count in sizes_g - known_g], None


def _main_table(fitted: CharacteristicsFit, names: list[str], span: str, shown: str) -> Table:
    titles, lines, differences = [], [], []
    for summary in fitted.summaries:
        own = list(_lines(summary, fitted.sizes_g, shown))
        titles += [summary.title] * len(own)
        differences += [f"{summary.difference:.2f}".replace("nan", "–"), *[""] * (len(own) - 1)]
        lines += own
    fields = [
        Field("characteristic", "Characteristic", titles, "text", grouping=True),
        Field("level", "Summary", [line[0] for line in lines], "text"),
    ]
    for index, name in fitted.shown(names):
        size = fitted.sizes_g[index]
        key, cells = f"group_{index}" if index else "overall", [line[1][index] for line in lines]
        fields.append(
            Field(key, f"{name} (n = {size:,})", cells, "text", span=span if index else "")
        )
    note = "Categories are n (%), of those with a value."
    if fitted.visit_flow:
        note += f" {_NOT_TESTED}"
    if fitted.compared > 1:
        p = Field("p", "p", [line[2].p if line[2] else None for line in lines], "p")
        texts = [p.text(row) if line[2] else "" for row, line in enumerate(lines)]
        fields.append(Field("p", "p", texts, "text"))
        note += f" {_tests_phrase(fitted, shown)}"
    if fitted.compared == 2:
        fields.append(Field("smd", "SMD", differences, "text"))
        note += " SMD: standardised mean difference."
    return Table("characteristics", NAME, fields, note=note, use="main")


def _shown_tests(fitted: CharacteristicsFit, shown: str) -> list[tuple[Summary, GroupTest]]:
    wanted = {"mean": slice(1), "median": slice(-1, None), "both": slice(None)}[shown]
    return [(s, test) for s in fitted.summaries for test in s.tests[wanted] if test.name]


def _tests_phrase(fitted: CharacteristicsFit, shown: str) -> str:
    by_test: dict[str, list[str]] = {}
    for summary, test in _shown_tests(fitted, shown):
        by_test.setdefault(test.name, []).append(summary.title)
    parts = "; ".join(f"{name} for {listing(titles, 30)}" for name, titles in by_test.items())
    return f"Groups were compared without adjusting for multiple tests: {parts}." if parts else ""


def _number_tables(fitted: CharacteristicsFit, names: list[str]) -> Iterator[Table]:
    """The same unrounded, with one number to a cell."""

    def table(key: str, title: str, heads: list[tuple[str, str, Any]], rows: list[Any]) -> Table:
        columns = zip(heads, zip(*rows, strict=True), strict=True)
        fields = [Field(name, text, values, style) for (name, text, style), values in columns]
        return Table(key, title, fields, section="Numbers")

    start = [("variable", "Variable", "text"), ("group", "Group", "text")]
    amounts = [s for s in fitted.summaries if not s.levels]
    if rows := [(s.name, n, *s.values_xg[:, g]) for s in amounts for g, n in fitted.shown(names)]:
        titles = ("n", "Mean", "SD", "Lowest", "Q1", "Median", "Q3", "Highest")
        styles = ("integer", *["number"] * 7)
        yield table(
            "statistics", "Amounts", [*start, *zip(_STATISTICS, titles, styles, strict=True)], rows
        )
    if rows := [
        (s.name, name, level, count, count / (s.values_xg[:, g].sum() or np.nan))
        for s in fitted.summaries
        for g, name in fitted.shown(names)
        for level, count in zip(s.levels, s.values_xg[:, g], strict=False)
    ]:
        heads = [("level", "Level", "text"), ("n", "n", "integer"), ("share", "Share", "percent")]
        yield table("counts", "Categories", [*start, *heads], rows)
    if rows := [
        (s.name, t.name, t.statistic, t.df, t.df_within, t.p, s.difference)
        for s, t in _shown_tests(fitted, "both")
    ]:
        heads = [("test", "Test", "text"), ("statistic", "Statistic", "number")]
        heads += [("df", "df", "number"), ("df_within", "Second df", "number"), ("p", "p", "p")]
        yield table("tests", "Tests", [start[0], *heads, ("smd", "SMD", "number")], rows)


def report(fitted: CharacteristicsFit, spec: CharacteristicsSpec, view: View) -> Result:
    ways = {"mean": "Mean (SD)", "median": "Median (quartiles)", "both": "Both, and the range"}
    shown = view.switch("amounts", "Amounts", ways)
    renamed = [view.name(f"group {group}", group) for group in fitted.groups]
    names, everyone = ["Overall", *(switch.value for switch in renamed)], int(fitted.sizes_g[0])
    flow = [FlowStep(label=label, respondents=everyone) for label in ("In the data", "Described")]
    people = counted(everyone, "respondent")
    groups = f", overall and by {spec.group}" if fitted.groups else ""
    tests = _tests_phrase(fitted, shown.value)
    if fitted.visit_flow:
        flow, tests = list(fitted.visit_flow), _NOT_TESTED
        people = counted(flow[-1].respondents, "respondent")
        groups = ", at each visit at which they were seen"
    summary = {
        "mean": "mean and standard deviation",
        "median": "median and quartiles",
        "both": "mean, standard deviation, median, quartiles and range",
    }[shown.value]
    return Result(
        NAME,
        Verdict.of(fitted.notes, f"The table describes {people}{groups}."),
        fitted.notes,
        [
            _main_table(fitted, names, spec.group, shown.value),
            *_number_tables(fitted, names),
            flow_table(flow),
        ],
        f"We described the {people}{groups}. Amounts are given as {summary}, and categories as "
        "counts and percentages of those with a value. Missing values were counted and not "
        f"imputed. {tests}".strip(),
        switches=[shown, *renamed],
    )


def _is_coded(column: Column) -> bool:
    """Whether its numbers name categories, of which a mean would say nothing."""
    levels = column.coded()[1]
    labelled = column.values is not None and sum(map(str.isdigit, levels)) < len(levels) / 2
    named = _CATEGORIES.search(words(column.name)) and not re.search("year|yrs", words(column.name))
    return labelled or bool(named and len(levels) <= 10 and all(map(str.isdigit, levels)))


def guess(inputs: Inputs) -> CharacteristicsSpec:
    """The first columns that describe a person, as they do not change within one."""
    if "data" not in inputs:
        return CharacteristicsSpec()
    data = inputs.data.take(np.arange(min(inputs.data.size, 20_000)))
    respondent = guess_respondent(data)
    person_r = data.column(respondent).coded()[0] + 1 if respondent else np.arange(data.size)
    numeric, categorical = list[str](), list[str]()
    visit = guess_visit(data, respondent)
    passed_over = {respondent, visit, *wave.records_among(data)}
    for column in data.columns:
        if len(numeric) + len(categorical) == _MOST_GUESSED:
            break
        if column.kind == "identifier" or column.name in passed_over or is_bookkeeping(column):
            continue
        codes_r, levels = column.levels()
        highest_n = np.full(data.size + 1, -1)
        np.maximum.at(highest_n, person_r, codes_r)
        if len(levels) < 2 or ((codes_r != highest_n[person_r]) & (codes_r >= 0)).any():
            continue
        if column.kind == "numeric" and len(levels) > 5 and not _is_coded(column):
            numeric.append(column.name)
        elif len(levels) <= 20:
            categorical.append(column.name)
    return CharacteristicsSpec.parse(
        {"respondent": respondent, "numeric": numeric, "categorical": categorical}
        | {"visit": visit}
    )


ANALYSIS = Analysis(
    spec_type=CharacteristicsSpec,
    fit_type=CharacteristicsFit,
    check=check,
    fit=fit,
    report=report,
    guess=guess,
    example=lambda: Example(
        "Patients of two clinics (simulated)",
        {"data": simulated_patients()},
        CharacteristicsSpec(
            respondent="patient",
            numeric=("age", "years_ill", "eq5d"),
            categorical=("sex", "education"),
            group="clinic",
        ),
    ),
)
