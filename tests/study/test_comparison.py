import numpy as np
import pytest
from scipy.stats import chi2

from preflab.study.subject import Subject
from tests.choice.longhand import IDS, dataset, simulate
from tests.support import column, run_analysis, warnings_of

FRAME = simulate(80, classes=2)


def fitted(name, analysis="conditional-logit", frame=FRAME, **settings):
    run = run_analysis(analysis, dataset(frame), **IDS, **settings)
    return run.replace(id=name, name=name, sources={"data": "d"})


def compared(*runs):
    return Subject(runs, (False,) * len(runs)).result()


def keys(result):
    return [table.key for table in result.tables]


def test_nested_models_get_a_likelihood_ratio_test():
    small = fitted("Line", numeric=["cost"])
    large = fitted("Levels", categorical=["cost", "route"])
    result = compared(large, small)
    first, second = column(result, "fit", "log_likelihood")
    (test,) = result.table("likelihood_ratio").records()
    assert (test["smaller"], test["df"]) == ("Line", 5)
    assert test["p"] == pytest.approx(chi2.sf(2 * (first - second), 5))


@pytest.mark.parametrize(
    "other",
    [
        {"categorical": ["route"]},
        {"analysis": "latent-class-logit", "numeric": ["cost"], "classes": [2], "starts": 5},
    ],
)
def test_no_test_where_it_is_not_valid(other):
    result = compared(fitted("A", numeric=["cost"]), fitted("B", **other))
    assert "likelihood_ratio" not in keys(result)


def test_estimates_line_up_and_the_best_is_named():
    model = {"numeric": ["cost"], "categorical": ["route"]}
    classes = fitted("Classes", "latent-class-logit", **model, classes=[1, 2], starts=10)
    pooled = fitted("Pooled", **model)
    result = compared(pooled, classes)
    assert "lowest for 'Classes, 2 classes'" in result.verdict.text
    assert column(result, "estimates", "estimate_1") == column(
        pooled.result(), "estimates", "estimate"
    )
    assert (
        column(result, "importance", "importance_3")
        == column(classes.result(), "importance", "importance")[2:]
    )
    by_tasks = pooled.replace(view=pooled.view.changed({"criteria_n": "tasks"}))
    assert column(compared(by_tasks, classes), "fit", "bic") == column(result, "fit", "bic")


@pytest.mark.parametrize("other", [{"frame": FRAME[FRAME.person > 0]}, {"weights": "weight"}])
def test_fits_to_different_samples_are_not_ranked(other):
    result = compared(
        fitted("A", numeric=["cost"]), fitted("B", numeric=["cost"], categorical=["route"], **other)
    )
    assert "different people, answers or weights" in warnings_of(result)
    assert "likelihood_ratio" not in keys(result)
    assert not any(field.bold or field.key == "bic_gap" for field in result.table("fit").fields)
    assert np.isfinite(column(result, "fit", "bic")).all()
