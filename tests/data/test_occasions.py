"""People who answered on several rows, in analyses that take rows to be independent."""

import numpy as np
import pytest
from scipy import special

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.study.added_columns import added_values
from preflab.study.items import DataItem
from preflab.study.run import Run
from preflab.study.sharing import copy_for_sharing
from tests.pack.test_pack import assert_r_agrees, needs_r, study_with
from tests.support import column, run_analysis, warnings_of

ITEMS = [f"q{i}" for i in range(6)]
ANALYSES = {
    "rasch": {"simulations": 0},
    "latent-class-analysis": {"classes": [2], "starts": 5},
    "health-states": {"clusters": [2]},
}


def visits(seed=0, people=150, each=3):
    """Four in ten are ill at every visit."""
    random, (person, visit) = np.random.default_rng(seed), np.indices((people, each)).reshape(2, -1)
    trait_n = np.where(random.random(people) < 0.4, 1.5, -1.5)
    answers_ir = random.random((len(ITEMS), len(person))) < special.expit(trait_n[person])
    items = dict(zip(ITEMS, answers_ir * 1.0, strict=True))
    return Dataset.of({"patient": person + 100, "visit": visit} | items)


def fitted(key, data, **settings):
    return run_analysis(key, data, items=ITEMS, **ANALYSES[key], **settings)


def drawn(data):
    kept = fitted("rasch", data).fit.occasions.of(data)
    return sorted(zip(kept.numbers("patient"), kept.numbers("visit"), strict=True))


@pytest.mark.parametrize("key", ANALYSES)
def test_each_person_counts_once_unless_every_row_is_asked_for(key):
    result = fitted(key, visits()).result()
    assert "drawn at random" in result.methods and "150 " in result.methods
    assert "too sure" not in warnings_of(result)
    every = fitted(key, visits(), one_occasion=False).result()
    assert "450 rows" in every.methods and "too sure" in warnings_of(every)


@pytest.mark.parametrize("respondent", ["", "patient"])
@pytest.mark.parametrize("key", ANALYSES)
def test_people_are_counted_as_people_and_rows_as_rows(key, respondent):
    data = visits()
    data = data.without(data.numbers("patient") < 120, "Pilot")
    result = fitted(key, data, respondent=respondent).result()
    assert column(result, "sample", "respondents")[:4] == [150, -20, 130, 0]
    assert column(result, "sample", "rows")[:4] == [450, -60, 390, -260]
    assert "Of 150 respondents, 20 were left out beforehand (Pilot, 20)" in result.methods


def test_rows_without_answers_are_not_people_either():
    data = visits()
    for name in ITEMS:
        values_r = np.where(data.numbers("visit") > 0, np.nan, data.numbers(name))
        data = data.with_column(Column.of(name, values_r))
    result = fitted("rasch", data).result()
    assert column(result, "sample", "respondents")[:2] == [150, 0]
    assert "drawn at random" not in result.methods


def test_a_refusal_counts_everyone_who_has_several_rows():
    with pytest.raises(InputError, match="150 people have answers on several rows"):
        fitted("rasch", visits(), respondent="patient", one_occasion=False)
    assert "and 146 more" in str(visits().bad_cells("patient", np.ones(450, bool), "Twice:", ""))


@pytest.mark.parametrize("respondent", ["", "patient"])
@pytest.mark.parametrize("key", ["rasch", "latent-class-analysis"])
def test_added_columns_reach_only_the_rows_that_were_drawn(key, respondent):
    data = visits()
    study = study_with(data, (key, {"items": ITEMS, "respondent": respondent} | ANALYSES[key]))
    (run,) = study.all(Run)
    table = next(table for table in run.result().tables if table.identifier is not None)
    step = added_values(study, run, table)
    added = step.apply(data, None)
    assert np.array_equal(~added.column(step.made[0]).missing, run.fit.drawn_rows())
    if key == "rasch":
        sums_r = sum(data.numbers(name) for name in ITEMS)
        assert np.array_equal(
            *(own[run.fit.drawn_rows()] for own in (added.numbers("score"), sums_r))
        )


def test_every_visit_is_drawn_from_however_the_file_is_sorted():
    data = visits()
    found = drawn(data)
    assert [patient for patient, _ in found] == list(range(100, 250))
    assert np.bincount([int(visit) for _, visit in found]).min() > 35
    assert drawn(data.take(np.argsort(data.numbers("visit"), kind="stable"))) == found


def test_a_visit_without_answers_is_never_drawn():
    data = visits()
    for name in ITEMS:
        values_r = np.where(data.numbers("visit") == 0, np.nan, data.numbers(name))
        data = data.with_column(Column.of(name, values_r))
    found = drawn(data)
    assert len(found) == 150 and all(visit for _, visit in found)


def test_numbers_that_start_again_at_each_site_cost_no_rows():
    data = visits(people=450, each=1).with_column(Column.of("patient", np.arange(450) % 30))
    assert len(fitted("rasch", data).fit.ids) == 450


@needs_r
def test_the_packs_script_uses_the_same_rows(tmp_path):
    keys = ("rasch", "latent-class-analysis")
    study = study_with(visits(), *((key, {"items": ITEMS} | ANALYSES[key]) for key in keys))
    assert_r_agrees(study, tmp_path / "pack", 2)


@pytest.mark.parametrize("named", [{}, {"respondent": "patient"}])
@pytest.mark.parametrize("key", ["rasch", "latent-class-analysis"])
def test_an_anonymous_copy_refits_the_same_rows(key, named):
    settings = ANALYSES[key] | named
    copy = copy_for_sharing(study_with(visits(), (key, {"items": ITEMS} | settings))).study
    data = copy.data(copy.all(DataItem)[0].id)
    assert data.numbers("patient").min() == 1
    first, again = (fitted(key, own, **named).fit.sample_digest() for own in (visits(), data))
    assert first == again


def test_k_means_groups_people_and_not_visits():
    result = run_analysis("k-means", visits(), variables=ITEMS, clusters=[2]).result()
    assert "drawn at random. We grouped 150 respondents" in result.methods


def test_leaving_people_out_keeps_the_others_draws():
    data = visits()
    rest = data.take(np.flatnonzero(data.numbers("patient") % 5 != 0))
    assert len(set(drawn(rest)) - set(drawn(data))) <= 3  # of 120; those with the same answers


def test_the_order_of_the_items_does_not_change_the_draw():
    kept = [
        run_analysis("rasch", visits(), items=items, simulations=0).fit.occasions.kept_r
        for items in (ITEMS, ITEMS[::-1])
    ]
    assert np.array_equal(*kept)
