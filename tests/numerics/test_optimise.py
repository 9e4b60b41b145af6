import numpy as np

from preflab.numerics.multistart import SAME_OPTIMUM
from preflab.numerics.optimise import bfgs


def test_a_climb_reaches_a_peak_that_rounding_hides():
    """Near -400,000, single precision cannot tell values apart that differ by under 0.03."""
    random = np.random.default_rng(1)
    curvatures_p = np.geomspace(10, 1e4, 8)

    def height(theta_sp):
        return -(theta_sp**2) @ curvatures_p / 2

    def rounded(theta_sp):
        return (height(theta_sp) - 4e5).astype(np.float32).astype(float), -theta_sp * curvatures_p

    ends_sp, _ = bfgs(rounded, random.normal(size=(20, 8)), np.eye(8) / 1e4)
    assert height(ends_sp).min() > -SAME_OPTIMUM


def test_units_spare_the_steps_that_learning_a_changed_curvature_takes():
    """A bowl whose widths are far from the first guess, and reached from afar."""
    widths_p, counts = np.geomspace(0.1, 10, 30), []

    def evaluate(theta_sp):
        counts[-1] += 1
        return -(((theta_sp - 1) / widths_p) ** 2).sum(axis=1) / 2, (1 - theta_sp) / widths_p**2

    for units in (None, lambda theta_sp: np.broadcast_to(widths_p, theta_sp.shape)):
        counts.append(0)
        ends_sp, _ = bfgs(evaluate, np.zeros((1, 30)), np.eye(30), tolerance=1e-9, units=units)
        assert np.allclose(ends_sp, 1, atol=1e-3)
    assert 5 * counts[1] < counts[0]
