"""Bad data give a right answer or a plain refusal, in every analysis that reads a data set.

Each test spoils a cut-down copy of the analysis's own example, so a new entry inherits them. The
default run draws one column for each kind of harm; the slow run tries more, and harms in pairs.
"""

import json
import zlib
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest

from preflab import catalog
from preflab.core.analysis import Example, Inputs
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.core.spec import Role, Spec
from preflab.export.json_output import result_fields
from preflab.export.text import result_text
from preflab.study.run import execute
from tests.support import warnings_of

PEOPLE = 150
EFFORT = {
    "classes": (2,),
    "clusters": (3,),
    "starts": 4,
    "draws": 50,
    "iterations": 400,
    "chains": 2,
    "folds": 2,
    "repeats": 4,
    "mixture_repeats": 1,
    "gain_repeats": 2,
    "split_starts": 1,
    "resamples": 10,
    "bootstrap": 100,
}
COUNTS_OF_GROUPS = ("classes", "clusters", "components")
OUTCOMES = ("chosen", "best", "rating", "mobility")
MEASURES = ("numeric", "predictors", "covariates", "scale_covariates", "variables", "compare")
# These describe or score each row as it is, so one person or a constant column is no fault.
DESCRIPTIVE = {
    "eq5d",
    "score-states",
    "apply-mapping",
    "recommender-new-patients",
    "rasch-anchored",
    "sample-characteristics",
    "response-quality",
}
# These deal out random numbers in the order of the identifiers, so a new order is like a new seed.
DRAWS_BY_PERSON = {"mixed-logit", "hierarchical-bayes", "mapping", "recommender"}
FREE_OF_UNITS = {"log_likelihood", "bic", "p", "share", "importance", "mae", "rmse", "fitted_mean"}
KEYS = [
    pytest.param(key, marks=pytest.mark.xdist_group(key))
    for key in catalog.entries()
    if any(slot.name == "data" and slot.required for slot in catalog.analysis(key).slots)
]


@dataclass(frozen=True)
class Case:
    key: str
    data: Dataset
    spec: Spec
    others: dict

    @property
    def identifier(self):
        return next(column.name for column in self.data.columns if column.kind == "identifier")

    @property
    def people(self):
        return self.data.column(self.identifier).coded()[0]

    def columns(self, *roles):
        """Those in the given roles, or in any."""
        controls = self.spec.controls().items()
        wanted = [n for n, c in controls if isinstance(c, Role) and (n in roles or not roles)]
        return [name for role in wanted for name in self.spec.columns(role)]

    def with_rows(self, rows):
        return replace(self, data=self.data.take(rows))

    def with_cells(self, name, cells):
        column = self.data.column(name).replace(cells=cells)
        return replace(self, data=self.data.with_column(column))

    def with_settings(self, settings):
        """Those that this analysis has, and that it allows."""
        controls = self.spec.controls()
        usable = {
            name: value
            for name, value in settings.items()
            if hasattr(controls.get(name), "least")
            and isinstance(value, tuple) == isinstance(getattr(self.spec, name), tuple)
            and not controls[name].objection(value)
        }
        return replace(self, spec=self.spec.replace(**usable))

    def run(self):
        return execute(self.key, Inputs(self.others | {"data": self.data}), self.spec)


def _key_of(example):
    return next(k for k in catalog.entries() if catalog.analysis(k).spec_type is type(example.spec))


def _earlier_fit(example):
    if "data" in example.inputs:
        return _case_of(example).run().fit
    return execute(_key_of(example), Inputs(example.inputs), example.spec).fit


def _case_of(example):
    key = _key_of(example)
    others = {
        slot: _earlier_fit(value) if isinstance(value, Example) else value
        for slot, value in example.inputs.items()
    }
    case = Case(key, others.pop("data"), example.spec, others).with_settings(EFFORT)
    return case.with_rows(case.people < PEOPLE) if case.data.size > 1000 else case


@cache
def clean(key):
    return _case_of(catalog.analysis(key).example())


@cache
def clean_result(key):
    return clean(key).run().result()


def generator(*words):
    return np.random.default_rng(zlib.crc32(repr(words).encode()))


def emptied(case, name, rows):
    column = case.data.column(name)
    return case.with_cells(name, np.where(rows, -1 if column.texts else np.nan, column.cells))


def one_respondent(case, name, random):
    return case.with_rows(case.people == random.choice(case.people))


def few_respondents(case, name, random):
    return case.with_rows(np.isin(case.people, random.choice(case.people, random.integers(2, 13))))


def more_classes_than_people(case, name, random):
    few = case.with_rows(np.isin(case.people, random.choice(case.people, 4)))
    return few.with_settings(dict.fromkeys(COUNTS_OF_GROUPS, (5,)))


def identical_respondents(case, name, random):
    rows = np.flatnonzero(case.people == random.choice(case.people))
    copies = case.with_rows(np.tile(rows, 30))
    return _named(copies, [f"p{number}" for number in np.arange(30).repeat(len(rows))])


def constant_column(case, name, random):
    cells = case.data.column(name).cells
    return case.with_cells(name, np.full_like(cells, random.choice(cells)))


def duplicated_column(case, name, random):
    """The copy takes the same role if that can hold several, or else another column's place."""
    column = case.data.column(name)
    role = next(role for role in case.spec.controls() if name in case.columns(role))
    if isinstance(getattr(case.spec, role), str):
        spare = [c for c in case.columns() if c not in (name, case.identifier)]
        other = random.choice(spare or [c for c in case.data.names if c not in case.columns()])
        return replace(case, data=case.data.with_column(column.replace(name=str(other))))
    spec = case.spec.replace(**{role: (*case.spec.columns(role), "copy")})
    return replace(case, data=case.data.with_column(column.replace(name="copy")), spec=spec)


def perfect_prediction(case, name, random):
    """The column gives away the outcome or, where there is none, the first item."""
    outcome = [*case.columns(*OUTCOMES), *case.columns("items"), *case.columns()][0]
    codes = case.data.column(outcome).coded()[0]
    column, high = case.data.column(name), codes > codes.max() / 2
    ends = column.cells[~column.missing]
    return case.with_cells(name, np.where(high, ends.max(initial=0), ends.min(initial=99)))


def empty_column(case, name, random):
    return emptied(case, name, True)


def nearly_empty_column(case, name, random):
    return emptied(case, name, case.people != random.choice(case.people))


def one_person_differs(case, name, random):
    cells = case.data.column(name).cells
    kept = case.people == random.choice(case.people)
    return case.with_cells(name, np.where(kept, cells, random.choice(cells)))


def empty_respondents(case, name, random):
    """They keep their identifiers and the layout of their tasks."""
    rows = np.isin(case.people, random.choice(case.people, 5))
    layout = (case.identifier, *case.columns("task", "alternative", "item"))
    for column in case.data.names:
        case = case if column in layout else emptied(case, column, rows)
    return case


def empty_rows(case, name, random):
    rows = random.integers(case.data.size, size=3)
    for column in case.data.names:
        case = emptied(case, column, np.isin(np.arange(case.data.size), rows))
    return case


def millions(case, name, random):
    column = case.data.column(name)
    return case if column.texts else case.with_cells(name, column.cells * 1e6)


def one_value_in_millions(case, name, random):
    column = case.data.column(name)
    row = np.arange(case.data.size) == random.integers(case.data.size)
    return case if column.texts else case.with_cells(name, np.where(row, 9e6, column.cells))


def _named(case, names):
    column = Column.of(case.identifier, names, kind="identifier")
    return replace(case, data=case.data.with_column(column))


TOO_LITTLE = (one_respondent, more_classes_than_people, identical_respondents)
OF_PEOPLE = (*TOO_LITTLE, few_respondents, empty_respondents, empty_rows)
OF_UNITS = (millions, one_value_in_millions)
OF_COLUMNS = (constant_column, duplicated_column, perfect_prediction, empty_column)
OF_RARITY = (nearly_empty_column, one_person_differs)
HARMS = (*OF_PEOPLE, *OF_COLUMNS, *OF_RARITY, *OF_UNITS)


def numbers(result):
    """The numeric columns of the main tables."""
    return {
        (table.key, field.key): np.array([field.cell(row) for row in range(table.size)], float)
        for table in result.tables
        for field in table.fields
        if table.use == "main" and field.style != "text"
    }


def errors(result):
    """Standard errors by parameter, for models of one group."""
    rows = [row for table in result.tables if table.key == "estimates" for row in table.records()]
    return {(r["model"], r["term"]): r["se"] for r in rows if r.get("se") and not r.get("group")}


def assert_answered_or_refused(case, harms):
    try:
        run = case.run()
    except InputError as error:
        assert error.problems
        assert all(problem.cause and problem.place and problem.remedy for problem in error.problems)
        return
    result = run.result()
    assert json.loads(json.dumps(result_fields(result, {}), allow_nan=False).encode())["tables"]
    words = result_text(result).replace("(", " ").replace(")", " ").split()
    assert not {"nan", "inf", "-inf", "nan%"} & {word.strip(".,;") for word in words}
    if result.verdict.level != "good" or case.key in DESCRIPTIVE:
        return
    assert not set(harms) & set(TOO_LITTLE), "called good on next to no data"
    usual = numbers(clean_result(case.key))
    for place, values in numbers(result).items():
        if place in usual and not np.isnan(usual[place]).all():
            gaps = np.isnan(values).any() and not np.isnan(usual[place]).any()
            assert not gaps and not np.isnan(values).all(), f"called good with gaps in {place}"
            limit = np.inf if millions in harms else 100 * np.nanmax(abs(usual[place]))
            assert np.nanmax(abs(values)) <= max(limit, 100), f"called good with huge {place}"
    if set(harms) <= set(OF_RARITY):
        before, after = errors(clean_result(case.key)), errors(result)
        assert all(after[t] > before[t] / 2 for t in before.keys() & after.keys()), "too precise"


def targets(case, harm, random):
    """The columns that a harm can reach, in a random order."""
    names = [name for name in dict.fromkeys(case.columns()) if name != case.identifier]
    if harm in OF_UNITS:
        names = [name for name in names if not case.data.column(name).texts]
    return [str(name) for name in random.permutation(names)] or [case.identifier]


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("key", KEYS)
def test_bad_data_give_a_result_or_a_plain_refusal(key, harm):
    case, random = clean(key), generator(key, harm.__name__)
    assert_answered_or_refused(harm(case, targets(case, harm, random)[0], random), [harm])


@pytest.mark.slow
@pytest.mark.parametrize("turn", range(1, 5))
@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("key", KEYS)
def test_other_columns_and_harms_in_pairs(key, harm, turn):
    case = clean(key)
    names = targets(case, harm, generator(key, harm.__name__))
    random, harms = generator(key, harm.__name__, turn), [harm]
    case = harm(case, names[turn % len(names)], random)
    if turn >= min(len(names), 4):
        harms.append(random.choice([few_respondents, constant_column, one_value_in_millions]))
        case = harms[1](case, targets(clean(key), harms[1], random)[0], random)
    assert_answered_or_refused(case, harms)


def assert_same(result, expected, keys=None):
    assert result.verdict.level == expected.verdict.level
    found, wanted = numbers(result), numbers(expected)
    assert found.keys() == wanted.keys()
    for place in wanted:
        if keys is None or place[1] in keys:
            np.testing.assert_allclose(found[place], wanted[place], 1e-3, 1e-4, err_msg=str(place))


@pytest.mark.parametrize("key", KEYS)
def test_row_order_changes_nothing(key):
    case = clean(key)
    shuffled = case.with_rows(generator(key).permutation(case.data.size))
    assert_same(shuffled.run().result(), clean_result(key))


def renamed(case, numbers):
    return _named(case, [f"é {number}" for number in numbers[case.people]])


@pytest.mark.parametrize("key", KEYS)
def test_identifiers_change_nothing(key):
    case = clean(key)
    if case.others.keys() & {"classes", "calibration"}:
        pytest.skip("The identifiers must match those of the earlier result")
    count = case.people.max() + 1
    order = np.arange(count) if key in DRAWS_BY_PERSON else generator(key).permutation(count)
    assert_same(renamed(case, 7 * order).run().result(), clean_result(key))


@pytest.mark.slow
@pytest.mark.parametrize("key", sorted(DRAWS_BY_PERSON))
def test_identifiers_in_another_order_change_only_the_random_draws(key):
    example = catalog.analysis(key).example()
    case = replace(clean(key), data=example.inputs["data"], spec=example.spec)
    other = renamed(case, generator(key).permutation(case.people.max() + 1))
    first, second = case.run().result(), other.run().result()
    assert first.verdict.level == second.verdict.level
    rows = list(zip(*(r.table("estimates").records() for r in (first, second)), strict=True))
    for one, two in rows:
        if one.get("low") is not None:
            assert abs(one["estimate"] - two["estimate"]) <= (one["high"] - one["low"]) / 8, one
    assert any(one.get("low") is not None for one, _ in rows)


@pytest.mark.parametrize("key", KEYS)
def test_units_change_no_conclusion(key):
    case = clean(key)
    names = [name for name in case.columns(*MEASURES) if not case.data.column(name).texts]
    if not names or {"mapping", "fit"} & case.others.keys():
        pytest.skip("The analysis has no units, or takes them from an earlier result")
    for name, factor in zip(names, np.resize([1e6, 1e-4], len(names)), strict=True):
        case = case.with_cells(name, case.data.column(name).cells * factor)
    assert_same(case.run().result(), clean_result(key), FREE_OF_UNITS)


@pytest.mark.parametrize("key", ["conditional-logit", "mapping", "sample-characteristics"])
def test_a_value_far_from_the_rest_is_named_with_its_row(key):
    case = clean(key)
    name = case.columns("numeric", "predictors")[0]
    cells = case.data.column(name).cells.copy()
    cells[12] = 8_500_000
    found = warnings_of(case.with_cells(name, cells).run().result())
    assert "but not '8500000'" in found and f"Column '{name}', row 14" in found
    assert "but not" not in warnings_of(millions(case, name, None).run().result())


@pytest.mark.parametrize("key", ["k-means", "health-states"])
def test_constant_and_copied_variables_are_named_in_a_clustering(key):
    case, random = clean(key), generator(key)
    name = case.columns("variables", "items")[0]
    constant = warnings_of(constant_column(case, name, random).run().result())
    assert "Everyone has the same value of" in constant and "repeat one another" not in constant
    copied = duplicated_column(case, name, random)
    if key == "k-means":
        assert "repeat one another" in warnings_of(copied.run().result())
    else:
        with pytest.raises(InputError, match=f"'copy' repeats '{name}'"):
            copied.run()


def test_best_worst_tasks_that_are_mostly_half_answered_are_a_warning():
    case = clean("best-worst")
    for people, warned in ((5, False), (100, True)):
        found = warnings_of(emptied(case, "worst", case.people < people).run().result())
        assert ("only a best or only a worst" in found) == warned


@pytest.mark.parametrize("person", [0, 3, 77])
def test_a_weight_that_rests_on_one_person_is_not_made_precise_by_clustering(person):
    case = clean("conditional-logit")
    case = emptied(case, "hba1c_fall", case.people != person)
    result = case.run().result()
    plain = replace(case, spec=case.spec.replace(standard_errors="hessian")).run().result()
    assert "what is known of 'Fall in HbA1c' comes from very few people" in warnings_of(result)
    assert errors(result) == pytest.approx(errors(plain))
    assert "clustered by respondent" not in result.methods


def test_nor_is_a_subgroups_weight_that_rests_on_one_person():
    case = clean("subgroup-logit")
    group = case.data.numbers(case.spec.subgroup)
    others = (group == group[0]) & (case.people != case.people[0])
    result = emptied(case, "hba1c_fall", others).run().result()
    assert "what is known of 'Fall in HbA1c' comes from very few people" in warnings_of(result)
    rows = [row for row in result.table("estimates").records() if row["term"] == "hba1c_fall"]
    assert max(row["se"] for row in rows) > 0.5


@pytest.mark.parametrize(("rows", "warned"), [(1, True), (30, False)])
def test_a_mapping_warns_of_a_number_that_is_nearly_constant(rows, warned):
    case = clean("mapping")
    case = case.with_cells("age", 1.0 * (np.arange(case.data.size) < rows))
    spec = case.spec.replace(models=("ols",), standard_errors="robust")
    found = warnings_of(replace(case, spec=spec).run().result())
    assert ("differs in under 5 rows" in found) == warned
