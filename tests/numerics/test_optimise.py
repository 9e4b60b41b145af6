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
