import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from preflab import catalog
from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
from preflab.dirichlet.thresholds.shape import observed_shares
from preflab.study.run import Run, execute
from tests.pack.test_pack import assert_r_agrees, needs_r, study_with
from tests.support import (
    answer_key,
    cached_example,
    column,
    run_analysis,
    shared_table,
    viewed,
    warnings_of,
)

RUNGS = np.array([2, 4, 6, 10, 14, 20])
BOUNDS = {"lower": "lower", "upper": "upper"}


def bounds(thresholds, rungs=RUNGS):
    ends = np.array([np.nan, *rungs, np.nan])
    place = np.searchsorted(rungs, thresholds)
    return {"lower": ends[place], "upper": ends[place + 1]}


def drawn(people=150):
    return np.random.default_rng(1).normal(10, 6, people)


def unaided(data, **changes):
    inputs = Inputs(data=data if isinstance(data, Dataset) else Dataset.of(data))
    return execute(
        "thresholds", inputs, catalog.analysis("thresholds").guess(inputs).replace(**changes)
    )


def by(result, table, key):
    return {row[key]: row for row in result.table(table).records()}


@pytest.mark.parametrize("part", ["", "constant_only", "log_normal"])
@pytest.mark.parametrize("case", ["threshold_park", "threshold_risk"])
def test_answer_key(case, part):
    key = answer_key("more-choice", case)
    values, tolerance = key["values"].get(part, key["values"]), key["tolerance"]
    settings = BOUNDS | {
        "covariates": list(values["estimates"])[1:-1],
        "distribution": "log-normal" if part == "log_normal" else "normal",
    }
    data = shared_table("more-choice", key["data"])
    for errors, name in (("robust", "robust_standard_errors"), ("hessian", "standard_errors")):
        result = run_analysis("thresholds", data, **settings, standard_errors=errors).result()
        for term, row in by(result, "estimates", "term").items():
            near = tolerance["estimates_in_standard_errors"] * values["standard_errors"][term]
            assert row["estimate"] == approx(values["estimates"][term], abs=near)
            assert row["se"] == approx(values[name][term], rel=tolerance["standard_errors_rel"])
    fit, found = result.table("fit").records()[0], by(result, "thresholds", "statistic")
    near = tolerance["log_likelihood_abs"]
    assert fit["log_likelihood"] == approx(values["log_likelihood"], abs=near)
    assert (fit["parameters"], fit["respondents"]) == (
        values["n_parameters"],
        values["n_respondents"],
    )
    for statistic, field, name in (
        ("Mean", "estimate", "mean_threshold"),
        ("Mean", "se", "mean_threshold_standard_error"),
        ("Mean", "estimate", "mean_at_mean_covariates"),
        ("Median", "estimate", "median_at_mean_covariates"),
    ):
        if name in values:
            assert found[statistic][field] == approx(values[name], rel=tolerance["thresholds_rel"])
    counts = {kind: row["respondents"] for kind, row in by(result, "intervals", "kind").items()}
    assert counts == key["values"]["counts"]


def test_the_park_surveys_own_answers_give_its_bounds():
    run = unaided(shared_table("more-choice", "data/park_intervals.csv"))
    assert run.spec.offers == ("first_offer", "second_offer")
    expected = answer_key("more-choice", "threshold_park")["values"]["constant_only"]
    assert run.fit.model.log_likelihood == approx(expected["log_likelihood"], abs=0.001)


def layouts(thresholds):
    yes = thresholds[:, None] >= RUNGS
    people = np.repeat(np.arange(len(yes)), len(RUNGS))
    long = {"patient": people, "risk": np.tile(RUNGS, len(yes))}
    yield long | {"accepted": np.where(yes, "Yes", "no").ravel()}
    yield long | {"choice": np.where(yes, 2, 1).ravel()}
    yield {f"risk_{r}": np.where(yes[:, c], "B", "A") for c, r in enumerate(RUNGS)}
    asked = np.column_stack([np.ones(len(yes), bool), yes[:, :-1]])  # it stops at a refusal
    yield {f"q1offer{c}": np.where(asked[:, c], r, np.nan) for c, r in enumerate(RUNGS)} | {
        f"q1accept{c}": np.where(asked[:, c], yes[:, c], np.nan) for c in range(len(RUNGS))
    }
    as_r_writes = np.nan_to_num(bounds(thresholds)["upper"], nan=np.inf).astype(str)
    yield {"MAR low": bounds(thresholds)["lower"], "MAR high": as_r_writes}


def test_every_layout_gives_the_same_fit_unaided():
    expected = unaided(bounds(drawn())).fit.model.coefficients.values
    for data in layouts(drawn()):
        assert unaided(data).fit.model.coefficients.values == approx(expected)


def test_a_benefit_is_accepted_above_the_threshold():
    run = unaided({f"gain {r}": np.where(drawn() <= r, "yes", "no") for r in RUNGS})
    result = viewed(run, levels="12.5%")
    mean, sd = (column(result, "thresholds", "estimate")[row] for row in (0, -1))
    assert result.table("thresholds").title.startswith("Minimum required")
    shares = by(result, "acceptance", "level")
    assert shares["12.5"]["share"] == approx(stats.norm(mean, sd).cdf(12.5))
    assert shares["10"]["observed"] == approx(np.mean(drawn() <= 10))


def muddled():
    answers = np.where(drawn()[:, None] >= RUNGS, "yes", "no").astype(object)
    answers[0] = ["yes", "no", "yes", "no", "no", "no"]
    answers[1] = ["yes", "yes", "Don't know", "no", "no", "no"]
    answers[2] = ["yes", "yes", "Indifferent", "no", "no", "no"]
    answers[3], answers[4] = "yes", ""
    stated = np.where(np.arange(150) == 3, 31, np.nan)
    return {f"risk_{r}": answers[:, c] for c, r in enumerate(RUNGS)} | {"stated": stated}


def test_inconsistent_undecided_and_exact_answers():
    lower, upper = bounds(drawn()).values()
    lower[:5], upper[:5] = [2, 4, 6, 31, np.nan], [10, 10, 6, 31, np.nan]
    for rule, first in (("widen", 0), ("exclude", 1)):
        run = unaided(muddled(), inconsistent=rule)
        expected = unaided({"lower": lower[first:], "upper": upper[first:]})
        assert run.fit.model.log_likelihood == approx(expected.fit.model.log_likelihood)
        assert "1 respondent with inconsistent answers" in run.result().methods
    assert column(run.result(), "sample", "respondents") == [150, -1, -1, 148]


@needs_r
def test_r_agrees(tmp_path):
    data = Dataset.of(muddled() | {"sex": ["f", "m"] * 75})
    spec = unaided(data, covariates=("sex",)).spec.model_dump()
    study = study_with(data, ("thresholds", spec), ("thresholds", spec | {"inconsistent": "widen"}))
    study = study_with(Dataset.of(bounds(drawn())), ("thresholds", BOUNDS), study=study)
    long = Dataset.of(list(layouts(drawn()))[1])
    study = study_with(long, ("thresholds", unaided(long).spec.model_dump()), study=study)
    assert_r_agrees(study, tmp_path / "pack", 8)


def test_turnbulls_shares_maximise_the_likelihood():
    lower, upper = np.repeat(
        [[-np.inf, -np.inf, 1, 1, 2], [1, 2, 2, np.inf, np.inf]], [5, 7, 3, 9, 4], 1
    )

    def loss(above):
        first, second = above
        return -np.log([1 - first, 1 - second, first - second, first, second]) @ [5, 7, 3, 9, 4]

    best = optimize.minimize(loss, [0.6, 0.3], method="Nelder-Mead")
    assert observed_shares(lower, upper)[1] == approx(best.x, abs=1e-3)


def test_verdicts():
    random = np.random.default_rng(2)
    assert unaided(bounds(drawn())).result().verdict.level == "good"
    for thresholds, words in (
        (random.lognormal(1.8, 0.9, 500), "log-normal distribution fits clearly better"),
        (random.normal(np.repeat([3, 16], 250), 2), "distribution"),
        (random.normal(26, 10, 200), "above the highest level"),
    ):
        assert words in warnings_of(unaided(bounds(thresholds)).result())
    apart = bounds(np.append(drawn(), [50] * 10)) | {"group": ["a"] * 150 + ["b"] * 10}
    assert unaided(apart, covariates=("group",)).result().verdict.level == "unsound"


@pytest.mark.parametrize(
    ("data", "changes", "words"),
    [
        (bounds(drawn()), {"lower": "upper", "upper": "lower"}, "Exchange the two"),
        (bounds(np.repeat([5, 7], 20)), {}, "spread cannot be estimated"),
        ({"lower": ["1", "2", ">20"] * 9, "upper": [2, 3, np.nan] * 9}, {}, "'>20'"),
        (bounds(drawn() - 8, RUNGS - 8), {"distribution": "log-normal"}, "zero or less"),
        (muddled(), {"levels": "1; 2"}, "6 columns of answers, but 2 offers"),
    ],
)
def test_refusals(data, changes, words):
    with pytest.raises(InputError, match=words):
        unaided(data, **changes)


def test_the_attribute_is_named_and_a_residual_sd_is_called_one():
    data = bounds(drawn()) | {"female": np.arange(150) % 2}
    result = unaided(data, attribute="Risk of stroke", unit="%", covariates=("female",)).result()
    assert result.table("thresholds").title == "Maximum acceptable level: Risk of stroke (%)"
    assert result.table("acceptance").fields[0].title == "Risk of stroke (%)"
    assert column(result, "thresholds", "statistic")[-1] == "Residual SD"
    assert result.table("estimates").shown[0].text(1) == "female: Yes (1) against no (0)"
    alone = unaided(data, covariates=()).result()
    assert column(alone, "thresholds", "statistic")[-1] == "SD between people"


def test_the_verdict_gives_its_limits_to_the_estimates_decimals():
    result = cached_example("thresholds").all(Run)[0].result()
    mean = result.table("thresholds").records()[0]
    assert "{estimate:.1f}% (95% CI {low:.1f} to {high:.1f})".format(**mean) in result.verdict.text


def test_the_methods_give_the_ladder():
    answers = {f"Accept {n}% risk": np.where(drawn() > n, "Yes", "No") for n in (2, 6, 10, 14)}
    answers["Accept 2% risk"][0], answers["Accept 14% risk"][0] = "No", "Yes"
    run = unaided(
        {name: own.tolist() for name, own in answers.items()}, attribute="Stroke", unit="%"
    )
    assert "maximum likelihood. Of these" in run.result().methods
    assert "The levels offered were 2%, 6%, 10% and 14%." in run.result().methods
