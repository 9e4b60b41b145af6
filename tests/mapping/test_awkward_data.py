import json

import numpy as np
import pytest
from pytest import approx

from preflab import catalog
from preflab.core.analysis import Inputs
from preflab.core.problem import InputError
from preflab.data.csv_copy import write_csv
from preflab.export.json_output import result_fields
from preflab.mapping.eq5d.answers import answer_roles
from preflab.mapping.example import ANSWERS, SCORES
from tests.mapping.cases import EVERY, FIVE, SCORED, changed, mapped, nhs, patients, row
from tests.support import column, viewed, warnings_of

ROLES = {"outcome": "eq5d", "predictors": SCORES}


def fitted_keys(run):
    return {one.key for one in run.fit.models}


def test_a_recipe_of_four_keys_fits_every_model(command, tmp_path):
    write_csv(patients(), tmp_path / "data.csv")
    status, output, _ = command(
        analysis="mapping", data="data.csv", **ROLES, models=EVERY, repeats=3
    )
    assert status == 0
    assert [one["model"] for one in output["tables"]["accuracy"]] == list(EVERY)
    assert all(one["r2"] > 0.4 < one["cv_r2"] for one in output["tables"]["accuracy"])
    assert {"model", "group", "term", "estimate", "se"} <= set(output["tables"]["estimates"][0])


def test_nobody_at_the_ceiling():
    data = patients()
    run = mapped(data.take(data.numbers("eq5d") < 1), **ROLES, models=EVERY)
    assert run.fit.scale.ceiling == 1
    assert set(EVERY) - fitted_keys(run) == {"two-part", "two-part-log", "beta"}
    assert any("no patient is at the ceiling" in note.text for note in run.result().notes)
    assert "no patient is at the ceiling" not in warnings_of(run.result())  # of other models
    tobit, ols = (row(run.result(), "fit", key)["log_likelihood"] for key in ("tobit", "ols"))
    assert tobit == approx(ols)


def test_most_at_the_ceiling_and_a_weak_predictor():
    y = patients().numbers("eq5d")
    data = changed(patients(), eq5d=np.where(y > 0.6, 1, y))
    assert fitted_keys(mapped(data, **ROLES, models=FIVE)) == set(FIVE)
    run = mapped(data, outcome="eq5d", predictors=["sex"], models=FIVE, repeats=10)
    assert set(FIVE) - fitted_keys(run) == {"clad"}
    assert "almost nobody whose median is below" in column(run.result(), "not_fitted", "reason")[0]
    assert "say little about the index" in warnings_of(run.result())


def test_a_predictor_that_separates_the_ceiling():
    y = patients().numbers("eq5d")
    data = changed(patients(), well=1.0 * (y == 1))
    settings = {"predictors": [*SCORES, "well"], "repeats": 10, "mixture_repeats": 1}
    result = mapped(data, outcome="eq5d", models=EVERY, **settings).result()
    assert "no finite estimate" in warnings_of(result)
    assert row(result, "accuracy", "two-part")["cv_r2"] > row(result, "accuracy", "ols")["cv_r2"]


def test_row_order_and_units_change_nothing():
    settings = ROLES | {"models": [m for m in EVERY if m != "response"]}
    data = patients()
    other = changed(
        data,
        pain_score=data.numbers("pain_score") * 1e6 + 1e9,
        mood_score=data.numbers("mood_score") * 1e-6,
        eq5d=data.numbers("eq5d") * 1e6,
    ).take(np.random.default_rng(0).permutation(data.size))
    first, second = mapped(data, **settings).result(), mapped(other, **settings).result()
    assert column(second, "accuracy", "r2") == approx(column(first, "accuracy", "r2"), abs=1e-5)
    assert "unfit for QALYs" in warnings_of(second)


def with_cell(name, value):
    values = patients().numbers(name).astype(object)
    values[7] = value
    return {name: values if isinstance(value, str) else values.astype(float)}


@pytest.mark.parametrize(
    ("columns", "settings", "said"),
    [
        ({"age": np.ones(400)}, {"predictors": ["age"]}, "same in every row"),
        ({"eq5d": np.ones(400)}, {}, "same in every row"),
        ({"age": np.full(400, np.nan)}, {"predictors": ["age"]}, "'age' is empty in 400 rows"),
        ({"age": patients().numbers(SCORES[0])}, {"predictors": [*SCORES, "age"]}, "overlap"),
        ({}, {"predictors": [*SCORES, ANSWERS[0]]}, "predicted from itself"),
        ({}, {"interactions": [[SCORES[0], "eq5d"]]}, "predicted from itself"),
        ({}, {"outcome": "", **SCORED, "membership": [ANSWERS[1]]}, "predicted from itself"),
        ({}, {"outcome": ""}, "needs a value set"),
        ({}, {"value_set": "3L_USA"}, "impossible for an index"),
        ({}, {"value_set": "5L_Taiwan", "models": ["response"]}, "not what EQ-5D-5L, Taiwan gives"),
        ({}, {"floor": 0.95}, "must rise"),
        ({}, {"models": []}, "No models"),
        ({}, {"models": ["two_part"]}, "Did you mean 'two-part'"),
        (with_cell("eq5d", 9), {}, "row 9"),
        (with_cell("eq5d", -99), {}, "row 9"),
        (with_cell("pain_score", "n/a"), {}, "'n/a'"),
    ],
)
def test_refusals(columns, settings, said):
    with pytest.raises(InputError, match=said):
        mapped(changed(patients(), **columns), **(ROLES | settings))


@pytest.mark.parametrize("seed", range(10))
def test_tiny_samples_give_a_result_or_a_refusal(seed):
    random = np.random.default_rng(seed)
    data = patients().take(random.choice(400, 10 + 4 * seed, replace=False))
    settings = {"repeats": 4, "bootstrap": 5, "gain_repeats": 2, "mixture_repeats": 1, "starts": 4}
    settings |= {"validation": ["splits", "k-fold"][seed % 2], "folds": 3, "split_starts": 2}
    run = mapped(data, predictors=SCORES[: 1 + seed % 3], models=EVERY, **SCORED, **settings)
    assert len(run.fit.models) + len(run.fit.unfit) == len(EVERY)
    for one in run.fit.models:
        assert np.isfinite(one.predicted_n).all()
        assert json.dumps(result_fields(viewed(run, model=one.key), {}), allow_nan=False).encode()


def test_uncleaned_nhs_file():
    data = nhs("hip_postop_uncleaned")
    result = mapped(data, outcome="eq5d", predictors=data.names[-12:], models=["ols"]).result()
    assert column(result, "sample", "respondents") == [600, -33, 567]
    assert "9" in warnings_of(result) and "missing" in warnings_of(result)
    with pytest.raises(InputError, match=r"'\*'"):
        mapped(data, outcome="eq5d", predictors=["female"])


def test_roles_are_guessed_but_never_the_value_set():
    spec = catalog.analysis("mapping").guess(Inputs(data=nhs("hip_postop")))
    assert (spec.outcome, spec.predictors, spec.pain) == ("eq5d", ("ohs_total",), "pd")
    assert not spec.value_set
    assert "latent-class" in spec.models  # since the five answers are there


def test_a_value_set_that_is_recognised_gives_its_own_floor():
    data = patients()
    data = data.take(data.numbers("eq5d") > -0.3)
    roles = answer_roles(ANSWERS) | {"outcome": "eq5d", "predictors": SCORES}
    methods = mapped(data, models=["ols", "response"], **roles).result().methods
    assert "United Kingdom" in methods and "a floor of −0.594." in methods
    methods = mapped(data, models=["ols"], **roles).result().methods
    assert "judging the ceiling, gap and floor from the values in this sample" in methods


def test_the_methods_name_a_category_by_its_variable():
    data = changed(patients(), group=np.resize(["a", "b", "c"], 400).tolist())
    run = mapped(data, outcome="eq5d", predictors=["age", "group"], squared=["age"], models=["ols"])
    assert "We mapped age, group and age² onto" in run.result().methods
