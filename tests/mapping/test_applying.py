"""Using a fitted mapping on other data: in PrefLab, and in the Excel calculator."""

from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from pytest import approx

from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
from preflab.export.excel import workbook_bytes
from preflab.mapping.example import ANSWERS, SCORES
from preflab.mapping.report import calculator
from preflab_ui.pictures import render
from tests.mapping.cases import SCORED, changed, every_model, mapped, model, patients
from tests.support import column, recalculated, run_analysis, viewed, warnings_of


def applied(data, run=None, **settings):
    inputs = {"data": data, "mapping": (run or every_model()).fit}
    return run_analysis("apply-mapping", inputs, **settings)


def test_the_fitted_data_get_their_own_predictions_without_the_eq5d():
    result = applied(patients().select(["patient", *SCORES, "sex", "age"])).result()
    for one in every_model().fit.models:
        assert column(result, "predictions", one.key) == approx(np.minimum(one.predicted_n, 1))
    assert set(column(result, "predictions", "mapped_flag")) == {"Within range"}
    assert result.table("predictions").identifier == "patient"


def odd_rows():
    data = patients(30, 8)
    pain, sex = data.numbers("pain_score").copy(), ["MALE", "female"] * 15
    pain[:3], sex[3] = [140, np.nan, -15], "other"
    return changed(data, pain_score=pain, sex=sex)


def test_rows_outside_the_fitted_range_are_flagged():
    result = applied(odd_rows()).result()
    flags = column(result, "predictions", "mapped_flag")[:5]
    assert flags == [
        "Outside range",
        "Missing predictor",
        "Outside range",
        "Unknown level",
        "Within range",
    ]
    known = [value is not None for value in column(result, "predictions", "mapped_utility")[:5]]
    assert known == [True, False, True, False, True]
    assert "extrapolation" in warnings_of(result)


def test_renamed_columns():
    data = patients(30, 8)
    renamed = changed(
        data.select(["function_score", "mood_score", "sex", "age"]), ache=data.numbers("pain_score")
    )
    with pytest.raises(InputError, match="needs a column for 'pain_score'"):
        applied(renamed)
    result = applied(renamed, predictors=renamed.names[::-1]).result()
    assert "'ache' for 'pain_score'" in warnings_of(result)
    assert column(result, "summary", "mean") == column(applied(data).result(), "summary", "mean")


def test_error_of_a_groups_mean_is_the_delta_methods():
    data, fit = patients(60, 8), every_model().fit
    run = applied(data, group="sex")
    x_nk = fit.terms.matrix(run.fit.values_rv)[data.categories("sex")[0] == 1]
    for key in ("two-part-log", "aldvmm", "response"):
        one = model(every_model(), key)

        def mean(theta_p, one=one):
            return np.minimum(one.equation.predict(theta_p, x_nk, fit.scale), 1).mean(keepdims=True)

        found = column(viewed(run, model=key), "summary", "mapping_se")[2]
        assert found == approx(one.estimates.apply(mean).se[0], rel=1e-4)


def simple_mapping(**settings):
    data = changed(patients(), female=1.0 - patients().categories("sex")[0])
    settings = {"predictors": ["pain_score", "female"], "models": ["ols"]} | settings
    return data, mapped(data, **SCORED, **settings)


def test_a_groups_error_adds_the_sampling_of_patients_and_its_sd_the_residuals():
    data, run = simple_mapping()
    result = applied(data, run).result()
    (once,), y = result.table("summary").records(), data.numbers("eq5d")
    utility, low, high = (
        np.array(column(result, "predictions", f"mapped_{key}"))
        for key in ("utility", "low", "high")
    )
    assert once["se"] == approx(np.hypot(once["mapping_se"], utility.std(ddof=1) / 20))
    assert once["high"] - once["mean"] == approx(
        1.965 * np.hypot(once["se"], np.mean(utility - y)), rel=1e-3
    )
    assert once["sd"] == approx(y.std(ddof=1), rel=0.03) and once["mapped_sd"] < 0.8 * once["sd"]
    assert 0.94 < np.mean((low <= y) & (y <= high)) < 0.99 and high.max() == 1
    visits = applied(data.take(np.repeat(np.arange(400), 3)), run).result()
    assert column(visits, "summary", "se") == approx([once["se"]])
    assert "clustered by patient" in visits.methods and "clustered" not in result.methods


def test_each_predictor_is_given_its_own_column():
    data, run = simple_mapping()
    trial = Dataset.of({"Is woman": data.numbers("female"), "Ache": data.numbers("pain_score")})
    pairs = {"female": "is woman", "pain_score": "Ache"}
    own = applied(trial, run, predictor_columns=pairs)
    assert own.result().verdict.level == "good"
    assert own.fit.models[0].predicted_r == approx(model(run, "ols").predicted_n)
    renamed = own.spec.with_renamed_columns({"Ache": "Pain"})
    assert renamed.used_columns() == ("is woman", "Pain")
    for settings, said in (
        ({"predictors": trial.names}, "'Is woman' runs from 0 to 1"),
        ({"predictor_columns": {"female": "Ache", "pain_score": "Is woman"}}, "runs from 0 to 1"),
        ({"predictor_columns": pairs | {"female": "Ache"}}, "its own column"),
        ({"predictor_columns": pairs | {"femal": "Ache"}}, "Did you mean 'female'"),
        ({"predictor_columns": pairs | {"female": "Absent"}}, "no column called 'Absent'"),
    ):
        with pytest.raises(InputError, match=said):
            applied(trial, run, **settings)


def test_another_scoring_is_never_green():
    data, run = simple_mapping()
    pain = data.numbers("pain_score")
    with pytest.raises(InputError, match="runs from 1 to 2"):
        applied(changed(data, female=data.numbers("female") + 1), run)
    assert "same scale" in warnings_of(applied(changed(data, pain_score=pain / 10), run).result())
    assert applied(changed(data, pain_score=pain * 10), run).result().verdict.level == "unsound"


def test_the_verdict_covers_lost_rows_medians_and_the_mappings_own_faults():
    data, run = simple_mapping(models=["ols", "clad"])
    pain = data.numbers("pain_score")
    gaps = changed(data, pain_score=np.where(np.arange(400) < 250, np.nan, pain))
    assert "250 rows have a missing predictor" in warnings_of(applied(gaps, run).result())
    barely = changed(data, pain_score=np.append(pain[1:], pain.max() + 2))
    assert applied(barely, run).result().verdict.level == "good"
    assert "medians" in warnings_of(viewed(applied(data, run), model="clad"))
    weak = simple_mapping(predictors=["female"])[1]
    assert "The mapping: No model reaches" in warnings_of(applied(data, weak).result())


def five_level_mapping():
    data, random = patients(), np.random.default_rng(4)
    lower = {name: (data.numbers(name) > 1) * random.integers(2, size=400) for name in ANSWERS}
    data = changed(data, **{name: 2 * data.numbers(name) - 1 - lower[name] for name in ANSWERS})
    settings = SCORED | {"value_set": "5L_Canada", "response_model": "multinomial"}
    return mapped(data, predictors=[*SCORES, "sex"], models=["response", "beta"], **settings)


def united_states_mapping():
    settings = SCORED | {"value_set": "3L_USA", "components": [3], "classes": [3]}
    models = ["response", "aldvmm", "latent-class"]
    return mapped(patients(), predictors=["pain_score", "sex"], models=models, **settings)


@pytest.mark.parametrize("make", [every_model, five_level_mapping, united_states_mapping])
def test_calculator_equals_preflab_in_libreoffice(make, tmp_path):
    run, data, path = make(), odd_rows(), tmp_path / "mapping.xlsx"
    path.write_bytes(workbook_bytes([replace(run.result(), items=[])], render))
    workbook = openpyxl.load_workbook(path)
    variables, first = run.fit.terms.variables, calculator.FIRST
    for place, variable in enumerate(variables, start=1):
        own = data.column(variable.name)
        for index in range(data.size):
            value = own.text(index) if variable.levels else float(own.cells[index])
            workbook["Utility calculator"].cell(first + index, place).value = (
                value if value == value else None
            )
    workbook.save(path)
    sheet, result = recalculated(path)["Utility calculator"], applied(data, run).result()

    def cells(place, count=data.size):
        return [sheet.cell(first + index, place).value or None for index in range(count)]

    for place, one in enumerate(run.fit.models, start=len(variables) + 2):
        assert sheet.cell(calculator.HEADER, place).value == one.name
        expected = [*column(result, "predictions", one.key), None]
        assert cells(place, data.size + 1) == approx(expected, abs=1e-9), one.key
    said = {"Within range": calculator.READY, "Outside range": calculator.OUTSIDE}
    flags = column(result, "predictions", "mapped_flag")
    assert cells(len(variables) + 1) == [said.get(flag, calculator.INCOMPLETE) for flag in flags]


@pytest.mark.parametrize(("value_set", "impossible"), [("3L_UK", True), ("", False)])
def test_only_a_true_floor_makes_a_utility_impossible(value_set, impossible):
    run = mapped(patients(), outcome="eq5d", predictors=SCORES, models=["ols"], value_set=value_set)
    text = warnings_of(applied(changed(patients(), pain_score=np.full(400, -500)), run).result())
    assert "400 rows have a utility below" in text
    assert ("impossible" in text) == impossible
