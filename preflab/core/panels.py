"""Small plots on the same scales, as one figure.

They are drawn inside one plot whose own axes are hidden, each a unit from the next.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from preflab.core.figure import Axis, Figure, Series
from preflab.core.record import Floats
from preflab.core.units import amount_text

_FRAME = "#7F7F7F"
_WIDTH, _HEIGHT, _TICK = 0.86, 0.62, 0.025
_GAP = (np.nan, np.nan)
_LETTERS = 84  # that fit across the figure


@dataclass(frozen=True)
class Panel:
    title: str
    lines: Sequence[Series]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    most_ticks: int = 4

    def places(self, values: Floats) -> Floats:
        """From 0 to 1."""
        return (values - self.low) / (self.high - self.low)

    def ticks(self) -> list[tuple[float, str]]:
        """The places and texts of round values."""
        least = (self.high - self.low) / self.most_ticks
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
        values_i = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return list(zip(self.places(values_i), map(amount_text, values_i), strict=True))


def in_panels(
    key: str, title: str, panels: Sequence[Panel], x: Scale, y: Scale, across: int, legend: str = ""
) -> Figure:
    """`legend` is written under the panels, to say what their axes are."""
    down, letters = -(-len(panels) // across), _LETTERS // across
    across = min(across, len(panels))
    lines, strokes = list[Series](), list[tuple[float, float]]()
    texts = list[tuple[float, float, str]]()
    for place, panel in enumerate(panels):
        left, foot = place % across, -(place // across)
        strokes += [(left, foot + _HEIGHT), (left, foot), (left + _WIDTH, foot), _GAP]
        short = panel.title if len(panel.title) <= letters else f"{panel.title[: letters - 1]}…"
        texts.append((left + _WIDTH / 2, foot + _HEIGHT + 0.1, short))
        for at, text in x.ticks():
            strokes += [(left + _WIDTH * at, foot), (left + _WIDTH * at, foot - _TICK), _GAP]
            texts.append((left + _WIDTH * at, foot - 0.09, text))
        for at, text in y.ticks():
            strokes += [(left, foot + _HEIGHT * at), (left - _TICK / 2, foot + _HEIGHT * at), _GAP]
            texts += [] if left else [(-_room(text, across) / 2, foot + _HEIGHT * at, text)]
        lines += [
            replace(
                line,
                x=left + _WIDTH * x.places(line.x),
                y=foot + _HEIGHT * y.places(line.y),
                labels=[panel.title] * len(line.x),
            )
            for line in panel.lines
        ]
    width, below = across - 1 + _WIDTH, 0.14 * bool(legend)
    texts += [(width / 2, 0.77 - down, legend)] * bool(legend)
    x_w, y_w, words = zip(*texts, strict=True)
    margin = 0.04 * (down - 1)  # the plot adds its own, in proportion
    return Figure(
        key,
        title,
        Axis(hidden=True, limits=(min(x_w) * 1.5, width)),
        Axis(hidden=True, limits=(0.85 - down - below + margin, 0.8 - margin)),
        [
            *_joined(lines),
            Series("", "line", *np.array(strokes).T, colour=_FRAME),
            Series("", "text", np.array(x_w), np.array(y_w), labels=words),
        ],
        height=50 + round((down + below) * (480 // across if across > 2 and down > 1 else 230)),
    )


def _room(text: str, across: int) -> float:
    """The width of a tick's text, with a letter's space on each side."""
    return (len(text) + 2) * across / _LETTERS


def _joined(lines: Iterable[Series]) -> list[Series]:
    """Lines that look alike become one, with gaps, so that the legend names each once."""
    alike: dict[tuple[object, ...], list[Series]] = {}
    for line in lines:
        alike.setdefault((line.name, line.colour, line.dashed), []).append(line)
    return [
        replace(
            own[0],
            x=np.concatenate([np.append(line.x, np.nan) for line in own]),
            y=np.concatenate([np.append(line.y, np.nan) for line in own]),
            labels=[label for line in own for label in (*line.labels, "")],
        )
        for own in alike.values()
    ]
