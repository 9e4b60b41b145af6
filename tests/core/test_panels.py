import numpy as np
from pytest import approx

from preflab.core.figure import Series
from preflab.core.panels import Panel, Scale, in_panels


def test_a_point_at_a_ticks_value_is_drawn_at_that_tick_in_every_panel():
    point = Series("Only", "line", np.array([20.0]), np.array([-0.5]))
    panels = [Panel(name, [point]) for name in "abcd"]
    drawn, _, words = in_panels("f", "", panels, Scale(3, 38), Scale(-1.2, 0.3), 2).series
    labels = np.array(words.labels)
    assert set(labels) == {*"abcd", "10", "20", "30", "−1", "−0.5", "0"}
    assert drawn.x[::2] == approx(words.x[labels == "20"])
    assert drawn.y[::4] == approx(words.y[labels == "−0.5"])
    assert list(drawn.labels[::2]) == list("abcd")
