import numpy as np
import pytest

from preflab.numerics.multistart import MultiStart


class TwoPeaks:
    """-(x^2 - 1)^2 + x, whose peak at x > 0 is the higher by about 2."""

    def evaluate(self, x_s1):
        return (-((x_s1**2 - 1) ** 2) + x_s1)[:, 0], 1 - 4 * x_s1 * (x_s1**2 - 1)

    def curvature(self, x_1):
        value_1, slope_11 = self.evaluate(x_1[None])
        return value_1[0], slope_11[0], 12 * x_1[None] ** 2 - 4


@pytest.mark.parametrize(("floor", "side"), [(-np.inf, -1), (0.0, 1)])
def test_a_regular_peak_is_preferred_only_if_it_beats_the_simpler_model(floor, side):
    def draw(generators):
        return np.array([random.uniform(-2, 2, 1) for random in generators]), np.eye(1) / 20

    driver = MultiStart(TwoPeaks(), draw, lambda optimum: optimum.theta_p[0] < 0, floor=floor)
    assert np.sign(driver.run(20, 1)[0].theta_p[0]) == side
