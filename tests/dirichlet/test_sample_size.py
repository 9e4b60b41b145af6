import json
from functools import cache

import numpy as np
import pytest
from pytest import approx

from preflab.core.problem import InputError
from preflab.export.json_output import result_fields
from tests.dirichlet import paper
from tests.support import answer_key, column, run_analysis, viewed


@cache
def papers_study():
    inputs = {"weights": paper.dirichlet().fit, "logit": paper.logit().fit}
    return run_analysis("weights-sample-size", inputs | {"design": paper.design()}, tasks_each=6)


def against_key(result, rule):
    for key in answer_key("weights", "convergence")["values"]["by_size"]:
        row = column(result, "distance", "respondents").index(key["respondents"])
        found = [
            column(result, table, f"{model}_share")[row]
            for table, model in (
                ("distance", "dirichlet"),
                ("distance", "logit"),
                ("p_values", "logit"),
            )
        ]
        assert found == approx([key["dirichlet_within_0.05"], *key[rule].values()], abs=0.06)


def test_key_with_the_rule_that_the_paper_describes():
    result = papers_study().result()
    against_key(result, "mnl_as_described")
    weights, choices = column(result, "needed", "respondents")
    assert (weights in (80, 100), choices) == (True, None)
    assert "more than 500" in result.verdict.text


def test_the_error_scale_that_the_help_names_gives_the_programs_result():
    weights = answer_key("weights", "dce_mnl")["values"]["weights"]
    population = [
        {
            "attribute": r["column"],
            "weight": weights[r["column"]],
            "worst": r["worst"],
            "best": r["best"],
        }
        for r in paper.RANGES
    ]
    settings = {"population": population, "error_scale": 0.095, "tasks_each": 6}
    result = run_analysis("weights-sample-size", {"design": paper.design()}, **settings).result()
    assert column(result, "distance", "logit_share")[11] == approx(0.966, abs=0.03)


def test_distance_and_target_change_without_a_new_study():
    result = viewed(papers_study(), distance="0,1", target="80")
    run = papers_study().fit.logit
    weights = abs(run.found_sbk) / abs(run.found_sbk).sum(axis=2, keepdims=True)
    shares = (np.linalg.norm(weights - run.weights_k, axis=2) <= 0.1).mean(axis=1)
    assert column(result, "distance", "logit_share") == approx(shares)
    assert column(result, "needed", "respondents")[1] == 20 * (np.flatnonzero(shares < 0.8)[-1] + 2)
    assert viewed(papers_study(), distance="near").verdict.level == "caution"


def test_error_in_acceptable_risk():
    result, found = viewed(papers_study(), risk="sev"), papers_study().fit.logit.found_sbk[-1]
    errors = (found[:, 0] / 40) / (found[:, 2] / 60) - 2.442267
    assert column(result, "risk_error", "logit_p95")[-1] == approx(
        np.quantile(errors, 0.95), abs=0.01
    )


def test_tests_of_equal_weights_keep_their_level():
    population = [
        {"attribute": name, "weight": w} for name, w in zip("abc", (2, 1, 1), strict=True)
    ]
    settings = {"population": population, "smallest": 200, "largest": 200, "runs": 3000}
    result = viewed(
        run_analysis("weights-sample-size", {}, **settings), tested="c", against="rival"
    )
    row = result.table("p_values").records()[0]
    assert (row["dirichlet_share"], row["logit_share"]) == approx((0.05, 0.05), abs=0.015)


def test_a_logit_alone_supplies_the_attributes():
    run = run_analysis("weights-sample-size", {"logit": paper.logit().fit}, largest=40, runs=100)
    assert column(run.result(), "population", "range") == ["50 to 90", "85 to 45", "80 to 20"]
    assert column(run.result(), "population", "dirichlet_weight") == approx(
        [0.539, 0.13, 0.331], abs=1e-3
    )


def test_hopeless_studies_count_as_misses():
    settings = {"smallest": 5, "largest": 6, "runs": 100, "tasks_each": 1, "error_scale": 0.01}
    result = run_analysis("weights-sample-size", {}, **settings, concentration=0.1).result()
    assert any("without a finite estimate" in note.text for note in result.notes)
    assert max(column(result, "distance", "logit_share")) < 0.05
    assert json.dumps(result_fields(result, {}), allow_nan=False).encode()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"population": []}, "2 to 30"),
        ({"population": [{"attribute": "a", "weight": 1}] * 2}, "twice"),
        ({"population": [{"attribute": "a", "weight": 0}]}, "greater than 0"),
        ({"smallest": 600}, "less than the smallest"),
        ({"step": 1}, "too many"),
    ],
)
def test_unusable_settings_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        run_analysis("weights-sample-size", {}, **settings)
