"""Draws that follow the parameters, against a longhand grid and in an ordinary study."""

import numpy as np
import pytest
from scipy import special

from preflab.choice.logit.mixing.following_fit import integrator_of
from preflab.core.progress import SILENT
from preflab.numerics.noisy_newton import information_by_differences
from preflab.numerics.optimise import Optimum
from tests.choice.test_random_likelihood import model_at_random_point
from tests.choice.varying_studies import ROLES, ordinary_study, two_groups
from tests.support import column, numerical_jacobian, run_analysis


def on_a_grid(model):
    """The log-likelihood of one class by the trapezoid rule, with the same nodes for everyone."""
    z_dr = np.array(np.meshgrid(*[np.linspace(-5, 5, 21)] * 3)).reshape(3, -1)
    log_weights_r = special.log_softmax(-(z_dr**2).sum(axis=0) / 2)

    def value(theta_p):
        beta_kr = model.distribution.coefficients(theta_p, z_dr)
        return sum(
            model.data.weights_n[block.people]
            @ special.logsumexp(block.log_likelihood(beta_kr)[0] + log_weights_r, axis=1)
            for block in model.blocks
        )

    return lambda theta_p: np.array([value(theta_p)])


@pytest.mark.parametrize("form", ["independent", "correlated", "scale, correlated"])
def test_the_slope_is_that_of_the_integral(form):
    model, theta_p = model_at_random_point(form, 1, 1)
    longhand = on_a_grid(model)
    likelihood = integrator_of(model, 1).near(theta_p, 32768)
    value, gradient_p, _ = likelihood.curvature(theta_p)
    assert value == pytest.approx(longhand(theta_p)[0], abs=0.01)
    slopes_p = numerical_jacobian(longhand, theta_p)[0]
    np.testing.assert_allclose(gradient_p, slopes_p, atol=0.03)
    np.testing.assert_allclose(likelihood.evaluate(theta_p[None])[1][0], gradient_p, atol=1e-3)


def test_differences_mend_a_rough_information():
    exact_pp = np.array([[40.0, 9, 0], [9, 8, 0], [0, 0, 1e-8]])
    rough = Optimum(np.zeros(3), 0.0, np.diag([50, 10, 1e-8]), True, 0)
    found = information_by_differences(lambda at: (0, -at @ exact_pp), rough, SILENT)
    np.testing.assert_allclose(found.information_pp, exact_pp, atol=1e-10)


def test_an_ordinary_study_with_a_singular_covariance_has_one_answer():
    data, roles, _, sds = ordinary_study(7)
    one, other = (run_analysis("mixed-logit", data, **roles, seed=s).result() for s in (1, 2))
    assert one.verdict.level == "good"
    assert len(one.table("integration").records()) == 1
    for key in ("sd", "sd_se"):
        expected = column(other, "variation", key)
        assert column(one, "variation", key) == pytest.approx(expected, abs=0.04)
    errors = np.array(column(one, "variation", "sd")) - sds
    assert (np.abs(errors) < 3.5 * np.array(column(one, "variation", "sd_se"))).all()


def test_spreads_of_zero_do_not_make_subgroups_seem_to_differ():
    data, random = two_groups(6, 160, sds=(0.02, 0.12, 0, 0)), ["cost", "risk", "route"]
    result = run_analysis("subgroup-logit", data, **ROLES, subgroup="arm", random=random).result()
    overall = result.table("subgroup_tests").records()[0]
    assert overall["adjusted_p"] == overall["p"] > 0.1
