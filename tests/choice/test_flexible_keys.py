"""The mixed, scale-adjusted, random-effects and Bayesian cases of ../shared/reference/choice."""

import numpy as np
import pandas as pd
import pytest

from tests.choice.test_answer_keys import ELECTRICITY, IDS, KENYA, assert_matches, by_term
from tests.support import answer_key, column, run_analysis, shared_path, shared_table, warnings_of

NORMAL = dict.fromkeys(ELECTRICITY["numeric"], "normal")
MIXED = {
    "mixed_electricity_normal": ELECTRICITY | {"random": NORMAL},
    "mixed_electricity_lognormal": ELECTRICITY | {"random": NORMAL | {"pf": "lognormal"}},
    "mixed_electricity_correlated": ELECTRICITY | {"random": NORMAL, "correlated": True},
    "mixed_kenya": KENYA | {"random": {n: "normal" for n in KENYA["numeric"] if n != "cost_1000"}},
}


def fitted(case, analysis, **settings):
    key = answer_key("choice", case)
    result = run_analysis(analysis, shared_table("choice", key["data"]), **IDS, **settings).result()
    return key["values"], key["tolerance"], result


def assert_fit(result, values, tolerance):
    (fit,) = result.table("fit").records()
    close = tolerance["log_likelihood_abs"]
    assert fit["converged"]
    assert fit["parameters"] == values["n_parameters"]
    assert fit["log_likelihood"] == pytest.approx(values["log_likelihood"], abs=close)
    assert fit["bic"] == pytest.approx(values["bic_n_respondents"], abs=2 * close)


@pytest.mark.parametrize("case", MIXED)
def test_mixed_logit(case):
    values, tolerance, result = fitted(case, "mixed-logit", **MIXED[case])
    assert_fit(result, values, tolerance)
    # In the Kenya study people did choose the dearer option more often, other things being equal.
    cautions = [note.text[:37] for note in result.notes if note.level == "warning"]
    assert cautions == (["People clearly preferred more of cost"] if "kenya" in case else [])
    assert result.verdict.level == ("caution" if cautions else "good")
    assert column(result, "integration", "rechecked")[-1:] == column(
        result, "fit", "log_likelihood"
    )
    rows = {term: row for term, row in by_term(result).items() if not term.startswith("chol.")}
    assert_matches(rows, values["estimates"], values["standard_errors"], tolerance)
    if "correlation" in values:
        expected = np.array(values["correlation"]["matrix"])[np.triu_indices(6, 1)]
        found = column(result, "correlations", "correlation")
        assert found == pytest.approx(expected, abs=tolerance["correlation_abs"])


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        ("salc3_electricity", ELECTRICITY | {"classes": [3], "scale_classes": 2}),
        ("relc2_kenya", KENYA | {"classes": [2], "random": {"optout": "normal"}}),
    ],
)
def test_classes_with_more_variation(case, settings):
    values, tolerance, result = fitted(
        case, "latent-class-logit", **settings, standard_errors="hessian"
    )
    assert_fit(result, values, tolerance)
    close = {"abs": tolerance["shares_abs"]}
    shares = [one["share"] for one in values["classes"]]
    assert column(result, "shares", "share") == pytest.approx(shares, **close)
    for number, one in enumerate(values["classes"], start=1):
        rows = by_term(result, f"Class {number}")
        assert_matches(rows, one["estimates"], one["standard_errors"], tolerance)
    if "scale_factors" in values:
        assert column(result, "scales", "scale") == pytest.approx(values["scale_factors"], abs=1e-4)
        assert column(result, "scales", "share") == pytest.approx(values["scale_shares"], **close)
        error = column(result, "scales", "log_scale_se")[1]
        assert error == pytest.approx(values["log_scale_standard_error"], rel=0.02)


def test_a_runaway_gives_way_to_the_best_regular_peak():
    data = shared_table("choice", "data/kenya_delivery.csv")
    result = run_analysis("scale-adjusted-logit", data, **IDS, **KENYA, classes=[2]).result()
    assert column(result, "fit", "log_likelihood") == pytest.approx([-4884.30], abs=0.01)
    assert column(result, "starts", "log_likelihood")[0] > -4870
    assert "ran away" in warnings_of(result)
    assert result.verdict.level == "caution"


def test_hierarchical_bayes():
    values, tolerance, result = fitted(
        "hb_electricity", "hierarchical-bayes", **ELECTRICITY, prior_units="own", iterations=20_000
    )
    rows, allowed = by_term(result), tolerance["mean_and_sd_in_posterior_sds"]
    for kind, prefix in (("mean", ""), ("sd", "sd.")):
        for term, expected in values[kind].items():
            row, sd = rows[prefix + term], values[f"{kind}_posterior_sd"][term]
            assert row["estimate"] == pytest.approx(expected, abs=allowed * sd)
            assert row["se"] == pytest.approx(sd, rel=0.15)
    conditional = column(result, "fit", "conditional_log_likelihood")
    assert conditional == pytest.approx([values["mean_conditional_log_likelihood"]], abs=5)
    key = pd.read_csv(shared_path("reference/choice/hb_electricity", values["individual_means"]))
    own = pd.DataFrame(result.table("individual").records()).set_index("respondent")
    own = own.loc[key.respondent.astype(str)]
    for term in values["mean"]:
        correlation = np.corrcoef(own[f"weight_{term}"], key[term])[0, 1]
        assert correlation > tolerance["individual_means_correlation_min"]
