"""Every case of the mapping keys, on NHS patients."""

import numpy as np
import pytest
from pytest import approx

from preflab.mapping.eq5d.value_sets import DIMENSIONS
from tests.mapping.cases import FIVE, estimates, mapped, model, nhs, row
from tests.support import answer_key, shared_table

MODEL_BASED = {"standard_errors": "model"}
CODES = ("mo", "sc", "ua", "pd", "ad")


def same(found, expected, **tolerance):
    assert {term: found[term] for term in expected} == approx(expected, **tolerance)


def same_accuracy(run, key, expected, tolerance):
    found = row(run.result(), "accuracy", key)
    for name in ("R1", "R2", "mae", "rmse", "mean_prediction"):
        assert found[name.lower()] == approx(expected[name], abs=tolerance)
    first = np.ravel(expected.get("first_predictions", []))
    assert model(run, key).predicted_n[: len(first)] == approx(first, abs=tolerance)


@pytest.mark.parametrize(
    ("case", "file", "outcome"),
    [
        ("hip_total_uk", "hip_postop", "eq5d"),
        ("hip_items_uk", "hip_postop", "eq5d"),
        ("knee_items_us", "knee_postop", "eq5d_us"),
        ("hip_preop_rare_ceiling", "hip_preop", "eq5d"),
        ("utility_small", "aldvmm_utility", "eq5d"),
    ],
)
def test_huangs_models(case, file, outcome):
    key = answer_key("mapping", case)["values"]
    settings = {"outcome": outcome, "predictors": list(key["ols"]["coefficients"])[1:]}
    run = mapped(nhs(file), models=FIVE, **MODEL_BASED, **settings)
    result = run.result()
    for name, ours, group in [
        ("ols", "ols", ""),
        ("tobit", "tobit", ""),
        ("ceiling_logit", "two-part", "Ceiling"),
        ("two_part", "two-part", "Below the ceiling"),
        ("two_part_log", "two-part-log", "Log shortfall"),
    ]:
        # In utility_small no man is at the ceiling, so two of the key's values do not exist.
        absent = [term for term, se in key[name]["se"].items() if se > 1000]
        for field, part, tolerance in (
            ("estimate", "coefficients", {"abs": 1e-5}),
            ("se", "se", {"rel": 1e-3}),
        ):
            found = estimates(result, ours, group, field)
            assert [term for term in found if found[term] is None] == absent
            same(found, {t: v for t, v in key[name][part].items() if t not in absent}, **tolerance)
        if "sigma" in key[name]:
            sigma = np.exp(estimates(result, ours, group)["log_sigma"])
            assert sigma == approx(key[name]["sigma"], abs=1e-5)
    predictions = shared_table("mapping", case, "predictions.csv")
    for name in ("ols", "tobit", "two_part", "two_part_log"):
        ours = name.replace("_", "-")
        same_accuracy(run, ours, key[name], 1e-5)
        assert model(run, ours).predicted_n[:200] == approx(predictions.numbers(name), abs=1e-5)
    for name in ("ols", "tobit"):
        assert row(result, "fit", name)["log_likelihood"] == approx(key[name]["loglik"], abs=1e-4)
    assert row(result, "accuracy", "ols")["impossible"] >= key["ols"]["predictions_above_1"]
    assert (model(run, "ols").predicted_n > 1).sum() == key["ols"]["predictions_above_1"]
    objective = np.abs(run.fit.y_n - model(run, "clad").predicted_n).sum()
    assert objective == approx(row(result, "fit", "clad")["objective"])
    assert objective <= 1.0001 * key["clad"]["best_known_objective"]
    same(
        row(result, "accuracy", "clad"),
        {"r1": key["clad"]["R1"], "r2": key["clad"]["R2"]},
        abs=0.01,
    )
    robust = mapped(nhs(file), models=["ols"], **settings).result()
    same(estimates(robust, "ols", field="se"), key["ols"]["se_hc1"], rel=1e-3)


def knee(**settings):
    data = nhs("knee_postop")
    return mapped(data, outcome="eq5d_us", predictors=data.names[-12:], models=FIVE, **settings)


def test_fixed_splits():
    splits = nhs("knee_splits")
    numbers, rows = splits.numbers("split"), splits.numbers("row").astype(int)
    run = knee(held_out=[rows[numbers == n].tolist() for n in np.unique(numbers)])
    for name, key in answer_key("mapping", "cross_validation_knee")["values"][
        "fixed_splits"
    ].items():
        crossed = model(run, name.replace("_", "-")).crossed
        assert crossed.over_splits()[0][:2] == approx([key["R1"], key["R2"]], abs=0.005)
        if name != "clad":
            expected = np.array([key["R1_by_split"], key["R2_by_split"]]).T
            assert crossed.by_split_sm[:, :2] == approx(expected, abs=1e-5)


def test_random_splits():
    result = knee(repeats=1000).result()
    for name, key in answer_key("mapping", "cross_validation_knee")["values"][
        "random_1000"
    ].items():
        found = row(result, "by_split", name.replace("_", "-"))
        same(found, {"split_r1": key["R1"], "split_r2": key["R2"]}, abs=0.015)
        same(found, {"split_r1_sd": key["R1_sd"], "split_r2_sd": key["R2_sd"]}, rel=0.12)


@pytest.mark.parametrize(
    ("case", "file", "outcome", "classes"),
    [
        ("latent_class_hip", "hip_postop", "eq5d", 2),
        ("latent_class_hip", "hip_postop", "eq5d", 3),
        ("latent_class_knee", "knee_postop", "eq5d_us", 2),
    ],
)
def test_latent_class(case, file, outcome, classes):
    key = answer_key("mapping", case)["values"][f"k{classes}"]
    predictors = list(key["classes"][0]["regression"])[1:]
    settings = {"models": ["latent-class"], "classes": [classes], "starts": None}
    run = mapped(nhs(file), outcome=outcome, predictors=predictors, **settings)
    result, fitted = run.result(), model(run, "latent-class")
    assert fitted.log_likelihood >= key["best_known_loglik"] - 0.01
    same(row(result, "fit", "latent-class"), {k: key[k] for k in ("parameters", "bic")}, abs=0.02)
    for q, own in enumerate(key["classes"]):
        for part, suffix in (("regression", ""), ("membership", " membership")):
            found = estimates(result, "latent-class", f"Class {q + 1}{suffix}")
            same(found, own.get(part, {}), abs=0.002, rel=0.01)
        assert fitted.details["shares"][q] == approx(own["share"], abs=0.002)
        chances = np.array([own["item_probabilities"][code] for code in CODES])
        assert fitted.details["chances"][q, :, :3] == approx(chances, abs=0.002)
    same_accuracy(run, "latent-class", key, 0.001)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        *(("aldvmm_utility", name) for name in ("k1", "k2", "k3")),
        *(("hip_postop", name) for name in ("k1", "k2", "k3")),
        ("hip_2011", "k1"),
        *(("hip_2011", f"k{k}_membership_{on}") for k in (2, 3) for on in ("constant", "ohs10")),
    ],
)
def test_aldvmm(file, name):
    key = answer_key("mapping", f"aldvmm_{file.removeprefix('aldvmm_')}")["values"][name]
    first = key["components"][0]
    run = mapped(
        nhs(file),
        outcome="eq5d",
        predictors=list(first["coefficients"])[1:],
        membership=list(first.get("membership", []))[1:],
        models=["aldvmm"],
        components=[int(name[1])],
        starts=None,
        **MODEL_BASED,
        **({"floor": -0.594, "gap": 0.883} if "utility" in file else {"value_set": "3L_UK"}),
    )
    result, fitted = run.result(), model(run, "aldvmm")
    groups = [f"Component {q + 1}" for q in range(len(key["components"]))]
    assert all(estimates(result, "aldvmm", group)["log_sigma"] > np.log(0.01) for group in groups)
    if (file, name) == ("aldvmm_utility", "k3"):  # the key asks only for rejection or a warning
        assert result.verdict.level == "caution" and "very narrow" in str(result.notes)
        return
    assert fitted.log_likelihood == approx(key["best_known_loglik"], abs=0.01)
    assert row(result, "fit", "aldvmm")["bic"] == approx(key["bic"], abs=0.02)
    for group, own in zip(groups, key["components"], strict=True):
        for part, errors, suffix in (
            ("coefficients", "se", ""),
            ("membership", "membership_se", " membership"),
        ):
            found = estimates(result, "aldvmm", group + suffix)
            for term, value in own.get(part, {}).items():
                assert found[term] == approx(value, abs=0.02 * own[errors][term])
            same(estimates(result, "aldvmm", group + suffix, "se"), own.get(errors, {}), rel=0.02)
    same_accuracy(run, "aldvmm", key, 0.001)


def test_limits_proposed_from_the_data_or_stored_in_single_precision():
    settings = {"outcome": "eq5d", "models": ["aldvmm"], "components": [1]}
    run = mapped(nhs("hip_postop"), predictors=["ohs_total", "female"], **settings)
    assert (run.fit.scale.ceiling, run.fit.scale.gap, run.fit.scale.floor) == (1, 0.883, -0.429)
    assert run.fit.models[0].log_likelihood == approx(-297.57, abs=0.01)
    assert "United Kingdom, whose floor is −0.594" in str(run.result().notes)
    data = nhs("hip_2011")
    single = data.numbers("eq5d").astype(np.float32).astype(float)
    data = data.with_column(data.column("eq5d").replace(cells=single))
    run = mapped(data, predictors=["ohs10"], floor=-0.594, gap=0.883, **settings)
    assert run.fit.models[0].log_likelihood == approx(-634.805793, abs=0.01)


def hip(**settings):
    settings |= MODEL_BASED
    return mapped(nhs("hip_postop"), outcome="eq5d", predictors=["ohs_total", "female"], **settings)


def test_beta():
    key, run = answer_key("mapping", "beta_hip")["values"], hip(models=["beta"], value_set="3L_UK")
    result = run.result()
    for name, group in (("ceiling_logit", "Ceiling"), ("beta", "Below the ceiling")):
        same(estimates(result, "beta", group), key[name]["coefficients"], abs=1e-4)
        same(estimates(result, "beta", group, "se"), key[name]["se"], rel=0.03)
    precision = np.exp(estimates(result, "beta", "Below the ceiling")["log_precision"])
    assert precision == approx(key["beta"]["precision"], rel=1e-4)
    total = key["ceiling_logit"]["loglik"] + key["beta"]["loglik_on_unit_scale"]
    expected = total - (run.fit.y_n < 1).sum() * np.log(1.594)
    assert model(run, "beta").log_likelihood == approx(expected, abs=1e-3)
    same_accuracy(run, "beta", key, 1e-4)


@pytest.mark.parametrize("form", ["ordered", "multinomial"])
def test_response_mapping(form):
    key = answer_key("mapping", "response_mapping_hip")["values"][form]
    run = hip(models=["response"], response_model=form)
    result = run.result()
    assert run.fit.scale.value_set.name == "EQ-5D-3L, United Kingdom"
    for name, own in zip(DIMENSIONS, key["dimensions"].values(), strict=True):
        if form == "ordered":
            cuts = dict(zip(("cut_1", "cut_2"), own["cutpoints"], strict=True))
            same(estimates(result, "response", name), own["coefficients"] | cuts, abs=0.002)
            same(estimates(result, "response", name, "se"), own["se"], rel=0.01)
            continue
        for level in (2,) if name == "Mobility" else (2, 3):
            found = estimates(result, "response", f"{name} {level} against 1")
            same(found, own[f"level{level}"], abs=0.002)
    total = sum(own["loglik"] for own in key["dimensions"].values())
    assert model(run, "response").log_likelihood == approx(total, abs=1e-3)
    same_accuracy(run, "response", key, 1e-4)
