"""Anchored measures, and the sample's characteristics, with a row for each person and visit."""

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset
from preflab.rasch.anchoring.analysis import guess
from preflab.rasch.anchoring.estimate import AnchoringSpec
from preflab.rasch.spec import RaschSpec
from preflab.study.added_columns import added_values
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.running import Request
from tests.support import column, run_analysis, warnings_of

ITEMS = tuple(f"q{i}" for i in range(6))
VISITS = ["Baseline", "Week 12", "Month 6"]  # not the alphabet's order
PERSON, VISIT = np.array([(n, v) for v, size in enumerate((120, 100, 90)) for n in range(size)]).T


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    trait_r = random.normal(size=120)[PERSON] * 1.5 + VISIT * 0.4
    items = {name: random.binomial(2, special.expit(trait_r)) for name in ITEMS}
    age_r = np.where(VISIT == 0, 20 + PERSON / 2, np.nan)
    return Dataset.of({"id": PERSON, "visit": [VISITS[v] for v in VISIT], "age": age_r} | items)


def calibrated(data, name="All"):
    study = Study().put(DataItem(id="data", name=name, source=data))
    spec = RaschSpec(items=ITEMS, respondent="id", simulations=0)
    return study.put(Request.of(study, "rasch", {"data": "data"}, spec).run().replace(id="rasch"))


@pytest.fixture(scope="module")
def study(data):
    return calibrated(data)


def scored(study, data, **roles):
    study = study.put(DataItem(id="new", name="Later", source=data))
    spec = AnchoringSpec(items=ITEMS, **roles)
    run = Request.of(study, "rasch-anchored", {"calibration": "rasch", "data": "new"}, spec).run()
    return study.put(run), run


def test_each_visits_mean_and_change_agree_with_scipy(study, data):
    spec = guess(Inputs(calibration=study.items["rasch"].fit, data=data))
    assert (spec.respondent, spec.visit) == ("id", "visit")
    study, run = scored(study, data, respondent="id", visit="visit")
    result = run.result()
    added = added_values(study, run, result.table("persons")).apply(data, None)
    assert np.array_equal(added.numbers("score"), sum(data.numbers(name) for name in ITEMS))
    first, *later = (added.numbers("wle")[v == VISIT] for v in range(3))
    assert column(result, "fit", "visit") == VISITS
    for row, own in zip(result.table("fit").records(), (first, *later), strict=True):
        limits = stats.ttest_1samp(own, 0).confidence_interval()
        assert (row["persons"], row["low"], row["high"]) == approx((len(own), *limits))
    for row, own in zip(result.table("change").records(), later, strict=True):
        test = stats.ttest_rel(own, first[: len(own)])
        assert (row["low"], row["high"], row["p"]) == approx(
            (*test.confidence_interval(), test.pvalue)
        )
    assert column(result, "change", "lost") == [20, 30]
    assert result.table("change").title == "Change since 'Baseline'"


@pytest.mark.parametrize("roles", [{}, {"respondent": "id"}, {"visit": "visit"}])
def test_people_are_counted_whatever_roles_are_named(study, data, roles):
    result = scored(study, data.without(PERSON < 10, "Pilot"), **roles)[1].result()
    assert "Of 120 respondents, 10 were" in result.methods
    assert "110 people (280 questionnaires)" in result.methods
    assert "change" not in [table.key for table in result.tables]


def test_anchors_are_checked_on_each_persons_latest_answers(study, data):
    latest = data.take(np.bincount(PERSON)[PERSON] - 1 == VISIT)
    every = scored(study, data, respondent="id", visit="visit")[1].fit
    assert every.displacement_se_i == approx(scored(study, latest)[1].fit.displacement_se_i)


def test_a_visit_entered_twice_is_left_out(study, data):
    twice = data.take(np.append(np.arange(data.size), 125))
    result = scored(study, twice, respondent="id", visit="visit")[1].result()
    assert column(result, "change", "persons") == [99, 90]
    assert "appears twice for 1 patient" in warnings_of(result)


def test_change_between_data_sets_names_them_and_never_starts_from_a_random_visit(study, data):
    later, first = data.take(VISIT == 2), calibrated(data.take(VISIT == 0), "First")
    change = scored(first, later, respondent="id")[1].result().table("change")
    assert change.title == "Change from 'First' to 'Later'"
    assert np.isnan(scored(study, later, respondent="id")[1].fit.before_n).all()


@pytest.mark.parametrize("respondent", ["", "id"])
def test_those_seen_at_each_visit_are_described_without_tests(data, respondent):
    data = data.with_column(Column.of("score", VISIT + PERSON / 100))
    roles = {"respondent": respondent, "numeric": ["age", "score"], "categorical": ["q0"]}
    result = run_analysis("sample-characteristics", data, group="visit", **roles).result()
    table = result.table("characteristics")
    assert [field.title for field in table.fields[2:]] == [
        "Baseline (n = 120)",
        "Week 12 (n = 100)",
        "Month 6 (n = 90)",
    ]
    assert column(result, "characteristics", "characteristic")[0] == "age at Baseline"
    means = [49.75, 44.75, 42.25, 0.595, 1.495, 2.445]
    assert column(result, "statistics", "mean") == approx(means)
    assert "tests" not in [table.key for table in result.tables]
    assert "We described the 120 respondents" in result.methods
