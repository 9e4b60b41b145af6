"""The check of the amounts' shapes, against fits with a weight for each level."""

import numpy as np
import pytest
from scipy import stats

from preflab.choice.analyses.mixed_logit import MixedLogitSpec
from preflab.choice.shape.fit import holm
from preflab.choice.shape.refit import check_settings, freed
from preflab.core.dataset import Column
from preflab.core.problem import InputError
from preflab.core.result import View
from tests.choice.varying_studies import ROLES, answers, normal_weights
from tests.support import column, run_analysis


def recoded(data, name, changes):
    values_r = data.numbers(name)
    picked = [values_r == old for old in changes]
    return data.with_column(Column.of(name, np.select(picked, list(changes.values()), values_r)))


def study(people=200, opt_out=True):
    return answers(
        normal_weights(0, 1, people), 1, opt_out_n=np.full(people, -1.0) if opt_out else None
    )


def test_holm():
    adjusted = holm(np.array([0.04, 0.01, np.nan, 0.011, 0.9]))
    np.testing.assert_allclose(adjusted, [0.12, 0.05, np.nan, 0.05, 1])


@pytest.mark.parametrize("shift", [0, -10])  # which puts a level of 0 between the others
def test_levels_and_tests_are_those_of_a_weight_for_each_level(shift):
    data = recoded(study(), "cost", {0: shift, 30: 10 + shift, 60: 60 + shift})
    run = run_analysis("check-shape", data, **ROLES, standard_errors="hessian")
    result, settings = run.result(), ROLES | {"standard_errors": "hessian"}
    assert column(result, "shape", "finding") == ["Not straight", "No clear bend"]
    settings |= {"numeric": [], "categorical": ["cost", "risk", "route"], "coding": "effects"}
    levels = run_analysis("conditional-logit", data, **settings)
    for key in ("estimate", "se"):
        wanted = column(levels.result(), "weights", key)[:6]
        assert column(result, "shape_levels", key) == pytest.approx(wanted, abs=1e-5)
    population = levels.fit.population(View())
    bend = population.means.linear([[5 / 6, -1, 1 / 6]] @ population.coding.contrasts()[:3])
    p = 2 * stats.norm.sf(abs(bend.values[0] / bend.se[0]))
    assert column(result, "shape", "adjusted_p")[0] == pytest.approx(2 * p, rel=1e-3)

    straight = run_analysis("conditional-logit", data, **ROLES)
    better = freed(straight.spec, run.fit.bent())
    assert (better.numeric, better.categorical) == (("risk",), ("route", "cost"))


def test_an_amount_with_many_values_bends_at_its_quartiles_and_gains_a_square():
    data = study(opt_out=False)
    jittered_r = data.numbers("cost") + np.random.default_rng(0).uniform(0, 20, data.size)
    data = data.with_column(Column.of("cost", jittered_r**3 / 1000))
    run = run_analysis("check-shape", data, **ROLES)
    (amount,) = run.fit.bent()
    assert amount.knots == pytest.approx(
        np.percentile(data.numbers("cost"), range(0, 101, 25)), 0.02
    )
    assert freed(run.spec, [amount]).interactions == (("cost", "cost"),)


def test_a_level_that_only_the_status_quo_has_is_left_to_its_constant():
    data = study()
    current_r = np.isnan(data.numbers("cost"))
    for name, value in (("cost", 45), ("risk", 5)):
        data = data.with_column(Column.of(name, np.nan_to_num(data.numbers(name), nan=value)))
    data = data.with_column(Column.of("current", current_r))
    run = run_analysis("check-shape", data, **ROLES | {"categorical": []}, status_quo="current")
    cost, risk = run.fit.amounts
    assert (cost.knots, cost.by_level, risk.by_level) == ((0, 30, 60), False, True)
    assert run.result().verdict.level == "good"


def test_a_result_is_checked_with_people_differing_as_they_do_in_it():
    data = answers(normal_weights(np.array([0.02, 0, 0, 0]), 1, 80), 1)
    mixed = run_analysis("mixed-logit", data, **ROLES, random={"cost": "negative-lognormal"})
    settings = check_settings(mixed.spec, mixed.fit, View())
    assert settings["random"] == {"cost": "lognormal"}
    assert "in a mixed logit" in run_analysis("check-shape", data, **settings).result().methods
    classes = run_analysis("latent-class-logit", data, **ROLES, classes=[2], starts=5)
    settings = check_settings(classes.spec, classes.fit, View())
    assert column(run_analysis("check-shape", data, **settings).result(), "shape", "linear_df") == [
        2,
        2,
    ]


def test_a_bent_price_is_refitted_in_preference_space():
    spec = MixedLogitSpec.parse(ROLES | {"space": "wtp", "price": "cost"})
    cost, risk = run_analysis("check-shape", study(30), **ROLES).fit.amounts
    assert (freed(spec, [cost]).space, freed(spec, [risk]).space) == ("preference", "wtp")
    found = run_analysis("mixed-logit", study(30), **ROLES, space="wtp", random={"risk": "normal"})
    assert freed(found.spec, [cost], found.fit).space == "preference"


def test_two_levels_have_no_shape():
    data = recoded(recoded(study(30), "cost", {30: 0}), "risk", {5: 0})
    with pytest.raises(InputError, match="no shape to check"):
        run_analysis("check-shape", data, **ROLES)
